"""General linear hypotheses (Hothorn, Bretz and Westfall 2008), with their tests and intervals."""

import copy
from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from pyreg.base.arguments import check_positive, check_probability, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, FitError
from pyreg.distributions import adjust
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.inference.sandwich.chosen import wald_covariance
from pyreg.inference.simultaneous.functions import read_functions
from pyreg.inference.simultaneous.maximum import LargestStatistic
from pyreg.plots import style
from pyreg.report.base import Report
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.fits import LeftAligned
from pyreg.report.layout import Cells, frame_cells
from pyreg.report.markup import Part
from pyreg.report.numbers import EPSILON, format_number, format_numbers, round_to
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RFrame, RMatrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIGNS = {"two.sided": "==", "less": ">=", "greater": "<="}
_ADJUSTMENTS = ("single-step", *adjust.METHODS)


@checked
def glht(
    model: Model,
    linfct: Any = None,
    alternative: str | None = None,
    rhs: Any = None,
    *,
    vcov: Any = None,
    df: float | None = None,
) -> "LinearHypotheses":
    """Several hypotheses about the coefficients, which `summary` tests and `confint` bounds simultaneously.

    `linfct` is `mcp(...)`, equations such as `["hp = 0", "wt - qsec = 1"]`, or a matrix (or a dict of its rows); by
    default each coefficient. `alternative` is "two.sided", "less" or "greater". `vcov` is a matrix or a function such
    as `vcovHC`. Linear models get t tests and others z tests, unless `df` is given.

    >>> tests = summary(glht(aov("breaks ~ tension", data("warpbreaks")), mcp(tension="Tukey")))
    >>> tests.test.pvalues.round(4).tolist()
    [0.0385, 0.0014, 0.4631]
    """
    return LinearHypotheses(need(model, HasEstimates, "glht"), linfct, alternative, rhs, vcov, df)


@checked
def adjusted(type: str = "single-step") -> str:
    """For `summary(glht(...), test=)`: "single-step", or a method of `p_adjust`.

    >>> summary(glht(lm("mpg ~ wt", data("mtcars"))), test=adjusted("holm")).test.type
    'holm'
    """
    return match_option("type", type, _ADJUSTMENTS)


@checked
def univariate() -> str:
    """For `summary(glht(...), test=)`: each test on its own.

    >>> summary(glht(lm("mpg ~ wt", data("mtcars"))), test=univariate()).test.type
    'univariate'
    """
    return "univariate"


@checked
def Ftest() -> str:
    """For `summary(glht(...), test=)`: one F test of all the hypotheses.

    >>> round(summary(glht(lm("mpg ~ wt", data("mtcars")), "wt = 0"), test=Ftest()).test.fstat, 2)
    91.38
    """
    return "F"


@checked
def Chisqtest() -> str:
    """For `summary(glht(...), test=)`: one Wald test of all the hypotheses.

    >>> round(summary(glht(lm("mpg ~ wt", data("mtcars")), "wt = 0"), test=Chisqtest()).test.SSH, 2)
    91.38
    """
    return "Chisq"


class _Fields(dict[str, Any]):
    """R's list `test`, whose items are fields too."""

    def __init__(self, **items: Any) -> None:
        super().__init__(items)
        vars(self).update(items)


class LinearFunctions(RMatrix):
    """The matrix `linfct`, which prints the kind of comparisons that `mcp` made."""

    _metadata = ["kind"]  # noqa: RUF012
    kind: str | None = None

    def lines(self) -> list[str]:
        return [*super().lines(), *(['attr(,"type")', f'[1] "{self.kind}"'] if self.kind else [])]


