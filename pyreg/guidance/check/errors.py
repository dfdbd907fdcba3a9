"""What a model assumes of its errors: their spread, their shape and their independence."""

from functools import partial
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr, ndtri

from pyreg.base.arrays import Floats, Integers
from pyreg.guidance.check.findings import (
    ALPHA,
    NOTE,
    OK,
    PROBLEM,
    UNTESTED,
    Axis,
    Finding,
    FitRows,
    judge,
    ranks,
    sample_of,
)
from pyreg.guidance.prose import counted, number, p_text
from pyreg.htests.samples.normality import shapiro_test
from pyreg.language.syntax import Name
from pyreg.numerics.blocks import Block
from pyreg.plots.panels.checks import draw_lagged, draw_normal_quantiles, draw_spread

_LEAST_SPREAD_RATIO, _LEAST_SKEW, _LEAST_KURTOSIS, _LEAST_DISPERSION = 1.5, 0.75, 1.5, 1.3
_LEAST_CORRELATION, _LEAST_BINARY_CORRELATION = 0.2, 0.1
_FEWEST_ROWS, _FEW_ROWS, _FEWEST_IN_GROUP, _MOST_FOR_SHAPIRO = 12, 300, 5, 5000


class SpreadTrend(NamedTuple):
    axis: Axis
    p_value: float
    ratio: float
    rises: bool


def constant_variance(rows: FitRows) -> Finding:
    topic = "constant variance"
    if rows.is_discrete:
        return Finding(topic, UNTESTED, "In this family the variance follows the mean.")
    spreads = _spreads(rows)
    if not spreads:
        return Finding(topic, UNTESTED, "There are too few rows, or distinct fitted values, to compare spreads.")
    fitted = next((spread for spread in spreads if spread.axis.label is None), None)
    worst = max(spreads, key=lambda s: (s.p_value < ALPHA, s.ratio if s.p_value < ALPHA else -s.p_value))
    if fitted and fitted.p_value < ALPHA and fitted.ratio >= max(_LEAST_SPREAD_RATIO, worst.ratio**0.7):
        worst = fitted
    verdict = judge(worst.p_value, worst.ratio - 1, _LEAST_SPREAD_RATIO - 1)
    across = "levels" if worst.axis.label in rows.fit.design.levels else "range"
    evidence = (
        f"Across the {across} of {worst.axis.name}, the typical size of a residual varies by a factor of "
        f"{number(worst.ratio, 3)} ({p_text(worst.p_value)})."
    )
    advice = (
        "Unequal spread does not bias the coefficients, but their standard errors and prediction intervals are off."
    )
    if rows.fit.covariance_note and "classical" not in rows.fit.covariance_note:
        advice = "Sandwich standard errors allow for unequal spread, but prediction intervals would be off."
    remedy = f"coeftest({rows.name}, vcov=vcovHC)"
    if worst is fitted and worst.rises and _can_log_response(rows):
        remedy = rows.update("log(.) ~ .")
    shown = rows.fitted_axis if across == "levels" else worst.axis
    panel = partial(
        draw_spread, shown.values, np.abs(rows.standardised), shown.name, "Size of residual", sqrt(2 / np.pi)
    )
    return Finding(topic, verdict, evidence, advice * (verdict != OK), remedy, worst.ratio, worst.p_value, panel)


def _can_log_response(rows: FitRows) -> bool:
    fit = rows.fit
    is_plain = isinstance(fit.terms.variables[str(fit.terms.response)], Name) and fit.source.outcome.offset is None
    return rows.family is None and is_plain and bool(fit.source.outcome.y.min() > 0)


def _spreads(rows: FitRows) -> list[SpreadTrend]:
    """Levene's test along each predictor, and along the fitted values, which get half of the allowance for chance."""
    if rows.fit.df_residual < _FEWEST_ROWS:
        return []
    free = np.flatnonzero(rows.hat < 1) if rows.hat.max() == 1 else slice(None)
    sizes, cuts = np.abs(rows.standardised[free]), np.linspace(0, 1, 4 if rows.count < _FEW_ROWS else 6)[1:-1]
    groups = [(axis, _bins(axis.values[free], cuts)) for axis in (rows.fitted_axis, *rows.numeric_axes)]
    spreads = [spread for axis, codes in groups if (spread := _levene(axis, codes, sizes))]
    if rows.count < _FEW_ROWS:
        # Few rows seldom tell groups apart, so most of the allowance goes to the likeliest fault, a steady trend.
        trends = [_trend(spread.axis.values[free], sizes) for spread in spreads]
        spreads = [s._replace(p_value=min(4 * s.p_value, p / 0.75)) for s, p in zip(spreads, trends, strict=True)]
    groups = [(Axis(label, rows.eta, label), rows.codes(label)[free]) for label in rows.fit.design.levels]
    spreads += [spread for axis, codes in groups if (spread := _levene(axis, codes, sizes))]
    others = max(len(spreads) - 1, 1)
    return [s._replace(p_value=min(s.p_value * 2 * (others if s.axis.label else 1), 1.0)) for s in spreads]


