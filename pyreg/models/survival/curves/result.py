"""What `survfit` returns."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, check_probability, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.design.frame import Frame
from pyreg.fit.call import CallLine
from pyreg.fit.estimates import one_row
from pyreg.models.survival.base import missing_note
from pyreg.models.survival.curves.curve import CONF_TYPES, StepCurve, crossing
from pyreg.models.survival.curves.plot import draw_curves, plot_curves
from pyreg.models.survival.curves.summary import Columns, CurveFields, CurveSummary, at_times, curve_columns
from pyreg.plots.options import Stroke, check_names
from pyreg.plots.style import finish
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.fits import list_lines
from pyreg.report.layout import Cells
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, number_text
from pyreg.report.printed import GroupMatrix
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RFrame, RMatrix
from pyreg.values.convert import as_numbers, to_value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INFLUENCES = {"pstate": "surv", "survival": "surv", "cumhaz": "cumhaz", "chaz": "cumhaz"}
_INFLUENCES |= dict.fromkeys(("auc", "rmst", "rmts", "sojourn"), "auc")


def _finite_times(times: Any) -> Floats:
    numbers = np.sort(as_numbers(to_value(times, "times"), "times"))
    if not len(numbers) or not np.isfinite(numbers).all():
        raise ArgumentError("times= should be one or more finite numbers")
    return numbers


class CurveResiduals(GroupMatrix):
    """A row for each of the data's and a column for each time, whose title stays on a part of it."""

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return CurveResiduals


class CurveQuantiles(Report):
    """The `quantile` of each curve, with its `lower` and `upper` limits."""

    def __init__(self, quantile: Any, lower: Any, upper: Any) -> None:
        self.quantile, self.lower, self.upper = quantile, lower, upper

    def lines(self) -> list[str]:
        return list_lines(vars(self))


