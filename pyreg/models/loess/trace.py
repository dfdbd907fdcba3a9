"""The trace of a large loess smoother, and the degrees of freedom that follow from it."""

from collections.abc import Callable
from contextlib import suppress
from math import comb, sqrt

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.models.loess.engine import netlib_loess

_TILTS = (5, 20, 80, 200, 600)


def low_rank_trace(smooth: Callable[[Floats], Floats], rows: int) -> float:
    """The trace of a linear map, in about as many calls as its rank: the sum of q'Lq over a basis of its range.

    Each image gives the next direction (Arnoldi's method). The basis is whole when that of noise adds nothing to it.
    """
    generator, trace = np.random.default_rng(0), 0.0
    basis: list[Floats] = []
    while True:
        image, count = smooth(generator.standard_normal(rows)), len(basis)
        while (direction := _new_direction(image, basis)) is not None:
            basis.append(direction)
            image = smooth(direction)
            trace += float(direction @ image)
        if len(basis) == count:
            return trace


def _new_direction(image: Floats, basis: list[Floats]) -> Floats | None:
    for direction in basis * 2:  # Projecting twice restores what cancellation took.
        image -= (direction @ image) * direction
    length = np.linalg.norm(image)
    return image / length if length > 1e-8 else None


def deltas(
    trace: float, rows: int, degree: int, drop_square: tuple[bool, ...], lay_out: Callable[[Floats], Floats]
) -> tuple[float, float]:
    """`one_delta` and `two_delta`, by the interpolation formula of Cleveland and Grosse (1991).

    Each is rows - trace * f(z), where z places the trace between the rows and a global fit's. scikit-misc has f but
    does not expose it, so it is read from a small fit that is tuned to have the same z.
    """
    from scipy.optimize import brentq

    loess = netlib_loess()

    predictors = len(drop_square)
    terms = comb(predictors + max(degree, 1), predictors) - sum(drop_square)

    def place(trace: float, rows: int) -> float:
        return (sqrt(terms / trace) - sqrt(terms / rows)) / (1 - sqrt(terms / rows))

    def small_fit(tilt: float, size: int, near: int) -> tuple[float, Floats]:
        """Weights that fall away from the centre lower the trace, smoothly, towards a global fit's."""
        x = np.random.default_rng(0).uniform(-1, 1, (size, predictors))
        x = lay_out(x[np.argsort(np.square(x).sum(axis=1))])
        cycle = min(size, 8 * near)  # They start afresh, or they could not fall steeply enough without underflow.
        weights = np.exp(-tilt * (np.arange(size) % cycle) / cycle)
        engine = loess(
            x, np.zeros(size), weights, span=near / size, degree=degree, drop_square=list(drop_square), surface="direct"
        )
        with suppress(ValueError):  # What R gives as warnings.
            engine.fit()
        found = engine.outputs
        factors = (size - np.array([found.one_delta, found.two_delta])) / found.trace_hat
        return place(found.trace_hat, size) - place(trace, rows), factors

    if trace <= terms:
        return rows - trace, rows - trace
    size = near = 128
    while small_fit(0, size, near)[0] > 0 and size < 2 * rows:
        # In smaller neighbourhoods the weights have too little sway.
        size, near = (size, near // 2) if near >= 8 * terms else (2 * size, near)
    tilt = 0.0
    if small_fit(0, size, near)[0] < 0:
        tilt = next((tilt for tilt in _TILTS if small_fit(tilt, size, near)[0] > 0), _TILTS[-1])
        with suppress(ValueError):  # The trace is a global fit's, as nearly as any tilt can tell.
            tilt = brentq(lambda tilt: small_fit(tilt, size, near)[0], 0, tilt, xtol=1e-10)
    one, two = rows - trace * small_fit(tilt, size, near)[1]
    return float(one), float(two)
