"""R's summary of a vector or a frame."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, did_you_mean
from pyreg.base.errors import UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.numerics.summation import accurate_sum
from pyreg.rbase.columns import as_categorical, as_column, as_floats, as_frame, frame_columns, is_tabular, r_class
from pyreg.report.base import Report
from pyreg.report.layout import Cells, display_width, matrix_lines, pad, vector_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers, signif, zap_small
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.values.times import time_texts

_STATISTICS = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]
_MISSING = "NA's"
_SECONDS_PER_DAY = 86_400


@checked
def summarise_data(x: Any, maxsum: int | None = None, digits: int | None = None) -> Any:
    """The summary of a frame, matrix or vector. A factor shows at most `maxsum` counts."""
    maxsum = maxsum if maxsum is None else check_count("maxsum", maxsum, 2)
    digits = digits if digits is None else min(check_count("digits", digits), 22)
    if is_tabular(x) or isinstance(x, Mapping):
        columns = frame_columns(as_frame(x, "summary"))
        return FrameSummary([(name, _summarise(column, maxsum or 7, 12)) for name, column in columns], digits)
    if not (np.isscalar(x) or hasattr(x, "__len__")):
        raise UnsupportedError(f"there is no summary of a {type_name(x)}")
    return _summarise(as_column(x, "x"), maxsum or 100, digits).as_series()


def local_time_texts(times: pd.DatetimeIndex, with_clock: bool) -> list[str | None]:
    """Dates or times as R formats them: the clock is left out if it reads midnight throughout."""
    texts = iter(time_texts(_seconds(times.dropna().tz_localize(None)), None if with_clock else "%Y-%m-%d"))
    return [None if missing else next(texts) for missing in times.isna()]


class _Summary:
    """One column's statistics. It is not yet a Series, because a wide frame would pay for one per column."""

    def __init__(self, kind: str, names: list[str], values: list[Any]) -> None:
        self.kind, self.names, self.values = kind, names, values

    def texts(self, digits: int, na: str = "NA") -> list[str]:
        if self.kind in ("character", "logical"):
            return [str(value) for value in self.values]
        if self.kind == "factor":
            width = len(str(max(self.values, default=0)))
            return [str(count).rjust(width) for count in self.values]
        statistics, missing = self.values[:6], [str(int(count)) for count in self.values[6:]]
        if self.kind in ("Date", "POSIXct"):
            return [
                text or "NA" for text in local_time_texts(pd.DatetimeIndex(statistics), self.kind != "Date")
            ] + missing
        # R lets the count of missing values, too, decide what is negligible.
        zapped = iter(zap_small([x for x in self.values if np.isfinite(x)], digits + 4))
        texts = format_numbers([next(zapped) if np.isfinite(x) else x for x in statistics], digits, na=na)
        if np.isnan(statistics[3]) and na:  # the mean of nothing is NaN, not NA
            texts = [("NaN" if i == 3 else text).rjust(3) for i, text in enumerate(texts)]
        return [text + " days" * (self.kind == "difftime") for text in texts] + missing

    def as_series(self) -> "VectorSummary":
        series = VectorSummary(self.values, index=self.names, dtype=None if self.values else int)
        series.r_class = self.kind
        return series


class VectorSummary(PrintedSeries):
    """The statistics or counts of one column, as a Series."""

    _metadata = [*pd.Series._metadata, "r_class"]  # noqa: RUF012
    r_class = "numeric"

    def texts(self) -> list[str]:
        return _Summary(self.r_class, list(self.index), self.tolist()).texts(
            shown_digits(3), na="NA" if _MISSING in self.index else ""
        )

    def lines(self) -> list[str]:
        if self.empty:
            return ["integer(0)"]
        is_time = self.r_class in ("Date", "POSIXct")
        return vector_lines(self.index, [f'"{text}"' if is_time else text for text in self.texts()])


