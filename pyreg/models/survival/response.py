"""`Surv`: a response that is known only to lie in some range. It is a matrix, whose column names tell its type."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Booleans, Floats
from pyreg.base.errors import DataError, DataWarning, UnsupportedError, warn
from pyreg.base.labels import own_labels, same_order
from pyreg.design.frame import Frame
from pyreg.design.matrices import ROW_CELLS
from pyreg.language.builtin import Site, builtin
from pyreg.report.layout import vector_lines
from pyreg.report.numbers import format_number, format_numbers
from pyreg.report.tables import PrintedFrame
from pyreg.values.convert import as_numbers, length, to_value
from pyreg.values.kinds import Factor, Matrix, Text, Value

COLUMNS = {
    "right": ("time", "status"),
    "left": ("time2", "status"),
    "counting": ("start", "stop", "status"),
    "interval": ("time1", "time2", "status"),
}
_TYPES = {names: kind for kind, names in COLUMNS.items()}
# An interval's status.
RIGHT, EXACT, LEFT, BETWEEN = range(4)
_TIE_TOLERANCE = float(np.sqrt(np.finfo(float).eps))


class SurvivalTimes(PrintedFrame):
    """What `Surv` gives: a frame of times and their "status", which prints a censored time with a plus."""

    def lines(self) -> list[str]:
        kind = _TYPES.get(tuple(self.columns))
        if kind is None:
            return super().lines()
        cells = _texts(kind, self.to_numpy(float))
        width = max(map(len, cells), default=0)
        return vector_lines(None, [cell.ljust(width) for cell in cells])


@dataclass(frozen=True, repr=False)
class SurvivalTime:
    """A cell of a model frame's response: the `values` of one row of a `Surv` of this `kind`."""

    kind: str
    values: Sequence[float]

    def column_matrix(self, column: Sequence["SurvivalTime"]) -> Matrix:
        """A column of cells as the response that it was."""
        return Matrix(np.array([cell.values for cell in column]), COLUMNS[self.kind])

    def column_texts(self, column: Sequence["SurvivalTime"], digits: int | None) -> list[str]:
        """The cells of a column share their decimals."""
        return [text.rstrip() for text in _texts(self.kind, self.column_matrix(column).values, digits)]

    def __repr__(self) -> str:
        return self.column_texts([self], None)[0]


ROW_CELLS.update({names: partial(SurvivalTime, kind) for kind, names in COLUMNS.items()})


def _texts(kind: str, table: Floats, digits: int | None = None) -> list[str]:
    *times, status = table.T
    first, last = format_numbers(times[0].tolist(), digits), format_numbers(times[-1].tolist(), digits)
    censored = "-" if kind == "left" else "+"
    marks = [{RIGHT: censored, EXACT: " ", LEFT: "-"}.get(code, "?") for code in status.tolist()]
    if kind == "counting":
        return [f"({a},{b}{mark.strip()}]" for a, b, mark in zip(first, last, marks, strict=True)]
    if kind == "interval":
        rows = zip(first, last, marks, status, strict=True)
        return [f"[{a}, {b}]" if code == BETWEEN else a + mark.strip(" ?") for a, b, mark, code in rows]
    return [time + mark for time, mark in zip(first, marks, strict=True)]


@checked
def Surv(time: Any, time2: Any = None, event: Any = None, type: str | None = None) -> SurvivalTimes:
    """Times with their status, as the response of a survival model; most often it is written inside the formula.

    `Surv(time, event)` is censored on the right, and `Surv(start, stop, event)` is at risk between two times. An event
    is 1 against 0, 2 against 1, or true. `type` may also be "left", "interval", or "interval2", with two open ends.

    >>> Surv([9, 13, 28], [1, 1, 0])
    [1]  9  13  28+
    """
    given = {name: x for name, x in (("time", time), ("time2", time2), ("event", event)) if x is not None}
    same_order(given.items())
    matrix = _survival_matrix([to_value(x, name) for name, x in given.items()], type, None)
    labels = own_labels(time)
    index = pd.RangeIndex(1, len(matrix.values) + 1) if labels is None else labels
    return SurvivalTimes(matrix.values, index=index, columns=list(matrix.names or ()))


@builtin("Surv")
def _surv(
    site: Site, time: Value, time2: Value | None = None, event: Value | None = None, type: Value | None = None
) -> Value:
    kind = None if type is None else site.string(type, "type")
    return _survival_matrix([x for x in (time, time2, event) if x is not None], kind, site)


