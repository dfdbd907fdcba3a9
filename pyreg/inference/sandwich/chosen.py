"""The covariance that a `vcov=` argument chooses, and Wald's statistic under it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from pyreg.base.arguments import match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FitError
from pyreg.fit.capabilities import HasEstimates
from pyreg.inference.sandwich.white import vcovHC


def wald_covariance(fit: HasEstimates, vcov: Any, white_adjust: bool | str = False) -> Floats:
    """The covariance that `vcov=` gives or, as in car, that `white_adjust=` names."""
    if white_adjust is not False:
        if vcov is not None:
            raise ArgumentError("give either vcov= or white_adjust=, not both")
        kinds = ("hc0", "hc1", "hc2", "hc3", "hc4")
        kind = "hc3" if white_adjust is True else match_option("white_adjust", white_adjust, kinds)
        vcov = vcovHC(fit, type=kind.upper())
    elif vcov is None and fit.wald_df == 0:
        raise FitError("the model has no residual degrees of freedom, so nothing can be tested; drop a term")
    return chosen_covariance(fit, vcov)


def wald_statistic(values: Floats, covariance: Floats) -> float:
    """The squared length of `values` in units of their covariance."""
    if not len(values):
        return 0.0
    with np.errstate(all="ignore"):
        scales = np.sqrt(covariance.diagonal())
        root, failed = lapack.dpotrf(covariance / scales / scales[:, None], lower=True)
    if failed or not root.diagonal().min() > 1e-7:
        raise FitError(
            "the covariance of what is tested is singular: some restrictions follow from the others, or the "
            "covariance has too low a rank, as with few clusters"
        )
    whitened = lapack.dtrtrs(root, values / scales, lower=True)[0]
    return float(whitened @ whitened)


def wald_for_zero(fit: HasEstimates, covariance: Floats, positions: Sequence[int]) -> float:
    """The statistic for the coefficients at `positions` all being zero."""
    chosen = np.asarray(positions, dtype=int)
    return wald_statistic(fit.estimates[chosen], covariance[chosen[:, None], chosen])


def refuse_aliased(fit: HasEstimates, mend: str) -> None:
    missing = np.isnan(fit.estimates)
    if missing.any():
        aliased = [fit.coefficient_names[j] for j in np.flatnonzero(missing)]
        raise FitError(f"the model has aliased coefficients ({quoted(aliased)}); {mend}")


def chosen_covariance(fit: HasEstimates, vcov: Any) -> Floats:
    """What a `vcov=` argument means, over all the coefficients, with NaN for the aliased.

    It is None for the fit's own, a matrix (matched by its labels if it has them) or a function of the fit.
    """
    if vcov is None:
        return fit.covariance()
    given = vcov(fit) if callable(vcov) else vcov
    names, kept = fit.coefficient_names, np.flatnonzero(~np.isnan(fit.estimates))
    try:
        matrix = given.to_numpy(float) if isinstance(given, pd.DataFrame) else np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ArgumentError("vcov= should be a square matrix of numbers, such as vcovHC(fit), or a function giving one")
    if isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex):
        if given.columns.tolist() != names:
            matrix = _in_order(given, matrix, [names[j] for j in kept])
    elif len(matrix) not in (len(names), len(kept)):
        raise ArgumentError(f"vcov= has {len(matrix)} rows, but the fit has {len(kept)} coefficients")
    if len(kept) == len(names):
        return matrix
    complete, block = np.full((len(names), len(names)), np.nan), np.ix_(kept, kept)
    complete[block] = matrix[block] if len(matrix) == len(names) else matrix
    return complete


def chosen_parameter_covariance(fit: HasEstimates, vcov: Any) -> Floats:
    """The same over the `parameters`, which may be more than the coefficients."""
    given = vcov(fit) if callable(vcov) else vcov
    if given is None:
        return fit.parameter_covariance()
    if isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex):
        return _in_order(given, given.to_numpy(float), fit.parameter_names)
    if np.shape(given) != (fit.rank, fit.rank):
        raise ArgumentError(f"vcov= should be a square matrix for the fit's {fit.rank} parameters")
    return np.asarray(given, dtype=float)


def _in_order(given: pd.DataFrame, matrix: Floats, names: list[str]) -> Floats:
    places = {name: j for j, name in enumerate(given.columns.tolist())}
    if missing := [name for name in names if name not in places]:
        raise ArgumentError(f"vcov= has no column for {quoted(missing)}; is it from another fit?")
    order = [places[name] for name in names]
    return matrix[np.ix_(order, order)]
