"""`cbind` and `rbind`, where vectors and matrices make a matrix and not a frame."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.porting.runtime.cells import TYPES, Elements, cells_of, is_frame, is_list
from pyreg.rbase.frames.building import cbind, rbind
from pyreg.report.layout import label_texts

__all__ = ["cbind_", "rbind_"]


def cbind_(*parts: Any, **named: Any) -> Any:
    """A vector is labelled only by its keyword."""
    return _bound(cbind, 0, parts, named)


def rbind_(*parts: Any, **named: Any) -> Any:
    return _bound(rbind, 1, parts, named)


def _bound(of_frames: Callable[..., Any], shared: int, parts: tuple[Any, ...], named: dict[str, Any]) -> Any:
    pairs = [(name, x) for name, x in [*(("", x) for x in parts), *named.items()] if x is not None]
    if any(is_frame(x) or is_list(x) for _, x in pairs):
        last = max((place for place, (name, x) in enumerate(pairs) if not name or np.ndim(x) == 2), default=-1)
        early = [of_frames(**{name: x}) if name and np.ndim(x) < 2 else x for name, x in pairs[: last + 1]]
        return of_frames(*early, **dict(pairs[last + 1 :]))
    given = [(name, cells) for name, x in pairs if len(cells := cells_of(x)) or cells.shape]
    if not given:
        return None
    type = max((cells.type.replace("factor", "integer") for _, cells in given), key=TYPES.index)
    sizes = {cells.shape[shared] for _, cells in given if cells.shape} or {max(len(cells) for _, cells in given)}
    if len(sizes) > 1:
        raise DataError(f"matrices with {sorted(sizes)} {('rows', 'columns')[shared]} cannot be bound")
    size, blocks, labels = sizes.pop(), [], list[str]()
    for name, cells in given:
        data = (cells.converted("integer") if cells.levels else cells).converted(type).data
        grid = (
            data.reshape(cells.shape, order="F") if cells.shape else np.resize(data, (1, size) if shared else (size, 1))
        )
        blocks.append(grid)
        own = cells.sides[1 - shared] if cells.shape else pd.Index([name])
        labels += [""] * grid.shape[1 - shared] if own is None else label_texts(own)
    offered = [cells.sides[shared] for _, cells in given if cells.shape] + [cells.names for _, cells in given]
    common = next((side.rename(None) for side in offered if side is not None and len(side) == size), None)
    sides = (common, pd.Index(labels) if any(labels) else None)[:: -1 if shared else 1]
    grid = np.concatenate(blocks, axis=1 - shared)
    return Elements(grid.ravel(order="F"), type, shape=grid.shape, sides=sides).value()
