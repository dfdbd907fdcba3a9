"""Linear discriminants, by sphering within the groups (Venables and Ripley, 2002, section 12.1)."""

from math import sqrt
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, checked, defaults_of, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.design.frame import Frame
from pyreg.fit.call import CallLine
from pyreg.fit.rules import Linear, Rule
from pyreg.fit.structures.classification import Classification
from pyreg.models.discriminant.base import Discriminant
from pyreg.plots.style import add_legend, finish, group_colour, new_panels, scatter, set_labels
from pyreg.report.fits import named_numbers
from pyreg.report.markup import Part
from pyreg.report.numbers import round_all
from pyreg.report.rounded import number_cells
from pyreg.report.tables import RMatrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@checked
def lda(
    x: Any = None,
    grouping: Any = None,
    prior: Any = None,
    tol: float = 1e-4,
    *,
    CV: bool = False,
    subset: Any = None,
    na_action: Any = None,
    formula: Any = None,
    data: Any = None,
) -> Any:
    """Classify by normal classes with one covariance. Give a formula and its data, or `x` and `grouping`.

    `prior` defaults to the classes' shares. With `CV`, the result is each row's `class_` and `posterior` when it is
    left out. A direction whose standardised spread is below `tol` is dropped.

    >>> predict(lda("Species ~ .", data("iris"))).class_.value_counts(sort=False).tolist()
    [50, 49, 51]
    """
    return LinearDiscriminant.requested("lda", dict(locals()), defaults_of(lda))


