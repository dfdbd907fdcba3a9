"""What linear and quadratic discriminants share: normal classes with priors, and their predictions."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_flag, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, LimitError, warn
from pyreg.design.frame import Frame
from pyreg.design.from_columns import RESPONSE, as_columns, formula_or_columns
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine, argument_spellings
from pyreg.fit.classifier import MOST_CLASSES
from pyreg.fit.model import FormulaModel, likeliest
from pyreg.fit.structures.classification import Classification
from pyreg.language.syntax import Name
from pyreg.report.markup import Part
from pyreg.report.rounded import number_cells
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix
from pyreg.values.convert import as_factor, as_numbers, to_value
from pyreg.values.kinds import Factor


class Discriminant(FormulaModel):
    """A subclass gives `distances`: minus twice each class's log density, up to a constant for each row."""

    plumbing = "distances left_out_distances requested"
    classes: tuple[str, ...]

    def __init__(self, frame: Frame, call: CallLine, prior: Any, **options: Any) -> None:
        super().__init__(frame, call, prior=prior, **options)
        response = frame.response if isinstance(frame.response, Factor) else as_factor(frame.response)
        if len(response.levels) > MOST_CLASSES:
            raise LimitError(f"the response has {len(response.levels):,} different values; a classifier needs classes")
        if frame.terms.offsets or not frame.terms.terms:
            raise ArgumentError("a classifier's formula needs at least one predictor, and takes no offset")
        counts = np.bincount(response.codes, minlength=len(response.levels))
        self.classes = tuple(level for level, count in zip(response.levels, counts, strict=True) if count)
        if len(self.classes) < 2:
            raise DataError(f"the rows should hold two or more classes, but all are {quoted(self.classes)}")
        if not counts.all():
            warn(f"empty groups are left out: {quoted(np.array(response.levels)[counts == 0].tolist())}", DataWarning)
        self._codes, self._counts = (np.cumsum(counts > 0) - 1)[response.codes], counts[counts > 0]
        self.N, self._prior = frame.rows, self._counts / frame.rows
        self._prior = self._checked_prior(prior)
        self._names = self.design.names[int(self.design.intercept) :]
        if frame.terms.response == RESPONSE:
            self._names = [name.replace("`", "") for name in self._names]
        sums = [np.bincount(self._codes, column) for column in self._matrix(frame).T]
        self._means = np.column_stack(sums) / self._counts[:, None]

    @classmethod
    def requested(cls, function: str, given: dict[str, Any], defaults: dict[str, Any]) -> Any:
        """The fit, or with `CV` its leave-one-out classes, from the arguments of `lda` or `qda`."""
        if given["formula"] is not None and given["x"] is not None:
            raise ArgumentError("give either formula= or x=; the data go in data=")
        spelt, first = argument_spellings(function, given, defaults), given["formula"] or given["x"]
        rows = {name: given[name] for name in ("subset", "na_action")}
        inputs = formula_or_columns(first, given["grouping"], given["data"], str, **rows)
        rest = {name: spelt[name] for name in given if name not in ("x", "grouping", "formula", "data")}
        if inputs.formula.lhs == Name(RESPONSE):
            call = DiscriminantCall(function, {"x": spelt["x"], "grouping": spelt["grouping"], **rest})
        else:
            data = spelt["grouping"] or spelt["data"]
            call = DiscriminantCall(function, {"formula": inputs.formula, "data": data, **rest})
        fit = cls.build(inputs, call, **{name: given[name] for name in ("prior", "tol") if name in given})
        return fit._classified(fit.frame, fit.left_out_distances(), fit._prior) if given["CV"] else fit

    def update(self, formula: Any = None, **changes: Any) -> Any:
        """Fit again with a changed formula or other settings."""
        leaves_out = check_flag("CV", changes.pop("CV", False))
        if fixed := sorted(changes.keys() & {"x", "grouping"}):
            raise ArgumentError(f"update() cannot change {quoted(fixed)}; make a new model instead")
        fit = super().update(formula, **changes)
        fit.call = DiscriminantCall(fit.call.function, fit.call.arguments)
        return fit._classified(fit.frame, fit.left_out_distances(), fit._prior) if leaves_out else fit

    def distances(self, x: Floats) -> Floats:
        raise NotImplementedError

    def left_out_distances(self) -> Floats:
        """`distances` of each fitted row under the fit to all the others."""
        raise NotImplementedError

    def _checked_prior(self, prior: Any) -> Floats:
        if prior is None:
            return self._prior
        values = as_numbers(to_value(prior, "prior"), "prior")
        if len(values) != len(self.classes) or not ((values >= 0).all() and round(values.sum(), 5) == 1):
            raise ArgumentError(f"prior= should be a probability for each of {quoted(self.classes)}, with a sum of 1")
        if isinstance(prior, pd.Series) and set(prior.index) == set(self.classes):
            return prior[list(self.classes)].to_numpy(float, copy=True)
        return values.copy()

    def _matrix(self, frame: Frame) -> Floats:
        x = matrix_of(frame, self.design)[:, int(self.design.intercept) :]
        return x if frame.incomplete is None else np.where(self._is_incomplete(frame)[:, None], np.nan, x)

    @staticmethod
    def _is_incomplete(frame: Frame) -> Any:
        mask = np.zeros(frame.rows, bool)
        mask[frame.incomplete] = True
        return mask

    def _classified(self, frame: Frame, distances: Floats, prior: Floats) -> Classification:
        table = frame.label(_posterior(distances, prior), self.classes, frame is self.frame)
        return Classification(likeliest(table), RMatrix(table))

    def frame_on(self, newdata: Any, with_response: bool = False) -> Frame:
        if isinstance(newdata, np.ndarray) and self.terms.response == RESPONSE:
            rows = np.atleast_2d(newdata)
            if rows.shape[1] != len(self._names):
                raise DataError(f"newdata has {rows.shape[1]} columns, but the fit has {len(self._names)}")
            newdata = as_columns(rows, lambda j: self._names[j - 1], "newdata")
        return super().frame_on(newdata, with_response)

    def expected(self, newdata: Any = None) -> Floats:
        return _posterior(self.distances(self._matrix(self.frame_on(newdata))), self._prior)

    @property
    def prior(self) -> pd.Series:
        return PrintedSeries(self._prior, index=list(self.classes), copy=True)

    @property
    def counts(self) -> pd.Series:
        return PrintedSeries(self._counts, index=list(self.classes), copy=True)

    @property
    def means(self) -> pd.DataFrame:
        return RMatrix(self._means, list(self.classes), self._names, copy=True)

    @property
    def lev(self) -> list[str]:
        return list(self.classes)

    def parts(self) -> list[Part]:
        means = number_cells(self.classes, self._names, self._means)
        return [f"Call:\n{self.call}\n\nPrior probabilities of groups:\n{self.prior}\n\nGroup means:", means]


class DiscriminantCall(CallLine):
    """MASS leaves the first argument unnamed."""

    def __repr__(self) -> str:
        return super().__repr__().replace(f"({next(iter(self.arguments))} = ", "(", 1)


def _posterior(distances: Floats, prior: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log(prior) - distances / 2
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
