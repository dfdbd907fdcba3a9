"""Information criteria, of one fit or of several side by side."""

from collections.abc import Callable
from math import log
from typing import Any

from pyreg.base.arguments import checked
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ComparisonWarning, warn
from pyreg.fit.capabilities import HasLikelihood
from pyreg.fit.comparable import why_not_comparable
from pyreg.fit.estimates import LogLik
from pyreg.fit.model import need
from pyreg.fit.structures.absorbed import HasAbsorbedEffects
from pyreg.fit.structures.groups import why_likelihoods_differ
from pyreg.report.tables import PrintedFrame, RFrame


@checked
def AIC(object: Any, *others: Any, k: float = 2) -> Any:
    """Akaike's criterion, with a penalty of `k` for each parameter. Several fits give a table.

    >>> round(AIC(lm("mpg ~ wt", data("mtcars"))), 2)
    166.03
    """
    return _criterion("AIC", [object, *others], lambda likelihood: k)


@checked
def BIC(object: Any, *others: Any) -> Any:
    """Schwarz's criterion. Several fits give a table.

    >>> round(BIC(lm("mpg ~ wt", data("mtcars"))), 2)
    170.43
    """
    return _criterion("BIC", [object, *others], lambda likelihood: log(likelihood.nobs))


def _criterion(name: str, fits: list[Any], penalty: Callable[[LogLik], float]) -> Any:
    likelihoods = [_likelihood(fit, name) for fit in fits]
    values = [-2 * likelihood + penalty(likelihood) * likelihood.df for likelihood in likelihoods]
    if len(fits) == 1 and (isinstance(fits[0], HasAbsorbedEffects) or getattr(fits[0], "is_saved", False)):
        # fixest does not count the residual variance.
        return need(fits[0], HasLikelihood, name).AIC(penalty(likelihoods[0]))
    if len(fits) == 1:
        return values[0]
    models = [fit for fit in fits if hasattr(fit, "frame")]
    if reason := why_not_comparable(models) or why_likelihoods_differ(models):
        warn(f"these models {reason}, so their {name}s cannot be compared", ComparisonWarning)
    labels = argument_texts(name, {str(i): fit for i, fit in enumerate(fits)}).values()
    return RFrame({"df": [likelihood.df for likelihood in likelihoods], name: values}, index=list(labels))


def _likelihood(fit: Any, verb: str) -> LogLik:
    if isinstance(fit, LogLik):
        return fit
    return (
        fit if isinstance(fit, PrintedFrame) and hasattr(fit, "logLik") else need(fit, HasLikelihood, verb)
    ).logLik()
