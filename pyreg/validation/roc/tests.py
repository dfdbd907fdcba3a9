"""An interval for an area, and a test of two areas."""

from dataclasses import replace
from math import copysign, inf, sqrt
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from pyreg.base.arguments import check_count, check_probability, checked, match_option
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, ComparisonWarning, DataError, UnsupportedError, warn
from pyreg.base.labels import same_order
from pyreg.language.terms import Formula
from pyreg.report.htest import HTest
from pyreg.validation.roc.building import as_curve, roc
from pyreg.validation.roc.curve import Auc, Roc
from pyreg.validation.roc.uncertainty import (
    AucInterval,
    area_variance,
    difference_variance,
    interval_of,
    resampled_areas,
)

_BOOT_N = 2000
_METHODS = ("delong", "bootstrap")


@checked
def ci_auc(
    roc: Any,
    predictor: Any = None,
    *,
    conf_level: float = 0.95,
    method: str = "delong",
    boot_n: int = _BOOT_N,
    **options: Any,
) -> AucInterval:
    """The lower limit, the area and the upper limit, for a curve or for the arguments of `roc`.

    >>> ci_auc(roc("am ~ mpg", data("mtcars"), quiet=True))
    95% CI: 0.6783-0.9816 (DeLong)
    """
    resamples = check_count("boot_n", boot_n, 2) if match_option("method", method, _METHODS) == "bootstrap" else None
    _refuse_unused_resamples(boot_n, resamples is not None)
    curve = _whole_curve("ci_auc", roc, predictor, **options)
    return interval_of(curve, check_probability("conf_level", conf_level), resamples)


@checked
def roc_test(
    roc1: Any,
    roc2: Any = None,
    predictor2: Any = None,
    *,
    method: str | None = None,
    alternative: str = "two.sided",
    paired: bool | None = None,
    boot_n: int = _BOOT_N,
    conf_level: float = 0.95,
) -> HTest:
    """Test whether two areas differ. Give two curves, a response and two predictors, or a formula and its data.

    Curves with the same response are `paired`. The method is DeLong's, or as in pROC the bootstrap if the curves'
    directions differ.

    >>> curves = roc("am ~ mpg + drat", data("mtcars"), quiet=True)
    >>> round(roc_test(curves["mpg"], curves["drat"]).p_value, 4)
    0.3181
    """
    texts = argument_texts("roc_test", {"roc1": roc1, "roc2": roc2, "predictor2": predictor2})
    alternative = match_option("alternative", alternative, ("two.sided", "less", "greater"))
    conf_level, boot_n = check_probability("conf_level", conf_level), check_count("boot_n", boot_n, 2)
    first, second, data_name = _two_curves(roc1, roc2, predictor2, texts)
    if method is None:
        method = "delong" if first.direction == second.direction else "bootstrap"
    paired = _are_paired(first, second, paired)
    if paired:
        first, second = _on_common_rows(first, second)
    difference = first.auc / first.whole - second.auc / second.whole
    fields: dict[str, Any] = {}
    resamples = match_option("method", method, _METHODS) == "bootstrap"
    _refuse_unused_resamples(boot_n, resamples)
    if conf_level != 0.95 and (resamples or not paired):
        raise ArgumentError("conf_level= goes with DeLong's test of paired curves, which alone gives an interval")
    if resamples:
        title, variance = "Bootstrap test", np.diff(resampled_areas([first, second], boot_n, paired)).var(ddof=1)
        fields["parameter"] = {"boot.n": boot_n, "boot.stratified": 1}
    elif paired:
        title, variance = "DeLong's test", difference_variance(first, second)
        reach = ndtri((1 + conf_level) / 2) * sqrt(variance)
        fields |= {"conf_int": (difference - reach, difference + reach), "conf_level": conf_level}
    else:
        parts = [(area_variance(curve), len(curve.controls) + len(curve.cases)) for curve in (first, second)]
        title, variance = "DeLong's test", sum(part for part, _ in parts)
        fields["parameter"] = {"df": variance**2 / sum(part**2 / (n - 1) for part, n in parts) if variance else inf}
    statistic = difference / sqrt(variance) if variance else copysign(inf, difference) if difference else 0.0
    tail = {"two.sided": -abs(statistic), "less": statistic, "greater": -statistic}[alternative]
    df = fields.get("parameter", {}).get("df")
    return HTest(
        method=f"{title} for two {'correlated ' * paired}ROC curves",
        data_name=data_name,
        statistic={"Z" if "conf_int" in fields else "D": statistic},
        p_value=(ndtr(tail) if df is None else stdtr(df, tail)) * (2 if alternative == "two.sided" else 1),
        estimate={"AUC of roc1": first.auc, "AUC of roc2": second.auc},
        null_value={"difference in AUC": 0},
        alternative=alternative,
        **fields,
    )


def _refuse_unused_resamples(boot_n: int, resamples: bool) -> None:
    if boot_n != _BOOT_N and not resamples:
        raise ArgumentError('boot_n= goes with method="bootstrap"')


def _whole_curve(verb: str, x: Any, predictor: Any = None, **options: Any) -> Roc:
    if isinstance(x, Auc) and x is not x.roc.auc:
        raise UnsupportedError(f"{verb}() serves whole areas, not partial ones")
    return as_curve(verb, x, predictor, **options)


def _two_curves(roc1: Any, roc2: Any, predictor2: Any, texts: dict[str, str]) -> tuple[Roc, Roc, str]:
    if isinstance(roc1, Roc | Auc) and isinstance(roc2, Roc | Auc) and predictor2 is None:
        first, second = _whole_curve("roc_test", roc1), _whole_curve("roc_test", roc2)
        if first.percent != second.percent:
            raise ArgumentError("one curve is in percent and the other is not; build both alike")
        return first, second, f"{texts['roc1']} and {texts['roc2']}"
    if isinstance(roc1, str | Formula) and predictor2 is None:
        curves = roc(roc1, roc2)
        if isinstance(curves, dict) and len(curves) == 2:
            first, second = curves.values()
            source = "" if roc2 is None else f" in {texts['roc2']}"
            return first, second, f"{' and '.join(curves)}{source} by {first.names[0]} ({', '.join(first.levels)})"
    elif predictor2 is not None:
        same_order([(None, roc2), ("predictor2", predictor2)])
        first, second = roc(roc1, roc2), roc(roc1, predictor2)
        name = f"{texts['roc2']} and {texts['predictor2']} by {texts['roc1']} ({', '.join(first.levels)})"
        return first, second, name
    raise ArgumentError("roc_test() takes two curves, a response and two predictors, or a formula with two predictors")


def _are_paired(first: Roc, second: Roc, paired: bool | None) -> bool:
    alike = first.levels == second.levels and np.array_equal(first.outcomes, second.outcomes)
    if paired and not alike:
        raise DataError("paired=True needs two curves with the same response, row for row")
    if alike and paired is not None and not paired:
        warn("the two curves have the same response, so a paired test may suit them better", ComparisonWarning)
    return bool(alike if paired is None else paired)


def _on_common_rows(first: Roc, second: Roc) -> tuple[Roc, Roc]:
    missing = np.isnan(first.predictor) | np.isnan(second.predictor)
    if not missing.any():
        return first, second
    controls, cases = (~missing & (first.outcomes == code) for code in (0, 1))
    if not (controls.any() and cases.any()):
        raise DataError("the two predictors have no control, or no case, in common")
    one, other = (replace(c, controls=c.predictor[controls], cases=c.predictor[cases]) for c in (first, second))
    return one, other
