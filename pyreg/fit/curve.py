"""What nls and loess share: a fitted curve, with no model matrix behind it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import UnsupportedError
from pyreg.design.coding import Design, Variable
from pyreg.design.frame import Frame
from pyreg.fit.model import FormulaModel
from pyreg.plots.style import ACCENT, finish, guide_line, new_axes, scatter, set_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class CurveDesign(Design):
    """Each variable's kind and levels, to which new data must conform; there are no columns."""

    def __init__(self, variables: dict[str, Variable], function: str) -> None:
        self.variables, self.coded, self.intercept, self._function = variables, (), False, function

    def _refuse(self) -> Any:
        raise UnsupportedError(f"a fit from {self._function}() does not have a model matrix, or terms to add and drop")

    columns = names = spans = property(_refuse)


class CurveModel(FormulaModel):
    """A subclass sets `_y` and `_fitted`, and gives `curve_on`."""

    plumbing = "curve_on"
    _y: Floats
    _fitted: Floats

    def curve_on(self, frame: Frame) -> Floats:
        """The curve on a frame of new data."""
        raise NotImplementedError

    def expected(self, newdata: Any = None) -> Floats:
        frame = self.frame_on(newdata)
        return self._fitted.copy() if frame is self.frame else self.curve_on(frame)

    def plot(
        self, *, main: str | None = None, xlab: str | None = None, ylab: str | None = None, ax: "Axes | None" = None
    ) -> "Figure":
        """The data and the curve; or, with several predictors, residuals against fitted values. See `plot_fit` too."""
        ax, ranges = new_axes(ax), self.frame.ranges
        if len(ranges) == len(self.design.variables) == 1:
            ((name, ends),) = ranges.items()
            across = np.linspace(*ends, 200)
            scatter(ax, np.asarray(self.frame.raw_value(name)), self._y)
            ax.plot(across, self.expected({name: across}), color=ACCENT, linewidth=1.5, gid="curve")
            set_labels(ax, main, xlab or name, ylab or self.terms.response)
        else:
            scatter(ax, self._fitted, self._y - self._fitted)
            guide_line(ax, h=0)
            set_labels(ax, main, xlab or "Fitted values", ylab or "Residuals")
        return finish(ax)
