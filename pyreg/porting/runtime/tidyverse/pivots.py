"""tidyr's verbs that turn columns into rows and back, and that split and join columns."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError, UnsupportedError
from pyreg.porting.runtime.cells import cells_of
from pyreg.porting.runtime.columns import Selection, selected, stacked, with_gaps, without_gaps
from pyreg.porting.runtime.tidyverse.building import crossing, moved
from pyreg.porting.runtime.tidyverse.strings import compiled
from pyreg.porting.runtime.tidyverse.vectors import replace_na
from pyreg.porting.runtime.verbs import joined
from pyreg.report.layout import frame_cells
from pyreg.report.tables import RFrame

__all__ = ["complete", "lengthened", "separate", "tabyl", "unite", "widened"]


def _texts(column: Any) -> list[str]:
    return ["NA" if text is None else text for text in cells_of(column).converted("character").data]


def lengthened(
    frame: pd.DataFrame,
    columns: Selection,
    names: str | Sequence[str],
    values: str,
    by_column: bool = False,
    *,
    names_prefix: str = "",
    names_sep: str | None = None,
    names_pattern: str | None = None,
    values_drop_na: bool = False,
    factor_key: bool = False,
) -> pd.DataFrame:
    """tidyr's `pivot_longer`, which goes row by row; with `by_column`, its `gather`."""
    frame, columns = frame.reset_index(drop=True), selected(frame, columns)
    names = [names] if isinstance(names, str) else list(names)
    blocks: dict[tuple[tuple[str, str], ...], dict[str, pd.Series]] = {}
    for column in columns:
        text = compiled(f"^{names_prefix}").sub("", column)
        pieces: Sequence[Any] = compiled(names_sep).split(text) if names_sep else [text]
        if names_pattern:
            pieces = found.groups() if (found := compiled(names_pattern).search(text)) else []
        labels: dict[str, Any] = dict(zip(names, [*pieces, *[None] * len(names)], strict=False))
        target = labels.pop(".value", values)
        blocks.setdefault(tuple(labels.items()), {})[target] = frame[column]
    rest = frame.drop(columns=columns)
    long = stacked(rest.assign(**dict(labels), **block) for labels, block in blocks.items())
    targets = list(dict.fromkeys(name for block in blocks.values() for name in block))
    if by_column and long[values].dtype == object:  # gather turns a mixture into text
        long[values] = np.concatenate([cells_of(frame[name]).converted("character").data for name in columns])
    if factor_key:
        long[names[0]] = pd.Categorical(long[names[0]], columns)
    long = long.dropna(subset=targets, how="all") if values_drop_na else long
    return (long if by_column else long.sort_index(kind="stable")).reset_index(drop=True)


def widened(
    frame: pd.DataFrame,
    names: Selection | str,
    values: Selection | str,
    sort: bool = False,
    *,
    id_cols: Selection | None = None,
    names_prefix: str = "",
    names_sep: str = "_",
    names_sort: bool = False,
    names_glue: str | None = None,
    values_fill: Any = None,
) -> pd.DataFrame:
    """tidyr's `pivot_wider`, with rows and columns in the order of first appearance; with `sort`, its `spread`."""
    names, values = ([each] if isinstance(each, str) else selected(frame, each) for each in (names, values))
    keys = [name for name in (frame if id_cols is None else selected(frame, id_cols)) if name not in (*names, *values)]
    if frame.duplicated([*keys, *names]).any():
        raise DataError(f"some rows have more than one {values[0]!r} for the same {names[0]!r}")
    rows = frame.groupby(keys, sort=sort, observed=True, dropna=False).ngroup() if keys else np.zeros(len(frame), int)
    long = with_gaps(frame).set_axis(np.asarray(rows))
    wide = long.loc[~long.index.duplicated(), keys].sort_index()
    long = long.sort_values(names, kind="stable") if sort or names_sort else long
    heads = list(zip(*(_texts(long[name]) for name in names), strict=True))
    if sort and isinstance(values_fill, float) and len(long) < len(wide) * len(set(heads)):
        long = long.astype({name: float for name in values if long[name].dtype.kind == "i"})
    made = {}
    for value in values:
        fill = values_fill.get(value) if isinstance(values_fill, Mapping) else values_fill
        for head in dict.fromkeys(heads):
            column = long.loc[[each == head for each in heads], value]
            column = column.reindex(wide.index, **({} if fill is None else {"fill_value": fill}))
            label = (value + names_sep if len(values) > 1 else "") + names_prefix + names_sep.join(head)
            if names_glue:
                label = _glued(names_glue, dict(zip([*names, ".value"], [*head, value], strict=True)))
            made[label] = column.fillna(fill) if sort and fill is not None else column
    return without_gaps(wide.assign(**made))


