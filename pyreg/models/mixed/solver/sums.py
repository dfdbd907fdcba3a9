"""The random effects' model matrix Z, which is never stored, and its cross-products.

A vector of effects runs factor by factor, the largest first; within a factor, column by column; then level by level.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import LimitError

_DENSE_CELLS, _DENSE_CELLS_PER_ROW = 40_000, 6
_PAIRS_PER_ENTRY = 40
# Linked effects beyond the largest factor fill several square matrices, which up to here take under 4 GB.
_MOST_LINKED = 7000
# Blocks are kept apart if there are more effects than this, and they fill less than this share of their matrix.
_FEW_EFFECTS, _SPARSE_SHARE = 250, 0.05


class Layout:
    """Each factor's numbers of columns and of levels, and its span in a vector of effects."""

    def __init__(self, shapes: list[tuple[int, int]]) -> None:
        self.shapes = shapes
        ends = [0, *accumulate(width * count for width, count in shapes)]
        self.spans = [slice(*pair) for pair in pairwise(ends)]
        self.size, self.first, self.rest = ends[-1], ends[1], ends[-1] - ends[1]
        self.rest_spans = [slice(span.start - self.first, span.stop - self.first) for span in self.spans[1:]]
        self.rest_columns = [
            [slice(start, start + count) for start in range(span.start, span.stop, count)]
            for span, (_, count) in zip(self.rest_spans, shapes[1:], strict=True)
        ]

    def split(self, effects: Floats) -> list[Floats]:
        """The last axis as columns by levels, for each factor."""
        lead = effects.shape[:-1]
        return [effects[..., span].reshape(lead + shape) for span, shape in zip(self.spans, self.shapes, strict=True)]


@dataclass
class RandomRows:
    """Some rows of Z: for each factor, every row's level, and its values as columns by rows."""

    layout: Layout
    codes: list[Integers]
    columns: list[Floats]

    def __getitem__(self, rows: Any) -> "RandomRows":
        return RandomRows(self.layout, [codes[rows] for codes in self.codes], [z[:, rows] for z in self.columns])

    def times(self, effects: Floats) -> Floats:
        total = np.zeros(len(self.codes[0]))
        for codes, columns, by_level in zip(self.codes, self.columns, self.layout.split(effects), strict=True):
            for column, values in zip(columns, by_level, strict=True):
                total += column * values.take(codes)
        return total

    def transposed_times(self, values: Floats) -> Floats:
        factors = zip(self.codes, self.columns, self.layout.shapes, strict=True)
        return np.concatenate([np.bincount(codes, z * values, m) for codes, zs, (_, m) in factors for z in zs])

    @cached_property
    def rest(self) -> tuple[Integers, Floats]:
        """The places and values of each row's entries beyond the first factor."""
        factors = zip(self.codes[1:], self.layout.rest_spans, self.layout.shapes[1:], strict=True)
        places = [codes + (span.start + a * m) for codes, span, (k, m) in factors for a in range(k)]
        return np.array(places), np.concatenate(self.columns[1:])

    def products(self, weights: Floats | None, all_rows: int) -> "Products":
        """Z'WZ. `all_rows` decides between dense and sparse storage, alike in every block."""
        (k, m), r, codes = self.layout.shapes[0], self.layout.rest, self.codes[0]
        weighted = self.columns[0] if weights is None else self.columns[0] * weights
        own = np.empty((k, k, m))
        for a in range(k):
            for b in range(a + 1):
                own[a, b] = own[b, a] = np.bincount(codes, weighted[a] * self.columns[0][b], m)
        if not r:
            return Products(self.layout, own, [], np.empty((0, 0)))
        places, values = self.rest
        scaled = values if weights is None else values * weights
        if m * r <= max(_DENSE_CELLS, _DENSE_CELLS_PER_ROW * all_rows) and r <= _MOST_LINKED:
            cells, rest = (codes * r + places).ravel(), np.zeros(r * r)
            links = [np.bincount(cells, (values * z).ravel(), m * r).reshape(m, r) for z in weighted]
            for place, value in zip(places, scaled, strict=True):
                np.add.at(rest, (place * r + places).ravel(), (value * values).ravel())
            return Products(self.layout, own, links, rest.reshape(r, r))
        from scipy.sparse import csr_array

        at = np.tile(codes, len(places)), places.ravel()
        links = [csr_array(((values * z).ravel(), at), shape=(m, r)) for z in weighted]
        entries = places.T.ravel(), np.arange(0, places.size + 1, len(places))
        left, right = (csr_array((x.T.ravel(), *entries), shape=(len(codes), r)) for x in (scaled, values))
        return Products(self.layout, own, links, left.T.tocsr() @ right)


