"""Labelled pandas that prints as R prints tables of counts and of values by group."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.report.layout import Cells, frame_cells, label_texts, matrix_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers
from pyreg.report.series import ELEMENTWISE, keeps_class
from pyreg.report.series import PrintedSeries as PrintedSeries
from pyreg.report.tables import PrintedFrame


class _StaysATable:
    """Arithmetic and rounding keep R's layout, as in `round(100 * prop_table(counts), 1)`."""

    def _like(self, result: Any, operands: Any = ()) -> Any:
        table: Any = self
        is_alike = isinstance(result, pd.Series | pd.DataFrame) and result.ndim == table.ndim
        return type(table)(result).__finalize__(table) if is_alike else result


@keeps_class(ELEMENTWISE)
class OneWayTable(_StaysATable, PrintedSeries):
    """Values by level, beneath the factor's name. R's `table` has that line even when the name is blank."""

    _metadata = [*pd.Series._metadata, "always_titled"]  # noqa: RUF012
    always_titled = True

    @classmethod
    def of(cls, values: Any, levels: pd.Index, always_titled: bool = True) -> Self:
        table = cls(values, index=levels)
        table.always_titled = always_titled
        return table

    def lines(self) -> list[str]:
        if self.empty:
            return ["< table of extent 0 >"]
        title = self.index.name
        return [str(title or "")] * (self.always_titled or title is not None) + super().lines()


@keeps_class([*ELEMENTWISE, "transpose"])
class GroupMatrix(_StaysATable, PrintedFrame):
    """Values by the levels of two factors, printed as an R matrix."""

    def titles(self) -> list[str | None]:
        return [None if side.name is None else str(side.name) for side in self.axes]

    def lines(self) -> list[str]:
        if self.empty:
            return ["< table of extent {} x {} >".format(*self.shape)]
        cells, (row_title, column_title) = self.cells(), self.titles()
        return matrix_lines(
            cells.row_names, cells.column_names, cells.columns, row_title=row_title, column_title=column_title
        )

    def parts(self) -> Sequence[Part]:
        row_title, column_title = self.titles()
        return [f"{row_title} by {column_title}", self.cells()] if row_title and column_title else [self.cells()]


class TwoWayTable(GroupMatrix):
    """R's class "table": all cells share one format, and there is always room for the titles."""

    def titles(self) -> list[str | None]:
        return [title or "" for title in super().titles()]

    def cells(self) -> Cells:
        values = self.to_numpy().ravel(order="F")
        if values.dtype.kind not in "if" or self.empty:
            return frame_cells(self)
        texts = format_numbers(values.tolist(), na="") if values.dtype.kind == "f" else list(map(str, values.tolist()))
        width = max(map(len, texts))
        columns = np.reshape([text.rjust(width) for text in texts], self.shape[::-1]).tolist()
        return Cells(label_texts(self.index), label_texts(self.columns), columns)