def _glued(pattern: str, texts: Mapping[str, str]) -> str:
    return re.sub(r"\{([^{}]*)\}", lambda found: texts[found[1]], pattern)


def complete(frame: pd.DataFrame, columns: list[str], fill: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """With a row for every combination of these columns' values."""
    whole = joined(crossing({name: frame[name] for name in columns}), frame, "full", columns)
    return replace_na(whole, fill or {})


def separate(
    frame: pd.DataFrame,
    col: str,
    into: Any,
    sep: Any = "[^[:alnum:]]+",
    remove: bool = True,
    convert: bool = False,
    extra: str = "warn",
    fill: str = "warn",
) -> pd.DataFrame:
    """One column of text as several, split at a pattern or after the given numbers of characters."""
    names, rows = list(cells_of(into).converted("character").data), []
    for text in cells_of(frame[col]).converted("character").data:
        if text is None:
            pieces = []
        elif isinstance(sep, str):
            pieces = compiled(sep).split(text, len(names) - 1 if extra == "merge" else 0)[: len(names)]
        else:
            ends = np.ravel(sep).astype(int).tolist()
            pieces = [text[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
        gap = [None] * (len(names) - len(pieces))
        rows.append([*gap, *pieces] if fill == "left" else [*pieces, *gap])
    made = {name: pd.Series([row[k] for row in rows], frame.index, "str") for k, name in enumerate(names) if name}
    made = {name: _converted(column) for name, column in made.items()} if convert else made
    order = moved([*frame, *(name for name in made if name not in frame)], list(made), None, [col])
    return frame.assign(**made)[[name for name in order if name != col or not remove or col in made]]


def _converted(column: pd.Series) -> pd.Series:
    texts = column.dropna()
    if all(re.fullmatch(r"-?\d+", text) for text in texts):
        return pd.to_numeric(column).astype("Int64" if column.hasnans else int)
    return column if pd.to_numeric(texts, errors="coerce").hasnans else pd.to_numeric(column)


def unite(frame: pd.DataFrame, col: str, columns: Selection, sep: str = "_", remove: bool = True) -> pd.DataFrame:
    picked = selected(frame, columns)
    united = frame.assign(**{col: [sep.join(row) for row in zip(*(_texts(frame[x]) for x in picked), strict=True)]})
    order = moved(list(united), [col], picked, None)
    return united[[name for name in order if name == col or not remove or name not in picked]]


class _Tabyl(RFrame):
    def lines(self) -> list[str]:
        return frame_cells(self, row_names=False).lines()


def tabyl(frame: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """janitor's counts of one column, with their shares, or of two."""
    if frame[columns].isna().any(axis=None):
        raise UnsupportedError("tabyl is not ported with missing values")
    counts = frame.groupby(columns, observed=False).size().reset_index(name="n")
    if len(columns) == 1:
        return _Tabyl(counts.assign(percent=counts["n"] / len(frame)))
    return _Tabyl(widened(counts, columns[1], "n", sort=True, values_fill=0))
