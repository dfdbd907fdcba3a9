"""The fixed effects of a within model."""

from typing import Any

import numpy as np

from pyreg.base.arguments import match_option
from pyreg.base.errors import UnsupportedError
from pyreg.fit.estimates import Estimates
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.layout import Cells, label_texts
from pyreg.report.numbers import format_numbers
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import PrintedFrame


class EffectTests(PrintedFrame):
    """Each effect with its standard error and t test."""

    def cells(self) -> Cells:
        return coefficient_cells(
            label_texts(self.index), list(self.columns), self.to_numpy().tolist(), digits=shown_digits(2)
        )


class PanelEffects(PrintedSeries):
    """An effect for each individual or time."""

    _metadata = ["_name", "_estimates"]  # noqa: RUF012
    _estimates: Estimates | None = None

    def texts(self) -> list[str]:
        return format_numbers(self.tolist(), shown_digits(2))

    def summary(self) -> EffectTests:
        """The effects with their standard errors."""
        if self._estimates is None:
            raise UnsupportedError('only the effects of a one-way model, of type "level" or "dfirst", have errors')
        columns = ["Estimate", "Std. Error", "t-value", "Pr(>|t|)"]
        return EffectTests(self._estimates.tests()[1], index=self.index, columns=columns)


def effects_of(fit: Any, effect: str | None, type: str) -> PanelEffects:
    if not fit.groupings:
        raise fit.lacks('fixed effects, which only model="within" has')
    kinds = ("individual", "time") if fit.effect == "twoways" else (fit.effect,)
    which = kinds.index(match_option("effect", effect or kinds[0], kinds))
    kind, grouping = match_option("type", type, ("level", "dfirst", "dmean")), fit.groupings[which]
    effects = fit.effects_at(fit.parameters)
    values = effects[which] + (effects[1 - which][0] if len(kinds) == 2 else 0)
    means, shares, labels = fit.swept[which][fit.solution.kept], 1 / grouping.sizes, grouping.labels
    if kind == "dmean":
        values = values - np.average(values, weights=grouping.sizes)
    elif kind == "dfirst":
        values, means, shares = values[1:] - values[0], means[:, 1:] - means[:, :1], shares[1:] + shares[0]
        labels = labels[1:]
    found = PanelEffects(values, index=labels)
    if len(kinds) == 1 and kind != "dmean" and fit.row_weights is None:
        variances = fit.sigma() ** 2 * shares + np.einsum("ij,ij->j", fit.parameter_covariance() @ means, means)
        found._estimates = Estimates(list(labels), values, np.sqrt(variances), fit.df_residual)
    return found
