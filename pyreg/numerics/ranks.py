"""Ranks and quantiles."""

from collections.abc import Iterable

import numpy as np

from pyreg.base.arrays import Floats


def mean_ranks(x: Floats) -> tuple[Floats, bool]:
    """Ranks from 1, with ties sharing their mean rank, and whether there were ties."""
    order, ranks = x.argsort(), np.empty(len(x))
    ascending = x[order]
    edges = np.flatnonzero(np.concatenate([[True], ascending[1:] != ascending[:-1], [True]]))
    ranks[order] = np.repeat((edges[1:] + edges[:-1] + 1) / 2, edges[1:] - edges[:-1])
    return ranks, len(edges) <= len(x)


def sorted_quantiles(numbers: Floats, probabilities: Iterable[float]) -> list[float]:
    """R's default quantiles, in R's arithmetic: the last bit decides on which side of a break a value falls."""
    found = []
    for probability in probabilities:
        position, part = divmod(1 + (len(numbers) - 1) * probability, 1)
        below, above = numbers.item(int(position) - 1), numbers.item(int(position) - (part == 0))
        found.append(below if below == above else (1 - part) * below + part * above)
    return found


def share_below(sorted_others: Floats, values: Floats, weights: Floats | None = None) -> Floats:
    """For each value, the share of the others that are lower, with ties counting half. Sorted values are quickest.

    Its mean over the events, among the other rows, is the area under the ROC curve.
    """
    below, not_above = sorted_others.searchsorted(values), sorted_others.searchsorted(values, "right")
    if weights is None:
        return (below + not_above) / (2 * len(sorted_others))
    running = np.append(0, weights.cumsum())
    return (running[below] + running[not_above]) / (2 * running[-1])
