"""What pyreg has, asked of pyreg itself: its functions, their arguments, their results and those results' fields."""

import builtins
import dis
import inspect
import re
import sys
import types
import typing
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyreg.plots.graphics.scatter import plot_data
from pyreg.plots.options import Look, Marks, Stroke, Titles
from pyreg.plots.panel import Lettering
from pyreg.porting.runtime import tidyverse, vocabulary
from pyreg.porting.runtime.names import identifier
from pyreg.porting.translating.kinds import COUNT, FLAG, INVISIBLE, NUMBER, TEXT, UNKNOWN, Kind

FUNCTIONS = tidyverse.FUNCTIONS | vocabulary.FUNCTIONS
_SCALARS = {float: NUMBER, int: COUNT, bool: FLAG.but(complete=True), str: TEXT, type(None): INVISIBLE}


_LOOKS = {look.__name__: look for look in (Titles, Stroke, Marks, Look, Lettering)}


@cache
def exported() -> dict[str, Any]:
    """pyreg's public names, and the porter's own for the few base functions that pyreg lacks."""
    package = sys.modules["pyreg"]
    return FUNCTIONS | {name: getattr(package, name) for name in package.__all__}


def is_helper(name: str) -> bool:
    """Whether a port has it only by an import of its own."""
    return name in FUNCTIONS and exported()[name] is FUNCTIONS[name]


def function_named(name: str) -> str | None:
    """pyreg's name for a function of R's."""
    text = identifier(name)
    text += "_" * hasattr(builtins, text)
    return next((found for found in (text, text + "_") if callable(exported().get(found))), None)


def completed(name: str, choices: Iterable[str]) -> str | None:
    """The choice that R's `name` spells or, as R allows, uniquely begins."""
    choices, text = list(choices), identifier(name)
    if exact := [choice for choice in (name, text, text + "_", text.rstrip("_")) if choice in choices]:
        return exact[0]
    begun = {choice for choice in choices if choice.startswith(text)}
    shortest = min(begun, key=len, default="")
    # pyreg has short forms beside R's names, such as `resid`.
    return shortest if begun and all(choice.startswith(shortest) for choice in begun) else None


@cache
def signature_of(function: Any) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        return inspect.signature(lambda *args, **options: None)


@cache
def _result_classes() -> list[type]:
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("pyreg.")]
    return [x for m in modules for x in vars(m).values() if isinstance(x, type) and x.__module__ == m.__name__]


@cache
def method_arguments(verb: str, cls: type | None) -> frozenset[str]:
    """What a generic passes on: the arguments of this class's method, else those of any class's."""
    methods = [getattr(cls, verb, None)] if cls else [vars(each).get(verb) for each in _result_classes()]
    parameters = (p for m in methods if inspect.isfunction(m) for p in signature_of(m).parameters.values())
    return frozenset(p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)) - {"self"}


@cache
def drawing_options(function: str, cls: type | None) -> frozenset[str]:
    """The arguments of a function that draws, with `plot` those for this class; none if they cannot be told."""
    if function == "plot":
        drawer = getattr(cls, "plot", None) or plot_data
    else:
        drawer = exported().get(function)
        if not getattr(drawer, "__module__", "").startswith(("pyreg.plots", "pyreg.inference.fit_plots")):
            return frozenset()
    names = set() if cls or function != "plot" else {*method_arguments("plot", None)}
    for parameter in signature_of(drawer).parameters.values():
        if parameter.kind is not parameter.VAR_KEYWORD:
            names.add(parameter.name)
        elif found := re.search(r"(Titles|Stroke|Marks|Look|Lettering)\]", str(parameter.annotation)):
            names |= {*_LOOKS[found[1]].__annotations__}
        else:
            return frozenset()
    return frozenset(names)


@cache
def fields_of(cls: type) -> frozenset[str]:
    """Those that it declares or, in its constructor, sets."""
    return frozenset(name for name in _members(cls) if name[0] != "_")


def _members(cls: type) -> Iterator[str]:
    for base in cls.__mro__:
        if base.__module__.startswith("pyreg."):
            yield from inspect.get_annotations(base)
            yield from (name for name, member in vars(base).items() if not inspect.isfunction(member))
            code = getattr(vars(base).get("__init__"), "__code__", None)
            steps = dis.get_instructions(code) if code else iter(())
            yield from (step.argval for step in steps if step.opname == "STORE_ATTR")


@cache
def member_kind(cls: type, name: str) -> Kind:
    """Of a field, or of a method's result."""
    member = inspect.getattr_static(cls, name, None)
    getter = member.fget if isinstance(member, property) else member.func if type(member) is cached_property else member
    if inspect.isfunction(getter):
        return result_kind(getter)
    declared = (inspect.get_annotations(base).get(name) for base in cls.__mro__)
    return _kind_of(next(filter(None, declared), Any))


@cache
def result_kind(function: Any) -> Kind:
    annotation = function if isinstance(function, type) else signature_of(function).return_annotation
    if isinstance(annotation, str):
        named = next((cls for cls in _result_classes() if cls.__name__ == annotation), Any)
        return INVISIBLE if re.fullmatch(r"Figure|None|Figure \| None", annotation) else _kind_of(named)
    return _kind_of(type(None) if annotation is None else annotation)


def _kind_of(annotation: Any) -> Kind:
    origin = typing.get_origin(annotation) or annotation
    if origin in (types.UnionType, typing.Union):
        first, *others = map(_kind_of, typing.get_args(annotation))
        for other in others:
            first = first.common(other)
        return first
    if not isinstance(origin, type):
        return UNKNOWN
    if origin in _SCALARS:
        return _SCALARS[origin]
    ours = origin if origin.__module__.startswith("pyreg.") else None
    shapes = {np.ndarray: "array", pd.Series: "named", pd.DataFrame: "matrix", list: "sequence", tuple: "sequence"}
    if issubclass(origin, float):
        return NUMBER.but(cls=ours)
    shape = next((shape for base, shape in shapes.items() if issubclass(origin, base)), "object" if ours else "")
    if shape == "sequence" and ours:
        shape = "object"
    # Whether an array has two dimensions, or a table is a matrix or a frame, no annotation tells.
    return Kind({"array": "", "matrix": ""}.get(shape, shape), cls=ours)