class LinearHypotheses(Report):
    """The result of `glht`, with `linfct`, `rhs`, `alternative` and `df`.

    As in R, the fields `coef` and `vcov` are the model's, and the functions of those names give the hypotheses'.
    """

    def __init__(self, fit: HasEstimates, linfct: Any, alternative: Any, rhs: Any, vcov: Any, df: Any) -> None:
        found = read_functions(linfct, fit)
        self.model, self.type, self._labels, self._factors = fit, found.kind, found.labels, found.factors
        self.alternative = match_option("alternative", alternative or found.alternative or "two.sided", list(_SIGNS))
        if found.alternative and (rhs is not None or self.alternative != found.alternative):
            raise ArgumentError("equations say their own right sides and alternative, by =, >= or <=")
        try:
            sides = found.rhs if found.alternative else 0 if rhs is None else np.ravel(rhs)
            self.rhs = np.broadcast_to(np.asarray_chkfinite(sides, dtype=float), len(found.labels))
        except (TypeError, ValueError):
            raise ArgumentError(f"rhs= should be one number, or {len(found.labels)}") from None
        self.df = fit.df_residual if isinstance(fit, HasSumsOfSquares) else inf
        if df is not None:
            self.df = inf if df in (0, inf) else check_positive("df", df)
        self.linfct = LinearFunctions(found.matrix, index=found.labels, columns=fit.coefficient_names)
        self.linfct.kind = found.kind
        used = np.flatnonzero(found.matrix.any(axis=0))
        if aliased := [fit.coefficient_names[j] for j in used if np.isnan(fit.estimates[j])]:
            raise FitError(f"the hypotheses involve {quoted(aliased)}, which the fit could not estimate")
        if not found.labels or not found.matrix.any(axis=1).all():
            raise ArgumentError("each hypothesis must involve a coefficient")
        matrix = found.matrix[:, used]
        self._values = matrix @ fit.estimates[used]
        self._model_covariance = wald_covariance(fit, vcov, False)
        self._covariance = matrix @ self._model_covariance[np.ix_(used, used)] @ matrix.T
        if not (self._covariance.diagonal() > 0).all():
            raise FitError("the estimates have no standard errors, as when a fit has no residual degrees of freedom")
        self._errors = np.sqrt(self._covariance.diagonal())

    @property
    def coef(self) -> pd.Series:
        return PrintedSeries(self.model.estimates, index=self.model.coefficient_names, copy=True).dropna()

    @property
    def vcov(self) -> pd.DataFrame:
        kept, names = ~np.isnan(self.model.estimates), self.coef.index
        return RMatrix(self._model_covariance[np.ix_(kept, kept)], index=names, columns=names)

    def coef_of(self) -> pd.Series:
        """For `coef`: the estimates of the linear functions."""
        return PrintedSeries(self._values, index=self._labels, copy=True)

    def vcov_of(self) -> pd.DataFrame:
        """For `vcov`: their covariance."""
        return RMatrix(self._covariance, index=self._labels, columns=self._labels, copy=True)

    @property
    def _correlation(self) -> Floats:
        return self._covariance / np.outer(self._errors, self._errors)

    @property
    def _statistics(self) -> Floats:
        return (self._values - self.rhs) / self._errors

    @cached_property
    def _largest(self) -> LargestStatistic:
        return LargestStatistic(self._correlation, self.df, self.alternative == "two.sided")

    def _as(self, kind: type["LinearHypotheses"], **fields: Any) -> Any:
        result = copy.copy(self)
        result.__class__ = kind
        vars(result).update(fields)
        return result

    @checked
    def summary(self, test: str = "single-step") -> "LinearHypotheses":
        """`test` is `adjusted(...)`, `univariate()`, `Ftest()` or `Chisqtest()`."""
        test = match_option("test", test, (*_ADJUSTMENTS, "univariate", "F", "Chisq"))
        if test in ("F", "Chisq"):
            return self._as(GlobalTest, test=self._global_test(test))
        t, two_sided = self._statistics, self.alternative == "two.sided"
        evidence = np.abs(t) if two_sided else -t if self.alternative == "less" else t
        if test == "single-step":
            p = np.array([self._largest.tail(each) for each in evidence])
        else:
            p = adjust.adjusted((1 + two_sided) * stdtr(self.df, -evidence), test.replace("univariate", "none"))
        columns = {"coefficients": self._values, "sigma": self._errors, "tstat": t, "pvalues": p}
        named = {name: PrintedSeries(values, index=self._labels, copy=True) for name, values in columns.items()}
        return self._as(SimultaneousTests, test=_Fields(**named, type=test))

    def _global_test(self, kind: str) -> _Fields:
        if kind == "F" and self.df == inf:
            raise ArgumentError("an F test needs residual degrees of freedom; use Chisqtest(), or give glht() df=")
        sizes, axes = np.linalg.eigh(self._correlation)
        kept = sizes > 1e-10 * sizes[-1]
        squares, rank = float(((self._statistics @ axes[:, kept]) ** 2 / sizes[kept]).sum()), int(kept.sum())
        p = fdtrc(rank, self.df, squares / rank) if kind == "F" else chdtrc(rank, squares)
        return _Fields(SSH=squares, fstat=squares / rank, df=(rank, self.df), pvalue=float(p), type=kind)

    @checked
    def confint(self, parm: None = None, level: float = 0.95, calpha: Any = None) -> "SimultaneousIntervals":
        """Intervals that all hold together. `calpha` is a critical value of your own, or `univariate()`."""
        if parm is not None:
            raise ArgumentError("the intervals are simultaneous, so choose the hypotheses in glht(), not by parm=")
        level, is_single = check_probability("level", level), isinstance(calpha, str) and calpha == "univariate"
        if calpha is None:
            critical = self._largest.quantile(level)
        elif is_single:
            critical = float(stdtrit(self.df, (1 + level) / 2 if self.alternative == "two.sided" else level))
        else:
            critical = check_positive("calpha", calpha)
        below, above = (inf if self.alternative == side else critical * self._errors for side in ("less", "greater"))
        columns = {"Estimate": self._values, "lwr": self._values - below, "upr": self._values + above}
        critical *= -1 if self.alternative == "greater" else 1
        limits = RMatrix(columns, index=self._labels)
        return self._as(SimultaneousIntervals, confint=limits, calpha=critical, level=level, _joint=calpha is None)

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """A row for each hypothesis, with broom's columns."""
        test = vars(self).get("test", {})
        test = test if "pvalues" in test else self.summary().test  # type: ignore[attr-defined]
        columns: dict[str, Any] = {"term": self._factors, "contrast": self._labels, "null.value": self.rhs}
        columns |= {"estimate": self._values, "std.error": self._errors, "statistic": self._statistics}
        if conf_int:
            limits: Any = LinearHypotheses.confint(self, level=conf_level).confint
            columns |= {"conf.low": limits["lwr"].to_numpy(), "conf.high": limits["upr"].to_numpy()}
        name = "p.value" if test.type in ("none", "univariate") else "adj.p.value"
        columns[name] = test.pvalues.to_numpy()
        given = {name: column for name, column in columns.items() if column is not None}
        return RFrame(given, index=pd.RangeIndex(1, len(self._labels) + 1))

    @checked
    def plot(self, *, main: str | None = None, xlab: str = "Linear Function", ax: Any = None) -> "Figure":
        """The simultaneous intervals."""
        found: Any = self if isinstance(self, SimultaneousIntervals) else self.confint()
        ax, places = style.new_axes(ax), np.arange(len(self._labels))
        limits = np.append(found.confint.to_numpy(), 0)
        ends = found.confint.to_numpy().clip(limits[limits > -inf].min(), limits[limits < inf].max())
        style.guide_line(ax, v=0)
        ax.hlines(places, ends[:, 1], ends[:, 2], color=style.group_colour(0))
        ax.plot(self._values, places, "o", color=style.group_colour(0), markersize=4)
        ax.set_ylim(len(places) - 0.5, -0.5)
        style.set_categories(ax, self._labels, axis="y")
        style.set_labels(ax, main or found._level_text(), xlab)
        return style.finish(ax)

    def _heading(self, title: str, with_call: bool = True) -> list[Part]:
        kind = [f"Multiple Comparisons of Means: {self.type} Contrasts\n\n"] if self.type else []
        return [f"\n\t {title}\n", *kind, *([f"Fit: {self.model.call}\n"] if with_call else [])]

    def _rows(self) -> list[str]:
        sign = _SIGNS[self.alternative]
        return [f"{x} {sign} {format_number(y, 15)}" for x, y in zip(self._labels, self.rhs.tolist(), strict=True)]

    def parts(self) -> Sequence[Part]:
        table = Cells(self._rows(), ["Estimate"], [format_numbers(self._values.tolist(), shown_digits(3))])
        return [*self._heading("General Linear Hypotheses", False), "Linear Hypotheses:", table, ""]


