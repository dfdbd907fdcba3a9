"""formulaic's stateful transforms as functions of a formula. Their state is learned at the fit."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyreg.language.environment import Environment

TRANSFORMS = ("center", "standardize", "cr", "cc")


def transform(name: str) -> Callable[..., Any]:
    from formulaic.transforms import TRANSFORMS as all_transforms

    return all_transforms[name]


def with_state(function: Callable[..., Any], env: Environment, key: str, x: Any, *others: Any, **options: Any) -> Any:
    """The transform of `x`. A missing value would spoil the state, so it stays missing and teaches nothing."""
    state = copy.deepcopy(env.learned.get(key, {})) if env.frozen else {}
    values = np.asarray(x)
    known = ~np.isnan(values) if values.ndim == 1 and values.dtype.kind == "f" else None
    has_gaps = known is not None and not known.all()
    result = function(values[known] if has_gaps else x, *others, _state=state, **options)
    if not env.frozen:
        env.learned[key] = state
    result = getattr(result, "__wrapped__", result)
    if isinstance(result, dict):
        result = pd.DataFrame({str(name): column for name, column in result.items() if not str(name).startswith("__")})
    if not has_gaps:
        return result
    placed = pd.DataFrame(result) if np.ndim(result) > 1 else pd.Series(result)
    return placed.set_axis(np.flatnonzero(np.asarray(known))).reindex(range(len(values)))