class FrameSummary(Report, Mapping[Any, VectorSummary]):
    """The summaries of a frame's columns, by name: `summary(cars)["speed"]["Mean"]`."""

    def __init__(self, columns: list[tuple[Any, _Summary]], digits: int | None) -> None:
        self._columns, self._digits = columns, digits

    def __getitem__(self, name: Any) -> VectorSummary:
        for own, column in self._columns:
            if own == name:
                return column.as_series()
        raise KeyError(f"{name!r} is not a column{did_you_mean(str(name), self)}")

    def __iter__(self) -> Iterator[Any]:
        return (name for name, _ in self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def lines(self) -> list[str]:
        if not self._columns:
            return ["< table of extent 0 x 0 >"]
        cells = self._cells()
        return matrix_lines(cells.row_names, cells.column_names, cells.columns, right=False)

    def parts(self) -> Sequence[Part]:
        return [self._cells()] if self._columns else super().parts()

    def _cells(self) -> Cells:
        headings, columns = [], []
        for name, column in self._columns:
            texts = column.texts(shown_digits(3, self._digits))
            left = max(map(display_width, column.names), default=0)
            right = max(map(len, texts), default=0) if column.kind in ("character", "logical") else 0
            pairs = zip(column.names, texts, strict=True)
            columns.append([f"{pad(label, left, right=False)}:{text.ljust(right)}  " for label, text in pairs])
            headings.append(" " * int(left - display_width(str(name)) / 2) + str(name))
        rows = list(zip_longest(*columns, fillvalue=""))
        return Cells([""] * len(rows), headings, [[row[j] for row in rows] for j in range(len(columns))])


def _summarise(column: Any, maxsum: int, digits: int | None) -> _Summary:
    kind = r_class(column)
    if kind == "character":
        return _Summary(kind, ["Length", "Class", "Mode"], [len(column), kind, kind])
    if kind == "factor":
        return _count_levels(as_categorical(column), maxsum)
    numbers = _seconds(column) if kind in ("Date", "POSIXct", "difftime") else as_floats(column)
    known = numbers[~np.isnan(numbers)]
    missing = {_MISSING: len(numbers) - len(known)} if len(known) < len(numbers) else {}
    if kind == "logical":
        true = int(known.sum())
        counts = {name: count for name, count in (("FALSE", len(known) - true), ("TRUE", true)) if count} | missing
        return _Summary(kind, ["Mode", *counts], [kind, *counts.values()])
    values: list[Any] = _six_numbers(known / _SECONDS_PER_DAY if kind == "difftime" else known)
    if kind in ("Date", "POSIXct"):
        times = pd.to_datetime(np.round(np.array(values) * 1e6), unit="us", utc=True)
        values = list(times.tz_convert(pd.DatetimeIndex(column).tz))
    elif digits:
        values = [signif(value, digits) for value in values]
    return _Summary(kind, [*_STATISTICS, *missing], [*values, *missing.values()])


def _seconds(column: Any) -> np.ndarray:
    times = pd.TimedeltaIndex(column) if column.dtype.kind == "m" else pd.DatetimeIndex(column)
    return np.where(times.isna(), np.nan, times.as_unit("us").asi8 / 1e6)


def _six_numbers(values: np.ndarray) -> list[float]:
    """The quartiles, by R's default rule, around the mean. Sorts `values`."""
    if not len(values):
        return [np.nan] * 6
    with np.errstate(invalid="ignore", over="ignore"):
        mean = accurate_sum(values, len(values))
    values.sort()
    quartiles = []
    for quarter in range(5):
        below, part = divmod((len(values) - 1) * quarter, 4)
        low, high = float(values[below]), float(values[below + (part > 0)])
        quartiles.append(low if low == high else (1 - part / 4) * low + part / 4 * high)
    return [*quartiles[:3], mean, *quartiles[3:]]


def _count_levels(factor: pd.Categorical, maxsum: int) -> _Summary:
    names = factor.categories.tolist()
    missing, *counts = np.bincount(factor.codes.astype(np.intp) + 1, minlength=len(names) + 1).tolist()
    room = maxsum - (missing > 0)
    if len(names) > room:
        commonest = sorted(range(len(names)), key=counts.__getitem__, reverse=True)[: room - 1]
        kept = [counts[i] for i in commonest]
        names, counts = [names[i] for i in commonest] + ["(Other)"], [*kept, sum(counts) - sum(kept)]
    return _Summary("factor", names + [_MISSING] * (missing > 0), counts + [missing] * (missing > 0))
