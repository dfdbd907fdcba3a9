"""Effect displays (Fox 2003): predictions over some predictors, with the others at their means."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_probability, checked, did_you_mean, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, LimitError, withheld_warnings
from pyreg.design.coding import CONTRAST, INDICATOR, MATRIX_COLUMN, Atom, Design
from pyreg.design.frame import Frame
from pyreg.fit.capabilities import HasLinearPredictor
from pyreg.fit.estimates import wald_quantile
from pyreg.fit.grid import grid, is_discrete, predictors, span
from pyreg.fit.model import Model, need
from pyreg.inference.anova.tests import formula_text
from pyreg.inference.sandwich.chosen import refuse_aliased
from pyreg.inference.sandwich.robust import robust
from pyreg.language.syntax import variable_names
from pyreg.plots import style
from pyreg.rbase.tables.crossed import array
from pyreg.report.base import Report
from pyreg.report.numbers import format_number, number_text, signif
from pyreg.report.printed import GroupMatrix, OneWayTable
from pyreg.report.tables import RFrame

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CELLS = 10**7


@checked
def Effect(focal_predictors: Any, mod: Model, xlevels: Any = None, *, level: float = 0.95) -> "EffectDisplay":
    """Predictions for each combination of the focal predictors; other numbers are at their means, factors averaged.

    A number takes 5 round values, or `xlevels` of them; a dict gives each its count or values. `summary` adds the
    confidence limits, `plot` draws them, and `.table` is the frame of them all.

    >>> Effect("wt", lm("mpg ~ wt + hp", data("mtcars"))).table["wt"].tolist()
    [1.5, 2.5, 3.5, 4.4, 5.4]
    """
    names = [focal_predictors] if isinstance(focal_predictors, str) else list(dict.fromkeys(focal_predictors))
    return EffectDisplay(need(mod, HasLinearPredictor, "Effect"), names, xlevels, check_probability("level", level))


@checked
def effect(term: str, mod: Model, vcov: Any = None, xlevels: Any = None, *, level: float = 0.95) -> "EffectDisplay":
    """`Effect` of the predictors in a term, such as "hp:wt". `vcov` is a matrix, or a function such as `vcovHC`.

    >>> len(effect("wt:hp", lm("mpg ~ wt * hp", data("mtcars"))).table)
    25
    """
    fit = need(mod if vcov is None else robust(mod, vcov=vcov), HasLinearPredictor, "effect")
    wanted = set(str(term).replace(" ", "").replace("*", ":").split(":"))
    for labels in fit.terms.terms:
        if set(":".join(labels).replace(" ", "").split(":")) == wanted:
            names = [name for label in labels for name in variable_names(fit.terms.variables[label])]
            return Effect([name for name in names if name in predictors(fit)], fit, xlevels, level=level)
    raise ArgumentError(f"{term!r} is not a term of the model; it has {quoted(fit.terms.labels)}")


@checked
def allEffects(mod: Model, xlevels: Any = None, *, level: float = 0.95) -> "EffectList":
    """The `Effect` of each term that no other contains, as a dict that prints, and has `summary` and `plot`.

    >>> list(allEffects(lm("mpg ~ wt * hp + qsec", data("mtcars"))))
    ['qsec', 'wt:hp']
    """
    fit = need(mod, HasLinearPredictor, "allEffects")
    known, terms, is_by_name = predictors(fit), fit.terms.terms, isinstance(xlevels, Mapping)
    if is_by_name and (unknown := [name for name in xlevels if name not in known]):
        raise ArgumentError(f"xlevels= names {quoted(unknown)}, but the predictors are {quoted(known)}")
    effects = EffectList()
    for term, label in zip(terms, fit.terms.labels, strict=True):
        if not any(set(term) < set(other) for other in terms):
            names = [name for each in term for name in variable_names(fit.terms.variables[each]) if name in known]
            own = {name: xlevels[name] for name in names if name in xlevels} if is_by_name else xlevels
            effects[label] = Effect(names, fit, own, level=level)
    if not effects:
        raise ArgumentError("the model has no terms, so it has no effects to show")
    effects.heading = " model: " + formula_text(fit)
    return effects


class EffectList(Report, dict[str, "EffectDisplay"]):
    """The result of `allEffects`."""

    heading: str

    def lines(self) -> list[str]:
        return [self.heading, *(line for each in self.values() for line in each.lines())]

    def summary(self) -> Report:
        return _WithLimits([self.heading, *(line for each in self.values() for line in each.summary().lines())])

    @checked
    def plot(self, *, multiline: bool = False, main: str | None = None, ax: Any = None) -> "Figure":
        """A panel for each effect."""
        axes = style.new_panels(len(self), ax)
        for each, panel in zip(self.values(), axes, strict=True):
            each.plot(multiline=multiline, main=main, ax=panel)
        return style.finish(axes[-1])


class EffectDisplay(Report):
    """Its `table` has the focal predictors, `fit`, `se`, `lower` and `upper`, on the scale of the response."""

    def __init__(self, fit: HasLinearPredictor, focal: list[str], xlevels: Any, level: float) -> None:
        refuse_aliased(fit, "drop the terms or empty cells that cause them")
        if list(fit.coefficient_names) != fit.design.names:
            raise fit.lacks("one coefficient for each column, which Effect() needs")
        known, chosen = predictors(fit), xlevels if isinstance(xlevels, Mapping) else dict.fromkeys(focal, xlevels)
        for name in [*focal, *chosen] or [""]:
            if name not in known or name not in focal:
                near = did_you_mean(name, known) if name not in known else ""
                raise ArgumentError(f"{name!r} is not a focal predictor of the model{near or ': ' + quoted(known)}")
        self._axes = {name: _values(fit, known[name], chosen.get(name), chosen is xlevels) for name in focal}
        if np.prod([len(axis) for axis in self._axes.values()], dtype=float) * len(fit.estimates) > _MOST_CELLS:
            raise LimitError("the focal predictors have too many combinations; take fewer, or fewer xlevels=")
        self._discrete = [is_discrete(fit, known[name]) for name in focal]
        self._response, self._level, self._rows = str(fit.terms.response), level, grid(fit, self._axes, known)[0]
        with withheld_warnings():  # The round values may lie a little outside the data.
            frame = fit.frame_on(self._rows)
        x = np.ones((frame.rows, len(fit.estimates)))
        for j, atoms in enumerate(fit.design.columns):
            for atom in atoms:
                is_held = set(focal).isdisjoint(variable_names(fit.terms.variables[atom[0]]))
                is_averaged = is_held and atom[1] in (INDICATOR, CONTRAST)
                column = _column(fit.frame if is_averaged else frame, fit.design, atom)
                x[:, j] *= column.mean() if is_averaged else column
        eta = x @ fit.estimates + (0 if fit.frame.offset is None else fit.frame.offset.mean())
        errors = np.sqrt((x @ fit.covariance() * x).sum(axis=1))
        half = wald_quantile(level, fit.wald_df) * errors
        means = [each if fit.link is None else fit.link.inverse(each)[0] for each in (eta, eta - half, eta + half)]
        slopes = 1 if fit.link is None else np.abs(fit.link.inverse(eta)[1])
        low, high = np.sort(means[1:], axis=0)
        self._columns = {"fit": means[0], "se": errors * slopes, "lower": low, "upper": high}

    @cached_property
    def table(self) -> pd.DataFrame:
        return RFrame(pd.concat([self._rows[list(self._axes)], pd.DataFrame(self._columns, self._rows.index)], axis=1))

    def _laid_out(self, column: str) -> list[str]:
        values, sides = self._columns[column], {name: list(map(_text, axis)) for name, axis in self._axes.items()}
        first, *others = (pd.Index(side, name=name) for name, side in sides.items())
        if not others:
            return OneWayTable.of(values, first).lines()
        if len(others) == 1:
            return GroupMatrix(values.reshape(-1, len(first)).T, index=first, columns=others[0]).lines()
        return repr(array(values, list(map(len, sides.values())), sides)).split("\n")

    def lines(self) -> list[str]:
        return ["", f" {'*'.join(self._axes)} effect", *self._laid_out("fit")]

    def summary(self) -> Report:
        lines = self.lines()
        for side in ("lower", "upper"):
            title = f" {side.title()} {format_number(100 * self._level)} Percent Confidence Limits"
            lines += ["", title, *self._laid_out(side)]
        return _WithLimits(lines)

    @checked
    def plot(self, *, multiline: bool = False, main: str | None = None, ax: Any = None) -> "Figure":
        """Against the first predictor, with a line for each combination of the rest; `multiline` omits the limits."""
        ax, (first, *rest) = style.new_axes(ax), self._axes
        count, is_factor = len(self._axes[first]), self._discrete[0]
        places = np.arange(count) if is_factor else self._axes[first]
        curves = zip(*(self._columns[name].reshape(-1, count) for name in ("fit", "lower", "upper")), strict=True)
        for k, (middle, low, high) in enumerate(curves):
            label = ", ".join(f"{name} = {_text(self._rows[name].iloc[k * count])}" for name in rest)
            colour = style.group_colour(k)
            ax.plot(places, middle, marker="o" * is_factor, color=colour, label=label.replace("$", r"\$"))
            if not multiline:
                (ax.vlines if is_factor else ax.fill_between)(places, low, high, color=colour, alpha=0.25)
        if is_factor:
            style.set_categories(ax, list(map(_text, self._axes[first])))
        if rest:
            ax.legend()
        style.set_labels(ax, main or f"{'*'.join(self._axes)} effect plot", first, self._response)
        return style.finish(ax)

    def as_data_frame(self) -> pd.DataFrame:
        """A copy of `table`."""
        return self.table.copy()


class _WithLimits(Report):
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines

    def lines(self) -> list[str]:
        return self._lines


def _text(value: Any) -> str:
    return number_text(value) if isinstance(value, float) else str(value).upper() if type(value) is bool else str(value)


def _values(fit: HasLinearPredictor, values: pd.Series, chosen: Any, is_own: bool) -> Sequence[Any]:
    """Evenly spaced numbers keep the fewest digits that tell them apart."""
    if np.ndim(chosen):
        return list(chosen)
    if is_discrete(fit, values):
        if is_own and chosen is not None:
            raise ArgumentError(f"{values.name!r} has levels, so its xlevels= should be a list of them")
        return list(span(fit, values))
    even = np.linspace(values.min(), values.max(), 5 if chosen is None else check_count("xlevels", chosen, 2)).tolist()
    rounded = ([signif(x, digits) for x in even] for digits in range(1, 16))
    return next((each for each in rounded if len(set(each)) == len(even)), even)


def _column(frame: Frame, design: Design, atom: Atom) -> Floats:
    label, kind, index = atom
    value: Any = frame.values[label]
    if kind in (INDICATOR, CONTRAST):
        coding: Any = design.variables[label].coding
        return (value.codes == index) * 1.0 if kind == INDICATOR else coding[value.codes, index]
    return value.values[:, index] if kind == MATRIX_COLUMN else value
