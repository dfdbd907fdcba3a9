"""What lm, glm and their kin share: a linear predictor, fitted by (reweighted) least squares on a source of blocks."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import sqrt
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError, LimitError
from pyreg.design.coding import MOST_SQUARE_COLUMNS
from pyreg.design.dask.frame import outline
from pyreg.design.frame import Frame
from pyreg.design.sources import FrameSource
from pyreg.design.tables import snapshot
from pyreg.fit.capabilities import Fit
from pyreg.fit.prediction import term_contributions
from pyreg.fit.submodels.linear import weighted_rows
from pyreg.numerics.blocks import Block
from pyreg.numerics.families import Family
from pyreg.numerics.least_squares import Solution, unshift
from pyreg.numerics.threads import one_blas_thread

RESIDUAL_TYPES = ("deviance", "pearson", "working", "response", "partial")
_UNTHREADED_CELLS = 8000


class Predictor:
    """The fitted model as functions of a block. It holds no rows, so it is cheap to send wherever the blocks are."""

    def __init__(self, coefficients: Floats, centre: float = 0.0) -> None:
        self.coefficients, self.centre = coefficients, centre

    def eta(self, block: Block) -> Floats:
        """The linear predictor, with the offset."""
        eta = block.times(self.coefficients)
        eta += self.centre if block.offset is None else self.centre + block.offset
        return eta

    def mean(self, block: Block) -> Floats:
        return self.eta(block)

    def response_residuals(self, block: Block) -> Floats:
        y = block.y if block.offset is None else block.y - block.offset
        return (y - self.centre) - block.times(self.coefficients)

    def working_residuals(self, block: Block) -> Floats:
        return self.response_residuals(block)

    def working_weights(self, block: Block) -> Floats | None:
        """The weights under which the fit's `solution` was found; None for ones."""
        return block.weights

    def pearson_residuals(self, block: Block) -> Floats:
        residuals = self.response_residuals(block)
        return residuals if block.weights is None else residuals * np.sqrt(block.weights)

    def deviance_residuals(self, block: Block) -> Floats:
        return self.pearson_residuals(block)

    def scores(self, block: Block) -> Floats:
        """Each row's estimating function is its row of X times this."""
        with np.errstate(all="ignore"):  # The mean of a row without weight may overflow.
            residuals, weights = self.working_residuals(block), self.working_weights(block)
            return residuals if weights is None else np.where(weights == 0, 0.0, residuals * weights)


class Regression(Fit):
    """`solution` and `predictor` are in the coordinates of the shifted blocks of `source`."""

    source: FrameSource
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

    @cached_property
    def _residuals(self) -> Any:
        return self.source.per_row(self.predictor.working_residuals)

    @cached_property
    def _fitted(self) -> Any:
        return self.source.per_row(self.predictor.mean)

    @property
    def residuals(self) -> pd.Series:
        """The working residuals, which for lm are the ordinary ones."""
        return snapshot(self._residuals)

    @property
    def fitted_values(self) -> pd.Series:
        return snapshot(self._fitted)

    resid, fitted = residuals, fitted_values

    @property
    def offset(self) -> pd.Series | None:
        return None if self.source.outcome.offset is None else self.source.per_row(_offset)

    def residuals_of(self, type: str | None = None) -> Any:
        """Residuals of a type in `RESIDUAL_TYPES`; by default, working for lm and deviance for glm."""
        kind = match_option("type", type or ("working" if self.family is None else "deviance"), RESIDUAL_TYPES)
        if kind == "partial":
            return term_contributions(self, self.source, None).fit.add(self.residuals_of("working"), axis=0)
        function: Callable[[Block], Floats] = getattr(self.predictor, f"{kind}_residuals")
        return self.source.per_row(function, pad=True)

    def fitted_of(self) -> pd.Series:
        return self.source.per_row(self.predictor.mean, pad=True)

    def frame_on(self, newdata: Any, with_response: bool = False) -> Frame:
        return newdata if isinstance(newdata, Frame) else super().frame_on(newdata, with_response)

    def without_rows(self) -> Self:
        """Just enough of the fit to give `observed` and `expected` on a partition's frame, and small enough to send."""
        light = object.__new__(type(self))
        light.frame, light.design, light.classes = outline(self.frame), self.design, self.classes
        light.source, light.predictor, light.family = self.source.on(light.frame), self.predictor, self.family
        return light

    def source_on(self, newdata: Any) -> FrameSource:
        """The fit's own rows, or those of `newdata` under the fit's coding."""
        return self.source if newdata is None else self.source.on(self.frame_on(newdata))

    def expected(self, newdata: Any = None) -> Floats:
        return self.source_on(newdata).collect(self.predictor.mean)

    def term_columns(self, labels: Sequence[str] | None = None) -> dict[str, range]:
        """The columns of each term, or of those with these labels."""
        spans = dict(zip(self.terms.labels, self.design.spans, strict=True))
        return spans if labels is None else {label: spans[label] for label in labels}


def prior_weights(block: Block) -> Floats:
    return np.ones(block.rows) if block.weights is None else block.weights


def _offset(block: Block) -> Any:
    return block.offset