def _trend(values: Floats, sizes: Floats) -> float:
    """The p-value of a steady rise or fall in the residuals' sizes along `values`."""
    scores = ndtri(ranks(np.round(values / np.ptp(values), 9)) / len(values))
    share, df = min(np.corrcoef(scores, sizes)[0, 1] ** 2, 1 - 1e-12), len(sizes) - 2
    return float(fdtrc(1, df, df * share / (1 - share)))


def _bins(values: Floats, cuts: Floats) -> Integers:
    sample = sample_of(values)
    # Fitted values that differ only by rounding belong together.
    slack = 1e-9 * np.ptp(sample) + 1e-13 * abs(sample[0])
    edges = np.unique(np.quantile(sample, cuts, method="lower")) + slack
    if edges[0] >= sample.max():
        edges = edges - 2 * slack
    return np.add.reduce([values > edge for edge in edges], dtype=np.intp)


def _levene(axis: Axis, codes: Integers, sizes: Floats) -> SpreadTrend | None:
    counts = np.bincount(codes)
    kept = counts >= _FEWEST_IN_GROUP
    counts, sums, squares = counts[kept], np.bincount(codes, sizes)[kept], np.bincount(codes, sizes * sizes)[kept]
    groups, total = len(counts), counts.sum()
    if groups < 2 or (within := squares.sum() - (sums**2 / counts).sum()) <= 0:
        return None
    between = max((sums**2 / counts).sum() - sums.sum() ** 2 / total, 0)
    p_value = fdtrc(groups - 1, total - groups, between / (groups - 1) / (within / (total - groups)))
    spreads = sums / counts
    # Of many levels, the extremes are mostly noise.
    low, high = np.quantile(spreads, [0, 1] if groups < 10 else [0.1, 0.9])
    return SpreadTrend(axis, float(p_value), float(high / max(low, 1e-6)), bool(spreads[-1] > spreads[0]))


def normality(rows: FitRows) -> Finding:
    if rows.variance_name != "constant":
        return Finding("normality", UNTESTED, "This family does not assume normal errors.")
    if rows.family is None and np.isin(rows.y, (0, 1)).all():
        return _yes_or_no(rows)
    residuals = rows.standardised[rows.hat < 1]
    if rows.fit.df_residual < _FEWEST_ROWS or not residuals.std() > 0:
        return Finding("normality", UNTESTED, "There are too few rows to judge a shape.")
    z = (residuals - residuals.mean()) / residuals.std()
    skew, kurtosis = float((z * z) @ z) / len(z), float((z * z) @ (z * z)) / len(z) - 3
    if len(z) <= _MOST_FOR_SHAPIRO:
        test, p_value = "Shapiro-Wilk", shapiro_test(z).p_value or 0.0
    else:
        test, p_value = "Jarque-Bera", float(chdtrc(2, len(z) * (skew**2 / 6 + kurtosis**2 / 24)))
    # Kurtosis cannot fall below -2, so light tails are measured against a nearer limit.
    size = max(abs(skew) / _LEAST_SKEW, kurtosis / _LEAST_KURTOSIS, -kurtosis / 1.3)
    verdict, is_skewed = judge(p_value, size, 1), abs(skew) >= min(_LEAST_SKEW, size * _LEAST_SKEW)
    evidence = (
        f"The residuals have skewness {skew:.2f} and excess kurtosis {kurtosis:.2f}, where a normal has 0 and 0 "
        f"({test}: {p_text(p_value)})."
    )
    shape = f"are skewed to the {'right' if skew > 0 else 'left'}"
    shape = shape if is_skewed else "have heavy tails" if kurtosis > 0 else "are flat or have two peaks"
    harm = (
        "with this many rows, the coefficients' intervals suffer little"
        if len(z) >= 200
        else "with so few rows, p-values may be off too"
    )
    advice = f"They {shape}. Prediction intervals will be off; {harm}."
    remedy = f"plot({rows.name}, which=2)"
    if is_skewed and skew > 0 and _can_log_response(rows):
        remedy = rows.update("log(.) ~ .")
    panel = partial(draw_normal_quantiles, residuals)
    return Finding("normality", verdict, evidence, advice * (verdict != OK), remedy, size, p_value, panel)


