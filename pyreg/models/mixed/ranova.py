"""Likelihood ratio tests of a linear mixed model's random terms."""

from math import nan
from typing import Any

import numpy as np
from scipy.special import chdtrc

from pyreg.base.arguments import checked
from pyreg.base.errors import UnsupportedError, withheld_warnings
from pyreg.fit.estimates import LogLik
from pyreg.inference.anova.scope import droppable
from pyreg.language.deparse import deparse
from pyreg.language.terms import Formula, read_formula
from pyreg.models.lm.fit import LinearFit
from pyreg.models.mixed.lmer import LmerFit
from pyreg.report.tables import AnovaTable


@checked
def ranova(model: LmerFit) -> AnovaTable:
    """Drop each random slope in turn, or the term if it has only an intercept, and test by the fit's own criterion.

    A variance of zero is on the boundary, so the p-values are too large, often about twice.

    >>> ranova(lmer("distance ~ age + (age | Subject)", data("Orthodont")))["LRT"].round(2).tolist()
    [nan, 4.37]
    """
    if type(model) is not LmerFit:
        raise UnsupportedError("ranova() takes a fit from lmer(); compare other fits with anova(small, large)")
    model.frame.inputs.need_memory("ranova()")
    texts, found = [f"({deparse(term.node)})" for term in model.random.terms], {"<none>": model.logLik()}
    for place, term in enumerate(model.random.terms):
        others, own = texts[:place] + texts[place + 1 :], term.terms
        for dropped in [":".join(each) for each in droppable(own.terms)]:
            rest = [label for label in own.labels if label != dropped]
            left = " + ".join([*["0"] * (not own.intercept), *rest]) if rest else "1"
            bar = texts[place].rpartition(" | ")[2]
            found[f"{dropped} in {texts[place]}"] = _likelihood(model, [*others, f"({left} | {bar}"])
        if not own.terms:
            found[texts[place]] = _likelihood(model, others)
    counts, values = np.array([[each.df, each] for each in found.values()]).T
    df, ratios = np.append(nan, counts[0] - counts[1:]), np.append(nan, 2 * (values[0] - values[1:]))
    columns = {"npar": counts, "logLik": values, "AIC": 2 * (counts - values), "LRT": ratios, "Df": df}
    columns["Pr(>Chisq)"] = np.where(df > 0, chdtrc(np.maximum(df, 1), ratios.clip(0)), nan)
    written = " + ".join([str(_fixed(model)), *texts])
    heading = ["ANOVA-like table for random-effects: Single term deletions", f"\nModel:\n{written}"]
    return AnovaTable.of(columns, found, heading)


def _fixed(model: Any) -> Formula:
    return model.terms.with_terms(model.terms.terms, model.terms.variables)


def _likelihood(model: Any, bars: list[str]) -> LogLik:
    fixed = _fixed(model)
    formula = Formula(fixed.lhs, read_formula("~ " + " + ".join([deparse(fixed.rhs), *bars])).rhs)
    with withheld_warnings():
        if bars:
            fit = model.refit(formula)
            return LogLik(fit.logLik() if fit.converged else nan, fit.logLik().df, fit.nobs())
        plain = LinearFit(model.frame, model.call)
    likelihood, rows, df = plain.logLik(), plain.nobs(), plain.df_residual
    if not model.reml:
        return likelihood
    full, restricted = (n * (1 + np.log(2 * np.pi * plain.deviance / n)) / 2 for n in (rows, df))
    volume = np.log(np.abs(plain.solution.triangle.diagonal())).sum()
    return LogLik(likelihood + full - restricted - volume, likelihood.df, df)
