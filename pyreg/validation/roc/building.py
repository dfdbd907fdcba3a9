"""Building ROC curves, measuring their area and drawing several at once."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arguments import check_positive, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, UnsupportedError, warn
from pyreg.design.frame import evaluate_frame
from pyreg.design.inputs import gather
from pyreg.fit.call import CallLine, argument_spellings
from pyreg.fit.model import Model
from pyreg.fit.regression import HasFamily
from pyreg.language.terms import Formula
from pyreg.plots import style
from pyreg.plots.panels.classifiers import draw_roc, roc_axes
from pyreg.report.numbers import number_text
from pyreg.validation.roc.curve import Auc, Roc
from pyreg.validation.roc.uncertainty import interval_of
from pyreg.values.convert import as_numbers, recode
from pyreg.values.kinds import Factor, Value
from pyreg.values.vectors import as_classes, as_vector, level_code, matched_vectors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_DEFAULTS = {"percent": False, "direction": "auto", "quiet": False, "ci": False, "plot": False}


@checked
def roc(
    response: Any = None,
    predictor: Any = None,
    controls: Any = None,
    cases: Any = None,
    *,
    data: Any = None,
    levels: Sequence[Any] | None = None,
    percent: bool = False,
    direction: str = "auto",
    quiet: bool = False,
    ci: bool = False,
    plot: bool = False,
    **look: Any,
) -> Any:
    """The ROC curve of a numeric predictor of two classes. Rows with a missing value are left out.

    Give a response and a predictor, a formula and its data (several predictors give a dict of curves), or `controls`
    and `cases`. The first of `levels` is the controls. `direction` is "<" if cases score higher and ">" if lower; by
    default the medians decide, so that a predictor that is worse than chance looks better than chance. With
    `plot=True`, further keywords such as `col=` and `print_auc=` go to the curve's `plot`.

    >>> curve = roc("am ~ mpg", data("mtcars"), quiet=True)
    >>> curve.direction, curve.auc
    ('<', Area under the curve: 0.83)
    """
    if look and not plot:
        raise ArgumentError(f"roc() takes {next(iter(look))}= only as an option of plot=True")
    has_formula = isinstance(response, str | Formula)
    given = {"response": response, "predictor": predictor, "controls": controls, "cases": cases, "data": data}
    given |= {"levels": levels, "percent": percent, "direction": direction, "quiet": quiet, "ci": ci, "plot": plot}
    call = CallLine("roc.default", argument_spellings("roc", given, _DEFAULTS))
    options: tuple[Any, ...] = (levels, bool(percent), match_option("direction", direction, ("auto", "<", ">")), quiet)
    if (controls is not None or cases is not None) and not (response is None and predictor is None and levels is None):
        raise ArgumentError("give either response and predictor, or controls and cases")
    if has_formula and (predictor is None or data is None):
        curves = _formula_curves(response, data if predictor is None else predictor, call, options)
    elif data is not None:
        raise ArgumentError("data= goes with a formula, as in roc('outcome ~ score', data=frame)")
    elif controls is None and cases is None:
        names = str(call.arguments["response"]), str(call.arguments["predictor"])
        curves = {"": _curve(*matched_vectors(response=response, predictor=predictor), call, names, *options)}
    else:
        groups = [_scores(name, as_vector(name, given[name])) for name in ("controls", "cases")]
        outcomes = Factor(np.repeat([0, 1], [len(group) for group in groups]), ("0", "1"))
        curves = {"": _curve(outcomes, np.concatenate(groups), call, None, (0, 1), *options[1:])}
    for place, curve in enumerate(curves.values()):
        if ci:
            curve.ci = interval_of(curve)
        if plot:
            look["add"] = place > 0 or look.get("add", False)
            curve.plot(**look)
    return curves if len(curves) > 1 else next(iter(curves.values()))


def as_curve(verb: str, x: Any, predictor: Any = None, **options: Any) -> Roc:
    """A curve as it is, the curve of an area, or the curve that `roc` builds from these arguments."""
    if isinstance(x, Roc | Auc):
        if predictor is not None or options:
            raise ArgumentError(f"{verb}() was given a curve, so {quoted(options or ['predictor'])} cannot apply")
        return x if isinstance(x, Roc) else x.roc
    if predictor is None and not isinstance(x, str | Formula):
        raise UnsupportedError(f"{verb}() takes a curve from roc(), or a response and a predictor")
    curve = roc(x, predictor, **options)
    if not isinstance(curve, Roc):
        raise ArgumentError(f"{verb}() takes one predictor, but the formula has {quoted(curve)}")
    return curve


@checked
def auc(
    roc: Any,
    predictor: Any = None,
    *,
    partial_auc: Any = False,
    partial_auc_focus: str = "specificity",
    partial_auc_correct: bool = False,
    **options: Any,
) -> float:
    """The area under a curve, or under the one that `roc` would build from these arguments; it is a float.

    `partial_auc` gives two specificities, or sensitivities, between which to measure. `partial_auc_correct` rescales
    that part so that chance is 0.5 and perfection 1. Given a binomial glm, it is the plain number for the fitted
    probabilities, as in ModelMetrics.

    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], quiet=True)
    Area under the curve: 0.75
    """
    if isinstance(roc, Model):
        if predictor is not None or options or partial_auc is not False:
            raise ArgumentError("auc() of a fit takes no options; for those, give the response and fitted(fit)")
        return _area_of_fit(roc)
    curve = as_curve("auc", roc, predictor, **options)
    focus = match_option("partial_auc_focus", partial_auc_focus, ("specificity", "sensitivity"))
    if partial_auc is False:
        return curve.auc
    bounds = np.sort(as_numbers(as_vector("partial_auc", partial_auc), "partial_auc")) / curve.whole
    if len(bounds) != 2 or not 0 <= bounds[0] < bounds[1] <= 1:
        raise ArgumentError(f"partial_auc={partial_auc!r} should be two different numbers from 0 to {curve.whole:g}")
    x, y = curve.specificities / curve.whole, curve.sensitivities / curve.whole
    area = _area_between(*((x, y) if focus == "specificity" else (y[::-1], x[::-1])), *bounds)
    if partial_auc_correct:
        most = bounds[1] - bounds[0]
        chance = most * (1 - bounds.mean())
        if area < chance:
            warn("this part of the curve is below the diagonal, where the correction is undefined", DataWarning)
        area = (1 + (area - chance) / (most - chance)) / 2 if area >= chance else np.nan
    span = "-".join(number_text(bound * curve.whole) + "%" * curve.percent for bound in bounds[::-1])
    title = f"{'Corrected partial' if partial_auc_correct else 'Partial'} area under the curve ({focus} {span})"
    return Auc.of(area * curve.whole, curve, title)


def _area_of_fit(fit: Model) -> float:
    if not (isinstance(fit, HasFamily) and fit.family.is_binomial):
        raise fit.lacks("probabilities of two classes, which auc() needs; give it a binomial glm")
    fit.frame.inputs.need_memory("auc()")
    outcomes = np.asarray(fit.source.outcome.y)
    if not np.isin(outcomes, (0, 1)).all() or np.ptp(fit.weights_or_ones()):
        raise DataError("auc() of a fit needs a row for each case, without weights")
    return float(roc(outcomes, np.asarray(fit.fitted_of(pad=False)), direction="<", quiet=True).auc)


@checked
def ggroc(
    data: Any, legacy_axes: bool = False, *, linewidth: float = 1.6, main: str | None = None, ax: Axes | None = None
) -> Figure:
    """One curve, or a list or dict of them in one plot, with each one's name and area in the legend.

    >>> figure = ggroc(roc("am ~ mpg + wt", data("mtcars"), quiet=True))
    """
    several = dict(enumerate(data, start=1)) if isinstance(data, list | tuple) else data
    curves = several if isinstance(several, Mapping) else {"": data}
    if not curves or not all(isinstance(curve, Roc) for curve in curves.values()):
        raise UnsupportedError("ggroc() takes a curve from roc(), or a list or dict of them")
    wholes = {curve.whole for curve in curves.values()}
    if len(wholes) > 1:
        raise ArgumentError("some of the curves are in percent and some are not; build them all alike")
    ax = roc_axes(ax, wholes.pop(), legacy_axes)
    for curve in curves.values():
        draw_roc(ax, curve.specificities, curve.sensitivities, None, check_positive("linewidth", linewidth))
    labels = [f"{name} (AUC {c.auc:#.3g})" if name != "" else f"AUC {c.auc:#.3g}" for name, c in curves.items()]
    style.add_legend(ax, ax.lines[-len(curves) :], labels, loc="lower right")
    style.set_labels(ax, main)
    return style.finish(ax)


def _formula_curves(formula: Any, data: Any, call: CallLine, options: tuple[Any, ...]) -> dict[str, Roc]:
    inputs = gather(formula, data)
    terms = inputs.terms()
    frame, response = evaluate_frame(inputs, terms, inputs.environment()), str(terms.response)
    if not terms.terms or terms.offsets or any(len(term) > 1 for term in terms.terms):
        raise ArgumentError("a ROC curve's formula is a response and plain predictors, as in 'y ~ a + b'")
    rest = {"response": None, "predictor": None, "data": call.arguments["predictor"] or call.arguments["data"]}
    curves = {}
    for name in terms.labels:
        own_call = CallLine("roc.formula", {"formula": f"{response} ~ {name}", **call.arguments, **rest})
        curves[name] = _curve(frame.response, frame.values[name], own_call, (response, name), *options)
    return curves


def _curve(
    response: Value,
    predictor: Value,
    call: CallLine,
    names: tuple[str, str] | None,
    levels: Sequence[Any] | None,
    percent: bool,
    direction: str,
    quiet: bool,
) -> Roc:
    scores = _scores("the predictor", predictor).copy()
    classes = as_classes("response", response)
    control, case = _two_levels(classes, levels)
    outcomes = recode(classes.codes, [{control: 0, case: 1}.get(code, -1) for code in range(len(classes.levels))])
    usable = np.where(np.isnan(scores), -1, outcomes)
    controls, cases = scores[usable == 0], scores[usable == 1]
    labels = classes.levels[control], classes.levels[case]
    for group, label, role in ((controls, labels[0], "control"), (cases, labels[1], "case")):
        if not len(group):
            raise DataError(f"there is no {role} (response {label!r}) with a predictor; levels= chooses the classes")
    if np.isinf(scores).any():
        raise DataError("the predictor has infinite values, which no threshold can pass; use its ranks")
    notes = [] if levels is not None else [f"Setting levels: control = {labels[0]}, case = {labels[1]}"]
    if direction == "auto":
        direction = "<" if _median(controls) <= _median(cases) else ">"
        notes.append(f"Setting direction: controls {direction} cases")
    if notes and not quiet:
        print(*notes, sep="\n", file=sys.stderr)
    return Roc(outcomes.astype(np.int8), scores, controls, cases, labels, direction, percent, call, names)


def _median(values: Floats) -> float:
    """Quicker than NumPy's at every size, since its sort is vectorised and its median is not."""
    ordered, count = np.sort(values), len(values)
    return (ordered[(count - 1) // 2] + ordered[count // 2]) / 2


def _scores(name: str, predictor: Value) -> Floats:
    if isinstance(predictor, Factor):
        if not predictor.ordered:
            raise DataError(f'{name} is a factor, but should be scores or probabilities, as from type="prob"')
        try:
            numbers = [float(level) for level in predictor.levels]
        except ValueError:
            numbers = [float(code + 1) for code in range(len(predictor.levels))]
        return np.array([*numbers, np.nan])[predictor.codes]
    return as_numbers(predictor, name)


def _two_levels(classes: Factor, levels: Sequence[Any] | None) -> tuple[int, int]:
    if levels is not None:
        codes = (
            [] if isinstance(levels, str) or not np.ndim(levels) else [level_code("levels", x, classes) for x in levels]
        )
        if len(codes) != 2 or codes[0] == codes[1]:
            raise ArgumentError(f"levels={levels!r} should be two classes: the controls, then the cases")
        return codes[0], codes[1]
    if len(classes.levels) < 2:
        raise DataError(f"the response should have two classes, but has {quoted(classes.levels) or 'none'}")
    if len(classes.levels) > 2:
        warn(
            f"the response has {len(classes.levels)} classes, and only {quoted(classes.levels[:2])} are compared; "
            "it comes before the predictor, and levels= chooses two",
            DataWarning,
        )
    return 0, 1


def _area_between(x: Floats, y: Floats, low: float, high: float) -> float:
    """The area under the segments through points of rising `x`, from `low` to `high`."""
    left, right = np.clip(x[:-1], low, high), np.clip(x[1:], low, high)
    wide = np.flatnonzero(right > left)
    slopes = np.diff(y)[wide] / np.diff(x)[wide]
    return float((right - left)[wide] @ (y[wide] + slopes * ((left + right)[wide] / 2 - x[wide])))
