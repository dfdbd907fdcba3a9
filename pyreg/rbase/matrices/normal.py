"""Draws from the multivariate normal distribution, on R's random stream."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.errors import ArgumentError
from pyreg.distributions.random.sampling import rnorm
from pyreg.report.arrays import printed
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix


@printed
@checked
def mvrnorm(n: int = 1, mu: Any = None, Sigma: Any = None, tol: float = 1e-6) -> Any:
    """`n` rows with the mean `mu` and the covariance `Sigma`; one draw is a vector.

    >>> mvrnorm(5, [0, 0], [[2, 1], [1, 2]]).shape
    (5, 2)
    """
    from scipy.linalg import eigh

    try:
        mean, spread = np.array(mu, dtype=float).ravel(), np.array(Sigma, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        raise ArgumentError("mu= and Sigma= should be numbers") from None
    if spread.shape != (len(mean),) * 2 or not np.isfinite(spread + mean).all() or not np.allclose(spread, spread.T):
        raise ArgumentError("Sigma= should be a symmetric matrix of finite numbers, with a row for each of mu=")
    sizes, axes = eigh(spread, driver="evr")
    if sizes[0] < -tol * abs(sizes[-1]):
        raise ArgumentError("Sigma= is not positive definite, so it is no covariance")
    noise = np.reshape(rnorm(check_count("n", n) * len(mean)), (-1, n))
    draws = mean + ((axes * np.sqrt(sizes.clip(0)))[:, ::-1] @ noise).T
    names = mu.index if isinstance(mu, pd.Series) else getattr(Sigma, "columns", None)
    return PrintedSeries(draws[0], index=names) if n == 1 else RMatrix(draws, columns=names)
