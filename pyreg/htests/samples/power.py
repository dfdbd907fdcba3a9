"""The power of tests of means and of proportions, or the sample size, effect or level that gives a power."""

from collections.abc import Callable
from math import sqrt
from typing import Any

import scipy  # its stats are slow to load, and wait for their first use
from scipy import special

from pyreg.base.arguments import check_positive, check_probability, checked, match_option, quoted
from pyreg.base.errors import ArgumentError
from pyreg.htests.samples.inputs import check_finite
from pyreg.htests.samples.roots import zero_between
from pyreg.report.base import Report
from pyreg.report.numbers import EPSILON, format_number

_T_TESTS = {
    "two.sample": ("Two-sample", "n is number in *each* group"),
    "one.sample": ("One-sample", None),
    "paired": ("Paired", "n is number of *pairs*, sd is std.dev. of *differences* within pairs"),
}
_LEVELS = (1e-10, 1 - 1e-10)


class PowerCalculation(Report):
    """Each quantity, given or found, is a field."""

    def __init__(self, method: str, note: str | None, quantities: dict[str, Any]) -> None:
        self.method, self.note, self._names = method, note, list(quantities)
        vars(self).update(quantities)

    def lines(self) -> list[str]:
        values = {name.replace("_", "."): getattr(self, name) for name in self._names}
        rows = [f"{name:>15} = {x if isinstance(x, str) else format_number(x)}" for name, x in values.items()]
        return ["", f"     {self.method} ", "", *rows, "", *([f"NOTE: {self.note}", ""] if self.note else [])]


@checked
def power_t_test(
    n: float | None = None,
    delta: float | None = None,
    sd: float | None = 1,
    sig_level: float | None = 0.05,
    power: float | None = None,
    type: str = "two.sample",
    alternative: str = "two.sided",
    strict: bool = False,
    tol: float = EPSILON**0.25,
) -> PowerCalculation:
    """Find the one of `n`, `delta`, `sd`, `sig_level` and `power` that is None.

    `type` is "two.sample", "one.sample" or "paired", and `alternative` "two.sided" or "one.sided". With `strict`,
    a rejection on the wrong side counts too.

    >>> round(power_t_test(delta=1, power=0.9).n, 2)
    22.02
    """
    type = match_option("type", type, list(_T_TESTS))
    alternative = match_option("alternative", alternative, ("two.sided", "one.sided"))
    samples, sides = 1 + (type == "two.sample"), 1 + (alternative == "two.sided")
    if delta is not None:
        delta = abs(check_finite("delta", delta)) if sides == 2 else check_finite("delta", delta)
    sd = None if sd is None else check_positive("sd", sd)

    def power_at(n: float, delta: float, sd: float, sig_level: float) -> float:
        df, shift = max(1e-7, n - 1) * samples, sqrt(n / samples) * delta / sd
        bound = -special.stdtrit(df, sig_level / sides)
        return float(
            scipy.stats.nct.sf(bound, df, shift)
            + (scipy.stats.nct.sf(bound, df, -shift) if strict and sides == 2 else 0)
        )

    unit = sd or abs(delta or 1)
    ranges = {"n": (2, 1e7), "delta": (1e-7 * unit, 1e7 * unit), "sd": (1e-7 * unit, 1e7 * unit), "sig_level": _LEVELS}
    given = {"n": n, "delta": delta, "sd": sd, "sig_level": sig_level, "power": power}
    found = _completed(power_at, given, ranges, check_positive("tol", tol))
    title, note = _T_TESTS[type]
    return PowerCalculation(f"{title} t test power calculation", note, found | {"alternative": alternative})


