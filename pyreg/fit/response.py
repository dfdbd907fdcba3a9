"""The scale of a transformed response, and the way back from it."""

from dataclasses import dataclass
from math import e, log
from typing import Any

import numpy as np
from scipy.special import expit, logit

from pyreg.base.arguments import check_probability, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.design.frame import Frame
from pyreg.language.builtin import plain_name
from pyreg.language.deparse import deparse
from pyreg.language.syntax import EMPTY, Call, Constant, Node, walk
from pyreg.report.numbers import format_number

_BASES = {"log": e, "log1p": e, "log2": 2.0, "log10": 10.0}
_MOST_SMEARED = 512
KNOWN = "log, log2, log10, log1p, sqrt, log(y + c), sqrt(y + c), scale and logit"


@dataclass(frozen=True)
class Transform:
    """The log to `base`, or if that is None the square root, of `variable` plus `shift`."""

    name: str
    base: float | None
    shift: float = 0.0
    variable: Node = EMPTY

    def of(self, y: Floats) -> Floats:
        return np.sqrt(y + self.shift) if self.base is None else np.log(y + self.shift) / log(self.base)

    def log_slope(self, y: Floats) -> Floats:
        return -np.log(2 * self.of(y) if self.base is None else (y + self.shift) * log(self.base))

    def inverse(self, values: Floats) -> tuple[Floats, Floats]:
        """The values on the variable's own scale, and the slope there."""
        if self.base is None:
            roots = np.maximum(values, 0)
            return roots**2 - self.shift, 2 * roots
        powers = np.exp(values * log(self.base))
        return powers - self.shift, powers * log(self.base)

    def smeared(self, predicted: Floats, residuals: Floats) -> Floats:
        """Duan's (1983) estimate of the variable's mean. The plain inverse would give nearer its median."""
        if self.base is None:
            return (predicted + residuals.mean()) ** 2 + residuals.var() - self.shift
        with np.errstate(over="ignore"):
            return np.exp(predicted * log(self.base)) * np.exp(residuals * log(self.base)).mean() - self.shift


@dataclass(frozen=True)
class Standardised(Transform):
    """`variable` plus `shift`, in units of `spread`."""

    spread: float = 1.0

    def of(self, y: Floats) -> Floats:
        return (y + self.shift) / self.spread

    def log_slope(self, y: Floats) -> Floats:
        return np.full(len(y), -log(abs(self.spread)))

    def inverse(self, values: Floats) -> tuple[Floats, Floats]:
        return values * self.spread - self.shift, np.full(np.shape(values), self.spread)

    def smeared(self, predicted: Floats, residuals: Floats) -> Floats:
        return self.inverse(predicted)[0]


class LogOdds(Transform):
    """The logit of a proportion."""

    def of(self, y: Floats) -> Floats:
        return logit(y)

    def log_slope(self, y: Floats) -> Floats:
        return -np.log(y * (1 - y))

    def inverse(self, values: Floats) -> tuple[Floats, Floats]:
        return expit(values), expit(values) * expit(-values)

    def smeared(self, predicted: Floats, residuals: Floats) -> Floats:
        counts = np.ones(len(residuals))
        if len(residuals) > _MOST_SMEARED:  # The means of narrow bins stand in, so that the cost is not quadratic.
            counts, sums = (np.histogram(residuals, _MOST_SMEARED, weights=each)[0] for each in (counts, residuals))
            residuals = sums / np.maximum(counts, 1)
        return sum(n * expit(predicted + each) for each, n in zip(residuals, counts, strict=True)) / counts.sum()


def unwrapped(node: Node) -> Node:
    """`node` without the I() or parentheses around it."""
    while isinstance(node, Call) and node.function in ("I", "(") and len(node.args) == 1:
        node = node.args[0]
    return node


