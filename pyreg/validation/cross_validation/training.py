"""The caret package's `train`, for linear and generalised linear models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, withheld_warnings
from pyreg.design.coding import INTERCEPT
from pyreg.design.frame import build_frame
from pyreg.design.inputs import gather
from pyreg.design.matrices import model_matrix
from pyreg.distributions.random.indices import sample_positions
from pyreg.distributions.random.stream import STREAM
from pyreg.language.syntax import variable_names
from pyreg.models.glm.fit import glm
from pyreg.models.lm.fit import lm
from pyreg.report.arrays import as_printed
from pyreg.report.base import Report
from pyreg.report.layout import matrix_lines
from pyreg.report.numbers import format_number
from pyreg.report.tables import RFrame
from pyreg.validation.cross_validation.strata import createFolds, numbered
from pyreg.validation.metrics.class_statistics import postResample
from pyreg.values.convert import as_factor

_OUTCOME = ".outcome"


@dataclass(frozen=True)
class TrainControl:
    """How `train` resamples."""

    method: str
    number: int
    repeats: int

    def title(self) -> str:
        return {
            "boot": f"Bootstrapped ({self.number} reps)",
            "cv": f"Cross-Validated ({self.number} fold)",
            "repeatedcv": f"Cross-Validated ({self.number} fold, repeated {self.repeats} times)",
            "LOOCV": "Leave-One-Out Cross-Validation",
        }[self.method]

    def training_rows(self, y: Any) -> dict[str, Integers]:
        count = len(y)
        if self.method == "boot":
            return {
                name: np.sort(sample_positions(count, count, True, None)) for name in numbered("Resample", self.number)
            }
        ends = ["." + name for name in numbered("Rep", self.repeats)] if self.method == "repeatedcv" else [""]
        k = count if self.method == "LOOCV" else self.number
        return {
            name + end: np.asarray(rows) - 1
            for end in ends
            for name, rows in createFolds(y, k, returnTrain=True).items()
        }


@checked
def trainControl(method: str = "boot", number: int | None = None, repeats: int | None = None) -> TrainControl:
    """Resampling for `train`: "boot" (25 times), "cv" (10 folds), "repeatedcv" with its `repeats`, or "LOOCV".

    >>> trainControl("cv").number
    10
    """
    method = match_option("method", method, ("boot", "cv", "repeatedcv", "LOOCV"))
    if (repeats is not None and method != "repeatedcv") or (number is not None and method == "LOOCV"):
        raise ArgumentError(f"{'number' if repeats is None else 'repeats'}= has no meaning for method={method!r}")
    number = (25 if method == "boot" else 10) if number is None else check_count("number", number, 2)
    return TrainControl(method, number, 1 if repeats is None else check_count("repeats", repeats))


@checked
def train(
    form: Any,
    data: Any,
    method: str,
    *,
    trControl: TrainControl | None = None,
    family: Any = None,
    na_action: Any = "na.fail",
) -> "Trained":
    """Fit by the `method` "lm" or "glm", and score that by resampling; after `set_seed`, on caret's very resamples.

    A response of two classes gets a binomial glm. `cross_validate` serves every other model.

    >>> set_seed(1)
    >>> train("mpg ~ wt + hp", data("mtcars"), "lm", trControl=trainControl("cv", 5)).results["RMSE"].round(3).item()
    2.624
    """
    method, control = match_option("method", method, ("lm", "glm")), trainControl() if trControl is None else trControl
    if not isinstance(control, TrainControl):
        raise ArgumentError("trControl= should come from trainControl()")
    frame = build_frame(gather(form, data, na_action=na_action))
    frame.inputs.need_memory("train()")
    if frame.terms.response is None or not frame.terms.intercept or frame.terms.offsets:
        raise ArgumentError("train() takes a formula with a response and an intercept, and no offset")
    y: Any = frame.response
    if not (isinstance(y, np.ndarray) and y.dtype.kind != "b"):
        classes = as_factor(y)
        if method == "lm" or len(classes.levels) != 2:
            raise DataError('the response should be numbers or, with method="glm", two classes')
        y, family = pd.Categorical.from_codes(classes.codes, list(classes.levels)), family or "binomial"
    if method == "lm" and family is not None:
        raise ArgumentError('family= goes with method="glm"')
    return Trained(form, data, y, control, na_action, {} if method == "lm" else {"family": family or "gaussian"})


class Trained(Report):
    """`results` has the mean scores, `resample` each resample's, and `finalModel` is the fit to all the rows."""

    def __init__(self, form: Any, data: Any, y: Any, control: TrainControl, na_action: Any, options: Any) -> None:
        model: Any = glm if options else lm
        self._fit, self._y, self.control = model(form, data=data, na_action=na_action, **options), y, control
        # As in caret, the columns are made once, so a resample that lacks a level still has its column.
        x = pd.DataFrame(model_matrix(self._fit))
        dat = x.drop(columns=INTERCEPT).assign(**{_OUTCOME: y})
        self.finalModel = model(".outcome ~ .", data=dat, **options)
        with STREAM.borrowed(int(sample_positions(2**31 - 1, 1, False, None)[0]) + 1):
            self._rows = control.training_rows(y)
        # caret draws a seed for each fit, and leaves the stream at the last.
        STREAM.seed(int(sample_positions(10**6, len(self._rows) + 1, False, None)[-1]) + 1)
        matrix, tests, means = x.to_numpy(), [], []
        for rows in self._rows.values():
            with withheld_warnings():
                fit = model(".outcome ~ .", data=dat.iloc[rows].reset_index(drop=True), **options)
            tests.append(np.setdiff1d(np.arange(len(y)), rows))
            eta = matrix[tests[-1]] @ np.nan_to_num(fit.estimates)
            means.append(fit.family.linkinv(eta) if options else eta)
        self.resample = None
        if control.method == "LOOCV":
            self._scores, spreads = self._scored(np.concatenate(means), np.concatenate(tests)), {}
        else:
            table = pd.DataFrame(list(map(self._scored, means, tests)), index=range(1, len(tests) + 1))
            self._scores, spreads = table.mean().to_dict(), table.std().add_suffix("SD").to_dict()
            self.resample = RFrame(table.assign(Resample=list(self._rows)))
        tuning = {"parameter": "none"} if options else {"intercept": True}
        self.results = RFrame(tuning | self._scores | spreads, index=[1])

    def _scored(self, means: Floats, rows: Integers) -> dict[str, float]:
        return postResample(self._decided(means), self._y[rows]).to_dict() if len(rows) else {}

    def _decided(self, means: Any) -> Any:
        if not isinstance(self._y, pd.Categorical):
            return means
        codes = np.where(np.isnan(means), -1, means >= 0.5)
        return as_printed(pd.Categorical.from_codes(codes, self._y.categories))

    def predict(self, newdata: Any = None, type: str = "raw") -> Any:
        """The predicted numbers or classes ("raw"), or each class's probability ("prob")."""
        means = self._fit.predict(newdata, type="response")
        if match_option("type", type, ("raw", "prob")) == "raw":
            return self._decided(means)
        if not isinstance(self._y, pd.Categorical):
            raise ArgumentError('type="prob" is for a response of classes')
        return RFrame(np.column_stack([1 - means, means]), means.index, list(self._y.categories))

    def summary(self) -> Any:
        return self.finalModel.summary()

    def lines(self) -> list[str]:
        terms, is_linear = self._fit.terms, self._fit.family is None
        count = len({name for label in terms.predictors() for name in variable_names(terms.variables[label])})
        width, sizes = len(str(rows := self._fit.frame.data_rows)), [str(len(each)) for each in self._rows.values()]
        lines = ["Linear Regression " if is_linear else "Generalized Linear Model ", "", f"{rows} samples"]
        lines.append(f"{count:>{width}} predictor")
        if isinstance(self._y, pd.Categorical):
            lines.append(f"{2:>{width}} classes: '{self._y.categories[0]}', '{self._y.categories[1]}' ")
        lines += ["", "No pre-processing", f"Resampling: {self.control.title()} "]
        lines += [f"Summary of sample sizes: {', '.join(sizes[:6] + ['...'] * (len(sizes) > 5))} "]
        cells = [[format_number(score)] for score in self._scores.values()]
        lines += ["Resampling results:", "", *matrix_lines([""], self._scores, cells, right=False, gap=2), ""]
        return lines + ["Tuning parameter 'intercept' was held constant at a value of TRUE"] * is_linear
