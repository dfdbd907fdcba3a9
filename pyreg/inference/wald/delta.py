"""The standard error of any function of the coefficients, as in car."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, did_you_mean, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FitError
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.estimates import Estimates, delta_method
from pyreg.fit.model import need
from pyreg.inference.intervals.limits import interval_labels
from pyreg.inference.sandwich.chosen import chosen_covariance
from pyreg.language.deparse import deparse
from pyreg.language.environment import Environment
from pyreg.language.evaluate import evaluate
from pyreg.language.parse import parse
from pyreg.language.syntax import variable_names
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.layout import Cells, frame_cells, label_texts
from pyreg.report.tables import PrintedFrame
from pyreg.values.convert import as_numbers


class DeltaTable(PrintedFrame):
    """The result of `deltaMethod`."""

    _metadata = ["note"]  # noqa: RUF012
    note: str | None = None

    def cells(self) -> Cells:
        if self.shape[1] not in (4, 7):
            return frame_cells(self)
        is_test = self.shape[1] == 7
        cells = coefficient_cells(
            label_texts(self.index),
            self.columns.tolist(),
            self.to_numpy().tolist(),
            digits=5,
            estimate_columns=range(5 if is_test else 3),
            statistic_columns=(5 if is_test else 3,),
            has_pvalue=is_test,
        )
        return Cells(cells.row_names, cells.column_names, cells.columns, [*cells.notes, *filter(None, [self.note])])


@checked
def deltaMethod(
    object: Any,
    g: str,
    vcov: Any = None,
    parameterNames: Sequence[str] | None = None,
    *,
    func: str | None = None,
    constants: Mapping[str, float] | None = None,
    level: float = 0.95,
    rhs: float | None = None,
) -> DeltaTable:
    """Estimate `g`, R code in the coefficients' names, with a standard error, an interval and a test against `rhs`.

    The intercept is `Intercept`, and a name such as `I(x^2)` goes in backticks; or `parameterNames` renames them all.
    `func` labels the row. `object` is a fit, or named estimates with their `vcov`.

    >>> deltaMethod(lm("mpg ~ wt + hp", data("mtcars")), "wt / hp")["SE"].round(1).tolist()
    [50.1]
    """
    names, best, covariance = _estimates_of(object, vcov)
    if parameterNames is not None and len(set(parameterNames)) != len(names):
        raise ArgumentError(f"parameterNames= needs a different name for each of {quoted(names)}")
    if not isinstance(g, str):
        raise ArgumentError('g should be R code in quotes, such as "wt / hp"')
    names = [name.replace("(Intercept)", "Intercept") for name in (names if parameterNames is None else parameterNames)]
    g = re.sub(r"(?<![\w.])\(Intercept\)", "Intercept", g)
    node, fixed = parse(g), {"pi": np.pi, **(constants or {})}
    for name in variable_names(node):
        if name not in names and name not in fixed:
            raise ArgumentError(f"{name!r} is not a coefficient{did_you_mean(name, names) or ': ' + quoted(names)}")
    used = [names.index(name) for name in variable_names(node) if name in names]
    if not used or np.isnan(best[used]).any():
        raise FitError(f"{g!r} should involve some coefficients, and none that is aliased")

    def function(values: Floats) -> Floats:
        known = fixed | {names[j]: float(value) for j, value in zip(used, values, strict=True)}
        return as_numbers(evaluate(node, Environment(known.__getitem__)), g)

    values, slopes = delta_method(function, best[used], covariance[np.ix_(used, used)])
    if values.shape != (1,) or not np.isfinite(values[0]):
        raise FitError(f"{g!r} should be one finite number at the estimates")
    found = Estimates([func or deparse(node)], values, np.linalg.norm(slopes, axis=-1))
    limits = found.limits(level)[0]
    row = {"Estimate": values[0], "SE": found.standard_errors[0]} | dict(
        zip(interval_labels(level), limits, strict=True)
    )
    if rhs is not None:
        if not isinstance(rhs, int | float):
            raise ArgumentError(f"rhs={rhs!r} should be one number")
        z, p = found._replace(values=values - rhs).tests()[1][0, 2:]
        row |= {"Hypothesis": float(rhs), "z value": z, "Pr(>|z|)": p}
    table = DeltaTable(row, index=found.names)
    table.note = getattr(object, "covariance_note", None) if vcov is None else None
    return table


def _estimates_of(object: Any, vcov: Any) -> tuple[list[str], Floats, Floats]:
    if not isinstance(object, Mapping | pd.Series):
        fit = need(object, HasEstimates, "deltaMethod")
        return fit.coefficient_names, fit.estimates, chosen_covariance(fit, vcov)
    values = pd.Series(object, dtype=float)
    if isinstance(vcov, pd.DataFrame) and set(values.index) <= set(vcov.index) & set(vcov.columns):
        vcov = vcov.loc[values.index, values.index]
    if np.shape(vcov) != (len(values), len(values)):
        raise ArgumentError(f"{len(values)} named estimates need their covariance, a square matrix, as vcov=")
    return label_texts(values.index), values.to_numpy(), np.asarray(vcov, dtype=float)
