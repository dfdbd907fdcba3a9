"""A series' autocorrelations, and the portmanteau tests of them."""

from math import floor, log10, sqrt
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from pyreg.base.arguments import check_count, check_probability, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError
from pyreg.htests.samples.inputs import dot, observed, sample
from pyreg.plots import style
from pyreg.plots.marks import draw_segments
from pyreg.plots.options import Titles, check_names, set_frame
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.htest import HTest
from pyreg.report.layout import vector_lines
from pyreg.report.numbers import format_numbers, round_all

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS = {
    "correlation": ("Autocorrelations", "ACF"),
    "covariance": ("Autocovariances", "ACF (cov)"),
    "partial": ("Partial autocorrelations", "Partial ACF"),
}


class Correlogram(Report):
    """`acf` holds the value at each `lag`. If it was plotted, `figure` is the plot."""

    figure: "Figure | None" = None

    def __init__(self, values: Floats, type: str, n_used: int, series: str) -> None:
        self.acf, self.type, self.n_used, self.series = values.view(RVector), type, n_used, series
        self.lag = (np.arange(len(values)) + (type == "partial")).view(RVector)

    def lines(self) -> list[str]:
        values = self.acf.tolist()
        texts = format_numbers(values if self.type == "covariance" else round_all(values, 3), 3)
        title = f"{_KINDS[self.type][0]} of series '{self.series}', by lag"
        return ["", title, "", *vector_lines(list(map(str, self.lag.tolist())), texts)]

    def plot(self, *, ci: float = 0.95, ax: Any = None, **look: Any) -> "Figure":
        """A spike for each lag, and the limits that white noise keeps within with the probability `ci`."""
        check_names("acf", look, Titles)
        reach, ax = special.ndtri((1 + check_probability("ci", ci)) / 2) / sqrt(self.n_used), style.new_axes(ax)
        set_frame(ax, look, f"Series {self.series}", "Lag", _KINDS[self.type][1])
        draw_segments(ax, self.lag * 1.0, np.zeros(len(self.acf)), self.acf, color=style.POINT, linewidth=1.6)
        style.guide_line(ax, h=0)
        for limit in (-reach, reach) * (self.type != "covariance"):
            ax.axhline(limit, color=style.ACCENT, linestyle="--", linewidth=1)
        return style.finish(ax)


@checked
def acf(
    x: Any,
    lag_max: int | None = None,
    type: str = "correlation",
    plot: bool = True,
    *,
    demean: bool = True,
    **look: Any,
) -> Correlogram:
    """The "correlation", "covariance" or "partial" correlation of one series with its past, up to `lag_max`.

    >>> acf(data("longley")["Employed"], 2, plot=False).acf.round(3)
    [1] 1.000 0.782 0.622
    """
    name = argument_texts("acf", {"x": x})["x"]
    return _correlogram(x, name, lag_max, match_option("type", type, list(_KINDS)), plot, demean, look)


@checked
def pacf(x: Any, lag_max: int | None = None, plot: bool = True, **look: Any) -> Correlogram:
    """The partial autocorrelations; see `acf`.

    >>> pacf(data("longley")["Employed"], 2, plot=False).acf.round(3)
    [1] 0.782 0.029
    """
    return _correlogram(x, argument_texts("pacf", {"x": x})["x"], lag_max, "partial", plot, True, look)


@checked
def Box_test(x: Any, lag: int = 1, type: str = "Box-Pierce", fitdf: int = 0) -> HTest:
    """The "Box-Pierce" or "Ljung-Box" test that a series has no autocorrelation up to `lag`.

    `fitdf` is the number of ARMA coefficients, if `x` holds their residuals.

    >>> round(Box_test(data("longley")["Unemployed"], 2, "Ljung").p_value, 4)
    0.0835
    """
    name, type = argument_texts("Box_test", {"x": x})["x"], match_option("type", type, ("Box-Pierce", "Ljung-Box"))
    values = sample(x, name)
    count = len(observed(values, name))
    if not check_count("fitdf", fitdf, 0) < check_count("lag", lag) < count:
        raise ArgumentError(f"lag={lag} should be above fitdf={fitdf}, and below the {count} values of {name!r}")
    squares = _correlations(_covariances(values, lag, True), name)[1:] ** 2
    weights = np.ones(lag) if type == "Box-Pierce" else (count + 2) / (count - np.arange(1, lag + 1))
    statistic = count * weights @ squares
    return HTest(
        method="Box-Pierce test" if type == "Box-Pierce" else "Box-Ljung test",
        data_name=name,
        statistic={"X-squared": statistic},
        parameter={"df": lag - fitdf},
        p_value=special.chdtrc(lag - fitdf, statistic),
    )


def _correlogram(
    x: Any, name: str, lag_max: int | None, kind: str, plot: bool, demean: bool, look: dict[str, Any]
) -> Correlogram:
    values = sample(x, name)
    if len(values) < 2 or not np.isfinite(values).all():
        raise DataError(f"{name!r} should have at least 2 values, and none missing or infinite")
    if look and not plot:
        raise ArgumentError(f"{next(iter(look))}= is not an argument without plot=True")
    lags = floor(10 * log10(len(values))) if lag_max is None else check_count("lag_max", lag_max, kind == "partial")
    found = _covariances(values, min(lags, len(values) - 1), demean)
    if kind != "covariance":
        found = _correlations(found, name)
    result = Correlogram(_partials(found) if kind == "partial" else found, kind, len(values), name)
    if plot:
        result.figure = result.plot(**look)
    return result


def _covariances(x: Floats, lags: int, demean: bool) -> Floats:
    """With missing values, each sum is over the complete pairs, and is divided by their number plus the lag."""
    known, size = (x == x) * 1.0, len(x)
    x = np.nan_to_num(x - np.nanmean(x) if demean else x)
    return np.array([dot(x[k:], x[: size - k]) / (dot(known[k:], known[: size - k]) + k) for k in range(lags + 1)])


def _correlations(covariances: Floats, name: str) -> Floats:
    if not covariances[0]:
        raise DataError(f"{name!r} is constant, so it has no autocorrelations")
    return np.clip(covariances / covariances[0], -1, 1)


def _partials(r: Floats) -> Floats:
    """The Durbin-Levinson recursion."""
    slopes, partials = np.empty(0), []
    for k in range(1, len(r)):
        partials.append(last := (r[k] - slopes @ r[k - 1 : 0 : -1]) / (1 - slopes @ r[1:k]))
        slopes = np.append(slopes - last * slopes[::-1], last)
    return np.array(partials)
