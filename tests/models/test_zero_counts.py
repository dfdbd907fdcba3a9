import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyreg as r
from pyreg.base.errors import ConvergenceWarning, PyregError, SeparationWarning
from pyreg.models.zero_counts.probabilities import count

LINKS = {
    "logit": stats.logistic.cdf,
    "probit": stats.norm.cdf,
    "cauchit": stats.cauchy.cdf,
    "cloglog": stats.gumbel_l.cdf,
    "log": np.exp,
}


def simulated(rows=400, seed=0, level=1.0):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=rows), random.uniform(size=rows)
    y = random.poisson(np.exp(level + 0.5 * x) * random.gamma(2, 0.5, rows)) * (
        random.uniform(size=rows) < 0.4 + 0.4 * z
    )
    return pd.DataFrame(
        {"y": y, "x": x, "z": z, "w": random.integers(0, 3, rows), "g": random.choice(["a", "b"], rows)}
    )


def likelihood(d, is_hurdle, dist, link, p):
    mu, chance = np.exp(p[0] + p[1] * d.x), LINKS[link](p[2] + p[3] * d.z)
    theta = np.exp(p[4]) if dist == "negbin" else 1
    law = stats.poisson(mu) if dist == "poisson" else stats.nbinom(theta, theta / (theta + mu))
    if is_hurdle:
        return np.log(np.where(d.y == 0, 1 - chance, chance * law.pmf(d.y) / law.sf(0))) @ d.w
    return np.log(chance * (d.y == 0) + (1 - chance) * law.pmf(d.y)) @ d.w


@pytest.mark.parametrize("model", [r.zeroinfl, r.hurdle])
@pytest.mark.parametrize(
    ("dist", "link"), [*(("negbin", link) for link in LINKS), ("poisson", "logit"), ("geometric", "logit")]
)
@pytest.mark.usefixtures("exact")
def test_the_fit_solves_its_score_equations(model, dist, link):
    d = simulated()
    fit = model("y ~ x | z", d, weights="w", dist=dist, link=link)
    best = np.append(fit.coef, np.log(fit.theta) if dist == "negbin" else [])
    at = lambda p: likelihood(d, model is r.hurdle, dist, link, p)  # noqa: E731
    assert fit.converged
    assert at(best) == pytest.approx(fit.loglik, rel=1e-11)
    assert max(abs(at(best + step) - at(best - step)) / 2e-5 for step in 1e-5 * np.eye(len(best))) < 1e-4
    assert np.abs(fit.estfun().sum(axis=0)).max() < 1e-7


