"""Instruments, panels and absorbed effects: each solves its own equations, and refuses what it cannot fit."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import pyreg as r


def panel(individuals=30, times=8, keep=0.8):
    random = np.random.default_rng(3)
    d = pd.DataFrame({"id": np.repeat(np.arange(individuals), times), "t": np.tile(np.arange(times), individuals)})
    d = d.assign(**{name: random.normal(size=len(d)) for name in ("x", "z", "z2")}, w=random.uniform(0.5, 2, len(d)))
    d["e"] = d.z + d.z2 + random.normal(size=len(d))
    d["y"] = d.x + d.e + d.id % 5 + d.t / 2 + random.normal(size=len(d))
    d["n"] = random.poisson(np.exp(1 + d.x / 2 + d.id % 3 / 2))
    d["g"], d["k"] = d.id % 4, random.integers(5, size=len(d))
    return d.sample(frac=keep, random_state=1)


D = panel()


@pytest.mark.parametrize("intercept", ["", " - 1"])
def test_two_stages_leave_residuals_orthogonal_to_the_instruments(intercept):
    fit = r.ivreg(f"y ~ x + e | x + z{intercept} + z2" if intercept else "y ~ x + e | x + z", data=D, weights="w")
    instruments = D[["x", "z", "z2"]] if intercept else D[["x", "z"]].assign(one=1)
    assert np.allclose(instruments.T @ (fit.residuals * D.w), 0, atol=1e-8)
    assert np.allclose(fit.estfun().sum(axis=0), 0, atol=1e-8)


def test_two_stages_on_partitions():
    dd = pytest.importorskip("dask.dataframe")
    d = D.reset_index(drop=True)
    here, there = (r.ivreg("y ~ x + e | x + z + z2", data=each) for each in (d, dd.from_pandas(d, npartitions=3)))
    assert (
        str(r.summary(there, diagnostics=True)).split("Res", 1)[1]
        == (str(r.summary(here, diagnostics=True)).split("Res", 1)[1])
    )
    assert np.allclose(r.vcovHC(there), r.vcovHC(here))


def test_rows_without_weight_count_as_absent():
    d = D.assign(w=D.w * (D.k > 0))
    for fit in (
        lambda d: r.ivreg("y ~ e | z", data=d, weights="w"),
        lambda d: r.feols("y ~ x | t", d, weights="w", cluster="id"),
    ):
        assert np.allclose(r.vcov(fit(d)), r.vcov(fit(d[d.w > 0])))


@pytest.mark.parametrize("effects", ["id", "id + t", "id + t + k", "t^g + id"])
def test_absorbing_is_fitting_dummies(effects):
    dummies = " + ".join(f"factor({term.replace('^', ' * 10 + ')})" for term in effects.split(" + "))
    fit, whole = r.feols(f"y ~ x + e | {effects}", D, weights="~ w"), r.lm(f"y ~ x + e + {dummies}", D, weights="w")
    assert np.allclose(r.coef(fit), r.coef(whole)[["x", "e"]])
    assert np.allclose(r.predict(fit, D), whole.fitted)


@pytest.mark.parametrize("effects", ["a + b", "a + b + c"])
def test_many_levels_leave_no_sum_in_any_group(effects):
    random, rows = np.random.default_rng(1), 70_000
    d = pd.DataFrame({name: random.integers(size, size=rows) for name, size in (("a", 2000), ("b", 700), ("c", 9))})
    d["x"], d["absorbed"] = random.normal(size=rows) + d.b / 100, np.sin(d.a) + np.cos(d.b)
    d["y"] = d.x + d.a % 7 + random.normal(size=rows) + 1e6
    with pytest.warns(r.DataWarning, match="'absorbed' is determined"):
        errors = r.feols(f"y ~ x + absorbed | {effects}", d).residuals
    assert abs(errors @ d.x) < 1e-3
    for name in effects.split(" + "):
        assert np.abs(np.bincount(d[name], errors)).max() < 1e-6


def test_poisson_is_glm_with_dummies():
    fit = r.fepois("n ~ x | id + t", D, offset="~ z", weights="~ w")
    whole = r.glm("n ~ x + factor(id) + factor(t)", r.poisson, D, offset="z", weights="w")
    assert np.allclose(r.predict(fit, D), whole.fitted)
    slopes = [r.avg_slopes(each, variables="x", type="link")["estimate"] for each in (fit, whole)]
    assert np.allclose(*slopes)
    with pytest.raises(r.UnsupportedError, match="errors for its absorbed effects"):
        r.avg_slopes(fit)


@pytest.mark.parametrize("shift", [-30, 30])
def test_the_effects_absorb_a_large_offset(shift):
    fits = [r.fepois("n ~ x | t", D.assign(z=D.z + each), offset="z") for each in (0, shift)]
    assert np.allclose(*map(r.coef, fits))


def test_separation_is_reported():
    with pytest.warns(r.SeparationWarning):
        r.fepois("n ~ x + I(k == 1) | t", D.assign(n=D.n * (D.k != 1)))


def test_within_is_fitting_dummies_and_random_is_generalised_least_squares():
    fit, whole = r.plm("y ~ x + e", D, effect="twoways"), r.lm("y ~ x + e + factor(id) + factor(t)", D)
    assert np.allclose(r.predict(fit, D), whole.fitted)
    assert np.allclose(r.vcov(fit), r.vcov(whole).iloc[1:3, 1:3])
    fit = r.plm("y ~ x + e", D, effect="twoways", model="random")
    noise, by_id, by_time = r.ercomp(fit).sigma2
    spread = (
        noise * np.eye(len(D))
        + by_id * np.equal.outer(*[D.id.values] * 2)
        + by_time * np.equal.outer(*[D.t.values] * 2)
    )
    assert np.allclose(r.model_matrix(fit).to_numpy().T @ np.linalg.solve(spread, fit.residuals), 0)


def test_lags_follow_the_panel_and_not_the_rows():
    earlier = D[["id", "t", "x"]].assign(t=D.t + 1).rename(columns={"x": "before"})
    joined = D.merge(earlier, how="left")
    assert np.allclose(r.coef(r.plm("y ~ lag(x)", D)), r.coef(r.plm("y ~ before", joined)))


def test_a_new_group_has_no_prediction():
    with pytest.warns(r.DataWarning, match="no effect of 'id'"):
        found = r.predict(r.feols("y ~ x | id", D), {"x": [0, 0, 0], "id": [1, 30, np.nan]})
    assert found.isna().tolist() == [False, True, True]


@pytest.mark.parametrize(
    "fit",
    [
        lambda: r.ivreg("y ~ x + e | x + z", data=D),
        lambda: r.plm("y ~ x + e", D),
        lambda: r.plm("y ~ x + e", D, model="random"),
        lambda: r.feols("y ~ x + e | id + t", D, cluster="~ id"),
        lambda: r.feols("y ~ x | id | e ~ z", D),
    ],
)
def test_verbs(fit):
    fit = fit()
    slopes = r.avg_slopes(fit)
    assert np.allclose(slopes["std.error"], np.sqrt(np.diag(r.vcov(fit)))[r.coef(fit).index.argsort()][-2:], rtol=1e-4)
    assert r.tidy(fit)["estimate"].tolist() == r.coef(fit).tolist()
    assert r.glance(fit)["nobs"].iloc[0] == len(D)
    assert "associated with" in str(r.explain(fit))
    assert "clustered by id" in str(r.robust(fit, cluster="~ id"))
    assert str(pickle.loads(pickle.dumps(fit))) == str(fit)
    assert "x" not in r.coef(r.update(fit, ". ~ . - x")).index
    with warnings.catch_warnings(action="ignore"):
        assert "RMSE" in str(r.cross_validate(fit, k=10))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (lambda: r.ivreg("y ~ x + e | z", data=D), "too few instruments"),
        (lambda: r.ivreg("y ~ x + e | x + I(2 * x)", data=D), "too few instruments"),
        (lambda: r.ivreg("y ~ e | z", data=D[:0]), "no rows"),
        (lambda: r.ivreg("y ~ e | z", data=D[:1]).summary(diagnostics=True), "nothing to diagnose"),
        (lambda: r.feols("y ~ x | id | e ~ g", D), "too few instruments"),
        (lambda: r.feols("y ~ g | id", D), "'g' is determined by the fixed effects"),
        (lambda: r.feols("y ~ x | id", D[:1]), "no rows are left"),
        (lambda: r.feols("y ~ l(x) | id", D), "plm"),
        (lambda: r.feols("y ~ x | id[z]", D), "not a grouping"),
        (lambda: r.feols("y ~ x | id", D, vcov="hetero", cluster="id"), "only one"),
        (lambda: r.feols("y ~ x", D, vcov="cluster"), "there are none"),
        (lambda: r.feols("y ~ x", D, vcov="NW ~ t"), "vcov= is"),
        (lambda: r.fepois("y ~ x | id", D), "negative"),
        (lambda: r.plm("y ~ g", D), "nothing is left of 'g'"),
        (lambda: r.plm("y ~ x", D, index=["g", "t"]), "more than one row"),
        (lambda: r.plm("y ~ x", D[:0]), "no rows"),
        (lambda: r.plm("y ~ x", D[:1], model="pooling"), "degrees of freedom"),
        (lambda: r.plm("y ~ x", D, index=["idd", "t"]), "did you mean 'id'"),
        (lambda: r.plm("y ~ x", D, subset="lag(x) > 0"), "only in the formula"),
        (lambda: r.predict(r.plm("y ~ lag(x)", D), D), "has lags"),
        (lambda: r.vcovHC(r.lm("y ~ x", D), cluster="group"), "vcovCL"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(r.PyregError, match=message):
        code()


def test_a_within_fit_with_instruments_is_two_stages_with_dummies():
    fit = r.plm("y ~ x + e | x + z + z2", D)
    dummies = r.ivreg("y ~ x + e + factor(id) | x + z + z2 + factor(id)", data=D)
    np.testing.assert_allclose(r.vcov(fit), r.vcov(dummies).loc[["x", "e"], ["x", "e"]])
    np.testing.assert_allclose(r.predict(fit, D[["id", "x", "e"]].head()), r.predict(dummies, D.head()))


def test_a_refitted_panel_keeps_its_instruments():
    fit, wanted = r.plm("y ~ x + e | x + z + z2", D), r.coef(r.plm("y ~ e | x + z + z2", D))
    np.testing.assert_allclose(r.coef(r.update(fit, ". ~ . - x")), wanted)
    np.testing.assert_allclose(r.coef(fit.refit(r.plm("y ~ e", D).formula)), wanted)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x + e | z", {}, "too few instruments"),
        ("y ~ e | g", {}, "too few instruments"),
        ("y ~ e | 1", {}, "too few instruments"),
        ("y ~ x + e | z", {"model": "random"}, "too few instruments"),
        ("y ~ e | z", {"weights": "w"}, "without instruments"),
        ("y ~ e | z", {"model": "random", "effect": "twoways"}, "one effect"),
        ("y ~ e + g", {"model": "random", "random_method": "amemiya"}, "vary within"),
        ("y ~ e", {"model": "random", "effect": "twoways", "random_method": "nerlove"}, "balanced"),
    ],
)
def test_a_panel_refuses_what_its_method_cannot_estimate(formula, options, message):
    with pytest.raises(r.PyregError, match=message):
        r.plm(formula, D, **options)
