"""The predictions, scores, text and picture of a cross-validation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.plots.panels.validation import plot_scores
from pyreg.report.base import Report
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RFrame
from pyreg.validation.cross_validation.folds import Folds
from pyreg.validation.cross_validation.refits import HeldOut
from pyreg.validation.metrics.scores import Metrics
from pyreg.validation.metrics.sums import all_scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LOSSES = ("MAE", "MSE", "RMSE", "log_loss", "Brier")


class CrossValidation(Report):
    """`metrics` has a row for each fit: the scores of its pooled held-out predictions, averaged over any repeats.

    AUC alone is not pooled: it is the mean over the folds that hold more than one class.
    """

    def __init__(
        self,
        results: Mapping[Any, Sequence[HeldOut]],
        plans: Sequence[Folds],
        labels: pd.Index,
        classes: tuple[str, ...] | None,
        event: int | None,
        heading: str,
        notes: Sequence[str],
        several: bool,
    ) -> None:
        self._results, self._plans, self._labels, self._classes = results, plans, labels, classes
        self._event, self._heading, self._several = event, heading, several
        self.k, self.repeats = plans[0].count, len(plans)
        self.event = None if classes is None or event is None else classes[event]
        by_repeat = zip(*results.values(), strict=True)
        self._scored = [np.logical_and.reduce([result.scorable for result in repeat]) for repeat in by_repeat]
        if not all(scored.any() for scored in self._scored):
            raise FitError("no held-out row is predicted by all of these fits; cross-validate them one by one")
        scores = self._scores(by_fold=False)
        means = {name: values.reshape(len(results), -1).mean(axis=1) for name, values in scores.items()}
        if "AUC" in scores:  # A repeat may have no fold to take it from.
            means["AUC"] = pd.DataFrame(scores["AUC"].reshape(len(results), -1)).mean(axis=1).to_numpy()
            if np.isnan(means["AUC"]).all():
                notes = [*notes, "AUC is taken within folds, and none holds two classes; use a smaller k."]
        means["n"] = means["n"].round().astype(int)
        omitted = int(len(labels) - plans[0].sizes[0] - means["n"][0])
        self.metrics = Metrics.of(means, pd.Index(list(results), tupleize_cols=False), notes, omitted, self.event)

    def _scores(self, by_fold: bool) -> dict[str, Floats]:
        """Each metric for every fit, repeat and perhaps fold, with the last varying fastest."""
        found = []
        for repeats in self._results.values():
            for result, folds, scored in zip(repeats, self._plans, self._scored, strict=True):
                group = None
                if by_fold or not scored.all():
                    group = np.where(scored, folds.ids - 1 if by_fold else 0, -1)
                count, centre = self.k if by_fold else 1, result.observed.mean()
                rows, ids = (result.observed, result.expected, result.baseline), None if by_fold else folds.ids
                found.append(all_scores(*rows, group, count, self._event, centre, ids))
        return {name: np.concatenate([scores[name] for scores in found]) for name in found[0]}

    def _keys(self, **inner: Sequence[Any]) -> pd.Index | None:
        """Labels for fits, repeats and what lies within them, without the levels that do not apply."""
        levels: dict[str, Any] = {"fit": self.metrics.index} if self._several else {}
        levels |= ({"repeat": range(1, self.repeats + 1)} if self.repeats > 1 else {}) | inner
        if len(levels) > 1:
            return pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
        return next((pd.Index(values, name=name) for name, values in levels.items()), None)

    @cached_property
    def fold_metrics(self) -> pd.DataFrame:
        """The scores within each fold."""
        return RFrame(self._scores(by_fold=True), index=self._keys(fold=range(1, self.k + 1)))

    @property
    def predictions(self) -> Any:
        """Each row's held-out prediction, or its probability of the event.

        It is a Series, unless there are several fits, repeats or more than two classes, which make columns.
        """
        parts = [result.expected for repeats in self._results.values() for result in repeats]
        keys = self._keys()
        if self._event is not None:
            parts = [probabilities[:, self._event] for probabilities in parts]
        elif self._classes is not None:
            keys = self._keys(**{"class": self._classes})
        if keys is None:
            return PrintedSeries(parts[0], index=self._labels, copy=True)
        return RFrame(np.column_stack(parts), index=self._labels, columns=keys, copy=False)

    @property
    def folds(self) -> Any:
        """Each row's fold from 1, with a column for each of any repeats. Along time, 0 marks rows that only train."""
        if self.repeats == 1:
            return PrintedSeries(self._plans[0].ids, index=self._labels, name="fold", copy=True)
        ids = np.column_stack([folds.ids for folds in self._plans])
        return RFrame(ids, index=self._labels, columns=pd.RangeIndex(1, self.repeats + 1, name="repeat"))

    def parts(self) -> list[Part]:
        return [self._heading, "", self.metrics.cells()]

    def plot(self, metric: str | None = None, *, main: str | None = None, ax: Axes | None = None) -> Figure:
        """Each fit's score (RMSE or log loss by default) with its standard error; for one fit, each fold's score."""
        choices = [name for name in self.metrics.columns[1:] if not name.startswith("baseline_")]
        default = "RMSE" if self._classes is None else "log_loss"
        metric = match_option("metric", default if metric is None else metric, choices)
        overall, ylab = self.metrics[metric].to_numpy(), f"Held-out {metric.replace('_', ' ')}"
        title = self._heading if main is None else main
        if len(overall) == 1:
            folds = np.tile(np.arange(1, self.k + 1), self.repeats)
            lines = {"all folds": overall[0]}
            if f"baseline_{metric}" in self.metrics:
                lines["baseline"] = self.metrics[f"baseline_{metric}"].iloc[0]
            return plot_scores(
                folds, self.fold_metrics[metric].to_numpy(), None, None, lines, (title, "Fold", ylab), ax
            )
        best = (
            None
            if metric == "bias"
            else int(np.nan_to_num(overall if metric in _LOSSES else -overall, nan=np.inf).argmin())
        )
        errors = self._errors("MSE") / np.maximum(2 * overall, 1e-300) if metric == "RMSE" else self._errors(metric)
        return plot_scores(self.metrics.index, overall, errors, best, {}, (title, None, f"{ylab} \u00b1 1 SE"), ax)

    def _errors(self, metric: str) -> Floats:
        """The spread among folds over the root of their number. Repeats reuse the rows, so they do not shrink it."""
        by_fit = pd.DataFrame(self.fold_metrics[metric].to_numpy().reshape(len(self._results), -1))
        return by_fit.std(axis=1).to_numpy() / np.sqrt(self.k)
