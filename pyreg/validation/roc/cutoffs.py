"""A classifier's counts at every cutoff, and the measures that follow from them, in ROCR's words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arguments import checked, did_you_mean
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.plots.graphics.additions import lines
from pyreg.plots.graphics.scatter import plot_data
from pyreg.plots.style import latest_axes
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.values.convert import as_numbers
from pyreg.values.vectors import as_classes, level_code, matched_vectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class CutoffCounts(Report):
    """The result of `prediction`. As in R, `cutoffs`, `tp`, `fp`, `tn` and `fn` are each a list of one vector."""

    def __init__(self, scores: Floats, positive: Any) -> None:
        order = np.argsort(-scores)
        last = np.flatnonzero(np.append(scores[order][1:] != scores[order][:-1], True))
        tp = np.append(0.0, np.cumsum(positive[order])[last])
        fp = np.append(0, last + 1) - tp
        self._counts = tp, fp, fp[-1] - fp, tp[-1] - tp
        self.tp, self.fp, self.tn, self.fn = map(_listed, self._counts)
        self.cutoffs, self.predictions = _listed(np.append(np.inf, scores[order][last])), _listed(scores)
        self.n_pos, self.n_neg = [int(tp[-1])], [int(fp[-1])]

    def lines(self) -> list[str]:
        return ["A prediction instance", f"  with {len(self.predictions[0])} data points"]


def _listed(values: Floats) -> list[Any]:
    return [values.copy().view(RVector)]


@checked
def prediction(predictions: Any, labels: Any, label_ordering: Any = None) -> CutoffCounts:
    """Count the rows on each side of every cutoff, for `performance`. High scores stand for the second class.

    >>> prediction([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1]).tp[0]
    [1] 0 1 1 2 2
    """
    scores, given = matched_vectors(predictions=predictions, labels=labels)
    numbers, classes = as_numbers(scores, "predictions"), as_classes("labels", given)
    if not np.isfinite(numbers).all() or (classes.codes < 0).any():
        raise DataError("prediction() needs finite scores and known labels; leave out the other rows")
    found = np.unique(classes.codes).tolist()
    if len(found) != 2:
        raise DataError(f"labels should have two classes, but has {len(found)}")
    if label_ordering is not None:
        order = [level_code("label_ordering", label, classes) for label in label_ordering]
        if sorted(order) != found:
            raise ArgumentError("label_ordering= should be the two classes: the negative, then the positive")
    else:
        order = found if getattr(given, "ordered", True) else sorted(found, key=lambda code: classes.levels[code])
    return CutoffCounts(numbers, classes.codes == order[1])


_Measure = Callable[[Floats, Floats, Floats, Floats], Floats]
_MEASURES: list[tuple[dict[str, str], _Measure]] = [
    ({"acc": "Accuracy"}, lambda tp, fp, tn, fn: (tp + tn) / (tp + fp + tn + fn)),
    ({"err": "Error Rate"}, lambda tp, fp, tn, fn: (fp + fn) / (tp + fp + tn + fn)),
    ({"fpr": "False positive rate", "fall": "Fallout"}, lambda tp, fp, tn, fn: fp / (fp + tn)),
    ({"tpr": "True positive rate", "rec": "Recall", "sens": "Sensitivity"}, lambda tp, fp, tn, fn: tp / (tp + fn)),
    ({"fnr": "False negative rate", "miss": "Miss"}, lambda tp, fp, tn, fn: fn / (tp + fn)),
    ({"tnr": "True negative rate", "spec": "Specificity"}, lambda tp, fp, tn, fn: tn / (fp + tn)),
    ({"ppv": "Positive predictive value", "prec": "Precision"}, lambda tp, fp, tn, fn: tp / (tp + fp)),
    ({"npv": "Negative predictive value"}, lambda tp, fp, tn, fn: tn / (tn + fn)),
    ({"rpp": "Rate of positive predictions"}, lambda tp, fp, tn, fn: (tp + fp) / (tp + fp + tn + fn)),
    ({"rnp": "Rate of negative predictions"}, lambda tp, fp, tn, fn: (tn + fn) / (tp + fp + tn + fn)),
    ({"lift": "Lift value"}, lambda tp, fp, tn, fn: tp / (tp + fn) * (tp + fp + tn + fn) / (tp + fp)),
    ({"odds": "Odds ratio"}, lambda tp, fp, tn, fn: tp * tn / (fn * fp)),
    ({"f": "Precision-Recall F measure"}, lambda tp, fp, tn, fn: 2 / ((tp + fp) / tp + (tp + fn) / tp)),
]
_BY_NAME = {name: (title, rule) for titles, rule in _MEASURES for name, title in titles.items()}


@dataclass(repr=False, eq=False)
class Performance(Report):
    """The result of `performance`. As in R, the values are lists of one vector: `perf.y_values[0]`."""

    x_name: str
    y_name: str
    alpha_name: str
    x_values: list[Any]
    y_values: list[Any]
    alpha_values: list[Any]

    def lines(self) -> list[str]:
        if not self.x_values:
            return ["A performance instance", f"  '{self.y_name}'"]
        names = f"  '{self.x_name}' vs. '{self.y_name}' (alpha: '{self.alpha_name}')"
        return ["A performance instance", names, f"  with {len(self.y_values[0])} data points"]

    @checked
    def plot(self, *, colorize: bool = False, add: bool = False, **look: Any) -> "Figure":
        """The curve; `colorize` colours its points by their cutoffs, and `add` draws on the latest plot."""
        if not self.x_values or (colorize and not self.alpha_values):
            raise ArgumentError('this needs a curve of two measures, as in performance(pred, "tpr", "fpr")')
        x, y = np.asarray(self.x_values[0]), np.asarray(self.y_values[0])
        shown = np.isfinite(x + y)
        titles: Any = {} if add else {"type": "l", "xlab": self.x_name, "ylab": self.y_name}
        figure = (lines if add else plot_data)(x[shown], y[shown], **titles | look)
        if colorize:
            axes = latest_axes(look.get("ax"), "plot")
            cutoffs = np.asarray(self.alpha_values[0])
            dots = axes.scatter(x[shown], y[shown], s=12, c=np.minimum(cutoffs, cutoffs[1])[shown], zorder=3)
            figure.colorbar(dots, cax=axes.inset_axes((1.02, 0, 0.04, 1)), label=self.alpha_name)
        return figure


@checked
def performance(prediction_obj: CutoffCounts, measure: str, x_measure: str = "cutoff") -> Performance:
    """One measure against the cutoff or against another, such as "tpr", "fpr", "prec", "acc" or "lift"; or "auc".

    >>> performance(prediction([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1]), "auc").y_values[0]
    [1] 0.75
    """
    if not isinstance(prediction_obj, CutoffCounts):
        raise ArgumentError("performance() takes the result of prediction(scores, labels)")
    counts, cutoffs = prediction_obj._counts, _listed(prediction_obj.cutoffs[0])
    if measure == "auc" and x_measure == "cutoff":
        area = np.trapezoid(_measured("tpr", counts)[1][0], _measured("fpr", counts)[1][0])
        return Performance("None", "Area under the ROC curve", "none", [], _listed(np.array([area])), [])
    y_name, y = _measured(measure, counts)
    if x_measure == "cutoff":
        return Performance("Cutoff", y_name, "none", cutoffs, y, [])
    x_name, x = _measured(x_measure, counts)
    return Performance(x_name, y_name, "Cutoff", x, y, cutoffs)


def _measured(name: str, counts: tuple[Floats, ...]) -> tuple[str, list[Any]]:
    if not isinstance(name, str) or name not in _BY_NAME:
        advice = did_you_mean(str(name), _BY_NAME) or f"; choose among {', '.join(_BY_NAME)}"
        raise ArgumentError(f"{name!r} is not a measure at each cutoff{advice}")
    title, rule = _BY_NAME[name]
    with np.errstate(all="ignore"):
        values = rule(*counts)
    return title, _listed(values)
