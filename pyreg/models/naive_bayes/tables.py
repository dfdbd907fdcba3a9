"""What naive Bayes learns of one predictor: its distribution within each class."""

from dataclasses import dataclass
from math import pi
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import gammaln, xlogy

from pyreg.base.arrays import Floats, Integers
from pyreg.rbase.frames.summaries import summarise_data
from pyreg.report.numbers import format_significant
from pyreg.report.printed import GroupMatrix, TwoWayTable
from pyreg.report.tables import RFrame

RULE = "-" * 80
_GRID = 512


@dataclass
class Conditional:
    """`log_densities(x, threshold, eps)` has one row for each class. R spaces the `first` table in its own way."""

    name: str
    classes: tuple[str, ...]
    kind: ClassVar[str]

    def log_densities(self, x: Any, threshold: float, eps: float) -> Floats:
        raise NotImplementedError

    def table(self) -> Any:
        raise NotImplementedError

    def lines(self, first: bool) -> list[str]:
        return [f"{RULE} ", f":: {self.name} ({self.kind}) ", f"{RULE} ", *self.table().lines()]

    def _by_class(self, values: Any, rows: Any) -> TwoWayTable:
        return TwoWayTable(np.array(values), index=pd.Index(rows, name=self.name), columns=pd.Index(self.classes))


@dataclass
class Gaussian(Conditional):
    means: Floats
    sds: Floats
    kind = "Gaussian"

    def log_densities(self, x: Floats, threshold: float, eps: float) -> Floats:
        sds = np.where(self.sds > eps, self.sds, threshold)[:, None]
        z = x - self.means[:, None]
        z *= z
        z *= -0.5 / sds**2
        z -= np.log(sds * np.sqrt(2 * pi))
        for flat in np.flatnonzero(self.sds <= eps):  # Away from its one value, such a class has no density.
            z[flat, np.exp(z[flat]) == 0] = -np.inf
        return z

    def table(self) -> TwoWayTable:
        return self._by_class([self.means, self.sds], ["mean", "sd"])


@dataclass
class Poisson(Conditional):
    rates: Floats
    kind = "Poisson"

    def log_densities(self, x: Floats, threshold: float, eps: float) -> Floats:
        logs = xlogy(x, self.rates[:, None]) - self.rates[:, None] - gammaln(x + 1)
        return np.where((x < 0) | (x % 1 > 0), -np.inf, logs)

    def table(self) -> GroupMatrix:
        return GroupMatrix([self.rates], index=["lambda"], columns=list(self.classes))

    def lines(self, first: bool) -> list[str]:
        lines = super().lines(first)
        return [*lines[:3], "", *lines[3:]]


@dataclass
class Categorical(Conditional):
    levels: tuple[str, ...]
    shares: Floats

    @property
    def kind(self) -> str:
        return "Bernoulli" if len(self.levels) == 2 else "Categorical"

    def log_densities(self, x: Integers, threshold: float, eps: float) -> Floats:
        return np.log(self.shares).take(x, axis=1)

    def table(self) -> TwoWayTable:
        return self._by_class(self.shares.T, self.levels)


@dataclass
class Kernel(Conditional):
    """For each class its count, bandwidth, grid and density; beyond the grid, the density at its nearer end serves."""

    curves: dict[str, tuple[int, float, Floats, Floats]]
    kind = "KDE"

    def log_densities(self, x: Floats, threshold: float, eps: float) -> Floats:
        return np.log([np.interp(x, *self.curves[c][2:]) if c in self.curves else x * np.nan for c in self.classes])

    def table(self) -> dict[str, pd.DataFrame]:
        return {name: RFrame({"x": grid, "y": density}) for name, (_, _, grid, density) in self.curves.items()}

    def lines(self, first: bool) -> list[str]:
        lines: list[str] = []
        for (name, curve), (count, bandwidth, _, _) in zip(self.table().items(), self.curves.values(), strict=True):
            lines += [""] * (bool(lines) and not first)
            lines += [f"{RULE} ", f":: {self.name}::{name} (KDE)", f"{RULE} ", "", "Call:"]
            lines += ["\tdensity.default(x = x, na.rm = TRUE)", ""]
            lines += [f"Data: x ({count} obs.);\tBandwidth 'bw' = {format_significant(bandwidth, 4)}", ""]
            lines += summarise_data(curve).lines()
        return lines


def kernel_curve(x: Floats) -> tuple[int, float, Floats, Floats]:
    """R's default `density`: a normal kernel with Silverman's bandwidth, on values binned linearly to a grid."""
    sd, quartiles = x.std(ddof=1), np.quantile(x, [0.25, 0.75])
    bandwidth = 0.9 * (min(sd, (quartiles[1] - quartiles[0]) / 1.34) or sd or abs(x[0]) or 1) * len(x) ** -0.2
    bins, step = np.linspace(x.min() - 7 * bandwidth, x.max() + 7 * bandwidth, _GRID, retstep=True)
    share, below = np.modf((x - bins[0]) / step)
    places = np.minimum(below.astype(np.intp), _GRID - 1)
    mass = np.bincount(places, 1 - share, _GRID) + np.bincount(places + 1, share, _GRID)[:_GRID]
    kernel = np.exp(-0.5 * (np.arange(1 - _GRID, _GRID) * step / bandwidth) ** 2) / (bandwidth * np.sqrt(2 * pi))
    grid = np.linspace(x.min() - 3 * bandwidth, x.max() + 3 * bandwidth, _GRID)
    return len(x), bandwidth, grid, np.interp(grid, bins, np.convolve(kernel, mass / len(x), "valid"))
