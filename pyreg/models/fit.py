"""The base of a model with coefficients: R's verbs as its methods, each as far as its capabilities allow."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from pyreg.base.arguments import checked
from pyreg.fit.capabilities import HasEstimates, HasLikelihood
from pyreg.fit.estimates import Parm
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasDeviance
from pyreg.fit.summary import Summary
from pyreg.inference.anova.likelihood_ratios import ratio_table
from pyreg.inference.anova.sequential import anova_table
from pyreg.inference.intervals.limits import confidence_intervals
from pyreg.inference.stepwise import search

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Fit(HasEstimates):
    """A fitted model with coefficients. `fit.anova()` is `anova(fit)`, and so on.

    >>> isinstance(lm("dist ~ speed", data("cars")), Fit)
    True
    """

    @checked
    def summary(self, correlation: bool = False, *, digits: int | None = None, signif_stars: bool | None = None) -> Any:
        """The call, and a Wald test of each coefficient."""
        return Summary(self, self.wald_estimates(), correlation, digits, signif_stars)

    def anova(self, *others: Model, test: str | bool | None = None, dispersion: float | None = None) -> pd.DataFrame:
        """Test the terms in turn, or this fit against other, nested fits."""
        if isinstance(self, HasDeviance):
            return anova_table(self, others, test, dispersion)
        if dispersion is not None:
            raise self.lacks("a dispersion to fix")
        fits = [need(fit, HasLikelihood, "anova") for fit in (self, *others)]
        return ratio_table(
            fits, test, "nested models", lambda fit: {"Resid. df": fit.df_residual, "logLik": fit.logLik()}
        )

    def confint(self, parm: Parm = None, level: float = 0.95) -> Any:
        """Confidence intervals for the coefficients; where R profiles the likelihood, so does this."""
        return confidence_intervals(self, parm, level)

    def plot(self, which: int | Sequence[int] = (1, 2, 3, 5), **options: Any) -> "Figure":
        """R's diagnostic panels, numbered 1 to 6. `id_n` rows are labelled; one panel may go on `ax`."""
        from pyreg.inference.fit_plots.diagnostics import plot_diagnostics

        return plot_diagnostics(self, which, **options)

    @checked
    def step(
        self,
        scope: Any = None,
        scale: float = 0,
        direction: str | None = None,
        trace: bool | int = 1,
        steps: int = 1000,
        k: float = 2,
        test: str = "none",
    ) -> Self:
        """Choose terms stepwise by AIC; see `step`."""
        return search.step(self, scope, scale, direction, trace, steps=steps, k=k, test=test)  # type: ignore[type-var]
