"""The helpers around a fit: what R's recorded cases cannot show, and the refusals."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import pyreg as r
from pyreg.inference.simultaneous.maximum import LargestStatistic

MT, WB, HILLS = r.data("mtcars"), r.data("warpbreaks"), r.data("hills")
ONE_WAY = r.aov("breaks ~ tension", WB)
SCOPE = vars(r) | {"np": np, "mt": MT, "wb": WB, "one": ONE_WAY, "fit": r.lm("mpg ~ wt + hp", MT)}


@pytest.mark.parametrize(("groups", "error"), [(2, 1e-9), (3, 1e-6), (4, 1e-6), (6, 1e-4), (12, 2e-4)])
def test_balanced_pairs_follow_the_studentized_range(groups, error):
    codes = np.arange(6 * groups) % groups
    d = pd.DataFrame({"g": pd.Categorical(codes), "y": np.random.default_rng(1).normal(codes / 3)})
    pairs = r.glht(r.lm("y ~ g", d), r.mcp(g="Tukey"))
    test = r.summary(pairs).test
    exact = r.ptukey(np.abs(test.tstat) * 2**0.5, groups, 5 * groups, lower_tail=False)
    np.testing.assert_allclose(test.pvalues, exact, atol=error)
    assert r.confint(pairs).calpha == pytest.approx(r.qtukey(0.95, groups, 5 * groups) / 2**0.5, abs=5 * error + 1e-6)


@pytest.mark.parametrize("limit", [-1, 0, 2, 4])
def test_one_sided_tail_agrees_with_dunnetts_integral(limit):
    inside = integrate.quad(lambda z: stats.norm.pdf(z) * stats.norm.cdf(2**0.5 * limit + z) ** 5, -9, 9)[0]
    assert LargestStatistic((np.eye(5) + 1) / 2, np.inf, False).tail(limit) == pytest.approx(1 - inside, rel=2e-3)


def test_simultaneous_results_leave_the_random_stream_alone_and_tidy_and_plot():
    r.set_seed(1)
    pairs = r.glht(r.aov("weight ~ feed", r.data("chickwts")), r.mcp(feed="Tukey"))
    table = r.tidy(pairs, conf_int=True)
    assert r.runif(1)[0] == pytest.approx(0.2655087)
    assert list(table)[:3] == ["term", "contrast", "null.value"]
    assert ((table["conf.low"] * table["conf.high"] > 0) == (table["adj.p.value"] < 0.05)).all()
    assert len(r.plot(r.confint(pairs)).axes[0].get_yticklabels()) == 15
    assert str(pickle.loads(pickle.dumps(r.summary(pairs)))) == str(r.summary(pairs))


def test_comparisons_inside_an_interaction_warn():
    with pytest.warns(r.ComparisonWarning, match="interaction"):
        r.glht(r.lm("breaks ~ wool * tension", WB), r.mcp(wool="Tukey"))


def test_ridge_without_a_penalty_is_least_squares_and_predicts_at_the_least_gcv():
    np.testing.assert_allclose(r.lm_ridge("mpg ~ wt", MT).coefficients, r.coef(r.lm("mpg ~ wt", MT)))
    path = r.lm_ridge("mpg ~ .", MT, lambda_=range(30))
    best = r.lm_ridge("mpg ~ .", MT, lambda_=r.select(path).GCV)
    np.testing.assert_allclose(r.predict(path, MT), r.fitted(best))
    assert len(r.plot(path).axes[0].lines) == len(r.matplot(path.lambda_, r.t(path.coef), type="l").axes[0].lines) == 10
    assert "<table" in r.as_html(path)


@pytest.mark.filterwarnings("ignore::pyreg.ConvergenceWarning")
@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("method", ["lts", "lms", "S", "MM"])
def test_huge_outliers_of_high_leverage_do_not_move_a_resistant_line(method, noise):
    x = np.arange(40.0)
    y = 1 + 2 * x + np.random.default_rng(1).normal(0, noise, 40)
    x[:10], y[:10] = x[:10] + 500, -1e12
    fit = (r.rlm if method == "MM" else r.lqs)("y ~ x", {"x": x, "y": y}, method=method)
    np.testing.assert_allclose(r.coef(fit), [1, 2], atol=0.05)


def test_mm_leaves_out_rows_of_no_weight():
    weighted = r.rlm("time ~ dist", HILLS, weights=np.arange(35) % 5 * 1.0 > 0, method="MM")
    kept = r.rlm("time ~ dist", HILLS[np.arange(35) % 5 > 0], method="MM")
    np.testing.assert_allclose(r.coef(weighted), r.coef(kept), rtol=1e-5)


def test_logit_of_a_percentage_warns():
    with pytest.warns(r.DataWarning, match="percentages"):
        assert np.isnan(r.logit(50))


@pytest.mark.parametrize(
    ("line", "error", "words"),
    [
        ("glht(one, mcp(tensoin='Tukey'))", r.ArgumentError, "did you mean 'tension'"),
        ("glht(fit, mcp(wt='Tukey'))", r.ArgumentError, "not a factor"),
        ("glht(one, mcp(tension='Williams'))", r.ArgumentError, "Dunnett"),
        ("glht(one, mcp(tension=[1, 1, 0]))", r.ArgumentError, "sum to zero"),
        ("glht(fit, 'wt * hp = 0')", r.ArgumentError, "linear"),
        ("glht(fit, 'wt = hp')", r.ArgumentError, "number on the right"),
        ("glht(fit, 'wtt = 0')", r.ArgumentError, "did you mean 'wt'"),
        ("glht(fit, ['wt = 0', 'hp <= 0'])", r.ArgumentError, "the same"),
        ("glht(fit, 'wt = 0', rhs=1)", r.ArgumentError, "their own"),
        ("glht(fit, [0, 1])", r.ArgumentError, "a column for each"),
        ("glht(fit, [0, 0, 0])", r.ArgumentError, "involve"),
        ("glht(fit, rhs=[1, 2])", r.ArgumentError, "rhs="),
        ("glht(fit, np.ones((1001, 3)))", r.LimitError, "1,000"),
        ("glht(lm('mpg ~ wt + I(2 * wt)', mt))", r.FitError, "could not estimate"),
        ("glht(lm('mpg ~ wt', head(mt, 2)))", r.FitError, "no residual degrees"),
        ("summary(glht(fit, df=0), test=Ftest())", r.ArgumentError, "Chisqtest"),
        ("terms('y ~ .')", r.FormulaError, "data="),
        ("dummy_coef(mt)", r.UnsupportedError, "dummy_coef"),
        ("dose_p(fit)", r.UnsupportedError, "dose_p"),
        ("dose_p(glm('am ~ wt', binomial, mt), p=50)", r.ArgumentError, "between 0 and 1"),
        ("dose_p(glm('am ~ wt', binomial, mt), cf=2)", r.ArgumentError, "two coefficients"),
        ("lm_ridge('mpg ~ wt', mt, lambda_=-1)", r.ArgumentError, "zero or more"),
        ("lm_ridge('mpg ~ 1', mt)", r.DataError, "no predictors"),
        ("lm_ridge('mpg ~ wt', head(mt, 1))", r.DataError, "never varies"),
        ("lm_ridge('mpg ~ wt', head(mt, 0))", r.DataError, "rows"),
        ("lm_ridge('mpg ~ wt + I(2 * wt)', mt)", r.DataError, "dependent"),
        ("select(mt)", r.UnsupportedError, "lm_ridge"),
        ("manova('mpg ~ wt', mt)", r.DataError, "several responses"),
        ("summary(manova('cbind(mpg, 2 * mpg) ~ wt', mt))", r.FitError, "dependent"),
        ("Manova(fit)", r.UnsupportedError, "Manova"),
        ("Manova(lm('cbind(mpg, hp) ~ wt + I(2 * wt)', mt))", r.PyregError, "aliased"),
        ("lqs('mpg ~ wt', head(mt, 3))", r.DataError, "more rows"),
        ("lqs('mpg ~ wt + I(2 * wt)', mt)", r.DataError, "determine"),
        ("lqs('mpg ~ wt', mt, quantile=32)", r.DataError, "quantile"),
        ("lqs('mpg ~ wt', mt, psamp=1)", r.ArgumentError, "psamp"),
        ("lqs('mpg ~ .', mt, nsamp='exact')", r.LimitError, "nsamp="),
        ("lmsreg('mpg ~ wt', mt, quantile=20)", r.ArgumentError, "quantile="),
        ("rlm('mpg ~ wt', mt, method='MM', c=1)", r.ArgumentError, "1.548"),
        ("rlm('mpg ~ wt', mt, method='MM', weights='cyl', wt_method='case')", r.ArgumentError, "repeat the rows"),
        ("simulate(glm('carb ~ wt', quasipoisson, mt))", r.UnsupportedError, "quasipoisson"),
        ("simulate(lm('mpg ~ wt', mt, weights='am'))", r.FitError, "weight is zero"),
        ("simulate(fit, nsim=0)", r.ArgumentError, "nsim"),
        ("hat([1, np.nan, 3])", r.DataError, "missing"),
        ("studres(mt)", r.UnsupportedError, "give it a fit"),
        ("hccm(fit, type='hc9')", r.ArgumentError, "hc3"),
        ("dropterm(glm_nb('breaks ~ wool', wb), test='Rao')", r.ArgumentError, "Chisq"),
        ("mvrnorm(2, [0, 0], [[1, 2], [2, 1]])", r.ArgumentError, "positive definite"),
        ("mvrnorm(2, [0, 0, 0], np.eye(2))", r.ArgumentError, "a row for each"),
    ],
)
def test_refusal_names_its_cause(line, error, words):
    with pytest.raises(error, match=words):
        eval(line, SCOPE)


def test_effect_draws_a_line_for_each_level_and_refuses_a_stranger():
    fit = r.lm("breaks ~ wool * tension", WB)
    lines = r.plot(r.Effect(["tension", "wool"], fit)).axes[0].lines
    np.testing.assert_allclose(lines[1].get_ydata(), WB[WB.wool == "B"].groupby("tension", observed=True).breaks.mean())
    with pytest.raises(r.ArgumentError, match="did you mean 'wool'"):
        r.Effect("wol", fit)
