"""Faraway's short summary of a linear or generalised linear model."""

from typing import Any

from pyreg.base.arguments import checked
from pyreg.fit.model import need
from pyreg.fit.regression import HasDeviance, HasFamily, HasSumsOfSquares
from pyreg.inference.requirements import with_residual_df
from pyreg.models.lm.summary import LinearSummary
from pyreg.report.base import Report
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, round_to


class ShortSummary(Report):
    """The result of `sumary`. It has the fields of the full summary, such as `coefficients`."""

    def __init__(self, fit: HasDeviance) -> None:
        self._fit = fit
        self._summary = LinearSummary(fit) if isinstance(fit, HasSumsOfSquares) else fit.summary()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._summary, name)

    def parts(self) -> list[Part]:
        fit, estimates = self._fit, self._fit.wald_estimates().at(self._fit.solution.kept)
        columns, table = estimates.tests()
        cells = coefficient_cells(estimates.names, columns, table.tolist(), digits=5, stars=False, na="NaN")
        if isinstance(fit, HasFamily):
            dispersion = [] if fit.family.dispersion else [f"Dispersion parameter = {fit.dispersion:.5f}"]
            deviances = f"Deviance = {fit.deviance:.5f} Null Deviance = {fit.null_deviance:.5f}"
            difference = f"(Difference = {fit.null_deviance - fit.deviance:.5f}) "
            return [cells, "", *dispersion, f"n = {fit.nobs()} p = {fit.rank}", f"{deviances} {difference}"]
        aliased = len(fit.estimates) - fit.rank
        heading = [f"\nCoefficients: ({aliased} not defined because of singularities)"] if aliased else []
        fitness = f"Residual SE = {fit.sigma():.5f}, R-Squared = {format_number(round_to(self.r_squared, 2))}"
        return [*heading, cells, "", f"n = {fit.nobs()}, p = {fit.rank}, {fitness}"]


@checked
def sumary(object: Any) -> ShortSummary:
    """Faraway's short summary of an lm or glm: the coefficients, and a line on the fit.

    >>> sumary(lm("mpg ~ wt", data("mtcars")))
                Estimate Std. Error t value  Pr(>|t|)
    (Intercept)  37.2851     1.8776  19.858 < 2.2e-16
    wt           -5.3445     0.5591  -9.559 1.294e-10
    <BLANKLINE>
    n = 32, p = 2, Residual SE = 3.04588, R-Squared = 0.75
    """
    return ShortSummary(with_residual_df(need(object, HasDeviance, "sumary"), "sumary", 1))
