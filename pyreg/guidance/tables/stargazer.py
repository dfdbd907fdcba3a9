"""Tables of models, or of a frame's summary statistics, in the layout of R's stargazer."""

from collections.abc import Mapping, Sequence
from math import inf, isnan
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_probability, checked, match_option
from pyreg.base.errors import ArgumentError
from pyreg.design.coding import INTERCEPT
from pyreg.fit.capabilities import HasEstimates, HasParts
from pyreg.fit.model import need
from pyreg.fit.structures.absorbed import HasAbsorbedEffects
from pyreg.fit.structures.groups import HasRandomEffects
from pyreg.guidance.tables import terms
from pyreg.guidance.tables.margins import Texts, decimal_text, heading_rows, relabelled, statistic_rows
from pyreg.guidance.tables.ruled import RuledTable
from pyreg.guidance.tables.sheet import Cell, Row, Sheet
from pyreg.guidance.tables.terms import Entry, as_texts, stars_for


@checked
def stargazer(
    *models: Any,
    type: str = "latex",
    title: str = "",
    out: str | PathLike[str] | None = None,
    column_labels: Texts = None,
    column_separate: Any = None,
    covariate_labels: Texts = None,
    dep_var_caption: str = "Dependent variable:",
    dep_var_labels: Texts = None,
    dep_var_labels_include: bool = True,
    se: Sequence[Any] | None = None,
    add_lines: Sequence[Sequence[Any]] = (),
    ci: bool = False,
    ci_level: float = 0.95,
    df: bool = True,
    digits: int = 3,
    header: bool = True,
    intercept_bottom: bool = True,
    keep: Texts = None,
    keep_stat: Texts = None,
    label: str = "",
    model_names: bool | None = None,
    model_numbers: bool | None = None,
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
        others = (column_labels, column_separate, dep_var_labels, se, keep_stat, omit_stat, model_names, model_numbers)
        usual = df and intercept_bottom and dep_var_labels_include and dep_var_caption == "Dependent variable:"
        if any(each is not None for each in others) or add_lines or ci or single_row or no_space or not usual:
            raise ArgumentError("a frame's summary takes only keep=, omit=, covariate_labels=, digits= and titles")
        sections, legend, remarks = _summary_rows(given[0], keep, omit, covariate_labels, digits), [], []
        heading: dict[str, Row] = {}
    else:
        fits = [need(model, HasEstimates, "stargazer") for model in given]
        legend, level = terms.star_cutoffs(star_cutoffs, "star_cutoffs"), check_probability("ci_level", ci_level)
        if se is not None and len(se) > len(fits):
            raise ArgumentError(f"se= should be a list of standard errors, or None, for each of the {len(fits)} fits")
        errors = [*(() if se is None else se), *[None] * len(fits)]
        entries = [_entries(fit, own, level) for fit, own in zip(fits, errors, strict=False)]
        names = sorted(_merged(entries), key=lambda name: intercept_bottom or name != "Constant")
        body: list[Row] = []
        for name, text in _labelled(names, keep, omit, covariate_labels).items():
            if kind == "text" and text == name:
                text = name.replace("^", "")  # as R writes I(x^2) in this type
            above, below = zip(*(_cells(own.get(name), ci, digits, legend) for own in entries), strict=True)
            if single_row:
                body.append([Cell(text), *map(_in_one, above, below)])
            else:
                body += [[Cell(text), *above], [Cell(""), *below], *[[Cell("")] * (len(fits) + 1)] * (not no_space)]
        if any(isinstance(line, str) or len(line) > len(fits) + 1 for line in add_lines):
            raise ArgumentError('add_lines= takes a list of rows, as in [["Fixed effects", "No", "Yes"]]')
        added = [[Cell(text) for text in [*as_texts(line), *[""] * len(fits)][: len(fits) + 1]] for line in add_lines]
        statistics = statistic_rows(fits, keep_stat, omit_stat, digits, legend, df)
        shown = dep_var_labels_include, model_names, model_numbers
        heading = heading_rows(fits, dep_var_caption, dep_var_labels, column_labels, column_separate, *shown)
        sections = [list(heading.values()), body, [*added, *statistics]]
        remarks = terms.covariance_notes([f"({j + 1})" for j in range(len(fits))], fits)
    align = "l" + "c" * (5 if len(sections) == 2 else len(given))
    table = RuledTable(
        Sheet(sections, align, remarks + as_texts(notes), title, label), legend, kind, header, list(heading)
    )
    if out is not None:
        table.save(out)
    return table


def _entries(fit: HasEstimates, errors: Any, level: float) -> dict[str, Entry]:
    """As in R, the limits, and the tests under given errors, are from the normal distribution."""
    if isinstance(fit, HasParts):
        raise fit.lacks("one column of coefficients")
    found = fit.shown_estimates() if isinstance(fit, HasAbsorbedEffects) else fit.wald_estimates()
    if isinstance(fit, HasRandomEffects):
        found = found._replace(df=inf)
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
    return dict(zip(shown, relabelled(shown, labels, "covariate_labels"), strict=True))


def _cells(entry: Entry | None, ci: bool, digits: int, cutoffs: Sequence[float]) -> tuple[Cell, Cell]:
    if entry is None or isnan(entry.estimate):
        return Cell(""), Cell("")
    spread = ", ".join(decimal_text(x, digits) for x in ((entry.low, entry.high) if ci else (entry.error,)))
    return (
        Cell(decimal_text(entry.estimate, digits), stars_for(entry.chance, cutoffs), is_number=True),
        Cell("" if isnan(entry.error) else f"({spread})", is_number=True),
    )


def _in_one(above: Cell, below: Cell) -> Cell:
    return above._replace(after=below.text and f" {below.text}")


def _summary_rows(frame: pd.DataFrame, keep: Texts, omit: Texts, labels: Texts, digits: int) -> list[list[Row]]:
    columns = {
        str(name): column.dropna().astype(float) for name, column in frame.items() if column.dtype.kind in "fiub"
    }
    rows: list[Row] = []
    for name, text in _labelled(list(columns), keep, omit, labels).items():
        x = columns[name]
        ends = [
            f"{end:,.0f}" if len(x) and not (x % 1).any() else decimal_text(end, digits) for end in (x.min(), x.max())
        ]
        texts = [f"{len(x):,}", decimal_text(x.mean(), digits), decimal_text(x.std(), digits), *ends]
        rows.append([Cell(text), *(Cell(each, is_number=True) for each in texts)])
    return [[list(map(Cell, ("Statistic", "N", "Mean", "St. Dev.", "Min", "Max")))], rows]