@pytest.mark.parametrize("theta", [0.3, 50.0])
def test_counts_beyond_the_table(theta):
    y, eta, t = np.array([3.0, 999, 1000, 1001, 50_000]), np.full(5, 7.0), np.log(theta)
    low, here, high = (count("negbin", y, eta, t + step) for step in (-1e-4, 0, 1e-4))
    wanted = stats.nbinom.logpmf(y, theta, theta / (theta + np.exp(eta)))
    np.testing.assert_allclose(here.value + stats.poisson.logpmf(y, 1) + 1, wanted, rtol=1e-8)
    np.testing.assert_allclose(here.slopes[1], (high.value - low.value) / 2e-4, rtol=1e-4)
    np.testing.assert_allclose(here.curves[1], (high.slopes - low.slopes) / 2e-4, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("model", [r.zeroinfl, r.hurdle])
def test_aliased_shifted_and_missing(model):
    d = simulated()
    plain, fit = model("y ~ x | g", d), model("y ~ I(1e6 + x * 1e3) + x | g", d)
    assert np.isnan(fit.coef["count_x"])
    assert fit.loglik == pytest.approx(plain.loglik)
    assert "NA" in str(r.summary(fit))
    d.loc[3, ["g"]] = None
    assert r.predict(fit, d).isna().tolist() == (d.index == 3).tolist()
    assert len(r.residuals(model("y ~ x | g", d, na_action="na.exclude"))) == len(d)
    np.testing.assert_allclose(r.predict(plain, type="prob", at=range(200)).sum(axis=1), 1)


def test_the_sandwich_allows_for_theta():
    fit = r.hurdle("y ~ x | z", simulated(20_000, level=0.0), dist="negbin")
    np.testing.assert_allclose(np.diag(r.sandwich(fit)), np.diag(r.vcov(fit)), rtol=0.1)


def test_boundaries_are_named():
    d = simulated().assign(y=np.random.default_rng(1).binomial(4, 0.4, 400))
    with pytest.warns(SeparationWarning, match="no excess zeros"):
        fit = r.zeroinfl("y ~ x | 1", d)
    assert fit.loglik == pytest.approx(r.logLik(r.glm("y ~ x", r.poisson, d)))
    with pytest.warns(ConvergenceWarning, match="theta runs off to infinity"):
        r.hurdle("y ~ x", d, dist="negbin")
    with pytest.warns(SeparationWarning, match="zero part"):
        r.hurdle("y ~ x | I(y + z)", d)
    with pytest.warns(ConvergenceWarning, match="maxit"):
        assert "did not converge" in str(r.zeroinfl("y ~ x", simulated(), dist="negbin", maxit=1))


@pytest.mark.parametrize("model", [r.zeroinfl, r.hurdle])
def test_verbs(model):
    d = simulated()
    fit = model("y ~ x | z + g", d, dist="negbin")
    assert r.tidy(fit, conf_int=True)["term"].tolist() == list(fit.coef.index)
    assert r.glance(fit)["AIC"].item() == r.AIC(fit)
    assert len(r.augment(fit)) == len(d)
    assert "zero_gb" in str(r.compare(fit, r.glm_nb("y ~ x", d)))
    assert r.explain(fit).table["kind"].tolist() == ["baseline", "rate ratio", "baseline", "odds ratio", "odds ratio"]
    assert "robust" in str(r.summary(r.robust(fit)))
    assert r.lrtest(r.update(fit, ". ~ . | 1"), fit)["Df"].iloc[1] == 2
    assert r.avg_slopes(fit)["term"].tolist() == ["g", "x", "z"]
    assert len(r.emmeans(fit, "g")["emmean"]) == 2
    assert "RMSE" in str(r.cross_validate(fit, 3))
    assert len(r.plot(fit).axes[0].patches) == min(d.y.max(), 50) + 1
    assert list(r.summary(fit).coefficients.count.index) == ["(Intercept)", "x", "Log(theta)"]
    assert list(r.coef(fit, model="zero").index) == ["(Intercept)", "z", "gb"]
    for verb in (r.Anova, r.step, r.hatvalues, r.vif):
        with pytest.raises(PyregError, match="does not have"):
            verb(r.update(fit, ". ~ . + z"))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda d: r.zeroinfl("I(y + 1) ~ x", d), "no zeros"),
        (lambda d: r.hurdle("I(0 * y) ~ x", d), "always zero"),
        (lambda d: r.hurdle("I(y / 2) ~ x", d), "whole numbers"),
        (lambda d: r.hurdle("y ~ x | 0", d), "nothing to estimate"),
        (lambda d: r.hurdle("y ~ x | z | g", d), "at most 2 parts"),
        (lambda d: r.hurdle("y ~ x", d, zero_dist="poisson", link="probit"), "log link"),
        (lambda d: r.zeroinfl("y ~ x", d, control={"EM": True}), "control"),
        (lambda d: r.predict(r.hurdle("y ~ x", d), type="prob", at=[-1]), "whole numbers"),
        (lambda d: r.vuong(r.hurdle("y ~ x", d), r.lm("y ~ x", d)), "probability for each count"),
        (lambda d: r.vuong(r.hurdle("y ~ x", d), r.hurdle("y ~ x", d)), "same probability"),
        (lambda d: r.vuong(r.hurdle("y ~ x", d), r.hurdle("y ~ x", d[1:])), "different numbers of rows"),
    ],
)
def test_refusals(call, cause):
    with warnings.catch_warnings(action="ignore"), pytest.raises(PyregError, match=cause):
        call(simulated(100))


def test_the_call_is_cut_where_pscl_cuts_it():
    counts = simulated(100)
    fit = r.hurdle("y ~ x + z + g", data=counts, dist="geometric", link="logit")
    assert str(fit).split("\n")[2:4] == [
        'hurdle(formula = y ~ x + z + g, data = counts, dist = "geometric", link = "logit")',
        "",
    ]
