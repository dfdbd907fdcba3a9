"""DataFrames that print as R prints the same table. What is computed from one prints as a frame or matrix."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from pyreg.base.hooks import QuickFrame
from pyreg.base.labels import label_index
from pyreg.report.base import Report
from pyreg.report.coefficients import anova_cells
from pyreg.report.coefficients import anova_lines as anova_lines
from pyreg.report.layout import Cells, frame_cells, frame_lines, label_texts
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries, attribute_lines, without_names
from pyreg.report.values import is_unnamed, table_lines

_WIDEST_HTML = 100


class PrintedFrame(Report, QuickFrame):
    """A DataFrame shown through `lines` and `parts`. Subclasses name their own attributes in `_metadata`."""

    def cells(self) -> Cells:
        """The table alone, formatted."""
        return frame_cells(self)

    def lines(self) -> list[str]:
        return type(self).cells(self).lines()

    def parts(self) -> Sequence[Part]:
        # A subclass that lays out its own text, and gives no cells, is shown as that text.
        own_text = type(self).lines is not PrintedFrame.lines and type(self).cells is PrintedFrame.cells
        return [str(self)] if own_text else [type(self).cells(self)]

    def to_markdown(self, *args: Any, **options: Any) -> Any:
        """The table as Markdown, with R's digits; given any argument, pandas' method of this name."""
        return pd.DataFrame(self).to_markdown(*args, **options) if args or options else super().to_markdown()

    def to_html(self, *args: Any, **options: Any) -> Any:
        """The table as HTML, with R's digits; given any argument, pandas' method of this name."""
        return pd.DataFrame(self).to_html(*args, **options) if args or options else super().to_html()

    def to_latex(self, *args: Any, **options: Any) -> Any:
        """The table as LaTeX, with R's digits; given any argument, pandas' method of this name."""
        return pd.DataFrame(self).to_latex(*args, **options) if args or options else super().to_latex()

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return RMatrix

    _constructor_sliced = PrintedSeries

    def __copy__(self) -> Self:
        return self.__deepcopy__()

    def __deepcopy__(self, memo: Any = None) -> Self:
        twin = type(self)(self.copy())
        twin.attrs = copy.deepcopy(self.attrs, memo)
        for name in vars(self).keys() & self._metadata:
            setattr(twin, name, copy.deepcopy(getattr(self, name), memo))
        return twin


class _UnlessColumn:
    """A method that gives way to a column of its name, so that `d.cells` is the user's data."""

    def __init__(self, method: Any) -> None:
        self.method = method

    def __get__(self, frame: Any, owner: Any = None) -> Any:
        name = self.method.__name__
        return frame[name] if type(frame) is RFrame and name in frame.columns else self.method.__get__(frame, owner)


class _Columns(PrintedFrame):
    """R's class "data.frame": a column has no names, and what is computed from the table is a data frame."""

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return RFrame

    def __getitem__(self, key: Any) -> Any:
        return without_names(super().__getitem__(key))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # pandas takes several times as long to find that this is a column.
            is_column = name[:1] != "_" and not hasattr(type(self), name) and name in self.columns
            return self[name] if is_column else super().__getattr__(name)


class RFrame(_Columns):
    """A table that prints as an R data frame."""

    cells: Any = _UnlessColumn(PrintedFrame.cells)

    @_UnlessColumn
    def lines(self) -> list[str]:
        return frame_lines(self)

    @_UnlessColumn
    def parts(self) -> Sequence[Part]:
        return [type(self).cells(self)] if type(self).lines is RFrame.lines else super().parts()

    def _repr_html_(self) -> str:
        return _short_html(self)


class RMatrix(PrintedFrame):
    """A table that prints as an R matrix. A side with pandas' default labels, 0 to n - 1, prints `[1,]` or `[,1]`."""

    def lines(self) -> list[str]:
        return (table_lines(self) if type(self).cells is PrintedFrame.cells else super().lines()) + attribute_lines(
            self
        )

    def parts(self) -> Sequence[Part]:
        return [self.cells()] if type(self).lines in (RMatrix.lines, RowMatrix.lines) else super().parts()

    def _repr_html_(self) -> str:
        return _short_html(self)

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return without_names(found) if type(self) is RMatrix and is_unnamed(self.index) else found


class RowMatrix(RMatrix):
    """A matrix with a row for each of the data's, whose labels show even if they count from 0."""

    def lines(self) -> list[str]:
        return table_lines(self, keeps_rows=True) + attribute_lines(self)

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return RowMatrix


class NumberedMatrix(RMatrix):
    """A matrix whose columns have no names in R, and here are labelled by their numbers."""

    def lines(self) -> list[str]:
        return table_lines(self.set_axis(pd.RangeIndex(self.shape[1]), axis=1))

    def parts(self) -> Sequence[Part]:
        return [self.cells()]


PrintedSeries._constructor_expanddim = RFrame


def _short_html(table: PrintedFrame) -> str:
    # A long table would swamp a notebook; pandas shows its two ends.
    is_long = len(table) > (pd.get_option("display.max_rows") or len(table)) or table.shape[1] > _WIDEST_HTML
    return str(pd.DataFrame(table)._repr_html_() if is_long else table.to_html())


class AnovaTable(_Columns):
    """A table of sums of squares, deviances or tests beneath a heading: R's class "anova"."""

    _metadata = ["heading"]  # noqa: RUF012
    heading: Sequence[str] = ()

    @classmethod
    def of(cls, columns: Mapping[str, Any], row_names: Iterable[object], heading: Sequence[str]) -> Self:
        """Build the table. NaN prints as a blank, and `numbers.UNDEFINED` as NaN."""
        values = np.array(list(columns.values()), dtype=float).T
        table = cls(values, index=label_index(row_names), columns=label_index(columns), copy=False)
        table.heading = list(heading)
        return table

    def cells(self) -> Cells:
        values = self.to_numpy()
        if values.dtype.kind != "f":  # the user has added a column of another kind
            return frame_cells(self)
        return anova_cells(
            label_texts(self.index), dict(zip(label_texts(self.columns), values.T.tolist(), strict=True))
        )

    def lines(self) -> list[str]:
        return [line for text in self.heading for line in text.split("\n")] + self.cells().lines()

    def parts(self) -> Sequence[Part]:
        return [*self.heading, self.cells()]
