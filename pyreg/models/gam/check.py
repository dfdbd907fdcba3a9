"""Checks of a gam: whether its search converged, and whether its bases are large enough."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pyreg.base.arguments import check_count, checked
from pyreg.base.arrays import Floats
from pyreg.base.labels import label_index
from pyreg.distributions.random.indices import sample_positions
from pyreg.fit.model import need
from pyreg.fit.structures.smooth_design import numbers_of
from pyreg.fit.structures.smooths import HasSmooths
from pyreg.plots.style import FILL, POINT, finish, guide_line, new_panels, scatter, set_labels
from pyreg.report.base import Report
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number
from pyreg.report.tables import RMatrix


@checked
def k_check(b: Any, subsample: int = 5000, n_rep: int = 400) -> pd.DataFrame:
    """For each smooth, the variance of neighbouring residuals over that of all. Well below 1, k may be too low.

    The p-value is from `n_rep` shuffles of at most `subsample` residuals.

    >>> k_check(gam("accel ~ s(times, k = 4)", data=data("mcycle")))["k-index"].round(1).tolist()
    [0.4]
    """
    fit: Any = need(b, HasSmooths, "k_check")
    residuals, rows = fit.source.collect(fit.means.deviance_residuals), np.flatnonzero(fit.weights_or_ones())
    if len(rows) > check_count("subsample", subsample, 4):
        rows = rows[sample_positions(len(rows), subsample)]
    residuals, table, repeats = residuals[rows], [], range(check_count("n_rep", n_rep))
    for smooth, edf in zip(fit.design.smooths, fit.term_degrees(), strict=True):
        index = chance = np.nan
        if not fit.design.levels.keys() & smooth.variables:
            points = np.column_stack([numbers_of(fit.frame.values[label])[rows] for label in smooth.variables])
            first, second = _neighbours(points, smooth.label.startswith("t"))
            observed = np.mean((residuals[first] - residuals[second]) ** 2)
            if points.shape[1] == 1:  # A shuffle is in random order as it stands.
                first, second = np.arange(1, len(rows)), np.arange(len(rows) - 1)
            shuffles = (residuals[sample_positions(len(rows), len(rows))] for _ in repeats)
            chance = np.mean([np.mean((each[first] - each[second]) ** 2) < observed for each in shuffles])
            index = observed / 2 / np.mean(residuals**2)
        table.append([smooth.width, edf, index, chance])
    labels = label_index([smooth.label for smooth in fit.design.smooths])
    return RMatrix(np.reshape(table, (-1, 4)), labels, label_index(["k'", "edf", "k-index", "p-value"]))


def _neighbours(points: Floats, rescale: bool) -> tuple[Any, Any]:
    if points.shape[1] == 1:
        order = np.argsort(points[:, 0], kind="stable")
        return order[1:], order[:-1]
    from scipy.spatial import KDTree

    points, own = points / (np.ptp(points, axis=0) if rescale else 1), np.arange(len(points))[:, None]
    nearest = KDTree(points).query(points, 4)[1]
    # Among tied rows, a row need not come first in its own list.
    return own, np.take_along_axis(nearest, np.argsort(nearest == own, axis=1, kind="stable")[:, :3], axis=1)


@checked
def gam_check(b: Any, type: str = "deviance", k_sample: int = 5000, k_rep: int = 200, *, ax: Any = None) -> "GamCheck":
    """Draw four plots of a gam's residuals, and report on its convergence and on `k_check`.

    >>> gam_check(gam("accel ~ s(times)", data=data("mcycle"))).table.index.tolist()
    ['s(times)']
    """
    fit: Any = need(b, HasSmooths, "gam_check")
    fit.frame.inputs.need_memory("gam_check()")
    table, residuals = k_check(fit, k_sample, k_rep), fit.residuals_of(type, pad=False).to_numpy()
    quantiles, spread, histogram, response = new_panels(4, ax)
    normal = ndtri((np.arange(len(residuals)) + 0.5) / len(residuals))
    scatter(quantiles, normal, np.sort(residuals))
    quantiles.axline((0, residuals.mean()), slope=residuals.std(), color="#D55E00", linewidth=1)
    set_labels(quantiles, "Normal Q-Q plot", "theoretical quantiles", f"{type} residuals")
    scatter(spread, fit.source.collect(fit.means.eta), residuals)
    guide_line(spread, h=0)
    set_labels(spread, "Resids vs. linear pred.", "linear predictor", "residuals")
    histogram.hist(residuals, bins="sturges", color=FILL, edgecolor=POINT)
    set_labels(histogram, "Histogram of residuals", "Residuals", "Frequency")
    scatter(response, fit.source.collect(fit.means.mean), fit.source.outcome.y)
    set_labels(response, "Response vs. Fitted Values", "Fitted Values", "Response")
    return GamCheck(_convergence(fit), table, finish(response))


def _convergence(fit: Any) -> str:
    search, lines = fit.smoothing.search, [f"\nMethod: {fit.method}   Optimizer: outer newton"]
    if len(search.chosen):
        score = search.best.score
        gradient, sizes = (
            score.gradient[search.chosen],
            np.linalg.eigvalsh(score.hessian[search.chosen][:, search.chosen]),
        )
        slopes, bends = (f"[{format_number(each.min())},{format_number(each.max())}]" for each in (gradient, sizes))
        steps = f"{search.steps} iteration{'s' * (search.steps != 1)}"
        lines += [
            f"{'full' if search.converged else 'no'} convergence after {steps}.",
            f"Gradient range {slopes}",
            f"(score {format_number(score.value)} & scale {format_number(fit.scale)}).",
            f"{'Hessian positive definite, ' * bool(sizes[0] > 0)}eigenvalue range {bends}.",
        ]
    else:
        lines.append("Model required no smoothing parameter selection")
    return "\n".join([*lines, f"Model rank =  {len(fit.smoothing.gram)} / {len(fit.estimates)} \n"])


@dataclass(repr=False)
class GamCheck(Report):
    """What `gam_check` returns: `table` is that of `k_check`, and `figure` has the plots."""

    convergence: str
    table: pd.DataFrame
    figure: Any

    def parts(self) -> list[Part]:
        if self.table.empty:
            return [self.convergence]
        return [
            self.convergence,
            "Basis dimension (k) checking results. Low p-value (k-index<1) may\n"
            "indicate that k is too low, especially if edf is close to k'.\n",
            coefficient_cells(self.table.index, self.table.columns, self.table.to_numpy().tolist(), digits=3),
        ]
