"""The scale that marginal means are computed on, a link or a transformed response, and the way back from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import log

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import UnsupportedError
from pyreg.fit.regression import Regression
from pyreg.language.syntax import Call, Constant, Name, Node
from pyreg.numerics.links import as_link
from pyreg.report.numbers import format_number

_LOG_OF_BASE = {"log": 1.0, "log2": log(2), "log10": log(10)}

# Takes values back to the response's scale, and gives the slope there.
Inverse = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Scale:
    """`label` names back-transformed estimates. `inverse` is None for differences that have no way back."""

    name: str
    inverse: Inverse | None
    label: str
    undone: bool

    def of_differences(self, sum_to_zero: bool) -> "Scale":
        """Differences of logs are logs of ratios."""
        if sum_to_zero and self.name in _LOG_OF_BASE:
            return replace(self, inverse=partial(_power, _LOG_OF_BASE[self.name], 0.0), label="ratio")
        if sum_to_zero and self.name == "logit":
            return Scale("log odds ratio", partial(_power, 1.0, 0.0), "odds.ratio", self.undone)
        return replace(self, inverse=None)


def scale_of(fit: Regression, undone: bool) -> Scale | None:
    """None if the means are of the response as it is."""
    response = fit.formula.lhs
    transform = _transform(response)
    if fit.family is not None and fit.family.link != "identity":
        if transform and undone:
            raise UnsupportedError(f"cannot undo both the {fit.family.link} link and {fit.terms.response}")
        label = "prob" if "binomial" in fit.family.family else "rate" if "poisson" in fit.family.family else "response"
        return Scale(fit.family.link, fit.family.link_function.inverse, label, undone)
    if transform:
        return Scale(*transform, "response", undone)
    if undone and isinstance(response, Call) and response.function not in ("$", "cbind"):
        raise UnsupportedError(
            f'type="response" cannot undo {fit.terms.response}; it knows log, log2, log10, log1p, log(y + c) and sqrt'
        )
    return None


def _transform(response: Node | None) -> tuple[str, Inverse] | None:
    if not isinstance(response, Call) or len(response.args) != 1:
        return None
    function, inner = response.function, response.args[0]
    is_sum = isinstance(inner, Call) and inner.function in ("+", "-") and len(inner.args) == 2
    if function == "log" and isinstance(inner, Call) and is_sum:
        match inner.args:
            case (Name(), Constant(float(start))) if inner.function == "+":
                return f"log(mu + {format_number(start, 3)})", partial(_power, 1.0, start)
    if is_sum:
        return None
    if function in _LOG_OF_BASE:
        return function, partial(_power, _LOG_OF_BASE[function], 0.0)
    if function == "log1p":
        return function, partial(_power, 1.0, 1.0)
    return (function, _square) if function == "sqrt" else None


def _power(log_of_base: float, start: float, values: Floats) -> tuple[Floats, Floats]:
    powers = np.exp(values * log_of_base)
    return powers - start, powers * log_of_base


def _square(values: Floats) -> tuple[Floats, Floats]:
    return as_link("sqrt").inverse(np.maximum(values, 0))
