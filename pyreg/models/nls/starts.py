"""Self-starting models. Each is linear in some parameters, so a search over the others finds a start."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError, FormulaError
from pyreg.language.parse import parse
from pyreg.language.syntax import Call, Name, Node

_MOST_ROWS = 500


@dataclass(frozen=True)
class SelfStart:
    """`trials(x)` gives a list of values to try for each parameter that is not linear.

    `basis(x, *those)` gives the columns that the linear parameters, which come first, multiply.
    """

    parameters: tuple[str, ...]
    expression: str
    trials: Callable[[Floats], tuple[Floats, ...]]
    basis: Callable[..., Iterable[Floats]]

    def start(self, x: Floats, y: Floats) -> Floats:
        if not np.isfinite(x).all() or len(np.unique(x)) < len(self.parameters):
            raise FitError(f"this self-starting model needs {len(self.parameters)} or more distinct, finite inputs")
        trials = np.array(list(product(*self.trials(x))))
        rows = x.argsort()[:: len(x) // _MOST_ROWS + 1]
        x, y = x[rows], y[rows]
        bases = np.nan_to_num(np.stack(list(self.basis(x, *trials.T[:, :, None])), axis=2), posinf=0, neginf=0)
        turned = bases.clip(-1e100, 1e100).transpose(0, 2, 1)
        linear = np.linalg.pinv(turned @ turned.transpose(0, 2, 1), hermitian=True) @ (turned @ y)[:, :, None]
        best = int(np.nanargmin(np.square((bases @ linear)[:, :, 0] - y).sum(axis=1)))
        return np.concatenate([linear[best, :, 0], trials[best]])


def _midpoints_and_scales(x: Floats) -> tuple[Floats, Floats]:
    scales = np.ptp(x) * np.geomspace(0.02, 0.6, 6)
    return x.min() + np.ptp(x) * np.linspace(-0.1, 1.2, 12), np.concatenate([scales, -scales])


def _rising_midpoints_and_scales(x: Floats) -> tuple[Floats, Floats]:
    """With both asymptotes free, a negative scale only swaps them."""
    midpoints, scales = _midpoints_and_scales(x)
    return midpoints, scales[scales > 0]


def _log_rates(x: Floats) -> tuple[Floats]:
    return (np.linspace(-4, 5, 40) - np.log(np.ptp(x)),)


def _logistic(x: Floats, middle: Floats, scale: Floats) -> Floats:
    return 1 / (1 + np.exp((middle - x) / scale))


def _shares(share: Floats) -> tuple[Floats, Floats]:
    return 1 - share, share


SELF_STARTS = {
    "SSmicmen": SelfStart(
        ("Vm", "K"),
        "Vm * input/(K + input)",
        lambda x: (np.abs(x).max() * np.geomspace(1e-4, 1e2, 50),),
        lambda x, half: [x / (half + x)],
    ),
    "SSlogis": SelfStart(
        ("Asym", "xmid", "scal"),
        "Asym/(1 + exp((xmid - input)/scal))",
        _midpoints_and_scales,
        lambda *args: [_logistic(*args)],
    ),
    "SSfpl": SelfStart(
        ("A", "B", "xmid", "scal"),
        "A + (B - A)/(1 + exp((xmid - input)/scal))",
        _rising_midpoints_and_scales,
        lambda *args: _shares(_logistic(*args)),
    ),
    "SSasymp": SelfStart(
        ("Asym", "R0", "lrc"),
        "Asym + (R0 - Asym) * exp(-exp(lrc) * input)",
        _log_rates,
        lambda x, rate: _shares(np.exp(-np.exp(rate) * x)),
    ),
    "SSgompertz": SelfStart(
        ("Asym", "b2", "b3"),
        "Asym * exp(-b2 * b3^input)",
        lambda x: (np.geomspace(0.05, 500, 40), np.exp(-np.geomspace(0.2, 20, 25) / np.ptp(x))),
        lambda x, shift, rate: [np.exp(-shift * rate**x)],
    ),
    "SSasympOrig": SelfStart(
        ("Asym", "lrc"),
        "Asym * (1 - exp(-exp(lrc) * input))",
        _log_rates,
        lambda x, rate: [1 - np.exp(-np.exp(rate) * x)],
    ),
}


def self_start_arguments(node: Call) -> dict[str, Node]:
    """The arguments of a self-starting model by name, its input first."""
    formals = ("input", *SELF_STARTS[node.function].parameters)
    given = {name: arg for name, arg in zip(node.names, node.args, strict=True) if name}
    unnamed = [arg for name, arg in zip(node.names, node.args, strict=True) if not name]
    given |= zip([name for name in formals if name not in given], unnamed, strict=False)
    if len(node.args) != len(formals) or given.keys() != set(formals):
        raise FormulaError(f"{node.function}() takes the arguments {', '.join(formals)}")
    return {name: given[name] for name in formals}


def spelt_out(node: Node) -> Node:
    """The expression that a self-starting model stands for; any other node as it is."""
    if not isinstance(node, Call) or node.function not in SELF_STARTS:
        return node
    arguments = self_start_arguments(node)

    def filled(part: Node) -> Node:
        if isinstance(part, Call):
            return Call(part.function, tuple(map(filled, part.args)), part.names)
        return arguments[part.id] if isinstance(part, Name) else part

    return filled(parse(SELF_STARTS[node.function].expression))
