"""Making tibbles, and adding, moving and renaming their columns."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.porting.runtime.arithmetic import combined
from pyreg.porting.runtime.cells import cells_of, is_frame, is_list, is_scalar
from pyreg.porting.runtime.columns import Selection, as_series, selected, stacked
from pyreg.porting.runtime.tibbles import Tibble, as_tibble, renumbered
from pyreg.porting.runtime.vocabulary.classes import names_of
from pyreg.report.tables import RFrame

__all__ = [
    *("across", "bind_cols", "bind_rows", "clean_names", "column_to_rownames", "crossing", "deframe", "enframe"),
    *(
        "flags_for",
        "grid_of",
        "if_all",
        "if_any",
        "like_frame",
        "relocate",
        "rename_with",
        "slice_by",
        "tibble",
        "with_columns",
        "with_doubles",
    ),
]


def _columns(parts: Sequence[Any], named: Mapping[str, Any]) -> dict[str, pd.Series]:
    """A frame gives its own columns, unless it was given a name: one such as "f(x)" is only the code that made it."""
    columns = dict[str, pd.Series]()
    for name, values in (pair for part in (*parts, named) for pair in part.items()):
        if is_frame(values) and "(" in name:
            columns |= _columns([values], {})
        elif values is not None:
            columns[name] = as_series(values)
    return columns


def tibble(*parts: Any, **columns: Any) -> Tibble:
    """Of the columns of these frames or dicts, and then the named ones. Only a single value is repeated.

    >>> tibble(x=[1, 2], y="a").shape
    (2, 2)
    """
    found = _columns(parts, columns)
    lengths = {len(column) for column in found.values()} - {1} or {1}
    if len(lengths) > 1:
        raise DataError(f"a tibble's columns should have one length, not {sorted(lengths)}")
    rows = np.arange(lengths.pop())
    return as_tibble(pd.DataFrame({name: x.iloc[rows % max(len(x), 1)].set_axis(rows) for name, x in found.items()}))


def like_frame(source: pd.DataFrame, made: pd.DataFrame) -> pd.DataFrame:
    """`made`, as a tibble only if `source` is one."""
    return made if isinstance(source, Tibble) else RFrame(made)


def across(
    frame: Any, columns: Selection, functions: Any, names: str | None = None, by_function: bool = False
) -> Tibble:
    """A function, or a dict of them, applied to each of these columns.

    `by_function` gives the order and the names of `summarise_all` and its like.
    """
    picked = selected(frame, columns)
    several = functions if isinstance(functions, Mapping) else {"1": functions}
    pairs = [(column, name) for column in picked for name in several]
    default = "{.col}_{.fn}" if several is functions else "{.col}"
    if by_function:
        pairs.sort(key=lambda pair: list(several).index(pair[1]))
        default = "{.fn}" if len(picked) == 1 and several is functions else default
    return tibble({column_name(names or default, *pair): several[pair[1]](frame[pair[0]]) for pair in pairs})


def column_name(pattern: str, column: str, function: str) -> str:
    return re.sub(r"\{\.?(col|fn)\}", lambda found: column if found[1] == "col" else function, pattern)


def if_any(tests: pd.DataFrame) -> Any:
    return functools.reduce(functools.partial(combined, "or"), (x for _, x in tests.items()), False)


def if_all(tests: pd.DataFrame) -> Any:
    return functools.reduce(functools.partial(combined, "and"), (x for _, x in tests.items()), True)


def flags_for(frame: pd.DataFrame, test: Any) -> np.ndarray:
    """For `loc`: the rows where `test` holds, by position, and without those where it is NA."""
    cells = cells_of(test)
    if cells.type != "logical" or len(cells) not in (1, len(frame)):
        raise DataError("filter needs one TRUE or FALSE for each row")
    return np.broadcast_to(cells.data == 1, len(frame))


def with_columns(frame: pd.DataFrame, make: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """`assign`, of all the columns that `make` gives."""
    made = make(frame)
    made = made.iloc[np.zeros(len(frame), int)] if len(made) == 1 else made
    return frame.assign(**{name: column.set_axis(frame.index) for name, column in made.items()})


def with_doubles(frame: pd.DataFrame) -> Tibble:
    """As readr gives it, with no column of integers."""
    return as_tibble(frame.astype({name: float for name, dtype in frame.dtypes.items() if dtype.kind == "i"}))


def bind_rows(*parts: Any, id: str | None = None, numbered: bool = False) -> pd.DataFrame:
    """Frames, named vectors or lists of either, one below another.

    `id` names a column for each part's name, or else its place: as text, or with `numbered` as an integer.
    """
    labelled = list[tuple[Any, Any]]()
    for part in parts:
        is_several = is_list(part) or (isinstance(part, pd.Series) and part.dtype == object)
        if isinstance(part, Mapping) and all(is_scalar(x) or not _is_rows(x) for x in part.values()):
            labelled.append((None, tibble(part)))
        elif is_several:
            labelled += part.items() if isinstance(part, Mapping) else [(None, each) for each in part]
        else:
            labelled.append((None, part))
    frames, ids = [], []
    for place, (label, part) in enumerate((pair for pair in labelled if pair[1] is not None), 1):
        if not _is_rows(part):
            raise DataError("bind_rows takes frames and vectors with names")
        frames.append(part if is_frame(part) else tibble(dict(part.items())))
        ids += [label or (place if numbered else str(place))] * len(frames[-1])
    whole = stacked(frames)
    if id and frames:
        whole = whole.assign(**{id: ids})[list(dict.fromkeys([id, *whole]))]
    if not frames or isinstance(frames[0], Tibble):
        return as_tibble(whole)
    if not any(frame.index.inferred_type == "string" for frame in frames):
        return renumbered(RFrame(whole))
    labels = [x if isinstance(x, str) else "" for x in whole.index]
    repeated = pd.Index(labels).duplicated(keep=False)
    rows = zip(labels, repeated, range(1, len(whole) + 1), strict=True)
    return RFrame(whole.set_axis([f"{x}...{place}" if again or not x else x for x, again, place in rows]))


def _is_rows(x: Any) -> bool:
    return is_frame(x) or isinstance(x, Mapping) or (isinstance(x, pd.Series) and names_of(x) is not None)


def bind_cols(*parts: Any) -> pd.DataFrame:
    """Side by side. A column with no name, or with another's, has its place added, as in "x...3"."""
    parts = tuple(parts[0]) if len(parts) == 1 and isinstance(parts[0], list) else parts
    pairs = list[tuple[str, Any]]()
    for part in parts:
        if isinstance(part, Mapping) and all(map(is_frame, part.values())):
            pairs += [pair for each in part.values() for pair in each.items()]
        else:
            pairs += part.items() if isinstance(part, pd.DataFrame | Mapping) else [("", part)]
    names = [str(name) for name, _ in pairs]
    unique = [name if name and names.count(name) == 1 else f"{name}...{k}" for k, name in enumerate(names, 1)]
    whole = tibble(dict(zip(unique, (values for _, values in pairs), strict=True)))
    if not parts or isinstance(parts[0], Tibble) or not is_frame(parts[0]):
        return whole
    return renumbered(RFrame(whole.set_axis(parts[0].index) if len(parts[0]) == len(whole) else whole))


