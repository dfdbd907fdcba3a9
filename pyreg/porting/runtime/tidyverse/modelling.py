"""modelr's grids, predictions and resamples."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import ArgumentError
from pyreg.distributions.random.sampling import sample
from pyreg.porting.runtime.cells import cells_of
from pyreg.porting.runtime.columns import by_position, list_column
from pyreg.porting.runtime.tibbles import Tibble
from pyreg.porting.runtime.tidyverse.building import bind_rows, crossing, tibble
from pyreg.porting.runtime.vocabulary.classes import all_vars
from pyreg.rbase.vectors.helpers import quantile
from pyreg.report.tables import RFrame

__all__ = [
    *("bootstrap", "crossv_kfold", "crossv_loo", "crossv_mc", "data_grid", "gather_models", "qae"),
    *("resample", "resample_bootstrap", "resample_partition", "rsquare", "seq_range", "typical"),
]


def seq_range(x: Any, n: int | None = None, by: float | None = None, trim: float = 0, expand: float = 0) -> Any:
    low, high = np.nanquantile(cells_of(x).data, [trim / 2, 1 - trim / 2])
    low, high = low - (high - low) * expand / 2, high + (high - low) * expand / 2
    if (n is None) == (by is None):
        raise ArgumentError("seq_range takes either n= or by=")
    steps = np.linspace(low, high, int(n or 0)) if by is None else low + by * np.arange((high - low) / by + 1e-10)
    return cells_of(steps).value()


def typical(x: Any) -> Any:
    """The median of numbers, and otherwise the commonest values."""
    cells = cells_of(x)
    if cells.type in ("integer", "double"):
        return np.nanmedian(cells.data)
    return cells_of(pd.Series(cells.converted("character").data).mode().tolist()).value()


def data_grid(frame: pd.DataFrame, grid: pd.DataFrame, model: Any) -> Tibble:
    """`grid`, crossed with `typical` values of the model's other predictors."""
    needed = [name for name in all_vars(str(model.formula).partition("~")[2]) if name in frame and name not in grid]
    return crossing(grid, {name: typical(frame[name]) for name in needed})


def gather_models(frame: pd.DataFrame, models: Mapping[str, Any], column: str, residuals: bool = False) -> Any:
    """`gather_predictions`, or `gather_residuals`: the frame once for each model."""
    compute = _residuals if residuals else lambda model, rows: by_position(model.predict(rows))
    return bind_rows({name: frame.assign(**{column: compute(x, frame)}) for name, x in models.items()}, id="model")


def _residuals(model: Any, rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(model.observed(rows), float) - np.asarray(model.predict(rows))


def qae(model: Any, data: pd.DataFrame, probs: Any = (0.05, 0.25, 0.5, 0.75, 0.95)) -> Any:
    return quantile(np.abs(_residuals(model, data)), probs, na_rm=True)


def rsquare(model: Any, data: pd.DataFrame) -> float:
    return float(1 - np.nanvar(_residuals(model, data), ddof=1) / np.nanvar(model.observed(data), ddof=1))


class Resample(RFrame):
    """Some rows of a frame, which print as their places in it."""

    _metadata = ["idx", "list_name"]  # noqa: RUF012
    idx: Any = ()
    list_name: str | None = None

    @property
    def list_type(self) -> str:
        return "named list" if self.list_name else "list"

    def described(self) -> str:
        return f"resample [{len(self):,} x {self.shape[1]:,}]"

    def lines(self) -> list[str]:
        return [f"<{self.described()}> {', '.join(map(str, self.idx[:10]))}{', ...' if len(self) > 10 else ''}"]


def resample(data: pd.DataFrame, idx: Any, name: str | None = None) -> Resample:
    places = np.atleast_1d(np.asarray(idx, int))
    rows = data.iloc[places - 1]
    part = Resample(rows if rows.index.is_unique else rows.set_axis(range(1, len(rows) + 1)))
    part.idx, part.list_name = places, name
    return part


def resample_bootstrap(data: pd.DataFrame) -> Resample:
    return resample(data, sample(len(data), replace=True))


def resample_partition(data: pd.DataFrame, p: pd.Series) -> dict[str, Resample]:
    """The rows dealt at random into parts with these names and shares."""
    ends = np.cumsum(np.asarray(p) / np.sum(p))[:-1]
    parts = np.asarray(sample(np.searchsorted(ends, np.arange(1, len(data) + 1) / len(data), side="right")))
    return {name: resample(data, np.flatnonzero(parts == place) + 1) for place, name in enumerate(p.index)}


def _numbered(count: int) -> list[str]:
    return [str(number).zfill(len(str(count))) for number in range(1, count + 1)]


def bootstrap(data: pd.DataFrame, n: int, id: str = ".id") -> Tibble:
    return tibble({"strap": list_column([resample_bootstrap(data) for _ in range(int(n))]), id: _numbered(int(n))})


def crossv_mc(data: pd.DataFrame, n: int, test: float = 0.2, id: str = ".id") -> Tibble:
    splits = [resample_partition(data, pd.Series({"train": 1 - test, "test": test})) for _ in range(int(n))]
    return tibble({side: [split[side] for split in splits] for side in ("train", "test")}, {id: _numbered(int(n))})


def _folded(data: pd.DataFrame, folds: np.ndarray) -> dict[str, list[Resample]]:
    numbers = range(1, folds.max() + 1)
    return {
        side: [resample(data, np.flatnonzero((folds == k) == (side == "test")) + 1, str(k)) for k in numbers]
        for side in ("train", "test")
    }


def crossv_kfold(data: pd.DataFrame, k: int = 5, id: str = ".id") -> Tibble:
    folds = np.asarray(sample(np.arange(len(data)) % int(k) + 1))
    return tibble(_folded(data, folds), {id: _numbered(int(k))})


def crossv_loo(data: pd.DataFrame, id: str = ".id") -> Tibble:
    rows = np.arange(1, len(data) + 1)
    return tibble(_folded(data, rows), {id: rows})
