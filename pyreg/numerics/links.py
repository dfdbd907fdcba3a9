"""Link functions. Means and slopes are held off their bounds where R holds them, so extreme fits print R's digits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from pyreg.base.arguments import check_positive, checked, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError

EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True, slots=True, repr=False)
class Link:
    """`function` takes means to the linear predictor; `inverse` takes it back, and gives the slope d mu / d eta too."""

    name: str
    function: Callable[[Floats], Floats]
    inverse: Callable[[Floats], tuple[Floats, Floats]]
    allows: Callable[[Floats], bool] | None = None

    def __repr__(self) -> str:
        return f"<link {self.name}>"


def _unchanged(mu: Floats) -> Floats:
    return mu


def _inverse_identity(eta: Floats) -> tuple[Floats, Floats]:
    return eta, np.ones_like(eta)


def _inverse_log(eta: Floats) -> tuple[Floats, Floats]:
    mu = np.maximum(np.exp(eta), EPSILON)
    return mu, mu


def _logit(mu: Floats) -> Floats:
    return np.log(mu / (1 - mu))


def _inverse_logit(eta: Floats) -> tuple[Floats, Floats]:
    odds = np.exp(eta)
    if eta.size and not np.abs(eta).max() <= 30:
        odds = np.where(eta < -30, EPSILON, np.where(eta > 30, 1 / EPSILON, odds))
    total = odds + 1
    mu = np.divide(odds, total, out=odds)
    return mu, np.divide(mu, total, out=total)


def _inverse_probit(eta: Floats) -> tuple[Floats, Floats]:
    bound = -special.ndtri(EPSILON)
    return special.ndtr(np.clip(eta, -bound, bound)), np.maximum(np.exp(-0.5 * eta * eta) / np.sqrt(2 * np.pi), EPSILON)


def _cauchit(mu: Floats) -> Floats:
    return np.tan(np.pi * (mu - 0.5))


def _inverse_cauchit(eta: Floats) -> tuple[Floats, Floats]:
    mu = np.arctan2(1, -eta) / np.pi
    return np.clip(mu, EPSILON, 1 - EPSILON), np.maximum(1 / (np.pi * (1 + eta * eta)), EPSILON)


def _cloglog(mu: Floats) -> Floats:
    return np.log(-np.log1p(-mu))


def _inverse_cloglog(eta: Floats) -> tuple[Floats, Floats]:
    hazard = np.exp(np.minimum(eta, 700))
    return np.clip(-np.expm1(-hazard), EPSILON, 1 - EPSILON), np.maximum(hazard * np.exp(-hazard), EPSILON)


def _inverse_sqrt(eta: Floats) -> tuple[Floats, Floats]:
    return eta * eta, 2 * eta


def _inverse_reciprocal(eta: Floats) -> tuple[Floats, Floats]:
    mu = 1 / eta
    return mu, -mu * mu


def _inverse_reciprocal_square(eta: Floats) -> tuple[Floats, Floats]:
    mu = 1 / np.sqrt(eta)
    return mu, -0.5 * mu / eta


def _power(exponent: float, mu: Floats) -> Floats:
    return mu**exponent


def _inverse_power(exponent: float, eta: Floats) -> tuple[Floats, Floats]:
    root = 1 / exponent
    return np.maximum(eta**root, EPSILON), np.maximum(root * eta ** (root - 1), EPSILON)


def all_positive(values: Floats) -> bool:
    return bool(values.min() > 0 and values.max() < np.inf)


def _none_zero(eta: Floats) -> bool:
    return bool(eta.all())


LINKS = {
    link.name: link
    for link in (
        Link("identity", _unchanged, _inverse_identity),
        Link("log", np.log, _inverse_log),
        Link("logit", _logit, _inverse_logit),
        Link("probit", special.ndtri, _inverse_probit),
        Link("cauchit", _cauchit, _inverse_cauchit),
        Link("cloglog", _cloglog, _inverse_cloglog),
        Link("sqrt", np.sqrt, _inverse_sqrt, all_positive),
        Link("inverse", partial(_power, -1), _inverse_reciprocal, _none_zero),
        Link("1/mu^2", partial(_power, -2), _inverse_reciprocal_square, all_positive),
    )
}


@checked
def power(lambda_: float = 1) -> Link:
    """The link mu^lambda, for `quasi` or any other family; zero gives the log.

    >>> quasi(link=power(1 / 3), variance="mu").link
    'mu^0.333'
    """
    exponent = check_positive("lambda_", lambda_, or_zero=True)
    if exponent in (0, 1):
        return LINKS["identity" if exponent else "log"]
    name = f"mu^{round(exponent, 3):g}"
    return Link(name, partial(_power, exponent), partial(_inverse_power, exponent), all_positive)


def as_link(link: object) -> Link:
    """The link that a name, a function of that name (`link=log`, as R users write) or a Link stands for."""
    if isinstance(link, Link):
        return link
    name = getattr(link, "__name__", link)
    if not isinstance(name, str) or name not in LINKS:
        raise ArgumentError(f"link={name!r} should be one of {quoted(LINKS)}, or power(lambda_)")
    return LINKS[name]
