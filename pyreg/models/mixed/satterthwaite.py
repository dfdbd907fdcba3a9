"""Satterthwaite's degrees of freedom, as Kuznetsova, Brockhoff and Christensen (2017) define them."""

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.models.mixed.solver.descent import DeviancePoint, differenced_hessian, positive_inverse
from pyreg.models.mixed.solver.linear import LinearDeviance


class Satterthwaite:
    """`point` has the log of the errors' variance as its last parameter; `to_estimates` takes beta to coefficients."""

    def __init__(self, objective: LinearDeviance, point: DeviancePoint, to_estimates: Floats) -> None:
        hessian, pairs = differenced_hessian(objective, point)
        self._to_estimates, self._covariance = to_estimates, point.state.covariance
        self._slopes = np.array([*((above - below) / size for above, below, size in pairs[:-1]), self._covariance])
        self._spread = 2 * positive_inverse(hessian)

    def each(self, functions: Floats) -> Floats:
        """For each row, a combination of the coefficients."""
        rows = functions @ self._to_estimates
        variances, slopes = ((rows @ self._covariance) * rows).sum(axis=1), ((rows @ self._slopes) * rows).sum(axis=2)
        with np.errstate(all="ignore"):
            return 2 * variances**2 / ((self._spread @ slopes) * slopes).sum(axis=0)

    def joint(self, functions: Floats) -> float:
        """For the F test that all the rows are zero (Fai and Cornelius, 1996)."""
        rows = functions @ self._to_estimates
        df = self.each(np.linalg.eigh(rows @ self._covariance @ rows.T)[1].T @ functions)
        if np.ptp(df) < 1e-8:
            return float(df.mean())
        if df.min() <= 2:
            return 2.0
        mean = (df / (df - 2)).sum()
        return float(2 * mean / (mean - len(df)))
