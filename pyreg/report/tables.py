"""DataFrames that print as R prints the same table. Whatever is computed from one is a plain DataFrame."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.labels import label_index
from pyreg.report.base import Report
from pyreg.report.coefficients import anova_cells
from pyreg.report.coefficients import anova_lines as anova_lines
from pyreg.report.layout import Cells, frame_cells, frame_lines, label_texts
from pyreg.report.markup import Part


class PrintedFrame(Report, pd.DataFrame):
    """A DataFrame shown through `lines` and `parts`. Subclasses name their own attributes in `_metadata`."""

    def cells(self) -> Cells:
        """The table alone, formatted."""
        return frame_cells(self)

    def lines(self) -> list[str]:
        return self.cells().lines()

    def parts(self) -> Sequence[Part]:
        # A subclass that lays out its own text, and gives no cells, is shown as that text.
        own_text = type(self).lines is not PrintedFrame.lines and type(self).cells is PrintedFrame.cells
        return [str(self)] if own_text else [self.cells()]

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
        return pd.DataFrame

    def __copy__(self) -> Self:
        return self.__deepcopy__()

    def __deepcopy__(self, memo: Any = None) -> Self:
        twin = type(self)(self.copy())
        for name in vars(self).keys() & self._metadata:
            setattr(twin, name, copy.deepcopy(getattr(self, name), memo))
        return twin


class RFrame(PrintedFrame):
    """A table that prints as an R data frame."""

    def lines(self) -> list[str]:
        return frame_lines(self)

    def parts(self) -> Sequence[Part]:
        return [self.cells()] if type(self).lines is RFrame.lines else super().parts()

    def _repr_html_(self) -> str:
        # A long table would swamp a notebook; pandas shows its two ends.
        is_long = len(self) > (pd.get_option("display.max_rows") or len(self))
        return pd.DataFrame(self)._repr_html_() if is_long else self.to_html()


class RMatrix(PrintedFrame):
    """A table that prints as an R matrix."""


class AnovaTable(PrintedFrame):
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
