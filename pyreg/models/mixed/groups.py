"""The terms `(x | g)` of a formula: their columns, their grouping factors, and their rows in any frame."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import DataError, FormulaError
from pyreg.design.coding import Design, build_design
from pyreg.design.encoding import Encoder
from pyreg.design.frame import Frame
from pyreg.design.sources import FrameSource
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Constant, Node, call, chain, rewritten
from pyreg.language.terms import Formula, Grammar, Terms, expand_terms
from pyreg.models.mixed.solver.descent import Roots
from pyreg.models.mixed.solver.sums import Layout, RandomRows
from pyreg.values.convert import as_factor, take

BARS = Grammar(specials=("|", "||"))
_SAMPLED_ROWS = 2048


@dataclass
class GroupingFactor:
    """A grouping factor: the combinations of the variables `labels` that occur, named as in "a:A"."""

    name: str
    labels: tuple[str, ...]
    levels: list[str]

    def codes_on(self, values: Mapping[str, Any]) -> tuple[Integers, list[str]]:
        """Each row's level, -1 if it is new or missing; and the new levels."""
        codes, levels = _combined(values, self.labels)
        places = pd.Index(self.levels).get_indexer(levels)
        return np.append(places, -1)[codes], [levels[i] for i in np.flatnonzero(places < 0)]


@dataclass
class RandomTerm:
    """The solver sees the columns of `design` times `transform`, as the `span` of the columns of its `factor`."""

    node: Node
    terms: Terms
    design: Design
    group: GroupingFactor
    transform: Floats
    factor: int = 0
    span: Any = None

    def columns_on(self, frame: Frame) -> Floats:
        return _columns(self.design, frame, slice(None), frame.rows)


def _columns(design: Design, frame: Frame, rows: slice, count: int) -> Floats:
    return Encoder(design, structured=False).encode(frame.values, rows, count, None, False).dense[:-1]


def _combined(values: Mapping[str, Any], labels: tuple[str, ...]) -> tuple[Integers, list[str]]:
    first, *others = (as_factor(values[label]) for label in labels)
    codes, levels = first.codes.astype(np.intp, copy=False), list(first.levels)
    for factor in others:
        count, known = len(factor.levels), (codes >= 0) & (factor.codes >= 0)
        cells, places = np.unique((codes * count + factor.codes)[known], return_inverse=True)
        codes = np.full(len(codes), -1)
        codes[known] = places
        levels = [f"{levels[cell // count]}:{factor.levels[cell % count]}" for cell in cells.tolist()]
    return codes, levels


def _distinct_rows(labels: tuple[str, ...], source: FrameSource) -> dict[str, Any]:
    rows = np.unique(_combined(source.frame.values, labels)[0], return_index=True)[1]
    return {label: take(source.frame.values[label], rows) for label in labels}


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    return replace(parts[0], codes=np.concatenate([part.codes for part in parts]))


def _bare(node: Node) -> Node:
    return _bare(node.args[0]) if isinstance(node, Call) and node.function == "(" else node


def _crossed_labels(node: Node) -> tuple[str, ...]:
    node = _bare(node)
    if isinstance(node, Call) and node.function == ":":
        return tuple(label for arg in node.args for label in _crossed_labels(arg))
    return (deparse(node),)


def _nested(node: Node) -> list[Node]:
    """a/b stands for b:a and a; a + b for a and b."""
    node = _bare(node)
    if isinstance(node, Call) and node.function == "+":
        return [group for arg in node.args for group in _nested(arg)]
    if not isinstance(node, Call) or node.function != "/":
        return [node]
    groups = _nested(node.args[0])
    for inner in node.args[1:]:
        groups.insert(0, chain(":", [inner, groups[0]]))
    return groups


def _uncorrelated(node: Node) -> list[Node]:
    terms = expand_terms(Formula(None, node), None)
    slopes = [chain(":", [terms.variables[label] for label in term]) for term in terms.terms]
    return [*[Constant(1.0)] * terms.intercept, *(chain("+", [Constant(0.0), slope]) for slope in slopes)]


def spelt_out(formula: Formula) -> Formula:
    """The formula as lme4 shows it, with each `||` as the terms that it stands for."""

    def rule(node: Node) -> Node:
        if isinstance(node, Call) and node.function == "||":
            return chain("+", [call("(", call("|", side, node.args[1])) for side in _uncorrelated(node.args[0])])
        return node

    return Formula(formula.lhs, rewritten(formula.rhs, rule))


