"""The families of a generalised linear model: a link, a variance and, unless quasi, a likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from pyreg.base.arguments import checked, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.numerics.blocks import Block
from pyreg.numerics.links import Link, as_link
from pyreg.numerics.variances import VARIANCES, Variance, binary_deviance


class Totals(NamedTuple):
    """What a likelihood needs from all rows to estimate its dispersion."""

    deviance: float
    rows: int
    weight: float


# A block's log likelihood, given its fitted means.
LogLikelihood = Callable[[Block, Floats, Totals], float]
_SLOPE_IS_VARIANCE = {("mu(1-mu)", "logit"), ("mu", "log")}
_CANONICAL = _SLOPE_IS_VARIANCE | {("constant", "identity"), ("mu^2", "inverse"), ("mu^3", "1/mu^2")}


@dataclass(frozen=True, slots=True, repr=False)
class Family:
    """`family` and `link` are R's names. `dispersion` is None where it is estimated."""

    family: str
    link_function: Link
    variance_function: Variance
    log_likelihood: LogLikelihood | None
    dispersion: float | None = None
    binary: bool = False
    # False where the likelihood has no dispersion, even though standard errors estimate one.
    has_scale: bool = True

    @property
    def counts_dispersion(self) -> bool:
        """Whether the dispersion is one of the parameters that `logLik` and AIC count."""
        return self.dispersion is None and self.has_scale

    @property
    def link(self) -> str:
        return self.link_function.name

    @property
    def is_binomial(self) -> bool:
        return self.family in ("binomial", "quasibinomial")

    @property
    def slope_is_variance(self) -> bool:
        """Whether d mu / d eta equals the variance and every mean is in range, which saves IRLS some work."""
        return (self.variance_function.name, self.link) in _SLOPE_IS_VARIANCE

    @property
    def is_canonical(self) -> bool:
        """Whether IRLS is Newton's method, and so stops with the deviance right to rounding."""
        return (self.variance_function.name, self.link) in _CANONICAL

    @property
    def reaches_its_bounds(self) -> bool:
        """Whether finite coefficients can give a mean of 0 or 1, so that the best fit may lie on that edge."""
        variance = self.variance_function
        if variance.name == "mu(1-mu)":
            return self.link not in ("logit", "probit", "cloglog", "cauchit")
        return variance.is_for_counts and self.link != "log"

    def for_binary_response(self) -> "Family":
        return replace(self, variance_function=replace(self.variance_function, deviance=binary_deviance), binary=True)

    def for_descent(self) -> "Family":
        """The family with a deviance that is least where the score equations hold."""
        variance = self.variance_function
        if variance.objective is None or self.family != "quasi":
            return self
        return replace(self, variance_function=replace(variance, deviance=variance.objective, objective=None))

    # As in R, these four are fields that hold functions.
    @property
    def linkfun(self) -> Callable[..., Floats]:
        return lambda mu: _elementwise(self.link_function.function, mu)

    @property
    def linkinv(self) -> Callable[..., Floats]:
        return self._inverse

    @property
    def mu_eta(self) -> Callable[..., Floats]:
        return lambda eta: _elementwise(lambda values: self.link_function.inverse(values)[1], eta)

    @property
    def variance(self) -> Callable[..., Floats]:
        return lambda mu: _elementwise(self.variance_function.function, mu)

    def _inverse(self, eta: Any) -> Floats:  # a method, so that an explanation that holds it can be pickled
        return _elementwise(lambda values: self.link_function.inverse(values)[0], eta)

    def dev_resids(self, y: Floats, mu: Floats, wt: Floats | None = None) -> Floats:
        """Each row's share of the deviance."""
        shares = self.variance_function.deviance(y, mu)
        return shares if wt is None else shares * wt

    def as_code(self) -> str:
        if self.family.startswith("Negative Binomial("):
            return f'negative.binomial({self.family.partition("(")[2][:-1]}, link = "{self.link}")'
        variance = f', variance = "{self.variance_function.name}"' if self.family == "quasi" else ""
        return f'{self.family}(link = "{self.link}"{variance})'

    def __repr__(self) -> str:
        return f"\nFamily: {self.family} \nLink function: {self.link} \n"


def _elementwise(function: Callable[[Floats], Floats], values: Any) -> Floats:
    numbers = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        found = function(numbers.ravel()).reshape(numbers.shape)
    if not hasattr(values, "iloc"):
        return found[()]
    labelled = values.astype(float)
    labelled.iloc[:] = found
    return labelled


def weighted_sum(values: Floats, weights: Floats | None) -> float:
    return float(values.sum() if weights is None else values @ weights)


def _normal_likelihood(block: Block, mu: Floats, totals: Totals) -> float:
    rows = block.rows if block.weights is None else np.count_nonzero(block.weights)
    return 0.5 * (sum_log_weights(block) - rows * float(np.log(2 * np.pi * totals.deviance / totals.rows) + 1))


