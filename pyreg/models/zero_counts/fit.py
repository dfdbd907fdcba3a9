"""The verbs of zero-inflated and hurdle models."""

from functools import cached_property, partial
from math import exp, inf
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, LimitError
from pyreg.design.frame import Frame
from pyreg.design.recipe import Recipe
from pyreg.design.sources import matrix_of
from pyreg.fit.capabilities import Mode
from pyreg.fit.rules import Rule
from pyreg.models.zero_counts.estimation import MOST_CELLS, ZeroCountLikelihood, side_frame
from pyreg.models.zero_counts.probabilities import count
from pyreg.models.zero_counts.storing import two_part_rule
from pyreg.models.zero_counts.summary import PartTables, ZeroCountSummary, fit_parts
from pyreg.plots.style import ACCENT, add_legend, finish, new_axes, set_labels
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix
from pyreg.values.convert import as_numbers, to_value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BARS = 50


class ZeroCountFit(ZeroCountLikelihood):
    """The result of `zeroinfl` or `hurdle`, with `theta`, `SE_logtheta`, `loglik` and `converged`.

    >>> zeroinfl("y ~ trt | 1", data("epil")).coef.round(3).tolist()
    [2.226, -0.022, -2.227]
    """

    plumbing = "stored_rule"

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe.of(self.frame, *(side.design for side in self.sides.values()))

    @property
    def has_density(self) -> bool:
        return False

    def _by_part(self, values: list[float]) -> Any:
        if not values:
            return None
        return PrintedSeries(values, index=list(self._places)) if self.is_hurdle else values[0]

    @property
    def theta(self) -> Any:
        """The negative binomial's shape; a hurdle model has one for each part that is "negbin"."""
        return self._by_part([exp(value) for value in self._log_thetas.values()])

    @property
    def SE_logtheta(self) -> Any:
        return self._by_part(np.sqrt(self._covariance.diagonal()[self.rank :]).tolist())

    def _chosen(self, model: str) -> tuple[slice, list[str]]:
        side = self.sides.get(match_option("model", model, ("full", "count", "zero")))
        return (slice(None), self.coefficient_names) if side is None else (side.span, side.design.names)

    def coef_of(self, model: str = "full") -> pd.Series:
        """The coefficients of both parts, or of the "count" or the "zero" part."""
        span, names = self._chosen(model)
        return PrintedSeries(self.estimates[span], index=names, copy=True)

    coef = property(coef_of)

    @property
    def coefficients(self) -> Any:
        """As in R, a list of `count` and `zero`; `coef` has them in one vector."""
        return PartTables({name: self.coef_of(name) for name in self.sides})

    @checked
    def vcov(self, complete: bool = True, *, model: str = "full") -> pd.DataFrame:
        """The covariance of the coefficients of both parts, or of the "count" or the "zero" part."""
        span, names = self._chosen(model)
        kept = np.flatnonzero(complete | ~np.isnan(self.estimates[span]))
        labels = [names[j] for j in kept]
        return RMatrix(self.covariance()[span, span][np.ix_(kept, kept)], labels, labels)

    def _etas(self, frame: Frame, parameters: Floats) -> dict[str, Floats]:
        coefficients, etas = np.zeros(len(self.estimates)), {}
        coefficients[self._kept] = parameters
        for name, side in self.sides.items():
            own = side.frame if frame is self.frame else side_frame(frame, name)
            eta = matrix_of(own, side.design) @ coefficients[side.span] + (0 if own.offset is None else own.offset)
            etas[name] = eta if frame.incomplete is None else np.where(frame.incomplete, np.nan, eta)
        return etas

    def _predicted(self, kind: str, frame: Frame, parameters: Floats) -> Floats:
        etas = self._etas(frame, parameters)
        if kind == "count":
            return np.exp(etas["count"])
        with np.errstate(all="ignore"):
            zero, share = self.log_shares(etas)
            if kind == "zero":
                return np.exp(share) if self.is_hurdle else -np.expm1(share)
            return np.exp(zero if kind == "prob0" else share + etas["count"])

    def predicted_at(self, frame: Frame, parameters: Floats) -> Floats:
        return self._predicted("response", frame, parameters)

    def modes(self) -> dict[str, Mode]:
        df = self.df_residual if self.is_hurdle else inf
        return {kind: Mode(partial(self._predicted, kind), df=df) for kind in ("response", "count", "zero", "prob0")}

    def log_probabilities(self, frame: Frame, counts: list[Floats]) -> Floats:
        """A column for each of `counts`, which has one count for all the rows or one for each."""
        etas, log_theta = self._etas(frame, self.parameters), self._log_thetas.get("count", 0.0)
        with np.errstate(all="ignore"):
            zero, share = self.log_shares(etas)
            plain = (count(self.dist, y, etas["count"], log_theta).value - gammaln(y + 1) for y in counts)
            return np.column_stack([np.where(y == 0, zero, share + own) for y, own in zip(counts, plain, strict=True)])

    def predict(
        self,
        newdata: Any = None,
        type: str | None = None,
        *,
        at: Any = None,
        interval: str = "none",
        level: float = 0.95,
    ) -> Any:
        """The mean "response"; the "prob" of each count `at`; the mean of the "count" part; or the "zero" part.

        That is the probability of an excess zero, or for a hurdle the ratio of the two parts' chances of a positive.
        """
        kind = match_option("type", type or "response", ("response", "prob", "count", "zero"))
        if at is not None and kind != "prob":
            raise ArgumentError('at= lists the counts whose probabilities type="prob" gives')
        if kind == "response":
            return super().predict(newdata, interval=interval, level=level)
        if interval != "none" or level != 0.95:
            raise self.lacks(f"intervals for predictions of type {kind!r}; emmeans() has them, with mode=")
        frame, pad = self.frame_on(newdata), newdata is None
        if kind != "prob":
            return frame.label(self._predicted(kind, frame, self.parameters), pad=pad)
        counts = None if at is None else as_numbers(to_value(at, "at"), "at")
        if counts is not None and not (
            len(counts) and (np.isfinite(counts) & (counts == np.abs(counts.round()))).all()
        ):
            raise ArgumentError("at= should be whole numbers, none of them negative")
        if max(frame.rows, 1000) * (self._y.max() if counts is None else len(counts)) > MOST_CELLS:
            raise LimitError("the probabilities of so many counts are too large for memory; choose some with at=")
        counts = np.arange(self._y.max() + 1) if counts is None else counts
        table = np.exp(self.log_probabilities(frame, list(counts[:, None])))
        return frame.label(table, [f"{y:.0f}" for y in counts], pad)

    def stored_rule(self) -> Rule:
        return two_part_rule(self, self._log_thetas, self._y.max())

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        """Residuals of type "pearson" or "response"; as in R, both are scaled by the roots of the weights."""
        kind, etas = (
            match_option("type", type or "pearson", ("pearson", "response")),
            self._etas(self.frame, self.parameters),
        )
        with np.errstate(all="ignore"):
            mu, share = np.exp(etas["count"]), np.exp(self.log_shares(etas)[1])
            errors = np.sqrt(self._weights) * (self._y - share * mu)
            if kind == "pearson":
                spread = 0 if self.dist == "poisson" else exp(-self._log_thetas.get("count", 0.0))
                errors = np.where(errors == 0, 0, errors / np.sqrt(share * mu * (1 + (1 - share + spread) * mu)))
        return self.frame.label(errors, pad=pad)

    @checked
    def summary(self, *, digits: int | None = None, signif_stars: bool | None = None) -> ZeroCountSummary:
        """Pearson residuals, and Wald tests of each part's coefficients."""
        return ZeroCountSummary(self, digits, signif_stars)

    def parts(self) -> list[Part]:
        return fit_parts(self)

    def plot(self, *, main: str | None = None, ax: Any = None) -> "Figure":
        """A hanging rootogram: where the model fits, each count's bar hangs from its expected frequency to zero."""
        counts, ax = np.arange(min(self._y.max(), _MOST_BARS) + 1), new_axes(ax)
        expected = np.sqrt(self._weights @ np.exp(self.log_probabilities(self.frame, list(counts[:, None]))))
        seen = np.sqrt(np.bincount(np.minimum(self._y, len(counts)).astype(int), self._weights)[: len(counts)])
        bars = ax.bar(counts, seen, bottom=expected - seen, color="0.8")
        (line,) = ax.plot(counts, expected, color=ACCENT, marker="o", markersize=4)
        ax.locator_params(axis="x", integer=True)
        ax.axhline(0, color="0.3", linewidth=0.8)
        add_legend(ax, [bars, line], ["Observed", "Expected"])
        set_labels(ax, main, self.terms.response, "sqrt(Frequency)")
        return finish(ax)
