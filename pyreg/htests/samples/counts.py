"""Pearson's chi-squared tests of counts."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, DataWarning, LimitError, warn
from pyreg.base.labels import same_order
from pyreg.htests.samples.inputs import check_same_length, sample
from pyreg.rbase.results import as_result, sides_of
from pyreg.report.htest import HTest
from pyreg.report.numbers import format_number
from pyreg.report.printed import GroupMatrix, OneWayTable, TwoWayTable
from pyreg.report.tables import RMatrix
from pyreg.values.convert import as_factor, as_numbers, is_missing, length, take, to_value
from pyreg.values.kinds import Matrix, Value

_MOST_CELLS = 50_000_000


class _TitledMatrix(GroupMatrix):
    def titles(self) -> list[str | None]:
        return [title or "" for title in super().titles()]


class ChisqTest(HTest):
    """A chi-squared test, with the table of counts behind it."""

    _observed: Floats
    _expected: Floats
    _sides: list[Any]
    _is_table: bool

    @property
    def observed(self) -> Any:
        """The counts."""
        return self._labelled(self._observed.astype(int) if (self._observed % 1 == 0).all() else self._observed)

    @property
    def expected(self) -> Any:
        """The counts expected under the null hypothesis."""
        return self._labelled(self._expected, is_plain=True)

    @property
    def residuals(self) -> Any:
        """Pearson's residuals, (observed - expected) / sqrt(expected)."""
        return self._residuals(1.0)

    @property
    def stdres(self) -> Any:
        """The residuals scaled to unit variance."""
        shares = self._expected / self._expected.sum()
        return self._residuals(1 - shares if shares.ndim == 1 else np.outer(1 - shares.sum(1), 1 - shares.sum(0)))

    def _residuals(self, variance: Any) -> Any:
        return self._labelled((self._observed - self._expected) / np.sqrt(self._expected * variance))

    def _labelled(self, values: Floats, is_plain: bool = False) -> Any:
        """In the layout of the counts. In R the expected counts are no table, though they keep its titles."""
        sides = self._sides
        if values.ndim == 2:
            kind = RMatrix if not self._is_table else _TitledMatrix if is_plain else TwoWayTable
            return kind(values, index=sides[0], columns=sides[1], copy=True)
        if self._is_table and not is_plain:
            return OneWayTable.of(values.copy(), sides[0])
        return as_result(values.copy(), sides[0])


@checked
def chisq_test(x: Any, y: Any = None, correct: bool = True, p: Any = None, rescale_p: bool = False) -> ChisqTest:
    """Test independence in a table of counts or between two factors, or the fit of a vector of counts to `p`.

    `correct` applies Yates' continuity correction to a 2-by-2 table. `p` defaults to equal probabilities.

    >>> round(chisq_test([20, 30, 50], p=[0.25, 0.25, 0.5]).p_value, 4)
    0.3679
    """
    names = list(argument_texts("chisq_test", {"x": x} if y is None else {"x": x, "y": y}).values())
    if y is None:
        counts, sides = read_counts(x, names[0])
    else:
        same_order([(None, x), (names[1], y)])
        counts, sides = cross_table(to_value(x, names[0]), to_value(y, names[1]), names)
    if rescale_p and p is None:
        raise ArgumentError("rescale_p= goes with p=")
    method, correction = "Pearson's Chi-squared test", 0.0
    if counts.ndim == 1:
        method, df = "Chi-squared test for given probabilities", len(counts) - 1
        same_order([(None, x), ("p", p)])
        expected = counts.sum() * _probabilities(p, len(counts), rescale_p)
    else:
        if p is not None:
            raise ArgumentError("p= goes with one vector of counts; a table is tested for independence")
        df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
        if correct and df == 1 and (correction := min(0.5, np.abs(counts - expected).min())) > 0:
            method += " with Yates' continuity correction"
    with np.errstate(invalid="ignore", divide="ignore"):
        statistic = ((np.abs(counts - expected) - correction) ** 2 / expected).sum()
    if (least := expected.min()) < 5:
        mend = "merge rare levels" if least else "drop the empty levels"
        warn(f"an expected count is only {format_number(least, 3)}, so the p-value is in doubt; {mend}", DataWarning)
    return ChisqTest(
        method=method,
        data_name=" and ".join(names),
        statistic={"X-squared": statistic},
        parameter={"df": df},
        p_value=special.chdtrc(df, statistic),
        _observed=counts,
        _expected=expected,
        _sides=sides,
        _is_table=y is not None or (isinstance(x, OneWayTable | TwoWayTable) and x.ndim == counts.ndim),
    )


def read_counts(x: Any, name: str) -> tuple[Floats, list[Any]]:
    """A vector or table of counts and its labels; a table of one row or column is a vector."""
    value = to_value(x, name)
    counts = np.array(value.values if isinstance(value, Matrix) else as_numbers(value, f"the counts {name!r}"))
    sides = sides_of(x)
    if counts.ndim == 2 and 1 in counts.shape:
        counts, sides = counts.ravel(), [sides[counts.shape[0] == 1]]
    if counts.size < 2:
        raise DataError(f"{name!r} should hold at least 2 counts")
    if not (counts.min() >= 0 and 0 < counts.max() < np.inf):
        raise DataError(f"the counts {name!r} should be finite, none negative or missing, and not all zero")
    return counts, sides


def cross_table(x: Value, y: Value, names: list[str]) -> tuple[Floats, list[Any]]:
    check_same_length(length(x), length(y), *names)
    if (missing := is_missing(x) | is_missing(y)).any():
        x, y = take(x, ~missing), take(y, ~missing)
    rows, columns = as_factor(x), as_factor(y)
    shape = len(rows.levels), len(columns.levels)
    for size, name in zip(shape, names, strict=True):
        if size < 2:
            raise DataError(f"{name!r} should have at least 2 levels in the complete rows, but has {size}")
    if shape[0] * shape[1] > _MOST_CELLS:
        raise LimitError(f"the table would be {shape[0]:,} by {shape[1]:,}; group the values with cut first")
    counts = np.bincount(rows.codes * shape[1] + columns.codes, minlength=shape[0] * shape[1])
    return counts.reshape(shape).astype(float), [
        pd.Index(side.levels, name=name) for side, name in zip((rows, columns), names, strict=True)
    ]


def _probabilities(p: Any, count: int, rescale: bool) -> Floats:
    if p is None:
        return np.full(count, 1 / count)
    shares = sample(p, "p")
    check_same_length(count, len(shares), "x", "p")
    if not (shares.min() >= 0 and 0 < (total := shares.sum()) < np.inf):
        raise ArgumentError("p should hold probabilities, none negative or missing")
    if not rescale and abs(total - 1) > 1.5e-8:
        raise ArgumentError(f"p sums to {format_number(total)}, not 1; rescale_p=True scales it")
    return shares / total if rescale else shares
