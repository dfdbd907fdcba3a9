"""Finding the columns along which a glm's estimates run off to infinity.

At a true optimum Newton's last step is tiny. Under separation it still moves some rows' linear predictors by about
one, each towards the bound where its response lies, while the deviance no longer changes.
"""

from functools import partial

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.irls import Estimate

_REAL_MOVE = 0.02


def separating_columns(source: Source, estimate: Estimate) -> Integers | None:
    """The columns that carry the runaway step (perhaps only the intercept), or None if the estimates are finite."""
    family, before = estimate.final.family, estimate.previous.coefficients
    variance = family.variance_function
    takes_zeros = variance.is_for_counts or (variance.name, family.family) == ("mu^2", "quasi")
    if before is None or not estimate.first_solution.rank or not takes_zeros or family.link in ("identity", "sqrt"):
        return None
    # The first iteration's weights are nearly even, so its triangle measures a step as the rows would.
    first, step = estimate.first_solution, estimate.coefficients - before
    unit = min(1.0, abs(float(first.triangle[0, 0])))
    if np.linalg.norm(first.triangle @ step[first.kept]) < unit * _REAL_MOVE / 4:
        return None
    towards, away = source.total(partial(_moves, step, variance.name == "mu(1-mu)"), np.maximum)
    if towards < _REAL_MOVE or away > 0.05 * towards:
        return None
    shares = np.abs(step[first.kept]) * np.linalg.norm(first.triangle, axis=0)
    return first.kept[shares > 0.02 * shares.max()]


def _moves(step: Floats, bounded_above: bool, block: Block) -> Floats:
    """The largest move of a row towards the bound that its response is at, and the largest other move."""
    move = block.times(step) if block.weights is None else block.times(step) * (block.weights > 0)
    towards = np.where(move < 0, block.y == 0, (block.y == 1) & bounded_above)
    size = np.abs(move)
    return np.array([size.max(where=towards, initial=0), size.max(where=~towards, initial=0)])
