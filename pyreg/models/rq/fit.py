"""Linear models for one quantile of the response, or for several."""

from functools import cached_property
from math import inf, log
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_probability, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, warn
from pyreg.base.labels import label_index
from pyreg.design.frame import Frame
from pyreg.design.inputs import Inputs
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasLikelihood, HasLinearPredictor, HasParts
from pyreg.fit.estimates import Estimates, LogLik, one_row, tidy_frame, wald_quantile
from pyreg.fit.linear import numeric_response
from pyreg.language.terms import Formula
from pyreg.models.fit import Fit
from pyreg.models.rq import errors
from pyreg.models.rq.plot import plot_coefficients, plot_quantile
from pyreg.models.rq.solver import Programme
from pyreg.models.rq.summary import QuantileSummaries, QuantileSummary, joint_covariance, nested_table, slopes_table
from pyreg.report.fits import coefficient_vector
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, round_all
from pyreg.report.rounded import number_cells
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import AnovaTable, RMatrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS_FOR_RANKS = 1000
_SANDWICHES = ("nid", "ker")


@checked
def rq(
    formula: str | Formula,
    tau: Any = 0.5,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: Any = None,
    method: str = "br",
    *,
    contrasts: dict[str, Any] | None = None,
) -> "QuantileFit | QuantileFits":
    """Fit the `tau` quantile of the response, or each of several. As in R, `data` comes third, so name it.

    The methods "br", "fn" and "pfn" all give the exact solution. A warning says when others fit equally well.

    >>> coef(rq("mpg ~ wt + hp", tau=0.75, data=data("mtcars"))).round(3).tolist()
    [38.439, -4.148, -0.026]
    """
    if np.ndim(tau) > 1 or isinstance(tau, dict):
        raise ArgumentError("the second argument of rq() is tau; give the frame as data=")
    return QuantileFit.called(rq, locals())


class _Quantiles(Fit):
    """What fits of one quantile and of several share."""

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Any:
        match_option("method", options["method"], ("br", "fn", "pfn"))
        given = options["tau"]
        taus = sorted({check_probability("tau", tau) for tau in (given if np.ndim(given) else [given])})
        if not taus:
            raise ArgumentError("tau= should be one or more numbers between 0 and 1")
        kind, tau = (QuantileFit, taus[0]) if len(taus) == 1 else (QuantileFits, taus)
        return super(_Quantiles, kind).build(inputs, call, **options | {"tau": tau})  # type: ignore[misc]

    def _printed(self, coefficients: Part) -> list[Part]:
        df = f"\nDegrees of freedom: {self.nobs()} total; {self.df_residual} residual"
        return [f"Call:\n{self.call}\n\nCoefficients:", coefficients, df]


