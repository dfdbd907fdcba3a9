"""Tables of estimates and tests, with their stars: R's `printCoefmat`, and the anova tables that rest on it."""

from collections.abc import Iterable, Mapping, Sequence
from math import floor, inf, isnan, log10
from typing import Any

from pyreg.report.layout import Cells, wrap_text
from pyreg.report.numbers import EPSILON, format_numbers, format_pvalues, round_all, special_text, zap_small
from pyreg.report.settings import SETTINGS, shown_digits

LEGEND = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"


def coefficient_lines(
    row_names: Iterable[object], column_names: Iterable[str], rows: Sequence[Sequence[float]], **options: Any
) -> list[str]:
    """The text of `coefficient_cells`, which takes the options."""
    return coefficient_cells(row_names, column_names, rows, **options).lines()


def coefficient_cells(
    row_names: Iterable[object],
    column_names: Iterable[str],
    rows: Sequence[Sequence[float]],
    *,
    digits: int | None = None,
    estimate_columns: Sequence[int] = (0, 1),
    statistic_columns: Sequence[int] = (2,),
    zap_columns: Sequence[int] = (),
    has_pvalue: bool = True,
    stars: bool | None = None,
    legend: bool = True,
    na: str = "NA",
    aliased: Sequence[bool] | None = None,
    eps: float = EPSILON,
) -> Cells:
    """A coefficient table. Estimates and errors share their decimals; the p-values, if any, come last.

    NaN is written as `na`, except in the rows marked as `aliased`, which are NA throughout.
    """
    names, digits = list(column_names), shown_digits(3, digits)
    stars = SETTINGS.show_signif_stars if stars is None else stars
    columns: list[Sequence[float]] = list(zip(*rows, strict=True)) if len(rows) else [() for _ in names]
    pvalues = columns.pop() if has_pvalue else None
    texts = _number_columns(columns, digits, estimate_columns, statistic_columns, zap_columns, na)
    if pvalues is not None:
        texts.append(_pvalue_column(pvalues, digits, eps, na))
    for i, is_aliased in enumerate(() if aliased is None else aliased):
        if is_aliased:
            for column in texts:
                column[i] = "NA"
    return _starred(row_names, names, texts, pvalues if stars else None, legend)


def anova_lines(
    row_names: Iterable[object], columns: Mapping[str, Sequence[float]], digits: int | None = None
) -> list[str]:
    """The text of `anova_cells`."""
    return anova_cells(row_names, columns, digits).lines()


def anova_cells(
    row_names: Iterable[object], columns: Mapping[str, Sequence[float]], digits: int | None = None
) -> Cells:
    """An anova table without its heading. As in R, a column's name decides how it is rounded, and NA is blank."""
    names, values, digits = list(columns), list(columns.values()), shown_digits(2, digits)
    pvalues = values.pop() if names and names[-1].startswith(("P(", "Pr(")) else None
    statistics = [j for j, name in enumerate(names) if name in ("F", "Cp", "Chisq") or name[1:7] == " value"]
    zapped = [j for j, name in enumerate(names) if j not in statistics and not name.endswith("Df")]
    texts = _number_columns(values, digits, (), statistics, zapped, "")
    if pvalues is not None:
        texts.append(_pvalue_column(pvalues, digits, EPSILON, ""))
    return _starred(row_names, names, texts, pvalues if SETTINGS.show_signif_stars else None, True)


def significance_stars(p: float) -> str:
    """R's mark for a p-value; none for a missing one."""
    return "***" if p <= 0.001 else "**" if p <= 0.01 else "*" if p <= 0.05 else "." if p <= 0.1 else " " * (p == p)


def _starred(
    row_names: Iterable[object], names: list[str], texts: list[list[str]], pvalues: Sequence[float] | None, legend: bool
) -> Cells:
    labels = list(map(str, row_names))
    if pvalues is None or not any(p < 0.1 for p in pvalues):
        return Cells(labels, names, texts)
    marks = list(map(significance_stars, pvalues))
    width = max(map(len, marks))
    key = [LEGEND] if len(LEGEND) < SETTINGS.width else [LEGEND[:16], *wrap_text(LEGEND[16:], SETTINGS.width - 1)]
    return Cells(labels, [*names, ""], [*texts, [mark.ljust(width) for mark in marks]], key if legend else ())


def _test_digits(digits: int) -> int:
    return max(1, min(5, digits - 1))


def _pvalue_column(pvalues: Sequence[float], digits: int, eps: float, na: str) -> list[str]:
    texts = format_pvalues(pvalues, _test_digits(digits), eps)
    return [text if p == p else special_text(p, na) for p, text in zip(pvalues, texts, strict=True)]


def _estimate_cells(values: list[float], digits: int, na: str) -> list[str]:
    """Estimates and errors, with the decimals that the smallest of them needs."""
    sizes = [abs(x) for x in values if -inf < x < inf]
    if not sizes:
        return [""] * len(values)
    smallest = min(filter(None, sizes), default=0.1)
    return format_numbers(round_all(values, max(1, digits - 1 - floor(log10(smallest)))), digits, na=na)


def _number_columns(
    columns: Sequence[Sequence[float]],
    digits: int,
    estimates: Sequence[int],
    statistics: Sequence[int],
    zapped: Sequence[int],
    na: str,
) -> list[list[str]]:
    """All columns but the p-values. The estimates are formatted together, and so are the test statistics."""
    columns = [zap_small(column, digits) if j in zapped else column for j, column in enumerate(columns)]
    count, spacer = len(columns[0]) if columns else 0, "NaN" if na == "NaN" else "NA"
    texts: list[list[str]] = [[] for _ in columns]
    if estimates:
        cells = _estimate_cells([x for j in estimates for x in columns[j]], digits, spacer)
        for k, j in enumerate(estimates):
            texts[j] = cells[k * count : (k + 1) * count]
    if statistics:
        rounded = round_all([x for j in statistics for x in columns[j]], _test_digits(digits))
        cells = format_numbers(rounded, digits, na=spacer)
        for k, j in enumerate(statistics):
            texts[j] = cells[k * count : (k + 1) * count]
    for j, column in enumerate(columns):
        cells = texts[j] = texts[j] or format_numbers(column, digits, na=spacer)
        if isnan(sum(column)):
            texts[j] = [cell if x == x else special_text(x, na) for x, cell in zip(column, cells, strict=True)]
    return texts
