"""The base of every model, with the verbs that need nothing but its predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, defaults_of, did_you_mean, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.design.coding import Design, build_design, check_contrast_names
from pyreg.design.frame import WEIGHTS, Frame, build_frame
from pyreg.design.inputs import INPUT_ARGUMENTS, Inputs, gather
from pyreg.design.matrices import frame_as_pandas
from pyreg.design.recipe import Recipe, in_levels
from pyreg.design.sources import FrameSource, Outcome, open_source
from pyreg.design.tables import snapshot
from pyreg.fit.call import HOLD_R_CODE, CallLine, argument_spellings, function_of, record_call
from pyreg.fit.estimates import Estimates
from pyreg.fit.response import predict_original
from pyreg.language.evaluate import is_rowwise
from pyreg.language.terms import ORDINARY, Formula, Grammar, Terms, update_formula
from pyreg.report.arrays import as_printed
from pyreg.report.base import Report
from pyreg.report.markup import Part
from pyreg.report.series import RColumn
from pyreg.report.tables import RowMatrix
from pyreg.values.convert import as_numbers

M = TypeVar("M", bound="Model")

# What verbs ask of a model, and tab completion leaves out. A model adds its own as `plumbing`.
_PLUMBING = """build called class_for grammar streams plumbing gives options search lacks frame design recipe source
    frame_on source_on observed expected expected_with_gaps rows_at refit refit_rows class_codes limits_on fitted_of
    residuals_of residual_type lines parts family_name measures shown_estimates is_weighted weights_or_ones event
    has_density kind response_key likelihood_kind tests_all_parameters heads_tests_with_response
    covariance_note need_own_covariance"""


def described(thing: Any) -> str:
    """What a message calls the thing that a function was given."""
    if isinstance(thing, Model):
        return f"a fit from {function_of(thing)}()"
    has_call = isinstance(thing, Report) and isinstance(getattr(thing, "call", None), CallLine)
    return f"this result of {function_of(thing)}()" if has_call else f"a {type_name(thing)}"


def need(thing: Any, capability: type[M], verb: str) -> M:
    """`thing`, if it is a model with the `capability`."""
    if isinstance(thing, capability):
        return thing
    what = f"{capability.gives}, which {verb}() needs"
    raise thing.lacks(what) if isinstance(thing, Model) else Model.lacks(thing, f"{what}; give it a fit, such as lm's")


class Model(Report):
    """A fitted model. Positions count its own rows from 0; a classifier has `classes`.

    With two classes, `event` is the one whose probability the model is said to predict.
    """

    # What a refusal says is missing, for each capability.
    gives: ClassVar[str] = "predictions"
    plumbing: ClassVar[str] = _PLUMBING
    call: CallLine
    classes: tuple[str, ...] | None = None
    # Both are None for a fit from a matrix.
    frame: Any = None
    design: Any = None
    family_name: str | None = None
    # Only likelihoods of one kind can be compared.
    likelihood_kind: str = "full"
    # Where R's `coeftest` and `Anova` treat a model in their own way.
    tests_all_parameters: ClassVar[bool] = False
    heads_tests_with_response: ClassVar[bool] = True
    # A sentence that says which covariance `robust` has put in place of the fit's own.
    covariance_note: str | None = None

    def __dir__(self) -> list[str]:
        hidden = {name for kind in type(self).__mro__ for name in vars(kind).get("plumbing", "").split()}
        return [name for name in super().__dir__() if name not in hidden]

    def lacks(self: Any, what: str) -> UnsupportedError:
        """The one wording of a verb's refusal."""
        return UnsupportedError(f"{described(self)} does not have {what}")

    def need_own_covariance(self, what: str) -> None:
        """Refuse a result that would ignore the covariance that `robust` gave."""
        if self.covariance_note is not None:
            raise self.lacks(f"{what}, once robust() has replaced its covariance; use waldtest() or emmeans()")

    @property
    def event(self) -> str | None:
        return self.classes[1] if self.classes is not None and len(self.classes) == 2 else None

    def observed(self, newdata: Any = None) -> pd.Series:
        """The response on the fitted rows or on `newdata`: numbers, or for a classifier a categorical of `classes`."""
        raise self.lacks("one response to score")

    def response_key(self) -> pd.Series:
        """A value for each fitted row, by which `compare` tells that fits model the same thing."""
        return self.observed()

    def expected(self, newdata: Any = None) -> Floats:
        """Predictions on the scale of `observed`; for a classifier, a column of probabilities for each class."""
        raise self.lacks("one prediction for each row")

    def expected_with_gaps(self, newdata: Any) -> Floats:
        """`expected`, where a model that refuses incomplete rows gives NaN for them."""
        return self.expected(newdata)

    def limits_on(self, newdata: Any, interval: str, level: float) -> tuple[Floats, Floats] | None:
        """The limits of a "confidence" or "prediction" interval about `expected`, if the model can give them."""
        return None

    def rows_at(self, positions: Integers) -> Any:
        """Some of the fitted rows, in a form that `observed` and `expected` of a refit take as `newdata`."""
        raise self.lacks("a way to be fitted again")

    def refit_rows(self, positions: Integers) -> "Model":
        """The same model with everything, transforms and searches too, learned anew from those rows alone."""
        raise self.lacks("a way to be fitted again")

    def weights_or_ones(self) -> Floats:
        """The prior weights of the fitted rows."""
        raise self.lacks("weights")

    @property
    def is_weighted(self) -> bool:
        return WEIGHTS in self.frame.sample.values

    @property
    def kind(self) -> str:
        """Such as "lm" or "glm poisson"."""
        return function_of(self)

    def measures(self) -> dict[str, float]:
        """What `compare` shows of the fit: any of "n", "R2", "adj_R2", "RSE", "AIC" and "BIC"."""
        return {}

    def shown_estimates(self) -> Estimates | None:
        """The coefficients that `compare` shows."""
        return None

    def parts(self) -> Sequence[Part]:
        return [f"\nCall:\n{self.call}\n"]


