"""Cameron and Trivedi's (1990) test that counts vary as a Poisson model says."""

import numpy as np
from scipy.special import ndtr

from pyreg.base.arguments import checked, match_option
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import FitError
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasFamily
from pyreg.htests.samples.inputs import check_finite, symmetric_pvalue
from pyreg.report.htest import HTest


@checked
def dispersiontest(object: Model, trafo: float | None = None, alternative: str = "greater") -> HTest:
    """Test a Poisson glm against a variance of dispersion * mean or, given `trafo`, of mean + alpha * mean^trafo.

    >>> dispersiontest(glm("breaks ~ wool", poisson, data("warpbreaks"))).p_value < 0.01
    True
    """
    fit = need(object, HasFamily, "dispersiontest")
    alternative = match_option("alternative", alternative, ("greater", "two.sided", "less"))
    if fit.family_name != "poisson" or (fit.weights_or_ones() != 1).any() or not fit.df_residual:
        raise FitError("dispersiontest() needs a Poisson glm with no weights, and more rows than coefficients")
    y, mean = fit.observed().to_numpy(), fit.expected()
    excess, x = ((y - mean) ** 2 - y) / mean, mean ** (0 if trafo is None else check_finite("trafo", trafo) - 1)
    slope = x @ excess / (x @ x)
    z = slope / np.sqrt(np.square(excess - slope * x).sum() / (len(y) - 1) / (x @ x))
    name, null = ("dispersion", 1) if trafo is None else ("alpha", 0)
    return HTest(
        method={"greater": "Overdispersion", "less": "Underdispersion"}.get(alternative, "Dispersion") + " test",
        data_name=argument_texts("dispersiontest", {"object": object})["object"],
        statistic={"z": z},
        p_value=symmetric_pvalue(ndtr, z, alternative),
        estimate={name: slope + null},
        null_value={name: null},
        alternative=alternative,
    )
