"""Multinomial logistic regression."""

from collections.abc import Sequence
from math import nan
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.base.labels import label_index
from pyreg.design.coding import Design, build_design
from pyreg.design.frame import Frame
from pyreg.design.inputs import Inputs
from pyreg.design.sources import FrameSource, Outcome
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasLikelihood, HasLogits, Mode
from pyreg.fit.categorical import (
    CategoricalFit,
    CategoricalSubmodels,
    deviance_columns,
    refuse_weightless,
    response_factor,
)
from pyreg.fit.estimates import chosen_positions, one_row, tidy_frame
from pyreg.fit.submodels.scores import Submodels
from pyreg.inference.anova.likelihood_ratios import ratio_table
from pyreg.language.terms import Formula
from pyreg.models.fit import Fit
from pyreg.models.multinom.summary import MultinomialSummary
from pyreg.numerics.categorical import Multinomial
from pyreg.numerics.least_squares import unshift
from pyreg.numerics.quasi_newton.stopping_short import Answer, generalised_inverse, search
from pyreg.report.fits import coefficient_vector
from pyreg.report.markup import Part
from pyreg.report.rounded import Slices, number_cells
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import check_digits, shown_digits
from pyreg.report.tables import AnovaTable, RMatrix
from pyreg.values.kinds import Matrix


@checked
def multinom(
    formula: str | Formula,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = None,
    contrasts: dict[str, Any] | None = None,
    Hess: bool = False,
    *,
    maxit: int = 100,
    reltol: float = 1e-8,
    trace: bool | int = True,
) -> "MultinomialFit":
    """Model the log odds of each category against the first. The response is categories, or `cbind()` of counts.

    The search stops at a relative change in deviance below `reltol`, or after `maxit` iterations. The trace
    shows minus the log likelihood at every tenth, or with `trace=2` at each. `Hess=True` keeps `.Hessian`.

    >>> multinom("gear ~ wt", data("mtcars"), trace=False).coef.round(2)
       (Intercept)    wt
    4        11.04 -3.47
    5        10.07 -3.43
    """
    return MultinomialFit.called(multinom, locals())


class _Criterion(float):
    def __new__(cls, fit: HasLikelihood) -> Self:
        return super().__new__(cls, HasLikelihood.AIC(fit))

    def __init__(self, fit: HasLikelihood) -> None:
        self._fit = fit

    def __call__(self, k: float = 2) -> float:
        return HasLikelihood.AIC(self._fit, k)

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)


