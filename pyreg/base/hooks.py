"""Other libraries' private hooks, which beat their public calls. Each is probed, and has a public fallback."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def _probed(private: Callable[..., Any], public: Callable[..., Any], *sample: Any) -> Callable[..., Any]:
    """`private` if it gives what `public` gives for the sample."""
    try:
        found, wanted = private(*sample), public(*sample)
    except (AttributeError, TypeError):
        return public
    return private if type(found) is type(wanted) and np.array_equal(found, wanted) else public


def _public_array(column: pd.Series | pd.Index) -> Any:
    return np.asarray(column) if isinstance(column.dtype, np.dtype) and column.dtype.kind not in "mM" else column.array


_SAMPLE = pd.DataFrame(np.eye(2))

# A bare array costs 1 microsecond where a Series costs 25, which counts in a small fit.
column_array = _probed(lambda d, j: d._get_column_array(j), lambda d, j: _public_array(d.iloc[:, j]), _SAMPLE, 1)
bare_array = _probed(lambda column: column._values, _public_array, _SAMPLE[1])
# DataFrame.copy also merges the blocks, which takes a fifth of a small fit's time.
copied_frame = _probed(
    lambda d: pd.DataFrame._from_mgr(d._mgr.apply("copy", deep=True), d.axes), lambda d: pd.DataFrame(d).copy(), _SAMPLE
)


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
