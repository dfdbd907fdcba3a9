"""Small functions of base R that scripts use, and that a person writing Python would not ask pyreg for."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.base.type_names import type_name
from pyreg.porting.runtime.cells import cells_of, is_frame, is_list
from pyreg.rbase.frames.building import cbind, rbind
from pyreg.rbase.matrices.making import set_colnames
from pyreg.rbase.vectors.arithmetic import round_
from pyreg.rbase.vectors.arranging import class_, setNames
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import SETTINGS
from pyreg.report.tables import RMatrix

__all__ = [
    *("as_logical", "character", "col", "is_character", "is_data_frame", "is_factor", "is_null", "is_numeric"),
    *("isTRUE", "logical", "row", "set_names", "setdiff", "stop", "stopifnot", "unname", "intersect", "union"),
    *("class_of", "with_name", "cbind_", "rbind_", "unless_null", "lower_tri", "upper_tri", "zapsmall"),
]

_CLASSES = {
    "LinearFit": "lm",
    "LinearSummary": "summary.lm",
    "GlmFit": ["glm", "lm"],
    "GlmSummary": "summary.glm",
    "AovFit": ["aov", "lm"],
    "NegativeBinomialFit": ["negbin", "glm", "lm"],
    "RobustFit": ["rlm", "lm"],
    "Tibble": ["tbl_df", "tbl", "data.frame"],
}


def set_names(x: Any, value: Any) -> Any:
    if is_frame(x):
        return set_colnames(x, value)
    if is_list(x):
        return dict(zip(cells_of(value).data, x.values() if isinstance(x, Mapping) else x, strict=True))
    return unname(x) if value is None else setNames(x, value)


def with_name(position: Any) -> Any:
    """What `which_max` found, under its name, as R prints it."""
    labels = getattr(position, "labels", None)
    return position if labels is None else PrintedSeries([int(position)], labels[[int(position) - 1]])


def class_of(x: Any) -> Any:
    """R's `class`, which for a fit names the function that made it."""
    return _CLASSES.get(type_name(x)) or class_(x)


def unname(x: Any) -> Any:
    cells = cells_of(x)
    return cells.but(names=None, sides=(None,) * len(cells.sides)).value()


def as_logical(x: Any) -> Any:
    cells = cells_of(x)
    if cells.type in ("character", "factor"):
        words = dict.fromkeys(["TRUE", "true", "True", "T"], 1) | dict.fromkeys(["FALSE", "false", "False", "F"], 0)
        cells = cells.but(data=np.array([words.get(text, np.nan) for text in cells.converted("character").data], float))
    return cells.but(data=np.abs(np.sign(cells.data)), type="logical", names=None, levels=None).value()


def character(length: int = 0) -> Any:
    return np.full(int(length), "", dtype=object)


def logical(length: int = 0) -> Any:
    return np.zeros(int(length), dtype=bool)


def row(x: Any) -> Any:
    return np.indices(np.shape(x))[0] + 1


def col(x: Any) -> Any:
    return np.indices(np.shape(x))[1] + 1


def unless_null(x: Any) -> list[Any]:
    """`c` takes None for NA, where R leaves NULL out."""
    return [] if x is None else [x]


def cbind_(*parts: Any, **named: Any) -> Any:
    """As `cbind`, but as in R, vectors and matrices make a matrix."""
    return _as_bound(cbind(*parts, **named), [*parts, *named.values()], 0)


def rbind_(*parts: Any, **named: Any) -> Any:
    """As `rbind`, but as in R, vectors and matrices make a matrix."""
    return _as_bound(rbind(*parts, **named), [*parts, *named.values()], 1)


def _as_bound(frame: pd.DataFrame, parts: list[Any], shared: int) -> Any:
    if any(is_frame(x) or is_list(x) for x in parts) or not all(dtype.kind in "fiub" for dtype in frame.dtypes):
        return frame
    cells = [cells_of(x) for x in parts]
    own = (each.sides[shared] if each.shape else each.names for each in cells)
    common = next((labels for labels in own if labels is not None and len(labels) == frame.shape[shared]), None)
    made_up = r"V\d+|\d+" if shared == 0 else r"\d+"
    is_kept = any(each.shape and each.sides[1 - shared] is not None for each in cells)
    labels = ["" if re.fullmatch(made_up, str(x)) and not is_kept else x for x in frame.axes[1 - shared]]
    sides = [common, labels if any(x != "" for x in labels) else None][:: -1 if shared else 1]
    is_whole = all(dtype.kind == "b" for dtype in frame.dtypes) or all(dtype.kind in "iu" for dtype in frame.dtypes)
    return RMatrix(frame.to_numpy(None if is_whole else float), *sides)


def lower_tri(x: Any, diag: bool = False) -> Any:
    return row(x) + diag > col(x)


def upper_tri(x: Any, diag: bool = False) -> Any:
    return row(x) < col(x) + diag


def zapsmall(x: Any, digits: int | None = None) -> Any:
    largest, digits = np.nanmax(np.abs(cells_of(x).data)), SETTINGS.digits if digits is None else digits
    return round_(x, max(0, int(np.floor(digits - np.log10(largest) + 0.5))) if largest > 0 else digits)


def _is_of(x: Any, *types: str) -> bool:
    return not (is_frame(x) or is_list(x) or x is None) and cells_of(x).type in types


def is_numeric(x: Any) -> bool:
    return _is_of(x, "integer", "double")


def is_character(x: Any) -> bool:
    return _is_of(x, "character")


def is_factor(x: Any) -> bool:
    return _is_of(x, "factor")


def is_data_frame(x: Any) -> bool:
    return is_frame(x)


def is_null(x: Any) -> bool:
    return x is None


def isTRUE(x: Any) -> bool:
    return _is_of(x, "logical") and cells_of(x).data.tolist() == [1]


def _members(x: Any, y: Any, wanted: bool) -> Any:
    values = pd.unique(cells_of(x).array())
    return values[pd.Index(values).isin(cells_of(y).array()) == wanted]


def setdiff(x: Any, y: Any) -> Any:
    return _members(x, y, False)


def intersect(x: Any, y: Any) -> Any:
    return _members(x, y, True)


def union(x: Any, y: Any) -> Any:
    return pd.unique(np.concatenate([cells_of(x).array(), cells_of(y).array()]))


def stop(*parts: Any) -> None:
    raise DataError("".join(map(str, parts)))


def stopifnot(*conditions: Any) -> None:
    for place, condition in enumerate(conditions, 1):
        if not _is_of(condition, "logical") or not (cells_of(condition).data == 1).all():
            stop(f"condition {place} does not hold")
