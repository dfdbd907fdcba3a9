"""The table that `compare` returns."""

from collections.abc import Callable, Mapping, Sequence
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.guidance.compare.rows import Shown
from pyreg.guidance.prose import listed
from pyreg.guidance.tables.sheet import Cell, PaperTable, Row, Sheet
from pyreg.guidance.tables.terms import Entry, stars_for
from pyreg.report.layout import Cells, wrap_text
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers

LABELS = {
    "n": "n",
    "R2": "R-squared",
    "adj_R2": "Adj. R-squared",
    "RSE": "RSE",
    "AIC": "AIC",
    "BIC": "BIC",
    "CV_RMSE": "CV RMSE",
    "CV_MAE": "CV MAE",
    "CV_log_loss": "CV log loss",
    "CV_AUC": "CV AUC",
    "CV_accuracy": "CV accuracy",
}


class CoefficientLook(NamedTuple):
    """How the coefficients are shown. With a `level`, intervals take the place of standard errors."""

    rows: Sequence[Shown]
    cutoffs: Sequence[float]
    level: float | None
    exponentiate: bool
    digits: int | None
    caption: str | None
    label: str | None


class Comparison(PaperTable):
    """Each frame has a column for each fit. `best` maps each measure that can be ranked to its (first) best fit."""

    def __init__(
        self,
        names: Sequence[Any],
        about: Mapping[str, Sequence[str]],
        estimates: Sequence[Mapping[str, Entry]],
        statistics: Sequence[Mapping[str, float]],
        winners: Mapping[str, Sequence[Any]],
        notes: Sequence[str],
        look: CoefficientLook,
    ) -> None:
        self._look = look
        self._names, self._about, self._estimates, self._winners = names, about, estimates, winners
        self._terms = list(dict.fromkeys(term for own in estimates for term in own))
        measures = [name for name in LABELS if any(name in own for own in statistics)]
        self._statistics = {name: [own.get(name, nan) for own in statistics] for name in measures}
        self.best, self.notes = {measure: best[0] for measure, best in winners.items()}, list(notes)
        Sheet([], "", label=look.label)  # checks the label now, and not at the export

    def _frame(self, rows: Mapping[str, Sequence[float]]) -> pd.DataFrame:
        columns = pd.Index(self._names, tupleize_cols=False)
        return pd.DataFrame(list(rows.values()), index=list(rows), columns=columns, dtype=float)

    def _by_term(self, part: int) -> pd.DataFrame:
        return self._frame({term: [own.get(term, (nan, nan))[part] for own in self._estimates] for term in self._terms})

    @property
    def coefficients(self) -> pd.DataFrame:
        return self._by_term(0)

    @property
    def std_errors(self) -> pd.DataFrame:
        return self._by_term(1)

    @property
    def statistics(self) -> pd.DataFrame:
        return self._frame(self._statistics)

    def _number(self, x: float) -> str:
        digits = self._look.digits
        return format_number(x, 4) if digits is None or not np.isfinite(x) else f"{x:.{digits}f}"

    def _cells(self, entry: Entry | None) -> tuple[Cell, Cell]:
        """An exponentiated estimate's standard error is by the delta method."""
        if entry is None:
            return Cell(""), Cell("")
        look, (estimate, error, chance, low, high) = self._look, entry
        if look.exponentiate:
            with np.errstate(over="ignore"):
                estimate, low, high = np.exp([estimate, low, high]).tolist()
            error *= estimate
        below = f"({self._number(error)})" if look.level is None else f"[{self._number(low)}, {self._number(high)}]"
        above = Cell(self._number(estimate), stars_for(chance, look.cutoffs), is_number=True)
        return above, Cell("" if isnan(entry.error) else below, is_number=True)

    def _coefficient_rows(self) -> list[Row]:
        rows: list[Row] = []
        for shown in self._look.rows:
            if shown.is_folded:
                rows.append(
                    [Cell(shown.label), *(Cell("Yes" if own.keys() & shown.names else "") for own in self._estimates)]
                )
                continue
            above, below = zip(*(self._cells(own.get(shown.names[0])) for own in self._estimates), strict=True)
            rows += [[Cell(shown.label), *above], *[[Cell(""), *below]] * any(cell.text for cell in below)]
        return rows

    def _legend(self, has_errors: bool) -> list[str]:
        look = self._look
        notes = ["Coefficients are exponentiated."] * look.exponentiate
        if has_errors and look.level is not None:
            notes.append(f"{100 * look.level:g}% Wald confidence intervals are in brackets.")
        elif has_errors:
            notes.append(f"Standard errors{', by the delta method,' * look.exponentiate} are in parentheses.")
        if look.cutoffs:
            marks = [f"p < {cutoff:g} ({'*' * count})" for count, cutoff in enumerate(look.cutoffs, 1)]
            notes.append(f"Stars mark {listed(marks)}.")
        if folded := [shown.label for shown in look.rows if shown.is_folded]:
            notes.append(f"The coefficients of {listed(folded)} are not shown; Yes marks the models that have them.")
        return notes

    def sheet(self) -> Sheet:
        heading = [[Cell(name), *(Cell(str(x)) for x in row)] for name, row in {"": self._names, **self._about}.items()]
        body = self._coefficient_rows()
        measures = [
            [Cell(LABELS[name]), *(Cell(text.strip(), is_number=True) for text in _measure_texts(name, values))]
            for name, values in self._statistics.items()
        ]
        notes = self._legend(any(not row[0].text for row in body)) + self.notes + self._verdict()
        return Sheet(
            [heading, body, measures], "l" + "c" * len(self._names), notes, self._look.caption, self._look.label
        )

    def _verdict(self) -> list[str]:
        by_winner: dict[str, list[str]] = {}
        for measure, best in self._winners.items():
            by_winner.setdefault(listed(best) + " (tied)" * (len(best) > 1), []).append(LABELS[measure])
        return [f"Best by {listed(measures)}: {winner}." for winner, measures in by_winner.items()]

    def parts(self) -> list[Part]:
        return self._parts(lambda note: [note])

    def lines(self) -> list[str]:
        parts = self._parts(lambda note: wrap_text(note, 80))
        return [line for part in parts for line in ([part] if isinstance(part, str) else part.lines())]

    def _parts(self, wrap: Callable[[str], list[str]]) -> list[Any]:
        sheet, room = self.sheet(), len(self._look.cutoffs)
        rows = [
            [cell.text + cell.raised.ljust(room * cell.is_number) for cell in row]
            for section in sheet.sections
            for row in section
        ]
        labels, *columns = zip(*rows[1:], strict=True)
        cells = Cells(labels, rows[0][1:], columns, [line for note in sheet.notes for line in wrap(note)])
        return [str(sheet.caption), cells] if sheet.caption else [cells]


def _measure_texts(name: str, values: Sequence[float]) -> list[str]:
    if name == "n":
        return [f"{value:.12g}" for value in values]
    if name == "RSE":  # each may be on a scale of its own
        return [format_number(value, 4, na="") for value in values]
    if name in ("CV_RMSE", "CV_MAE"):
        return format_numbers(values, 4, na="")
    return ["" if isnan(value) else f"{value:.{1 if name in ('AIC', 'BIC') else 4}f}" for value in values]
