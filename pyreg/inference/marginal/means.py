"""Estimated marginal means: predictions on a grid of the predictors, averaged over those that are not asked about."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from math import inf, isnan, nan, prod
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, checked, did_you_mean, match_option, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ComparisonWarning, FitError, LimitError, UnsupportedError, warn
from pyreg.design.frame import OFFSET, Frame
from pyreg.design.sources import matrix_of
from pyreg.fit.capabilities import HasCurve, HasLinearPredictor, Mode
from pyreg.fit.estimates import delta_method
from pyreg.fit.grid import combinations, grid, is_discrete, predictors
from pyreg.fit.model import Model, need
from pyreg.inference.marginal.contrasts import MOST_CELLS, level_text
from pyreg.inference.marginal.estimates import MarginalMeans, MeansAndContrasts
from pyreg.inference.marginal.scales import scale_of
from pyreg.inference.sandwich.chosen import chosen_covariance, chosen_parameter_covariance
from pyreg.language.syntax import Call, Name, Node, variable_names
from pyreg.language.terms import Formula, read_formula
from pyreg.numerics.least_squares import unshift
from pyreg.values.convert import as_numbers

Names = str | Sequence[str]
Levels = dict[str, list[Any]]


@checked
def emmeans(
    object: Model | MarginalMeans,
    specs: Names | Formula,
    by: Names | None = None,
    *,
    at: Mapping[str, Any] | None = None,
    type: str | None = None,
    level: float = 0.95,
    weights: str = "equal",
    adjust: str | None = None,
    infer: bool | Sequence[bool] | None = None,
    offset: float | None = None,
    vcov: Any = None,
    mode: str | None = None,
) -> Any:
    """The mean prediction at each level of `specs`: names, or a formula such as "~ a | b", where b is `by`.

    Other factors are averaged over, with `weights` "equal", "proportional", "outer" or "cells". Numbers are held at
    their means, unless `at` gives values. `type="response"` undoes a link or a log response. The result has
    `summary()`, `confint()`, `test()`, `pairs()` and `contrast()`; "pairwise ~ a" gives `.emmeans` and `.contrasts`.
    `object` is a fit, or a grid from `ref_grid`.

    >>> emmeans(lm("breaks ~ wool + tension", data("warpbreaks")), "tension")["emmean"].round(1).tolist()
    [36.4, 26.4, 21.7]
    """
    if isinstance(object, MarginalMeans) and object.origin is not None:
        object, inherited = object.origin
        at, type = {**(inherited["at"] or {}), **(at or {})}, type or inherited["type"]
        offset, mode = inherited["offset"] if offset is None else offset, mode or inherited["mode"]
        vcov = inherited["vcov"] if vcov is None else vcov
    fit = need(object, HasCurve, "emmeans")
    modes = fit.modes()
    chosen = modes[match_option("mode", mode or next(iter(modes)), list(modes))]
    method, shown, groups = read_specs(specs)
    groups = groups if by is None else _as_names(by)
    shown = [name for name in shown if name not in groups]
    known = predictors(fit)
    if chosen.name is not None:  # The columns of what is averaged count as one more factor.
        known[chosen.name] = pd.Series(pd.Categorical(chosen.levels, chosen.levels), name=chosen.name)
    for name in [*shown, *groups, *(at or {})]:
        if name not in known:
            near = did_you_mean(name, known) or f"; it has {quoted(known)}"
            raise ArgumentError(f"{name!r} is not a predictor of the model{near}")
    levels = {name: reference_values(fit, known[name], (at or {}).get(name)) for name in [*shown, *groups, *known]}
    kept = {name: levels[name] for name in [*shown, *groups]}
    averaged = [name for name in known if name not in kept and len(levels[name]) > 1]
    _warn_of_interactions(fit, set(kept), set(known) - set(kept))
    kind = match_option("weights", weights, ("equal", "proportional", "outer", "cells"))
    undone = match_option("type", type or "link", ("link", "response")) == "response"
    tally = None if kind == "equal" or not averaged else _Tally(fit, levels, list(kept), averaged, known, chosen.name)
    if isinstance(fit, HasLinearPredictor):
        numbers = _linear_means(
            fit, _averaged_rows(fit, levels, list(kept), averaged, tally, kind, offset), vcov, undone
        )
    else:
        if undone and chosen.label == "emmean" and len(modes) > 1:
            raise ArgumentError(f'type="response" does not apply to this fit; choose mode= among {quoted(modes)}')
        numbers = _curve_means(fit, chosen, levels, list(kept), averaged, tally, kind, offset, vcov)
    means = MarginalMeans(
        labels=pd.DataFrame(grid(fit, kept, {name: known[name] for name in kept})[0] if kept else {"1": ["overall"]}),
        by=tuple(groups),
        averaged=tuple(averaged),
        df=inf if isnan(chosen.df) else chosen.df,
        shows_df=not isnan(chosen.df),
        level=check_probability("level", level),
        covariance_note=fit.covariance_note if vcov is None else None,
        **numbers,
    )
    if method is None:
        return means.with_defaults(infer=infer, adjust=adjust)
    return MeansAndContrasts(means.with_defaults(infer=infer), means.contrast(method, adjust=adjust, infer=infer))


@checked
def ref_grid(
    object: Model,
    at: Mapping[str, Any] | None = None,
    *,
    type: str = "link",
    offset: float | None = None,
    vcov: Any = None,
    mode: str | None = None,
) -> MarginalMeans:
    """The predictions that `emmeans` averages: one for each combination of levels, with numbers at their means or `at`.

    It prints its variables' values, and `summary` gives the predictions.

    >>> grid = ref_grid(lm("mpg ~ wt + factor(cyl)", data("mtcars")), at={"wt": [2, 3]})
    >>> emmeans(grid, "wt")["emmean"].round(1).tolist()
    [24.1, 20.9]
    """
    fit = need(object, HasCurve, "ref_grid")
    modes, options = fit.modes(), {"at": at, "type": type, "offset": offset, "vcov": vcov, "mode": mode}
    across = modes[match_option("mode", mode or next(iter(modes)), list(modes))].name
    means = emmeans(fit, [*predictors(fit), *([across] if across else [])], infer=False, **options)
    name = "prediction" if means.name == "emmean" else means.name
    return replace(means, name=name, origin=(fit, options), across=across)


def contrast(object: Any, method: Any = "eff", interaction: Any = False, **options: Any) -> MarginalMeans:
    """Contrasts among marginal means: "eff", "pairwise", "revpairwise", "poly", "consec" or "trt.vs.ctrl".

    `method` may also map names to coefficients. `interaction` gives contrasts of contrasts: a method for each
    factor, or one for all. `help(object.contrast)` lists the options.

    >>> means = emmeans(lm("weight ~ group", data("PlantGrowth")), "group")
    >>> contrast(means, {"treated - ctrl": [-1, 0.5, 0.5]})["estimate"].round(4).tolist()
    [0.0615]
    """
    if not isinstance(object, MarginalMeans | MeansAndContrasts):
        raise UnsupportedError("contrast() takes the result of emmeans(); for a fit, see linearHypothesis()")
    return object.contrast(method, interaction, **options)


@checked
def regrid(object: Any) -> MarginalMeans:
    """Marginal means moved to the response's scale, so that their contrasts are differences there, not ratios.

    >>> rates = regrid(emmeans(glm("breaks ~ wool", poisson, data("warpbreaks")), "wool"))
    >>> rates.pairs()["estimate"].round(2).tolist()
    [5.78]
    """
    if not isinstance(object, MarginalMeans):
        raise UnsupportedError("regrid() takes the means that emmeans() gives")
    return object.regrid()


def _as_names(names: Any) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    if not isinstance(listed, Sequence) or not all(isinstance(name, str) for name in listed):
        raise ArgumentError('name the predictors as "a", ["a", "b"] or, for specs, "~ a | b"')
    return list(dict.fromkeys(listed))


def read_specs(specs: Any) -> tuple[str | None, list[str], list[str]]:
    """The contrast method, if any, and the names before and after the bar."""
    if not isinstance(specs, Formula) and not (isinstance(specs, str) and "~" in specs):
        return None, [name for name in _as_names(specs) if name != "1"], []
    formula = read_formula(specs)
    if formula.lhs is not None and not isinstance(formula.lhs, Name):
        raise ArgumentError('the left of specs can only name contrasts, as in "pairwise ~ a"')
    right: Node = formula.rhs
    sides = right.args if isinstance(right, Call) and right.function == "|" else (right,)
    shown, groups = [*map(variable_names, sides), []][:2]
    return None if formula.lhs is None else formula.lhs.id, shown, groups


def reference_values(fit: HasCurve, values: pd.Series, given: Any) -> list[Any]:
    """The levels of a factor, or both values of numbers that have only two; otherwise the mean."""
    if not is_discrete(fit, values):
        if given is not None:
            numbers = pd.to_numeric(np.atleast_1d(given), errors="coerce").astype(float)
            if not (len(numbers) and np.isfinite(numbers).all()):
                raise ArgumentError(f"at= should give finite numbers for {values.name!r}")
            return numbers.tolist()
        numbers = values.to_numpy()
        ends = [float(numbers.min()), float(numbers.max())]
        is_binary = ends[0] < ends[1] and ((numbers == ends[0]) | (numbers == ends[1])).all()
        return ends if is_binary else [float(np.nanmean(numbers))]
    present = values.dropna().drop_duplicates().sort_values().tolist()
    if (order := fit.design.levels.get(str(values.name))) and isinstance(present[0], str):
        present = list(order)
    if given is None:
        return present
    by_text, wanted = (
        {level_text(level): level for level in present},
        list(map(level_text, np.atleast_1d(given).tolist())),
    )
    if not wanted or not by_text.keys() >= set(wanted):
        raise ArgumentError(f"at= should choose among the levels of {values.name!r}: {quoted(by_text)}")
    return [by_text[text] for text in wanted]


def _warn_of_interactions(fit: HasCurve, kept: set[str], others: set[str]) -> None:
    for label, term in zip(fit.terms.labels, fit.terms.terms, strict=True):
        names = {name for part in term for name in variable_names(fit.terms.variables[part])}
        if len(term) > 1 and kept and names >= kept and names & others:
            warn(
                f"these means may mislead, as they pass over the interaction {label!r}; "
                f"see them at each value with by={sorted(names & others)}",
                ComparisonWarning,
            )
            return


def _linear_means(fit: HasLinearPredictor, rows: Floats, vcov: Any, undone: bool) -> dict[str, Any]:
    count = len(fit.estimates)
    return {
        "functions": rows[:, :-1],
        "offsets": rows[:, -1],
        "coefficients": np.nan_to_num(fit.estimates),
        "covariance": np.nan_to_num(chosen_covariance(fit, vcov)) if fit.wald_df else np.full((count, count), nan),
        "unidentified": unshift(fit.column_solution().null_directions(), fit.source.shift),
        "scale": scale_of(fit, undone),
    }


def _curve_means(
    fit: HasCurve,
    mode: Mode,
    levels: Levels,
    kept: list[str],
    averaged: list[str],
    tally: Any,
    kind: str,
    offset: float | None,
    vcov: Any,
) -> dict[str, Any]:
    """A curve is not a sum of terms, so it is taken on the whole grid, and its errors by the delta method."""
    if np.isnan(fit.estimates).any():
        raise FitError("the fit has aliased coefficients, so some means cannot be estimated; drop those terms")
    names = [*kept, *averaged, *(name for name in levels if name not in kept and name not in averaged)]
    if (count := prod(map(len, levels.values()))) * max(fit.rank, len(names)) > MOST_CELLS:
        raise LimitError(f"the grid of levels would have {count:,} rows; choose some levels with at=")
    places = zip(names, combinations([len(levels[name]) for name in names]), strict=True)
    points = pd.DataFrame({name: pd.Index(levels[name])[place].to_numpy() for name, place in places}, range(count))
    frame, column = _grid_frame(fit, points, offset), 0
    if mode.name is not None:
        column = pd.Index(mode.levels).get_indexer(points[mode.name])
    shares = np.full((count // prod(len(levels[name]) for name in kept), 1), 1.0)
    shares = shares / len(shares) if tally is None else tally.shares(averaged, kind)

    def means_at(parameters: Floats) -> Floats:
        values = mode.function(frame, parameters).reshape(count, -1)[np.arange(count), column]
        return (values.reshape(len(shares), -1) * shares).sum(axis=0)

    values, slopes = delta_method(means_at, fit.parameters, chosen_parameter_covariance(fit, vcov))
    plain = {
        "coefficients": np.zeros(fit.rank),
        "covariance": np.eye(fit.rank),
        "unidentified": np.zeros((fit.rank, 0)),
    }
    return plain | {"functions": slopes, "offsets": values, "scale": None, "scale_note": mode.scale, "name": mode.label}


def _averaged_rows(
    fit: HasCurve, levels: Levels, kept: list[str], averaged: list[str], tally: Any, kind: str, offset: float | None
) -> Floats:
    """The model matrix and offset for each combination of `kept`, averaged over the levels of `averaged`.

    A column depends only on its own term's variables, so a small grid for each term stands in for that of all levels.
    """
    parts, place = _columns_by_variables(fit, averaged), {name: j for j, name in enumerate(levels)}
    shapes = [[len(levels[name]) for name in (*kept, *names)] for names in parts]
    if (count := sum(map(prod, shapes))) * max(fit.source.width, len(levels)) > MOST_CELLS:
        raise LimitError(f"the grid of levels would have {count:,} rows; choose some levels with at=")
    ends = np.cumsum([0, *map(prod, shapes)])
    codes = np.zeros((len(levels), count), dtype=np.int32)
    for names, shape, start, end in zip(parts, shapes, ends, ends[1:], strict=False):
        codes[[place[name] for name in (*kept, *names)], start:end] = combinations(shape)
    points = {name: pd.Index(values)[codes[place[name]]].to_numpy() for name, values in levels.items()}
    frame = _grid_frame(fit, pd.DataFrame(points, index=pd.RangeIndex(1, count + 1)), offset)
    rows = np.column_stack([matrix_of(frame, fit.design), np.asarray(frame.offset)])
    functions = np.empty((prod(len(levels[name]) for name in kept), rows.shape[1]))
    for (names, columns), start, end in zip(parts.items(), ends, ends[1:], strict=False):
        tables = rows[start:end, columns].reshape(-1, len(functions), len(columns))
        shares = np.full((len(tables), 1), 1 / len(tables)) if tally is None else tally.shares(names, kind)
        functions[:, columns] = np.einsum("ak,akj->kj", shares, tables)
    return functions


def _columns_by_variables(fit: HasCurve, averaged: list[str]) -> dict[tuple[str, ...], list[int]]:
    """The columns, with the offset as the last, under sets of the `averaged` that hold all those they depend on."""
    terms, width = fit.terms, fit.source.width
    spans = [range(fit.design.intercept), *fit.design.spans]
    spans.append(range(spans[-1].stop, width + 1))  # The columns of special terms go with the offset.
    set_apart = [label for special in terms.specials for part in special.arguments for label in part.labels]
    needs = [
        {name for label in term for name in variable_names(terms.variables[label])}.intersection(averaged)
        for term in [(), *terms.terms, (*terms.offsets, *set_apart)]
    ]
    parts: dict[frozenset[str], list[int]] = {}
    for names, span in sorted(zip(needs, spans, strict=True), key=lambda pair: -len(pair[0])):
        parts.setdefault(next((part for part in parts if part >= names), frozenset(names)), []).extend(span)
    return {tuple(sorted(names)): columns for names, columns in parts.items() if columns}


def _grid_frame(fit: HasCurve, points: pd.DataFrame, offset: float | None) -> Frame:
    """An `offset=` of the fit is held at its mean."""
    frame = replace(fit.recipe, offset=None, obstacle=None).frame_for(points)
    offsets = np.zeros(len(points)) if frame.offset is None else frame.offset
    if offset is not None:
        if not isinstance(offset, int | float):
            raise ArgumentError(f"offset={offset!r} should be one number")
        offsets = np.full(len(points), float(offset))
    elif OFFSET in fit.frame.values:
        offsets = offsets + float(as_numbers(fit.frame.values[OFFSET], "offset").mean())
    frame.offset = offsets
    return frame


class _Tally:
    """How the fitted rows that lie on the grid fall among its levels. Covariates split no rows."""

    def __init__(
        self, fit: HasCurve, levels: Levels, kept: list[str], averaged: list[str], known: Any, skipped: str | None
    ) -> None:
        self.levels, self.kept, self.weights = levels, kept, fit.weights_or_ones()
        self.places: dict[str, Integers] = {}
        for name in (*kept, *averaged):
            if name != skipped and (is_discrete(fit, known[name]) or known[name].nunique() == 2):
                places = pd.Index(levels[name]).get_indexer(known[name])
                self.weights[places < 0], self.places[name] = 0, np.maximum(places, 0)

    def shares(self, names: Sequence[str], kind: str) -> Floats:
        """The weight of each combination of `names` (rows) in the mean for each combination of the kept (columns)."""
        counts: Floats
        if kind == "outer":
            counts = reduce(np.multiply.outer, [self._counts([name]) for name in names[::-1]], np.ones(1))
        else:
            counts = self._counts([*self.kept, *names])
        counts = counts.reshape(prod(len(self.levels[name]) for name in names), -1)
        counts = counts if kind == "cells" else counts.sum(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            return counts / counts.sum(axis=0)

    def _counts(self, names: Sequence[str]) -> Floats:
        """The total weight in each combination of levels, the first varying fastest."""
        rows, cells, size = np.zeros(len(self.weights), dtype=int), 0, 1
        on_grid = combinations([len(self.levels[name]) for name in names])
        for name, places in zip(names, on_grid, strict=True):
            if name in self.places:
                rows, cells = rows + size * self.places[name], cells + size * places
                size *= len(self.levels[name])
        return np.bincount(rows, self.weights, size)[np.broadcast_to(cells, on_grid.shape[1])]
