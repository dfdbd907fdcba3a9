"""The least-squares problem of a numeric response."""

from functools import partial

from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.design.coding import Design
from pyreg.design.encoding import centre_of, typical_rows
from pyreg.design.frame import Frame
from pyreg.design.sources import FrameSource, Outcome, matrix_of, open_source
from pyreg.design.spoilt import refuse_spoilt_numbers
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import Solution, Triangle, least_squares
from pyreg.values.convert import as_numbers
from pyreg.values.kinds import Factor, Matrix, Text

_SAMPLED_ROWS = 512


def linear_source(frame: Frame, design: Design) -> FrameSource:
    return open_source(frame, design, _linear_outcome)


def _linear_outcome(frame: Frame) -> Outcome:
    return Outcome(numeric_response(frame), frame.weights, frame.offset)


def numeric_response(frame: Frame) -> Floats:
    response, label = frame.response, frame.terms.response
    if isinstance(response, Factor | Text):
        refuse_spoilt_numbers(response.levels, str(label))
        advice = "glm(..., family=binomial)" if len(response.levels) <= 2 else "multinom(), polr() or a binomial glm()"
        raise DataError(f"the response {label!r} is a factor or text, not numbers; use {advice}")
    if isinstance(response, Matrix) and response.values.shape[1] > 1:
        raise DataError(f"the response {label!r} has {response.values.shape[1]} columns, but this model takes one")
    return as_numbers(response, f"the response {label!r}")


def predictions(frame: Frame, design: Design, coefficients: Floats) -> Floats:
    """The linear predictor with its offset, missing where a predictor is."""
    values = matrix_of(frame, design) @ coefficients
    if frame.incomplete is not None:
        values[frame.incomplete] = float("nan")
    return values if frame.offset is None else values + frame.offset


def factorise(source: FrameSource, tolerance: float) -> tuple[Triangle, Solution, float]:
    """The factor and solution for the response less its offset and, given an intercept, less the centre returned."""
    centre = response_centre(source)
    return *least_squares(source, partial(_centred_problem, centre), tolerance), centre


def response_centre(source: FrameSource) -> float:
    """A number near the weighted mean of the response less its offset, if an intercept can absorb it."""
    if not source.design.intercept:
        return 0.0
    y, weights, offset, *_ = source.outcome.parts
    rows = typical_rows(len(y), weights, _SAMPLED_ROWS)
    return float(
        centre_of(y[rows] if offset is None else y[rows] - offset[rows], None if weights is None else weights[rows])
    )


def _centred_problem(centre: float, block: Block) -> tuple[Floats, Floats | None]:
    return (block.y if block.offset is None else block.y - block.offset) - centre, block.weights
