"""Tables of three or more factors, printed slice by slice or flat, and the cells and sides of any table."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.errors import ArgumentError
from pyreg.rbase.columns import as_column, as_frame, is_tabular, numeric_matrix
from pyreg.report.layout import display_width, entries_shown, label_texts, matrix_lines, omission, pad
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers
from pyreg.report.printed import GroupMatrix, OneWayTable, TwoWayTable
from pyreg.report.series import ELEMENTWISE, PrintedSeries, keeps_class
from pyreg.report.tables import PrintedFrame, RMatrix


class UntitledTable(TwoWayTable):
    """A table made from a matrix whose sides have no titles, for which R leaves no room."""

    def titles(self) -> list[str | None]:
        return GroupMatrix.titles(self)


@keeps_class(ELEMENTWISE)
class ManyWayTable(PrintedSeries):
    """A Series with a level of its index for each factor. It prints a two-way table for each cell of the others."""

    def lines(self) -> list[str]:
        if self.empty:
            return [f"< table of extent {' x '.join(map(str, self.index.levshape))} >"]
        values, sides = unpacked(self, "print")
        count, lines = prod(values.shape[2:]), []
        shown = min(count, max(entries_shown() // prod(values.shape[:2]), 1))
        slices = values.reshape(*values.shape[:2], count, order="F")[:, :, :shown]
        for number, body in enumerate(self._slices(slices, sides)):
            places = zip(sides[2:], np.unravel_index(number, values.shape[2:], order="F"), strict=True)
            heading = ", ".join(f"{self._title(side)}{side[place]}" for side, place in places)
            lines += [f", , {heading}", "", *body, ""]
        return lines + omission(count - shown, "slices")

    def _title(self, side: pd.Index) -> str:
        return f"{side.name or ''} = "

    def _slices(self, values: np.ndarray, sides: list[pd.Index]) -> list[list[str]]:
        rows, columns, titles = label_texts(sides[0]), label_texts(sides[1]), [side.name or "" for side in sides]
        slices = _texts(values).transpose(2, 1, 0).tolist()
        return [matrix_lines(rows, columns, cells, row_title=titles[0], column_title=titles[1]) for cells in slices]

    def parts(self) -> Sequence[Part]:
        return [str(self)]

    def _like(self, result: Any, operands: Any) -> Any:
        return type(self)(result) if isinstance(result, pd.Series) else result


class ManyWayArray(ManyWayTable):
    """R's array with names, which is no table: each column of a slice has its own format."""

    def _title(self, side: pd.Index) -> str:
        return "" if side.name is None else super()._title(side)

    def _slices(self, values: np.ndarray, sides: list[pd.Index]) -> list[list[str]]:
        rows, columns = (None if side.dtype.kind == "i" else side for side in sides[:2])  # numbers stand for no names
        kind = GroupMatrix if any(side.name for side in sides[:2]) else RMatrix
        return [kind(cells, index=rows, columns=columns).lines() for cells in np.moveaxis(values, 2, 0)]


@keeps_class(ELEMENTWISE)
class FlatTable(PrintedFrame):
    """R's "ftable": the factors of the rows and of the columns are the levels of its two indexes."""

    def lines(self) -> list[str]:
        if self.empty:
            return ["< table of extent {} x {} >".format(*self.shape)]
        down, across = self.index.nlevels, self.columns.nlevels
        grid = np.full((across + 1 + len(self), down + 1 + self.shape[1]), "", dtype=object)
        grid[across, :down] = [name or "" for name in self.index.names]
        grid[:across, down] = [name or "" for name in self.columns.names]
        grid[across + 1 :, :down], grid[:across, down + 1 :] = _sparse(self.index), _sparse(self.columns).T
        grid[across + 1 :, down + 1 :] = _texts(self.to_numpy(), na="NA")
        widths = [max(map(display_width, column)) for column in grid.T]
        return [" ".join(pad(text, widths[j], right=j > down) for j, text in enumerate(row)) for row in grid]

    def _like(self, result: Any, operands: Any) -> Any:
        return type(self)(result) if isinstance(result, pd.DataFrame) else result


