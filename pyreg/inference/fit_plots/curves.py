"""The data with fitted curves and their bands."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, checked, did_you_mean, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, FitError, LimitError, PyregError, UnsupportedError
from pyreg.design.frame import evaluate_on_rows
from pyreg.fit.call import function_of
from pyreg.fit.capabilities import HasLinearPredictor
from pyreg.fit.grid import grid, is_discrete, predictors, span
from pyreg.fit.model import FormulaModel, Model, need
from pyreg.fit.regression import HasInfluence
from pyreg.fit.response import response_transform
from pyreg.language.deparse import deparse
from pyreg.language.parse import parse
from pyreg.language.syntax import Call, Name
from pyreg.plots.graphics.scatter import set_date_axes
from pyreg.plots.inputs import Plotted, as_groups, variable
from pyreg.plots.options import Titles, as_list, check_names, set_frame
from pyreg.plots.panels.curves import Curve, draw_curves, draw_observations
from pyreg.plots.style import ACCENT, INK, finish, group_colour, new_axes
from pyreg.values.convert import as_factor, to_python

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_BANDS = {
    "none": (),
    "confidence": ("confidence",),
    "prediction": ("prediction",),
    "both": ("prediction", "confidence"),
}
_DASHES = ("-", "--", ":", "-.")
_MOST_GROUPS = 24


@checked
def plot_fit(
    fit: Model,
    *others: Any,
    x: str | None = None,
    by: str | None = None,
    interval: str | None = None,
    level: float = 0.95,
    residuals: bool = False,
    at: Mapping[str, Any] | None = None,
    labels: Sequence[str] | None = None,
    ax: Axes | None = None,
    **look: Unpack[Titles],
) -> Figure:
    """Plot the data against the predictor `x` with the curve of each fit, on the scale of the data.

    `interval` is "confidence" (the default for one fit), "prediction", "both" or "none". `residuals` joins each row to
    its fitted value. Other predictors are held at their mean or commonest value, or as `at` says. `by` draws a curve
    for each group; if the model lacks that variable it is refitted in each group, and its own curve is dashed.

    >>> figure = plot_fit(lm("Sepal.Width ~ Sepal.Length", data("iris")), by="Species")
    >>> [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    ['setosa', 'versicolor', 'virginica', 'all rows']
    """
    check_names("plot_fit", look, Titles)
    views = [_View(each) for each in (*(fit if isinstance(fit, list | tuple) and fit else [fit]), *others)]
    names = [str(view.fit.formula) for view in views] if labels is None else as_list(labels)
    if len(names) != len(views):
        raise ArgumentError(f"labels= has {len(names)} names for {len(views)} fits; give one for each")
    if labels is None and len(set(names)) < len(names):
        names = [f"{k}. {function_of(view.fit)}: {view.fit.formula}" for k, view in enumerate(views, 1)]
    if len(responses := dict.fromkeys(view.response for view in views)) > 1:
        raise FitError(f"the fits have different responses ({quoted(responses)}), so they cannot share a plot")
    if interval is None:
        interval = "confidence" if len(views) == 1 and isinstance(views[0].fit, HasInfluence) else "none"
    bands = _BANDS[match_option("interval", interval, list(_BANDS))]
    x = _choose_x(views, x, by, at or {})
    shown = max((view for view in views if x in view.known), key=lambda view: view.fit.frame.rows)
    plan = _CurvePlan(shown, x, by, at or {}, bands, check_probability("level", level))
    curves = [curve for k, view in enumerate(views) for curve in plan.curves(view, k, names[k] if names[1:] else None)]
    groups = plan.groups(shown)[0] if by else None
    ax = new_axes(ax, (6.4, 4.6) if len(curves) <= 8 else (8, 4.6))
    held = ", ".join(f"{name} = {_text(value)}" for name, value in plan.held.items())
    set_frame(ax, look, f"At {held}" if held else None, x, shown.y_label)
    up = Plotted("", shown.observed())
    ends = plan.fitted(shown) if residuals else None
    draw_observations(ax, plan.axis, up.values, groups, ends, muted=len(views) > 1)
    draw_curves(ax, curves, plan.axis.levels, level, by)
    set_date_axes(ax, plan.axis, up)
    return finish(ax)


class _View:
    """A fit seen on the scale of the data: through the inverse of its link, and of a log or root of its response."""

    def __init__(self, given: Any) -> None:
        if isinstance(given, str):
            raise UnsupportedError("plot_fit() draws fits, not a str; name the other arguments, as in x='wt'")
        fit = need(given, FormulaModel, "plot_fit")
        if fit.classes is not None and not isinstance(fit, HasLinearPredictor):
            raise fit.lacks("one curve, which plot_fit() needs")
        self.fit, self.known = fit, predictors(fit)
        node = fit.terms.variables[str(fit.terms.response)]
        self.transform = response_transform(fit.frame)
        node = self.transform.variable if self.transform else node
        self.y_label = self.response = node.id if isinstance(node, Name) else deparse(node)
        if fit.event is not None:
            self.y_label = f"Probability that {self.response} is {fit.event}"
        elif isinstance(node, Call) and node.function == "cbind":
            self.y_label = f"Proportion of {deparse(node.args[0])}"

    def inverse(self, values: Floats) -> Floats:
        return values if self.transform is None else self.transform.inverse(values)[0]

    def observed(self) -> Floats:
        values = self.fit.source.outcome.y if isinstance(self.fit, HasInfluence) else self.fit.observed().to_numpy()
        return self.inverse(values)

    def mean(self, newdata: Any) -> Floats:
        expected = self.fit.expected(newdata)
        if expected.ndim > 1 and self.fit.classes is None:
            raise UnsupportedError("plot_fit() draws one response, but this fit has several")
        return self.inverse(expected if expected.ndim == 1 else expected[:, 1])

    def band(self, newdata: Any, kind: str, level: float) -> Floats:
        """The lower and upper limits, as two rows. A new observation is taken to have weight one."""
        if (limits := self.fit.limits_on(newdata, kind, level)) is None:
            raise self.fit.lacks(f"a {kind} band; choose another interval=")
        return self.inverse(np.array([limit if limit.ndim == 1 else limit[:, 1] for limit in limits]))


def _choose_x(views: list[_View], x: str | None, by: str | None, at: Mapping[str, Any]) -> str:
    discrete = {name: is_discrete(view.fit, values) for view in views for name, values in view.known.items()}
    if not isinstance(at, Mapping) or any(np.ndim(value) for value in at.values()):
        raise ArgumentError('at= should give one value for each predictor it names, as in at={"hp": 100}')
    if by is not None and not isinstance(by, str):
        raise ArgumentError('by= should be the name of a column, or R code, as in by="Species" or by="age > 40"')
    for name in [*at, *([] if x is None else [x])]:
        if not isinstance(name, str) or name not in discrete:
            near = did_you_mean(str(name), discrete) or f"; it has {quoted(discrete)}"
            raise ArgumentError(f"{name!r} is not a predictor of the model{near}")
    if not discrete:
        raise FitError("plot_fit() needs a model with a predictor, named bare as in lm('y ~ x', data=d) and not as d$x")
    free = [name for name in discrete if name != by and name not in at]
    if not free or (x is not None and x not in free):
        raise ArgumentError("plot_fit() needs a predictor for its horizontal axis that is not also in by= or at=")
    return x or min(free, key=discrete.__getitem__)


def _text(value: Any) -> str:
    return np.format_float_positional(value, 4, fractional=False, trim="-") if isinstance(value, float) else str(value)


def _discrete_axis(values: pd.Series) -> tuple[Plotted, list[Any]]:
    """A factor of the values that occur, and one of the original values for each of its levels."""
    distinct = values.drop_duplicates().dropna().sort_values()
    codes = pd.Index(distinct).get_indexer(values)
    levels = as_groups(variable(distinct.astype(str) if values.dtype == bool else distinct, ""))
    names = tuple((levels.levels or ())[int(code) - 1] for code in levels.values)
    return Plotted(str(values.name), np.where(codes < 0, np.nan, codes + 1.0), names), distinct.tolist()


@dataclass
class _CurvePlan:
    """Where each curve is evaluated. `held` collects the values at which other predictors were held."""

    shown: _View
    x: str
    by: str | None
    at: Mapping[str, Any]
    bands: Sequence[str]
    level: float

    def __post_init__(self) -> None:
        self.held: dict[str, Any] = dict(self.at)
        values = self.shown.known[self.x]
        self.axis, self.choices = variable(values, self.x), None
        if is_discrete(self.shown.fit, values):
            self.axis, self.choices = _discrete_axis(values)
        else:
            self.axis.day = variable(self.shown.fit.frame.inputs.lookup(self.x), self.x).day
        self.colours = {name: k for k, name in enumerate(self.groups(self.shown)[0].levels or ())} if self.by else {}

    def groups(self, view: _View) -> tuple[Plotted, list[Any]]:
        """Each row's group, and the value of `by` that stands for each group."""
        by, frame = str(self.by), view.fit.frame
        if by in view.known:
            values = view.known[by]
            if not is_discrete(view.fit, values) and values.nunique() > 8:
                typical = np.unique([float(f"{value:.3g}") for value in values.quantile([0.1, 0.5, 0.9])])
                values = pd.Series(typical[((typical[1:] + typical[:-1]) / 2).searchsorted(values)], name=by)
        else:
            node = Name(by) if frame.inputs.table is not None and by in frame.inputs.table else parse(by)
            values = pd.Series(to_python(as_factor(evaluate_on_rows(frame, node, "by="))), name=by)
        if values.nunique() > _MOST_GROUPS:
            raise LimitError(f"by={by!r} gives {values.nunique():,} groups, too many to draw; try by='cut({by}, 3)'")
        return _discrete_axis(values)

    def curves(self, view: _View, number: int, name: str | None) -> Iterator[Curve]:
        """The curves of the fit that is `number` in the plot; `name` is None if it is the only one."""
        everywhere = slice(None)
        if self.by is None:
            yield self._curve(view, view, everywhere, {}, name, ACCENT if name is None else group_colour(number), "-")
            return
        dash, (groups, values) = _DASHES[number % len(_DASHES)], self.groups(view)
        for k, (group, value) in enumerate(zip(groups.levels or (), values, strict=True), 1):
            rows = np.flatnonzero(groups.values == k)
            model, fixed = (view, {self.by: value}) if self.by in view.known else (self._refit(view, rows, group), {})
            colour = group_colour(self.colours.setdefault(group, len(self.colours)))
            yield self._curve(view, model, rows, fixed, group if name is None else f"{group}: {name}", colour, dash)
        if self.by not in view.known and name is None:
            pooled = self._curve(view, view, everywhere, {}, "all rows", INK, "--")
            yield pooled._replace(bands={})

    def fitted(self, view: _View) -> Floats:
        """Each row's fitted value, from its group's own fit if it has one."""
        fitted = view.mean(None).copy()
        if self.by is not None and self.by not in view.known:
            groups = self.groups(view)[0]
            for k, group in enumerate(groups.levels or (), 1):
                rows = np.flatnonzero(groups.values == k)
                fitted[rows] = self._refit(view, rows, group).mean(None)
        return fitted

    def _refit(self, view: _View, rows: Any, group: str) -> _View:
        try:
            return _View(view.fit.refit_rows(rows))
        except PyregError as error:
            raise DataError(f"the model cannot be fitted to the rows where {self.by} is {group}: {error}") from None

    def _curve(
        self, view: _View, model: _View, rows: Any, fixed: dict[str, Any], name: str | None, colour: str, dash: str
    ) -> Curve:
        """`model` over the range of x in those `rows` of `view`, with other predictors typical of all its rows."""
        values = view.known[self.x].iloc[rows] if self.x in view.known else self.shown.known[self.x]
        if self.choices is None:
            places = np.asarray(span(self.shown.fit, values, 200), dtype=float)
            across = places.tolist()
        else:
            occurs = np.flatnonzero(pd.Index(self.choices).isin(values.unique()))
            places, across = occurs + 1.0, [self.choices[k] for k in occurs]
        varied = {key: value for key, value in {self.x: across, **self.at, **fixed}.items() if key in view.known}
        newdata, held = grid(view.fit, varied, view.known)
        self.held |= held
        spread = partial(np.broadcast_to, shape=(2, len(places)))  # a fit without x gives one row: a level line
        bands = {kind: spread(model.band(newdata, kind, self.level)) for kind in self.bands}
        return Curve(places, spread(model.mean(newdata))[0], bands, name, colour, dash)
