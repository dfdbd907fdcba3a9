"""New data that vary some predictors of a fit and hold the others at typical values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import did_you_mean, quoted
from pyreg.base.arrays import Integers
from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.fit.model import FormulaModel
from pyreg.language.syntax import Call, variable_names, walk
from pyreg.values.convert import to_python
from pyreg.values.kinds import Matrix

_MAKE_LEVELS = ("factor", "as.factor", "ordered", "as.ordered", "interaction", "C", "as.character", "paste")


def predictors(fit: FormulaModel) -> dict[str, pd.Series]:
    """Each variable that the fit's terms and offsets are computed from, such as x in log(x), on the fitted rows."""
    frame, found = fit.frame, {}
    for name in frame.predictor_names:
        value = frame.raw_value(name)
        if isinstance(value, Matrix):
            raise UnsupportedError(f"{name!r} is a whole matrix or frame; name its columns in the formula, with data=")
        if value is not None:
            found[name] = to_python(value, frame.labels).rename(name)
    return found


def is_discrete(fit: FormulaModel, values: pd.Series) -> bool:
    """Whether only the values that occur make sense: text, a factor, a logical, or numbers inside factor()."""
    if values.dtype.kind != "f":
        return True
    calls = (part for node in fit.terms.variables.values() for part in walk(node) if isinstance(part, Call))
    return any(call.function in _MAKE_LEVELS and values.name in variable_names(call) for call in calls)


def typical_value(fit: FormulaModel, values: pd.Series) -> Any:
    """The mean of numbers; the most common value of anything discrete, and of a 0/1 indicator."""
    if is_discrete(fit, values) or values.isin((0, 1)).all():
        return values.mode().iloc[0]
    return float(values.mean())


def span(fit: FormulaModel, values: pd.Series, points: int = 100) -> Any:
    """The values to draw a curve through: evenly over the fitted range, or each one that occurs."""
    if is_discrete(fit, values) or values.isin((0, 1)).all():
        return values.dropna().drop_duplicates().sort_values().tolist()
    return np.linspace(values.min(), values.max(), points)


def combinations(sizes: Sequence[int]) -> Integers:
    """Every combination of positions below `sizes`, as a row for each size; the first varies fastest."""
    strides = np.cumprod([1, *sizes])
    return np.arange(strides[-1]) // strides[:-1, None] % np.array(sizes, dtype=int)[:, None]


def grid(
    fit: FormulaModel, varied: Mapping[str, Any], known: Mapping[str, pd.Series] | None = None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Every combination of the `varied` values, the first varying fastest; and where the other predictors are held.

    `known` is `predictors(fit)`, for a caller that makes several grids.
    """
    known = predictors(fit) if known is None else known
    for name in varied:
        if name not in known:
            near = did_you_mean(name, known) or f"; it has {quoted(known)}"
            raise ArgumentError(f"{name!r} is not a predictor of the model{near}")
    held = {name: typical_value(fit, values) for name, values in known.items() if name not in varied}
    axes = {name: pd.Index(values if np.ndim(values) else [values]) for name, values in varied.items()}
    places = combinations([len(axis) for axis in axes.values()])
    columns = {name: axis[place].to_numpy() for (name, axis), place in zip(axes.items(), places, strict=True)}
    rows = places.shape[1]
    return pd.DataFrame(columns | held, index=pd.RangeIndex(1, rows + 1)), held
