"""The call that made a fit, as R would echo it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pyreg.base.call_site import name_of, written_arguments
from pyreg.base.errors import PyregError
from pyreg.language import syntax
from pyreg.language.deparse import deparse, deparse_lines
from pyreg.language.parse import parse
from pyreg.language.terms import Formula

HOLD_R_CODE = ("subset", "weights", "offset")
_LINE_CUTOFF = 60


@dataclass(frozen=True, slots=True, repr=False)
class CallLine:
    """`arguments` has every parameter in R's order: its formula or text, or None if it was not given."""

    function: str
    arguments: Mapping[str, Formula | str | None]

    def changed(self, changes: Mapping[str, Formula | str | None]) -> "CallLine":
        return CallLine(self.function, {**self.arguments, **changes})

    def __repr__(self) -> str:
        return self.text()

    def text(self, cutoff: int = _LINE_CUTOFF) -> str:
        """Cut into lines at the first chance past `cutoff` characters."""
        given = {_r_name(name): value for name, value in self.arguments.items() if value is not None}
        texts = (value if isinstance(value, str) else deparse(value.as_node()) for value in given.values())
        line = f"{self.function}({', '.join(f'{name} = {text}' for name, text in zip(given, texts, strict=True))})"
        if len(line) <= cutoff:
            return line
        nodes = tuple(map(_as_node, given.values()))
        text = "\n".join(deparse_lines(syntax.Call(self.function, nodes, tuple(given)), cutoff))
        for value in given.values():
            text = text.replace(deparse(syntax.Name(value)), value) if isinstance(value, str) else text
        return text


def record_call(function: str, values: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> CallLine:
    """The user's call of `function`, whose parameters, in order, have these `values`.

    `defaults` lists the defaults other than None. A formula is always shown in full, not by its variable's name.
    """
    return CallLine(_r_name(function), argument_spellings(function, values, defaults or {}))


def argument_spellings(function: str, values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    written = written_arguments(function, tuple(values))
    spellings: dict[str, Any] = dict.fromkeys(values)
    for name, value in values.items():
        if value is None or (value is defaults.get(name) if written is None else name not in written):
            continue
        if isinstance(value, Formula):
            spellings[name] = f"terms({deparse(value.as_node())}, keep.order = TRUE)" if value.keep_order else value
        elif name in HOLD_R_CODE and isinstance(value, str):
            spellings[name] = deparse(parse(value))
        elif written is None:
            default = defaults.get(name)
            is_default = isinstance(default, str | float | int) and type(value) is type(default) and value == default
            spellings[name] = None if is_default else name_of(value)
        else:
            spellings[name] = written[name]
    return spellings


def _r_name(name: str) -> str:
    return name.rstrip("_").replace("_", ".") if name != "naive_bayes" else name


def _as_node(value: Formula | str) -> syntax.Node:
    if isinstance(value, Formula):
        return value.as_node()
    try:
        return parse(value)
    except PyregError:
        return syntax.Name(value)  # Python that is not also R; its backticks come off again.


def function_of(thing: Any) -> str:
    """The function that made a fit or a result, as Python spells it."""
    return thing.call.function.removesuffix(".formula").removesuffix(".default").replace(".", "_")
