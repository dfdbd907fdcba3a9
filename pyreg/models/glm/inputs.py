"""Reading a glm's family, control settings and response."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from pyreg.base.arguments import check_count, check_positive, checked, did_you_mean, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, PyregError, warn
from pyreg.base.type_names import type_name
from pyreg.design.coding import Design
from pyreg.design.frame import Frame
from pyreg.design.sources import FrameSource, Outcome, open_source
from pyreg.fit.linear import numeric_response
from pyreg.language.deparse import deparse
from pyreg.language.parse import parse
from pyreg.language.syntax import Call, Constant, Name
from pyreg.numerics.families import (
    Family,
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    poisson,
    quasi,
    quasibinomial,
    quasipoisson,
)
from pyreg.numerics.irls import Control
from pyreg.numerics.negative_binomial import negative_binomial
from pyreg.report.numbers import format_number
from pyreg.values.convert import as_numbers
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

_FAMILIES: dict[str, Callable[..., Family]] = {
    family.__name__: family
    for family in (
        Gamma,
        binomial,
        gaussian,
        inverse_gaussian,
        poisson,
        quasi,
        quasibinomial,
        quasipoisson,
        negative_binomial,
    )
}


def as_family(family: Any) -> Family:
    """From `binomial`, `binomial(link="probit")`, or either of those as text."""
    if isinstance(family, Family):
        return family
    if isinstance(family, str):
        return _family_from_text(family)
    if callable(family) and getattr(family, "__module__", "").startswith("pyreg.") and "Family" in _returns(family):
        return family()
    raise ArgumentError(f"family= should be one of {quoted(_FAMILIES)}, not a {type_name(family)}")


def _returns(function: Any) -> str:
    return str(getattr(function, "__annotations__", {}).get("return"))


def _family_from_text(text: str) -> Family:
    try:
        node = parse(text)
    except PyregError:
        node = Name(text)
    name = (node.function if isinstance(node, Call) else deparse(node)).removeprefix("MASS::").replace(".", "_")
    if name not in _FAMILIES:
        raise ArgumentError(f"family={text!r} should be one of {quoted(_FAMILIES)}{did_you_mean(name, _FAMILIES)}")
    pairs = list(zip(node.names, node.args, strict=True)) if isinstance(node, Call) else []
    values = [(key, arg.value if isinstance(arg, Constant) else deparse(arg)) for key, arg in pairs]
    try:
        return _FAMILIES[name](*[value for key, value in values if not key], **{k: v for k, v in values if k})
    except TypeError as error:
        raise ArgumentError(f"family={text!r} cannot be read: {error}") from None


@checked
def glm_control(epsilon: float = 1e-8, maxit: int = 25, trace: bool = False) -> dict[str, Any]:
    """When `glm` stops: at a relative change in deviance below `epsilon`, or after `maxit` iterations.

    >>> glm("am ~ wt", binomial, data("mtcars"), control=glm_control(epsilon=1e-2)).iter
    4
    """
    return {"epsilon": check_positive("epsilon", epsilon), "maxit": check_count("maxit", maxit), "trace": bool(trace)}


def as_control(control: Mapping[str, Any] | None, **settings: Any) -> Control:
    """From the `control=` dict and the settings given on their own, which win."""
    given = {name: value for name, value in settings.items() if value is not None}
    if control is None and not given:
        return Control()
    if not isinstance(control or {}, Mapping) or not set(control or {}) <= {"epsilon", "maxit", "trace"}:
        raise ArgumentError(f"control={control!r} should be a dict with any of 'epsilon', 'maxit' and 'trace'")
    checked = glm_control(**{**(control or {}), **given})
    return Control(checked["epsilon"], checked["maxit"], _print_iteration if checked["trace"] else None)


def _print_iteration(iteration: int, deviance: float) -> None:
    print(f"Deviance = {format_number(deviance)} Iterations - {iteration}")


def glm_outcome(frame: Frame, family: Family) -> Outcome:
    """The response as the family takes it: for a binomial, proportions with their trials in the weights."""
    if family.is_binomial:
        return _binomial_outcome(frame)
    y, label, variance = numeric_response(frame), frame.terms.response, family.variance_function.name
    if variance in ("mu^2", "mu^3") and family.family != "quasi":
        frame.refuse(y <= 0, f"the {family.family} family needs a positive response, and {label!r} is not", y)
    elif variance != "constant":
        frame.refuse(y < 0, f"the {family.family} family needs a response of zero or more, and {label!r} is not", y)
        if variance == "mu(1-mu)":
            frame.refuse(y > 1, f"the variance mu(1-mu) needs a response of at most 1, and {label!r} is not", y)
    return Outcome(y, frame.weights, frame.offset)


def _binomial_outcome(frame: Frame) -> Outcome:
    response, label, weights = frame.response, frame.terms.response, frame.weights
    if isinstance(response, Factor | Text):
        return Outcome((response.codes > 0).astype(float), weights, frame.offset)
    if isinstance(response, Matrix) and response.values.shape[1] > 1:
        if response.values.shape[1] > 2:
            raise DataError(f"a binomial response has two columns, cbind(successes, failures), but {label!r} has more")
        counts = response.values
        frame.refuse(counts.min(axis=1) < 0, f"{label!r} has negative counts", counts.min(axis=1))
        trials = counts[:, 0] + counts[:, 1]
        y = np.divide(counts[:, 0], trials, out=np.zeros(frame.rows), where=trials > 0)
        return Outcome(y, trials if weights is None else trials * weights, frame.offset, trials)
    y = as_numbers(response, f"the response {label!r}")
    y = y if weights is None else y * (weights > 0)
    if not (y.min() >= 0 and y.max() <= 1):
        advice = "for counts write cbind(successes, failures), and for two codes factor(y)"
        cause = f"a binomial response lies between 0 and 1, but {label!r} does not ({advice})"
        frame.refuse((y < 0) | (y > 1), cause, y)
    return Outcome(y, weights, frame.offset)


def glm_source(frame: Frame, design: Design, family: Family) -> tuple[FrameSource, frozenset[str]]:
    """The source, and which of these hold for some row: "fractional" counts, a "proportion", "several trials"."""
    source = open_source(frame, design, partial(glm_outcome, family=family))
    if family.family != "poisson" and not family.is_binomial:
        return source, frozenset()
    if isinstance(frame.sample.response, Factor | Text | Logical) and source.outcome.weights is None:
        return source, frozenset()
    facts = frozenset().union(*source.map_parts(partial(_facts, family.is_binomial)))
    # With one trial a row, R's likelihood takes the weights for numbers of trials.
    single_trials = source.outcome.trials is not None and "several trials" not in facts
    return source.with_outcome(trials=None) if single_trials else source, facts


def _facts(binomial: bool, source: FrameSource) -> frozenset[str]:
    outcome = source.outcome
    y, trials = outcome.y, outcome.trials
    whole = bool((np.rint(y) == y).all())
    totals = outcome.weights if trials is None else trials
    if binomial and totals is not None:
        fractional = not (_nearly_whole(y * totals) and (trials is None or _nearly_whole(trials)))
    else:
        fractional = not whole and not _nearly_whole(y)
    found = {
        "fractional": fractional,
        "proportion": not whole,
        "several trials": trials is not None and trials.max() > 1,
    }
    return frozenset(fact for fact, holds in found.items() if holds)


def _nearly_whole(values: Floats) -> bool:
    return bool(np.abs(np.rint(values) - values).max() <= 1e-3)


def warn_of_response(frame: Frame, family: Family, facts: frozenset[str]) -> None:
    response, label = frame.sample.response, frame.terms.response
    if isinstance(response, Factor | Text) and len(response.levels) > 2:
        warn(
            f"the response {label!r} has {len(response.levels)} levels, so this models {response.levels[0]!r} "
            "against all the rest; multinom() and polr() model every level",
            DataWarning,
        )
    if "fractional" in facts and family.family == "poisson":
        warn(f"{label!r} is not all whole numbers, so the Poisson AIC is infinite; consider quasipoisson", DataWarning)
    if "fractional" in facts and family.family == "binomial":
        warn(f"{label!r} does not give whole numbers of successes; pass the numbers of trials as weights=", DataWarning)


def binary_classes(response: Value, facts: frozenset[str]) -> tuple[str, str] | None:
    """What failure and success are called, if each row is one or the other."""
    if isinstance(response, Factor | Text):
        first, *rest = response.levels
        return first, rest[0] if len(rest) == 1 else f"not {first}"
    if isinstance(response, Logical):
        return "FALSE", "TRUE"
    one_column = not isinstance(response, Matrix) or response.values.shape[1] == 1
    return ("0", "1") if one_column and "proportion" not in facts else None
