"""lm with several responses, nls and loess: the protocol, refusals and hard inputs. R's numbers are in the cases."""

import numpy as np
import pandas as pd
import pytest

import pyreg as r

CARS, MTCARS = r.data("cars"), r.data("mtcars")
POWER, START = "dist ~ a * speed^b", {"a": 1, "b": 1}
MAKERS = {
    "responses": lambda data=CARS: r.lm("cbind(dist, root = sqrt(dist)) ~ speed", data),
    "nls": lambda data=CARS: r.nls(POWER, data, START),
    "loess": lambda data=CARS: r.loess("dist ~ speed", data),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_protocol(kind):
    fit, rows = MAKERS[kind](), np.r_[0:50:2, 49]
    direct = MAKERS[kind](CARS.iloc[rows])
    np.testing.assert_allclose(fit.refit_rows(rows).expected(fit.rows_at([1, 3])), direct.predict(CARS.iloc[[1, 3]]))
    np.testing.assert_allclose(r.fitted(r.update(fit, data=CARS.iloc[rows])), r.fitted(direct))
    assert r.predict(fit, {"speed": [10, np.nan]}).isna().to_numpy().reshape(2, -1)[:, 0].tolist() == [False, True]


@pytest.mark.parametrize("kind", ["nls", "loess"])
def test_one_curve(kind):
    fit = MAKERS[kind]()
    np.testing.assert_allclose(fit.observed(CARS) - fit.expected(CARS), r.residuals(fit))
    np.testing.assert_allclose(r.augment(fit)[".resid"], r.residuals(fit))
    (curve,) = [line for line in r.plot(fit).axes[0].lines if line.get_gid() == "curve"]
    np.testing.assert_allclose(curve.get_ydata()[[0, -1]], r.fitted(fit).iloc[[0, -1]])


def test_each_response_is_a_whole_fit():
    air = r.data("airquality")
    both = r.lm("cbind(Ozone, Solar.R) ~ Wind + Temp", air)
    alone = r.lm("Ozone ~ Wind + Temp", r.na_omit(air))
    pd.testing.assert_frame_equal(r.drop1(both["Ozone"]), r.drop1(alone))
    np.testing.assert_allclose(r.tidy(both, conf_int=True).iloc[:3, 2:], r.tidy(alone, conf_int=True).iloc[:, 1:])
    assert r.update(both, "Ozone ~ .").coef.ndim == 1


def test_dependent_responses_have_no_test():
    with pytest.raises(r.FitError, match="linearly dependent"):
        r.anova(r.lm("cbind(mpg, hp, mpg + hp) ~ wt", MTCARS))


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        (POWER, {"start": {"a": 1}}, "'b' is not in the data.*If it is a parameter"),
        (POWER, {"start": START | {"c": 1}}, "'c'.*does not use"),
        (POWER, {"start": {"a": "one", "b": 1}}, "should be numbers"),
        (POWER, {"start": {"a": 1, "b": 1000}}, "at start=.*infinite"),
        (POWER, {"start": START, "control": {"maxiter": 1}}, "exceeded maximum of 1"),
        (POWER, {"start": START, "control": {"maxit": 1}}, "did you mean 'maxiter'"),
        (POWER, {"start": START, "lower": 0}, 'need algorithm="port"'),
        (POWER, {"start": START, "lower": {"b": 2}, "algorithm": "port"}, "'b', 1, lies outside"),
        ("dist ~ a * b * speed", {"start": START}, "singular gradient.*'b'"),
        ("dist ~ SSlogis(speed, a, b)", {}, "takes the arguments"),
    ],
)
def test_nls_names_the_cause(formula, options, cause):
    with pytest.raises(r.PyregError, match=cause):
        r.nls(formula, CARS, **options)


def test_nls_may_only_warn():
    with pytest.warns(r.ConvergenceWarning, match="exceeded"):
        fit = r.nls(POWER, CARS, START, r.nls_control(maxiter=1, warnOnly=True))
    assert "Reason stopped" in str(fit)


def test_nls_refuses_a_singular_start_and_fits_exact_data():
    with pytest.raises(r.FitError, match="singular gradient"):
        r.nls(POWER, CARS, {"a": 0, "b": 1})
    x = np.arange(1.0, 11)
    np.testing.assert_allclose(
        r.nls("y ~ a * exp(b * x)", {"x": x, "y": 2 * np.exp(x / 4)}, {"a": 1, "b": 0.3}).coef, [2, 0.25]
    )


def test_nls_expressions():
    def power(x, a, b):
        return a * x**b

    plain = MAKERS["nls"]()
    for formula in ("dist ~ power(speed, a, b)", "CARS$dist ~ a * abs(CARS$speed^b)"):
        np.testing.assert_allclose(r.nls(formula, CARS, START).coef, plain.coef, rtol=1e-6)
    centred = r.nls("dist ~ a * exp(b * (speed - mean(speed)))", CARS, {"a": 40, "b": 0.1})
    np.testing.assert_allclose(centred.predict(CARS.head(3)), r.fitted(centred).head(3))
    assert str(r.update(plain, ". ~ . + c", start={"a": 1, "b": 1.5, "c": 0}).formula) == "dist ~ (a * speed^b) + c"


def test_nls_on_many_rows_agrees_with_lm():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=5000), "y": rng.normal(size=5000)})
    curve, line = r.nls("y ~ a + b * x", rows, START), r.lm("y ~ x", rows)
    np.testing.assert_allclose(r.summary(curve).coefficients, r.summary(line).coefficients, rtol=1e-4)
    np.testing.assert_allclose(r.confint(curve), r.confint(line), rtol=1e-4)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("mpg ~ wt", {"span": 0.01}, "takes 0 of the 32 rows"),
        ("mpg ~ wt", {"span": 2}, "above 1"),
        ("mpg ~ wt", {"span": np.nan}, "positive number"),
        ("mpg ~ wt", {"degree": 3}, "0, 1 or 2"),
        ("mpg ~ wt", {"weights": "0 * wt"}, "every weight is zero"),
        ("mpg ~ wt", {"family": "sym", "subset": "1:6", "degree": 1}, "needs 7 rows"),
        ("mpg ~ am", {"span": 0.5}, "no width"),
        ("mpg ~ factor(am)", {}, "not numeric"),
        ("mpg ~ .", {}, "one to four predictors, not 10"),
        ("mpg ~ wt + I(0 * hp)", {}, "no usable spread"),
        ("mpg ~ wt + hp", {"parametric": "Hp"}, "did you mean 'hp'"),
    ],
)
def test_loess_names_the_cause(formula, options, cause):
    with pytest.raises(r.PyregError, match=cause):
        r.loess(formula, MTCARS, **options)


def test_loess_takes_bare_values_at_any_scale():
    expected = MAKERS["loess"]().predict([10, 20])
    np.testing.assert_allclose(MAKERS["loess"](CARS * 1e200).predict([10e200, 20e200]), expected * 1e200)
