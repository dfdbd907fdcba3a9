"""What models of panels share: groups of rows, whose effects are swept out and not given coefficients."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.design.coding import Design
from pyreg.design.frame import Frame
from pyreg.design.sources import FrameSource, Outcome
from pyreg.fit.capabilities import HasLinearPredictor, HasOwnSandwich, Mode
from pyreg.fit.estimates import Estimates
from pyreg.fit.rules import GroupKeys, Linear, Rule, group_effects, link_name
from pyreg.fit.structures.absorption import squared_lengths
from pyreg.language.syntax import Node
from pyreg.language.terms import Formula, Terms
from pyreg.numerics.least_squares import Solution
from pyreg.report.series import PrintedSeries
from pyreg.values.convert import as_factor, strings_of, take
from pyreg.values.kinds import Matrix, Value


def _compact(codes: Integers, span: int) -> tuple[Integers, int]:
    """The same order of codes, with none unused."""
    if span > 4 * len(codes) + 1000:
        distinct, codes = np.unique(codes, return_inverse=True)
        return codes, len(distinct)
    used = np.zeros(span, bool)
    used[codes] = True
    return (codes, span) if used.all() else ((np.cumsum(used) - 1).take(codes), int(used.sum()))


def _codes_of(value: Value) -> tuple[Integers, int]:
    if isinstance(value, Matrix):
        raise DataError("a variable that names groups should be one column, not a matrix")
    if not isinstance(value, np.ndarray):
        codes = value.codes.astype(np.intp, copy=False)
    elif np.abs([value.min(), value.max()]).max() < 1e15 and ((whole := value.astype(np.intp)) == value).all():
        codes = whole
    else:
        codes = pd.factorize(value, sort=True, use_na_sentinel=False)[0]
    codes = codes - least if (least := codes.min()) else codes
    return _compact(codes, int(codes.max()) + 1)


class Grouping:
    """The combinations that some variables take, in R's order. Their labels are spelt only if they are asked for."""

    def __init__(self, name: str, values: Sequence[Value]) -> None:
        self.name, self._values = name, values
        self.codes, self.count = _codes_of(values[0])
        for codes, count in map(_codes_of, values[1:]):
            self.codes, self.count = _compact(self.codes * count + codes, self.count * count)

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.codes)

    @cached_property
    def examples(self) -> Integers:
        """A row of each group."""
        rows = np.empty(self.count, np.intp)
        rows[self.codes] = np.arange(len(self.codes))
        return rows

    @cached_property
    def labels(self) -> pd.Index:
        texts = [strings_of(as_factor(take(value, self.examples))) for value in self._values]
        return pd.Index(["_".join(map(str, parts)) for parts in zip(*texts, strict=True)], dtype=object)

    def codes_on(self, values: Sequence[Value]) -> Integers:
        """The group of each new row, or -1."""
        new = Grouping(self.name, values)
        return self.labels.get_indexer(new.labels)[new.codes]

    def lies_within(self, other: "Grouping") -> bool:
        return self is other or bool((other.codes[self.examples].take(self.codes) == other.codes).all())

    def means(self, columns: Floats) -> Floats:
        return np.array([np.bincount(self.codes, column) for column in columns]) / self.sizes


def grouping_terms(groupings: Sequence[dict[str, Node]], written: Node) -> Terms:
    """A part of a formula, with a term for the variables of each grouping."""
    terms = tuple(map(tuple, groupings))
    variables = {label: node for grouping in groupings for label, node in grouping.items()}
    return Terms(None, variables, terms, tuple(map("^".join, terms)), False, (), Formula(None, written))


def without_intercept(design: Design, rows: int) -> Design:
    """The same contrasts, where the effects stand in for the intercept."""
    return Design(design.variables, design.coded, False, rows)


def stacked(frame: Frame, designs: Sequence[Design], response: Floats) -> Floats:
    """A new array, whose rows are the columns of the designs and then the response."""
    columns, top = np.empty((sum(len(design.names) for design in designs) + 1, frame.rows)), 0
    for design in designs:
        width, start = len(design.names), 0
        source = FrameSource(frame, design, Outcome(), np.zeros(width)).densified()
        for block in source.map(lambda block: block.dense[:-1]):
            columns[top : top + width, start : start + block.shape[1]] = block
            start += block.shape[1]
        top += width
    columns[-1] = response
    if not np.isfinite(squared_lengths(columns)).all():
        raise DataError("a variable is too large for floating point; rescale it")
    return columns


