"""Least squares against exact arithmetic on the very doubles that it was given."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyreg import lm, summary
from pyreg.numerics import least_squares

pytestmark = pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")


def exact_fit(x, y):
    with mpmath.workdps(90):
        design, response = mpmath.matrix(np.column_stack([np.ones(len(y)), x]).tolist()), mpmath.matrix(y.tolist())
        inverse = (design.T * design) ** -1
        estimates = inverse * (design.T * response)
        rss, mean = mpmath.norm(response - design * estimates) ** 2, sum(response) / len(y)
        errors = [mpmath.sqrt(inverse[j, j] * rss / (len(y) - design.cols)) for j in range(design.cols)]
        r_squared = 1 - rss / sum((value - mean) ** 2 for value in response)
        return np.array(list(estimates), float), np.array(errors, float), float(r_squared)


def hard_problem(seed, condition, x_offset, y_offset, noise):
    rng, rows, width = np.random.default_rng(seed), 30, 4
    left, right = (np.linalg.qr(rng.normal(size=(size, width)))[0] for size in (rows, width))
    x = left * np.logspace(0, -condition, width) @ right.T * rng.uniform(0.1, 50, width)
    y = x @ rng.normal(size=width) + 10.0**noise * rng.normal(size=rows) + 10.0**y_offset
    return x + 10.0**x_offset * x.std(axis=0), y


@settings(max_examples=200)
@given(st.integers(0, 9999), st.floats(0, 12), st.floats(-1, 8), st.floats(-1, 9), st.floats(-7, 1), st.booleans())
def test_the_fast_path_never_costs_a_printed_digit(seed, condition, x_offset, y_offset, noise, as_if_large):
    x, y = hard_problem(seed, condition, x_offset, y_offset, noise)
    with pytest.MonkeyPatch.context() as patch:
        if as_if_large:
            patch.setattr(least_squares, "_SMALL_CELLS", 0)
        fit = lm("y ~ x", {"x": x, "y": y}, tol=1e-30)
    estimates, errors, r_squared = exact_fit(x, y)
    # QR's standard errors lose digits in proportion to the condition number, as R's do.
    slack = max(1.0, 10.0 ** (condition - 6)) if fit.factor.by_qr else 1.0
    table = summary(fit).coefficients
    assert (np.abs(table["Estimate"] - estimates) <= 1e-8 * slack * np.maximum(np.abs(estimates), errors)).all()
    np.testing.assert_allclose(table["Std. Error"], errors, rtol=1e-8 * slack)
    assert summary(fit).r_squared == pytest.approx(r_squared, abs=1e-9 * slack)


def test_ordinary_data_take_the_fast_path():
    x, y = hard_problem(1, condition=0.5, x_offset=4, y_offset=6, noise=0)
    assert not lm("y ~ x", {"x": x, "y": y}).factor.by_qr


def test_refinement_recovers_a_quintic_with_large_residuals():
    x = np.arange(21.0)
    # Sixth differences vanish on a quintic, so these residuals leave the exact coefficients at one.
    residuals = np.convolve(np.random.default_rng(0).integers(-9999, 9999, 15), [1, -6, 15, -20, 15, -6, 1])
    fit = lm("y ~ poly(x, 5, raw = TRUE)", {"x": x, "y": np.polyval(np.ones(6), x) + 100.0 * residuals})
    np.testing.assert_allclose(fit.coef, 1, rtol=1e-13)


@pytest.mark.parametrize("weighted", [False, True])
def test_many_blocks_of_a_cubic_in_years_agree_with_a_centred_fit(weighted):
    rng = np.random.default_rng(2)
    d = pd.DataFrame({"year": rng.integers(1950, 2021, 120_000), "w": rng.integers(1, 4, 120_000)})
    d["y"] = 1e-4 * (d["year"] - 1985) ** 3 + rng.normal(size=len(d))
    weights = "w" if weighted else None
    raw = summary(lm("y ~ year + I(year^2) + I(year^3)", d, weights=weights, tol=1e-10))
    centred = summary(lm("y ~ poly(year - 1985, 3, raw = TRUE)", d, weights=weights))
    np.testing.assert_allclose(raw.coefficients.iloc[-1, :2], centred.coefficients.iloc[-1, :2], rtol=1e-9)
    assert raw.sigma == pytest.approx(centred.sigma, rel=1e-12)