def table_of(values: np.ndarray, sides: list[pd.Index], like: Any = None) -> Any:
    """The table with these cells, and these labels on each side. One made from a matrix prints `like` it."""
    if values.ndim == 1:
        return OneWayTable.of(values, sides[0])
    if values.ndim == 2:
        kind = type(like) if type(like) in (UntitledTable, GroupMatrix, RMatrix) else TwoWayTable
        return kind(values, index=sides[0], columns=sides[1], copy=False)
    return ManyWayTable(values.ravel(), index=all_cells(sides))


def all_cells(sides: list[pd.Index]) -> pd.MultiIndex:
    """Every combination, the last side varying fastest. Unlike pandas' own product, it keeps the levels in order."""
    codes = np.indices([len(side) for side in sides]).reshape(len(sides), -1)
    return pd.MultiIndex(sides, codes, names=[side.name for side in sides])


def unpacked(x: Any, verb: str) -> tuple[np.ndarray, list[pd.Index]]:
    """The cells of a table, matrix or vector as an array with an axis for each factor, and the labels of each."""
    if isinstance(x, np.ndarray) and x.ndim > 2:
        return x, [pd.RangeIndex(count) for count in x.shape]
    x = as_frame(x, verb) if is_tabular(x) else x if isinstance(x, pd.Series) else pd.Series(as_column(x, "x"))
    values = np.asarray(x)
    values = values if values.dtype.kind == "i" else numeric_matrix(x, verb).reshape(x.shape)
    if all(axis.nlevels == 1 for axis in x.axes):
        return values, list(x.axes)
    sides, places = [], []
    for axis in x.axes:
        own = [axis.unique(level) for level in range(axis.nlevels)]
        codes = [side.get_indexer(axis.get_level_values(level)) for level, side in enumerate(own)]
        places.append(np.ravel_multi_index(codes, [len(side) for side in own]))
        sides.append(own)
    cells = np.zeros([prod(map(len, own)) for own in sides], values.dtype)
    np.add.at(cells, np.ix_(*places), values)
    flat = [side for own in sides for side in own]
    return cells.reshape([len(side) for side in flat]), flat


def axes_of(margin: Any, sides: list[pd.Index]) -> list[int]:
    """The axes of the factors that `margin` names, or numbers from 1."""
    names, axes = [side.name for side in sides], []
    for each in margin if isinstance(margin, list | tuple) else as_column(margin, "margin").tolist():
        if isinstance(each, str) and each in names:
            axes.append(names.index(each))
        elif each in range(1, len(sides) + 1):
            axes.append(int(each) - 1)
        elif len(sides) < 3:
            raise ArgumentError(f"margin={each} should be 1 for rows{' or 2 for columns' * (len(sides) > 1)}")
        else:
            raise ArgumentError(f"margin={each} should be a number from 1 to {len(sides)}, or one of {quoted(names)}")
    if len(set(axes)) < len(axes):
        raise ArgumentError("margin names a factor twice")
    return axes


def _texts(values: np.ndarray, na: str = "") -> np.ndarray:
    """All cells in one format and width."""
    flat = values.ravel().tolist()
    texts = format_numbers(flat, na=na) if values.dtype.kind == "f" else [str(cell).upper() for cell in flat]
    width = max(map(len, texts))
    return np.array([text.rjust(width) for text in texts], dtype=object).reshape(values.shape)


def _sparse(labels: pd.Index) -> np.ndarray:
    """A column for each factor, with a label only where it or one before it changes."""
    texts = np.array([label_texts(labels.get_level_values(level)) for level in range(labels.nlevels)], dtype=object).T
    texts[1:][np.logical_and.accumulate(texts[1:] == texts[:-1], axis=1)] = ""
    return np.where(texts == "<NA>", "NA", texts)
