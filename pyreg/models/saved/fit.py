"""A fit that was read from a file. It has the numbers and the printed text of the original, and none of its rows."""

from collections.abc import Callable, Sequence
from math import inf, log
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, UnsupportedError, needs_memory
from pyreg.design.frame import Frame
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasLikelihood
from pyreg.fit.estimates import Estimates, LogLik, Parm, delta_method, wald_quantile
from pyreg.fit.model import likeliest
from pyreg.fit.prediction import Prediction
from pyreg.fit.response import transform_of
from pyreg.fit.rules import Rule
from pyreg.fit.structures.classification import Classification
from pyreg.language.terms import Formula, Terms
from pyreg.models.fit import Fit
from pyreg.models.saved import predicting
from pyreg.models.saved.archive import DAMAGE, as_path, damaged, unpack
from pyreg.models.saved.rows import recipe_for
from pyreg.models.saved.rule_schema import load_rule
from pyreg.models.saved.schema import Document, load_parts, load_recipe, load_table
from pyreg.report.base import Report
from pyreg.report.markup import Part
from pyreg.report.series import RColumn
from pyreg.report.tables import RMatrix
from pyreg.values.convert import is_dask

SUMMARY_NUMBERS = ("sigma", "r_squared", "adj_r_squared", "dispersion")


@checked
def read_fit(path: Any) -> "SavedFit":
    """The fit that `write_fit` saved. Reading runs no code; a damaged, oversized or newer file is refused.

    >>> import os, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_fit(lm("mpg ~ wt", data("mtcars")), os.path.join(folder, "cars.fit"))
    ...     saved = read_fit(os.path.join(folder, "cars.fit"))
    >>> predict(saved, {"wt": [3]}).round(2).tolist()
    [21.25]
    """
    path = as_path(path)
    name = repr(str(path))
    if not path.is_file():
        raise DataError(f"there is no file {name}")
    try:
        return SavedFit(unpack(path, name))
    except (*DAMAGE, OSError) as error:
        raise damaged(name, error) from None


class SavedSummary(Report):
    """The summary as it printed, with its `coefficients` and such numbers as `sigma` and `r_squared`."""

    def __init__(self, stored: Document) -> None:
        self._text, self._parts = stored["text"], load_parts(stored)
        vars(self).update({name: stored["numbers"][name] for name in SUMMARY_NUMBERS if name in stored["numbers"]})
        if stored["coefficients"] is not None:
            self.coefficients = self.coef = load_table(stored["coefficients"])

    def lines(self) -> list[str]:
        return list(self._text.split("\n"))

    def parts(self) -> Sequence[Part]:
        return self._parts


class _NoRows:
    """A frame that is not at hand, as a partitioned one is not. Whatever else is asked of it is refused."""

    partitioned = True

    def __init__(self, refuse: Callable[[], NoReturn]) -> None:
        self._refuse = refuse

    def __getattr__(self, name: str) -> NoReturn:
        self._refuse()


