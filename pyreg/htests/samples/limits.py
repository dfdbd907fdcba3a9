"""A test's confidence interval, which R prints with its level."""

from typing import Any

import numpy as np

from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.htest import HTest
from pyreg.report.numbers import format_number
from pyreg.report.values import array_lines


class ConfidenceLimits(Report, RVector):
    """Two limits and their `conf_level`. As in R, arithmetic and rounding keep the level, and indexing drops it."""

    conf_level: float | None = None
    __str__ = Report.__repr__

    def __array_finalize__(self, source: Any) -> None:
        self.conf_level = getattr(source, "conf_level", None)

    def __getitem__(self, key: Any) -> Any:
        return self.view(RVector)[key]

    def round(self, decimals: Any = 0, out: Any = None) -> Any:
        return _with_level(super().round(decimals, out), self.conf_level)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = super().__array_wrap__(np.asarray(array))
        return _with_level(plain, self.conf_level) if array.shape == (2,) and array.dtype.kind == "f" else plain

    def lines(self) -> list[str]:
        level = [] if self.conf_level is None else ['attr(,"conf.level")', f"[1] {format_number(self.conf_level)}"]
        return array_lines(self) + level


def _with_level(limits: np.ndarray, level: float | None) -> ConfidenceLimits:
    marked = limits.view(ConfidenceLimits)
    marked.conf_level = level
    return marked


class IntervalTest(HTest):
    """A test that may have a `conf_int`."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(**fields)
        if self.conf_int is not None:
            self.conf_int = _with_level(self.conf_int, self.conf_level)
