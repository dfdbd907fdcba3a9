"""Histograms with R's break points."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pyreg.base.arguments import check_count, checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, LimitError
from pyreg.plots.colours import colour
from pyreg.plots.inputs import NumberList, numbers
from pyreg.plots.options import Titles, as_list, check_names, set_frame
from pyreg.plots.style import FILL, POINT, finish, latest_axes, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MOST_BINS = 1_000_000


@dataclass(frozen=True, slots=True, repr=False, eq=False)
class Histogram(NumberList):
    """The bins of a histogram."""

    breaks: Floats
    counts: Integers
    density: Floats
    mids: Floats


@checked
def hist(
    x: Any,
    breaks: Any = "Sturges",
    freq: bool | None = None,
    probability: bool | None = None,
    *,
    right: bool = True,
    col: Any = FILL,
    border: Any = POINT,
    plot: bool = True,
    prob: bool | None = None,
    add: bool = False,
    labels: bool = False,
    nclass: int | None = None,
    ax: Axes | None = None,
    **look: Unpack[Titles],
) -> Any:
    """Draw a histogram with R's bins and return the Figure; with `plot=False`, return the bins instead.

    `breaks` is a rough number of bins, the break points, or "Sturges", "Scott" or "FD". `freq=False` shows densities.

    >>> figure = hist(data("mtcars").mpg, col="grey")
    >>> hist(data("mtcars").mpg, plot=False).counts.tolist()
    [6, 12, 8, 2, 4]
    """
    check_names("hist", look, Titles)
    if nclass is not None and not (isinstance(breaks, str) and breaks == "Sturges"):
        raise ArgumentError("nclass= is another name for breaks=; give only one of them")
    sample, breaks = numbers(x, "x"), breaks if nclass is None else nclass
    bins = histogram(sample.values[np.isfinite(sample.values)], breaks, right)
    if not plot:
        return bins
    probability = prob if probability is None else probability
    if freq is not None and freq == probability:
        raise ArgumentError("probability= is the opposite of freq=; give only one of them")
    if freq is None:
        widths = np.diff(bins.breaks)
        freq = bool(np.ptp(widths) < 1e-7 * widths.sum()) if probability is None else not probability
    ax = latest_axes(ax, "hist") if add else new_axes(ax)
    titles = () if add else (f"Histogram of {sample.label}", sample.label, "Frequency" if freq else "Density")
    set_frame(ax, look, *titles)
    for middle, height in zip(bins.mids, bins.counts if freq else bins.density, strict=True) if labels else ():
        ax.text(middle, height, str(round(height, 3)), ha="center", va="bottom", fontsize=9, gid="text")
    fills = [colour(each) for each in as_list(col)]
    draw_bars(ax, bins.breaks[:-1], bins.breaks[1:], 0, bins.counts if freq else bins.density, fills, colour(border))
    return finish(ax)


def histogram(values: Floats, breaks: Any = "Sturges", right: bool = True) -> Histogram:
    """Count finite values into bins."""
    edges = _edges(values, breaks)
    counts = np.bincount(bin_codes(values, edges, right), minlength=len(edges) - 1)
    return Histogram(edges, counts, counts / (len(values) * np.diff(edges)), (edges[:-1] + edges[1:]) / 2)


def bin_codes(values: Floats, edges: Floats, right: bool = True) -> Integers:
    """Each value's bin. A value within rounding error of a break counts as on it."""
    fuzz = 1e-7 * np.median(np.diff(edges))
    if values.min() < edges[0] - fuzz or values.max() > edges[-1] + fuzz:
        raise ArgumentError(f"breaks= should span the values, which run from {values.min():g} to {values.max():g}")
    return (edges[1:-1] + (fuzz if right else -fuzz)).searchsorted(values)


def _edges(values: Floats, breaks: Any) -> Floats:
    if np.size(breaks) > 1:
        edges = np.unique(numbers(breaks, "breaks").values)
        if len(edges) < 2 or not np.isfinite(edges).all():
            raise ArgumentError("breaks= should hold at least two different finite numbers")
        return edges
    count = _rule_count(values, breaks) if isinstance(breaks, str) else check_count("breaks", breaks)
    if count > _MOST_BINS:
        raise LimitError(f"breaks={breaks!r} asks for {count:,} bins; give a number up to {_MOST_BINS:,}")
    return pretty(values.min(), values.max(), count)


def _rule_count(values: Floats, rule: str) -> int:
    rule = match_option("breaks", rule.lower(), ["sturges", "scott", "fd", "freedman-diaconis"])
    if rule == "sturges" or len(values) < 2:
        return math.ceil(math.log2(len(values)) + 1)
    width = 3.5 * values.std(ddof=1)
    if rule != "scott":
        width = 2 * np.ptp(np.quantile(values, [0.25, 0.75])) or width
    return max(1, math.ceil(np.ptp(values) / width * len(values) ** (1 / 3))) if width > 0 else 1


def pretty(low: float, high: float, count: int) -> Floats:
    """About `count` + 1 round numbers that cover a range: steps of 1, 2 or 5 times a power of ten, as in R."""
    cell = (high - low) / count if high - low > 1e-14 * abs(high) else abs(high) * 0.75 or 1.0
    unit = base = 10.0 ** math.floor(math.log10(cell))
    for multiple, bias in ((2, 1.5), (5, 2.75), (10, 1.5)):
        if multiple * base - cell < bias * (cell - unit):
            unit = multiple * base
    first, last = math.floor(low / unit + 1e-10), math.ceil(high / unit - 1e-10)
    if first == last:
        first, last = (first - 1, last) if first >= 0 else (first, last + 1)
    return np.arange(first, last + 1) * unit


def draw_bars(ax: Axes, left: Any, right: Any, bottom: Any, top: Any, fill: Any, edge: Any, flip: bool = False) -> Any:
    """Rectangles as one artist, which is returned; `flip` swaps the axes."""
    from matplotlib.collections import PolyCollection

    left, right, bottom, top = np.broadcast_arrays(left, right, bottom, top)
    corners: Any = np.array([(left, bottom), (left, top), (right, top), (right, bottom)], dtype=float).transpose(
        2, 0, 1
    )
    bars = PolyCollection(corners[..., ::-1] if flip else corners, facecolors=fill, edgecolors=edge, linewidths=0.8)
    if not bottom.any():
        (bars.sticky_edges.x if flip else bars.sticky_edges.y).append(0)
    ax.add_collection(bars).set_gid("bars")
    ax.autoscale_view()
    return bars
