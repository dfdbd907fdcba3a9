"""Vuong's (1989) test of two models of the same counts."""

from math import log, sqrt
from typing import Any

import numpy as np
from scipy.special import gammaln, ndtr, xlog1py, xlogy

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.fit.capabilities import HasLikelihood
from pyreg.fit.comparable import incomparable, why_not_comparable
from pyreg.fit.model import need
from pyreg.fit.regression import HasFamily
from pyreg.models.zero_counts.fit import ZeroCountFit
from pyreg.models.zero_counts.probabilities import count
from pyreg.report.layout import Cells
from pyreg.report.numbers import format_numbers, format_pvalues
from pyreg.report.tables import AnovaTable

_HEADING = """Vuong Non-Nested Hypothesis Test-Statistic: 
(test-statistic is asymptotically distributed N(0,1) under the
 null that the models are indistinguishible)
-------------------------------------------------------------"""  # noqa: W291


class VuongTable(AnovaTable):
    def cells(self) -> Cells:
        statistics, sides, p_values = (column.tolist() for _, column in self.items())
        columns = [format_numbers(statistics), sides, format_pvalues(p_values, 5)]
        return Cells(list(self.index), list(self.columns), columns)


@checked
def vuong(m1: Any, m2: Any) -> VuongTable:
    """Test which of two models of the same counts is nearer the truth; a positive statistic favours the first.

    Each is from `zeroinfl`, `hurdle`, `glm_nb`, or a poisson or binary `glm`. Neither should be a special case of the
    other; against its own zero-inflated form, a model is one, and the p-value is only a rough guide.

    >>> d = data("epil")
    >>> vuong(hurdle("y ~ lbase", d), glm_nb("y ~ lbase", d))["H_A"].tolist()[0]
    'model2 > model1'
    """
    fits = [need(fit, HasLikelihood, "vuong") for fit in (m1, m2)]
    if reason := why_not_comparable(fits):
        raise incomparable(reason)
    gaps = _log_probabilities(fits[0]) - _log_probabilities(fits[1])
    if not np.array_equal(fits[0].observed().to_numpy(), fits[1].observed().to_numpy()):
        raise incomparable("have different values of the response")
    rows, spread, extra = len(gaps), gaps.std(ddof=1), fits[0].rank - fits[1].rank
    if not spread > 1e-8:
        raise DataError("the two models give every row the same probability, so there is nothing to test")
    z = (gaps.sum() - extra * np.array([0, 1, log(rows) / 2])) / (spread * sqrt(rows))
    sides = ["model1 > model2" if each > 0 else "model2 > model1" for each in z]
    columns = {"Vuong z-statistic": z, "H_A": sides, "p-value": ndtr(-np.abs(z))}
    table = VuongTable(columns, index=["Raw", "AIC-corrected", "BIC-corrected"])
    table.heading = [_HEADING]
    return table


def _log_probabilities(fit: HasLikelihood) -> Floats:
    fit.frame.inputs.need_memory("vuong()")
    if (fit.weights_or_ones() != 1).any():
        raise fit.lacks("one unweighted count in each row, which vuong() needs")
    if isinstance(fit, ZeroCountFit):
        return fit.log_probabilities(fit.frame, [fit._y])[:, 0]
    if isinstance(fit, HasFamily):
        name, y, mu = fit.family.family, np.asarray(fit.source.outcome.y), fit.fitted_of(pad=False).to_numpy()
        if name == "binomial":
            return xlogy(y, mu) + xlog1py(1 - y, -mu)
        if name == "poisson":
            return xlogy(y, mu) - mu - gammaln(y + 1)
        if name.startswith("Negative Binomial"):
            log_theta = -log(fit.family.variance(np.ones(1))[0] - 1)
            return count("negbin", y, np.log(mu), log_theta).value - gammaln(y + 1)
    raise fit.lacks("a probability for each count, which vuong() needs")
