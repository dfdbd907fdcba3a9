"""The capabilities of a linear predictor that was fitted by (reweighted) least squares on a source of blocks."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from math import inf, nan, sqrt
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError, LimitError
from pyreg.design.coding import MOST_SQUARE_COLUMNS
from pyreg.fit.capabilities import HasLikelihood, HasLinearPredictor, HasScores, HasSubmodels, Mode
from pyreg.fit.estimates import Estimates, wald_quantile
from pyreg.fit.predictors import Predictor, Spread, prior_weights, weighted_rows, with_spread
from pyreg.numerics.blocks import Block
from pyreg.numerics.families import Family
from pyreg.numerics.irls import Control, Estimate, null_deviance
from pyreg.numerics.least_squares import Solution, Triangle, unshift
from pyreg.numerics.threads import one_blas_thread

RESIDUAL_TYPES = ("deviance", "pearson", "working", "response", "partial")
_UNTHREADED_CELLS = 8000


class HasInfluence(HasLinearPredictor, HasScores):
    """Calls `adopt`. `solution` and `predictor` are in the coordinates of the shifted blocks of `source`."""

    gives = "leverages and residuals from weighted least squares"
    plumbing = """adopt steady_blas root_mean_deviance covariance_root covariance_solution unscaled_covariance solution
        predictor weighted_rows without_rows term_columns term_shares factor estimate control adopt_estimate
        prediction_solution"""
    residual_type = "working"
    deviance: float
    solution: Solution
    predictor: Predictor
    family: Family | None = None
    # What the unscaled covariance is multiplied by: the residual variance, or a glm's dispersion.
    dispersion: float

    def adopt(self, solution: Solution, predictor: Predictor, raw: Floats | None = None) -> None:
        """Take on a solution. `raw` are the coefficients of the unshifted columns, if known more exactly."""
        self.solution, self.predictor, self.rank = solution, predictor, solution.rank
        self.coefficient_names = self.design.names
        if raw is None:
            raw = unshift(predictor.coefficients, self.source.shift)
            raw[: self.design.intercept] += predictor.centre
        if self.rank < len(raw):
            if not self.options.get("singular_ok", True):
                names = quoted(np.array(self.design.names)[solution.aliased].tolist())
                raise DataError(f"singular fit: {names} follows from earlier columns, and singular_ok=False")
            raw[solution.aliased] = np.nan
        self.estimates = raw
        self.weighted_rows = weighted_rows(self.source)
        if not self.weighted_rows:
            raise DataError("every weight is zero, so there is nothing to fit")
        self.df_residual = self.weighted_rows - self.rank

    def steady_blas(self) -> Any:
        """A context in which the small dense algebra of a fit does not depend on BLAS's threads."""
        return one_blas_thread(self.frame.rows * len(self.design.names) > _UNTHREADED_CELLS)

    def nobs(self) -> int:
        return self.weighted_rows

    def sigma(self) -> float:
        return sqrt(self.dispersion)

    def root_mean_deviance(self) -> float:
        """What R's influence measures take for sigma; for lm the two are the same."""
        return sqrt(self.deviance / self.df_residual) if self.df_residual else np.nan

    @property
    def assign(self) -> Any:
        return self.design.assign.copy()

    @cached_property
    def covariance_root(self) -> Floats:
        """Columns by rank: times its own transpose, it is the unscaled covariance (zero for the aliased)."""
        return unshift(self.solution.whitener(), self.source.shift)

    def covariance_solution(self) -> Solution:
        """The least-squares problem whose inverse cross-products are the unscaled covariance."""
        return self.solution

    def prediction_solution(self) -> Any:
        """Has the `whitener` and `variances` from which predictions get their errors."""
        return self.solution

    def unscaled_covariance(self) -> Floats:
        root = self.covariance_root
        if len(root) > MOST_SQUARE_COLUMNS:
            raise LimitError(f"the covariance of {len(root):,} coefficients is too large for memory; use fewer terms")
        with self.steady_blas():
            covariance = root @ root.T
        if self.rank < len(covariance):
            covariance[self.solution.aliased] = covariance[:, self.solution.aliased] = np.nan
        return covariance

    def covariance(self) -> Floats:
        return self.dispersion * self.unscaled_covariance()

    def standard_errors(self, dispersion: float) -> Floats:
        root = self.covariance_root
        return np.sqrt(np.einsum("ij,ij->i", root, root) * dispersion) + 0 * self.estimates

    def wald_estimates(self) -> Estimates:
        return Estimates(self.coefficient_names, self.estimates, self.standard_errors(self.dispersion), self.wald_df)

    def column_solution(self) -> Solution:
        return self.solution

    def estfun(self) -> Floats:
        return (
            self.source.matrix()[:, self.solution.kept]
            * self.source.collect(self.predictor.scores)[:, None]
            / self.dispersion
        )

    def score_blocks(self) -> Iterable[Floats]:
        """In the basis that makes the weighted columns orthonormal."""
        return self.source.densified().map(partial(_scored_rows, self.predictor, self.solution.whitener()))

    def score_to_pull(self) -> Floats:
        return self.covariance_root[self.solution.kept]

    def slope_mixture(self, weights: Floats) -> Floats:
        triangle = self.solution.triangle
        return triangle @ weights + triangle[:, :1] @ [self.source.shift[self.solution.kept] @ weights]

    def weights_or_ones(self) -> Floats:
        return self.source.collect(prior_weights)

    @property
    def offset(self) -> pd.Series | None:
        return None if self.source.outcome.offset is None else self.source.per_row(_offset)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        """Residuals of a type in `RESIDUAL_TYPES`; by default, working for lm and deviance for glm."""
        kind = match_option("type", type or ("working" if self.family is None else "deviance"), RESIDUAL_TYPES)
        if kind == "partial":
            by_term, means = self.term_shares(None)
            shares = self.source.per_row(partial(shares_of_terms, by_term, means), self.terms.labels, pad)
            return shares.add(self.residuals_of("working", pad), axis=0)
        return self.source.per_row(getattr(self.predictor, f"{kind}_residuals"), pad=pad)

    def fitted_of(self, pad: bool = True) -> pd.Series:
        return self.source.per_row(self.predictor.mean, pad=pad)

    def without_rows(self) -> Self:
        """Just enough of the fit to give `observed` and `expected` on a partition's frame, and small enough to send."""
        light = object.__new__(type(self))
        light.frame, light.design, light.classes = self.frame.without_rows(), self.design, self.classes
        light.source, light.predictor, light.family = self.source.on(light.frame), self.predictor, self.family
        return light

    def expected(self, newdata: Any = None) -> Floats:
        mean = self.source_on(newdata).collect(self.predictor.mean)
        return mean if self.classes is None else np.column_stack([1 - mean, mean])

    def limits_on(self, newdata: Any, interval: str, level: float) -> tuple[Floats, Floats] | None:
        """A new observation is taken to have weight one."""
        if interval == "prediction" and self.family is not None:
            return None
        spread = Spread(
            self.dispersion, wald_quantile(level, self.wald_df), self.dispersion * (interval == "prediction")
        )
        lower, upper = (
            self.source_on(newdata)
            .collect(partial(with_spread, self.predictor, self.prediction_solution(), self.link, spread, 3))
            .T[1:]
        )
        if self.classes is None:
            return lower, upper
        return np.column_stack([1 - upper, lower]), np.column_stack([1 - lower, upper])

    def term_columns(self, labels: Sequence[str] | None = None) -> dict[str, range]:
        """The columns of each term, or of those with these labels."""
        spans = dict(zip(self.terms.labels, self.design.spans, strict=True))
        return spans if labels is None else {label: spans[label] for label in labels}

    def term_shares(self, labels: Sequence[str] | None) -> tuple[Floats, Floats]:
        """The coefficients in a column for each term; and the columns' means, if there is an intercept."""
        spans = self.term_columns(labels).values()
        by_term = np.zeros((self.source.width, len(spans)))
        for j, span in enumerate(spans):
            by_term[span, j] = self.predictor.coefficients[span]
        return by_term, self.source.total(_column_sums) / self.source.rows * self.design.intercept


