"""The rows above and below the coefficients in stargazer's layout."""

from collections.abc import Sequence
from itertools import groupby
from math import copysign, isfinite, isnan
from typing import Any

import pandas as pd

from pyreg.base.arguments import check_count, match_option
from pyreg.base.errors import ArgumentError
from pyreg.fit.call import function_of
from pyreg.fit.capabilities import HasEstimates, HasLikelihood
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.fit.structures.groups import HasRandomEffects
from pyreg.guidance.tables.sheet import Cell, Row
from pyreg.guidance.tables.terms import as_texts, stars_for
from pyreg.models.lm.summary import LinearSummary
from pyreg.report.numbers import round_to

_STATISTICS = {
    "n": Cell("Observations"),
    "rsq": Cell("R", "2"),
    "adj.rsq": Cell("Adjusted R", "2"),
    "ll": Cell("Log Likelihood"),
    "aic": Cell("Akaike Inf. Crit."),
    "bic": Cell("Bayesian Inf. Crit."),
    "ser": Cell("Residual Std. Error"),
    "f": Cell("F Statistic"),
}
_GLM_KINDS = {
    "binomial logit": "logistic",
    "binomial probit": "probit",
    "poisson log": "Poisson",
    "gaussian identity": "normal",
    "Gamma inverse": "gamma",
}
# By the function that made the fit; a name has up to two lines.
_KINDS = {
    "plm": ("panel", "linear"),
    "ivreg": ("instrumental", "variable"),
    "glm_nb": ("negative", "binomial"),
    "rlm": ("robust", "linear"),
    "lmer": ("linear", "mixed-effects"),
    "glmer": ("generalized linear", "mixed-effects"),
    "tobit": ("Tobit", ""),
    "coxph": ("Cox", "prop. hazards"),
}
_EXTRA_DIGITS = 2
_TAKEN_AS_ZERO = 2.0**-26
Texts = str | Sequence[str] | None


def decimal_text(x: float, digits: int) -> str:
    """What would round to zero gets up to two more decimals."""
    if not isfinite(x):
        return "" if isnan(x) else "Inf" if x > 0 else "-Inf"
    places = next((n for n in range(digits, digits + _EXTRA_DIGITS + 1) if round_to(x, n)), None)
    if places is None:
        places = digits + _EXTRA_DIGITS * (abs(x) >= _TAKEN_AS_ZERO)
    return f"{copysign(round_to(x, places), x):,.{places}f}"


def relabelled(names: list[str], labels: Any, argument: str) -> list[str]:
    given = [] if labels is None else [labels] if isinstance(labels, str) else list(labels)
    if len(given) > len(names):
        raise ArgumentError(f"{argument}= has {len(given)} labels for {len(names)} places")
    return [name if j >= len(given) or pd.isna(given[j]) else str(given[j]) for j, name in enumerate(names)]


def heading_rows(
    fits: Sequence[HasEstimates],
    caption: str,
    responses: Texts,
    columns: Texts,
    spans: Any,
    shows_responses: bool,
    shows_kinds: bool | None,
    shows_numbers: bool | None,
) -> dict[str, Row]:
    """The rows under the names of their roles, which the layout needs."""
    runs = [(name, len(list(run))) for name, run in groupby(str(fit.terms.response) for fit in fits)]
    names = relabelled([name for name, _ in runs], responses, "dep_var_labels")
    rows = {"caption": [Cell(caption, span=len(fits), is_italic=caption == "Dependent variable:")]} if caption else {}
    if shows_responses:
        rows["responses"] = [Cell(name, span=span) for name, (_, span) in zip(names, runs, strict=True)]
    kinds = [(kind, len(list(run))) for (_, kind), run in groupby((fit.terms.response, _kind(fit)) for fit in fits)]
    if len({kind for kind, _ in kinds}) > 1 if shows_kinds is None else shows_kinds:
        rows["kinds"] = [Cell(kind[0], span=span, is_italic=True) for kind, span in kinds]
        if any(kind[1] for kind, _ in kinds):
            rows["more"] = [Cell(kind[1], span=span, is_italic=True) for kind, span in kinds]
    if columns is not None:
        widths = [] if spans is None else [check_count("column_separate", x) for x in pd.Series(spans).tolist()]
        if sum(widths) > len(fits):
            raise ArgumentError(f"column_separate= spans {sum(widths)} columns, but there are {len(fits)} fits")
        widths += [1] * (len(fits) - sum(widths))
        labels = relabelled([""] * len(widths), columns, "column_labels")
        rows["labels"] = [Cell(label, span=width) for label, width in zip(labels, widths, strict=True)]
    if len(fits) > 1 if shows_numbers is None else shows_numbers:
        rows["numbers"] = [Cell(f"({j + 1})") for j in range(len(fits))]
    return {role: [Cell(""), *row] for role, row in rows.items()}


