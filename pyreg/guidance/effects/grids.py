"""What a model predicts as one predictor changes and the others stay at typical values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, checked, did_you_mean, match_option, quoted
from pyreg.base.errors import ArgumentError, LimitError, UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.fit.capabilities import HasParts
from pyreg.fit.grid import grid, is_discrete, predictors, span
from pyreg.fit.model import FormulaModel, Model
from pyreg.guidance.effects.bands import Bands, bands_of
from pyreg.guidance.prose import listed
from pyreg.guidance.variables import quietly
from pyreg.language.builtin import clock_key
from pyreg.language.syntax import Name, variable_names
from pyreg.plots import style
from pyreg.plots.panels.validation import EffectCurve, draw_curves, draw_levels
from pyreg.report.layout import Cells, frame_cells, wrap_text
from pyreg.report.numbers import format_number, signif
from pyreg.report.tables import PrintedFrame
from pyreg.validation.rows import check_model, response_of
from pyreg.values.convert import strings_of, to_value
from pyreg.values.times import DAY

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_INTERVALS = ("confidence", "prediction", "none")
_MOST_ROWS, _MOST_PANELS, _MOST_CURVES = 10_000_000, 36, len(style.PALETTE)


def predict_grid(
    fit: Model,
    values: Mapping[str, Any] | None = None,
    /,
    *,
    interval: str = "confidence",
    level: float = 0.95,
    **varied: Any,
) -> PredictionGrid:
    """Predictions at every combination of the given values, with the other predictors held at typical ones.

    Name predictors as keywords (`Solar_R` finds `Solar.R`), or in a dict if they are called `level` or `interval`.
    A number is held at its mean, and a factor or 0/1 indicator at its most common value; `.held` lists them.

    `fit`, `lwr` and `upr` are on the scale of the formula's left side: probabilities of the event or counts for a glm,
    but logs for `log(y) ~ x`. More than two classes get a row each. The limits of `nls`, `multinom` and `polr`
    come from the delta method; `glmnet`, `naive_bayes` and `kNN` have none.

    >>> table = predict_grid(lm("mpg ~ wt + hp", data("mtcars")), wt=[2, 3])
    >>> table.fit.round(2).tolist(), table.held
    ([24.81, 20.93], {'hp': 146.6875})
    """
    model = _with_formula("predict_grid", fit)
    known = predictors(model)
    if values is not None and not isinstance(values, Mapping):
        raise ArgumentError("name the predictor that these values are for, as in predict_grid(fit, age=[10, 20])")
    interval, level = _read_options(interval, level, known)
    axes = {_predictor_name(name, known): given for name, given in [*(values or {}).items(), *varied.items()]}
    if len(axes) < len(values or ()) + len(varied):
        raise ArgumentError("a predictor is given twice; give each one's values once")
    axes = {name: _as_axis(name, given) for name, given in axes.items()}
    if np.prod([float(len(axis)) for axis in axes.values()]) > _MOST_ROWS:
        raise LimitError(f"the grid would have more than {_MOST_ROWS:,} rows; give fewer values")
    rows, held = grid(model, axes, known)
    bands = bands_of(fit, rows, interval, level)
    held = _dated(model, held)
    table = _grid_table(rows, list(axes), bands)
    limits = "" if bands.lower is None else f", with {100 * level:g}% {interval} limits"
    table.held, table.notes = held, [f"Predicted {_quantity(fit)}{limits}.", *([_held_text(held)] if held else [])]
    return table


class PredictionGrid(PrintedFrame):
    """A DataFrame of predictions. `held` maps each predictor that does not vary to its value."""

    _metadata = ["held", "notes"]  # noqa: RUF012
    held: Mapping[str, Any] = {}
    notes: Sequence[str] = ()

    def cells(self) -> Cells:
        cells = frame_cells(self)
        cells.notes = [line for note in self.notes for line in wrap_text(note, 80)]
        return cells


@checked
def plot_effects(
    fit: Model,
    which: str | Sequence[str] | None = None,
    by: str | None = None,
    *,
    interval: str = "confidence",
    level: float = 0.95,
    main: str | None = None,
    ax: Any = None,
) -> Figure:
    """A panel for each predictor, or for those in `which`: the predictions of `predict_grid` along it, with a band.

    The panels share one vertical scale, so a steeper curve matters more. `by` draws a curve for each level of
    another predictor, or for each of its quartiles; by default, a panel does so for one that it interacts with.

    >>> figure = plot_effects(lm("mpg ~ poly(hp, 2) + wt * factor(am)", data("mtcars")), by="am")
    """
    model = _with_formula("plot_effects", fit)
    if isinstance(fit, HasParts):
        raise fit.lacks("one curve to draw")
    known = predictors(model)
    interval, level = match_option("interval", interval, _INTERVALS), check_probability("level", level)
    by = None if by is None else _predictor_name(by, known)
    names = _panel_names(model, which, by, known)
    if by is not None and len(fit.classes or ()) > 2:
        raise ArgumentError("the curves already stand for the classes, so by= cannot apply; see predict_grid()")
    spans = {name: span(model, known[name]) for name in names}
    partners = [by or (_partner(model, name, known) if len(fit.classes or ()) <= 2 else None) for name in names]
    splits = [{} if partner is None else {partner: _groups_of(model, known[partner])} for partner in partners]
    grids = [grid(model, {name: spans[name]} | groups, known) for name, groups in zip(names, splits, strict=True)]
    with quietly():
        found = [bands_of(fit, rows, interval, level) for rows, _ in grids]
    panels = style.new_panels(len(names), ax)
    for panel, name, bands, groups in zip(panels, names, found, splits, strict=True):
        curves = _curves(bands, [_value_text(value) for values in groups.values() for value in values])
        if isinstance(spans[name], list):
            handles = draw_levels(panel, [_value_text(value) for value in spans[name]], curves)
        else:
            clock = _calendar(model, name)
            scale = 1 if clock is None else clock.unit / DAY
            handles = draw_curves(panel, spans[name] * scale, curves, known[name].to_numpy() * scale, clock is not None)
        style.set_labels(panel, None, name, _quantity(fit) if ax is not None or _starts_a_row(panel) else None)
        if (panel is panels[0] or (groups and by is None)) and len(curves) > 1:
            style.add_legend(panel, handles, [curve.name for curve in curves], next(iter(groups), response_of(fit)))
    limits = [panel.get_ylim() for panel in panels]
    for panel in panels:
        panel.set_ylim(np.min(limits), np.max(limits))
    if main is not None:
        style.set_heading(panels[0], main)
    elif ax is None and (held := _dated(model, {name: x for _, own in grids for name, x in own.items()})):
        pairs = listed((f"{name} = {_value_text(held[name])}" for name in known if name in held), 8)
        style.set_heading(panels[0], "\n".join(wrap_text(f"Held when not drawn: {pairs}", 45 * min(len(panels), 2))))
    return style.finish(panels[-1])


def _partner(model: Any, name: str, known: Mapping[str, pd.Series]) -> str | None:
    """A predictor that shares a term with this one: a factor of few levels if there is one, or else a number."""
    terms = model.terms
    inside = [[x for label in term for x in variable_names(terms.variables[label])] for term in terms.terms]
    others = [
        x for term, names in zip(terms.terms, inside, strict=True) if len(term) > 1 and name in names for x in names
    ]
    others = [other for other in others if other != name and other in known and not _calendar(model, other)]
    factors = [other for other in others if is_discrete(model, known[other]) or known[other].nunique() <= 3]
    few = [other for other in factors if known[other].nunique() <= _MOST_CURVES]
    return next(iter(few + [other for other in others if other not in factors]), None)


def _dated(model: Any, held: dict[str, Any]) -> dict[str, Any]:
    return held | {name: clock.texts(np.array([held[name]]))[0] for name in held if (clock := _calendar(model, name))}


def _with_formula(verb: str, fit: Model) -> Any:
    """What grids ask of a model, which a penalised fit keeps with its training rows."""
    frame = check_model(verb, fit).frame
    if frame is None:
        raise UnsupportedError(f"{verb}() needs a fit from a formula, not from a matrix")
    return SimpleNamespace(frame=frame, terms=frame.terms)


def _calendar(model: Model, name: str) -> Any:
    """How a predictor's numbers stand for dates; None if they do not."""
    clock = model.frame.learned.get(clock_key(Name(name)))
    return None if clock is None or clock.is_duration else clock


