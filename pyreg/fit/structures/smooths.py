"""The capability of a linear predictor that has penalised curves among its terms."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyreg.base.arrays import Floats
from pyreg.design.coding import Design
from pyreg.fit.capabilities import HasLinearPredictor
from pyreg.numerics.families import Family


class SmoothTerm(NamedTuple):
    """`variables` are labels in the frame. A random effect shrinks levels and is no curve."""

    label: str
    variables: tuple[str, ...]
    edf: float
    is_random: bool
    by: str | None
    columns: range
    # Its columns at some values of its variables, before they are multiplied by `by`.
    basis: Callable[[Sequence[Floats]], Floats]


class HasSmooths(HasLinearPredictor):
    """Its first columns are those of the `parametric` design; the rest belong to `smooth_terms`."""

    gives = "smooth terms"
    plumbing = "parametric smooth_terms"
    parametric: Design
    family: Family

    def smooth_terms(self) -> Sequence[SmoothTerm]:
        raise NotImplementedError
