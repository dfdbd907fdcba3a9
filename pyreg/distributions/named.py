"""A continuous distribution's function, found by its name in R."""

from collections.abc import Callable
from typing import Any

from pyreg.base.arguments import match_option
from pyreg.distributions import continuous, others

_HOMES = dict.fromkeys(("norm", "t", "chisq", "f", "logis"), continuous) | dict.fromkeys(
    ("exp", "unif", "gamma", "beta", "lnorm", "weibull", "cauchy"), others
)


def named_function(argument: str, name: Any, kind: str, *, prefixed: bool = True) -> Callable[..., Any]:
    """The function of this `kind`, "p" or "q", that "pnorm" names or, if not `prefixed`, "norm"."""
    laws = {kind * prefixed + law: law for law in _HOMES}
    law = laws[match_option(argument, name, list(laws))]
    return getattr(_HOMES[law], kind + law)
