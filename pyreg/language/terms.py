"""Formulas, their terms, and `update`'s rewriting of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from types import FrameType
from typing import Any, NamedTuple, NoReturn

from pyreg.base.arguments import checked
from pyreg.base.caller import user_frame
from pyreg.base.errors import ArgumentError, DataWarning, FormulaError, warn
from pyreg.base.type_names import type_name
from pyreg.language.algebra import OPERATORS, Expansion
from pyreg.language.deparse import deparse, deparse_lines
from pyreg.language.formulaic.reading import sides_of
from pyreg.language.formulaic.writing import cannot_export, formulaic_formula
from pyreg.language.parse import check_depth, parse
from pyreg.language.syntax import DOT, Call, Constant, Name, Node, call, chain, variable_names

_ONE = Constant(1.0)


@dataclass(frozen=True, slots=True, repr=False)
class Formula:
    """A parsed formula, which prints as R prints it. `lhs` is None if it has no response.

    >>> isinstance(as_formula("y ~ x"), Formula)
    True
    """

    lhs: Node | None
    rhs: Node
    # The user's frame in which `formula()` made it: as in R, its variables are looked for there.
    environment: FrameType | None = field(default=None, compare=False)
    keep_order: bool = False  # whether interactions stay where they are written
    # Its tree, and its last expansion.
    _facts: dict[str, Any] = field(default_factory=dict, init=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Formula, (self.lhs, self.rhs, None, self.keep_order)

    def __deepcopy__(self, memo: Any) -> "Formula":
        return self

    def as_node(self) -> Call:
        if "node" not in self._facts:
            self._facts["node"] = call("~", self.rhs) if self.lhs is None else call("~", self.lhs, self.rhs)
        return self._facts["node"]

    def __repr__(self) -> str:
        return "\n".join(deparse_lines(self.as_node()))


class Grammar(NamedTuple):
    """What a model's formulas may hold: right sides between bars, and functions whose terms are set apart.

    Among the `specials`, "|" and "||" stand for terms such as `(x | g)`.
    """

    parts: int = 1
    specials: tuple[str, ...] = ()


ORDINARY = Grammar()
_BARS = ("|", "||")
# The arguments of these special terms are right sides; those of any other are variables.
_HOLD_TERMS = (*_BARS, "Error")


class Special(NamedTuple):
    """A term set apart, with the terms of each argument that holds variables: those without a name, then `by`."""

    node: Call
    arguments: "tuple[Terms, ...]"


@dataclass(frozen=True, slots=True)
class Terms:
    """A formula expanded. `variables` maps labels to expressions; `terms`, `response` and `offsets` hold its keys.

    `parts` are the right sides after the first. `variables` has theirs, and those of the `specials`, too.
    """

    response: str | None
    variables: dict[str, Node]
    terms: tuple[tuple[str, ...], ...]
    labels: tuple[str, ...]
    intercept: bool
    offsets: tuple[str, ...]
    written: Formula
    specials: tuple[Special, ...] = ()
    parts: "tuple[Terms, ...]" = ()

    def formula(self) -> Formula:
        """The formula as it was written, with `.` spelled out."""
        return self.written

    def predictors(self) -> list[str]:
        """The labels of the variables in any term, part or special."""
        inner = (*self.parts, *(argument for special in self.specials for argument in special.arguments))
        own = [label for term in self.terms for label in term]
        return list(dict.fromkeys(own + [label for terms in inner for label in terms.predictors()]))

    def all_offsets(self) -> tuple[str, ...]:
        return self.offsets + tuple(label for part in self.parts for label in part.offsets)

    def with_terms(self, terms: Iterable[tuple[str, ...]], variables: Mapping[str, Node]) -> Formula:
        """The formula with other ordinary terms in its first part."""
        specials = [special.node for special in self.specials]
        rhs = _plain_sum(terms, variables, self.intercept, self.offsets, specials)
        return Formula(self.written.lhs, chain("|", [rhs, *(part.written.rhs for part in self.parts)]))

    def to_formulaic(self) -> Any:
        """The terms as a `formulaic.Formula`."""
        for node in (*map(self.variables.__getitem__, self.offsets), *(special.node for special in self.specials)):
            cannot_export(node)
        if self.parts:
            cannot_export(self.written.rhs)
        terms = [[self.variables[label] for label in term] for term in self.terms]
        return formulaic_formula(self.written.lhs, terms, self.intercept)


@checked
def as_formula(object: Any) -> Formula:
    """A formula from its text or a `formulaic.Formula`. Like R's, it finds its variables where it was made.

    >>> as_formula("log(y)~x+I(x**2)")
    log(y) ~ x + I(x^2)
    """
    return object if isinstance(object, Formula) else replace(read_formula(object), environment=user_frame()[0])


def read_formula(object: Any) -> Formula:
    """A formula from its text, or from a `formulaic.Formula`."""
    if isinstance(object, str):
        return _parsed(object)
    if isinstance(object, Formula):
        return object
    if type_name(object) == "TermList":  # from terms()
        return object.formula
    if type(object).__module__.startswith("formulaic."):
        return Formula(*sides_of(object))
    raise ArgumentError(f"a formula should be text such as 'y ~ x', not a {type_name(object)}")


@lru_cache(64)
def _parsed(text: str) -> Formula:
    node = parse(text)
    if not isinstance(node, Call) or node.function != "~":
        raise FormulaError(f"{text[:80]!r} is not a formula: it needs a '~', as in 'y ~ x'")
    *left, rhs = node.args
    if left and isinstance(left[0], Call) and left[0].function == "~":
        raise FormulaError("a formula has only one '~'")
    return Formula(left[0] if left else None, rhs)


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
    return Formula(None if response is None else _label_node(response), rhs, user_frame()[0])


def _label_node(label: str) -> Node:
    try:
        return parse(label)
    except FormulaError:
        return Name(label)


def expand_terms(formula: Formula, columns: Sequence[str] | None, grammar: Grammar = ORDINARY) -> Terms:
    """The terms of `formula`, where `.` is every one of `columns` that the response does not use."""
    lhs, facts = formula.lhs, formula._facts
    last_grammar, last_columns, last = facts.get("terms", (None, None, None))
    if last_grammar == grammar and last_columns in (None, columns):
        return last
    if grammar.parts > 1 and len(sides := _sides(formula.rhs)) > 1:
        if formula.keep_order:
            raise FormulaError("keep_order=True goes with a formula that has no parts between bars")
        if len(sides) > grammar.parts:
            raise FormulaError(f"this model's formula has at most {grammar.parts} parts between bars, not {len(sides)}")
        first, *rest = (expand_terms(Formula(lhs, side), columns, grammar._replace(parts=1)) for side in sides)
        variables = {label: node for part in (first, *rest) for label, node in part.variables.items()}
        written = Formula(lhs, chain("|", [part.written.rhs for part in (first, *rest)]))
        return replace(first, variables=variables, written=written, parts=tuple(rest))
    expansion = Expansion(lambda: _other_columns(lhs, columns), specials=grammar.specials)
    response = None
    if lhs is not None:
        response = deparse(lhs)
        expansion.variables[response] = lhs
    terms = expansion.ordered_terms(formula.rhs, formula.keep_order)
    if warns := (response,) in terms:
        warn(f"the response {response!r} is also on the right of the formula, and was dropped there", DataWarning)
        terms = tuple(term for term in terms if term != (response,))
    if expansion.used_dot:
        formula = Formula(lhs, _spell_dot(formula.rhs, expansion.dot()), keep_order=formula.keep_order)
    specials, variables = tuple(map(_special, expansion.set_apart.values())), expansion.variables
    for special in specials:
        variables |= {label: node for argument in special.arguments for label, node in argument.variables.items()}
    labels = tuple(map(":".join, terms))
    found = Terms(response, variables, terms, labels, expansion.intercept, tuple(expansion.offsets), formula, specials)
    if not warns and formula.environment is None:  # a circle of references would keep the user's frame alive
        facts["terms"] = grammar, list(columns or ()) if expansion.used_dot else None, found
    return found


def _sides(rhs: Node) -> tuple[Node, ...]:
    return rhs.args if isinstance(rhs, Call) and rhs.function == "|" else (rhs,)


def _special(node: Call) -> Special:
    if node.function in _HOLD_TERMS:
        return Special(node, tuple(expand_terms(Formula(None, arg), None) for arg in node.args))
    pairs = list(zip(node.names, node.args, strict=True))
    given = [arg for wanted in (None, "by") for name, arg in pairs if name == wanted and not isinstance(arg, Constant)]
    labelled = ((deparse(arg), arg) for arg in given)
    return Special(
        node, tuple(Terms(None, {x: arg}, ((x,),), (x,), False, (), Formula(None, arg)) for x, arg in labelled)
    )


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


def _plain_sum(
    terms: Iterable[tuple[str, ...]],
    variables: Mapping[str, Node],
    intercept: bool,
    offsets: Iterable[str],
    specials: Iterable[Call],
) -> Node:
    """A right side as R's `update` writes it."""
    parts = [variables[term[0]] if len(term) == 1 else chain(":", [variables[v] for v in term]) for term in terms]
    parts += [call("(", node) if node.function in _BARS else node for node in specials]
    rhs = chain("+", parts + [variables[label] for label in offsets] or [_ONE])
    return rhs if intercept else chain("-", [rhs, _ONE])


