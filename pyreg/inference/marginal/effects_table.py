"""The table of average effects, laid out as marginaleffects lays it out."""

from collections.abc import Sequence
from math import inf
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FitError
from pyreg.fit.estimates import Estimates
from pyreg.inference.marginal.averaging import Averager
from pyreg.inference.marginal.contrasts import level_text
from pyreg.report.base import Report
from pyreg.report.layout import Cells, display_width, frame_cells, pad
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers, format_pvalues
from pyreg.report.tables import PrintedFrame

# The labels of an effect, and its average as `Averager` gives it.
Effect = tuple[dict[str, Any], Floats]


class MarginalEffects(PrintedFrame):
    """A frame with broom's column names. A term or contrast that all rows share prints beneath it."""

    _metadata = ["headings", "type", "note"]  # noqa: RUF012
    headings: dict[str, str]
    type = "response"
    note: str | None = None

    def tidy(self) -> pd.DataFrame:
        """The numbers as a plain frame."""
        return pd.DataFrame(self, copy=True)

    def lines(self) -> list[str]:
        return Report.lines(self)

    def parts(self) -> Sequence[Part]:
        if self.empty or "estimate" not in self or not hasattr(self, "headings"):
            return [frame_cells(self)]
        shared = [name for name in ("term", "contrast") if name in self.headings and self[name].nunique() == 1]
        shown = [name for name in self if name not in shared]
        cells = Cells(
            [""] * len(self), [self.headings.get(name, name) for name in shown], list(map(self._texts, shown))
        )
        notes = [f"Term: {self['term'].iloc[0]}"] if "term" in shared else []
        notes += [f"Type: {self.type}"]
        notes += [f"Comparison: {self['contrast'].iloc[0]}"] if "contrast" in shared else []
        return ["", cells, "", *notes, *filter(None, [self.note]), ""]

    def _texts(self, name: str) -> list[str]:
        values = self[name].tolist()
        if name == "p.value":
            return format_pvalues(values, 3, 0.001)
        if name == "s.value":
            return [f"{value:.1f}".replace("inf", "Inf").replace("nan", "NA") for value in values]
        if self[name].dtype.kind in "fi":
            return format_numbers(values, 3)
        texts = list(map(level_text, values))
        width = max(map(display_width, texts))
        return [pad(text, width, self[name].dtype.kind == "b") for text in texts]


def effects_table(
    rows: Averager, effects: Sequence[Effect], level: float, df: float, are_predictions: bool = False
) -> MarginalEffects:
    if not isinstance(df, Real) or not df > 0:
        raise ArgumentError(f"df={df!r} should be a positive number")
    numbers = np.array([each for _, each in effects])
    for (label, _), values in zip(effects, numbers[..., 0], strict=True):
        if not np.isfinite(values).all():
            what = ", ".join(f"{name} {level_text(value)}" for name, value in label.items()) or "the prediction"
            raise FitError(f"the average is not finite ({what}): some rows leave the range of a function such as log")
    effect, group, outcome = np.indices(numbers.shape[:3]).reshape(3, -1)
    own = pd.DataFrame([label for label, _ in effects], index=range(len(effects)))
    term = np.zeros(len(effect)) if are_predictions else pd.factorize(own["term"])[0][effect]
    order = np.lexsort((group, effect, outcome) if are_predictions else (effect, group, outcome, term))
    effect, group, outcome = effect[order], group[order], outcome[order]
    numbers = numbers[effect, group, outcome]
    classes = {"group": np.array(rows.outcomes)[outcome]} if rows.outcomes else {}
    labels = {name: column.array[effect] for name, column in own.items()}
    labels = classes | labels if are_predictions else {"term": labels.pop("term")} | classes | labels
    groups = {name: column.array[group] for name, column in rows.groups.items()}
    found = Estimates([], numbers[:, 0], np.linalg.norm(numbers[:, 1:], axis=1), df)
    columns = found.wald_columns(True, level)
    del columns["term"]
    limits = {name: columns.pop(name) for name in ("conf.low", "conf.high")}
    with np.errstate(divide="ignore"):
        columns |= {"s.value": 0 - np.log2(columns["p.value"])} | limits
    letter, tail = "z" if df == inf else "t", 50 * (1 - level)
    titles = ["Estimate", "Std. Error", letter, f"Pr(>|{letter}|)", "S", f"{tail:.1f} %", f"{100 - tail:.1f} %"]
    headings = dict(zip(columns, titles, strict=True)) | {name: name.title() for name in classes}
    headings |= {} if are_predictions else {"term": "Term", "contrast": "Contrast"}
    if df != inf:
        columns["df"], headings["df"] = np.full(len(effect), df), "Df"
    if clash := (groups.keys() | (set(own) if are_predictions else set())) & headings.keys():
        raise ArgumentError(f"the variable {quoted(clash)} has the name of a column of the results; rename it")
    table = MarginalEffects(labels | groups | columns, index=pd.RangeIndex(1, len(effect) + 1))
    table.headings, table.type, table.note = headings, rows.type, rows.fit.covariance_note
    return table
