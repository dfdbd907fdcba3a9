"""A confusion matrix with its statistics, and the other summaries of predictions that caret prints."""

from math import nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc, betaincinv, chdtrc

from pyreg.base.arguments import checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.design.coding import INTERCEPT
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.model import Model, need
from pyreg.report.base import Report
from pyreg.report.layout import label_texts, matrix_lines, numeric_matrix_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import UNDEFINED, format_numbers, format_pvalues, number_text, round_all
from pyreg.report.printed import TwoWayTable
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RFrame, RMatrix
from pyreg.values.convert import as_numbers, recode
from pyreg.values.kinds import Factor
from pyreg.values.vectors import as_classes, level_code, matched_vectors

MOST_CLASSES = 2000
_HIDDEN = {
    "sens_spec": ("Precision", "Recall", "F1"),
    "prec_recall": ("Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value"),
    "everything": (),
}


@checked
def confusionMatrix(
    data: Any,
    reference: Any = None,
    positive: Any = None,
    dnn: Any = ("Prediction", "Reference"),
    *,
    mode: str = "sens_spec",
) -> "ClassStatistics":
    """Predicted classes against true ones, or a table of them, with the accuracy, kappa, sensitivity and so on.

    Of two classes, the `positive` one is by default the first. `mode` is "sens_spec", "prec_recall" or "everything".

    >>> confusionMatrix(["a", "a", "b", "b"], ["a", "b", "b", "b"]).overall["Accuracy"].item()
    0.75
    """
    if reference is None:
        if not isinstance(data, pd.DataFrame) or label_texts(data.index) != label_texts(data.columns):
            raise ArgumentError("give predictions and reference=, or a table with the same classes on both sides")
        counts, levels, dnn = data.to_numpy(), label_texts(data.index), [side.name for side in data.axes]
    else:
        counts, levels = _crossed(*matched_vectors(data=data, reference=reference))
    if len(levels) < 2 or counts.dtype.kind not in "iuf" or not (counts >= 0).all() or not counts.any():
        raise DataError("a confusion matrix needs counts of two or more classes")
    if np.shape(dnn) != (2,):
        raise ArgumentError("dnn= should be two titles")
    first = 0 if positive is None else level_code("positive", positive, Factor(np.zeros(0, int), tuple(levels)))
    rows, columns = (pd.Index(levels, name=title) for title in dnn)
    table = TwoWayTable(counts, index=rows, columns=columns, copy=True)
    return ClassStatistics(table, first, match_option("mode", mode, list(_HIDDEN)))


def _crossed(data: Any, reference: Any) -> tuple[Any, list[str]]:
    said, true = as_classes("data", data), as_classes("reference", reference)
    if (count := len(true.levels)) > MOST_CLASSES:
        raise LimitError(f"reference has {count:,} classes; the limit is {MOST_CLASSES:,}")
    places = {level: place for place, level in enumerate(true.levels)}
    if strangers := [level for level in said.levels if level not in places]:
        raise DataError(f"the predicted classes {quoted(strangers[:5])} are not among those of reference")
    codes = recode(said.codes, [places[level] for level in said.levels]).astype(int)
    cells = (codes * count + true.codes)[(codes >= 0) & (true.codes >= 0)]
    return np.bincount(cells, minlength=count**2).reshape(count, count), list(true.levels)


def _overall(counts: Floats) -> dict[str, float]:
    total, right = counts.sum(), counts.trace()
    chance, null = counts.sum(axis=0) @ counts.sum(axis=1) / total**2, counts.sum(axis=0).max() / total
    above = np.triu_indices(len(counts), 1)
    gaps = np.abs(counts - counts.T)[above]
    symmetry = (((gaps - 1).clip(0) if len(counts) == 2 else gaps) ** 2 / (counts + counts.T)[above]).sum()
    return {
        "Accuracy": right / total,
        "Kappa": (right / total - chance) / (1 - chance),
        "AccuracyLower": betaincinv(right, total - right + 1, 0.025) if right else 0,
        "AccuracyUpper": betaincinv(right + 1, total - right, 0.975) if right < total else 1,
        "AccuracyNull": null,
        "AccuracyPValue": bdtrc(right - 1, int(total), null),
        "McnemarPValue": UNDEFINED if np.isnan(symmetry) else chdtrc(len(gaps), symmetry),
    }


def _by_class(counts: Floats) -> dict[str, Floats]:
    total, hits, said, true = counts.sum(), counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    passed = total - said - true + hits
    recall, specificity, precision = hits / true, passed / (total - true), hits / said

    def predictive(values: Floats) -> Floats:
        return np.where(np.isnan(recall + specificity), nan, np.where(np.isnan(values), UNDEFINED, values))

    return {
        "Sensitivity": recall,
        "Specificity": specificity,
        "Pos Pred Value": predictive(precision),
        "Neg Pred Value": predictive(passed / (total - said)),
        "Precision": precision,
        "Recall": recall,
        "F1": np.where(precision + recall == 0, UNDEFINED, 2 * precision * recall / (precision + recall)),
        "Prevalence": true / total,
        "Detection Rate": hits / total,
        "Detection Prevalence": said / total,
        "Balanced Accuracy": (recall + specificity) / 2,
    }


