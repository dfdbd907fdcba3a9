"""Tests of independence given a table's margins: Fisher's exact test, and Cochran, Mantel and Haenszel's."""

from collections.abc import Callable, Iterable
from math import exp, inf, log, sqrt
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pyreg.base.arguments import check_positive, check_probability, checked
from pyreg.base.arrays import Floats
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, LimitError
from pyreg.base.labels import same_order
from pyreg.htests.samples.inputs import check_same_length, match_alternative, symmetric_interval, symmetric_pvalue
from pyreg.htests.samples.limits import IntervalTest
from pyreg.htests.samples.network import exact_pvalue
from pyreg.htests.samples.roots import zero_between
from pyreg.report.htest import HTest
from pyreg.report.numbers import EPSILON
from pyreg.values.convert import as_factor, to_value

_MOST_CELLS, _MOST_SUPPORT, _MOST_CONVOLVED = 5_000_000, 5_000_000, 40_000


@checked
def fisher_test(
    x: Any,
    y: Any = None,
    *,
    or_: float = 1,
    alternative: str = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
) -> HTest:
    """Fisher's exact test of a table of counts or of two factors. A 2-by-2 table is tested for the odds ratio `or_`.

    >>> round(fisher_test([[3, 1], [1, 3]], alternative="greater").p_value, 4)
    0.2429
    """
    alternative, level = match_alternative(alternative), check_probability("conf_level", conf_level)
    name, counts = _table("fisher_test", {"x": x, "y": y})
    title, counts = "Fisher's Exact Test for Count Data", _whole(counts)
    if counts.shape != (2, 2):
        if alternative != "two.sided" or or_ != 1:
            raise ArgumentError("alternative= and or_= need a 2-by-2 table")
        return IntervalTest(method=title, data_name=name, p_value=exact_pvalue(counts), alternative=alternative)
    corner = _Corner([counts])
    return IntervalTest(
        method=title,
        data_name=name,
        p_value=corner.p_value(check_positive("or_", or_), alternative),
        estimate={"odds ratio": corner.estimate()},
        null_value={"odds ratio": or_},
        conf_int=corner.limits(level, alternative) if conf_int else None,
        conf_level=level,
        alternative=alternative,
    )


@checked
def mantelhaen_test(
    x: Any,
    y: Any = None,
    z: Any = None,
    alternative: str = "two.sided",
    correct: bool = True,
    exact: bool = False,
    conf_level: float = 0.95,
) -> HTest:
    """Test that two factors are independent within the strata of a third: a three-way table, or `x`, `y` and `z`.

    >>> cars = data("mtcars")
    >>> round(mantelhaen_test(cars.am, cars.vs, cars.wt > 3).p_value, 1) > 0.05
    True
    """
    alternative, level = match_alternative(alternative), check_probability("conf_level", conf_level)
    name, counts = _table("mantelhaen_test", {"x": x, "y": y, "z": z})
    strata = counts.transpose(2, 0, 1)
    if (strata.sum(axis=(1, 2)) < 2).any():
        raise DataError("each stratum needs at least 2 observations; drop or merge the smaller")
    gaps, covariance = _departures(strata)
    if np.linalg.matrix_rank(covariance) < len(gaps):
        raise DataError("a row or column of the table is empty or never varies within a stratum; drop or merge it")
    if len(gaps) > 1:
        if exact or alternative != "two.sided":
            raise ArgumentError("exact= and alternative= need 2-by-2 tables")
        statistic = gaps @ np.linalg.solve(covariance, gaps)
        return IntervalTest(
            method="Cochran-Mantel-Haenszel test",
            data_name=name,
            statistic={"Cochran-Mantel-Haenszel M^2": statistic},
            parameter={"df": len(gaps)},
            p_value=special.chdtrc(len(gaps), statistic),
        )
    shared: dict[str, Any] = {"data_name": name, "conf_level": level, "alternative": alternative}
    shared["null_value"] = {"common odds ratio": 1}
    if exact:
        corner = _Corner(_whole(strata))
        return IntervalTest(
            method="Exact conditional test of independence in 2 x 2 x k tables",
            statistic={"S": float(corner.observed)},
            p_value=corner.p_value(1, alternative),
            estimate={"common odds ratio": corner.estimate()},
            conf_int=corner.limits(level, alternative),
            **shared,
        )
    yates = 0.5 * (correct and abs(gaps[0]) >= 0.5)
    root = (abs(gaps[0]) - yates) / sqrt(covariance[0, 0])
    ratio, limits = _common_ratio(strata, level, alternative)
    return IntervalTest(
        method=f"Mantel-Haenszel chi-squared test {'with' if yates else 'without'} continuity correction",
        statistic={"Mantel-Haenszel X-squared": root**2},
        parameter={"df": 1},
        p_value=symmetric_pvalue(special.ndtr, np.sign(gaps[0]) * root, alternative),
        estimate={"common odds ratio": ratio},
        conf_int=limits,
        **shared,
    )


