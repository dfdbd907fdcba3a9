"""fixest's layout, and its ways of writing numbers."""

from collections.abc import Sequence
from math import ceil, isfinite, log10
from typing import Any

from pyreg.base.arrays import Floats
from pyreg.report.base import Report
from pyreg.report.coefficients import LEGEND, significance_stars
from pyreg.report.fits import list_lines
from pyreg.report.layout import Cells, wrap_text
from pyreg.report.numbers import format_numbers, round_all, special_text


def figure(x: float) -> str:
    """A measure of fit."""
    if not isfinite(x):
        return special_text(x, "NaN")
    if abs(x) >= 10:
        return f"{x:,.1f}"
    if 0 < abs(x) < 1e-3:
        mantissa, power = f"{x:.3e}".split("e")
        return f"{float(mantissa):g}e{int(power)}"
    return f"{round(x, 6 if abs(x) < 1 else 5):g}"


def aligned(values: Sequence[float]) -> list[str]:
    """Figures with their points in line."""
    pieces = [figure(x).partition(".") for x in values]
    left, right = max(len(piece[0]) for piece in pieces), max(len(piece[1] + piece[2]) for piece in pieces)
    return [whole.rjust(left) + (point + rest).ljust(right) for whole, point, rest in pieces]


def _column(values: list[float]) -> list[str]:
    """The smallest number decides the decimals."""
    power = min((log10(abs(x)) for x in values if x and isfinite(x)), default=0)
    decimals = max(1, 6 - ceil(power)) if power > 0 else ceil(-power) + 2 if power < -5 else 6
    return format_numbers(round_all(values, decimals), 7, na="NaN")


def coefficient_table(names: list[str], columns: list[str], table: Floats) -> Cells:
    *numbers, chances = table.T.tolist()
    shown = iter(format_numbers([p for p in chances if not p < 2.2e-16], 5, na="NaN"))
    texts = ["< 2.2e-16" if p < 2.2e-16 else next(shown) for p in chances]
    marks = [significance_stars(p).strip() for p in chances]
    marks = [mark.ljust(3 * any(marks)) for mark in marks]
    return Cells(names, [*columns, ""], [*map(_column, numbers), texts, marks])


def table_notes(removed: list[str]) -> list[str]:
    lines = ["---", LEGEND]
    if removed:
        listed = " and ".join(filter(None, [", ".join(removed[:-1]), removed[-1]]))
        listed = (
            f"{', '.join(removed[:2])} and {len(removed) - 2} others [full set in $collin.var]"
            if removed[3:]
            else listed
        )
        verb = "variables were" if removed[1:] else "variable was"
        lines[:0] = wrap_text(f"... {len(removed)} {verb} removed because of collinearity ({listed})", 72)
    return lines


def test_lines(tests: dict[str, tuple[float, float, str]]) -> list[str]:
    """Each test's statistic, p-value and degrees of freedom."""
    width, statistics = max(map(len, tests)), [test[0] for test in tests.values()]
    decimals = 5 - sum(min(statistics) >= size for size in (1, 10, 100, 1000))
    shown = [f"{x:,.{decimals}f}" for x in statistics]
    chances = ["< 2.2e-16" if test[1] < 2.2e-16 else f"= {figure(test[1])}" for test in tests.values()]
    return [
        f"{name:>{width}}: stat = {text:>{max(map(len, shown))}}, p {chance:<{max(map(len, chances))}}, on {df} DoF."
        for (name, (_, _, df)), text, chance in zip(tests.items(), shown, chances, strict=True)
    ]


class FixedEffects(Report, dict[str, Any]):
    """A Series of effects for each grouping, by key or as a field."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def lines(self) -> list[str]:
        return list_lines(self)
