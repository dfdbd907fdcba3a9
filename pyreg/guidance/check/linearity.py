"""Whether the residuals bend: score tests for a natural spline in each numeric predictor and in the fitted values."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from pyreg.base.arrays import Floats
from pyreg.guidance.check.findings import ALPHA, OK, UNTESTED, Axis, Finding, FitRows, judge, sample_of
from pyreg.guidance.prose import number, p_text, percent
from pyreg.numerics.blocks import Block
from pyreg.plots.panels.checks import draw_binned

# A bend matters once it is this share of the residual variation, or for events and counts, this far on the link scale.
_LEAST_SHARE, _LEAST_SHIFT = 0.02, 0.15
_RATIO_LINKS = {"logit": "log odds", "probit": "probit", "cloglog": "linear predictor", "log": "log of the mean"}


class Bend(NamedTuple):
    axis: Axis
    p_value: float
    share: float
    shift: float


def linearity(rows: FitRows) -> Finding:
    bends = _bends(rows)
    if not bends:
        return Finding("linearity", UNTESTED, "No predictor has enough distinct values, or rows, to show a curve.")
    by_link = rows.is_discrete and rows.family is not None and rows.family.link in _RATIO_LINKS

    def size(bend: Bend) -> float:
        return max(bend.share / _LEAST_SHARE, (bend.shift / _LEAST_SHIFT) ** 2 * by_link)

    def rank(bend: Bend) -> tuple[bool, float]:
        # A curve in one predictor also bends the fitted values, and naming the predictor helps more.
        is_real = bend.p_value < ALPHA
        return is_real, size(bend) * (1 if bend.axis.label else 0.5) if is_real else -bend.p_value

    worst = max(bends, key=rank)
    verdict, where = judge(worst.p_value, size(worst), 1), worst.axis.name if worst.axis.label else "the fitted values"
    gain = f"remove {percent(worst.share)} of the residual variation"
    if by_link:
        scale = _RATIO_LINKS[rows.family.link] if rows.family else ""
        gain = f"move the {scale} by about {number(worst.shift, 2)} on a typical row"
    evidence = f"A curve in {where} would {gain} ({p_text(worst.p_value)})."
    advice = "A model that misses a curve predicts too high in some ranges and too low in others."
    if worst.axis.label is None:
        advice = "That points to a missing interaction or curve, or to the wrong scale for the response."
    if verdict == OK:
        slight = f"There is a curve, but too slight to matter. {evidence}"
        evidence, advice = slight if worst.p_value < ALPHA else "The residuals show no clear curve.", ""
    shown = rows.fitted_axis if verdict == OK else worst.axis
    panel = partial(draw_binned, shown.values, rows.standardised, shown.name, not rows.is_discrete)
    return Finding("linearity", verdict, evidence, advice, _remedy(rows, worst.axis), worst.share, worst.p_value, panel)


def _bends(rows: FitRows) -> list[Bend]:
    """The tests, with p-values multiplied by their number."""
    fit, axes = rows.fit, rows.numeric_axes
    if len(fit.terms.labels) > 1:
        offset = fit.source.outcome.offset
        axes = [*axes, rows.fitted_axis._replace(values=rows.eta if offset is None else rows.eta - offset[rows.used])]
    curved = [(axis, knots) for axis in axes if len(knots := _knots(axis.values)) > 2]
    if not curved or fit.df_residual < 6:
        return []
    root = np.sqrt(rows.weights)
    # The sign of a Pearson residual is the response's; a falling link turns it round.
    residuals = rows.pearson * (1 if rows.family is None else np.sign(rows.family.mu_eta(rows.eta)))
    places = np.full(fit.source.rows, -1)
    places[rows.used] = np.arange(rows.count)
    # With each row's place as its response, a block can find its own rows of the arrays.
    source = fit.source.with_outcome(y=places)
    crossed, grams, scores, slack = source.total(partial(_cross_products, curved, root, residuals))
    whitener, bends = fit.solution.whitener(), []
    for (axis, _), cross, gram, score in zip(curved, crossed, grams, scores, strict=True):
        inside = cross @ whitener
        sizes, directions = np.linalg.eigh(gram - inside @ inside.T)
        new = sizes > 1e-9 * gram.trace()
        if new.any():
            explained = float((((score - inside @ (slack @ whitener)) @ directions[:, new]) ** 2 / sizes[new]).sum())
            bends.append(_bend(rows, axis, explained, int(new.sum())))
    return [bend._replace(p_value=min(bend.p_value * len(bends), 1.0)) for bend in bends]


def _knots(values: Floats) -> Floats:
    sample = sample_of(values)
    knots = np.unique(np.quantile(sample, [0.05, 0.35, 0.65, 0.95], method="nearest"))
    if len(knots) < 3:
        knots = np.unique(np.quantile(np.unique(sample), [0, 0.35, 0.65, 1], method="nearest"))
    return knots[np.append(True, np.diff(knots) > 1e-9 * np.ptp(knots))]


def _spline(values: Floats, knots: Floats) -> Floats:
    """Two rows: the curved part of a natural cubic spline, whose straight tails keep outliers from deciding."""
    basis, width = np.zeros((2, len(values))), knots[-1] - knots[0]
    over = np.maximum(values - knots[:, None], 0) / width
    cubes = over * over * over
    parts = (cubes[:-1] - cubes[-1]) * (width / (knots[-1] - knots[:-1]))[:, None]
    basis[: len(knots) - 2] = parts[:-1] - parts[-1]
    return basis


def _cross_products(
    curved: list[tuple[Axis, Floats]], root: Floats, residuals: Floats, block: Block
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each spline's weighted products with the model matrix, itself and the residuals; and the residuals' with X."""
    places = block.y
    weight, residual = root[places] * (places >= 0), residuals[places] * (places >= 0)
    crossed, grams, scores = [], [], []
    for axis, knots in curved:
        basis = _spline(axis.values[places], knots) * weight
        crossed.append([block.transposed_times(column * weight) for column in basis])
        grams.append(basis @ basis.T)
        scores.append(basis @ residual)
    return np.array(crossed), np.array(grams), np.array(scores), block.transposed_times(residual * weight)