def update_formula(old: Any, new: Any) -> Formula:
    """`new`, with each `.` replaced by that side or part of `old`, expanded to a plain sum of terms."""
    before, after = read_formula(old), read_formula(new)
    lhs = before.lhs if after.lhs is None else _substitute(after.lhs, before.lhs or DOT)
    olds, news = _sides(before.rhs), _sides(after.rhs)
    if "." in variable_names(after.rhs):  # The later parts stay as they are, unless the whole side is replaced.
        news += (DOT,) * (len(olds) - len(news))
    sides = [_updated_side(lhs, olds[k] if k < len(olds) else _ONE, side) for k, side in enumerate(news)]
    updated = Formula(lhs, chain("|", sides), after.environment or before.environment)
    check_depth(updated.as_node())
    return updated


def _updated_side(lhs: Node | None, old: Node, new: Node) -> Node:
    expansion = Expansion(lambda: _without_dot(old), lambda variable: _substitute(variable, old), _BARS)
    if lhs is not None:
        expansion.variables[deparse(lhs)] = lhs
    terms = expansion.ordered_terms(new)
    return _plain_sum(terms, expansion.variables, expansion.intercept, expansion.offsets, expansion.set_apart.values())


def _without_dot(rhs: Node) -> Node:
    return _dot_without_data() if "." in variable_names(rhs) else rhs


def _substitute(node: Node, replacement: Node) -> Node:
    if not isinstance(node, Call):
        return replacement if node == DOT else node
    return Call(node.function, tuple(_substitute(arg, replacement) for arg in node.args), node.names)
