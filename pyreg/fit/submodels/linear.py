"""Least squares on subsets of a design's columns."""

from collections.abc import Sequence
from math import inf, log

import numpy as np

from pyreg.base.arrays import Integers
from pyreg.design.sources import FrameSource
from pyreg.fit.predictors import weighted_rows
from pyreg.fit.submodels.scores import Columns, Score, Submodels
from pyreg.numerics.least_squares import Solution, Triangle, upper_triangle


class LinearSubmodels(Submodels):
    """Least squares from the small factor alone; the rows are never read again."""

    shown = ("Sum of Sq", "RSS")

    def __init__(self, factor: Triangle, source: FrameSource, tolerance: float) -> None:
        self.factor, self.tolerance, self.scale = factor, tolerance, 0.0
        self.rows = weighted_rows(source)
        self.limits = tolerance * factor.column_norms()

    @staticmethod
    def misfit(rss: float, rows: int, scale: float) -> float:
        if scale:
            return rss / scale - rows
        return rows * log(rss / rows) if rss > 0 else -inf

    def fix_scale(self, scale: float) -> None:
        self.scale, self.criterion = scale, "Cp"

    def solve(self, columns: Columns) -> Solution:
        return self.factor.select(np.asarray(columns, dtype=int)).solve(self.tolerance)

    def score(self, columns: Columns) -> Score:
        solution = self.solve(columns)
        return self._score(solution.rss, solution.rank)

    def _score(self, rss: float, rank: int) -> Score:
        rss = rss if rank < self.rows else 0.0
        return Score(rss, rank, self.misfit(rss, self.rows, self.scale))

    def around(self, columns: Columns, drops: Sequence[Columns], adds: Sequence[Columns]) -> tuple[Score, list[Score]]:
        base = self.solve(columns)
        if not 0 < base.rank == len(columns):
            return super().around(columns, drops, adds)
        scores = self._dropping(base, columns, drops) + self._adding(base, np.asarray(columns), adds)
        return self._score(base.rss, base.rank), scores

    def _dropping(self, base: Solution, columns: Columns, drops: Sequence[Columns]) -> list[Score]:
        """Dropping columns raises the RSS by their Wald sum of squares."""
        place = {column: position for position, column in enumerate(columns)}
        alone = (base.coefficients**2 / np.einsum("ij,ij->i", base.inverse, base.inverse)).tolist()
        scores = []
        for drop in drops:
            positions = [place[column] for column in drop]
            if len(positions) == 1:
                rise = alone[positions[0]]
            else:
                root = upper_triangle(np.column_stack([base.inverse[positions].T, base.effects]))
                rise = float(root[: len(positions), -1] @ root[: len(positions), -1])
            scores.append(self._score(base.rss + rise, base.rank - len(positions)))
        return scores

    def _adding(self, base: Solution, columns: Integers, adds: Sequence[Columns]) -> list[Score]:
        """An added column counts only with what is left of it, and of y, outside the span of the model."""
        if not adds:
            return []
        added, root = [column for add in adds for column in add], self.factor.root
        basis, left = root[:, columns] @ base.inverse, root[:, [*added, -1]]
        for _ in range(2):  # Projecting twice restores what cancellation took.
            left -= basis @ (basis.T @ left)
        new, y = left[:, :-1], left[:, -1]
        squares = np.einsum("ij,ij->j", new, new)
        counts = squares > self.limits[added] ** 2
        errors = y[:, None] - new * np.divide(y @ new, squares, out=np.zeros(len(added)), where=counts)
        alone, counted = np.einsum("ij,ij->j", errors, errors).tolist(), counts.tolist()
        scores, start = [], 0
        for add in adds:
            if len(add) == 1:
                scores.append(self._score(alone[start], base.rank + counted[start]))
            else:
                part = Triangle(left[:, [*range(start, start + len(add)), -1]], np.zeros(len(add)), by_qr=True)
                solution = part.solve_within(self.limits[list(add)])
                scores.append(self._score(solution.rss, base.rank + solution.rank))
            start += len(add)
        return scores
