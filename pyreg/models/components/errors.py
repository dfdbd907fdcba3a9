"""Tables of the errors of prediction, by the number of components."""

from typing import Any

import numpy as np

from pyreg.base.arguments import match_option
from pyreg.base.errors import ArgumentError
from pyreg.models.components.tables import Validation, count_labels


def error_table(fit: Any, measure: str, estimate: Any, newdata: Any, ncomp: Any, intercept: bool) -> Validation:
    """`measure` is "RMSEP", "MSEP" or "R2"."""
    held = ["CV"] if measure == "R2" else ["CV", "adjCV"]
    if estimate is None:
        estimate = "test" if newdata is not None else held if fit.validation else "train"
    kinds = [match_option("estimate", each, ["all", "train", *held, "test"]) for each in np.ravel(estimate).tolist()]
    if "all" in kinds:
        kinds = ["train", *held * bool(fit.validation), *["test"] * (newdata is not None)]
    if not kinds or (newdata is not None and "test" not in kinds):
        raise ArgumentError('estimate= should name at least one estimate, and "test" if there is newdata=')
    counts = list(dict.fromkeys([0] * intercept + fit.counts_of(ncomp, 0).tolist()))
    found = [fit.squared_errors(kind, newdata) for kind in kinds]
    with np.errstate(all="ignore"):
        values = np.array([1 - errors / total if measure == "R2" else errors for errors, total in found])[:, counts]
    return Validation(np.sqrt(values) if measure == "RMSEP" else values, kinds, count_labels(counts))
