"""Analysis of variance in strata, for split plots and repeated measures: `aov` with `Error()`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import fdtrc

from pyreg.base.arrays import Floats
from pyreg.base.errors import DataWarning, FormulaError, LimitError, UnsupportedError, warn
from pyreg.design.coding import build_design
from pyreg.design.frame import Frame
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine
from pyreg.fit.linear import numeric_response
from pyreg.fit.model import FormulaModel
from pyreg.language.terms import Grammar
from pyreg.models.aov.tables import AovSummary, terms_cells
from pyreg.report.base import Report
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number

_MOST_CELLS = 50_000_000


def _extend(basis: Floats, columns: Floats) -> tuple[Floats, list[int]]:
    """Orthonormal rows for what each row of `columns` adds to `basis` and those before it; and which add anything."""
    kept: list[int] = []
    sizes, found = np.linalg.norm(columns, axis=1), np.empty_like(columns)
    for _ in range(2):
        columns = columns - (columns @ basis.T) @ basis
    for j, column in enumerate(columns):
        for _ in range(2):
            column = column - (found[: len(kept)] @ column) @ found[: len(kept)]
        if (size := np.linalg.norm(column)) > 1e-7 * sizes[j]:
            found[len(kept)] = column / size
            kept.append(j)
    return found[: len(kept)], kept


class Stratum:
    """The treatments' columns `x` and the response, as they lie in one stratum of `df` dimensions."""

    def __init__(self, x: Floats, y: Floats, labels: list[str], df: int) -> None:
        basis, kept = _extend(x[:0], x)
        effects, of_column = basis @ y, np.array(labels, dtype=str)[kept]
        self.rows = {
            str(t): (int((of_column == t).sum()), float((effects[of_column == t] ** 2).sum())) for t in of_column
        }
        self.df, self.squares = df - len(kept), float(((y - effects @ basis) ** 2).sum())
        self.columns, self.rank = len(x), len(kept)
        sizes = np.abs(basis @ x.T)
        self.balanced = bool(np.triu(sizes, 1).sum() <= 1.5e-8 * sizes.trace())
        if self.df:
            self.rows["Residuals"] = self.df, self.squares

    def table(self) -> AovSummary:
        df, squares = np.array(list(self.rows.values())).T
        columns = {"Df": df, "Sum Sq": squares, "Mean Sq": squares / df}
        if self.df:
            ratios = np.append((squares / df)[:-1] / (self.squares / self.df), np.nan)
            columns |= {"F value": ratios, "Pr(>F)": fdtrc(df, self.df, ratios)}
        table = AovSummary.of(columns, self.rows, [])
        table.margin = 0
        return table


class StrataSummary(Report, dict[str, AovSummary]):
    """A table for each stratum, under names such as "Error: Within"."""

    def parts(self) -> Sequence[Part]:
        return [part for name, table in self.items() for part in (f"\n{name}", table.cells())]


class StrataFit(FormulaModel):
    """The result of `aov` with `Error()`."""

    grammar = Grammar(specials=("Error",))

    def __init__(self, frame: Frame, call: CallLine) -> None:
        super().__init__(frame, call)
        if len(frame.terms.specials) > 1 or len(frame.terms.specials[0].arguments) != 1:
            raise FormulaError("a formula takes one Error() term, as in Error(subject/time)")
        if frame.weights is not None:
            raise UnsupportedError("aov() takes no weights with Error(); use lmer()")
        terms, intercept = frame.terms.specials[0].arguments[0], frame.terms.intercept
        errors = build_design(frame, terms)
        if frame.rows * len(errors.names) > _MOST_CELLS:
            raise LimitError(f"Error() has {len(errors.names):,} columns, too many for this many rows; use lmer()")
        for label in errors.variables.keys() - errors.levels.keys():
            warn(f"{label!r} in Error() is a number, so it counts as one slope; write factor({label})", DataWarning)
        y = numeric_response(frame) - (0 if frame.offset is None else frame.offset)
        self._mean = float(y.mean()) if intercept else None
        both = np.vstack([matrix_of(frame, self.design).T[int(intercept) :], y])
        both -= both.mean(axis=1, keepdims=True) * intercept
        labels = [frame.terms.labels[j - 1] for j in self.design.assign if j]
        sizes, z = np.linalg.norm(both[:-1], axis=1), matrix_of(frame, errors).T
        basis = np.full((int(intercept), frame.rows), frame.rows**-0.5)
        self._strata: dict[str, Stratum] = {}

        def add(name: str, part: Floats, df: int) -> None:
            present = np.flatnonzero(np.linalg.norm(part[:-1], axis=1) > 1e-7 * sizes)
            if df:
                self._strata[name] = Stratum(part[present], part[-1], [labels[j] for j in present], df)

        if errors.intercept and not intercept:
            basis = np.full((1, frame.rows), frame.rows**-0.5)
            add("(Intercept)", both @ basis.T, 1)
        for name, span in zip(terms.labels, errors.spans, strict=True):
            new = _extend(basis, z[span])[0]
            add(name, both @ new.T, len(new))
            basis = np.vstack([basis, new])
        if len(basis) < len(z):
            warn("the Error() model is singular; some of its cells are empty or repeat others", DataWarning)
        add("Within", both - (both @ basis.T) @ basis, frame.rows - len(basis))

    def expected(self, newdata: Any = None) -> Floats:
        raise self.lacks("predictions, as it has Error() strata; use lmer()")

    def summary(self) -> StrataSummary:
        """The table of sums of squares of each stratum."""
        return StrataSummary({f"Error: {name}": stratum.table() for name, stratum in self._strata.items()})

    def parts(self) -> Sequence[Part]:
        parts = list(super().parts())
        parts += [] if self._mean is None else [f"Grand Mean: {format_number(self._mean)}\n"]
        for number, (name, x) in enumerate(self._strata.items(), 1):
            df, squares = np.array(list(x.rows.values())).T
            notes = [f"Residual standard error: {format_number((x.squares / x.df) ** 0.5)}"] if x.df else []
            if x.rank < x.columns:
                notes.append(f"{x.columns - x.rank} out of {x.columns} effects not estimable")
            if x.rank:
                notes.append(f"Estimated effects {'are balanced' if x.balanced else 'may be unbalanced'}")
            parts += [
                f"Stratum {number}: {name}\n\nTerms:",
                terms_cells(list(x.rows), df, squares),
                "\n".join(["", *notes, ""]),
            ]
        parts[-1] = str(parts[-1]).removesuffix("\n")
        return parts
