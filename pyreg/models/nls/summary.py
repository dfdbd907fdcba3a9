"""The summary of a nonlinear least-squares fit."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.summary import Summary
from pyreg.report.arrays import RVector
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.fits import correlation_parts, omitted_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, signif
from pyreg.report.tables import RMatrix


class NlsSummary(Summary):
    """R's `summary.nls`, with the fields `coefficients`, `sigma`, `df`, `cov_unscaled` and `correlation`."""

    def __init__(
        self, fit: HasEstimates, convergence: Any, convergence_text: str, unscaled: Floats, *options: Any
    ) -> None:
        super().__init__(fit, fit.wald_estimates(), *options)
        self.formula, self.convInfo, self._convergence_text = fit.formula, convergence, convergence_text
        self.sigma, self.df = fit.measures()["RSE"], np.array([fit.rank, fit.df_residual]).view(RVector)
        self.cov_unscaled = RMatrix(unscaled, index=fit.coefficient_names, columns=fit.coefficient_names)

    parameters = Summary.coefficients

    @property
    def residuals(self) -> pd.Series:
        """Scaled by the square roots of the weights."""
        weights = self._fit.frame.weights
        return self._fit.residuals * (1 if weights is None else np.sqrt(weights))

    def _correlated(self) -> pd.DataFrame:
        return self.cov_unscaled

    def parts(self) -> list[Part]:
        fit, digits, names = self._fit, self._digits, self._fit.coefficient_names
        table = coefficient_cells(
            names, self._columns, self._table.tolist(), digits=digits, stars=self._stars, na="NaN"
        )
        sigma = format_number(signif(self.sigma, digits), na="NaN")
        parts: list[Part] = [f"\nFormula: {fit.formula}\n\nParameters:", table]
        parts.append(f"\nResidual standard error: {sigma} on {fit.df_residual} degrees of freedom")
        if self._shows_correlation and fit.rank > 1:
            triangle = correlation_parts(names, self.correlation.to_numpy(), digits)[-1]
            parts += ["\nCorrelation of Parameter Estimates:", triangle]
        return [*parts, *filter(None, [self._convergence_text]), *omitted_lines(fit.frame.omitted), ""]