def _departures(strata: Floats) -> tuple[Floats, Floats]:
    """Observed less expected counts, without the last row and column, summed over strata; and their covariance."""
    totals = strata.sum(axis=(1, 2))
    if (cells := (strata.shape[1] - 1) * (strata.shape[2] - 1)) ** 2 > _MOST_CELLS:
        raise LimitError(f"the test would have {cells:,} degrees of freedom; merge levels first")
    rows, columns = (strata.sum(axis=axis)[:, :-1] / totals[:, None] for axis in (2, 1))
    gaps = strata[:, :-1, :-1].sum(axis=0) - (rows.T * totals) @ columns
    spreads = [each[:, :, None] * (np.eye(each.shape[1]) - each[:, None]) for each in (rows, columns)]
    return gaps.ravel(), np.einsum("k,kac,kbd->abcd", totals**2 / (totals - 1), *spreads).reshape(cells, cells)


def _common_ratio(strata: Floats, level: float, alternative: str) -> tuple[float, Floats]:
    """With the limits of Robins, Breslow and Greenland (1986)."""
    (a, b, c, d), n = strata.reshape(-1, 4).T, strata.sum(axis=(1, 2))
    along, across = a * d / n, b * c / n
    with np.errstate(all="ignore"):
        shares, ratio = along / along.sum() + across / across.sum(), along.sum() / across.sum()
        variance = shares @ (((a + d) / along.sum() + (b + c) / across.sum()) / n) / 2
        return ratio, np.exp(symmetric_interval(special.ndtri, np.log(ratio), np.sqrt(variance), level, alternative))


class _Corner:
    """The first cell of 2-by-2 tables, summed, and its distribution given their margins."""

    def __init__(self, tables: Iterable[Floats]) -> None:
        self.observed, least, logs = 0, 0, np.zeros(1)
        for a, b, c, d in (map(int, table.ravel()) for table in tables):
            width = min(a, d) + min(b, c) + 1
            if width > _MOST_SUPPORT or (len(logs) > 1 and len(logs) + width > _MOST_CONVOLVED):
                raise LimitError("the counts are too large for an exact test; the chi-squared test is accurate here")
            moves = np.arange(-min(a, d), min(b, c) + 1)
            own = -special.gammaln(np.array([a + moves, b - moves, c - moves, d + moves]) + 1).sum(axis=0)
            short, long = sorted((logs, own), key=len)
            logs = np.full(len(logs) + width - 1, -inf)
            for j, value in enumerate(short):  # a convolution in logs, as the far tails underflow
                logs[j : j + len(long)] = np.logaddexp(logs[j : j + len(long)], long + value)
            self.observed, least = self.observed + a, least + a - min(a, d)
        self.logs, self.gaps = logs, np.arange(len(logs)) + least - self.observed

    def density(self, ratio: float) -> Floats:
        if ratio == 0:
            return 1.0 * (self.gaps == self.gaps[0])
        logs = self.logs + log(ratio) * self.gaps
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()

    def p_value(self, ratio: float, alternative: str) -> float:
        density = self.density(ratio)
        as_rare = density <= density[self.gaps == 0] * (1 + 1e-7)
        return min(density[{"less": self.gaps <= 0, "greater": self.gaps >= 0}.get(alternative, as_rare)].sum(), 1)

    def estimate(self) -> float:
        if self.gaps[0] == 0 or self.gaps[-1] == 0:
            return 0 if self.gaps[0] == 0 else inf
        return _ratio_at(lambda ratio: float(self.density(ratio) @ self.gaps))

    def limits(self, level: float, alternative: str) -> tuple[float, float]:
        low, high, tail = 0.0, inf, (1 - level) / (2 if alternative == "two.sided" else 1)
        if alternative != "less" and self.gaps[0] < 0:
            low = _ratio_at(lambda ratio: self.density(ratio)[self.gaps >= 0].sum() - tail)
        if alternative != "greater" and self.gaps[-1] > 0:
            high = _ratio_at(lambda ratio: tail - self.density(ratio)[self.gaps <= 0].sum())
        return low, high


