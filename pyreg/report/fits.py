"""The pieces that R's printed fits and summaries are made of."""

from collections.abc import Sequence
from typing import Any

from pyreg.report.coefficients import coefficient_cells
from pyreg.report.layout import Cells, matrix_lines, numeric_matrix_lines, vector_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers, round_all, zap_small
from pyreg.report.settings import shown_digits

QUARTILES = (0.0, 0.25, 0.5, 0.75, 1.0)
QUARTILE_NAMES = ("Min", "1Q", "Median", "3Q", "Max")


class NamedValues(Cells):
    """A named vector: wrapped rows of names and values as text, and a table of one column elsewhere."""

    def __init__(self, names: Sequence[str], texts: Sequence[str], heading: str, gap: int = 2) -> None:
        super().__init__(names, [heading], [texts])
        object.__setattr__(self, "gap", gap)

    def lines(self) -> list[str]:
        return vector_lines(self.row_names, self.columns[0], self.gap)  # type: ignore[attr-defined]


def coefficient_vector(
    names: Sequence[str], estimates: Sequence[float], digits: int | None = None, gap: int = 2
) -> Cells:
    return NamedValues(names, format_numbers(estimates, shown_digits(3, digits)), "Estimate", gap)


def named_numbers(names: Sequence[object] | None, values: Sequence[float], digits: int | None = None) -> str:
    return "\n".join(vector_lines(names, format_numbers(values, digits)))


def quartile_text(quartiles: Sequence[float], digits: int | None = None) -> str:
    digits = shown_digits(3, digits)
    return named_numbers(QUARTILE_NAMES, zap_small(quartiles, digits + 1), digits)


def coefficient_parts(
    names: Sequence[str],
    columns: Sequence[str],
    rows: Sequence[Sequence[float]],
    digits: int,
    stars: bool | None = None,
) -> list[Part]:
    """The heading and table of a summary's coefficients; a row whose estimate is missing is aliased."""
    if not names:
        return ["No Coefficients"]
    aliased = [row[0] != row[0] for row in rows]
    heading = (
        f"Coefficients: ({sum(aliased)} not defined because of singularities)" if any(aliased) else "Coefficients:"
    )
    return [heading, coefficient_cells(names, columns, rows, digits=digits, stars=stars, na="NaN", aliased=aliased)]


def omitted_lines(count: int) -> list[str]:
    return [f"  ({count} observation{'s' * (count > 1)} deleted due to missingness)"] if count else []


def correlation_parts(names: Sequence[str], correlation: Any, digits: int = 4) -> list[Part]:
    """The lower triangle of the estimates' correlations."""
    count = len(names)
    if count < 2:
        return []
    texts = format_numbers(round_all(correlation.ravel().tolist(), 2), digits, nsmall=2)
    columns = [[texts[i * count + j] if i > j else "" for i in range(1, count)] for j in range(count - 1)]
    return ["", "Correlation of Coefficients:", LeftAligned(names[1:], names[:-1], columns)]


class LeftAligned(Cells):
    def lines(self) -> list[str]:
        return matrix_lines(self.row_names, self.column_names, self.columns, right=False)


def list_lines(items: dict[str, Any]) -> list[str]:
    """As R prints a list of numbers, named vectors (Series) and matrices (DataFrames)."""
    lines = []
    for name, item in items.items():
        if hasattr(item, "columns"):
            shown = numeric_matrix_lines(item.index, item.columns, item.to_numpy())
        else:
            shown = [
                named_numbers(item.index, item.tolist()) if hasattr(item, "index") else named_numbers(None, [item])
            ]
        lines += [f"${name}", *shown, ""]
    return lines
