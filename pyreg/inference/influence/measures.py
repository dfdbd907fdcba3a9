"""Leverage, and what changes when one row is left out. For a glm these are R's one-step approximations."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.model import Model
from pyreg.fit.predictors import Predictor, prior_weights
from pyreg.fit.regression import HasInfluence
from pyreg.inference.requirements import need_influence
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import Solution


def leverage(predictor: Predictor, solution: Solution, block: Block) -> Floats:
    """The diagonal of the hat matrix; exactly 1 where it is 1 but for rounding."""
    hat, weights = solution.variances(block), predictor.working_weights(block)
    if weights is not None:
        hat *= weights
    if hat.max(initial=0) > 1 - 1e-6:
        hat[hat > 1 - min(1e-14 * solution.inflation, 1e-8)] = 1
    return hat


class Deletion:
    """The measures as functions of a block and its leverages. It holds no rows, so it can go where the blocks are."""

    def __init__(self, fit: HasInfluence) -> None:
        self.predictor, self.solution = fit.predictor, fit.solution
        self.deviance, self.df, self.dispersion = fit.deviance, fit.df_residual, fit.dispersion
        self.is_linear = fit.family is None
        self.has_unit_scale = fit.family is not None and fit.family.family in ("binomial", "poisson")

    def apply(self, measure: Callable[..., Floats], block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return measure(self, block, leverage(self.predictor, self.solution, block))

    def hat(self, block: Block, hat: Floats) -> Floats:
        return hat

    def residuals(self, block: Block, hat: Floats) -> Floats:
        """The deviance residuals. The fit passes through a row of leverage one, whatever rounding says."""
        return self.predictor.deviance_residuals(block) * (hat < 1)

    def pearson(self, block: Block, hat: Floats) -> Floats:
        return self.predictor.pearson_residuals(block) * (hat < 1)

    def sigma(self, block: Block, hat: Floats) -> Floats:
        return self.sigma_without(self.residuals(block, hat), hat)

    def sigma_without(self, residuals: Floats, hat: Floats) -> Floats:
        """The residual standard error with each row left out; NaN if that leaves no degrees of freedom."""
        remaining = self.deviance - residuals**2 / (1 - hat + (hat == 1))
        return np.sqrt(remaining / (self.df - 1 if self.df > 1 else np.nan))

    def standardised(self, block: Block, hat: Floats) -> Floats:
        return self.residuals(block, hat) / np.sqrt(self.dispersion * (1 - hat))

    def standardised_pearson(self, block: Block, hat: Floats) -> Floats:
        return self.pearson(block, hat) / np.sqrt(self.dispersion * (1 - hat))

    def predictive(self, block: Block, hat: Floats) -> Floats:
        return self.residuals(block, hat) / (1 - hat)

    def studentised(self, block: Block, hat: Floats) -> Floats:
        residuals = self.residuals(block, hat)
        if self.is_linear:
            scaled = residuals / np.sqrt(1 - hat)
        else:
            scaled = np.copysign(np.sqrt(residuals**2 + hat * self.pearson(block, hat) ** 2 / (1 - hat)), residuals)
        return scaled if self.has_unit_scale else scaled / self.sigma_without(residuals, hat)

    def cooks(self, block: Block, hat: Floats) -> Floats:
        return (self.pearson(block, hat) / (1 - hat)) ** 2 * hat / (self.dispersion * self.solution.rank)

    def dffits(self, block: Block, hat: Floats) -> Floats:
        residuals = self.residuals(block, hat)
        return residuals * np.sqrt(hat) / (self.sigma_without(residuals, hat) * (1 - hat))

    def covratio(self, block: Block, hat: Floats) -> Floats:
        residuals = self.residuals(block, hat)
        squared = (residuals / self.sigma_without(residuals, hat)) ** 2 / (1 - hat)
        return 1 / ((1 - hat) * ((self.df - 1 + squared) / self.df) ** self.solution.rank)

    def changes(self, block: Block, hat: Floats, transform: Floats, scaled: bool) -> Floats:
        """How far each row moves the coefficients; `transform` comes from `change_transform`."""
        residuals, weights = self.residuals(block, hat), self.predictor.working_weights(block)
        pull = residuals / (1 - hat + (hat == 1))
        if weights is not None:
            pull *= np.sqrt(weights)
        if scaled:
            pull /= self.sigma_without(residuals, hat)
        changes = block.times(transform)
        changes *= pull[:, None]
        return changes


def change_transform(fit: HasInfluence, scaled: bool) -> Floats:
    """Takes a block's rows to X (X'WX)^-1 for the estimable coefficients; `scaled`, in their standard errors."""
    root = fit.covariance_root[fit.solution.kept]
    if scaled:
        root = root / np.sqrt(np.einsum("ij,ij->i", root, root))[:, None]
    return fit.solution.whitener() @ root.T


def is_padded(fit: HasEstimates) -> bool:
    """Whether per-row results get back the rows that na.exclude took out."""
    return bool(fit.frame.omitted) and fit.frame.inputs.na_action == "na.exclude"


def measure_rows(
    fit: HasInfluence, measure: Callable[..., Floats], columns: Sequence[str] | None = None, excluded: Any = None
) -> Any:
    """A method of `Deletion` for each row that has weight. Rows that na.exclude took out get `excluded`, or NaN."""
    return with_weight(fit, partial(Deletion(fit).apply, measure), columns, excluded)


def with_weight(
    fit: HasInfluence, function: Callable[[Block], Floats], columns: Sequence[str] | None = None, excluded: Any = None
) -> Any:
    """A function's per-row results, labelled and padded, without the rows of weight zero."""
    values = fit.source.per_row(function, columns, pad=True)
    if excluded is not None and is_padded(fit):
        values.loc[padding(fit)] = excluded
    if fit.weighted_rows < fit.source.rows:
        values = values[fit.source.per_row(prior_weights, pad=True) != 0]
    return values


