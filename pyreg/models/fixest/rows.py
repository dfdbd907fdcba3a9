"""The rows of a fit: those that are complete, have weight, and are not fitted perfectly by an effect."""

from dataclasses import replace

import numpy as np

from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.design.frame import Frame, keep_levels, keep_rows, labels_in_use
from pyreg.fit.linear import numeric_response
from pyreg.fit.structures.absorbed import Grouping
from pyreg.values.kinds import Factor


def _groupings(frame: Frame) -> list[Grouping]:
    part = frame.terms.parts[0]
    return [Grouping(name, [frame.values[x] for x in term]) for name, term in zip(part.labels, part.terms, strict=True)]


def informative_rows(frame: Frame, singletons: bool, zeros: bool) -> tuple[Frame, list[Grouping]]:
    """Drop groups of one row, or with only zeros, until there are none; removing one may make another."""
    whole = frame
    if frame.weights is not None and not frame.weights.all():
        if not frame.weights.any():
            raise DataError("every weight is zero, so there is nothing to fit")
        frame = keep_rows(frame, np.flatnonzero(frame.weights))
    groupings, positive = _groupings(frame), numeric_response(frame) > 0 if zeros else None
    rows, codes = np.arange(0), [each.codes for each in groupings]
    before = left = frame.rows
    while left:
        useless = False
        for each in codes:
            bad = (np.bincount(each) == 1) & singletons
            if positive is not None:
                bad |= np.bincount(each, positive) == 0
            useless = useless | bad[each] if bad.any() else useless
        if not np.any(useless):
            break
        kept = np.flatnonzero(~np.asarray(useless))
        rows, left = kept if left == before else rows[kept], len(kept)
        codes, positive = [each[kept] for each in codes], None if positive is None else positive[kept]
    if left < before:
        cause = " or ".join(["one row"] * singletons + ["only zeros"] * zeros)
        if not left:
            raise DataError(f"no rows are left: each is in a fixed-effect group with {cause}")
        warn(f"{before - left:,} row(s) were removed, as their fixed-effect group has {cause}", DataWarning)
        frame = keep_rows(frame, rows)
        groupings = _groupings(frame)
    if frame is not whole:
        frame = replace(frame, omitted=frame.omitted + whole.rows - frame.rows)
        for label in labels_in_use(frame.terms):
            if isinstance(value := frame.values[label], Factor):
                frame.values[label] = keep_levels(value, np.flatnonzero(np.bincount(value.codes)), label)
    return frame, groupings
