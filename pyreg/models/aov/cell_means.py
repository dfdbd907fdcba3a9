"""Means and effects of an analysis of variance, by the cells of each term: R's `model.tables`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, did_you_mean, match_option, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ComparisonWarning, warn
from pyreg.models.aov.fit import AovFit, need_aov
from pyreg.numerics.blocks import Block
from pyreg.report.base import Report
from pyreg.report.layout import Cells, matrix_lines, numeric_matrix_lines, vector_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, zap_small
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix


@dataclass(frozen=True)
class TermCells:
    """A value, count and total weight for each cell of some factors, the first varying fastest; NaN if it is empty."""

    levels: dict[str, tuple[str, ...]]
    values: Floats
    counts: Integers
    weights: Floats

    @property
    def is_balanced(self) -> bool:
        return bool(self.counts.min() == self.counts.max())

    def names(self) -> list[str]:
        first, *others = self.levels.values()
        names = list(first)
        for levels in others:
            names = [f"{name}:{level}" for level in levels for name in names]
        return names

    def labelled(self) -> Any:
        """A Series; or for two factors a frame, with the first down its side."""
        axes = [pd.Index(levels, name=name) for name, levels in self.levels.items()]
        if len(axes) == 2:
            return RMatrix(self.values.reshape(-1, len(axes[0])).T, *axes)
        return PrintedSeries(self.values, axes[0] if len(axes) == 1 else pd.MultiIndex.from_product(axes[::-1]))


def factor_terms(fit: AovFit, wanted: str | Sequence[str] | None) -> list[str]:
    """The labels of the terms made of factors alone that the fit estimates, or of the `wanted` among them."""
    labels, levels = fit.terms.labels, fit.design.levels
    wanted = [wanted] if isinstance(wanted, str) else wanted
    for label in wanted or ():
        if label not in labels:
            raise ArgumentError(f"{label!r} is not a term of the model{did_you_mean(str(label), labels)}")
    estimated = set(fit.design.assign[fit.solution.kept].tolist())
    terms = {
        label: term for i, (label, term) in enumerate(zip(labels, fit.terms.terms, strict=True), 1) if i in estimated
    }
    chosen = [label for label in wanted or labels if label in terms]
    factors = [label for label in chosen if levels.keys() >= set(terms[label])]
    if not factors:
        raise ArgumentError(f"there is no factor to compare among {quoted(wanted or labels)}; wrap numbers in factor()")
    if len(factors) < len(chosen):
        left_out = [label for label in chosen if label not in factors]
        warn(f"{quoted(left_out)} is not made of factors, and is left out; emmeans() adjusts for it", ComparisonWarning)
    return factors


def term_cells(fit: AovFit, label: str, with_margins: bool) -> TermCells:
    """Cell averages of the part of the fit that the term adds in its turn, alone or with its margins' parts."""
    term = fit.terms.terms[fit.terms.labels.index(label)]
    included = [set(other) <= set(term) if with_margins else other == term for other in [(), *fit.terms.terms]]
    solution = fit.solution
    coefficients = solution.whitener() @ (solution.effects * np.array(included)[fit.design.assign[solution.kept]])
    parts = fit.source.collect(partial(Block.times, coefficients=coefficients))
    levels = {name: fit.design.levels[name] for name in term}
    cells, size = np.zeros(len(parts), dtype=np.intp), prod(map(len, levels.values()))
    for name in term[::-1]:
        cells = cells * len(levels[name]) + fit.frame.values[name].codes  # type: ignore[union-attr]
    prior = fit.source.outcome.weights
    counts = weights = np.bincount(cells if prior is None else cells[prior > 0], minlength=size)
    if prior is not None:
        parts, weights = parts * prior, np.bincount(cells, prior, size)
    with np.errstate(invalid="ignore"):
        values = np.bincount(cells, parts, size) / weights + fit.predictor.centre * with_margins
    return TermCells(levels, values, counts, weights)


