"""glm_nb, rlm, multinom and polr: what the cases from R cannot show."""

import warnings

import numpy as np
import pandas as pd
import pytest

import pyreg as r
from pyreg.design import sources
from pyreg.numerics.categorical import LATENTS


def sample(rows=400, levels=3):
    rng = np.random.default_rng(5)
    x, g = rng.normal(size=rows), rng.permutation(np.arange(rows) % levels)
    signal = x + g % 3 / 2
    return pd.DataFrame(
        {
            "x": x,
            "year": rng.uniform(1990, 2020, rows),
            "g": pd.Categorical(g),
            "n": rng.integers(1, 4, rows),
            "count": rng.poisson(np.exp(1 + signal / 2) * rng.gamma(2, 0.5, rows)),
            "amount": signal + rng.standard_t(2, rows),
            "grade": pd.cut(signal + 2 * rng.logistic(size=rows), [-np.inf, -1, 0.5, 2, np.inf], labels=list("abcd")),
        }
    )


MODELS = {
    "glm_nb": lambda terms, d, **options: r.glm_nb(f"count ~ {terms}", d, **options),
    "rlm": lambda terms, d, **options: r.rlm(f"amount ~ {terms}", d, **options),
    "multinom": lambda terms, d, **options: r.multinom(f"grade ~ {terms}", d, trace=False, **options),
    "polr": lambda terms, d, **options: r.polr(f"grade ~ {terms}", d, **options),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@each_model
@pytest.mark.filterwarnings("ignore::pyreg.ExtrapolationWarning")
def test_the_model_protocol(model):
    d = sample()
    fit = model("x + g", d)
    part = fit.refit_rows(np.arange(300))
    np.testing.assert_allclose(part.estimates, model("x + g", d[:300]).estimates, atol=1e-5)
    held_out = fit.rows_at(np.arange(300, 400))
    np.testing.assert_allclose(part.expected(held_out), part.expected(d[300:]))
    assert part.observed(held_out).tolist() == d[fit.terms.response][300:].tolist()
    assert fit.expected().shape == ((400,) if fit.classes is None else (400, 4))


@each_model
def test_many_blocks_and_a_wide_factor_change_nothing(model, monkeypatch):
    d = sample(1500, levels=15)
    dummies = pd.get_dummies(d["g"], prefix="g", drop_first=True, dtype=float)
    whole = model(" + ".join(["x", *dummies]), d.join(dummies), weights="n")
    monkeypatch.setattr(sources, "_MOST_BLOCK_ROWS", 400)
    split = model("x + g", d, weights="n")
    np.testing.assert_allclose(split.estimates, whole.estimates, atol=1e-8)
    np.testing.assert_allclose(split.covariance(), whole.covariance(), atol=1e-8)


@pytest.mark.parametrize("name", ["multinom", "polr"])
@pytest.mark.usefixtures("exact")
def test_a_cubic_in_years_is_as_exact_as_a_centred_one(name):
    raw, centred = (MODELS[name](f"{t} + I({t}^2) + I({t}^3)", sample()) for t in ("year", "I(year - 2005)"))
    np.testing.assert_allclose(raw.estimates[-1], centred.estimates[-1], rtol=1e-6)
    np.testing.assert_allclose(raw.covariance()[-1, -1], centred.covariance()[-1, -1], rtol=1e-6)
    np.testing.assert_allclose(raw.expected(), centred.expected(), atol=1e-7)


@pytest.mark.parametrize("method", [*LATENTS, None])
def test_derivatives_match_differences_and_vanish_at_the_fit(method):
    fit = MODELS["polr" if method else "multinom"](
        "x + g", sample(), weights="n", **{"method": method} if method else {}
    )
    best = fit.optimum.parameters
    assert np.abs(fit.likelihood(best)[1]).max() < 1e-6
    point = best * 1.2
    _, score, information = fit.likelihood(point)
    for j, step in enumerate(1e-5 * np.eye(len(best))):
        up, down = fit.likelihood(point + step), fit.likelihood(point - step)
        assert (down[0] - up[0]) / 4e-5 == pytest.approx(score[j], abs=1e-5)
        np.testing.assert_allclose((down[1] - up[1]) / 2e-5, information[j], atol=1e-4)


@pytest.mark.usefixtures("exact")
def test_two_categories_are_a_logistic_regression():
    ours, logit = r.multinom("am ~ wt", r.data("mtcars"), trace=False), r.glm("am ~ wt", r.binomial, r.data("mtcars"))
    pd.testing.assert_series_equal(ours.coef, logit.coef)
    assert ours.event == "1"


@pytest.mark.usefixtures("exact")
def test_a_far_start_reaches_the_same_fit():
    near, far = (r.polr("factor(gear) ~ wt", r.data("mtcars"), start=start) for start in (None, [20, 1, 2]))
    np.testing.assert_allclose(far.parameters, near.parameters, rtol=1e-7)


def test_only_the_users_own_call_is_traced(capsys):
    fit = r.multinom("grade ~ x + year", sample(), trace=2)
    lines = capsys.readouterr().out.splitlines()
    assert sum(line.startswith("iter") for line in lines) == fit.niter
    assert lines[-2:] == [f"final  value {fit.deviance / 2:f} ", "converged"]
    fit.refit_rows(np.arange(200))
    fit.step(trace=0)
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("code", "category", "words"),
    [
        ('glm_nb("I(count * (g != 0)) ~ x + g", d)', r.SeparationWarning, "'g'"),
        ('glm_nb("n ~ x", d)', r.ConvergenceWarning, "no more than a Poisson"),
        ('glm_nb("count ~ x", d).anova()', r.ComparisonWarning, "keep theta"),
        ('rlm("amount ~ x", d, maxit=1)', r.ConvergenceWarning, "maxit"),
        ('rlm("I(0 * x) ~ x", d)', r.ConvergenceWarning, "fitted exactly"),
        (
            """multinom("grade ~ x + g", d, subset='g != 1 | grade != "b"', trace=0)""",
            r.SeparationWarning,
            "of 'g' rule",
        ),
        ("""multinom("grade ~ x", d, subset='grade != "b"', trace=0)""", r.DataWarning, "category 'b'"),
        ('multinom("grade ~ x", d, maxit=1, trace=0)', r.ConvergenceWarning, "maxit"),
        ('multinom("grade ~ x + I(2 * x)", d, trace=0)', r.DataWarning, r"I\(2 \* x\)"),
        ('polr("cut(x, 3) ~ x", d, method="probit")', r.SeparationWarning, "'x'"),
        ('polr("grade ~ x - 1", d)', r.DataWarning, "intercept"),
        ('polr("grade ~ x", d, control={"maxit": 1})', r.ConvergenceWarning, "maxit"),
    ],
)
def test_doubts_are_named(code, category, words):
    with pytest.warns(category, match=words):
        eval(code, vars(r) | {"d": sample()})


