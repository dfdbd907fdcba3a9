"""`survfit` and `basehaz`: curves from the data alone, or from a Cox model."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_flag, checked, defaults_of, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, FormulaError, LimitError
from pyreg.design.frame import Frame, build_frame
from pyreg.design.inputs import gather
from pyreg.design.recipe import Recipe
from pyreg.design.tables import as_table
from pyreg.fit.call import record_call
from pyreg.fit.model import need
from pyreg.language.syntax import variable_names
from pyreg.language.terms import Formula
from pyreg.models.survival.cox.model import CoxModel
from pyreg.models.survival.curves.curve import ExitCounts, StepCurve, product_limit
from pyreg.models.survival.curves.result import SurvivalCurves
from pyreg.models.survival.groups import SURVIVAL, combinations, crossed, fitted_strata, special_labels, strata_of
from pyreg.models.survival.response import FollowUp, follow_up
from pyreg.report.layout import label_texts
from pyreg.report.tables import RFrame
from pyreg.values.kinds import Factor

_MOST_POINTS = 30_000_000
_ESTIMATORS = ("kaplan-meier", "fleming-harrington")


@checked
def survfit(
    formula: Any,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = None,
    *,
    newdata: Any = None,
    robust: bool | None = None,
    type: str | None = None,
    conf_int: float = 0.95,
    conf_type: str = "log",
) -> SurvivalCurves:
    """Kaplan and Meier's curve for each group of a formula; or, from a Cox fit, the curve of each row of `newdata`.

    `conf_type` is "log", "log-log", "plain", "logit", "arcsin" or "none". `type="fleming-harrington"` takes the curve
    from Nelson and Aalen's hazard. The errors are `robust` by default if the weights are not whole numbers.

    >>> summary(survfit("Surv(time, status) ~ 1", data("lung")), times=[180, 365]).surv.round(3).tolist()
    [0.722, 0.409]
    """
    given, defaults = dict(locals()), defaults_of(survfit)
    given = {name: given[name] for name in defaults}
    if isinstance(formula, str | Formula):
        if newdata is not None:
            raise ArgumentError("newdata= goes with a fit from coxph(); a formula takes data=")
        frame = grouped_frame("survfit", formula, data, weights=weights, subset=subset, na_action=na_action)
        call = record_call("survfit", given | {"formula": frame.inputs.formula}, defaults)
        exponential = match_option("type", type or _ESTIMATORS[0], _ESTIMATORS) == _ESTIMATORS[1]
        curves, names, members = _observed_curves(frame, robust, exponential)
        return SurvivalCurves(call, curves, names, conf_int=conf_int, conf_type=conf_type, frame=frame, members=members)
    fit, call = need(formula, CoxModel, "survfit"), record_call("survfit", given, defaults)
    for name in ("weights", "subset", "na_action", "robust", "type", *["data"] * (newdata is not None)):
        if given[name] is not None:
            raise ArgumentError(f"{name}= goes with a formula; the curves of a Cox fit take newdata=")
    if data is not None:  # For a fit, R's second argument is newdata.
        newdata, call = data, call.changed({"data": None, "newdata": call.arguments["data"]})
    return SurvivalCurves(call, *_fitted_curves(fit, newdata), conf_int=conf_int, conf_type=conf_type)


def grouped_frame(function: str, formula: Any, data: Any, **arguments: Any) -> Frame:
    """The frame of a formula whose right side only makes groups."""
    inputs = gather(formula, data, SURVIVAL, **arguments)
    inputs.need_memory(f"{function}()")
    frame = build_frame(inputs)
    if any(len(term) > 1 for term in frame.terms.terms) or frame.terms.offsets or special_labels(frame, "cluster"):
        raise FormulaError(f"{function}() takes only variables that make groups, joined by +")
    return frame


def groups_of(frame: Frame) -> Factor | None:
    return combinations(frame, [term[0] for term in frame.terms.terms], True) if frame.terms.terms else None


def _members(codes: Integers) -> list[Integers]:
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def _observed_curves(
    frame: Frame, robust: bool | None, exponential: bool
) -> tuple[list[list[StepCurve]], Any, list[Any]]:
    times, weights = follow_up(frame, "survfit"), np.ones(frame.rows) if frame.weights is None else frame.weights
    if not weights.any():
        raise DataError("every weight is zero, so there is no curve")
    robust = frame.weights is not None and bool((weights % 1).any()) if robust is None else check_flag("robust", robust)
    if strata := strata_of(frame):
        term = f"strata({', '.join(label for labels in special_labels(frame, 'strata') for label in labels)})"
        strata = Factor(strata.codes, tuple(f"{term}={level}" for level in strata.levels))
    factors = [factor for factor in (groups_of(frame), strata) if factor is not None]
    groups = crossed(factors) if factors else None
    members: list[Any] = [slice(None)] if groups is None else _members(groups.codes)
    curves = [[product_limit(ExitCounts(times.at(rows), weights[rows]), robust, exponential)] for rows in members]
    return curves, None if groups is None or len(members) == 1 else groups.levels, members


def _new_frame(fit: CoxModel, newdata: Any) -> Frame:
    """New rows need no clusters, and may leave out the strata."""
    table, terms = as_table(newdata, "newdata", keep=False), fit.terms
    specials = tuple(
        special
        for special in terms.specials
        if special.node.function == "strata" and all(name in table for name in variable_names(special.node))
    )
    if len(specials) < len(special_labels(fit.frame, "strata")):
        specials = ()
    frame = Recipe.of(replace(fit.frame, terms=replace(terms, specials=specials)), fit.design).frame_for(newdata)
    if not frame.rows:
        raise DataError("newdata has no rows")
    return frame


def _fitted_curves(fit: CoxModel, newdata: Any) -> tuple[list[list[StepCurve]], Any, list[str]]:
    frame, sets = None if newdata is None else _new_frame(fit, newdata), fit.hazards.sets
    x, eta = fit.centred_rows(frame)
    counts = [ExitCounts(sets.follow_up.at(rows), fit.hazards.model.weights[rows]) for rows in _members(sets.strata)]
    if len(x) * sum(len(each.time) for each in counts) > _MOST_POINTS:
        raise LimitError(f'{len(x):,} curves are too many for memory; for one time each, use predict(type="survival")')

    def curve(stratum: int, row: int) -> StepCurve:
        time = counts[stratum].time
        hazard, error = fit.cumulative_hazard(x[[row]], eta[[row]], FollowUp(None, time, time > 0), np.array([stratum]))
        return StepCurve(counts[stratum], np.exp(-hazard), error, hazard, error)

    labels = [] if frame is None else label_texts(frame.labels)
    if frame is not None:
        frame.refuse(np.isnan(eta), "newdata has a missing value, so a curve cannot be found")
        if frame.terms.specials:
            strata = fitted_strata(frame, fit.strata_factor)
            frame.refuse(strata < 0, "newdata has a missing stratum")
            return [[curve(k, row)] for row, k in enumerate(strata)], labels if len(x) > 1 else None, []
    curves = [[curve(stratum, row) for row in range(len(x))] for stratum in range(len(counts))]
    return curves, None if fit.strata_factor is None else fit.strata_factor.levels, labels


@checked
def basehaz(fit: Any, newdata: Any = None, centered: bool = True) -> pd.DataFrame:
    """A Cox fit's cumulative hazard at each time: at its `means`, at zero if not `centered`, or for `newdata`.

    >>> basehaz(coxph("Surv(time, status) ~ age", data("lung"))).round(4).head(2)
       hazard  time
    1  0.0043     5
    2  0.0174    11
    """
    model = need(fit, CoxModel, "basehaz")
    if newdata is not None and not centered:
        raise ArgumentError("centered= does not apply to newdata")
    curves, names, _ = _fitted_curves(model, newdata)
    hazards: Floats = np.vstack([np.column_stack([curve.cumhaz for curve in row]) for row in curves])
    if not centered:
        hazards *= np.exp(-np.nansum(model.means.to_numpy() * model.estimates))
    table: dict[str, Any] = {"hazard" + f".{k}" * (hazards.shape[1] > 1): x for k, x in enumerate(hazards.T, 1)}
    table["time"] = np.concatenate([row[0].counts.time for row in curves])
    if names is not None:
        codes = np.repeat(np.arange(len(curves)), [len(row[0].cumhaz) for row in curves])
        table["strata"] = pd.Categorical.from_codes(codes, list(names))
    return RFrame(table, pd.RangeIndex(1, len(hazards) + 1))