class QuantileFit(_Quantiles, HasLinearPredictor, HasLikelihood):
    """The result of `rq` at one `tau`; `rho` is its loss, unweighted. `vcov` and `confint` use the "nid" errors.

    >>> isinstance(rq("mpg ~ wt", data=data("mtcars")), QuantileFit)
    True
    """

    plumbing = "covariance_by sandwich_root"
    wald_test = "F"

    def __init__(
        self, frame: Frame, call: CallLine, tau: float, method: str, programme: Programme | None = None
    ) -> None:
        super().__init__(frame, call, tau=tau, method=method)
        self.tau, self.predicts = tau, "median" if tau == 0.5 else f"{format_number(tau)} quantile of"
        self._programme = programme = programme or self._weighted_rows()
        self._vertex = programme.solve(tau)
        self.estimates = programme.coefficients(self._vertex)
        self._errors = programme.y - programme.x @ self.estimates
        self._errors[self._vertex.basis] = 0
        plain = self._errors if frame.weights is None else self._errors / frame.weights[frame.weights > 0]
        self.rho = float(plain @ (tau - (plain < 0)))
        self.wald_df = self.df_residual
        self._roots: dict[tuple[str, bool], Floats] = {}
        if not self._vertex.is_unique:
            message = f"Solution may be nonunique: at tau = {format_number(tau)} other coefficients may fit as well"
            warn(message, ConvergenceWarning)

    def _weighted_rows(self) -> Programme:
        frame, names = self.frame, self.design.names
        x, y = matrix_of(frame, self.design), numeric_response(frame) - (0 if frame.offset is None else frame.offset)
        if (weights := frame.weights) is not None:
            x, y = (x * weights[:, None])[weights > 0], (y * weights)[weights > 0]
        if not names:
            raise DataError("the formula has no coefficients to estimate")
        if len(y) < len(names):
            raise DataError(f"rq needs a row for each coefficient, but has {len(y)} for {len(names)}")
        triangle = np.asarray(np.linalg.qr(x, mode="r"))
        aliased = np.abs(triangle.diagonal()) <= 1e-7 * np.linalg.norm(triangle, axis=0)
        if aliased.any():
            first = quoted([names[aliased.argmax()]])
            raise DataError(f"rq cannot fit a singular design: earlier columns determine {first}; leave that out")
        return Programme(x, y, triangle)

    @property
    def coefficients(self) -> pd.Series:
        return PrintedSeries(super().coefficients)

    def sandwich_root(self, se: str, hs: bool = True) -> Floats:
        if (se, hs) not in self._roots:
            if not self.df_residual:
                raise DataError("the fit passes through every row, so it has no standard errors")
            if se == "nid":
                densities = errors.local_densities(self._programme, self._vertex, self._errors, self.tau, hs)
            else:
                densities = errors.kernel_densities(self._errors, self.tau, hs)
            self._roots[se, hs] = errors.sandwich_root(self._programme, densities)
        return self._roots[se, hs]

    def covariance_by(self, se: str, hs: bool = True) -> Floats:
        if se == "iid":
            return errors.iid_covariance(self._programme, self._errors, self.tau, hs)
        root = self.sandwich_root(se, hs)
        return self.tau * (1 - self.tau) * root @ root.T

    def covariance(self) -> Floats:
        return self.covariance_by("nid")

    def logLik(self) -> LogLik:
        """That of the asymmetric Laplace distribution."""
        n = self.nobs()
        return LogLik(n * (log(self.tau * (1 - self.tau) * n / self.rho) - 1) if self.rho else inf, self.rank, n)

    def _method(self, se: str | None, covariance: bool = False) -> str:
        default = "rank" if self.nobs() <= _MOST_ROWS_FOR_RANKS and not covariance else "nid"
        return match_option("se", se or default, ("rank", "iid", *_SANDWICHES, "boot"))

    @checked
    def summary(
        self,
        se: str | None = None,
        covariance: bool = False,
        hs: bool = True,
        *,
        alpha: float | None = None,
        R: int | None = None,
        digits: int = 5,
    ) -> QuantileSummary:
        """The coefficients with limits by "rank", or with errors by "iid", "nid", "ker" or "boot".

        The default is "rank" up to 1,000 rows, unless `covariance` is asked for, and then "nid". Limits miss with
        probability `alpha` (0.1); the bootstrap takes `R` (200) resamples. `hs=False` takes Bofinger's bandwidth.
        """
        se, names, df = self._method(se, covariance), self.coefficient_names, self.df_residual
        for name, given, fits in (
            ("alpha", alpha is not None, se == "rank"),
            ("R", R is not None, se == "boot"),
            ("covariance", covariance, se != "rank"),
            ("hs", not hs, se not in ("rank", "boot")),
        ):
            if given and not fits:
                raise ArgumentError(f'{name}= does not apply to se="{se}"')
        if not df:
            raise DataError("the fit passes through every row, so it has no standard errors")
        if se == "rank":
            cutoff = wald_quantile(1 - check_probability("alpha", 0.1 if alpha is None else alpha), df)
            rows = [
                [value, *(self._programme.rank_limit(self._vertex, self.tau, j, side, cutoff) for side in (-1, 1))]
                for j, value in enumerate(self.estimates)
            ]
            table = RMatrix(rows, names, ["coefficients", "lower bd", "upper bd"])
            return QuantileSummary(self.call, self.tau, df, table, digits)
        draws = None
        if se == "boot":
            draws = errors.bootstrap_draws(self._programme, self.tau, check_count("R", 200 if R is None else R, 2))
        spread = self.covariance_by(se, hs) if draws is None else np.atleast_2d(np.cov(draws.T))
        columns, tests = Estimates(names, self.estimates, np.sqrt(spread.diagonal()), df).tests()
        index = label_index(names)
        table = RMatrix(tests, index, label_index(["Value", *columns[1:]]))
        result = QuantileSummary(self.call, self.tau, df, table, digits)
        result.cov, result.B = RMatrix(spread, index, index), draws
        return result

    def predict(
        self, newdata: Any = None, *, interval: str = "none", level: float = 0.95, se: str | None = None
    ) -> Any:
        """The fitted quantile. `interval="confidence"` adds its limits, from the errors `se` of `summary`."""
        if match_option("interval", interval, ("none", "confidence", "prediction")) != "confidence":
            if se is not None:
                raise ArgumentError('se= is that of an interval; add interval="confidence"')
            return super().predict(newdata, interval=interval, level=level)
        frame, spread = self.frame_on(newdata), np.asarray(self.summary(se, covariance=True).cov)
        x, values = matrix_of(frame, self.design), self.expected(frame)
        half = wald_quantile(check_probability("level", level), self.wald_df) * np.sqrt((x @ spread * x).sum(axis=1))
        table = np.column_stack([values, values - half, values + half])
        return RMatrix(frame.label(table, ["fit", "lower", "higher"], newdata is None))

    @checked
    def anova(self, *others: Any, test: str = "Wald", joint: bool = True, se: str = "nid") -> AnovaTable:
        """Wald tests of nested fits at one `tau`, or of equal slopes in fits of one model at several."""
        match_option("test", test, ("Wald",))
        if not others:
            raise self.lacks("a sequential table; give anova() a nested fit too, or use Anova()")
        if any(getattr(fit, "tau", None) != self.tau for fit in others if isinstance(fit, QuantileFit)):
            return slopes_table([self, *others], match_option("se", se, _SANDWICHES), joint)
        if not joint:
            raise ArgumentError("joint=False is for fits at different values of tau")
        return nested_table([self, *others], match_option("se", se, ("iid", *_SANDWICHES)))

    @checked
    def tidy(self, se_type: str | None = None, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """broom's columns. By ranks there are always limits, and no standard errors."""
        se, names = self._method(se_type), self.coefficient_names
        if se == "rank":
            table = self.summary(se, alpha=1 - check_probability("conf_level", conf_level)).coefficients.to_numpy()
            columns = {"term": names, **dict(zip(("estimate", "conf.low", "conf.high"), table.T, strict=True))}
        else:
            spreads = self.summary(se).coefficients["Std. Error"].to_numpy()
            columns = Estimates(names, self.estimates, spreads, self.wald_df).wald_columns(conf_int, conf_level)
        return tidy_frame(columns | {"tau": self.tau})

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        return one_row({"tau": self.tau, **self.likelihood_measures(), "df.residual": self.df_residual})

    def plot(self, *, ax: Any = None) -> "Figure":
        """The residuals against the fitted quantile."""
        return plot_quantile(self, ax)

    def parts(self) -> list[Part]:
        return self._printed(coefficient_vector(self.coefficient_names, self.estimates.tolist(), shown_digits(), gap=1))


class QuantileFits(_Quantiles, HasParts):
    """The result of `rq` at several `tau`. `fit[0.25]` is the fit at one of them, which takes every verb.

    >>> rq("mpg ~ wt + hp", [0.25, 0.75], data("mtcars"))[0.25].tau
    0.25
    """

    def __init__(self, frame: Frame, call: CallLine, tau: list[float], method: str) -> None:
        super().__init__(frame, call, tau=tau, method=method)
        self.tau, programme = np.array(tau), None
        shown = round_all(tau, 3)
        self.fits: dict[str, QuantileFit] = {}
        for each, text in zip(tau, format_numbers(shown if len(set(shown)) == len(tau) else tau, 15), strict=True):
            own = call.changed({"tau": format_number(each, 15)})
            self.fits[f"tau= {text}"] = fit = QuantileFit(frame, own, each, method, programme)
            programme = fit._programme
        self.rank, self.df_residual, self.wald_df = fit.rank, fit.df_residual, fit.wald_df
        self.estimates = np.concatenate([fit.estimates for fit in self.fits.values()])
        self.rho = np.array([fit.rho for fit in self.fits.values()])

    def __getitem__(self, name: Any) -> Any:
        found = [fit for fit in self.fits.values() if isinstance(name, float) and abs(fit.tau - name) < 1e-12]
        return found[0] if found else super().__getitem__(name)

    @cached_property
    def coefficient_names(self) -> list[str]:
        return [f"{part}:{name}" for part in self.fits for name in self.design.names]

    @property
    def coefficients(self) -> pd.DataFrame:
        return RMatrix(self.estimates.reshape(len(self.fits), -1).T, self.design.names, list(self.fits), copy=True)

    def covariance(self) -> Floats:
        return joint_covariance(list(self.fits.values()), "nid")

    def _columns(self, newdata: Any) -> Floats:
        frame = self.frame_on(newdata)
        return np.column_stack([fit.expected(frame) for fit in self.fits.values()])

    def fitted_of(self, pad: bool = True) -> Any:
        return self.frame.label(self._columns(None), self.fits, pad)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        return pd.DataFrame({name: fit.residuals_of(type, pad) for name, fit in self.fits.items()})

    def predict(self, newdata: Any = None) -> Any:
        """A column for each `tau`."""
        frame = self.frame_on(newdata)
        return RMatrix(frame.label(self._columns(frame), self.fits, newdata is None))

    def summary(self, *args: Any, **options: Any) -> QuantileSummaries:
        """A summary for each `tau`, with the options of a single fit's."""
        summaries = QuantileSummaries(fit.summary(*args, **options) for fit in self.fits.values())
        for summary in summaries:
            summary.call = self.call
        return summaries

    @checked
    def anova(self, *, test: str = "Wald", joint: bool = True, se: str = "nid") -> AnovaTable:
        """Test that the slopes are the same at every `tau`: together, or with `joint=False` one by one."""
        first, *others = self.fits.values()
        return first.anova(*others, test=test, joint=joint, se=se)

    def tidy(self, *args: Any, **options: Any) -> pd.DataFrame:
        """broom's columns, for each `tau` in turn."""
        table = pd.concat([fit.tidy(*args, **options) for fit in self.fits.values()])
        return table.set_axis(pd.RangeIndex(1, len(table) + 1))

    def plot(self, *, ax: Any = None) -> "Figure":
        """Each coefficient against `tau`. The plot of the summary adds bands."""
        return plot_coefficients(self.tau, self.design.names, self.coefficients.to_numpy(), None, ax)

    def parts(self) -> list[Part]:
        return self._printed(number_cells(self.design.names, list(self.fits), self.coefficients))
