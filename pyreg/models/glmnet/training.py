"""The rows that a penalised model is fitted to, from a matrix or a formula, and new rows encoded the same way."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, DataWarning, LimitError, needs_memory, warn
from pyreg.base.labels import same_order
from pyreg.design.coding import Design, build_design
from pyreg.design.encoding import Encoder
from pyreg.design.frame import Frame, argument_value, build_frame
from pyreg.design.inputs import Inputs, gather
from pyreg.design.recipe import Recipe
from pyreg.design.sources import matrix_of
from pyreg.design.tables import row_labels
from pyreg.language.terms import Formula
from pyreg.models.glmnet.partitions import MOST_CELLS, fold_moments
from pyreg.models.glmnet.solver.folds import fit_paths, fit_paths_from
from pyreg.models.glmnet.solver.path import Observations, Path, PathSettings
from pyreg.values.convert import as_factor, as_numbers, is_missing, length, take, to_value
from pyreg.values.kinds import Factor, Matrix, Text, Value

_FEW_IN_A_CLASS = 8


class NewRows(NamedTuple):
    """Rows to predict for; a missing value is NaN."""

    x: Floats
    offset: Floats | None
    labels: pd.Index


@dataclass(frozen=True)
class Training:
    """A fit's own copy of its data. `frame` and `design` are those of its formula, if it has one."""

    family: str
    x: Floats
    names: list[str]
    labels: pd.Index
    response: Value
    weights: Floats | None
    offset: Floats | None
    named: bool = True
    frame: Frame | None = None
    design: Design | None = None
    response_name: Any = None
    # For a Dask frame: all of it, while the fields above hold only a small sample.
    partitioned: Any = None

    @property
    def rows(self) -> int:
        return len(self.x) if self.partitioned is None else self.partitioned.rows

    @cached_property
    def recipe(self) -> Recipe | None:
        return None if self.frame is None or self.design is None else Recipe.of(self.frame, self.design)

    def fit_path(self, settings: PathSettings) -> Path:
        if self.partitioned is None or self.design is None:
            return fit_paths(self.sample, settings)[0]
        return fit_paths_from(fold_moments(self.partitioned, self.design, 1), settings)[0]

    def need_rows(self) -> None:
        if self.partitioned is not None:
            needs_memory()

    @property
    def sample(self) -> Observations:
        """The numbers to fit."""
        return self._coded[0]

    @property
    def classes(self) -> tuple[str, ...] | None:
        """The two classes of a binomial response, of which the second is the event."""
        return self._coded[1]

    @cached_property
    def _coded(self) -> tuple[Observations, tuple[str, ...] | None]:
        weights = np.ones(len(self.x)) if self.weights is None else self.weights
        if (weights < 0).any() or not weights.any():
            raise DataError("weights cannot be negative, or all zero")
        classes = None
        if self.family == "binomial":
            y, trials, classes = _proportions(self.response)
            weights = weights * trials
        elif isinstance(self.response, Factor | Text):
            raise DataError(f'y is a factor or text ({quoted(self.response.levels, 4)}); use family="binomial"')
        else:
            y = as_numbers(self.response, "y")
        if self.family == "poisson" and y.min() < 0:
            raise DataError(f'y has the negative value {y.min():g}, but family="poisson" needs counts')
        self._check_finite(y)
        return Observations(self.x, y, weights, np.zeros(len(y)) if self.offset is None else self.offset), classes

    def _check_finite(self, y: Floats) -> None:
        with np.errstate(all="ignore"):
            finite = np.isfinite(np.append(np.einsum("ij,ij->j", self.x, self.x), y @ y))
        if finite.all():
            return
        column = int(finite.argmin())
        if column == len(self.names):
            raise DataError("y has values too large to square; rescale it")
        name, faults = self.names[column], ~np.isfinite(self.x[:, column])
        if not faults.any():
            raise DataError(f"the column {name!r} has values too large to square; rescale it")
        raise DataError(
            f"x has a missing or infinite value in column {name!r}, row {self.labels[faults.argmax()]}; "
            "drop such rows, or give a formula, which drops incomplete rows itself"
        )

    def take(self, positions: Integers) -> "Training":
        """Some of the rows. A formula's transforms and levels are learned again from them."""
        if self.frame is not None:
            return _from_inputs(self.rows_at(positions), self.family)
        weights, offset = (None if each is None else each[positions] for each in (self.weights, self.offset))
        x, labels, response = self.x[positions], self.labels[positions], take(self.response, positions)
        return replace(self, x=x, labels=labels, response=response, weights=weights, offset=offset)

    def rows_at(self, positions: Integers) -> Any:
        """Some of the rows, as `new_rows` and `observed` take them."""
        self.need_rows()
        return self.take(positions) if self.frame is None else self.frame.inputs_at(positions)

    def observed(self, new: Any) -> tuple[Value, pd.Index]:
        """The response in `new`, or in these rows if that is None, and the rows' labels."""
        if new is None or isinstance(new, Training):
            self.need_rows()
            return (new or self).response, (new or self).labels
        if self.recipe is not None:
            frame = self.recipe.frame_for(new, with_response=True)
            return frame.response, frame.labels
        if not isinstance(new, pd.DataFrame) or self.response_name not in new.columns:
            wanted = "a column named as y was" if self.response_name is None else f"the column {self.response_name!r}"
            raise DataError(
                f"to score a fit from a matrix, newdata should be a frame with the columns of x and {wanted}"
            )
        return to_value(new[self.response_name], "y"), new.index

    def new_rows(self, new: Any, newoffset: Any) -> NewRows:
        """`new` is a table for a formula, and otherwise a matrix with the fitted columns."""
        if isinstance(new, Training):
            new.need_rows()
            return NewRows(new.x, new.offset, new.labels)
        if self.recipe is not None and self.design is not None:
            if newoffset is not None:
                raise ArgumentError("newoffset= is for a fit from a matrix; a formula finds its offset() in newdata")
            frame = self.recipe.frame_for(new)
            return NewRows(_encoded(frame, self.design), frame.offset, frame.labels)
        if (newoffset is None) != (self.offset is None):
            raise ArgumentError(
                "the fit has no offset" if self.offset is None else "the fit has an offset; give newoffset="
            )
        x, labels = self._new_matrix(new)
        same_order([("newx", new), ("newoffset", newoffset)])
        return NewRows(x, _per_row("newoffset", newoffset, len(x)), labels)

    def _new_matrix(self, new: Any) -> tuple[Floats, pd.Index]:
        if isinstance(new, pd.Series) and len(self.names) > 1:
            new = new.to_frame().T.infer_objects()
        if isinstance(new, pd.DataFrame) and self.named and (names := list(map(str, new.columns))) != self.names:
            if set(self.names) <= set(names):
                places = {name: j for j, name in enumerate(names)}
                new = new.iloc[:, [places[name] for name in self.names]]
            elif len(names) == len(self.names) and not isinstance(new.columns, pd.RangeIndex):
                absent = quoted((name for name in self.names if name not in names), 4)
                warn(f"newx has no column {absent}, so its columns are matched by position", DataWarning)
        x = _matrix("newx", new, copy=False)[0]
        x = x.T if np.ndim(new) == 1 and len(self.names) > 1 else x
        if x.shape[1] != len(self.names):
            raise DataError(f"newx has {x.shape[1]} columns, but the fit has {len(self.names)}: {quoted(self.names)}")
        return x, row_labels(new.index if isinstance(new, pd.DataFrame | pd.Series) else None, len(x))


