"""R's verbs as methods. Their work is done in the layers above, which this module alone reaches, on first call."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from pyreg.base.arguments import checked

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Verbs:
    """`fit.anova()` is `anova(fit)`, and so on."""

    def anova(self: Any, *others: Any, test: str | bool | None = None, dispersion: float | None = None) -> pd.DataFrame:
        """Test the terms in turn, or this fit against other, nested fits."""
        from pyreg.inference.anova.sequential import anova_table

        return anova_table(self, *others, test=test, dispersion=dispersion)

    def confint(self: Any, parm: str | Sequence[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Confidence intervals for the coefficients; where R profiles the likelihood, so does this."""
        from pyreg.inference.intervals.limits import confidence_intervals

        return confidence_intervals(self, parm, level)

    def plot(self: Any, which: int | Sequence[int] = (1, 2, 3, 5), **options: Any) -> "Figure":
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
        from pyreg.inference.stepwise.search import step

        return step(self, scope, scale, direction, trace, steps=steps, k=k, test=test)  # type: ignore[type-var]
