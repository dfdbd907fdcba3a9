"""Tables of models, or of a frame's summary statistics, in the layout of R's stargazer."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from math import copysign, inf, isfinite, isnan
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_probability, checked, match_option
from pyreg.base.errors import ArgumentError
from pyreg.design.coding import INTERCEPT
from pyreg.fit.call import function_of
from pyreg.fit.capabilities import HasEstimates, HasLikelihood, HasParts
from pyreg.fit.model import need
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.fit.structures.absorbed import HasAbsorbedEffects
from pyreg.guidance.tables import terms
from pyreg.guidance.tables.ruled import RuledTable
from pyreg.guidance.tables.sheet import Cell, Row, Sheet
from pyreg.guidance.tables.terms import Entry, as_texts, stars_for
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
_KINDS = {
    "binomial logit": "logistic",
    "binomial probit": "probit",
    "poisson log": "Poisson",
    "gaussian identity": "normal",
}
_EXTRA_DIGITS = 2
_TAKEN_AS_ZERO = 2.0**-26
Texts = str | Sequence[str] | None


@checked
def stargazer(
    *models: Any,
    type: str = "latex",
    title: str = "",
    out: str | PathLike[str] | None = None,
    column_labels: Texts = None,
    covariate_labels: Texts = None,
    dep_var_labels: Texts = None,
    se: Sequence[Any] | None = None,
    add_lines: Sequence[Sequence[Any]] = (),
    ci: bool = False,
    ci_level: float = 0.95,
    digits: int = 3,
    header: bool = True,
    keep: Texts = None,
    keep_stat: Texts = None,
    label: str = "",
    no_space: bool = False,
    notes: Texts = None,
    omit: Texts = None,
    omit_stat: Texts = None,
    single_row: bool = False,
    star_cutoffs: Sequence[float] = (0.1, 0.05, 0.01),
) -> RuledTable:
    """Fits side by side, or the summary statistics of one frame, as "latex", "text" or "html".

    `keep` and `omit` are regular expressions for coefficients. `keep_stat` and `omit_stat` choose among "n", "rsq",
    "adj.rsq", "ll", "aic", "bic", "ser" and "f". `se` has standard errors, or None, for each fit; `robust(fit)` is
    simpler. `out` also writes a file: .tex, .txt, .html or .docx.

    >>> print(stargazer(lm("mpg ~ wt", data("mtcars")), type="text").lines()[6].split())
    ['wt', '-5.344***']
    """
    kind, digits = match_option("type", type, ("latex", "text", "html")), check_count("digits", digits, 0)
    given = list(models[0]) if len(models) == 1 and isinstance(models[0], list | tuple | pd.Series) else list(models)
    if not given or digits > 15:
        raise ArgumentError("stargazer() needs at least one fit, or a frame, and at most 15 digits")
    if len(given) == 1 and isinstance(given[0], pd.DataFrame):
        others = (column_labels, dep_var_labels, se, keep_stat, omit_stat)
        if any(each is not None for each in others) or add_lines or ci or single_row or no_space:
            raise ArgumentError("a frame's summary takes only keep=, omit=, covariate_labels=, digits= and titles")
        sections, legend, remarks = _summary_rows(given[0], keep, omit, covariate_labels, digits), [], []
    else:
        fits = [need(model, HasEstimates, "stargazer") for model in given]
        legend, level = terms.star_cutoffs(star_cutoffs, "star_cutoffs"), check_probability("ci_level", ci_level)
        if se is not None and len(se) > len(fits):
            raise ArgumentError(f"se= should be a list of standard errors, or None, for each of the {len(fits)} fits")
        errors = [*(() if se is None else se), *[None] * len(fits)]
        entries = [_entries(fit, own, level) for fit, own in zip(fits, errors, strict=False)]
        names = _merged(entries)
        body: list[Row] = []
        for name, text in _labelled(names, keep, omit, covariate_labels).items():
            above, below = zip(*(_cells(own.get(name), ci, digits, legend) for own in entries), strict=True)
            if single_row:
                body.append([Cell(text), *map(_in_one, above, below)])
            else:
                body += [[Cell(text), *above], [Cell(""), *below], *[[Cell("")] * (len(fits) + 1)] * (not no_space)]
        if any(isinstance(line, str) or len(line) > len(fits) + 1 for line in add_lines):
            raise ArgumentError('add_lines= takes a list of rows, as in [["Fixed effects", "No", "Yes"]]')
        added = [[Cell(text) for text in [*as_texts(line), *[""] * len(fits)][: len(fits) + 1]] for line in add_lines]
        statistics = _statistic_rows(fits, keep_stat, omit_stat, digits, legend)
        sections = [_heading(fits, dep_var_labels, column_labels), body, [*added, *statistics]]
        remarks = terms.covariance_notes([f"({j + 1})" for j in range(len(fits))], fits)
    align = "l" + "c" * (sum(cell.span for cell in sections[0][0]) - 1)
    table = RuledTable(Sheet(sections, align, remarks + as_texts(notes), title, label), legend, kind, header)
    if out is not None:
        table.save(out)
    return table


def _number(x: float, digits: int) -> str:
    """What would round to zero gets up to two more decimals."""
    if not isfinite(x):
        return "" if isnan(x) else "Inf" if x > 0 else "-Inf"
    places = next((n for n in range(digits, digits + _EXTRA_DIGITS + 1) if round_to(x, n)), None)
    if places is None:
        places = digits + _EXTRA_DIGITS * (abs(x) >= _TAKEN_AS_ZERO)
    return f"{copysign(round_to(x, places), x):,.{places}f}"


def _entries(fit: HasEstimates, errors: Any, level: float) -> dict[str, Entry]:
    """As in R, the limits, and the tests under given errors, are from the normal distribution."""
    if isinstance(fit, HasParts):
        raise fit.lacks("one column of coefficients")
    found = fit.shown_estimates() if isinstance(fit, HasAbsorbedEffects) else fit.wald_estimates()
    if errors is not None:
        if fit.covariance_note:
            raise ArgumentError("se= would replace the standard errors that robust() gave; use one or the other")
        if isinstance(errors, pd.Series | Mapping) and set(errors.keys()) <= set(found.names):
            errors = pd.Series(errors).reindex(found.names)
        if np.shape(errors) != found.values.shape:
            raise ArgumentError(f"se= needs {len(found.names)} standard errors for the fit of {fit.formula}")
        found = found._replace(standard_errors=np.asarray(errors, dtype=float), df=inf)
    limits = found._replace(df=inf).limits(level).tolist()
    return {
        "Constant" if name == INTERCEPT and "Constant" not in found.names else name: entry._replace(low=low, high=high)
        for (name, entry), (low, high) in zip(terms.entries_of(found, level).items(), limits, strict=True)
    }


def _merged(entries: Sequence[Mapping[str, Entry]]) -> list[str]:
    """A new coefficient goes before the next one that is already there, and the constant last."""
    names = ["Constant"]
    for own in entries:
        known, waiting = set(names), list[str]()
        for name in [*(name for name in own if name != "Constant"), "Constant"]:
            if name not in known:
                waiting.append(name)
            elif waiting:
                place = names.index(name)
                names[place:place], waiting = waiting, []
    return names if any("Constant" in own for own in entries) else names[:-1]


def _labelled(names: list[str], keep: Texts, omit: Texts, labels: Texts) -> dict[str, str]:
    kept = (set(names) if keep is None else terms.matching(names, keep, "keep")) - terms.matching(names, omit, "omit")
    shown = [name for name in names if name in kept]
    return dict(zip(shown, _relabelled(shown, labels, "covariate_labels"), strict=True))


def _relabelled(names: list[str], labels: Any, argument: str) -> list[str]:
    given = [] if labels is None else [labels] if isinstance(labels, str) else list(labels)
    if len(given) > len(names):
        raise ArgumentError(f"{argument}= has {len(given)} labels for {len(names)} places")
    return [name if j >= len(given) or pd.isna(given[j]) else str(given[j]) for j, name in enumerate(names)]


def _cells(entry: Entry | None, ci: bool, digits: int, cutoffs: Sequence[float]) -> tuple[Cell, Cell]:
    if entry is None or isnan(entry.estimate):
        return Cell(""), Cell("")
    spread = ", ".join(_number(x, digits) for x in ((entry.low, entry.high) if ci else (entry.error,)))
    return (
        Cell(_number(entry.estimate, digits), stars_for(entry.chance, cutoffs), is_number=True),
        Cell("" if isnan(entry.error) else f"({spread})", is_number=True),
    )


def _in_one(above: Cell, below: Cell) -> Cell:
    return above._replace(after=below.text and f" {below.text}")


def _heading(fits: Sequence[HasEstimates], responses: Texts, columns: Texts) -> list[Row]:
    runs = [(name, len(list(run))) for name, run in groupby(str(fit.terms.response) for fit in fits)]
    names = _relabelled([name for name, _ in runs], responses, "dep_var_labels")
    rows = [[Cell("Dependent variable:", span=len(fits), is_italic=True)]]
    rows.append([Cell(name, span=span) for name, (_, span) in zip(names, runs, strict=True)])
    kinds = [(fit.terms.response, _kind(fit)) for fit in fits]
    if len({kind for _, kind in kinds}) > 1:
        rows.append([Cell(kind, span=len(list(run)), is_italic=True) for (_, kind), run in groupby(kinds)])
    if columns is not None:
        rows.append(list(map(Cell, _relabelled([""] * len(fits), columns, "column_labels"))))
    if len(fits) > 1:
        rows.append([Cell(f"({j + 1})") for j in range(len(fits))])
    return [[Cell(""), *row] for row in rows]


def _kind(fit: HasEstimates) -> str:
    if isinstance(fit, HasSumsOfSquares):
        return "OLS"
    link = getattr(getattr(fit, "link", None), "name", None)
    return _KINDS.get(f"{fit.family_name} {link}", fit.kind) if function_of(fit) == "glm" else fit.kind


def _statistic_rows(
    fits: Sequence[HasEstimates], keep: Texts, omit: Texts, digits: int, cutoffs: Sequence[float]
) -> list[Row]:
    def chosen(argument: str, given: Texts) -> set[str]:
        names = {match_option(argument, name.lower(), ("all", *_STATISTICS)) for name in as_texts(given)}
        return set(_STATISTICS) if "all" in names else names

    shown = (set(_STATISTICS) - {"bic"} if keep is None else chosen("keep_stat", keep)) - chosen("omit_stat", omit)
    found = [_statistics(fit, digits, cutoffs) for fit in fits]
    return [
        [title, *(own.get(name, Cell("")) for own in found)]
        for name, title in _STATISTICS.items()
        if name in shown and any(name in own for own in found)
    ]


def _statistics(fit: HasEstimates, digits: int, cutoffs: Sequence[float]) -> dict[str, Cell]:
    measures, df = fit.measures(), fit.df_residual
    numbers = {"rsq": measures.get("R2"), "adj.rsq": measures.get("adj_R2")}
    if isinstance(fit, HasLikelihood) and "AIC" in measures and not isinstance(fit, HasSumsOfSquares):
        numbers |= {"ll": float(fit.logLik()), "aic": measures["AIC"], "bic": measures.get("BIC")}
    cells = {name: Cell(_number(x, digits), is_number=True) for name, x in numbers.items() if x is not None}
    if "RSE" in measures and "ll" not in numbers:
        cells["ser"] = Cell(f"{_number(measures['RSE'], digits)} (df = {df})")
    if isinstance(fit, HasSumsOfSquares) and (f := (summary := LinearSummary(fit)).fstatistic) is not None:
        stars, value = stars_for(summary.f_pvalue, cutoffs), _number(f.iloc[0], digits)
        cells["f"] = Cell(value, stars, after=value and f" (df = {f.iloc[1]:.0f}; {df})")
    return cells | {"n": Cell(f"{fit.nobs():,}")}


def _summary_rows(frame: pd.DataFrame, keep: Texts, omit: Texts, labels: Texts, digits: int) -> list[list[Row]]:
    columns = {
        str(name): column.dropna().astype(float) for name, column in frame.items() if column.dtype.kind in "fiub"
    }
    rows: list[Row] = []
    for name, text in _labelled(list(columns), keep, omit, labels).items():
        x = columns[name]
        ends = [f"{end:,.0f}" if len(x) and not (x % 1).any() else _number(end, digits) for end in (x.min(), x.max())]
        texts = [f"{len(x):,}", _number(x.mean(), digits), _number(x.std(), digits), *ends]
        rows.append([Cell(text), *(Cell(each, is_number=True) for each in texts)])
    return [[list(map(Cell, ("Statistic", "N", "Mean", "St. Dev.", "Min", "Max")))], rows]