def _offset(block: Block) -> Any:
    return block.offset


def _scored_rows(predictor: Predictor, transform: Floats, block: Block) -> Floats:
    rows = block.times(transform)
    rows *= predictor.scores(block)[:, None]
    return rows


class HasDeviance(HasInfluence, HasSubmodels, HasLikelihood):
    """Minimises a deviance, whose changes have a known distribution."""

    gives = "a deviance from least squares or a glm's family"
    streams = True


class HasSumsOfSquares(HasDeviance):
    """Its deviance is a weighted sum of squares, and `factor` holds all that any submodel needs."""

    gives = "sums of squares"
    plumbing = "explained_squares r_squared"
    wald_test = "F"
    factor: Triangle

    def explained_squares(self) -> float:
        effects = self.solution.effects[int(self.design.intercept) :]
        return float(np.einsum("i,i", effects, effects))

    def r_squared(self) -> tuple[float, float]:
        """Plain and adjusted."""
        intercept, explained = int(self.design.intercept), self.explained_squares()
        if self.rank == intercept:
            return 0.0, 0.0
        plain = explained / (explained + self.deviance) if explained + self.deviance else nan
        return plain, 1 - (1 - plain) * (self.nobs() - intercept) / self.df_residual if self.df_residual else nan

    def measures(self) -> dict[str, float]:
        return super().measures() | dict(zip(("R2", "adj_R2"), self.r_squared(), strict=True)) | {"RSE": self.sigma()}


class HasFamily(HasDeviance):
    """Was fitted by IRLS in a `family`, to the `estimate`."""

    gives = "a glm's family"
    family: Family
    estimate: Estimate
    control: Control
    df_null: int
    iter: int

    @cached_property
    def null_deviance(self) -> float:
        has_offset = self.source.outcome.offset is not None
        return null_deviance(self.source, self.family, self.design.intercept, has_offset, self.control)

    @property
    def aic(self) -> float:
        return self.AIC() if self.family.log_likelihood else nan

    @property
    def has_density(self) -> bool:
        return self.family.family in ("gaussian", "Gamma", "inverse.gaussian")

    def modes(self) -> dict[str, Mode]:
        df = self.df_residual if self.family.family in ("gaussian", "Gamma") else inf
        return {"response": Mode(self.predicted_at, df=df)}

    def measures(self) -> dict[str, float]:
        found = super().measures() if self.family.log_likelihood else {"n": self.nobs()}
        return found | ({"RSE": self.sigma()} if self.family.family == "gaussian" else {})


def _column_sums(block: Block) -> Floats:
    return block.transposed_times(np.ones(block.rows))


def shares_of_terms(by_term: Floats, means: Floats, block: Block) -> Floats:
    return block.times(by_term) - means @ by_term
