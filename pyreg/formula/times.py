"""Dates and times as R counts them: days since 1970 for dates, seconds for date-times."""

import datetime
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.formula.values import Factor, Text

DAY = 86400.0
SCALARS = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64, pd.Period)


def seconds_of(obj: Any) -> Floats | None:
    """Seconds since 1970 (for durations, their length) if `obj` holds times, else None.

    Zoned times that all fall on local midnights are dates in that zone.
    """
    if isinstance(obj, SCALARS):
        obj = [obj]
    dtype = getattr(obj, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype) or getattr(obj, "ndim", 1) != 1:
        return None
    kind = "O" if isinstance(obj, list | tuple) else getattr(dtype, "kind", "")
    if kind == "O":
        inferred = pd.api.types.infer_dtype(obj, skipna=True)
        if inferred == "period":
            obj = pd.PeriodIndex(obj).to_timestamp()
        kind = "M" if inferred.startswith(("date", "period")) else "m" if inferred.startswith("timedelta") else ""
    if kind == "m":
        return np.asarray(pd.to_timedelta(pd.Index(obj)).to_numpy() / np.timedelta64(1, "s"))
    if kind != "M":
        return None
    times = pd.DatetimeIndex(obj) if getattr(dtype, "kind", "O") == "M" else pd.to_datetime(list(obj), utc=True)
    local = _since_1970(times.tz_localize(None))
    return local if times.tz is None or whole_days(local) else _since_1970(times.tz_convert(None))


def _since_1970(times: pd.DatetimeIndex) -> Floats:
    return (times.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def whole_days(seconds: Any) -> bool:
    """Whether these are dates: pandas has one type for dates and date-times."""
    return not (seconds % DAY > 0).any()


def parse_times(text: Text | Factor, what: str, format: str | None = None) -> Floats:
    """Seconds since 1970. With a `format`, text that does not fit it is NA, as in R; without, it is an error."""
    texts = text.levels
    try:
        times = pd.to_datetime(list(texts), format=format or "ISO8601", errors="coerce", utc=True)
    except Exception as error:  # a bad format fails in pandas or in re, by version
        raise DataError(f"{what}: cannot read dates in the format {format!r}: {error}") from None
    seconds = _since_1970(times.tz_convert(None))
    unread = [level for level, second in zip(texts, seconds, strict=True) if second != second and level]
    if unread and format is None:
        raise DataError(f"{what}: {unread[0]!r} is not a date like '2024-01-31'; use as.Date(x, format = '%d/%m/%Y')")
    return np.append(seconds, np.nan)[text.codes]


def time_texts(seconds: Floats, format: str | None = None) -> list[str]:
    """Times that are not missing, as R writes them."""
    format = format or ("%Y-%m-%d" if whole_days(seconds) else "%Y-%m-%d %H:%M:%S")
    epoch = datetime.datetime(1970, 1, 1)
    try:
        return [(epoch + datetime.timedelta(seconds=second)).strftime(format) for second in seconds.tolist()]
    except (OverflowError, ValueError):
        raise DataError("only dates from the year 1 to 9999 can be written as text") from None
