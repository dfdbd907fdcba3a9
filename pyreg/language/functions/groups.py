"""A statistic within each group: `ave` spreads it over the rows, and `reorder` sorts levels by it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.language.builtin import Site, builtin
from pyreg.language.functions.factors import to_factor, with_levels
from pyreg.language.functions.vectors import crossed
from pyreg.language.syntax import Call, Constant, Name, Node
from pyreg.values.convert import as_factor, length
from pyreg.values.kinds import Value

_STATISTICS = {name: name for name in ("mean", "median", "sum", "min", "max", "var")} | {"sd": "std", "length": "size"}


def quote_statistic(node: Call) -> list[Node]:
    """The arguments, with the function given as `FUN` turned into its name."""
    return [
        Constant(arg.id)
        if isinstance(arg, Name) and (name == "FUN" or (node.function == "reorder" and place == 2 and not name))
        else arg
        for place, (name, arg) in enumerate(zip(node.names, node.args, strict=True))
    ]


def _by_group(site: Site, x: Value, codes: Integers, groups: int, function: Value | None) -> Floats:
    name, numbers = site.string(function, "FUN", "mean"), site.numbers(x)
    if name not in _STATISTICS:
        site.fail(f"FUN should be one of {quoted(_STATISTICS)}")
    if len(numbers) != len(codes):
        site.fail(f"there are {len(numbers)} values, but the groups have {len(codes)}")
    found = pd.Series(numbers).groupby(codes).agg(_STATISTICS[name]).reindex(range(groups)).to_numpy(float)
    if name == "mean":  # a second pass mends the last bit, which decides whether a row is above its mean
        errors = pd.Series(numbers - np.append(found, 0)[codes]).groupby(codes).mean().reindex(range(groups))
        found = np.where(np.isfinite(found), found + errors.to_numpy(float), found)
    return found if name == "length" else np.where(np.isin(np.arange(groups), codes[np.isnan(numbers)]), np.nan, found)


@builtin("ave", kind="whole")
def _ave(site: Site, x: Value, group: Value, *others: Value, FUN: Value | None = None) -> Value:
    cells = crossed(site, [as_factor(value) for value in (group, *others)], "\0", first_slowest=False)
    found = np.append(_by_group(site, x, cells.codes, len(cells.levels), FUN), np.nan)
    if site.env.frozen:
        site.warn("the groups' statistics come from the new rows; to keep those of the fit, make them a column")
    return np.where(cells.codes < 0, site.numbers(x), found[cells.codes])


@builtin("reorder", kind="whole")
def _reorder(site: Site, x: Value, X: Value, FUN: Value | None = None) -> Value:
    factor = to_factor(site, x, " as a factor")
    if length(x) != length(X):
        site.fail("the factor and the values differ in length")

    def in_order(_: object) -> tuple[str, ...]:
        scores = _by_group(site, X, factor.codes, len(factor.levels), FUN)
        return tuple(factor.levels[code] for code in np.argsort(scores, kind="stable"))

    return replace(with_levels(factor, site.learn(in_order, x, X)), contrasts=None)
