"""`drop1` and `add1` under MASS's names and headings."""

from typing import Any

from pyreg.base.arguments import checked
from pyreg.fit.model import Model
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.inference.anova.term_changes import add1, drop1
from pyreg.report.tables import AnovaTable


@checked
def dropterm(
    object: Model, scope: Any = None, scale: float = 0, test: str = "none", k: float = 2, sorted: bool = False
) -> AnovaTable:
    """The table of `drop1`, in order of AIC if `sorted`.

    >>> dropterm(lm("mpg ~ wt + hp", data("mtcars")), sorted=True).index.tolist()
    ['<none>', 'hp', 'wt']
    """
    return _as_mass(object, drop1(object, scope, scale, test=test, k=k), sorted)


@checked
def addterm(
    object: Model, scope: Any, scale: float = 0, test: str = "none", k: float = 2, sorted: bool = False
) -> AnovaTable:
    """The table of `add1`, in order of AIC if `sorted`.

    >>> addterm(lm("mpg ~ wt", data("mtcars")), "~ . + hp", sorted=True).index.tolist()
    ['hp', '<none>']
    """
    return _as_mass(object, add1(object, scope, scale, test, k=k), sorted)


def _as_mass(fit: Model, table: Any, by_aic: bool) -> AnovaTable:
    if hasattr(fit, "theta") or not isinstance(table, AnovaTable):
        raise fit.lacks("MASS's table of single changes; use drop1(), add1() or stepAIC()")
    names = {"Pr(>F)": "Pr(F)", "Pr(>Chi)": "Pr(Chi)"}
    if isinstance(fit, HasSumsOfSquares):
        names["F value"] = "F Value"
    rows = table.sort_values("AIC" if "AIC" in table else table.columns[-1], kind="stable") if by_aic else table
    return AnovaTable.of({names.get(name, name): rows[name].to_numpy() for name in rows}, rows.index, table.heading)
