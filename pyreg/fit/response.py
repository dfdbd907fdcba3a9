"""The scale of a transformed response, and the way back from it."""

from dataclasses import dataclass
from math import e, log

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.language.builtin import plain_name
from pyreg.language.syntax import EMPTY, Call, Constant, Node
from pyreg.report.numbers import format_number

_BASES = {"log": e, "log1p": e, "log2": 2.0, "log10": 10.0}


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
    return Transform(name, base, shift, inner)
