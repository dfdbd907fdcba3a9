"""Bootstrap confidence intervals, after chapter 5 of Davison and Hinkley (1997)."""

from dataclasses import dataclass
from math import ceil, isfinite, log10
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import lstsq
from scipy.special import ndtr, ndtri

from pyreg.base.arguments import check_probability, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, UnsupportedError, warn
from pyreg.fit.call import CallLine, record_call
from pyreg.report.base import Report
from pyreg.report.numbers import format_numbers, number_text, round_all
from pyreg.report.tables import RMatrix
from pyreg.validation.bootstrap.resamples import Boot

# For each type: its field, its heading, and its name in a warning and in a remark.
_TYPES = {
    "norm": ("normal", "      Normal        ", "", ""),
    "basic": ("basic", "      Basic         ", "Basic", "basic"),
    "stud": ("student", "    Studentized     ", "Studentized", "studentized"),
    "perc": ("percent", "     Percentile     ", "Percentile", "percentile"),
    "bca": ("bca", "       BCa          ", "BCa", "BCa"),
}


def _interval_field(kind: str) -> property:
    def table(self: "BootIntervals") -> pd.DataFrame | None:
        if kind not in self.intervals:
            return None
        names = ["conf", *([] if kind == "norm" else ["lower.rank", "upper.rank"]), "lower", "upper"]
        return RMatrix(np.column_stack([self.conf, self.intervals[kind]]), range(1, len(self.conf) + 1), names)

    return property(table, doc="One row for each level, ending in the two limits; None if it was not computed.")


@dataclass(repr=False, eq=False)
class BootIntervals(Report):
    """Intervals in the fields `normal`, `basic`, `student`, `percent` and `bca`."""

    R: int
    t0: float
    conf: Floats
    intervals: dict[str, Floats]
    call: CallLine

    normal, basic, student, percent, bca = map(_interval_field, _TYPES)

    def lines(self) -> list[str]:
        lines = ["BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS", f"Based on {self.R} bootstrap replicates", ""]
        lines += ["CALL : ", repr(self.call), "", "Intervals : "]
        kinds = list(self.intervals)
        split = len(kinds) if len(kinds) <= 3 else len(kinds) - 2
        lines += self._table(kinds[:split]) + (["", *self._table(kinds[split:])] if kinds[split:] else [])
        lines.append("Calculations and Intervals on Original Scale")
        for kind in [kind for kind in kinds if kind != "norm"]:
            ranks, (_, _, title, name) = self.intervals[kind][:, :2], _TYPES[kind]
            if ranks.min() <= 1 or ranks.max() >= self.R:
                lines.append(f"Warning : {title} Intervals used Extreme Quantiles")
            if ranks.min() <= 10 or ranks.max() >= self.R - 9:
                lines.append(f"Some {name} intervals may be unstable")
        return lines

    def _table(self, kinds: list[str]) -> list[str]:
        decimals = min(max(4 - ceil(log10(abs(self.t0))), 0), 4) if self.t0 else 4
        # R formats the levels along with the limits, which widens them.
        rows = np.column_stack([100 * self.conf, *[self.intervals[kind][:, -2:] for kind in kinds]])
        cells = np.reshape(format_numbers(round_all(rows.ravel().tolist(), decimals)), rows.shape)
        lines = ["Level" + "".join(_TYPES[kind][1] for kind in kinds)]
        for level, row in zip(rows[:, 0], cells, strict=True):
            pairs = (f"({lower}, {upper} )" for lower, upper in row[1:].reshape(-1, 2))
            lines.append(f"{number_text(level)}%   {'   '.join(pairs)}  ")
        return lines


