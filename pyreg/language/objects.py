"""The caller's things that are not vectors: frames, dicts, fits and functions."""

import os
import sys
from collections.abc import Callable, Mapping
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import did_you_mean
from pyreg.base.errors import DataError, PyregError
from pyreg.report.base import Report
from pyreg.values.convert import length, text_of, to_python, to_value
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

SIZES = ("length", "nrow", "NROW", "ncol", "NCOL")
LABELS = ("rownames", "row.names", "colnames", "names")
_VALUES = np.ndarray | Logical | Text | Factor | Matrix


def field(owner: Any, name: str, what: str) -> Any:
    """R's `owner$name`: a column, or a public field of a fit or a SimpleNamespace."""
    if isinstance(owner, Mapping | pd.DataFrame):
        for label in owner:
            if str(label) == name:
                return owner[label]
        raise DataError(f"{what!r} has no column {name!r}{did_you_mean(name, owner)}")
    attribute = name.replace(".", "_")
    is_record = isinstance(owner, SimpleNamespace | Report) or type(owner).__module__.startswith("pyreg.")
    if is_record and not attribute.startswith("_") and not isinstance(owner, _VALUES):
        found = getattr(owner, attribute, None)
        if found is not None and (not callable(found) or isinstance(found, pd.Series | pd.DataFrame)):
            return found
    raise DataError(f"{what!r} has no field {name!r}; '$' takes a column of a frame or dict, or a field of a fit")


def size(function: str, owner: Any, what: str) -> Value:
    """One of `SIZES`."""
    if isinstance(owner, pd.DataFrame):
        shape, count = owner.shape, owner.shape[1]
    else:
        value = np.empty(0) if owner is None else to_value(owner, what)
        shape = value.values.shape if isinstance(value, Matrix) else (length(value), 1)
        count = shape[0] * shape[1]
    return np.array([count if function == "length" else shape[function.lower() == "ncol"]], float)


def labels(function: str, owner: Any, what: str) -> Value:
    """One of `LABELS`."""
    if not isinstance(owner, pd.Series | pd.DataFrame):
        raise DataError(f"{function}() takes a frame or a Series, which {what!r} is not")
    by_row = function.startswith("row") or isinstance(owner, pd.Series)
    return text_of(list(map(str, owner.index if by_row else owner.columns)))


def is_homemade(function: Callable[..., Any]) -> bool:
    """Whether the caller wrote `function`. Then it hides R's of that name, as it would in R; a library's does not."""
    if not isinstance(function, FunctionType):
        return False
    home = (function.__module__ or "").partition(".")[0]
    installed = "-packages" + os.sep in function.__code__.co_filename
    return not installed and home != "pyreg" and home not in sys.stdlib_module_names


def python_argument(found: Any, is_constant: bool) -> Any:
    """An argument for the caller's function: a copy that it may change, and a Python scalar for a lone constant."""
    if isinstance(found, pd.Series | pd.DataFrame):
        return found.copy()
    if isinstance(found, list | tuple | range) and all(map(pd.api.types.is_number, found)):
        return np.array(found, dtype=float)  # so that arithmetic on it is R's and not a list's
    if not isinstance(found, _VALUES):
        return found
    converted = to_python(found)
    if is_constant and isinstance(converted, np.ndarray) and converted.shape == (1,):
        item = converted.tolist()[0]
        return int(item) if isinstance(item, float) and item.is_integer() else item
    return converted


def call_python(
    function: Callable[..., Any], arguments: list[tuple[str | None, Any]], text: str, may_be_none: bool = False
) -> Any:
    """Call the caller's function; `text` is the call as written."""
    named = {label.replace(".", "_"): argument for label, argument in arguments if label}
    try:
        result = function(*[argument for label, argument in arguments if not label], **named)
    except PyregError:
        raise
    except Exception as error:
        raise DataError(f"{text} failed with {type(error).__name__}: {error}") from error
    if result is None and not may_be_none:
        raise DataError(f"{text} returned None; it should return one value for each row")
    return result
