"""When a fit keeps the exact maximum. The cases in quasi_newton.cases show R's digits where it does not."""

import numpy as np
import pandas as pd
import pytest

import pyreg as r
from pyreg.numerics.quasi_newton import stopping_short
from pyreg.numerics.quasi_newton.stopping_short import Answer, exact_only, sound_answer


def sample(seed=1, rows=300):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    y = rng.poisson(np.exp(1 + x / 2)) * (rng.uniform(size=rows) < 0.6)
    return pd.DataFrame({"x": x, "y": y, "g": pd.qcut(x + rng.logistic(size=rows), 3)})


MODELS = {
    "multinom": lambda terms, **options: r.multinom(f"g ~ {terms}", sample(), trace=False, **options),
    "polr": lambda terms, **options: r.polr(f"g ~ {terms}", sample(), control=options),
    "zeroinfl": lambda terms, **options: r.zeroinfl(f"y ~ {terms}", sample(), **options),
    "hurdle": lambda terms, **options: r.hurdle(f"y ~ {terms}", sample(), **options),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def is_exact(model, terms, **options):
    with exact_only():
        exact = model(terms, **options)
    return np.array_equal(model(terms, **options).parameters, exact.parameters)


@each_model
def test_only_a_small_fit_stops_short(model, monkeypatch):
    assert not is_exact(model, "x")
    monkeypatch.setattr(stopping_short, "MOST_CELLS", 500)
    assert is_exact(model, "x")


@each_model
@pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
@pytest.mark.parametrize(("terms", "options"), [("I(x * 1e5)", {}), ("x + I(2 * x)", {}), ("x", {"maxit": 5})])
def test_a_poor_answer_of_rs_is_not_taken(model, terms, options):
    assert is_exact(model, terms, **options)


@each_model
def test_refits_on_rows_do_not_search(model, monkeypatch):
    fit = model("x")
    monkeypatch.delattr(stopping_short, "bfgs")
    assert fit.refit_rows(np.arange(200)).converged


@pytest.mark.parametrize(
    ("estimate", "error", "is_taken"), [(0.09, 2.019, True), (0.11, 2, False), (0, 2.021, False), (0, np.nan, False)]
)
def test_the_limits_of_a_sound_answer(estimate, error, is_taken):
    answer = Answer(np.array([estimate]), np.array([[error**2]]), 0, 1)
    assert (sound_answer(lambda: answer, np.zeros(1), np.array([[4.0]])) is answer) == is_taken


def test_a_hurdle_whose_theta_vanishes_climbs_past_overflow(tmp_path):
    rng = np.random.default_rng(1)
    x = rng.uniform(-1, 3, 300)
    d = pd.DataFrame({"x": x, "y": (1 + rng.poisson(2, 300)) * (rng.uniform(size=300) > np.exp(-x))})
    with pytest.warns(r.PyregWarning) as caught:
        fit = r.hurdle("y ~ 1 | x", d, zero_dist="negbin")
    assert any("theta runs off to zero" in str(each.message) for each in caught)
    assert fit.coefficients.zero["x"] > 1000
    r.write_fit(fit, tmp_path / "a.fit")
    np.testing.assert_allclose(r.read_fit(tmp_path / "a.fit").predict(d), fit.predict(d), rtol=1e-7, atol=1e-300)
