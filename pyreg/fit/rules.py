"""How a fit predicts, said in numbers and R expressions alone, so that it can be stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.design.coding import Design
from pyreg.design.frame import OFFSET, Frame
from pyreg.design.sources import FrameSource, Outcome
from pyreg.numerics.blocks import Block
from pyreg.values.convert import as_numbers


@dataclass(frozen=True)
class Linear:
    """A linear predictor: the columns of `design` less `shift`, times `coefficients`, plus `constant` and `offsets`.

    `coefficients` may have several columns, and NaN counts as zero. `offsets` are labels of variables; by default,
    all the fit's. `root` times its own transpose is the covariance of the coefficients.
    """

    design: Design
    coefficients: Floats
    constant: Any = 0.0
    offsets: Sequence[str] | None = None
    shift: Floats | None = None
    root: Floats | None = None

    def _collect(self, frame: Frame, function: Any) -> Floats:
        shift = np.zeros(len(self.design.names)) if self.shift is None else self.shift
        values = np.array(FrameSource(frame, self.design, Outcome(), shift).collect(function))
        if frame.incomplete is not None:
            values[frame.incomplete] = np.nan
        return values

    def values(self, frame: Frame) -> Floats:
        eta = self._collect(frame, partial(_times, np.nan_to_num(self.coefficients))) + self.constant
        for label in (*frame.terms.offsets, OFFSET) if self.offsets is None else self.offsets:
            if label in frame.values:
                eta = (eta.T + as_numbers(frame.values[label], label)).T
        return eta

    def variances(self, frame: Frame) -> Floats:
        return self._collect(frame, partial(_squared_norms, self.root))


def _times(coefficients: Floats, block: Block) -> Floats:
    return block.times(coefficients)


def _squared_norms(root: Any, block: Block) -> Floats:
    return block.squared_norms(root, False)


@dataclass(frozen=True)
class Tuning:
    """The columns of coefficients belong to these `values` of an `argument` of predict, such as glmnet's `s`.

    Some values are `named`, and one of those may be the `default`. With `between`, others are interpolated.
    """

    argument: str
    values: Floats
    named: Mapping[str, float] = field(default_factory=dict)
    default: str | None = None
    between: bool = False


@dataclass(frozen=True)
class Rule:
    """What a model's `stored_rule()` returns. The sum of the `predictors` becomes a prediction by the `form`:

    - "link": through the inverse of `link`, a name or a power;
    - "logits": as the log odds of each class but the first;
    - "cuts": as a latent score, with the distribution `link`, among the `parameters["cuts"]`;
    - "expression": not at all; the prediction is `expressions["response"]`.

    Each of the `expressions` is a `type=` of predict. It is R code in the names of the predictors, the `parameters`
    and the data's columns, and keeps what it `learned`. A fit from a matrix gives some of its `rows` to test on.
    """

    predictors: Mapping[str, Linear] = field(default_factory=dict)
    form: str = "link"
    link: str | float = "identity"
    expressions: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Floats] = field(default_factory=dict)
    learned: Mapping[str, Any] = field(default_factory=dict)
    columns: Sequence[str] | None = None
    tuning: Tuning | None = None
    rows: Any = None