def _read_options(interval: Any, level: Any, known: Mapping[str, Any]) -> tuple[str, float]:
    try:
        return match_option("interval", interval, _INTERVALS), check_probability("level", level)
    except ArgumentError as error:
        if clash := next((name for name in ("level", "interval") if name in known), None):
            raise ArgumentError(f'{error}; for the predictor, write predict_grid(fit, {{"{clash}": ...}})') from None
        raise


def _predictor_name(name: Any, known: Mapping[str, Any]) -> str:
    if isinstance(name, str):
        spellings = {each.replace(".", "_"): each for each in known} | {each: each for each in known}
        if name in spellings:
            return spellings[name]
    near = did_you_mean(str(name), known) or f"; it has {quoted(known) or 'none'}"
    raise ArgumentError(f"{name!r} is not a predictor of the model{near}")


def _as_axis(name: str, given: Any) -> Any:
    values = [given] if pd.api.types.is_scalar(given) else given
    if not isinstance(values, list | tuple | range) and np.ndim(values) != 1:
        raise ArgumentError(f"{name}= should be a value or a list of values, not a {type_name(given)}")
    if not len(values) or (isinstance(values, list | tuple) and not all(map(pd.api.types.is_scalar, values))):
        raise ArgumentError(f"{name}= should be a flat list of one or more values")
    return values


