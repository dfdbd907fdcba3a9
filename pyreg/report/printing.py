"""R's `print` and `format`, for any value."""

import datetime
import re
from collections.abc import Mapping
from numbers import Number
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, refuse_unknown
from pyreg.base.errors import UnsupportedError
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.layout import column_texts, display_width, frame_lines, pad
from pyreg.report.numbers import format_numbers
from pyreg.report.series import PrintedSeries, RColumn, attribute_lines
from pyreg.report.settings import SETTINGS, check_digits, printing_with
from pyreg.report.tables import RFrame, RMatrix
from pyreg.report.values import array_lines, is_unnamed, series_lines, table_lines

_SCALARS = (Number, str, np.generic, datetime.date, datetime.timedelta, type(pd.NA), type(None))
S = TypeVar("S", bound=pd.Series | pd.DataFrame)
_ALWAYS = 1000  # a penalty that no width outweighs


@checked
def print_(x: Any, digits: int | None = None, *, quote: bool = True, row_names: bool = True, **options: Any) -> None:
    """Print anything as R would: a number, text, array, list, dict, Series, DataFrame, factor, fit or summary.

    A list of single values of one type is a vector; any other, and a dict, is an R list. `quote=False` drops the
    quotes around text, and `row_names=False` the labels of a data frame's rows. `VarCorr` takes `comp=`.

    >>> print_([1 / 3, 20], digits=3)
    [1]  0.333 20.000
    >>> print_({"n": 3})
    $n
    [1] 3
    <BLANKLINE>
    """
    if options:
        refuse_unknown(getattr(x, "lines_with", lambda: None), options, "print_", " for this object")
    if hasattr(type(x), "savefig"):  # a plot is drawn, and has no text
        return
    with printing_with(digits):
        print("\n".join(x.lines_with(**options) if options else _lines(x, "", quote, row_names)))


@checked
def format_(
    x: Any,
    digits: int | None = None,
    nsmall: int = 0,
    *,
    width: int = 0,
    big_mark: str = "",
    scientific: bool | None = None,
) -> Any:
    """Values as texts of one width, with the decimals that show `digits` digits of each, and at least `nsmall`.

    One value gives a string, a vector gives a vector, and a data frame is formatted by column.

    >>> format_(1234.5678, nsmall=2, big_mark=",")
    '1,234.568'
    """
    digits, nsmall = check_digits(digits), check_count("nsmall", nsmall, 0)
    penalty = SETTINGS.scipen if scientific is None else -_ALWAYS if scientific else _ALWAYS

    def texts(values: pd.Series) -> np.ndarray:
        if values.dtype.kind == "f" or (scientific and values.dtype.kind in "iu"):
            numbers = values.to_numpy(float, na_value=np.nan).tolist()
            cells = format_numbers(numbers, digits, nsmall, scipen=penalty)
        else:
            cells = ["NA" if cell == "<NA>" else cell for cell in column_texts(values)]
        if big_mark and values.dtype.kind in "fiu":
            cells = [
                re.sub(r"\d+", lambda m: f"{int(m[0]):,}".replace(",", big_mark), c.strip(), count=1) for c in cells
            ]
        widest = max([width, *map(display_width, cells)])
        return np.array([pad(cell, widest, right=values.dtype.kind in "fiubc") for cell in cells], dtype=object)

    if isinstance(x, RMatrix):
        cells = texts(pd.Series(x.to_numpy().ravel())).reshape(x.shape)
        return RMatrix(cells, x.index, x.columns)
    if isinstance(x, pd.DataFrame):
        return RFrame(dict(enumerate(texts(column) for _, column in x.items())), x.index).set_axis(x.columns, axis=1)
    if isinstance(x, pd.Series):
        return (PrintedSeries if _has_names(x) else RColumn)(texts(x), x.index, name=x.name)
    if isinstance(x, np.ndarray):
        return texts(pd.Series(np.asarray(x).ravel())).reshape(x.shape).view(RVector)
    vector = _as_vector(x)
    if vector is None:
        raise UnsupportedError(f"format_ takes values of one type, a matrix or a frame, not this {type(x).__name__}")
    return texts(vector)[0] if isinstance(x, _SCALARS) else texts(vector).view(RVector)


class Attributes(dict[str, Any]):
    def lines(self) -> list[str]:
        tags = {f'attr(,"{name}")': value for name, value in self.items()}
        return [line for tag, value in tags.items() for line in (tag, *_lines(value, tag, True, True))]


def with_attributes(x: S, attributes: Mapping[str, Any]) -> S:
    """A fresh vector or matrix, which now prints these below it. As in R, a part of it has none."""
    vars(x)["r_attributes"] = Attributes(attributes)
    return x


def _lines(x: Any, path: str, quote: bool, row_names: bool) -> list[str]:
    if x is None:
        return ["NULL"]
    if type(x) in (pd.DataFrame, RFrame) or (isinstance(x, RFrame) and not row_names):
        return frame_lines(x, row_names=row_names)
    if type(x) is RMatrix:
        return table_lines(x, quote=quote) + attribute_lines(x)
    if type(x) in (pd.Series, PrintedSeries, RColumn):
        return series_lines(x, _has_names(x), quote) + attribute_lines(x)
    if isinstance(x, float) and hasattr(x, "labels"):  # a position, which has the name that it was found under
        return _lines(int(x) if x.name is None else PrintedSeries([int(x)], [x.name]), path, quote, row_names)  # type: ignore[attr-defined]
    if isinstance(x, Report) or (isinstance(x, float | tuple) and type(x).__module__.startswith("pyreg.")):
        return [str(x)]
    if isinstance(x, np.ndarray):
        return array_lines(x, quote)
    if (vector := _as_vector(x)) is not None:
        return series_lines(vector, False, quote)
    if isinstance(x, Mapping):
        items = [(f"${name}" if _is_name(str(name)) else f"$`{name}`", item) for name, item in x.items()]
    elif isinstance(x, list | tuple):
        items = [(f"[[{i + 1}]]", item) for i, item in enumerate(x)]
    else:
        return [str(x)]
    lines = [line for tag, item in items for line in (path + tag, *_lines(item, path + tag, quote, row_names), "")]
    return lines or ["list()"]


def _has_names(x: pd.Series) -> bool:
    return not isinstance(x, RColumn) and (isinstance(x, PrintedSeries) or not is_unnamed(x.index))


def _is_name(text: str) -> bool:
    return re.fullmatch(r"([^\W\d_]|\.(?!\d))[\w.]*", text) is not None


def _as_vector(x: Any) -> pd.Series | None:
    """One value, or several of one type, as a Series."""
    if isinstance(x, pd.Index | pd.api.extensions.ExtensionArray | range):
        return pd.Series(x)
    values = [x] if isinstance(x, _SCALARS) else x
    if not isinstance(values, list | tuple) or not values or not all(isinstance(each, _SCALARS) for each in values):
        return None
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind in ("mixed", "mixed-integer"):
        return None
    return pd.Series(values, dtype="Int64" if kind == "integer" and None in values else None)
