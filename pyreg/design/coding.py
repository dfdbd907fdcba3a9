"""The Design: which columns a model matrix has, what they are called, and how each is computed from the variables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

import numpy as np

from pyreg.base.arguments import did_you_mean
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.design.frame import Frame
from pyreg.language.contrasts import coding_matrix
from pyreg.language.terms import Terms
from pyreg.report.settings import SETTINGS
from pyreg.values.kinds import Factor, Logical, Matrix, Value

INTERCEPT = "(Intercept)"
MOST_FACTOR_CELLS = 100_000_000
# A fit and its inference hold about a dozen square matrices at once, which up to here take under 4 GB.
MOST_SQUARE_COLUMNS = 5500
VECTOR, MATRIX_COLUMN, INDICATOR, CONTRAST = range(4)

# One multiplicand of a column: a variable's label, how it is used, and which of its columns or levels.
Atom = tuple[str, int, int]
# The variables of a term, each with whether contrasts (rather than all dummies) code it.
CodedTerm = tuple[tuple[str, bool], ...]


@dataclass(frozen=True, slots=True)
class Variable:
    """How a variable becomes columns. Numbers have no `levels`; treatment contrasts need no `coding` matrix."""

    suffixes: tuple[str, ...]
    levels: tuple[str, ...] | None = None
    coding: Floats | None = None
    is_matrix: bool = False
    coding_name: str | None = None

    def width(self, contrasts: bool) -> int:
        return len(self.suffixes if contrasts or self.levels is None else self.levels)

    def atoms(self, label: str, contrasts: bool) -> list[tuple[Atom, str]]:
        """Each of its columns, with that column's name."""
        if self.levels is None:
            kind, first, suffixes = MATRIX_COLUMN if self.is_matrix else VECTOR, 0, self.suffixes
        elif not contrasts:
            kind, first, suffixes = INDICATOR, 0, self.levels
        elif self.coding is None:
            kind, first, suffixes = INDICATOR, 1, self.suffixes
        else:
            kind, first, suffixes = CONTRAST, 0, self.suffixes
        return [((label, kind, index), label + suffix) for index, suffix in enumerate(suffixes, first)]


_VECTOR = Variable(("",))


class Design:
    """The columns of some coded terms. `spans[i]` are the columns of term i, and the intercept, if any, is column 0."""

    def __init__(self, variables: dict[str, Variable], coded: Sequence[CodedTerm], intercept: bool, rows: int) -> None:
        self.variables, self.coded, self.intercept = variables, tuple(coded), intercept
        self._check_size(rows)
        self.columns: list[tuple[Atom, ...]] = [()] if intercept else []
        self.names = [INTERCEPT] if intercept else []
        self.spans: list[range] = []
        for term in self.coded:
            start = len(self.columns)
            # R varies a term's first variable fastest.
            for choice in product(*[variables[label].atoms(label, contrasts) for label, contrasts in term[::-1]]):
                atoms, names = zip(*choice[::-1], strict=True)
                self.columns.append(atoms)
                self.names.append(":".join(names))
            self.spans.append(range(start, len(self.columns)))

    @cached_property
    def assign(self) -> Integers:
        """R's map from each column to its term, counting from 1, with 0 for the intercept."""
        return np.repeat(np.arange(len(self.spans) + 1), [int(self.intercept), *map(len, self.spans)])

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        return {label: variable.levels for label, variable in self.variables.items() if variable.levels is not None}

    def derive(self, values: Any, rows: Any) -> tuple[Any, Any]:
        """The values and rows to encode. A design with bases too wide to store computes them here, block by block."""
        return values, rows

    def reads(self, columns: Iterable[tuple[Atom, ...]]) -> Iterable[str]:
        """The labels of the frame's variables that these columns come from."""
        return (label for atoms in columns for label, _, _ in atoms)

    def _check_size(self, rows: int) -> None:
        width = sum(self._widths())
        if width * min(width, max(rows, 200)) > MOST_FACTOR_CELLS or min(width, rows) > MOST_SQUARE_COLUMNS:
            raise LimitError(f"the model would have {width:,} columns, too many for memory{self.cause_of_width()}")

    def _widths(self) -> list[int]:
        return [prod(self.variables[label].width(contrasts) for label, contrasts in term) for term in self.coded]

    def cause_of_width(self) -> str:
        """The end of a message that there are too many columns."""
        widest = self.coded[int(np.argmax(self._widths()))]
        counts = [f"{label!r} has {len(self.levels[label]):,} levels" for label, _ in widest if label in self.levels]
        if not counts:
            return "; use fewer terms"
        advice = 'If it is an ID, leave it out or absorb it, as in feols("y ~ x | id"); otherwise merge its rare levels'
        return f": {' and '.join(counts)}. {advice}"


