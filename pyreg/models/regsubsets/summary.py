"""The columns and the criteria of best subsets."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.design.sources import FrameSource
from pyreg.fit.call import CallLine
from pyreg.fit.model import Model
from pyreg.models.regsubsets.search import Subset
from pyreg.numerics.least_squares import Triangle
from pyreg.rbase.columns import numbered_rows
from pyreg.report.base import Report
from pyreg.report.layout import label_texts, matrix_lines
from pyreg.report.series import RColumn
from pyreg.report.tables import PrintedFrame, RMatrix


def truth_texts(flags: Iterable[bool]) -> list[str]:
    return ["TRUE" if flag else "FALSE" for flag in flags]


class StarMatrix(PrintedFrame):
    """A table of text that prints as an R matrix, in quotes."""

    def lines(self) -> list[str]:
        columns = [[f'"{cell}"' for cell in column] for column in self.to_numpy().T.tolist()]
        return matrix_lines(label_texts(self.index), label_texts(self.columns), columns, right=False)


@dataclass(repr=False, eq=False)
class BestSubsets(Model):
    """What a search found. Columns are positions in the design."""

    source: FrameSource
    rows: int  # those with weight
    factor: Triangle
    centre: float  # taken off the response
    names: list[str]
    models: list[Subset]
    forced_in: list[int]
    forced_out: list[int]
    last: list[int]  # dependent columns, which the heading lists after the others
    full_rss: float
    method: str
    nbest: int
    nvmax: int
    call: CallLine

    plumbing = "source factor centre last order"

    def __post_init__(self) -> None:
        self.frame, self.design, self.intercept = self.source.frame, self.source.design, self.source.design.intercept
        # The columns as leaps shows them: those forced in, the free, and those forced out.
        self.order = sorted(range(len(self.names)), key=lambda j: (j not in self.forced_in, j in self.forced_out))


class SubsetsSummary(Report):
    """`rss`, `rsq`, `adjr2`, `cp` and `bic` are labelled by `id`, from 1, so `bic.idxmin()` is R's `which.min`."""

    def __init__(self, search: BestSubsets, models: list[Subset], logical: bool) -> None:
        self.obj, self._models, self._logical = search, models, logical
        self._rss = np.array([model.rss for model in models])
        self._counts = np.array([len(model.columns) for model in models])
        self._rows = search.rows

    @property
    def rss(self) -> pd.Series:
        """The residual sums of squares."""
        return self._by_id(self._rss.copy())

    @property
    def rsq(self) -> pd.Series:
        """R-squared."""
        return self._by_id(1 - self._unexplained)

    @property
    @np.errstate(all="ignore")
    def adjr2(self) -> pd.Series:
        """Adjusted R-squared."""
        return self._by_id(1 - self._unexplained * (self._rows - self.obj.intercept) / (self._rows - self._counts))

    @property
    @np.errstate(all="ignore")
    def cp(self) -> pd.Series:
        """Mallows' Cp. As in leaps, the variance spends a degree of freedom on each column not forced out."""
        variance = np.float64(self.obj.full_rss) / (self._rows - len(self.obj.names) + len(self.obj.forced_out))
        return self._by_id(self._rss / variance + 2 * self._counts - self._rows)

    @property
    @np.errstate(all="ignore")
    def bic(self) -> pd.Series:
        """Schwarz's criterion, less a constant."""
        return self._by_id(self._rows * np.log(self._unexplained) + self._counts * np.log(self._rows))

    @cached_property
    def which(self) -> pd.DataFrame:
        """Whether each model, labelled by its size, has each column."""
        present, order = np.zeros((len(self._models), len(self.obj.names)), dtype=bool), self.obj.order
        for row, model in zip(present, self._models, strict=True):
            row[model.columns] = True
        return RMatrix(present[:, order], self._counts - self.obj.intercept, [self.obj.names[j] for j in order])

    @cached_property
    def outmat(self) -> pd.DataFrame:
        """`which` as it is printed, with a star for each column in the model."""
        sizes, first = self.which.index.tolist(), int(self.obj.intercept)
        labels = [f"{size}  ( {row - sizes.index(size) + 1} )" for row, size in enumerate(sizes)]
        present, names = self.which.to_numpy()[:, first:], self.which.columns[first:]
        if self._logical:
            return RMatrix(present, labels, names)
        return StarMatrix(np.where(present, "*", " "), labels, names, dtype=object)

    def lines(self) -> list[str]:
        return self.obj.lines() + self.outmat.lines()

    @cached_property
    @np.errstate(all="ignore")
    def _unexplained(self) -> Floats:
        beyond_intercept = self.obj.factor.root[int(self.obj.intercept) :, -1]
        return self._rss / (beyond_intercept @ beyond_intercept)

    def _by_id(self, values: Floats) -> pd.Series:
        return RColumn(values, index=numbered_rows(len(values)), copy=False)
