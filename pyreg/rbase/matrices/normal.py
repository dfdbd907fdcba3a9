"""Draws from the multivariate normal distribution, on R's random stream."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.errors import ArgumentError
from pyreg.distributions.random.sampling import rnorm
from pyreg.rbase.results import names_of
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
    mean, axes, roots = _checked(mu, Sigma, tol)
    noise = np.reshape(rnorm(check_count("n", n) * len(mean)), (-1, n))
    draws = mean + ((axes * roots)[:, ::-1] @ noise).T
    names = mu.index if isinstance(mu, pd.Series) else getattr(Sigma, "columns", None)
    return PrintedSeries(draws[0], index=names) if n == 1 else RMatrix(draws, columns=names)


@checked
def rmvnorm(n: int, mean: Any = None, sigma: Any = None) -> RMatrix:
    """As `mvrnorm`, but with the draws of R's mvtnorm; by default the mean is zero and `sigma` the identity.

    >>> rmvnorm(5, [0, 0]).shape
    (5, 2)
    """
    if mean is None and sigma is None:
        raise ArgumentError("rmvnorm() needs mean= or sigma=")
    centre = np.zeros(np.shape(sigma)[:1] or 1) if mean is None else mean
    centre, axes, roots = _checked(centre, np.eye(np.size(centre)) if sigma is None else sigma, 1e-8, "mean", "sigma")
    noise = np.reshape(np.asarray(rnorm(check_count("n", n) * len(centre))), (n, -1))
    return RMatrix(centre + noise @ (axes * roots @ axes.T), columns=names_of(mean))


def _checked(mu: Any, Sigma: Any, tol: float, centre: str = "mu", scale: str = "Sigma") -> tuple[Any, Any, Any]:
    """The mean, the covariance's axes, and the standard deviations along them."""
    from scipy.linalg import eigh

    try:
        mean, spread = np.array(mu, dtype=float).ravel(), np.array(Sigma, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        raise ArgumentError(f"{centre}= and {scale}= should be numbers") from None
    if spread.shape != (len(mean),) * 2 or not np.isfinite(spread + mean).all() or not np.allclose(spread, spread.T):
        raise ArgumentError(
            f"{scale}= should be a symmetric matrix of finite numbers, with a row for each of {centre}="
        )
    sizes, axes = eigh(spread, driver="evr")
    if sizes[0] < -tol * abs(sizes[-1]):
        raise ArgumentError(f"{scale}= is not positive definite, so it is no covariance")
    return mean, axes, np.sqrt(sizes.clip(0))
