"""Contrast matrices from formulaic."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError

_CLASSES = {
    "contr.treatment": "TreatmentContrasts",
    "contr.SAS": "SASContrasts",
    "contr.sum": "SumContrasts",
    "contr.helmert": "HelmertContrasts",
    "contr.sdif": "DiffContrasts",
}
_MOST_CACHED_LEVELS = 100


def contrast_matrix(name: str, n: int, base: int | None = None) -> Floats:
    """Levels by columns; `base` counts from 0."""
    return _matrix(name, n, base).copy() if n <= _MOST_CACHED_LEVELS else _matrix.__wrapped__(name, n, base)


@cache
def _matrix(name: str, n: int, base: int | None) -> Floats:
    from formulaic.transforms import contrasts

    coding = getattr(contrasts, _CLASSES[name])(*(() if base is None else (base,)))
    return np.array(coding.get_coding_matrix(list(range(n))), dtype=float) + 0.0


def coding_of_object(contrast: Any, levels: tuple[str, ...]) -> pd.DataFrame:
    """The matrix of one of formulaic's `Contrasts`, or of such a class, under its names for the columns."""
    try:
        matrix = (contrast() if isinstance(contrast, type) else contrast).get_coding_matrix(list(levels))
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"formulaic cannot code the levels {quoted(levels)} with {contrast!r}: {error}") from None
    return matrix.rename(columns=str)
