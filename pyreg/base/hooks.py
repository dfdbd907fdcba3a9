"""Other libraries' private hooks, which beat their public calls. Each is probed, and has a public fallback."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeGuard

import numpy as np
import pandas as pd


def _probed(private: Callable[..., Any], public: Callable[..., Any], *sample: Any) -> Callable[..., Any]:
    """`private` if it gives what `public` gives for the sample."""
    try:
        found, wanted = private(*sample), public(*sample)
        if isinstance(wanted, pd.DataFrame | pd.Series | pd.Index):
            is_same = wanted.equals(found) and vars(found).keys() >= vars(wanted).keys()
        else:
            is_same = np.array_equal(found, wanted)
    except Exception:  # a hook that has changed may fail in any way
        return public
    return private if type(found) is type(wanted) and is_same else public


def _public_array(column: pd.Series | pd.Index) -> Any:
    return np.asarray(column) if isinstance(column.dtype, np.dtype) and column.dtype.kind not in "mM" else column.array


def _copied_blocks(frame: Any) -> pd.DataFrame:
    old = frame._mgr
    new = type(old)(tuple([x.copy(deep=True) for x in old.blocks]), [x.view() for x in old.axes], False)
    new._blknos, new._blklocs = old.blknos.copy(), old.blklocs.copy()
    return pd.DataFrame._from_mgr(new, new.axes)


def _object_index(names: np.ndarray) -> pd.Index:
    return pd.Index(names, dtype=object, copy=False)


_SAMPLE, _NAMES = pd.DataFrame(np.eye(2)), np.array(["a", "b"], dtype=object)
_PLAIN = frozenset(map(np.dtype, (float, np.int64, bool)))
_ARITHMETIC = frozenset(side + name for name in ("add", "sub", "mul", "truediv") for side in ("", "r"))
_FEW_NAMES, _FEW_ROWS = 100, 5000
_core: Any = getattr(pd, "core", None)

# A bare array costs 1 microsecond where a Series costs 25, which counts in a small fit.
column_array = _probed(lambda d, j: d._get_column_array(j), lambda d, j: _public_array(d.iloc[:, j]), _SAMPLE, 1)
bare_array = _probed(lambda column: column._values, _public_array, _SAMPLE[1])
# DataFrame.copy also merges the blocks, which takes a fifth of a small fit's time.
copied_frame = _probed(_copied_blocks, lambda d: pd.DataFrame(d).copy(), _SAMPLE)
object_index = _probed(lambda names: pd.Index._simple_new(names), _object_index, _NAMES)
_arrow_labels = _probed(lambda index: index._data._pa_array.to_pylist(), pd.Index.tolist, pd.Index(["a", "b"]))


def label_list(index: pd.Index) -> list[Any]:
    """`index.tolist()`, which for text held in Arrow makes a scalar of each label."""
    is_arrow = type(index.dtype) is pd.StringDtype and index.dtype.storage == "pyarrow"
    return labels if is_arrow and None not in (labels := _arrow_labels(index)) else index.tolist()


def _start_series(series: Any, values: np.ndarray, index: pd.Index) -> pd.Series:
    block = _core.internals.blocks.NumpyBlock(values, _placement(slice(0, len(values))), 1)
    _core.generic.NDFrame.__init__(series, _core.internals.managers.SingleBlockManager(block, index))
    object.__setattr__(series, "_name", None)
    return series


def _start_frame(frame: Any, parts: Sequence[np.ndarray], index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    blocks, start = [], 0
    for part in parts:
        blocks.append(_core.internals.blocks.NumpyBlock(part, _placement(slice(start, start := start + len(part))), 2))
    manager = _core.internals.managers.BlockManager(tuple(blocks), [columns, index], verify_integrity=False)
    _core.generic.NDFrame.__init__(frame, manager)
    return frame


def _placement(places: slice) -> Any:
    return _core.internals.blocks.BlockPlacement(places)


def _blank(kind: Any) -> Any:
    return kind.__new__(kind)


def _works(private: Callable[[], Any], public: Callable[[], Any]) -> bool:
    return _probed(private, public) is private


_ROWS, _NUMBERS = _SAMPLE.index, np.arange(4.0).reshape(2, 2)
# pandas' constructors and its way of making a subclass's results cost more than a small fit's arithmetic.
_DIRECT = (
    _works(lambda: _start_series(_blank(pd.Series), _NUMBERS[0], _ROWS), lambda: pd.Series(_NUMBERS[0]))
    and _works(lambda: _start_frame(_blank(pd.DataFrame), [_NUMBERS.T], _ROWS, _ROWS), lambda: pd.DataFrame(_NUMBERS))
    and _works(lambda: pd.DataFrame._from_mgr(_SAMPLE._mgr, _SAMPLE.axes), _SAMPLE.copy)
    and _works(lambda: pd.Series._from_mgr(_SAMPLE._mgr.iget(1), [_ROWS])._values, lambda: np.asarray(_SAMPLE[1]))
)


_GETS_ITEMS = hasattr(pd.DataFrame, "_get_item")


def _is_plain(values: Any, *axes: Any) -> bool:
    """Whether pandas would take these numbers and labels just as they are."""
    if not _DIRECT or type(values) is not np.ndarray or values.dtype not in _PLAIN or values.ndim != len(axes):
        return False
    for size, axis in zip(values.shape, axes, strict=True):
        if not isinstance(axis, pd.Index) or len(axis) != size or not size:
            return False
    return True


class QuickSeries(pd.Series):
    """A base for subclasses, which are made as cheaply as a Series is inside pandas."""

    def __init__(
        self, data: Any = None, index: Any = None, dtype: Any = None, name: Any = None, copy: Any = None
    ) -> None:
        if copy is not None and name is None and _is_plain(data, index) and (dtype is None or dtype is data.dtype):
            _start_series(self, data.copy() if copy else data, index)
        else:
            super().__init__(data, index, dtype, name, copy)

    def _constructor_from_mgr(self, mgr: Any, axes: Any) -> Any:
        if _DIRECT and (kind := self._constructor).__init__ is QuickSeries.__init__:
            return _series_from(kind, mgr, axes)
        return super()._constructor_from_mgr(mgr, axes)

    def _arith_method(self, other: Any, op: Any) -> Any:
        values = self._values if _DIRECT and op.__name__ in _ARITHMETIC else None
        if _is_floats(values) and (type(other) in (int, float) or (_is_floats(other) and len(other) == len(values))):
            with np.errstate(all="ignore"):
                found = np.asarray(op(values, other))
            return self._constructor(found, self.index, copy=False).__finalize__(self)
        return super()._arith_method(other, op)


def _is_vector(values: Any) -> TypeGuard[np.ndarray]:
    return isinstance(values, np.ndarray) and values.ndim == 1 and not hasattr(values, "mask")


def _is_floats(values: Any) -> TypeGuard[np.ndarray]:
    return _is_vector(values) and values.dtype == float


class QuickFrame(pd.DataFrame):
    """A base for subclasses, which are made as cheaply as a DataFrame is inside pandas."""

    def __init__(
        self, data: Any = None, index: Any = None, columns: Any = None, dtype: Any = None, copy: Any = None
    ) -> None:
        if copy is not None and dtype is None and _is_plain(data, index, columns):
            _start_frame(self, [data.T.copy() if copy else data.T], index, columns)
        else:
            super().__init__(data, index, columns, dtype, copy)

    def _constructor_from_mgr(self, mgr: Any, axes: Any) -> Any:
        if _DIRECT and (kind := self._constructor).__init__ is QuickFrame.__init__:
            return kind._from_mgr(mgr, axes)
        return super()._constructor_from_mgr(mgr, axes)

    def _constructor_sliced_from_mgr(self, mgr: Any, axes: Any) -> Any:
        if _DIRECT and (kind := self._constructor_sliced).__init__ is QuickSeries.__init__:
            return _series_from(kind, mgr, axes)
        return super()._constructor_sliced_from_mgr(mgr, axes)

    def __getitem__(self, key: Any) -> Any:
        labels = self.columns
        if (
            _DIRECT
            and _GETS_ITEMS
            and type(key) is str
            and type(labels) is pd.Index
            and labels.is_unique
            and key in labels
        ):
            return self._get_item(key)
        return super().__getitem__(key)

    def _get_item(self, item: Any) -> Any:
        """pandas looks the name up again by its position, which is slow for text held in Arrow."""
        labels, kind = self.columns, self._constructor_sliced
        if not (_DIRECT and type(item) is str and type(labels) is pd.Index and kind.__init__ is QuickSeries.__init__):
            return super()._get_item(item)
        manager = self._mgr.iget(labels.get_loc(item))
        return _series_from(kind, manager, manager.axes, item).__finalize__(self)


def _series_from(kind: Any, mgr: Any, axes: Any, name: Any = None) -> pd.Series:
    series = kind._from_mgr(mgr, axes)
    object.__setattr__(series, "_name", name)
    return series


def frame_of(kind: Any, names: Sequence[str], columns: Sequence[Any], index: pd.Index) -> pd.DataFrame:
    """A frame that owns these arrays, whose names all differ."""
    columns = [np.asarray(column) if _is_vector(column) else column for column in columns]
    if all(_is_plain(column, index) for column in columns):
        labels = (_text_index if len(names) < _FEW_NAMES else _text_index.__wrapped__)(tuple(names)).view()
        if len(index) > _FEW_ROWS:
            return _start_frame(_blank(kind), [column[None] for column in columns], index, labels)
        # On few rows, copying a frame or taking rows from it costs by the block.
        runs = [np.array(list(run)) for _, run in groupby(columns, attrgetter("dtype"))]
        return _start_frame(_blank(kind), runs, index, labels)
    return kind(dict(zip(names, columns, strict=True)), index=index, copy=False)


@lru_cache(64)
def _text_index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(list(names))


def empty_like(dask_frame: Any) -> pd.DataFrame:
    """A pandas frame with a Dask frame's columns and no rows, without reading a partition if that can be helped."""
    return dask_frame._meta if hasattr(type(dask_frame), "_meta") else dask_frame.head(0)


def set_threads(library: Any, count: int) -> None:
    """From threadpoolctl 3.8 the public setter obeys only the thread that used it first."""
    getattr(library, "_real_set_num_threads", library.set_num_threads)(count)


def open_figures() -> list[Any]:
    """pyplot's figures, oldest first. Its public way makes each one current."""
    import matplotlib.pyplot as plt

    managers = getattr(getattr(getattr(plt, "_pylab_helpers", None), "Gcf", None), "figs", None)
    if managers is None:
        return [plt.figure(number) for number in plt.get_fignums()]
    return [manager.canvas.figure for _, manager in sorted(managers.items())]
