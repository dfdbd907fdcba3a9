"""Reading the start, bounds and control of nls."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, checked, did_you_mean, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ConvergenceWarning, PyregError, warn
from pyreg.design.inputs import Inputs
from pyreg.language.syntax import Call, Name, Node, chain, variable_names
from pyreg.models.nls.solver import NlsControl
from pyreg.models.nls.starts import SELF_STARTS, self_start_arguments

_DEFAULT = NlsControl()


@checked
def nls_control(
    maxiter: int = 50,
    tol: float = 1e-5,
    minFactor: float = 1 / 1024,
    printEval: bool = False,
    warnOnly: bool = False,
    scaleOffset: float = 0,
    nDcentral: bool = False,
) -> dict[str, Any]:
    """Settings for `nls`. With `warnOnly`, a fit that fails to converge is returned with a warning.

    `printEval` prints the sum of squares at each step that the default algorithm tries.

    >>> nls_control(maxiter=200)["maxiter"]
    200
    """
    limits = check_count("maxiter", maxiter), check_positive("tol", tol), check_positive("minFactor", minFactor)
    offset = check_positive("scaleOffset", scaleOffset, or_zero=True)
    return asdict(NlsControl(*limits, bool(warnOnly), offset, bool(nDcentral), bool(printEval)))


def read_control(control: Any) -> NlsControl:
    if control is None:
        return _DEFAULT
    if not isinstance(control, Mapping):
        raise ArgumentError('control= should be a dict, such as {"maxiter": 200}, or come from nls_control()')
    known = asdict(_DEFAULT)
    for name in control.keys() - known.keys():
        raise ArgumentError(f"control= has no setting {name!r}{did_you_mean(str(name), known) or ': ' + quoted(known)}")
    return NlsControl(**nls_control(**control))


def read_start(start: Any) -> dict[str, Floats]:
    """A copy of each parameter's starting value, or vector of values."""
    if not isinstance(start, Mapping | pd.Series) or not len(start):
        raise ArgumentError('start= should give each parameter a value by name, as in start={"a": 1, "b": 0.5}')
    values = {str(name): _numbers(value, f"start= for {name!r}") for name, value in start.items()}
    for name, value in values.items():
        if not len(value) or not np.isfinite(value).all():
            raise ArgumentError(f"start= for {name!r} should be a finite number")
    return values


def guessed_start(inputs: Inputs) -> dict[str, float]:
    """As in R, each name that is neither in the data nor among the caller's numbers is a parameter, and starts at 1."""
    names, env = [], inputs.environment()
    for name in variable_names(inputs.formula.rhs):
        try:
            inputs.evaluate(Name(name), env)
        except PyregError:
            names.append(name)
    if names:
        warn(f"no start= was given, so {quoted(names)} start at 1; give one nearer the data", ConvergenceWarning)
    return dict.fromkeys(names, 1.0)


def with_linear_parameters(rhs: Node) -> tuple[Node, list[str]]:
    """The curve of `algorithm="plinear"`, in which a further parameter multiplies each column, and their names."""
    columns, labels = (rhs.args, rhs.names) if isinstance(rhs, Call) and rhs.function == "cbind" else ((rhs,), (None,))
    shown = [label or (isinstance(each, Name) and each.id) for label, each in zip(labels, columns, strict=True)]
    names = [f".lin.{label}" if label else f".lin{j}" for j, label in enumerate(shown, 1)]
    names = names if len(names) > 1 else [".lin"]
    products = (Call("*", (Name(name), each), (None, None)) for name, each in zip(names, columns, strict=True))
    return chain("+", products), names


def self_started_names(rhs: Node) -> list[str]:
    """The parameters of a formula that needs no start."""
    if not isinstance(rhs, Call) or rhs.function not in SELF_STARTS:
        raise ArgumentError(
            'nls() needs a starting value for each parameter, as in start={"a": 1, "b": 0.5}, '
            f"or one of the self-starting models {quoted(SELF_STARTS)}"
        )
    _, *nodes = self_start_arguments(rhs).values()
    names = list({node.id: None for node in nodes if isinstance(node, Name)})
    if len(names) < len(nodes):
        raise ArgumentError(f"{rhs.function}() finds its own start only if each parameter is a name; give start=")
    return names


def read_bounds(lower: Any, upper: Any, names: list[str], start: Floats) -> tuple[Floats, Floats]:
    low, high = _bound("lower", lower, names, -np.inf), _bound("upper", upper, names, np.inf)
    for name, least, value, most in zip(names, low, start, high, strict=True):
        if not least < most:
            raise ArgumentError(
                f"lower= should be below upper= for {name!r}; to fix it, write its value in the formula"
            )
        if not least <= value <= most:
            raise ArgumentError(f"the start of {name!r}, {value:g}, lies outside its bounds, {least:g} to {most:g}")
    return low, high


def _bound(argument: str, given: Any, names: list[str], default: float) -> Floats:
    if isinstance(given, Mapping) or (isinstance(given, pd.Series) and given.index.inferred_type == "string"):
        if unknown := [name for name in dict(given) if name not in names]:
            raise ArgumentError(f"{argument}= names {quoted(unknown)}, but the parameters are {quoted(names)}")
        given = [given.get(name, default) for name in names]
    values = _numbers(default if given is None else given, f"{argument}=")
    if len(values) not in (1, len(names)):
        raise ArgumentError(f"{argument}= should have one value, or one for each of {quoted(names)}")
    return np.full(len(names), values)


def _numbers(value: Any, what: str) -> Floats:
    try:
        return np.array(value, dtype=float).ravel()
    except (TypeError, ValueError):
        raise ArgumentError(f"{what} should be numbers, not {value!r}") from None