def read_training(x: Any, y: Any, data: Any, family: str, weights: Any, offset: Any) -> Training:
    """Read a matrix and a response, or a formula and its data."""
    if isinstance(x, str | Formula):
        if y is not None and data is not None:
            raise ArgumentError("with a formula, the response goes on the left of '~' and not in y=")
        return _from_inputs(gather(x, y if data is None else data, weights=weights, offset=offset), family)
    if y is None or data is not None:
        raise ArgumentError("give a matrix and a response, as in glmnet(x, y), or a formula and data=")
    same_order([("x", x), ("y", y), ("weights", weights), ("offset", offset)])
    if hasattr(x, "toarray"):
        _check_memory(x.shape[0], x.shape[1], x.shape[1], family, ": a sparse x is fitted as dense; use fewer columns")
    matrix, names = _matrix("x", x, copy=True)
    if not matrix.size:
        raise DataError(f"x has {matrix.shape[0]} rows and {matrix.shape[1]} columns, so there is nothing to fit")
    labels = row_labels(x.index if isinstance(x, pd.DataFrame | pd.Series) else None, len(matrix))
    shown = names or [f"V{j + 1}" for j in range(matrix.shape[1])]
    response, name = _complete("y", to_value(y, "y"), len(matrix)), y.name if isinstance(y, pd.Series) else None
    weights, offset = _per_row("weights", weights, len(matrix)), _per_row("offset", offset, len(matrix))
    return Training(family, matrix, shown, labels, response, weights, offset, names is not None, response_name=name)


