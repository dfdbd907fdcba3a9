"""R's functions, by topic. Importing a module enters its functions in `builtin.BUILTINS`."""

from pyreg.language.functions import (  # noqa: F401
    bases,
    codings,
    distributions,
    factors,
    groups,
    indexing,
    intervals,
    maths,
    operators,
    summaries,
    texts,
    vectors,
)