def _bend(rows: FitRows, axis: Axis, explained: float, df: int) -> Bend:
    total, left = float(rows.pearson @ rows.pearson), rows.fit.df_residual - df
    noise = max(total - explained, 1e-14 * total) / left
    if rows.is_plain_binary or (rows.family is not None and rows.family.dispersion is not None and noise < 1):
        noise, p_value = 1.0, chdtrc(df, explained)
    else:
        p_value = fdtrc(df, left, explained / df / noise)
    real = max(explained - df * noise, 0.0)
    return Bend(axis, float(p_value), min(real / total, 1.0), float(np.sqrt(real / rows.weights.sum())))


def _remedy(rows: FitRows, axis: Axis) -> str:
    fit, label = rows.fit, axis.label
    if label is None:
        is_additive = all(len(term) == 1 for term in fit.terms.terms)
        if is_additive and fit.rank**2 < min(fit.nobs(), 900):
            return rows.update(". ~ .^2")
        return f"plot({rows.name}, which=1)"
    cluster, sample = rows.clusters[label].labels, sample_of(axis.values)
    distinct = len(np.unique(sample))
    if axis.name.startswith(f"{label}[, "):
        return rows.update(f". ~ . + I({axis.name}^2)")
    if any(len(term) > 1 and set(term) & set(cluster) for term in fit.terms.terms):
        power = 1 + sum(len(fit.design.variables[member].suffixes) for member in cluster)
        return rows.update(f". ~ . + I({axis.name}^{power})")
    dropped = cluster if len(rows.clusters[label].columns) == 1 else (label,)
    df = 3 + sum(len(fit.design.variables[member].suffixes) for member in dropped)
    if distinct <= df + 2:
        curve = f"factor({axis.name})"
    elif len(np.unique(np.quantile(sample, np.linspace(0, 1, df + 1)))) > df:
        curve = f"ns({axis.name}, {df})"
    else:
        curve = f"poly({axis.name}, {df - 1})"
    return rows.update(f". ~ . - {' - '.join(dropped)} + {curve}")
