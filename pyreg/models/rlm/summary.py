"""A robust fit's summary and its sums of squares."""

from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.fit.comparable import check_alike, model_list
from pyreg.fit.estimates import Estimates
from pyreg.fit.regression import HasInfluence
from pyreg.fit.summary import Summary
from pyreg.report.arrays import RVector
from pyreg.report.fits import QUARTILE_NAMES, QUARTILES, named_numbers, omitted_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, signif
from pyreg.report.rounded import VALUE_COLUMNS, rounded_cells, rounded_correlations
from pyreg.report.tables import AnovaTable, RMatrix


class RobustSummary(Summary):
    """R's `summary.rlm`, with the fields `coefficients`, `sigma`, `stddev`, `df` and `cov_unscaled`."""

    def __init__(
        self,
        fit: HasInfluence,
        scale: float,
        stddev: float,
        df: float,
        residuals: pd.Series,
        unscaled: Floats,
        *options: Any,
    ) -> None:
        super().__init__(
            fit, Estimates(fit.coefficient_names, fit.estimates, stddev * np.sqrt(unscaled.diagonal())), *options
        )
        self._columns, self._table, self._unscaled = list(VALUE_COLUMNS), self._table[:, :3], unscaled
        self.sigma, self.stddev, self.df, self.residuals = (
            scale,
            stddev,
            np.array([fit.rank, df, fit.rank]).view(RVector),
            residuals,
        )

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        names = self._fit.coefficient_names
        return RMatrix(self._unscaled, index=names, columns=names, copy=True)

    def parts(self) -> list[Part]:
        digits, residuals, df = self._digits, self.residuals, float(self.df[1])
        if df > 5:
            shown = named_numbers(QUARTILE_NAMES, np.quantile(residuals.to_numpy(), QUARTILES).tolist(), digits)
        else:
            shown = named_numbers(list(residuals.index), list(residuals), digits)
        sigma = format_number(signif(self.sigma, digits))
        return [
            f"\nCall: {self.call}\nResiduals:\n{shown}\n\nCoefficients:",
            rounded_cells(self._fit.coefficient_names, VALUE_COLUMNS, self._table, digits),
            f"\nResidual standard error: {sigma} on {format_number(df)} degrees of freedom",
            *omitted_lines(self._fit.frame.omitted),
            *(rounded_correlations(self.cov_unscaled, digits) if self._shows_correlation else []),
        ]


def robust_anova(fit: HasInfluence, others: Sequence[Any]) -> AnovaTable:
    """R's tables for lm, with blanks wherever residual degrees of freedom would enter."""
    title = "Analysis of Variance Table\n"
    if others:
        fits = [fit, *others]
        check_alike(fits)
        squares, blank = np.array([each.deviance for each in fits]), [nan] * len(fits)
        columns = {"Res.Df": blank, "RSS": squares, "Df": blank, "Sum of Sq": [nan, *-np.diff(squares)], "F": blank}
        models = model_list([each.formula for each in fits])
        return AnovaTable.of(columns | {"Pr(>F)": blank}, range(1, len(fits) + 1), [title, models])
    spans = fit.term_columns()
    dfs, blank = np.array([*map(len, spans.values()), nan]), [nan] * (len(spans) + 1)
    squares = np.array([*((fit.solution.effects[span] ** 2).sum() for span in spans.values()), fit.deviance])
    columns = {"Df": dfs, "Sum Sq": squares, "Mean Sq": squares / dfs, "F value": blank, "Pr(>F)": blank}
    return AnovaTable.of(columns, [*spans, "Residuals"], [title, f"Response: {fit.terms.response}"])
