"""Stepwise selection as in MASS, which differs from `step` in its table of steps and in re-estimating theta."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from pyreg.base.arguments import checked
from pyreg.design.coding import Design
from pyreg.design.frame import Frame
from pyreg.fit.submodels.linear import Columns, Score, Submodels
from pyreg.inference.stepwise.search import F, StepPath, plan_search, select_stepwise
from pyreg.models.glm_nb import NegativeBinomialFit
from pyreg.numerics.irls import Iterate
from pyreg.numerics.negative_binomial import Counts, alternate
from pyreg.report.layout import Cells
from pyreg.report.markup import Part

__all__ = ["stepAIC"]


@checked
def stepAIC(
    object: F,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: bool | int = 1,
    *,
    steps: int = 1000,
    k: float = 2,
) -> F:
    """The search of `step`, with the same arguments. The result's `.anova` also names the first and last models.

    For `glm_nb`, every candidate gets its own theta.

    >>> best = stepAIC(lm("mpg ~ wt + drat + hp", data("mtcars")), trace=False)
    >>> best.anova["Step"].tolist()
    ['', '- drat']
    """
    search = replace(plan_search(object, scope, scale, direction, trace, steps, k), as_mass=True)
    start: Any = copy(object)
    if isinstance(start, NegativeBinomialFit):
        start.__class__ = _SearchedWithTheta
    chosen: Any = select_stepwise(start, search)
    chosen.__class__ = type(object)
    path = ModelPath(chosen.anova)
    path["Df"] = path["Df"].abs()
    path.analyse = partial(type(chosen).anova, chosen)
    path.heading = (
        "Stepwise Model Path \nAnalysis of Deviance Table\n\n"
        f"Initial Model:\n{object.formula}\n\nFinal Model:\n{chosen.formula}\n\n"
    )
    chosen.anova = path
    return cast("F", chosen)


class _SearchedWithTheta(NegativeBinomialFit):
    def submodels(self, frame: Frame, design: Design) -> Submodels:
        return _ThetaSubmodels(super().submodels(frame, design))


class _ThetaSubmodels(Submodels):
    def __init__(self, fixed: Any) -> None:
        self.fixed, self.rows = fixed, fixed.rows
        self.counts = Counts(fixed.source.outcome.y, fixed.source.outcome.weights)

    def score(self, columns: Columns) -> Score:
        source = self.fixed.source.select(np.asarray(columns, dtype=int))
        found = alternate(source, self.counts, Iterate(self.fixed.family), self.fixed.control)
        return Score(found.estimate.deviance, found.estimate.solution.rank, -2 * found.log_likelihood)


class ModelPath(StepPath):
    """The steps beneath a heading, with blanks for what the first model lacks."""

    _metadata = [*StepPath._metadata, "heading"]  # noqa: RUF012
    heading = ""

    def cells(self) -> Cells:
        cells = super().cells()
        cells.columns = [["" if text.strip() == "NA" else text for text in column] for column in cells.columns]
        return cells

    def lines(self) -> list[str]:
        return [*self.heading.split("\n"), *self.cells().lines()]

    def parts(self) -> Sequence[Part]:
        return [self.heading, self.cells()]