class HasAbsorbedEffects(HasLinearPredictor, HasOwnSandwich):
    """Fitted to transformed columns. The `groupings`, if any, are the terms of the formula's first further part.

    `swept` has each grouping's effects on each column and, last, on the response. Those of the model follow from the
    coefficients, so they move with them in the delta method.
    """

    gives = "absorbed effects"
    plumbing = "groupings swept solution adopt effects_at unscaled_covariance stored_rule"
    groupings: Sequence[Grouping] = ()
    swept: Sequence[Floats] = ()

    @property
    def terms(self) -> Terms:
        """Those that have coefficients."""
        return replace(self.frame.terms, parts=())

    def adopt(self, solution: Solution) -> None:
        self.solution, self.estimates = solution, solution.coefficients.copy()
        self.estimates[solution.aliased] = np.nan

    def unscaled_covariance(self) -> Floats:
        """Of the `parameters`."""
        return self.solution.inverse @ self.solution.inverse.T

    def covariance(self) -> Floats:
        whole = np.full((len(self.estimates),) * 2, np.nan)
        whole[np.ix_(self.solution.kept, self.solution.kept)] = self.parameter_covariance()
        return whole

    def shown_estimates(self) -> Estimates:
        return self.wald_estimates().at(self.solution.kept)

    @property
    def coefficients(self) -> Any:
        """As in R, those that cannot be estimated are left out."""
        return PrintedSeries(self.parameters, index=self.parameter_names, copy=True)

    def column_solution(self) -> Solution:
        return self.solution

    def bread(self) -> Floats:
        return self.frame.rows * self.unscaled_covariance()

    def effects_at(self, parameters: Floats) -> list[Floats]:
        return [swept[-1] - parameters @ swept[self.solution.kept] for swept in self.swept]

    def predictor_on(self, frame: Frame, parameters: Floats) -> Floats:
        eta = super().predictor_on(frame, parameters)
        if not self.groupings or not frame.rows:
            return eta
        terms = self.frame.terms.parts[0].terms
        for grouping, term, effects in zip(self.groupings, terms, self.effects_at(parameters), strict=True):
            is_own = frame is self.frame
            codes = grouping.codes if is_own else grouping.codes_on([frame.values[label] for label in term])
            if unseen := np.count_nonzero(codes < 0):
                warn(f"the fit has no effect of {grouping.name!r} for {unseen} new row(s), which get NaN", DataWarning)
            eta += np.append(effects, np.nan)[codes]
        return eta

    def stored_rule(self) -> Rule | None:
        if not self.groupings:
            return None
        predictors, terms = {"eta": Linear(self.design, self.estimates)}, self.frame.terms.parts[0].terms
        for each, term, effects in zip(self.groupings, terms, self.effects_at(self.parameters), strict=True):
            groups = GroupKeys(each.name, term, each.labels.tolist(), "_", "missing")
            predictors[f"effects{len(predictors)}"] = group_effects(groups, effects)
        return Rule(predictors, link=link_name(self.link))

    def limits_on(self, newdata: Any, interval: str, level: float) -> tuple[Floats, Floats] | None:
        return None if self.groupings else super().limits_on(newdata, interval, level)

    def fixef(self, **options: Any) -> Any:
        raise NotImplementedError

    @property
    def unknown_level(self) -> str | None:
        return "errors for its absorbed effects" if self.groupings else None

    def modes(self) -> dict[str, Mode]:
        if self.unknown_level:
            raise self.lacks(f"{self.unknown_level}, which means need; avg_slopes() does without them")
        return super().modes()

    def refit(self, formula: Formula, rows_of: Frame | None = None, **options: Any) -> Self:
        frame = rows_of or self.frame
        required = (*frame.inputs.required, *frame.terms.variables.values()) if frame.omitted else ()
        inputs = replace(frame.inputs, formula=formula, required=required).capturing()
        return self.build(inputs, self.call.changed({"formula": formula}), **self.options | options)

    def refit_rows(self, positions: Integers) -> Self:
        return self.build(self.rows_at(positions), self.call, **self.options)
