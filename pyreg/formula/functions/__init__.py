"""R's functions, by topic. Importing a module enters its functions in `builtin.BUILTINS`."""

from pyreg.formula.functions import bases, factors, indexing, maths, operators, summaries, texts, vectors  # noqa: F401
