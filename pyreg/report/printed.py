"""Labelled pandas that prints as R prints named vectors and tables."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.report.base import Report
from pyreg.report.layout import Cells, frame_cells, label_texts, matrix_lines, vector_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers
from pyreg.report.tables import PrintedFrame


class PrintedSeries(Report, pd.Series):
    """A Series shown as a named R vector. Whatever is computed from one is a plain Series."""

    def texts(self) -> list[str]:
        """The values, formatted."""
        return list(frame_cells(pd.Series(self).to_frame()).columns[0])

    def lines(self) -> list[str]:
        return vector_lines(label_texts(self.index), self.texts())

    def parts(self) -> Sequence[Part]:
        return [Cells([""], label_texts(self.index), [[text] for text in self.texts()])]

    @property
    def _constructor(self) -> type[pd.Series]:
        return pd.Series

    def __deepcopy__(self, memo: Any = None) -> Self:
        return type(self)(self.copy()).__finalize__(self)


class _StaysATable:
    """Rounding and scaling keep R's layout, as in `round(100 * prop_table(counts), 1)`."""

    def _like(self, result: Any) -> Any:
        table: Any = self
        return type(table)(result).__finalize__(table) if getattr(result, "shape", None) == table.shape else result

    def round(self, *args: Any, **options: Any) -> Any:
        return self._like(super().round(*args, **options))  # type: ignore[misc]

    def __round__(self, decimals: int = 0) -> Any:
        return self.round(decimals)

    def __mul__(self, other: Any) -> Any:
        return self._like(super().__mul__(other))  # type: ignore[misc]

    def __rmul__(self, other: Any) -> Any:
        return self._like(super().__rmul__(other))  # type: ignore[misc]

    def __truediv__(self, other: Any) -> Any:
        return self._like(super().__truediv__(other))  # type: ignore[misc]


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