class MultinomialFit(Fit, CategoricalFit, HasLogits):
    """The result of `multinom`. `coefficients` has a row for each category but the first; with two, it is a Series.

    >>> isinstance(multinom("gear ~ wt", data("mtcars"), trace=False), MultinomialFit)
    True
    """

    plumbing = "by_class has_counts is_binomial"

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        super().__init__(frame, call, **options)
        self.has_counts = _is_counts(frame)
        self.prepare(build_design(frame), options["maxit"], options["reltol"])
        self.is_binomial = len(self.classes) == 2 and not self.has_counts
        names, others, basis = self.design.names, self.classes[1:], self.likelihood.basis
        if not basis.rank:
            raise DataError("the formula has no coefficients to estimate")
        self.coefficient_names = (
            names if self.is_binomial else [f"{level}:{name}" for level in others for name in names]
        )
        # Takes one class's parameters to its coefficients, with NaN for the aliased.
        self._to_raw = np.full(basis.matrix.shape, nan)
        self._to_raw[basis.kept] = unshift(basis.matrix, self.source.shift)[basis.kept]
        self.to_parameters = np.kron(np.eye(len(others)), self._to_raw[basis.kept])
        self.maximise(self.likelihood.start())
        self.estimates = (self._own.reshape(len(others), -1) @ self._to_raw.T).ravel()
        self.df_residual = _counted_rows(frame) * len(others) - self.edf
        self.Hessian = self._information() if options["Hess"] else None

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Self:
        """Only the user's own call is traced, and not the refits of a search or a cross-validation."""
        trace = check_count("trace", options["trace"], 0)
        fit = super().build(inputs, call, **options)
        if trace:
            print("\n".join(trace_lines(fit, 10 if trace == 1 else 1)))
        return fit

    def outcome_of(self, frame: Frame) -> tuple[tuple[str, ...], Outcome]:
        response, weights, label = frame.response, frame.weights, str(frame.terms.response)
        if isinstance(response, Matrix) and self.has_counts:
            counts, totals = response.values, response.values.sum(axis=1)
            frame.refuse(counts.min(axis=1) < 0, f"{label!r} has negative counts", counts.min(axis=1))
            frame.refuse(totals == 0, f"{label!r} has rows with no counts at all, which should be left out")
            names = response.names or ("",) * counts.shape[1]
            classes = tuple(name or str(j) for j, name in enumerate(names, 1))
            shares, weights = (
                np.asfortranarray(counts / totals[:, None]),
                totals if weights is None else totals * weights,
            )
            refuse_weightless(label, classes, weights @ shares)
        else:
            factor = response_factor(frame, 2)
            classes, shares = factor.levels, (factor.codes == np.arange(len(factor.levels))[:, None]).T.astype(float)
        if frame.terms.offsets and (len(classes) > 2 or self.has_counts):
            raise DataError("multinom takes an offset only when the response is a factor with two levels")
        return classes, Outcome(shares, weights, frame.offset)

    def likelihood_on(self, source: FrameSource) -> Multinomial:
        return Multinomial(source, len(self.classes))

    def search_as_r(self, to_own: Floats) -> Answer:
        """nnet starts at zero, and has the exact Hessian."""

        def slope(place: Floats) -> tuple[float, Floats]:
            deviance, score, _ = self.likelihood(to_own @ place, curved=False)
            return deviance, score @ to_own

        def information(place: Floats) -> Floats:
            return to_own.T @ self.likelihood(to_own @ place)[2] @ to_own

        return search(slope, np.zeros(len(to_own)), self.stopping, generalised_inverse, information, abstol=1e-4)

    def covariance(self) -> Floats:
        covariance, kept = np.full((len(self.estimates),) * 2, nan), np.flatnonzero(~np.isnan(self.estimates))
        covariance[np.ix_(kept, kept)] = self.parameter_covariance()
        return covariance

    def nobs(self) -> int:
        return _counted_rows(self.frame)

    def modes(self) -> dict[str, Mode]:
        """The latent scores are the logs of the probabilities less their mean."""
        prob = Mode(self.predicted_at, "prob", str(self.terms.response), self.classes, self.edf)
        return {"prob": prob, "latent": prob._replace(function=self._centred_logs, label="emmean", scale="clr")}

    def _centred_logs(self, frame: Frame, parameters: Floats) -> Floats:
        logs = np.log(self.predicted_at(frame, parameters))
        return logs - logs.mean(axis=1, keepdims=True)

    def _information(self) -> pd.DataFrame:
        covariance = self.vcov(complete=False)
        return RMatrix(np.linalg.inv(covariance), index=covariance.index, columns=covariance.columns)

    @property
    def AIC(self) -> Any:
        """R's field `fit$AIC`, which can still be called as the method that it hides."""
        return _Criterion(self)

    def by_class(self, values: Floats) -> Any:
        """One value for each estimate, laid out as the coefficients are."""
        if self.is_binomial:
            return PrintedSeries(values, index=label_index(self.design.names), copy=True)
        rows, columns = label_index(self.lev[1:]), label_index(self.design.names)
        return RMatrix(values.reshape(-1, self.source.width), rows, columns, copy=True)

    @property
    def coefficients(self) -> Any:
        return self.by_class(self.estimates)

    def shaped(self, table: pd.DataFrame) -> Any:
        return table.iloc[:, 1].rename(None) if self.is_binomial else table

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        """The observed shares less the fitted probabilities."""
        if type not in (None, "response"):
            raise self.lacks(f'residuals of type {type!r}, but only of type "response"')
        return self.shaped(self.source.per_row(lambda block: block.y - self._probabilities(block), self.classes, pad))

    def observed(self, newdata: Any = None) -> pd.Series:
        if self.has_counts:
            raise self.lacks("one observed class for each row, as its response is counts")
        return super().observed(newdata)

    @checked
    def summary(
        self, correlation: bool = False, digits: int | None = None, Wald_ratios: bool = False
    ) -> MultinomialSummary:
        """R's summary; `Wald_ratios` adds the estimates over their standard errors."""
        return MultinomialSummary(self, self.by_class, correlation, check_digits(digits), Wald_ratios)

    def confint(self, parm: str | Sequence[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Wald intervals. With several categories, `confint(fit)["High"]` is the table of one."""
        names = self.design.names
        chosen = [names[j] for j in chosen_positions(names, parm)]
        bounds = super().confint(None, level)
        if self.is_binomial:
            return bounds.loc[chosen]
        values = np.hstack(np.split(bounds.to_numpy(), len(self.classes) - 1))[[names.index(name) for name in chosen]]
        return Slices(values, index=chosen, columns=pd.MultiIndex.from_product([self.lev[1:], bounds.columns]))

    def anova(self, *others: Any, test: Any = None) -> AnovaTable:
        """Likelihood ratio tests between nested fits."""
        return ratio_table([self, *others], test, "Multinomial Models", deviance_columns)

    def submodels(self, frame: Frame, design: Design) -> Submodels:
        return MultinomialSubmodels(
            self.source_for(frame, design), self.likelihood_on, self.stopping, _counted_rows(frame)
        )

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """A row for each coefficient of each category, with broom's columns."""
        names, others = self.design.names, self.lev[1:]
        columns = {"y.level": [level for level in others for _ in names]}
        estimates = self.wald_estimates()._replace(names=names * len(others))
        return tidy_frame(columns | estimates.wald_columns(conf_int, conf_level, exponentiate))

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        return one_row({"edf": self.edf, "deviance": self.deviance, "AIC": self.AIC(), "nobs": self.nobs()})

    def parts(self) -> list[Part]:
        names = self.design.names
        if self.is_binomial:
            table = coefficient_vector(names, self.estimates.tolist(), shown_digits(), gap=1)
        else:
            table = number_cells(self.lev[1:], names, self.estimates.reshape(-1, len(names)))
        return [f"Call:\n{self.call}\n\nCoefficients:", table, self.closing_text()]


def _is_counts(frame: Frame) -> bool:
    return isinstance(frame.response, Matrix) and frame.response.values.shape[1] > 1


def _counted_rows(frame: Frame) -> int:
    return frame.rows if frame.weights is None else int(np.count_nonzero(frame.weights))


class MultinomialSubmodels(CategoricalSubmodels):
    has_plain_table = True


def trace_lines(fit: "MultinomialFit", every: int) -> list[str]:
    """Minus the log likelihood along the iterations, in R's layout. R counts a network's fixed weights too."""
    width, ((_, initial), *later) = fit.source.width, fit._path
    all_weights = (width + 1) * (1 if fit.is_binomial else len(fit.classes)) + bool(fit.terms.offsets)
    return [
        f"# weights:  {all_weights} ({fit.edf} variable)",
        f"initial  value {initial:f} ",
        *(f"iter{i:4d} value {value:f}" for i, value in later if i % every == 0),
        f"final  value {fit.deviance / 2:f} ",
        "converged" if fit.converged else f"stopped after {fit.niter} iterations",
    ]
