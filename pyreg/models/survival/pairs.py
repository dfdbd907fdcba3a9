"""Counting the pairs of rows that a predictor puts in the right order, in n log n time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.models.survival.groups import by_cluster, group_sums
from pyreg.models.survival.risk_sets import RiskSets

PAIR_KINDS = ("concordant", "discordant", "tied.x", "tied.y", "tied.xy")


@dataclass(frozen=True)
class Pairs:
    """`counts` has a row for each stratum. The `variance` of the `share` in order is the infinitesimal jackknife's."""

    counts: Floats
    share: float
    variance: float


def count_pairs(sets: RiskSets, risk: Floats, weights: Floats, clusters: Integers | None) -> Pairs:
    """A pair is concordant if the row whose event comes first has the higher `risk`."""
    ranks, deaths, cells = np.unique(risk, return_inverse=True)[1], sets.deaths, sets.death_cells
    exposed = np.flatnonzero(sets.last >= sets.first)
    ends = sets.bounds[sets.strata[deaths] + 1]

    def among(keys: Integers, low: Integers, high: Integers) -> Floats:
        order = exposed[np.argsort(keys[exposed])]
        begin, end = np.searchsorted(keys[order], [low, high])
        return _compare(ranks[order], weights[order], begin, end, ranks[deaths])

    def among_deaths(rows: Any, low: Integers, high: Integers) -> Floats:
        return _compare(ranks[deaths], weights[deaths], sets.death_bounds[low], sets.death_bounds[high], ranks[rows])

    # A row that is censored at the time of an event outlives it.
    outliving = among(2 * sets.last + ~sets.event, 2 * cells + 1, 2 * ends)
    if sets.follow_up.start is not None:
        outliving -= among(sets.first, cells + 1, ends)
    own = np.zeros((len(risk), 3))
    own[exposed] = among_deaths(exposed, sets.first[exposed], (sets.last + ~sets.event)[exposed])[:, [1, 0, 2]]
    own[deaths] += outliving
    tied = np.zeros((len(deaths), 2))
    if len(several := np.flatnonzero(sets.counts[cells] > 1)):
        lower, higher, level = among_deaths(deaths[several], cells[several], cells[several] + 1).T
        tied[several] = np.column_stack([lower + higher, level - weights[deaths[several]]]) / 2
    counts = group_sums(sets.strata[deaths], np.hstack([outliving, tied]), len(sets.bounds) - 1, weights[deaths])
    concordant, discordant, level = counts.sum(axis=0)[:3]
    if not (total := concordant + discordant + level):
        return Pairs(counts, np.nan, np.nan)
    share = (concordant + level / 2) / total
    pulls = by_cluster(weights * (own @ (np.array([1, 0, 0.5]) - share)) / total, clusters)
    return Pairs(counts, float(share), float(pulls @ pulls))


def _compare(ranks: Integers, weights: Floats, low: Integers, high: Integers, asked: Integers) -> Floats:
    """For each stretch from `low` up to `high`, the weight with a rank below, above and equal to the one `asked`.

    This is a wavelet matrix: the sequence is split by each bit in turn, and each stretch follows its own rank's bits.
    """
    even = bool((weights == 1).all())

    def weight(values: Floats, begin: Integers, end: Integers) -> Floats:
        totals = np.concatenate([[0], np.cumsum(values)])
        return totals[end] - totals[begin]

    whole, below = weight(weights, low, high), np.zeros(len(asked))
    zeros = np.zeros(len(ranks) + 1, np.intp)
    for bit in reversed(range(int(max(ranks.max(initial=0), asked.max(initial=0))).bit_length())):
        is_zero, goes_up = ranks & (1 << bit) == 0, (asked >> bit) & 1
        np.cumsum(is_zero, out=zeros[1:])
        begin, end = zeros[low], zeros[high]
        below += goes_up * (end - begin if even else weight(weights * is_zero, low, high))
        low, high = begin + goes_up * (zeros[-1] + low - 2 * begin), end + goes_up * (zeros[-1] + high - 2 * end)
        order = np.argsort(~is_zero, kind="stable")
        ranks, weights = ranks[order], weights if even else weights[order]
    level = weight(weights, low, high)
    return np.column_stack([below, whole - below - level, level])
