"""The `Call:` line of a result that is never refitted, and so needs only the words of its call."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pyreg.base.call_site import name_of, written_arguments
from pyreg.base.errors import PyregError
from pyreg.formula.deparse import deparse_lines
from pyreg.formula.parse import parse
from pyreg.formula.terms import Formula


@dataclass(frozen=True, slots=True, repr=False)
class Echo:
    """A function's name in R, and the text of each argument given, by its Python name."""

    function: str
    texts: dict[str, str]

    def lines(self) -> list[str]:
        """The call, cut into lines as R cuts it."""
        arguments = (f"{name.replace('_', '.')} = {text}" if name else text for name, text in self.texts.items())
        text = f"{self.function}({', '.join(arguments)})"
        try:
            return deparse_lines(parse(text))
        except PyregError:  # an argument is Python that R cannot read
            return [text]

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def echo(function: str, parameters: Mapping[str, Any], defaults: Mapping[str, Any], r_name: str = "") -> Echo:
    """The user's call, given all parameters in order. Without its source, those at their `defaults` are left out."""
    written = written_arguments(function, tuple(parameters))
    texts = {}
    for name, value in parameters.items():
        if written is not None and name not in written:
            continue
        if written is None and name in defaults and type(value) is type(defaults[name]) and value == defaults[name]:
            continue
        text = name_of(value) if written is None else written[name]
        is_formula = isinstance(value, str | Formula) and "~" in str(value) and not text.isidentifier()
        texts[name] = " ".join(str(value).split()) if is_formula else text
    return Echo(r_name or function.replace("_", "."), texts)
