"""What the Wald tests share: the covariance they use, and their statistic."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arguments import match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FitError
from pyreg.fit.capabilities import Fit
from pyreg.inference.sandwich.white import chosen_covariance, vcovHC


def wald_covariance(fit: Fit, vcov: Any, white_adjust: bool | str = False) -> Floats:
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


def wald_for_zero(fit: Fit, covariance: Floats, positions: Sequence[int]) -> float:
    """The statistic for the coefficients at `positions` all being zero."""
    chosen = np.asarray(positions, dtype=int)
    return wald_statistic(fit.estimates[chosen], covariance[chosen[:, None], chosen])


def refuse_aliased(fit: Fit, mend: str) -> None:
    missing = np.isnan(fit.estimates)
    if missing.any():
        aliased = [fit.coefficient_names[j] for j in np.flatnonzero(missing)]
        raise FitError(f"the model has aliased coefficients ({quoted(aliased)}); {mend}")