class SavedFit(Fit, HasLikelihood):
    """What `read_fit` returns. It predicts, prints and gives Wald tests; a verb that needs rows says so."""

    plumbing = "document rule offered on_scale is_saved"
    is_saved = True

    def __init__(self, document: Document) -> None:
        self.document, self.offered, self._numbers = document, document["predict"], document["numbers"]
        self.call = CallLine(document["function"], dict(document["arguments"]))
        self.recipe = load_recipe(document["recipe"])
        self.rule = load_rule(document["rule"], self.recipe.variables)
        self.classes, self.family_name = document["classes"] and tuple(document["classes"]), document["family"]
        self._printed, self._summary = load_parts(document["printed"]), SavedSummary(document["summary"])
        self._coefficients, self._wald = load_table(document["coefficients"]), document["estimates"]
        self._fits = {name: SavedFit(part) for name, part in document["parts"].items()}
        self.covariance_note = document["covariance_note"]
        if self._wald is not None:
            self.coefficient_names, self.estimates = self._wald["names"], self._wald["values"]
            self.parameter_names, self.parameters = self._wald["parameter_names"], self._wald["parameters"]
            self.wald_df, count = self._wald["df"], len(self.parameter_names)
            self.wald_test = self._wald["test"]  # type: ignore[misc]
            self.tests_all_parameters = self._wald.get("tests_all", False)  # type: ignore[misc]
            if self._wald["covariance"].shape != (count, count) or len(self.estimates) != len(self.coefficient_names):
                raise ValueError("the estimates do not match their names")

    def lacks(self, what: str) -> UnsupportedError:
        return UnsupportedError(
            f"a saved fit from {self.kind}() does not have {what}; it holds no rows, so fit the model again for that"
        )

    def _needs_rows(self, *args: Any, **options: Any) -> NoReturn:
        raise UnsupportedError(
            f"this needs the rows that {self.kind}() was fitted to, and a saved fit holds no rows; fit the model again"
        )

    source = property(_needs_rows)
    update = anova = plot = step = residuals_of = fitted_of = _needs_rows

    @property
    def frame(self) -> Any:
        return _NoRows(self._needs_rows)

    def _part(self, name: str, what: str) -> Any:
        if self._wald is None:
            raise self.lacks(what)
        return self._wald[name]

    def __getattr__(self, name: str) -> Any:
        if name in ("estimates", "wald_df"):
            raise self.lacks("a covariance of its coefficients")
        raise AttributeError(f"a saved fit has no field {name!r}")

    def __getitem__(self, name: str) -> "SavedFit":
        if name not in self._fits:
            raise ArgumentError(f"{name!r} is not a part of the fit; it has {quoted(self._fits) or 'none'}")
        return self._fits[name]

    @property
    def design(self) -> Any:
        """Its columns are those of the coefficients, or else no term can be tested."""
        designs = [predictor.design for predictor in self.rule.predictors.values()]
        if not designs or designs[0].names != self._part("names", "terms to test"):
            raise self.lacks("a coefficient for each column of a model matrix")
        return designs[0]

    @property
    def terms(self) -> Terms:
        return self.recipe.terms

    @property
    def formula(self) -> Formula:
        return self.terms.written

    @property
    def xlevels(self) -> dict[str, list[str]]:
        return {label: list(v.levels) for label, v in self.recipe.variables.items() if v.levels is not None}

    def lines(self) -> list[str]:
        return list(self.document["printed"]["text"].split("\n"))

    def parts(self) -> Sequence[Part]:
        return self._printed

    def summary(self, *args: Any, **options: Any) -> SavedSummary:
        """The summary as it printed when the fit was saved."""
        if args or options:
            raise self.lacks("options for its summary")
        return self._summary

    @property
    def coefficients(self) -> Any:
        if self._coefficients is None:
            raise self.lacks("a table of coefficients for each group; fixef() has the fixed effects")
        return self._coefficients.copy()

    def parameter_covariance(self) -> Floats:
        return np.array(self._part("covariance", "a covariance of its coefficients"))

    def covariance(self) -> Floats:
        known, kept = self.parameter_covariance(), np.flatnonzero(~np.isnan(self.estimates))
        whole = np.full((len(self.estimates),) * 2, np.nan)
        whole[np.ix_(kept, kept)] = known[: len(kept), : len(kept)]
        return whole

    @checked
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance of the coefficients; `complete=False` leaves out the aliased."""
        return super().vcov(complete and len(self._part("parameters", "a covariance")) <= len(self.estimates))

    def wald_estimates(self) -> Estimates:
        errors = np.sqrt(self.covariance().diagonal())
        return Estimates(self.coefficient_names, self.estimates, errors, self._wald["coefficient_df"])

    def confint(self, parm: Parm = None, level: float = 0.95) -> Any:
        """Wald intervals, if those are what the original gave."""
        if self._part("profiled", "intervals for its coefficients"):
            raise self.lacks("a likelihood to profile (confint_default() gives Wald intervals)")
        estimates = self.wald_estimates()
        estimates = estimates._replace(df=inf) if self._wald.get("normal_intervals") else estimates
        shown = self._wald.get("shown")
        return (estimates if shown is None else estimates.at(shown)).intervals(parm, level)

    def _number(self, name: str) -> Any:
        if name not in self._numbers:
            raise self.lacks(f"a {name}")
        return self._numbers[name]

    def nobs(self) -> int:
        return int(self._number("nobs"))

    def sigma(self) -> float:
        return float(self._number("sigma"))

    @property
    def deviance(self) -> float:
        return float(self._number("deviance"))

    @property
    def df_residual(self) -> Any:
        return self._number("df_residual")

    def logLik(self) -> LogLik:
        return LogLik(*self._number("logLik"))

    def AIC(self, k: float = 2) -> float:
        likelihood = self.logLik()
        return -2 * likelihood + k * self._numbers.get("AIC_df", likelihood.df)

    def BIC(self) -> float:
        return self.AIC(log(self.logLik().nobs))

    def measures(self) -> dict[str, float]:
        return dict(self.document["measures"])

    def frame_on(self, newdata: Any, with_response: bool = False, rule: Rule | None = None) -> Frame:
        if self.rule.form == "none":
            raise UnsupportedError(f"this fit from {self.kind}() did not predict new rows, so neither does this")
        if newdata is None:
            raise ArgumentError("a saved fit holds no rows, so give the rows to predict for as newdata=")
        if isinstance(newdata, Frame):
            return newdata
        names = self.recipe.columns
        if self.document["from_matrix"] and isinstance(newdata, np.ndarray):
            if newdata.ndim != 2 or newdata.shape[1] != len(names):
                raise DataError(f"newdata should be a matrix of {len(names)} columns, but has shape {newdata.shape}")
            newdata = dict(zip(names, newdata.T, strict=True))
        if is_dask(newdata):
            needs_memory("a saved fit's predict()")
        recipe = recipe_for(self.recipe, list((rule or self.rule).predictors.values()), self.rule.predictors.values())
        return recipe.frame_for(newdata, with_response)

    def observed(self, newdata: Any = None) -> pd.Series:
        if self.document.get("censored"):
            raise self.lacks("errors to score, as its response is censored")
        return super().observed(newdata)

    def expected(self, newdata: Any = None) -> Floats:
        rule = predicting.tuned(self.rule, self.rule.tuning and self.rule.tuning.expected)
        mean = self._single(predicting.response(predicting.allowing_new_levels(rule), self.frame_on(newdata)))
        return np.column_stack([1 - mean, mean]) if self.classes is not None and mean.ndim == 1 else mean

    def _single(self, values: Floats) -> Floats:
        return values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values

    @checked
    def predict(
        self,
        newdata: Any = None,
        type: str | None = None,
        *,
        interval: str = "none",
        level: float = 0.95,
        se_fit: bool = False,
        **options: Any,
    ) -> Any:
        """Predictions for `newdata`, with the original's default `type`, its intervals, and options such as `s=`."""
        types = self.offered["types"]
        if self.rule.form == "none":
            self.frame_on(newdata)
        if type is None and self.offered["default"] is None:
            raise ArgumentError(
                f"the original's default prediction was not saved; give type= as one of {quoted(types)}"
            )
        if type is not None and not any(name.startswith(type) for name in types):
            raise self.lacks(f"predictions of type {type!r}, but only {quoted(types) or 'its default'}")
        scale = self.offered["default"] if type is None else types[match_option("type", type, list(types))]
        interval = match_option("interval", interval, ("none", "confidence", "prediction"))
        if level != 0.95 and interval == "none":
            raise ArgumentError('level= is that of an interval; add interval="confidence"')
        rule = predicting.with_options(self.rule, scale, options)
        if scale == "original" and interval == "prediction" and not se_fit and (back := transform_of(self.formula.lhs)):
            frame = self.frame_on(newdata)
            limits = back.inverse(self.predict(frame, interval=interval, level=level).to_numpy()[:, 1:])[0]
            return frame.label(np.column_stack([self.on_scale(self.rule, frame, scale), limits]), ["fit", "lwr", "upr"])
        with_errors = ("link", "response") if rule.form == "link" else self.offered.get("scales", ["response"])
        for asked in [interval] * (interval != "none") + ["se_fit"] * se_fit:
            if asked not in self.offered["errors"] or scale not in with_errors:
                raise self.lacks("standard errors for predictions" if asked == "se_fit" else f"these {asked} intervals")
        frame = self.frame_on(newdata, rule=rule)
        return self.on_scale(rule, frame, scale, interval, check_probability("level", level), se_fit)

    def on_scale(
        self, rule: Rule, frame: Frame, scale: str, interval: str = "none", level: float = 0.95, se_fit: bool = False
    ) -> Any:
        with np.errstate(all="ignore"):
            if interval != "none" or se_fit:
                return self._with_errors(rule, frame, scale, interval, level, se_fit)
            if scale in rule.expressions:
                return _labelled(rule, frame, scale, predicting.evaluated(rule, scale, frame))
            values = (predicting.linear_predictor if scale == "link" else predicting.response)(rule, frame)
        values = self._single(values) if rule.tuning else values
        if scale in ("link", "response") and (values.ndim == 1 or rule.columns):
            return frame.label(values, rule.columns if values.ndim == 2 else None)
        if values.ndim == 2 and rule.form == "link":
            raise ArgumentError("classes are predicted for one value of the tuning argument at a time")
        if scale == "event":
            return frame.label(values if values.ndim == 1 else values[:, 1])
        table = frame.label(np.column_stack([1 - values, values]) if values.ndim == 1 else values, self.classes)
        if scale == "discriminant":
            scores = frame.label(rule.predictors["scores"].values(frame), rule.columns)
            return Classification(likeliest(table), RMatrix(table), RMatrix(scores))
        return likeliest(table) if scale == "class" else table

    def _with_errors(self, rule: Rule, frame: Frame, scale: str, interval: str, level: float, se_fit: bool) -> Any:
        noise = self.offered["noise"]
        if rule.form == "expression":

            def curve(parameters: Floats) -> Floats:
                return predicting.evaluated(predicting.at_parameters(rule, parameters), scale, frame)

            eta, slopes = delta_method(curve, self.parameters, self.parameter_covariance())
            variances = (slopes**2).sum(axis=-1)
        else:
            eta, variances = (
                predicting.linear_predictor(rule, frame),
                next(iter(rule.predictors.values())).variances(frame),
            )
        link = predicting.link_of(rule if scale == "response" else Rule())
        values, slope = link.inverse(eta)
        predicted = _labelled(rule, frame, scale, values)
        if interval != "none":
            half = wald_quantile(level, self.wald_df) * np.sqrt(variances + (noise if interval == "prediction" else 0))
            limits = np.sort([link.inverse(eta - half)[0], link.inverse(eta + half)[0]], axis=0)
            predicted = frame.label(np.column_stack([values, *limits]), self.offered["interval_columns"])
        if not se_fit:
            return predicted
        df = self.wald_df if self.wald_df < inf and self.family_name is None else None
        errors = _labelled(rule, frame, scale, np.sqrt(variances) * np.abs(slope))
        return Prediction(predicted, errors, df, noise and noise**0.5)


def _labelled(rule: Rule, frame: Frame, scale: str, values: Floats) -> Any:
    """As in R, counts head their columns, and quantiles do not."""
    if scale not in rule.across:
        return frame.label(values)
    argument, points = rule.across[scale]
    if argument != "p":
        return frame.label(values, [f"{point:.0f}" for point in points])
    if len(points) == 1:
        return frame.label(values[:, 0])
    index = frame.label(values[:, 0]).index
    return RColumn(values[0], pd.RangeIndex(1, len(points) + 1)) if len(values) == 1 else RMatrix(values, index)
