"""Edges of the smaller tools that courses use; their ordinary results are among the cases recorded from R."""

import numpy as np
import pytest

import pyreg as r


@pytest.fixture
def cars():
    return r.data("mtcars")


@pytest.mark.parametrize("test", [r.gqtest, r.raintest, r.harvtest])
def test_ordered_tests_follow_weights_and_ignore_aliased_columns(test, cars):
    weights = np.where(np.arange(32) % 7 == 3, 0, cars["qsec"])
    fit = r.lm("mpg ~ wt + I(2 * wt) + hp", cars, weights=weights)
    scaled = cars[["mpg", "wt", "hp"]].assign(one=1).mul(np.sqrt(weights), axis=0)[weights > 0]
    assert test(fit).p_value == pytest.approx(test(r.lm("mpg ~ 0 + one + wt + hp", scaled)).p_value)


def test_outer_product_covariance_follows_the_scale_of_the_response(cars):
    plain, larger = (r.vcovOPG(r.lm(f"I({k} * mpg) ~ wt", cars)).to_numpy() for k in (1, 10))
    assert larger == pytest.approx(100 * plain)


def test_area_agrees_with_roc_under_ties(cars):
    area = r.performance(r.prediction(cars["gear"], cars["vs"]), "auc").y_values[0][0]
    assert area == pytest.approx(r.auc(cars["vs"], cars["gear"], direction="<", quiet=True))


def test_plots_draw_what_was_computed(cars):
    curve = r.performance(r.prediction(cars["mpg"], cars["am"]), "tpr", "fpr")
    assert r.plot(curve, colorize=True).axes[0].lines[0].get_ydata() == pytest.approx(curve.y_values[0])
    r.plot(r.ecdf(cars["wt"]))
    assert r.lines(r.ecdf([2, 3]), col="red").axes[0].lines[-1].get_ydata().tolist() == [0, 0.5, 1, 1]
    means = r.plotmeans("mpg ~ cyl", cars).axes[0].lines[0].get_ydata()
    assert means == pytest.approx(cars.groupby("cyl")["mpg"].mean().to_numpy())
    curves = r.survfit("Surv(time, status) ~ 1", r.data("lung"))
    assert r.plot(curves, cumhaz=True).axes[0].get_ylim()[1] > 2


def test_ranova_without_random_terms_keeps_the_rows_and_weights():
    data = r.data("Orthodont").assign(w=np.arange(108) % 3 + 1.0, g=[None, *np.arange(107) // 4])
    fit = r.lmer("distance ~ age + (1 | g)", data, REML=False, weights="w")
    assert r.ranova(fit)["logLik"].iloc[1] == pytest.approx(r.logLik(r.lm("distance ~ age", data[1:], weights="w")))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d: r.prediction([1, None], [0, 1]), "finite"),
        (lambda d: r.prediction([1, 2], [1, 1]), "two classes"),
        (lambda d: r.performance(r.prediction([1, 2], [0, 1]), "trp"), "not a measure"),
        (lambda d: r.confusionMatrix(["a", "c"], ["a", "b"]), "not among"),
        (lambda d: r.gqtest("mpg ~ wt", point=2, data=d), "too short"),
        (lambda d: r.harvtest("mpg ~ cyl", data=d), "first rows"),
        (lambda d: r.powerTransform(d["am"]), "positive"),
        (lambda d: r.boxTidwell("mpg ~ am", data=d), "positive"),
        (lambda d: r.boxTidwell("mpg ~ factor(cyl)", data=d), "numeric"),
        (lambda d: r.intervals(r.lm("mpg ~ wt", d)), "lme"),
        (lambda d: r.ranova(r.lm("mpg ~ wt", d)), "lmer"),
        (lambda d: r.ecdf([]), "at least one"),
        (lambda d: r.qr([1, None]), "finite"),
        (lambda d: r.qqPlot(d["wt"], simulate=True), "lm"),
        (lambda d: r.optimize(r.sin, [1, 1]), "different"),
        (lambda d: r.matchCoefs(r.lm("mpg ~ wt", d), "("), "regular expression"),
    ],
)
def test_bad_input_is_refused(call, words, cars):
    with pytest.raises(r.PyregError, match=words):
        call(cars)
