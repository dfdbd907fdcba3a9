"""Kernel density estimates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyreg.base.arguments import check_count, check_positive, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.plots.graphics.scatter import plot_data
from pyreg.rbase.columns import numeric_matrix, variable_name
from pyreg.report.base import Report
from pyreg.report.layout import matrix_lines
from pyreg.report.numbers import format_numbers, format_significant

_MOST_POINTS = 2**22
# Each kernel on [-1, 1], and the half-width at which its standard deviation is 1.
_KERNELS: dict[str, tuple[Callable[[Floats], Floats], float]] = {
    "epanechnikov": (lambda u: 0.75 * (1 - u**2), 5**0.5),
    "rectangular": (lambda u: 0.5 + 0 * u, 3**0.5),
    "triangular": (lambda u: 1 - u, 6**0.5),
    "biweight": (lambda u: 15 / 16 * (1 - u**2) ** 2, 7**0.5),
    "cosine": (lambda u: (1 + np.cos(np.pi * u)) / 2, (1 / 3 - 2 / np.pi**2) ** -0.5),
    "optcosine": (lambda u: np.pi / 4 * np.cos(np.pi * u / 2), (1 - 8 / np.pi**2) ** -0.5),
}


@dataclass(repr=False, eq=False)
class Density(Report):
    """The estimate `y` at the points `x`, from `n` values and the bandwidth `bw`."""

    x: Floats
    y: Floats
    bw: float
    n: int
    data_name: str
    call: str

    def plot(self, **options: Any) -> Any:
        """The curve, titled as R titles it."""
        titles = {"xlab": f"N = {self.n}   Bandwidth = {format_significant(self.bw, 4)}", "ylab": "Density"}
        return plot_data(self.x, self.y, **{"type": "l", "main": self.call, **titles, **options})

    def lines(self) -> list[str]:
        labels, columns = ("Min.   ", "1st Qu.", "Median ", "Mean   ", "3rd Qu.", "Max.   "), []
        for values in (self.x, self.y):
            numbers = np.insert(np.quantile(values, [0, 0.25, 0.5, 0.75, 1]), 3, values.mean())
            texts = format_numbers(numbers.tolist(), 4)
            columns.append([f"{label}:{text}  " for label, text in zip(labels, texts, strict=True)])
        names = ["      x", "      y"]
        about = f"Data: {self.data_name} ({self.n} obs.);\tBandwidth 'bw' = {format_significant(self.bw, 4)}"
        return ["", "Call:", f"\t{self.call}", "", about, "", *matrix_lines([""] * 6, names, columns, right=False)]


@checked
def density(
    x: Any,
    bw: float | str = "nrd0",
    adjust: float = 1,
    kernel: str = "gaussian",
    weights: Any = None,
    *,
    n: int = 512,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3,
    na_rm: bool = False,
) -> Density:
    """A kernel density estimate at `n` points, for `plot` or `lines`. `bw` is the kernel's standard deviation.

    >>> round(density(data("faithful")["eruptions"]).bw, 4)
    0.3348
    """
    name = variable_name(x) or str(getattr(x, "name", None) or "x")
    values = _numbers(x)
    mass = np.full(len(values), 1 / max((~np.isnan(values)).sum(), 1)) if weights is None else _numbers(weights)
    if len(mass) != len(values) or not (np.isfinite(mass) & (mass >= 0)).all():
        raise ArgumentError("weights should hold a finite number, 0 or more, for each value")
    if (missing := np.isnan(values)).any():
        if not na_rm:
            raise DataError("x has missing values; na_rm=True leaves them out")
        mass = mass if weights is None else mass * mass.sum() / mass[~missing].sum()
    values, mass = values[np.isfinite(values)], mass[np.isfinite(values)]
    if not len(values):
        raise DataError("density needs at least one finite number")
    if isinstance(bw, str):
        bw = {"nrd0": bw_nrd0, "nrd": bw_nrd}[match_option("bw", bw, ("nrd0", "nrd"))](values)
    width = check_positive("bw", bw) * check_positive("adjust", adjust)
    reach = check_positive("cut", cut, or_zero=True) * width
    first, last = values.min() - reach if from_ is None else from_, values.max() + reach if to is None else to
    if not -np.inf < first <= last < np.inf:
        raise ArgumentError("from_ and to should be finite, and in that order")
    if check_count("n", n) > _MOST_POINTS:
        raise LimitError(f"n may be at most {_MOST_POINTS:,}")
    grid = np.linspace(first - 4 * width, last + 4 * width, max(512, 1 << (n - 1).bit_length()))
    heights = _smoothed(values, mass, grid, width, match_option("kernel", kernel, ("gaussian", *_KERNELS)))
    points = np.linspace(first, last, n)
    call = f"density(x = {name}{', na.rm = TRUE' * na_rm})"
    return Density(points, np.interp(points, grid, heights), width, int((~missing).sum()), name, call)


@checked
def bw_nrd0(x: Any) -> float:
    """Silverman's rule of thumb for the bandwidth of a Gaussian kernel.

    >>> round(bw_nrd0([1, 2, 4, 8]), 4)
    1.6543
    """
    values, sd, spread = _spreads(x)
    return float(0.9 * (min(sd, spread) or sd or abs(values[0]) or 1) * len(values) ** -0.2)


@checked
def bw_nrd(x: Any) -> float:
    """Scott's variant of `bw_nrd0`, with the factor 1.06.

    >>> round(bw_nrd([1, 2, 4, 8]), 4)
    1.9484
    """
    values, sd, spread = _spreads(x)
    return float(1.06 * min(sd, spread) * len(values) ** -0.2)


def _numbers(x: Any) -> Floats:
    return numeric_matrix(x, "density").ravel("F")


def _spreads(x: Any) -> tuple[Floats, float, float]:
    values = _numbers(x)
    if len(values) < 2 or not np.isfinite(values).all():
        raise DataError("choosing a bandwidth needs two or more numbers, all finite")
    return values, values.std(ddof=1), np.ptp(np.quantile(values, [0.25, 0.75])) / 1.34


def _smoothed(values: Floats, mass: Floats, grid: Floats, width: float, kernel: str) -> Floats:
    """Each value's mass is shared between its two neighbours on the grid, then convolved with the kernel."""
    count, step = len(grid), (grid[-1] - grid[0]) / (len(grid) - 1)
    place = np.clip((values - grid[0]) / step, -1, count) + 1
    left, share = place.astype(int), place % 1
    binned = np.bincount(left, mass * (1 - share), count + 3) + np.bincount(left + 1, mass * share, count + 3)
    lags = np.arange(2 * count)
    distance = np.minimum(lags, 2 * count - lags) * step / width
    if kernel == "gaussian":
        heights = np.exp(-(distance**2) / 2) / np.sqrt(2 * np.pi)
    else:
        shape, half = _KERNELS[kernel]
        heights = np.where(distance < half, shape(distance / half) / half, 0)
    product = np.fft.rfft(binned[1 : count + 1], 2 * count) * np.fft.rfft(heights / width)
    return np.maximum(np.fft.irfft(product)[:count], 0)