@checked
def power_anova_test(
    groups: float | None = None,
    n: float | None = None,
    between_var: float | None = None,
    within_var: float | None = None,
    sig_level: float | None = 0.05,
    power: float | None = None,
) -> PowerCalculation:
    """For a balanced one-way layout, find the one argument that is None. `between_var` is that of the groups' means.

    >>> round(power_anova_test(groups=4, n=5, between_var=1, within_var=3).power, 4)
    0.3536
    """
    given = dict(locals())
    for name in ("groups", "between_var", "within_var"):
        if given[name] is not None:
            check_positive(name, given[name])
    if groups is not None and groups < 2:
        raise ArgumentError(f"groups={groups!r} should be at least 2")

    def power_at(groups: float, n: float, between_var: float, within_var: float, sig_level: float) -> float:
        df = groups - 1, (n - 1) * groups
        return float(
            scipy.stats.ncf.sf(scipy.stats.f.isf(sig_level, *df), *df, (groups - 1) * n * between_var / within_var)
        )

    unit = between_var or within_var or 1
    ranges = dict.fromkeys(("between_var", "within_var"), (1e-7 * unit, 1e7 * unit))
    ranges |= {"groups": (2, 100), "n": (2, 1e5), "sig_level": _LEVELS}
    found = _completed(power_at, given, ranges, EPSILON**0.25)
    return PowerCalculation(
        "Balanced one-way analysis of variance power calculation", "n is number in each group", found
    )


@checked
def power_prop_test(
    n: float | None = None,
    p1: float | None = None,
    p2: float | None = None,
    sig_level: float | None = 0.05,
    power: float | None = None,
    alternative: str = "two.sided",
    strict: bool = False,
    tol: float = EPSILON**0.25,
) -> PowerCalculation:
    """As `power_t_test`, for two proportions. A missing `p1` is found below `p2`, and a missing `p2` above `p1`.

    >>> round(power_prop_test(p1=0.5, p2=0.75, power=0.9).n, 2)
    76.71
    """
    alternative = match_option("alternative", alternative, ("two.sided", "one.sided"))
    sides = 1 + (alternative == "two.sided")
    p1, p2 = (None if p is None else check_probability(name, p) for name, p in (("p1", p1), ("p2", p2)))

    def power_at(n: float, p1: float, p2: float, sig_level: float) -> float:
        bound = -special.ndtri(sig_level / sides) * sqrt((p1 + p2) * (1 - (p1 + p2) / 2))
        shift, spread = sqrt(n) * abs(p1 - p2), sqrt(p1 * (1 - p1) + p2 * (1 - p2))
        wrong_side = special.ndtr((-shift - bound) / spread) if strict and sides == 2 else 0
        return float(special.ndtr((shift - bound) / spread) + wrong_side)

    ranges = {"n": (1, 1e7), "p1": (0, p2), "p2": (p1, 1), "sig_level": _LEVELS}
    given = {"n": n, "p1": p1, "p2": p2, "sig_level": sig_level, "power": power}
    found = _completed(power_at, given, ranges, check_positive("tol", tol)) | {"alternative": alternative}
    return PowerCalculation("Two-sample comparison of proportions power calculation", _T_TESTS["two.sample"][1], found)


def _completed(power_at: Callable[..., float], given: dict[str, Any], ranges: Any, tol: float) -> dict[str, Any]:
    """`given`, with the missing quantity found. The search starts where R's does, to stop at the same digits."""
    missing = [name for name, value in given.items() if value is None]
    if len(missing) != 1:
        raise ArgumentError(f"exactly one of {quoted(given)} should be None, but {quoted(missing) or 'none'} is")
    for name in ("sig_level", "power"):
        if name not in missing:
            check_probability(name, given[name])
    if "n" not in missing and check_finite("n", given["n"]) <= 1:
        raise ArgumentError(f"n={given['n']!r} should be more than 1")
    [unknown], others = missing, {name: value for name, value in given.items() if name != "power"}
    if unknown == "power":
        return given | {"power": power_at(**others)}

    def shortfall(value: float) -> float:
        return power_at(**others | {unknown: value}) - given["power"]

    low, high = ranges[unknown]
    if not shortfall(low) * shortfall(high) <= 0:
        raise ArgumentError(f"no {unknown} from {low:g} to {high:g} gives a power of {given['power']:g}")
    return given | {unknown: zero_between(shortfall, low, high, tol)}
