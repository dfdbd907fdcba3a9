"""car's Q-Q plot, of a sample or of a fit's studentized residuals."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from pyreg.base.arguments import (
    check_count,
    check_probability,
    checked,
    defaults_of,
    match_option,
    quoted,
)
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, FitError, LimitError
from pyreg.distributions.named import named_function
from pyreg.distributions.random.sampling import rnorm
from pyreg.fit.model import Model
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.inference.fit_plots.diagnostics import label_count
from pyreg.inference.fit_plots.rows import counted_rows, measures
from pyreg.inference.influence.measures import Deletion
from pyreg.inference.requirements import need_influence
from pyreg.language.terms import Formula
from pyreg.plots.inputs import Plotted, formula_variables, numbers
from pyreg.plots.labels import label_points, largest
from pyreg.plots.marks import draw_band
from pyreg.plots.options import Titles, check_names, set_frame
from pyreg.plots.panels.influence import draw_envelope
from pyreg.plots.style import ACCENT, finish, new_axes
from pyreg.rbase.results import names_of
from pyreg.report.arrays import RVector
from pyreg.report.series import PrintedSeries

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_SIMULATED_ROWS = 20_000


class _WithFigure:
    figure: Figure

    @property
    def extremes(self) -> Any:
        return self


class _NamedPlaces(_WithFigure, PrintedSeries):
    _metadata = [*pd.Series._metadata, "figure"]  # noqa: RUF012


class _Places(_WithFigure, RVector):
    pass


def labelled_places(figure: Figure, places: Integers, names: list[str] | None) -> Any:
    """The places of a plot's labelled points as car returns them: from 1, and named if the names say more."""
    is_plain = names in (None, list(map(str, places + 1)))
    result = (places + 1).view(_Places) if is_plain else _NamedPlaces(places + 1, index=names)
    result.figure = figure
    return result


@checked
def qqPlot(
    x: Any,
    distribution: str | None = None,
    *,
    data: Any = None,
    envelope: bool | float = True,
    simulate: bool | None = None,
    reps: int = 100,
    id: Any = True,
    ax: Axes | None = None,
    **look: Any,
) -> Any:
    """A Q-Q plot with a pointwise `envelope` (True for 95%) about the quartile line, after car.

    A vector, or `"~ x"` in `data`, is set against the normal or another `distribution`, such as "chisq" with `df=2`.
    A linear model's studentized residuals are set against t. Unless `simulate` is False or there are over 20,000 rows,
    their envelope comes from `reps` normal responses, drawn from R's random stream.
    Returns the places of the labelled rows, counted from 1; its `.figure` is the plot.

    >>> qqPlot(lm("prestige ~ income + education", data("Duncan"))).to_dict()
    {'minister': 6, 'reporter': 9}
    """
    is_fit = isinstance(x, Model)
    if "dist" in look and distribution is None:  # books abbreviate it
        distribution = look.pop("dist")
    law = distribution if distribution is not None else "t" if is_fit else "norm"
    function = named_function("distribution", law, "q", prefixed=False)
    takes = [] if is_fit else list(defaults_of(function))[1:-2]
    check_names("qqPlot", look, Titles, takes)
    parameters = {name: look.pop(name) for name in takes if name in look}
    if data is not None and not isinstance(x, str | Formula):
        raise ArgumentError('data= goes with a formula, as in qqPlot("~ x", data=d)')
    if simulate is None:
        simulate = isinstance(x, HasSumsOfSquares) and x.frame.rows <= _MOST_SIMULATED_ROWS
    level = None if envelope is False else 0.95 if envelope is True else check_probability("envelope", envelope)
    if isinstance(x, Model):
        fit = need_influence(x, "qqPlot", 2)
        if fit.family is not None:
            raise fit.lacks("residuals that should follow t; plot(fit, which=2) is its Q-Q plot")
        (values,), names = measures(fit, Deletion.studentised), fit.frame.labels[counted_rows(fit)]
        is_t = match_option("distribution", law, ("t", "norm")) == "t"
        quantile: Any = partial(stdtrit, fit.df_residual - 1) if is_t else ndtri
        labels, is_named = (f"{law} Quantiles", "Studentized Residuals"), True
    else:
        sample, rows = _one_variable(x, data)
        values, labels = sample.values, (f"{law} quantiles", sample.label)
        quantile, is_named = partial(_quantiles, function, parameters), data is not None or names_of(x) is not None
        names = np.arange(1, len(values) + 1) if rows is None else rows
    finite, count = np.flatnonzero(np.isfinite(values)), label_count(id)
    if not len(finite):
        raise FitError("the fit is exact, so it has no studentized residuals to plot")
    order = finite[values[finite].argsort()]
    ax = new_axes(ax)
    set_frame(ax, look, None, *labels)
    theory = draw_envelope(ax, values[order], quantile, None if simulate else level)
    # R draws these even for no envelope, and what follows should meet the same stream.
    draws = np.sort(_simulated_residuals(x, check_count("reps", reps, 2))[finite], axis=0) if simulate else None
    if draws is not None and level is not None:
        low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=1)
        draw_band(ax, theory, low, high, ACCENT, 0.15)
    ranks = largest(np.abs(values[order] - values[order].mean()), count)
    label_points(ax, theory[ranks], values[order[ranks]], names[order[ranks]])
    places = np.sort(order[ranks]) if isinstance(x, Model) else order[ranks]
    shown = [str(name) for name in names[places]] if is_named else None
    if isinstance(x, Model):
        places = np.arange(fit.frame.rows)[counted_rows(fit)][places]
        places = places if fit.frame.positions is None else fit.frame.positions[places]
    return labelled_places(finish(ax), places, shown)


def _one_variable(x: Any, data: Any) -> tuple[Plotted, Any]:
    """The values, and the labels of their rows if they have any."""
    if not isinstance(x, str | Formula):
        return numbers(x, "x"), x.index if isinstance(x, pd.Series) else None
    response, variables = formula_variables(x, data)
    if response is not None or len(variables) != 1:
        raise ArgumentError(f'qqPlot() takes a formula of one variable, as in "~ x", not {x}')
    return numbers(variables[0], "x"), data.index if isinstance(data, pd.DataFrame) else None


def _quantiles(function: Any, parameters: dict[str, Any], p: Floats) -> Floats:
    try:
        found = np.asarray(function(p, **parameters))
    except TypeError as error:
        raise ArgumentError(f"the distribution needs its parameters: {error}") from None
    if not np.isfinite(found).all():
        raise ArgumentError(f"one of {quoted(parameters)} is outside the distribution's range")
    return found


def _simulated_residuals(x: Any, count: int) -> Floats:
    """Studentized residuals under the model, a column for each draw. They depend on the design alone."""
    if not isinstance(x, HasSumsOfSquares):
        raise ArgumentError("simulate=True is for a fit from lm()")
    if x.frame.rows * count > 20_000_000:
        raise LimitError("there are too many rows to simulate; the usual envelope is accurate for so many")
    whitener, roots = x.solution.whitener(), np.sqrt(x.weights_or_ones())
    basis = np.concatenate(list(x.source.densified().map(lambda block: block.times(whitener))))
    basis = (basis * roots[:, None])[roots > 0]
    noise = np.reshape(np.asarray(rnorm(len(basis) * count)), (count, -1)).T
    errors = noise - basis @ (basis.T @ noise)
    with np.errstate(all="ignore"):
        scaled = errors / np.sqrt(1 - (basis**2).sum(axis=1))[:, None]
        return scaled / np.sqrt(((errors**2).sum(axis=0) - scaled**2) / (x.df_residual - 1))