def transform_of(node: Node | None) -> Transform | None:
    node = node and unwrapped(node)
    if not isinstance(node, Call) or (name := plain_name(node.function)) not in (*_BASES, "sqrt"):
        return None
    base, shift = _BASES.get(name), float(name == "log1p")
    match node.args:
        case (inner,):
            pass
        case (inner, Constant(int() | float() as given)) if name == "log" and node.names[0] != "base" and given > 1:
            base, name = (
                float(given),
                {2: "log2", 10: "log10"}.get(int(given) * (given % 1 == 0), f"log (base {given:g})"),
            )
        case _:
            return None
    match inner := unwrapped(inner):
        case Call("+", (variable, Constant(float(start)))) | Call("+", (Constant(float(start)), variable)):
            return Transform(f"{name}(mu + {format_number(start, 3)})", base, shift + start, variable)
        case Call("-", (variable, Constant(float(start)))):
            return Transform(f"{name}(mu - {format_number(start, 3)})", base, shift - start, variable)
    return Transform(name, base, shift, inner)


def response_transform(frame: Frame | None) -> Transform | None:
    """How the response of a fit's frame was transformed, if in a known way."""
    if frame is None or frame.terms.response is None:
        return None
    node = unwrapped(frame.terms.variables[frame.terms.response])
    if isinstance(node, Call) and node.args:
        name, inner = plain_name(node.function), unwrapped(node.args[0])
        if name in ("logit", "qlogis") and len(node.args) == 1:
            return LogOdds("logit", None, 0.0, inner)
        if name == "scale" and np.size(learned := frame.learned.get(deparse(node), ())) == 2:
            centre, spread = np.ravel(learned).tolist()
            name = f"scale({format_number(centre, 3)}, {format_number(spread, 3)})"
            return Standardised(name, None, -centre, inner, spread)
    return transform_of(node)


def way_back(fit: Any) -> Transform | None:
    """The transform to undo for the data's own units; None if the fit is in those already."""
    if fit.classes is not None:
        raise fit.lacks('a measured response, which type="original" needs')
    if fit.frame is None or fit.frame.terms.response is None:
        return None
    transform = response_transform(fit.frame)
    rest = transform.variable if transform else unwrapped(fit.frame.terms.variables[fit.frame.terms.response])
    arithmetic = {"$", "[", "[[", "cbind", "("} | ({"+", "-", "*", "/", "I"} if transform else set())
    if {part.function for part in walk(rest) if isinstance(part, Call)} - arithmetic:
        raise fit.lacks(f'a way back from {fit.frame.terms.response}; type="original" knows {KNOWN}')
    if transform and getattr(getattr(fit, "link", None), "name", "identity") != "identity":
        raise fit.lacks(f"a way back through both its link and {fit.frame.terms.response}")
    return transform


def in_original_units(fit: Any, transform: Transform, predicted: Floats) -> Floats:
    """Predictions of a mean are smeared with the fit's residuals; a quantile passes through the inverse as it is."""
    if isinstance(transform, Standardised) or {"median", "quantile"} & set(getattr(fit, "predicts", "").split()):
        return transform.inverse(predicted)[0]
    fit.frame.inputs.need_memory('type="original"')
    weights = fit.weights_or_ones()
    if np.ptp(weights[weights > 0]):
        raise fit.lacks("residuals of one variance to smear with, as it is weighted; try a glm with a log link")
    return transform.smeared(predicted, (fit.observed().to_numpy() - fit.expected())[weights > 0])


def predict_original(fit: Any, newdata: Any = None, interval: str = "none", level: float = 0.95) -> Any:
    """`predict(type="original")`: the mean in the data's units, with the limits for a new row if asked."""
    if getattr(fit, "is_saved", False):  # It has no residuals, and was smeared when it was written.
        return fit.predict(newdata, "original", interval=interval, level=level)
    transform, frame = way_back(fit), fit.frame_on(newdata)
    values = fit.expected(frame)
    values = values if transform is None else in_original_units(fit, transform, values)
    interval = match_option("interval", interval, ("none", "confidence", "prediction"))
    if interval == "none":
        if level != 0.95:
            raise ArgumentError('level= is that of an interval; add interval="prediction"')
        return frame.label(values, pad=newdata is None)
    if interval == "confidence" and transform and not isinstance(transform, Standardised):
        raise ArgumentError('a smeared mean has no confidence interval; use interval="prediction", or boot()')
    if (limits := fit.limits_on(frame, interval, check_probability("level", level))) is None:
        raise fit.lacks(f"{interval} intervals for predictions")
    limits = limits if transform is None else [transform.inverse(limit)[0] for limit in limits]
    return frame.label(np.column_stack([values, *limits]), ["fit", "lwr", "upr"], newdata is None)
