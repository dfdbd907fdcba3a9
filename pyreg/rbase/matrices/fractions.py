"""Generalised inverses, and numbers shown as fractions."""

from fractions import Fraction
from math import floor, isfinite
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, checked
from pyreg.base.errors import DataError
from pyreg.rbase.columns import numeric_matrix
from pyreg.rbase.results import matrix_result
from pyreg.report.arrays import printed
from pyreg.report.base import Report
from pyreg.report.layout import label_texts, matrix_lines, vector_lines
from pyreg.report.numbers import special_text
from pyreg.report.values import is_unnamed


@printed
def ginv(X: Any, tol: float = 2.0**-26) -> Any:
    """The Moore-Penrose inverse; singular values below `tol` times the largest count as zero.

    >>> ginv(matrix(1, 2, 2)).round(2).to_numpy().tolist()
    [[0.25, 0.25], [0.25, 0.25]]
    """
    if not np.isfinite(matrix := numeric_matrix(X, "ginv")).all():
        raise DataError("ginv() needs finite numbers")
    return matrix_result(np.linalg.pinv(matrix, check_positive("tol", tol, or_zero=True)))


class Fractions(Report):
    """The result of `fractions`; `fracs` has the texts."""

    def __init__(self, fracs: Any, axes: list[pd.Index]) -> None:
        self.fracs, self._axes = fracs, axes

    def lines(self) -> list[str]:
        names = [None if is_unnamed(side) else label_texts(side) for side in self._axes] or [None, None]
        width = max(map(len, self.fracs.ravel()), default=0)
        if self.fracs.ndim < 2:
            return vector_lines(names[0], [text.rjust(width) for text in self.fracs])
        rows = names[0] or [f"[{i + 1},]".rjust(len(str(len(self.fracs))) + 3) for i in range(len(self.fracs))]
        columns = names[1] or [f"[,{j + 1}]" for j in range(self.fracs.shape[1])]
        return matrix_lines(rows, columns, [[x.rjust(width) for x in column] for column in self.fracs.T], right=False)


@checked
def fractions(x: Any, cycles: int = 10, max_denominator: int = 2000) -> Fractions:
    """Numbers as continued fractions, cut after `cycles` steps or before a partial denominator past the maximum.

    >>> fractions([0.5, 1 / 3, 2])
    [1] 1/2 1/3   2
    """
    limits = check_count("cycles", cycles), check_count("max_denominator", max_denominator)
    numbers = numeric_matrix(x if np.ndim(x) else [x], "fractions")
    texts = np.array([_fraction(number, *limits) for number in numbers.ravel().tolist()], dtype=object)
    return Fractions(texts.reshape(np.shape(x) or 1), list(getattr(x, "axes", [])))


def _fraction(x: float, cycles: int, most: int) -> str:
    if not isfinite(x):
        return special_text(x, "NA")
    wholes, rest = [floor(x)], x - floor(x)
    while rest > 1 / most and len(wholes) <= cycles:
        wholes.append(floor(1 / rest))
        rest = 1 / rest - wholes[-1]
    value = Fraction(wholes.pop())
    for whole in reversed(wholes):
        value = whole + 1 / value
    return str(value)
