"""Stepwise selection as in MASS, which differs from `step` in its table of steps and in re-estimating theta."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from pyreg.base.arguments import checked
from pyreg.inference.stepwise.search import F, StepPath, plan_search, select_stepwise
from pyreg.report.layout import Cells
from pyreg.report.markup import Part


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
    chosen: Any = select_stepwise(object, search)
    path = ModelPath(chosen.anova)
    path["Df"] = path["Df"].abs()
    path.analyse = chosen.anova.analyse
    path.heading = (
        "Stepwise Model Path \nAnalysis of Deviance Table\n\n"
        f"Initial Model:\n{object.formula}\n\nFinal Model:\n{chosen.formula}\n\n"
    )
    chosen.anova = path
    return cast("F", chosen)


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
