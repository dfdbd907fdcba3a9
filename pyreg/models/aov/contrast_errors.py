"""Standard errors of contrasts between groups of rows: R's `se.contrast`."""

from typing import Any

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, UnsupportedError
from pyreg.design.sources import matrix_of
from pyreg.models.aov.fit import AovFit, need_aov
from pyreg.models.aov.strata import StrataFit
from pyreg.rbase.scope import with_
from pyreg.report.series import PrintedSeries
from pyreg.values.convert import as_numbers, to_value
from pyreg.values.kinds import Logical


@checked
def se_contrast(object: Any, contrast_obj: Any, coef: Any = None, data: Any = None) -> Any:
    """The standard error of a contrast between the fitted means of groups of rows, for a fit from `aov`.

    `contrast_obj` is a list of boolean masks, or of R code on `data`; `coef` weighs their means, and by default sets
    the second against the first. Or it is a matrix with a weight for each row, and a column for each contrast.

    >>> plants = data("PlantGrowth")
    >>> round(se_contrast(aov("weight ~ group", plants), ['group == "ctrl"', 'group == "trt1"'], data=plants), 4)
    0.2788
    """
    if isinstance(object, StrataFit):
        raise UnsupportedError("se_contrast() takes a fit without Error() strata")
    fit = need_aov(object, "se_contrast")
    fit.frame.inputs.need_memory("se_contrast()")
    if isinstance(contrast_obj, list | tuple):
        masks = np.column_stack([_mask(fit, group, data) for group in contrast_obj] or [np.empty(0)])
        if masks.shape[1] < 2:
            raise ArgumentError("a contrast needs two or more groups of rows")
        given = [-1, 1] + [0] * (masks.shape[1] - 2) if coef is None else coef
        shares = as_numbers(to_value(given, "coef"), "coef")
        if len(shares) != masks.shape[1]:
            raise ArgumentError(f"coef= has {len(shares)} numbers for {masks.shape[1]} groups")
        return float(_errors(fit, masks @ (shares / masks.sum(axis=0))[:, None])[0])
    if coef is not None or data is not None:
        raise ArgumentError("coef= and data= go with a list of groups, not with a matrix of weights")
    fit.frame.check_order(contrast_obj, "contrast_obj")
    value: Any = to_value(contrast_obj, "contrast_obj")
    weights = value.values if np.ndim(contrast_obj) == 2 else as_numbers(value, "contrast_obj")[:, None]
    names = getattr(contrast_obj, "columns", range(weights.shape[1]))
    labels = [name if isinstance(name, str) else f"Contrast {j}" for j, name in enumerate(names, 1)]
    return PrintedSeries(_errors(fit, weights), index=labels)


def _mask(fit: AovFit, group: Any, data: Any) -> Floats:
    mask = with_({} if data is None else data, group) if isinstance(group, str) else group
    fit.frame.check_order(mask, "a group")
    value = to_value(mask, "a group")
    rows = as_numbers(value, "a group") if isinstance(value, Logical) else np.empty(0)
    if len(rows) != fit.frame.rows or not rows.sum() > 0:
        raise DataError(f"each group should be True or False for the fit's {fit.frame.rows} rows, and True for some")
    return rows


def _errors(fit: AovFit, weights: Floats) -> Floats:
    if len(weights) != fit.frame.rows:
        raise DataError(f"the contrast has {len(weights)} weights, but the fit has {fit.frame.rows} rows")
    if not (np.abs(weights.sum(axis=0)) <= 1e-8 * np.abs(weights).sum(axis=0)).all():
        raise ArgumentError("the weights of a contrast should sum to zero")
    fit.need_own_covariance("standard errors of contrasts")
    # The weights sum to zero, so the shift of the columns drops out.
    effects = weights.T @ matrix_of(fit.frame, fit.design) @ fit.solution.whitener()
    return np.sqrt(fit.dispersion * np.square(effects).sum(axis=1))
