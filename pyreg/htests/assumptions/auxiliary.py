"""The least-squares problems on which tests of a linear model's assumptions rest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, FitError
from pyreg.design.coding import build_design
from pyreg.design.frame import build_frame
from pyreg.design.sources import FrameSource, Outcome
from pyreg.design.tables import as_table, row_count
from pyreg.fit.linear import factorise
from pyreg.fit.predictors import Predictor
from pyreg.fit.regression import HasInfluence, HasSumsOfSquares
from pyreg.fit.variables import one_sided
from pyreg.inference.requirements import need_influence
from pyreg.language.terms import Formula, read_formula
from pyreg.models.lm.fit import lm
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.least_squares import Solution, least_squares
from pyreg.numerics.threads import one_blas_thread

T = TypeVar("T")

_TOLERANCE = 1e-7
_UNTHREADED_CELLS = 8000


@dataclass
class LeastSquares:
    """A regression on the columns of `source`, whose outcome it has."""

    source: FrameSource
    solution: Solution
    predictor: Predictor

    @classmethod
    def of(cls, source: FrameSource, y: Floats, weights: Floats | None = None) -> "LeastSquares":
        source = source.with_outcome(y=y, weights=weights, offset=None)
        with _steady_blas(source):
            _, solution, centre = factorise(source, _TOLERANCE)
        return cls(source, solution, Predictor(solution.coefficients, centre))

    def residuals(self) -> Floats:
        return self.source.collect(self.predictor.response_residuals)

    @property
    def weights(self) -> Floats | None:
        return self.source.outcome.weights

    @property
    def counted(self) -> Integers | slice:
        """The rows whose weight is not zero."""
        return slice(None) if self.weights is None else np.flatnonzero(self.weights)

    def pearson_residuals(self) -> Floats:
        """The residuals times the roots of the weights, which gives them one variance if the model is right."""
        return self.source.collect(self.predictor.pearson_residuals)

    def fitted(self) -> Floats:
        return self.source.collect(self.predictor.eta)


def is_formula(model: Any) -> bool:
    return isinstance(model, str | Formula) or type(model).__module__.startswith("formulaic")


def tested_fit(model: Any, function: str, data: Any = None, **arguments: Any) -> HasInfluence:
    """`model` if it is a fit; the linear model, if it is a formula. It must leave residuals to test."""
    if is_formula(model):
        model = lm(model, data, **arguments)
    elif given := [name for name, value in arguments.items() if value is not None]:
        raise ArgumentError(f"{given[0]}= goes with a formula; a fit already has its own")
    return need_influence(model, function, 1)


def model_text(model: Any, function: str) -> str:
    """What the `data:` line of a test calls its first argument."""
    if is_formula(model):
        return " ".join(str(read_formula(model)).split())
    return argument_texts(function, {"formula": model})["formula"]


def refuse_unused_data(model: Any, data: Any, *users: Any) -> None:
    """Beside a fit, `data` serves only to look up the variables of the formulas in `users`."""
    if data is not None and not any(map(is_formula, (model, *users))):
        raise ArgumentError("data= goes with a formula; a fit already has its own")


def as_least_squares(fit: HasInfluence, function: str) -> LeastSquares:
    """The fit as a weighted regression of the response less any offset. Other models' residuals obey other laws."""
    outcome, family = fit.source.outcome, fit.family
    if not isinstance(fit, HasSumsOfSquares) and (
        not family or (family.family, family.link) != ("gaussian", "identity")
    ):
        kind = f" in the {family.family} family with the {family.link} link" if family else ""
        raise fit.lacks(f"least-squares residuals{kind}, which {function}() needs; see check(fit), or fit it with lm()")
    if isinstance(fit, HasSumsOfSquares) and outcome.offset is None:
        return LeastSquares(fit.source, fit.solution, fit.predictor)
    y = outcome.y if outcome.offset is None else outcome.y - outcome.offset
    return LeastSquares.of(fit.source, y, outcome.weights)


def refuse_perfect_fit(model: LeastSquares | HasSumsOfSquares, function: str) -> None:
    """Residuals that are only rounding errors would be tested as if they were data."""
    solution = model.solution
    size = solution.effects @ solution.effects + model.source.rows * model.predictor.centre**2
    if solution.rss <= 1e-28 * size:
        raise FitError(f"the model fits the data exactly, so {function}() has no residuals to test")


def other_columns(fit: HasInfluence, formula: str | Formula, argument: str, data: Any = None) -> FrameSource:
    """The model matrix of another formula on the fit's rows. Its variables are in `data`, else in the fit's."""
    frame, right = fit.frame, one_sided(formula)
    # With the response on the left, a dot stands for all the other columns.
    whole = Formula(fit.formula.lhs if data is None else None, right.rhs)
    inputs = replace(frame.inputs, formula=whole, subset=None, weights=None, offset=None, contrasts={}, required=())
    inputs = replace(inputs, table=inputs.table if data is None else as_table(data), na_action="na.omit").capturing()
    frame.check_order(data, "data=")
    if frame.positions is not None and (data is None or row_count(data) != frame.rows):
        if data is not None and row_count(data) not in (None, frame.data_rows):
            raise DataError(f"data= has {row_count(data)} rows, but the fit's data have {frame.data_rows}")
        inputs = inputs.take(frame.positions, frame.data_rows)
    other = build_frame(inputs)
    if other.rows != frame.rows:
        raise DataError(f"the variables of {argument}= are known on {other.rows} rows, but the fit uses {frame.rows}")
    return FrameSource(other, build_design(other), Outcome())


def with_added_columns(source: FrameSource, added: Floats, y: Floats, weights: Floats | None = None) -> Solution:
    """The regression of `y` on the columns of `source` and then on each row of `added`."""
    carrier = source.with_outcome(y=np.vstack([added, y]).T, weights=weights, offset=None)
    with _steady_blas(source):
        return least_squares(_Widened(carrier, len(added)), _own_outcome, _TOLERANCE)[1]


class _Widened(Source):
    """A source with more columns, which travel to its blocks in front of the response."""

    def __init__(self, carrier: Source, count: int) -> None:
        self.carrier, self.count = carrier, count
        self.rows, self.shift = carrier.rows, np.append(carrier.shift, np.zeros(count))

    def map(self, function: Callable[[Block], T]) -> Iterator[T]:
        return self.carrier.map(partial(_on_widened, function, self.count))

    def densified(self, shifted: bool = True) -> Source:
        return _Widened(self.carrier.densified(shifted), self.count)

    def select(self, columns: Integers) -> Source:
        raise NotImplementedError("an auxiliary regression uses all its columns")


def _on_widened(function: Callable[[Block], T], count: int, block: Block) -> T:
    width, columns = block.width + count, block.dense_columns
    if columns is not None:
        columns = np.append(columns, np.arange(block.width, width))
    dense = np.vstack([block.dense[:-1], block.y.T])
    return function(Block(width, dense, columns, block.cells, False, block.y[:, -1], block.weights))


def _own_outcome(block: Block) -> tuple[Floats, Floats | None]:
    return block.y, block.weights


def _steady_blas(source: Source) -> Any:
    return one_blas_thread(source.rows * source.width > _UNTHREADED_CELLS)
