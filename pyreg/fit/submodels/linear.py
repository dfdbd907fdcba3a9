"""Fitting subsets of a design's columns, for step, anova, drop1 and add1. An intercept stays, as the first column."""

from collections.abc import Sequence
from math import inf, log, nan
from typing import NamedTuple

import numpy as np

from pyreg.base.arrays import Integers
from pyreg.base.errors import ArgumentError
from pyreg.design.sources import FrameSource
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import Factor, Solution, upper_triangle

Columns = Sequence[int]


class Score(NamedTuple):
    """`misfit + k * rank` is the AIC that R's drop1 and add1 show."""

    deviance: float
    rank: int
    misfit: float


class Submodels:
    """One kind of model on any columns of one design. `rows` less a rank is the residual degrees of freedom."""

    rows: int
    # What R's tables show beside Df and AIC: any of "Sum of Sq", "RSS" and "Deviance".
    shown: tuple[str, ...] = ()
    criterion = "AIC"
    # Whether R lists single changes as `plain_columns` does.
    has_plain_table = False

    def score(self, columns: Columns) -> Score:
        raise NotImplementedError

    def around(self, columns: Columns, drops: Sequence[Columns], adds: Sequence[Columns]) -> tuple[Score, list[Score]]:
        """The scores of a model, and of it without each of `drops` and then with each of `adds`."""
        return self.score(columns), [self.score(others) for others in neighbours(columns, drops, adds)]

    def around_for_tests(
        self, columns: Columns, drops: Sequence[Columns], adds: Sequence[Columns]
    ) -> tuple[Score, list[Score]]:
        """`around`, with deviances close enough to R's for every printed digit of a p-value."""
        return self.around(columns, drops, adds)

    def extract_aic(self, score: Score, k: float) -> float:
        return score.misfit + k * score.rank

    def change_columns(self, base: Score, scores: list[Score], k: float) -> dict[str, list[float]]:
        """The columns of R's table of single changes, where the row of `base` itself is `<none>`."""
        deviances = [score.deviance for score in scores]
        available = {
            "Sum of Sq": [nan if score is base else abs(score.deviance - base.deviance) for score in scores],
            "RSS": deviances,
            "Deviance": deviances,
        }
        return {
            "Df": [nan if score is base else abs(score.rank - base.rank) for score in scores],
            **{name: available[name] for name in self.shown},
            self.criterion: [self.extract_aic(score, k) for score in scores],
        }

    def plain_columns(self, scores: list[Score], k: float) -> dict[str, list[float]]:
        """nnet's table of single changes, whose `Df` is each model's own number of parameters."""
        return {"Df": [score.rank for score in scores], "AIC": [self.extract_aic(score, k) for score in scores]}

    def fix_scale(self, scale: float) -> None:
        """Take the error variance as known, which turns AIC into Mallows' Cp."""
        raise ArgumentError("scale= applies only to lm")


def without(columns: Columns, dropped: Columns) -> list[int]:
    gone = set(dropped)
    return [column for column in columns if column not in gone]


def neighbours(columns: Columns, drops: Sequence[Columns], adds: Sequence[Columns]) -> list[list[int]]:
    return [without(columns, drop) for drop in drops] + [[*columns, *add] for add in adds]


def count_weighted(block: Block) -> int:
    return block.rows if block.weights is None else int(np.count_nonzero(block.weights))


def weighted_rows(source: FrameSource) -> int:
    """The rows whose weight is not zero."""
    return source.rows if source.outcome.weights is None else source.select(np.arange(0)).total(count_weighted)


class LinearSubmodels(Submodels):
    """Least squares from the small factor alone; the rows are never read again."""

    shown = ("Sum of Sq", "RSS")

    def __init__(self, factor: Factor, source: FrameSource, tolerance: float) -> None:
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
                part = Factor(left[:, [*range(start, start + len(add)), -1]], np.zeros(len(add)), by_qr=True)
                solution = part.solve_within(self.limits[list(add)])
                scores.append(self._score(solution.rss, base.rank + solution.rank))
            start += len(add)
        return scores