class FormulaModel(Model):
    """A model made from a formula. A subclass is constructed as `cls(frame, call, **options)`, and fits itself then.

    It gives `expected`, or inherits that from a capability.
    """

    gives = "a formula"
    frame: Frame
    grammar: ClassVar[Grammar] = ORDINARY
    # Whether it reads its rows only through `source`, and so can be fitted to a Dask frame.
    streams: ClassVar[bool] = False
    # The type that the field `residuals` holds.
    residual_type: ClassVar[str | None] = None
    # How `step` chose this model, to be repeated on other rows.
    search: Callable[[Integers], Model] | None = None

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        self.frame, self.call = frame, call
        self.options = options | {name: snapshot(options[name]) for name in options.keys() & {"start", "control"}}

    @classmethod
    def called(cls, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Self:
        """The fit that the user asked `function` for, given its `locals()`. What is not an input is an option."""
        defaults = defaults_of(function)
        given = {name: arguments[name] for name in defaults}
        inputs = gather(grammar=cls.grammar, **{name: given[name] for name in given if name in INPUT_ARGUMENTS})
        call = record_call(function.__name__, given | {"formula": inputs.formula}, defaults)
        return cls.build(inputs, call, **{name: given[name] for name in given if name not in INPUT_ARGUMENTS})

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Self:
        if not cls.streams:
            inputs.need_memory(f"{call.function.replace('.', '_')}()")
        with inputs.checked_once():
            frame = build_frame(inputs)
            check_contrast_names(inputs.contrasts, frame.terms)
            return cls.class_for(frame)(frame, call, **options)

    @classmethod
    def class_for(cls, frame: Frame) -> Any:
        """The class that fits this frame, where a function such as `lm` has more than one."""
        return cls

    @cached_property
    def design(self) -> Design:
        return build_design(self.frame)

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe.of(self.frame, self.design)

    @cached_property
    def source(self) -> FrameSource:
        """The blocks of the model matrix."""
        return open_source(self.frame, self.design, _weights_and_offset)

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
        if newdata is None or isinstance(newdata, Frame):
            return newdata or self.frame
        return self.recipe.frame_for(newdata, with_response)

    def source_on(self, newdata: Any) -> FrameSource:
        """The fit's own rows, or those of `newdata` under the fit's coding."""
        return self.source if newdata is None else self.source.on(self.frame_on(newdata))

    def observed(self, newdata: Any = None) -> pd.Series:
        frame = self.frame_on(newdata, with_response=True)
        if self.classes is None:
            return frame.label(as_numbers(frame.response, f"the response {frame.terms.response!r}").copy())
        return frame.label(pd.Categorical.from_codes(self.class_codes(frame), list(self.classes)))

    def class_codes(self, frame: Frame) -> Integers:
        """Each row's position in `classes`, or -1 where the response is missing."""
        assert self.classes is not None
        return np.asarray(in_levels(str(frame.terms.response), frame.response, self.classes).codes)

    def weights_or_ones(self) -> Floats:
        return np.ones(self.frame.rows) if self.frame.weights is None else self.frame.weights.copy()

    @property
    def weights(self) -> pd.Series | None:
        """The prior weights, if any were given."""
        return self.frame.label(self.weights_or_ones()) if self.is_weighted else None

    def fitted_of(self, pad: bool = True) -> Any:
        """With `pad`, the rows that na.exclude took out come back as NaN."""
        return self.frame.label(self.expected(), self.classes, pad)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        if self.classes is not None:
            raise self.lacks("residuals; compare fitted(fit) with the observed categories instead")
        if type not in (None, "response"):
            raise self.lacks(f'residuals of type {type!r}, but only of type "response"')
        return self.frame.label(self.observed().to_numpy() - self.expected(), pad=pad)

    @cached_property
    def _fitted_values(self) -> Any:
        return self.fitted_of(pad=False)

    @cached_property
    def _residuals(self) -> Any:
        return self.residuals_of(self.residual_type, pad=False)

    @property
    def fitted_values(self) -> Any:
        return as_printed(snapshot(self._fitted_values), RowMatrix)

    @property
    def residuals(self) -> Any:
        return as_printed(snapshot(self._residuals), RowMatrix)

    fitted, resid = fitted_values, residuals

    def predict(
        self, newdata: Any = None, type: str | None = None, *, interval: str = "none", level: float = 0.95
    ) -> Any:
        """Predictions of the "response", with an `interval` if asked; for a classifier, the "class" or each "prob"."""
        if type == "original":
            return predict_original(self, newdata, interval, level)
        kinds = ("response",) if self.classes is None else ("class", "prob")
        kind, frame = match_option("type", type or kinds[0], kinds), self.frame_on(newdata)
        values, pad = self.expected(frame), newdata is None
        if (interval := match_option("interval", interval, ("none", "confidence", "prediction"))) != "none":
            limits = None if self.classes else self.limits_on(frame, interval, check_probability("level", level))
            if limits is None:
                raise self.lacks(f"{interval} intervals for predictions")
            return frame.label(np.column_stack([values, *limits]), ["fit", "lwr", "upr"], pad)
        if level != 0.95:
            raise ArgumentError('level= is that of an interval; add interval="confidence"')
        table = frame.label(values, self.classes, pad)
        return likeliest(table) if kind == "class" else table

    def summary(self, *args: Any, **options: Any) -> Any:
        """With nothing more to say, the fit itself."""
        if args or options:
            raise self.lacks("options for its summary")
        return self


def likeliest(table: pd.DataFrame) -> pd.Series:
    """The class whose probability is highest."""
    probabilities = table.to_numpy()
    codes = np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))
    return RColumn(pd.Categorical.from_codes(codes, table.columns), index=table.index)


def _weights_and_offset(frame: Frame) -> Outcome:
    return Outcome(None, frame.weights, frame.offset)


def _without_stale_contrasts(inputs: Inputs) -> Inputs:
    if not inputs.contrasts:
        return inputs
    variables = inputs.terms().variables
    return replace(
        inputs, contrasts={label: coding for label, coding in inputs.contrasts.items() if label in variables}
    )
