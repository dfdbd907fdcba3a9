"""Thresholds of a ROC curve, and how well the predictor classifies at each."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.rbase.columns import numbered_rows
from pyreg.report.tables import RFrame
from pyreg.validation.roc.building import as_curve
from pyreg.validation.roc.curve import Roc
from pyreg.values.convert import as_numbers
from pyreg.values.vectors import as_vector

_POINT = ("threshold", "specificity", "sensitivity")
_CRITERIA = ("youden", "closest.topleft")
_MEASURES = (
    *_POINT,
    *["accuracy", "tn", "tp", "fn", "fp", "npv", "ppv", "fdr", "fpr", "tpr", "tnr", "fnr"],
    *["1-specificity", "1-sensitivity", "1-accuracy", "1-npv", "1-ppv", "precision", "recall", "lr_pos", "lr_neg"],
    *_CRITERIA,
)
_SHORT = {"t": "threshold", "npe": "1-npv", "ppe": "1-ppv"}


@checked
def coords(
    roc: Any,
    x: Any = "all",
    input: str = "threshold",
    ret: Any = _POINT,
    *,
    best_method: str = "youden",
    best_weights: Any = (1, 0.5),
) -> pd.DataFrame:
    """Points of a curve: "all", the "best", the "local maximas", or those where `input` takes the values `x`.

    `input` is "threshold", "specificity" or "sensitivity". `ret` names the columns, such as "accuracy", "ppv" or "tp",
    or is "all". `best_weights` are the relative cost of a false negative, and the prevalence.

    >>> coords(roc("am ~ mpg", data("mtcars"), quiet=True), "best")
      threshold specificity sensitivity
    1     19.45   0.7894737   0.8461538
    """
    curve = as_curve("coords", roc)
    asked = np.ravel(ret).tolist() or [None]
    names = _MEASURES if asked == ["all"] else [match_option("ret", _SHORT.get(r, r), _MEASURES) for r in asked]
    method = match_option(
        "best_method", "closest.topleft" if best_method in ("t", "topleft") else best_method, _CRITERIA
    )
    weights = as_numbers(as_vector("best_weights", best_weights), "best_weights")
    if len(weights) != 2 or not (weights[0] > 0 and 0 < weights[1] < 1):
        raise ArgumentError(f"best_weights={best_weights!r} should be a positive cost and a prevalence within 0 to 1")
    ratio = (1 - weights[1]) / (weights[0] * weights[1])
    if isinstance(x, str):
        rows = _named_points(curve, match_option("x", x, ("all", "local maximas", "best")), method, ratio)
        points = curve.thresholds[rows], curve.specificities[rows], curve.sensitivities[rows]
    else:
        points = _points_at(
            curve, as_numbers(as_vector("x", x), "x"), match_option("input", _SHORT.get(input, input), _POINT)
        )
    measures = dict(zip(_POINT, points, strict=True))
    plain = set(names) <= {*_POINT, method}
    if not set(names) <= set(_POINT):
        measures |= _measures(curve, points[1] / curve.whole, points[2] / curve.whole, ratio)
    # pROC labels a lone row of derived measures so.
    index = pd.Index(["threshold"]) if len(points[0]) == 1 and not plain else numbered_rows(len(points[0]))
    return RFrame(np.array([measures[name] for name in names]).T, index=index, columns=list(names))


def _named_points(curve: Roc, which: str, method: str, ratio: float) -> Any:
    specificity, sensitivity = curve.specificities, curve.sensitivities
    if which == "all":
        return slice(None)
    if which == "local maximas":
        return (np.diff(specificity, prepend=-1) > 0) & (np.diff(sensitivity, append=-1) < 0)
    score = _criteria(specificity / curve.whole, sensitivity / curve.whole, ratio)[method]
    return score == (score.max() if method == "youden" else score.min())


def _points_at(curve: Roc, x: Floats, given: str) -> tuple[Floats, Floats, Floats]:
    if np.isnan(x).any() or (given != "threshold" and ((x < 0) | (x > curve.whole)).any()):
        raise ArgumentError(f"x= should be numbers, none missing, and from 0 to {curve.whole:g} unless thresholds")
    if given == "threshold":
        return x, *curve.rates_at(x)
    thresholds, known, other = curve.thresholds, curve.specificities, curve.sensitivities
    if given == "sensitivity":
        thresholds, known, other = thresholds[::-1], other[::-1], known[::-1]
    after = known.searchsorted(x)  # of several points at x, the first is the best
    exact = known[after] == x
    share = (known[after] - x) / np.where(exact, 1, known[after] - known[after - 1])
    found = other[after] + share * (other[after - 1] - other[after])
    cuts = np.where(exact, thresholds[after], np.nan)
    return (cuts, x, found) if given == "specificity" else (cuts, found, x)


def _criteria(specificity: Floats, sensitivity: Floats, ratio: float) -> dict[str, Floats]:
    distance = (1 - sensitivity) ** 2 + ratio * (1 - specificity) ** 2
    return {"youden": sensitivity + ratio * specificity, "closest.topleft": distance}


def _measures(curve: Roc, specificity: Floats, sensitivity: Floats, ratio: float) -> dict[str, Floats]:
    controls, cases = len(curve.controls), len(curve.cases)
    tn, tp = np.round(specificity * controls, 8), np.round(sensitivity * cases, 8)
    fp, fn = controls - tn, cases - tp
    with np.errstate(all="ignore"):
        shares = {"accuracy": (tp + tn) / (controls + cases), "npv": tn / (tn + fn), "ppv": tp / (tp + fp)}
        plain = {"tn": tn, "tp": tp, "fn": fn, "fp": fp}
        plain |= {"lr_pos": sensitivity / (1 - specificity), "lr_neg": (1 - sensitivity) / specificity}
    shares |= {"specificity": specificity, "sensitivity": sensitivity}
    shares |= {f"1-{name}": 1 - share for name, share in shares.items()}
    shares |= {"precision": shares["ppv"], "fdr": shares["1-ppv"], "recall": sensitivity, "tpr": sensitivity}
    shares |= {"tnr": specificity, "fpr": 1 - specificity, "fnr": 1 - sensitivity}
    shares |= _criteria(specificity, sensitivity, ratio)
    return {name: share * curve.whole for name, share in shares.items()} | plain