def _yes_or_no(rows: FitRows) -> Finding:
    beyond = int(((rows.mu < -1e-9) | (rows.mu > 1 + 1e-9)).sum())
    evidence = "The response is only ever 0 or 1, so its errors can be neither normal nor of one variance."
    evidence += f" The fitted probability is below 0 or above 1 on {counted(beyond, 'row')}." * bool(beyond)
    advice = "Fit a logistic regression, with glm(family=binomial); or keep this line and use robust() errors."
    inputs, data = rows.fit.frame.inputs, str(rows.fit.call.arguments.get("data"))
    is_simple = inputs.subset is None and inputs.weights is None and data.isidentifier() and inputs.table is not None
    remedy = f"glm(formula({rows.name}), binomial, {data})" if is_simple else f"robust({rows.name})"
    return Finding("normality", PROBLEM, evidence, advice, remedy, beyond / rows.count)


def independence(rows: FitRows) -> Finding:
    topic, steps = "independence", np.diff(rows.y)
    if rows.fit.df_residual < _FEWEST_ROWS:
        return Finding(topic, UNTESTED, "There are too few rows to judge.")
    if steps.min() >= 0 or steps.max() <= 0:
        return Finding(topic, UNTESTED, "The rows are sorted by the response, so their order cannot speak to it.")
    if rows.is_binary and not rows.is_plain_binary:
        return Finding(topic, UNTESTED, "Weighted rows of yes and no are tallies, whose order says nothing.")
    residuals = rows.pearson - rows.pearson.mean() * (not rows.fit.design.intercept)
    if rows.is_binary:
        # Pearson residuals of rare events are so skewed that one pair of neighbours could decide.
        residuals = rows.y - rows.mu
    products, squares = residuals[1:] * residuals[:-1], float(residuals @ residuals)
    correlation = float(products.sum()) / squares
    excess = correlation - _expected_correlation(rows)
    error = max(1 / sqrt(rows.count), sqrt(products @ products) / squares * (rows.count > 200))
    p_value = float(2 * ndtr(-abs(excess) / error))
    verdict = judge(p_value, abs(excess), _LEAST_BINARY_CORRELATION if rows.is_binary else _LEAST_CORRELATION)
    evidence = f"The correlation of each residual with the next row's is {correlation:.2f} ({p_text(p_value)})."
    advice = (
        f"If the rows are in order of time or place, the standard errors are too {'small' if excess > 0 else 'large'}. "
        "If they are sorted by something else, look there for a missing predictor or curve."
    )
    if verdict == OK:
        evidence, advice = f"{evidence} Only dependence that follows the order of the rows can show here.", ""
    remedy, panel = f"coeftest({rows.name}, vcov=NeweyWest)", partial(draw_lagged, rows.standardised, rows.is_discrete)
    return Finding(topic, verdict, evidence, advice, remedy, correlation, p_value, panel)


def _expected_correlation(rows: FitRows) -> float:
    """Fitting alone makes neighbours' residuals opposed, which matters when there are few rows to a coefficient."""
    fit = rows.fit
    if fit.rank < 0.01 * rows.count:
        return -1 / rows.count
    whitener = fit.solution.whitener()

    def neighbours(block: Block) -> float:
        weights = fit.predictor.working_weights(block)
        q = block.times(whitener) if weights is None else (block.times(whitener).T * np.sqrt(weights)).T[weights > 0]
        return float(np.einsum("ij,ij->", q[1:], q[:-1]))

    return -fit.source.densified().total(neighbours) / fit.df_residual


def overdispersion(rows: FitRows) -> Finding:
    topic, family = "overdispersion", rows.family
    if family is None or family.family not in ("poisson", "binomial"):
        return Finding(topic, UNTESTED, "This model estimates its own dispersion.")
    if rows.is_binary:
        return Finding(topic, UNTESTED, "A yes-or-no response cannot show it.")
    # Each squared residual has mean one; small expected counts make it vary more than a chi-squared does.
    variance = family.variance(rows.mu)
    extra = (1 - 6 * variance * family.is_binomial) / (variance * rows.prior)
    df, dispersion = rows.fit.df_residual, rows.pearson_dispersion
    matched_df = df * 2 / max(2 + float(extra.mean()), 1)
    p_value = float(chdtrc(matched_df, matched_df * dispersion))
    verdict = judge(p_value, dispersion - 1, _LEAST_DISPERSION - 1)
    evidence = f"The variance is {number(dispersion)} times what the {family.family} family allows ({p_text(p_value)})."
    advice = f"The standard errors should be about {number(sqrt(dispersion), 2)} times as large." * (verdict != OK)
    if dispersion < 0.6 and p_value > 1 - ALPHA:
        verdict, advice = NOTE, "The counts vary less than it assumes, so the standard errors are too large."
        evidence = f"The variance is only {number(dispersion, 2)} times what the {family.family} family expects."
    link = "" if family.slope_is_variance else f'(link="{family.link}")'
    remedy, axis = f"update({rows.name}, family=quasi{family.family}{link})", rows.fitted_axis
    panel = partial(draw_spread, axis.values, rows.pearson**2, axis.name, "Squared Pearson residual", 1.0)
    return Finding(topic, verdict, evidence, advice, remedy, dispersion, p_value, panel)
