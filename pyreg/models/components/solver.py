"""Components of centred data, and their cross-validation.

All work on a factor: a small matrix with the cross-products of the centred [X y]. A stack of factors, one for each
fold, is fitted at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import DataError

# A component this small beside the whole of X is rounding error, and is given no part in the regression.
_NEGLIGIBLE = 1e-11
_STACKED_CELLS = 1_000_000


class Components(NamedTuple):
    """Each has an axis of fits and then one of components. `squares` are the scores' sums of squares."""

    projection: Floats
    loadings: Floats
    weights: Floats
    slopes: Floats
    squares: Floats

    def coefficients(self) -> Floats:
        """Those of the first component, of the first two, and so on."""
        return np.cumsum(self.projection * self.slopes[..., None], axis=1)


def triangle(x: Floats) -> Floats:
    """R of the QR decomposition."""
    return np.triu(lapack.dgeqrf(x)[0][: x.shape[1]])


def is_tall(x: Floats) -> bool:
    """Whether LAPACK's SVD begins with QR, so that the triangle's singular vectors have the same signs."""
    return len(x) >= int(x.shape[1] * 11 / 6)


def spreads(centred: Floats, rows: int, means: Floats, names: list[str]) -> Floats:
    """The standard deviations of columns that are to be divided by them."""
    values = np.sqrt(np.einsum("ij,ij->j", centred, centred) / max(rows - 1, 1))
    if (constant := values <= 1e-13 * np.abs(means)).any():
        raise DataError(
            f"{quoted(np.array(names)[constant].tolist())} cannot be scaled, being constant; leave that out"
        )
    return values


def principal(x: Floats, y: Floats, count: int) -> Components:
    left, sizes, turns = np.linalg.svd(x, full_matrices=False)
    left, sizes, turns = left[..., :count], sizes[:, :count], turns[:, :count]
    sizes = np.where(sizes > _NEGLIGIBLE * sizes[:, :1], sizes, 0)
    return Components(turns, turns, turns, (y[:, None] @ left)[:, 0] * _inverse(sizes), sizes**2)


def partial_least_squares(x: Floats, y: Floats, count: int) -> Components:
    """By orthogonal scores; with one response, the other algorithms give the same."""
    projection, loadings, weights = np.zeros((3, len(x), count, x.shape[2]))
    slopes, squares = np.zeros((2, len(x), count))
    x, y, floor = x.copy(), y[:, None].copy(), _NEGLIGIBLE**2 * (x * x).sum(axis=(1, 2), keepdims=True)
    for k in range(count):
        weight = y @ x
        weight *= _inverse(np.sqrt(weight @ weight.mT))
        score = weight @ x.mT
        square = score @ score.mT
        square *= square > floor
        scaled = score * _inverse(square)
        loading, slope = scaled @ x, scaled @ y.mT
        projection[:, k] = (weight - weight @ loadings.mT @ projection)[:, 0]
        loadings[:, k], weights[:, k] = loading[:, 0], weight[:, 0]
        slopes[:, k], squares[:, k] = slope[:, 0, 0], square[:, 0, 0]
        x -= score.mT * loading
        y -= slope * score
    return Components(projection, loadings, weights, slopes, squares)


def _inverse(values: Floats) -> Floats:
    return 1 / np.where(values > 0, values, np.inf)


def cross_validated(
    data: Floats, segments: Sequence[Integers], count: int, is_scaled: bool, is_principal: bool
) -> tuple[Floats, Floats]:
    """Each row's errors when its segment is left out, and the mean squared error of those fits on all the rows.

    `data` is the centred [X y]. Rows are taken out in orthonormal coordinates, which costs no digits.
    """
    rows, (basis, whole) = len(data), np.linalg.qr(data)
    errors, overall, lengths = np.empty((rows, count)), np.zeros(count), np.linalg.norm(whole[:, :-1], axis=0)
    basis -= basis.mean(axis=0)  # Where the columns are dependent, some of the basis is arbitrary.
    for size in dict.fromkeys(map(len, segments)):
        alike, kept = np.array([each for each in segments if len(each) == size]), rows - size
        step = max(1, _STACKED_CELLS // (whole.size + size * data.shape[1]))
        for held in np.split(alike, range(step, len(alike), step)):
            out = basis[held]
            centre = out.sum(axis=1, keepdims=True) / -kept
            factors = _remaining(out, centre, kept) @ whole
            x, y = factors[..., :-1], factors[..., -1]
            norms = np.linalg.norm(x, axis=1, keepdims=True)
            scales = (norms > 1e-7 * lengths) * (_inverse(norms) if is_scaled else 1.0)
            slopes = (principal if is_principal else partial_least_squares)(
                x * scales, y, count
            ).coefficients() * scales
            misses = whole[:, -1:] - whole[:, :-1] @ slopes.mT
            errors[held] = (out - centre) @ misses
            overall += size * ((misses**2).sum(axis=1) + rows * (centre @ misses)[:, 0] ** 2).sum(axis=0)
    return errors, overall / rows**2


def _remaining(out: Floats, centre: Floats, kept: int) -> Floats:
    """A root of the centred cross-products of orthonormal columns without the rows `out`."""
    identity = np.eye(out.shape[2])
    if out.shape[1] == 1:
        lost = out.mT * out * (1 + 1 / kept)
        left = 1 - np.trace(lost, axis1=1, axis2=2)[:, None, None]
        return identity - lost / (1 + np.sqrt(left * (left > 1e-13)))
    sizes, directions = np.linalg.eigh(identity - out.mT @ out - kept * centre.mT * centre)
    return np.sqrt(sizes * (sizes > 1e-13))[..., None] * directions.mT