@checked
def model_tables(x: Any, type: str = "effects", se: bool = False, cterms: Any = None) -> "ModelTables":
    """Tables of "effects" or "means" for the terms of a fit from `aov`, or for those in `cterms`.

    With `se`, a balanced design gets the standard errors of effects, or of differences between means.

    >>> model_tables(aov("weight ~ group", data("PlantGrowth")), "means").tables["group"].round(3).tolist()
    [5.032, 4.661, 5.526]
    """
    fit, kind = need_aov(x, "model_tables"), match_option("type", type, ("effects", "means"))
    cells = {label: term_cells(fit, label, kind == "means") for label in factor_terms(fit, cterms)}
    grand_mean = None
    if kind == "means" and fit.design.intercept:
        grand_mean = float(fit.solution.effects[0] * fit.solution.inverse[0, 0] + fit.predictor.centre)
    errors = None
    if se and all(each.is_balanced and np.ptp(each.weights) <= 1e-10 * each.weights[0] for each in cells.values()):
        fit.need_own_covariance("standard errors for its tables")
        variance = fit.dispersion * (2 if kind == "means" else 1)
        errors = pd.Series({label: np.sqrt(variance / each.weights[0]) for label, each in cells.items()})
    elif se:
        warn("the design is unbalanced, so its cells share no standard error; use emmeans()", ComparisonWarning)
    return ModelTables(kind, cells, grand_mean, errors)


@dataclass(repr=False)
class ModelTables(Report):
    """The result of `model_tables`, with `tables` by term, and `se` if that was asked for."""

    type: str
    cells: dict[str, TermCells]
    grand_mean: float | None
    se: pd.Series | None

    @property
    def tables(self) -> dict[str, Any]:
        grand = {} if self.grand_mean is None else {"Grand mean": self.grand_mean}
        return grand | {label: cells.labelled() for label, cells in self.cells.items()}

    def parts(self) -> list[Part]:
        lines = [f"Tables of {self.type}"]
        if self.grand_mean is not None:
            lines += ["Grand mean", *vector_lines([""], [format_number(self.grand_mean)])]
        is_balanced = all(cells.is_balanced for cells in self.cells.values())
        for label, cells in self.cells.items():
            lines += ["", f" {label} ", *_table_lines(cells, with_counts=not is_balanced)]
        if self.se is None:
            return ["\n".join(lines)]
        lines += ["", f"Standard errors {'of effects' if self.type == 'effects' else 'for differences of means'}"]
        counts = [str(cells.counts[0]) for cells in self.cells.values()]
        columns = zip(format_numbers(self.se.tolist(), 4), counts, strict=True)
        return ["\n".join(lines), Cells(["", "replic."], list(self.cells), list(columns))]


def _table_lines(cells: TermCells, with_counts: bool) -> list[str]:
    """One factor as a row, two as a matrix, and more as a matrix for each cell of the rest."""
    (first, rows), *others = cells.levels.items()
    if not others and with_counts:
        return numeric_matrix_lines(["", "rep"], rows, [cells.values, cells.counts], 4)
    values = cells.values
    if with_counts:
        values, rows = np.column_stack([values, cells.counts]).ravel(), tuple(x for row in rows for x in (row, "rep"))
    texts = format_numbers(zap_small(values.tolist(), 4), na="")
    if not others:
        return [first, *vector_lines(rows, texts)]
    (second, columns), *rest = others
    slices = np.reshape(texts, (-1, len(columns), len(rows))).tolist()
    titles = [""]
    for name, levels in rest:
        titles = [f"{title}, {name} = {level}" for level in levels for title in titles]
    lines = []
    for title, part in zip(titles, slices, strict=True):
        matrix = matrix_lines(rows, columns, part, right=False, row_title=first, column_title=second)
        lines += [f", {title}", "", *matrix, ""] if rest else matrix
    return lines
