"""car's name for the covariances of `vcovHC`."""

import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.inference.sandwich.white import vcovHC


@checked
def hccm(model: Model, type: str = "hc3") -> pd.DataFrame:
    """The covariance of an lm's coefficients when the errors' variances differ; `type` is "hc0" to "hc4".

    >>> round(float(hccm(lm("mpg ~ wt", data("mtcars"))).loc["wt", "wt"]), 3)
    0.545
    """
    kind = match_option("type", type, ("hc3", "hc0", "hc1", "hc2", "hc4"))
    return vcovHC(need(model, HasSumsOfSquares, "hccm"), kind.upper())
