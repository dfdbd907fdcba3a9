"""How R's columns and row names are held in pandas."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

# The options with which pandas reads decimals exactly; from 3.1 it always does, and deprecates being asked.
EVERY_DIGIT: dict[str, Any] = (
    {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
)
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def numbered_rows(count: int) -> pd.RangeIndex:
    """R's automatic row names, 1 to n."""
    return pd.RangeIndex(1, count + 1)


def row_labels(names: Iterable[object]) -> pd.Index:
    """R's row names as an index: integers if all of them spell integers, so that row "21" is `.loc[21]`."""
    texts = [str(name) for name in names]
    if not all(map(_WHOLE_NUMBER.fullmatch, texts)):
        return pd.Index(texts)
    numbers = pd.Index(np.array(texts, dtype=np.int64))
    return numbered_rows(len(texts)) if numbers.equals(numbered_rows(len(texts))) else numbers


def assemble(names: Sequence[Any], columns: Iterable[Any], index: pd.Index) -> pd.DataFrame:
    """A frame that owns these arrays; names may repeat."""
    frame = pd.DataFrame(dict(enumerate(columns)), index=index, copy=False)
    frame.columns = pd.Index(names)
    return frame


def with_missing(values: np.ndarray, missing: np.ndarray) -> Any:
    """Integers or logicals in NumPy's own type, or in pandas' nullable one where some are missing."""
    if not missing.any():
        return values
    return (pd.arrays.BooleanArray if values.dtype == bool else pd.arrays.IntegerArray)(values, missing)


def integer_column(numbers: np.ndarray) -> Any:
    """Whole numbers, NaN where missing, as R's integer."""
    missing = np.isnan(numbers)
    return with_missing(np.where(missing, 0, numbers).astype(np.int64), missing)


def factor_column(codes: np.ndarray, levels: Sequence[str], ordered: bool) -> pd.Categorical:
    """R's codes, from 1 and NaN where missing, as a factor."""
    from_zero = np.where(np.isnan(codes), 0, codes).astype(np.int32) - 1
    return pd.Categorical.from_codes(from_zero, dtype=pd.CategoricalDtype(levels, ordered))


def date_column(days: np.ndarray) -> Any:
    """Days since 1970 as dates."""
    return pd.to_datetime(np.floor(days), unit="D").as_unit("s").array


def time_column(seconds: np.ndarray, zone: str | None) -> Any:
    """Seconds since 1970 as times in `zone`, or in UTC if R recorded none."""
    return pd.to_datetime(np.round(seconds * 1e6), unit="us", utc=True).tz_convert(zone or "UTC").array


def stored_column(values: np.ndarray, about: Mapping[str, Any]) -> Any:
    """The column whose bare values these are, given its R type and its levels or time zone."""
    match about["type"]:
        case "integer":
            return integer_column(values)
        case "logical":
            return with_missing(values == 1, np.isnan(values))
        case "factor" | "ordered":
            return factor_column(values, about["levels"], about["type"] == "ordered")
        case "Date":
            return date_column(values)
        case "POSIXct":
            return time_column(values, about["zone"])
    return values
