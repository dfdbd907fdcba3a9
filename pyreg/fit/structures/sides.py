"""The capability of a model with several linear predictors that are fitted together."""

from collections.abc import Sequence
from typing import NamedTuple

from pyreg.design.coding import Design
from pyreg.design.frame import Frame
from pyreg.fit.capabilities import HasCurve
from pyreg.numerics.links import Link


class Side(NamedTuple):
    """One linear predictor, whose coefficients are at `span`; `frame` has its own terms and offset.

    Through the `link`, it gives the probability of an event if `is_chance`, and otherwise a mean; `subject` names that.
    """

    frame: Frame
    design: Design
    span: slice
    link: Link
    subject: str
    is_chance: bool


class HasSides(HasCurve):
    """Has `sides`, whose names begin those of their coefficients."""

    gives = "several linear predictors"
    plumbing = "sides runaway_sides"
    sides: dict[str, Side]
    # Those whose likelihood is highest at infinite coefficients.
    runaway_sides: Sequence[str] = ()
