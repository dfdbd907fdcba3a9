"""Cutting numbers into intervals."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats, Integers
from pyreg.language.builtin import Site, builtin
from pyreg.language.functions.factors import checked_labels
from pyreg.language.functions.summaries import range_of
from pyreg.report.numbers import format_significant
from pyreg.values.convert import factor_from_codes, length
from pyreg.values.kinds import Logical, Text, Value
from pyreg.values.times import Clock


@builtin("cut")
def _cut(
    site: Site,
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
    dig_lab: Value | None = None,
    ordered_result: Value | None = None,
) -> Value:
    if (clock := site.clock(x)) and not clock.is_duration and isinstance(breaks, Text):
        if (include_lowest is not None and site.flag(include_lowest, "include.lowest")) or site.flag(right, "right"):
            site.fail("periods of the calendar include their first day, so right and include.lowest do not apply")
        codes, starts = _periods(site, x, clock, site.string(breaks, "breaks"))
        if isinstance(labels, Logical) and labels.codes.tolist() == [0]:
            return np.where(codes < 0, np.nan, codes + 1.0)
        named = starts if labels is None else checked_labels(site, labels, len(starts))
        return replace(factor_from_codes(codes, named), ordered=site.flag(ordered_result, "ordered_result"))
    numbers, edges = site.numbers(x), _breaks(site, x, breaks)
    closed_right, closed_ends = site.flag(right, "right", True), site.flag(include_lowest, "include.lowest")
    codes = edges.searchsorted(numbers, "left" if closed_right else "right") - 1
    if closed_ends:
        codes[numbers == edges[0 if closed_right else -1]] = 0 if closed_right else len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    if isinstance(labels, Logical) and labels.codes.tolist() == [0]:
        return np.where(codes < 0, np.nan, codes + 1.0)
    if labels is None:
        texts = _interval_labels(edges, site.count(dig_lab, "dig.lab", 3, least=1), closed_right, closed_ends)
    else:
        texts = checked_labels(site, labels, len(edges) - 1)
    return replace(factor_from_codes(codes, texts), ordered=site.flag(ordered_result, "ordered_result"))


def _periods(site: Site, x: Value, clock: Clock, period: str) -> tuple[Integers, list[str]]:
    """Each date's period, such as "quarter" or "2 weeks", and the first day of each. Weeks start on Monday."""
    found = re.fullmatch(r"(?:([1-9]\d{0,5}) )?(day|week|month|quarter|year)s?", period)
    if not found:
        site.fail('breaks should be "day", "week", "month", "quarter" or "year", or a multiple such as "2 weeks"')

    def ordinals(numbers: Floats) -> pd.PeriodIndex:
        return pd.DatetimeIndex(clock.to_pandas(numbers)).tz_localize(None).to_period(found[2][0].upper())

    ends, step = ordinals(np.array(site.learn(range_of, x), float)), int(found[1] or 1)
    if ends.hasnans:
        site.fail("there is no date to cut")
    starts = pd.period_range(ends[0], ends[1])[::step].start_time.strftime("%Y-%m-%d").tolist()
    own = ordinals(site.numbers(x))
    codes = (np.where(own.isna(), ends.asi8[0] - 1, own.asi8) - ends.asi8[0]) // step
    return np.where((codes < 0) | (codes >= len(starts)), -1, codes), starts


def _breaks(site: Site, x: Value, breaks: Value) -> Floats:
    site.check_size(100 * length(breaks))
    if length(breaks) != 1:
        edges = np.sort(site.numbers(breaks))
        edges = edges[~np.isnan(edges)]
        if len(edges) < 2 or (edges[1:] == edges[:-1]).any():
            site.fail("the breaks should be two or more different numbers; unique() drops repeats")
        return edges
    count = site.count(breaks, "the number of intervals", least=2)
    site.check_size(100.0 * count)
    low, high = site.learn(range_of, x)
    if not np.isfinite(high - low):
        site.fail("the values have no finite range to divide")
    margin = (high - low or abs(low) or 1) / 1000
    edges = np.linspace(low, high, count + 1) if high > low else np.linspace(low - margin, high + margin, count + 1)
    edges[[0, -1]] = low - margin, high + margin
    return edges


def _interval_labels(edges: Floats, digits: int, closed_right: bool, closed_ends: bool) -> list[str | None]:
    for shown in range(min(digits, 50), max(min(digits, 50), 12) + 1):
        ends = [format_significant(edge + 0.0, shown) for edge in edges.tolist()]
        if len(set(ends)) == len(ends):
            break
    else:
        return [f"Range_{number}" for number in range(1, len(edges))]
    if ends[0] == "-Inf" and ends[-1] == "Inf":
        ends[-1] = " Inf"  # R pads infinities to one width
    labels = [f"({low},{high}]" if closed_right else f"[{low},{high})" for low, high in pairwise(ends)]
    if closed_ends:
        outer = 0 if closed_right else -1
        labels[outer] = f"[{labels[outer][1:-1]}]"
    return [*labels]


@builtin("findInterval")
def _find_interval(site: Site, x: Value, vec: Value) -> Value:
    numbers, edges = site.numbers(x), site.numbers(vec)
    if not (edges[1:] >= edges[:-1]).all():
        site.fail("vec should be sorted, with no missing value")
    return np.where(np.isnan(numbers), np.nan, edges.searchsorted(numbers, "right"))
