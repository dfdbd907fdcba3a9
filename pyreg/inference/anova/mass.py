"""`drop1` and `add1` under MASS's names and headings."""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError, DataError
from pyreg.fit.model import Model
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.inference.anova.term_changes import add1, drop1
from pyreg.language.terms import update_formula
from pyreg.report.tables import AnovaTable


@checked
def dropterm(
    object: Model, scope: Any = None, scale: float = 0, test: str = "none", k: float = 2, sorted: bool = False
) -> AnovaTable:
    """The table of `drop1`, in order of AIC if `sorted`.

    >>> dropterm(lm("mpg ~ wt + hp", data("mtcars")), sorted=True).index.tolist()
    ['<none>', 'hp', 'wt']
    """
    return _as_mass(object, drop1(object, scope, scale, test=test, k=k), sorted, "-", k)


@checked
def addterm(
    object: Model, scope: Any, scale: float = 0, test: str = "none", k: float = 2, sorted: bool = False
) -> AnovaTable:
    """The table of `add1`, in order of AIC if `sorted`.

    >>> addterm(lm("mpg ~ wt", data("mtcars")), "~ . + hp", sorted=True).index.tolist()
    ['hp', '<none>']
    """
    return _as_mass(object, add1(object, scope, scale, test, k=k), sorted, "+", k)


def _as_mass(fit: Model, table: Any, by_aic: bool, sign: str, k: float) -> AnovaTable:
    if not isinstance(table, AnovaTable):
        raise fit.lacks("MASS's table of single changes; use drop1(), add1() or stepAIC()")
    if hasattr(fit, "theta"):
        table = _with_own_thetas(fit, table, sign, k)
    names = {"Pr(>F)": "Pr(F)", "Pr(>Chi)": "Pr(Chi)"}
    if isinstance(fit, HasSumsOfSquares):
        names["F value"] = "F Value"
    rows = table.sort_values("AIC" if "AIC" in table else table.columns[-1], kind="stable") if by_aic else table
    return AnovaTable.of({names.get(name, name): rows[name].to_numpy() for name in rows}, rows.index, table.heading)


def _with_own_thetas(fit: Any, table: AnovaTable, sign: str, k: float) -> AnovaTable:
    """MASS estimates theta again for each model, where `drop1` and `add1` hold it fixed."""
    if {"Pr(>F)", "Rao score"} & set(table):
        raise ArgumentError('a negative binomial fit takes test="Chisq"')
    fits = [fit, *(fit.refit(update_formula(fit.formula, f"~ . {sign} {label}")) for label in table.index[1:])]
    if len({each.nobs() for each in fits}) > 1:
        raise DataError("the added terms have missing values; leave those rows out of the fit first")
    ranks, values = np.array([[each.rank, -2 * each.logLik()] for each in fits]).T
    df, ratios = (np.append(np.nan, np.abs(x[1:] - x[0])) for x in (ranks, values))
    columns = {"Df": df, "AIC": values + k * ranks}
    if "Pr(>Chi)" in table:
        columns |= {"LRT": ratios, "Pr(>Chi)": np.where(df > 0, chdtrc(np.maximum(df, 1), ratios), np.nan)}
    return AnovaTable.of(columns, table.index, table.heading)
