"""Generalised linear mixed models: lme4's `glmer`."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, FitError, SeparationWarning, UnsupportedError, warn
from pyreg.design.frame import Frame
from pyreg.distributions.random.sampling import rbinom, rpois
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import terms_of_columns
from pyreg.fit.estimates import LogLik, one_row
from pyreg.language.terms import Formula
from pyreg.models.glm.inputs import as_family, binary_classes, glm_outcome, glm_source, warn_of_response
from pyreg.models.mixed.fit import MixedFit
from pyreg.models.mixed.solver.descent import DeviancePoint, differenced_hessian, minimise, positive_inverse
from pyreg.models.mixed.solver.laplace import LaplaceDeviance
from pyreg.numerics.blocks import Block
from pyreg.numerics.families import Totals
from pyreg.numerics.irls import Control, Iterate, fit_glm
from pyreg.numerics.separation import separating_columns

# From these sizes on, lme4's standard errors take the variances as known.
_MANY_ROWS, _MANY_PARAMETERS = 10_000, 20


@checked
def glmer(
    formula: str | Formula,
    data: Any = None,
    family: Any = None,
    control: Mapping[str, Any] | None = None,
    *,
    nAGQ: int = 1,
    subset: Any = None,
    weights: Any = None,
    na_action: Any = None,
    offset: Any = None,
    contrasts: dict[str, Any] | None = None,
) -> "GlmerFit":
    """Fit a binomial or Poisson mixed model by Laplace's approximation to the likelihood.

    With one scalar random effect, `nAGQ` points of adaptive quadrature make it more exact. The formula is that of
    `lmer`, and the response that of `glm`.

    >>> fixef(glmer("y ~ trt + (1 | subject)", data("epil"), poisson)).round(2).tolist()
    [1.77, -0.29]
    """
    return GlmerFit.called(glmer, locals())


class GlmerFit(MixedFit):
    """The result of `glmer`.

    >>> isinstance(glmer("y ~ trt + (1 | subject)", data("epil"), poisson), GlmerFit)
    True
    """

    plumbing = "classes"
    objective: LaplaceDeviance

    def __init__(self, frame: Frame, call: CallLine, family: Any, control: Any = None, nAGQ: int = 1) -> None:
        if family is None or (family := as_family(family)).family not in ("binomial", "poisson"):
            raise UnsupportedError("glmer() takes family=binomial or family=poisson; for normal errors use lmer()")
        if family.reaches_its_bounds:
            raise UnsupportedError(
                f"glmer() has no {family.link} link for this family, as it can leave the mean's range"
            )
        super().__init__(frame, call, control, family=family, nAGQ=nAGQ)
        self._nodes = check_count("nAGQ", nAGQ)
        if nAGQ > 100 or (nAGQ > 1 and self.random.roots.count > 1):
            raise ArgumentError("nAGQ above 1 needs a single scalar random effect, such as (1 | g), and is at most 100")
        self.source, facts = glm_source(self.frame, self.design, family)
        warn_of_response(frame, family, facts)
        self.classes = binary_classes(frame.response, facts) if family.is_binomial else None
        self.family = family if self.classes is None else family.for_binary_response()
        self.link, self.family_name = family.link_function, family.family
        self._fit()

    def _fit(self) -> None:
        outcome, rows = self.source.outcome, self.frame.rows
        self._weights = weights = np.ones(rows) if outcome.weights is None else outcome.weights
        if not weights.any() or np.ptp(outcome.y[weights > 0]) == 0:
            raise DataError(f"the response {self.terms.response!r} is constant on the rows with weight")
        plain = fit_glm(self.source, Iterate(self.family, None), Control())
        solution, whitener = plain.solution, plain.solution.whitener()
        x = np.ascontiguousarray(self.source.collect(lambda block: block.times(whitener)).T)
        z, offset = self.random.rows_on(self.frame, self.known_codes), 0.0 if outcome.offset is None else outcome.offset
        roots = self.random.roots
        self.objective = LaplaceDeviance(roots, z, x, outcome.y, weights, offset, self.family, self._nodes)
        theta = roots.diagonal([np.full(k, 0.7 / k) for k, _ in roots.layout.shapes])
        start = np.concatenate([theta, solution.triangle @ solution.coefficients[solution.kept]])
        point, converged = minimise(self.objective, start, roots, self.most_steps)
        if point.state is None:
            raise FitError("the likelihood cannot be computed at the starting values; look for separation")
        self.adopt(solution, np.zeros(self.source.width), point, converged)
        if (columns := separating_columns(self.source, plain)) is not None:
            self.separated_terms = terms_of_columns(self, columns)
            warn(
                f"{quoted(self.separated_terms)} separates the responses, so some estimates are infinite; those shown "
                "and their tests mean nothing",
                SeparationWarning,
            )

    @property
    def title(self) -> str:
        how = (
            "Laplace\n  Approximation"
            if self._nodes == 1
            else f"Adaptive\n  Gauss-Hermite Quadrature, nAGQ = {self._nodes}"
        )
        return (
            f"Generalized linear mixed model fit by maximum likelihood ({how}) [glmerMod]\n"
            f" Family: {self.family.family}  ( {self.family.link} )"
        )

    def as_ml(self) -> Self:
        return self

    def with_response(self, y: Floats) -> Self:
        twin = copy.copy(self)
        for name in ("parameters", "term_effects", "_covariance", "_saturated", "_fitted_values", "_residuals"):
            vars(twin).pop(name, None)
        twin.source = self.source.with_outcome(y=y)
        twin._fit()
        return twin

    def draw_response(self, eta: Floats) -> Floats:
        mu = self.family.linkinv(eta.ravel())
        if not self.family.is_binomial:
            return rpois(mu.size, mu).reshape(eta.shape).astype(float)
        trials = self._weights if self.source.outcome.trials is None else self.source.outcome.trials
        self.frame.refuse(trials % 1 != 0, "drawing from a binomial needs whole numbers of trials", trials)
        return rbinom(mu.size, np.tile(trials, len(eta)), mu).reshape(eta.shape) / np.maximum(trials, 1)

    def full_point(self) -> DeviancePoint:
        return self.point

    @cached_property
    def _covariance(self) -> Floats:
        if self.frame.rows >= _MANY_ROWS or len(self.point.where) >= _MANY_PARAMETERS or not self.converged:
            return self.point.state.covariance
        count = self.random.roots.count
        return 2 * positive_inverse(differenced_hessian(self.objective, self.point)[0])[count:, count:]

    def covariance(self) -> Floats:
        return self._in_columns(self._covariance)

    def weights_or_ones(self) -> Floats:
        return self._weights.copy()

    def observed(self, newdata: Any = None) -> pd.Series:
        if self.classes is not None:
            return super().observed(newdata)
        frame = self.frame_on(newdata, with_response=True)
        return frame.label(glm_outcome(frame, self.family).y.copy())

    @cached_property
    def _saturated(self) -> float:
        def of_block(block: Block) -> float:
            return self.family.log_likelihood(block, np.maximum(block.y, 1e-300), Totals(0.0, 0, 0.0))

        return self.source.total(of_block)

    @property
    def likelihood_basis(self) -> str:
        return "quadrature, whose likelihood leaves out a constant" if self._nodes > 1 and not self.classes else "ML"

    @property
    def has_density(self) -> bool:
        return False

    def logLik(self) -> LogLik:
        """With `nAGQ` above 1 it is, as in lme4, relative to the saturated model's."""
        constant = self._saturated if self._nodes == 1 else 0.0
        return LogLik(constant - self.point.value / 2, len(self.point.where), self.nobs())

    def deviance(self) -> float:
        """The sum of the squared deviance residuals."""
        return float((self.residuals_of(pad=False) ** 2).sum())

    def residuals_of(self, type: str | None = None, pad: bool = True) -> pd.Series:
        kind = match_option("type", type or "deviance", ("deviance", "pearson", "working", "response"))
        mu, slope = self.family.link_function.inverse(self.linear_predictor(self.frame, self.chosen_terms(None)))
        errors = (y := self.source.outcome.y) - mu
        if kind == "deviance":
            errors = np.sign(errors) * np.sqrt(np.maximum(self.family.dev_resids(y, mu, self._weights), 0))
        elif kind == "pearson":
            errors *= np.sqrt(self._weights / self.family.variance(mu))
        return self.frame.label(errors / slope if kind == "working" else errors, pad=pad)

    def glance(self) -> pd.DataFrame:
        """The fit in one row."""
        last = {"deviance": self.deviance(), "df.residual": self.df_residual}
        return one_row({"nobs": self.nobs(), "sigma": 1.0} | self.likelihood_measures() | last)
