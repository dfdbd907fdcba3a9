"""Factors of the identity plus a semidefinite matrix: one dense matrix, or the blocks into which a sparse one falls."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from pyreg.base.arrays import Floats


class DenseCholesky:
    """It overwrites `matrix`. The log determinant is NaN if there is no factor."""

    def __init__(self, matrix: Floats) -> None:
        matrix.flat[:: len(matrix) + 1] += 1
        self._factor, failed = lapack.dpotrf(matrix.T, lower=1, overwrite_a=1)
        self.log_determinant = np.nan if failed else 2 * float(np.log(self._factor.diagonal()).sum())

    def solve(self, columns: Floats) -> Floats:
        return lapack.dpotrs(self._factor, columns, lower=1)[0]

    def inverse(self) -> Floats:
        lower = lapack.dpotri(self._factor, lower=1)[0]
        inverse = lower + lower.T
        inverse.flat[:: len(inverse) + 1] /= 2
        return inverse if inverse.flags.c_contiguous else inverse.T


class BlockCholesky:
    """Blocks of one size are a stack: `_members` has each block's rows, and `_whiteners` the inverse of its factor."""

    def __init__(self, matrix: Any) -> None:
        from scipy.sparse.csgraph import connected_components

        matrix = matrix.tocsr()
        blocks = connected_components(matrix.astype(bool), directed=False)[1]
        order, position = blocks.argsort(kind="stable"), np.empty(len(blocks), np.intp)
        sizes = np.bincount(blocks)[blocks[order]]
        self._members = [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
        self._whiteners, self.log_determinant = [], 0.0
        for members in self._members:
            count, size = members.shape
            position[members] = np.arange(size)
            entries, stack = matrix[members.ravel()].tocoo(), np.tile(np.eye(size), (count, 1, 1))
            stack.reshape(-1, size)[entries.row, position[entries.col]] += entries.data
            try:
                factors = np.linalg.cholesky(stack)
                self._whiteners.append(np.linalg.inv(factors))
                self.log_determinant += 2 * float(np.log(factors.diagonal(axis1=1, axis2=2)).sum())
            except np.linalg.LinAlgError:
                self._whiteners.append(stack)
                self.log_determinant = np.nan

    def solve(self, columns: Floats) -> Floats:
        found = np.empty(columns.shape)
        for members, whiteners in zip(self._members, self._whiteners, strict=True):
            found[members] = whiteners.mT @ (whiteners @ columns[members])
        return found

    def inverse(self) -> Any:
        from scipy.sparse import csr_array

        values = np.concatenate([(whiteners.mT @ whiteners).ravel() for whiteners in self._whiteners])
        rows = np.concatenate([members.repeat(members.shape[1]) for members in self._members])
        columns = np.concatenate([np.tile(members, members.shape[1]).ravel() for members in self._members])
        return csr_array((values, (rows, columns)))
