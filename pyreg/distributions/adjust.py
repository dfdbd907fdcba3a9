"""P-values adjusted for multiple comparisons."""

from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import check_count, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.distributions.tails import elementwise
from pyreg.report.arrays import printed

METHODS = ("holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none")


@printed
@checked
def p_adjust(p: Any, method: str = "holm", n: int | None = None) -> Any:
    """Adjust p-values for `n` comparisons, by default as many as are not missing.

    `method` is "holm", "hochberg", "hommel", "bonferroni", "BH" (or "fdr"), "BY" or "none".

    >>> p_adjust([0.01, 0.02, 0.25]).tolist()
    [0.03, 0.04, 0.25]
    """
    method = match_option("method", method, METHODS)
    return elementwise(lambda values: adjusted(values.ravel(), method, n).reshape(values.shape), p=p)


def adjusted(p: Floats, method: str, n: int | None = None) -> Floats:
    """`p_adjust` of a plain vector."""
    order = p.argsort()[: np.count_nonzero(p == p)]
    ascending, result = p[order], p.copy()
    n = len(order) if n is None else check_count("n", n, least=len(order))
    if len(order) and not 0 <= ascending[0] <= ascending[-1] <= 1:
        raise DataError(f"p-values lie between 0 and 1, but p runs from {ascending[0]:g} to {ascending[-1]:g}")
    result[order] = np.minimum(_adjusted_in_order(ascending, method, n), 1)
    return result


def _adjusted_in_order(p: Floats, method: str, n: int) -> Floats:
    rank = np.arange(1, len(p) + 1)
    match method:
        case "none":
            return p
        case "bonferroni":
            return n * p
        case "holm":
            return np.maximum.accumulate((n + 1 - rank) * p)
        case "hommel":
            return _hommel(np.concatenate([p, np.ones(n - len(p))]))[: len(p)]
        case "hochberg":
            factors: Floats = n + 1 - rank
        case "BY":
            factors = (special.digamma(n + 1) + np.euler_gamma) * n / rank
        case _:
            factors = n / rank
    return np.minimum.accumulate((factors * p)[::-1])[::-1]


def _hommel(p: Floats) -> Floats:
    """For each hypothesis, the largest Simes p-value of any set that holds it (Wright 1992)."""
    result = p.copy()
    for size in range(2, len(p) + 1):
        simes = (size * p[-size:] / np.arange(1, size + 1)).min()
        np.maximum(result, np.minimum(size * p, simes), out=result)
    return result
