"""Grambsch and Therneau's test that a Cox model's coefficients do not change with time."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtrc

from pyreg.base.arguments import check_count, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.fit.model import need
from pyreg.models.survival.base import errors_of, inverse
from pyreg.models.survival.cox.model import CoxModel
from pyreg.models.survival.risk_sets import RiskSets
from pyreg.plots.options import Stroke, Titles, check_names, set_frame, stroke
from pyreg.plots.style import ACCENT, PALETTE, finish, guide_line, new_panels, scatter
from pyreg.rbase.vectors.helpers import ns
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, signif
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RMatrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@checked
def cox_zph(fit: Any, transform: str = "km", terms: bool = True, *, global_: bool = True) -> "ProportionalityTest":
    """Test proportional hazards: a score test, for each term, that its effect changes with a `transform` of time.

    That is "km", "rank", "identity" or "log". With `terms=False` each coefficient has its own test.

    >>> cox_zph(coxph("Surv(time, status) ~ age + sex", data("lung")))
           chisq df    p
    age    0.209  1 0.65
    sex    2.608  1 0.11
    GLOBAL 2.771  2 0.25
    """
    transform = match_option("transform", transform, ("km", "rank", "identity", "log"))
    return ProportionalityTest(need(fit, CoxModel, "cox_zph"), transform, terms, global_)


def _scale_of_time(sets: RiskSets, transform: str) -> Floats:
    """The transformed time of each cell."""
    if transform == "km":
        pooled = RiskSets(sets.follow_up)
        at_risk, dying = pooled.sums(np.ones(len(sets.event)))
        return 1 - np.append(1, np.cumprod(1 - dying / at_risk))[np.searchsorted(pooled.times, sets.times)]
    if transform == "rank":
        times = np.sort(sets.follow_up.stop)
        return (np.searchsorted(times, sets.times) + np.searchsorted(times, sets.times, "right") + 1) / 2
    if transform == "log" and sets.times.min() <= 0:
        raise DataError('transform="log" needs times above zero')
    return np.log(sets.times) if transform == "log" else sets.times


class ProportionalityTest(Report):
    """The result of `cox_zph`: its `table`, and the scaled Schoenfeld residuals `y` at the transformed times `x`."""

    def __init__(self, fit: CoxModel, transform: str, by_term: bool, overall: bool) -> None:
        hazards, sets, self.transform = fit.hazards, fit.hazards.sets, transform
        if not fit.rank or hazards.model.tied_sets is not None:
            raise fit.lacks("Schoenfeld residuals, which need coefficients and Efron's or Breslow's rule for ties")
        scale = _scale_of_time(sets, transform)
        if scale.min() == scale.max():
            raise DataError("all the events are at one time, so no change with time can be tested")
        self.x, self.time = scale[sets.death_cells].view(RVector), sets.times[sets.death_cells].view(RVector)
        scale = scale - np.asarray(self.x).mean()
        residuals = hazards.schoenfeld() * hazards.model.weights[sets.deaths, None]
        score = scale[sets.death_cells] @ residuals
        plain, across, changing = (hazards.information(scale**power)[0] for power in range(3))
        left = changing - across @ inverse(plain) @ across
        owners = fit.design.assign[fit.maximum.kept] - 1 if by_term else np.arange(fit.rank)
        labels = fit.terms.labels if by_term else fit.parameter_names
        groups = {labels[owner]: np.flatnonzero(owners == owner) for owner in np.unique(owners)}
        tested = [*groups.values(), *[np.arange(fit.rank)] * overall]
        chisq, df = np.array([(score[j] @ inverse(left[np.ix_(j, j)]) @ score[j], len(j)) for j in tested]).T
        self.table = RMatrix({"chisq": chisq, "df": df, "p": chdtrc(df, chisq)}, [*groups, *["GLOBAL"] * overall])
        # A term of several columns is shown by its linear predictor, whose coefficient is one.
        mixture, levels = np.zeros((fit.rank, len(groups))), np.ones(len(groups))
        for k, columns in enumerate(groups.values()):
            mixture[columns, k] = fit.parameters[columns] if len(columns) > 1 else 1
            levels[k] = 1 if len(columns) > 1 else fit.parameters[columns[0]]
        self.var = RMatrix(inverse(mixture.T @ plain @ mixture / len(residuals)))
        self.y = RMatrix(residuals @ mixture @ self.var.to_numpy() + levels, np.asarray(self.time), list(groups))
        self._levels = levels

    def parts(self) -> list[Part]:
        rows, table = self.table.to_numpy().tolist(), self.table
        options: Any = {"estimate_columns": (), "statistic_columns": (), "stars": False, "digits": shown_digits(4)}
        return [coefficient_cells(table.index, table.columns, rows, **options)]

    @checked
    def plot(
        self, resid: bool = True, se: bool = True, df: int = 4, *, var: Any = None, ax: Any = None, **look: Any
    ) -> "Figure":
        """Each coefficient against time: a spline with `df` columns, two standard errors, and the fitted constant.

        `var` picks terms by name, or by position from 1.
        """
        check_names("plot", look, Titles, Stroke.__annotations__)
        names, x = list(self.y.columns), np.asarray(self.x)
        chosen = range(len(names)) if var is None else [self._position(names, each) for each in np.atleast_1d(var)]
        if len(np.unique(x)) <= check_count("df", df, 2):
            raise DataError(f"there are too few times of events for a spline with df={df}")
        grid = np.linspace(x.min(), x.max(), 40)
        basis = np.asarray(ns(np.append(grid, x), df=df, intercept=True))
        on_grid, basis = basis[: len(grid)], basis[len(grid) :]
        unscaled, panels = inverse(basis.T @ basis), new_panels(len(chosen), ax)
        for panel, k in zip(panels, chosen, strict=True):
            set_frame(panel, look, None, "Time", f"Beta(t) for {names[k]}")
            y, line = self.y.to_numpy()[:, k], stroke(look, 0, PALETTE[1] if resid else ACCENT)
            smooth = on_grid @ unscaled @ (basis.T @ y)
            if resid:
                scatter(panel, x, y)
            panel.plot(grid, smooth, gid="curve", **line)
            if se:
                half = 2 * errors_of(on_grid, unscaled * self.var.iloc[k, k])
                panel.fill_between(grid, smooth - half, smooth + half, color=line["color"], alpha=0.2, lw=0, gid="band")
            guide_line(panel, h=self._levels[k])
            if self.transform != "identity":
                order = np.argsort(x)
                times = np.asarray(self.time)[order]
                ticks = [signif(time, 2) for time in np.interp(grid[4::8], x[order], times).tolist()]
                panel.set_xticks(np.interp(ticks, times, x[order]), list(map(format_number, ticks)))
        return finish(panels[-1])

    @staticmethod
    def _position(names: list[str], var: Any) -> int:
        if var in names:
            return names.index(var)
        if var not in range(1, len(names) + 1):
            raise ArgumentError(f"var= should be one of {quoted(names)}, or its position from 1")
        return int(var) - 1
