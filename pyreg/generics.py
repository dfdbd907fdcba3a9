"""R's generic functions: each forwards to the method or field of the same name."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, cast, overload

import pandas as pd

from pyreg.base.arguments import check_positive, checked, match_option, refuse_unknown
from pyreg.base.arrays import Floats
from pyreg.base.errors import UnsupportedError
from pyreg.fit.estimates import KeptLogLik, LogLik, Parm
from pyreg.fit.model import FormulaModel, Model, described
from pyreg.fit.prediction import Prediction
from pyreg.fit.response import predict_original
from pyreg.inference.wald.coefficients import CoefficientTests
from pyreg.language.terms import Formula, as_formula, update_formula
from pyreg.numerics.families import gaussian
from pyreg.rbase.frames.summaries import summarise_data
from pyreg.rbase.tables.independence import is_table, summarise_table
from pyreg.report.arrays import RFactor, RVector
from pyreg.report.base import Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure


M = TypeVar("M", bound=FormulaModel)
S = TypeVar("S", covariant=True)


def _is_ours(thing: Any) -> bool:
    is_result = type(thing).__module__.startswith("pyreg.") and not isinstance(
        thing, pd.DataFrame | pd.Series | Formula | RVector | RFactor
    )
    return is_result or isinstance(thing, Model | CoefficientTests)


def _given(**options: Any) -> dict[str, Any]:
    """An option left at None takes the default of the model's own method."""
    return {name: value for name, value in options.items() if value is not None}


def _ask(thing: Any, names: Sequence[str], *args: Any, **options: Any) -> Any:
    """The first of the members `names` that `thing` has: called if it is a method. The last name is the verb's."""
    for name in names if _is_ours(thing) else ():
        if hasattr(type(thing), name) or hasattr(thing, name):
            member = getattr(thing, name)
            if callable(member):
                return _call(member, names[-1], args, options)
            if not args and not options:
                return member
            raise UnsupportedError(f"{names[-1]}() takes no further arguments for {described(thing)}")
    raise (type(thing) if isinstance(thing, Model) else Model).lacks(thing, f"a method for {names[-1]}()")


