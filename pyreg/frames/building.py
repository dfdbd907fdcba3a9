"""Making frames: from columns, from all combinations, and by binding."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError
from pyreg.frames.columns import numbered_rows

__all__ = ["data_frame"]


def data_frame(*parts, **columns: Any) -> pd.DataFrame:
    """A frame."""
    arrays = {k: v.array if isinstance(v, pd.Series) else v if isinstance(v, pd.Categorical) else np.atleast_1d(v) for k, v in columns.items()}
    n = max(map(len, arrays.values()), default=0)
    return pd.DataFrame({k: v if len(v) == n else v.take(np.arange(n) % len(v)) for k, v in arrays.items()}, index=numbered_rows(n))
