"""The table that `compare` returns."""

from collections.abc import Mapping, Sequence
from math import isnan, nan
from typing import Any

import pandas as pd

from pyreg.guidance.prose import listed
from pyreg.report.base import Report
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


class Comparison(Report):
    """Each frame has a column for each fit. `best` maps each measure that can be ranked to its (first) best fit."""

    def __init__(
        self,
        names: Sequence[Any],
        about: Mapping[str, Sequence[str]],
        estimates: Sequence[Mapping[str, tuple[float, float]]],
        statistics: Sequence[Mapping[str, float]],
        winners: Mapping[str, Sequence[Any]],
        notes: Sequence[str],
    ) -> None:
        self._names, self._about, self._estimates, self._winners = names, about, estimates, winners
        self._terms = list(dict.fromkeys(term for own in estimates for term in own))
        measures = [name for name in LABELS if any(name in own for own in statistics)]
        self._statistics = {name: [own.get(name, nan) for own in statistics] for name in measures}
        self.best, self.notes = {measure: best[0] for measure, best in winners.items()}, list(notes)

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

    def _rows(self) -> list[tuple[str, Sequence[str]]]:
        rows = list(self._about.items())
        for term in self._terms:
            pairs = [own.get(term) for own in self._estimates]
            rows.append((term, ["" if pair is None else format_number(pair[0], 4) for pair in pairs]))
            errors = ["" if pair is None or isnan(pair[1]) else f"({format_number(pair[1], 4)})" for pair in pairs]
            rows += [("", errors)] if any(errors) else []
        return rows + [(LABELS[name], _measure_texts(name, values)) for name, values in self._statistics.items()]

    def _verdict(self) -> list[str]:
        by_winner: dict[str, list[str]] = {}
        for measure, best in self._winners.items():
            by_winner.setdefault(listed(best) + " (tied)" * (len(best) > 1), []).append(LABELS[measure])
        return [f"Best by {listed(measures)}: {winner}." for winner, measures in by_winner.items()]

    def parts(self) -> list[Part]:
        labels, texts = zip(*self._rows(), strict=True)
        notes = ["Standard errors are in parentheses."] * ("" in labels) + self.notes + self._verdict()
        lines = [line for note in notes for line in wrap_text(note, 80)]
        return [Cells(labels, list(map(str, self._names)), list(zip(*texts, strict=True)), lines)]


def _measure_texts(name: str, values: Sequence[float]) -> list[str]:
    if name == "n":
        return [f"{value:.12g}" for value in values]
    if name == "RSE":  # each may be on a scale of its own
        return [format_number(value, 4, na="") for value in values]
    if name in ("CV_RMSE", "CV_MAE"):
        return format_numbers(values, 4, na="")
    return ["" if isnan(value) else f"{value:.{1 if name in ('AIC', 'BIC') else 4}f}" for value in values]
