"""Exact quantiles of values spread over partitions, from small summaries of each.

Each pass brackets every wanted rank more tightly: a partition reports evenly spaced order statistics of its values
inside the bracket, which bound the ranks of those points. Two passes suffice for partitions of up to 2 million rows.
"""

from collections.abc import Callable, Iterable
from functools import partial
from math import inf
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats

_POINTS = 4096
Bracket = tuple[float, float]
# Runs a function on each partition's values, and lists the results.
Pass = Callable[[Callable[[Floats], Any]], list[Any]]


def exact_quantiles(run: Pass, probabilities: Iterable[float]) -> list[float]:
    """R's default quantiles of the values that are not NaN."""
    whole = (-inf, inf)
    reports = run(partial(_report, [whole]))
    count = sum(report[0] for report in reports)
    if not count:
        return [np.nan for _ in probabilities]
    positions = [divmod((count - 1) * probability, 1) for probability in probabilities]
    open_ranks = {int(below) + above: whole for below, part in positions for above in range(1 + (part > 0))}
    found: dict[int, float] = {}
    while open_ranks:
        for rank, bracket in list(open_ranks.items()):
            low, high = open_ranks[rank] = _narrow(rank, bracket, [report[1][bracket] for report in reports])
            if low == high:
                found[rank] = open_ranks.pop(rank)[0]
        reports = run(partial(_report, list(set(open_ranks.values())))) if open_ranks else []
    return [
        (1 - part) * found[int(below)] + part * found[int(below) + 1] if part else found[int(below)]
        for below, part in positions
    ]


def _report(brackets: list[Bracket], values: Floats) -> tuple[int, dict[Bracket, tuple[int, int, int, Floats]]]:
    """For each bracket: how many values are at or below it and strictly inside it, and every `step`th of the latter."""
    values = np.sort(values[~np.isnan(values)])
    summaries = {}
    for low, high in brackets:
        start, stop = int(values.searchsorted(low, "right")), int(values.searchsorted(high, "left"))
        step = max(1, -(-(stop - start) // _POINTS))
        summaries[low, high] = (start, stop - start, step, values[start + step - 1 : stop : step].copy())
    return len(values), summaries


def _narrow(rank: int, bracket: Bracket, summaries: list[tuple[int, int, int, Floats]]) -> Bracket:
    low, high = bracket
    rank -= sum(summary[0] for summary in summaries)
    if rank < 0:
        return low, low
    if rank >= sum(summary[1] for summary in summaries):
        return high, high
    points = np.concatenate([summary[3] for summary in summaries])
    order = points.argsort(kind="stable")
    steps = np.concatenate([np.full(len(summary[3]), summary[2]) for summary in summaries])[order]
    # At least `reached` values are at or below a point, and at most `reached - steps + slack` are below it.
    reached, slack = steps.cumsum(), sum(summary[2] - 1 for summary in summaries)
    above, below = np.flatnonzero(reached > rank), np.flatnonzero(reached - steps + slack <= rank)
    return float(points[order[below[-1]]]) if len(below) else low, float(points[order[above[0]]]) if len(
        above
    ) else high
