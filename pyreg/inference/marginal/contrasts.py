"""Families of contrasts among marginal means, and the adjustment of their tests and intervals for multiplicity."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import gcd, inf, lcm, sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from pyreg.base.arguments import match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, LimitError
from pyreg.distributions.adjust import METHODS, adjusted
from pyreg.distributions.tukey import ptukey, qtukey
from pyreg.fit.estimates import wald_quantile
from pyreg.report.numbers import number_text

ADJUSTMENTS = ("tukey", "sidak", *METHODS)
_FAMILIES = ("eff", "pairwise", "revpairwise", "poly", "consec", "trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk")
_DEGREES = ("linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6")
_MOST_PAIRED = 300
# Of a grid's model matrix, or of a family's coefficients.
MOST_CELLS = 50_000_000


class Contrasts(NamedTuple):
    """Rows of coefficients. `adjust` is the family's default, or None where R's is not available."""

    names: list[str]
    matrix: Floats
    adjust: str | None
    is_pairwise: bool = False


def level_text(level: Any) -> str:
    if isinstance(level, bool | np.bool_):
        return "TRUE" if level else "FALSE"
    return number_text(float(level)) if isinstance(level, int | float) else str(level)


def cell_names(labels: pd.DataFrame) -> list[str]:
    """A name for each row; levels that are numbers follow their variable's name."""
    columns = []
    for name in labels:
        texts = list(map(level_text, labels[name].tolist()))
        are_numbers = all(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) for text in texts)
        columns.append([f"{name}{text}" for text in texts] if are_numbers else texts)
    return list(map(" ".join, zip(*columns, strict=True)))


def contrast_family(method: Any, cells: list[str], ref: str | None) -> Contrasts:
    count = len(cells)
    kind = None if isinstance(method, Mapping) else match_option("method", method, _FAMILIES)
    if ref is not None and (kind != "trt.vs.ctrl" or ref not in cells):
        raise ArgumentError(f'ref= goes with method="trt.vs.ctrl", and names one of {quoted(cells)}')
    if kind is None:
        return _given(method, cells)
    if count < 2:
        raise ArgumentError("there is only one mean in each group, so nothing to contrast; give values with at=")
    if kind != "poly" and count**2 > MOST_CELLS:
        raise LimitError(f"{count:,} means are too many to contrast; split them with by=, or choose with at=")
    names = [f"({cell})" if re.search(r"[-+*/]", cell) else cell for cell in cells]
    if kind == "eff":
        return Contrasts([f"{name} effect" for name in names], np.eye(count) - 1 / count, "fdr")
    if kind == "poly":
        matrix = _whole_polynomials(count)
        return Contrasts(list(_DEGREES[: len(matrix)]), matrix, "none")
    is_pairwise = kind.endswith("pairwise")
    if is_pairwise and count > _MOST_PAIRED:
        raise LimitError(f"{count:,} means are too many to compare in pairs; split them with by=, or choose with at=")
    control = count - 1 if kind == "trt.vs.ctrlk" else 0 if ref is None else cells.index(ref)
    if is_pairwise:
        first, second = np.triu_indices(count, 1) if kind == "pairwise" else np.tril_indices(count, -1)
    else:
        first = np.delete(np.arange(count), control)
        second = first - 1 if kind == "consec" else np.full(count - 1, control)
    labels = [f"{names[i]} - {names[j]}" for i, j in zip(first.tolist(), second.tolist(), strict=True)]
    default = "tukey" if is_pairwise else "none" if count == 2 else None
    return Contrasts(labels, np.eye(count)[first] - np.eye(count)[second], default, is_pairwise)


def interaction_family(methods: Any, cells: pd.DataFrame, ref: str | None) -> tuple[Contrasts, dict[str, list[str]]]:
    """The products of a family for each factor, the first varying fastest; and a column of names for each factor."""
    methods = [methods] if isinstance(methods, str) else methods
    if ref is not None or not isinstance(methods, Sequence) or len(methods) not in (1, cells.shape[1]) or cells.empty:
        raise ArgumentError(f"interaction= takes one method, or one for each of {quoted(cells)}, and no ref=")
    matrix, titles = np.ones((1, len(cells))), dict[str, list[str]]()
    for name, method in zip(cells, list(methods) * cells.shape[1], strict=False):
        codes, levels = pd.factorize(cells[name])
        family = contrast_family(method, list(map(level_text, levels.tolist())), None)
        if matrix.size * len(family.names) > MOST_CELLS:
            raise LimitError("these interaction contrasts are too many; choose levels with at=")
        titles = {title: names * len(family.names) for title, names in titles.items()}
        kind = match_option("method", method, _FAMILIES) if isinstance(method, str) else "custom"
        titles[f"{name}_{kind}"] = np.repeat(family.names, len(matrix)).tolist()
        matrix = (family.matrix[:, None, codes] * matrix).reshape(-1, len(cells))
    return Contrasts(next(iter(titles.values())), matrix, "none"), titles


def _given(method: Mapping[str, Sequence[float]], cells: list[str]) -> Contrasts:
    for name, row in method.items():
        numbers = pd.to_numeric(np.ravel(row), errors="coerce").astype(float)
        if len(numbers) != len(cells) or not np.isfinite(numbers).all():
            raise ArgumentError(f"the contrast {name!r} needs {len(cells)} numbers, for {quoted(cells)}")
    if not method:
        raise ArgumentError('method= is empty; give contrasts as in {"a - b": [1, -1, 0]}')
    return Contrasts(list(map(str, method)), np.array(list(map(np.ravel, method.values())), dtype=float), "none")


def _whole_polynomials(count: int) -> Floats:
    """Orthogonal polynomials on even steps, in the smallest whole numbers, from their three-term recurrence."""
    x = np.array([Fraction(2 * i + 1 - count, 2) for i in range(count)])
    before, current, rows = x * 0 + 1, x, []
    for _ in range(min(count - 1, len(_DEGREES))):
        whole = [int(value) for value in current * lcm(*(value.denominator for value in current))]
        rows.append([value // gcd(*whole) for value in whole])
        before, current = current, x * current - before * (current @ current) / (before @ before)
    return np.array(rows, dtype=float)


def family_size(pairs: int) -> float:
    """How many means make this many pairs."""
    return (1 + sqrt(1 + 8 * pairs)) / 2


def adjusted_pvalues(ratios: Floats, df: float, adjust: str) -> Floats:
    """Two-sided p-values for one family, which leaves out the missing."""
    count = int(np.count_nonzero(ratios == ratios))
    if adjust == "tukey" and count > 1:
        return np.asarray(ptukey(sqrt(2) * np.abs(ratios), family_size(count), df, lower_tail=False))
    pvalues = 2 * (ndtr(-np.abs(ratios)) if df == inf else stdtr(df, -np.abs(ratios)))
    if adjust == "sidak":
        return 1 - (1 - pvalues) ** count
    return pvalues if adjust == "tukey" or count < 2 else adjusted(pvalues, adjust)


def critical_ratio(level: float, df: float, adjust: str, count: int) -> float:
    """How many standard errors make half an interval; `adjust` is "tukey", "sidak", "bonferroni" or "none"."""
    if adjust == "none" or count < 2:
        return wald_quantile(level, df)
    if adjust == "tukey":
        return float(qtukey(level, family_size(count), df)) / sqrt(2)
    return wald_quantile(level ** (1 / count) if adjust == "sidak" else 1 - (1 - level) / count, df)
