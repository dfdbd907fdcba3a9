"""Responses drawn from a mixed model, in the order in which lme4 uses R's random stream."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count
from pyreg.base.arrays import Floats
from pyreg.distributions.random.sampling import rnorm, set_seed
from pyreg.report.tables import RFrame
from pyreg.values.kinds import Factor, Text


def _lower_root(covariance: Floats) -> Floats:
    """Cholesky's factor, of a singular matrix too."""
    left, root = covariance.copy(), np.zeros_like(covariance)
    for j in range(len(left)):
        if left[j, j] > 1e-12 * covariance[j, j]:
            root[j:, j] = left[j:, j] / np.sqrt(left[j, j])
            left -= np.outer(root[:, j], root[:, j])
    return root


def drawn(fit: Any, count: int, use_u: bool = False) -> Floats:
    """A row for each draw; a binomial response is a proportion."""
    eta = np.tile(fit.linear_predictor(fit.frame, fit.chosen_terms(None) if use_u else []), (count, 1))
    if not use_u:
        normals, start = rnorm(count * fit.random.layout.size).reshape(count, -1), 0
        for term, covariance in zip(fit.random.terms, fit.term_covariances(), strict=True):
            shape = count, len(term.group.levels), len(covariance)
            effects = normals[:, start : (start := start + shape[1] * shape[2])].reshape(shape)
            effects = effects @ _lower_root(covariance).T * fit.sigma()
            eta += np.einsum("cna,an->cn", effects[:, fit.known_codes[term.group.name]], term.columns_on(fit.frame))
    return fit.draw_response(eta)


def simulated(fit: Any, count: int, seed: int | None, use_u: bool) -> pd.DataFrame:
    if seed is not None:
        set_seed(seed)
    columns: dict[str, Any] = {}
    response, trials = fit.frame.response, fit.source.outcome.trials
    for i, y in enumerate(drawn(fit, check_count("nsim", count), use_u), 1):
        if trials is not None:
            names = response.names or ("1", "2")
            columns |= {f"sim_{i}.{names[0]}": np.round(y * trials), f"sim_{i}.{names[1]}": np.round((1 - y) * trials)}
        elif isinstance(response, Factor | Text):
            columns[f"sim_{i}"] = pd.Categorical.from_codes(y.astype(int), list(response.levels))
        else:
            columns[f"sim_{i}"] = y
    return RFrame(columns, index=fit.frame.labels)
