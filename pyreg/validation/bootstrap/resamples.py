"""The ordinary bootstrap, with the resamples that R's boot package draws."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, checked
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError
from pyreg.base.labels import same_order
from pyreg.base.progress import progress
from pyreg.base.type_names import type_name
from pyreg.distributions.random.indices import sample_positions
from pyreg.fit.call import CallLine, record_call
from pyreg.plots.panels.classifiers import plot_replicates
from pyreg.rbase.columns import refuse_lazy
from pyreg.report.base import Report
from pyreg.report.layout import numeric_matrix_lines
from pyreg.values.vectors import as_classes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_DRAWS_AT_ONCE = 1 << 18


@dataclass(repr=False, eq=False)
class Boot(Report):
    """`t0` is the statistic of the data; `t` has one row for each of the `R` resamples, and `positions` their rows."""

    t0: Any
    t: Floats
    R: int
    positions: Integers
    strata: list[Integers]
    call: CallLine

    def lines(self) -> list[str]:
        title = "STRATIFIED BOOTSTRAP" if len(self.strata) > 1 else "ORDINARY NONPARAMETRIC BOOTSTRAP"
        table, empty = self._table(), np.isnan(self.t).all(axis=0)
        names = np.array([f"t{j + 1}*" for j in range(len(table))])
        lines = ["", title, "", "", "Call:", repr(self.call), "", "", "Bootstrap Statistics :"]
        if not empty.all():
            lines += numeric_matrix_lines(names[~empty], ["original", " bias  ", " std. error"], table[~empty])
        return lines + [f"WARNING: All values of {name} are NA" for name in names[empty]]

    def tidy(self) -> pd.DataFrame:
        """One row for each statistic, with broom's column names."""
        table = pd.DataFrame(self._table(), range(1, self.t.shape[1] + 1), ["statistic", "bias", "std.error"])
        if isinstance(self.t0, pd.Series):
            table.insert(0, "term", self.t0.index)
        return table

    @checked
    def plot(self, index: int = 1, *, ax: list[Axes] | None = None) -> Figure:
        """A histogram and a normal Q-Q plot of the replicates of statistic `index`, counted from 1."""
        original, replicates = self.statistic_at(index)
        return plot_replicates(replicates[np.isfinite(replicates)], original, ax)

    def statistic_at(self, index: Any) -> tuple[float, Floats]:
        """The original value and the replicates of the statistic printed as `t<index>*`."""
        count = self.t.shape[1]
        if check_count("index", index) > count:
            raise ArgumentError(f"index={index!r}, but the statistic has {count} value(s); index counts from 1")
        replicates = self.t[:, int(index) - 1]
        if not np.isfinite(replicates).any():
            raise DataError(f"every replicate of t{int(index)}* is missing")
        return float(np.asarray(self.t0)[int(index) - 1]), replicates

    def _table(self) -> Floats:
        original, known = np.asarray(self.t0), ~np.isnan(self.t)
        with np.errstate(all="ignore"):
            means = self.t.sum(axis=0, where=known) / known.sum(axis=0)
            squares = ((self.t - means) ** 2).sum(axis=0, where=known)
            return np.column_stack([original, means - original, np.sqrt(squares / (known.sum(axis=0) - 1))])