def _binomial_likelihood(block: Block, mu: Floats, totals: Totals) -> float:
    weights = np.ones(block.rows) if block.weights is None else block.weights
    trials = weights if block.trials is None else block.trials
    size, events = np.round(trials), np.round(trials * block.y)
    log_ways = gammaln(size + 1) - gammaln(events + 1) - gammaln(size - events + 1)
    copies = np.divide(weights, trials, out=np.zeros(block.rows), where=trials > 0)
    return weighted_sum(log_ways + xlogy(events, mu) + xlog1py(size - events, -mu), copies)


def _poisson_likelihood(block: Block, mu: Floats, totals: Totals) -> float:
    y = block.y
    fractional = np.abs(y - np.round(y)) > 1e-7 * np.maximum(1, y)
    if fractional.any() and (block.weights is None or block.weights[fractional].any()):
        return -np.inf
    return weighted_sum(y * np.log(mu) - mu - gammaln(y + 1), block.weights)


def _gamma_likelihood(block: Block, mu: Floats, totals: Totals) -> float:
    shape = np.divide(totals.weight, totals.deviance)
    scaled = shape * block.y / mu
    return weighted_sum(shape * np.log(scaled) - scaled - np.log(block.y) - gammaln(shape), block.weights)


def _inverse_gaussian_likelihood(block: Block, mu: Floats, totals: Totals) -> float:
    constant = 1 + np.log(2 * np.pi * totals.deviance / totals.weight)
    return -0.5 * weighted_sum(constant + 3 * np.log(block.y), block.weights)


def _towards_one_half(y: Floats, weights: Floats | None) -> Floats:
    return (y + 0.5) / 2 if weights is None else (weights * y + 0.5) / (weights + 1)


def above_counts(y: Floats, weights: Floats | None) -> Floats:
    return y + 0.1


_BINOMIAL = replace(VARIANCES["mu(1-mu)"], start=_towards_one_half)
_POISSON = replace(VARIANCES["mu"], start=above_counts)


@checked
def gaussian(link: Any = "identity") -> Family:
    """Normal errors of constant variance.

    >>> glm("Volume ~ Girth", gaussian(link="log"), data("trees")).family.link
    'log'
    """
    return Family("gaussian", as_link(link), VARIANCES["constant"], _normal_likelihood)


@checked
def binomial(link: Any = "logit") -> Family:
    """Events out of trials. The usual links are "logit", "probit", "cloglog", "cauchit" and "log".

    >>> glm("am ~ wt", binomial(link="probit"), data("mtcars")).coef.round(3).tolist()
    [6.726, -2.258]
    """
    return Family("binomial", as_link(link), _BINOMIAL, _binomial_likelihood, 1.0)


@checked
def poisson(link: Any = "log") -> Family:
    """Counts whose variance equals their mean. The usual links are "log", "identity" and "sqrt".

    >>> glm("breaks ~ wool", poisson, data("warpbreaks")).coef.round(3).tolist()
    [3.435, -0.206]
    """
    return Family("poisson", as_link(link), _POISSON, _poisson_likelihood, 1.0)


@checked
def Gamma(link: Any = "inverse") -> Family:
    """Positive amounts with a constant coefficient of variation. The usual links are "inverse", "log" and "identity".

    >>> glm("Volume ~ log(Girth)", Gamma(link="log"), data("trees")).family.family
    'Gamma'
    """
    return Family("Gamma", as_link(link), VARIANCES["mu^2"], _gamma_likelihood)


@checked
def inverse_gaussian(link: Any = "1/mu^2") -> Family:
    """Positive amounts whose variance grows as the cube of their mean.

    >>> inverse_gaussian().link
    '1/mu^2'
    """
    variance = replace(VARIANCES["mu^3"], allows=None)
    return Family("inverse.gaussian", as_link(link), variance, _inverse_gaussian_likelihood)


@checked
def quasibinomial(link: Any = "logit") -> Family:
    """`binomial` with the dispersion estimated.

    >>> glm("am ~ wt", quasibinomial, data("mtcars")).aic
    nan
    """
    return Family("quasibinomial", as_link(link), _BINOMIAL, None)


@checked
def quasipoisson(link: Any = "log") -> Family:
    """`poisson` with the dispersion estimated.

    >>> round(summary(glm("breaks ~ wool + tension", quasipoisson, data("warpbreaks"))).dispersion, 2)
    4.26
    """
    return Family("quasipoisson", as_link(link), _POISSON, None)


@checked
def quasi(link: Any = "identity", variance: str = "constant") -> Family:
    """Any link with a variance of "constant", "mu(1-mu)", "mu", "mu^2" or "mu^3".

    >>> glm("Volume ~ Girth", quasi(link="sqrt", variance="mu"), data("trees")).converged
    True
    """
    name = str(variance).replace(" ", "")
    if name not in VARIANCES:
        raise ArgumentError(f"variance={variance!r} should be one of {quoted(VARIANCES)}")
    return Family("quasi", as_link(link), VARIANCES[name], None)


def sum_log_weights(block: Block) -> float:
    return 0.0 if block.weights is None else float(np.log(block.weights[block.weights > 0]).sum())
