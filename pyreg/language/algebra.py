"""The algebra of a formula's right side: `+ - * : / ^ %in%` on ordered sets of terms."""

from collections.abc import Callable, Container, Iterable
from math import comb
from typing import NoReturn

from pyreg.base.errors import FormulaError, LimitError
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Constant, IntegerLiteral, Name, Node

MAX_TERMS = 50_000
_MAX_PAIRS = 40 * MAX_TERMS
OPERATORS = frozenset(["+", "-", "*", ":", "/", "^", "%in%", "("])

Term = frozenset[str]
TermSet = dict[Term, None]


class Expansion:
    """One walk over a right side, which gathers its variables, offsets and intercept on the way.

    `dot` gives what `.` stands for; `rewrite` is applied to each variable that is a call.
    """

    __slots__ = ("adding", "dot", "intercept", "offsets", "rewrite", "set_apart", "specials", "used_dot", "variables")

    def __init__(
        self, dot: Callable[[], Node], rewrite: Callable[[Node], Node] | None = None, specials: Container[str] = ()
    ) -> None:
        self.dot, self.rewrite, self.specials = dot, rewrite, specials
        self.set_apart: dict[str, Call] = {}
        self.variables: dict[str, Node] = {}
        self.offsets: dict[str, None] = {}
        self.intercept, self.adding, self.used_dot = True, True, False

    def ordered_terms(self, rhs: Node, keep_order: bool = False) -> tuple[tuple[str, ...], ...]:
        """The terms by degree, then as written; within a term, variables are in order of first appearance."""
        terms: Iterable[Term] = self.terms(rhs)
        if self.set_apart:
            if crossed := [term for term in terms if len(term) > 1 and not term.isdisjoint(self.set_apart)]:
                raise FormulaError(f"{' and '.join(sorted(crossed[0]))} cannot be in one interaction")
            self.set_apart = {label: node for label, node in self.set_apart.items() if frozenset([label]) in terms}
            terms = [term for term in terms if term.isdisjoint(self.set_apart)]
        if self.offsets:
            terms = [term for term in terms if term.isdisjoint(self.offsets)]
        position = {label: place for place, label in enumerate(self.variables)}.__getitem__
        terms = terms if keep_order else sorted(terms, key=len)
        return tuple([tuple(sorted(t, key=position) if len(t) > 1 else t) for t in terms])

    def terms(self, node: Node) -> TermSet:
        if isinstance(node, Name):
            if node.id != ".":
                return self.variable(node)
            self.used_dot = True
            return self.terms(self.dot())
        if isinstance(node, Constant):
            return self.constant(node)
        if node.function in self.specials:
            self.set_apart[label := deparse(node)] = node
            return {frozenset((label,)): None}
        if node.function not in OPERATORS:
            self.check_call(node)
            return self.variable(self.rewrite(node) if self.rewrite else node)
        if node.function in ("+", "("):
            total: TermSet = {}
            for arg in node.args:
                total.update(self.terms(arg))
            return _checked(total)
        if node.function == "-":
            return self.difference(node)
        return self.power(node) if node.function == "^" else self.product(node)

    def variable(self, node: Node) -> TermSet:
        label = deparse(node)
        if "L" in label:
            label = deparse(node := _without_integers(node))
        self.variables.setdefault(label, node)
        if isinstance(node, Call) and node.function == "offset":
            self.offsets[label] = None
        return {frozenset((label,)): None}

    def constant(self, node: Constant) -> TermSet:
        if node.value in (0, 1):
            self.intercept = bool(node.value) == self.adding
        elif isinstance(node.value, str):
            raise FormulaError(f"{deparse(node)} is text, not a variable; write {deparse(Name(node.value))}")
        elif node.value is not None:
            raise FormulaError(f"{deparse(node)} cannot be a term; put arithmetic inside I(), as in I(2 * x)")
        return {}

    def check_call(self, node: Call) -> None:
        if node.function in ("|", "||"):
            raise FormulaError(
                f"'{deparse(node)}' looks like a random effect or a grouping, which this model does not fit; use "
                f"lmer() or glmer(), add the group as a factor, or write I({deparse(node)}) for a logical 'or'"
            )
        if node.function == "~":
            raise FormulaError("a formula has only one '~'")
        if node.function == "offset" and not self.adding:
            raise FormulaError(
                f"'- {deparse(node)}' would still add the offset; leave it out, or put the minus inside: offset(-z)"
            )

    def difference(self, node: Call) -> TermSet:
        unary = len(node.args) == 1
        kept = {} if unary else self.terms(node.args[0])
        self.adding = not self.adding
        for arg in node.args[not unary :]:
            for term in self.terms(arg):
                kept.pop(term, None)
        self.adding = not self.adding
        return kept

    def product(self, node: Call) -> TermSet:
        if isinstance(node.args[0], Constant):
            raise FormulaError(f"'{deparse(node)}' is not arithmetic in a formula; write I({deparse(node)})")
        left = self.terms(node.args[0])
        for arg in node.args[1:]:
            right = self.terms(arg)
            if node.function == ":":
                left = _interactions(left, right)
            elif node.function == "%in%":
                left = _interactions(left, {frozenset().union(*right): None})
            elif left:
                outer = left if node.function == "*" else {frozenset().union(*left): None}
                left = _checked(left | (right if node.function == "*" else {}) | _interactions(outer, right))
        return left

    def power(self, node: Call) -> TermSet:
        base, exponent = node.args
        used_dot, self.used_dot = self.used_dot, False
        terms = self.terms(base)
        lone = len(terms) <= 1 and not self.used_dot
        self.used_dot |= used_dot
        if lone:
            raise FormulaError(f"'{deparse(node)}' is not a power in a formula; write I({deparse(node)})")
        if not (isinstance(exponent, Constant) and isinstance(exponent.value, int | float) and exponent.value >= 2):
            raise FormulaError(
                f"the power in '{deparse(node)}' is the order of interactions, so it should be a number, 2 or more; "
                "put arithmetic inside I()"
            )
        order = int(min(exponent.value, max(len(terms), 2)))
        singles = sum(len(term) == 1 for term in terms)
        if sum(comb(singles, degree) for degree in range(1, min(order, 20) + 1)) > MAX_TERMS:
            _too_many()
        crossed = terms
        for _ in range(order - 1):
            before, crossed = crossed, _interactions(terms, crossed)
            if list(before) == list(crossed):
                break
        return crossed


def _without_integers(node: Node) -> Node:
    """R labels the term `poly(x, 2L)` as `poly(x, 2)`."""
    if isinstance(node, Call):
        return Call(node.function, tuple(map(_without_integers, node.args)), node.names)
    return Constant(float(node.value)) if isinstance(node, Constant) and type(node.value) is IntegerLiteral else node


def _interactions(left: TermSet, right: TermSet) -> TermSet:
    if len(left) * len(right) > _MAX_PAIRS:
        _too_many()
    crossed: TermSet = {}
    for term in left:
        crossed.update(dict.fromkeys(map(term.union, right)))
        _checked(crossed)
    return crossed


def _checked(terms: TermSet) -> TermSet:
    return _too_many() if len(terms) > MAX_TERMS else terms


def _too_many() -> NoReturn:
    raise LimitError(f"the formula expands to more than {MAX_TERMS:,} terms; use fewer variables or a lower order")
