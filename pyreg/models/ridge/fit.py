"""Ridge regression for many penalties from one decomposition, and three ways to choose among them."""

from collections.abc import Sequence
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, UnsupportedError
from pyreg.design.frame import Frame
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine
from pyreg.fit.linear import numeric_response, predictions
from pyreg.fit.model import FormulaModel, described
from pyreg.fit.rules import Linear, Rule
from pyreg.language.terms import Formula
from pyreg.plots.graphics.series import matplot
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@checked
def lm_ridge(
    formula: str | Formula,
    data: Any = None,
    subset: Any = None,
    na_action: Any = None,
    lambda_: Any = 0,
    *,
    contrasts: dict[str, Any] | None = None,
) -> "RidgeFit":
    """Ridge regression on standardised columns, for one penalty `lambda_` or several.

    As in R, `coef(fit)` is in the data's units and `fit.coef` in the standardised ones. `predict` takes the penalty
    with the least `fit.GCV`.

    >>> lm_ridge("mpg ~ wt + hp", data("mtcars"), lambda_=[0, 0.5, 10]).GCV.round(3).tolist()
    [0.217, 0.216, 0.236]
    """
    return RidgeFit.called(lm_ridge, locals())


class RidgeFit(FormulaModel):
    """The result of `lm_ridge`, with `coef`, `scales`, `lambda_`, `GCV`, `kHKB`, `kLW`, `xm` and `ym`."""

    plumbing = "coef_of stored_rule"

    def __init__(self, frame: Frame, call: CallLine, lambda_: Any) -> None:
        penalties = _penalties(lambda_)
        super().__init__(frame, call, lambda_=penalties)
        self.Inter = first = int(self.design.intercept)
        names, x = self.design.names[first:], matrix_of(frame, self.design)[:, first:]
        if not names:
            raise DataError("the formula has no predictors to penalise")
        y = numeric_response(frame) - (0 if frame.offset is None else frame.offset)
        n, p = x.shape
        means, self.ym = x.mean(axis=0) * first, float(y.mean()) * first
        triangle = _triangle(x - means, y - self.ym)
        scales = np.linalg.norm(triangle[:, :p], axis=0) / np.sqrt(n)
        if len(flat := np.flatnonzero(scales <= 1e-13 * np.abs(means))):
            raise DataError(f"{quoted(names[j] for j in flat)} never varies, so it cannot be scaled; leave it out")
        left, sizes, right = np.linalg.svd(triangle[:, :p] / scales, full_matrices=False)
        kept = sizes > 1e-9 * sizes[0]
        if kept.sum() < p and not penalties.all():
            raise DataError("the columns are linearly dependent, so there is no fit at lambda_=0; start above zero")
        left, sizes, right = left[:, kept], sizes[kept], right[kept]
        effects = left.T @ triangle[:, p]
        unexplained = ((triangle[:, p] - left @ effects) ** 2).sum()
        shares = sizes**2 / (sizes**2 + penalties[:, None])
        self._scaled = shares * (effects / sizes) @ right
        slopes = self._scaled / scales
        self._estimates = np.column_stack([self.ym - slopes @ means, slopes])[:, 1 - first :]
        self._labels, self.lambda_ = format_numbers(penalties.tolist()), penalties.copy().view(RVector)
        self.scales, self.xm = PrintedSeries(scales, index=names), PrintedSeries(means, index=names)
        variance = unexplained / (n - p - first) if n > p + first and len(sizes) == p else nan
        with np.errstate(all="ignore"):
            gcv = (unexplained + (((1 - shares) * effects) ** 2).sum(axis=1)) / (n - shares.sum(axis=1)) ** 2
            self.kHKB = float((p - 2) * variance / ((effects / sizes) ** 2).sum())
            self.kLW = float((p - 2) * variance * n / (effects @ effects))
        self.GCV, self._best = PrintedSeries(gcv, index=self._labels), int(np.nan_to_num(gcv, nan=np.inf).argmin())

    @property
    def coef(self) -> pd.Series | pd.DataFrame:
        """For the standardised columns, with a column for each penalty."""
        if len(self._labels) == 1:
            return PrintedSeries(self._scaled[0], index=self.scales.index, copy=True)
        return RMatrix(self._scaled.T, index=self.scales.index, columns=self._labels, copy=True)

    @property
    def coefficients(self) -> pd.Series | pd.DataFrame:
        """In the data's units, with a row for each penalty. As in R, the intercept's name is blank."""
        names = [""] * self.Inter + list(self.scales.index)
        if len(self._labels) == 1:
            return PrintedSeries(self._estimates[0], index=names, copy=True)
        return RMatrix(self._estimates, index=self._labels, columns=names, copy=True)

    coef_of = coefficients

    def expected(self, newdata: Any = None) -> Floats:
        return predictions(self.frame_on(newdata), self.design, self._estimates[self._best])

    def plot(self, **look: Any) -> "Figure":
        """The standardised coefficients against the penalty, with `matplot`'s options."""
        usual: dict[str, Any] = {"type": "l" if len(self._labels) > 1 else "p", "xlab": "lambda", "ylab": "Coefficient"}
        return matplot(np.asarray(self.lambda_), self._scaled, **usual | look)

    def stored_rule(self) -> Rule:
        return Rule({"eta": Linear(self.design, self._estimates[self._best])})

    def parts(self) -> Sequence[Part]:
        shown: Any = self.coefficients
        return type(shown).parts(shown)

    def lines(self) -> list[str]:
        return repr(self.coefficients).split("\n")


def _penalties(given: Any) -> Floats:
    try:
        penalties = np.array(given, dtype=float).ravel()
    except (TypeError, ValueError):
        penalties = np.empty(0)
    if not len(penalties) or not np.isfinite(penalties).all() or penalties.min() < 0:
        raise ArgumentError("lambda_= should be finite numbers, zero or more")
    return penalties


def _triangle(x: Floats, y: Floats) -> Floats:
    """A factor with the cross-products of [x y]: Cholesky's, unless that would cost digits."""
    if len(x) > x.shape[1]:
        products = np.block([[x.T @ x, (across := x.T @ y)[:, None]], [across, y @ y]])
        sizes = np.sqrt(products.diagonal())
        if sizes.all() and np.linalg.eigvalsh(products / np.outer(sizes, sizes))[0] > 1e-5:
            return np.linalg.cholesky(products).T
    return np.asarray(np.linalg.qr(np.column_stack([x, y]), mode="r"))


@checked
def select(obj: RidgeFit) -> "RidgeChoices":
    """Three choices of a ridge penalty: Hoerl, Kennard and Baldwin's, Lawless and Wang's, and that of the least GCV.

    >>> select(lm_ridge("mpg ~ wt + hp + disp", data("mtcars"), lambda_=range(5))).GCV
    2.0
    """
    if not isinstance(obj, RidgeFit):
        raise UnsupportedError(f"select() takes a fit from lm_ridge(), not {described(obj)}; for columns use subset()")
    return RidgeChoices(obj.kHKB, obj.kLW, float(obj.lambda_[obj._best]))


class RidgeChoices(Report):
    """The penalties `HKB`, `LW` and `GCV`."""

    def __init__(self, hkb: float, lw: float, gcv: float) -> None:
        self.HKB, self.LW, self.GCV = hkb, lw, gcv

    def lines(self) -> list[str]:
        return [
            f"modified HKB estimator is {format_number(self.HKB)} ",
            f"modified L-W estimator is {format_number(self.LW)} ",
            f"smallest value of GCV  at {format_number(self.GCV)} ",
        ]
