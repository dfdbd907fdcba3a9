"""R's six diagnostic panels, drawn from arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from pyreg.base.arrays import Booleans, Floats, Integers
from pyreg.plots.graphics.histogram import pretty
from pyreg.plots.graphics.quantiles import ppoints, quartile_line
from pyreg.plots.labels import label_points, largest
from pyreg.plots.marks import draw_line, draw_marks, draw_smooth, draw_spikes
from pyreg.plots.style import GUIDE, add_legend, guide_line, set_categories, set_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CONTOUR: dict[str, Any] = {"color": GUIDE, "linestyle": "--", "linewidth": 0.9, "gid": "contour"}
_CONTOUR_LABEL: dict[str, Any] = {"textcoords": "offset points", "color": "#666666", "fontsize": 8, "va": "center"}


@dataclass(frozen=True, slots=True)
class CellGroup:
    """Each row's combination of factor levels, counted with the first factor slowest; and that factor."""

    codes: Integers
    count: int
    name: str
    levels: Sequence[str]


@dataclass(frozen=True, slots=True)
class Diagnostics:
    """What the panels show, a value for each row. Standardized residuals are NaN where the leverage is one.

    Where only some rows are shown, `counts` is how many each stands for, and those `sampled` are not picked as extreme.
    """

    names: Any
    fitted: Floats
    residuals: Floats
    standardized: Floats
    deviance: Floats | None  # standardized deviance residuals, for a glm only
    leverage: Floats
    cook: Floats
    rank: int
    cells: Callable[[], CellGroup | None]
    counts: Floats | None = None
    sampled: Booleans | None = None

    def typical(self, values: Floats) -> Floats:
        return values if self.sampled is None else values[self.sampled]

    def places(self, values: Floats) -> Floats:
        """The share of all rows that lies below each of the finite `values`, in sorted order."""
        finite = np.isfinite(values)
        if self.counts is None:
            return ppoints(np.count_nonzero(finite))
        counts = self.counts[finite][values[finite].argsort()]
        return (counts.cumsum() - counts / 2) / counts.sum()


