"""Min-max and z-score scaling, as the liver package does them."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, did_you_mean, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.numerics.summation import accurate_sum
from pyreg.rbase.columns import as_frame, assemble, frame_columns, is_tabular, r_class
from pyreg.report.arrays import printed
from pyreg.values.convert import as_numbers, to_value
from pyreg.values.kinds import Factor, Text

SCALES = ("minmax", "zscore")


@printed
@checked
def minmax(x: Any, col: Any = "auto", min: Any = None, max: Any = None, na_rm: bool = False) -> Any:
    """A vector, or the numeric columns of a frame, mapped so that `min` becomes 0 and `max` becomes 1.

    `col` may give names, positions from 1, or "all". To scale test rows, pass the training rows' `min` and `max`.
    As in liver, missing values stay missing and take no part, whatever `na_rm` says.

    >>> minmax([2, 4, 10]).tolist()
    [0.0, 0.25, 1.0]
    """
    return _scaled(x, "minmax", col, {"min": min, "max": max})


@printed
@checked
def zscore(x: Any, col: Any = "auto", mean: Any = None, sd: Any = None, na_rm: bool = False) -> Any:
    """A vector, or the numeric columns of a frame, as standard deviations from the mean. See `minmax`.

    >>> zscore([2, 4, 6]).tolist()
    [-1.0, 0.0, 1.0]
    """
    return _scaled(x, "zscore", col, {"mean": mean, "sd": sd})


@printed
@checked
def scaler(
    x: Any, scale: str = "minmax", col: Any = "auto", par1: Any = None, par2: Any = None, na_rm: bool = False
) -> Any:
    """`minmax` or `zscore`, by name; `par1` and `par2` are their minimum and maximum, or mean and sd.

    >>> scaler([2, 4, 6], "zscore", par1=0, par2=2).tolist()
    [1.0, 2.0, 3.0]
    """
    return _scaled(x, match_option("scale", scale, SCALES), col, {"par1": par1, "par2": par2})


def origin_and_unit(known: Floats, scale: str, first: Any = None, second: Any = None) -> tuple[Any, Any]:
    """What to subtract from each column of `known`, and then divide by; a parameter that is given is not learned."""
    if scale == "minmax":
        low = known.min(axis=0) if first is None else first
        return low, (known.max(axis=0) if second is None else second) - low
    # Extended precision, as in R: the last bit decides which neighbours tie.
    centre = np.apply_along_axis(accurate_sum, 0, known, len(known))
    if second is None:
        variance = np.apply_along_axis(accurate_sum, 0, (known - centre) ** 2, max(len(known) - 1, 1))
        second = np.sqrt(variance) * (np.ptp(known, axis=0) > 0)
    return centre if first is None else first, second


def _scaled(x: Any, scale: str, col: Any, parameters: dict[str, Any]) -> Any:
    if not is_tabular(x):
        numbers = as_numbers(to_value(x, "x"), "x")
        scaled = _scaled_column(numbers, "x", scale, *_per_column(parameters, 1)[0], alone=True)
        return pd.Series(scaled, index=x.index, name=x.name) if isinstance(x, pd.Series) else scaled
    frame = as_frame(x, scale)
    names, columns = list(frame.columns), [column for _, column in frame_columns(frame)]
    chosen, result = _chosen(names, columns, col), {}
    for place, (first, second) in zip(chosen, _per_column(parameters, len(chosen)), strict=True):
        name = repr(names[place])
        value = to_value(columns[place], name)
        if isinstance(value, Factor | Text):
            value = np.where(value.codes < 0, np.nan, value.codes + 1.0)
        result[place] = _scaled_column(as_numbers(value, name), name, scale, first, second, alone=False)
    scaled = assemble(names, [result[j] if j in result else c.copy() for j, c in enumerate(columns)], frame.index)
    return scaled.to_numpy() if isinstance(x, np.ndarray) else scaled


def _scaled_column(numbers: Floats, name: str, scale: str, first: Any, second: Any, alone: bool) -> Floats:
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return numbers.copy()
    if np.isinf(known).any():
        raise DataError(f"{name} has infinite values, so it cannot be scaled")
    origin, unit = origin_and_unit(known, scale, first, second)
    if unit > 0:
        return (numbers - origin) / unit
    if alone or second is not None or first is not None:
        raise DataError(f"{name} cannot be scaled: its {'range' if scale == 'minmax' else 'sd'} is {unit:g}")
    return numbers.copy() if scale == "minmax" else numbers - origin


def _chosen(names: list[Any], columns: list[Any], col: Any) -> list[int]:
    if isinstance(col, str) and col in ("auto", "all"):
        return [j for j, column in enumerate(columns) if col == "all" or r_class(column) in ("numeric", "integer")]
    places = []
    for wanted in np.ravel(np.asarray(col, dtype=object)).tolist():
        if isinstance(wanted, str) and wanted in names:
            places.append(names.index(wanted))
        elif not isinstance(wanted, str | bool) and wanted in range(1, len(names) + 1):
            places.append(int(wanted) - 1)
        else:
            hint = did_you_mean(str(wanted), names)
            raise ArgumentError(
                f"col={wanted!r} is neither a column's name nor a position from 1 to {len(names)}{hint}"
            )
    return places


def _per_column(parameters: dict[str, Any], count: int) -> list[tuple[Any, Any]]:
    spread = []
    for name, given in parameters.items():
        numbers = None if given is None else as_numbers(to_value(given, name), name)
        if numbers is not None and (len(numbers) not in (1, count) or not np.isfinite(numbers).all()):
            raise ArgumentError(f"{name}= should be one finite number, or one for each of the {count} columns scaled")
        spread.append([None] * count if numbers is None else np.broadcast_to(numbers, count).tolist())
    return list(zip(*spread, strict=True))
