"""Two-stage least squares on a panel's transformed columns."""

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.fit.structures.absorption import clear_absorbed, leftover, regress, squared_lengths
from pyreg.numerics.least_squares import Solution


def two_stages(columns: Floats, instruments: int, weights: Floats | None = None) -> tuple[Solution, Floats, float]:
    """The solution, the columns that it was fitted to, and the sum of squares left by the regressors themselves.

    The rows of `columns` are the `instruments`, the regressors and the response. With none, it is least squares.
    """
    if not instruments:
        solution = regress(columns, weights)
        return solution, columns, solution.rss
    own, roots = columns[instruments:], 1.0 if weights is None else np.sqrt(weights)
    basis = regress(columns[[*range(instruments), -1]], weights).whitener().T @ columns[:instruments]
    projected = own.copy()
    projected[:-1] = (own[:-1] * roots) @ (basis * roots).T @ basis
    clear_absorbed(projected[:-1], squared_lengths(own[:-1]))
    solution = regress(projected, weights)
    return solution, projected, float(np.sum((leftover(own, solution) * roots) ** 2))
