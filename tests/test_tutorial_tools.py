"""What R's recorded output cannot show of the tools that tutorials call: refusals, labels and plots."""

import pickle

import numpy as np
import pytest

import pyreg as r

MTCARS = r.data("mtcars")
FIT = r.lm("mpg ~ wt + hp", MTCARS)
WT = MTCARS["wt"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: r.pgamma(1, 2, rate=1, scale=1), "not both"),
        (lambda: r.dnbinom(1, 2), "prob or mu"),
        (lambda: r.rbeta(2, 0, 1), "shape1"),
        (lambda: r.rnbinom(2, 1, mu=1e30), "too large"),
        (lambda: r.rmultinom(1, 3, [0, 0]), "positive"),
        (lambda: r.ks_test(WT), "second sample"),
        (lambda: r.ks_test(WT, "pnormal"), "pnorm"),
        (lambda: r.ks_test(WT, "pgamma"), "parameters"),
        (lambda: r.ks_test(WT, "pnorm", men=1), "mean"),
        (lambda: r.ks_test(WT, WT, sd=1), "sd"),
        (lambda: r.oneway_test("mpg ~ carb", MTCARS), "at least 2 values"),
        (lambda: r.mcnemar_test(MTCARS["cyl"], MTCARS["am"]), "square"),
        (lambda: r.friedman_test("mpg ~ am | cyl", MTCARS), "several values"),
        (lambda: r.friedman_test("mpg ~ am", MTCARS), "block"),
        (lambda: r.fligner_test([[1, 1], [2, 2]]), "nothing to rank"),
        (lambda: r.pairwise_wilcox_test(WT, [1] * 32), "groups"),
        (lambda: r.power_t_test(n=10), "exactly one"),
        (lambda: r.power_t_test(delta=0, power=0.8), "no n"),
        (lambda: r.power_prop_test(p1=2, p2=0.5, power=0.8), "p1"),
        (lambda: r.prop_trend_test([5, 1], [3, 3]), "from 0"),
        (lambda: r.acf([1, None, 2]), "missing"),
        (lambda: r.acf([1, 1, 1]), "constant"),
        (lambda: r.acf(WT, plot=False, main="a"), "main"),
        (lambda: r.Box_test(WT, 2, fitdf=2), "fitdf"),
        (lambda: r.printCoefmat(FIT), "matrix"),
        (lambda: r.kernHAC(FIT, kernel="Box"), "Parzen"),
        (lambda: r.vcovHAC(WT), "vcovHAC"),
        (lambda: r.pR2(r.glm("carb ~ wt", r.quasipoisson, MTCARS)), "likelihood"),
        (lambda: r.describe(MTCARS, trim=0.5), "trim"),
        (lambda: r.describeBy(MTCARS, "cylinders"), "not a column"),
        (lambda: r.describeBy(WT, [1, 2]), "pair up"),
        (lambda: r.corr_test(WT), "frame"),
        (lambda: r.skewness(WT, type=4), "1, 2 or 3"),
        (lambda: r.fitdistr(WT, "gamma"), "normal"),
        (lambda: r.fitdistr(WT, "Poisson"), "cannot give"),
        (lambda: r.qqPlot(WT, "chisq"), "df"),
        (lambda: r.qqPlot(WT, df=2), "df"),
        (lambda: r.qqPlot(FIT, "chisq"), "norm"),
        (lambda: r.scatterplot("mpg ~ wt + hp", MTCARS), "y ~ x"),
        (lambda: r.scatterplotMatrix(MTCARS[["mpg", "wt"]], diagonal=True), "diagonal"),
        (lambda: r.influenceIndexPlot(FIT, vars="dffits"), "cook"),
        (lambda: r.compareCoefs(FIT, WT), "compareCoefs"),
        (lambda: r.bcPower([0, 1], 1), "positive"),
        (lambda: r.allEffects(FIT, xlevels={"w": 3}), "xlevels"),
        (lambda: r.createDataPartition([1, None, 2]), "missing"),
        (lambda: r.R2(WT, WT, ncomp=2), "components"),
        (lambda: r.train("mpg ~ wt", MTCARS, "rf"), "glm"),
        (lambda: r.train("Ozone ~ Wind", r.data("airquality"), "lm"), "missing"),
        (lambda: r.trainControl("cv", repeats=2), "repeats"),
        (lambda: r.auc(FIT), "binomial"),
        (lambda: r.logLik(r.glm("am ~ wt", r.binomial, MTCARS), REML=True), "REML"),
        (lambda: r.ncvTest(FIT, data=MTCARS), "var_formula"),
        (lambda: r.summary(r.aov("mpg ~ factor(cyl)", MTCARS), split={"factor(cyl)": {"a": 3}}), "has 2"),
        (lambda: r.summary(r.aov("mpg ~ factor(cyl)", MTCARS), split={"cyl": {"a": 1}}), "terms are"),
    ],
)
def test_bad_input_is_explained(call, words):
    with pytest.raises(r.PyregError, match=words):
        call()


@pytest.mark.parametrize("null", ["am ~ hp", "am ~ offset(hp / 100)"])
def test_only_a_plain_intercept_nests_under_another_link(null):
    with pytest.raises(r.FitError, match="links"):
        r.lrtest(r.glm(null, r.binomial, MTCARS), r.glm("am ~ hp + drat", r.binomial("probit"), MTCARS))


def test_the_parts_of_a_split_interaction_add_up():
    table = r.summary(r.aov("yield ~ block * N", r.data("npk")), split={"block": {"a": [1, 2], "b": [3, 4, 5]}})
    parts = table.loc[["  block:N: a", "  block:N: b"]]
    assert parts["Df"].tolist() == [2, 3]
    assert parts["Sum Sq"].sum() == pytest.approx(table.loc["block:N", "Sum Sq"])


def test_what_prints_without_names_keeps_its_labels():
    iris = r.data("iris")
    assert r.predict(r.naiveBayes("Species ~ .", iris), iris.loc[[51]], type="raw").index.tolist() == [51]
    assert r.predict(r.nls("mpg ~ a / wt", MTCARS, start={"a": 9})).index.equals(MTCARS.index)


def test_an_area_and_an_interval_are_still_numbers():
    area, test = r.auc(MTCARS["am"], WT, quiet=True), r.t_test(WT)
    assert isinstance(area, float)
    assert f"{area:.2f}" == "0.93"
    assert np.array_equal(pickle.loads(pickle.dumps(test)).conf_int, test.conf_int)
    assert repr(pickle.loads(pickle.dumps(test))) == repr(test)


def test_scatterplot_draws_each_groups_line():
    ax = r.scatterplot("mpg ~ wt | am", MTCARS).axes[0]
    manual = [line for line in ax.lines if line.get_gid() == "line"][1]
    expected = r.predict(r.lm("mpg ~ wt", MTCARS, subset="am == 1"), {"wt": manual.get_xdata()})
    assert np.allclose(manual.get_ydata(), expected)


def test_plots_come_with_their_values():
    assert r.acf(WT).figure.axes[0].get_xlabel() == "Lag"
    assert r.acf(WT, plot=False).figure is None
    found = r.qqPlot(FIT)
    assert {text.get_text() for text in found.figure.axes[0].texts} == set(found.index)
    assert len(r.plot(r.allEffects(FIT)).axes) == 2
