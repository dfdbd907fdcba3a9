"""What a linear predictor measures, and so whether a coefficient reads as a difference or as a ratio."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import e, log

import numpy as np
from scipy.special import expit

from pyreg.base.arrays import Floats
from pyreg.design.frame import Frame
from pyreg.design.inputs import is_code
from pyreg.fit.capabilities import HasEstimates, HasLinearPredictor
from pyreg.guidance.variables import as_logarithm
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Node
from pyreg.numerics.families import Family
from pyreg.numerics.links import Link
from pyreg.values.kinds import Matrix


@dataclass(frozen=True, slots=True)
class Meaning:
    """`left` is the equation's left side. A coefficient shifts the `subject`, or multiplies it if there is a `ratio`.

    `inverse` takes the linear predictor to the quantity called `level`; `log_base` is the log of a ratio per unit.
    """

    left: str
    subject: str
    level: str
    inverse: Callable[[Floats], Floats] = np.asarray
    ratio: str | None = None
    log_base: float = 1.0
    notes: tuple[str, ...] = ()
    # A condition under which an intercept is a `level`.
    provided: str | None = None

    def effect(self, change: Floats) -> Floats:
        return np.exp(change * self.log_base) if self.ratio else change


def response_scale(fit: HasLinearPredictor, response: Node, centre: str = "mean") -> Meaning:
    """The scale of a model with one linear predictor; `centre` is what it predicts of the response."""
    family = getattr(fit, "family", None)
    if isinstance(family, Family) and family.is_binomial:
        scale = _binomial_scale(fit, family)
    elif fit.link is None or fit.link.name == "identity":
        scale = _plain_scale(response, centre)
    else:
        is_count = isinstance(family, Family) and family.variance_function.name in ("mu", "mu + mu^2/theta")
        ratio = {"hazard of": "hazard ratio", "odds of": "odds ratio"}.get(
            centre, "rate ratio" if is_count else "ratio"
        )
        scale = _link_scale(deparse(response), centre, fit.link, ratio)
    return with_offsets(scale, fit.frame)


def odds_scale(event: str, left: str) -> Meaning:
    return Meaning(left, f"odds of {event}", f"probability of {event}", expit, "odds ratio")


def _plain_scale(response: Node, centre: str) -> Meaning:
    label, logged = deparse(response), as_logarithm(response)
    if logged is None:
        note = f"Differences are in units of {label}, as the formula computes it."
        return Meaning(label, f"{centre} {label}", f"{centre} {label}", notes=(note,) * isinstance(response, Call))
    subject = f"geometric mean {logged.of}" if centre == "mean" else f"{centre} {logged.of}"
    note = (
        f"The response is a log, so differences in it are ratios of {logged.of}. They compare geometric means, which "
        "are medians if the errors are symmetric, and lie below ordinary means."
    )
    return Meaning(
        label, subject, subject, partial(np.power, logged.base), "ratio", log(logged.base), (note,) * (centre == "mean")
    )


def _link_scale(label: str, centre: str, link: Link, ratio: str) -> Meaning:
    subject, name = f"{centre} {label}", link.name
    if name == "log":
        return Meaning(f"log({subject})", subject, subject, np.exp, ratio)
    left = {"inverse": "1/({})", "1/mu^2": "1/({})^2"}.get(name, name + "({})")
    left = ("({})" + name[2:] if name.startswith("mu^") else left).format(subject)
    falling = " Higher on this scale means a lower mean." if name in ("inverse", "1/mu^2") else ""
    note = f"Differences are on the scale of the link, {left}, not in units of {label}.{falling}"
    return Meaning(left, left, subject, lambda eta: link.inverse(eta)[0], notes=(note,))


def _binomial_scale(fit: HasEstimates, family: Family) -> Meaning:
    event, which = _event(fit)
    chance, left = f"probability of {event}", f"{family.link}(P({event}))"
    if family.link == "logit":
        return replace(odds_scale(event, left), notes=(f"{which} An odds ratio is not a ratio of probabilities.",))
    if family.link == "log":
        return Meaning(left, chance, chance, np.exp, "risk ratio", notes=(which,))
    if family.link == "identity":
        return Meaning(f"P({event})", chance, chance, notes=(which,))
    note = f"{which} Differences are on the {family.link} scale: they are neither probabilities nor log odds ratios."
    return Meaning(left, left, chance, family.linkinv, notes=(note,))


def _event(fit: HasEstimates) -> tuple[str, str]:
    """The event in a few words, and a sentence on how it was chosen."""
    label, response = str(fit.terms.response), fit.frame.response
    if fit.classes is None:
        node = fit.terms.variables[label]
        if isinstance(response, Matrix) and isinstance(node, Call) and node.function == "cbind" and len(node.args) == 2:
            label = deparse(node.args[0])
        elif isinstance(response, Matrix):
            label = f"the first column of {label}"
        return "success", f"The model predicts the probability of success in one trial, as measured by {label}."
    levels = getattr(response, "levels", None)
    if levels is None:
        return f"{label} = {fit.event}", f"The model predicts the probability of {label} = {fit.event}."
    event = f'{label} = "{levels[1]}"' if len(levels) == 2 else f'{label} != "{levels[0]}"'
    return event, f'The model predicts the probability of {event}, not of "{levels[0]}", which is the first level.'


def with_offsets(scale: Meaning, frame: Frame) -> Meaning:
    """The log of an exposure turns a mean into a rate. Any other offset is held fixed."""
    offsets = offset_nodes(frame)
    if not offsets:
        return scale
    logged = as_logarithm(offsets[0]) if len(offsets) == 1 and offsets[0] is not None else None
    if logged and logged.base == e and scale.inverse is np.exp:
        rate = f"{scale.subject} per unit of {logged.of}"
        return replace(scale, subject=rate, level=rate)
    return replace(scale, subject=f"{scale.subject} at a given offset", provided="the offset is 0")


def offset_nodes(frame: Frame) -> list[Node | None]:
    """The expression of each offset; None for one given as an array."""
    calls = [frame.terms.variables[label] for label in frame.terms.offsets]
    nodes: list[Node | None] = [call.args[0] for call in calls if isinstance(call, Call)]
    given = frame.inputs.offset
    return nodes if given is None else [*nodes, given if is_code(given) else None]
