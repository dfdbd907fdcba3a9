"""Tables as MASS and nnet print them: rounded to a number of decimals, or as data frames with blanks."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.report.fits import LeftAligned
from pyreg.report.layout import Cells, frame_cells, label_texts
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers, round_all
from pyreg.report.tables import AnovaTable, PrintedFrame

VALUE_COLUMNS = ["Value", "Std. Error", "t value"]


def number_cells(rows: Sequence[str], columns: Sequence[str], values: Any, digits: int | None = None) -> Cells:
    """A numeric matrix, each column formatted on its own."""
    return Cells(rows, columns, [format_numbers(column, digits) for column in np.asarray(values).T.tolist()])


def rounded_cells(rows: Sequence[str], columns: Sequence[str], values: Any, decimals: int, first: int = 0) -> Cells:
    """A matrix in one format throughout, shown from row `first` on."""
    texts, count = format_numbers(round_all(values.T.ravel().tolist(), decimals)), len(rows)
    return LeftAligned(rows[first:], columns, [texts[j * count + first : (j + 1) * count] for j in range(len(columns))])


def rounded_correlations(covariance: pd.DataFrame, decimals: int) -> list[Part]:
    """The lower triangle of the estimates' correlations."""
    names, values = label_texts(covariance.index), covariance.to_numpy()
    if len(names) < 2:
        return []
    scales = np.sqrt(values.diagonal())
    above = (values / np.outer(scales, scales))[np.triu_indices(len(names), 1)]
    texts = iter(format_numbers(round_all(above.tolist(), decimals)))
    columns = [[next(texts) if i > j else "" for i in range(1, len(names))] for j in range(len(names) - 1)]
    return ["\nCorrelation of Coefficients:", LeftAligned(names[1:], names[:-1], columns)]


class RatioTable(AnovaTable):
    """Likelihood ratio tests, with the models and the tests named in columns of text."""

    @classmethod
    def of(cls, columns: Mapping[str, Any], row_names: Any, heading: Sequence[str]) -> Self:
        table = cls(columns, index=row_names)
        table.heading = list(heading)
        return table

    def cells(self) -> Cells:
        cells = frame_cells(self)
        names = [f"   {name}" if name in ("Df", "df", "2 x log-lik.") else name for name in cells.column_names]
        columns = [["" if text.strip() == "NA" else text for text in column] for column in cells.columns]
        return Cells(cells.row_names, names, columns)


class Slices(PrintedFrame):
    """A three-way array, whose slices are the first level of the columns: `table["High"]` is one of them."""

    def parts(self) -> Sequence[Part]:
        parts: list[Part] = []
        for name in dict.fromkeys(self.columns.get_level_values(0)):
            parts += [f", , {name}\n", frame_cells(self[name]), ""]
        return parts

    def lines(self) -> list[str]:
        return [line for part in self.parts() for line in (part.split("\n") if isinstance(part, str) else part.lines())]