class SimultaneousTests(LinearHypotheses):
    """Its `test` has `coefficients`, `sigma`, `tstat` and `pvalues`."""

    test: Any

    def parts(self) -> Sequence[Part]:
        letter, kind, count = "z" if self.df == inf else "t", self.test.type, len(self._labels)
        tail = {"two.sided": f">|{letter}|", "less": f"<{letter}", "greater": f">{letter}"}[self.alternative]
        columns = ["Estimate", "Std. Error", f"{letter} value", f"Pr({tail})"]
        rows = np.array([self._values, self._errors, self._statistics, self.test.pvalues]).T.tolist()
        # R shows no p-value below the error of its random integration; these are its usual bounds.
        eps = EPSILON if kind != "single-step" or count == 1 else 1e-10 if count == 2 else 1e-4 if count <= 6 else 1e-3
        table = coefficient_cells(self._rows(), columns, rows, eps=eps)
        note = (
            "Univariate p values reported" if kind == "univariate" else f"Adjusted p values reported -- {kind} method"
        )
        heading = self._heading("Simultaneous Tests for General Linear Hypotheses")
        return [*heading, "Linear Hypotheses:", table, f"({note})\n"]


class GlobalTest(LinearHypotheses):
    """Its `test` has the chi-squared statistic `SSH`, `fstat`, `df` and `pvalue`."""

    test: Any

    def parts(self) -> Sequence[Part]:
        test = self.test
        if test.type == "F":
            row = {"F": test.fstat, "DF1": test.df[0], "DF2": test.df[1], "Pr(>F)": test.pvalue}
        else:
            row = {"Chisq": test.SSH, "DF": test.df[0], "Pr(>Chisq)": test.pvalue}
        return [*super().parts(), "Global Test:", frame_cells(RFrame(row, index=[1]), shown_digits(3))]


class SimultaneousIntervals(LinearHypotheses):
    """`confint` has the estimates and their limits, and `calpha` the critical value."""

    confint: Any
    calpha: float
    level: float
    _joint: bool

    def _level_text(self) -> str:
        return f"{format_number(100 * self.level)}% {'family-wise ' * self._joint}confidence level"

    def parts(self) -> Sequence[Part]:
        digits, level = shown_digits(3), self._level_text()
        texts = format_numbers(self.confint.to_numpy().ravel(order="F").tolist(), digits, nsmall=digits)
        return [
            *self._heading("Simultaneous Confidence Intervals"),
            f"Quantile = {format_number(round_to(self.calpha, digits))}\n{level}\n \n\nLinear Hypotheses:",
            LeftAligned(self._rows(), list(self.confint.columns), np.reshape(texts, (3, -1)).tolist()),
            "",
        ]