def _survival_matrix(values: list[Value], kind: str | None, site: Site | None) -> Matrix:
    kind = match_option("type", kind or ("counting" if len(values) == 3 else "right"), (*COLUMNS, "interval2"))
    if len(values) not in {"right": (1, 2), "left": (2,), "interval2": (2,)}.get(kind, (3,)):
        raise DataError(f'Surv() of type "{kind}" cannot be made from {len(values)} vectors')
    if len(sizes := set(map(length, values))) > 1:
        raise DataError(f"the times and status of Surv() differ in length: {' and '.join(map(str, sorted(sizes)))}")
    if isinstance(values[-1], Factor | Text) and len(values) > 1:
        example = f'status == "{values[-1].levels[-1]}"' if values[-1].levels else "status == 1"
        raise DataError(f"the status of Surv() is a factor or text; say which value is the event, as in {example}")
    columns = [as_numbers(value, "a time or status of Surv()") for value in values]
    if kind == "interval2":
        kind, columns = "interval", interval_columns(*columns)
    elif len(columns) == 1:
        columns.append(np.ones(len(columns[0])))
    elif kind != "interval":
        # New rows are coded as the fitted rows were, though they may have no event among them.
        top = _largest(values[-1]) if site is None else site.learn(lambda rows: max(rows.map(_largest)), values[-1])
        columns[-1] = columns[-1] - (top == 2)
    status = columns[-1]
    strange = (status < 0) | (status > (BETWEEN if kind == "interval" else 1)) | (status > np.floor(status))
    if strange.any():
        codes = "0 to 3" if kind == "interval" else "0 and 1, 1 and 2, or logical"
        found = ", ".join(map(format_number, np.unique(as_numbers(values[-1], "status"))[:6].tolist()))
        raise DataError(f"the status of Surv() should be {codes}, but has {found}; name the event, as in status == 2")
    if kind == "interval":
        columns[1] = np.where(status == BETWEEN, columns[1], 1.0)
        if ((status == BETWEEN) & (columns[0] > columns[1])).any():
            raise DataError("an interval of Surv() ends before it begins")
    if kind == "counting" and (empty := columns[0] >= columns[1]).any():
        message = f"stop is not after start in {int(empty.sum())} of the rows, which count as missing"
        warn(f"in Surv(), {message}", DataWarning)
        columns[0] = np.where(empty, np.nan, columns[0])
    return Matrix(np.array(columns).T, COLUMNS[kind])


def _largest(status: Value) -> float:
    return float(np.fmax.reduce(as_numbers(status, "status"), initial=0))


def interval_columns(lower: Floats, upper: Floats) -> list[Floats]:
    """The columns of type "interval" from two ends, of which one that is not finite is open."""
    has_lower, has_upper = np.isfinite(lower), np.isfinite(upper)
    status = np.select([has_lower & has_upper, has_lower, has_upper], [BETWEEN, RIGHT, LEFT], np.nan)
    status[has_lower & (lower == upper)] = EXACT
    return [np.where(has_lower, lower, upper), upper, status]


def survival_columns(frame: Frame, function: str, kinds: Sequence[str]) -> tuple[str, Floats]:
    """The response's type, which must be one of `kinds`, and its columns."""
    response = frame.response
    if not isinstance(response, Matrix) or response.names not in _TYPES:
        raise DataError(f"{function}() needs a response such as Surv(time, status), not {frame.terms.response!r}")
    kind = _TYPES[response.names]
    if kind not in kinds:
        other = "coxph" if kind == "counting" else "survreg"
        raise UnsupportedError(f'{function}() does not take a Surv() of type "{kind}"; {other}() does')
    return kind, response.values.T


class FollowUp(NamedTuple):
    """Each row is at risk after `start` (None for always) and up to `stop`, where it may have its `event`."""

    start: Floats | None
    stop: Floats
    event: Booleans

    def at(self, rows: Any) -> "FollowUp":
        return FollowUp(None if self.start is None else self.start[rows], self.stop[rows], self.event[rows])


def follow_up(frame: Frame, function: str, kinds: Sequence[str] = ("right", "counting")) -> FollowUp:
    """The response, in which times that differ only by rounding error are made equal."""
    kind, columns = survival_columns(frame, function, kinds)
    times = columns[:-1]
    distinct = np.unique(times[np.isfinite(times)])
    size = float(np.abs(distinct).mean()) if len(distinct) else 0.0
    apart = np.diff(distinct, prepend=-np.inf) > _TIE_TOLERANCE * (size if size < 1e-3 else max(size, 1))
    if not apart.all():
        kept = distinct[apart]
        times = np.where(np.isnan(times), np.nan, kept[np.searchsorted(kept, times, "right") - 1])
        if kind == "counting":
            frame.refuse(times[0] >= times[1], "an interval of Surv() is no longer than rounding error")
    return FollowUp(times[0] if kind == "counting" else None, times[-1], columns[-1] == 1)
