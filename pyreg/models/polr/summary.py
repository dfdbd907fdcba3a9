"""An ordinal fit's printed form and its summary."""

import numpy as np
import pandas as pd

from pyreg.fit.categorical import CategoricalFit
from pyreg.fit.estimates import Estimates
from pyreg.report.base import Report
from pyreg.report.fits import omitted_lines
from pyreg.report.layout import Cells
from pyreg.report.markup import Part
from pyreg.report.rounded import VALUE_COLUMNS, number_cells, rounded_cells, rounded_correlations
from pyreg.report.settings import Digits
from pyreg.report.tables import RMatrix


def ordinal_parts(fit: CategoricalFit, slopes: Cells, cuts: Cells) -> list[Part]:
    return [
        f"Call:\n{fit.call}",
        *(["\nCoefficients:", slopes] if len(slopes.row_names) else ["\nNo coefficients"]),
        "\nIntercepts:",
        cuts,
        fit.closing_text(),
        *map(str.strip, omitted_lines(fit.frame.omitted)),
    ]


class OrdinalSummary(Report):
    """R's `summary.polr`, with the fields `coefficients`, `zeta` and `deviance`; `pc` of the rows are slopes."""

    _digits = Digits(fewer=3)

    def __init__(self, fit: CategoricalFit, digits: int | None, correlation: bool) -> None:
        self._fit, self._digits, self._shows_correlation = fit, digits, correlation
        self.call, self.deviance, self.edf, self.df_residual = fit.call, fit.deviance, fit.edf, fit.df_residual
        self.pc = fit.edf - len(fit.classes) + 1
        self._table = Estimates(
            fit.parameter_names, fit.parameters, np.sqrt(fit.parameter_covariance().diagonal())
        ).tests()[1][:, :3]

    @property
    def coefficients(self) -> pd.DataFrame:
        return RMatrix(self._table, index=self._fit.parameter_names, columns=VALUE_COLUMNS, copy=True)

    coef = coefficients

    @property
    def zeta(self) -> pd.Series:
        return self.coefficients["Value"].iloc[self.pc :].rename(None)

    def parts(self) -> list[Part]:
        fit, names, digits = self._fit, self._fit.parameter_names, self._digits
        slopes = number_cells(names[: self.pc], VALUE_COLUMNS, self._table[: self.pc], digits)
        cuts = rounded_cells(names, VALUE_COLUMNS, self._table, digits, self.pc)
        correlations = rounded_correlations(fit.vcov(), digits) if self._shows_correlation else []
        return [*ordinal_parts(fit, slopes, cuts), *correlations]
