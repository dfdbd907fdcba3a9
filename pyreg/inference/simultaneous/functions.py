"""The linear functions to test, from a factor's comparisons, equations or a matrix."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np

from pyreg.base.arguments import did_you_mean, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ComparisonWarning, FormulaError, LimitError, warn
from pyreg.fit.capabilities import HasEstimates
from pyreg.inference.reading.levels import level_coding
from pyreg.language.deparse import deparse
from pyreg.language.parse import parse
from pyreg.language.syntax import Call, Constant, Name, Node
from pyreg.report.values import is_unnamed

MOST_HYPOTHESES = 1000
_ALTERNATIVES = {"=": "two.sided", "==": "two.sided", ">=": "less", "<=": "greater"}


class Functions(NamedTuple):
    """Rows of multiples of the coefficients. Only equations say their own `rhs` and `alternative`."""

    labels: list[str]
    matrix: Floats
    rhs: Floats | None = None
    alternative: str | None = None
    kind: str | None = None
    factors: list[str] | None = None


@dataclass(frozen=True)
class FactorComparisons:
    """The result of `mcp`."""

    by_factor: dict[str, Any]


def mcp(factors: Mapping[str, Any] | None = None, /, **named: Any) -> FactorComparisons:
    """For `glht`, how to compare each factor's levels: "Tukey", "Dunnett", "Sequen", equations or a matrix.

    A dict serves for a name that Python cannot spell, as in `mcp({"factor(cyl)": "Tukey"})`.

    >>> coef(glht(aov("breaks ~ tension", data("warpbreaks")), mcp(tension="Dunnett"))).round(1).to_dict()
    {'M - L': -10.0, 'H - L': -14.7}
    """
    if not isinstance(factors, Mapping | None) or not (factors or named):
        raise ArgumentError('mcp() takes factors by name, as in mcp(group="Tukey")')
    return FactorComparisons({**(factors or {}), **named})


def read_functions(given: Any, fit: HasEstimates) -> Functions:
    names = list(fit.coefficient_names)
    if given is None:
        return Functions(names, np.eye(_within_limit(len(names))))
    if not isinstance(given, FactorComparisons):
        return _spelled_out(given, names, "coefficient")
    parts = {factor: _of_factor(fit, factor, how) for factor, how in given.by_factor.items()}
    labels = [f"{factor}: " * (len(parts) > 1) + label for factor, part in parts.items() for label in part.labels]
    _within_limit(len(labels))
    sides = [np.zeros(len(part.labels)) if part.rhs is None else part.rhs for part in parts.values()]
    alternative = _common({part.alternative for part in parts.values() if part.alternative})
    return Functions(
        labels,
        np.vstack([part.matrix for part in parts.values()]),
        np.concatenate(sides) if alternative else None,
        alternative,
        ", ".join(dict.fromkeys(part.kind or "User-defined" for part in parts.values())),
        [factor for factor, part in parts.items() for _ in part.labels],
    )


def _within_limit(count: int) -> int:
    if count > MOST_HYPOTHESES:
        raise LimitError(f"glht takes up to {MOST_HYPOTHESES:,} hypotheses, not {count:,}; see TukeyHSD or emmeans")
    return count


def _common(alternatives: set[str]) -> str | None:
    if len(alternatives) > 1:
        raise ArgumentError("the hypotheses should all have the same one of =, >= and <=")
    return next(iter(alternatives), None)


def _of_factor(fit: HasEstimates, name: str, how: Any) -> Functions:
    design = fit.design
    own = {
        term[0][0]: (term[0][1], span) for term, span in zip(design.coded, design.spans, strict=True) if not term[1:]
    }
    factors = [label for label in own if label in design.levels]
    label = next((x for x in (name, f"`{name}`", name.replace("_", ".")) if x in factors), None)
    if label is None:
        near = did_you_mean(name, factors) or f"; it has {quoted(factors) or 'none'}"
        raise ArgumentError(f"{name!r} in mcp() is not a factor with a main effect in the model{near}")
    if any(label in term for term in fit.terms.terms if len(term) > 1):
        message = f"{label!r} is in an interaction, so these comparisons hold only where the other columns are zero"
        warn(f"{message}; emmeans() averages over them", ComparisonWarning)
    levels, (by_contrasts, span) = design.levels[label], own[label]
    is_named = isinstance(how, str) and "=" not in how
    found = _pairs(how, levels) if is_named else _spelled_out(how, levels, "level")
    if by_contrasts and np.abs(found.matrix.sum(axis=1)).max() > 1e-8 * np.abs(found.matrix).max():
        raise ArgumentError(f"the weights on the levels of {label!r} should sum to zero in each comparison")
    place = {coefficient: j for j, coefficient in enumerate(fit.coefficient_names)}
    if any(design.names[j] not in place for j in span):
        raise fit.lacks("one coefficient for each column, which mcp() needs")
    matrix = np.zeros((len(found.labels), len(fit.estimates)))
    matrix[:, [place[design.names[j]] for j in span]] = found.matrix @ level_coding(
        design.variables[label], by_contrasts
    )
    return found._replace(matrix=matrix)


def _pairs(how: str, levels: Sequence[str]) -> Functions:
    kind, count = match_option("mcp", how, ("Tukey", "Dunnett", "Sequen")), len(levels)
    _within_limit(count * (count - 1) // 2 if kind == "Tukey" else count - 1)
    pairs = list(combinations(range(count), 2) if kind == "Tukey" else pairwise(range(count)))
    pairs = [(0, j) for _, j in pairs] if kind == "Dunnett" else pairs
    unit = np.eye(count)
    matrix = np.array([unit[j] - unit[i] for i, j in pairs])
    return Functions([f"{levels[j]} - {levels[i]}" for i, j in pairs], matrix, kind=kind)


def _spelled_out(given: Any, names: Sequence[str], what: str) -> Functions:
    given = [given] if isinstance(given, str) else given
    if np.ndim(np.array(given, dtype=object)) == 1 and len(given) and all(isinstance(each, str) for each in given):
        _within_limit(len(given))
        labels, rows, sides, signs = zip(*(_equation(text, names, what) for text in given), strict=True)
        return Functions(list(labels), np.array(rows), np.array(sides), _common(set(signs)))
    try:
        matrix = np.array(list(given.values()) if isinstance(given, dict) else given, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape[1:] != (len(names),) or not len(matrix) or not np.isfinite(matrix).all():
        raise ArgumentError(f"give equations, or a matrix of numbers with a column for each {what}: {quoted(names)}")
    has_labels = hasattr(given, "columns") and not is_unnamed(given.index)
    shown = given if isinstance(given, dict) else given.index if has_labels else range(1, len(matrix) + 1)
    _within_limit(len(matrix))
    return Functions(list(map(str, shown)), matrix)


def _equation(text: str, names: Sequence[str], what: str) -> tuple[str, Floats, float, str]:
    """The label, multiples, right side and alternative."""
    fault = ArgumentError(f'{text!r} should be linear in the {what}s, with a number on the right, as in "b - a = 0"')
    if not (sides := re.fullmatch(r"(.*[^<>=])(==|>=|<=|=)([^=]+)", text)):
        raise fault
    place = {name.replace("`", ""): j for j, name in enumerate(names)}

    def linear(node: Node, place: dict[str, int]) -> Floats:
        """A multiple of each name, then a constant."""
        row, word = np.zeros(len(names) + 1), deparse(node).replace("`", "")
        if isinstance(node, Constant) and type(node.value) in (int, float):
            row[-1] = node.value
        elif word in place:
            row[place[word]] = 1
        elif isinstance(node, Name):
            near = did_you_mean(word, names) or f"; there are {quoted(names)}"
            raise ArgumentError(f"{word!r} in {text!r} is not a {what}{near}") if place else fault
        elif isinstance(node, Call) and node.function in ("(", "+", "-", "*", "/"):
            row, *others = (linear(arg, place) for arg in node.args)
            if node.function in "(+-":
                return row + sum(others) if node.function != "-" else row - sum(others) if others else -row
            for other in others:
                row, other = (other, row) if node.function == "*" and other[:-1].any() else (row, other)
                if other[:-1].any() or (node.function == "/" and not other[-1]):
                    raise fault
                row = row * other[-1] if node.function == "*" else row / other[-1]
        else:
            raise fault
        return row

    try:
        left, right = parse(sides[1].strip()), parse(sides[3].strip())
    except FormulaError as error:
        raise ArgumentError(f"{text!r} cannot be read; put a name that is not plain in backticks") from error
    row, target = linear(left, place), linear(right, {})[-1]
    if row[-1] or not np.isfinite(row.sum() + target):
        raise fault
    return left.id if isinstance(left, Name) else deparse(left), row[:-1], target, _ALTERNATIVES[sides[2]]
