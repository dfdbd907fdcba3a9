"""A two-part model's predictions as R expressions in its linear predictors, `count` and `zero`."""

from typing import Any

import numpy as np

from pyreg.design.frame import OFFSET
from pyreg.fit.rules import Linear, Rule, places_of

# Beyond it, a saved fit asks which counts are wanted.
_MOST_COUNTS = 10_000
# The chance of the event, and of its absence; each keeps its digits when it is small.
_CHANCES = {
    "logit": ("plogis(zero)", "plogis(-zero)"),
    "probit": ("pnorm(zero)", "pnorm(-zero)"),
    "cloglog": ("(-expm1(-exp(zero)))", "exp(-exp(zero))"),
    "cauchit": ("(0.5 + atan(zero) / pi)", "(0.5 - atan(zero) / pi)"),
    "log": ("exp(ifelse(zero < 0, zero, NA))", "(-expm1(ifelse(zero < 0, zero, NA)))"),
}


def _log_of_zero(dist: str, part: str) -> str:
    if dist == "poisson":
        return f"(-exp({part}))"
    ratio = f"{part} - log({part}_theta)"  # Its exponential may overflow.
    return f"(-{part}_theta * (pmax({ratio}, 0) + log1p(exp(-abs({ratio})))))"


def two_part_rule(fit: Any, log_thetas: dict[str, float], most: float) -> Rule:
    """`most` is the greatest count that was seen."""
    none = _log_of_zero(fit.dist, "count")
    if not fit.is_hurdle:
        excess, share = _CHANCES[fit.link]
        zero, at_zero = excess, f"{excess} + {share} * exp({none})"
    else:
        log_stays = _log_of_zero(fit.dists["zero"], "zero")
        is_binary = fit.dists["zero"] == "binomial"
        crosses, at_zero = _CHANCES[fit.link] if is_binary else (f"(-expm1({log_stays}))", f"exp({log_stays})")
        zero = share = f"{crosses} / (-expm1({none}))"
    plain = f"at * count + {none} - lfactorial(at)"
    if fit.dist != "poisson":
        plain += " + lgamma(at + count_theta) - lgamma(count_theta) - at * log(count_theta + exp(count))"
    predictors, places = {}, places_of(fit.estimates)
    for name, side in fit.sides.items():
        offsets = (*side.frame.terms.offsets, *[OFFSET] * (name == "count"))
        predictors[name] = Linear(side.design, fit.estimates[side.span], offsets=offsets)
    return Rule(
        predictors,
        "expression",
        expressions={"response": f"{share} * exp(count)", "count": "exp(count)", "zero": zero}
        | {"prob": f"ifelse(at + 0 * zero == 0, {at_zero}, {share} * exp({plain}))"},
        parameters={f"{name}_theta": np.exp([log_thetas.get(name, 0.0)]) for name in fit.sides},
        places={name: places[side.span] for name, side in fit.sides.items()},
        across={"prob": ("at", np.arange(most + 1) if most <= _MOST_COUNTS else np.empty(0))},
    )
