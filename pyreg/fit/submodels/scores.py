"""Fitting subsets of a design's columns, for step, anova, drop1 and add1. An intercept stays, as the first column."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple

from pyreg.base.errors import ArgumentError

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
