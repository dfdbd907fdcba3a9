"""The Box-Cox family of powers."""

from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.distributions.tails import elementwise
from pyreg.htests.samples.inputs import check_finite
from pyreg.report.arrays import printed


@printed
@checked
def bcPower(U: Any, lambda_: Any, jacobian_adjusted: bool = False) -> Any:
    """(U^lambda - 1) / lambda, or log(U) at zero. `jacobian_adjusted` scales it so that powers can be compared.

    >>> bcPower([1, 4, 9], 0.5)
    [1] 0 2 4
    """
    power = check_finite("lambda_", np.ravel(lambda_)[0] if np.size(lambda_) == 1 else lambda_)

    def compute(U: Floats) -> Floats:
        if U.ndim > 1 or (U <= 0).any():
            raise DataError("U should be one vector of positive numbers")
        return special.boxcox(U, power) * (np.exp((1 - power) * np.nanmean(np.log(U))) if jacobian_adjusted else 1)

    return elementwise(compute, U=U)
