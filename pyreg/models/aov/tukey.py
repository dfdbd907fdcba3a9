"""Tukey's honest significant differences between the cells of an analysis of variance."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, checked, did_you_mean, quoted
from pyreg.base.errors import ArgumentError, FitError, LimitError
from pyreg.distributions.tukey import ptukey, qtukey
from pyreg.models.aov.cell_means import TermCells, factor_terms, term_cells
from pyreg.models.aov.fit import need_aov
from pyreg.plots import style
from pyreg.report.base import Report
from pyreg.report.layout import Cells, label_texts
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, round_all
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RMatrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure


MOST_COMPARED = 1500
_COLUMNS = ["diff", "lwr", "upr", "p adj"]


@checked
def TukeyHSD(
    x: Any, which: str | Sequence[str] | None = None, ordered: bool = False, conf_level: float = 0.95
) -> "TukeyIntervals":
    """Simultaneous intervals for the differences between the means of each term in `which`, for a fit from `aov`.

    With `ordered`, the levels are sorted by their means first. A term's table is `.group` or `["wool:tension"]`.

    >>> TukeyHSD(aov("weight ~ group", data("PlantGrowth"))).group["p adj"].round(3).to_dict()
    {'trt1-ctrl': 0.391, 'trt2-ctrl': 0.198, 'trt2-trt1': 0.012}
    """
    fit, level = need_aov(x, "TukeyHSD"), check_probability("conf_level", conf_level)
    if fit.df_residual < 2:
        raise FitError(
            f"TukeyHSD() needs 2 residual degrees of freedom, but the fit has {fit.df_residual}; drop a term"
        )
    fit.need_own_covariance("Tukey's intervals")
    terms, variance = factor_terms(fit, which), fit.dispersion
    tables = {t: _differences(term_cells(fit, t, True), variance, fit.df_residual, ordered, level) for t in terms}
    return TukeyIntervals(tables, str(fit.call), level, ordered)


def _differences(cells: TermCells, variance: float, df: int, ordered: bool, level: float) -> RMatrix:
    count = len(cells.values)
    if count > MOST_COMPARED:
        raise LimitError(
            f"{quoted(cells.levels)} has {count:,} cells, too many to compare in pairs; choose with which="
        )
    order = np.argsort(cells.values, kind="stable") if ordered else np.arange(count)
    earlier, later = (order[side] for side in np.triu_indices(count, 1))
    with np.errstate(divide="ignore"):
        errors = np.sqrt(variance / 2 * (1 / cells.weights[earlier] + 1 / cells.weights[later]))
        differences = cells.values[later] - cells.values[earlier]
        # Between equal means, rounding error would turn the whole column scientific.
        differences[np.abs(differences) < 1e-12 * errors] = 0.0
        ranges = np.abs(differences) / errors
    half = qtukey(level, count, df) * errors
    pvalues = ptukey(ranges, count, df, lower_tail=False)
    names = cells.names()
    rows = [f"{names[j]}-{names[i]}" for i, j in zip(earlier.tolist(), later.tolist(), strict=True)]
    values = np.column_stack([differences, differences - half, differences + half, pvalues])
    return RMatrix(values, index=pd.Index(rows), columns=pd.Index(_COLUMNS))


class TukeyIntervals(Report, Mapping[str, pd.DataFrame]):
    """The result of `TukeyHSD`: a table for each term."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], call: str, conf_level: float, ordered: bool) -> None:
        self._tables, self._call, self.conf_level, self._ordered = tables, call, conf_level, ordered

    def __getitem__(self, term: str) -> pd.DataFrame:
        return self._tables[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __getattr__(self, term: str) -> pd.DataFrame:
        tables = vars(self).get("_tables", {})
        if term not in tables:
            raise AttributeError(f"{term!r} is not among the terms compared{did_you_mean(term, tables)}")
        return tables[term]

    @property
    def _confidence(self) -> str:
        return f"{format_number(100 * self.conf_level, 2)}% family-wise confidence level"

    def parts(self) -> list[Part]:
        sorting = "    factor levels have been ordered\n" * self._ordered
        parts: list[Part] = [
            f"  Tukey multiple comparisons of means\n    {self._confidence}\n{sorting}\nFit: {self._call}\n"
        ]
        for term, table in self.items():
            *limits, pvalues = table.to_numpy().T.tolist()
            columns = [format_numbers(column) for column in (*limits, round_all(pvalues, shown_digits()))]
            is_name = term.replace(".", "_").isidentifier() and not term.startswith("_")
            heading = f"${term}" if is_name or term.startswith("`") else f"$`{term}`"
            parts += [heading, Cells(label_texts(table.index), _COLUMNS, columns), ""]
        return parts

    def tidy(self) -> pd.DataFrame:
        """All the differences, with broom's columns."""
        table = pd.concat({term: pd.DataFrame(table) for term, table in self.items()}, names=["term", "contrast"])
        table = table.set_axis(["estimate", "conf.low", "conf.high", "adj.p.value"], axis=1).reset_index()
        table.insert(2, "null.value", 0.0)
        return table.set_axis(pd.RangeIndex(1, len(table) + 1))

    @checked
    def plot(self, *, las: int = 1, col: Any = None, ax: Any = None) -> "Figure":
        """A panel of intervals for each term, in the colour `col`. Labels are always level, as with R's `las=1`."""
        if las not in (1, 2):
            raise ArgumentError("the labels of this plot are always level, so las= can only be 1 or 2")
        return plot_differences(self, self._confidence, col, ax)


def plot_differences(tables: Mapping[str, pd.DataFrame], title: str, colour: Any, ax: Any) -> "Figure":
    height = min(max(3.6, 1.4 + 0.2 * max(map(len, tables.values()))), 12)
    panels = style.new_panels(len(tables), ax, columns=min(len(tables), 3), size=(4.8, height))
    colour = style.group_colour(0) if colour is None else colour
    for panel, (term, table) in zip(panels, tables.items(), strict=True):
        places = np.arange(len(table))
        style.guide_line(panel, v=0)
        panel.hlines(places, table["lwr"], table["upr"], color=colour)
        panel.plot(table["diff"].to_numpy(), places, "o", color=colour, markersize=4)
        panel.set_ylim(len(table) - 0.5, -0.5)
        style.set_categories(panel, list(table.index), axis="y")
        style.set_labels(panel, title, f"Differences in mean levels of {term}")
    return style.finish(panels[-1])
