"""Average marginal effects, comparisons and predictions, as R's marginaleffects has them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise, product
from math import inf, prod
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.fit.capabilities import HasCurve
from pyreg.fit.model import Model, need
from pyreg.inference.marginal.averaging import Averager
from pyreg.inference.marginal.contrasts import level_text
from pyreg.inference.marginal.effects_table import Effect, MarginalEffects, effects_table
from pyreg.inference.sandwich.robust import robust
from pyreg.language.builtin import plain_name
from pyreg.language.syntax import function_names

Variables = str | Sequence[str] | Mapping[str, Any] | None
By = str | Sequence[str] | None
_SLOPES = {"dydx": "dY/dX", "eyex": "eY/eX", "eydx": "eY/dX", "dyex": "dY/eX"}
_STEEP_NEAR_ZERO = {"log", "log2", "log10", "sqrt", "/"}
_STEP = 1e-4
_MOST_PREDICTED = 2_000_000_000


@checked
def avg_slopes(
    model: Model,
    newdata: Any = None,
    variables: str | Sequence[str] | None = None,
    type: str | None = None,
    by: By = None,
    vcov: Any = None,
    conf_level: float = 0.95,
    slope: str = "dydx",
    wts: Any = None,
    *,
    df: float = inf,
) -> MarginalEffects:
    """How fast the prediction changes with each variable, averaged over the rows, or over each group of `by`.

    A factor or a 0/1 variable gets the difference from its first level. `slope` may be an elasticity: "eyex", "eydx"
    or "dyex". `newdata` has other rows, or is "mean". `type` is "response" or "link". `vcov` is a matrix, a function,
    a type such as "HC3" or clusters such as "~ firm". `wts` weights the rows; True takes the fit's weights.

    >>> avg_slopes(glm("am ~ wt", binomial, data("mtcars")))["estimate"].round(3).tolist()
    [-0.37]
    """
    rows, kind = _rows("avg_slopes", model, newdata, by, wts, type, vcov), match_option("slope", slope, list(_SLOPES))
    if isinstance(variables, Mapping):
        raise ArgumentError("variables= takes names here; for steps of a chosen size, use avg_comparisons()")
    if kind.startswith("ey"):
        rows.need_level()
    effects: list[Effect] = []
    for name in _chosen(rows, variables):
        if rows.levels(name) is None:
            effects.append(({"term": name, "contrast": _SLOPES[kind]}, _slope(rows, name, kind)))
        elif kind != "dydx":
            raise ArgumentError(f"{name!r} has levels, and so no elasticity; name the measurements in variables=")
        else:
            effects += _comparisons(rows, name, None, "difference")
    return effects_table(rows, effects, conf_level, df)


@checked
def avg_comparisons(
    model: Model,
    newdata: Any = None,
    variables: Variables = None,
    type: str | None = None,
    vcov: Any = None,
    by: By = None,
    conf_level: float = 0.95,
    comparison: str = "difference",
    *,
    wts: Any = None,
    df: float = inf,
) -> MarginalEffects:
    """The change in the average prediction when each variable rises by one, or moves from its first level.

    `variables` may map a name to a step, two values, "sd", "2sd", "iqr" or "minmax"; for a factor, to two levels,
    "reference", "sequential" or "pairwise". `comparison` is "difference", "ratio" or "lnratio". See `avg_slopes`.

    >>> avg_comparisons(lm("mpg ~ hp", data("mtcars")), variables={"hp": 50})["estimate"].round(2).tolist()
    [-3.41]
    """
    rows = _rows("avg_comparisons", model, newdata, by, wts, type, vcov)
    kind = match_option("comparison", comparison, ("difference", "ratio", "lnratio"))
    if kind != "difference":
        rows.need_level()
    effects = [each for name, how in _chosen(rows, variables).items() for each in _comparisons(rows, name, how, kind)]
    return effects_table(rows, effects, conf_level, df)


@checked
def avg_predictions(
    model: Model,
    newdata: Any = None,
    variables: Variables = None,
    vcov: Any = None,
    conf_level: float = 0.95,
    type: str | None = None,
    by: By = None,
    *,
    wts: Any = None,
    df: float = inf,
) -> MarginalEffects:
    """The average prediction: overall, in each group of `by`, or with all rows set to each value of `variables`.

    `variables` may map names to values; otherwise they take their levels, or Tukey's five numbers. With both,
    each group is shown at each value. See `avg_slopes` for the rest.

    >>> avg_predictions(lm("mpg ~ wt + am", data("mtcars")), variables="am")["estimate"].round(2).tolist()
    [20.1, 20.08]
    """
    given = {} if variables is None else _as_mapping(variables)
    groups = [name for name in _as_mapping(by or []) if name not in given]
    rows = _rows("avg_predictions", model, newdata, groups, wts, type, vcov)
    rows.need_level()
    axes = {name: _values_to_set(rows, name, values) for name, values in given.items()}
    _check_size(rows, prod(map(len, axes.values())))
    settings = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return effects_table(rows, [(each, rows.mean(each)) for each in settings], conf_level, df, are_predictions=True)


def _rows(verb: str, model: Model, newdata: Any, by: By, wts: Any, type: str | None, vcov: Any) -> Averager:
    fit = need(model, HasCurve, verb)
    if isinstance(vcov, str):
        fit = robust(fit, cluster=vcov) if "~" in vcov else robust(fit, vcov)
    elif vcov is not None and vcov is not True:
        fit = robust(fit, vcov=vcov)
    return Averager(fit, newdata, list(_as_mapping([] if by is None else by)), wts, type)


def _as_mapping(names: Any) -> dict[str, Any]:
    listed = [names] if isinstance(names, str) else names
    if not np.iterable(listed) or not all(isinstance(name, str) for name in listed):
        raise ArgumentError('name the variables as "a" or ["a", "b"]')
    return dict(listed) if isinstance(listed, Mapping) else dict.fromkeys(listed)


def _chosen(rows: Averager, variables: Variables) -> dict[str, Any]:
    """In the order of their names. By default, all that are in a term, and not only in an offset."""
    if variables is None:
        terms = rows.fit.terms
        in_terms = set(terms.predictors())
        variables = [name for name in rows.fitted if in_terms.intersection(rows.uses(name)) or not in_terms]
    if not (chosen := _as_mapping(variables)):
        raise ArgumentError("there is no predictor whose effect could be shown")
    return dict(sorted(chosen.items()))


def _check_size(rows: Averager, settings: int) -> None:
    if settings * max(len(rows.codes), 100_000) > _MOST_PREDICTED:
        raise LimitError(f"{settings:,} settings of every row are too many; choose fewer with variables=")


def _slope(rows: Averager, name: str, kind: str) -> Floats:
    if kind == "dydx" and (plain := rows.plain_slope(name)) is not None:
        return plain
    fit, uses = rows.fit, rows.uses(name)
    if steps := [label for label in uses if label in fit.design.levels]:
        raise ArgumentError(f"{steps[0]} changes in jumps, so {name!r} has no slope; use avg_comparisons()")
    x = rows.columns[name].to_numpy(float)
    size: Any = float(rows.fitted[name].std(ddof=0)) or 1.0
    functions = {plain_name(each) for label in uses for each in function_names(fit.terms.variables[label])}
    if functions & _STEEP_NEAR_ZERO:
        size = np.where(x > 0, np.minimum(x, size), size)
    low, high = x - _STEP * size, x + _STEP * size
    factors, logged = (x if kind.endswith("ex") else 1) / (high - low), kind.startswith("ey")
    return rows.mean({name: high}, factors, logged) - rows.mean({name: low}, factors, logged)


def _comparisons(rows: Averager, name: str, how: Any, kind: str) -> Iterator[Effect]:
    levels = rows.levels(name)
    if levels is None or (levels == [0, 1] and isinstance(how, Real)):
        label, low, high = _numeric_step(rows, name, 1 if how is None else how)
        pairs = [(label, rows.mean({name: low}), rows.mean({name: high}))]
    else:
        chosen = _level_pairs(name, levels, how)
        _check_size(rows, len(chosen))
        means = {level: rows.mean({name: level}) for level in dict.fromkeys(each for pair in chosen for each in pair)}
        pairs = [(tuple(map(level_text, (high, low))), means[low], means[high]) for low, high in chosen]
    for label, low, high in pairs:
        if kind == "difference":
            yield {"term": name, "contrast": " - ".join(label)}, high - low
            continue
        text, ratio = " / ".join(f"mean({each})" for each in label), high[..., :1] / low[..., :1]
        relative = high[..., 1:] / high[..., :1] - low[..., 1:] / low[..., :1]
        with np.errstate(all="ignore"):
            parts = [ratio, ratio * relative] if kind == "ratio" else [np.log(ratio), relative]
        yield {"term": name, "contrast": text if kind == "ratio" else f"ln({text})"}, np.concatenate(parts, axis=-1)


def _numeric_step(rows: Averager, name: str, how: Any) -> tuple[tuple[str, ...], Any, Any]:
    """The names of the upper and lower ends, then the lower and upper values."""
    x = rows.fitted[name].to_numpy(float)
    if isinstance(how, str):
        kind, mean, sd = match_option(name, how, ("sd", "2sd", "iqr", "minmax")), x.mean(), x.std(ddof=1)
        return {
            "sd": (("(x + sd/2)", "(x - sd/2)"), mean - sd / 2, mean + sd / 2),
            "2sd": (("(x + sd)", "(x - sd)"), mean - sd, mean + sd),
            "iqr": (("Q3", "Q1"), *np.quantile(x, [0.25, 0.75])),
            "minmax": (("Max", "Min"), x.min(), x.max()),
        }[kind]
    numbers = _finite(name, how)
    if len(numbers) == 1:
        own = rows.columns[name].to_numpy(float)
        return (f"{'+' * (numbers[0] >= 0)}{level_text(numbers[0])}",), own, own + numbers[0]
    if len(numbers) > 2:
        raise ArgumentError(f"variables= should give {name!r} one step or two values, not {len(numbers)}")
    low, high = numbers
    return (level_text(high), level_text(low)), low, high


def _finite(name: str, given: Any) -> list[float]:
    numbers = pd.to_numeric(np.ravel(given), errors="coerce").astype(float)
    if not len(numbers) or not np.isfinite(numbers).all():
        raise DataError(f"variables= should give finite numbers for {name!r}")
    return numbers.tolist()


def _level_pairs(name: str, levels: list[Any], how: Any) -> list[tuple[Any, Any]]:
    if how is None or isinstance(how, str):
        kind = match_option(name, how or "reference", ("reference", "sequential", "pairwise"))
        if kind == "reference":
            return [(levels[0], level) for level in levels[1:]]
        return list(pairwise(levels) if kind == "sequential" else combinations(levels, 2))
    if len(chosen := _among(name, levels, how)) != 2:
        raise ArgumentError(f"variables= should give two levels of {name!r}")
    return [(chosen[0], chosen[1])]


def _among(name: str, levels: list[Any], given: Any) -> list[Any]:
    by_text, wanted = {level_text(level): level for level in levels}, list(map(level_text, np.ravel(given).tolist()))
    if not wanted or not by_text.keys() >= set(wanted):
        raise ArgumentError(f"variables= should choose among the levels of {name!r}: {quoted(by_text)}")
    return [by_text[text] for text in wanted]


def _values_to_set(rows: Averager, name: str, given: Any) -> list[Any]:
    if (levels := rows.levels(name)) is not None:
        return levels if given is None else _among(name, levels, given)
    if given is not None:
        return _finite(name, given)
    x = np.sort(rows.fitted[name].to_numpy(float))
    hinge = (len(x) + 3) // 2 / 2 - 1
    places = np.array([0, hinge, (len(x) - 1) / 2, len(x) - 1 - hinge, len(x) - 1])
    return np.unique((x[np.floor(places).astype(int)] + x[np.ceil(places).astype(int)]) / 2).tolist()
