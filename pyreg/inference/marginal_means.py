"""Estimated marginal means: predictions on a grid of the predictors, averaged over those that are not asked about."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from math import inf, prod
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, did_you_mean, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ComparisonWarning, LimitError, UnsupportedError, warn
from pyreg.design.frame import OFFSET
from pyreg.design.new_rows import frame_for
from pyreg.formula.convert import as_numbers
from pyreg.formula.syntax import Call, Name, Node, variable_names
from pyreg.formula.terms import Formula, as_formula
from pyreg.inference.grid import grid, is_discrete, predictors
from pyreg.inference.marginal_contrasts import level_text
from pyreg.inference.marginal_estimates import Estimates, MeansAndContrasts
from pyreg.inference.marginal_scales import scale_of
from pyreg.inference.requirements import need_regression
from pyreg.inference.sandwich import chosen_covariance
from pyreg.models.regression import Regression
from pyreg.numerics.least_squares import unshift

__all__ = ["contrast", "emmeans", "regrid"]

MOST_GRID_CELLS = 50_000_000
Names = str | Sequence[str]


def emmeans(
    object: Any,
    specs: Names | Formula,
    by: Names | None = None,
    *,
    at: Mapping[str, Any] | None = None,
    type: str = "link",
    level: float = 0.95,
    weights: str = "equal",
    adjust: str | None = None,
    infer: bool | Sequence[bool] | None = None,
    offset: float | None = None,
    vcov: Any = None,
) -> Any:
    """The mean prediction at each level of `specs`: names, or a formula such as "~ a | b", where b is `by`.

    Other factors are averaged over, with `weights` "equal", "proportional", "outer" or "cells". Numbers are held at
    their means, unless `at` gives values. `type="response"` undoes a link or a log response. The result has
    `summary()`, `confint()`, `test()`, `pairs()` and `contrast()`; "pairwise ~ a" gives `.emmeans` and `.contrasts`.

    >>> emmeans(lm("breaks ~ wool + tension", data("warpbreaks")), "tension")["emmean"].round(1).tolist()
    [36.4, 26.4, 21.7]
    """
    fit = need_regression(object, "emmeans")
    method, shown, groups = _read_specs(specs)
    groups = groups if by is None else _as_names(by)
    shown = [name for name in shown if name not in groups]
    known = predictors(fit)
    for name in [*shown, *groups, *(at or {})]:
        if name not in known:
            near = did_you_mean(name, known) or f"; it has {quoted(known)}"
            raise ArgumentError(f"{name!r} is not a predictor of the model{near}")
    # The variables that stay come first, so that the grid is a stack of whole tables to average.
    levels = {name: _reference_values(fit, known[name], (at or {}).get(name)) for name in [*shown, *groups, *known]}
    kept = {name: levels[name] for name in [*shown, *groups]}
    averaged = [name for name in known if name not in kept and len(levels[name]) > 1]
    _warn_of_interactions(fit, set(kept), set(known) - set(kept))
    rows = _grid_rows(fit, levels, known, offset)
    shares = _shares(fit, weights, kept, {name: levels[name] for name in levels if name not in kept}, known)
    functions = np.einsum("ak,akj->kj", shares, rows.reshape(*shares.shape, -1))

    uses_t = fit.family is None or fit.family.family in ("gaussian", "Gamma")
    means = Estimates(
        labels=pd.DataFrame(grid(fit, kept, {name: known[name] for name in kept})[0] if kept else {"1": ["overall"]}),
        by=tuple(groups),
        functions=functions[:, :-1],
        offsets=functions[:, -1],
        coefficients=np.nan_to_num(fit.estimates),
        covariance=np.nan_to_num(chosen_covariance(fit, vcov))
        if fit.wald_df
        else np.full((len(fit.estimates),) * 2, np.nan),
        unidentified=unshift(fit.solution.null_directions(), fit.source.shift),
        df=fit.df_residual if uses_t else inf,
        scale=scale_of(fit, match_option("type", type, ("link", "response")) == "response"),
        averaged=tuple(averaged),
        level=check_probability("level", level),
    )
    if method is None:
        return means.with_defaults(infer=infer, adjust=adjust)
    return MeansAndContrasts(means.with_defaults(infer=infer), means.contrast(method, adjust=adjust, infer=infer))


def contrast(object: Any, method: Any = "eff", **options: Any) -> Estimates:
    """Contrasts among marginal means: "eff", "pairwise", "revpairwise", "poly", "consec" or "trt.vs.ctrl".

    `method` may also map names to coefficients. `help(object.contrast)` lists the options.

    >>> means = emmeans(lm("weight ~ group", data("PlantGrowth")), "group")
    >>> contrast(means, {"treated - ctrl": [-1, 0.5, 0.5]})["estimate"].round(4).tolist()
    [0.0615]
    """
    if not isinstance(object, Estimates | MeansAndContrasts):
        raise UnsupportedError("contrast() takes the result of emmeans(); for a fit, see linearHypothesis()")
    return object.contrast(method, **options)


def regrid(object: Any) -> Estimates:
    """Marginal means moved to the response's scale, so that their contrasts are differences there, not ratios.

    >>> rates = regrid(emmeans(glm("breaks ~ wool", poisson, data("warpbreaks")), "wool"))
    >>> rates.pairs()["estimate"].round(2).tolist()
    [5.78]
    """
    if not isinstance(object, Estimates):
        raise UnsupportedError("regrid() takes the means that emmeans() gives")
    return object.regrid()


def _as_names(names: Any) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    if not isinstance(listed, Sequence) or not all(isinstance(name, str) for name in listed):
        raise ArgumentError('name the predictors as "a", ["a", "b"] or, for specs, "~ a | b"')
    return list(dict.fromkeys(listed))


def _read_specs(specs: Any) -> tuple[str | None, list[str], list[str]]:
    """The contrast method, if any, and the names before and after the bar."""
    if not isinstance(specs, Formula) and not (isinstance(specs, str) and "~" in specs):
        return None, [name for name in _as_names(specs) if name != "1"], []
    formula = as_formula(specs)
    if formula.lhs is not None and not isinstance(formula.lhs, Name):
        raise ArgumentError('the left of specs can only name contrasts, as in "pairwise ~ a"')
    right: Node = formula.rhs
    sides = right.args if isinstance(right, Call) and right.function == "|" else (right,)
    shown, groups = [*map(variable_names, sides), []][:2]
    return None if formula.lhs is None else formula.lhs.id, shown, groups


def _reference_values(fit: Regression, values: pd.Series, given: Any) -> list[Any]:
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


def _warn_of_interactions(fit: Regression, kept: set[str], others: set[str]) -> None:
    for label, term in zip(fit.terms.labels, fit.terms.terms, strict=True):
        names = {name for part in term for name in variable_names(fit.terms.variables[part])}
        if len(term) > 1 and kept and names >= kept and names & others:
            warn(
                f"these means may mislead, as they pass over the interaction {label!r}; "
                f"see them at each value with by={sorted(names & others)}",
                ComparisonWarning,
            )
            return


def _grid_rows(fit: Regression, levels: dict[str, list[Any]], known: Any, offset: float | None) -> Floats:
    """The model matrix on the grid, then a column of offsets. An `offset=` of the fit is held at its mean."""
    count = prod(map(len, levels.values()))
    if count * fit.source.width > MOST_GRID_CELLS:
        raise LimitError(f"the grid of all levels would have {count:,} rows; choose some levels with at=")
    fitted = replace(fit.frame, inputs=replace(fit.frame.inputs, offset=None))
    frame = frame_for(grid(fit, levels, known)[0], fitted, fit.design)
    offsets = np.zeros(count) if frame.offset is None else frame.offset
    if offset is not None:
        if not isinstance(offset, int | float):
            raise ArgumentError(f"offset={offset!r} should be one number")
        offsets = np.full(count, float(offset))
    elif OFFSET in fit.frame.values:
        offsets = offsets + float(as_numbers(fit.frame.values[OFFSET], "offset").mean())
    return np.column_stack([fit.source.on(frame).matrix(), offsets])


def _shares(
    fit: Regression, weights: str, kept: dict[str, list[Any]], others: dict[str, list[Any]], known: Any
) -> Floats:
    """The weight of each combination of `others` (rows) in the mean for each combination of `kept` (columns)."""
    kind = match_option("weights", weights, ("equal", "proportional", "outer", "cells"))
    others = {name: levels for name, levels in others.items() if len(levels) > 1}
    shape = prod(map(len, others.values())), prod(map(len, kept.values()))
    if kind == "equal" or not others:
        return np.full(shape, 1 / shape[0])
    counts = _frequencies(fit, kept | others, known)
    if kind == "outer":
        margins = [counts.sum(axis=tuple(j for j in range(counts.ndim) if j != i)) for i in range(len(others))]
        counts = reduce(np.multiply.outer, margins).reshape(-1, 1)
    else:
        counts = counts.reshape(shape) if kind == "cells" else counts.reshape(shape).sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return np.broadcast_to(counts / counts.sum(axis=0), shape)


def _frequencies(fit: Regression, levels: dict[str, list[Any]], known: Any) -> Floats:
    """The total weight of the rows in each cell, the last axis for the first variable. Covariates split no rows."""
    shape, places, sizes = [len(values) for values in levels.values()], [], []
    for name, values in levels.items():
        splits = is_discrete(fit, known[name]) or known[name].nunique() == 2
        places.append(pd.Index(values).get_indexer(known[name]) if splits else np.zeros(fit.frame.rows, dtype=int))
        sizes.append(len(values) if splits else 1)
    inside, weights = np.min(places, axis=0) >= 0, fit.source.outcome.weights
    cells = np.ravel_multi_index(tuple(place[inside] for place in places[::-1]), sizes[::-1])
    counts = np.bincount(cells, None if weights is None else weights[inside], prod(sizes))
    return np.broadcast_to(counts.reshape(sizes[::-1]), shape[::-1]).astype(float)
