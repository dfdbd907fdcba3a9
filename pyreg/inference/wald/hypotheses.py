"""Tests of linear restrictions on the coefficients, as in car."""

import re
from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, did_you_mean, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.comparable import model_list
from pyreg.fit.estimates import tidy_frame
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.inference.anova.tests import formula_text, nested_test_columns
from pyreg.inference.sandwich.chosen import refuse_aliased, wald_covariance, wald_statistic
from pyreg.report.numbers import number_text
from pyreg.report.tables import AnovaTable

_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_WORD = re.compile(r"[^-+*/=]*")
_BROOM_NAMES = {
    "F": "statistic",
    "Chisq": "statistic",
    "Pr(>F)": "p.value",
    "Pr(>Chisq)": "p.value",
    "Res.Df": "df.residual",
    "RSS": "rss",
    "Df": "df",
    "Sum of Sq": "sumsq",
}


class HypothesisTable(AnovaTable):
    """The result of `linearHypothesis`."""

    _metadata = [*AnovaTable._metadata, "restrictions"]  # noqa: RUF012
    restrictions: dict[str, Any]

    def tidy(self) -> pd.DataFrame:
        """A row for each restriction, whose `estimate` is its left side less its right, beside the joint test."""
        test = {ours: self[theirs].iloc[-1] for theirs, ours in _BROOM_NAMES.items() if theirs in self}
        return tidy_frame(self.restrictions | test)


@checked
def linearHypothesis(
    model: Model,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str | None = None,
    vcov: Any = None,
    white_adjust: bool | str = False,
    singular_ok: bool = False,
) -> AnovaTable:
    """Test restrictions jointly: equations such as `["hp = 0", "2 * wt - qsec = 1"]`, or a matrix and its `rhs`.

    `test` is "F" (the default for lm) or "Chisq". `vcov` is a matrix, or a function such as `vcovHC`. With
    `singular_ok`, a matrix has columns only for the coefficients that are not aliased.

    >>> linearHypothesis(lm("mpg ~ wt + hp", data("mtcars")), "wt = -3")["F"].round(3).tolist()
    [nan, 1.925]
    """
    fit = need(model, HasEstimates, "linearHypothesis")
    test = match_option("test", test or fit.wald_test, ("F", "Chisq"))
    if not singular_ok:
        refuse_aliased(fit, "drop them, or pass singular_ok=True")
    kept = np.flatnonzero(~np.isnan(fit.estimates))
    names = [fit.coefficient_names[j] for j in kept]
    matrix, targets = _restrictions(hypothesis_matrix, rhs, names)
    covariance = wald_covariance(fit, vcov, white_adjust)[kept[:, None], kept]
    gaps, spread = matrix @ fit.estimates[kept] - targets, matrix @ covariance @ matrix.T
    statistic = wald_statistic(gaps, spread)

    count, is_supplied = len(matrix), vcov is not None or white_adjust is not False or bool(fit.covariance_note)
    columns: dict[str, Any] = {"Res.Df": [fit.df_residual + count, fit.df_residual], "Df": [nan, count]}
    if isinstance(fit, HasSumsOfSquares) and not is_supplied:
        rise = statistic * fit.dispersion
        squares = {"RSS": [fit.deviance + rise, fit.deviance], "Df": columns.pop("Df"), "Sum of Sq": [nan, rise]}
        columns |= squares
    columns |= nested_test_columns(test, np.array([nan, statistic]), np.array([nan, count]), fit.df_residual)
    equations = [
        _equation_text(row, target, names) for row, target in zip(matrix.tolist(), targets.tolist(), strict=True)
    ]
    heading = [
        "\nLinear hypothesis test:",
        *equations,
        "",
        model_list(["restricted model", formula_text(fit)]),
        "\nNote: Coefficient covariance matrix supplied.\n" if is_supplied else "",
    ]
    table = HypothesisTable.of(columns, range(1, 3), heading)
    terms = [" ".join(equation.rpartition(" = ")[0].split()) for equation in equations]
    table.restrictions = {
        "term": terms,
        "null.value": targets,
        "estimate": gaps,
        "std.error": np.sqrt(spread.diagonal()),
    }
    return table


