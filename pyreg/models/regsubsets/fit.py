"""Best subsets of a linear model's columns, as in the leaps package."""

from __future__ import annotations

import re
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, did_you_mean, match_option, quoted
from pyreg.base.errors import ArgumentError, DataError, DataWarning, LimitError, warn
from pyreg.design.coding import Design, build_design
from pyreg.design.frame import build_frame
from pyreg.design.from_columns import RESPONSE, as_columns, formula_or_columns
from pyreg.design.inputs import Inputs
from pyreg.design.recipe import Recipe
from pyreg.design.sources import FrameSource
from pyreg.fit.call import CallLine, argument_spellings
from pyreg.fit.linear import factorise, linear_source
from pyreg.fit.predictors import weighted_rows
from pyreg.models.regsubsets.search import TOLERANCE, best_subsets
from pyreg.models.regsubsets.summary import BestSubsets, SubsetsSummary, truth_texts
from pyreg.numerics.least_squares import Solution, Triangle, unshift
from pyreg.numerics.threads import one_blas_thread
from pyreg.plots.panels.subsets import plot_subsets
from pyreg.report.layout import matrix_lines
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_MOST_WITHOUT_ASKING, _MOST_EXHAUSTIVE, _MOST_KEPT = 50, 400, 50_000_000
_UNTHREADED_CELLS = 8000
_DEFAULTS = {"nbest": 1, "nvmax": 8, "intercept": True, "method": "exhaustive", "really_big": False}


class SubsetsFit(BestSubsets):
    """The result of `regsubsets`. `id` counts its models from 1, in the order of the summary.

    >>> isinstance(regsubsets("mpg ~ .", data("mtcars")), SubsetsFit)
    True
    """

    def lines(self) -> list[str]:
        shown = sorted(self.order, key=lambda j: j in self.last)[1:]
        flags = [truth_texts([j in chosen for j in shown]) for chosen in (self.forced_in, self.forced_out)]
        return [
            "Subset selection object",
            # leaps echoes the formula and the data as they were given, which is by position.
            *(
                []
                if self.frame.terms.response == RESPONSE
                else [re.sub(r"(?<=[( ])[xy] = ", "", f"Call: {self.call!r}")]
            ),
            f"{len(self.names) - self.intercept} Variables {' (and intercept)' * self.intercept}",
            *matrix_lines([self.names[j] for j in shown], ["Forced in", "Forced out"], flags),
            f"{self.nbest} subsets of each size up to {self.nvmax}",
            f"Selection Algorithm: {self.method}",
        ]

    @checked
    def summary(self, all_best: bool = True, *, matrix_logical: bool = False) -> SubsetsSummary:
        """The columns and criteria of each model or, without `all_best`, of the best of each size."""
        sizes = [len(model.columns) for model in self.models]
        models = [m for i, m in enumerate(self.models) if all_best or sizes.index(sizes[i]) == i]
        return SubsetsSummary(self, models, matrix_logical)

    def coef(self, id: Any) -> Any:
        """The coefficients of model `id`, or a list of them for several."""
        if np.ndim(id):
            return [self.coef(each) for each in id]
        columns, solution = self._solve(id)
        estimates = unshift(solution.coefficients, self.factor.shift[columns])
        estimates[0] += self.centre
        return PrintedSeries(estimates, index=[self.names[j] for j in columns])

    @checked
    def vcov(self, id: int) -> pd.DataFrame:
        """The covariance of model `id`'s coefficients, as if it had been chosen beforehand."""
        columns, solution = self._solve(id)
        root, names = unshift(solution.inverse, self.factor.shift[columns]), [self.names[j] for j in columns]
        with np.errstate(all="ignore"):
            return RMatrix(root @ root.T * solution.rss / (self.rows - len(columns)), names, names)

    @checked
    def predict(self, newdata: Any = None, id: int | None = None) -> pd.Series:
        """The predictions of model `id`, for `newdata` or else for the rows searched."""
        columns, solution = self._solve(id)
        source, coefficients = self.source, np.zeros(len(self.names))
        coefficients[columns] = solution.coefficients
        if newdata is not None:
            source = source.on(Recipe.of(self.frame, self.design).frame_for(as_columns(newdata, _letter, "newdata")))
        return source.per_row(lambda block: block.times(coefficients) + self.centre)

    def plot(self, scale: str = "bic", *, main: str | None = None, ax: Axes | None = None) -> Figure:
        """Which columns each model has, the best by "bic", "Cp", "adjr2" or "r2" at the top."""
        scale, summary = match_option("scale", scale, ("bic", "Cp", "adjr2", "r2")), self.summary()
        scores = getattr(summary, {"Cp": "cp", "r2": "rsq"}.get(scale, scale)).to_numpy()
        return plot_subsets(summary.which.to_numpy(), list(summary.which.columns), scores, scale, main, ax)

    def _solve(self, id: Any) -> tuple[list[int], Solution]:
        if id is None or check_count("id", id) > len(self.models):
            raise ArgumentError(f"id={id!r} should pick one of the models found, from 1 to {len(self.models)}")
        columns = [j for j in self.order if j in self.models[int(id) - 1].columns]
        return columns, self.factor.select(np.array(columns)).solve(0.0)


