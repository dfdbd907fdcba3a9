"""One survival curve: its counts, its limits, and what is read from it."""

from dataclasses import dataclass
from math import nan

import numpy as np
from scipy.special import expit, logit

from pyreg.base.arrays import Floats
from pyreg.fit.estimates import wald_quantile
from pyreg.models.survival.response import FollowUp

CONF_TYPES = ("log", "log-log", "plain", "logit", "arcsin", "none")
_NEAR = float(np.sqrt(np.finfo(float).eps))


class ExitCounts:
    """At each `time` at which a row leaves, the weight that is at risk, that has an event, and that is censored."""

    def __init__(self, rows: FollowUp, weights: Floats) -> None:
        self.rows, self.weights, self.records = rows, weights, len(weights)
        self.time, self.places = np.unique(rows.stop, return_inverse=True)
        # The first time at which each row is at risk.
        self.entries = None if rows.start is None else np.searchsorted(self.time, rows.start, "right")
        self.n_event, self.n_censor = self.leaving(weights * rows.event), self.leaving(weights * ~rows.event)
        self.n_risk = self.at_risk(weights)

    def leaving(self, values: Floats) -> Floats:
        return np.bincount(self.places, values, len(self.time))

    def at_risk(self, values: Floats) -> Floats:
        """The sum of the rows' values over those at risk."""
        changes = self.leaving(values)
        if self.entries is not None:
            changes -= np.bincount(self.entries, values, len(self.time) + 1)[1:]
        return np.cumsum(changes[::-1])[::-1]


@dataclass(frozen=True)
class StepCurve:
    """`std_err` is that of the log of `surv`."""

    counts: ExitCounts
    surv: Floats
    std_err: Floats
    cumhaz: Floats
    std_chaz: Floats
    is_product: bool = False

    def limits(self, kind: str, level: float) -> tuple[Floats, Floats]:
        """Symmetric on the scale that `kind` names."""
        p, half = self.surv, wald_quantile(level, np.inf) * self.std_err * np.array([[-1], [1]])
        with np.errstate(all="ignore"):
            if kind == "plain":
                ends = p + p * half
            elif kind == "log":
                ends = p * np.exp(half)
            elif kind == "log-log":
                ends = p ** np.exp(half / np.log(p))
            elif kind == "logit":
                ends = expit(logit(p) + half / (1 - p))
            else:
                ends = np.sin((np.arcsin(np.sqrt(p)) + half * np.sqrt(p / (1 - p)) / 2).clip(0, np.pi / 2)) ** 2
        lower, upper = np.where(p == 0, nan, np.where(self.std_err == 0, p, ends.clip(0, 1)))
        return lower, upper

    def influence(self, times: Floats, kind: str) -> Floats:
        """The derivative by each row's weight of the "surv", the "cumhaz" or the area "auc", at each of `times`."""
        counts, hazard = self.counts, np.diff(self.cumhaz, prepend=0)
        sizes = counts.n_risk * (1 - hazard * (self.is_product and kind != "cumhaz"))
        pull = np.divide(1, sizes, out=np.zeros(len(sizes)), where=(hazard > 0) & (sizes > _NEAR * counts.n_risk))
        found, entries = np.empty((counts.records, len(times))), 0 if counts.entries is None else counts.entries
        for j, time in enumerate(times):
            # What a change in the hazard at each earlier time does to the quantity at this one.
            if kind == "auc":
                areas = np.diff(np.minimum(counts.time, time), append=time) * self.surv
                effect = -np.cumsum(areas[::-1])[::-1] * pull
            else:
                height = np.append(1, self.surv)[np.searchsorted(counts.time, time, "right")]
                effect = (counts.time <= time) * pull * (1 if kind == "cumhaz" else -height)
            drift = np.append(0, np.cumsum(effect * hazard))
            found[:, j] = counts.rows.event * effect[counts.places] - (drift[counts.places + 1] - drift[entries])
        return found

    def restricted_mean(self, end: float) -> tuple[float, float]:
        """The area under the curve up to `end`, and its standard error."""
        counts = self.counts
        areas = np.diff(np.minimum([min(0, counts.time[0]), *counts.time, end], end)) * np.append(1, self.surv)
        beyond, left = np.cumsum(areas[::-1])[::-1][1:], counts.n_risk - counts.n_event
        variances = np.divide(counts.n_event, counts.n_risk * left, out=np.zeros(len(left)), where=left > _NEAR)
        return float(areas.sum() + min(0, counts.time[0])), float(np.sqrt(beyond**2 @ variances))


def crossing(times: Floats, curve: Floats, height: float, to_the_end: bool = False) -> float:
    """When a curve falls to `height`; if it then stays at just that, the middle of the stay."""
    reached, below = curve < height + _NEAR, curve < height - _NEAR
    if not reached.any():
        return nan
    first = times[reached.argmax()]
    return float(first + (times[below.argmax()] if below.any() else times[-1] if to_the_end else first)) / 2


def product_limit(counts: ExitCounts, robust: bool, exponential: bool) -> StepCurve:
    """Kaplan and Meier's curve with Greenwood's errors, or the `exponential` of Nelson and Aalen's hazard."""
    at_risk, events = counts.n_risk, counts.n_event
    with np.errstate(all="ignore"):
        hazard = np.where(events > 0, events / at_risk, 0).clip(0, 1)
        hazard[hazard > 1 - 1e-12] = 1
        pulls = [np.where(events > 0, 1 / size, 0) for size in (at_risk, at_risk * (1 - hazard))]
        of_hazard, of_log = (
            np.sqrt(_jackknife(counts, hazard, pull) if robust else np.cumsum(hazard * pull)) for pull in pulls
        )
    cumulative = np.cumsum(hazard)
    if exponential:
        return StepCurve(counts, np.exp(-cumulative), of_hazard, cumulative, of_hazard)
    return StepCurve(counts, np.cumprod(1 - hazard), of_log, cumulative, of_hazard, True)


def _jackknife(counts: ExitCounts, hazard: Floats, pull: Floats) -> Floats:
    """The infinitesimal jackknife's variance of a sum over times of `pull` * (events - expected events)."""
    drift, squares = np.cumsum(pull * hazard), counts.weights**2
    before = 0 * squares if counts.entries is None else np.append(0, drift)[counts.entries]
    final = counts.rows.event * pull[counts.places] - drift[counts.places] + before
    staying = [counts.at_risk(values) - counts.leaving(values) for values in (squares * before**k for k in range(3))]
    left = np.cumsum(counts.leaving(squares * final**2))
    return (left + drift**2 * staying[0] - 2 * drift * staying[1] + staying[2]).clip(0)
