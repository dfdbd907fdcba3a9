import importlib

import numpy as np
import pytest

from pyreg import ArgumentError, DataError, DataWarning, UnsupportedError, cv_glm, data, glm, lm, rlm, set_seed

module = importlib.import_module("pyreg.validation.cross_validation.cv_glm")


@pytest.mark.parametrize(
    ("formula", "closed"),
    [
        ("mpg ~ poly(hp, 3) + factor(cyl) * wt", True),
        ("log(mpg) ~ scale(hp) + I(wt^2)", True),
        ("mpg ~ ns(hp, 3)", False),
        ("mpg ~ pmax(hp, mean(hp))", False),
        ("mpg ~ poly(hp, 2):wt", False),
    ],
)
def test_closed_form_is_used_just_where_it_equals_refitting(formula, closed, monkeypatch):
    cars = data("mtcars")
    fit = lm(formula, cars, weights="qsec")
    assert module.has_closed_form(fit) == closed
    monkeypatch.setattr(module, "has_closed_form", lambda _: True)
    quick = cv_glm(cars, fit).delta
    monkeypatch.setattr(module, "has_closed_form", lambda _: False)
    assert np.allclose(quick, cv_glm(cars, fit).delta, rtol=1e-9) == closed


@pytest.mark.filterwarnings("ignore:predict extrapolates")
def test_a_robust_fit_is_refitted_without_each_row():
    d = data("stackloss")
    fit = rlm("stack.loss ~ .", d, maxit=100)
    guesses = [rlm("stack.loss ~ .", d.drop(i), maxit=100).expected(d)[i - 1] for i in d.index]
    assert cv_glm(d, fit).delta[0] == pytest.approx(np.mean((d["stack.loss"] - guesses) ** 2))


def test_incomplete_rows_are_left_out_with_a_warning():
    air = data("airquality")
    fit = glm("Ozone ~ Wind", data=air)
    with pytest.warns(DataWarning, match="116 rows"):
        delta = cv_glm(air, fit).delta
    assert delta == pytest.approx(cv_glm(air.dropna(subset="Ozone"), fit).delta)


def test_warning_from_the_folds_is_given_once():
    cars = data("mtcars")
    with pytest.warns(UserWarning):
        fit = glm("I(wt > 3) ~ wt", "binomial", cars)
    set_seed(1)
    with pytest.warns(UserWarning, match="separation") as caught:
        cv_glm(cars, fit, K=4)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda d: cv_glm(d, lm("mpg ~ factor(carb)", d)), DataError, "without the fold of row.*new level"),
        (lambda d: cv_glm(d, lm("mpg ~ wt", d), K=33), ArgumentError, "up to the number of rows"),
        (lambda d: cv_glm(d, lm("mpg ~ wt", d), 10), ArgumentError, "K= sets the folds"),
        (lambda d: cv_glm(d, lm("mpg ~ wt", d), lambda y, p: y - p), ArgumentError, "one number"),
        (lambda d: cv_glm(lm("mpg ~ wt", d), d), UnsupportedError, "data and then a fit"),
    ],
)
def test_bad_input_is_explained(call, error, words):
    with pytest.raises(error, match=words):
        call(data("mtcars"))
