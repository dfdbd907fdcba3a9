"""The Kolmogorov-Smirnov tests."""

from math import exp, pi, sqrt
from typing import Any

import numpy as np
import scipy  # its stats are slow to load, and wait for their first use
from scipy import special

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, DataWarning, LimitError, warn
from pyreg.distributions.named import named_function
from pyreg.htests.samples.groups import one_or_two_samples
from pyreg.htests.samples.inputs import is_formula, match_alternative
from pyreg.report.htest import HTest

_MOST_EXACT_CELLS = 25_000_000


@checked
def ks_test(
    x: Any,
    y: Any = None,
    *parameters: Any,
    alternative: str = "two.sided",
    exact: bool | None = None,
    data: Any = None,
    subset: Any = None,
    **named: Any,
) -> HTest:
    """Test a sample against a distribution function such as "pnorm" with its parameters, or against a second sample.

    `"y ~ group"` gives two samples. The p-value is `exact` for one sample of under 100 without ties, and for two
    whose sizes multiply to under 10,000.

    >>> round(ks_test([0.1, 0.4, 0.5, 0.9], "pnorm", 0, 2).p_value, 4)
    0.1569
    """
    alternative = match_alternative(alternative)
    is_single = not is_formula(x, data, subset) and (isinstance(y, str) or callable(y))
    name, samples = one_or_two_samples("ks_test", x, None if is_single else y, data, subset)
    if not is_single and len(samples) != 2:
        raise ArgumentError('ks_test() needs a second sample, or a distribution function such as "pnorm"')
    if not is_single and (parameters or named):
        raise ArgumentError(f"ks_test() of two samples has no argument {next(iter(named), 'after y')}")
    samples = [np.sort(each[each == each]) for each in samples]
    if not all(sizes := list(map(len, samples))):
        raise DataError(f"{name} has a sample with no values that are not missing")
    points, repeats = np.unique(np.concatenate(samples), return_counts=True)
    if is_single:
        size: float = sizes[0]
        gaps = np.arange(1, size + 1) / size - _shares(y, samples[0], parameters, named)
        above, below = gaps.max(), 1 / size - gaps.min()
        exact = size < 100 and repeats.max() == 1 if exact is None else exact
    else:
        m, n = sizes
        gaps = samples[0].searchsorted(points, "right") * n - samples[1].searchsorted(points, "right") * m
        above, below, size = gaps.max() / (m * n), -gaps.min() / (m * n), m * n / (m + n)
        exact = m * n < 10_000 if exact is None else exact
    if repeats.max() > 1 and (is_single or not exact):
        warn("there are ties, so the p-value is approximate", DataWarning)
    label, gap = {"greater": ("D^+", above), "less": ("D^-", below)}.get(alternative, ("D", max(above, below)))
    if not exact:
        p_value = _limiting_tail(sqrt(size) * gap) if label == "D" else exp(-2 * size * gap**2)
    elif is_single:
        p_value = (scipy.stats.kstwo if label == "D" else scipy.stats.ksone).sf(gap, size)
    else:
        p_value = _share_of_paths(m, n, round(gap * m * n), repeats.cumsum(), alternative)
    side, other = "above" if alternative == "greater" else "below", "the null hypothesis" if is_single else "that of y"
    return HTest(
        method=f"{'Exact' if exact else 'Asymptotic'} {'one' if is_single else 'two'}-sample Kolmogorov-Smirnov test",
        data_name=name,
        statistic={label: gap},
        p_value=min(p_value, 1),
        alternative="two-sided" if label == "D" else f"the CDF of x lies {side} {other}",
    )


def _shares(cdf: Any, x: Floats, parameters: Any, named: dict[str, Any]) -> Floats:
    function = cdf if callable(cdf) else named_function("y", cdf, "p")
    try:
        shares = np.asarray(function(x, *parameters, **named), dtype=float)
    except TypeError as error:
        raise ArgumentError(f"the distribution function does not take these parameters: {error}") from None
    if shares.shape != x.shape or not ((shares >= 0) & (shares <= 1)).all():
        raise ArgumentError("y should give a probability for each value of x; check its parameters")
    return shares


def _limiting_tail(z: float) -> float:
    """Below 1, R's digits are those of the first term of Kolmogorov's series, which is within 4e-5 of its sum."""
    return 1 - sqrt(2 * pi) / z * exp(-((pi / z) ** 2) / 8) if 0 < z < 1 else float(special.kolmogorov(z))


def _share_of_paths(m: int, n: int, gap: int, stops: Any, alternative: str) -> float:
    """The chance that a random order of the pooled values reaches `gap` at the end of a run of ties (Schroer and
    Trenkler 1995). `alive[i]` is that of having taken `i` from the first sample without reaching it."""
    if m > n:
        return _share_of_paths(n, m, gap, stops, {"less": "greater", "greater": "less"}.get(alternative, alternative))
    if m * n > _MOST_EXACT_CELLS:
        raise LimitError("the samples are too large for an exact p-value; use exact=False")
    taken, ends, total = np.arange(m + 1), set(stops.tolist()), 0.0
    alive = (taken == 0) * 1.0
    for step in range(1, m + n + 1):
        left = m + n - step + 1
        moved, alive = alive * (m - taken) / left, alive * (left - m + taken) / left
        alive[1:] += moved[:-1]
        if step in ends:
            lead = taken * n - (step - taken) * m
            reached = {"greater": lead, "less": -lead}.get(alternative, np.abs(lead)) >= gap
            total += alive[reached].sum()
            alive[reached] = 0
    return total
