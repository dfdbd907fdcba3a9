"""Classification by nearest neighbours, as the liver package does it."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataWarning, warn
from pyreg.design.coding import build_design
from pyreg.design.frame import Frame
from pyreg.design.inputs import gather
from pyreg.design.sources import FrameSource, Outcome
from pyreg.formula.convert import is_missing
from pyreg.formula.terms import Formula
from pyreg.frames.scalers import SCALES, origin_and_unit
from pyreg.models.call import Call, record_call
from pyreg.models.classifier import Classifier
from pyreg.numerics.neighbours import neighbour_votes, winners
from pyreg.numerics.threads import one_blas_thread
from pyreg.report.markup import Part

__all__ = ["kNN"]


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
    model = Neighbours.build(inputs, call, k=k, scaler=scaler, l=l)
    if test is not None:
        return model.predict(test, type)
    if type != "class":
        raise ArgumentError("type= needs test=; or pass it to predict()")
    return model


class Neighbours(Classifier):
    """The scaled training rows, ready to vote."""

    origin: Floats | float

    def __init__(self, frame: Frame, call: Call, k: int, scaler: Any, l: int) -> None:  # noqa: E741
        super().__init__(frame, call, k=k, scaler=scaler, l=l)
        self.k, self.least = check_count("k", k), check_count("l", l, 0)
        if self.k > frame.rows or self.least > self.k:
            raise ArgumentError(f"k={k} should be at most the {frame.rows} training rows, and at least l={l}")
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
        """Classes, or liver's probabilities: the winner's share of the votes, with the rest split evenly."""
        kind, frame = match_option("type", type, ("class", "prob")), self.frame_on(newdata)
        votes = self.votes(self.points_of(frame), self.k)
        chosen = winners(votes, self.k, self.least)
        if kind == "class":
            return self.classes_at(frame, chosen)
        if len(self.classes) > 2:
            warn("as in liver, only the winning class gets its own share; the others split the rest", DataWarning)
        share = np.where(chosen < 0, np.nan, votes.max(axis=1) / votes.sum(axis=1))[:, None]
        won = chosen[:, None] == np.arange(len(self.classes))
        return frame.label(np.where(won, share, (1 - share) / (len(self.classes) - 1)), self.classes)

    def expected(self, newdata: Any = None) -> Floats:
        """Each class's own share of the votes. A fitted row is one of its own neighbours."""
        votes = self.votes(self.points_of(self.frame_on(newdata)), self.k)
        return votes / votes.sum(axis=1, keepdims=True)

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
        matrix = FrameSource(frame, self.design, Outcome(), np.zeros(len(self.design.names))).matrix()
        frame.refuse(~(np.abs(matrix).max(axis=1) < 1e150), f"a predictor has infinite values in {role}, {mend}")
        return matrix[:, int(self.design.intercept) :]
