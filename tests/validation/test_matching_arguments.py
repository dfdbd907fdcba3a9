"""Arguments that contradict each other, or whose rows are in different orders, are refused."""

import pytest
from numpy.testing import assert_allclose

from pyreg import ArgumentError, DataError, NeweyWest, cv_glmnet, data, glmnet, lm, predict, regsubsets, vcovCL

cars = data("mtcars").assign(fold=[1, 2, 3, 4] * 8)
x, fit = cars[["wt", "hp"]], lm("mpg ~ wt", cars)


@pytest.mark.parametrize(
    "call",
    [
        lambda d: glmnet(x, d.mpg),
        lambda d: glmnet(x, cars.mpg, weights=d.cyl),
        lambda d: glmnet(x.to_numpy(), cars.mpg, offset=d.cyl),
        lambda d: predict(glmnet(x, cars.mpg, offset=cars.cyl), x, newoffset=d.cyl),
        lambda d: cv_glmnet(x, cars.mpg, foldid=d.fold),
        lambda d: cv_glmnet("mpg ~ wt + hp", cars, foldid=d.fold),
        lambda d: regsubsets(x, d.mpg),
        lambda d: predict(fit, cars, interval="prediction", weights=d.cyl),
    ],
)
def test_rows_in_another_order(call):
    call(cars)
    with pytest.raises(DataError, match="another order"):
        call(cars.sort_values("qsec"))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cv_glmnet(x, cars.mpg, nfolds=10, foldid=cars.fold), "names 4 folds"),
        (lambda: glmnet(x, cars.mpg, lambda_=1, nlambda=5), "nlambda"),
        (lambda: glmnet(x, cars.mpg, lambda_=1, lambda_min_ratio=0.1), "lambda_min_ratio"),
        (lambda: glmnet(x, cars.mpg, lambda_=1, dfmax=1), "dfmax"),
        (lambda: glmnet(x, cars.mpg, thresh=1e-9, control={"thresh": 1e-8}), "give it once"),
        (lambda: NeweyWest(fit, data=cars), "order_by"),
        (lambda: predict(fit, level=0.9), "interval"),
    ],
)
def test_an_argument_that_would_do_nothing(call, cause):
    with pytest.raises(ArgumentError, match=cause):
        call()


def test_a_level_without_rows_is_no_cluster():
    """R's value after droplevels; without it, R counts 50 chicks for 30 and gives 0.3970211."""
    chicks = data("ChickWeight")
    assert_allclose(vcovCL(lm("weight ~ Time", chicks, "Diet != 1"), chicks.Chick).iloc[1, 1], 0.4024972, 1e-6)


def test_nfolds_may_agree_with_foldid():
    assert_allclose(*(cv_glmnet(x, cars.mpg, nfolds=count, foldid=cars.fold).cvm for count in (4, None)))