@checked
def boot(data: Any, statistic: Callable[..., Any], R: int, *, strata: Any = None, **arguments: Any) -> Boot:
    """Compute `statistic(data, index)` on `R` resamples, which after `set_seed` are R's own.

    `index` holds positions counted from 0: take a frame's rows with `data.iloc[index]`, and an array's with
    `data[index]`. R code counts from 1, so R's `subset = index` is `subset="index + 1"`.

    With `strata`, each group is resampled apart. Further keywords are passed to `statistic`.

    >>> set_seed(1)
    >>> result = boot(data("mtcars"), lambda cars, index: cars["mpg"].iloc[index].mean(), R=200)
    >>> result.t.shape, result.t.std(ddof=1).round(3).item()
    ((200, 1), 0.993)
    """
    call = record_call("boot", {"data": data, "statistic": statistic, "R": R, "strata": strata} | arguments)
    R = check_count("R", R)
    if unsupported := sorted(arguments.keys() & {"sim", "stype", "ran_gen", "mle", "simple", "parallel", "ncpus"}):
        raise ArgumentError(f"boot() does only the ordinary bootstrap, and has no {unsupported[0]}=")
    if not callable(statistic):
        raise ArgumentError(
            "statistic= should be a function of the data and an index, such as lambda d, i: d[i].mean()"
        )
    _refuse_index_as_subset(statistic)
    refuse_lazy(data, "boot")
    if isinstance(data, list | tuple | range):
        data = np.asarray(data)
    if not getattr(data, "shape", None) or not len(data):
        raise DataError("data= should be a data frame or an array with at least one row")
    same_order([(None, data), ("strata", strata)])
    groups = _groups(strata, len(data))
    positions = _resamples(groups, len(data), R)
    try:
        original = statistic(data, np.arange(len(data)), **arguments)
    except KeyError as error:
        error.add_note("boot's index holds positions from 0; select rows with data.iloc[index]")
        raise
    t0 = _numbers(original, None)
    t = np.empty((R, len(t0)))
    for replicate in progress(range(R), "bootstrap"):
        t[replicate] = _numbers(statistic(data, positions[replicate].astype(np.intp), **arguments), len(t0))
    return Boot(pd.Series(t0, original.index) if isinstance(original, pd.Series) else t0, t, R, positions, groups, call)


def _refuse_index_as_subset(statistic: Any) -> None:
    """The literal port of R's `subset = index` would run, but with each row in the place of its neighbour."""
    code = getattr(statistic, "__code__", None)
    if code is None or code.co_argcount < 2:
        return
    name = code.co_varnames[1]
    passes_subset = "subset" in code.co_names or any(isinstance(c, tuple) and "subset" in c for c in code.co_consts)
    if passes_subset and name in code.co_consts:
        raise ArgumentError(
            f'boot\'s {name!r} counts from 0, but R code counts from 1; write subset="{name} + 1", '
            f"or take the rows with {code.co_varnames[0]}.iloc[{name}]"
        )


def _groups(strata: Any, n: int) -> list[Integers]:
    if strata is None:
        return [np.arange(n)]
    codes = as_classes("strata", strata).codes
    if len(codes) != n or (codes < 0).any():
        raise DataError(f"strata= should name a group, none missing, for each of the {n} rows")
    return [np.flatnonzero(codes == code) for code in np.unique(codes)]


def _resamples(groups: list[Integers], n: int, R: int) -> Integers:
    """R draws the first row of every resample, then the second, and so on, group by group."""
    positions, step = np.empty((R, n), dtype=np.min_scalar_type(n)), max(_DRAWS_AT_ONCE // R, 1)
    for rows in groups:
        for start in range(0, len(rows), step):
            places = rows[start : start + step]
            if len(rows) == 1:
                positions[:, places] = places
                continue
            drawn = sample_positions(len(rows), len(places) * R, replace=True).reshape(-1, R).T
            if len(rows) == n:
                positions[:, start : start + step] = drawn
            else:
                positions[:, places] = rows[drawn]
    return positions


def _numbers(result: Any, count: int | None) -> Floats:
    try:
        numbers = np.asarray(result, dtype=float).flatten(order="F")
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if not len(numbers) or (result is None and count is None):
        raise ArgumentError(f"statistic= should return a number or a vector of numbers, not a {type_name(result)}")
    if count not in (None, len(numbers)):
        raise DataError(
            f"the statistic has {count} value(s) for the data but {len(numbers)} for a resample, which may lack a "
            "level of a factor; return the same values each time, or give strata="
        )
    return numbers
