"""Empirical distribution functions."""

from typing import Any

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.plots.graphics.additions import lines
from pyreg.plots.graphics.scatter import plot_data
from pyreg.rbase.columns import numeric_matrix, variable_name
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.numbers import format_significant
from pyreg.report.settings import shown_digits


class EmpiricalCdf(Report):
    """Call it with numbers for the share of the sample at or below each; `knots` are the distinct values."""

    def __init__(self, values: Floats, name: str) -> None:
        knots, counts = np.unique(values, return_counts=True)
        self.knots, self._shares, self._call = knots.view(RVector), np.append(0, counts.cumsum()) / len(values), name

    def __call__(self, v: Any) -> Any:
        points = numeric_matrix(np.atleast_1d(v), "an ecdf").ravel("F")
        shares = np.where(np.isnan(points), np.nan, self._shares[np.searchsorted(self.knots, points, "right")])
        return shares.view(RVector) if np.ndim(v) else float(shares[0])

    def _steps(self) -> tuple[Floats, Floats]:
        knots = np.asarray(self.knots)
        margin = 0.08 * (np.ptp(knots) or 1)
        return np.concatenate([knots[:1] - margin, knots, knots[-1:] + margin]), np.append(self._shares, 1)

    @checked
    def plot(self, *, add: bool = False, **look: Any) -> Any:
        """The steps, joined; `add` draws them on the latest plot."""
        if add:
            return lines(*self._steps(), **{"type": "s", **look})
        return plot_data(*self._steps(), **{"type": "s", "main": self._call, "xlab": "x", "ylab": "Fn(x)", **look})

    def add_lines(self, ax: Any, look: dict[str, Any]) -> Any:
        """For `lines`."""
        return self.plot(add=True, ax=ax, **look)

    def lines(self) -> list[str]:
        count, digits = len(self.knots), shown_digits(2)
        shown = self.knots if count <= 5 else self.knots[[0, 1, 2, -2, -1]]
        texts = [format_significant(x, digits).rjust(digits + 1) for x in shown.tolist()]
        texts[3:3] = [" ..."] * (count > 5)
        return ["Empirical CDF ", f"Call: {self._call}", f" x[1:{count}] = {', '.join(texts)}"]


@checked
def ecdf(x: Any) -> EmpiricalCdf:
    """The empirical distribution function of the values that are not missing, to call, `plot` or add with `lines`.

    >>> ecdf([1, 2, 2, 5])(2)
    0.75
    """
    values = numeric_matrix(x, "ecdf").ravel("F")
    if np.isnan(values).all():
        raise DataError("ecdf() needs at least one value that is not missing")
    return EmpiricalCdf(values[~np.isnan(values)], f"ecdf({variable_name(x) or getattr(x, 'name', None) or 'x'})")
