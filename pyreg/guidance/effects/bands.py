"""Any model's predictions on the scale of its response, with the limits that it can give."""

from typing import NamedTuple

import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.fit.model import Model
from pyreg.guidance.variables import quietly


class Bands(NamedTuple):
    """Arrays with a column for each of `classes`, or one column where there are not more than two."""

    fit: Floats
    lower: Floats | None
    upper: Floats | None
    classes: tuple[str, ...] | None = None


def bands_of(fit: Model, rows: pd.DataFrame, interval: str, level: float) -> Bands:
    expected = fit.expected(rows)
    with quietly():  # That has already warned of the rows.
        limits = None if interval == "none" else fit.limits_on(rows, interval, level)
    if limits is None and interval == "prediction":
        raise fit.lacks('interval="prediction"; that needs lm()')
    shown = slice(None) if fit.event is None else slice(1, None)
    lower, upper = (None, None) if limits is None else (each.reshape(len(rows), -1)[:, shown] for each in limits)
    return Bands(expected.reshape(len(rows), -1)[:, shown], lower, upper, fit.classes if fit.event is None else None)
