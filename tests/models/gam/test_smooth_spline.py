"""smooth_spline against SciPy's natural smoothing spline, and on bad input."""

import numpy as np
import pytest
from scipy.interpolate import make_smoothing_spline

import pyreg as r

X = np.linspace(0, 1, 40) ** 1.5
Y = np.sin(6 * X) + np.random.default_rng(1).normal(0, 0.3, 40)


def test_it_minimises_the_penalised_squares():
    fit, exact = r.smooth_spline(X, Y, lambda_=1e-4), make_smoothing_spline(X, Y, lam=1e-4)
    assert np.asarray(fit.y) == pytest.approx(exact(X), abs=1e-3)  # R's penalty takes 0.333 for a third.
    assert np.asarray(fit.predict(X[5:9], deriv=1).y) == pytest.approx(exact(X[5:9], 1), rel=1e-2)


def test_press_is_the_error_of_leaving_each_row_out():
    fit = r.smooth_spline(X, Y, lambda_=1e-4, cv=True)
    errors = [Y[i] - r.smooth_spline(X, Y, np.arange(40) != i, lambda_=1e-4).y[i] for i in range(40)]
    assert fit.cv_crit == pytest.approx(np.mean(np.square(errors)))


def test_lines_draws_it():
    r.plot(X, Y)
    fit = r.smooth_spline(X[::-1], Y[::-1], df=5)
    assert r.lines(fit).axes[0].lines[-1].get_ydata() == pytest.approx(np.asarray(r.fitted(fit))[::-1])


@pytest.mark.parametrize(
    ("x", "options", "words"),
    [
        (X > 0.5, {}, "four distinct|numbers"),
        (np.where(X > 0.5, np.nan, X), {}, "missing"),
        (X, {"df": 41}, "at most 40"),
        (X, {"df": 4, "spar": 1}, "at most one"),
        (X, {"w": -X}, "negative"),
        (X, {"nknots": 50}, "more than"),
    ],
)
def test_bad_input_is_refused(x, options, words):
    with pytest.raises(r.PyregError, match=words):
        r.smooth_spline(x, Y, **options)
