"""Survival curves as tables: at the times of their events, or at chosen times."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.fit.call import CallLine
from pyreg.models.survival.base import missing_note
from pyreg.models.survival.curves.curve import StepCurve
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.fits import named_numbers
from pyreg.report.layout import Cells
from pyreg.report.markup import Part
from pyreg.report.numbers import UNDEFINED, format_number, format_numbers
from pyreg.report.series import RColumn
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RMatrix

Columns = dict[str, Floats]


def curve_columns(curve: StepCurve, conf_type: str, level: float) -> Columns:
    """The curve at every time, under the names of its fields."""
    columns = {name: getattr(curve.counts, name) for name in ("time", "n_risk", "n_event", "n_censor")}
    columns |= {name: getattr(curve, name) for name in ("surv", "std_err", "cumhaz", "std_chaz")}
    if conf_type != "none":
        columns["lower"], columns["upper"] = curve.limits(conf_type, level)
    return columns


def at_times(curve: StepCurve, columns: Columns, times: Floats | None, censored: bool, extend: bool) -> Columns:
    """Events and censorings are counted since the time before. Here `std_err` is that of the curve itself."""
    own, is_own = columns["time"], times is None
    if times is None:
        times = own if censored else own[columns["n_event"] > 0]
    times = times if extend else times[times <= own[-1]]
    places = np.searchsorted(own, times, "right")
    found = {name: np.append(name in ("surv", "lower", "upper"), x)[places] for name, x in columns.items()}
    for name in ("n_event", "n_censor"):
        found[name] = np.diff(np.append(0, np.cumsum(columns[name]))[places], prepend=0)
    found["time"], found["n_risk"] = times, np.append(columns["n_risk"], 0)[np.searchsorted(own, times)]
    if (start := curve.counts.rows.start) is not None and not is_own:
        # Rows that enter between a chosen time and the next exit are not yet at risk.
        order, following = np.argsort(start), np.append(own, np.inf)[np.searchsorted(own, times)]
        entered = np.append(0, np.cumsum(curve.counts.weights[order]))
        late = entered[np.searchsorted(start[order], following)] - entered[np.searchsorted(start[order], times)]
        found["n_risk"] = found["n_risk"] - late * (times > start.min())
    with np.errstate(invalid="ignore"):
        found["std_err"] = np.where(found["surv"] == 0, UNDEFINED, found["std_err"] * found["surv"])
    return found


class CurveFields(Report):
    """Holds columns by stratum and by row of new data, and gives each as R's field: a vector, or a matrix."""

    _grid: Sequence[Sequence[Columns]]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._grid[0][0]:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        values = np.vstack([np.column_stack([columns[name] for columns in row]) for row in self._grid])
        is_shared = name == "time" or name.startswith("n_")
        return values[:, 0].view(RVector) if is_shared or values.shape[1] == 1 else RMatrix(values)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._grid[0][0]]


class CurveSummary(CurveFields):
    """The fields `time`, `n_risk`, `n_event`, `surv`, `std_err`, `lower` and `upper`; `table` has the medians."""

    def __init__(
        self, call: CallLine, grid: Sequence[Sequence[Columns]], names: Sequence[str] | None, **about: Any
    ) -> None:
        self.call, self._grid, self._names = call, grid, names
        self.table, self.conf_int, self._omitted = about["table"], about["level"], about["omitted"]

    @property
    def strata(self) -> pd.Series | None:
        if self._names is None:
            return None
        codes = np.repeat(np.arange(len(self._grid)), [len(row[0]["time"]) for row in self._grid])
        return RColumn(pd.Categorical.from_codes(codes, list(self._names)))

    def _shown(self, row: Sequence[Columns]) -> Mapping[str, Floats]:
        first, percent = row[0], format_number(100 * self.conf_int)
        shown = {"time": first["time"], "n.risk": first["n_risk"], "n.event": first["n_event"]}
        if len(row) > 1:
            return shown | {f"survival{k}": columns["surv"] for k, columns in enumerate(row, 1)}
        shown |= {"survival": first["surv"], "std.err": first["std_err"]}
        return shown | {f"{end} {percent}% CI": first[end] for end in ("lower", "upper") if end in first}

    def parts(self) -> list[Part]:
        parts: list[Part] = [f"Call: {self.call}\n", *([missing_note(self._omitted) + " "] if self._omitted else [])]
        for k, row in enumerate(self._grid):
            shown = self._shown(row)
            texts = [format_numbers(x.tolist(), shown_digits(4)) for x in shown.values()]
            count = len(texts[0])
            table: Part = Cells([""] * count, list(shown), texts)
            if self._names is None:
                parts.append(table)
                continue
            if count < 2:
                only = {name: x[0] for name, x in shown.items()} if count else {}
                table = named_numbers(list(only), list(only.values()), shown_digits(4)) if count else _empty(shown)
            parts += [f"                {self._names[k]} ", table, ""]
        return parts


def _empty(shown: Mapping[str, Floats]) -> str:
    return "     " + " ".join(shown)
