"""Encoding any rows of a frame into a block of the model matrix. Fits, predictions and partitions all come here."""

from collections.abc import Mapping, Sequence
from functools import reduce
from math import prod
from typing import Any, NamedTuple

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.design.coding import INDICATOR, MATRIX_COLUMN, VECTOR, Atom, Design
from pyreg.numerics.blocks import Block, CellCodes

# Up to here, BLAS on stored dummies is faster than counting by cell.
_MOST_STORED_DUMMIES = 12
_MOST_CELLS_PER_COLUMN = 8


class _CellPlan(NamedTuple):
    factors: tuple[str, ...]
    numbers: tuple[Atom, ...]
    cell_count: int
    coding: Floats | Integers
    columns: Integers


def typical_rows(rows: int, weights: Floats | None, count: int) -> Any:
    """An index of about `count` rows: the heaviest of each stretch, so that rare rows with weight are not missed."""
    step = -(-rows // count)
    if weights is None or step == 1:
        return slice(0, rows, step)
    last = (rows - 1) // step * step
    heaviest = np.append(weights[:last].reshape(-1, step).argmax(axis=1), weights[last:].argmax())
    return heaviest + np.arange(0, rows, step)


def centre_of(values: Floats, weights: Floats | None) -> Any:
    """The weighted mean along the last axis; zero if no row has weight."""
    if weights is None:
        return np.add.reduce(values, axis=-1) / values.shape[-1]
    return np.einsum("...i,i", values, weights / (weights.sum() or 1))


class Encoder:
    """A plan for some `columns` of a design (None for all): which to store, and which to keep as cells of factors."""

    def __init__(self, design: Design, columns: Sequence[int] | None = None, structured: bool = True) -> None:
        self.variables, self.derive = design.variables, design.derive
        self.columns = design.columns if columns is None else [design.columns[j] for j in columns]
        self.cell_plans = self._plan_cells() if structured and len(self.columns) > _MOST_STORED_DUMMIES else []
        self.stored, self.stored_columns = self.columns, None
        if self.cell_plans:
            in_cells = np.concatenate([plan.columns for plan in self.cell_plans])
            self.stored_columns = np.setdiff1d(np.arange(len(self.columns)), in_cells)
            self.stored = [self.columns[j] for j in self.stored_columns]
        self.shared_atoms = {atom for atoms in self.stored if len(atoms) > 1 for atom in atoms}

    def encode(self, values: Mapping[str, Any], rows: slice, count: int, shift: Floats | None, shared: bool) -> Block:
        """The `count` rows that `rows` picks, less `shift`."""
        values, rows = self.derive(values, rows)
        dense = np.empty((len(self.stored) + 1, count))
        shifts = [0.0] * len(self.stored) if shift is None else self.stored_part(shift).tolist()
        multiplicands = {atom: self._atom(atom, values, rows) for atom in self.shared_atoms}
        for out, atoms, centre in zip(dense, self.stored, shifts, strict=False):
            if len(atoms) == 1:
                column = self._atom(atoms[0], values, rows)
            elif atoms:
                column = np.multiply(multiplicands[atoms[0]], multiplicands[atoms[1]], out=out)
                for atom in atoms[2:]:
                    column *= multiplicands[atom]
            else:
                column = 1.0
            if centre:
                np.subtract(column, centre, out=out)
            elif column is not out:
                out[...] = column
        codes = {plan.factors: self._cell_codes(plan.factors, values, rows) for plan in self.cell_plans}
        cells = [
            CellCodes(
                codes[plan.factors], plan.cell_count, self._multiplier(plan, values, rows), plan.coding, plan.columns
            )
            for plan in self.cell_plans
        ]
        return Block(len(self.columns), dense, self.stored_columns, cells, shared)

    def stored_part(self, by_column: Floats) -> Floats:
        return by_column if self.stored_columns is None else by_column[self.stored_columns]

    def centres(self, sample: Block) -> Floats:
        """The shift: the weighted means of the columns that hold no factor, if an intercept can absorb them."""
        shift = np.zeros(len(self.columns))
        if self.columns and not self.columns[0]:
            numeric = [bool(atoms) and max(kind for _, kind, _ in atoms) <= MATRIX_COLUMN for atoms in self.stored]
            means = centre_of(sample.dense[:-1], sample.weights) * numeric
            shift[slice(None) if self.stored_columns is None else self.stored_columns] = means
        return shift

    def _atom(self, atom: Atom, values: Mapping[str, Any], rows: slice) -> Any:
        label, kind, index = atom
        if kind == VECTOR:
            return values[label][rows]
        if kind == MATRIX_COLUMN:
            return values[label].values[rows, index]
        codes = values[label].codes[rows]
        return codes == index if kind == INDICATOR else self._by_level(atom).take(codes)

    def _by_level(self, atom: Atom) -> Floats:
        label, kind, index = atom
        coding = self.variables[label].coding
        return np.arange(self._level_count(label)) == index if kind == INDICATOR or coding is None else coding[:, index]

    def _level_count(self, label: str) -> int:
        return len(self.variables[label].levels or ())

    def _multiplier(self, plan: _CellPlan, values: Mapping[str, Any], rows: slice) -> Floats | None:
        return reduce(np.multiply, [self._atom(atom, values, rows) for atom in plan.numbers]) if plan.numbers else None

    def _cell_codes(self, factors: tuple[str, ...], values: Mapping[str, Any], rows: slice) -> Integers:
        codes = values[factors[0]].codes[rows].astype(np.intp, copy=False)
        for label in factors[1:]:
            codes = codes * self._level_count(label) + values[label].codes[rows]
        return codes

    def _plan_cells(self) -> list[_CellPlan]:
        groups: dict[tuple[tuple[str, ...], tuple[Atom, ...]], list[int]] = {}
        for j, atoms in enumerate(self.columns):
            factors = tuple(label for label, kind, _ in atoms if kind >= INDICATOR)
            if factors:
                groups.setdefault((factors, tuple(atom for atom in atoms if atom[1] < INDICATOR)), []).append(j)
        plans = []
        for (factors, numbers), columns in groups.items():
            count = prod(map(self._level_count, factors))
            if len(columns) > _MOST_STORED_DUMMIES and count <= _MOST_CELLS_PER_COLUMN * len(columns):
                coding = self._cell_coding(
                    [[atom for atom in self.columns[j] if atom[1] >= INDICATOR] for j in columns]
                )
                plans.append(_CellPlan(factors, numbers, count, coding, np.array(columns)))
        return plans

    def _cell_coding(self, columns: list[list[Atom]]) -> Floats | Integers:
        if all(kind == INDICATOR for atoms in columns for _, kind, _ in atoms):
            levels = np.array([[index for _, _, index in atoms] for atoms in columns])
            cells = np.ravel_multi_index(tuple(levels.T), [self._level_count(label) for label, _, _ in columns[0]])
            if len(np.unique(cells)) == len(cells):
                return np.asarray(cells)
        return np.array([reduce(np.kron, map(self._by_level, atoms)) for atoms in columns], dtype=float).T
