"""Estimates of the power that suits a response or a predictor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, stdtr

from pyreg.base.arguments import check_count, check_positive, checked
from pyreg.base.arrays import Floats
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import (
    ArgumentError,
    ConvergenceWarning,
    DataError,
    DataWarning,
    FitError,
    UnsupportedError,
    warn,
)
from pyreg.design.sources import matrix_of
from pyreg.fit.model import Model
from pyreg.htests.assumptions.auxiliary import as_least_squares, is_formula, refuse_unused_data, tested_fit
from pyreg.htests.assumptions.boxcox import power_likelihoods
from pyreg.htests.samples.inputs import sample
from pyreg.inference.influence.measures import rstudent
from pyreg.language.syntax import chain
from pyreg.language.terms import Formula, read_formula
from pyreg.models.lm.fit import lm
from pyreg.models.rlm.fit import rlm
from pyreg.plots.graphics.additions import lines
from pyreg.plots.graphics.scatter import plot_data
from pyreg.report.base import Report
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.fits import named_numbers
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_pvalues, round_all
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RFrame, RMatrix

_ROUND_POWERS = (1, 0, -1, 0.5, 0.33, -0.5, -0.33, 2, -2)


class PowerEstimate(Report):
    """The result of `powerTransform`: `lambda_`, and `roundlam`, a simple power within its interval."""

    def __init__(self, name: str, likelihood: Callable[[Floats], Floats]) -> None:
        from scipy.optimize import minimize_scalar

        found = minimize_scalar(lambda x: -likelihood(np.array([x]))[0], bounds=(-10, 10), options={"xatol": 1e-7})
        best, steps = found.x, np.array([-1e-3, 0, 1e-3])
        left, top, right = likelihood(best + steps)
        if abs(best) > 9.99 or not left + right < 2 * top:
            raise FitError("no power between -10 and 10 is best; the response varies too little for its size")
        # The likelihood is flat at its top, so a Newton step finds more digits than the search can.
        best += 5e-4 * (right - left) / (2 * top - left - right)
        self._name, self._error, self._likelihood = name, 1e-3 / (2 * top - left - right) ** 0.5, likelihood
        simple = next((x for x in _ROUND_POWERS if abs(x - best) <= 1.96 * self._error), best)
        self.lambda_, self.roundlam = PrintedSeries({name: best}), PrintedSeries({name: float(simple)})

    @checked
    def coef(self, round: bool = False) -> pd.Series:
        """The power; with `round`, the simple one."""
        return (self.roundlam if round else self.lambda_).copy()

    def lines(self) -> list[str]:
        return ["Estimated transformation parameter ", *named_numbers([self._name], self.lambda_.tolist()).split("\n")]

    def summary(self) -> "PowerSummary":
        """The power's interval, and tests of the powers 0 and 1."""
        best, half = self.lambda_.iloc[0], 1.96 * self._error
        values = [round_all([best, self.roundlam.iloc[0], best - half, best + half], 4)]
        columns = ["Est Power", "Rounded Pwr", "Wald Lwr Bnd", "Wald Upr Bnd"]
        top, *others = self._likelihood(np.array([best, 0, 1]))
        ratios = (2 * (top - np.array(others))).clip(0)
        tests = {"LRT": ratios, "df": 1, "pval": [format_pvalues([p], 5)[0] for p in chdtrc(1, ratios)]}
        rows = [f"LR test, lambda = ({x})" for x in (0, 1)]
        return PowerSummary(RMatrix(values, index=[self._name], columns=columns), RFrame(tests, index=rows))


@dataclass(repr=False, eq=False)
class PowerSummary(Report):
    """The estimate's table `result`, and the `tests`."""

    result: RMatrix
    tests: RFrame

    def parts(self) -> list[Part]:
        return [
            "bcPower Transformation to Normality ",
            self.result.cells(),
            "\nLikelihood ratio test that transformation parameter is equal to 0\n (log transformation)",
            self.tests.iloc[:1].cells(),
            "\nLikelihood ratio test that no transformation is needed",
            self.tests.iloc[1:].cells(),
        ]


@checked
def powerTransform(object: Any, data: Any = None) -> PowerEstimate:
    """The Box-Cox power that makes a positive variable, or the errors of a fit or formula, most nearly normal.

    >>> powerTransform(lm("mpg ~ wt + hp", data("mtcars"))).roundlam.tolist()
    [0.0]
    """
    refuse_unused_data(object, data)
    name = "Y1"
    if not is_formula(object) and not isinstance(object, Model):
        name = argument_texts("powerTransform", {"object": object})["object"]
        object, data = "y ~ 1", {"y": sample(object, "object")}
    fit = tested_fit(object, "powerTransform", data)
    return PowerEstimate(name, lambda powers: power_likelihoods(fit, powers, "powerTransform"))


