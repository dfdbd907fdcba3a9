"""Coefficients in terms of the levels of factors, whatever their contrasts."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.design.coding import INTERCEPT, Variable
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.model import Model, need
from pyreg.report.base import Report
from pyreg.report.layout import matrix_lines
from pyreg.report.numbers import format_numbers
from pyreg.report.series import PrintedSeries


@checked
def dummy_coef(object: Model, use_na: bool = False) -> "FullCoefficients":
    """A coefficient for every level of each term, baselines too. An aliased one counts as 0, unless `use_na`.

    >>> dummy_coef(lm("weight ~ group", data("PlantGrowth")))["group"].round(3).tolist()
    [0.0, -0.371, 0.494]
    """
    fit = need(object, HasEstimates, "dummy_coef")
    design = fit.design
    if list(fit.coefficient_names) != design.names:
        raise fit.lacks("one coefficient for each column, which dummy_coef() needs")
    found = {INTERCEPT: PrintedSeries({INTERCEPT: fit.estimates[0]})} if design.intercept else {}
    for name, term, span in zip(fit.terms.labels, design.coded, design.spans, strict=True):
        parts = [(design.variables[label], coded) for label, coded in reversed(term)]
        values = fit.estimates[span].reshape([variable.width(coded) for variable, coded in parts])
        values, unknown = np.nan_to_num(values), np.isnan(values)
        for axis, part in enumerate(parts):
            coding = level_coding(*part)
            values = np.moveaxis(np.tensordot(coding, values, (1, axis)), 0, axis)
            unknown = np.moveaxis(np.tensordot(coding != 0, unknown, (1, axis)), 0, axis)
        sides = [each.levels or each.suffixes for each, _ in parts if each.levels or len(each.suffixes) > 1]
        labels = [":".join(cell[::-1]) for cell in product(*sides)] if sides else [name]
        found[name] = PrintedSeries(np.where(unknown & use_na, np.nan, values + 0.0).ravel(), index=labels)
    return FullCoefficients(found)


def level_coding(variable: Variable, by_contrasts: bool) -> Floats:
    """The variable's columns of the model matrix, with a row for each level."""
    if variable.levels is None or not by_contrasts:
        return np.eye(variable.width(False))
    return np.eye(len(variable.levels))[:, 1:] if variable.coding is None else variable.coding


class FullCoefficients(Report, Mapping[str, pd.Series]):
    """The result of `dummy_coef`: a named vector for each term."""

    def __init__(self, by_term: Mapping[str, pd.Series]) -> None:
        self._by_term = by_term

    def __getitem__(self, term: str) -> pd.Series:
        return self._by_term[term]

    def __getattr__(self, term: str) -> pd.Series:
        return self[term] if term in vars(self).get("_by_term", ()) else super().__getattr__(term)  # type: ignore[misc]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_term)

    def __len__(self) -> int:
        return len(self._by_term)

    def lines(self) -> list[str]:
        labels, rows, width = [], [], max(map(len, self.values()), default=0)
        for term, values in self.items():
            own = [list(values.index)] * (len(values) > 1) + [format_numbers(values.tolist())]
            labels += [f"{term}:   ", ""][: len(own)]
            rows += [row + [""] * (width - len(row)) for row in own]
        columns = [list(column) for column in zip(*rows, strict=True)]
        return ["Full coefficients are ", *(matrix_lines(labels, [""] * width, columns) if rows else [])]
