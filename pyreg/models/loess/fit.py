"""Local polynomial regression."""

from collections.abc import Mapping, Sequence
from math import ceil, nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from pyreg.base.arguments import check_count, check_positive, checked, defaults_of, did_you_mean, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ConvergenceWarning, DataError, FormulaError, UnsupportedError, warn
from pyreg.design.coding import Design, Variable
from pyreg.design.frame import Frame
from pyreg.fit.call import CallLine
from pyreg.fit.comparable import check_alike
from pyreg.fit.curve import CurveDesign, CurveModel
from pyreg.fit.estimates import wald_quantile
from pyreg.fit.linear import numeric_response
from pyreg.language.terms import Formula
from pyreg.models.loess.solver import LocalRegression, LoessSettings
from pyreg.models.loess.summary import LoessPrediction, LoessSummary
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, round_to, signif
from pyreg.report.tables import AnovaTable
from pyreg.values.kinds import Matrix


@checked
def loess(
    formula: str | Formula,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = None,
    *,
    span: float = 0.75,
    enp_target: float | None = None,
    degree: int = 2,
    parametric: Any = False,
    drop_square: Any = False,
    normalize: bool = True,
    family: str = "gaussian",
    control: Mapping[str, Any] | None = None,
    surface: str | None = None,
) -> "LoessFit":
    """Fit a smooth surface in one to four numeric predictors, by local polynomials of `degree` 0, 1 or 2.

    `span` is the share of the rows in each local fit; `enp_target` sets it from a number of parameters instead.
    `family="symmetric"` plays down outliers. `parametric` and `drop_square` name predictors. `surface="direct"` also
    predicts beyond the data; it and more are in `loess_control`.

    >>> fit = loess("dist ~ speed", data("cars"))
    >>> predict(fit, data_frame(speed=[10, 20, 30])).round(2).tolist()
    [21.87, 56.46, nan]
    """
    return LoessFit.called(loess, locals())


@checked
def loess_control(
    surface: str = "interpolate",
    statistics: str = "approximate",
    trace_hat: str = "exact",
    cell: float = 0.2,
    iterations: int = 4,
) -> dict[str, Any]:
    """Settings for `loess`. `iterations` is the number of fits with `family="symmetric"`.

    >>> loess_control(surface="dir")["surface"]
    'direct'
    """
    ways = ("approximate", "exact")
    return {
        "surface": match_option("surface", surface, ("interpolate", "direct")),
        "statistics": match_option("statistics", statistics, ways),
        "trace_hat": match_option("trace_hat", trace_hat, ways),
        "cell": check_positive("cell", cell),
        "iterations": check_count("iterations", iterations),
    }


