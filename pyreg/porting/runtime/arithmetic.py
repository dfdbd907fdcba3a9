"""R's operators: by position, with recycling, and with NA where a value is missing."""

import operator
import warnings
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError, DataWarning
from pyreg.porting.runtime.cells import Elements, cells_of, is_frame, like
from pyreg.report.layout import label_texts
from pyreg.report.tables import RFrame
from pyreg.values.collation import sort_texts

ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


def combined(name: str, left: Any, right: Any) -> Any:
    """`name` is Python's for the operator."""
    if not (is_frame(left) or is_frame(right)):
        result = _combined(name, cells_of(left), cells_of(right)).value()
        return like(left if np.ndim(left) else right, result)
    frame = left if is_frame(left) else right
    columns = zip(_columns(left, frame.shape), _columns(right, frame.shape), strict=True)
    result = RFrame({j: _combined(name, a, b).array() for j, (a, b) in enumerate(columns)}, frame.index)
    return result.set_axis(frame.columns, axis=1)


def _columns(x: Any, shape: tuple[int, int]) -> list[Elements]:
    if is_frame(x):
        if x.shape != shape:
            raise DataError(f"frames of {x.shape} and {shape} rows and columns do not fit together")
        return [cells_of(column) for _, column in x.items()]
    cells = cells_of(x)
    return [cells.taken((j * shape[0] + np.arange(shape[0])) % max(len(cells), 1)) for j in range(shape[1])]


def _combined(name: str, a: Elements, b: Elements) -> Elements:
    if a.shape and b.shape and a.shape != b.shape:
        raise DataError(f"matrices of {a.shape} and {b.shape} do not fit together")
    count = max(len(a), len(b)) if len(a) and len(b) else 0
    if count and (count % len(a) or count % len(b)):
        warnings.warn(
            f"lengths {len(a)} and {len(b)} do not divide; the shorter is recycled", DataWarning, stacklevel=4
        )
    if name in COMPARISONS:
        a, b = _comparable(a, b, name in ("eq", "ne"))
    elif {a.type, b.type} & {"character", "factor"}:
        raise DataError("arithmetic needs numbers, not text or a factor")
    x, y = (side.data if len(side) == count else np.resize(side.data, count) for side in (a, b))
    missing = np.isnan(x) | np.isnan(y)
    with np.errstate(all="ignore"):
        if name in ARITHMETIC:
            data = getattr(operator, name)(x, y)
            is_whole = "double" not in (a.type, b.type) and name not in ("truediv", "pow")
            type = "integer" if is_whole and not (np.abs(data) >= 2**31).any() else "double"
        elif name in COMPARISONS:
            data, type = np.where(missing, np.nan, getattr(operator, name)(x, y)), "logical"
        else:
            settles = (x == 0) | (y == 0) if name == "and" else (np.abs(x) > 0) | (np.abs(y) > 0)
            data, type = np.where(settles, name == "or", np.where(missing, np.nan, name == "and")), "logical"
    whole = [side for side in (a, b) if len(side) == count]
    if shaped := [side for side in whole if side.shape]:
        labelled = next((side for side in shaped if any(s is not None for s in side.sides)), shaped[0])
        return Elements(data, type, shape=labelled.shape, sides=labelled.sides)
    names, rows = (next((v for s in whole if (v := getattr(s, key)) is not None), None) for key in ("names", "rows"))
    return Elements(data, type, names, rows)


def _comparable(a: Elements, b: Elements, is_equality: bool) -> tuple[Elements, Elements]:
    """As numbers in the same order."""
    if not {a.type, b.type} & {"character", "factor"}:
        return a, b
    factor = next((side for side in (a, b) if side.type == "factor"), None)
    a, b = a.converted("character"), b.converted("character")
    if factor and not is_equality:
        if not factor.levels.ordered:
            raise DataError("the levels of a factor that is not ordered cannot be ranked")
        order = label_texts(factor.levels.categories)
    else:
        order = list({*a.data, *b.data} - {None})
        order = order if is_equality else sort_texts(order)
    ranks = {text: float(rank) for rank, text in enumerate(order)}
    first, second = (s.but(data=np.array([ranks.get(x, np.nan) for x in s.data]), type="double") for s in (a, b))
    return first, second


def product(left: Any, right: Any) -> Any:
    """`%*%`, in which a vector is a row or a column, whichever fits."""
    a, b = cells_of(left), cells_of(right)
    if {a.type, b.type} & {"character", "factor"}:
        raise DataError("%*% needs numbers")
    inner = b.shape[0] if b.shape else len(b)
    first = a.shape or ((1, len(a)) if len(a) == inner else (len(a), 1))
    second = b.shape or ((len(b), 1) if len(b) == first[1] else (1, len(b)))
    if first[1] != second[0]:
        raise DataError(f"a matrix of {first} cannot multiply one of {second}")
    grid = a.data.reshape(first, order="F") @ b.data.reshape(second, order="F")
    sides = (a.sides[0] if a.shape else None, b.sides[1] if b.shape else None)
    return Elements(grid.ravel(order="F"), "double", shape=grid.shape, sides=sides).value()


def contained(left: Any, right: Any) -> Any:
    """`%in%`."""
    a, b = cells_of(left), cells_of(right)
    if {a.type, b.type} & {"character", "factor"}:
        a, b = a.converted("character"), b.converted("character")
    found = pd.Index(a.data).isin(b.data[~b.missing()]) | (a.missing() & b.missing().any())
    return Elements(found.astype(float), "logical", rows=a.rows).value()