class ClassStatistics(Report):
    """The result of `confusionMatrix`, with the fields `table`, `positive`, `overall` and `byClass`."""

    def __init__(self, table: TwoWayTable, first: int, mode: str) -> None:
        counts, levels = table.to_numpy(dtype=float), label_texts(table.index)
        self.table, self.mode, self.positive = table, mode, levels[first] if len(levels) == 2 else None
        with np.errstate(all="ignore"):
            self.overall = PrintedSeries(_overall(counts))
            each = RMatrix(_by_class(counts), index=[f"Class: {level}" for level in levels])
        self.byClass = each if self.positive is None else PrintedSeries(each.iloc[first].rename(None))

    def parts(self) -> list[Part]:
        digits, overall = shown_digits(3), self.overall.tolist()
        accuracy, kappa, lower, upper, null = map(number_text, round_all(overall[:5], digits))
        better, symmetric = format_pvalues(overall[5:], digits)
        rows = [("Accuracy", accuracy), ("95% CI", f"({lower}, {upper})"), ("No Information Rate", null)]
        rows += [("P-Value [Acc > NIR]", better), ("", ""), ("Kappa", kappa), ("", "")]
        rows += [("Mcnemar's Test P-Value", symmetric)]
        head = ["Confusion Matrix and Statistics\n", "\n".join(self.table.lines())]
        shown = self.byClass.T.drop(index=list(_HIDDEN[self.mode]))
        if self.positive is None:
            classes = numeric_matrix_lines(list(shown.index), list(shown.columns), shown.to_numpy(), digits)
            return [*head, "\nOverall Statistics", _listed(rows), "\nStatistics by Class:\n", "\n".join(classes)]
        rows += [("", ""), *zip(shown.index, format_numbers(shown.tolist(), digits), strict=True), ("", "")]
        return [*head, _listed([*rows, ("'Positive' Class", self.positive), ("", "")])]

    @checked
    def tidy(self, by_class: bool = True) -> pd.DataFrame:
        """The statistics, one a row, with broom's names."""
        accuracy, kappa, lower, upper, _, better, symmetric = self.overall
        rows: list[tuple[Any, ...]] = [("accuracy", None, accuracy, lower, upper, better)]
        rows += [("kappa", None, kappa, nan, nan, nan), ("mcnemar", None, nan, nan, nan, symmetric)]
        each = pd.DataFrame(self.byClass if self.positive is None else self.byClass.to_frame(self.positive).T)
        for label, values in each.iterrows() if by_class else ():
            level = self.positive or str(label).removeprefix("Class: ")
            rows += [(name.lower().replace(" ", "_"), level, x, nan, nan, nan) for name, x in values.items()]
        columns = ["term", "class", "estimate", "conf.low", "conf.high", "p.value"]
        table = RFrame(rows, index=pd.RangeIndex(1, len(rows) + 1), columns=columns)
        return table if by_class else table.drop(columns="class")


def _listed(rows: list[tuple[str, str]]) -> str:
    names = [f"{name} :".rjust(24) if name else "" for name, _ in rows]
    return "\n".join(matrix_lines([""] * len(rows), ["", ""], [names, [text for _, text in rows]], right=False))


@checked
def postResample(pred: Any, obs: Any) -> pd.Series:
    """The RMSE, squared correlation and MAE of predicted numbers; the accuracy and kappa of predicted classes.

    >>> postResample([1, 2, 4], [1, 3, 5]).round(3).to_dict()
    {'RMSE': 0.816, 'Rsquared': 0.964, 'MAE': 0.667}
    """
    said, true = matched_vectors(pred=pred, obs=obs)
    if not isinstance(true, np.ndarray):
        return confusionMatrix(pred, obs).overall.iloc[:2]
    x, y = as_numbers(said, "pred"), as_numbers(true, "obs")
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    if not len(x):
        raise DataError("pred has no values that are not missing")
    squared = np.corrcoef(x, y)[0, 1] ** 2 if np.ptp(x) and np.ptp(y) else nan
    return PrintedSeries({"RMSE": np.mean((x - y) ** 2) ** 0.5, "Rsquared": squared, "MAE": np.abs(x - y).mean()})


@checked
def varImp(object: Model) -> pd.DataFrame:
    """The absolute t or z value of each coefficient but the intercept.

    >>> varImp(lm("mpg ~ wt + hp", data("mtcars")))["Overall"].round(2).tolist()
    [6.13, 3.52]
    """
    found = need(object, HasEstimates, "varImp").wald_estimates()
    sizes = pd.Series(np.abs(found.tests()[1][:, 2]), index=list(found.names))
    return RFrame({"Overall": sizes.drop(INTERCEPT, errors="ignore").dropna()})
