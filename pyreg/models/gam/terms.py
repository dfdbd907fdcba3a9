"""Reading s(), te() and ti() in a formula."""

from dataclasses import dataclass
from math import comb, prod
from typing import Any

import numpy as np

from pyreg.base.arguments import check_count, did_you_mean, quoted
from pyreg.base.errors import FormulaError, LimitError
from pyreg.design.frame import Frame
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Constant, Missing
from pyreg.language.terms import Special
from pyreg.values.convert import as_numbers, strings_of

MOST_COEFFICIENTS = 2000
_ARGUMENTS = {"s": ("k", "fx", "bs", "m", "by", "sp"), "te": ("k", "fx", "bs", "by", "sp")}
_BASES = ("tp", "cr", "cc", "re")


@dataclass(frozen=True)
class Request:
    """A smooth as written. `sizes` and `bases` have one entry for s(), and one for each variable otherwise."""

    function: str
    variables: tuple[str, ...]
    by: str | None
    sizes: tuple[int, ...]
    bases: tuple[str, ...]
    order: int
    fixed: bool
    sp: tuple[float, ...] | None

    @property
    def label(self) -> str:
        return f"{self.function}({','.join(self.variables)})"


def read_request(special: Special, frame: Frame) -> Request:
    node, text = special.node, deparse(special.node)
    named = {name: arg for name, arg in zip(node.names, node.args, strict=True) if name}
    bare = [arg for name, arg in zip(node.names, node.args, strict=True) if not name]
    if node.function == "lo" or "df" in named or any(isinstance(arg, Constant) for arg in bare):
        raise FormulaError(
            f"{text} is written for R's package gam, and this gam() is mgcv's: write s(x) to let the data choose the "
            "smoothness, or s(x, k = 5, fx = TRUE) or ns(x, 4) for a curve with 4 degrees of freedom"
        )
    is_single = node.function == "s"
    allowed = _ARGUMENTS["s" if is_single else "te"]
    for name in named.keys() - allowed:
        raise FormulaError(f"{text} cannot take {name}={did_you_mean(name, allowed)}; it takes {quoted(allowed)}")
    variables = tuple(map(deparse, bare))
    if not variables or len(set(variables)) < len(variables):
        raise FormulaError(f"{text} needs one or more variables, each named once")
    by = named.pop("by", None)
    if isinstance(by, Constant) and not isinstance(by.value, Missing):
        raise FormulaError(f"by= in {text} should be a variable, without quotes")
    given: dict[str, Any] = {
        name: frame.inputs.evaluate(arg, frame.inputs.environment()) for name, arg in named.items()
    }
    count = 1 if is_single else len(variables)

    def each(name: str, default: Any, count: int) -> list[Any]:
        if name not in given:
            return [default] * count
        values = strings_of(given[name]) if name == "bs" else as_numbers(given[name], f"{name}= in {text}").tolist()
        if len(values) not in (1, count):
            raise FormulaError(f"{name}= in {text} should have one value{' or one for each variable' * (count > 1)}")
        return values * (count // len(values))

    bases = each("bs", "tp" if is_single else "cr", count)
    known = _BASES if is_single else _BASES[:3]
    if not set(bases) <= set(known):
        raise FormulaError(f"bs= in {text} should be one of {quoted(known)}")
    width = len(variables) // count
    if width > 1 and bases[0] in ("cr", "cc"):
        raise FormulaError(f'{text}: bs = "{bases[0]}" takes one variable; use te() for several')
    if ("m" in given and bases != ["tp"]) or ("k" in given and bases == ["re"]):
        raise FormulaError(f'{text}: m= goes only with bs = "tp", and bs = "re" takes its k from the levels')
    order = _whole(f"m= in {text}", each("m", (width + 1) // 2 + 1, 1)[0], width // 2 + 1)
    unpenalised = comb(order + width - 1, width)
    default = 5 if not is_single else unpenalised + (8, 27, 100)[min(width, 3) - 1]
    sizes = [
        _whole(f"k= in {text}", default if size == -1 else size, {"cc": 4, "re": 1}.get(basis, unpenalised + 1))
        for size, basis in zip(each("k", -1, count), bases, strict=True)
    ]
    if bases != ["re"] and prod(sizes) > MOST_COEFFICIENTS:
        raise LimitError(f"{text} would have {prod(sizes):,} coefficients, and the limit is {MOST_COEFFICIENTS:,}")
    sp = tuple(each("sp", -1, count)) if "sp" in given else None
    if sp is not None and not np.isfinite(sp).all():
        raise FormulaError(f"sp= in {text} should be finite")
    by_label = None if by is None or isinstance(by, Constant) else deparse(by)
    return Request(node.function, variables, by_label, tuple(sizes), tuple(bases), order, bool(each("fx", 0, 1)[0]), sp)


def _whole(name: str, value: float, least: int) -> int:
    return check_count(name, int(value) if value % 1 == 0 else value, least)