def grid_of(*parts: Any, **columns: Any) -> Tibble:
    """tidyr's `expand_grid`: every combination, with the last column changing fastest."""
    return _crossed(_factors(parts, columns))


def crossing(*parts: Any, **columns: Any) -> Tibble:
    """`grid_of` the sorted, distinct values. A factor gives all its levels."""
    frames = []
    for frame in _factors(parts, columns):
        if frame.shape[1] == 1 and isinstance(levels := frame.dtypes.iloc[0], pd.CategoricalDtype):
            frame = pd.concat([frame, tibble({frame.columns[0]: pd.Categorical(levels.categories, dtype=levels)})])
        frames.append(frame.drop_duplicates().sort_values(list(frame)))
    return _crossed(frames)


def _factors(parts: Sequence[Any], named: Mapping[str, Any]) -> list[pd.DataFrame]:
    """The frames to be crossed."""
    frames = list[pd.DataFrame]()
    for part in (*parts, named):
        frames += [part] if is_frame(part) else [tibble({name: values}) for name, values in part.items()]
    return frames


def _crossed(frames: list[pd.DataFrame]) -> Tibble:
    rows = np.indices([len(frame) for frame in frames]).reshape(len(frames), -1)
    return tibble(*(frame.iloc[each] for frame, each in zip(frames, rows, strict=True)))


def enframe(x: Any, name: str | None = "name", value: str = "value") -> Tibble:
    labels = names_of(x) or np.arange(1, len(as_series(x)) + 1)
    return tibble({name: labels} if name else {}, {value: x})


def deframe(x: pd.DataFrame) -> Any:
    values = cells_of(x.iloc[:, -1]).but(rows=None)
    return values.but(names=pd.Index(x.iloc[:, 0].astype(str).tolist()) if x.shape[1] > 1 else None).value()


def column_to_rownames(frame: pd.DataFrame, var: str = "rowname") -> pd.DataFrame:
    return RFrame(frame.drop(columns=var).set_axis(list(cells_of(frame[var]).converted("character").data)))


def relocate(
    frame: pd.DataFrame, columns: Selection, before: Selection | None = None, after: Selection | None = None
) -> pd.DataFrame:
    """With these columns before or after those, or else at the front."""
    return frame[moved(list(frame), *(each and selected(frame, each) for each in (columns, before, after)))]


def moved(names: list[str], columns: Any, before: Any, after: Any) -> list[str]:
    place = min(map(names.index, before)) if before else max(map(names.index, after)) + 1 if after else 0
    left, right = ([name for name in side if name not in columns] for side in (names[:place], names[place:]))
    return [*left, *columns, *right]


def rename_with(frame: pd.DataFrame, function: Callable[[Any], Any], columns: Selection = list) -> pd.DataFrame:
    old = selected(frame, columns)
    return frame.rename(columns=dict(zip(old, cells_of(function(np.array(old, dtype=object))).data, strict=True)))


def slice_by(
    frame: pd.DataFrame, key: Any, largest: bool, n: int = 1, prop: float | None = None, with_ties: bool = True
) -> pd.DataFrame:
    """`slice_max` and `slice_min`. `key` is a function of the frame."""
    values = as_series(key(frame)).sort_values(ascending=not largest, kind="stable")
    ranks = values.rank(method="min" if with_ties else "first", ascending=not largest, na_option="bottom")
    return frame.iloc[values.index[ranks <= (n if prop is None else int(prop * len(frame)))]]


def clean_names(dat: pd.DataFrame) -> pd.DataFrame:
    """janitor's: names in snake case."""
    names = list[str]()
    for name in dat:
        text = re.sub("['\"]", "", name).replace("%", "_percent_").replace("#", "_number_")
        words = re.findall(r"[A-Z]+\d*(?![a-z])|[A-Z]?[^\W_A-Z]+", text)
        names.append(re.sub(r"^(?=\d|$)", "x", "_".join(words).lower()))
    counts = [names[: place + 1].count(name) for place, name in enumerate(names)]
    return dat.set_axis([name if k == 1 else f"{name}_{k}" for name, k in zip(names, counts, strict=True)], axis=1)