def _restrictions(given: Any, rhs: Any, names: list[str]) -> tuple[Floats, Floats]:
    given = [given] if isinstance(given, str) else given
    if np.iterable(given) and not hasattr(given, "columns") and all(isinstance(each, str) for each in given):
        rows = np.array([_read_equation(equation, names) for equation in given]).reshape(-1, len(names) + 1)
        if rhs is not None and any("=" in equation for equation in given):
            raise ArgumentError("give the right-hand sides either in the equations or as rhs=, not both")
        matrix, targets = rows[:, :-1], -rows[:, -1] if rhs is None else _numbers(rhs, "rhs")
    else:
        matrix = np.atleast_2d(_numbers(given, "the hypothesis"))
        targets = np.zeros(len(matrix)) if rhs is None else _numbers(rhs, "rhs")
    if matrix.shape[1:] != (len(names),):
        raise ArgumentError(f"the hypothesis needs a column for each of the {len(names)} coefficients: {quoted(names)}")
    if not len(matrix) or not matrix.any(axis=1).all():
        raise ArgumentError('each restriction must involve a coefficient, as in "wt = 0"')
    if targets.size not in (1, len(matrix)):
        raise ArgumentError(f"rhs= has {targets.size} values, but there are {len(matrix)} restrictions")
    return matrix, targets.ravel() + np.zeros(len(matrix))


def _numbers(given: Any, what: str) -> Floats:
    try:
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        values = np.array(nan)
    if not np.isfinite(values).all():
        raise ArgumentError(f"{what} should be finite numbers, in rows of equal length")
    return values


def _tokens(equation: str, names: Sequence[str]) -> list[str | int | float]:
    """Operators as text, coefficients as their positions, and numbers. A name may itself hold operators."""
    text, tokens = "".join(equation.split()), list[str | int | float]()
    squeezed = sorted((("".join(name.split()), j) for j, name in enumerate(names)), key=lambda pair: -len(pair[0]))
    while text:
        named = (pair for pair in squeezed if text.startswith(pair[0]) and text[len(pair[0]) :][:1] in "+-*/=")
        found: tuple[str, str | int | float] | None = next(named, None)
        if found is None and (number := _NUMBER.match(text)):
            found = number[0], float(number[0])
        if found is None and text[0] in "+-*/=":
            found = text[0], text[0]
        if found is None:
            word = _WORD.findall(text)[0]
            near = did_you_mean(word, names) or f"; it has {quoted(names)}"
            raise ArgumentError(f"{word!r} in the hypothesis {equation!r} is not a coefficient of the model{near}")
        text = text[len(found[0]) :]
        tokens.append(found[1])
    return tokens


def _read_equation(equation: str, names: Sequence[str]) -> Floats:
    """The left side less the right: a multiple of each coefficient, then a constant."""
    tokens = _tokens(equation, names)
    shape = "".join(token if isinstance(token, str) else "b" if isinstance(token, int) else "n" for token in tokens)
    term = r"(?:(?:n(?:[*/]n)*\*?)?b(?:[*/]n)*|n(?:[*/]n)*)"
    side = rf"[-+]*{term}(?:[-+]+{term})*"
    if not re.fullmatch(rf"{side}(?:={side})?", shape) or ("/", 0.0) in _pairs(tokens):
        raise ArgumentError(f'the hypothesis {equation!r} should be a linear equation, such as "2 * a - b = 1"')
    row = np.zeros(len(names) + 1)
    for match in re.finditer(r"[-+]*[^-+=]+", shape):
        part = tokens[match.start() : match.end()]
        multiple = (-1.0) ** (part.count("-") + shape[: match.start()].count("="))
        for before, number in _pairs(part):
            multiple = multiple / number if before == "/" else multiple * number
        row[next((token for token in part if isinstance(token, int)), -1)] += multiple
    return row


def _pairs(tokens: list[str | int | float]) -> list[tuple[object, float]]:
    """Each number, after the token that precedes it."""
    return [(before, token) for before, token in zip([None, *tokens], tokens, strict=False) if isinstance(token, float)]


def _equation_text(row: list[float], target: float, names: list[str]) -> str:
    """With car's spacing."""
    left = ""
    for multiple, name in zip(row, names, strict=True):
        if multiple:
            size = "" if abs(multiple) == 1 else _spaced(abs(multiple)) + " "
            left += (" - " if multiple < 0 else "" if not left else "  + ") + size + name
    return f"{left.lstrip()} = {_spaced(target).lstrip()}"


def _spaced(number: float) -> str:
    return number_text(number + 0.0).replace("-", " - ").replace("+", " + ")
