"""The logit and its inverse, under the names that textbooks use."""

from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataWarning, warn
from pyreg.distributions.tails import elementwise
from pyreg.report.arrays import printed


@printed
@checked
def logit(x: Any) -> Any:
    """The log odds of probabilities. One outside 0 to 1 gives a missing value, with a warning.

    >>> logit([0.5, 1]).tolist()
    [0.0, inf]
    """

    def log_odds(p: Floats) -> Floats:
        if count := np.count_nonzero((p < 0) | (p > 1)):
            warn(f"logit takes probabilities, not percentages: {count} outside 0 to 1 count as missing", DataWarning)
        return special.logit(p)

    return elementwise(log_odds, x=x)


@printed
@checked
def ilogit(x: Any) -> Any:
    """The probabilities that have these log odds.

    >>> ilogit([0, 1000]).tolist()
    [0.5, 1.0]
    """
    return elementwise(special.expit, x=x)
