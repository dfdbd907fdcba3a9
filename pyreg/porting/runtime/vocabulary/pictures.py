"""Base R's ranges of colours, and the numbers behind a box plot or an axis."""

import colorsys
from typing import Any

import numpy as np

from pyreg.plots.colours import colour, gray, rgb
from pyreg.plots.graphics import histogram
from pyreg.plots.graphics.boxes import box_statistics
from pyreg.porting.runtime.cells import cells_of
from pyreg.rbase.results import as_result

__all__ = ["boxplot_stats", "colorRampPalette", "gray_colors", "heat_colors", "pretty", "rainbow"]


def _of_hues(hues: Any, saturations: Any, alpha: float | None) -> list[str]:
    return [rgb(*colorsys.hsv_to_rgb(*pair, 1), alpha) for pair in zip(hues, saturations, strict=True)]


def rainbow(n: int, *, alpha: float | None = None) -> list[str]:
    return _of_hues(np.arange(n) / n, np.ones(int(n)), alpha)


def heat_colors(n: int, alpha: float | None = None) -> list[str]:
    pale = int(n) // 4
    hues = np.append(np.linspace(0, 1 / 6, int(n) - pale), np.full(pale, 1 / 6))
    return _of_hues(hues, np.append(np.ones(int(n) - pale), 1 - (np.arange(pale) + 0.5) / max(pale, 1)), alpha)


def gray_colors(n: int, start: float = 0.3, end: float = 0.9) -> Any:
    return gray(np.linspace(start**2.2, end**2.2, int(n)) ** (1 / 2.2))


def colorRampPalette(colors: Any) -> Any:
    from matplotlib.colors import to_rgb

    stops = np.array([to_rgb(colour(each)) for each in colors]).T
    return lambda n: rgb(*(np.interp(np.linspace(0, 1, int(n)), np.linspace(0, 1, len(part)), part) for part in stops))


def pretty(x: Any, n: int = 5) -> Any:
    values = cells_of(x).data
    return as_result(histogram.pretty(np.nanmin(values), np.nanmax(values), int(n)))


def boxplot_stats(x: Any, coef: float = 1.5) -> dict[str, Any]:
    cells = cells_of(x)
    stats, beyond = box_statistics(cells.data, coef)
    count = int(np.isfinite(cells.data).sum())
    notch = stats[2] + np.array([-1.58, 1.58]) * (stats[3] - stats[1]) / np.sqrt(count)
    out = cells.taken(np.flatnonzero(np.isin(cells.data, beyond))).value()
    return {"stats": as_result(stats), "n": count, "conf": as_result(notch), "out": out}