def _ratio_at(rising: Callable[[float], float]) -> float:
    """The zero, to R's tolerance; but that is absolute, and where it leaves a ratio 5% out, the true zero is given."""
    if abs(at_one := rising(1)) < 1e-14:
        return 1
    rough = zero_between(rising, 0, 1) if at_one > 0 else 1 / zero_between(lambda t: rising(1 / t), EPSILON, 1)
    if rising(rough / 1.05) <= 0 <= rising(rough * 1.05):
        return rough
    return exp(zero_between(lambda power: rising(exp(power)), -100, 100, 1e-10))


def _whole(counts: Floats) -> Floats:
    if np.abs(counts - counts.round()).max() > 1e-7:
        raise DataError("an exact test needs counts that are whole numbers")
    return counts.round()


def _table(verb: str, given: dict[str, Any]) -> tuple[str, Floats]:
    """The `data:` line and the counts, from a table in `x` or from a factor in each argument."""
    ways, given = len(given), {key: value for key, value in given.items() if value is not None or key == "x"}
    name, x = " and ".join(argument_texts(verb, given).values()), given["x"]
    if len(given) > 1:
        same_order(given.items())
        factors = [as_factor(to_value(value, key)) for key, value in given.items()]
        for key, factor in zip(given, factors, strict=True):
            check_same_length(len(factors[0].codes), len(factor.codes), "x", key)
        codes = np.array([factor.codes for factor in factors])
        counts = _tally([np.unique(side, return_inverse=True)[1] for side in codes[:, (codes >= 0).all(axis=0)]])
    else:
        try:
            counts = np.array(x, dtype=float)
        except (TypeError, ValueError):
            counts = np.empty(0)
        if isinstance(x, pd.Series) and isinstance(x.index, pd.MultiIndex) and counts.ndim == 1 and counts.size:
            counts = _tally(x.index.remove_unused_levels().codes, counts)
    if counts.ndim != ways or min(counts.shape) < 2:
        raise DataError(f"{verb}() takes a {ways}-way table of counts, or {ways} factors, each with 2 levels or more")
    if not (counts.min() >= 0 and counts.max() < inf):
        raise DataError(f"the counts {name} should be finite, none negative or missing")
    return name, counts


def _tally(codes: Any, weights: Floats | None = None) -> Floats:
    shape = [int(np.max(side, initial=0)) + 1 for side in codes]
    if np.prod(shape, dtype=float) > _MOST_CELLS:
        raise LimitError(f"the table would be {' by '.join(map(str, shape))}; group the values with cut first")
    return np.bincount(np.ravel_multi_index(tuple(codes), shape), weights, np.prod(shape)).reshape(shape).astype(float)
