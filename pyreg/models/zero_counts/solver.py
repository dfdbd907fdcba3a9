"""A likelihood that is a sum over sets of rows, each a function of some linear predictors, and its maximum."""

from collections.abc import Callable, Sequence
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.models.zero_counts.probabilities import LogChance
from pyreg.numerics.newton import Measures, Optimum, Stopping, newton
from pyreg.numerics.quasi_newton.stopping_short import Answer, search

# No step moves a predictor by more than this, and half its size: beyond lie plateaus where the slope vanishes.
_REACH = 3.0


class PartColumns(NamedTuple):
    """A linear predictor whose parameters are at `span`. `rows` is its model matrix, transposed."""

    span: slice
    rows: Floats
    offset: Floats | None = None

    def at(self, positions: Integers) -> "PartColumns":
        offset = None if self.offset is None else self.offset[positions]
        return PartColumns(self.span, self.rows.take(positions, axis=1), offset)

    def predictor(self, parameters: Floats) -> Floats:
        eta = parameters[self.span] @ self.rows
        return eta if self.offset is None else eta + self.offset


class Piece:
    """The rows at `positions`. Their `chance` takes each of the `predictors`, then log(theta) if that has a `place`."""

    def __init__(
        self,
        chance: Callable[..., LogChance],
        positions: Integers,
        weights: Floats,
        predictors: Sequence[PartColumns],
        place: int | None = None,
    ) -> None:
        self.chance, self.positions, self.weights, self.place = chance, positions, weights[positions], place
        self.columns = self.predictors = [each.at(positions) for each in predictors]
        if place is not None:
            self.columns = [*self.predictors, PartColumns(slice(place, place + 1), np.ones((1, len(positions))))]

    def at(self, parameters: Floats) -> LogChance:
        etas = [each.predictor(parameters) for each in self.predictors]
        return self.chance(*etas) if self.place is None else self.chance(*etas, parameters[self.place])


def measures(pieces: Sequence[Piece], parameters: Floats, curved: bool = True) -> Measures:
    """Minus twice the log likelihood, its score and, if `curved`, its observed information."""
    total, score, information = 0.0, np.zeros(len(parameters)), np.zeros((len(parameters),) * 2)
    for piece in pieces:
        value, slopes, curves = piece.at(parameters)
        total += float(value @ piece.weights)
        slopes, curves = slopes * piece.weights, curves * piece.weights
        for i, one in enumerate(piece.columns):
            score[one.span] += one.rows @ slopes[i]
            for j, other in enumerate(piece.columns[: i + 1] if curved else ()):
                block = one.rows * curves[i, j] @ other.rows.T
                information[one.span, other.span] -= block
                if j < i:
                    information[other.span, one.span] -= block.T
    return -2 * total, score, information


def row_scores(pieces: Sequence[Piece], parameters: Floats, rows: int) -> Floats:
    """Each row's term of the score."""
    scores = np.zeros((rows, len(parameters)))
    for piece in pieces:
        for columns, slope in zip(piece.columns, piece.at(parameters).slopes, strict=True):
            scores[piece.positions, columns.span] += (columns.rows * (slope * piece.weights)).T
    return scores


def used_by(pieces: Sequence[Piece], size: int) -> np.ndarray:
    """A mask of the parameters on which the pieces depend."""
    used = np.zeros(size, bool)
    for piece in pieces:
        for each in piece.columns:
            used[each.span] = True
    return used


def search_as_r(pieces: Sequence[Piece], to_own: Floats, start: Floats, stopping: Stopping, constant: float) -> Answer:
    """pscl's search, on the parameters that the columns of `to_own` take to those of the pieces."""

    def slope(place: Floats) -> tuple[float, Floats]:
        deviance, score, _ = measures(pieces, to_own @ place, curved=False)
        return deviance + constant, score @ to_own

    return search(slope, start, stopping, np.linalg.inv)


def maximise(pieces: Sequence[Piece], start: Floats, stopping: Stopping, constant: float = 0.0) -> Optimum:
    """Newton's method on the parameters that the pieces use. `constant` is what their deviance leaves out."""
    used, columns = used_by(pieces, len(start)), [each for piece in pieces for each in piece.columns]

    def objective(parameters: Floats) -> Measures:
        deviance, score, information = measures(pieces, parameters)
        if not isfinite(deviance + information.sum()):
            return inf, score, information
        # A mixture's likelihood is not concave; where it curves upwards, the step still leads uphill.
        sizes, directions = np.linalg.eigh(information + np.diag(~used * information.diagonal().max()))
        sizes = np.maximum(np.abs(sizes), 1e-15 * np.abs(sizes).max() + 1e-300)
        step = directions @ (score @ directions / sizes)
        excess = 1.0
        for each in columns:
            moves = np.abs(step[each.span] @ each.rows)
            if moves.max() > _REACH:
                excess = max(excess, (moves / (_REACH + np.abs(each.predictor(parameters)) / 2)).max())
        return deviance + constant, score, directions * (sizes * excess) @ directions.T

    return newton(objective, start, stopping)
