"""The model frame: each variable of a formula evaluated, on the rows that the fit uses."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, singledispatch
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Booleans, Floats, Integers
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.base.labels import label_index, own_labels, same_labels
from pyreg.design.inputs import Inputs, RowArgument, gather, is_code
from pyreg.design.loans import THREADED_ROWS, LentValues, check_loans
from pyreg.design.spoilt import refuse_spoilt_numbers
from pyreg.design.tables import Table
from pyreg.language.deparse import deparse
from pyreg.language.environment import Environment
from pyreg.language.syntax import Name, Node, variable_names
from pyreg.language.terms import Terms
from pyreg.numerics.threads import ordered_map
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RowMatrix
from pyreg.values.convert import as_numbers, is_missing, length, recode, select_rows, take
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

WEIGHTS, OFFSET = "(weights)", "(offset)"


@dataclass
class Frame:
    """`values` maps the labels of variables, and "(weights)" and "(offset)" if given, to their values.

    `positions` are the rows of the data in use (None for all `data_rows` of them); `omitted` are those that missing
    values took out. `learned` is what transforms such as poly() took from the data.
    """

    inputs: Inputs
    terms: Terms
    values: dict[str, Value]
    rows: int
    data_rows: int
    learned: dict[str, Any]
    positions: Integers | None = None
    chosen: Integers | None = None
    omitted: int = 0
    # For new data, where rows with missing values stay in place.
    incomplete: Booleans | None = field(default=None, repr=False)

    partitioned = False

    def __post_init__(self) -> None:
        table = self.inputs.table
        if table is not None and table.loans and type(self.values) is dict:
            by_array = {id(loan.array): loan for loan in list(table.loans.values())}
            if loans := {label: by_array[id(value)] for label, value in self.values.items() if id(value) in by_array}:
                self.values = LentValues(self.values, loans)  # type: ignore[assignment]

    def values_for_pass(self, labels: Iterable[str]) -> dict[str, Value]:
        """The values, to be read block by block, after one check that those of `labels` have not changed."""
        values: Any = self.values
        if not isinstance(values, LentValues):
            return self.values
        check_loans(values.loans[label] for label in values.loans.keys() & labels)
        return values.data

    @property
    def sample(self) -> "Frame":
        """Enough rows in memory to show each variable's kind and levels: here, all of them."""
        return self

    def without_rows(self) -> "Frame":
        """The kinds and levels of the variables, small enough to send to other processes."""
        table = self.inputs.table
        inputs = replace(self.inputs, table=table and Table({}, list(table.keys), 0), subset=None, weights=None)
        values = {label: take(value, np.arange(0)) for label, value in self.sample.values.items()}
        light = Frame(inputs, self.terms, values, 0, self.data_rows, self.learned)
        light.ranges, light.offset = {}, None
        return light

    @cached_property
    def labels(self) -> pd.Index:
        labels = self.inputs.labels(self.data_rows)
        return labels if self.positions is None else labels[self.positions]

    @property
    def response(self) -> Value:
        if self.terms.response is None:
            raise DataError("the formula needs a response on the left of '~', as in 'y ~ x'")
        return self.values[self.terms.response]

    @cached_property
    def weights(self) -> Floats | None:
        if WEIGHTS not in self.values:
            return None
        weights = as_numbers(self.values[WEIGHTS], "weights")
        self.refuse(weights < 0, "weights cannot be negative", weights)
        return weights

    @cached_property
    def offset(self) -> Floats | None:
        parts = [
            as_numbers(self.values[label], label) for label in (*self.terms.offsets, OFFSET) if label in self.values
        ]
        return sum(parts[1:], parts[0]) if parts else None

    def refuse(self, faulty: Booleans, cause: str, values: Floats | None = None) -> None:
        """Raise if any row is `faulty`, showing the first."""
        if faulty.any():
            first, count = int(faulty.argmax()), int(faulty.sum())
            shown = "" if values is None else f" has {values[first]:g}"
            others = f", and {count - 1} more" if count > 1 else ""
            raise DataError(f"{cause}; see row {self.labels[first]}{shown and ', which' + shown}{others}")

    def label(self, values: Any, columns: Iterable[str] | None = None, pad: bool = False) -> Any:
        """One value, or one row of values, for each row in use, under the data's labels.

        With `pad`, a fit made with na.exclude gets its omitted rows back, as NaN.
        """
        index = self.labels
        if pad and self.omitted and self.inputs.na_action == "na.exclude":
            assert self.positions is not None
            index = self.inputs.labels(self.data_rows)
            chosen = np.arange(self.data_rows) if self.chosen is None else self.chosen
            padded = np.full((len(chosen), *values.shape[1:]), np.nan)
            padded[np.isin(chosen, self.positions)] = values
            values, index = padded, index[chosen]
        if columns is None:
            return PrintedSeries(values, index=index, copy=False)
        return RowMatrix(values, index=index, columns=label_index(columns), copy=False)

    def check_order(self, given: Any, name: str) -> None:
        """Refuse a Series or DataFrame, for the rows in use or for all the data's, that has them in another order."""
        if (own := own_labels(given)) is not None:
            same_labels(own, self.labels if len(own) == self.rows else self.inputs.labels(self.data_rows), name)

    def has_rows_of(self, other: "Frame") -> bool:
        """Whether two frames of equal length hold the same rows, as far as their labels or responses tell."""
        mine, theirs = self.response, other.response
        if isinstance(mine, np.ndarray) and isinstance(theirs, np.ndarray):
            return np.array_equal(mine, theirs) or np.array_equal(np.sort(mine), np.sort(theirs))
        return bool(self.labels.equals(other.labels) or self.labels.isin(other.labels).all())

    def inputs_at(self, rows: Any) -> Inputs:
        """The inputs cut down to some of the rows in use, given as positions from 0."""
        rows = np.asarray(rows)
        return self.inputs.take(rows if self.positions is None else self.positions[rows], self.data_rows)

    def raw_value(self, name: str) -> Value | None:
        """A variable of the data as it is before any transform, on the rows in use; None unless it has one per row."""
        try:
            value = self.inputs.evaluate(Name(name), self.inputs.environment(self.learned))
        except DataError:
            return None
        if length(value) != self.data_rows:
            return None
        return value if self.positions is None else take(value, self.positions)

    @cached_property
    def predictor_names(self) -> list[str]:
        """The variables, such as x in log(x), that the terms and offsets are computed from."""
        nodes = [self.terms.variables[label] for label in (*self.terms.predictors(), *self.terms.all_offsets())]
        nodes += [self.inputs.offset] if is_code(self.inputs.offset) else []
        return list(dict.fromkeys(name for node in nodes for name in variable_names(node)))

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The least and greatest value of each numeric variable that a term is computed from."""
        in_terms = {name for label in self.terms.predictors() for name in variable_names(self.terms.variables[label])}
        values = {name: self.raw_value(name) for name in self.predictor_names if name in in_terms}
        return {
            name: (float(np.fmin.reduce(value)), float(np.fmax.reduce(value)))
            for name, value in values.items()
            if isinstance(value, np.ndarray)
        }


def build_frame(inputs: Inputs, terms: Terms | None = None) -> Frame:
    """Evaluate on all rows, as R does; then subset, drop incomplete rows, and drop the levels left unused.

    A model that brings its own `terms` reads the values in its own way, so it gets none on loan.
    """
    return frame_in(inputs.table, inputs, terms or inputs.terms(), terms is None)


@singledispatch
def frame_in(table: Table | None, inputs: Inputs, terms: Terms, streamed: bool) -> Frame:
    """A table that is not in memory registers its own way."""
    with inputs.checked_once():
        frame = complete_rows(evaluate_frame(inputs, terms, inputs.environment(), streamed))
    if not frame.rows:
        raise DataError(_why_no_rows(frame))
    values = frame.values_for_pass(())
    for label in labels_in_use(terms):
        value = values[label]
        if isinstance(value, Text | Factor):
            used = np.bincount(value.codes, minlength=len(value.levels)).nonzero()[0]
            frame.values[label] = keep_levels(value, used, label)
    return frame


def labels_in_use(terms: Terms) -> dict[str, None]:
    """The response and the variables of the terms, without those that occur only in removed terms."""
    return dict.fromkeys(terms.predictors() if terms.response is None else (terms.response, *terms.predictors()))


def evaluate_frame(inputs: Inputs, terms: Terms, env: Environment, streamed: bool = False) -> Frame:
    """Every variable on the rows that `subset` chooses, missing values and all.

    If the predictors are to be `streamed` by a source, those that are bare columns of a large frame are not copied.
    """
    if inputs.table is not None and inputs.table.shared:
        nodes = terms.variables.items()
        bare = {label: x.id for label, x in nodes if streamed and isinstance(x, Name) and label != terms.response}
        others = [*(node for label, node in nodes if label not in bare), *inputs.code()[1:]]
        inputs.table.lend(bare.values(), {name for node in others for name in variable_names(node)})
    values = {label: inputs.evaluate(node, env) for label, node in terms.variables.items()}
    values |= {f"({deparse(node)})": inputs.evaluate(node, env) for node in inputs.required}
    for label, argument in ((WEIGHTS, inputs.weights), (OFFSET, inputs.offset)):
        if argument is not None:
            values[label] = argument_value(argument, inputs, env)
    rows = _common_length(values, inputs)
    frame = Frame(inputs, terms, values, rows, rows, env.learned)
    if inputs.subset is not None:
        frame.chosen = _chosen_rows(inputs, env, rows)
        frame = keep_rows(frame, frame.chosen)
    return frame


def argument_value(argument: RowArgument, inputs: Inputs, env: Environment) -> Value:
    return inputs.evaluate(argument, env) if is_code(argument) else argument  # type: ignore[return-value]


def complete_rows(frame: Frame) -> Frame:
    """Without the rows that have a missing value. An infinite value is an error."""
    loans = getattr(frame.values, "loans", {})
    values = [item for item in frame.values_for_pass(loans).items() if not (item[0] in loans and loans[item[0]].finite)]
    clean = ordered_map(_is_clean, values) if frame.rows > THREADED_ROWS else map(_is_clean, values)
    suspects = [label for (label, _), is_clean in zip(values, clean, strict=True) if not is_clean]
    if not suspects:
        return frame
    missing = np.zeros(frame.rows, bool)
    for label in suspects:
        absent = is_missing(frame.values[label])
        if frame.inputs.na_action == "na.fail":
            frame.refuse(absent, f'{label!r} has missing values, which na_action="na.fail" forbids')
        missing |= absent
    if missing.all():
        return replace(frame, rows=0, omitted=frame.rows)
    if missing.any():
        frame = replace(keep_rows(frame, np.flatnonzero(~missing)), omitted=int(missing.sum()))
    for label in suspects:
        value = frame.values[label]
        if isinstance(value, np.ndarray | Matrix) and not _is_clean((label, value)) and _is_used(label, frame.terms):
            infinite = np.isinf(value.values if isinstance(value, Matrix) else value[:, None]).sum(axis=1) > 0
            hint = " (the log of zero is)" if "log" in label else ""
            frame.refuse(infinite, f"{label!r} has infinite values{hint}, which cannot be fitted")
    return frame


def keep_levels(value: Text | Factor, used: Integers, label: str) -> Factor:
    """`value` as a factor with only the `used` levels."""
    if isinstance(value, Text):
        refuse_spoilt_numbers([value.levels[code] for code in used], label)
        value = Factor(value.codes, value.levels)
    if len(used) == len(value.levels):
        return value
    if value.contrasts is not None:
        warn(
            f"the contrasts of {label!r} were dropped, as some of its levels have no rows; use droplevels() first",
            DataWarning,
        )
        value = replace(value, contrasts=None)
    new_codes = np.full(len(value.levels), -1)
    new_codes[used] = np.arange(len(used))
    return replace(value, codes=recode(value.codes, new_codes), levels=tuple(value.levels[code] for code in used))


def _is_used(label: str, terms: Terms) -> bool:
    return label in (WEIGHTS, OFFSET, *terms.all_offsets()) or label in labels_in_use(terms)


def _is_clean(item: tuple[str, Value]) -> bool:
    """Whether nothing is missing or infinite. One sum tells, with no mask the size of the column."""
    value = item[1]
    if isinstance(value, Logical | Text | Factor):
        return not len(value.codes) or value.codes.min() >= 0
    numbers = value.values.ravel("K") if isinstance(value, Matrix) else value
    return isfinite(np.einsum("i->", numbers))


def keep_rows(frame: Frame, rows: Integers) -> Frame:
    values = list(frame.values.values())
    taken = (ordered_map if frame.rows > THREADED_ROWS else map)(lambda value: take(value, rows), values)
    positions = rows if frame.positions is None else frame.positions[rows]
    return replace(frame, values=dict(zip(frame.values, taken, strict=True)), rows=len(rows), positions=positions)


def _common_length(values: dict[str, Value], inputs: Inputs) -> int:
    if not values:
        return 0 if inputs.table is None else inputs.table.rows or 0
    lengths = {label: length(value) for label, value in values.items()}
    first, rows = next(iter(lengths.items()))
    for label, count in lengths.items():
        if count != rows:
            name = {WEIGHTS: "weights=", OFFSET: "offset="}.get(label, repr(label))
            raise DataError(f"variable lengths differ: {name} has {count} values, but {first!r} has {rows}")
    return rows


def _chosen_rows(inputs: Inputs, env: Environment, rows: int) -> Integers:
    subset = argument_value(inputs.subset, inputs, env)
    if not is_code(inputs.subset) and length(subset) != rows:
        raise DataError(f"subset= has {length(subset)} values, but the data have {rows} rows")
    return select_rows(subset, rows, inputs.labels(rows))


def _why_no_rows(frame: Frame) -> str:
    if not frame.data_rows:
        return "the data have no rows"
    if not frame.omitted:
        return "subset= keeps no rows"
    empty = [label for label, value in frame.values.items() if is_missing(value).all()]
    if empty:
        return f"no rows are left to fit: every value of {quoted(empty)} is missing"
    gappy = [label for label, value in frame.values.items() if is_missing(value).any()]
    return f"no rows are left to fit: each has a missing value in one of {quoted(gappy)}"


def evaluate_variables(formula: Any, data: Any = None, **arguments: Any) -> dict[str, Value]:
    """The variables of a formula by label, the response first, on the complete rows."""
    return build_frame(gather(formula, data, **arguments)).values


def subset_rows(data: Any, subset: Any) -> Integers:
    """The positions, from 0, of the rows of `data` that R code or a boolean mask picks."""
    inputs = gather("~ 1", data, subset=subset)
    assert inputs.table is not None
    return _chosen_rows(inputs, inputs.environment(), inputs.table.rows or len(inputs.table.to_pandas()))


def evaluate_on_rows(frame: Frame, node: Node, what: str) -> Value:
    """Any R expression on the rows that a fit uses, such as a cluster or a grouping variable."""
    inputs = frame.inputs.capturing(node)
    value = inputs.evaluate(node, inputs.environment())
    if length(value) != frame.data_rows:
        raise DataError(f"{what} has {length(value)} values, but the data have {frame.data_rows} rows")
    return value if frame.positions is None else take(value, frame.positions)
