"""A fit and the caller's data never change each other."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pyreg import (
    Gamma,
    binomial,
    contr_sum,
    data,
    fitted,
    glm,
    lm,
    model_matrix,
    poisson,
    predict,
    quasi,
    residuals,
    step,
    summary,
    update,
    vcov,
    weights,
)


def described(fit):
    """Results that are worked out only when they are asked for."""
    return [
        residuals(fit).tolist(),
        fit.model.to_numpy().tolist(),
        update(fit).coef.tolist(),
        list(residuals(fit).index),
    ]


def columns(rows):
    rng = np.random.default_rng(0)
    return {name: rng.random(rows) + 1 for name in ("y", "x", "w")}


@pytest.mark.parametrize("model", [lm, glm])
@pytest.mark.parametrize("rows", [20, 70_000])
def test_writes_to_the_frame(model, rows):
    frame = pd.DataFrame(columns(rows))
    fit, reference = (model("y ~ x", data=each, weights=each.w) for each in (frame, frame.copy()))
    frame.iloc[0] = 9.0
    frame["x"] *= 2
    frame.index += 1
    frame.columns = ["x", "y", "w"]
    assert described(fit) == described(reference)


@pytest.mark.parametrize(
    ("wrap", "rows"),
    [(lambda arrays: pd.DataFrame(arrays, copy=False), 20), (dict, 70_000), (pl.DataFrame, 20), (pl.DataFrame, 70_000)],
)
def test_writes_to_arrays_beneath_a_table(wrap, rows):
    arrays = columns(rows)
    fit = lm("y ~ x", wrap(arrays))
    arrays["x"][:5] = arrays["y"][:5] = 0
    assert described(fit) == described(lm("y ~ x", wrap(columns(rows))))


def test_writes_to_variables_and_arguments():
    y, x, w = columns(20).values()
    x, keep, degree, knots = x.tolist(), w > 1.1, 2, [1.5]
    fit, reference = (lm("y ~ bs(x, knots = knots, degree = degree)", weights=w, offset=w, subset=keep) for _ in "ab")
    before = described(reference)
    y[0], x[0], w[0], keep[:5], degree, knots[0] = 9, 9, 9, False, degree + 1, 1.2
    assert described(fit) == before


def test_writes_to_contrasts_start_and_control():
    coding, start, control = np.array(contr_sum(6)), [2.0, 0, 0, 0, 0, 0], {"maxit": 20}
    fit = glm("count ~ spray", poisson, data("InsectSprays"), contrasts={"spray": coding}, start=start, control=control)
    before = described(fit)
    coding *= 2
    start[0], control["maxit"] = 5.0, 1
    assert described(fit) == before


@pytest.mark.parametrize("model", [lm, glm])
def test_writes_to_results(model):
    fit = model("dist ~ speed", data=data("cars"), weights="speed", offset="speed")
    before = described(fit), str(summary(fit)), fit.resid.tolist(), fit.offset.tolist()
    results = [fit.coef, fit.resid, fit.fitted, fit.weights, fit.offset, fit.model, summary(fit).coef]
    results += [verb(fit) for verb in (residuals, fitted, predict, vcov, weights, model_matrix)]
    for result in [*results, *([fit.y, fit.prior_weights] if model is glm else [])]:
        result.iloc[:] = 7.0
    assert (described(fit), str(summary(fit)), fit.resid.tolist(), fit.offset.tolist()) == before


def test_a_function_that_writes_to_its_argument_reaches_neither_the_data_nor_the_fit():
    def doubled(values):
        values *= 2
        return values

    cars = data("cars").astype(float)
    fit = lm("dist ~ doubled(speed)", cars)
    predict(fit, cars)
    pd.testing.assert_frame_equal(cars, data("cars").astype(float))
    assert update(fit).coef.tolist() == fit.coef.tolist()


def test_update_reads_anew_the_variables_that_its_arguments_name():
    train, degree = np.arange(1, 21), 1
    fit = lm("dist ~ poly(speed, degree)", data("cars"), subset="train")
    train, degree = np.arange(1, 31), 3
    assert (update(fit).nobs(), update(fit).rank) == (20, 2)
    assert update(fit, subset="train").nobs() == len(train)
    assert update(fit, "~ poly(speed, degree)").rank == degree + 1


def test_update_keeps_the_vectors_that_are_the_fits_data():
    y, x, _ = columns(20).values()
    fit, wanted = lm("y ~ x"), lm("y ~ x + I(x^2)").coef
    x[:] = y
    pd.testing.assert_series_equal(update(fit, "~ . + I(x^2)").coef, wanted)


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))], ids=["copy", "pickle"]
)
@pytest.mark.parametrize(
    "make",
    [
        lambda d: lm("mpg ~ poly(wt, 2) + ns(hp, 2) + factor(cyl) + np.log(disp)", d, weights="gear"),
        lambda d: lm("mpg ~ wt", pl.from_pandas(d)),
        lambda d: glm("am ~ scale(wt)", binomial("probit"), d),
        lambda d: glm("mpg ~ cut(wt, 3)", Gamma, d),
        lambda d: glm("mpg ~ wt", quasi(link="log", variance="mu"), d),
        lambda d: step(lm("mpg ~ .", d), trace=0),
    ],
    ids=["lm", "polars", "probit", "gamma", "quasi", "step"],
)
def test_a_duplicate_does_all_that_the_fit_does(make, duplicate):
    mtcars = data("mtcars")
    fit = make(mtcars)
    twin = duplicate(fit)
    assert str(summary(twin)) == str(duplicate(summary(fit))) == str(summary(fit))
    assert described(twin) == described(fit)
    assert str(twin.anova()) == str(fit.anova())
    pd.testing.assert_series_equal(predict(twin, mtcars), predict(fit, mtcars))
