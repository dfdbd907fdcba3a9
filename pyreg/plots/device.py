"""Where plots go: the screen or a file, each with its own `par` settings, page and next free cell."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats, Integers


@dataclass(slots=True)
class Device:
    """`cells` numbers each square of the page by the plot that covers it, from 1."""

    kind: str = "screen"
    path: str | None = None
    size: tuple[float, float] | None = None  # inches
    dpi: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    cells: Integers = field(default_factory=lambda: np.ones((1, 1), dtype=int))
    widths: Floats = field(default_factory=lambda: np.ones(1))
    heights: Floats = field(default_factory=lambda: np.ones(1))
    pages: list[Any] = field(default_factory=list)  # to be written
    page: Any = None
    used: int = 0
    latest: Any = None  # the panel that additions go to

    def divide(self, cells: Integers, widths: Floats | None = None, heights: Floats | None = None) -> None:
        """Cut the pages from the next one on into these cells."""
        self.cells, self.used = cells, int(cells.max())
        self.widths = np.ones(cells.shape[1]) if widths is None else widths
        self.heights = np.ones(cells.shape[0]) if heights is None else heights
        self.settings.pop("fig", None)
        self.page = None

    def is_divided(self) -> bool:
        return self.cells.size > 1 or "fig" in self.settings or bool(self.settings.get("new"))

    def margins(self, in_lines: str, in_inches: str) -> Floats:
        """Margins in inches as left, bottom, right and top. As in R, lines are closer on a page of many plots."""
        shrink = 0.66 if max(self.cells.shape) > 2 else 0.83 if self.cells.shape == (2, 2) else 1
        lines = np.array(self.settings.get(in_lines, (0, 0, 0, 0))) * 0.2 * shrink
        return np.array(self.settings.get(in_inches, lines), dtype=float)[[1, 0, 3, 2]]


DEVICES = [Device()]


def current() -> Device:
    """The device that the next plot goes to."""
    return DEVICES[-1]
