"""What is derived from an ill-conditioned fit agrees with the same model in well-conditioned columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyreg
from pyreg import NeweyWest, binomial, cross_validate, glm, lm, model_matrix, predict, vcovCL, vcovHC, vif


@pytest.fixture(scope="module")
def d():
    rng, rows = np.random.default_rng(0), 6000
    frame = pd.DataFrame({"s": rng.integers(1200, size=rows), "y": rng.normal(size=rows)})
    return frame.assign(g=pd.Categorical(rng.integers(20, size=rows)), firm=rng.integers(50, size=rows))


@pytest.fixture(scope="module", params=[1e4, 1e5, 1.7e9])
def fits(d, request):
    far = lm(f"y ~ I(s + {request.param}) * g", d)
    assert far.source.encoder.cell_plans
    return far, lm("y ~ s * g", d)


@pytest.mark.parametrize("name", ["hatvalues", "rstudent", "cooks_distance", "dffits", "covratio"])
def test_influence(fits, name):
    assert_allclose(*map(getattr(pyreg, name), fits), 1e-6, 1e-8)


@pytest.mark.parametrize(
    "estimator",
    [
        vcovHC,
        lambda fit: vcovHC(fit, "const"),
        lambda fit: vcovHC(fit, "HC0"),
        lambda fit: vcovCL(fit, "~ firm"),
        lambda fit: vcovCL(fit, "~ firm", "HC2"),
        lambda fit: NeweyWest(fit, lag=2),
    ],
)
def test_sandwiches(fits, estimator):
    assert_allclose(*(np.diag(estimator(fit))[-19:] for fit in fits), 1e-6)


def test_predictions(fits, d):
    assert_allclose(*(predict(fit, d, se_fit=True).se_fit for fit in fits), 1e-6)


def test_leaving_out_each_row(d):
    far, near = (cross_validate(lm(f"y ~ I(s + {origin}) * g", d), len(d)) for origin in (2e7, 0))
    assert_allclose(far.metrics["RMSE"], near.metrics["RMSE"], 1e-11)


def test_a_term_of_collinear_columns(d):
    far, near = lm("y ~ poly(s + 1e6, 2, raw=TRUE)", d), lm("y ~ poly(s, 2)", d)
    assert_allclose(*(predict(fit, type="terms", se_fit=True).se_fit for fit in (far, near)), 1e-8)


def test_variance_inflation(d):
    d = d.assign(t=d["s"] + d["y"] / 2**13)
    leftover = lm("I(t - s) ~ s + g", d).deviance
    assert_allclose(vif(lm("firm ~ s + t + g", d)).loc["t", "GVIF"], d["t"].var() * (len(d) - 1) / leftover, 1e-7)
    assert_allclose(vif(lm("firm ~ s + t + g", d)).loc["g"], vif(lm("firm ~ s + y + g", d)).loc["g"], 1e-7)


@pytest.mark.filterwarnings("ignore::pyreg.SeparationWarning")
def test_a_logit_whose_first_level_has_no_events(d):
    fit = glm("I(y > 2.5 & g != 0) ~ s + g", binomial, d)
    scores = fit.source.collect(fit.predictor.scores)
    pulls = model_matrix(fit).to_numpy() @ fit.covariance_root @ fit.covariance_root.T * scores[:, None]
    assert_allclose(np.diag(vcovHC(fit, "HC0")), (pulls**2).sum(axis=0), 1e-5)


@pytest.mark.parametrize(
    "estimator", [vcovHC, lambda fit: vcovCL(fit, "~ firm"), lambda fit: NeweyWest(fit, 2, prewhite=0)]
)
def test_a_quiet_level_among_noisy_ones(d, estimator):
    d = d.assign(y=d["y"] * np.where(d["g"] == 0, 1e-7, 1), quiet=d["y"] * (d["g"] == 0))
    assert_allclose(estimator(lm("y ~ g", d)).iloc[0, 0], estimator(lm("quiet ~ g", d)).iloc[0, 0] * 1e-14, 1e-6)