def _call(method: Callable[..., Any], verb: str, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """R ignores an argument that a method lacks, as in `predict(fit, data=new)`; here the error lists those it has."""
    try:
        return method(*args, **options)
    except TypeError:
        refuse_unknown(method, options, verb, " for this object")
        raise


class _Summarises(Protocol[S]):
    def summary(self) -> S: ...


@overload
def summary(object: _Summarises[S], *args: Any, **options: Any) -> S: ...
@overload
def summary(object: Any, *args: Any, **options: Any) -> Any: ...
def summary(object: Any, *args: Any, **options: Any) -> Any:
    """R's summary of a fit, a frame or a column. For lm and glm, `plot=True` draws the diagnostics too.

    >>> round(summary(lm("mpg ~ wt", data("mtcars"))).r_squared, 4)
    0.7528
    """
    if is_table(object) and not (args or options):
        return summarise_table(object)
    if isinstance(object, Report) and isinstance(object, pd.Series) and hasattr(type(object), "summary"):
        return cast(Any, object).summary(*args, **options)
    return _ask(object, ["summary"], *args, **options) if _is_ours(object) else summarise_data(object, *args, **options)


@checked
def predict(
    object: Model,
    newdata: Any = None,
    *args: Any,
    type: str | None = None,
    se_fit: bool | None = None,
    interval: Literal["none", "confidence", "prediction"] | str | None = None,
    level: float | None = None,
    **options: Any,
) -> pd.Series | pd.DataFrame | Prediction:
    """Predictions for `newdata`, a frame or a dict, or for the fitted rows.

    lm takes `interval=`, `level=`, `se_fit=` and `type="terms"`; glm takes `type="response"` too.
    `type="original"` undoes a response such as log(y).
    `help(fit.predict)` lists a model's own options.

    >>> predict(lm("mpg ~ wt", data("mtcars")), data_frame(wt=3), interval="prediction").round(2)
         fit    lwr    upr
    1  21.25  14.93  27.57
    """
    if type == "original" and isinstance(object, FormulaModel) and not (args or options or se_fit):
        return predict_original(object, newdata, **_given(interval=interval, level=level))
    args = (newdata, *args) if args or newdata is not None else ()
    return _ask(
        object, ["predict"], *args, **_given(type=type, se_fit=se_fit, interval=interval, level=level), **options
    )


def plot(x: Any, *args: Any, **options: Any) -> "Figure":
    """The diagnostics of a fit (`which=` picks among R's six), or a picture of data: a formula, x and y, or a frame.

    >>> len(plot(lm("mpg ~ wt", data("mtcars"))).axes)
    4
    """
    if _is_ours(x):
        return _ask(x, ["plot"], *args, **options)
    from pyreg.plots.graphics.scatter import plot_data

    return plot_data(x, *args, **options)


def anova(
    object: Model, *others: Model, test: str | bool | None = None, dispersion: float | None = None, **options: Any
) -> pd.DataFrame:
    """Test a fit's terms in turn, or nested fits against each other. `test=` is "F", "Chisq", "LRT" or "Rao".

    >>> anova(lm("mpg ~ wt + hp", data("mtcars")))["Df"].tolist()
    [1.0, 1.0, 29.0]
    """
    return _ask(object, ["anova"], *others, **_given(test=test, dispersion=dispersion), **options)


def confint(object: Report, parm: Parm = None, level: float = 0.95, **options: Any) -> pd.DataFrame:
    """Confidence intervals for coefficients. For a glm they come from the profile likelihood, as in R.

    `parm` holds names, or positions from 1.

    >>> confint(lm("mpg ~ wt", data("mtcars")), "wt").round(2)
        2.5 %  97.5 %
    wt  -6.49    -4.2
    """
    return _ask(object, ["confint"], parm, level, **options)


@overload
def update(object: M, formula: str | Formula | None = None, **changes: Any) -> M: ...
@overload
def update(object: str | Formula, formula: str | Formula) -> Formula: ...
def update(object: Any, formula: str | Formula | None = None, **changes: Any) -> Any:
    """Fit again with a changed formula, in which `.` is the old side, or other arguments; or change a formula.

    >>> update(lm("mpg ~ wt + hp", data("mtcars")), ". ~ . - hp + qsec").formula
    mpg ~ wt + qsec
    """
    if isinstance(object, str | Formula) and not changes:
        return update_formula(object, formula)
    return _ask(object, ["update"], *([] if formula is None else [formula]), **changes)


def coef(object: Report, *args: Any, s: Any = None, id: Any = None, **options: Any) -> pd.Series | pd.DataFrame:
    """A fit's coefficients, NaN where aliased; or a summary's table of them.

    >>> coef(lm("mpg ~ wt", data("mtcars"))).round(2).to_dict()
    {'(Intercept)': 37.29, 'wt': -5.34}
    """
    return _ask(object, ["coef_of", "coef"], *args, **_given(s=s, id=id), **options)


@checked
def residuals(object: Report, type: str | None = None, **options: Any) -> pd.Series | pd.DataFrame:
    """Residuals: "response", "working", "pearson", "deviance" (a glm's default) or "partial".

    >>> residuals(lm("mpg ~ wt", data("mtcars"))).round(2).head(1).to_dict()
    {'Mazda RX4': -2.28}
    """
    return _ask(object, ["residuals_of", "residuals"], *([] if type is None else [type]), **options)


@checked
def fitted(object: Model) -> pd.Series | pd.DataFrame:
    """The fitted values, on the scale of the response.

    >>> fitted(lm("mpg ~ wt", data("mtcars"))).round(2).head(1).to_dict()
    {'Mazda RX4': 23.28}
    """
    return _ask(object, ["fitted_of", "fitted"])


coefficients, resid, fitted_values = coef, residuals, fitted


@checked
def vcov(object: Report, *args: Any, complete: bool | None = None, **options: Any) -> pd.DataFrame:
    """The covariance of the coefficients; `complete=False` leaves out the aliased.

    >>> vcov(lm("mpg ~ wt", data("mtcars"))).round(3)["wt"].tolist()
    [-1.006, 0.313]
    """
    return _ask(object, ["vcov_of", "vcov"], *args, **_given(complete=complete), **options)


@checked
def sigma(object: Model) -> float:
    """The residual standard error.

    >>> round(sigma(lm("mpg ~ wt", data("mtcars"))), 3)
    3.046
    """
    return _ask(object, ["sigma"])


@checked
def deviance(object: Model) -> float:
    """The residual deviance, which for lm is the residual sum of squares.

    >>> round(deviance(lm("mpg ~ wt", data("mtcars"))), 1)
    278.3
    """
    return _ask(object, ["deviance"])


@checked
def df_residual(object: Model) -> int:
    """The residual degrees of freedom.

    >>> df_residual(lm("mpg ~ wt", data("mtcars")))
    30
    """
    return _ask(object, ["df_residual"])


@checked
def nobs(object: Model) -> int:
    """The number of rows in the fit, without those that are incomplete or have no weight.

    >>> nobs(lm("Ozone ~ Wind", data("airquality")))
    116
    """
    return _ask(object, ["nobs"])


@checked
def logLik(object: Model, REML: bool = False) -> LogLik:
    """The log likelihood: a float with the fields `df` and `nobs`. `REML` gives an lm's restricted one.

    >>> logLik(lm("mpg ~ wt", data("mtcars")))
    'log Lik.' -80.01471 (df=3)
    """
    found = _ask(object, ["logLik"], **_given(REML=REML or None))
    return KeptLogLik(found, found.df, found.nobs) if type(found) is LogLik else found


@checked
def extractAIC(fit: Model, scale: float = 0, k: float = 2) -> Floats:
    """The number of parameters and the AIC as `step` shows it, which for lm differs from `AIC` by a constant.

    >>> extractAIC(lm("mpg ~ wt", data("mtcars"))).round(2).tolist()
    [2.0, 73.22]
    """
    return _ask(fit, ["extractAIC"], check_positive("scale", scale, or_zero=True), check_positive("k", k, or_zero=True))


@checked
def formula(x: Any) -> Formula:
    """The formula of a fit, with `.` spelt out; or a formula from text.

    >>> formula(lm("Volume ~ .", data("trees")))
    Volume ~ Girth + Height
    """
    return _ask(x, ["formula"]) if _is_ours(x) else as_formula(x)


@checked
def family(object: Model) -> Any:
    """The family and link of a fit; for lm, the gaussian.

    >>> family(glm("am ~ wt", binomial, data("mtcars"))).link
    'logit'
    """
    return _ask(object, ["family"]) or gaussian()


@checked
def weights(object: Model, type: str = "prior") -> pd.Series | None:
    """The "prior" weights of a fit, or the "working" weights of its last iteration; None for an unweighted lm.

    >>> weights(lm("mpg ~ wt", data("mtcars"), weights="cyl")).head(3).tolist()
    [6.0, 6.0, 4.0]
    """
    is_prior = match_option("type", type, ("prior", "working")) == "prior"
    values = _ask(object, ["prior_weights", "weights"] if is_prior else ["weights"])
    if isinstance(object, FormulaModel) and isinstance(values, pd.Series) and object.frame.omitted:
        return object.frame.label(values.to_numpy(copy=True), pad=True)
    return values


@checked
def simulate(object: Model, nsim: int = 1, seed: int | None = None, **options: Any) -> pd.DataFrame:
    """`nsim` columns of responses drawn from the fitted model. A `seed` serves this call alone.

    >>> simulate(lm("mpg ~ wt", data("mtcars")), 2, seed=1).shape
    (32, 2)
    """
    return _ask(object, ["simulate"], nsim=nsim, **_given(seed=seed), **options)
