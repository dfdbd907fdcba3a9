"""Dates and times as R counts them: days since 1970 for dates, seconds for date-times."""

import datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.values.kinds import Factor, Text

DAY = 86400.0
SCALARS = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64, pd.Period)


class Clock(NamedTuple):
    """How numbers stand for times: the seconds in one unit, the zone (None for UTC), and whether they are lengths."""

    unit: float
    zone: Any = None
    is_duration: bool = False

    def seconds(self, text: Text | Factor, what: str, format: str | None = None) -> Floats:
        """Read times. With a `format`, text that does not fit it is NA, as in R; without, it is an error."""
        try:
            times = pd.to_datetime(list(text.levels), format=format or "ISO8601", errors="coerce", utc=not self.zone)
            if times.tz is None:
                times = times.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
        except Exception as error:  # a bad format fails in pandas or in re, by version
            raise DataError(f"{what}: cannot read the dates: {error}") from None
        seconds = _since_1970(times)
        unread = [level for level, second in zip(text.levels, seconds, strict=True) if second != second and level]
        if unread and format is None:
            mend = "use as.Date(x, format = '%d/%m/%Y') or the like"
            raise DataError(f"{what}: {unread[0]!r} is not a date such as '2024-01-31'; {mend}")
        return np.append(seconds, np.nan)[text.codes]

    def texts(self, numbers: Floats, format: str | None = None) -> list[str]:
        """Write times that are not missing."""
        format = format or ("%Y-%m-%d" if self.unit == DAY else "%Y-%m-%d %H:%M:%S")
        return time_texts(numbers * self.unit, format, self.zone)

    def to_pandas(self, numbers: Floats) -> pd.Index:
        if self.is_duration:
            return pd.to_timedelta(numbers * self.unit, unit="s")
        return pd.to_datetime(numbers * self.unit, unit="s", utc=True).tz_convert(self.zone)


def read_times(obj: Any) -> tuple[Floats, Clock] | None:
    """If `obj` holds times: their seconds since 1970 (for durations, their length), and a clock in seconds."""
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
        return pd.to_timedelta(pd.Index(obj)).to_numpy() / np.timedelta64(1, "s"), Clock(1.0, is_duration=True)
    if kind != "M":
        return None
    if getattr(dtype, "kind", "O") == "M":
        times = pd.DatetimeIndex(obj)
        return _since_1970(times), Clock(1.0, times.tz)
    zone = next((item.tzinfo for item in obj if getattr(item, "tzinfo", None)), None)
    return _since_1970(pd.to_datetime(list(obj), utc=True)), Clock(1.0, zone)


def seconds_of(obj: Any) -> Floats | None:
    """The seconds that `read_times` finds."""
    found = read_times(obj)
    return None if found is None else found[0]


def _since_1970(times: pd.DatetimeIndex) -> Floats:
    return ((times.tz_convert(None) if times.tz else times).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def whole_days(seconds: Any) -> bool:
    """Whether these are dates: pandas has one type for dates and date-times."""
    return not (seconds % DAY > 0).any()


def time_texts(seconds: Floats, format: str | None = None, zone: Any = None) -> list[str]:
    """Times that are not missing, as R writes them."""
    format = format or ("%Y-%m-%d" if whole_days(seconds) else "%Y-%m-%d %H:%M:%S")
    epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
    try:
        moments = (epoch + datetime.timedelta(seconds=second) for second in seconds.tolist())
        return [(moment.astimezone(zone) if zone else moment).strftime(format) for moment in moments]
    except (OverflowError, ValueError):
        raise DataError("only dates from the year 1 to 9999 can be written as text") from None