def build_design(frame: Frame, part: Terms | None = None) -> Design:
    """Code the frame's terms, or those of a `part` of its formula, as R's model.matrix does."""
    terms, contrasts = part or frame.terms, frame.inputs.contrasts
    labels = dict.fromkeys(label for term in terms.terms for label in term)
    variables = {label: _describe(label, frame.sample.values[label], contrasts.get(label)) for label in labels}
    for label in contrasts:
        if label in variables and variables[label].levels is None:
            raise ArgumentError(f"contrasts= names {label!r}, which is not a factor")
    return Design(variables, code_terms(terms.terms, terms.intercept, variables), terms.intercept, frame.rows)


def check_contrast_names(contrasts: Iterable[str], terms: Terms) -> None:
    for label in contrasts:
        if label not in terms.variables:
            near = did_you_mean(label, terms.variables)
            raise ArgumentError(f"contrasts= names {label!r}, which is not a variable of the formula{near}")


def code_terms(terms: Sequence[tuple[str, ...]], intercept: bool, variables: dict[str, Variable]) -> list[CodedTerm]:
    """R's rule: a factor gets contrasts if the term without it is empty or lies within an earlier term.

    With no intercept, the first factor met gets all its dummies.
    """
    coded, needs_full_factor = [], not intercept
    earlier: dict[str, list[tuple[str, ...]]] = {}
    for term in terms:
        parts = []
        for label in term:
            contrasts = True
            if variables[label].levels is not None:
                rest = [other for other in term if other != label]
                spanned = not rest or any(all(v in seen for v in rest) for seen in earlier.get(rest[0], ()))
                contrasts, needs_full_factor = spanned and not needs_full_factor, False
            parts.append((label, contrasts))
        coded.append(tuple(parts))
        for label in term:
            earlier.setdefault(label, []).append(term)
    return coded


def _describe(label: str, value: Value, contrast: Any) -> Variable:
    if isinstance(value, np.ndarray):
        return _VECTOR
    if isinstance(value, Matrix):
        count = value.values.shape[1]
        suffixes = ("",) if count == 1 else value.names or tuple(map(str, range(1, count + 1)))
        return Variable(suffixes, is_matrix=True)
    levels = ("FALSE", "TRUE") if isinstance(value, Logical) else value.levels
    if len(levels) < 2:
        raise DataError(
            f"{label!r} has only one level, {levels[0]!r}, in the rows used, so it has no contrast; leave it out"
        )
    if contrast is None and isinstance(value, Factor):
        contrast = value.contrasts if value.contrasts is not None else SETTINGS.contrasts[1] if value.ordered else None
    if contrast is None and SETTINGS.contrasts[0] != "contr.treatment":
        contrast = SETTINGS.contrasts[0]
    if contrast is None:
        return Variable(levels[1:], levels, coding_name="contr.treatment")
    coding, suffixes = coding_matrix(contrast, levels)
    return Variable(suffixes, levels, coding, coding_name=contrast if isinstance(contrast, str) else None)
