"""What comparisons of models say when they cannot serve; their numbers are checked against R in the cases."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq

import pyreg as r
from pyreg.design.sources import FrameSource

cars, air, breaks = r.data("mtcars"), r.data("airquality"), r.data("warpbreaks")
linear = r.lm("mpg ~ wt + hp", cars)
logit = r.glm("vs ~ mpg + drat", r.binomial, cars)
aliased = r.lm("mpg ~ wt + I(2 * wt) + hp", cars)
crossed = r.aov("breaks ~ wool * tension", breaks)
saturated = r.aov("y ~ a", pd.DataFrame({"y": [1.0, 4, 2], "a": list("pqr")}))


@pytest.mark.parametrize("compare", [r.anova, r.lrtest])
@pytest.mark.parametrize(
    ("small", "large", "complaint"),
    [
        (r.lm("mpg ~ qsec", cars), linear, "not nested"),
        (r.lm("mpg ~ wt", cars), r.lm("mpg ~ 0 + wt + hp + qsec", cars), "not nested"),
        (r.lm("mpg ~ wt", cars, weights="carb"), linear, "different weights"),
        (r.lm("mpg ~ wt", cars[:20]), r.lm("mpg ~ wt + hp", cars[12:]), "different rows"),
        (r.glm("vs ~ mpg", r.binomial("probit"), cars), logit, "families or links"),
        (r.lm("qsec ~ wt", cars), linear, "different responses"),
        (r.lm("mpg ~ wt + offset(qsec)", cars), linear, "not nested"),
    ],
)
def test_models_that_cannot_be_compared_are_refused(compare, small, large, complaint):
    with pytest.raises(r.PyregError, match=complaint):
        compare(small, large)


def test_a_table_without_tests_needs_no_nesting():
    with pytest.warns(r.ComparisonWarning, match="not nested"):
        assert r.anova(r.lm("mpg ~ qsec + am", cars), linear)["F"].isna().all()
    with pytest.raises(r.FitError, match="not nested"):
        r.lrtest(r.lm("mpg ~ qsec + am", cars), linear)


@pytest.mark.parametrize(
    ("small", "large"),
    [
        ("wt", "poly(wt, 3)"),
        ("cyl", "factor(cyl)"),
        ("I(wt + hp)", "wt + hp"),
        ("wt", "0 + factor(am) + wt"),
        ("wt:hp", "hp * wt"),
        ("0 + wt", "scale(wt)"),
        ("wt + offset(hp)", "wt + hp"),
        ("offset(qsec)", "wt + offset(qsec)"),
    ],
)
def test_nesting_that_the_terms_do_not_show_passes_quietly(small, large):
    with warnings.catch_warnings(action="error"):
        assert r.anova(r.lm(f"mpg ~ {small}", cars), r.lm(f"mpg ~ {large}", cars))["Df"][2] > 0


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: r.anova(saturated), "no residual degrees"),
        (lambda: r.drop1(saturated, test="F"), "no residual degrees"),
        (lambda: r.confint(saturated), "no residual degrees"),
        (lambda: r.anova(logit, test="F"), "fixed dispersion"),
        (lambda: r.anova(linear, test="Chisq"), "no effect"),
        (lambda: r.add1(r.lm("Temp ~ Wind", air), "Ozone"), "116 of the fit's 153"),
        (lambda: r.Anova(crossed, type=3), "contr.sum"),
        (lambda: r.lrtest(r.glm("carb ~ wt", r.quasipoisson, cars)), "no likelihood"),
        (lambda: r.emmeans(crossed, "wool"), "interaction 'wool:tension'"),
        (lambda: r.TukeyHSD(r.aov("mpg ~ factor(cyl) + wt", cars)), "'wt' is not made of factors"),
    ],
)
def test_doubtful_results_warn(call, complaint):
    with pytest.warns(r.ComparisonWarning, match=complaint):
        assert str(call())


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: r.anova(r.lm("Temp ~ Wind", air), r.lm("Temp ~ Wind + Ozone", air)), "numbers of rows"),
        (lambda: r.waldtest(r.lm("Temp ~ Wind", air), r.lm("Temp ~ Wind + Ozone", air)), "numbers of rows"),
        (lambda: r.anova(linear, "F"), "a str does not have"),
        (lambda: r.anova(logit, test="t"), "should be one of"),
        (lambda: r.confint(linear, "wtt"), "did you mean 'wt'"),
        (lambda: r.confint(linear, 0), "positions from 1"),
        (lambda: r.confint(logit, level=95), "between 0 and 1"),
        (lambda: r.drop1(linear, "qsec"), "not a term"),
        (lambda: r.drop1(cars), "give it a fit"),
        (lambda: r.add1(linear, "~ ."), "no term to add"),
        (lambda: r.add1(linear, "~ . + qsecc"), "did you mean 'qsec'"),
        (lambda: r.Anova(linear, type=1), "should be 2 or 3"),
        (lambda: r.Anova(aliased, type=3), "aliased"),
        (lambda: r.Anova(saturated), "no residual degrees"),
        (lambda: r.Anova(logit, vcov=r.vcovHC), "Wald"),
        (lambda: r.linearHypothesis(linear, "wtt = 0"), "did you mean 'wt'"),
        (lambda: r.linearHypothesis(linear, "wt * hp = 0"), "linear equation"),
        (lambda: r.linearHypothesis(linear, "wt / 0 = 1"), "linear equation"),
        (lambda: r.linearHypothesis(linear, "wt = wt"), "must involve"),
        (lambda: r.linearHypothesis(linear, ["wt", "2 * wt"]), "singular"),
        (lambda: r.linearHypothesis(linear, [1, 0]), "3 coefficients"),
        (lambda: r.linearHypothesis(linear, ["wt", "hp"], [1, 2, 3]), "3 values"),
        (lambda: r.linearHypothesis(aliased, "hp"), "singular_ok"),
        (lambda: r.linearHypothesis(saturated, "aq"), "no residual degrees"),
        (lambda: r.waldtest(r.lm("mpg ~ qsec", cars), linear), "not nested"),
        (lambda: r.waldtest(aliased, "hp"), "aliased"),
        (lambda: r.lrtest(linear, 0), "positions from 1"),
        (lambda: r.aov("breaks ~ wool + Error(tension) + Error(wool)", breaks), "one Error"),
        (lambda: r.TukeyHSD(linear), r"aov\(fit\)"),
        (lambda: r.TukeyHSD(r.aov(linear)), "no factor"),
        (lambda: r.TukeyHSD(saturated), "residual degrees"),
        (lambda: r.emmeans(crossed, "tensoin"), "did you mean 'tension'"),
        (lambda: r.emmeans(crossed, "~ wool | tension", at={"wool": "C"}), "'A', 'B'"),
        (lambda: r.emmeans(linear, "wt", at={"wt": "heavy"}), "finite numbers"),
        (lambda: r.emmeans(linear, "wt").pairs(), "nothing to contrast"),
        (lambda: r.emmeans(r.lm("1 / mpg ~ am", cars), "am", type="response"), "cannot undo"),
        (lambda: r.contrast(r.emmeans(crossed, "~ tension | wool"), "trt.vs.ctrl"), "adjust="),
        (lambda: r.contrast(r.emmeans(crossed, "~ tension | wool"), {"a": [1, -1]}), "needs 3 numbers"),
    ],
)
def test_mistakes_are_named(call, complaint):
    with pytest.raises(r.PyregError, match=complaint):
        call()


def test_equations_take_fractions_and_terms_on_both_sides():
    written = r.linearHypothesis(linear, "wt / 2 + 1 = hp * 3 - 1/4")
    assert written["F"][2] == pytest.approx(r.linearHypothesis(linear, [0, 0.5, -3], -1.25)["F"][2])


def test_a_separated_coefficient_has_one_limit_and_a_warning():
    counts = pd.DataFrame({"y": [3, 5, 4, 0, 0, 0], "g": list("aaabbb")})
    with pytest.warns(r.SeparationWarning):
        fit = r.glm("y ~ g", r.poisson, counts)
    with pytest.warns(r.ConvergenceWarning, match="'gb'"):
        limits = r.confint(fit)
    assert np.isnan(limits.loc["gb"].iloc[0]) and limits.loc["(Intercept)"].notna().all()


@pytest.fixture(scope="module")
def many_blocks():
    rng, rows = np.random.default_rng(4), 60_000
    d = pd.DataFrame({"x": rng.normal(50, 1, rows), "z": rng.normal(size=rows), "g": rng.choice(list("abc"), rows)})
    d["y"] = rng.poisson(np.exp(0.02 * d.x + 0.1 * (d.g == "b")))
    return d, r.glm("y ~ x + z + g", r.poisson, d)


def test_profile_limits_on_many_blocks_are_where_the_deviance_has_risen_enough(many_blocks):
    d, fit = many_blocks

    def excess(slope):
        return r.glm("y ~ z + g", r.poisson, d, offset=slope * d.x).deviance - fit.deviance - r.qchisq(0.95, 1)

    assert r.confint(fit, "x").iloc[1] == pytest.approx(brentq(excess, fit.coef["x"], 0.1, xtol=1e-9), rel=1e-5)


def test_tables_and_intervals_read_rows_only_in_merged_passes(many_blocks, monkeypatch):
    d, fit = many_blocks
    small, total = r.glm("y ~ I(2 * x)", r.poisson, d), FrameSource.total

    def sent(source, function, *merge):
        assert len(pickle.dumps((function, merge))) < 20_000
        return total(source, function, *merge)

    monkeypatch.setattr(FrameSource, "total", sent)
    monkeypatch.delattr(FrameSource, "collect")
    monkeypatch.delattr(FrameSource, "matrix")
    assert r.anova(fit, test="Rao")["Rao"]["g"] == pytest.approx(r.drop1(fit, test="Rao")["Rao score"]["g"])
    assert r.anova(small, fit)["Df"][2] == 3
    assert r.confint(fit, "z").notna().all()


def test_stepAIC_leaves_its_start_alone_and_keeps_its_class():
    start = r.glm_nb("Days ~ Sex + Eth + Lrn", r.data("quine"))
    best = r.stepAIC(start, trace=False)
    assert type(best) is type(start) and callable(start.anova) and not isinstance(start.anova, pd.DataFrame)
    assert best.anova["AIC"].iloc[-1] == pytest.approx(r.extractAIC(best)[1])


def test_results_pickle_and_export():
    means = r.emmeans(crossed, "pairwise ~ tension | wool")
    tables = [r.summary(crossed), r.TukeyHSD(crossed), r.stepAIC(linear, trace=0).anova, means.contrasts.confint()]
    for result in [crossed, means, r.model_tables(crossed, se=True), r.Anova(logit), *tables]:
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
        assert "<table" in r.as_html(result) and "|" in r.as_markdown(result) and "tabular" in r.as_latex(result)


def test_tukey_plot_draws_each_interval():
    differences = r.TukeyHSD(crossed)
    panels = r.plot(differences).axes
    assert [len(panel.collections[0].get_segments()) for panel in panels] == [1, 3, 15]
    assert panels[1].collections[0].get_segments()[0][:, 0].tolist() == differences.tension.iloc[0, 1:3].tolist()
