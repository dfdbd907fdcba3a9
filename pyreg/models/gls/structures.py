"""Correlation structures and variance functions. On a frame, each turns rows into ones with independent errors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError
from pyreg.design.frame import Frame, evaluate_on_rows
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Constant, Node, variable_names
from pyreg.language.terms import read_formula
from pyreg.values.convert import as_factor, as_numbers, is_missing


class Bound(NamedTuple):
    """`whiten(free, rows)` gives the new rows and half the log determinant; `shown(free)`, the named parameters."""

    start: Floats
    whiten: Callable[[Floats, Floats], tuple[Floats, float]]
    shown: Callable[[Floats], dict[str, float]]


@dataclass(frozen=True, repr=False)
class Structure:
    """What `corAR1` and its kin return."""

    title: str
    form: Node
    binder: Callable[["Structure", Frame], Bound]

    def __repr__(self) -> str:
        return f"{self.title}\n Formula: ~{deparse(self.form)} "

    @property
    def sides(self) -> tuple[Node, Node | None]:
        form = self.form
        return (form.args[0], form.args[1]) if isinstance(form, Call) and form.function == "|" else (form, None)

    def covariate(self, frame: Frame) -> Floats | None:
        node = self.sides[0]
        return None if isinstance(node, Constant) else as_numbers(_value(frame, node), deparse(node))

    def groups(self, frame: Frame) -> tuple[Integers, list[str]]:
        """Numbered in the order in which they first appear."""
        node = self.sides[1]
        if node is None:
            return np.zeros(frame.rows, dtype=int), [""]
        nodes = node.args if isinstance(node, Call) and node.function in ("/", "*") else (node,)
        factors = [as_factor(_value(frame, each)) for each in nodes]
        cells = np.ravel_multi_index([f.codes for f in factors], [len(f.levels) for f in factors])
        _, first, codes = np.unique(cells, return_index=True, return_inverse=True)
        names = ["*".join(f.levels[f.codes[row]] for f in factors) for row in np.sort(first)]
        return np.argsort(np.argsort(first))[codes], names


def _value(frame: Frame, node: Node) -> Any:
    value = evaluate_on_rows(frame, node, deparse(node))
    frame.refuse(is_missing(value), f"{deparse(node)!r} has missing values")
    return value


def _autoregressive(structure: Structure, frame: Frame) -> Bound:
    codes, times = structure.groups(frame)[0], structure.covariate(frame)
    order = np.argsort(codes, kind="stable") if times is None else np.lexsort((times, codes))
    follows = np.diff(codes[order]) == 0
    later, earlier = order[1:][follows], order[:-1][follows]
    gaps = np.ones(len(later)) if times is None else times[later] - times[earlier]
    if not len(gaps) or (gaps % 1).any() or not gaps.all():
        raise DataError("corAR1 needs groups of several rows, whose times are distinct whole numbers")

    def whiten(free: Floats, rows: Floats) -> tuple[Floats, float]:
        lagged = np.tanh(free[0]) ** gaps
        sizes, new = np.sqrt(1 - lagged**2), rows.copy()
        new[later] = (rows[later] - lagged[:, None] * rows[earlier]) / sizes[:, None]
        return new, np.log(sizes).sum()

    odd = (gaps % 2).any()
    return Bound(np.array([0.8]), whiten, lambda free: {"Phi": np.tanh(free[0] if odd else abs(free[0]))})


def _compound(structure: Structure, frame: Frame) -> Bound:
    codes = structure.groups(frame)[0]
    counts = np.bincount(codes)
    if len(counts) < 2 or counts.max() < 2:
        raise DataError('corCompSymm needs several groups, some of several rows, as in form="~ 1 | Subject"')
    least = -1 / (counts.max() - 1)

    def rho(free: Floats) -> float:
        return least + (1 - least) * expit(free[0])

    def whiten(free: Floats, rows: Floats) -> tuple[Floats, float]:
        within, between = 1 - rho(free), 1 + (counts - 1) * rho(free)
        means = (np.array([np.bincount(codes, column) for column in rows.T]) / counts).T[codes]
        half = ((len(rows) - len(counts)) * np.log(within) + np.log(between).sum()) / 2
        return (rows - means) / np.sqrt(within) + means / np.sqrt(between)[codes, None], half

    return Bound(np.zeros(1), whiten, lambda free: {"Rho": rho(free)})


def _scaled(logs: Floats, rows: Floats) -> tuple[Floats, float]:
    return rows * np.exp(-logs)[:, None], logs.sum()


def _by_stratum(structure: Structure, frame: Frame) -> Bound:
    codes, names = structure.groups(frame)
    if len(names) < 2:
        raise DataError('varIdent needs two or more groups, as in form="~ 1 | Sex"')
    return Bound(
        np.zeros(len(names) - 1),
        lambda free, rows: _scaled(np.append(0, free)[codes], rows),
        lambda free: dict(zip(names, np.exp(np.append(0, free)), strict=True)),
    )


def _power(structure: Structure, frame: Frame) -> Bound:
    (codes, names), values = structure.groups(frame), structure.covariate(frame)
    if values is None or not values.all():
        raise DataError("varPower needs a covariate that is never zero")
    logs, names = np.log(np.abs(values)), names if len(names) > 1 else ["power"]
    return Bound(
        np.zeros(len(names)),
        lambda free, rows: _scaled(free[codes] * logs, rows),
        lambda free: dict(zip(names, free, strict=True)),
    )


@checked
def corAR1(*, form: Any = "~ 1") -> Structure:
    """Errors that follow a first-order autoregression, in row order or along t in `"~ t | group"`.

    >>> corAR1(form="~ 1 | Mare").title
    'Correlation Structure: AR(1)'
    """
    return Structure("Correlation Structure: AR(1)", read_formula(form).rhs, _autoregressive)


@checked
def corCompSymm(*, form: Any = "~ 1") -> Structure:
    """One correlation between any two errors of a group.

    >>> corCompSymm(form="~ 1 | Subject").title
    'Correlation Structure: Compound symmetry'
    """
    return Structure("Correlation Structure: Compound symmetry", read_formula(form).rhs, _compound)


@checked
def varIdent(*, form: Any = "~ 1") -> Structure:
    """A standard deviation for each group.

    >>> gls("distance ~ age", data("Orthodont"), weights=varIdent(form="~ 1 | Sex")).logLik().df
    4
    """
    title = "Variance function:\n Structure: Different standard deviations per stratum"
    return Structure(title, read_formula(form).rhs, _by_stratum)


@checked
def varPower(*, form: Any = "~ fitted(.)") -> Structure:
    """A standard deviation that is a power of a covariate, which must be named.

    >>> gls("dist ~ speed", data("cars"), weights=varPower(form="~ speed")).logLik().df
    4
    """
    if "." in variable_names(node := read_formula(form).rhs):
        raise ArgumentError('varPower() takes a covariate of the data, as in form="~ x", and not the fitted values')
    return Structure("Variance function:\n Structure: Power of variance covariate", node, _power)
