"""scales' numbers as text."""

from typing import Any

import numpy as np

from pyreg.porting.runtime.cells import cells_of

__all__ = ["comma", "dollar", "percent", "pvalue"]


def _accuracy(numbers: np.ndarray) -> float:
    """Enough to tell the nearest two apart."""
    distinct = np.unique(numbers[np.isfinite(numbers)])
    if len(distinct) < 2 or np.diff(distinct).min() < 1.5e-8:
        return 1
    step = 10.0 ** (np.floor(np.log10(np.diff(distinct).min())) - 1)
    return min(step * 10 if (np.round(distinct / step) % 10 == 0).all() else step, 1)


def _texts(numbers: np.ndarray, accuracy: float | None, mark: str, prefix: str = "", suffix: str = "") -> list[Any]:
    accuracy = accuracy or _accuracy(numbers)
    places = max(0, -int(np.floor(np.log10(accuracy))))
    return [
        None if np.isnan(x) else f"{'-' if x < 0 else ''}{prefix}{f'{abs(x):,.{places}f}'.replace(',', mark)}{suffix}"
        for x in np.round(numbers / accuracy) * accuracy
    ]


def _like(x: Any, texts: list[Any]) -> Any:
    return cells_of(x).but(data=np.array(texts, dtype=object), type="character").value()


def percent(x: Any, accuracy: float | None = None, scale: float = 100) -> Any:
    return _like(x, _texts(cells_of(x).data * scale, accuracy, " ", suffix="%"))


def comma(x: Any, accuracy: float | None = None) -> Any:
    return _like(x, _texts(cells_of(x).data, accuracy, ","))


def dollar(x: Any, accuracy: float | None = None) -> Any:
    """With cents only if some amount has them, and none is as large as 100,000."""
    numbers = cells_of(x).data
    has_cents = np.nanmax(np.abs(numbers)) < 1e5 and (np.nan_to_num(numbers) % 1).any()
    return _like(x, _texts(numbers, accuracy or (0.01 if has_cents else 1), ",", prefix="$"))


def pvalue(x: Any, accuracy: float = 0.001) -> Any:
    numbers = cells_of(x).data
    texts = _texts(np.clip(numbers, accuracy, 1 - accuracy), accuracy, "")
    signs = np.where(numbers < accuracy, "<", np.where(numbers > 1 - accuracy, ">", ""))
    return _like(x, [text and f"{sign}{text}" for sign, text in zip(signs, texts, strict=True)])
