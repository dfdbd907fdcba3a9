"""An empirical ROC curve and its area, printed as the pROC package prints them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pyreg.base.arguments import check_positive, checked
from pyreg.base.arrays import Floats, Integers
from pyreg.fit.call import CallLine
from pyreg.numerics.ranks import share_below
from pyreg.plots import style
from pyreg.plots.panels.classifiers import draw_roc, roc_axes
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.numbers import format_number, signif
from pyreg.report.settings import shown_digits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def area_text(area: float, percent: bool) -> str:
    return format_number(signif(float(area), shown_digits(3))) + "%" * percent


class Auc(Report, float):
    """A number that prints as pROC prints an area. `roc` is its curve."""

    roc: Roc
    title: str

    @classmethod
    def of(cls, area: float, curve: Roc, title: str = "Area under the curve") -> Self:
        number = cls(area)
        number.roc, number.title = curve, title
        return number

    def lines(self) -> list[str]:
        return [f"{self.title}: {area_text(self, self.roc.percent)}"]

    def __format__(self, specification: str) -> str:
        return format(float(self), specification)


@dataclass(repr=False, eq=False)
class Roc(Report):
    """`outcomes` codes each row as 0 (control), 1 (case) or -1 (neither), and `predictor` is NaN where missing."""

    outcomes: Integers
    predictor: Floats
    controls: Floats
    cases: Floats
    levels: tuple[str, str]
    direction: str
    percent: bool
    call: CallLine
    names: tuple[str, str] | None  # of the response and the predictor; None if the two groups were given apart
    ci: Any = None

    @property
    def whole(self) -> float:
        """What stands for all of a group: 1, or 100 percent."""
        return 100.0 if self.percent else 1.0

    @cached_property
    def auc(self) -> Auc:
        """The area under the curve: the chance that a case outranks a control, with ties counting half."""
        controls, cases = self.ranked
        return Auc.of(self.whole * share_below(controls, cases).mean(), self)

    @property
    def thresholds(self) -> Floats:
        """The midpoints between the predictor's values, between the two infinities."""
        return (self._cuts * self.sign).view(RVector)

    @cached_property
    def sensitivities(self) -> Floats:
        """The share of cases called positive at each threshold."""
        return self.rates_at(self.thresholds)[1].view(RVector)

    @cached_property
    def specificities(self) -> Floats:
        """The share of controls called negative at each threshold."""
        return self.rates_at(self.thresholds)[0].view(RVector)

    @property
    def sign(self) -> float:
        """What the predictor is multiplied by to make cases the higher group."""
        return 1.0 if self.direction == "<" else -1.0

    @cached_property
    def ranked(self) -> tuple[Floats, Floats]:
        """The signed controls and cases, each sorted."""
        return np.sort(self.controls * self.sign), np.sort(self.cases * self.sign)

    @cached_property
    def _cuts(self) -> Floats:
        values = np.unique(np.concatenate(self.ranked))
        middles = values[:-1] / 2 + values[1:] / 2
        # Between neighbouring doubles there is no midpoint, and only the upper one separates them.
        return np.concatenate([[-np.inf], np.where(middles > values[:-1], middles, values[1:]), [np.inf]])

    def rates_at(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """Specificities and sensitivities, where a value equal to the threshold is positive."""
        (controls, cases), cuts = self.ranked, thresholds * self.sign
        negatives, positives = controls.searchsorted(cuts), len(cases) - cases.searchsorted(cuts)
        return negatives / len(controls) * self.whole, positives / len(cases) * self.whole

    def lines(self) -> list[str]:
        groups = [f"{len(self.controls)} controls", f"{len(self.cases)} cases"]
        if self.names is not None:
            response, predictor = self.names
            groups = [f"{group} ({response} {level})" for group, level in zip(groups, self.levels, strict=True)]
            groups[0] = f"{predictor} in {groups[0]}"
        data = f"Data: {groups[0]} {self.direction} {groups[1]}."
        return [
            "",
            "Call:",
            repr(self.call),
            "",
            data,
            repr(self.auc),
            *([] if self.ci is None else [repr(self.ci)]),
        ]

    @checked
    def plot(
        self,
        *,
        add: bool = False,
        col: Any = None,
        lwd: float = 2,
        main: str | None = None,
        legacy_axes: bool = False,
        print_auc: bool = False,
        ax: Axes | None = None,
    ) -> Figure:
        """Draw the curve or, with `add`, put it on the last plot. `legacy_axes` labels x as 1 - specificity."""
        ax = style.latest_axes(ax, "plot") if add else roc_axes(ax, self.whole, legacy_axes)
        earlier = draw_roc(ax, self.specificities, self.sensitivities, col, check_positive("lwd", lwd))
        if print_auc:
            text = f"AUC: {self.auc:.1f}%" if self.percent else f"AUC: {self.auc:.3f}"
            ax.text(0.55, 0.4 - 0.06 * earlier, text, color=ax.lines[-1].get_color(), transform=ax.transAxes)
        style.set_labels(ax, main)
        return style.finish(ax)