@dataclass(repr=False, eq=False)
class PredictorPowers(Report):
    """The result of `boxTidwell`: the table `result`, and `f`, `df` of the test that every power is 1."""

    result: RMatrix
    iterations: int
    f: float
    df: int

    def parts(self) -> list[Part]:
        count, digits = len(self.result), shown_digits(2)
        names = list(self.result.index) if count > 1 else [""]
        rows = self.result.to_numpy().tolist()
        table = coefficient_cells(
            names, list(self.result), rows, digits=digits, estimate_columns=[0], statistic_columns=[1]
        )
        p_value = format_pvalues([fdtrc(count, self.df, self.f)], shown_digits(3))[0]
        joint = f"F = {format_number(self.f, digits)}, df = {count} and {self.df}, Pr(>F) = {p_value}\n"
        title = "\nScore test for null hypothesis that all lambdas = 1:"
        return [table, f"\niterations =  {self.iterations} ", *([title, joint] if count > 1 else [])]


@checked
def boxTidwell(
    formula: Any, other_x: Any = None, data: Any = None, subset: Any = None, *, tol: float = 0.001, max_iter: int = 25
) -> PredictorPowers:
    """Box and Tidwell's (1962) powers for the positive predictors of `formula`; those of `other_x` stay as they are.

    >>> boxTidwell("mpg ~ wt", "~ hp", data("mtcars")).result.iloc[0, 0].round(2).item()
    -0.55
    """
    tol, most, own = check_positive("tol", tol), check_count("max_iter", max_iter), read_formula(formula)
    whole = own if other_x is None else Formula(own.lhs, chain("+", [own.rhs, read_formula(other_x).rhs]))
    fit = tested_fit(whole, "boxTidwell", data, subset=subset)
    names = list(fit.terms.labels if other_x is None else lm(own, data, subset).terms.labels)
    if not names or not set(names) <= set(fit.design.names) or fit.rank < len(fit.design.names):
        raise ArgumentError("the formula's terms should be numeric and not collinear; others go in other_x=")
    matrix, chosen = matrix_of(fit.frame, fit.design), [list(fit.design.names).index(name) for name in names]
    outcome, x, rest = fit.source.outcome, matrix[:, chosen], np.delete(matrix, chosen, axis=1)
    y, count, df = (
        outcome.y - (0 if outcome.offset is None else outcome.offset),
        len(names),
        fit.df_residual - len(names),
    )
    if (x <= 0).any() or df < 1:
        raise DataError("boxTidwell() needs positive predictors, and a row to spare for each")

    def regress(*columns: Floats) -> tuple[Floats, float, Floats]:
        joined = np.column_stack([*columns, rest])
        if not np.isfinite(sizes := np.linalg.norm(joined, axis=0)).all() or not sizes.all():
            raise FitError("the powers ran off to infinity; a predictor may have no effect")
        inverse = np.linalg.pinv(joined / sizes) / sizes[:, None]
        return (inverse @ y)[:count], np.sum((y - joined @ (inverse @ y)) ** 2), (inverse[:count] ** 2).sum(axis=1)

    def change(z: Floats) -> Floats:
        return 1 + regress(z * np.log(z), z)[0] / regress(z)[0]

    slopes, rss, unscaled = regress(x * np.log(x), x)
    scores, powers = slopes / np.sqrt(unscaled * rss / df), change(x)
    with np.errstate(all="ignore"):
        for iteration in range(1, most + 1):  # noqa: B007
            last, powers = powers, powers * change(x**powers)
            if (np.abs((last - powers) / (powers + tol)) <= tol).all():
                break
        else:
            warn(f"boxTidwell() did not converge in {most} iterations; raise max_iter=", ConvergenceWarning)
    columns = {"MLE of lambda": powers, "Score Statistic (t)": scores, "Pr(>|t|)": 2 * stdtr(df, -np.abs(scores))}
    return PredictorPowers(RMatrix(columns, index=names), iteration, (fit.deviance - rss) / count / (rss / df), df)


@dataclass(repr=False, eq=False)
class SpreadLevel(Report):
    """The result of `spreadLevelPlot`."""

    PowerTransformation: float
    figure: Any

    def lines(self) -> list[str]:
        return ["", f"Suggested power transformation:  {format_number(self.PowerTransformation)} "]


def spreadLevelPlot(x: Model, **look: Any) -> SpreadLevel:
    """Absolute studentized residuals against fitted values, on log scales; one less the slope is the power to try.

    >>> round(spreadLevelPlot(lm("mpg ~ wt + hp", data("mtcars"))).PowerTransformation, 3)
    0.585
    """
    if not isinstance(x, Model):
        raise UnsupportedError("spreadLevelPlot() takes a fit from lm()")
    fit = tested_fit(x, "spreadLevelPlot")
    as_least_squares(fit, "spreadLevelPlot")
    rows = pd.DataFrame({"level": fit.fitted_of(), "spread": rstudent(fit).abs()}).dropna()
    if (dropped := (rows["level"] <= 0).sum()) > 0:
        warn(f"{dropped} fitted values are not positive, and are left out", DataWarning)
    rows = rows[(rows > 0).all(axis=1)]
    start, slope = rlm("log(spread) ~ log(level)", rows).estimates
    titles = {"xlab": "Fitted Values", "ylab": "Absolute Studentized Residuals", "main": "Spread-Level Plot"}
    figure = plot_data(rows["level"], rows["spread"], **{"log": "xy", **titles, **look})
    ends = np.array([rows["level"].min(), rows["level"].max()])
    lines(ends, np.exp(start) * ends**slope, lty=2, ax=look.get("ax"))
    return SpreadLevel(float(1 - slope), figure)
