"""The comparison that one multiplicand of a column stands for, and the place where a variable's columns are zero."""

from math import floor, log, log10
from typing import Any, NamedTuple

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import PyregError
from pyreg.design.coding import CONTRAST, INDICATOR, MATRIX_COLUMN, Atom, Design
from pyreg.design.frame import Frame
from pyreg.fit.response import unwrapped
from pyreg.guidance.prose import listed, number
from pyreg.guidance.variables import Cluster, as_logarithm, clusters, quietly
from pyreg.language.builtin import clock_key
from pyreg.language.deparse import name_text
from pyreg.language.environment import Environment
from pyreg.language.evaluate import evaluate
from pyreg.language.syntax import Call, Name, function_names
from pyreg.values.kinds import Logical, Matrix, Value
from pyreg.values.times import DAY, Clock

_RECODINGS = ("factor", "as.factor", "ordered", "as.ordered", "relevel", "C")
_RESCALINGS = {"I", "scale", "mean", "median", "min", "max", "sd"}

# pandas' periods are counted in days, so a step of one period is its average length.
_PERIODS = {"Y": ("year", 365.25 * DAY), "Q": ("quarter", 91.3125 * DAY), "M]": ("month", 30.4375 * DAY)}
_PERIODS["W"] = "week", 7 * DAY


class Step(NamedTuple):
    """A comparison in words, and the number of units of the column that it spans."""

    words: str
    size: float = 1.0


class Origin(NamedTuple):
    """Where some columns are all zero: at a `place`, or on `average` over something. `outside` says if no row is."""

    place: str = ""
    average: str = ""
    outside: str = ""


