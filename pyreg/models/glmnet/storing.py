"""A path as the rule of a saved fit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pyreg.base.errors import UnsupportedError
from pyreg.design.coding import Design, Variable
from pyreg.fit.rules import Linear, Rule, Tuning
from pyreg.models.glmnet.solver.path import Path
from pyreg.models.glmnet.training import Training

_LINKS = {"gaussian": "identity", "binomial": "logit", "poisson": "log"}


def path_rule(training: Training, path: Path, table: pd.DataFrame, named: Mapping[str, float]) -> Rule:
    """`table` has the coefficients at each lambda. The last of the `named` lambdas is the default."""
    design, rows, values = training.design, None, table.to_numpy()
    if design is None:
        if training.offset is not None or len(set(training.names)) < len(training.names):
            raise UnsupportedError("to be saved, a fit from a matrix needs distinct column names and no offset=")
        variables = dict.fromkeys(training.names, Variable(("",)))
        design, rows = Design(variables, [((name, True),) for name in variables], False, 0), training.x[:200]
    slopes = np.vstack([np.zeros((int(design.intercept), values.shape[1])), values[1:]])
    return Rule(
        {"eta": Linear(design, slopes, values[0])},
        link=_LINKS[training.family],
        columns=list(table.columns),
        tuning=Tuning("s", path.lambdas, named, next(reversed(list(named)), None), between=True),
        rows=rows,
    )
