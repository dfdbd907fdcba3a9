"""The summary of a multinomial fit."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.fit.categorical import CategoricalFit
from pyreg.report.base import Report
from pyreg.report.markup import Part
from pyreg.report.rounded import number_cells, rounded_correlations
from pyreg.report.settings import Digits


class MultinomialSummary(Report):
    """R's `summary.multinom`, with the fields `coefficients`, `standard_errors`, `Wald_ratios` and `AIC`."""

    _digits = Digits(fewer=0)

    def __init__(
        self,
        fit: CategoricalFit,
        by_class: Callable[[Floats], Any],
        correlation: bool,
        digits: int | None,
        ratios: bool,
    ) -> None:
        self._fit, self._shows_correlation, self._digits, self._shows_ratios = fit, correlation, digits, ratios
        self.call, self.deviance, self.AIC, self.edf = fit.call, fit.deviance, fit.AIC(), fit.edf
        self._errors, self._by_class = fit.wald_estimates().standard_errors, by_class

    @property
    def coefficients(self) -> Any:
        return self._fit.coefficients

    coef = coefficients

    @property
    def standard_errors(self) -> Any:
        return self._by_class(self._errors)

    @property
    def Wald_ratios(self) -> Any:
        return self._by_class(self._fit.estimates / self._errors)

    def parts(self) -> list[Part]:
        fit, digits, names = self._fit, self._digits, self._fit.design.names
        values = np.array([fit.estimates, self._errors, fit.estimates / self._errors][: 2 + bool(self._shows_ratios)])
        parts: list[Part] = [f"Call:\n{self.call}"]
        if fit.coefficient_names == names:
            columns = ["Values", "Std. Err.", "Value/SE"][: len(values)]
            parts += ["\nCoefficients:", number_cells(names, columns, values.T, digits)]
        else:
            for title, table in zip(
                ("Coefficients", "Std. Errors", "Value/SE (Wald statistics)"), values, strict=False
            ):
                parts += [f"\n{title}:", number_cells(fit.lev[1:], names, table.reshape(-1, len(names)), digits)]
        correlations = rounded_correlations(fit.vcov(complete=False), digits) if self._shows_correlation else []
        return [*parts, fit.closing_text(), *correlations]
