"""The Cochran-Armitage test."""

from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import checked
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import DataError
from pyreg.base.labels import same_order
from pyreg.htests.samples.inputs import check_same_length, sample
from pyreg.report.htest import HTest
from pyreg.report.numbers import number_text


@checked
def prop_trend_test(x: Any, n: Any, score: Any = None) -> HTest:
    """Test whether the share of `x` events in `n` trials changes along the groups' `score`, by default 1, 2, ...

    >>> round(prop_trend_test([15, 10, 5], [30, 30, 30]).p_value, 5)
    0.00617
    """
    same_order([("x", x), ("n", n), ("score", score)])
    events, trials = sample(x, "x"), sample(n, "n")
    scores = np.arange(1.0, len(events) + 1) if score is None else sample(score, "score")
    for name, each in (("n", trials), ("score", scores)):
        check_same_length(len(events), len(each), "x", name)
    if not ((events >= 0) & (events <= trials) & (trials > 0) & np.isfinite(trials + scores)).all():
        raise DataError("each n should be positive, each x from 0 to its n, and nothing missing")
    if not 0 < events.sum() < trials.sum() or not np.ptp(scores):
        raise DataError("a trend needs both events and non-events, and scores that differ")
    share, centred = events.sum() / trials.sum(), scores - np.average(scores, weights=trials)
    statistic = (events @ centred) ** 2 / (share * (1 - share) * (trials @ centred**2))
    names = argument_texts("prop_trend_test", {"x": x, "n": n})
    return HTest(
        method="Chi-squared Test for Trend in Proportions",
        data_name=f"{names['x']} out of {names['n']} ,\n using scores: {' '.join(map(number_text, scores.tolist()))}",
        statistic={"X-squared": statistic},
        parameter={"df": 1},
        p_value=special.chdtrc(1, statistic),
    )