@checked
def regsubsets(
    x: Any,
    y: Any = None,
    weights: Any = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Any = None,
    force_out: Any = None,
    intercept: bool = True,
    method: str = "exhaustive",
    really_big: bool = False,
    *,
    data: Any = None,
    subset: Any = None,
) -> SubsetsFit:
    """The `nbest` best-fitting subsets of each size up to `nvmax`, by "exhaustive", "forward" or "backward" search.

    Give a formula and its data, or predictors `x` and a response `y`. Each dummy of a factor counts as a column of its
    own. `force_in` and `force_out` take columns' names, or their positions from 1. `nvmax=None` sets no limit.

    >>> best = regsubsets("mpg ~ .", data("mtcars"))
    >>> size = summary(best).bic.idxmin()
    >>> coef(best, size).round(2).to_dict()
    {'(Intercept)': 9.62, 'wt': -3.92, 'qsec': 1.23, 'am': 2.94}
    """
    given = {"x": x, "y": y, "weights": weights, "nbest": nbest, "nvmax": nvmax, "force_in": force_in}
    given |= {"force_out": force_out, "intercept": intercept, "method": method, "really_big": really_big, "data": data}
    given["subset"] = subset
    method, nbest = match_option("method", method, ("exhaustive", "backward", "forward")), check_count("nbest", nbest)
    source = _source(formula_or_columns(x, y, data, _letter, weights=weights, subset=subset), bool(intercept))
    from_columns, first = source.frame.terms.response == RESPONSE, int(source.design.intercept)
    names = [name.replace("`", "") if from_columns else name for name in source.design.names]
    forced = [0] * first + _columns("force_in", force_in, names, first)
    barred = _columns("force_out", force_out, names, first)
    if both := set(forced) & set(barred):
        raise ArgumentError(f"{quoted(names[j] for j in both)} cannot be forced both in and out")
    free = [j for j in range(len(names)) if j not in forced and j not in barred]
    with one_blas_thread(source.rows * source.width > _UNTHREADED_CELLS):
        factor, full, centre = factorise(source, TOLERANCE)
    dependent = _dependent(factor, forced, free, names) if full.rank < len(names) else []
    # leaps moves dependent columns behind the others, says so, and then searches one size further.
    moved = bool(dependent) and dependent != free[-len(dependent) :]
    if moved:
        print("Reordering variables and trying again:")
    most = len(names) - first - len(dependent)
    nvmax = most if nvmax is None else min(check_count("nvmax", nvmax) + moved, most)
    largest = min(nvmax + first - len(forced), len(free) - len(dependent))
    _check_size(len(free), largest, nbest, method, really_big)
    models = best_subsets(factor, forced, free, method, largest, nbest)
    spelt = argument_spellings("regsubsets", given, _DEFAULTS) | {"x": source.frame.inputs.formula}
    call = CallLine("regsubsets.formula", {"x": None, "y": None, "data": None} | spelt)
    rows = weighted_rows(source)
    full_rss = full.rss if full.rank < rows else 0.0
    return SubsetsFit(
        source, rows, factor, centre, names, models, forced, barred, dependent, full_rss, method, nbest, nvmax, call
    )


def _letter(position: int) -> str:
    return ascii_lowercase[position - 1] if position <= len(ascii_lowercase) else f"x{position}"


def _source(inputs: Inputs, intercept: bool) -> FrameSource:
    frame = build_frame(inputs)
    if frame.terms.offsets:
        raise ArgumentError("regsubsets() takes no offset; subtract it from the response, as in 'I(y - z) ~ .'")
    if frame.weights is not None and not frame.weights.any():
        raise DataError("all the weights are zero")
    design = build_design(frame)
    if design.intercept and not intercept:  # factors keep their contrasts, as in leaps
        design = Design(design.variables, design.coded, False, frame.rows)
    return linear_source(frame, design)


def _columns(argument: str, wanted: Any, names: list[str], first: int) -> list[int]:
    items, count = [] if wanted is None else np.ravel(np.asarray(wanted, dtype=object)).tolist(), len(names) - first
    if len(items) == count and all(isinstance(item, bool | np.bool_) for item in items):
        return (first + np.flatnonzero(items)).tolist()
    columns = set()
    for item in items:
        if isinstance(item, str) and item in names[first:]:
            columns.add(names.index(item))
        elif not isinstance(item, str | bool) and item in range(1, count + 1):
            columns.add(first + int(item) - 1)
        else:
            raise ArgumentError(
                f"{argument}={item!r} should be one of the columns {quoted(names[first:])}, or a position from 1 to "
                f"{count}{did_you_mean(str(item), names)}"
            )
    return sorted(columns)


def _dependent(factor: Triangle, forced: list[int], free: list[int], names: list[str]) -> list[int]:
    order = np.array(forced + free, dtype=int)
    dependent = order[factor.select(order).solve(TOLERANCE).aliased].tolist()
    if stuck := [names[j] for j in dependent if j in forced]:
        raise DataError(f"{quoted(stuck)} cannot be forced in: it is a combination of the other forced columns")
    if dependent:
        shown = quoted(names[j] for j in dependent)
        warn(f"{len(dependent)} linear dependencies found: earlier columns determine {shown}", DataWarning)
    return dependent


def _check_size(free: int, largest: int, nbest: int, method: str, really_big: bool) -> None:
    if largest < 1:
        raise ArgumentError("there is nothing to search: no column is left free, or nvmax= leaves no room for one")
    if nbest * largest**2 > _MOST_KEPT:
        raise LimitError(f"nbest={nbest} is too many subsets of each size to keep")
    if method == "exhaustive" and free > (_MOST_EXHAUSTIVE if really_big else _MOST_WITHOUT_ASKING):
        mend = "" if really_big else "set really_big=True, or "
        raise LimitError(f'an exhaustive search of {free} columns may take very long; {mend}use method="forward"')
