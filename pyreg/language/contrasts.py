"""The matrices that code a factor's levels as columns."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.language.formulaic.codings import coding_of_object, contrast_matrix
from pyreg.report.settings import CODINGS as CODINGS
from pyreg.report.settings import SETTINGS
from pyreg.report.tables import NumberedMatrix, RMatrix
from pyreg.values.convert import as_factor, as_numbers, strings_of, to_value
from pyreg.values.kinds import Factor, Logical, Matrix, Text

MAX_CODED_LEVELS = 10_000
_MAX_POLYNOMIAL_LEVELS = 95

Levels = int | Iterable[Any]


def coding_name(text: str) -> str | None:
    """R's name for "sum", "Sum", "contr_sum" or "contr.sum"; None if there is no such coding."""
    wanted = "contr." + text.lower().replace("_", ".").removeprefix("contr.")
    return next((name for name in CODINGS if name.lower() == wanted), None)


def checked_name(text: str) -> str:
    name = coding_name(text)
    if name is None:
        raise ArgumentError(f"{text!r} is not a kind of contrast; use a matrix or one of {quoted(CODINGS)}")
    return name


def coding_matrix(contrast: Any, levels: tuple[str, ...]) -> tuple[Floats, tuple[str, ...]]:
    """The levels-by-columns matrix of a name, function or matrix, and the suffixes of its columns' names.

    As with R's `contrasts=`, a matrix keeps its number of columns and a vector is completed. `C()` completes its own.
    """
    if hasattr(contrast, "get_coding_matrix"):
        contrast = coding_of_object(contrast, levels)
    if isinstance(contrast, str):
        matrix = named_coding(checked_name(contrast), levels)
    else:
        value = to_value(contrast(list(levels)) if callable(contrast) else contrast, "contrasts")
        if isinstance(value, Matrix):
            matrix = resized(value, len(levels), value.values.shape[1])
        else:
            matrix = resized(Matrix(as_numbers(value, "a contrast")[:, None]), len(levels), len(levels) - 1)
        if isinstance(contrast, pd.DataFrame) and isinstance(contrast.columns, pd.RangeIndex):
            matrix = Matrix(matrix.values)
    return matrix.values, matrix.names or _numbers(matrix.values.shape[1])


def _numbers(count: int) -> tuple[str, ...]:
    return tuple(str(number + 1) for number in range(count))


def _check_levels(n: int) -> None:
    if n < 2:
        raise DataError(f"contrasts need a factor with 2 or more levels, not {n}")
    if n > MAX_CODED_LEVELS:
        raise LimitError(f"a matrix of contrasts for {n:,} levels is past the limit of {MAX_CODED_LEVELS:,}")


def named_coding(name: str, levels: tuple[str, ...], base: int | None = None) -> Matrix:
    """One of `CODINGS`. `base` counts from 1."""
    n = len(levels)
    _check_levels(n)
    if base is not None and (name != "contr.treatment" or not 1 <= base <= n):
        raise ArgumentError(f"base goes with contr.treatment, and should be from 1 to {n}")
    if name == "contr.poly":
        return _polynomial(np.arange(1.0, n + 1))
    values = contrast_matrix(name, n, None if base is None else base - 1)
    if name == "contr.sdif":
        return Matrix(values, tuple(f"{later}-{earlier}" for earlier, later in pairwise(levels)))
    omitted = {"contr.treatment": (base or 1) - 1, "contr.SAS": n - 1}.get(name)
    return Matrix(values, None if omitted is None else levels[:omitted] + levels[omitted + 1 :])