def bars_of(terms: Terms) -> Iterator[tuple[Node, Terms, Node]]:
    """Each simple term's left side, that side's terms, and its grouping."""
    for special in terms.specials:
        if len(special.node.args) != 2:
            raise FormulaError(f"({deparse(special.node)}) has more than one bar; write each term as (x | g)")
        left, right = special.node.args
        sides = [(left, special.arguments[0])]
        if special.node.function == "||":
            sides = [(side, expand_terms(Formula(None, side), None)) for side in _uncorrelated(left)]
        yield from ((side, inner, group) for side, inner in sides for group in _nested(right))


class RandomDesign:
    """`terms` are in lme4's order, and `groups` in the solver's. It holds no rows, so partitions can be sent it."""

    def __init__(self, frame: Frame, source: FrameSource, codes: dict[str, Integers]) -> None:
        """`codes` receives each factor's codes, if the frame is in memory."""
        groups: dict[str, GroupingFactor] = {}
        self.terms: list[RandomTerm] = []
        for side, inner, node in bars_of(frame.terms):
            name, labels, design = deparse(node), _crossed_labels(node), build_design(frame, inner)
            if not design.names or inner.offsets or any(label not in frame.terms.variables for label in labels):
                raise FormulaError(f"({deparse(side)} | {name}) should have effects before the bar and groups after it")
            if name not in groups:
                if frame.partitioned:
                    parts = source.map_parts(partial(_distinct_rows, labels))
                    levels = _combined({x: _joined([part[x] for part in parts]) for x in labels}, labels)[1]
                else:
                    codes[name], levels = _combined(frame.values, labels)
                if len(levels) < 2:
                    raise DataError(
                        f"the grouping factor {name!r} has only one level, so it has no variance to estimate"
                    )
                groups[name] = GroupingFactor(name, labels, levels)
            term = RandomTerm(call("|", side, node), inner, design, groups[name], _standardiser(design, frame.sample))
            self.terms.append(term)
        counts = [len(term.group.levels) for term in self.terms]
        if counts != sorted(counts, reverse=True):
            self.terms = sorted(self.terms, key=lambda term: len(term.group.levels))[::-1]
        widths = dict.fromkeys(groups, 0)
        for term in self.terms:
            start = widths[term.group.name]
            widths[term.group.name] += len(term.design.names)
            term.span = slice(start, widths[term.group.name])
        order = sorted(groups, key=lambda name: -widths[name] * len(groups[name].levels))
        for term in self.terms:
            term.factor = order.index(term.group.name)
        self.groups = [groups[name] for name in order]
        self.layout = Layout([(widths[name], len(groups[name].levels)) for name in order])
        self.roots = Roots(self.layout, [(term.factor, term.span) for term in self.terms])

    @property
    def shown_groups(self) -> list[GroupingFactor]:
        return list({term.group.name: term.group for term in self.terms}.values())

    def rows_on(self, frame: Frame, known: Mapping[str, Integers]) -> RandomRows:
        codes = [known[g.name] if known else g.codes_on(frame.values)[0] for g in self.groups]
        columns = [np.empty((width, frame.rows)) for width, _ in self.layout.shapes]
        for term in self.terms:
            np.dot(term.transform.T, term.columns_on(frame), out=columns[term.factor][term.span])
        return RandomRows(self.layout, codes, columns)


def _standardiser(design: Design, frame: Frame) -> Floats:
    """Centres and scales the columns. A term's covariance is unrestricted, so the model stays the same."""
    width = len(design.names)
    transform = np.eye(width)
    if width > design.intercept:
        for step in (-(-frame.rows // _SAMPLED_ROWS), 1):
            columns = _columns(design, frame, slice(0, None, step), -(-frame.rows // step))
            if design.intercept:
                transform[0, 1:] = -columns[1:].sum(axis=1) / columns.shape[1]
            columns = transform.T @ columns
            if (sizes := np.sqrt(np.einsum("an,an->a", columns, columns) / columns.shape[1])).all():
                return transform / sizes
        raise DataError(f"the random slope {design.names[int(sizes.argmin())]!r} does not vary; leave it out")
    return transform
