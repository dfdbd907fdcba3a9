"""Results that print as those of pls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.report.fits import LeftAligned, NamedValues
from pyreg.report.layout import Cells, frame_lines, label_texts, matrix_lines, vector_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers, round_all
from pyreg.report.rounded import number_cells
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import PrintedFrame, RMatrix


def count_labels(counts: Any) -> list[str]:
    return [f"{count} comps" if count else "(Intercept)" for count in counts]


class SpacedCells(Cells):
    def lines(self) -> list[str]:
        return matrix_lines(self.row_names, self.column_names, self.columns, gap=2)


def spaced_cells(table: pd.DataFrame, digits: int = 4) -> Cells:
    """One row prints as a named vector."""
    if len(table) == 1:
        return NamedValues(list(table.columns), format_numbers(table.iloc[0].tolist(), digits), str(table.index[0]))
    cells = number_cells(list(table.index), list(table.columns), table.to_numpy(), digits)
    return SpacedCells(cells.row_names, cells.column_names, cells.columns)


class Validation(PrintedFrame):
    """A row for each estimate, and a column for each number of components, which are `comps`."""

    def cells(self) -> Cells:
        return spaced_cells(self)

    def lines(self) -> list[str]:
        return (
            vector_lines(None, format_numbers(self.iloc[0].tolist(), 4), 2) if self.size == 1 else self.cells().lines()
        )

    @property
    def val(self) -> pd.DataFrame:
        return RMatrix(self.to_numpy(), self.index, self.columns, copy=True)

    @property
    def comps(self) -> list[int]:
        return [0 if name == "(Intercept)" else int(name.split()[0]) for name in self.columns]


def _slice_lines(values: pd.Series, title: object, response: object) -> list[str]:
    return [f", , {title}", "", *frame_lines(pd.DataFrame({response: values.to_numpy()}, values.index)), ""]


class OneCount(PrintedSeries):
    """The values for one number of components: a Series that prints as R's array of one slice."""

    _metadata = [*pd.Series._metadata, "response"]  # noqa: RUF012
    response: str | None = None

    def lines(self) -> list[str]:
        return _slice_lines(self, self.name, self.response)


class SeveralCounts(PrintedFrame):
    """A column for each number of components, printed as the slices of R's array."""

    _metadata = ["response"]  # noqa: RUF012
    response: str | None = None

    def lines(self) -> list[str]:
        return [line for title, column in self.items() for line in _slice_lines(column, title, self.response)]


def by_count(table: pd.DataFrame, response: str | None) -> Any:
    result = OneCount(table.iloc[:, 0]) if table.shape[1] == 1 else SeveralCounts(table)
    result.response = response
    return result


class Loadings(PrintedFrame):
    """Printed to three decimals, with blanks for those below 0.1."""

    def parts(self) -> Sequence[Part]:
        values, names = self.to_numpy(), label_texts(self.columns)
        texts = np.reshape(format_numbers(round_all(values.ravel().tolist(), 3)), values.shape)
        shown = np.where(np.abs(values) < 0.1, " " * len(texts[0, 0]), texts).T.tolist()
        squares = (values**2).sum(axis=0)
        shares = [round_all(x.tolist(), 3) for x in (squares, squares / len(values), squares.cumsum() / len(values))]
        rows = ["SS loadings", "Proportion Var", "Cumulative Var"][: 2 + (len(names) > 1)]
        table = LeftAligned(label_texts(self.index), names, shown)
        return ["\nLoadings:", table, "", number_cells(rows, names, shares[: len(rows)])]

    def lines(self) -> list[str]:
        return [line for part in self.parts() for line in (part.split("\n") if isinstance(part, str) else part.lines())]
