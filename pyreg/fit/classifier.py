"""What naive Bayes and nearest neighbours share: a class as the response, and rows that keep their factors' levels."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Integers
from pyreg.base.errors import ArgumentError, DataError, DataWarning, LimitError, warn
from pyreg.design.frame import Frame, evaluate_frame, keep_levels
from pyreg.design.inputs import Inputs
from pyreg.fit.call import CallLine
from pyreg.fit.model import FormulaModel
from pyreg.language.terms import Formula
from pyreg.values.convert import as_factor, is_missing, take
from pyreg.values.kinds import Factor, Text

MOST_CLASSES = 1000


class Classifier(FormulaModel):
    """`codes` are the rows' positions in `classes`, and `counts` the number of rows in each class."""

    plumbing = "classes_at codes counts"
    classes: tuple[str, ...]

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        super().__init__(frame, call, **options)
        response = frame.response if isinstance(frame.response, Factor) else as_factor(frame.response)
        if len(response.levels) > MOST_CLASSES:
            raise LimitError(f"the response has {len(response.levels):,} different values; a classifier needs classes")
        self.classes, self.codes = response.levels, response.codes
        self.counts = np.bincount(self.codes, minlength=len(self.classes))
        if np.count_nonzero(self.counts) < 2:
            raise DataError(f"the rows should hold two or more of the response's classes, {quoted(self.classes)}")

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Self:
        """Rows that lack only a predictor stay, and so do a factor's unused levels."""
        inputs.need_memory("a classifier")
        terms = inputs.terms()
        if terms.offsets or not terms.terms:
            raise ArgumentError("a classifier's formula needs at least one predictor, and takes no offset")
        frame = evaluate_frame(inputs, terms, inputs.environment())
        if (unknown := is_missing(frame.response)).any():
            warn(f"{unknown.sum()} row(s) with no class were left out", DataWarning)
            rows = np.flatnonzero(~unknown)
            values = {label: take(value, rows) for label, value in frame.values.items()}
            positions = rows if frame.positions is None else frame.positions[rows]
            frame = replace(frame, values=values, rows=len(rows), positions=positions, omitted=int(unknown.sum()))
        if not frame.rows:
            raise DataError("there are no rows to learn from")
        for label in {label for term in terms.terms for label in term}:
            if isinstance(value := frame.values[label], Text):
                frame.values[label] = keep_levels(value, np.unique(value.codes[value.codes >= 0]), label)
        return cls(frame, call, **options)

    def update(self, formula: str | Formula | None = None, **changes: Any) -> Self:
        """Fit again with a changed formula or other settings."""
        if fixed := sorted(changes.keys() & {"x", "y", "train", "test", "type"}):
            raise ArgumentError(f"update() cannot change {quoted(fixed)}; make a new model instead")
        return super().update(formula, **changes)

    def refit_rows(self, positions: Integers) -> Self:
        return self.build(self.rows_at(positions), self.call, **self.options)

    def classes_at(self, frame: Frame, codes: Integers) -> pd.Series:
        """Predicted classes under the rows' labels."""
        return frame.label(pd.Categorical.from_codes(codes, list(self.classes), validate=False))
