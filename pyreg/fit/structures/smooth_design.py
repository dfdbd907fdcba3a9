"""A model matrix that has the columns of smooths after its parametric ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.design.coding import MATRIX_COLUMN, Atom, Design, Variable
from pyreg.fit.structures.bases import Basis
from pyreg.values.convert import take
from pyreg.values.kinds import Matrix


@dataclass(frozen=True)
class Smooth:
    """The basis in `variables`, times `by` or its dummy for `level`. `unpenalised` counts the penalties' null space."""

    label: str
    variables: tuple[str, ...]
    basis: Basis
    width: int
    penalties: tuple[Floats, ...]
    unpenalised: int
    sp: tuple[float, ...]
    is_random: bool
    by: str | None = None
    level: int | None = None

    def matrix(self, values: Mapping[str, Any], rows: Any) -> Floats:
        columns = self.basis.at([numbers_of(values[label])[rows] for label in self.variables])
        if self.by is None:
            return columns
        by = numbers_of(values[self.by])[rows]
        return columns * (by if self.level is None else by == self.level)[:, None]


def numbers_of(value: Any) -> Any:
    """Numbers as they are, and the codes of a factor."""
    return value if isinstance(value, np.ndarray) else value.values[:, 0] if isinstance(value, Matrix) else value.codes


class SmoothDesign(Design):
    """The parametric columns, which `spans` and `coded` describe, and then those of the `smooths`."""

    def __init__(self, parametric: Design, smooths: Sequence[Smooth], variables: dict[str, Variable]) -> None:
        self.variables, self.coded, self.spans = variables | parametric.variables, parametric.coded, parametric.spans
        self.intercept, self.columns, self.names = parametric.intercept, [*parametric.columns], [*parametric.names]
        self.smooths, self.smooth_spans = tuple(smooths), []
        for smooth in smooths:
            self.smooth_spans.append(range(len(self.names), len(self.names) + smooth.width))
            self.columns += [((smooth.label, MATRIX_COLUMN, j),) for j in range(smooth.width)]
            self.names += [f"{smooth.label}.{j + 1}" for j in range(smooth.width)]

    def derive(self, values: Any, rows: Any) -> tuple[Any, Any]:
        derived = {label: take(values[label], rows) for term in self.coded for label, _ in term}
        return derived | {smooth.label: Matrix(smooth.matrix(values, rows)) for smooth in self.smooths}, slice(None)

    def reads(self, columns: Iterable[tuple[Atom, ...]]) -> Iterable[str]:
        return self.variables
