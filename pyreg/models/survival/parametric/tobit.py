"""AER's `tobit`: regression for a response that is seen only between two limits."""

from collections.abc import Sequence
from math import inf
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import chdtrc

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.design.frame import Frame
from pyreg.fit.linear import numeric_response
from pyreg.language.terms import Formula
from pyreg.models.survival.base import inverse, missing_note
from pyreg.models.survival.parametric.fit import SurvregFit
from pyreg.models.survival.response import EXACT, LEFT, RIGHT
from pyreg.report.base import Report
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.fits import coefficient_vector
from pyreg.report.markup import Part
from pyreg.report.numbers import format_pvalues, format_significant
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import SETTINGS, shown_digits
from pyreg.report.tables import RMatrix


@checked
def tobit(
    formula: str | Formula,
    left: float = 0,
    right: float = inf,
    dist: str = "gaussian",
    subset: Any = None,
    data: Any = None,
    *,
    weights: Any = None,
    na_action: Any = None,
    init: Any = None,
    scale: float = 0,
    control: dict[str, float] | None = None,
    robust: bool | None = None,
    cluster: str | None = None,
) -> "TobitFit":
    """Fit a response that is censored at or below `left`, and at or above `right`. As in R, name `data`.

    The coefficients and predictions are those of the response before censoring. The other arguments are `survreg`'s.

    >>> coef(tobit("durable ~ age + quant", data=data("tobin"))).round(3).tolist()
    [15.145, -0.129, -0.046]
    """
    return TobitFit.called(tobit, locals())


class TobitFit(SurvregFit):
    """The result of `tobit`.

    >>> round(tobit("durable ~ age + quant", data=data("tobin")).scale, 3)
    5.573
    """

    @classmethod
    def called(cls, function: Any, arguments: Any) -> Any:
        _limits(arguments)
        return super().called(function, arguments)

    @property
    def predicts(self) -> str:
        return "uncensored " + ("mean" if self.dist in ("gaussian", "logistic", "t") else super().predicts)

    def censoring_on(self, frame: Frame) -> tuple[Floats, Floats, Floats]:
        (left, right), y = _limits(self.options), numeric_response(frame)
        status = np.select([y <= left, y >= right], [LEFT, RIGHT], EXACT)
        return y.clip(left, right), y, status.astype(float)

    def response_key(self) -> Any:
        return self.frame.label(self.problem.rows.y + np.pi * self.problem.rows.status)

    def pairs_on(self, frame: Frame) -> Any:
        raise self.lacks("times that are censored only on the right, which concordance() needs")

    def parts(self) -> Sequence[Part]:
        return [
            f"\nCall:\n{self.shown_call()}\n\n{self._heading()}",
            coefficient_vector(self.coefficient_names, self.estimates.tolist()),
            self.scale_text(shown_digits(3), ":"),
            "",
        ]

    def summary(self) -> Any:
        """The numbers of censored rows, a Wald test of each coefficient, and one of all the slopes."""
        return TobitSummary(self)


def _limits(options: Any) -> tuple[float, float]:
    left, right = options["left"], options["right"]
    if not (isinstance(left, Real) and isinstance(right, Real) and left < right):
        raise ArgumentError("left= and right= should be two numbers in order; give the frame as data=")
    return float(left), float(right)


class TobitSummary(Report):
    """The `coefficients` with the log scale, the counts `n` of rows, and the `wald` statistic of the slopes."""

    def __init__(self, fit: TobitFit) -> None:
        self._fit, self.call, self.scale, self.loglik, self.iter = (
            fit,
            fit.shown_call(),
            fit.scale,
            fit.loglik,
            fit.iter,
        )
        estimates, status = fit.all_estimates(), fit.problem.rows.status
        columns, tests = estimates.tests()
        self.coefficients = self.coef = RMatrix(tests, estimates.names, columns)
        counts = [len(status), *(int((status == kind).sum()) for kind in (LEFT, EXACT, RIGHT))]
        self.n = PrintedSeries(counts, ["Total", "Left-censored", "Uncensored", "Right-censored"])
        slopes = slice(int(fit.design.intercept), len(fit.solution.kept))
        values = fit.parameters[slopes]
        self.wald, self._df = float(values @ inverse(fit.parameter_covariance()[slopes, slopes]) @ values), len(values)

    def parts(self) -> list[Part]:
        fit, table, digits = self._fit, self.coefficients, shown_digits(3)
        lines = ["", fit.distribution.title, f"Number of Newton-Raphson Iterations: {self.iter} "]
        lines.append(f"Log-likelihood: {format_significant(self.loglik[1], digits):>{digits + 1}} on {fit.rank} Df")
        if self._df:
            p = format_pvalues([chdtrc(self._df, self.wald)], max(1, SETTINGS.digits - 2))[0]
            lines.append(
                f"Wald-statistic: {format_significant(self.wald, digits):>{digits + 1}} on {self._df} Df, p-value: {p} "
            )
        omitted = f" ({missing_note(fit.frame.omitted)})" if fit.frame.omitted else ""
        return [
            f"\nCall:\n{self.call}\n\nObservations:{omitted}\n{self.n}\n\nCoefficients:",
            coefficient_cells(table.index, table.columns, table.to_numpy().tolist()),
            fit.scale_text(digits, ":"),
            "\n".join([*lines, ""]),
        ]