def _check_memory(rows: int, width: int, dummies: int, family: str, cause: str) -> None:
    """Refuse a small input that becomes a huge matrix. A solver that works from the rows holds two more copies."""
    copies = 1 if family == "gaussian" and rows > width else 3
    if dummies and copies * rows * dummies + 10 * min(rows, width) ** 2 > MOST_CELLS:
        raise LimitError(f"{rows:,} rows by {width:,} columns are too many for glmnet to hold in memory{cause}")


def _from_inputs(inputs: Inputs, family: str) -> Training:
    whole = build_frame(inputs)
    frame, design = whole.sample, build_design(whole)
    if whole.partitioned:
        frame.ranges = whole.ranges
        if family != "gaussian":
            needs_memory()
    if not (names := design.names[design.intercept :]):
        raise DataError("the formula has no predictors to penalise")
    dummies = len(design.names) - len(Encoder(design).stored)
    _check_memory(frame.rows, len(names), dummies, family, design.cause_of_width())
    x = _encoded(frame, design)
    training = Training(
        family, x, names, frame.labels, frame.response, frame.weights, frame.offset, True, frame, design
    )
    return replace(training, partitioned=whole) if whole.partitioned else training


def _encoded(frame: Frame, design: Design) -> Floats:
    x = matrix_of(frame, design)[:, int(design.intercept) :]
    if frame.incomplete is not None:
        x[frame.incomplete] = np.nan
    return x


def _matrix(name: str, x: Any, copy: bool) -> tuple[Floats, list[str] | None]:
    if hasattr(x, "toarray"):
        return x.astype(float).toarray(), None
    if isinstance(x, pd.DataFrame):
        names = None if isinstance(x.columns, pd.RangeIndex) else list(map(str, x.columns))
        if others := [
            str(column) for column, dtype in zip(x.columns, x.dtypes, strict=True) if dtype.kind not in "fiub"
        ]:
            raise DataError(
                f"{name} should hold only numbers, unlike {quoted(others)}; use a formula or model_matrix()"
            )
        return x.to_numpy(dtype=float, copy=copy, na_value=np.nan), names
    if isinstance(x, list | tuple) and x and np.ndim(x[0]):
        if len({np.size(row) for row in x}) > 1:
            raise DataError(f"the rows of {name} differ in length")
        x = np.array(x)
    value = to_value(x, name)
    if not isinstance(value, Matrix):
        value = Matrix(as_numbers(value, name)[:, None])
    return np.array(value.values, copy=copy or None), list(value.names) if value.names else None


def _complete(name: str, value: Value, rows: int) -> Value:
    """A copy of `value`, which must have a finite entry for each row."""
    if length(value) != rows:
        raise DataError(f"{name} has {length(value)} values, but the matrix has {rows} rows")
    numbers = value.values if isinstance(value, Matrix) else value
    if is_missing(value).any() or (isinstance(numbers, np.ndarray) and np.isinf(numbers).any()):
        raise DataError(f"{name} has missing or infinite values; drop those rows, from the matrix too")
    return take(value, np.arange(rows))


def _per_row(name: str, value: Any, rows: int) -> Floats | None:
    """Weights or an offset beside a matrix: an array, or R code over the caller's variables."""
    if value is None:
        return None
    inputs = gather("~ 1", offset=value) if isinstance(value, str) else None
    value = to_value(value, name) if inputs is None else argument_value(inputs.offset, inputs, inputs.environment())
    return as_numbers(_complete(name, value, rows), name)


def _proportions(response: Value) -> tuple[Floats, Any, tuple[str, ...]]:
    """The share of the second class in each row, the number of trials, and the classes."""
    if isinstance(response, Matrix) and response.values.shape[1] > 1:
        counts = response.values
        if counts.shape[1] != 2 or (counts < 0).any():
            raise DataError(
                "a binomial y in columns should have two, of counts or proportions; the second is the event"
            )
        trials = counts.sum(axis=1)
        return counts[:, 1] / np.where(trials > 0, trials, 1.0), trials, response.names or ("1", "2")
    factor = as_factor(response)
    if len(factor.levels) != 2:
        raise DataError(
            f'family="binomial" needs two classes, but y has {len(factor.levels)}: {quoted(factor.levels, 6)}'
        )
    counts = np.bincount(factor.codes)
    rarer = f"the class {factor.levels[counts.argmin()]!r} has only {counts.min()}"
    if counts.min() < 2:
        raise DataError(f"{rarer} row; at least 2 are needed")
    if counts.min() < _FEW_IN_A_CLASS:
        warn(f"{rarer} rows, so the fit is unreliable", DataWarning)
    return factor.codes.astype(float), 1.0, factor.levels