@dataclass
class Products:
    """Z'WZ: a block for each level of the first factor, each of its columns against the rest, and the rest."""

    layout: Layout
    own: Floats
    links: list[Any]
    rest: Any

    def __add__(self, other: "Products") -> "Products":
        links = [mine + theirs for mine, theirs in zip(self.links, other.links, strict=True)]
        return Products(self.layout, self.own + other.own, links, self.rest + other.rest)

    def diagonal(self) -> Floats:
        return np.concatenate([self.own.diagonal().T.ravel(), self.rest.diagonal()])

    @cached_property
    def largest_block(self) -> int:
        """Once the first factor is eliminated, nested factors leave a block for each outermost group, and crossed
        factors leave one. It is the whole of the rest where blocks would save nothing."""
        (_, m), r = self.layout.shapes[0], self.layout.rest
        if r <= _FEW_EFFECTS or isinstance(self.rest, np.ndarray):
            return r
        from scipy.sparse import vstack
        from scipy.sparse.csgraph import connected_components

        head, *tail = (link.astype(bool) for link in self.links)
        graph = vstack([self.rest.astype(bool), sum(tail, head)], format="csr")
        graph.resize(r + m, r + m)
        sizes = np.bincount(connected_components(graph, directed=False)[1][:r])
        if (cells := sizes @ sizes) > _MOST_LINKED**2:
            raise LimitError(
                f"beside those of the largest grouping factor there are {r:,} random effects, and shared rows link up "
                f"to {sizes.max():,} of them; the limit is one linked set of {_MOST_LINKED:,}, or smaller sets whose "
                "squared sizes add up to no more"
            )
        return r if r <= _MOST_LINKED and cells > _SPARSE_SHARE * r * r else int(sizes.max())

    @property
    def has_blocks(self) -> bool:
        return self.largest_block < self.layout.rest

    @cached_property
    def pairs(self) -> Any:
        """For one sparse link, each level's products of two of its entries, as a flat upper triangle with half its
        diagonal; None if they would outgrow the rows. Sums over levels then need no product of matrices."""
        link = self.links[0]
        if len(self.links) > 1 or isinstance(link, np.ndarray) or self.has_blocks:
            return None
        link.sum_duplicates()
        entries, counts = np.arange(link.nnz), np.diff(link.indptr)
        later = link.indptr[1:].repeat(counts) - entries
        if later.sum() > _PAIRS_PER_ENTRY * link.nnz:
            return None
        starts = np.append(0, later.cumsum())
        second = np.arange(starts[-1]) - (starts[:-1] - entries).repeat(later)
        values = link.data.repeat(later) * link.data[second]
        values[starts[:-1]] /= 2
        cells = (link.indices * self.layout.rest).repeat(later) + link.indices[second]
        return type(link)((values, cells, starts[link.indptr]), shape=(len(counts), self.layout.rest**2))

    def to_rest(self, first: Floats) -> Floats:
        return np.sum([(link.T @ first[:, a].T).T for a, link in enumerate(self.links)], axis=0)

    def to_first(self, rest: Floats) -> Floats:
        return np.stack([(link @ rest.T).T for link in self.links], axis=1)

    def times(self, effects: Floats) -> Floats:
        """The product with each row of `effects`."""
        layout, count = self.layout, len(effects)
        first = effects[:, : layout.first].reshape(count, *layout.shapes[0])
        top = np.einsum("abm,cbm->cam", self.own, first)
        if not layout.rest:
            return top.reshape(count, -1)
        rest = effects[:, layout.first :]
        return np.hstack([(top + self.to_first(rest)).reshape(count, -1), self.to_rest(first) + rest @ self.rest])
