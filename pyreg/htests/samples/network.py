"""Fisher's exact p-value for a table of any shape, by the network of Mehta and Patel (1983).

Columns are filled in turn, and a node is the sorted row totals still to be placed. A table's weight is the product of
1 / count!, and paths of equal weight to a node are merged.
"""

from collections import defaultdict
from functools import cache

import numpy as np
from scipy.special import gammaln

from pyreg.base.arrays import Floats
from pyreg.base.errors import LimitError

_MOST_CELLS, _MOST_STEPS, _MOST_COLUMNS = 20_000_000, 500_000, 200
_Node = tuple[int, ...]


def exact_pvalue(counts: Floats) -> float:
    """The chance, given the margins, of a table no likelier than this."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)].astype(np.int64)
    if min(counts.shape) < 2:
        return 1.0
    rows, columns = sorted((sorted(counts.sum(axis=axis).tolist()) for axis in (1, 0)), key=len)
    return _Network(columns).tail(tuple(rows), -gammaln(counts + 1).sum() + 1e-7)


class _Network:
    def __init__(self, columns: list[int]) -> None:
        self.columns, self.cells, self.steps = columns, 0, 0
        self.arcs, self.bounds = cache(self._arcs), cache(self._bounds)
        self._spend(0, _MOST_STEPS * (len(columns) > _MOST_COLUMNS))

    def _spend(self, cells: int, steps: int = 0) -> None:
        self.cells, self.steps = self.cells + cells, self.steps + steps
        if self.cells > _MOST_CELLS or self.steps >= _MOST_STEPS:
            raise LimitError("the table is too large for an exact test; use chisq_test, or merge levels")

    def _arcs(self, node: _Node, stage: int) -> tuple[list[_Node], Floats]:
        """Each way to fill a column: the node that it leads to, and its log weight. The last column is implied."""
        fills, left = np.zeros((1, 0), dtype=np.int64), np.array([self.columns[stage]])
        for i, total in enumerate(node):
            least = np.maximum(left - sum(node[i + 1 :]), 0)
            ways = np.minimum(left, total) - least + 1
            self._spend(int(ways.sum()) * (i + 1))
            parent = np.repeat(np.arange(len(ways)), ways)
            taken = np.arange(len(parent)) - (ways.cumsum() - ways - least)[parent]
            fills, left = np.column_stack([fills[parent], taken]), left[parent] - taken
        rest, weights = np.array(node) - fills, -gammaln(fills + 1).sum(axis=1)
        if stage == len(self.columns) - 2:
            return [], np.sort(weights - gammaln(rest + 1).sum(axis=1))
        self._spend(0, len(rest))
        return list(map(tuple, np.sort(rest).tolist())), weights

    def _bounds(self, node: _Node, stage: int) -> tuple[float, float]:
        """The least and greatest log weights from a node to the end."""
        children, weights = self.arcs(node, stage)
        ends = weights[:, None] + (np.array([self.bounds(child, stage + 1) for child in children]) if children else 0)
        return ends.min(), ends.max()

    def _total(self, node: _Node, stage: int) -> float:
        return float(gammaln(sum(node) + 1) - gammaln(np.array([*node, *self.columns[stage:]]) + 1).sum())

    def tail(self, start: _Node, limit: float) -> float:
        """A path is held as its log weight so far, and the log of how many paths share that."""
        whole, found, paths = self._total(start, 0), 0.0, {start: [np.zeros((2, 1))]}
        for stage in range(len(self.columns) - 1):
            onward = defaultdict(list)
            for node, arrivals in paths.items():
                (past, ways), (children, weights) = _merged(np.hstack(arrivals)), self.arcs(node, stage)
                if not children:
                    sums = np.append(-np.inf, np.logaddexp.accumulate(weights))
                    found += np.exp(past + ways - whole + sums[np.searchsorted(weights, limit - past, "right")]).sum()
                    continue
                least, most = self.bounds(node, stage)
                found += np.exp((past + ways)[past + most <= limit] + self._total(node, stage) - whole).sum()
                if (open_ := (past + most > limit) & (past + least <= limit)).any():
                    self._spend(int(open_.sum()) * len(children))
                    for child, weight in zip(children, weights, strict=True):
                        onward[child].append(np.array([past[open_] + weight, ways[open_]]))
            paths = onward
        return min(found, 1.0)


def _merged(paths: Floats) -> tuple[Floats, Floats]:
    past, ways = paths[:, paths[0].argsort()]
    starts = np.flatnonzero(np.diff(past, prepend=-np.inf) > 1e-10)
    return past[starts], np.logaddexp.reduceat(ways, starts)
