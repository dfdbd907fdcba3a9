"""A panel's index of individuals and times, and the lags and differences that respect it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, did_you_mean
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, FormulaError, UnsupportedError
from pyreg.design.inputs import Inputs, gather
from pyreg.fit.structures.absorbed import Grouping
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Name, Node, function_names, rewritten
from pyreg.language.terms import Terms
from pyreg.report.base import Report
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RFrame
from pyreg.values.convert import as_factor, as_numbers, is_missing, take, to_python
from pyreg.values.kinds import Matrix, Value

_SHIFTS = {prefix + name: name for name in ("lag", "lead", "diff", "Between", "Within") for prefix in ("", "plm::")}
_INDEX = "panel_index"


@dataclass(repr=False)
class PanelShape(Report):
    """`n` individuals, each seen from `least` to `most` times, in `N` rows."""

    n: int
    least: int
    most: int
    N: int
    balanced: bool

    def lines(self) -> list[str]:
        times = self.most if self.balanced else f"{self.least}-{self.most}"
        return [f"{'Balanced' if self.balanced else 'Unbalanced'} Panel: n = {self.n}, T = {times}, N = {self.N}"]


def index_names(data: Any, index: Any) -> Any:
    """`index`, or that which `pdata_frame` noted."""
    return data.attrs.get(_INDEX) if index is None and isinstance(data, pd.DataFrame) else index


class Panel:
    """The `individuals` and `times` of some rows."""

    def __init__(self, names: list[str], values: list[Value]) -> None:
        self.names, self.values = names, values
        self.individuals = Grouping(names[0], values[:1])
        if len(values) == 1:
            values.append(pd.Series(self.individuals.codes).groupby(self.individuals.codes).cumcount().to_numpy() + 1.0)
        self.times = Grouping(names[1] if len(names) > 1 else "time", values[1:])

    @classmethod
    def of(cls, inputs: Inputs, index: Any) -> "Panel":
        """That of all the data's rows. With no `index`, the first two columns are taken."""
        inputs.need_memory("a panel")
        if inputs.table is None:
            raise ArgumentError("a panel needs data=, with columns for the individual and the time")
        names = list(inputs.table.names[:2]) if index is None else np.atleast_1d(index).tolist()
        if not 1 <= len(names) <= 2 or not all(isinstance(name, str) for name in names):
            raise ArgumentError('index= names the individual and the time, as in index=["firm", "year"]')
        for name in names:
            if name not in inputs.table:
                raise DataError(f"the index {name!r} is not in the data{did_you_mean(name, inputs.table.names)}")
        values = [inputs.evaluate(Name(name), inputs.environment()) for name in names]
        for name, value in zip(names, values, strict=True):
            if not len(missing := is_missing(value)):
                raise DataError("the data have no rows")
            if missing.any():
                raise DataError(f"the index {name!r} has missing values; drop those rows first")
        panel = cls(names, values)
        if (cells := Grouping("", panel.values)).count < len(cells.codes):
            row = cells.examples[cells.sizes.argmax()]
            who, when = (each.labels[each.codes[row]] for each in (panel.individuals, panel.times))
            raise DataError(
                f"more than one row has {names[0]} = {who} and {names[1]} = {when}; index= should name an individual "
                "and a time that identify each row"
            )
        return panel

    def at(self, rows: Integers | None) -> "Panel":
        return self if rows is None else Panel(self.names, [take(value, rows) for value in self.values])

    def shape(self) -> PanelShape:
        sizes, rows = self.individuals.sizes, len(self.times.codes)
        return PanelShape(len(sizes), int(sizes.min()), int(sizes.max()), rows, len(sizes) * self.times.count == rows)

    @cached_property
    def order(self) -> Integers:
        return np.argsort(self.individuals.codes * self.times.count + self.times.codes, kind="stable")

    @cached_property
    def clock(self) -> Floats:
        """Each time as a number, if its label is one, and otherwise as its rank."""
        numbers = pd.to_numeric(self.times.labels, errors="coerce").to_numpy(float)
        return np.arange(self.times.count, dtype=float) if np.isnan(numbers).any() else numbers

    def earlier(self, steps: float) -> Integers:
        """The row of the same individual that many periods before, or -1."""
        times = pd.Index(self.clock).get_indexer(self.clock - steps)[self.times.codes]
        base = self.individuals.codes * self.times.count
        return np.where(times < 0, -1, pd.Index(base + self.times.codes).get_indexer(base + times))


def has_shifts(node: Node) -> bool:
    return any(name in _SHIFTS for name in function_names(node))


