"""A model's terms as a `formulaic.Formula`."""

from collections.abc import Iterable
from keyword import iskeyword
from typing import Any, NoReturn

from pyreg.base.errors import FormulaError
from pyreg.language.builtin import plain_name
from pyreg.language.deparse import deparse
from pyreg.language.formulaic.stateful import TRANSFORMS
from pyreg.language.syntax import Constant, Name, Node

_FUNCTIONS = {name: name for name in ("I", "log", "log2", "log10", "exp", "poly", "scale", "bs", *TRANSFORMS)}
_FUNCTIONS |= {name: f"np.{name}" for name in ("sqrt", "abs", "sin", "cos", "tan", "log1p", "expm1")}
_FUNCTIONS |= {"factor": "C", "as.factor": "C", "C": "C", "(": ""}
_OPERATORS = {sign: sign for sign in ("+", "-", "*", "/", "<", ">", "<=", ">=", "==", "!=")} | {"^": "**"}
_CODINGS = ("treatment", "sum", "helmert", "poly", "SAS", "sdif")

# The arguments that mean the same in both; a second unnamed one does only in these functions.
_ARGUMENTS, _TAKE_TWO = ("degree", "raw", "df", "knots", "levels", "center", "scale"), ("poly", "C", "cr", "cc")


def formulaic_formula(response: Node | None, terms: Iterable[Iterable[Node]], intercept: bool) -> Any:
    import formulaic

    right = " + ".join(["1" if intercept else "0", *(":".join(map(_factor, term)) for term in terms)])
    return formulaic.Formula(right if response is None else f"{_factor(response)} ~ {right}")


def _factor(node: Node) -> str:
    return _python(node) if isinstance(node, Name) else f"{{{_python(node)}}}"


def _python(node: Node) -> str:
    if isinstance(node, Name):
        return node.id if node.id.isidentifier() and not iskeyword(node.id) else f"`{node.id}`"
    if isinstance(node, Constant):
        return repr(int(node.value) if isinstance(node.value, float) and node.value.is_integer() else node.value)
    texts, name = list(map(_python, node.args)), plain_name(node.function)
    if name in _OPERATORS:
        return f" {_OPERATORS[name]} ".join(texts) if len(texts) > 1 else name + texts[0]
    if name == "c":
        return f"[{', '.join(texts)}]"
    if (
        name == "C"
        and len(texts) == 2
        and (coding := deparse(node.args[1]).strip('"').removeprefix("contr.")) in _CODINGS
    ):
        texts[1] = "contr." + coding.replace("sdif", "diff")
    elif name not in _FUNCTIONS or name == "C" or node.names.count(None) > 1 + (name in _TAKE_TWO):
        cannot_export(node)
    if not set(filter(None, node.names)) <= set(_ARGUMENTS):
        cannot_export(node)
    arguments = (f"{label}={text}" if label else text for label, text in zip(node.names, texts, strict=True))
    return f"{_FUNCTIONS[name]}({', '.join(arguments)})"


def cannot_export(node: Node) -> NoReturn:
    raise FormulaError(f"{deparse(node)} has no equal in formulaic's formulas")