class LoessFit(CurveModel):
    """The result of `loess`, with R's fields `n`, `enp`, `s`, `trace_hat`, `one_delta`, `two_delta` and `robust`.

    >>> isinstance(loess("dist ~ speed", data("cars")), LoessFit)
    True
    """

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        super().__init__(frame, call, **options)

        self.design, self._y, self.n = _numeric_design(frame), numeric_response(frame), frame.rows
        self.xnames = [
            label + suffix for label, variable in self.design.variables.items() for suffix in variable.suffixes
        ]
        self._x = self._predictors(frame)
        self._family = match_option("family", options["family"], ("gaussian", "symmetric"))
        self.pars, self.normalize = self._settings(options), bool(options["normalize"])
        if frame.weights is not None and not frame.weights.any():
            raise DataError("every weight is zero, so there is nothing to fit")
        self.divisor = self._divisors()
        smooth = self._smooth = LocalRegression(self._x / self.divisor, self._y, frame.weights, self.pars)
        self._fitted, self.s, self.enp, self.trace_hat = smooth.fitted, smooth.scale, smooth.enp, smooth.trace_hat
        self.one_delta, self.two_delta = smooth.one_delta, smooth.two_delta
        if smooth.doubtful:
            warn(
                "some neighbourhoods hold too few distinct values for a local fit of this degree, or the span is too "
                "small to interpolate well; raise span= or lower degree=",
                ConvergenceWarning,
            )

    def _settings(self, options: dict[str, Any]) -> LoessSettings:
        control, degree = options.get("control") or {}, check_count("degree", options["degree"], least=0)
        known = ("surface", "statistics", "trace_hat", "cell", "iterations")
        if not isinstance(control, Mapping) or any(name not in known for name in control):
            raise ArgumentError(f"control= should come from loess_control(), or be a dict with any of {quoted(known)}")
        control = loess_control(**{**control, **({"surface": options["surface"]} if options.get("surface") else {})})
        if self._family == "gaussian" and control["iterations"] not in (1, loess_control()["iterations"]):
            raise ArgumentError('iterations= goes with family="symmetric"')
        control["iterations"] = control["iterations"] if self._family == "symmetric" else 1
        parametric, dropped = (self._flags(name, options[name]) for name in ("parametric", "drop_square"))
        if degree > 2:
            raise ArgumentError(f"degree={degree} should be 0, 1 or 2")
        if all(parametric):
            raise ArgumentError("parametric= names every predictor, which leaves nothing to smooth; use lm()")
        if any(dropped) and (degree < 2 or len(dropped) == 1):
            raise ArgumentError("drop_square= needs degree=2 and two or more predictors")
        span = check_positive("span", options["span"])
        if options.get("enp_target") is not None:
            if span != defaults_of(loess)["span"]:
                raise ArgumentError("give span= or enp_target=, not both")
            local = LoessSettings(span, degree, parametric, dropped, **control).local_parameters
            span = 1.2 * local / check_positive("enp_target", options["enp_target"])
        if span > 1:
            raise ArgumentError(
                f"a span of {span:g} is above 1, the most that is supported; for less bend, lower degree="
            )
        return LoessSettings(span, degree, parametric, dropped, **control)

    def _flags(self, argument: str, given: Any) -> tuple[bool, ...]:
        """One flag for each predictor, from names or from flags."""
        items = [given] if np.ndim(given) == 0 else list(given)
        if all(isinstance(item, bool | np.bool_) for item in items) and len(items) in (1, len(self.xnames)):
            return tuple(map(bool, items * (len(self.xnames) // len(items))))
        for item in items:
            if item not in self.xnames:
                near = did_you_mean(str(item), self.xnames) or f"; it takes {quoted(self.xnames)}, or a flag for each"
                raise ArgumentError(f"{argument}= has {item!r}, which is not a predictor{near}")
        return tuple(name in items for name in self.xnames)

    def _predictors(self, frame: Frame) -> Floats:
        values = (frame.values[label] for label in self.design.variables)
        return np.column_stack([getattr(value, "values", value) for value in values])

    def _divisors(self) -> Floats:
        """With several predictors, the standard deviation of each without the tenth of its values at either end."""
        if len(self.xnames) == 1 or not self.normalize or self.n < 4:
            return np.ones(len(self.xnames))
        cut = ceil(0.1 * self.n)
        with np.errstate(all="ignore"):
            spreads = np.sort(self._x, axis=0)[cut:-cut].std(axis=0, ddof=1)
        for name, spread in zip(self.xnames, spreads, strict=True):
            if not 0 < spread < np.inf:
                raise DataError(
                    f"{name!r} has no usable spread in its middle 80% to scale by; drop it, or set normalize=False"
                )
        return spreads

    @property
    def x(self) -> pd.DataFrame:
        return self.frame.label(self._x.copy(), self.xnames)

    @property
    def y(self) -> pd.Series:
        return self.observed()

    @property
    def robust(self) -> Floats:
        return self._smooth.robust.copy()

    def nobs(self) -> int:
        return self.n

    def sigma(self) -> float:
        return self.s

    def _where_covered(self, function: Any, frame: Frame) -> Floats:
        x, values = self._predictors(frame) / self.divisor, np.full(frame.rows, nan)
        covered = self._smooth.covers(x)
        if covered.any():
            values[covered] = function(x[covered])
        return values

    def curve_on(self, frame: Frame) -> Floats:
        return self._where_covered(self._smooth.values, frame)

    @checked
    def predict(self, newdata: Any = None, se: bool = False) -> Any:
        """The surface at `newdata`: NaN beyond the range of the data, unless it was fitted with surface="direct".

        With one predictor, `newdata` may be its values. With `se`, the result has `.fit`, `.se_fit` and `.df`.
        """
        if isinstance(newdata, list | tuple | range | np.ndarray | pd.Series | float | int) and np.ndim(newdata) < 2:
            if self.xnames != self.frame.predictor_names or len(self.xnames) > 1:
                raise ArgumentError(f"newdata should be a frame or dict with {quoted(self.frame.predictor_names)}")
            newdata = {self.xnames[0]: np.atleast_1d(newdata)}
        if not se:
            return super().predict(newdata)
        frame = self.frame_on(newdata)
        values = self._fitted.copy() if newdata is None else self.curve_on(frame)
        fit, errors = (
            frame.label(each, pad=True) for each in (values, self._where_covered(self._smooth.errors, frame))
        )
        return LoessPrediction(fit, errors, self._lookup_df(), self.s)

    def _lookup_df(self) -> float:
        return self.one_delta**2 / self.two_delta if self.two_delta else nan

    def limits_on(self, newdata: Any, interval: str, level: float) -> tuple[Floats, Floats] | None:
        if interval != "confidence":
            return None
        frame = self.frame_on(newdata)
        curve, half = (
            self.curve_on(frame),
            wald_quantile(level, self._lookup_df()) * self._where_covered(self._smooth.errors, frame),
        )
        return curve - half, curve + half

    def measures(self) -> dict[str, float]:
        return {"RSE": self.s}

    def summary(self) -> LoessSummary:
        """R's summary: the fit with its settings."""
        return LoessSummary(self, self.pars, self._family, self.normalize, self.n, self.enp, self.s, self.trace_hat)

    def anova(self, *others: "LoessFit") -> AnovaTable:
        """Approximate F tests of each fit against the one before."""
        if not others:
            raise UnsupportedError("anova() of loess fits compares two or more, as in anova(smoother, rougher)")
        fits: Sequence[LoessFit] = [self, *others]
        check_alike(fits)
        roughest = max(fits, key=lambda fit: fit.enp)
        scales, first, second = np.array([(fit.s, fit.one_delta, fit.two_delta) for fit in fits]).T
        rss, change, df = scales**2 * first, np.abs(np.diff(first)), roughest._lookup_df()
        with np.errstate(all="ignore"):
            f = np.abs(np.diff(rss)) / change / roughest.s**2
            p_values = fdtrc(change**2 / np.abs(np.diff(second)), df, f)
        columns = {
            "ENP": [round_to(fit.enp, 2) for fit in fits],
            "RSS": rss,
            "F-value": [nan, *f],
            "Pr(>F)": [nan, *p_values],
        }
        calls = (" ".join(line.strip() for line in str(fit.call).splitlines()) for fit in fits)
        heading = [f"Model {number}: {call}" for number, call in enumerate(calls, 1)]
        heading.append(f"\nAnalysis of Variance:   denominator df {format_number(round_to(df, 2))}\n")
        return AnovaTable.of(columns, [f"[{i + 1},]" for i in range(len(fits))], heading)

    @checked
    def augment(self, *, newdata: Any = None, se_fit: bool = False) -> pd.DataFrame:
        """The model's variables with fitted values and residuals; or `newdata` with predictions."""
        frame, columns = self.frame_on(newdata), {}
        columns[".fitted"] = self._fitted if newdata is None else self.curve_on(frame)
        if se_fit:
            columns[".se.fit"] = self._where_covered(self._smooth.errors, frame)
        if newdata is None:
            return self.model.assign(**columns, **{".resid": self._y - self._fitted})
        assert frame.inputs.table is not None
        return frame.inputs.table.to_pandas().assign(**columns)

    def parts(self) -> list[Part]:
        scale = "Standard Error" if self._family == "gaussian" else "Scale Estimate"
        return [
            f"Call:\n{self.call}\n\nNumber of Observations: {self.n} \n"
            f"Equivalent Number of Parameters: {format_number(round_to(self.enp, 2))} \n"
            f"Residual {scale}: {format_number(signif(self.s, 4), na='NaN')} "
        ]


def _numeric_design(frame: Frame) -> Design:
    if frame.terms.offsets:
        raise FormulaError("loess() takes no offset; subtract it from the response")
    variables = {}
    for label in dict.fromkeys(label for term in frame.terms.terms for label in term):
        value = frame.values[label]
        if isinstance(value, Matrix):
            suffixes = value.names or tuple(str(j + 1) for j in range(value.values.shape[1]))
            variables[label] = Variable(suffixes, is_matrix=True)
        elif isinstance(value, np.ndarray):
            variables[label] = Variable(("",))
        else:
            raise DataError(f"{label!r} is not numeric, as loess() needs; fit each of its groups with subset=")
    if not 1 <= (count := sum(len(variable.suffixes) for variable in variables.values())) <= 4:
        raise FormulaError(f"loess() takes one to four predictors, not {count}")
    return CurveDesign(variables, "loess")
