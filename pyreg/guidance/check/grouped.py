"""What can be checked of a mixed model, from its conditional residuals and its random effects."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import chdtrc, stdtr

from pyreg.base.arrays import Floats
from pyreg.guidance.check.findings import NOTE, OK, PROBLEM, UNTESTED, Finding, judge
from pyreg.plots.style import guide_line, scatter, set_labels

_FEW_GROUPS = 5


def mixed_findings(fit: Any, name: str) -> list[Finding]:
    if not fit.converged:
        return [
            Finding(
                "convergence", PROBLEM, "The fit did not converge.", "Simplify the random effects.", f"VarCorr({name})"
            )
        ]
    used = fit.weights_or_ones() > 0
    errors, means = (x.to_numpy()[used] for x in (fit.residuals_of("pearson", False), fit.fitted_of(False)))
    found = [_structure(fit), _groups(fit)]
    if fit.family is None:
        found.append(_spread(errors, means))
    elif fit.classes is None:
        found.append(_overdispersion(errors, fit.df_residual))
    lines = (f"VarCorr({name})", f"ngrps({name})", f"plot({name})")
    found = [x if x.verdict in (OK, UNTESTED) else replace(x, try_next=y) for x, y in zip(found, lines, strict=False)]
    return [*found, Finding("linearity", UNTESTED, "See plot(fit), and test a spline with anova().")]


def _structure(fit: Any) -> Finding:
    if terms := fit.singular_terms(1e-4):
        evidence = f"In {' and '.join(terms)} a variance is zero or a correlation is perfect."
        return Finding("random effects", NOTE, evidence, "Drop a random slope, or its correlation with ||.")
    return Finding("random effects", OK, "No variance is on its boundary.")


def _groups(fit: Any) -> Finding:
    name, count = min(fit.group_counts.items(), key=lambda item: item[1])
    if count < _FEW_GROUPS:
        advice = "So few levels say little about a variance; consider making it a fixed term."
        return Finding("groups", NOTE, f"{name} has only {count} levels.", advice, size=count)
    return Finding("groups", OK, f"Each grouping factor has at least {count:,} levels.", size=count)


def _spread(errors: Floats, means: Floats) -> Finding:
    from scipy.stats import rankdata

    low, high = np.quantile(means, [1 / 3, 2 / 3])
    if not high - low > 1e-10 * np.abs(means).max():
        return Finding("constant variance", UNTESTED, "The fitted values hardly vary.")
    r, df = np.corrcoef(np.abs(errors), rankdata(means))[0, 1], len(errors) - 2
    p_value = float(2 * stdtr(df, -abs(r) * np.sqrt(df / (1 - r * r))))
    ratio = float(np.abs(errors[means >= high]).mean() / np.abs(errors[means <= low]).mean())
    verdict = judge(p_value, abs(np.log(ratio)), np.log(1.5))
    evidence = f"Residuals are {ratio:.2g} times as large in the top third of the fitted values as in the bottom third."
    advice = "Try the log of the response, or weights." * (verdict != OK)
    return Finding("constant variance", verdict, evidence, advice, "", ratio, p_value, partial(_panel, errors, means))


def _panel(errors: Floats, means: Floats, ax: Any) -> None:
    scatter(ax, means, errors)
    guide_line(ax, h=0)
    set_labels(ax, None, "Fitted values", "Pearson residuals")


def _overdispersion(errors: Floats, df: int) -> Finding:
    """Conservative, as the predicted effects take up some of the residuals."""
    if df < 1:
        return Finding("overdispersion", UNTESTED, "There are no residual degrees of freedom.")
    ratio = float(errors @ errors / df)
    verdict = judge(p_value := float(chdtrc(df, ratio * df)), ratio - 1, 0.5)
    advice = "Standard errors are too small; add a random intercept with a level for each row." * (verdict != OK)
    evidence = f"The residuals' variance is {ratio:.2g} times what the family allows."
    return Finding("overdispersion", verdict, evidence, advice, size=ratio, p_value=p_value)
