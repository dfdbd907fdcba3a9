"""The folds of a cross-validation, drawn as pls draws them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, match_option
from pyreg.base.arrays import Integers
from pyreg.base.errors import ArgumentError
from pyreg.distributions.random.sampling import sample
from pyreg.report.base import Report
from pyreg.report.markup import Part


@dataclass(repr=False)
class SegmentErrors(Report):
    """The `segments`, whose rows count from 1; the held-out predictions `pred`, and their squared errors `PRESS`."""

    segments: list[Any]
    segment_type: str
    pred: pd.DataFrame
    PRESS: pd.Series
    PRESS0: float
    adj: pd.Series

    def parts(self) -> list[Part]:
        return [f"Cross-validated using {len(self.segments)} {self.segment_type} segments."]


def choose_segments(rows: int, validation: str, segments: Any, kind: str | None) -> tuple[list[Integers], str]:
    """The positions that each fold leaves out, and how they were chosen."""
    if validation != "CV":
        if segments is not None or kind is not None:
            raise ArgumentError('segments= and segment_type= are those of validation="CV"')
        return (list(np.arange(rows)[:, None]) if validation == "LOO" else []), "leave-one-out"
    if isinstance(segments, list | tuple):
        given = [np.ravel(each) for each in segments]
        if (
            kind is not None
            or not all(map(len, given))
            or sorted(x for each in given for x in each.tolist()) != [*range(1, rows + 1)]
        ):
            raise ArgumentError(f"a list of segments holds each row from 1 to {rows} once, and takes no segment_type=")
        return [each.astype(int) - 1 for each in given], "given"
    count = check_count("segments", 10 if segments is None else segments, 2)
    kind = match_option("segment_type", kind or "random", ("random", "consecutive", "interleaved"))
    if count > rows:
        raise ArgumentError(f"{count} segments are more than the {rows} rows; give fewer with segments=")
    order = np.asarray(sample(rows)) - 1 if kind == "random" else np.arange(rows)
    chosen = np.array_split(order, count) if kind == "consecutive" else [order[k::count] for k in range(count)]
    return chosen, "leave-one-out" if count == rows else kind
