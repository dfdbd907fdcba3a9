"""Regression quantiles against their optimality conditions; discriminants against refits; both under the verbs."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import pyreg as r
from pyreg.base.errors import ConvergenceWarning, DataError, PyregError
from pyreg.models.rq.solver import MOST_DIRECT_ROWS

pytestmark = pytest.mark.filterwarnings("ignore::pyreg.base.errors.PyregWarning")


@pytest.mark.parametrize("rows", [40, MOST_DIRECT_ROWS, MOST_DIRECT_ROWS + 1, 20_000])
@pytest.mark.parametrize("tau", [0.02, 0.5, 0.8])
@pytest.mark.parametrize("tied", [False, True])
def test_zero_is_a_subgradient_of_the_loss(rows, tau, tied):
    rng = np.random.default_rng(rows)
    d = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.lognormal(size=rows), "w": rng.integers(1, 4, rows)})
    d["y"], d["rare"] = d.a + d.b * rng.standard_t(2, rows), np.arange(rows) < 2
    d = d.round() if tied else d
    fit = r.rq("y ~ a + b + rare", tau, d, weights="w")
    x, residuals = r.model_matrix(fit).to_numpy() * d[["w"]].to_numpy(), fit.residuals.to_numpy()
    on = np.abs(residuals) < 1e-10
    pull = (tau - (residuals[~on] < 0)) @ x[~on]
    assert on.sum() >= 4
    assert linprog(np.zeros(on.sum()), A_eq=x[on].T, b_eq=-pull, bounds=(tau - 1, tau)).status == 0


def test_a_flat_optimum_warns():
    with pytest.warns(ConvergenceWarning, match="nonunique"):
        r.rq("y ~ 1", data={"y": [1.0, 2, 3, 4]})


def test_rows_without_weight_do_not_count():
    cars = r.data("mtcars")
    weighted, kept = r.rq("mpg ~ wt", 0.3, cars, weights="1 - am"), r.rq("mpg ~ wt", 0.3, cars, subset="am == 0")
    np.testing.assert_allclose(weighted.vcov(), kept.vcov())


def test_aliased_columns_are_named():
    with pytest.raises(DataError, match=r"I\(2 \* wt\)"):
        r.rq("mpg ~ wt + I(2 * wt)", data=r.data("mtcars"))
    with pytest.raises(DataError, match=r"I\(2 \* wt\)"):
        r.qda("am ~ wt + I(2 * wt)", r.data("mtcars"))


@pytest.mark.parametrize("tau", [0, 1, [], "a", [0.5, 2], pd.DataFrame({"a": [1]})])
def test_bad_tau(tau):
    with pytest.raises(PyregError, match="tau"):
        r.rq("mpg ~ wt", tau, r.data("mtcars"))


def test_verbs_on_quantiles():
    cars = r.data("mtcars")
    fit = r.rq("mpg ~ wt + factor(am)", 0.7, cars)
    assert "0.7 quantile of mpg" in str(r.explain(fit))
    assert "wt" in str(r.compare(fit, r.lm("mpg ~ wt", cars)))
    assert "RMSE" in str(r.cross_validate(fit)) and "RMSE" in str(r.metrics(fit))
    assert "emmean" in str(r.emmeans(fit, "am"))
    assert len(r.augment(fit)) == 32 and r.glance(fit)["tau"].item() == 0.7
    several = pickle.loads(pickle.dumps(r.update(fit, tau=[0.7, 0.3])))
    np.testing.assert_allclose(several[0.7].coef, r.update(several, tau=0.7).coef)
    np.testing.assert_allclose(several.vcov().iloc[3:, 3:], fit.vcov())
    assert "0.3 quantile" in str(r.explain(several)) and r.residuals(several).shape == (32, 2)
    assert [len(r.plot(x).axes) for x in (fit, several, r.summary(several))] == [1, 3, 3]


@pytest.mark.parametrize("model", [r.lda, r.qda])
def test_verbs_on_discriminants(model):
    iris, prior = r.data("iris"), [0.2, 0.3, 0.5]
    fit = model("Species ~ .", iris, prior=prior)
    alone = r.predict(model("Species ~ .", iris.drop(71), prior=prior), iris.loc[[71]]).posterior
    np.testing.assert_allclose(r.update(fit, CV=True).posterior.loc[[71]], alone)
    assert "accuracy" in str(r.cross_validate(fit)).lower() and "accuracy" in str(r.metrics(fit)).lower()
    assert r.predict(fit, iris.head(2).assign(**{"Petal.Width": [np.nan, 0.2]}))["class"].isna().tolist() == [1, 0]
    x = iris.iloc[:, :4]
    for given in (x, x.to_numpy()):
        np.testing.assert_allclose(r.predict(model(given, iris.Species, prior), given).posterior, fit.fitted)


def test_discriminant_plots():
    fit = r.lda("Species ~ .", r.data("iris"))
    assert [len(r.plot(fit, dimen=dimen).axes) for dimen in (1, 2)] == [3, 1]
