"""R's terms object, for users to look at."""

from typing import Any

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError
from pyreg.design.coding import Variable, code_terms
from pyreg.design.frame import OFFSET, WEIGHTS, Frame
from pyreg.design.tables import as_table
from pyreg.fit.model import FormulaModel, Model, need
from pyreg.language.deparse import deparse_lines
from pyreg.language.syntax import Name, call
from pyreg.language.terms import Formula, Terms, expand_terms, read_formula
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.layout import vector_lines
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix
from pyreg.report.values import array_lines
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value


@checked
def terms(x: Any, data: Any = None, *, keep_order: bool = False) -> "TermList":
    """The terms of a fit or a formula; `data` spells out a `.`. R's `attr(t, "term.labels")` is `t.term_labels`.

    A model takes the result as its formula. With `keep_order`, interactions are not moved after the main effects.

    >>> terms("y ~ a * b").term_labels
    [1] "a"   "b"   "a:b"
    """
    if keep_order and isinstance(x, Model):
        raise ArgumentError("keep_order= goes with a formula; a fit has the order in which it was made")
    if isinstance(x, TermList) and not keep_order:
        return x
    if isinstance(x, Model):
        fit = need(x, FormulaModel, "terms")
        return TermList(fit.terms, fit.frame.sample)
    formula = read_formula(x)
    formula = Formula(formula.lhs, formula.rhs, keep_order=True) if keep_order else formula
    return TermList(expand_terms(formula, None if data is None else as_table(data, "data").names))


class TermList(Report):
    """R's attributes are fields: `variables`, `factors`, `term_labels`, `order`, `intercept`, `response`, `offset`."""

    def __init__(self, expanded: Terms, frame: Frame | None = None) -> None:
        self.formula, self._nodes = expanded.formula(), expanded.variables
        self.variables = names = list(expanded.variables)
        self.term_labels = np.array(expanded.labels, dtype=object).view(RVector)
        self.order = np.array(list(map(len, expanded.terms)), dtype=int).view(RVector)
        self.intercept, self.response = int(expanded.intercept), int(expanded.response is not None)
        self.offset = [names.index(label) + 1 for label in expanded.offsets] or None
        codes, row = np.zeros((len(names), len(self.order)), np.int8), {name: i for i, name in enumerate(names)}
        for j, term in enumerate(code_terms(expanded.terms, True, dict.fromkeys(names, Variable((), ())))):
            for label, by_contrasts in term:
                codes[row[label], j] = 1 if by_contrasts else 2
        self.factors = RMatrix(codes, index=names, columns=list(expanded.labels))
        self.dataClasses = None
        if frame is not None:
            plain = {label: node.id for label, node in self._nodes.items() if isinstance(node, Name)}
            held = [label for label in (*names, WEIGHTS, OFFSET) if label in frame.values]
            self.dataClasses = PrintedSeries({plain.get(x, x): _class_of(frame.values[x]) for x in held}, dtype=object)

    def lines(self) -> list[str]:
        variables, any_terms = deparse_lines(call("list", *self._nodes.values())), len(self.order) > 0
        shown = {
            "variables": variables,
            "offset": self.offset and vector_lines(None, list(map(str, self.offset))),
            "factors": self.factors.lines() if any_terms else ["integer(0)"],
            "term.labels": array_lines(self.term_labels) if any_terms else ["character(0)"],
            "order": array_lines(self.order) if any_terms else ["integer(0)"],
            "intercept": [f"[1] {self.intercept}"],
            "response": [f"[1] {self.response}"],
            ".Environment": ["<environment: R_GlobalEnv>"],
        }
        if self.dataClasses is not None:
            shown |= {"predvars": variables, "dataClasses": self.dataClasses.lines()}
        return [
            *repr(self.formula).split("\n"),
            *(line for name, lines in shown.items() if lines for line in (f'attr(,"{name}")', *lines)),
        ]


def _class_of(value: Value) -> str:
    if isinstance(value, Matrix):
        return f"nmatrix.{value.values.shape[1]}"
    if isinstance(value, Factor):
        return "ordered" if value.ordered else "factor"
    return "logical" if isinstance(value, Logical) else "character" if isinstance(value, Text) else "numeric"
