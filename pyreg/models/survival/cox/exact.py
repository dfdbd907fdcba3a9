"""The exact partial likelihood of tied events: a sum over every subset of the risk set of their size (Gail's)."""

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import LimitError
from pyreg.models.survival.risk_sets import RiskSets

_MOST_WORK = 2e9
_MOST_CELLS = 3e7
_BATCH_CELLS = 500_000


class TiedSets:
    """The risk sets with several events, in batches that have the same numbers of rows and of events."""

    def __init__(self, sets: RiskSets, width: int) -> None:
        tied, square = np.flatnonzero(sets.counts > 1), (width + 1) ** 2
        sizes = sets.sums(np.ones(len(sets.event)))[0][tied]
        if sizes @ sets.counts[tied] * square > _MOST_WORK or max(sizes.max() * square, sizes.sum()) > _MOST_CELLS:
            raise LimitError('there are too many tied events for the exact likelihood; use "efron" instead')
        order = np.argsort(sets.strata, kind="stable")
        bounds = np.searchsorted(sets.strata[order], np.arange(len(sets.bounds)))
        alike: dict[tuple[int, int], list[Integers]] = {}
        for cell, stratum in zip(tied.tolist(), sets.cell_strata[tied].tolist(), strict=True):
            rows = order[bounds[stratum] : bounds[stratum + 1]]
            rows = rows[(sets.first[rows] <= cell) & (cell <= sets.last[rows])]
            alike.setdefault((len(rows), int(sets.counts[cell])), []).append(rows)
        self.batches = [
            (events, batch)
            for (size, events), members in alike.items()
            for batch in np.array_split(members, min(len(members) * size * square // _BATCH_CELLS + 1, len(members)))
        ]

    def measures(self, x: Floats, eta: Floats) -> tuple[float, Floats, Floats]:
        """Summed over the sets: the log of the total over subsets, and the mean and covariance of a subset's x."""
        parts = [_over_subsets(x[rows], eta[rows], events) for events, rows in self.batches]
        return tuple(map(sum, zip(*parts, strict=True)))  # type: ignore[return-value]


def _over_subsets(x: Floats, eta: Floats, events: int) -> tuple[float, Floats, Floats]:
    """After turn j, place m of each array is for the subsets of j rows among the first m + j."""
    centres, levels = x.mean(axis=1, keepdims=True), eta.mean(axis=1, keepdims=True)
    x, risk, places = x - centres, np.exp(eta - levels), x.shape[1] - events + 1
    total, first = np.ones((len(x), places)), np.zeros((len(x), places, x.shape[2]))
    second, logs = np.zeros((*first.shape, x.shape[2])), events * levels.sum()
    for j in range(events):
        rows, chance = x[:, j : j + places], risk[:, j : j + places]
        scale = (chance * total).sum(axis=1, keepdims=True)
        chance, logs = chance / scale, logs + np.log(scale).sum()
        across = rows[..., None] * (first + rows * total[..., None] / 2)[..., None, :]
        second = np.cumsum(chance[..., None, None] * (second + across + across.swapaxes(2, 3)), axis=1)
        first = np.cumsum(chance[..., None] * (first + rows * total[..., None]), axis=1)
        total = np.cumsum(chance * total, axis=1)
    means = first[:, -1]
    return float(logs), (means + events * centres[:, 0]).sum(axis=0), second[:, -1].sum(axis=0) - means.T @ means