class SurvivalCurves(CurveFields):
    """The result of `survfit`. `time`, `n_risk`, `n_event`, `surv`, `lower`, `upper` and `cumhaz` run curve by curve.

    >>> survfit("Surv(time, status) ~ x", data("aml")).strata.tolist()
    [10, 10]
    """

    def __init__(
        self,
        call: CallLine,
        curves: Sequence[Sequence[StepCurve]],
        strata: Sequence[str] | None,
        rows: Sequence[str] = (),
        *,
        conf_int: float,
        conf_type: str,
        frame: Frame | None = None,
        members: Sequence[Any] = (),
    ) -> None:
        """`curves` has, for each of the `strata`, one curve or one for each of the `rows` of new data.

        Curves from the data alone have their `frame`, and the rows of it that are the `members` of each.
        """
        self.call, self._curves, self._names, self._rows = call, curves, strata, rows
        self._omitted, self._members = 0 if frame is None else frame.omitted, members
        self._labels = None if frame is None else frame.labels
        self.conf_int = check_probability("conf_int", conf_int)
        self.conf_type = match_option("conf_type", conf_type, CONF_TYPES)
        self._grid = [[curve_columns(curve, self.conf_type, self.conf_int) for curve in row] for row in curves]

    @property
    def n(self) -> Any:
        return np.array([row[0].counts.records for row in self._curves]).view(RVector)

    @property
    def strata(self) -> pd.Series | None:
        """The number of times in each curve."""
        sizes = [len(row[0].surv) for row in self._curves]
        return None if self._names is None else PrintedSeries(sizes, list(self._names))

    def dimensions(self) -> pd.Series | None:
        """For `dim`: the numbers of strata and of rows of new data, where there are several; None for a lone curve."""
        counts = {"strata": len(self._curves), "data": len(self._curves[0])}
        several = {name: count for name, count in counts.items() if count > 1}
        return PrintedSeries(several) if several else None

    @checked
    def residuals(self, type: str = "pstate", *, times: Any = None) -> pd.DataFrame:
        """Each row's influence on its curve at `times`: on the survival ("pstate"), the "cumhaz" or the area "auc"."""
        if self._labels is None:
            raise UnsupportedError("the curves of a Cox fit have no residuals; see residuals() of the fit")
        if times is None:
            raise ArgumentError("the residuals of a curve need times=")
        kind = _INFLUENCES[match_option("type", type, list(_INFLUENCES))]
        times = np.unique(_finite_times(times))
        values = np.empty((len(self._labels), len(times)))
        for (curve,), rows in zip(self._curves, self._members, strict=True):
            values[rows] = curve.influence(times, kind)
        columns = pd.Index(list(map(number_text, times.tolist())), name="times")
        return CurveResiduals(values, self._labels.rename(""), columns)

    @cached_property
    def _listed(self) -> list[tuple[str, StepCurve, Columns]]:
        rows = self._rows if len(self._curves[0]) > 1 else [None]
        return [
            (", ".join(name for name in (stratum, row) if name is not None), self._curves[i][j], self._grid[i][j])
            for j, row in enumerate(rows)
            for i, stratum in enumerate(self._names or [None])
        ]

    def _mean_end(self, rmean: Any) -> float | None:
        """The time at which the restricted mean ends, if the curves share one."""
        if not isinstance(rmean, str):
            return check_positive("rmean", rmean)
        is_common = match_option("rmean", rmean, ("common", "individual", "none")) == "common"
        return max(float(columns["time"][-1]) for *_, columns in self._listed) if is_common else None

    def _table(self, rmean: Any) -> RMatrix:
        rows, end, level = [], self._mean_end(rmean), format_number(self.conf_int)
        for _, curve, columns in self._listed:
            counts = curve.counts
            row = {"records": counts.records, "n.max": counts.n_risk.max(), "n.start": counts.n_risk[0]}
            row["events"] = counts.n_event.sum()
            if rmean != "none":
                row["rmean"], row["se(rmean)"] = curve.restricted_mean(counts.time[-1] if end is None else end)
            for name, source in (("median", "surv"), (f"{level}LCL", "lower"), (f"{level}UCL", "upper")):
                if source in columns:
                    row[name] = crossing(counts.time, columns[source], 0.5)
            rows.append(row)
        return RMatrix(rows, [name for name, *_ in self._listed], dtype=float)

    def parts(self) -> list[Part]:
        table = self._table("none")
        shown = {str(name): column.tolist() for name, column in table.items()}
        if shown["n.max"] == shown["n.start"]:
            shown = {"n" if name == "n.max" else name: x for name, x in shown.items() if name != "n.start"}
            if shown["n"] == shown["records"]:
                del shown["records"]
        texts = [format_numbers(column, shown_digits(4)) for column in shown.values()]
        parts: list[Part] = [f"Call: {self.call}\n", *[f"   {missing_note(self._omitted)} "] * (self._omitted > 0)]
        return [*parts, Cells([name or "[1,]" for name in table.index], list(shown), texts)]

    @checked
    def summary(
        self, times: Any = None, censored: bool = False, *, extend: bool = False, rmean: Any = "common"
    ) -> CurveSummary:
        """The curves at each event, at the `censored` times too, or at `times`, which may `extend` past the last.

        Its `table` has the mean up to `rmean`: a time, the "common" last time, or each curve's "individual" last.
        """
        times = None if times is None else _finite_times(times)
        grid = [
            [at_times(curve, columns, times, censored, extend) for curve, columns in zip(*row, strict=True)]
            for row in zip(self._curves, self._grid, strict=True)
        ]
        if times is not None and not any(len(row[0]["time"]) for row in grid):
            raise ArgumentError(
                "all of times= lie past the end of the curves; extend=True carries their last values on"
            )
        table: Any = self._table(rmean)
        table = table if len(table) > 1 else PrintedSeries(table.iloc[0].rename(None))
        return CurveSummary(self.call, grid, self._names, table=table, level=self.conf_int, omitted=self._omitted)

    def curve_quantiles(self, probs: Any) -> Any:
        """For `quantile`: the times by which these shares have had the event, with their limits."""
        shares = [check_probability("probs", share) for share in np.atleast_1d(probs).tolist()]
        names, found = [format_number(100 * share) for share in shares], []
        for source in ("surv", "lower", "upper")[: 1 if self.conf_type == "none" else 3]:
            rows = [[crossing(x["time"], x[source], 1 - share, True) for share in shares] for *_, x in self._listed]
            labels = [name for name, *_ in self._listed]
            found.append(RMatrix(rows, labels, names) if len(rows) > 1 else PrintedSeries(rows[0], names))
        return CurveQuantiles(*found) if len(found) > 1 else found[0]

    def median(self) -> Any:
        """The time by which half have had the event."""
        found = self.curve_quantiles(0.5)
        return found if self.conf_type == "none" else found.quantile

    def glance(self) -> pd.DataFrame:
        """A lone curve in one row, with broom's columns."""
        if len(self._listed) > 1:
            raise ArgumentError("glance() takes one curve; summary(curves).table has a row for each of several")
        names = ["records", "n.max", "n.start", "events", "rmean", "rmean.std.error", "median", "conf.low", "conf.high"]
        row = dict(zip(names, self._table("common").iloc[0].tolist(), strict=False))
        return one_row(row | {"nobs": int(row["records"])})

    def tidy(self) -> pd.DataFrame:
        """A row for each time of each curve, with broom's columns; `std.error` is that of the log of the curve."""
        table = {name.replace("_", "."): getattr(self, name) for name in ("time", "n_risk", "n_event", "n_censor")}
        fields = {"estimate": "surv", "std.error": "std_err", "conf.high": "upper", "conf.low": "lower"}
        for name, field in fields.items():
            if field in self._grid[0][0]:
                values = np.asarray(getattr(self, field))
                table |= {name: values} if values.ndim == 1 else {f"{name}.{k}": x for k, x in enumerate(values.T, 1)}
        if self._names is not None:
            table["strata"] = np.repeat(list(self._names), np.asarray(self.strata))
        return RFrame({name: np.asarray(x) for name, x in table.items()}, pd.RangeIndex(1, len(table["time"]) + 1))

    @checked
    def plot(
        self,
        conf_int: bool | None = None,
        mark_time: bool = False,
        *,
        fun: str = "S",
        cumhaz: bool = False,
        ax: Any = None,
        **look: Any,
    ) -> "Figure":
        """The curves, with a legend. As in R, only a lone curve has its band, unless `conf_int` says otherwise.

        `mark_time` marks the censored times. `fun` may be "event", "cumhaz", "cloglog", "log" or "pct".
        """
        if conf_int and self.conf_type == "none":
            raise ArgumentError('these curves have no limits, as they were made with conf_type="none"')
        if cumhaz and fun != "S":
            raise ArgumentError('cumhaz=True is fun="cumhaz"; give one or the other')
        fun = "cumhaz" if cumhaz else fun
        bands = len(self._listed) == 1 and self.conf_type != "none" if conf_int is None else conf_int
        return plot_curves([(name, columns) for name, _, columns in self._listed], bands, mark_time, fun, ax, look)

    def add_lines(self, ax: Any, look: dict[str, Any]) -> "Figure":
        """For `lines`: the curves on a plot that is already there."""
        check_names("lines", look, Stroke)
        bands = len(self._listed) == 1 and self.conf_type != "none"
        draw_curves(ax, [columns for *_, columns in self._listed], bands, False, "S", look)
        return finish(ax)
