"""Cyclic coordinate descent on cross-products, as in Friedman, Hastie and Tibshirani (2010), sections 2.2 and 2.6.

At glmnet's threshold the descent stops short of the minimum, so a book's digits depend on the order of the updates:
sweeps over the columns that have entered, in their order of entry, alternate with sweeps over all.
"""

from typing import Any

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.numerics.compiled import Loop

# The arithmetic that the loop may do before it returns to Python, where Ctrl-C is heard.
_BUDGET = 3e8
# Lambdas solved, columns that have ever left zero, sweeps in all, and whether the next sweep is over all columns.
CYCLE = np.dtype((np.record, [(name, "i8") for name in ("done", "entered", "passes", "sweeps_all")]))


@Loop
def cycle(
    hessian: Floats,
    gradient: Floats,
    terms: Floats,
    beta: Floats,
    entries: Integers,
    state: Any,
    penalties: Floats,
    path: Floats,
    passes: Integers,
    tolerance: float,
    most_passes: int,
) -> None:
    """Fill rows of `path` and `passes` from `done` on. `entries` has the order of entry, and a flag for each column."""
    s, work, width = state[0], 0.0, len(beta)
    while s.done < len(penalties) and s.passes < most_passes and work < _BUDGET:
        penalty, largest = penalties[s.done], 0.0
        s.passes += 1
        for place in range(width if s.sweeps_all else s.entered):
            j = place if s.sweeps_all else entries[0, place]
            lasso, ridge, lower, upper = terms[j, 0], terms[j, 1], terms[j, 2], terms[j, 3]
            curvature = hessian[j, j]
            pull = gradient[j] + curvature * beta[j]
            size = max(abs(pull) - penalty * lasso, 0.0) / (curvature + penalty * ridge)
            value = min(size, upper) if pull > 0 else max(0.0 - size, lower)
            if value == beta[j]:
                continue
            if not entries[1, j]:
                entries[0, s.entered], entries[1, j] = j, 1
                s.entered += 1
            move, row = value - beta[j], hessian[j]
            for k in range(width):
                gradient[k] -= move * row[k]
            beta[j], largest, work = value, max(largest, curvature * move * move), work + width + 20
        if largest < tolerance and s.sweeps_all:
            for k in range(width):
                path[s.done, k] = beta[k]
            passes[s.done] = s.passes
            s.done += 1
            s.sweeps_all = s.entered == 0
        else:
            s.sweeps_all = largest < tolerance
