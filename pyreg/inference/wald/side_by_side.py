"""car's tables of estimates: beside their confidence limits, and beside those of other models."""

import textwrap
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pyreg.base.arguments import check_count, checked
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.estimates import Parm
from pyreg.fit.model import need
from pyreg.inference.wald.coefficients import coefci
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.layout import matrix_lines
from pyreg.report.numbers import format_numbers, format_pvalues, round_all
from pyreg.report.settings import SETTINGS
from pyreg.report.tables import RMatrix


class _Captioned(RMatrix):
    """A matrix that R prints beneath some lines or, if it has a `text`, prints as that."""

    _metadata = ["caption", "text"]  # noqa: RUF012
    caption: tuple[str, ...] = ()
    text: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        return [*self.caption, *(self.text or super().lines())]


@checked
def Confint(
    object: Any,
    estimate: bool = True,
    parm: Parm = None,
    level: float = 0.95,
    vcov: Any = None,
    exponentiate: bool = False,
) -> pd.DataFrame:
    """`confint` beside the estimates. With `vcov`, a matrix or a function such as `vcovHC`, the limits are Wald's.

    >>> Confint(lm("mpg ~ wt", data("mtcars"))).round(2)
                Estimate 2.5 % 97.5 %
    (Intercept)    37.29 33.45  41.12
    wt             -5.34 -6.49  -4.20
    """
    fit: Any = need(object, HasEstimates, "Confint")
    limits = fit.confint(parm, level) if vcov is None else coefci(fit, parm, level, vcov)
    table = RMatrix(limits)
    if estimate:
        found = fit.wald_estimates()
        table.insert(0, "Estimate", pd.Series(found.values, list(found.names)).reindex(limits.index))
    result = _Captioned(np.exp(table) if exponentiate else table)
    if vcov is not None:
        given = {"object": object, "estimate": estimate, "parm": parm, "level": level, "vcov": vcov}
        result.caption += (f"Standard errors computed by {argument_texts('Confint', given)['vcov']} ",)
    if exponentiate:
        result.caption += ("", "Exponentiated Coefficients and Confidence Bounds")
    return result


@checked
def compareCoefs(
    *models: Any, se: bool = True, zvals: bool = False, pvals: bool = False, print: bool = True, digits: int = 3
) -> pd.DataFrame:
    """Several models' coefficients side by side, with their standard errors, z values and p-values as asked.

    The frame has a column for each of those. It prints as car's table or, with `print=False`, as the matrix it is.

    >>> fit = lm("mpg ~ wt", data("mtcars"))
    >>> compareCoefs(fit, update(fit, ". ~ . + hp")).loc["wt"].round(2).tolist()
    [-5.34, 0.56, -3.88, 0.63]
    """
    if not models:
        raise ArgumentError("compareCoefs() needs at least one fit")
    fits, digits = [need(each, HasEstimates, "compareCoefs") for each in models], check_count("digits", digits)
    found = [fit.wald_estimates() for fit in fits]
    names = list(dict.fromkeys(name for each in found for name in each.names))
    values = np.full((4, len(names), len(fits)), nan)
    for j, each in enumerate(found):
        values[:2, [names.index(name) for name in each.names], j] = each.values, each.standard_errors
    with np.errstate(all="ignore"):
        values[2] = values[0] / values[1]
    values[3] = 2 * ndtr(-np.abs(values[2]))
    kinds = {k: kind for k, kind in enumerate(("Model", "SE", "z", "Pr(>|z|)")) if (True, se, zvals, pvals)[k]}
    columns = {f"{kind} {j + 1}": values[k, :, j] for j in range(len(fits)) for k, kind in kinds.items()}
    table = _Captioned(columns, index=names)
    if print:
        rows: list[tuple[str, list[str]]] = []
        z = format_numbers(round_all(values[2].ravel().tolist(), 2), na="")
        p = format_pvalues(values[3].ravel().tolist(), max(digits - 1, 1), na="")
        for i, name in enumerate(names):
            pair = _together(values[: 1 + se, i].ravel().tolist(), digits)
            own = slice(i * len(fits), (i + 1) * len(fits))
            texts = [pair[: len(fits)], pair[len(fits) :], z[own], p[own]]
            texts[0] = [
                "aliased" if name in each.names and np.isnan(value) else text
                for each, value, text in zip(found, values[0, i], texts[0], strict=True)
            ]
            rows += [(kind if k else name, texts[k]) for k, kind in kinds.items()]
            rows += [("", [""] * len(fits))] * (len(kinds) > 1)
        labels, cells = zip(*rows, strict=True)
        calls = [f"{j + 1}: " * (len(fits) > 1) + " ".join(repr(fit.call).split()) for j, fit in enumerate(fits)]
        table.caption = ("Calls:", *(line for call in calls for line in _wrapped(call)), "")
        titles = [f"Model {j + 1}" for j in range(len(fits))]
        table.text = tuple(matrix_lines(labels, titles, list(zip(*cells, strict=True))))
    return table


def _together(numbers: list[float], digits: int) -> list[str]:
    """Estimates and errors, rounded as in a summary's table."""
    options: Any = {"estimate_columns": [0], "statistic_columns": [], "has_pvalue": False, "na": ""}
    return list(coefficient_cells(numbers, [""], [[x] for x in numbers], digits=digits, **options).columns[0])


def _wrapped(call: str) -> list[str]:
    if len(call) <= SETTINGS.width - 4:
        return [call]
    first, *rest = textwrap.wrap(call, max(SETTINGS.width - 5, 1), break_long_words=False, break_on_hyphens=False)
    return [first, *("  " + line for line in rest)]
