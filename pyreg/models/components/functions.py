"""The functions of pls."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_probability, checked, match_option
from pyreg.base.errors import ArgumentError
from pyreg.distributions.random.sampling import runif
from pyreg.fit.model import Model
from pyreg.models.components.errors import error_table
from pyreg.models.components.fit import ComponentsFit
from pyreg.models.components.plots import plot_errors
from pyreg.models.components.principal import PrincipalComponents
from pyreg.models.components.tables import Validation
from pyreg.report.series import PrintedSeries
from pyreg.values.convert import as_numbers
from pyreg.values.vectors import matched_vectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@checked
def pcr(
    formula: Any,
    ncomp: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: Any = None,
    method: str = "svdpc",
    scale: bool = False,
    validation: str = "none",
    segments: Any = None,
    segment_type: str | None = None,
) -> ComponentsFit:
    """Regression on the first 1, 2, ... `ncomp` principal components of the predictors, standardised if `scale`.

    `validation` is "LOO", or "CV" on 10 or `segments` folds: "random", "consecutive" or "interleaved" by
    `segment_type`. `segments` may also list the rows of each fold, counting from 1.

    >>> coef(pcr("mpg ~ wt + hp", data=data("mtcars")), intercept=True).round(3).tolist()
    [37.227, -3.878, -0.032]
    """
    return ComponentsFit.called(pcr, locals())


@checked
def plsr(
    formula: Any,
    ncomp: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: Any = None,
    method: str = "kernelpls",
    scale: bool = False,
    validation: str = "none",
    segments: Any = None,
    segment_type: str | None = None,
) -> ComponentsFit:
    """Partial least squares regression of one response, with the arguments of `pcr`.

    >>> coef(plsr("mpg ~ wt + hp + disp", data=data("mtcars")), ncomp=2).round(4).tolist()
    [-0.0008, -0.0249, -0.0303]
    """
    return ComponentsFit.called(plsr, locals())


def _components(thing: Any, verb: str) -> ComponentsFit:
    if not isinstance(thing, ComponentsFit):
        raise Model.lacks(thing, f"components, which {verb}() needs; give it a fit from pcr() or plsr()")
    return thing


@checked
def RMSEP(
    object: Any, estimate: Any = None, newdata: Any = None, ncomp: Any = None, *, intercept: bool = True
) -> Validation:
    """The root mean squared error of prediction, for each number of components.

    `estimate` is any of "train", "CV", "adjCV" and "test", or "all". By default it is that on `newdata`, or else the
    cross-validated ones, or else that on the fitted rows.

    >>> RMSEP(plsr("mpg ~ wt + hp + disp", data=data("mtcars"), validation="LOO"))
           (Intercept)  1 comps  2 comps  3 comps
    CV           6.123    3.209    3.278    2.858
    adjCV        6.123    3.206    3.273    2.851
    """
    return error_table(_components(object, "RMSEP"), "RMSEP", estimate, newdata, ncomp, intercept)


@checked
def MSEP(
    object: Any, estimate: Any = None, newdata: Any = None, ncomp: Any = None, *, intercept: bool = True
) -> Validation:
    """The mean squared error of prediction; see `RMSEP`.

    >>> MSEP(plsr("mpg ~ wt + hp + disp", data=data("mtcars"))).loc["train"].round(2).tolist()
    [35.19, 8.96, 8.86, 6.09]
    """
    return error_table(_components(object, "MSEP"), "MSEP", estimate, newdata, ncomp, intercept)


@checked
def R2(
    object: Any = None,
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
    pred: Any = None,
    obs: Any = None,
    na_rm: bool = False,
) -> Any:
    """The share of the response's variance that each number of components predicts; see `RMSEP`.

    `R2(pred, obs)` is caret's: the squared correlation of predictions and observed values.

    >>> R2(plsr("mpg ~ wt + hp + disp", data=data("mtcars"), validation="LOO")).loc["CV"].round(2).tolist()
    [-0.07, 0.71, 0.69, 0.77]
    """
    vectors = [each for each in (object, pred, estimate, obs) if each is not None]
    if not isinstance(object, Model) and len(vectors) == 2 and newdata is None and ncomp is None and intercept:
        pair = np.array([as_numbers(each, "pred and obs") for each in matched_vectors(pred=vectors[0], obs=vectors[1])])
        pair = pair[:, ~np.isnan(pair).any(axis=0)] if na_rm else pair
        return float(np.corrcoef(pair)[0, 1] ** 2) if pair.size and (np.ptp(pair, axis=1) > 0).all() else np.nan
    if pred is not None or obs is not None or na_rm:
        raise ArgumentError("R2() takes either a fit and its options, or pred and obs")
    return error_table(_components(object, "R2"), "R2", estimate, newdata, ncomp, intercept)


@checked
def validationplot(
    object: Any,
    val_type: str = "RMSEP",
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
    main: str | None = None,
    ax: Any = None,
) -> "Figure":
    """Draw "RMSEP", "MSEP" or "R2" against the number of components.

    >>> validationplot(pcr("mpg ~ .", data=data("mtcars"), validation="LOO"), val_type="MSEP").axes[0].get_ylabel()
    'MSEP'
    """
    fit = _components(object, "validationplot")
    return plot_errors(fit, val_type, estimate, newdata, ncomp, intercept=intercept, main=main, ax=ax)


@checked
def selectNcomp(
    object: Any, method: str = "randomization", nperm: int = 999, alpha: float = 0.01, ncomp: int | None = None
) -> int:
    """The fewest components whose cross-validated error is no worse than the least.

    That is by van der Voet's "randomization" test at level `alpha`, or within "onesigma", one standard error.

    >>> selectNcomp(pcr("mpg ~ .", data=data("mtcars"), scale=True, validation="LOO"), "onesigma")
    1
    """
    fit = _components(object, "selectNcomp")
    method, most = match_option("method", method, ("randomization", "onesigma")), fit.counts_of(ncomp)[-1]
    nperm, alpha = check_count("nperm", nperm), check_probability("alpha", alpha)
    roots = np.sqrt(fit.squared_errors("CV")[0][: most + 1])
    assert fit.validation is not None
    best, y = int(roots.argmin()), fit.observed().to_numpy()
    errors = np.column_stack([(y - y.mean()) * len(y) / (len(y) - 1), y[:, None] - fit.validation.pred.to_numpy()])
    if method == "onesigma":
        return int(np.argmax(roots - errors[:, : most + 1].std(axis=0, ddof=1) / np.sqrt(len(y)) <= roots[best]))
    passes = []
    for gaps in (errors[:, :best] ** 2 - errors[:, [best]] ** 2).T:
        beyond = sum((np.asarray(runif(len(y))).round() * 2 - 1) @ gaps >= gaps.sum() for _ in range(nperm))
        passes.append((beyond + 0.5) / (nperm + 1) > alpha)
    return [*passes, True].index(True)


@checked
def scores(object: Any) -> pd.DataFrame:
    """Each row's value on each component, from `pcr`, `plsr` or `prcomp`.

    >>> scores(pcr("mpg ~ wt + hp", data=data("mtcars"))).shape
    (32, 2)
    """
    return object.predict() if isinstance(object, PrincipalComponents) else _components(object, "scores").scores


@checked
def loadings(object: Any) -> pd.DataFrame:
    """Each predictor's loading on each component, from `pcr`, `plsr` or `prcomp`.

    >>> loadings(plsr("mpg ~ wt + hp + disp", data=data("mtcars")))["Comp 1"].round(2).tolist()
    [-0.01, -0.44, -0.9]
    """
    return object.rotation if isinstance(object, PrincipalComponents) else _components(object, "loadings").loadings


@checked
def loading_weights(object: Any) -> pd.DataFrame:
    """The weights that make each component of `plsr` from what the earlier ones leave of the predictors.

    >>> loading_weights(plsr("mpg ~ wt + hp + disp", data=data("mtcars")))["Comp 1"].round(2).tolist()
    [-0.01, -0.45, -0.89]
    """
    return _components(object, "loading_weights").loading_weights


@checked
def explvar(object: Any) -> pd.Series:
    """The percentage of the predictors' variance in each component.

    >>> explvar(plsr("mpg ~ wt + hp + disp", data=data("mtcars"))).round(1).tolist()
    [92.8, 7.2, 0.0]
    """
    if isinstance(object, PrincipalComponents):
        names, variances = object.rotation.columns, np.asarray(object.sdev) ** 2
        return PrintedSeries(100 * variances[: len(names)] / variances.sum(), index=names)
    fit = _components(object, "explvar")
    return PrintedSeries(100 * fit.Xvar / fit.Xtotvar)
