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
from pyreg.fit.capabilities import Fit
from pyreg.guidance.variables import as_logarithm
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Node
from pyreg.numerics.families import Family
from pyreg.values.kinds import Matrix


@dataclass(frozen=True, slots=True)
class Scale:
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


def response_scale(fit: Fit, response: Node, centre: str = "mean") -> Scale:
    """The scale of a model with one linear predictor; `centre` is the kind of average that it fits."""
    family: Family | None = getattr(fit, "family", None)
    if family is not None and family.is_binomial:
        scale = _binomial_scale(fit, family)
    elif family is None or family.link == "identity":
        scale = _plain_scale(response, centre)
    else:
        scale = _link_scale(deparse(response), family)
    return with_offsets(scale, fit.frame)


def odds_scale(event: str, left: str) -> Scale:
    return Scale(left, f"odds of {event}", f"probability of {event}", expit, "odds ratio")


def _plain_scale(response: Node, centre: str) -> Scale:
    label, logged = deparse(response), as_logarithm(response)
    if logged is None:
        note = f"Differences are in units of {label}, as the formula computes it."
        return Scale(label, f"{centre} {label}", f"{centre} {label}", notes=(note,) * isinstance(response, Call))
    subject = f"geometric mean {logged.of}" if centre == "mean" else f"{centre} {logged.of}"
    note = (
        f"The response is a log, so differences in it are ratios of {logged.of}. They compare geometric means, which "
        "are medians if the errors are symmetric, and lie below ordinary means."
    )
    return Scale(
        label, subject, subject, partial(np.power, logged.base), "ratio", log(logged.base), (note,) * (centre == "mean")
    )


def _link_scale(label: str, family: Family) -> Scale:
    subject = f"mean {label}"
    if family.link == "log":
        is_count = family.variance_function.name in ("mu", "mu + mu^2/theta")
        return Scale(f"log({subject})", subject, subject, np.exp, "rate ratio" if is_count else "ratio")
    left = {"inverse": "1/({})", "1/mu^2": "1/({})^2"}.get(family.link, family.link + "({})")
    if family.link.startswith("mu^"):
        left = "({})" + family.link[2:]
    falling = " Higher on this scale means a lower mean." * (family.link in ("inverse", "1/mu^2"))
    note = f"Differences are on the scale of the link, {left.format(subject)}, not in units of {label}.{falling}"
    return Scale(left.format(subject), left.format(subject), subject, family.linkinv, notes=(note,))


def _binomial_scale(fit: Fit, family: Family) -> Scale:
    event, which = _event(fit)
    chance, left = f"probability of {event}", f"{family.link}(P({event}))"
    if family.link == "logit":
        return replace(odds_scale(event, left), notes=(f"{which} An odds ratio is not a ratio of probabilities.",))
    if family.link == "log":
        return Scale(left, chance, chance, np.exp, "risk ratio", notes=(which,))
    if family.link == "identity":
        return Scale(f"P({event})", chance, chance, notes=(which,))
    note = f"{which} Differences are on the {family.link} scale: they are neither probabilities nor log odds ratios."
    return Scale(left, left, chance, family.linkinv, notes=(note,))


def _event(fit: Fit) -> tuple[str, str]:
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


def with_offsets(scale: Scale, frame: Frame) -> Scale:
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
