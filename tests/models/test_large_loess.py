"""Large loess fits take other paths than small ones, to the same numbers."""

import numpy as np
import pandas as pd
import pytest

import pyreg as r
from pyreg.base.errors import ArgumentError
from pyreg.models.loess import solver as local_regression


def frame(rows):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("xzuy")).assign(w=rng.uniform(0.5, 2, rows))


def numbers(fit, rows):
    errors = r.predict(fit, rows, se=True).se_fit
    return np.r_[fit.enp, fit.trace_hat, fit.one_delta, fit.two_delta, fit.s, fit.fitted, fit.robust, errors]


@pytest.mark.filterwarnings("ignore::pyreg.ConvergenceWarning")
@pytest.mark.parametrize("surface", ["interpolate", "direct"])
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x", {}),
        ("y ~ x", {"degree": 0}),
        ("y ~ x", {"degree": 1, "span": 1}),
        ("y ~ x", {"span": 0.2}),
        ("y ~ x", {"family": "symmetric"}),
        ("y ~ x", {"weights": "w", "control": {"statistics": "exact"}}),
        ("y ~ x + z", {"weights": "w", "family": "symmetric"}),
        ("y ~ x + z", {"parametric": "x", "drop_square": "x"}),
        ("y ~ x + z + u", {"degree": 1}),
    ],
)
def test_both_paths_agree(formula, options, surface, monkeypatch):
    d = frame(150)
    small = numbers(r.loess(formula, d, surface=surface, **options), d.head(3))
    monkeypatch.setattr(local_regression, "_MOST_ROWS_DIRECTLY", 0)
    monkeypatch.setattr(local_regression, "_NEIGHBOURS_FOR_EACH_RANK", 0)
    large = numbers(r.loess(formula, d, surface=surface, **options), d.head(3))
    np.testing.assert_allclose(large, small, rtol=1e-7, atol=1e-9)


def test_a_large_direct_fit_never_hands_its_rows_to_code_that_ctrl_c_cannot_stop(monkeypatch):
    monkeypatch.delattr(local_regression.LocalRegression, "_run")
    assert r.loess("y ~ x", frame(1001), surface="direct", family="symmetric").s == pytest.approx(1, abs=0.1)


def test_iterations_need_the_robust_family():
    with pytest.raises(ArgumentError, match="symmetric"):
        r.loess("y ~ x", frame(30), control=r.loess_control(iterations=8))
