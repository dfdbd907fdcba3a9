"""The summary and the predictions of a loess fit, as R prints them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pyreg.fit.prediction import Prediction
from pyreg.report.fits import PartedReport, list_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, round_to

if TYPE_CHECKING:
    from pyreg.models.loess.fit import LoessFit


class LoessPrediction(Prediction):
    """What `predict` returns with `se=True`. As in R, `se` is short for `se_fit`."""

    @property
    def se(self) -> object:
        return self.se_fit

    def lines(self) -> list[str]:
        return list_lines(
            {"fit": self.fit, "se.fit": self.se_fit, "residual.scale": self.residual_scale, "df": self.df}
        )


class LoessSummary(PartedReport):
    """R's `summary.loess`, with the fields `n`, `enp`, `s`, `trace_hat` and `pars`."""

    def __init__(self, fit: "LoessFit") -> None:
        self._fit, self.call, self.pars = fit, fit.call, fit.pars
        self.n, self.enp, self.s, self.trace_hat = fit.n, fit.enp, fit.s, fit.trace_hat

    def parts(self) -> list[Part]:
        fit, pars = self._fit, self.pars
        iterations = f"\t    iterations = {pars.iterations}" if fit.family_name == "symmetric" else ""
        cell = f"\t  cell = {format_number(pars.cell)}" if pars.surface == "interpolate" else ""
        lines = [
            f"Trace of smoother matrix: {format_number(round_to(self.trace_hat, 2))}  ({pars.trace_hat})",
            "\nControl settings:",
            f"  span     :  {format_number(pars.span)} ",
            f"  degree   :  {pars.degree} ",
            f"  family   :  {fit.family_name}{iterations}",
            f"  surface  :  {pars.surface}{cell}",
            f"  normalize:  {_flags([fit.normalize])}",
            f" parametric:  {_flags(pars.parametric)}",
            f"drop.square:  {_flags(pars.drop_square)} ",
        ]
        return [*fit.parts(), "\n".join(lines)]


def _flags(flags: Iterable[bool]) -> str:
    return " ".join(str(flag).upper() for flag in flags)
