"""Classification by nearest neighbours, as the liver and class packages do it."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.base.labels import same_order
from pyreg.design.coding import build_design
from pyreg.design.frame import Frame
from pyreg.design.inputs import gather
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine, record_call
from pyreg.fit.classifier import MOST_CLASSES, Classifier
from pyreg.language.terms import Formula
from pyreg.models.knn.neighbours import neighbour_votes, winners
from pyreg.numerics.threads import one_blas_thread
from pyreg.rbase.columns import as_categorical, as_column, numbered_rows, numeric_matrix
from pyreg.rbase.frames.scalers import SCALES, origin_and_unit
from pyreg.report.markup import Part
from pyreg.report.series import RColumn
from pyreg.values.convert import is_missing


@checked
def kNN(
    formula: str | Formula,
    train: Any,
    test: Any = None,
    k: int = 1,
    scaler: Any = False,
    type: str = "class",
    l: int = 0,  # noqa: E741
) -> Any:
    """The class, or with `type="prob"` the probabilities, of each `test` row by a vote of its `k` nearest in `train`.

    Rows tied with the k-th vote too, and a tied vote is settled at random. `scaler` is "minmax" or "zscore", learned
    from `train` alone. With fewer than `l` votes the class is missing. Without `test`, the result is a model, for
    `predict`, `metrics` and `cross_validate`.

    >>> iris = data("iris")
    >>> kNN("Species ~ .", iris.iloc[1::2], iris.loc[[1, 51]], k=5, scaler="minmax").tolist()
    ['setosa', 'versicolor']
    """
    inputs = gather(formula, train)
    given = {"formula": inputs.formula, "train": train, "test": test, "k": k, "scaler": scaler, "type": type, "l": l}
    call = record_call("kNN", given, {"k": 1, "scaler": False, "type": "class", "l": 0})
    model = KnnFit.build(inputs, call, k=k, scaler=scaler, l=l)
    if test is not None:
        return model.predict(test, type)
    if type != "class":
        raise ArgumentError("type= needs test=; or pass it to predict()")
    return model


@checked
def knn(train: Any, test: Any, cl: Any, k: int = 1, l: int = 0, prob: bool = False) -> pd.Series:  # noqa: E741
    """The class of each row of `test` by a vote of its `k` nearest rows of `train`, whose classes are `cl`.

    Both hold numbers alone, in the same columns; nothing is scaled. Ties and `l` are as in `kNN`, which takes a
    formula. With `prob`, the winners' shares of the votes are in `.attrs["prob"]`.

    >>> iris = data("iris")
    >>> x = iris.drop(columns="Species")
    >>> knn(x.iloc[1::2], x.loc[[1, 51]], iris["Species"].iloc[1::2], k=5).tolist()
    ['setosa', 'versicolor']
    """
    if isinstance(train, str | Formula):
        raise ArgumentError("knn() takes the training rows, the test rows and the classes; kNN() takes a formula")
    points, queries = numeric_matrix(train, "knn"), numeric_matrix(test, "knn")
    classes = as_categorical(as_column(cl, "cl"))
    if np.ndim(test) == 1 and len(queries) == points.shape[1]:  # as in R, a vector is one row
        queries = queries.T
    same_order([("train", train), ("cl", cl)])
    if len(classes) != len(points):
        raise DataError(f"train has {len(points)} rows but cl has {len(classes)} classes")
    if points.shape[1] != queries.shape[1] or not points.shape[1]:
        raise DataError(f"train has {points.shape[1]} columns and test has {queries.shape[1]}; they need the same")
    names = [list(getattr(rows, "columns", ())) for rows in (train, test)]
    if names[0] != names[1] and set(names[0]) == set(names[1]):
        raise DataError("test has the columns of train in another order; pass test[train.columns]")
    for name, usable in (("train", np.abs(points) < 1e150), ("test", np.abs(queries) < 1e150), ("cl", classes.notna())):
        if not usable.all():
            raise DataError(f"{name} has missing or infinite values; drop those rows or fill them in")
    if (count := len(classes.categories)) > MOST_CLASSES:
        raise LimitError(f"cl has {count:,} different values; a classifier needs classes")
    k, least = _vote_sizes(k, l, len(points))
    with one_blas_thread():
        votes = neighbour_votes(points, classes.codes.astype(np.intp), count, queries, k)
    is_labelled = isinstance(test, pd.DataFrame | pd.Series) and len(test) == len(queries)
    chosen = pd.Categorical.from_codes(winners(votes, k, least), classes.categories)
    result = RColumn(chosen, test.index if is_labelled else numbered_rows(len(queries)))
    if prob:
        result.attrs["prob"] = (votes.max(axis=1) / votes.sum(axis=1)).tolist()
    return result


def _vote_sizes(k: Any, least: Any, rows: int) -> tuple[int, int]:
    k, least = check_count("k", k), check_count("l", least, 0)
    if k > rows or least > k:
        raise ArgumentError(f"k={k} should be at most the {rows} training rows, and at least l={least}")
    return k, least


class KnnFit(Classifier):
    """The scaled training rows, ready to vote.

    >>> isinstance(kNN("Species ~ .", data("iris"), k=3), KnnFit)
    True
    """

    plumbing = "points_of votes origin unit points least"

    origin: Floats | float

    def __init__(self, frame: Frame, call: CallLine, k: int, scaler: Any, l: int) -> None:  # noqa: E741
        super().__init__(frame, call, k=k, scaler=scaler, l=l)
        self.k, self.least = _vote_sizes(k, l, frame.rows)
        self.scale = None if scaler is False or scaler is None else "minmax"
        if self.scale and scaler is not True:
            self.scale = match_option("scaler", scaler, SCALES)
        self.design = build_design(frame)
        frame.ranges = {}  # a vote does not extrapolate, so no range needs guarding
        columns = self._columns(frame, "train")
        self.origin, unit = origin_and_unit(columns, self.scale) if self.scale else (0.0, 1.0)
        # A constant column cannot tell training rows apart, so it counts for nothing.
        self.unit = np.where(unit > 0, unit, np.inf)
        self.points = (columns - self.origin) / self.unit

    def predict(self, newdata: Any = None, type: str = "class") -> pd.Series | pd.DataFrame:
        """Classes, or each class's share of the votes."""
        kind, frame = match_option("type", type, ("class", "prob")), self.frame_on(newdata)
        votes = self.votes(self.points_of(frame), self.k)
        chosen = winners(votes, self.k, self.least)
        if kind == "class":
            return self.classes_at(frame, chosen)
        shares = votes / votes.sum(axis=1, keepdims=True)
        return frame.label(np.where(chosen[:, None] < 0, np.nan, shares), self.classes)

    def expected(self, newdata: Any = None) -> Floats:
        """Each class's own share of the votes. A fitted row is one of its own neighbours."""
        votes = self.votes(self.points_of(self.frame_on(newdata)), self.k)
        return votes / votes.sum(axis=1, keepdims=True)

    def expected_with_gaps(self, newdata: Any) -> Floats:
        frame = self.frame_on(newdata)
        gaps = [*map(is_missing, frame.values.values()), *([] if frame.incomplete is None else [frame.incomplete])]
        complete, shares = np.flatnonzero(~np.any(gaps, axis=0)), np.full((frame.rows, len(self.classes)), np.nan)
        if len(complete):
            shares[complete] = self.expected(newdata if len(complete) == frame.rows else frame.inputs_at(complete))
        return shares

    def points_of(self, frame: Frame) -> Floats:
        return self.points if frame is self.frame else (self._columns(frame, "test") - self.origin) / self.unit

    def votes(self, points: Floats, k: int) -> Integers:
        with one_blas_thread():
            return neighbour_votes(self.points, self.codes, len(self.classes), points, k)

    def parts(self) -> list[Part]:
        rows, columns = self.points.shape
        about = f"{self.k}-nearest neighbours among {rows} rows of {columns} {self.scale or 'unscaled'} column(s)"
        return ["", "Call:", repr(self.call), "", about, f"Classes: {', '.join(self.classes)}"]

    def _columns(self, frame: Frame, role: str) -> Floats:
        mend = "which have no distance; drop those rows or fill them in"
        for label in self.design.variables:
            frame.refuse(is_missing(frame.values[label]), f"{label!r} has missing values in {role}, {mend}")
        if frame.incomplete is not None:
            frame.refuse(frame.incomplete, f"a factor has missing values in {role}, {mend}")
        matrix = matrix_of(frame, self.design)
        frame.refuse(~(np.abs(matrix).max(axis=1) < 1e150), f"a predictor has infinite values in {role}, {mend}")
        return matrix[:, int(self.design.intercept) :]
