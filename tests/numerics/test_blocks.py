"""Structured blocks compute what the dense model matrix would."""

import numpy as np
import pandas as pd
import pytest

from pyreg import drop1, glm, hatvalues, lm, model_matrix, poisson, predict, update, vcov

FORMULAS = [
    "y ~ x + wide + other",
    "y ~ 0 + wide + x",
    "y ~ wide * x + narrow",
    "y ~ ordered(other) + wide:poly(x, 2)",
    "y ~ C(other, sum) * narrow",
    "y ~ wide + nested + x",
]


@pytest.fixture(scope="module")
def d():
    rng, rows = np.random.default_rng(4), 60_000
    codes = {name: rng.integers(0, count, rows) for name, count in (("wide", 30), ("other", 15), ("narrow", 3))}
    frame = pd.DataFrame({name: pd.Categorical(values) for name, values in codes.items()})
    frame["nested"], frame["x"] = pd.Categorical(codes["wide"] // 2), rng.normal(40, 3, rows)
    frame["w"], frame["y"] = rng.uniform(0.5, 2, rows), rng.poisson(np.exp(0.02 * codes["wide"]))
    return frame


@pytest.mark.parametrize("formula", FORMULAS)
def test_wide_factors_equal_their_dummies(formula, d):
    fit = lm(formula, d, weights="w")
    assert fit.source.encoder.cell_plans
    kept = fit.coef.notna()
    x, root = model_matrix(fit).loc[:, kept].to_numpy(), np.sqrt(d["w"].to_numpy())
    q, r = np.linalg.qr(x * root[:, None])
    estimates = np.linalg.solve(r, q.T @ (d["y"] * root))
    np.testing.assert_allclose(fit.coef[kept], estimates, rtol=1e-7, atol=1e-10)
    np.testing.assert_allclose(np.diag(vcov(fit))[kept], (np.linalg.inv(r) ** 2).sum(axis=1) * fit.dispersion, 1e-8)
    np.testing.assert_allclose(hatvalues(fit), (q**2).sum(axis=1), rtol=1e-7)
    np.testing.assert_allclose(predict(fit, d[:5]), x[:5] @ estimates, rtol=1e-8)


def test_a_nested_factor_is_aliased_without_densifying(d):
    fit = lm("y ~ wide + nested + x", d)
    assert list(fit.coef.index[fit.coef.isna()]) == [f"nested{level}" for level in range(1, 15)]
    assert not fit.factor.by_qr


def test_a_glms_neighbours_have_the_deviances_of_true_refits(d):
    fit = glm("y ~ x + wide + other + narrow", poisson, d, weights="w")
    refits = [update(fit, f". ~ . - {term}").deviance - fit.deviance for term in fit.terms.labels]
    np.testing.assert_allclose(drop1(fit)["Deviance"].iloc[1:] - fit.deviance, refits, rtol=1e-6)