class LinearDiscriminant(Discriminant):
    """The result of `lda`, with `prior`, `counts`, `means`, `scaling` and `svd`.

    >>> lda("Species ~ .", data("iris")).svd.round(2).tolist()
    [48.64, 4.58]
    """

    plumbing = "stored_rule"

    def __init__(self, frame: Frame, call: CallLine, prior: Any, tol: float) -> None:
        super().__init__(frame, call, prior, tol=check_positive("tol", tol))
        groups = len(self.classes)
        if groups >= self.N:
            raise DataError("lda needs more rows than groups")
        within = self._matrix(frame) - self._means[self._codes]
        spreads = np.sqrt(np.einsum("ij,ij->j", within, within) / (self.N - 1))
        if (constant := spreads <= 1e-10 * np.abs(self._means).max(axis=0)).any():
            names = quoted(np.array(self._names)[constant].tolist())
            raise DataError(f"lda cannot use {names}: constant within every group; leave that out")
        within *= 1 / (spreads * sqrt(self.N - groups))
        tall = 2 * len(spreads) <= self.N
        _, sizes, turns = np.linalg.svd(np.linalg.qr(within, mode="r") if tall else within, full_matrices=False)
        kept = sizes > tol
        if not kept.any():
            raise DataError(f"no direction has a spread above tol={tol}")
        if kept.sum() < len(spreads):
            warn("variables are collinear, so their coefficients cannot be told apart", DataWarning)
        self._sphere = turns[kept].T / sizes[kept] / spreads[:, None]
        self._centre = self._prior @ self._means
        between = np.sqrt(self.N * self._prior / (groups - 1))[:, None] * (self._means - self._centre) @ self._sphere
        _, sizes, turns = np.linalg.svd(between, full_matrices=False)
        if not (kept := sizes > tol * sizes[0]).any():
            raise DataError("the groups have the same means, so nothing tells them apart")
        self.svd, self._scaling = sizes[kept], self._sphere @ turns[kept].T
        self._axes = [f"LD{j + 1}" for j in range(len(self.svd))]

    @property
    def scaling(self) -> pd.DataFrame:
        return RMatrix(self._scaling, self._names, self._axes, copy=True)

    coefficients = coef = scaling

    def distances(self, x: Floats, dimen: int | None = None) -> Floats:
        scaling = self._scaling[:, :dimen]
        centres = (self._means - self._centre) @ scaling
        return (centres**2).sum(axis=1) - 2 * (x - self._centre) @ scaling @ centres.T

    def stored_rule(self) -> Rule:
        centres = (self._means - self._centre) @ self._scaling
        scaling = np.pad(self._scaling, ((int(self.design.intercept), 0), (0, 0)))
        scores = Linear(self.design, scaling, -self._centre @ self._scaling)
        constants = scores.constant @ centres.T + np.log(self._prior) - (centres**2).sum(axis=1) / 2
        eta = Linear(self.design, scaling @ centres.T, constants)
        return Rule({"eta": eta, "scores": scores}, "discriminant", columns=self._axes)

    def left_out_distances(self) -> Floats:
        """By a rank-one change to the pooled covariance."""
        if self._counts.min() < 2:
            raise DataError(
                f"CV=True needs two rows in each group, but {self.classes[self._counts.argmin()]!r} has one"
            )
        df, codes = self.N - len(self.classes), self._codes
        points, centres = ((x - self._centre) @ self._sphere for x in (self._matrix(self.frame), self._means))
        own, growth = points - centres[codes], (self._counts / (self._counts - 1))[codes]
        left = df - growth * (own**2).sum(axis=1)
        if (left <= 1e-9 * df).any():
            raise DataError("CV=True cannot leave out a row that alone makes a predictor vary within its group")
        distances = np.empty((self.N, len(centres)))
        for k, centre in enumerate(centres):
            gaps = (points - centre) * np.where(codes == k, growth, 1)[:, None]
            distances[:, k] = (gaps**2).sum(axis=1) + growth * (gaps * own).sum(axis=1) ** 2 / left
        return distances * (df - 1) / df

    @checked
    def predict(self, newdata: Any = None, prior: Any = None, dimen: int | None = None) -> Classification:
        """Each row's `class_`, `posterior` and scores `x`, from the first `dimen` discriminants."""
        frame, shares = self.frame_on(newdata), self._checked_prior(prior)
        x, dimen = self._matrix(frame), None if dimen is None else check_count("dimen", dimen)
        result = self._classified(frame, self.distances(x, dimen), shares)
        scores = (x - shares @ self._means) @ self._scaling[:, :dimen]
        result.x = RMatrix(frame.label(scores, self._axes[:dimen], frame is self.frame))
        return result

    @checked
    def plot(self, *, dimen: int | None = None, ax: Any = None) -> "Figure":
        """The rows on the first two discriminants; with only one, or `dimen=1`, a histogram for each group."""
        if dimen is not None and check_count("dimen", dimen) > 2:
            raise self.lacks("a plot of more than two discriminants; plot the columns of predict(fit).x")
        scores = (self._matrix(self.frame) - self._centre) @ self._scaling[:, : dimen or 2]
        groups = [scores[self._codes == k] for k in range(len(self.classes))]
        if scores.shape[1] == 1:
            panels, edges = new_panels(len(groups), ax, columns=1, size=(6.4, 2.2)), np.histogram_bin_edges(scores, 20)
            for k, panel in enumerate(panels):
                panel.hist(groups[k][:, 0], edges.tolist(), density=True, color=group_colour(k))
                set_labels(panel, None, f"group {self.classes[k]}", None)
            return finish(panels[-1])
        (panel,) = new_panels(1, ax, size=(6.4, 4.6))
        for k, group in enumerate(groups):
            scatter(panel, group[:, 0], group[:, 1], group_colour(k), crowd=self.N)
        add_legend(panel, panel.lines[-len(groups) :], self.classes)
        set_labels(panel, None, "LD1", "LD2")
        return finish(panel)

    def parts(self) -> list[Part]:
        table = number_cells(self._names, self._axes, self._scaling)
        shares = named_numbers(self._axes, round_all((self.svd**2 / (self.svd**2).sum()).tolist(), 4))
        trace = [f"\nProportion of trace:\n{shares}"] if len(self.svd) > 1 else []
        return [*super().parts(), "\nCoefficients of linear discriminants:", table, *trace]
