"""A few rows at random, to look at."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.errors import ArgumentError
from pyreg.distributions.random.indices import sample_positions
from pyreg.report.arrays import printed


@printed
@checked
def some(x: Any, n: int = 10) -> Any:
    """`n` rows or elements at random, in their order.

    >>> set_seed(1)
    >>> some(data("women"), 2)
      height weight
    4     61    123
    9     66    139
    """
    values = x if isinstance(x, pd.DataFrame | pd.Series | pd.Categorical) else np.asarray(x)
    if not values.ndim:
        raise ArgumentError("x should be a vector, a matrix or a data frame")
    rows = np.sort(sample_positions(len(values), min(check_count("n", n), len(values)), False, None))
    return values.take(rows, axis=0) if values.ndim > 1 else values.take(rows)
