"""The summary of a regression on components."""

from typing import Any

import numpy as np

from pyreg.base.arguments import check_count
from pyreg.models.components.tables import Validation, count_labels, spaced_cells
from pyreg.report.base import Report
from pyreg.report.markup import Part
from pyreg.report.tables import RMatrix


class ComponentsSummary(Report):
    """`validation` has the root mean squared errors, and `training` the percentages of variance explained."""

    def __init__(self, fit: Any, what: str, digits: int) -> None:
        self._fit, self._what, self._digits = fit, what, check_count("digits", digits)
        labels, kinds = count_labels(range(fit.ncomp + 1)), ["CV", "adjCV"]
        self.validation = None
        if fit.validation:
            self.validation = Validation(np.sqrt([fit.squared_errors(kind)[0] for kind in kinds]), kinds, labels)
        with np.errstate(invalid="ignore"):
            shares = [fit.Xvar.to_numpy().cumsum() / fit.Xtotvar, 1 - fit._squares[1:] / fit._total]
        self.training = RMatrix(100 * np.array(shares), ["X", fit.terms.response], labels[1:])

    def parts(self) -> list[Part]:
        fit, rows = self._fit, self._fit.frame.rows
        omitted = max(fit.frame.data_rows - rows, 0)  # pls counts the rows outside a subset too
        parts: list[Part] = [
            f"Data: \tX dimension: {rows} {len(fit._names)} \n\tY dimension: {rows} 1\nFit method: {fit.method}\n"
            f"Number of components considered: {fit.ncomp}"
        ]
        if self.validation is not None and self._what != "training":
            parts += [f"\nVALIDATION: RMSEP\n{fit.validation}", spaced_cells(self.validation, self._digits)]
        if self._what != "validation":
            parts += [
                "\n" * (len(parts) > 1) + "TRAINING: % variance explained",
                spaced_cells(self.training, self._digits),
            ]
        return parts + [f"({omitted} observation{'s' * (omitted > 1)} deleted due to missingness)"] * bool(omitted)