def padding(fit: HasInfluence) -> pd.Series:
    """Which rows of a padded result na.exclude took out."""
    return fit.source.per_row(prior_weights, pad=True).isna()


@checked
def hatvalues(model: Model) -> pd.Series:
    """The leverage of each row. As in R, rows of weight zero are left out, and excluded rows get 0.

    >>> hatvalues(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Lincoln Continental'
    """
    fit = need_influence(model, "hatvalues")
    return with_weight(fit, partial(leverage, fit.predictor, fit.solution), excluded=0.0)


@checked
def rstandard(model: Model, type: str | None = None) -> pd.Series:
    """Residuals scaled to unit variance; NaN at leverage one.

    `type` is "sd.1" or "predictive" (leave-one-out errors) for lm, and "deviance" or "pearson" for glm.

    >>> rstandard(lm("mpg ~ wt", data("mtcars"))).round(2).head(2).tolist()
    [-0.77, -0.31]
    """
    fit = need_influence(model, "rstandard", 1)
    if fit.family is None:
        kinds = {"sd.1": Deletion.standardised, "predictive": Deletion.predictive}
    else:
        kinds = {"deviance": Deletion.standardised, "pearson": Deletion.standardised_pearson}
    return measure_rows(fit, Deletion.standardised if type is None else kinds[match_option("type", type, list(kinds))])


@checked
def rstudent(model: Model) -> pd.Series:
    """Residuals scaled by the fit without their own row.

    >>> rstudent(lm("mpg ~ wt", data("mtcars"))).round(2).nlargest(1).to_dict()
    {'Fiat 128': 2.54}
    """
    return measure_rows(need_influence(model, "rstudent", 1), Deletion.studentised)


@checked
def cooks_distance(model: Model) -> pd.Series:
    """How far all the coefficients move together when each row is left out.

    >>> cooks_distance(lm("mpg ~ wt", data("mtcars"))).round(2).nlargest(1).to_dict()
    {'Chrysler Imperial': 0.53}
    """
    return measure_rows(need_influence(model, "cooks_distance", 1), Deletion.cooks)


@checked
def dffits(model: Model) -> pd.Series:
    """How far each row moves its own fitted value, in standard errors.

    >>> dffits(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Chrysler Imperial'
    """
    return measure_rows(need_influence(model, "dffits", 1), Deletion.dffits)


@checked
def covratio(model: Model) -> pd.Series:
    """The determinant of the coefficients' covariance without each row, over that with it.

    >>> covratio(lm("mpg ~ wt", data("mtcars"))).round(2).head(2).tolist()
    [1.08, 1.1]
    """
    return measure_rows(need_influence(model, "covratio", 1), Deletion.covratio)


@checked
def dfbeta(model: Model) -> pd.DataFrame:
    """Each estimable coefficient less its value without each row.

    >>> dfbeta(lm("mpg ~ wt", data("mtcars"))).round(2).loc["Chrysler Imperial"].tolist()
    [-1.46, 0.53]
    """
    return _coefficient_changes(need_influence(model, "dfbeta"), scaled=False)


@checked
def dfbetas(model: Model) -> pd.DataFrame:
    """`dfbeta` in standard errors.

    >>> dfbetas(lm("mpg ~ wt", data("mtcars")))["wt"].idxmax()
    'Chrysler Imperial'
    """
    return _coefficient_changes(need_influence(model, "dfbetas", 1), scaled=True)


def _coefficient_changes(fit: HasInfluence, scaled: bool) -> pd.DataFrame:
    measure = partial(Deletion.changes, transform=change_transform(fit, scaled), scaled=scaled)
    return measure_rows(fit, measure, fit.parameter_names, excluded=0.0)