def _grid_table(rows: pd.DataFrame, names: list[str], bands: Bands) -> PredictionGrid:
    count = bands.fit.shape[1]
    results: dict[str, Any] = {} if bands.classes is None else {"class": np.tile(bands.classes, len(rows))}
    limits = {"fit": bands.fit, "lwr": bands.lower, "upr": bands.upper}
    results |= {name: values.ravel() for name, values in limits.items() if values is not None}
    # A predictor that has the name of a result makes way for it.
    columns = {name + "_" * (name in results): rows[name].array.repeat(count) for name in names}
    return PredictionGrid(columns | results, index=pd.RangeIndex(1, len(rows) * count + 1))


def _quantity(fit: Model) -> str:
    response = response_of(fit)
    if fit.classes is not None:
        return f"probability of {response}" + ("" if fit.event is None else f' = "{fit.event}"')
    return f"proportion of {response}" if response.startswith("cbind(") else response


def _value_text(value: Any) -> str:
    if isinstance(value, float):
        return format_number(value, 4)
    return value if isinstance(value, str) else str(strings_of(to_value(value, "a value"))[0])


def _held_text(held: Mapping[str, Any]) -> str:
    pairs = (f"{name} = {_value_text(value)}" for name, value in held.items())
    return f"Held at their mean or most common value: {', '.join(pairs)}."


def _panel_names(model: FormulaModel, which: Any, by: str | None, known: Mapping[str, Any]) -> list[str]:
    if which is None:
        terms = model.terms
        used = {name for label in terms.predictors() for name in variable_names(terms.variables[label])}
        names = [name for name in known if name in used and name != by]
    else:
        names = [_predictor_name(name, known) for name in (which if isinstance(which, list | tuple) else [which])]
    if not names or by in names:
        raise ArgumentError("there is no predictor to draw along" + ("" if by is None else f", apart from by={by!r}"))
    if len(names) > _MOST_PANELS:
        raise LimitError(f"{len(names)} panels are too many to read; choose some, as in which={names[:2]}")
    return names


def _groups_of(model: FormulaModel, values: pd.Series) -> list[Any]:
    if not is_discrete(model, values) and values.nunique() > 3:
        return sorted({signif(value, 4) for value in values.quantile([0.25, 0.5, 0.75])})
    levels = values.dropna().drop_duplicates().sort_values().tolist()
    if len(levels) > _MOST_CURVES:
        raise LimitError(f"by={values.name!r} has {len(levels)} levels, but only {_MOST_CURVES} can be told apart")
    return levels


def _curves(bands: Bands, groups: Sequence[str]) -> list[EffectCurve]:
    """One for each class, or for each group, whose rows follow one another."""
    names = bands.classes or groups or [""]
    arrays = (bands.fit, bands.lower, bands.upper)
    parts: list[Any] = [None if x is None else x.T.reshape(len(names), -1) for x in arrays]
    return [EffectCurve(name, *(None if x is None else x[j] for x in parts)) for j, name in enumerate(names)]  # type: ignore[arg-type]


def _starts_a_row(panel: Any) -> bool:
    return bool(panel.get_subplotspec().is_first_col())
