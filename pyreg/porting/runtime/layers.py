"""What plotnine's layers need to mean what ggplot2's do."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import DataError, DataWarning, FitError, warn
from pyreg.distributions.continuous import qnorm, qt
from pyreg.plots.colours import colour


def smoother(model: Callable[..., Any], formula: str = "y ~ x", **options: Any) -> Callable[..., pd.DataFrame]:
    """A method for `geom_smooth` that fits one of pyreg's models by R's formula."""

    def smooth(data: pd.DataFrame, xseq: Any, params: Any = None, **more: Any) -> pd.DataFrame:
        params, curve = params or more, pd.DataFrame({"x": xseq})
        try:
            fit = model(formula, data=data, **options)
        except (DataError, FitError) as failure:  # ggplot2, too, draws the other groups
            warn(f"a group has no curve: {failure}", DataWarning)
            return pd.DataFrame()
        predicted = fit.predict(curve, se_fit=True)
        centre, error = np.asarray(predicted.fit), np.asarray(predicted.se_fit)
        is_linked, level = "family" in options, (1 + params["level"]) / 2
        back = fit.family.linkinv if is_linked else np.asarray
        margin = error * (qnorm(level) if is_linked else qt(level, getattr(predicted, "df", None) or np.inf))
        curve["y"] = back(centre)
        return curve.assign(se=error, ymin=back(centre - margin), ymax=back(centre + margin)) if params["se"] else curve

    return smooth


def r_colour(name: str) -> str:
    """One of R's shades, such as "grey70" or "red3", which matplotlib lacks."""
    from matplotlib.colors import to_hex

    return to_hex(colour(name))
