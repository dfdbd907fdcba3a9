"""Tests that a smooth is zero: Wood (2013a) if part of it is unpenalised, and Wood (2013b) if none is."""

from math import inf, pi, sqrt

import numpy as np
from scipy.linalg import block_diag

from pyreg.base.arrays import Floats
from pyreg.inference.anova.tests import f_pvalues
from pyreg.numerics.least_squares import upper_triangle


def mixture_tail(statistic: float, weights: Floats, residual_df: float) -> float:
    """The chance that a weighted sum of chi-squares on 1 df, over an estimated scale, exceeds the statistic.

    The moment generating function is inverted along a ray from its saddle point, which keeps small tails accurate.
    """
    if not 0 < statistic < inf:
        return float(statistic <= 0) if statistic == statistic else np.nan
    counts, level = np.ones(len(weights)), statistic
    if residual_df < inf:
        df = max(1, round(residual_df))
        weights, counts, level = np.append(weights, -statistic / df), np.append(counts, df), 0.0

    def exponent(s: Floats) -> Floats:
        return -0.5 * np.log(1 - 2 * np.outer(s, weights)) @ counts - s * level - np.log(s)

    places = 0.5 / weights.max() / (1 + np.exp(np.linspace(-14, 14, 141)))
    saddle = places[exponent(places).argmin()]
    steps = saddle * np.exp(np.arange(-32, 45, 0.06) + 0.4j * pi)
    return float(np.clip((np.exp(exponent(saddle + steps)) @ steps).imag * 0.06 / pi, 0, 1))


def wald_smooth(beta: Floats, covariance: Floats, root: Floats, rank: float, df: float) -> tuple[float, float, float]:
    """The statistic, its fractional rank and its p-value. `root` has the cross-products of the smooth's columns."""
    root = upper_triangle(root)
    sizes, vectors = np.linalg.eigh(root @ covariance @ root.T)
    sizes, vectors = sizes[::-1], vectors[:, ::-1]
    rank = min(rank, int((sizes > sizes[0] * np.finfo(float).eps ** 0.9).sum()))
    if rank <= 0:
        return np.nan, 0, np.nan
    whole = int(rank + 1e-9)
    part = rank - whole if rank - whole > 1e-9 else 0
    count = whole + (part > 0)
    scores = (root @ beta @ vectors * np.copysign(1, vectors[0]))[:count] / np.sqrt(sizes[:count])
    if not (whole and part):
        statistic = float(scores @ scores)
        return statistic, count, float(f_pvalues(statistic / count, count, df))
    # The last two directions share the fraction. The sign between them is arbitrary, so both are tried.
    plain = scores[:-1] @ scores[:-1] + part * scores[-1] ** 2
    cross = 2 * sqrt(part * (1 - part) / 2) * scores[-1] * scores[-2]
    larger = (1 + part + sqrt(1 - part * part)) / 2
    weights = np.array([*[1.0] * (whole - 1), larger, 1 + part - larger])
    return (
        plain + cross,
        rank,
        (mixture_tail(plain + cross, weights, df) + mixture_tail(plain - cross, weights, df)) / 2,
    )


def variance_component(
    beta: Floats,
    unscaled: Floats,
    root: Floats,
    roots: list[tuple[range, Floats, bool]],
    own: range,
    scale: float,
    df: float,
) -> tuple[float, float, float]:
    """The same for the columns `own`. `roots` has each smooth's columns, penalty root, and whether it is random.

    Other random effects count as noise, and so leave the fixed part for the covariance of the response.
    """
    width = root.shape[1]
    noise = [(span, part) for span, part, is_random in roots if is_random and span != own and part.any()]
    penalty = np.zeros((width, width))
    for span, part, _ in roots:
        penalty[span.start : span.stop, span.start : span.stop] = part
    random = [j for span, _ in noise for j in span]
    if noise:
        spread = root[:, random] @ np.linalg.inv(block_diag(*[part for _, part in noise]))
        root = np.linalg.cholesky(np.eye(len(root)) + spread @ spread.T).T @ root
    stacked, columns = np.vstack([root, penalty]), list(own)
    others = stacked[:, np.setdiff1d(np.arange(width), columns + random)]
    others = others / np.maximum(np.linalg.norm(others, axis=0), 1e-300)
    left = upper_triangle(stacked[:, columns] - others @ np.linalg.lstsq(others, stacked[:, columns], 1e-10)[0])
    statistic = float(np.square(left @ beta[columns]).sum() / scale)
    weights = np.linalg.svd(left @ unscaled[columns] @ root.T, compute_uv=False) ** 2
    weights = weights[weights > weights[0] * np.finfo(float).eps ** 0.8]
    return statistic, len(weights), mixture_tail(statistic, weights, df) if len(weights) else np.nan