def panel_values(inputs: Inputs, terms: Terms, panel: Panel) -> dict[str, Value]:
    """The variables that the panel changes: its index is factors, and lag, lead and diff stay within individuals."""
    if any(map(has_shifts, inputs.code()[1:])):
        raise UnsupportedError("lag(), lead() and diff() follow the panel only in the formula, not in other arguments")
    shifted: dict[str, Value] = {}

    def evaluate(node: Node) -> Value:
        scoped = replace(inputs, scope={**inputs.scope, **shifted})
        return scoped.evaluate(node, scoped.environment())

    def shift(node: Node) -> Node:
        if not isinstance(node, Call) or node.function not in _SHIFTS:
            return node
        name = f"({len(shifted)})"
        if (kind := _SHIFTS[node.function]) in ("Between", "Within"):
            if len(node.args) != 1:
                raise FormulaError(f"{kind}() takes one variable, and uses its mean for each individual")
            numbers = as_numbers(evaluate(node.args[0]), f"the variable of {kind}()")
            if len(numbers) != len(codes := panel.individuals.codes):
                raise DataError(f"{kind}() needs a variable with a value for each row of the panel")
            means = (np.bincount(codes, numbers) / np.bincount(codes))[codes]
            shifted[name] = means if kind == "Between" else numbers - means
            return Name(name)
        if not 1 <= len(node.args) <= 2 or not set(node.names) <= {None, "x", "k", "lag"}:
            raise FormulaError(f"{node.function}() takes a variable and a number of periods, as in lag(x, 2)")
        steps = as_numbers(evaluate(node.args[1]), "the lag") if len(node.args) > 1 else np.ones(1)
        shifted[name] = _shifted(panel, kind, evaluate(node.args[0]), steps)
        return Name(name)

    found: dict[str, Value] = {}
    for label in dict.fromkeys([terms.response or "", *terms.predictors()]).keys() & terms.variables:
        node = terms.variables[label]
        if has_shifts(node):
            found[deparse(node)] = evaluate(rewritten(node, shift))
        elif isinstance(node, Name) and node.id in panel.names and label != terms.response:
            found[deparse(node)] = as_factor(evaluate(node))
    return found


def _shifted(panel: Panel, kind: str, value: Any, steps: Floats) -> Value:
    if not 0 < len(steps) <= 100 or (steps % 1).any():
        raise FormulaError(f"{kind}() needs from 1 to 100 whole numbers of periods")
    sources = [panel.earlier(-step if kind == "lead" else step) for step in steps]
    if hasattr(value, "codes") and kind != "diff" and len(steps) == 1:
        return replace(value, codes=np.where(sources[0] < 0, -1, value.codes[sources[0]]))
    numbers = as_numbers(value, f"the variable of {kind}()")
    if len(numbers) != len(sources[0]):
        raise DataError(f"{kind}() needs a variable with a value for each row of the panel")
    columns = np.append(numbers, np.nan)[sources]
    columns = numbers - columns if kind == "diff" else columns
    return columns[0] if len(steps) == 1 else Matrix(columns.T, tuple(f"{step:.0f}" for step in steps))


@checked
def pdata_frame(x: pd.DataFrame, index: str | list[str] | None = None) -> pd.DataFrame:
    """A copy sorted by individual and time, which become factors. It remembers its `index` for `plm` and `pdim`.

    >>> pdim(pdata_frame(data("Orange"), index=["Tree", "age"]))
    Balanced Panel: n = 5, T = 7, N = 35
    """
    if not isinstance(x, pd.DataFrame):
        raise ArgumentError("pdata_frame() takes a pandas DataFrame")
    panel = Panel.of(gather("~ 1", x), index_names(x, index))
    frame, names = RFrame(x.copy()), [panel.individuals.name, panel.times.name]
    if len(panel.names) == 1 and names[1] in frame:
        raise DataError("the data already have a column 'time'; name it, or another, as the second of index=")
    for name, value in zip(names, panel.values, strict=True):
        frame[name] = to_python(as_factor(value))
    who, when = (each.labels[each.codes] for each in (panel.individuals, panel.times))
    frame.index = who + "-" + when
    frame = frame.iloc[panel.order]
    frame.attrs[_INDEX] = names
    return frame


@checked
def pdim(x: Any, index: str | list[str] | None = None) -> PanelShape:
    """The numbers of individuals, times and rows of a panel or of a fit from `plm`.

    >>> pdim(data("ChickWeight"), index=["Chick", "Time"])
    Unbalanced Panel: n = 50, T = 2-12, N = 578
    """
    if not isinstance(getattr(x, "panel", None), Panel):
        return Panel.of(gather("~ 1", x), index_names(x, index)).shape()
    if index is not None:
        raise ArgumentError("a fit has its own index; give index= with a frame")
    return x.panel.shape()


@dataclass(repr=False, eq=False)
class PanelVariation(Report):
    """Whether each column differs between individuals at some time, and over time for some individual."""

    id_variation: pd.Series
    time_variation: pd.Series

    def lines(self) -> list[str]:
        sides = {"no time variation:      ": self.time_variation, "no individual variation:": self.id_variation}
        return [f"{title} {' '.join(map(str, x.index[~x]))} " for title, x in sides.items() if not x.all()]


@checked
def pvar(x: pd.DataFrame, index: str | list[str] | None = None) -> PanelVariation:
    """Which columns of a panel are constant over time, or across individuals. Missing values are passed over.

    >>> pvar(data("Orange"), index=["Tree", "age"]).time_variation.to_dict()
    {'Tree': False, 'age': True, 'circumference': True}
    """
    if not isinstance(x, pd.DataFrame):
        raise ArgumentError("pvar() takes a pandas DataFrame")
    panel, frame = Panel.of(gather("~ 1", x), index_names(x, index)), pd.DataFrame(x)
    varies = ((frame.groupby(side.codes).nunique() > 1).any() for side in (panel.times, panel.individuals))
    return PanelVariation(*map(PrintedSeries, varies))
