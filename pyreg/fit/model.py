"""What every model can do, which is all that cross-validation and metrics ask of one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import did_you_mean
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.design.coding import Design, check_contrast_names
from pyreg.design.frame import Frame, build_frame
from pyreg.design.inputs import INPUT_ARGUMENTS, Inputs
from pyreg.design.matrices import frame_as_pandas
from pyreg.design.new_rows import frame_for, in_levels
from pyreg.design.tables import snapshot
from pyreg.fit.call import HOLD_R_CODE, Call, argument_spellings
from pyreg.language.evaluate import is_rowwise
from pyreg.language.terms import Formula, Terms, expand_terms, update_formula
from pyreg.report.fits import PartedReport
from pyreg.values.convert import as_numbers


class Model(PartedReport):
    """A fitted model. Positions count its own rows from 0; a classifier has `classes`.

    With two classes, `event` is the one whose probability the model is said to predict.
    """

    call: Call
    classes: tuple[str, ...] | None = None

    @property
    def event(self) -> str | None:
        return self.classes[1] if self.classes is not None and len(self.classes) == 2 else None

    def observed(self, newdata: Any = None) -> pd.Series:
        """The response on the fitted rows or on `newdata`: numbers, or for a classifier a categorical of `classes`."""
        raise NotImplementedError

    def expected(self, newdata: Any = None) -> Floats:
        """Predictions on the scale of `observed`; for a classifier, a column of probabilities for each class."""
        raise NotImplementedError

    def rows_at(self, positions: Integers) -> Any:
        """Some of the fitted rows, in a form that `observed` and `expected` of a refit take as `newdata`."""
        raise NotImplementedError

    def refit_rows(self, positions: Integers) -> "Model":
        """The same model with everything, transforms and searches too, learned anew from those rows alone."""
        raise NotImplementedError


class FormulaModel(Model):
    """A model made from a formula. A subclass is constructed as `cls(frame, call, **options)`, and fits itself then."""

    design: Design
    # How `step` chose this model, to be repeated on other rows.
    search: Callable[[Integers], Model] | None = None

    def __init__(self, frame: Frame, call: Call, **options: Any) -> None:
        self.frame, self.call = frame, call
        self.options = options | {name: snapshot(options[name]) for name in options.keys() & {"start", "control"}}

    @classmethod
    def build(cls, inputs: Inputs, call: Call, **options: Any) -> Self:
        with inputs.checked_once():
            frame = build_frame(inputs)
            check_contrast_names(inputs.contrasts, frame.terms)
            return cls.class_for(frame)(frame, call, **options)

    @classmethod
    def class_for(cls, frame: Frame) -> Any:
        """The class that fits this frame, where a function such as `lm` has more than one."""
        return cls

    @property
    def terms(self) -> Terms:
        return self.frame.terms

    @property
    def formula(self) -> Formula:
        return self.frame.terms.formula()

    @property
    def xlevels(self) -> dict[str, list[str]]:
        return {label: list(levels) for label, levels in self.design.levels.items()}

    @property
    def model(self) -> pd.DataFrame:
        """The model frame: the formula's variables on the rows used."""
        return frame_as_pandas(self.frame)

    def update(self, formula: str | Formula | None = None, **changes: Any) -> Self:
        """Fit again with a changed formula, in which `.` is the old side, or with other arguments."""
        for name in changes:
            if name not in self.call.arguments:
                near = did_you_mean(name, self.call.arguments)
                raise ArgumentError(f"{self.call.function}() has no argument {name!r} to update{near}")
        spellings = argument_spellings("update", {"object": None, **changes}, {})
        spellings = {name: spellings[name] for name in changes}
        code = [text for text in (formula, *map(changes.get, HOLD_R_CODE)) if isinstance(text, str)]
        if formula is not None:
            changes["formula"] = spellings["formula"] = update_formula(self.formula, formula)
        inputs = self.frame.inputs.releasing(code, self.frame.data_rows)
        inputs = inputs.changed(**{name: changes[name] for name in changes if name in INPUT_ARGUMENTS})
        if "contrasts" not in changes:
            inputs = _without_stale_contrasts(inputs)
        options = self.options | {name: value for name, value in changes.items() if name not in INPUT_ARGUMENTS}
        return self.build(inputs, self.call.changed(spellings), **options)

    def refit(self, formula: Formula, rows_of: Frame | None = None, **options: Any) -> Self:
        """Another formula on the same rows as this fit, or as `rows_of`; new variables may still drop some."""
        frame = rows_of or self.frame
        required = (*frame.inputs.required, *frame.terms.variables.values()) if frame.omitted else ()
        inputs = replace(frame.inputs, formula=formula, required=required).capturing()
        options = self.options | dict.fromkeys(self.options.keys() & {"start"}) | options
        with inputs.checked_once():
            return type(self)(build_frame(inputs), self.call.changed({"formula": formula}), **options)

    def rows_at(self, positions: Integers) -> Inputs:
        for label, node in self.terms.variables.items():
            if "[" in label and not is_rowwise(node):
                raise UnsupportedError(f"{label} picks rows by position, so the rows cannot be split; make it a column")
        return self.frame.inputs_at(positions)

    def refit_rows(self, positions: Integers) -> Model:
        if self.search is not None:
            return self.search(positions)
        return type(self)(build_frame(self.rows_at(positions)), self.call, **self.options)

    def frame_on(self, newdata: Any, with_response: bool = False) -> Frame:
        """The fit's own frame, or one for `newdata`."""
        return self.frame if newdata is None else frame_for(newdata, self.frame, self.design, with_response)

    def observed(self, newdata: Any = None) -> pd.Series:
        frame = self.frame_on(newdata, with_response=True)
        if self.classes is None:
            return frame.label(as_numbers(frame.response, f"the response {frame.terms.response!r}").copy())
        return frame.label(pd.Categorical.from_codes(self.class_codes(frame), list(self.classes)))

    def class_codes(self, frame: Frame) -> Integers:
        """Each row's position in `classes`, or -1 where the response is missing."""
        assert self.classes is not None
        return np.asarray(in_levels(str(frame.terms.response), frame.response, self.classes).codes)


def _without_stale_contrasts(inputs: Inputs) -> Inputs:
    if not inputs.contrasts:
        return inputs
    variables = expand_terms(inputs.formula, None if inputs.table is None else inputs.table.names).variables
    return replace(
        inputs, contrasts={label: coding for label, coding in inputs.contrasts.items() if label in variables}
    )
