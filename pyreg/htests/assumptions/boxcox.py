"""The profile likelihood of a power transformation of the response (Box and Cox, 1964)."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtri

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, UnsupportedError
from pyreg.fit.regression import HasInfluence
from pyreg.htests.assumptions.auxiliary import as_least_squares, refuse_unused_data, tested_fit
from pyreg.htests.samples.inputs import sample
from pyreg.numerics.blocks import Block
from pyreg.numerics.splines import fmm_spline
from pyreg.plots.panels.profile import plot_profile
from pyreg.report.base import Report
from pyreg.report.fits import named_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_INTERPOLATED, _CELLS_AT_ONCE = 100, 100_000


class BoxCoxProfile(Report):
    """The powers `x` and their log likelihoods `y`; `figure` is the plot, if one was drawn."""

    def __init__(self, x: Floats, y: Floats) -> None:
        self.x, self.y = x, y
        self.figure: Figure | None = None

    def plot(self, xlab: str = "\u03bb", ylab: str = "log-Likelihood", ax: "Axes | None" = None) -> "Figure":
        """The profile, with the best power and its 95% interval."""
        return plot_profile(self.x, self.y, float(chdtri(1, 0.05)) / 2, "95%", xlab, ylab, ax)

    def _ipython_display_(self) -> None:
        """A notebook shows the best power; `print` gives R's grid."""
        print(f"Box-Cox profile: the likelihood is highest at lambda = {self.x[self.y.argmax()]:.3g}")

    def lines(self) -> list[str]:
        x, y = (named_numbers(None, values.tolist()).split("\n") for values in (self.x, self.y))
        return ["$x", *x, "", "$y", *y, ""]


@checked
def boxcox(
    object: Any,
    lambda_: Any = None,
    plotit: bool = True,
    interp: bool | None = None,
    *,
    xlab: str = "\u03bb",
    ylab: str = "log-Likelihood",
    data: Any = None,
    ax: "Axes | None" = None,
) -> BoxCoxProfile:
    """Which power of a positive response suits a fit or formula best; `lambda_` is by default -2 to 2 by 0.1.

    `interp` passes a spline through the profile, at 100 points; as in R, it is on when fewer are plotted.

    >>> profile = boxcox(lm("Volume ~ Girth + Height", data("trees")), plotit=False)
    >>> profile.x[profile.y.argmax()].round(1).item()
    0.3
    """
    if hasattr(lambda_, "columns"):
        raise ArgumentError("boxcox's second argument is lambda_; name the frame, as in boxcox('y ~ x', data=d)")
    powers = np.arange(-20, 21) / 10 if lambda_ is None else sample(lambda_, "lambda_").copy()
    if not len(powers) or not np.isfinite(powers).all():
        raise ArgumentError("lambda_= should be finite numbers, such as seq(-1, 1, 0.1)")
    if ax is not None and not plotit:
        raise ArgumentError("ax= goes with plotit=True")
    refuse_unused_data(object, data)
    profile = BoxCoxProfile(powers, power_likelihoods(tested_fit(object, "boxcox", data), powers, "boxcox"))
    if plotit and len(powers) < _INTERPOLATED if interp is None else interp:
        knots, first = np.unique(powers, return_index=True)
        if len(knots) > 1 and np.isfinite(profile.y).all():
            grid = np.linspace(knots[0], knots[-1], _INTERPOLATED)
            profile = BoxCoxProfile(grid, fmm_spline(knots, profile.y[first], grid))
    if plotit:
        profile.figure = profile.plot(xlab, ylab, ax)
    return profile


def power_likelihoods(fit: HasInfluence, powers: Floats, function: str) -> Floats:
    model, outcome = as_least_squares(fit, function), fit.source.outcome
    if outcome.offset is not None:
        raise UnsupportedError(f"an offset is on the response's own scale, which {function}() changes; make it a term")
    y, weights = outcome.y[model.counted], model.weights
    unusable = outcome.y <= 0 if weights is None else (outcome.y <= 0) & (weights > 0)
    fit.frame.refuse(unusable, f"{function}() needs a positive response {fit.terms.response!r}", outcome.y)
    if y.min() == y.max():
        raise DataError(f"the response {fit.terms.response!r} is constant, so no power changes it")
    # Dividing by the geometric mean makes the Jacobian one; dividing the weights by theirs takes out their scale.
    centre, whitener, source = float(np.log(y).mean()), model.solution.whitener(), model.source.densified()
    log_weight = 0 if weights is None else np.log(weights[model.counted]).mean()
    sums = partial(_block_sums, whitener, centre, powers)
    with np.errstate(all="ignore"):
        squares, effects = source.total(partial(sums, None))
        rss = squares - (effects * effects).sum(axis=1)
        if (rss < 1e-5 * squares).any():  # That difference has lost digits, so measure the residuals themselves.
            rss = source.total(partial(sums, effects))[0]
        return -len(y) / 2 * (np.log(rss) - log_weight)


def _block_sums(
    whitener: Floats, centre: float, powers: Floats, fitted: Floats | None, block: Block
) -> tuple[Floats, Floats]:
    """For each power, y'y and Q'y of the transformed response, from which Q times `fitted` is first taken."""
    basis, logs = block.times(whitener), np.log(block.y) - centre
    if (roots := None if block.weights is None else np.sqrt(block.weights)) is not None:
        basis *= roots[:, None]
        logs[roots == 0] = 0
    squares, effects = np.empty(len(powers)), np.empty((len(powers), basis.shape[1]))
    step = max(_CELLS_AT_ONCE // block.rows, 1)
    with np.errstate(all="ignore"):
        for start in range(0, len(powers), step):
            some = slice(start, start + step)
            y = np.expm1(powers[some, None] * logs) / powers[some, None]
            y[powers[some] == 0] = logs
            if roots is not None:
                y *= roots
            if fitted is not None:
                y -= fitted[some] @ basis.T
            squares[some], effects[some] = np.vecdot(y, y), y @ basis
    return squares, effects