@dataclass(frozen=True, slots=True)
class Panels:
    """Draws any of the six panels of one fit."""

    of: Diagnostics
    id_n: int
    smooth_iterations: int | None  # None for no smooth
    qqline: bool
    cook_levels: Sequence[float]
    marks: Mapping[str, Any]

    def draw(self, number: int, ax: Axes) -> None:
        """Draw the panel that R gives this number."""
        panels = (self._fitted, self._quantiles, self._spread, self._cook, self._leverage, self._cook_leverage)
        ax.margins(0.05, 0.09)
        panels[number - 1](ax)

    def _words(self, for_lm: str, for_glm: str) -> str:
        return for_lm if self.of.deviance is None else for_glm

    def _cloud(self, ax: Axes, x: Floats, y: Floats) -> None:
        draw_marks(ax, x, y, self.marks)
        if self.smooth_iterations is not None:
            draw_smooth(ax, self.of.typical(x), self.of.typical(y), iterations=self.smooth_iterations)

    def _name_extremes(self, ax: Axes, x: Floats, y: Floats, scores: Floats) -> None:
        rows = largest(scores, self.id_n)
        label_points(ax, x[rows], y[rows], self.of.names[rows])

    def _fitted(self, ax: Axes) -> None:
        x, y = self.of.fitted, self.of.residuals
        xlab, ylab = self._words("Fitted values", "Predicted values"), self._words("Residuals", "Pearson Residuals")
        set_labels(ax, "Residuals vs Fitted", xlab, ylab)
        self._cloud(ax, x, y)
        guide_line(ax, h=0)
        self._name_extremes(ax, x, y, np.abs(y))

    def _quantiles(self, ax: Axes) -> None:
        ylab = self._words("Standardized residuals", "|Std. Deviance resid.|")
        set_labels(ax, "Q-Q Residuals", "Theoretical Quantiles", ylab)
        values = self.of.standardized if self.of.deviance is None else np.abs(self.of.deviance)
        quantile = ndtri if self.of.deviance is None else lambda p: ndtri((1 + p) / 2)
        ranked = np.sort(values[np.isfinite(values)])
        if not len(ranked):
            return
        x = quantile(self.of.places(values))
        draw_marks(ax, x, ranked, self.marks, rows=_ranked_rows(values))
        if self.qqline:
            typical = ranked if self.of.sampled is None else values[self.of.sampled & np.isfinite(values)]
            draw_line(ax, *quartile_line(typical, quantile), color=GUIDE, linestyle=":", linewidth=1.2)
        rows = largest(np.abs(values), self.id_n)
        ties_before = [np.count_nonzero(values[:row] == values[row]) for row in rows]
        ranks = ranked.searchsorted(values[rows]) + np.array(ties_before, dtype=int)
        label_points(ax, x[ranks], values[rows], self.of.names[rows])

    def _spread(self, ax: Axes) -> None:
        x, y = self.of.fitted, np.sqrt(np.abs(self.of.standardized))
        ylab = "\u221a|" + self._words("Standardized residuals", "Std. Pearson resid.") + "|"
        set_labels(ax, "Scale-Location", self._words("Fitted values", "Predicted values"), ylab)
        self._cloud(ax, x, y)
        ax.update_datalim([(x[0], 0)])
        self._name_extremes(ax, x, y, y)

    def _cook(self, ax: Axes) -> None:
        x = np.arange(1.0, len(self.of.cook) + 1) if self.of.counts is None else self.of.counts.cumsum()
        set_labels(ax, "Cook's distance", "Obs. number", "Cook's distance")
        draw_spikes(ax, x, self.of.cook, {"col": self.marks.get("col")})
        self._name_extremes(ax, x, self.of.cook, self.of.cook)

    def _leverage(self, ax: Axes) -> None:
        y, ylab = self.of.standardized, self._words("Standardized residuals", "Std. Pearson resid.")
        x = np.where(self.of.leverage < 1, self.of.leverage, np.nan)
        guide_line(ax, h=0)
        is_constant = np.ptp(self.of.leverage) <= 1e-10 * self.of.leverage.mean()
        if is_constant and (cells := self.of.cells()):
            set_labels(ax, "Constant Leverage:\nResiduals vs Factor Levels", None, ylab)
            x = cells.codes.astype(float)
            self._cloud(ax, x, y)
            _factor_axis(ax, cells)
        else:
            set_labels(ax, "Residuals vs Leverage", "Leverage", ylab)
            self._cloud(ax, x, y)
            guide_line(ax, v=0)
            self._cook_contours(ax)
        self._name_extremes(ax, x, y, self.of.cook)

    def _cook_contours(self, ax: Axes) -> None:
        (_, right), (low, high) = _freeze_limits(ax)
        leverage = np.linspace(right / 400, min(right, 1), 400)
        contours, written = [], [np.inf]
        for level in self.cook_levels:
            height = np.sqrt(level * self.of.rank * (1 - leverage) / leverage)
            for y in (height, -height):
                contours += ax.plot(leverage, y, **_CONTOUR)
                if low < y[-1] < high and np.abs(y[-1] - np.array(written)).min() > 0.05 * (high - low):
                    written.append(y[-1])
                    ax.annotate(f"{level:g}", (right, y[-1]), (2, 0), annotation_clip=False, **_CONTOUR_LABEL)
        if contours:
            quiet = {"frameon": False, "fontsize": 8, "labelcolor": "#666666", "borderaxespad": 0, "borderpad": 0.2}
            add_legend(ax, contours[:1], ["Cook's distance"], loc="lower left", **quiet)

    def _cook_leverage(self, ax: Axes) -> None:
        leverage = np.where(self.of.leverage < 1, self.of.leverage, np.nan)
        x, y = leverage / (1 - leverage), self.of.cook
        set_labels(ax, "Cook's dist vs Leverage* h/(1\u2212h)", "Leverage h", "Cook's distance")
        self._cloud(ax, x, y)
        ax.update_datalim([(0, 0)])
        (_, right), (_, top) = _freeze_limits(ax)
        ax.xaxis.set_major_formatter(_as_leverage)
        ticks = pretty(0, right / (1 + right), 8)
        ax.set_xticks(_spaced([h / (1 - h) for h in ticks if h < right / (1 + right)], right / 6))
        sizes = np.abs(self.of.standardized)
        last = np.full(2, np.inf)  # where the last number was written, as shares of the panel
        for size in pretty(0, np.max(sizes, where=np.isfinite(sizes), initial=1e-3), 4)[1:]:
            slope = size**2 / max(self.of.rank, 1)
            end = min(right, 0.96 * top / slope)
            ax.plot([0, end], [0, slope * end], **_CONTOUR)
            if np.abs((place := np.array([end / right, slope * end / top])) - last).max() > 0.08:
                ax.annotate(f"{size:g}", (end, slope * end), (2, 2), annotation_clip=False, **_CONTOUR_LABEL)
                last = place
        self._name_extremes(ax, x, y, y)


def _ranked_rows(values: Floats) -> Callable[[], tuple[Integers, int]]:
    """For colours given row by row: the rows in the order drawn, and how many there were."""
    return lambda: (np.argsort(values, kind="stable")[: np.isfinite(values).sum()], len(values))


def _as_leverage(odds: float, _position: object) -> str:
    return f"{odds / (1 + odds):.3g}"


def _spaced(places: list[float], gap: float) -> list[float]:
    """The ascending `places`, less those within `gap` of the one kept before."""
    kept = places[:1]
    for place in places[1:]:
        kept += [place] * bool(place - kept[-1] >= gap)
    return kept


def _freeze_limits(ax: Axes) -> tuple[tuple[float, float], tuple[float, float]]:
    """Keep the limits that the data need, whatever is drawn next."""
    ax.autoscale_view()
    return ax.set_xlim(ax.get_xlim()), ax.set_ylim(ax.get_ylim())


def _factor_axis(ax: Axes, cells: CellGroup) -> None:
    width = cells.count / len(cells.levels)
    starts = np.arange(len(cells.levels)) * width - 0.5
    ax.set_xlim(-0.5, cells.count - 0.5)
    set_categories(ax, cells.levels, starts + width / 2)
    for start in starts[1:] if len(starts) <= 40 else ():
        guide_line(ax, v=start, linestyle="--")
    set_labels(ax, xlab=f"Factor Level Combinations ({cells.name})")
