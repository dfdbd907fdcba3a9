"""Rows of weight zero move no iterative fit and no shift; and a cluster's rows are in the fit's order."""

import dask.dataframe as dd
import pytest
from numpy.testing import assert_allclose

import pyreg as r
from pyreg import DataError, NeweyWest, coef, data, glm, glm_nb, glmnet, lm, rlm, vcov, vcovCL, vif
from tests.numerics.test_idle_rows import CODE, coded


@pytest.mark.parametrize(
    "model",
    [
        lambda d: glm("I(k + (x > 0)) ~ x", "quasipoisson", d, weights="w"),
        lambda d: glm("I(k + 1 + (x > 0)) ~ x", "Gamma", d, weights="w"),
        lambda d: glm_nb("I(k^2 + 3 * (x > 0)) ~ x", d, weights="w"),
        lambda d: rlm("y ~ x", d, weights="w"),
    ],
)
def test_iterative_fits(model):
    fit, wanted = map(model, coded(500))
    assert_allclose(coef(fit), coef(wanted), 1e-8)
    assert_allclose(vcov(fit), vcov(wanted), 1e-7)


@pytest.mark.parametrize("weight", [0, 1e-40])
def test_a_few_rows_with_weight_are_found(weight):
    d = coded(70_000)[0].assign(w=weight)
    d["x"] += 2e6
    few = [11, 23, 37, 41, 53, 67]
    d.loc[few, "w"], d.loc[d.index.difference(few), ["x", "y"]] = 1.0, CODE
    wanted = coef(glmnet("y ~ x + z", d.loc[few], lambda_=0.01))
    assert_allclose(coef(glmnet("y ~ x + z", dd.from_pandas(d, 2), weights="w", lambda_=0.01)), wanted, 1e-5)
    assert not lm("y ~ x + z", d, weights="w").factor.by_qr


@pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
@pytest.mark.parametrize(
    "model",
    [
        lambda d: lm("mpg ~ wt + drat + qsec", d, weights="w"),
        lambda d: glm("mpg ~ wt + drat + qsec", "gaussian", d, weights="w"),
        lambda d: glm("mpg ~ wt + drat + qsec", "Gamma", d, weights="w"),
        lambda d: glm("I(carb + (w == 0) / 2) ~ wt + drat + qsec", "poisson", d, weights="w"),
        lambda d: glm("vs ~ wt + drat", "binomial", d, weights="w"),
        lambda d: glm_nb("hp ~ wt + drat + qsec", d, weights="w"),
        lambda d: r.multinom("factor(gear) ~ qsec + carb", d, weights="w", trace=False),
        lambda d: r.polr("ordered(gear) ~ qsec + carb", d, weights="w"),
    ],
)
def test_criteria_are_those_of_the_fit_without_them(model):
    def criteria(fit):
        tables = [r.drop1(fit), r.add1(fit, "~ . + disp"), r.step(fit, k=3, trace=False).anova.iloc[:, 1:]]
        return [r.AIC(fit), r.BIC(fit), float(r.logLik(fit)), r.extractAIC(fit, k=3), *tables]

    d = data("mtcars").assign(w=[0, 1, 2, 1] * 8)
    for found, wanted in zip(criteria(model(d)), criteria(model(d[d.w > 0])), strict=True):
        assert_allclose(found, wanted, 1e-6)


def test_the_inflation_of_a_robust_fit_ignores_its_own_weights():
    fits = [model("mpg ~ wt + I(wt + hp / 1e6)", data("mtcars")) for model in (rlm, lm)]
    assert_allclose(*map(vif, fits), 1e-9)


@pytest.mark.parametrize(
    "call",
    [
        lambda fit, d: vcovCL(fit, d.Chick),
        lambda fit, d: vcovCL(fit, d[["Chick", "Time"]]),
        lambda fit, d: NeweyWest(fit, order_by=d.Time),
        lambda fit, d: NeweyWest(fit, order_by="~ Time", data=d),
    ],
)
@pytest.mark.parametrize("subset", [None, "Time > 2"])
def test_clusters_and_times_in_another_order(call, subset):
    chicks = data("ChickWeight")
    fit = lm("weight ~ Time", chicks, subset)
    call(fit, chicks)
    with pytest.raises(DataError, match="another order"):
        call(fit, chicks.sort_values("Time"))
