"""Formulas, their terms, and `update`'s rewriting of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError, DataWarning, FormulaError, warn
from pyreg.language.algebra import OPERATORS, Expansion
from pyreg.language.deparse import deparse, deparse_lines
from pyreg.language.parse import check_depth, parse
from pyreg.language.syntax import DOT, POSTFIX, Call, Constant, Name, Node, call, chain, precedence, variable_names

__all__ = ["Formula", "as_formula", "reformulate"]

_ONE = Constant(1.0)


@dataclass(frozen=True, slots=True, repr=False)
class Formula:
    """A parsed formula, which prints as R prints it. `lhs` is None if it has no response.

    >>> isinstance(as_formula("y ~ x"), Formula)
    True
    """

    lhs: Node | None
    rhs: Node

    def as_node(self) -> Call:
        return call("~", self.rhs) if self.lhs is None else call("~", self.lhs, self.rhs)

    def __repr__(self) -> str:
        return "\n".join(deparse_lines(self.as_node()))


@dataclass(frozen=True, slots=True)
class Terms:
    """A formula expanded. `variables` maps labels to expressions; `terms`, `response` and `offsets` hold its keys."""

    response: str | None
    variables: dict[str, Node]
    terms: tuple[tuple[str, ...], ...]
    labels: tuple[str, ...]
    intercept: bool
    offsets: tuple[str, ...]
    written: Formula

    def formula(self) -> Formula:
        """The formula as it was written, with `.` spelled out."""
        return self.written


def as_formula(object: Any) -> Formula:
    """A formula from its text, or from a `formulaic.Formula`.

    >>> as_formula("log(y)~x+I(x**2)")
    log(y) ~ x + I(x^2)
    """
    if isinstance(object, str):
        node = parse(object)
        if not isinstance(node, Call) or node.function != "~":
            raise FormulaError(f"{object[:80]!r} is not a formula: it needs a '~', as in 'y ~ x'")
        *left, rhs = node.args
        if left and isinstance(left[0], Call) and left[0].function == "~":
            raise FormulaError("a formula has only one '~'")
        return Formula(left[0] if left else None, rhs)
    if isinstance(object, Formula):
        return object
    if type(object).__module__.startswith("formulaic."):
        return _from_formulaic(object)
    raise ArgumentError(f"a formula should be text such as 'y ~ x', not a {type(object).__name__}")


def _from_formulaic(formula: Any) -> Formula:
    from formulaic.formula import SimpleFormula

    def variable(factor: Any) -> Node:
        node = Name(factor.expr) if factor.eval_method.value == "lookup" else parse(factor.expr)
        return node if precedence(node) == POSTFIX else call("I", node)

    def side(terms: Any) -> list[Node]:
        if not isinstance(terms, SimpleFormula):
            raise FormulaError("a formulaic formula of several parts cannot be fitted; write one 'y ~ x'")
        return [chain(":", map(variable, term.factors)) for term in terms]

    responses = side(formula.lhs) if hasattr(formula, "lhs") else []
    terms = side(getattr(formula, "rhs", formula))
    rhs = chain("+", [term for term in terms if term != _ONE] or [_ONE])
    lhs = call("cbind", *responses) if len(responses) > 1 else next(iter(responses), None)
    return Formula(lhs, rhs if _ONE in terms else chain("-", [rhs, _ONE]))


@checked
def reformulate(termlabels: str | Iterable[str], response: str | None = None, intercept: bool = True) -> Formula:
    """A formula from the labels of its terms. A label that R could not read is taken as a column's name.

    >>> reformulate(["wt", "log(hp)"], response="mpg")
    mpg ~ wt + log(hp)
    """
    labels = list(termlabels) if isinstance(termlabels, Iterable) and not isinstance(termlabels, str) else [termlabels]
    if not all(isinstance(label, str) and label for label in labels + ([] if response is None else [response])):
        raise ArgumentError("termlabels and response should be text, as in reformulate(['wt', 'hp'], 'mpg')")
    text = " + ".join(deparse(_label_node(str(label))) for label in labels) or "1"
    rhs = parse(text if intercept else text + " - 1")
    return Formula(None if response is None else _label_node(response), rhs)


def _label_node(label: str) -> Node:
    try:
        return parse(label)
    except FormulaError:
        return Name(label)


def expand_terms(formula: Formula, columns: Sequence[str] | None) -> Terms:
    """The terms of `formula`, where `.` is every one of `columns` that the response does not use."""
    lhs = formula.lhs
    expansion = Expansion(lambda: _other_columns(lhs, columns))
    response = None
    if lhs is not None:
        response = deparse(lhs)
        expansion.variables[response] = lhs
    terms = expansion.ordered_terms(formula.rhs)
    if (response,) in terms:
        warn(f"the response {response!r} is also on the right of the formula, and was dropped there", DataWarning)
        terms = tuple(term for term in terms if term != (response,))
    if expansion.used_dot:
        formula = Formula(lhs, _spell_dot(formula.rhs, expansion.dot()))
    labels = tuple(map(":".join, terms))
    return Terms(response, expansion.variables, terms, labels, expansion.intercept, tuple(expansion.offsets), formula)


def _other_columns(lhs: Node | None, columns: Sequence[str] | None) -> Node:
    if columns is None:
        _dot_without_data()
    used = set() if lhs is None else set(variable_names(lhs))
    if isinstance(lhs, Call):
        used.update(_fields(lhs))
    others = [Name(column) for column in map(str, columns) if column not in used]
    if DOT in others or Name("") in others:
        raise FormulaError("'.' cannot stand for a column whose name is empty or '.'; rename or drop that column")
    return chain("+", others) if others else Constant(None)


def _fields(node: Call) -> list[str]:
    """The `y` of `d$y`: with that response, `.` leaves the column out."""
    own = [node.args[1].id] if node.function == "$" and isinstance(node.args[1], Name) else []
    return own + [field for arg in node.args if isinstance(arg, Call) for field in _fields(arg)]


def _dot_without_data() -> NoReturn:
    raise FormulaError("'.' in a formula stands for the other columns of the data, so it needs data=")


def _spell_dot(node: Node, columns: Node) -> Node:
    if node == DOT:
        return _ONE if columns == Constant(None) else columns
    if not isinstance(node, Call) or node.function not in OPERATORS:
        return node
    args = [_spell_dot(arg, columns) for arg in node.args]
    if node.function == "-" and node.args[0] == DOT and isinstance(columns, Call):
        args[0] = call("(", columns)
    return chain(node.function, args) if len(args) > 1 else call(node.function, *args)


def formula_from(
    response: Node | None,
    terms: Iterable[tuple[str, ...]],
    variables: Mapping[str, Node],
    intercept: bool,
    offsets: Iterable[str],
) -> Formula:
    """The plain sum of `terms` and `offsets`, as R's `update` writes it."""
    parts = [variables[term[0]] if len(term) == 1 else chain(":", [variables[v] for v in term]) for term in terms]
    parts += [variables[label] for label in offsets]
    rhs = chain("+", parts or [_ONE])
    return Formula(response, rhs if intercept else chain("-", [rhs, _ONE]))


def update_formula(old: Any, new: Any) -> Formula:
    """`new`, with each `.` replaced by that side of `old`, expanded to a plain sum of terms."""
    before, after = as_formula(old), as_formula(new)
    lhs = before.lhs if after.lhs is None else _substitute(after.lhs, before.lhs or DOT)
    expansion = Expansion(lambda: _without_dot(before.rhs), lambda variable: _substitute(variable, before.rhs))
    if lhs is not None:
        expansion.variables[deparse(lhs)] = lhs
    terms = expansion.ordered_terms(after.rhs)
    updated = formula_from(lhs, terms, expansion.variables, expansion.intercept, expansion.offsets)
    check_depth(updated.as_node())
    return updated


def _without_dot(rhs: Node) -> Node:
    return _dot_without_data() if "." in variable_names(rhs) else rhs


def _substitute(node: Node, replacement: Node) -> Node:
    if not isinstance(node, Call):
        return replacement if node == DOT else node
    return Call(node.function, tuple(_substitute(arg, replacement) for arg in node.args), node.names)
