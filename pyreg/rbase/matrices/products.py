"""The `@` of pyreg's vectors and matrices, which is R's `%*%`, and arithmetic with a side that has no names.

pandas would match both by label. Importing this module gives the operators to the printed classes.
"""

from collections.abc import Callable
from typing import Any

import pandas as pd

from pyreg.base.errors import DataError
from pyreg.rbase.columns import is_tabular, numeric_matrix
from pyreg.rbase.results import matrix_result, sides_of
from pyreg.report.series import ELEMENTWISE, PrintedSeries, keeps_class
from pyreg.report.tables import PrintedFrame, RMatrix
from pyreg.report.values import is_unnamed, table_lines

_ARITHMETIC = [f"__{side}{name}__" for name in ("add", "sub", "mul", "truediv", "pow") for side in ("", "r")]


@keeps_class(ELEMENTWISE)
class ProductColumn(PrintedSeries):
    """A matrix times a vector. It prints as R's matrix of one column, and is a Series, so that `y - X @ b` works."""

    __pandas_priority__ = 3500  # above a Series, so that its own arithmetic runs on either side

    def as_matrix(self) -> RMatrix:
        return matrix_result(self.to_numpy()[:, None], self.index)

    def lines(self) -> list[str]:
        return table_lines(self.as_matrix())

    def _like(self, result: Any, operands: Any) -> Any:
        return type(self)(result) if isinstance(result, pd.Series) else result


class ProductRow(ProductColumn):
    """A vector times a matrix."""

    def as_matrix(self) -> RMatrix:
        return matrix_result(self.to_numpy()[None, :], None, self.index)


def product(x: Any, y: Any) -> Any:
    """R's `x %*% y`. A vector is a row or a column, whichever fits; two vectors give a number."""
    left, right = numeric_matrix(x, "@"), numeric_matrix(y, "@")
    (rows, inner), (across, columns) = sides_of(x), sides_of(y)
    if not is_tabular(x) and len(left) == len(right):
        left, rows, inner = left.T, None, rows
    elif not is_tabular(x) and is_tabular(y):
        rows = None  # R lends no names to a vector that serves as a column
    elif not is_tabular(y) and left.shape[1] == 1 != len(right):
        right, across, columns = right.T, None, across if isinstance(y, ProductRow) else None
    if left.shape[1] != len(right):
        raise DataError(f"@ needs as many columns on its left as rows on its right, not {left.shape} and {right.shape}")
    if inner is not None and across is not None and not inner.equals(across) and set(inner) == set(across):
        raise DataError(
            "@ goes by position, but its two sides have the same labels in different orders; reorder one with .loc,"
            " or use .to_numpy() if the positions are meant"
        )
    values = left @ right
    if not is_tabular(y) and values.shape[1] == 1:
        return values.item() if values.size == 1 and not is_tabular(x) else ProductColumn(values[:, 0], index=rows)
    if not is_tabular(x) and len(values) == 1:
        return ProductRow(values[0], index=columns)
    return matrix_result(values, rows, columns)


def _lending_names(method: Callable[..., Any]) -> Callable[..., Any]:
    """Between two of one shape, a side without names takes those of the other, as in `crossprod(X) + diag(3)`."""

    def call(self: Any, other: Any) -> Any:
        if isinstance(other, pd.Series | pd.DataFrame) and other.shape == self.shape:
            for axis, (own, theirs) in enumerate(zip(self.axes, other.axes, strict=True)):
                if is_unnamed(own) and not is_unnamed(theirs):
                    self = self.copy(deep=False)
                    setattr(self, ("index", "columns")[axis], theirs)
                elif is_unnamed(theirs) and isinstance(other, RMatrix | ProductColumn):
                    other = other.set_axis(own, axis=axis)
        return method(self, other)

    return call


_printed: Any
for _printed in (PrintedFrame, PrintedSeries):
    _printed.__matmul__, _printed.__rmatmul__ = product, lambda y, x: product(x, y)
for _printed in (RMatrix, ProductColumn):
    for _name in _ARITHMETIC:
        setattr(_printed, _name, _lending_names(getattr(_printed, _name)))
