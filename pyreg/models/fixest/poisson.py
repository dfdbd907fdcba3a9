"""Poisson regression with absorbed effects, by reweighted least squares on swept columns."""

from functools import cached_property
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln, xlogy

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ConvergenceWarning, DataError, FitError, SeparationWarning, UnsupportedError, warn
from pyreg.fit.estimates import LogLik, one_row
from pyreg.fit.linear import numeric_response
from pyreg.fit.structures.absorbed import stacked
from pyreg.fit.structures.absorption import leftover, regress
from pyreg.language.terms import Formula
from pyreg.models.fixest.base import AbsorbingFit
from pyreg.models.fixest.printing import aligned, figure
from pyreg.numerics.links import as_link

_MOST_ITERATIONS, _TOLERANCE, _MOST_HALVINGS = 25, 1e-8, 60


@checked
def fepois(
    fml: str | Formula,
    data: Any = None,
    vcov: Any = None,
    offset: Any = None,
    weights: Any = None,
    subset: Any = None,
    *,
    cluster: Any = None,
    se: str | None = None,
    fixef_rm: str = "perfect_fit",
) -> "AbsorbedPoissonFit":
    """Poisson regression with fixed effects after "|"; the arguments are those of `feols`.

    The response need not be whole numbers. Groups in which it is always zero are removed.

    >>> coef(fepois("breaks ~ wool | tension", data("warpbreaks"))).round(3).tolist()
    [-0.206]
    """
    return AbsorbedPoissonFit.from_arguments(fepois, locals())


class AbsorbedPoissonFit(AbsorbingFit):
    """The result of `fepois`."""

    drops_zeros = True
    link = as_link("log")
    family_name = "poisson"
    has_density = False

    def estimate(self) -> None:
        frame = self.frame
        if frame.terms.parts[1:]:
            raise UnsupportedError("fepois() takes no instruments")
        y, prior, offset = numeric_response(frame), self.weights_or_ones(), 0 if frame.offset is None else frame.offset
        frame.refuse(y < 0, "a Poisson response cannot be negative", y)
        if not y.any():
            raise DataError("the response is zero on every row, so there is nothing to fit")
        self._y, self._prior, self.columns = y, prior, stacked(frame, [self.design], y)
        saturated, counts = prior @ (xlogy(y, y) - y), prior * y

        def deviance_at(eta: Floats) -> tuple[float, Floats]:
            with np.errstate(all="ignore"):
                mean = np.maximum(np.exp(eta), 1e-200)
                return float(2 * (saturated - counts @ eta + prior @ mean)), mean

        # The first weights come from the response, and the first step is halved, at most twice, to beat a mean of one.
        eta, mean, self.converged = np.zeros(frame.rows) + offset, y + 0.1, False
        self.deviance, working = deviance_at(np.zeros(frame.rows))[0], np.log(mean) + y / mean - 1
        taken: list[Any] = [0.0] * len(self.groupings)
        for self.iterations in range(1, _MOST_ITERATIONS + 1):
            # Sweeping is a projection, so it can go on from the columns that the last weights left.
            weights, self.columns[-1] = prior * mean, working - offset
            self.swept = self.sweep(self.columns, weights)
            for k, effects in enumerate(self.swept):
                effects[:-1] += taken[k]
                taken[k] = effects[:-1]
            solution = regress(self.columns, weights)
            step = working - leftover(self.columns, solution) - eta
            for halvings in range(3 if self.iterations == 1 else _MOST_HALVINGS):
                deviance, mean = deviance_at(eta + step / 2**halvings)
                if deviance < self.deviance + _TOLERANCE * (0.1 + abs(deviance)):
                    break
            else:
                if self.iterations > 1:
                    raise FitError("fepois() found no step that improves the fit; rescale the variables")
                if (whole := deviance_at(eta + step))[0] < deviance:
                    halvings, (deviance, mean) = 0, whole
            eta += step / 2**halvings
            working = eta + y / mean - 1
            change, self.deviance = abs(deviance - self.deviance), deviance
            if change < _TOLERANCE * (0.1 + abs(deviance)) and not halvings:
                self.converged = True
                break
        self.adopt(solution)
        self._mean, self.row_scores = mean, prior * (y - mean)
        if runaway := np.count_nonzero((step < -0.5) & (y == 0)):
            warn(
                f"separation: the model predicts {runaway:,} zero(s) perfectly, so some estimates or effects are "
                "really infinite and their standard errors mean nothing; drop those rows or the term",
                SeparationWarning,
            )
        elif not self.converged:
            warn(f"fepois() did not converge in {_MOST_ITERATIONS} iterations", ConvergenceWarning)

    def iid_squares(self) -> float:
        return self.nobs() - 1

    def _likelihood(self, mean: Any) -> float:
        return float(self._prior @ (xlogy(self._y, mean) - mean - gammaln(self._y + 1)))

    def logLik(self) -> LogLik:
        return LogLik(self._likelihood(self._mean), self.nparams, self.nobs())

    @cached_property
    def _null_likelihood(self) -> float:
        """Of one mean for all rows; as in fixest, with no offset."""
        return self._likelihood(np.average(self._y, weights=self._prior))

    def expected(self, newdata: Any = None) -> Floats:
        return self._mean.copy() if newdata is None else super().expected(newdata)

    def predict(self, newdata: Any = None, type: str | None = None) -> Any:
        """The mean, or with `type="link"` its log."""
        mean = super().predict(newdata)
        return np.log(mean) if match_option("type", type or "response", ("response", "link")) == "link" else mean

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        kind = match_option("type", type or "response", ("response", "deviance", "pearson", "working"))
        y, mean = self._y, self._mean
        if kind == "deviance":
            values = np.sign(y - mean) * np.sqrt(2 * self._prior * (xlogy(y, y / mean) - y + mean).clip(0))
        else:
            values = (y - mean) * {"pearson": np.sqrt(self._prior / mean), "working": 1 / mean}.get(kind, 1)
        return self.frame.label(values, pad=pad)

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        row = dict.fromkeys(("r.squared", "adj.r.squared", "within.r.squared"), nan)
        row |= {"pseudo.r.squared": 1 - self.logLik() / self._null_likelihood, "sigma": nan, "nobs": self.nobs()}
        return one_row(row | {"AIC": self.AIC(), "BIC": self.BIC(), "logLik": float(self.logLik())})

    def title(self) -> str:
        return "Poisson estimation, "

    def closing_lines(self) -> list[str]:
        likelihood = self.logLik()
        with np.errstate(all="ignore"):
            squared = np.corrcoef(self._y, self._mean)[0, 1] ** 2
        left = [figure(x) for x in (likelihood, self.BIC())]
        left = [text.rjust(max(map(len, left))) for text in left]
        right = aligned([1 - (likelihood - self.nparams + 1) / self._null_likelihood, squared])
        return [
            f"Log-Likelihood: {left[0]}   Adj. Pseudo R2: {right[0]}",
            f"           BIC: {left[1]}     Squared Cor.: {right[1]}",
        ]