class Variables:
    """Reads the variables of one fit. With `as_ratios`, a unit too small to show in a ratio gives way to a larger."""

    def __init__(self, frame: Frame, design: Design, as_ratios: bool) -> None:
        self.frame, self.design, self.as_ratios = frame, design, as_ratios
        self.clusters = clusters(frame)
        self._origins: dict[tuple[str, ...], Origin] = {}
        self._weights: dict[str, Floats | None] = {}

    def is_factor(self, label: str) -> bool:
        return self.design.variables[label].levels is not None

    def name(self, label: str) -> str:
        """`cyl` for `factor(cyl)`, as long as the levels are its own values."""
        node = self.frame.terms.variables[label]
        if isinstance(node, Call) and node.function in _RECODINGS and isinstance(node.args[0], Name):
            return label if "labels" in node.names else name_text(node.args[0].id)
        return label

    def level(self, label: str, code: int) -> str:
        level = (self.design.variables[label].levels or ())[code]
        return level if isinstance(self.frame.values[label], Logical) else f'"{level}"'

    def at_level(self, label: str, code: int) -> str:
        return f"{self.name(label)} = {self.level(label, code)}"

    def is_trend(self, label: str) -> bool:
        return self.design.variables[label].suffixes[:2] == (".L", ".Q")

    def step(self, atom: Atom) -> Step | None:
        """None if the column cannot change while the model's others stay, or if its change has no plain meaning."""
        label, kind, index = atom
        variable = self.design.variables[label]
        if len(self.clusters[label].labels) > 1 or self.is_trend(label):
            return None
        if kind == INDICATOR:
            return Step(f"{self.at_level(label, index)} rather than {self.level(label, 0)}")
        if kind == CONTRAST:
            weights = self.level_weights(label)
            return None if weights is None else self._contrast_step(label, weights[index + 1])
        if len(variable.suffixes) == 1:
            return self._numeric_step(label)
        if isinstance(self.frame.terms.variables[label], Name):
            return self.unit_step(label + variable.suffixes[index], self.columns(label)[:, index])
        return None

    def columns(self, label: str) -> Floats:
        return _as_columns(self.frame.values[label])

    def atom_values(self, atom: Atom, rows: list[int] | slice) -> Floats:
        label, kind, index = atom
        if kind <= MATRIX_COLUMN:
            return self.columns(label)[rows, index]
        codes, coding = self.frame.values[label].codes[rows], self.design.variables[label].coding  # type: ignore[union-attr]
        return 1.0 * (codes == index) if kind == INDICATOR or coding is None else coding[codes, index]

    def raw(self, cluster: Cluster) -> Floats | None:
        """The one numeric column of the data that the cluster is made from, if there is just one."""
        value = self.frame.raw_value(cluster.columns[0]) if len(cluster.columns) == 1 else None
        return value if isinstance(value, np.ndarray) and np.isfinite(value).all() else None

    def level_weights(self, label: str) -> Floats | None:
        """The weights on the levels' means that give the baseline (row 0) and then each coefficient."""
        if label not in self._weights:
            coding = self.design.variables[label].coding
            assert coding is not None
            full = np.column_stack([np.ones(len(coding)), coding])
            invertible = full.shape[1] == len(full) == np.linalg.matrix_rank(full)
            self._weights[label] = np.linalg.inv(full) if invertible else None
        return self._weights[label]

    def _contrast_step(self, label: str, weights: Floats) -> Step | None:
        tiny = 1e-9 * np.abs(weights).max()
        above, below = np.flatnonzero(weights > tiny), np.flatnonzero(weights < -tiny)
        if np.ptp(weights[above]) > tiny or np.ptp(weights[below]) > tiny:
            return None
        if len(above) == 1 and len(below) == len(weights) - 1 and np.isclose(weights.min(), -1 / len(weights)):
            words = f"{self.at_level(label, above[0])} rather than the unweighted average of all its levels"
            return Step(words)
        first, second = (
            ("the average of " if len(side) > 1 else "") + listed(self.level(label, int(code)) for code in side)
            for side in (above, below)
        )
        return Step(f"{self.name(label)} = {first} rather than {second}", 1 / weights[above].sum())

    def _numeric_step(self, label: str) -> Step:
        node, values = unwrapped(self.frame.terms.variables[label]), self.columns(label)[:, 0]
        if logged := as_logarithm(node):
            if logged.base in (2, 10) and np.ptp(values) >= 1:
                return Step(f"{'twice' if logged.base == 2 else 'ten times'} as high a value of {logged.of}")
            return Step(f"a 1% higher {logged.of}", log(1.01, logged.base))
        line = self._as_line(label)
        if line is None:
            return self.unit_step(label, values)
        name, slope = name_text(self.clusters[label].columns[0]), line[1]
        if "scale" in function_names(node) or "sd" in function_names(node):
            spread = float(np.std(values / slope, ddof=1))
            if np.isclose(spread * slope, 1):
                return Step(f"a {name} one standard deviation ({number(spread, 4)}) higher")
        if slope == 1 and self._clock(name):
            return self.unit_step(name, values)
        return Step(f"a {number(1 / abs(slope), 6)}-unit {'higher' if slope > 0 else 'lower'} {name}")

    def unit_step(self, name: str, values: Floats) -> Step:
        low, high, size = values.min(), values.max(), 1.0
        if clock := self._clock(name):
            period = str(getattr(getattr(self.frame.inputs.lookup(name), "dtype", None), "name", ""))
            unit, seconds = next((x for key, x in _PERIODS.items() if period.startswith(f"period[{key}")), (None, 0))
            unit, seconds = (unit, seconds) if unit else ("day", DAY) if clock.unit == DAY else ("hour", 3600)
            if seconds / clock.unit > high - low and clock.unit != DAY:
                unit, seconds = "second", 1
            return Step(f"a 1-{unit} {'longer' if clock.is_duration else 'later'} {name}", seconds / clock.unit)
        if high - low == 1 and ((values == low) | (values == high)).all():
            return Step(f"{name} = {number(high, 7)} rather than {number(low, 7)}")
        if 0 < high - low < 1:
            size = 10.0 ** floor(log10(high - low))
        elif self.as_ratios and values.std() > 100:
            size = 10.0 ** floor(log10(values.std()))
        return Step(f"a {number(size)}-unit higher {name}", size)

    def _clock(self, name: str) -> Clock | None:
        return self.frame.learned.get(clock_key(Name(name)))

    def value_text(self, name: str, value: float, digits: int) -> str:
        """A value of a column of the data, as a date if it is one."""
        clock = self._clock(name)
        return number(value, digits) if clock is None or clock.is_duration else clock.texts(np.array([value]))[0]

    def _outside(self, name: str, values: Floats, at: float) -> str:
        low, high = values.min(), values.max()
        ends = (self.value_text(name, end, 4 if high - low > 0.01 * abs(high) else 6) for end in (low, high))
        return "" if low <= at <= high else f"{name} runs from {' to '.join(ends)}"

    def _as_line(self, label: str) -> tuple[float, float] | None:
        """If the variable is a column of the data shifted or rescaled: where it is zero, and its slope."""
        node = self.frame.terms.variables[label]
        if isinstance(node, Name) or not set(function_names(node)) <= _RESCALINGS or self.is_factor(label):
            return None
        x, values = self.raw(self.clusters[label]), self.columns(label)[:, 0]
        if x is None or not np.ptp(x) or not np.ptp(values):
            return None
        low, high = x.argmin(), x.argmax()
        slope = (values[high] - values[low]) / (x[high] - x[low])
        straight = np.abs(values - values[low] - slope * (x - x[low])).max() <= 1e-9 * np.ptp(values)
        if not straight or not ((x > x[low]) & (x < x[high])).any():
            return None
        zero = x[low] - values[low] / slope
        return (0.0 if abs(zero) < 1e-9 * np.ptp(x) else float(zero)), float(slope)

    def origin(self, labels: tuple[str, ...]) -> Origin:
        """Where the columns of these variables, all of one cluster, are zero together."""
        if labels not in self._origins:
            alone = len(labels) == 1 and self.is_factor(labels[0])
            self._origins[labels] = self._factor_origin(labels[0]) if alone else self._numeric_origin(labels)
        return self._origins[labels]

    def _factor_origin(self, label: str) -> Origin:
        coding = self.design.variables[label].coding
        if coding is None:
            return Origin(self.at_level(label, 0))
        if len(blank := np.flatnonzero(~coding.any(axis=1))):
            return Origin(self.at_level(label, blank[0]))
        if np.allclose(coding.mean(axis=0), 0):
            return Origin(average=f"the levels of {self.name(label)}")
        return Origin(f"the contrasts of {label} are 0", outside=f"no level of {self.name(label)} has them all 0")

    def _numeric_origin(self, labels: tuple[str, ...]) -> Origin:
        if any(map(self.is_factor, labels)):
            parts = [self.origin((label,)) for label in labels]
            joint = Origin(*(listed(dict.fromkeys(filter(None, texts))) for texts in zip(*parts, strict=True)))
            atoms = [atom for label in labels for atom, _ in self.design.variables[label].atoms(label, True)]
            is_met = not np.any([self.atom_values(atom, slice(None)) for atom in atoms], axis=0).all()
            return joint if is_met or joint.outside else joint._replace(outside="no row has those values together")
        cluster = self.clusters[labels[0]]
        columns, x = np.column_stack([self.columns(label) for label in labels]), self.raw(cluster)
        blank = np.flatnonzero(~columns.any(axis=1))
        if x is not None:
            name = name_text(cluster.columns[0])
            lines = [line[0] for line in map(self._as_line, labels) if line]
            for value in (*lines[:1], 0.0, 1.0, *x[blank[:1]]):
                if self._vanishes(labels, cluster.columns[0], value, columns):
                    at_mean = value != 0 and np.isclose(value, x.mean(), rtol=1e-9, atol=0)
                    place = f"{name} is at its mean ({number(value, 4)})" if at_mean else ""
                    place = place or f"{name} = {self.value_text(name, value, 5)}"
                    return Origin(place, outside=self._outside(name, x, value))
        if columns.shape[1] == 1 and labels[0][:5] != "poly(":
            return Origin(f"{labels[0]} = 0", outside=self._outside(labels[0], columns[:, 0], 0))
        if (np.abs(columns.mean(axis=0)) <= 1e-9 * np.abs(columns).max(axis=0)).all():
            return Origin(average=f"the fitted rows' {listed(map(name_text, cluster.columns))}")
        outside = "" if len(blank) else f"no row has {listed(labels)} all 0"
        return Origin(f"the columns of {listed(labels)} are all 0", outside=outside)

    def _vanishes(self, labels: tuple[str, ...], name: str, value: float, columns: Floats) -> bool:
        inputs = self.frame.inputs

        def lookup(wanted: str) -> Any:
            return np.full(2, value) if wanted == name else inputs.lookup(wanted)

        env = Environment(lookup, self.frame.learned, True, inputs.functions)
        try:
            with quietly():
                found = [_as_columns(evaluate(self.frame.terms.variables[label], env))[0] for label in labels]
        except PyregError:
            return False
        return bool((np.abs(np.concatenate(found)) <= 1e-10 * np.abs(columns).mean(axis=0)).all())


def _as_columns(value: Value) -> Floats:
    return value.values if isinstance(value, Matrix) else np.asarray(value)[:, None]
