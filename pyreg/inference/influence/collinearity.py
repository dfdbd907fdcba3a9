"""Columns that nearly, or exactly, repeat what other columns say."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from math import floor
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataWarning, FitError, warn
from pyreg.base.labels import label_index
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasInfluence
from pyreg.inference.requirements import need_influence
from pyreg.language.syntax import variable_names
from pyreg.numerics.least_squares import MOST_INFLATION, Solution, unshift, upper_triangle
from pyreg.report.base import Report
from pyreg.report.layout import matrix_lines
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RFrame, RMatrix

_COLUMNS = ["GVIF", "Df", "GVIF^(1/(2*Df))"]
_NO_NAMES = "--  "
Inflation = Callable[[Sequence[int]], tuple[float, int, float]]


@checked
def vif(mod: Model, type: str = "terms") -> Any:
    """Variance inflation factors; a table of generalised ones (Fox and Monette, 1992) if a term has several columns.

    With `type="predictor"`, each predictor is taken together with those it interacts with.

    >>> vif(lm("mpg ~ wt + hp + disp", data("mtcars"))).round(2).to_dict()
    {'wt': 4.84, 'hp': 2.74, 'disp': 7.32}
    """
    fit, kind = need(mod, HasEstimates, "vif"), match_option("type", type, ("terms", "predictor"))
    labels, start = fit.terms.labels, int(fit.design.intercept)
    if len(labels) < 2:
        raise FitError(f"vif() compares terms with each other, so it needs at least 2; the model has {len(labels)}")
    inflation = _inflation_of(fit, start)
    if not start:
        warn("the model has no intercept, so its variance inflation factors may mean little", DataWarning)
    spans = [range(span.start - start, span.stop - start) for span in fit.design.spans]
    if kind == "predictor":
        return _by_predictor(fit, inflation, spans)
    rows = np.array([inflation(span) for span in spans])
    if all(len(span) == 1 for span in spans):
        return PrintedSeries(rows[:, 0], index=label_index(labels))
    return RMatrix(rows, index=label_index(labels), columns=label_index(_COLUMNS), copy=False)


def _inflation_of(fit: HasEstimates, start: int) -> Inflation:
    """`term_inflation` for any of the columns from `start` on."""
    names = fit.design.names[start:]
    estimable = set(fit.parameter_names)
    if aliased := [name for name in fit.coefficient_names if name not in estimable]:
        raise FitError(
            f"there are aliased coefficients in the model ({quoted(aliased)}), whose inflation is infinite; "
            "alias(fit) shows what they repeat, so that you can drop them"
        )
    if not estimable.issuperset(names):
        raise fit.lacks("one coefficient for each column, which vif() needs")
    if isinstance(fit, HasInfluence) and fit.covariance_solution().inflation >= MOST_INFLATION:
        return partial(_inflation_from_factor, fit.covariance_solution(), start)
    covariance = fit.unscaled_covariance() if isinstance(fit, HasInfluence) else fit.covariance()
    first = fit.coefficient_names.index(names[0])
    covariance = covariance[first : first + len(names), first : first + len(names)]
    scales = np.sqrt(covariance.diagonal())
    correlation = covariance / scales / scales[:, None]
    return partial(term_inflation, correlation, np.linalg.inv(correlation))


def _inflation_from_factor(solution: Solution, start: int, columns: Sequence[int]) -> tuple[float, int, float]:
    """Inverting a covariance would square the condition number; the factor holds roots of it and of its inverse."""
    places = np.add(columns, start)
    roots = solution.triangle[start:, places], solution.inverse[places].T
    logarithm = 2 * sum(np.log(np.abs(upper_triangle(root).diagonal())).sum() for root in roots)
    return np.exp(logarithm), len(columns), np.exp(logarithm / (2 * len(columns)))


def term_inflation(correlation: Floats, inverse: Floats, columns: Sequence[int]) -> tuple[float, int, float]:
    """The GVIF of some columns, their number, and the factor by which it widens an interval."""
    if len(columns) == 1:
        logarithm = np.log(inverse[columns[0], columns[0]])
    else:
        block = np.ix_(columns, columns)
        logarithm = np.linalg.slogdet(correlation[block])[1] + np.linalg.slogdet(inverse[block])[1]
    return np.exp(logarithm), len(columns), np.exp(logarithm / (2 * len(columns)))


def _by_predictor(fit: HasEstimates, inflation: Inflation, spans: list[range]) -> pd.DataFrame:
    variables = fit.terms.variables
    terms = [[name for label in term for name in variable_names(variables[label])] for term in fit.terms.terms]
    predictors, rows = list(dict.fromkeys(name for term in terms for name in term)), []
    for predictor in predictors:
        related = {name for term in terms if predictor in term for name in term}
        columns = [j for term, span in zip(terms, spans, strict=True) if related.issuperset(term) for j in span]
        partners = ", ".join(name for name in predictors if name in related and name != predictor)
        others = ", ".join(name for name in predictors if name not in related)
        rows.append((*inflation(columns), partners or _NO_NAMES, others or _NO_NAMES))
    return RFrame(rows, index=predictors, columns=[*_COLUMNS, "Interacts With", "Other Predictors"])


class Aliases(Report):
    """`Complete` gives each aliased column as a combination of the others, and is None if there is none."""

    def __init__(self, fit: HasInfluence) -> None:
        self.Model, self._names = fit.formula, fit.parameter_names
        self._aliased: list[str] = []
        if fit.rank < len(fit.estimates):
            self._aliased = [fit.coefficient_names[j] for j in fit.solution.aliased]
            combinations = -unshift(fit.solution.null_directions(), fit.source.shift)[fit.solution.kept]
            self._fractions = [list(map(_as_fraction, column)) for column in combinations.tolist()]

    @property
    def Complete(self) -> pd.DataFrame | None:
        if not self._aliased:
            return None
        values = np.array(self._fractions, dtype=float).T
        return RMatrix(values, index=label_index(self._aliased), columns=label_index(self._names), copy=False)

    def lines(self) -> list[str]:
        lines = ["Model :", *str(self.Model).split("\n"), ""]
        if not self._aliased:
            return lines
        width = max((len(str(x)) for column in self._fractions for x in column), default=0)
        columns = [[str(x).rjust(width) for x in column] for column in self._fractions]
        return [*lines, "Complete :", *matrix_lines(self._aliased, self._names, columns, right=False), ""]


def _as_fraction(x: float) -> Fraction:
    """The continued fraction of `x`, cut where R cuts it: after ten steps, or before a term of 2000."""
    terms = [floor(x)]
    while len(terms) <= 10 and x - terms[-1] > 1 / 2000:
        x = 1 / (x - terms[-1])
        terms.append(floor(x))
    numerator, denominator = 1, 0
    for term in reversed(terms):
        numerator, denominator = term * numerator + denominator, numerator
    return Fraction(numerator, denominator)


@checked
def alias(object: Model) -> Aliases:
    """Why coefficients are NA: each aliased column as a combination of the others.

    >>> alias(lm("mpg ~ wt + I(2 * wt + 1)", data("mtcars"))).Complete
                  (Intercept) wt
    I(2 * wt + 1)           1  2
    """
    return Aliases(need_influence(object, "alias"))
