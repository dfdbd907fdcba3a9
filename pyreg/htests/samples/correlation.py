"""Tests of association between two numeric variables."""

from functools import partial
from math import atanh, copysign, exp, inf, sqrt, tanh
from typing import Any

import numpy as np
from scipy import special

from pyreg.base.arguments import check_probability, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, DataWarning, FormulaError, LimitError, warn
from pyreg.base.labels import same_order
from pyreg.htests.samples.inputs import (
    check_same_length,
    dot,
    formula_variables,
    is_formula,
    match_alternative,
    observed,
    sample,
    symmetric_interval,
    symmetric_pvalue,
)
from pyreg.htests.samples.limits import IntervalTest
from pyreg.language.terms import read_formula
from pyreg.numerics.ranks import mean_ranks
from pyreg.rbase.matrices.statistics import cov
from pyreg.report.htest import HTest

_SPEARMAN_COUNTED, _SPEARMAN_SERIES = 9, 1290  # the most pairs for each way to Spearman's "exact" p-value
_KENDALL_EXACT, _KENDALL_MOST = 49, 500  # the most pairs for Kendall's exact p-value: by default, and on request
_KENDALL_COMPARED = 400  # up to here, comparing all pairs is quicker than setting up a merge sort


@checked
def cor_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    method: str = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    *,
    data: Any = None,
    subset: Any = None,
) -> HTest:
    """Test a "pearson", "kendall" or "spearman" correlation. `x` may be a formula, `"~ u + v"`.

    The rank tests are exact for small samples without ties, unless `exact` says otherwise.

    >>> round(cor_test("~ wt + qsec", data=data("mtcars")).p_value, 4)
    0.3389
    """
    alternative, conf_level = match_alternative(alternative), check_probability("conf_level", conf_level)
    method = match_option("method", method, ("pearson", "kendall", "spearman"))
    if method == "pearson" and (exact or continuity):
        raise ArgumentError('exact= and continuity= go with method="kendall" or "spearman"')
    if method != "pearson" and conf_level != 0.95:
        raise ArgumentError('a rank correlation gets no interval, so conf_level= goes with method="pearson"')
    if is_formula(x, data, subset):
        formula = read_formula(x)
        variables = formula_variables(formula, y, data, subset)
        if formula.lhs is not None or len(variables) != 2:
            raise FormulaError(f"cor_test takes a formula like ~ u + v, not {formula}")
        names, (x, y) = list(variables), variables.values()
    elif y is None:
        raise ArgumentError("cor_test needs two vectors, x and y, or a formula like ~ u + v")
    else:
        names = list(argument_texts("cor_test", {"x": x, "y": y}).values())
        same_order([(None, x), (names[1], y)])
    x, y = _complete_pairs(sample(x, names[0]), sample(y, names[1]), names, method)
    if method == "pearson":
        findings = _pearson(x, y, alternative, conf_level)
    else:
        findings = (_kendall if method == "kendall" else _spearman)(x, y, alternative, exact, continuity)
    return IntervalTest(data_name=" and ".join(names), alternative=alternative, **findings)


def _complete_pairs(x: Floats, y: Floats, names: list[str], method: str) -> tuple[Floats, Floats]:
    check_same_length(len(x), len(y), *names)
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        complete = (x == x) & (y == y)
        x, y = x[complete], y[complete]
        if method == "pearson":  # infinite values have ranks, but no mean
            x, y = observed(x, names[0]), observed(y, names[1])
    if len(x) < (least := 3 if method == "pearson" else 2):
        raise DataError(f"{names[0]!r} and {names[1]!r} have {len(x)} complete pairs; the test needs at least {least}")
    for values, name in zip((x, y), names, strict=True):
        if values[0] == values[-1] and (values == values[0]).all():
            raise DataError(f"{name!r} is constant, so it has no correlation with anything")
    return x, y


def _correlation(x: Floats, y: Floats) -> float:
    x, y = x - x.sum() / len(x), y - y.sum() / len(y)
    return max(-1.0, min(1.0, dot(x, y) / (sqrt(dot(x, x)) * sqrt(dot(y, y)))))


def _t_value(r: float, df: int) -> float:
    return r * sqrt(df / (1 - r * r)) if abs(r) < 1 else copysign(inf, r)


def _pearson(x: Floats, y: Floats, alternative: str, level: float) -> dict[str, Any]:
    r, df = _correlation(x, y), len(x) - 2
    t = _t_value(r, df)
    findings = {
        "method": "Pearson's product-moment correlation",
        "statistic": {"t": t},
        "parameter": {"df": df},
        "p_value": symmetric_pvalue(partial(special.stdtr, df), t, alternative),
        "estimate": {"cor": r},
        "null_value": {"correlation": 0.0},
    }
    if df == 1:
        return findings
    ends = symmetric_interval(special.ndtri, atanh(r) if abs(r) < 1 else t, 1 / sqrt(df - 1), level, alternative)
    return findings | {"conf_int": map(tanh, ends), "conf_level": level}


def _can_be_exact(wanted: bool, has_ties: bool) -> bool:
    if wanted and has_ties:
        warn("there are ties, so the p-value is approximate; exact=False says that this is expected", DataWarning)
    return wanted and not has_ties


