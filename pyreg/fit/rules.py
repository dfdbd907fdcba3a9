"""How a fit predicts, said in numbers and R expressions alone, so that it can be stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import DataError, DataWarning, warn
from pyreg.design.coding import Design
from pyreg.design.frame import OFFSET, Frame
from pyreg.design.sources import FrameSource, Outcome
from pyreg.numerics.blocks import Block
from pyreg.numerics.links import LINKS, Link
from pyreg.values.convert import as_factor, as_numbers, strings_of, take


@dataclass(frozen=True)
class GroupKeys:
    """Groups of rows. Each has a key: its levels of the variables `labels`, joined by the `separator`.

    A row of no known group is an "error", is "missing" with a warning, or is "typical", with no effect.
    """

    name: str
    labels: Sequence[str]
    keys: Sequence[str]
    separator: str
    unseen: str

    @classmethod
    def of(cls, name: str, frame: Frame, labels: Sequence[str], codes: Integers) -> "GroupKeys":
        """Those that the `codes` of the frame's rows number."""
        keys = cls(name, labels, (), ", ", "error")
        return replace(keys, keys=keys._spelt(frame, np.unique(codes, return_index=True)[1]))

    def _spelt(self, frame: Frame, rows: Integers) -> list[Any]:
        texts = [strings_of(as_factor(take(frame.values[label], rows))) for label in self.labels]
        return [None if None in parts else self.separator.join(parts) for parts in zip(*texts, strict=True)]

    def codes_on(self, frame: Frame) -> Integers:
        """Each row's place among the `keys`, or -1."""
        levels = np.column_stack([as_factor(frame.values[label]).codes for label in self.labels])
        _, examples, cells = np.unique(levels, axis=0, return_index=True, return_inverse=True)
        keys = self._spelt(frame, examples)
        places = pd.Index(self.keys, dtype=object).get_indexer(pd.Index(keys, dtype=object))
        codes = places[cells.ravel()]
        new = [key for key, place in zip(keys, places, strict=True) if place < 0 and key is not None]
        if new and self.unseen == "error":
            raise DataError(f"{self.name!r} has the new levels {quoted(new)} in newdata")
        if self.unseen == "missing" and (count := np.count_nonzero(codes < 0)):
            warn(f"the fit has no effect of {self.name!r} for {count} new row(s), which get NaN", DataWarning)
        return codes


@dataclass(frozen=True)
class Linear:
    """A linear predictor: the columns of `design` less `shift`, times `coefficients`, plus `constant` and `offsets`.

    `coefficients` may have several columns, and NaN counts as zero. `offsets` are labels of variables; by default,
    all the fit's. `root` times its own transpose is the covariance of the coefficients.

    With `groups`, each has its own column of coefficients, or else its own row of `centres` to take from the columns.
    `is_random` effects are those that `re_form=` can leave out.
    """

    design: Design
    coefficients: Floats
    constant: Any = 0.0
    offsets: Sequence[str] | None = None
    shift: Floats | None = None
    root: Floats | None = None
    groups: GroupKeys | None = None
    centres: Floats | None = None
    is_random: bool = False

    def _collect(self, frame: Frame, function: Any) -> Floats:
        shift = np.zeros(len(self.design.names)) if self.shift is None else self.shift
        values = np.array(FrameSource(frame, self.design, Outcome(), shift).collect(function))
        if frame.incomplete is not None:
            values[frame.incomplete] = np.nan
        return values

    def _products(self, frame: Frame, coefficients: Floats) -> Floats:
        if self.groups is None:
            return self._collect(frame, partial(_times, coefficients))
        codes = self.groups.codes_on(frame)
        if self.centres is None:
            columns = self._collect(frame, partial(_times, np.eye(len(coefficients))))
            eta = np.einsum("na,an->n", columns, coefficients[:, codes])
        else:
            eta = self._collect(frame, partial(_times, coefficients)) - (self.centres @ coefficients)[codes]
        return np.where(codes < 0, 0.0 if self.groups.unseen == "typical" else np.nan, eta)

    def values(self, frame: Frame) -> Floats:
        eta = self._products(frame, np.nan_to_num(self.coefficients)) + self.constant
        for label in (*frame.terms.offsets, OFFSET) if self.offsets is None else self.offsets:
            if label in frame.values:
                eta = (eta.T + as_numbers(frame.values[label], label)).T
        return eta

    def variances(self, frame: Frame) -> Floats:
        return self._collect(frame, partial(_squared_norms, self.root))


def group_effects(groups: GroupKeys, effects: Floats) -> Linear:
    """One number for each group."""
    return Linear(Design({}, (), True, 0), effects[None], offsets=(), groups=groups)


def link_name(link: Link | None) -> str | float:
    """A power's name is rounded, so its exponent is read off the function."""
    if link is None:
        return "identity"
    return link.name if link.name in LINKS else float(np.log2(link.function(np.array([2.0])))[0])


def places_of(estimates: Floats) -> Integers:
    """Where each estimate lies among those that are not aliased; -1 for the others."""
    kept = ~np.isnan(estimates)
    return np.where(kept, np.cumsum(kept) - 1, -1)


def _times(coefficients: Floats, block: Block) -> Floats:
    return block.times(coefficients)


def _squared_norms(root: Any, block: Block) -> Floats:
    return block.squared_norms(root, False)


@dataclass(frozen=True)
class Tuning:
    """The columns of coefficients belong to these `values` of an `argument` of predict, such as glmnet's `s`.

    Some values are `named`, and one of those may be the `default`. With `between`, others are interpolated.
    Without a default there is a column for each value, and scores are those of the `expected` one.
    """

    argument: str
    values: Floats
    named: Mapping[str, float] = field(default_factory=dict)
    default: str | None = None
    between: bool = False
    expected: float | None = None


@dataclass(frozen=True)
class Rule:
    """What a model's `stored_rule()` returns. The sum of the `predictors` becomes a prediction by the `form`:

    - "link": through the inverse of `link`, a name or a power;
    - "logits": as the log odds of each class but the first;
    - "cuts": as a latent score, with the distribution `link`, among the `parameters["cuts"]`;
    - "expression": not at all; the prediction is `expressions["response"]`;
    - "discriminant": "eta" has the log weight of each class, and "scores" the `columns`;
    - "none": the fit has no predictions.

    Each of the `expressions` is a `type=` of predict. It is R code in the names of the predictors, the `parameters`
    and the data's columns, and keeps what it `learned`. A fit from a matrix gives some of its `rows` to test on.

    `places` say where the numbers of each predictor or parameter lie among the fit's `parameters`, for the errors
    of expressions. `across` gives a type an argument, and its default values, with a column for each. `picks` are
    arguments that stand for one of some predictors, by default the first. `frame` has all the variables, if the
    fit's own does not.
    """

    predictors: Mapping[str, Linear] = field(default_factory=dict)
    form: str = "link"
    link: str | float = "identity"
    expressions: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Floats] = field(default_factory=dict)
    learned: Mapping[str, Any] = field(default_factory=dict)
    columns: Sequence[str] | None = None
    tuning: Tuning | None = None
    places: Mapping[str, Integers] = field(default_factory=dict)
    across: Mapping[str, tuple[str, Floats]] = field(default_factory=dict)
    picks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    rows: Any = None
    frame: Frame | None = None
