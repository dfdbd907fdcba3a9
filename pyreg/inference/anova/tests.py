"""The tests that analysis of variance and deviance tables share, and the checks that models can be compared."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc

from pyreg.base.arrays import Floats
from pyreg.base.errors import ComparisonWarning, FitError, warn
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.comparable import incomparable, why_not_comparable
from pyreg.fit.predictors import Predictor
from pyreg.fit.regression import HasInfluence
from pyreg.language.deparse import deparse_lines
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.families import weighted_sum
from pyreg.numerics.least_squares import least_squares

_SPARE_ROWS = 200


def changes(values: Any) -> Floats:
    """How far each value falls from the one before; NaN for the first."""
    values = np.asarray(values, dtype=float)
    return np.concatenate([[np.nan], values[:-1] - values[1:]])


def chisq_pvalues(statistics: Any, df: Any) -> Floats:
    """Upper tails, missing where there are no degrees of freedom or the statistic is negative."""
    statistics, df = np.asarray(statistics, dtype=float), np.abs(df)
    return np.where((df > 0) & (statistics >= 0), chdtrc(df, statistics), np.nan)


def f_pvalues(statistics: Any, df: Any, residual_df: Any) -> Floats:
    if np.ndim(residual_df) == 0 and residual_df == np.inf:
        return chisq_pvalues(statistics * np.abs(df), df)
    return np.asarray(fdtrc(np.abs(df), residual_df, statistics))


def f_test(squares: Any, df: Any, scale: Any, residual_df: Any) -> tuple[Floats, Floats]:
    """F statistics and p-values for changes in a sum of squares, missing where nothing changed or it rose."""
    with np.errstate(all="ignore"):
        statistics = np.asarray(squares, dtype=float) / df / scale
    statistics[(np.asarray(df) == 0) | (statistics < 0)] = np.nan
    return statistics, f_pvalues(statistics, df, residual_df)


def nested_test_columns(test: str, statistics: Floats, df: Floats, residual_df: Any) -> dict[str, Floats]:
    """Wald statistics as an "F" or a "Chisq" test."""
    if test == "F":
        return dict(zip(("F", "Pr(>F)"), f_test(statistics, np.abs(df), 1, residual_df), strict=True))
    return {"Chisq": statistics, "Pr(>Chisq)": chisq_pvalues(statistics, df)}


def rao_score(source: Source, smaller: Predictor, intercept: bool) -> float:
    """The score statistic, before dispersion, for all the columns of `source` at the fit of some of them."""
    problem = partial(_working_problem, smaller)
    gram = source.total(partial(_working_gram, smaller))
    effects = least_squares(source, problem, 1e-11, gram, needs_rss=False)[1].effects[int(intercept) :]
    return float(effects @ effects)


def _working_problem(predictor: Predictor, block: Block) -> tuple[Floats, Floats | None]:
    return predictor.working_residuals(block), predictor.working_weights(block)


def _working_gram(predictor: Predictor, block: Block) -> Floats:
    return block.gram(*_working_problem(predictor, block))


def formula_text(fit: HasEstimates) -> str:
    return "\n".join(deparse_lines(fit.formula.as_node()))


def warn_if_saturated(fit: HasEstimates) -> None:
    if not fit.df_residual:
        warn(
            "the model has no residual degrees of freedom, so there is no error variance to test against; "
            "drop a term, such as the highest interaction",
            ComparisonWarning,
        )


def check_nested(fits: Sequence[Any], tests_all: bool = True, tests_any: bool = True) -> None:
    """Raise unless the models share their response and rows, and neighbours that get a test are nested.

    Without `tests_all`, neighbours with equal degrees of freedom get no test, as in an analysis of variance.
    """
    if reason := why_not_comparable(fits):
        raise incomparable(reason)
    for number, (first, second) in enumerate(pairwise(fits), 1):
        if reason := _why_not_nested(first, second):
            message = f"models {number} and {number + 1} {reason}, so there is no test between them"
            if tests_any and (tests_all or first.df_residual != second.df_residual):
                raise FitError(f"{message}; see AIC() or compare()")
            warn(message, ComparisonWarning)


def _why_not_nested(first: HasEstimates, second: HasEstimates) -> str | None:
    if not (isinstance(first, HasInfluence) and isinstance(second, HasInfluence)):
        return None
    links = {("identity" if fit.family is None else fit.family.link) for fit in (first, second)}
    families = {("gaussian" if fit.family is None else fit.family.family.partition("(")[0]) for fit in (first, second)}
    families = {name.removeprefix("quasi") for name in families}  # A quasi family keeps its namesake's deviance.
    small, large = sorted((first, second), key=lambda fit: fit.rank)
    # Under any link, an intercept alone fits the mean.
    is_null = not small.terms.terms and all(fit.terms.intercept and fit.frame.offset is None for fit in (small, large))
    if (len(links) > 1 and not is_null) or (len(families) > 1 and families != {"poisson", "Negative Binomial"}):
        return "have different families or links"
    if first.source.outcome.weights is not None or second.source.outcome.weights is not None:
        sums = [fit.source.select(np.arange(0)).total(_weight_sums) for fit in (first, second)]
        if not np.allclose(sums[0], sums[1]):
            return "have different weights"
    return None if _lies_within(small, large) else "are not nested"


def _weight_sums(block: Block) -> Floats:
    ones = np.ones(block.rows)
    return np.array([weighted_sum(ones, block.weights), weighted_sum(block.y, block.weights)])


def _lies_within(small: HasInfluence, large: HasInfluence) -> bool:
    """By the terms if they show it; otherwise by the leading rows, which can refute nesting but never wrongly."""
    has_terms = small.design.intercept <= large.design.intercept and set(small.design.columns) <= set(
        large.design.columns
    )
    if has_terms and small.source.outcome.offset is None and large.source.outcome.offset is None:
        return True
    count = 2 * large.source.width + _SPARE_ROWS
    inner, outer = (_leading_rows(fit.source, count) for fit in (small, large))
    # The larger model's columns must also make up for any difference between the offsets.
    gap, inner, outer = inner[:, -1:] - outer[:, -1:], inner[:, :-1], outer[:, :-1]
    if has_terms and not gap.any():
        return True
    inner = np.hstack([inner + (0 if large.design.intercept else small.source.shift), gap])
    outer = outer / np.maximum(np.abs(outer).max(axis=0), 1e-300)
    left = inner - outer @ np.linalg.lstsq(outer, inner)[0]
    return bool((np.abs(left).max(axis=0) <= 1e-5 * np.abs(inner).max(axis=0)).all())


def _leading_rows(source: Source, count: int) -> Floats:
    """The first rows of the model matrix, with the offset as a last column."""
    return source.total(partial(_head, count), partial(_joined_head, count))


def _head(count: int, block: Block) -> Floats:
    cells = [
        replace(c, codes=c.codes[:count], multiplier=None if c.multiplier is None else c.multiplier[:count])
        for c in block.cells
    ]
    matrix = replace(block, dense=block.dense[:, :count], cells=cells).matrix()
    return np.column_stack([matrix, np.zeros(len(matrix)) if block.offset is None else block.offset[:count]])


def _joined_head(count: int, first: Floats, second: Floats) -> Floats:
    return np.vstack([first, second])[:count]
