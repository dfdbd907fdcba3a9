"""A multinomial fit's trace and summary."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.report.fits import PartedReport
from pyreg.report.markup import Part
from pyreg.report.rounded import number_cells, rounded_correlations

if TYPE_CHECKING:
    from pyreg.models.multinom.fit import MultinomialFit


def trace_lines(fit: "MultinomialFit", every: int) -> list[str]:
    """Minus the log likelihood along Newton's iterations, in R's layout. R counts a network's fixed weights too."""
    width, values = fit.source.width, [deviance / 2 for deviance in fit.optimum.deviances]
    all_weights = (width + 1) * (1 if fit.is_binomial else len(fit.classes)) + bool(fit.terms.offsets)
    return [
        f"# weights:  {all_weights} ({fit.edf} variable)",
        f"initial  value {values[0]:f} ",
        *(f"iter{i:4d} value {values[i]:f}" for i in range(every, len(values), every)),
        f"final  value {values[-1]:f} ",
        "converged" if fit.converged else f"stopped after {fit.niter} iterations",
    ]


class MultinomialSummary(PartedReport):
    """R's `summary.multinom`, with the fields `coefficients`, `standard_errors`, `Wald_ratios` and `AIC`."""

    def __init__(self, fit: "MultinomialFit", correlation: bool, digits: int, ratios: bool) -> None:
        self._fit, self._shows_correlation, self._digits, self._shows_ratios = fit, correlation, digits, ratios
        self.call, self.deviance, self.AIC, self.edf = fit.call, fit.deviance, fit.AIC(), fit.edf
        self._errors = fit.standard_errors()

    @property
    def coefficients(self) -> Any:
        return self._fit.coefficients

    coef = coefficients

    @property
    def standard_errors(self) -> Any:
        return self._fit.by_class(self._errors)

    @property
    def Wald_ratios(self) -> Any:
        return self._fit.by_class(self._fit.estimates / self._errors)

    def parts(self) -> list[Part]:
        fit, digits, names = self._fit, self._digits, self._fit.design.names
        values = np.array([fit.estimates, self._errors, fit.estimates / self._errors][: 2 + bool(self._shows_ratios)])
        parts: list[Part] = [f"Call:\n{self.call}"]
        if fit.is_binomial:
            columns = ["Values", "Std. Err.", "Value/SE"][: len(values)]
            parts += ["\nCoefficients:", number_cells(names, columns, values.T, digits)]
        else:
            for title, table in zip(
                ("Coefficients", "Std. Errors", "Value/SE (Wald statistics)"), values, strict=False
            ):
                parts += [f"\n{title}:", number_cells(fit.lev[1:], names, table.reshape(-1, len(names)), digits)]
        correlations = rounded_correlations(fit.vcov(complete=False), digits) if self._shows_correlation else []
        return [*parts, fit.closing_text(), *correlations]