def _polynomial(scores: Floats) -> Matrix:
    n = len(scores)
    if n > _MAX_POLYNOMIAL_LEVELS:
        raise LimitError(f"{n} levels are too many for polynomial contrasts, as in R; make the factor unordered")
    # Arnoldi's process: formulaic's recurrence, like R's powers, loses its digits past 20 levels.
    centred, basis = scores - scores.mean(), np.full((n, n), n**-0.5)
    for degree in range(1, n):
        lower, column = basis[:degree], centred * basis[degree - 1]
        for _ in range(2):
            column -= (lower @ column) @ lower
        basis[degree] = column / np.linalg.norm(column)
    names = (".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, n)))
    return Matrix(basis[1:].T, names[: n - 1])


def resized(matrix: Matrix, n: int, columns: int) -> Matrix:
    """The contrasts for `n` levels, cut to `columns` or completed with orthogonal ones."""
    rows, given = matrix.values.shape
    _check_levels(n)
    if rows != n or not given or not np.isfinite(matrix.values).all():
        raise DataError(f"contrasts should be finite, with a row for each of {n} levels; these are {rows} by {given}")
    if columns <= given:
        return Matrix(matrix.values[:, :columns], matrix.names and matrix.names[:columns])
    if columns >= n:
        raise ArgumentError(f"a factor of {n} levels has at most {n - 1} contrasts")
    spanned = np.column_stack([np.ones(n), matrix.values])
    if np.linalg.matrix_rank(spanned) <= given:
        raise DataError("the contrasts are singular: a column is constant, or a combination of the others")
    further = np.linalg.qr(spanned, mode="complete").Q[:, given + 1 : columns + 1]
    return Matrix(np.column_stack([matrix.values, further]), matrix.names and matrix.names + ("",) * (columns - given))


def level_names(n: Levels) -> tuple[str, ...]:
    """The levels that `n` lists, or "1" to `n`."""
    if isinstance(n, Iterable) and not isinstance(n, str):
        return tuple(map(str, strings_of(to_value(list(n), "n"))))
    count = check_count("n", n, least=2)
    _check_levels(count)
    return _numbers(count)


class _UnnamedRows(RMatrix):
    """Polynomial contrasts, whose rows R numbers."""

    def lines(self) -> list[str]:
        return RMatrix(self).reset_index(drop=True).lines()


def _frame(matrix: Matrix, levels: tuple[str, ...]) -> pd.DataFrame:
    kind = RMatrix if matrix.names else NumberedMatrix
    return kind(matrix.values, index=levels, columns=matrix.names or _numbers(matrix.values.shape[1]))


def _coding_frame(name: str, n: Levels, contrasts: bool, base: int | None = None) -> pd.DataFrame:
    levels = level_names(n)
    return _frame(named_coding(name, levels, base) if contrasts else Matrix(np.eye(len(levels)), levels), levels)


@checked
def contr_treatment(n: Levels, base: int = 1, contrasts: bool = True) -> pd.DataFrame:
    """Each level against level number `base`. `n` is a count or the levels; `contrasts=False` gives every dummy.

    >>> contr_treatment(["a", "b", "c"], base=2)
      a c
    a 1 0
    b 0 0
    c 0 1
    """
    return _coding_frame("contr.treatment", n, contrasts, check_count("base", base))


@checked
def contr_SAS(n: Levels, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the last.

    >>> list(contr_SAS(["a", "b", "c"]).columns)
    ['a', 'b']
    """
    return _coding_frame("contr.SAS", n, contrasts)


@checked
def contr_sum(n: Levels, contrasts: bool = True) -> pd.DataFrame:
    """Effects that sum to zero: each level but the last against the mean of all.

    >>> contr_sum(3)
      [,1] [,2]
    1    1    0
    2    0    1
    3   -1   -1
    """
    return _coding_frame("contr.sum", n, contrasts)


@checked
def contr_helmert(n: Levels, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the mean of those before it.

    >>> contr_helmert(3)["2"].tolist()
    [-1.0, -1.0, 2.0]
    """
    return _coding_frame("contr.helmert", n, contrasts)


@checked
def contr_sdif(n: Levels, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the one before, as in MASS.

    >>> list(contr_sdif(3).columns)
    ['2-1', '3-2']
    """
    return _coding_frame("contr.sdif", n, contrasts)


@checked
def contr_poly(n: Levels, scores: Iterable[float] | None = None) -> pd.DataFrame:
    """Orthogonal linear, quadratic and higher trends over levels that lie at `scores`, by default evenly.

    >>> contr_poly(3)[".Q"].round(3).tolist()
    [0.408, -0.816, 0.408]
    """
    if scores is None:
        return _coding_frame("contr.poly", n, contrasts=True)
    levels, positions = level_names(n), as_numbers(to_value(scores, "scores"), "scores")
    if not len(levels) == len(positions) == len(np.unique(positions[np.isfinite(positions)])):
        raise ArgumentError(f"scores should be {len(levels)} different numbers")
    return _frame(_polynomial(positions), levels)


@checked
def contrasts(x: Any, contrasts: bool = True) -> pd.DataFrame:
    """How a model codes the factor, text or logical `x` unless `contrasts=` says otherwise: a row for each level.

    >>> contrasts(data("iris")["Species"])
               versicolor virginica
    setosa              0         0
    versicolor          1         0
    virginica           0         1
    """
    value = to_value(x, "x")
    if not isinstance(value, Factor | Text | Logical):
        raise DataError("contrasts apply only to factors; make one with factor(x)")
    if isinstance(value, Logical):
        return _coding_frame(SETTINGS.contrasts[0], ["FALSE", "TRUE"], contrasts)
    factor = value if isinstance(value, Factor) else as_factor(value)
    if contrasts and factor.contrasts is not None:
        cells, names = coding_matrix(factor.contrasts, factor.levels)
        return _frame(Matrix(cells, None if list(names) == list(_numbers(len(names))) else names), factor.levels)
    name = SETTINGS.contrasts[bool(factor.ordered)]
    coding = _coding_frame(name, factor.levels, contrasts)
    return _UnnamedRows(coding) if contrasts and name == "contr.poly" else coding
