"""Groups of broom's columns, for the models whose `tidy` and `glance` have layouts of their own."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability
from pyreg.base.arrays import Floats
from pyreg.models.fit import Fit
from pyreg.models.prediction import wald_quantile
from pyreg.models.summary import wald_table


def estimate_columns(terms: list[str], estimates: Floats, errors: Floats, p_values: bool = False) -> dict[str, Any]:
    names = ["estimate", "std.error", "statistic", "p.value"][: 3 + p_values]
    return {"term": terms, **dict(zip(names, wald_table(estimates, errors, np.inf)[1].T, strict=False))}


def wald_columns(columns: dict[str, Any], level: float) -> dict[str, Floats]:
    half = wald_quantile(check_probability("conf_level", level), np.inf) * columns["std.error"]
    return {"conf.low": columns["estimate"] - half, "conf.high": columns["estimate"] + half}


def tidy_frame(columns: dict[str, Any], exponentiate: bool = False) -> pd.DataFrame:
    if exponentiate:
        columns = columns | {
            name: np.exp(columns[name]) for name in columns.keys() & {"estimate", "conf.low", "conf.high"}
        }
    return pd.DataFrame(columns, index=range(1, len(columns["term"]) + 1))


def likelihood_columns(fit: Fit) -> dict[str, float]:
    return {"logLik": float(fit.logLik()), "AIC": fit.AIC(), "BIC": fit.BIC(), "deviance": fit.deviance}
