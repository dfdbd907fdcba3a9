"""The tables in which MASS and nnet compare nested fits."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import nan
from typing import Any, TypeVar

from scipy.special import chdtr

from pyreg.base.arguments import match_option
from pyreg.fit.capabilities import HasLikelihood
from pyreg.fit.comparable import check_alike
from pyreg.language.deparse import deparse
from pyreg.report.rounded import RatioTable

F = TypeVar("F", bound=HasLikelihood)


def ratio_table(
    fits: Sequence[F], test: Any, kind: str, describe: Callable[[F], dict[str, float]], df_name: str = "Df"
) -> RatioTable:
    """Test each fit against the next smaller. `describe` gives a fit's own columns, among them "Resid. df"."""
    if len(fits) == 1:
        raise fits[0].lacks("a sequential anova; compare two fits, as in anova(small, large), or use drop1")
    check_alike(fits)
    rows = sorted(((fit, describe(fit)) for fit in fits), key=lambda row: -row[1]["Resid. df"])
    columns: dict[str, list[Any]] = {"Model": [deparse(fit.formula.rhs) for fit, _ in rows]}
    columns |= {name: [own[name] for _, own in rows] for name in rows[0][1]}
    dfs = [nan, *(small - large for small, large in pairwise(columns["Resid. df"]))]
    ratios = [nan, *(2 * (large.logLik() - small.logLik()) for (small, _), (large, _) in pairwise(rows))]
    columns |= {"Test": ["", *(f"{i} vs {i + 1}" for i in range(1, len(rows)))], df_name: dfs, "LR stat.": ratios}
    if test is not False and (test in (None, True) or match_option("test", test, ("Chisq", "LRT", "none")) != "none"):
        columns["Pr(Chi)"] = [1 - chdtr(df, max(x, 0)) if df > 0 else nan for df, x in zip(dfs, ratios, strict=True)]
    heading = [f"Likelihood ratio tests of {kind}\n", f"Response: {fits[0].terms.response}"]
    return RatioTable.of(columns, range(1, len(rows) + 1), heading)