def _kind(fit: HasEstimates) -> tuple[str, str]:
    if isinstance(fit, HasSumsOfSquares):
        return "OLS", ""
    if (function := function_of(fit)) != "glm":
        return _KINDS.get(str(function).replace(".", "_"), (fit.kind, ""))
    link = getattr(getattr(fit, "link", None), "name", None)
    name = _GLM_KINDS.get(f"{fit.family_name} {link}")
    return (name, "") if name else (f"glm: {fit.family_name}", f"link = {link}")


def statistic_rows(
    fits: Sequence[HasEstimates], keep: Texts, omit: Texts, digits: int, cutoffs: Sequence[float], shows_df: bool
) -> list[Row]:
    """Degrees of freedom that several fits share move to the row's title."""

    def chosen(argument: str, given: Texts) -> set[str]:
        names = {match_option(argument, name.lower(), ("all", *_STATISTICS)) for name in as_texts(given)}
        return set(_STATISTICS) if "all" in names else names

    usual = set(_STATISTICS) - (set() if any(isinstance(fit, HasRandomEffects) for fit in fits) else {"bic"})
    shown = (usual if keep is None else chosen("keep_stat", keep)) - chosen("omit_stat", omit)
    found, rows = [_statistics(fit, digits, cutoffs, keep is not None) for fit in fits], list[Row]()
    for name, title in _STATISTICS.items():
        cells, dfs = [own.get(name, Cell("")) for own in found], [own[name].after for own in found if name in own]
        if name in shown and dfs:
            if not shows_df or (len(dfs) > 1 and len(set(dfs)) == 1):
                cells = [cell._replace(after="") for cell in cells]
                title = title._replace(text=title.text + dfs[0] * shows_df)
            rows.append([title, *cells])
    return rows


def _statistics(fit: HasEstimates, digits: int, cutoffs: Sequence[float], is_asked: bool) -> dict[str, Cell]:
    measures, df = fit.measures(), fit.df_residual
    numbers = {"rsq": measures.get("R2"), "adj.rsq": measures.get("adj_R2")}
    if isinstance(fit, HasLikelihood) and "AIC" in measures and not isinstance(fit, HasSumsOfSquares):
        numbers |= {"ll": float(fit.logLik()), "aic": measures["AIC"]}
        numbers["bic"] = measures.get("BIC") if is_asked or isinstance(fit, HasRandomEffects) else None
    cells = {name: Cell(decimal_text(x, digits), is_number=True) for name, x in numbers.items() if x is not None}
    is_panel = function_of(fit) == "plm"
    if "RSE" in measures and "ll" not in numbers and not is_panel:
        cells["ser"] = Cell(decimal_text(measures["RSE"], digits), after=f" (df = {df})")
    if isinstance(fit, HasSumsOfSquares) and (f := (summary := LinearSummary(fit)).fstatistic) is not None:
        stars, value = stars_for(summary.f_pvalue, cutoffs), decimal_text(f.iloc[0], digits)
        cells["f"] = Cell(value, stars, after=value and f" (df = {f.iloc[1]:.0f}; {df})")
    elif is_panel and (test := fit.summary().fstatistic) is not None:
        dfs = "; ".join(f"{x:.0f}" for x in test.parameter)
        after = f" (df = {dfs})" * (len(test.parameter) > 1)
        cells["f"] = Cell(decimal_text(test.statistic.iloc[0], digits), stars_for(test.p_value, cutoffs), after=after)
    return cells | {"n": Cell(f"{fit.nobs():,}")}
