"""One column of a tibble as text: its type, and its cells in full and in short."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.type_names import type_name
from pyreg.language.deparse import name_text
from pyreg.porting.runtime.cells import is_frame, is_list, is_scalar
from pyreg.porting.runtime.columns import is_list_column
from pyreg.porting.runtime.vocabulary.classes import class_of

OPTIONS: dict[str, Any] = {"print_max": 20, "print_min": 10, "sigfig": 3, "width": None}
_WIDEST_DECIMAL, _SHORTEST_TITLE = 13, 22
_SHORT_CLASSES = {"summary.lm": "smmry.lm", "summary.glm": "smmry.gl", "LmerFit": "lmerMod", "GlmerFit": "glmerMod"}


@dataclass(frozen=True)
class Pillar:
    """`short` has numbers in scientific form. Without it, the cells may be cut to any width."""

    title: str
    type: str
    cells: list[str]
    short: list[str] | None = None
    goes_right: bool = False

    @property
    def widest(self) -> int:
        return max(map(len, [self.title, self.type, *self.cells]))

    @property
    def narrowest(self) -> int:
        least = max(map(len, [self.title[:_SHORTEST_TITLE], self.type, *(self.short or ())]))
        return min(least, self.widest)

    def texts(self, width: int, mark: str) -> list[str]:
        """The title, the type and the cells, in at most this width. `mark` ends a title that is cut."""
        fits = max(map(len, self.cells), default=0) <= width
        cells = self.cells if fits else self.short or [cut(cell, width) for cell in self.cells]
        title = self.title
        if len(title) > width:
            title = cut(title, width - len(mark)) + mark
        texts = [title, self.type, *cells]
        width = max(map(len, texts))
        return [text.rjust(width) if self.goes_right else text.ljust(width) for text in texts]


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def type_of(column: Any) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "ord" if column.dtype.ordered else "fct"
    if is_list_column(column):
        return getattr(next(iter(column)), "list_type", "list")
    if column.dtype.kind == "M":
        return "date" if (column.dropna() == column.dropna().dt.normalize()).all() else "dttm"
    if column.dtype == object and pd.api.types.infer_dtype(column, skipna=True) == "boolean":
        return "lgl"
    return {"b": "lgl", "i": "int", "u": "int", "f": "dbl"}.get(column.dtype.kind, "chr")


def pillar_of(name: Any, column: pd.Series, count: int) -> Pillar:
    """Of the first `count` rows."""
    kind, values = type_of(column), column.iloc[:count].tolist()
    head = name_text(str(name)), f"<{kind}>"
    if kind.startswith("list<"):
        shapes = [_shape(item) for item in values]
        return Pillar(*head, shapes, shapes, goes_right=True)
    if "list" in kind:
        cells = [f"<{_described(item)}>" for item in values]
        return Pillar(*head, cells, [cell.partition(" ")[0].rstrip(">") + ">" for cell in cells])
    if kind in ("dbl", "int"):
        values = [None if pd.isna(value) else value for value in values]
        cells = _decimals(values)
        short = _scientific(values) if kind == "dbl" else cells
        return Pillar(*head, short if max(map(len, cells), default=0) > _WIDEST_DECIMAL else cells, short, True)
    texts = [None if pd.isna(value) else str(value) for value in values]
    if kind in ("lgl", "date", "dttm"):
        cells = [(text or "NA").upper()[: 10 if kind == "date" else 19] for text in texts]
        return Pillar(*head, cells, cells)
    if any(text is not None and (not text or text != text.strip() or quoted(text)[1:-1] != text) for text in texts):
        return Pillar(*head, [" <NA>" if text is None else quoted(text) for text in texts])
    return Pillar(*head, ["<NA>" if text is None else text for text in texts])


def _shape(item: Any) -> str:
    return f"[{' × '.join(f'{size:,}' for size in np.shape(item))}]"


def _described(item: Any) -> str:
    """An item of a list."""
    if hasattr(item, "described"):
        return str(item.described())
    if is_frame(item):
        return f"{ {'Tibble': 'tibble', 'AnovaTable': 'anova'}.get(type_name(item), 'df') } {_shape(item)}"
    if item is None or is_list(item):
        return "NULL" if item is None else f"{'named list' if isinstance(item, Mapping) else 'list'} [{len(item):,}]"
    if is_scalar(item) or isinstance(item, pd.Series | pd.DataFrame | pd.Categorical | np.ndarray | list):
        item = [item] if is_scalar(item) else item
        return f"{type_of(pd.Series(np.ravel(item) if np.ndim(item) > 1 else item))} {_shape(item)}"
    name = type_name(item) if type_name(item) in _SHORT_CLASSES else np.ravel(class_of(item))[0]
    return _SHORT_CLASSES.get(name, name).replace("function", "fn")


def _decimals(values: list[Any]) -> list[str]:
    """Aligned at the point. A point with no digit after it says that some are left out."""
    parts = [_decimal(x).partition(".") for x in values]
    left, right = max((len(p[0]) for p in parts), default=0), max((len(p[1] + p[2]) for p in parts), default=0)
    return [whole.rjust(left) + (point + rest).ljust(right) for whole, point, rest in parts]


def _decimal(x: Any) -> str:
    if x is None or math.isinf(x):
        return "NA" if x is None else "Inf" if x > 0 else "-Inf"
    if x == int(x):
        return str(int(x))
    places = max(OPTIONS["sigfig"] - 1 - math.floor(math.log10(abs(x))), 0)
    text = f"{round(x * 10.0**places) / 10.0**places if places < 300 else x:#.{places}f}"
    return text.rstrip("0").rstrip(".") if math.isclose(float(text), x, rel_tol=1e-15) else text


def _scientific(values: list[Any]) -> list[str]:
    parts = [f"{x:.{OPTIONS['sigfig'] - 1}e}".split("e") if x and math.isfinite(x) else None for x in values]
    digits = max((len(str(abs(int(part[1])))) for part in parts if part), default=1)
    signed = any(part and int(part[1]) < 0 for part in parts)
    mantissas = [_mantissa(part, x) if part else "" for x, part in zip(values, parts, strict=True)]
    width = max((len(text.lstrip("-")) for text in mantissas if text), default=1)
    return [
        f"{text.ljust(width + (x < 0))}e{part[1][0] if signed else ''}{abs(int(part[1])):>{digits}}"
        if part and text
        else _decimal(x) + " " * (width + signed + digits)
        for x, part, text in zip(values, parts, mantissas, strict=True)
    ]


def _mantissa(part: list[str], x: float) -> str:
    is_exact = math.isclose(float("e".join(part)), x, rel_tol=1e-15)
    return part[0].rstrip("0").rstrip(".") if is_exact else part[0]
