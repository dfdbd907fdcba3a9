"""Generalised linear models."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, check_probability, checked, match_option, named_first, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ConvergenceWarning, SeparationWarning, warn
from pyreg.design.coding import Design, build_design
from pyreg.design.frame import Frame
from pyreg.design.recipe import in_levels
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasProfile, terms_of_columns
from pyreg.fit.estimates import LogLik, wald_quantile
from pyreg.fit.prediction import predict_rows, term_contributions
from pyreg.fit.predictors import GlmPredictor, Spread, log_likelihood, pearson_dispersion, prior_weights
from pyreg.fit.regression import HasFamily
from pyreg.fit.submodels.generalised import GlmSubmodels
from pyreg.fit.submodels.scores import Submodels
from pyreg.inference.broom.terms import glance_fit
from pyreg.inference.simulation import simulated
from pyreg.language.terms import Formula
from pyreg.models.fit import Fit
from pyreg.models.glm.inputs import as_control, as_family, binary_classes, glm_source, warn_of_response
from pyreg.models.glm.profile import GlmProfile
from pyreg.models.glm.summary import GlmSummary, glm_fit_parts
from pyreg.numerics.blocks import Block
from pyreg.numerics.families import gaussian
from pyreg.numerics.irls import Estimate, Iterate, fit_glm
from pyreg.numerics.separation import separating_columns
from pyreg.report.arrays import RVector
from pyreg.report.markup import Part
from pyreg.values.convert import as_numbers, to_value
from pyreg.values.kinds import Factor, Matrix, Text


@named_first
@checked
def glm(
    formula: str | Formula,
    family: Any = gaussian,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = None,
    start: Sequence[float] | None = None,
    *,
    offset: Any = None,
    control: Mapping[str, Any] | None = None,
    singular_ok: bool = True,
    contrasts: dict[str, Any] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
) -> "GlmFit":
    """Fit a generalised linear model by iteratively reweighted least squares.

    `family` is given as `binomial`, `binomial(link="probit")` or `"binomial"`. A binomial response is 0/1, logical,
    a factor or text (the second level is the event), a proportion with `weights`, or `cbind(successes, failures)`.
    `epsilon`, `maxit` and `trace` may be given alone or in `control`. The other arguments are those of `lm`.

    >>> fit = glm("am ~ wt", binomial, data("mtcars"))
    >>> fit.coef.round(3).tolist(), fit.iter
    ([12.04, -4.024], 6)
    """
    if hasattr(family, "columns"):
        raise ArgumentError("glm's second argument is the family; name it too, as in glm('y ~ x', d, family=gaussian)")
    return GlmFit.called(glm, locals())


class GlmFit(Fit, HasFamily, HasProfile):
    """The result of `glm`.

    >>> isinstance(glm("am ~ wt", binomial, data("mtcars")), GlmFit)
    True
    """

    plumbing = "find_estimate summary_class classes assign"
    predictor: GlmPredictor

    def __init__(
        self, frame: Frame, call: CallLine, family: Any, start: Any = None, control: Any = None, **settings: Any
    ) -> None:
        family = as_family(family)
        super().__init__(frame, call, family=family, start=start, control=control, **settings)
        settings.pop("singular_ok", None)
        self.control, self.design = as_control(control, **settings), build_design(frame)
        self.source, facts = glm_source(frame, self.design, family)
        warn_of_response(frame, family, facts)
        self.classes = binary_classes(frame.sample.response, facts) if family.is_binomial else None
        self.family = family if self.classes is None else family.for_binary_response()
        with self.steady_blas():
            self.adopt_estimate(self.find_estimate(Iterate(self.family, self._shifted_start(start))))
            self._warn_of_doubts()

    def find_estimate(self, start: Iterate) -> Estimate:
        return fit_glm(self.source, start, self.control)

    def adopt_estimate(self, estimate: Estimate) -> None:
        self.estimate, self.family = estimate, estimate.final.family
        self.link, self.family_name = self.family.link_function, self.family.family
        self.adopt(estimate.solution, GlmPredictor(estimate))
        self.deviance, self.converged, self.boundary = estimate.deviance, estimate.converged, estimate.boundary
        self.iter = estimate.iterations if self.coefficient_names else 0
        self.df_null = self.weighted_rows - self.design.intercept
        self.wald_df = inf if self.family.dispersion else self.df_residual

    def _shifted_start(self, start: Any) -> Floats | None:
        if start is None:
            return None
        values, names = as_numbers(to_value(start, "start"), "start").copy(), self.design.names
        if len(values) != len(names) or not np.isfinite(values).all():
            raise ArgumentError(f"start= should be {len(names)} finite numbers, for {quoted(names)}")
        values[:1] += self.source.shift @ values
        return values

    def _warn_of_doubts(self) -> None:
        columns = separating_columns(self.source, self.estimate)
        if columns is not None:
            self.separated_terms = terms_of_columns(self, columns)
            cause = "predict the response perfectly on some rows" if self.family.is_binomial else "pick out only zeros"
            warn(
                f"separation: values of {quoted(self.separated_terms)} {cause}, so those estimates are really infinite "
                "and their standard errors and p-values mean nothing; merge levels, drop the term or use glmnet()",
                SeparationWarning,
            )
        elif self.boundary and not self.converged:
            warn(
                f"glm did not converge: the {self.family.link} link takes some means to the edge of their range, where "
                "the score equations and the standard errors do not hold; use the family's default link",
                ConvergenceWarning,
            )
        elif not self.converged:
            warn(f"glm did not converge in {self.iter} iterations; try a larger maxit=, or start=", ConvergenceWarning)
        elif self.boundary:
            warn(
                "glm had to shorten steps at the edge of the family's range; the fit may lie on it", ConvergenceWarning
            )

    @cached_property
    def dispersion(self) -> float:
        return self.family.dispersion or pearson_dispersion(self.source, self.predictor, self.df_residual)

    @cached_property
    def _log_likelihood(self) -> float:
        return log_likelihood(self.source, self.estimate)

    def logLik(self) -> LogLik:
        return LogLik(self._log_likelihood, self.rank + self.family.counts_dispersion, self.nobs())

    def extractAIC(self, scale: float = 0, k: float = 2) -> Floats:
        if scale:
            raise self.lacks("a scale to fix")
        return np.array([self.rank, self.aic + (k - 2) * self.rank]).view(RVector)

    @checked
    def simulate(self, nsim: int = 1, seed: int | None = None) -> pd.DataFrame:
        """Responses drawn from the fitted distribution."""
        return simulated(self, nsim, seed)

    @property
    def y(self) -> pd.Series:
        return self.source.per_row(_response)

    @property
    def linear_predictors(self) -> pd.Series:
        return self.source.per_row(self.predictor.eta)

    @property
    def weights(self) -> pd.Series:
        """The working weights of the last iteration."""
        return self.source.per_row(self.predictor.working_weights)

    @property
    def prior_weights(self) -> pd.Series:
        return self.source.per_row(prior_weights)

    @checked
    def summary(
        self,
        dispersion: float | None = None,
        correlation: bool = False,
        *,
        digits: int | None = None,
        signif_stars: bool | None = None,
        plot: bool = False,
    ) -> GlmSummary:
        """R's summary; with `plot=True`, the diagnostic panels are drawn too."""
        if plot:
            self.plot()
        return self.summary_class()(self, dispersion, correlation, digits, signif_stars)

    def summary_class(self) -> type[GlmSummary]:
        return GlmSummary

    @checked
    def predict(
        self,
        newdata: Any = None,
        type: str = "link",
        se_fit: bool = False,
        dispersion: float | None = None,
        terms: str | Sequence[str] | None = None,
        *,
        interval: str = "none",
        level: float = 0.95,
    ) -> Any:
        """Predictions on the scale of the "link" or the "response", or each of the "terms"' shares.

        `interval="confidence"` gives the Wald interval of the linear predictor, on the chosen scale.
        """
        kind = match_option("type", type, ("link", "response", "terms"))
        interval = match_option("interval", interval, ("none", "confidence", "prediction"))
        if interval == "prediction" or (interval != "none" and kind == "terms"):
            raise ArgumentError('a glm has only interval="confidence", for type="link" or type="response"')
        level, source = check_probability("level", level), self.source_on(newdata)
        if level != 0.95 and interval == "none":
            raise ArgumentError('level= is that of an interval; add interval="confidence"')
        spread = None
        if se_fit or interval != "none":
            quantile = None if interval == "none" else wald_quantile(level, self.wald_df if dispersion is None else inf)
            spread = Spread(
                self.dispersion if dispersion is None else check_positive("dispersion", dispersion), quantile
            )
        if kind == "terms":
            shares = term_contributions(self, source, terms, spread.dispersion if spread else None)
            return shares if se_fit else shares.fit
        if terms is not None:
            raise ArgumentError('terms= goes with type="terms"')
        return predict_rows(self, source, self.family.link_function if kind == "response" else None, spread, se_fit)

    def observed(self, newdata: Any = None) -> pd.Series:
        if self.family.is_binomial and isinstance(self.frame.sample.response, Matrix):
            frame = self.frame_on(newdata, with_response=True)
            counts = frame.response.values  # type: ignore[union-attr]
            with np.errstate(invalid="ignore"):
                return frame.label(counts[:, 0] / (counts.sum(axis=1) if counts.shape[1] > 1 else 1))
        return super().observed(newdata)

    def class_codes(self, frame: Frame) -> Integers:
        fitted = self.frame.sample.response
        if not isinstance(fitted, Factor | Text) or len(fitted.levels) == 2:
            return super().class_codes(frame)
        return np.minimum(in_levels(str(frame.terms.response), frame.response, fitted.levels).codes, 1)

    def submodels(self, frame: Frame, design: Design) -> Submodels:
        if design is self.design:
            known = self.estimate if self.options["start"] is None else None
            return GlmSubmodels(self.source, self.family, self.control, known)
        return GlmSubmodels(glm_source(frame, design, self.family)[0], self.family, self.control)

    @cached_property
    def _profile(self) -> GlmProfile:
        return GlmProfile(self)

    def profile_limits(self, j: int, level: float) -> Floats:
        return self._profile.limits(j, level)

    @property
    def kind(self) -> str:
        return f"glm {self.family_name}"

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        return glance_fit(self, **{"null.deviance": self.null_deviance, "df.null": self.df_null})

    def parts(self) -> list[Part]:
        return glm_fit_parts(self)


def _response(block: Block) -> Floats:
    return block.y
