"""The table of marginal means, laid out as emmeans lays it out."""

from collections.abc import Sequence
from math import isfinite, log10
from typing import Any

from pyreg.inference.marginal.contrasts import level_text
from pyreg.report.base import Report
from pyreg.report.layout import Cells, display_width, pad
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers, round_all, signif, zap_small
from pyreg.report.tables import PrintedFrame


class MarginalTable(PrintedFrame):
    """A frame that prints a block for each `by` group, and then its `notes`."""

    _metadata = ["by", "estimate_name", "notes"]  # noqa: RUF012
    by: Sequence[str] = ()
    estimate_name = "emmean"
    notes: Sequence[str] = ()

    def lines(self) -> list[str]:
        return Report.lines(self)

    def parts(self) -> Sequence[Part]:
        columns = {str(name): column.tolist() for name, column in self.items()}
        if not columns.keys() >= {self.estimate_name, "SE", *self.by} or self.empty:  # The user has changed it.
            return [self.cells()]
        digits = _telling_digits(columns[self.estimate_name], columns["SE"])
        texts = {name: self._texts(name, values, digits) for name, values in columns.items()}
        shown = [name for name in texts if name not in self.by]
        widths = {name: max(map(display_width, [name, *texts[name]])) for name in shown}
        is_number = {name: isinstance(columns[name][0], float | int) for name in shown}
        groups: dict[tuple[Any, ...], list[int]] = {}
        for row in range(len(self)):
            groups.setdefault(tuple(columns[name][row] for name in self.by), []).append(row)
        parts: list[Part] = []
        for rows in groups.values():
            if self.by:
                title = ", ".join(f"{name} = {texts[name][rows[0]].rstrip()}" for name in self.by)
                parts.append(f"{title}:")
            headings = [pad(name, widths[name], is_number[name]) for name in shown]
            cells = [[pad(texts[name][row], widths[name], is_number[name]) for row in rows] for name in shown]
            parts += [Cells([""] * len(rows), headings, cells), ""]
        return [*parts, *self.notes]

    def _texts(self, name: str, values: list[Any], digits: int) -> list[str]:
        if not isinstance(values[0], float):
            texts = list(map(level_text, values))
            width = max(map(display_width, texts))
            return [pad(text, width, isinstance(values[0], int)) for text in texts]
        if name == "p.value":
            return ["NA" if p != p else "<0.0001" if p < 0.00005 else f"{p:.4f}" for p in values]
        if name in ("t.ratio", "z.ratio"):
            return ["NA" if x != x else f"{x + 0.0:.3f}".replace("inf", "Inf") for x in round_all(values, 3)]
        if name == "SE":
            values = [signif(x, 3) for x in values]
        if name == self.estimate_name:
            return format_numbers(zap_small(values), digits, na="nonEst")
        return format_numbers(values, digits)


def _telling_digits(estimates: list[float], errors: list[float]) -> int:
    """At least three, and enough to tell each estimate from the ends of its interval."""
    ratios = [(abs(x) + 2 * error) / (4 * error) for x, error in zip(estimates, errors, strict=True) if error > 0]
    return min(max([3, *(round(1.51 + log10(ratio)) for ratio in ratios if isfinite(ratio))]), 15)
