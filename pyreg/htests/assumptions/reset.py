"""Ramsey's test of whether a linear model misses a curve."""

from typing import Any

import numpy as np
from scipy.special import fdtrc

from pyreg.base.arguments import check_count, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FitError
from pyreg.htests.assumptions.auxiliary import (
    LeastSquares,
    as_least_squares,
    model_text,
    refuse_perfect_fit,
    refuse_unused_data,
    tested_fit,
    with_added_columns,
)
from pyreg.report.htest import HTest
from pyreg.values.kinds import Matrix


@checked
def resettest(formula: Any, power: Any = (2, 3), type: str = "fitted", data: Any = None) -> HTest:
    """The RESET test of a fit or formula: an F test of adding each `power` of something to the model.

    By `type`, that is the "fitted" values, each numeric "regressor", or their first principal component ("princomp").

    >>> round(resettest(lm("dist ~ speed", data("cars"))).p_value, 4)
    0.222
    """
    kind = match_option("type", type, ("fitted", "regressor", "princomp"))
    powers = sorted({check_count("power", each) for each in np.ravel(power).tolist()})
    refuse_unused_data(formula, data)
    fit = tested_fit(formula, "resettest", data)
    model = as_least_squares(fit, "resettest")
    refuse_perfect_fit(model, "resettest")
    bases = _bases(model, kind)
    if fit.design.intercept and kind == "fitted":
        bases = bases - bases[:, model.counted].mean()  # As in R; it matters only if a lower power is skipped.
    if model.weights is not None:
        bases = bases * (model.weights > 0)
    sizes = np.abs(bases).max(axis=1, keepdims=True)
    added = _powers(bases / np.where(sizes, sizes, 1), powers)
    solution = with_added_columns(model.source, added, model.residuals(), model.weights)
    extra, df = solution.rank - model.solution.rank, fit.nobs() - solution.rank
    if df < 1:
        raise ArgumentError(f"adding {len(added)} powers leaves no degrees of freedom; use fewer")
    if extra < 1:
        raise FitError("the powers add nothing to the model's columns, as when it has only a factor: nothing to test")
    statistic = float(solution.effects @ solution.effects) / extra / (solution.rss / df)
    return HTest(
        method="RESET test",
        data_name=model_text(formula, "resettest"),
        statistic={"RESET": statistic},
        parameter={"df1": extra, "df2": df},
        p_value=fdtrc(extra, df, statistic),
    )


def _powers(bases: Floats, powers: list[int]) -> Floats:
    """By repeated products, which are many times faster than `**`."""
    found, product = [], bases
    for power in range(1, max(powers, default=0) + 1):
        product = product * bases if power > 1 else bases
        found += [product] * (power in powers)
    if not found:
        raise ArgumentError("power= is empty; give whole numbers such as [2, 3]")
    return np.vstack(found)


def _bases(model: LeastSquares, kind: str) -> Floats:
    """What is raised to the powers, one variable a row."""
    if kind == "fitted":
        return model.fitted()[None]
    frame = model.source.frame
    values = [frame.values[label] for label in model.source.design.variables]
    numeric = [x.values.T if isinstance(x, Matrix) else x for x in values if isinstance(x, np.ndarray | Matrix)]
    if not numeric:
        raise FitError(f'type="{kind}" needs a numeric regressor, and the model has none')
    regressors = np.vstack(numeric)
    if kind == "regressor":
        return regressors
    return np.linalg.eigh(np.atleast_2d(np.cov(regressors[:, model.counted])))[1][:, -1:].T @ regressors
