"""Replaced covariances, average effects and the way back from a transformed response."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import pyreg as r
from pyreg.base.errors import PyregError, UnsupportedError
from pyreg.fit.response import predict_original
from pyreg.models.glm.fit import GlmFit


@pytest.fixture
def cars():
    return r.data("mtcars")


def test_robust_leaves_the_fit_alone_and_says_so(cars):
    plain = r.lm("mpg ~ wt + hp", cars)
    before, fit = str(r.summary(plain)), r.robust(plain, cluster="~ carb")
    shown = [fit, r.summary(fit), r.confint(fit), r.tidy(fit), r.emmeans(fit, "1"), r.avg_slopes(fit)]
    for result in [*shown, r.compare(plain, fit).to_latex(), r.stargazer(fit), r.deltaMethod(fit, "wt / hp")]:
        assert "clustered by carb (6 clusters, HC1)" in str(result)
    assert str(r.summary(plain)) == before
    for twin in (copy.copy(fit), pickle.loads(pickle.dumps(fit))):
        assert_allclose(r.vcov(twin), r.vcovCL(plain, "~ carb"))
    assert_allclose(r.vcov(r.update(fit, ". ~ wt")), r.vcovCL(r.lm("mpg ~ wt", cars), "~ carb"))
    assert_allclose(r.vcov(r.robust(fit)), r.vcovHC(plain))


def test_what_cannot_use_the_covariance_refuses(cars):
    plain = r.lm("mpg ~ wt + hp", cars)
    fit = r.robust(plain)
    for verb in (
        lambda: r.anova(fit),
        lambda: r.anova(r.lm("mpg ~ wt", cars), fit),
        lambda: r.drop1(fit, test="F"),
        lambda: r.step(fit, trace=0),
        lambda: r.predict(fit, cars, interval="pred"),
        lambda: r.TukeyHSD(r.robust(r.aov("mpg ~ factor(cyl)", cars))),
        lambda: r.update(r.robust(plain, vcov=r.vcovHC(plain)), ". ~ wt"),
        lambda: r.predict(r.robust(r.rlm("mpg ~ wt", cars), "HC0"), cars, se_fit=True),
    ):
        with pytest.raises(UnsupportedError, match="robust"):
            verb()


@pytest.mark.parametrize(
    "make",
    [
        lambda d: r.lm("mpg ~ wt + I(2 * wt) + hp", d, weights="am + vs"),
        lambda d: r.aov("mpg ~ factor(cyl)", d),
        lambda d: r.glm_nb("hp ~ wt", d),
        lambda d: r.rlm("mpg ~ wt", d),
        lambda d: r.polr("factor(gear) ~ wt", d),
        lambda d: r.multinom("factor(gear) ~ qsec", d, trace=False),
        lambda d: r.nls("mpg ~ a + b / wt", d, start={"a": 1, "b": 10}),
    ],
)
def test_every_model_with_scores_shows_the_new_errors(cars, make):
    plain = make(cars)
    fit, wanted = r.robust(plain, "HC0"), np.sqrt(np.diag(r.sandwich(plain)))[: len(plain.estimates)]
    assert_allclose(r.summary(fit).coefficients["Std. Error"], wanted)
    assert_allclose(r.tidy(fit)["std.error"].dropna(), wanted)
    assert_allclose(r.sandwich(fit), r.sandwich(plain))
    assert "HC0" in str(r.summary(fit))


def test_the_analytic_errors_are_those_of_any_curve(cars):
    class Opaque(GlmFit):
        def predicted_at(self, frame, parameters):
            return super().predicted_at(frame, parameters)

    cars.loc["Valiant", "wt"] = np.nan
    fit = r.glm("carb ~ log(hp) * am + wt", r.poisson, cars, offset=np.log(cars["gear"]), weights="cyl - 4")
    twin = copy.copy(fit)
    twin.__class__ = Opaque
    for verb in (r.avg_slopes, r.avg_comparisons, r.avg_predictions):
        columns = ["estimate", "std.error"]
        assert_allclose(verb(twin, by="vs")[columns], verb(fit, by="vs")[columns], rtol=1e-5)
    assert_allclose(r.avg_predictions(fit)["estimate"], r.fitted(fit)[fit.prior_weights > 0].mean())


def test_slopes_keep_what_a_term_learned_and_survive_wide_ranges(cars):
    centred, plain = r.lm("mpg ~ I(wt - mean(wt)) + scale(hp)", cars), r.lm("mpg ~ wt + hp", cars)
    assert_allclose(r.avg_slopes(centred)["estimate"], r.coef(plain)[["hp", "wt"]])
    cars["size"] = np.geomspace(1e-6, 1e6, 32)
    fit = r.lm("mpg ~ log(size)", cars)
    assert_allclose(r.avg_slopes(fit)["estimate"], (r.coef(fit).iloc[1] / cars["size"]).mean(), rtol=1e-6)


def test_effects_in_groups_of_a_large_fit_with_a_wide_factor():
    random, n = np.random.default_rng(1), 40_000
    d = r.data_frame(x=random.normal(5, 1, n), g=random.choice(list("abcdefghijklmnop"), n), h=np.arange(n) % 3)
    d["y"] = random.random(n) < expit(d["x"] - 5)
    fit = r.glm("y ~ x + g", r.binomial, d)
    apart = r.avg_slopes(fit, variables="x", by="h")
    alone = r.avg_slopes(fit, d[d["h"] == 2], "x")
    assert_allclose(apart.iloc[2:][["estimate", "std.error"]], alone[["estimate", "std.error"]])
    p = r.fitted(fit)[d["h"] == 2]
    assert_allclose(alone["estimate"], (p * (1 - p)).mean() * r.coef(fit)["x"])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("mpg ~ wt", {"variables": "wtt"}, "did you mean 'wt'"),
        ("mpg ~ wt", {"by": "nope"}, "not in the data"),
        ("mpg ~ wt", {"wts": [1, 2]}, "wts="),
        ("mpg ~ wt", {"newdata": {"wt": []}}, "no complete row"),
        ("mpg ~ I(wt > 3)", {}, "jumps"),
        ("mpg ~ wt + I(2 * wt)", {}, "aliased"),
        ("mpg ~ 1", {}, "no predictor"),
    ],
)
def test_effects_refuse(cars, formula, options, message):
    with pytest.raises(PyregError, match=message):
        r.avg_slopes(r.lm(formula, cars), **options)


@pytest.mark.parametrize(
    ("response", "inverse"),
    [
        ("np.log(p)", np.exp),
        ("log(1 + p)", np.expm1),
        ("log10(p - 0.01)", lambda x: 10**x + 0.01),
        ("sqrt(p + 2)", lambda x: x**2 - 2),
        ("logit(p)", expit),
    ],
)
def test_the_original_scale_is_duans(cars, response, inverse):
    cars["p"] = cars["mpg"] / 40
    fit = r.lm(f"{response} ~ wt", cars)
    wanted = inverse(np.add.outer(r.fitted(fit).to_numpy(), r.resid(fit).to_numpy())).mean(axis=1)
    found = predict_original(fit, cars, "prediction")
    assert_allclose(found["fit"], wanted)
    assert_allclose(found["upr"], inverse(r.predict(fit, cars, interval="prediction")["upr"]))
    assert_allclose(r.metrics(fit, type="original").RMSE, np.sqrt(np.mean((wanted - cars["p"]) ** 2)))


def test_a_scaled_response_and_those_with_no_way_back(cars):
    assert_allclose(predict_original(r.lm("scale(mpg) ~ wt", cars)), r.fitted(r.lm("mpg ~ wt", cars)))
    for fit in (
        r.lm("I(1 / mpg) ~ wt", cars),
        r.lm("log(log(mpg)) ~ wt", cars),
        r.lm("log(mpg) ~ wt", cars, weights="hp"),
    ):
        with pytest.raises(UnsupportedError):
            predict_original(fit)


def test_pictures_of_means_and_of_odds_ratios(cars):
    means = r.emmeans(r.lm("breaks ~ wool * tension", r.data("warpbreaks")), "~ tension | wool")
    points = [line.get_xdata() for line in r.plot(means).axes[0].lines if line.get_gid() == "points"]
    assert_allclose(np.concatenate(points), means["emmean"])
    fit = r.glm("am ~ wt", r.binomial, cars)
    ax = r.coefplot(fit, exponentiate=True).axes[0]
    assert_allclose(ax.lines[0].get_xdata(), np.exp(r.coef(fit)["wt"]))
    assert (ax.get_xscale(), ax.get_xlabel()[:10]) == ("log", "Odds ratio")
