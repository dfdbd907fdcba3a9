"""A small frame with every kind of column, and views of results that R's recordings can be compared with."""

import numpy as np
import pandas as pd

from pyreg.language.deparse import deparse_lines
from pyreg.language.environment import Environment
from pyreg.language.evaluate import evaluate
from pyreg.language.parse import parse
from pyreg.language.terms import as_formula, expand_terms, update_formula
from pyreg.values.convert import as_numbers, strings_of
from pyreg.values.kinds import Factor, Logical, Matrix, Text

FRAME = pd.DataFrame(
    {
        "x": [1.5, 2, 4.25, 7, 9, 3, 0.15, 5.5],
        "z": [-2, 0, np.nan, 3, 0, 1, 8, -1],
        "k": [1, 2, 1, 2, 10, 2, 1, 1],
        "s": ["b", "A", "c", None, "b", "a", "c", "b"],
        "f": pd.Categorical(list("mlhmlhmm"), categories=list("mlhu")),
        "o": pd.Categorical(list("mlhmlhmm"), categories=list("lmh"), ordered=True),
        "b": pd.array([True, False, None, True, False, None, True, False]),
        "t": pd.Timestamp("2020-01-30") + pd.to_timedelta([0, 1, 2, 30, 31, 400, 1, 0], unit="D"),
    }
)


def evaluated(text, frame=FRAME, learned=None, keep=None, functions=None, **scope):
    """With `learned`, as on new data; else what is learned goes into `keep`."""
    variables = {"d": frame, **dict(frame.items()), **scope}
    frozen = learned is not None
    return evaluate(parse(text), Environment(variables.__getitem__, learned if frozen else keep, frozen, functions))


def shown(text):
    """Print the type, levels and text of an expression's value, and return its numbers."""
    found = evaluated(text)
    kind = {Logical: "logical", Text: "text", Factor: "factor", Matrix: "matrix"}.get(type(found), "numbers")
    words = [text, "=>", "ordered" if getattr(found, "ordered", False) else kind]
    if isinstance(found, Matrix):
        print(*words, found.values.shape[1], *(found.names or ()))
        return found.values.ravel("F")
    if isinstance(found, Factor | Text):
        levels = [*found.levels, "|"] if isinstance(found, Factor) else []
        print(*words, *levels, *("<NA>" if string is None else string for string in strings_of(found)))
        return 0
    print(*words)
    return as_numbers(found, text)


def show_terms(text):
    terms = expand_terms(as_formula(text), ["y", "a", "b", "c", "p q"])
    print(*terms.labels, "|", int(terms.intercept), "|", *terms.variables)
    print(terms.formula())


def show_update(old, new):
    print(update_formula(old, new))


def show_deparsed(text):
    print(*deparse_lines(parse(text)), sep="\n")
