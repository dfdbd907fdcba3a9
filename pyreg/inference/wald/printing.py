"""Any table of estimates and tests, printed as a summary prints its own."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, checked
from pyreg.base.errors import ArgumentError
from pyreg.report.coefficients import coefficient_lines
from pyreg.report.layout import label_texts
from pyreg.report.numbers import EPSILON
from pyreg.report.settings import shown_digits
from pyreg.report.values import is_unnamed


@checked
def printCoefmat(
    x: Any,
    digits: int | None = None,
    signif_stars: bool | None = None,
    signif_legend: bool = True,
    *,
    cs_ind: Any = None,
    tst_ind: Any = None,
    zap_ind: Any = (),
    P_values: bool | None = None,
    has_Pvalue: bool | None = None,
    eps_Pvalue: float = EPSILON,
    na_print: str = "NA",
) -> None:
    """Print a matrix of estimates, errors, test statistics and p-values, with stars.

    `cs_ind`, `tst_ind` and `zap_ind` number the columns of estimates and errors, of statistics, and of values to round
    to zero. The last column holds p-values if it is the fourth or later and named like "Pr(>|t|)", or if `has_Pvalue`.

    >>> printCoefmat(coef(summary(lm("mpg ~ wt", data("mtcars")))), digits=3, signif_stars=False)
                Estimate Std. Error t value Pr(>|t|)
    (Intercept)   37.285      1.878   19.86  < 2e-16
    wt            -5.344      0.559   -9.56  1.3e-10
    """
    table = pd.DataFrame(x) if np.ndim(x) == 2 else pd.DataFrame()
    if table.empty or any(kind.kind not in "fiu" for kind in table.dtypes):
        raise ArgumentError("x should be a matrix of numbers, such as coef(summary(fit))")
    count, width = table.shape
    rows = [f"[{i + 1},]".rjust(len(f"[{count + 1},]")) for i in range(count)]
    rows = rows if is_unnamed(table.index) else label_texts(table.index)
    names = [f"[,{j + 1}]" for j in range(width)] if is_unnamed(table.columns) else label_texts(table.columns)
    has_Pvalue = width >= 4 and names[-1].startswith(("Pr(", "p-v")) if has_Pvalue is None else has_Pvalue
    if P_values and not has_Pvalue:
        raise ArgumentError("P_values=True needs a last column of p-values; say that it is one with has_Pvalue=True")
    before = width - has_Pvalue

    def places(name: str, given: Any) -> list[int]:
        found = [check_count(name, each) - 1 for each in np.ravel(given).tolist()]
        if max(found, default=-1) >= before:
            raise ArgumentError(f"{name}={given!r} should number columns from 1 to {before}")
        return found

    statistics = places("tst_ind", before if tst_ind is None else tst_ind)
    shown = before if P_values is False else width
    lines = coefficient_lines(
        rows,
        names[:shown],
        table.to_numpy(float)[:, :shown].tolist(),
        digits=shown_digits(2, digits if digits is None else check_count("digits", digits)),
        estimate_columns=range(before - len(statistics)) if cs_ind is None else places("cs_ind", cs_ind),
        statistic_columns=statistics,
        zap_columns=places("zap_ind", zap_ind),
        has_pvalue=shown > before,
        stars=signif_stars,
        legend=signif_legend,
        na=na_print,
        eps=check_positive("eps_Pvalue", eps_Pvalue, or_zero=True),
    )
    print("\n".join(lines))