def _spearman(x: Floats, y: Floats, alternative: str, exact: bool | None, continuity: bool) -> dict[str, Any]:
    n, (x, x_tied), (y, y_tied) = len(x), mean_ranks(x), mean_ranks(y)
    rho, middle = _correlation(x, y), (n**3 - n) / 6
    s = middle * (1 - rho) if x_tied or y_tied else dot(x - y, x - y)
    if _can_be_exact(exact is None or exact, x_tied or y_tied) and n <= _SPEARMAN_SERIES:
        # S is symmetric about its middle, and is small when rho is large.
        less, greater = _spearman_at_least(s, n), _spearman_at_least(2 * middle - s, n)
        p = {"less": less, "greater": greater, "two.sided": min(1, 2 * (less if s > middle else greater))}[alternative]
    else:
        t = _t_value(1 - s / (middle + continuity), n - 2)
        p = symmetric_pvalue(partial(special.stdtr, n - 2), t, alternative)
    method = "Spearman's rank correlation rho"
    return {"method": method, "statistic": {"S": s}, "p_value": p, "estimate": {"rho": rho}, "null_value": {"rho": 0.0}}


def _spearman_at_least(s: float, n: int) -> float:
    """The chance of a sum of squared rank differences of `s` or more: Best and Roberts (1975), AS 89."""
    if s <= 0:
        return 1.0
    if n <= _SPEARMAN_COUNTED:
        counts = _spearman_counts(n)
        return sum(counts[round(s) :]) / sum(counts)
    b = 1 / n
    x = (6 * (s - 1) / (n**3 - n) - 1) * sqrt(n - 1)
    y = x * x
    inner = 0.0879 + 0.0151 * b - y * (0.0072 - 0.0831 * b + y * b * (0.0131 - 0.00046 * y))
    series = 0.2274 + b * (0.2531 + 0.1745 * b) + y * (-0.0758 + b * (0.1033 + 0.3932 * b) - y * b * inner)
    return max(0.0, min(1.0, x * b * series * exp(-y / 2) + special.ndtr(-x)))


def _spearman_counts(n: int) -> list[int]:
    """How many permutations give each sum of squared differences, built up over the sets of ranks used so far."""
    bits = 32  # each set's counts are the digits of one long integer, so that a shift adds to every sum at once
    ways = [1] + [0] * (2**n - 1)
    for used in range(1, 2**n):
        place = used.bit_count() - 1
        ways[used] = sum(ways[used ^ 1 << k] << bits * (k - place) ** 2 for k in range(n) if used >> k & 1)
    return [ways[-1] >> bits * s & 2**bits - 1 for s in range((n**3 - n) // 3 + 1)]


def _kendall(x: Floats, y: Floats, alternative: str, exact: bool | None, continuity: bool) -> dict[str, Any]:
    n, score = len(x), _kendall_score(x, y)
    (x_pairs, x_triples, x_spread), (y_pairs, y_triples, y_spread) = _tie_sums(x), _tie_sums(y)
    pairs = n * (n - 1)
    tau = 2 * score / sqrt((pairs - x_pairs) * (pairs - y_pairs))
    if _can_be_exact(n <= _KENDALL_EXACT if exact is None else exact, x_pairs + y_pairs > 0):
        concordant = round(score + pairs / 2) // 2
        chances = _kendall_chances(n)
        less, greater = chances[: concordant + 1].sum(), chances[concordant:].sum()
        p = {"less": less, "greater": greater, "two.sided": min(1, 2 * min(less, greater))}[alternative]
        statistic = {"T": float(concordant)}
    else:
        variance = (pairs * (2 * n + 5) - x_spread - y_spread) / 18 + x_pairs * y_pairs / (2 * pairs)
        variance += x_triples * y_triples / (9 * pairs * max(n - 2, 1))
        statistic = {"z": (score - continuity * np.sign(score)) / sqrt(variance)}
        p = symmetric_pvalue(special.ndtr, statistic["z"], alternative)
    findings = {"statistic": statistic, "p_value": p, "estimate": {"tau": tau}, "null_value": {"tau": 0.0}}
    return {"method": "Kendall's rank correlation tau", **findings}


def _kendall_score(x: Floats, y: Floats) -> float:
    """Concordant pairs less discordant ones."""
    if len(x) > _KENDALL_COMPARED:
        return float(cov(x, y, method="kendall")) / 2
    rising, y_rising = x[:, None] < x, y[:, None] < y
    return float(np.count_nonzero(rising & y_rising) - np.count_nonzero(rising & y_rising.T))


def _tie_sums(x: Floats) -> tuple[float, float, float]:
    sizes = np.unique(x, return_counts=True)[1].astype(float)
    pairs = sizes * (sizes - 1)
    return float(pairs.sum()), dot(pairs, sizes - 2), dot(pairs, 2 * sizes + 5)


def _kendall_chances(n: int) -> Floats:
    """The distribution of the number of concordant pairs: a sum of independent uniform counts."""
    if n > _KENDALL_MOST:
        raise LimitError(f"Kendall's exact p-value takes at most {_KENDALL_MOST} pairs, not {n}; use exact=False")
    chances = np.ones(1)
    for size in range(2, n + 1):
        chances = np.convolve(chances, np.full(size, 1 / size))
    return chances
