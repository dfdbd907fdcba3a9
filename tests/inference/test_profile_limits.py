"""A profile limit is where the deviance has risen enough, also where the profile is far from a parabola."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import pyreg as r

pytestmark = pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
QUANTILE = stats.norm.ppf(0.975)
SEEDS = range(6)


def assert_limit(rise):
    assert np.sqrt(rise) == pytest.approx(QUANTILE, abs=0.021)


@pytest.mark.parametrize(("link", "log_chance"), [("logit", special.log_expit), ("probit", special.log_ndtr)])
@pytest.mark.parametrize("seed", SEEDS)
def test_complete_separation(seed, link, log_chance):
    x = np.random.default_rng(seed).normal(size=[12, 90, 400][seed % 3]) * [1, 1e4][seed % 2]
    fit = r.glm("I(x > 0) ~ x", r.binomial(link), pd.DataFrame({"x": x}))
    low, high = r.confint(fit).loc["x"]
    held = optimize.minimize_scalar(lambda a: -2 * log_chance(np.sign(x) * (a + low * x)).sum())
    assert low < fit.coef["x"]
    assert np.isnan(high)
    assert_limit(held.fun - fit.deviance)


@pytest.mark.parametrize("family", [r.binomial, r.poisson, None])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_level_of_zeros(seed, family):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(size=60), "g": np.arange(60) < 8, "z": rng.normal(size=60)})
    d["y"] = rng.negative_binomial(1, 0.3, 60).clip(0, 1 if family is r.binomial else None) * ~d.g
    d["g"] *= 1.0
    fit = r.glm("y ~ x + g + z", family, d) if family else r.glm_nb("y ~ x + g + z", d)
    limits = r.confint(fit).drop("(Intercept)")
    assert np.isnan(limits.to_numpy()).tolist() == [[False, False], [True, False], [False, False]]
    for (name, _), value in limits.stack().dropna().items():
        others = " + ".join(limits.index.drop(name))
        assert_limit(r.glm(f"y ~ {others}", fit.family, d, offset=value * d[name]).deviance - fit.deviance)


@pytest.mark.parametrize("seed", SEEDS)
def test_polr_with_a_level_all_in_the_top_category(seed):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(size=50), "g": (np.arange(50) < 6) * 1.0})
    d["y"] = pd.Categorical(np.where(d.g, 2, rng.integers(0, 3, 50)), ordered=True)
    fit = r.polr("y ~ x + g", d)
    low, high = r.confint(fit).loc["g"]
    assert np.isnan(high)
    assert_limit(r.polr("y ~ x + offset(held)", d.assign(held=low * d.g)).deviance - fit.deviance)


def test_quasi_with_zeros_does_not_depend_on_the_units():
    sprays, family = r.data("InsectSprays"), r.quasi("log", "mu^2")
    small, large = (r.confint(r.glm(f"I(count * {unit}) ~ spray", family, sprays)).iloc[1:] for unit in (0.01, 100))
    np.testing.assert_allclose(small, large, atol=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_nls_with_a_sharp_bend(seed):
    x = np.arange(1.0, 7)
    y = 5 * x / (3 + x) + np.random.default_rng(seed).normal(0, 0.3, 6)
    fit = r.nls("y ~ a * x / (k + x)", pd.DataFrame({"x": x, "y": y}), {"a": 5, "k": 3})
    limits = r.confint(fit, "k").dropna()
    assert len(limits)
    for k in limits:
        rss = np.linalg.lstsq((x / (k + x))[:, None], y, rcond=None)[1][0]
        assert np.sqrt((rss / fit.deviance - 1) * 4) == pytest.approx(stats.t.ppf(0.975, 4), 0.021)
