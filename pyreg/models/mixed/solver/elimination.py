"""Solving for the random effects: the largest factor as a stack of small blocks, then the others as one matrix,
which is sparse if they are nested.

With S the effects' covariance relative to the errors' and V = 1/W + ZSZ', their conditional covariance is the inverse
of 1/S + Z'WZ. It is found through a symmetric root of S, so S may be singular.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.models.mixed.solver.cholesky import BlockCholesky, DenseCholesky
from pyreg.models.mixed.solver.sums import Products, RandomRows

_CHUNK_CELLS = 500_000
# A root that is divided by is kept this far from singular, which moves a variance by its square.
_LEAST_ROOT = 1e-7


def _invert_stack(stack: Floats) -> float:
    """Sweep each positive definite block in place, and give the sum of their log determinants."""
    log_determinant = 0.0
    for a in range(len(stack)):
        pivot, column = 1 / stack[a, a], stack[:, a].copy()
        log_determinant -= np.log(pivot).sum()
        row = stack[a] * pivot
        stack -= column[:, None] * row
        stack[:, a] = column * -pivot
        stack[a] = row
        stack[a, a] = pivot
    return float(log_determinant)


def _regular(root: Floats) -> Floats:
    sizes, axes = np.linalg.eigh(root)
    return (axes * np.maximum(np.abs(sizes), _LEAST_ROOT)) @ axes.T


def _dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _row_products(left: Any, right: Any) -> Floats:
    if isinstance(right, np.ndarray):
        return np.einsum("mr,mr->m", _dense(left), right)
    return (left * right).sum(axis=1)


def _entries(matrix: Any, rows: Integers, columns: Integers) -> Floats:
    """For each row of `columns`. A sparse matrix takes only vectors of places."""
    return np.array([matrix[rows, each] for each in columns]) if len(rows) else np.empty(columns.shape)


def _scaled_rows(link: Any, scales: Floats) -> Any:
    if isinstance(link, np.ndarray):
        return link * scales[:, None]
    return type(link)((link.data * scales.repeat(np.diff(link.indptr)), link.indices, link.indptr), shape=link.shape)


class Elimination:
    """The factorisation at one root for each factor. `log_determinant` is that of WV."""

    def __init__(self, products: Products, roots: list[Floats]) -> None:
        self.products, self.layout = products, products.layout
        (k, m), root = self.layout.shapes[0], roots[0]
        both_sides = (root[:, None, :, None] * root[:, None]).reshape(k * k, -1)
        inner = both_sides @ products.own.reshape(-1, m)
        inner[:: k + 1] += 1
        self.log_determinant = _invert_stack(inner.reshape(k, k, m))
        # The conditional covariance of each level of the first factor, were there no other.
        self.first = (both_sides @ inner).reshape(k, k, m)
        if self.layout.rest:
            self._roots = [_regular(root) for root in roots[1:]]
            self._eliminate_rest()

    def _eliminate_rest(self) -> None:
        links, has_blocks = self.products.links, self.products.has_blocks
        left = self.products.rest if has_blocks else _dense(self.products.rest.copy())
        if (pairs := self.products.pairs) is not None:
            upper = (pairs.T @ self.first[0, 0]).reshape(left.shape)
            left -= upper
            left -= upper.T
        else:
            for link, scales in zip(links, self.first, strict=True):
                head, *tail = map(_scaled_rows, links, scales)
                taken = link.T @ sum(tail, head)
                left = left - (taken if has_blocks else _dense(taken))
        self._half = self._rooted(left)
        self._factor = (BlockCholesky if has_blocks else DenseCholesky)(self._rooted(self._half.T))
        self.log_determinant += self._factor.log_determinant

    @cached_property
    def _sparse_root(self) -> Any:
        from scipy.sparse import block_diag, csr_array, eye_array, kron

        factors = zip(self._roots, self.layout.shapes[1:], strict=True)
        return csr_array(block_diag([kron(root, eye_array(m), "coo") for root, (_, m) in factors]))

    def _rooted(self, matrix: Any) -> Any:
        """The root of the other factors' covariance, times `matrix`."""
        if not isinstance(matrix, np.ndarray):
            return self._sparse_root @ matrix
        product = np.empty(matrix.shape)
        for root, span in zip(self._roots, self.layout.rest_spans, strict=True):
            if len(root) == 1:
                np.multiply(matrix[span], root[0, 0], out=product[span])
            else:
                product[span] = (root @ matrix[span].reshape(len(root), -1)).reshape(-1, matrix.shape[1])
        return product

    @cached_property
    def _inverse(self) -> Any:
        return self._factor.inverse()

    @cached_property
    def _rest_covariance(self) -> Any:
        return self._rooted(self._rooted(self._inverse).T)

    def effects(self, sums: Floats) -> Floats:
        """The conditional covariance times each row of `sums`: for Z'Wy, the effects that y predicts."""
        layout, count = self.layout, len(sums)
        first = np.einsum("abm,cbm->cam", self.first, sums[:, : layout.first].reshape(count, *layout.shapes[0]))
        if not layout.rest:
            return first.reshape(count, -1)
        left = self._rooted((sums[:, layout.first :] - self.products.to_rest(first)).T)
        rest = self._rooted(self._factor.solve(left)).T
        first -= np.einsum("abm,cbm->cam", self.first, self.products.to_first(rest))
        return np.hstack([first.reshape(count, -1), rest])

    def _chunks(self) -> Iterator[tuple[slice, list[Any], list[Any]]]:
        """Some levels of the first factor, their links, and those times the others' covariance."""
        step = max(_CHUNK_CELLS // self.products.largest_block, 1)
        for start in range(0, self.layout.shapes[0][1], step):
            links = [link[start : start + step] for link in self.products.links]
            yield slice(start, start + step), links, [link @ self._rest_covariance for link in links]

    @cached_property
    def _passed_on(self) -> Floats:
        """The others' covariance as each level of the first factor meets it."""
        if (pairs := self.products.pairs) is not None:
            return 2 * (pairs @ self._rest_covariance.ravel())[None, None]
        found = np.empty_like(self.first)
        for levels, links, products in self._chunks():
            for a, link in enumerate(links):
                for b in range(a + 1):
                    found[a, b, levels] = found[b, a, levels] = _row_products(link, products[b])
        return found

    def traces(self) -> list[Floats]:
        """The slope of `log_determinant` in each factor's covariance: the sum of the diagonal blocks of Z'Z/V."""
        own = self.products.own
        taken = np.einsum("abm,bcm->acm", own, self.first)
        found = [own.sum(axis=2) - np.einsum("abm,bcm->ac", taken, own)]
        if self.layout.rest:
            kept = np.eye(len(own))[:, :, None] - taken
            found[0] -= np.einsum("acm,dcm->ad", np.einsum("abm,bcm->acm", kept, self._passed_on), kept)
            for root, spans in zip(self._roots, self.layout.rest_columns, strict=True):
                inverse, half = ([x[:, span].T for span in spans] for x in (self._inverse, self._half))
                trace = np.linalg.solve(root, [[_row_products(a, b).sum() for b in half] for a in inverse])
                found.append((trace + trace.T) / 2)
        return found

    def variances(self) -> list[Floats]:
        """For each factor, the conditional covariance of each level's effects: columns by columns by levels."""
        if not self.layout.rest:
            return [self.first]
        found = [self.first + np.einsum("abm,bcm,cdm->adm", self.first, self._passed_on, self.first)]
        for spans in self.layout.rest_columns:
            found.append(np.array([[self._rest_covariance[a, b].diagonal() for b in spans] for a in spans]))
        return found

    def row_variances(self, rows: RandomRows) -> Floats:
        """The conditional variance of each row's random part."""
        z, codes = rows.columns[0], rows.codes[0]
        found = np.einsum("an,abn,bn->n", z, self.variances()[0].take(codes, axis=2), z)
        if self.layout.rest:
            (places, values), pulls = rows.rest, np.einsum("an,abn->bn", z, self.first.take(codes, axis=2))
            for place, value in zip(places, values, strict=True):
                found += value * (_entries(self._rest_covariance, place, places) * values).sum(axis=0)
            for levels, _, products in self._chunks():
                at = np.flatnonzero((codes >= levels.start) & (codes < levels.stop))
                for pull, product in zip(pulls, products, strict=True):
                    met = _entries(product, codes[at] - levels.start, places[:, at])
                    found[at] -= 2 * pull[at] * (met * values[:, at]).sum(axis=0)
        return found
