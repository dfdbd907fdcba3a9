"""How well a model predicts, on its own rows or on new ones."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, UnsupportedError
from pyreg.fit.model import Model
from pyreg.fit.response import in_original_units, way_back
from pyreg.language.deparse import deparse
from pyreg.report.layout import Cells, frame_cells, wrap_text
from pyreg.report.tables import PrintedFrame
from pyreg.validation.metrics.partitions import add_shares, partition_shares, training_baseline
from pyreg.validation.metrics.sums import all_scores, baseline_of, outcomes_of, scores_from
from pyreg.validation.rows import check_model, column_on_rows, dates_as_levels, response_of, shown_levels, table_of
from pyreg.values.convert import as_factor, is_dask
from pyreg.values.kinds import Factor
from pyreg.values.vectors import level_code


@checked
def metrics(fit: Model, newdata: Any = None, by: Any = None, *, event: Any = None, type: str = "response") -> "Metrics":
    """Score a model on `newdata`, or on the rows it was fitted to, which flatters it.

    The columns are n, MAE, MSE, RMSE, R2 and bias (predicted less observed), on the scale of the formula's left side.
    With `type="original"`, a response such as log(y) is scored in y's units, as `predict` gives them.
    R2 is measured against the scored rows' own mean, so it may be negative. The `baseline_` columns are the errors of
    always predicting the training mean. Every row counts once, whatever its weight.

    A classifier predicts its likeliest class and gets accuracy, precision, recall, F1, AUC, log loss and Brier score,
    beside those of the training shares. Precision, recall and F1 are of the `event`: by default the second of two
    classes, and with more classes their mean. Log loss counts a probability as at least 1e-15.

    `by` gives a row for each subgroup: a column's name, a list of names, R code or an array. Rows with a missing value
    are left out, and `.omitted` counts them.

    >>> cars = data("mtcars")
    >>> scores = metrics(lm("mpg ~ wt", cars), by="am")
    >>> scores.n.tolist(), scores.RMSE.round(2).tolist()
    ([19, 13], [2.67, 3.32])
    """
    lazy_fit = getattr(fit.frame, "partitioned", False) if isinstance(fit, Model) else False
    code = event_code(fit if lazy_fit else check_model("metrics", fit), event)
    own = None if lazy_fit else fit.observed()
    transform = way_back(fit) if match_option("type", type, ("response", "original")) == "original" else None
    if transform and (lazy_fit or is_dask(newdata)):
        raise UnsupportedError('type="original" needs the rows in memory')

    def outcomes(response: pd.Series) -> Any:
        return outcomes_of(response) if transform is None else transform.inverse(outcomes_of(response))[0]

    baseline = training_baseline(fit) if own is None else baseline_of(outcomes(own), fit.classes)
    if is_dask(newdata) or (lazy_fit and newdata is None):
        shares = partition_shares(fit, newdata, by, baseline)
        keys, rows = pd.concat([share.keys for share in shares]), sum(share.rows for share in shares)
        group, labels = _groups(by, fit, keys.index, keys)
        sums, areas = add_shares(shares, group, len(labels))
        scores = scores_from(sums, code, areas)
    else:
        response = own if own is not None and newdata is None else fit.observed(newdata)
        (group, labels), rows = _groups(by, fit, response.index, newdata), len(response)
        expected = fit.expected_with_gaps(newdata)
        expected = expected if transform is None else in_original_units(fit, transform, expected)
        scores = all_scores(outcomes(response), expected, baseline, group, len(labels), code)
    if not (scored := int(scores["n"].sum())):
        raise DataError("there is nothing to score: " + ("every row has a missing value" if rows else "no rows"))
    omitted = rows - scored + (getattr(fit.frame, "omitted", 0) if newdata is None else 0)
    notes = [f"Scored on {'the training rows' if newdata is None else 'new rows'}.", *scoring_notes([fit], code)]
    if transform:
        notes[1:] = [f"Errors are in the units of {deparse(transform.variable)}."]
    return Metrics.of(scores, labels, notes, omitted, None if code is None or not fit.classes else fit.classes[code])


class Metrics(PrintedFrame):
    """A DataFrame of scores. `omitted` rows could not be scored; `event` is the class that the rates are about."""

    _metadata = ["notes", "omitted", "event"]  # noqa: RUF012
    notes: Sequence[str] = ()
    omitted: int = 0
    event: str | None = None

    @classmethod
    def of(
        cls, scores: Mapping[str, Floats], labels: pd.Index, notes: Sequence[str], omitted: int, event: str | None
    ) -> Self:
        table = cls(scores, index=labels, copy=False)
        left_out = (
            [f"{omitted} row{'s' * (omitted > 1)} left out, having no outcome or no prediction."] if omitted else []
        )
        table.notes, table.omitted, table.event = [*notes, *left_out], omitted, event
        return table

    def cells(self) -> Cells:
        shown = pd.DataFrame(self)
        if "bias" in shown and "RMSE" in shown:  # least squares leaves only rounding error
            shown = shown.assign(bias=shown["bias"].mask(shown["bias"].abs() < 1e-9 * shown["RMSE"], 0.0))
        cells = frame_cells(shown, digits=4)
        cells.notes = wrap_text(" ".join(self.notes), 80) if self.notes else ()
        return cells


def event_code(fit: Model, event: Any) -> int | None:
    """The position among the classes of the one that precision and recall are about."""
    if event is None:
        return None if fit.event is None else 1
    if fit.classes is None:
        raise ArgumentError("event= names a class, but this model predicts numbers")
    return level_code("event", event, Factor(np.empty(0, int), fit.classes))


def scoring_notes(fits: Sequence[Model], event: int | None) -> list[str]:
    """What a reader must know to read the scores of fits of one response."""
    response, classes = response_of(fits[0]), fits[0].classes
    if classes is None:
        note = f"Errors are in {response}; bias is predicted less observed."
    elif event is None:
        note = f"Precision, recall, F1 and AUC are means over the classes of {response}."
    else:
        note = f'The event is {response} = "{classes[event]}".'
    return [note, *(["Rows count equally, whatever their weights."] if any(fit.is_weighted for fit in fits) else [])]


def _groups(by: Any, fit: Model, rows: pd.Index, newdata: Any) -> tuple[Integers | None, pd.Index]:
    if by is None:
        return None, pd.Index(["all"])
    are_names = isinstance(by, list | tuple) and len(by) > 0 and all(isinstance(name, str) for name in by)
    if are_names and len(by) == len(rows):  # or else a group for each row
        are_names = set(by) <= set(table_of(fit, newdata).names)
    codes, levels = [], []
    for column in by if are_names else [by]:
        value = column_on_rows("by", dates_as_levels(column, fit, newdata), fit, rows, newdata)
        factor = as_factor(value)
        codes.append(factor.codes.astype(np.intp))
        levels.append(shown_levels(column, value, factor.levels))
    if len(codes) == 1:
        return codes[0], levels[0]
    known, group = np.min(codes, axis=0) >= 0, np.full(len(rows), -1)
    cells, group[known] = np.unique(np.array(codes)[:, known], axis=1, return_inverse=True)
    return group, pd.MultiIndex(levels, cells, names=by)
