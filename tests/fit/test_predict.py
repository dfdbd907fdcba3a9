"""predict and the other verbs, beyond what the cases recorded from R cover."""

import inspect
import pydoc

import numpy as np
import pandas as pd
import pytest

from pyreg import (
    DataWarning,
    ExtrapolationWarning,
    UnsupportedError,
    binomial,
    data,
    emmeans,
    family,
    glm,
    lm,
    pairs,
    predict,
    regsubsets,
    vcov,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def cats():
    return data("cats")


def test_new_rows_keep_their_labels_and_their_gaps(cats):
    new = pd.DataFrame({"Bwt": [2.5, np.nan, 3], "Sex": ["M", "F", None]}, index=["tom", "kit", "kit"])
    before, fit = new.copy(), lm("Hwt ~ Sex * Bwt", cats)
    for result in (predict(fit, new), predict(fit, new, se_fit=True).se_fit, predict(fit, new, interval="pred").upr):
        assert list(result.isna().items()) == [("tom", False), ("kit", True), ("kit", True)]
    pd.testing.assert_frame_equal(new, before)


def test_levels_match_by_name(cats):
    fit = lm("Hwt ~ Sex", cats)
    reordered = pd.Categorical(["F", "M"], categories=["other", "M", "F"])
    assert predict(fit, {"Sex": reordered}).tolist() == pytest.approx(
        cats.groupby("Sex", observed=True).Hwt.mean().tolist()
    )


def test_a_constant_of_the_caller_is_kept_and_not_asked_of_newdata(cats):
    power = 2
    fit = lm("Hwt ~ I(Bwt^power)", cats)
    assert predict(fit, {"Bwt": 3, "power": power + 1}).item() == pytest.approx(fit.coef @ [1, 9])


def test_shares_of_terms_add_up(cats):
    fit = glm("Sex ~ poly(Bwt, 2) + Hwt", binomial, cats)
    shares = predict(fit, cats, type="terms")
    pd.testing.assert_series_equal(shares.sum(axis=1) + shares.attrs["constant"], predict(fit, cats))


def test_a_glm_interval_is_the_links_on_the_response_scale(cats):
    fit = glm("Sex ~ Bwt", binomial, cats)
    link = predict(fit, cats, se_fit=True)
    upper = predict(fit, cats, type="response", interval="confidence").upr
    np.testing.assert_allclose(upper, 1 / (1 + np.exp(-link.fit - 1.959963984540054 * link["se.fit"])))


def test_a_weighted_fit_asks_for_the_new_rows_weights(cats):
    with pytest.warns(DataWarning, match="weights="):
        predict(lm("Hwt ~ Bwt", cats, weights="Bwt"), {"Bwt": 3}, interval="prediction")


def test_an_aliased_fit_warns_only_of_rows_that_break_the_alias(cats):
    fit = lm("Hwt ~ Bwt + grams", cats.assign(grams=1000 * cats.Bwt))
    assert predict(fit, {"Bwt": 3, "grams": 3000}).item() == pytest.approx(fit.coef.iloc[:2] @ [1, 3])
    with pytest.warns(ExtrapolationWarning, match="1 of the new rows"):
        predict(fit, {"Bwt": 3, "grams": [3000, 2500]})


@pytest.mark.parametrize("model", [lm, glm])
@pytest.mark.parametrize(
    ("verb", "argument"),
    [
        ("predict", "se_fit"),
        ("summary", "correlation"),
        ("plot", "which"),
        ("anova", "test"),
        ("confint", "level"),
        ("update", "formula"),
        ("step", "scope"),
    ],
)
def test_verbs_are_methods_with_help(cats, model, verb, argument):
    fit = model("Hwt ~ Bwt", data=cats)
    method = getattr(fit, verb)
    assert verb in dir(fit) and argument in inspect.signature(method).parameters
    assert method.__doc__.splitlines()[0] in pydoc.render_doc(method)


def test_vcov_passes_positional_arguments_on():
    best = regsubsets("Fertility ~ .", data("swiss"))
    pd.testing.assert_frame_equal(vcov(best, 3), best.vcov(3))


def test_pairs_of_marginal_means_are_their_differences():
    means = emmeans(lm("weight ~ group", data("PlantGrowth")), "group")
    assert str(pairs(means, reverse=True, adjust="none")) == str(means.pairs(reverse=True, adjust="none"))


def test_the_family_of_lm_is_gaussian(cats):
    assert family(lm("Hwt ~ Bwt", cats)).family == "gaussian"
    with pytest.raises(UnsupportedError):
        family(cats)
