"""Rows of weight zero affect nothing, whatever they hold."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pyreg import NeweyWest, binomial, coef, cv_glmnet, glm, glmnet, hatvalues, lm, regsubsets, vcov, vcovCL, vcovHC

CODE = 999999999.0


def coded(rows, weight=0.0):
    """A tenth of the rows hold a missing-value code, and have that weight."""
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"x": rng.normal(size=rows), "z": rng.normal(size=rows), "k": rng.poisson(2, rows)})
    d["g"], d["y"] = rng.choice(list("abcdefghijklmno"), rows), d["x"] + rng.normal(size=rows)
    d["w"] = np.where(np.arange(rows) % 10 > 0, rng.uniform(1, 2, rows), weight)
    d.loc[::10, ["x", "y"]] = CODE
    return d, d[d["w"] >= 1]


@pytest.mark.parametrize("weight", [0, 1e-40])
@pytest.mark.parametrize("rows", [200, 5000, 70_000])
def test_lm_and_what_follows_from_it(rows, weight):
    d, clean = coded(rows, weight)
    fit, wanted = lm("y ~ x + g", d, weights="w"), lm("y ~ x + g", clean, weights="w")
    assert not fit.factor.by_qr
    assert_allclose(fit.coef, wanted.coef, 1e-9)
    assert_allclose(hatvalues(fit)[clean.index], hatvalues(wanted), 1e-9)
    assert_allclose(np.diag(vcovHC(fit)), np.diag(vcovHC(wanted)), 1e-9)
    assert_allclose(np.diag(vcovCL(fit, "~ k", "HC0")), np.diag(vcovCL(wanted, "~ k", "HC0")), 1e-7)


@pytest.mark.parametrize("options", [{}, {"lag": 3, "prewhite": False}, {"order_by": "~ z", "adjust": True}])
def test_they_leave_no_gaps_in_a_series(options):
    fits = [lm("y ~ x", rows, weights="w") for rows in coded(300)]
    assert_allclose(*(NeweyWest(fit, **options) for fit in fits), 1e-9)


def test_refinement_keeps_its_digits():
    d, clean = coded(200)
    fits = [lm("y ~ x + I(x + z / 1e6)", rows, weights="w") for rows in (d, clean)]
    assert_allclose(fits[0].coef, fits[1].coef, 1e-12)


def test_no_binomial_trials():
    d, clean = (rows.assign(s=rows["k"] * (rows["w"] > 0), f=2 * (rows["w"] > 0)) for rows in coded(5000))
    fit, wanted = (glm("cbind(s, f) ~ x + g", binomial, rows) for rows in (d, clean))
    assert_allclose(vcov(fit), vcov(wanted), 1e-7)
    assert_allclose(np.diag(vcovHC(fit)), np.diag(vcovHC(wanted)), 1e-8)


@pytest.mark.parametrize("weight", [0, 1e-40])
@pytest.mark.parametrize("partitioned", [False, True])
def test_glmnet(partitioned, weight):
    d, clean = coded(3000, weight)
    d = pd.concat([d, *[d[d["w"] < 1]] * 10], ignore_index=True)
    fit = glmnet("y ~ x + z", dd.from_pandas(d, 3) if partitioned else d, weights="w", lambda_=0.01)
    assert_allclose(coef(fit), coef(glmnet("y ~ x + z", clean, weights="w", lambda_=0.01)), 1e-7)


def test_held_out_means_that_overflow():
    options = {"weights": "w", "family": "poisson", "foldid": "g", "lambda_": [0.1, 0.001]}
    fit, wanted = (cv_glmnet("I(k + (x > 0)) ~ x + z", rows, **options) for rows in coded(600))
    assert_allclose([fit.cvm, fit.cvsd], [wanted.cvm, wanted.cvsd], 1e-6)


def test_the_criteria_of_best_subsets():
    found, wanted = (regsubsets("y ~ x + z + k", rows, weights="w").summary() for rows in coded(200))
    assert_allclose([found.cp, found.bic, found.adjr2], [wanted.cp, wanted.bic, wanted.adjr2], 1e-9)
