"""Ridge, lasso and elastic net regression, as R's glmnet package fits them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pyreg.base.arguments import check_count, checked, defaults_of, match_option, quoted
from pyreg.base.arrays import Integers
from pyreg.base.errors import ArgumentError
from pyreg.base.labels import same_order
from pyreg.design.frame import evaluate_on_rows
from pyreg.fit.call import CallLine, record_call
from pyreg.language.parse import parse
from pyreg.language.terms import Formula, read_formula
from pyreg.models.glmnet.cv import MEASURES, CvGlmnet, FoldPlan
from pyreg.models.glmnet.fit import Glmnet
from pyreg.models.glmnet.options import Options, read_family
from pyreg.models.glmnet.training import Training, read_training
from pyreg.values.convert import as_factor, to_value


@checked
def glmnet(
    x: Any,
    y: Any = None,
    family: Any = "gaussian",
    weights: Any = None,
    offset: Any = None,
    alpha: float = 1,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_: Any = None,
    standardize: bool = True,
    intercept: bool = True,
    thresh: float = 1e-7,
    dfmax: int | None = None,
    *,
    penalty_factor: Any = None,
    lower_limits: Any = None,
    upper_limits: Any = None,
    maxit: int = 100_000,
    control: Mapping[str, Any] | None = None,
    data: Any = None,
) -> Glmnet:
    """A lasso (`alpha=1`), ridge (`alpha=0`) or elastic net, along a path of penalties.

    `x` is a matrix and `y` the response, or `x` is a formula over `data`. `family` is "gaussian", "binomial" or
    "poisson". `penalty_factor` and the limits take a number for each column, or a dict by column name; a factor of
    0 keeps a column unpenalised and one of infinity leaves it out.

    A gaussian fit with under 500 columns has R's digits: it stops at `thresh`, off the exact minimum from about the
    third digit. Other fits match R's at a tight `thresh`. A large first fit compiles its solver, once.

    >>> fit = glmnet("mpg ~ wt + hp + qsec + drat", data=data("mtcars"))
    >>> coef(fit, s=2)
    5 x 1 sparse Matrix of class "dgCMatrix"
    ...
    qsec         .
    drat         .
    """
    arguments = dict(locals())
    training = read_training(x, y, data, read_family(family), weights, offset)
    return Glmnet.of(training, Options.of(arguments, training.names), _call(glmnet, arguments))


@checked
def cv_glmnet(
    x: Any,
    y: Any = None,
    weights: Any = None,
    offset: Any = None,
    lambda_: Any = None,
    type_measure: str = "default",
    nfolds: int | None = None,
    foldid: Any = None,
    alignment: str = "lambda",
    grouped: bool = True,
    keep: bool = False,
    *,
    control: Mapping[str, Any] | None = None,
    data: Any = None,
    family: Any = "gaussian",
    alpha: float = 1,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    intercept: bool = True,
    thresh: float = 1e-7,
    dfmax: int | None = None,
    penalty_factor: Any = None,
    lower_limits: Any = None,
    upper_limits: Any = None,
    maxit: int = 100_000,
) -> CvGlmnet:
    """`glmnet` with its lambda chosen by cross-validation. After `set_seed`, the folds are R's.

    `type_measure` is "mse", "mae" or "deviance", and for a binomial response also "class" or "auc". There are
    `nfolds` folds, by default 10, or `foldid` gives each row's. With `keep`, `fit_preval` holds the held-out linear
    predictors.

    >>> set_seed(1)
    >>> cv = cv_glmnet("medv ~ .", data=data("Boston"))
    >>> round(cv.lambda_1se, 4), int(cv.nzero.iloc[cv.index["1se"] - 1])
    (0.4564, 8)
    >>> predict(cv, data("Boston").head(2)).round(1).tolist()
    [30.3, 25.5]
    """
    arguments = dict(locals())
    training = read_training(x, y, data, read_family(family), weights, offset)
    by_fraction = match_option("alignment", alignment, ("lambda", "fraction")) == "fraction"
    measure, folds = (
        _measure(type_measure, training.family),
        None if nfolds is None else check_count("nfolds", nfolds, least=3),
    )
    if training.frame is None:
        same_order([("x", x), ("y", y), ("foldid", foldid)])
    plan = FoldPlan(measure, folds, _fold_labels(foldid, training), by_fraction, bool(grouped), bool(keep))
    return CvGlmnet(training, Options.of(arguments, training.names), plan, _call(cv_glmnet, arguments))


def _call(function: Callable[..., Any], arguments: Mapping[str, Any]) -> CallLine:
    defaults = defaults_of(function)
    values = {name: arguments[name] for name in defaults}
    if not isinstance(values["x"], str | Formula):
        return record_call(function.__name__, values, defaults)
    call = record_call(function.__name__, values | {"x": read_formula(values["x"])}, defaults)
    renamed = {"x": "formula", "y": "data"}
    return CallLine(
        call.function, {renamed.get(name, name): text for name, text in call.arguments.items() if text is not None}
    )


def _measure(name: str, family: str) -> str:
    measure = match_option("type_measure", name, ("default", *MEASURES["binomial"]))
    if measure != "default" and measure not in MEASURES[family]:
        raise ArgumentError(f"type_measure={name!r} needs a binomial response; use one of {quoted(MEASURES[family])}")
    return next(iter(MEASURES[family])) if measure == "default" else measure


def _fold_labels(foldid: Any, training: Training) -> Integers | str | None:
    """One code for each row in use. With a formula, `foldid` may also cover the incomplete rows that were dropped."""
    if foldid is None:
        return None
    if training.partitioned is not None:
        if not isinstance(foldid, str):
            raise ArgumentError('with a Dask frame, give foldid= as the name of a column, such as foldid="fold"')
        return foldid
    if isinstance(foldid, str) and training.frame is not None:
        foldid = evaluate_on_rows(training.frame, parse(foldid), "foldid=")
    codes, frame = np.array(as_factor(to_value(foldid, "foldid")).codes), training.frame
    if frame is not None:
        frame.check_order(foldid, "foldid=")
    if frame is not None and frame.positions is not None and len(codes) == frame.data_rows:
        codes = codes[frame.positions]
    if len(codes) != len(training.x) or codes.min() < 0:
        raise ArgumentError(f"foldid should give a fold for each of the {len(training.x)} rows")
    return codes
