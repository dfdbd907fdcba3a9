"""The summary and the predictions of a loess fit, as R prints them."""

from collections.abc import Iterable
from dataclasses import dataclass

from pyreg.fit.call import CallLine
from pyreg.fit.model import Model
from pyreg.fit.prediction import Prediction
from pyreg.models.loess.solver import LoessSettings
from pyreg.report.base import Report
from pyreg.report.fits import list_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, round_to


class LoessPrediction(Prediction):
    """What `predict` returns with `se=True`. As in R, `se` is short for `se_fit`."""

    @property
    def se(self) -> object:
        return self.se_fit

    def lines(self) -> list[str]:
        return list_lines(
            {"fit": self.fit, "se.fit": self.se_fit, "residual.scale": self.residual_scale, "df": self.df}
        )


@dataclass(repr=False, eq=False)
class LoessSummary(Report):
    """R's `summary.loess`, with the fields `n`, `enp`, `s`, `trace_hat` and `pars`."""

    _fit: Model
    pars: LoessSettings
    family: str
    normalize: bool
    n: int
    enp: float
    s: float
    trace_hat: float

    @property
    def call(self) -> CallLine:
        return self._fit.call

    def parts(self) -> list[Part]:
        fit, pars = self._fit, self.pars
        iterations = f"\t    iterations = {pars.iterations}" if self.family == "symmetric" else ""
        cell = f"\t  cell = {format_number(pars.cell)}" if pars.surface == "interpolate" else ""
        lines = [
            f"Trace of smoother matrix: {format_number(round_to(self.trace_hat, 2))}  ({pars.trace_hat})",
            "\nControl settings:",
            f"  span     :  {format_number(pars.span)} ",
            f"  degree   :  {pars.degree} ",
            f"  family   :  {self.family}{iterations}",
            f"  surface  :  {pars.surface}{cell}",
            f"  normalize:  {_flags([self.normalize])}",
            f" parametric:  {_flags(pars.parametric)}",
            f"drop.square:  {_flags(pars.drop_square)} ",
        ]
        return [*fit.parts(), "\n".join(lines)]


def _flags(flags: Iterable[bool]) -> str:
    return " ".join(str(flag).upper() for flag in flags)