@each_model
def test_an_ordinary_fit_is_quiet(model):
    with warnings.catch_warnings(action="error"):
        assert model("x + g + year", sample()).converged


@pytest.mark.parametrize(
    ("code", "category", "words"),
    [
        ('glm_nb("I(0 * count) ~ x", d)', r.DataError, "every count"),
        ('glm_nb("x ~ g", d)', r.DataError, "zero or more"),
        ('glm("count ~ x", negative_binomial, d)', r.ArgumentError, "theta"),
        ('anova(glm_nb("count ~ x", d), glm("count ~ 1", poisson, d))', r.ArgumentError, "of its kind"),
        ('rlm("amount ~ x + I(2 * x)", d)', r.DataError, "singular"),
        ('rlm("amount ~ x", d, psi=psi_bisquare, k=2)', r.ArgumentError, "no constant 'k'"),
        ('rlm("amount ~ x", d, psi=psi_hampel, a=5)', r.ArgumentError, "a <= b < c"),
        ('rlm("amount ~ x", d, method="MM", init="lts")', r.ArgumentError, "its own"),
        ('step(rlm("amount ~ x", d))', r.UnsupportedError, "rlm"),
        ("""multinom("grade ~ x", d, weights='grade != "c"')""", r.DataError, "'c' of 'grade' is empty"),
        ('multinom("grade ~ x + offset(x)", d)', r.DataError, "offset"),
        ('multinom("amount ~ x", d)', r.LimitError, "categories"),
        ('polr("n ~ x", d)', r.DataError, "factor"),
        ('polr("as.character(grade) ~ x", d)', r.DataError, "no order"),
        ('polr("factor(x > 0) ~ g", d)', r.DataError, "binomial"),
        ('polr("grade ~ x", d, start=[0, 3, 2, 1])', r.ArgumentError, "should increase"),
        ('polr("grade ~ x", d, start=[900, 1, 2, 3])', r.FitError, "starting values"),
        ('anova(polr("grade ~ x", d), polr("grade ~ 1", d[:99]))', r.DataError, "same rows"),
        ('residuals(polr("grade ~ x", d))', r.UnsupportedError, "residuals"),
        ('plot(polr("grade ~ x", d))', r.UnsupportedError, "which plot"),
    ],
)
def test_mistakes_are_named(code, category, words):
    with pytest.raises(category, match=words):
        eval(code, vars(r) | {"d": sample()})