@checked
def boot_ci(boot_out: Boot, conf: Any = 0.95, type: Any = "all", index: Any = None) -> BootIntervals:
    """Intervals of the types "norm", "basic", "stud", "perc" and "bca" for one statistic of a bootstrap.

    `index` counts from 1, as the printed `t1*` does. A second index, by default 2 as in R, names the statistic that
    holds the first one's variance, which only the studentized interval needs.

    >>> set_seed(1)
    >>> result = boot(data("mtcars")["mpg"].to_numpy(), lambda x, index: x[index].mean(), R=999)
    >>> boot_ci(result, type="perc").percent[["lower", "upper"]].round(2)
       lower  upper
    1  18.03  22.09
    """
    given = {"boot_out": boot_out, "conf": conf, "type": type, "index": index}
    call = record_call("boot_ci", given, {"conf": 0.95, "type": "all"})
    if not isinstance(boot_out, Boot):
        raise UnsupportedError(f"boot_ci() takes the result of boot(), not a {boot_out.__class__.__name__}")
    levels = np.array([check_probability("conf", level) for level in np.ravel(conf).tolist()])
    asked = {match_option("type", kind, ["all", *_TYPES]) for kind in np.ravel(type).tolist()}
    indices = [1, 2][: boot_out.t.shape[1]] if index is None else np.ravel(index).tolist()
    if not (len(levels) and asked and 1 <= len(indices) <= 2):
        raise ArgumentError("give at least one conf= and type=, and one or two numbers as index=")
    t0, replicates = boot_out.statistic_at(indices[0])
    finite = np.isfinite(replicates)
    t = replicates[finite]
    if not isfinite(t0) or t.min() == t.max():
        raise DataError(f"t{indices[0]}* is missing for the data or the same in every resample, so it has no interval")
    tails = np.column_stack([1 - levels, 1 + levels]) / 2
    intervals = {}
    for kind in _TYPES if "all" in asked else [kind for kind in _TYPES if kind in asked]:
        if kind == "norm":
            intervals[kind] = 2 * t0 - t.mean() + t.std(ddof=1) * ndtri(tails)
        elif kind == "basic":
            intervals[kind] = _quantiles(2 * t0 - t, tails, mirrored=True)
        elif kind == "perc":
            intervals[kind] = _quantiles(t, tails)
        elif kind == "bca":
            intervals[kind] = _quantiles(t, _adjusted_tails(boot_out, finite, t, t0, tails))
        elif (pivots := _studentized(boot_out, indices, needed=kind in asked)) is not None:
            intervals[kind] = _quantiles(pivots, tails, mirrored=True)
    return BootIntervals(len(t), t0, levels, intervals, call)


def _quantiles(t: Floats, tails: Floats, mirrored: bool = False) -> Floats:
    """Ranks and quantiles, interpolated on the normal scale. `mirrored` values run opposite to the replicates."""
    count = len(t)
    ranks = (count + 1) * tails
    if ranks.min() <= 1 or ranks.max() >= count:
        warn("an interval ends at the most extreme replicate; use a larger R", DataWarning)
    limits = np.interp(ndtri(tails), ndtri(np.arange(1, count + 1) / (count + 1)), np.sort(t))
    return np.column_stack([np.round(ranks[:, ::-1] if mirrored else ranks, 2), limits])


def _studentized(boot_out: Boot, indices: list[int], needed: bool) -> Floats | None:
    if len(indices) == 2:
        (t0, t), (variance, variances) = map(boot_out.statistic_at, indices)
        if variance > 0 and not (variances < 0).any():
            usable = np.isfinite(t) & (variances > 0)
            return t0 - np.sqrt(variance / variances[usable]) * (t[usable] - t0)
    if needed:
        raise ArgumentError(
            "a studentized interval needs the statistic's variance as its second value, or index=[i, j]"
        )
    return None


def _adjusted_tails(boot_out: Boot, finite: Any, t: Floats, t0: float, tails: Floats) -> Floats:
    bias = ndtri(np.mean(t < t0))
    if not isfinite(bias):
        raise DataError('the replicates all lie to one side of the original, so BCa fails; try type="perc"')
    influence = _influence(boot_out, finite, t)
    acceleration = (influence**3).sum() / (6 * (influence**2).sum() ** 1.5)
    shifted = bias + ndtri(tails)
    return ndtr(bias + shifted / (1 - acceleration * shifted))


def _influence(boot_out: Boot, finite: Any, t: Floats) -> Floats:
    """Each row's influence, by regressing the replicates on how often each row was drawn."""
    n, groups = boot_out.positions.shape[1], boot_out.strata
    if len(t) <= n - len(groups):
        raise ArgumentError(f'a BCa interval needs more replicates than the {n} rows; raise R, or use type="perc"')
    counts = np.array([np.bincount(rows, minlength=n) for rows in boot_out.positions[finite]], dtype=float)
    free = np.concatenate([rows[1:] for rows in groups])
    centred, influence = counts[:, free] - counts[:, free].mean(axis=0), np.zeros(n)
    influence[free] = lstsq(centred.T @ centred, centred.T @ t, lapack_driver="gelsy")[0]
    for rows in groups:
        influence[rows] = (influence[rows] - influence[rows].mean()) * len(rows)
    return influence
