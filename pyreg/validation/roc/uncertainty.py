"""The uncertainty of an area: DeLong's variance from placements (Sun and Xu 2014), and the stratified bootstrap."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.base.progress import progress
from pyreg.distributions.random.indices import sample_positions
from pyreg.numerics.ranks import share_below
from pyreg.report.base import Report
from pyreg.report.numbers import number_text
from pyreg.validation.roc.curve import Roc, area_text


class AucInterval(Report, tuple[float, float, float]):
    """The lower limit, the area and the upper limit."""

    conf_level: float
    method: str
    percent: bool

    @classmethod
    def of(cls, numbers: Any, conf_level: float, method: str, percent: bool) -> Self:
        interval = cls(numbers.tolist())
        interval.conf_level, interval.method, interval.percent = conf_level, method, percent
        return interval

    def lines(self) -> list[str]:
        limits = "-".join(area_text(limit, self.percent) for limit in self[::2])
        return [f"{number_text(100 * self.conf_level)}% CI: {limits} ({self.method})"]


def interval_of(curve: Roc, conf_level: float = 0.95, boot_n: int | None = None) -> AucInterval:
    """DeLong's interval or, given a number of resamples, the percentile one."""
    if curve.auc == curve.whole:
        warn("the classes are perfectly separated, so the interval has no width and means little", DataWarning)
    tails = np.array([(1 - conf_level) / 2, 0.5, (1 + conf_level) / 2])
    if boot_n is None:
        limits = np.clip(curve.auc / curve.whole + np.sqrt(area_variance(curve)) * ndtri(tails), 0, 1)
        return AucInterval.of(limits * curve.whole, conf_level, "DeLong", curve.percent)
    limits = np.quantile(resampled_areas([curve], boot_n, paired=False), tails)
    return AucInterval.of(limits * curve.whole, conf_level, f"{boot_n} stratified bootstrap replicates", curve.percent)


def area_variance(curve: Roc) -> float:
    """DeLong's variance of the area, as a fraction."""
    controls, cases = curve.ranked
    return _variance(share_below(cases, controls), share_below(controls, cases))


def difference_variance(first: Roc, second: Roc) -> float:
    """DeLong's variance of the difference of two areas from the same rows."""
    return _variance(*(one - other for one, other in zip(_placements(first), _placements(second), strict=True)))


def resampled_areas(curves: Sequence[Roc], count: int, paired: bool) -> Floats:
    """The areas, as fractions, of `count` resamples of controls and of cases; one column for each curve."""
    ranks = []
    for curve in curves:
        values, codes = np.unique(np.concatenate([curve.controls, curve.cases]) * curve.sign, return_inverse=True)
        ranks.append((codes[: len(curve.controls)], codes[len(curve.controls) :], len(values)))
    areas = np.empty((count, len(curves)))
    for replicate in progress(range(count), "bootstrap"):
        for j, (controls, cases, distinct) in enumerate(ranks):
            if j == 0 or not paired:
                drawn = [sample_positions(len(group), len(group), replace=True) for group in (controls, cases)]
            level = np.bincount(controls[drawn[0]], minlength=distinct)
            areas[replicate, j] = (level.cumsum() - level / 2)[cases[drawn[1]]].sum() / len(controls) / len(cases)
    return areas


def _placements(curve: Roc) -> list[Floats]:
    """Where each control falls among the cases, and each case among the controls, in the order of the rows."""
    placements = []
    for group, own, others in zip((curve.controls, curve.cases), curve.ranked, curve.ranked[::-1], strict=True):
        placements.append(np.empty(len(group)))
        placements[-1][np.argsort(group * curve.sign)] = share_below(others, own)
    return placements


def _variance(controls: Floats, cases: Floats) -> float:
    if min(len(controls), len(cases)) < 2:
        raise DataError("the variance of an area needs at least two controls and two cases")
    return float(controls.var(ddof=1) / len(controls) + cases.var(ddof=1) / len(cases))
