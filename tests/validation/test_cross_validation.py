import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pyreg as r
from pyreg.models.lm.fit import LinearFit

cars, iris = r.data("mtcars"), r.data("iris")


def sample_frame(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "z", "e"])
    d = d.assign(g=rng.choice(list("abc"), rows), w=rng.integers(0, 4, rows), day=rng.integers(0, 15, rows))
    return d.assign(y=d.x + d.e, count=rng.negative_binomial(2, 0.3, rows), won=d.x + d.e > 0, year=2000 + 5 * d.x)


def by_hand(make, d, folds, in_order=False):
    predicted = pd.Series(np.nan, d.index)
    for fold in set(folds) - {0}:
        held = folds == fold
        predicted[held] = make(d[folds < fold if in_order else ~held]).predict(d[held])
    return predicted.to_numpy()


@pytest.mark.filterwarnings("ignore::pyreg.ExtrapolationWarning")
@pytest.mark.parametrize("plan", [{"k": 4}, {"k": 40}, {"k": 3, "group": "day"}, {"k": 2, "time": "day"}])
@pytest.mark.parametrize(
    ("formula", "weights", "needs_refits"),
    [
        ("y ~ x + g + offset(z)", "w", False),
        ("y ~ poly(x, 3) + scale(z)", None, False),
        ("y ~ 0 + year + I(year^2)", None, False),
        ("y ~ 0 + poly(x, 2)", None, True),
        ("y ~ ns(x, 3)", "w", True),
        ("y ~ I((x - mean(x))^2)", None, True),
        ("y ~ x + I(2 * x)", None, True),
    ],
)
def test_predictions_are_those_of_refits(formula, weights, needs_refits, plan, monkeypatch):
    d, refits, refit_rows = sample_frame(40), [], LinearFit.refit_rows
    monkeypatch.setattr(LinearFit, "refit_rows", lambda fit, rows: refits.append(1) or refit_rows(fit, rows))
    r.set_seed(1)
    cv = r.cross_validate(r.lm(formula, d, weights=weights), **plan)
    wanted = by_hand(lambda rows: r.lm(formula, rows, weights=weights), d, cv.folds, "time" in plan)
    assert cv.predictions.to_numpy() == approx(wanted, abs=1e-8, nan_ok=True)
    assert bool(refits) == needs_refits
    assert cv.metrics.MSE.item() == approx(np.nanmean((wanted - d.y) ** 2))


@pytest.mark.filterwarnings("ignore::pyreg.ExtrapolationWarning")
def test_shortcut_over_many_blocks_with_a_wide_factor():
    d = sample_frame(60_000).assign(g=np.arange(60_000) % 30)
    r.set_seed(1)
    cv = r.cross_validate(r.lm("y ~ x + factor(g)", d), k=3)
    assert np.allclose(cv.predictions, by_hand(lambda rows: r.lm("y ~ x + factor(g)", rows), d, cv.folds), atol=1e-9)


def test_a_step_search_on_noise_does_not_leak():
    rng = np.random.default_rng(2)
    noise = pd.DataFrame(rng.normal(size=(80, 31)), columns=["y", *(f"x{j}" for j in range(30))])
    chosen = r.step(r.lm("y ~ .", noise), trace=0)
    r.set_seed(1)
    scores = r.cross_validate({"searched": chosen, "leaky": r.lm(chosen.formula, noise)}).metrics.R2
    assert scores["searched"] < 0 < scores["leaky"]


MAKERS = {
    "step": lambda d: r.step(r.lm("y ~ x + z + g", d), trace=0),
    "glm": lambda d: r.glm("won ~ ns(x, 2)", r.binomial, d),
    "counts": lambda d: r.glm("cbind(count, w + 1) ~ x", r.binomial, d),
    "glm_nb": lambda d: r.glm_nb("count ~ x", d),
    "rlm": lambda d: r.rlm("y ~ x + g", d),
    "multinom": lambda d: r.multinom("g ~ x", d, trace=False),
    "polr": lambda d: r.polr("factor(w) ~ x", d),
    "nls": lambda d: r.nls("y ~ a + b * exp(x / 4)", d, start={"a": 0, "b": 1}),
    "loess": lambda d: r.loess("y ~ x", d, surface="direct"),
    "naive_bayes": lambda d: r.naive_bayes("won ~ x + g", d),
    "kNN": lambda d: r.kNN("won ~ x + z", d, k=5, scaler="zscore"),
    "glmnet": lambda d: r.glmnet(d[["x", "z"]], d.y, lambda_=0.1),
    "cv_glmnet": lambda d: r.cv_glmnet("y ~ x + z + g", data=d, foldid=d.day % 3 + 1),
}


@pytest.mark.filterwarnings("ignore::pyreg.ExtrapolationWarning")
@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_every_model_predicts_a_fold_as_a_fresh_fit_would(make):
    d = sample_frame()
    r.set_seed(1)
    cv = r.cross_validate(make(d), k=3)
    fresh, held = make(d[cv.folds != 2]), d[cv.folds == 2]
    wanted = fresh.expected(held)
    assert cv.predictions.loc[held.index].to_numpy() == approx(wanted[:, 1] if fresh.event else wanted, abs=1e-5)
    assert cv.fold_metrics.loc[2].to_dict() == approx(r.metrics(fresh, held).iloc[0].to_dict(), abs=1e-5)
    assert str(pickle.loads(pickle.dumps(cv))) == str(cv)


@pytest.mark.parametrize("counts", [[1] * 9, [50, 1, 1, 1], [1, 1, 1, 50], [3, 40, 3, 2, 2]])
def test_tied_times_stay_together_and_in_order(counts):
    day = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    d = sample_frame(len(day)).assign(day=pd.Timestamp("2024-01-28") + pd.to_timedelta(day, "D"))
    cv = r.cross_validate(r.lm("y ~ 1", d), k=3, time="day")
    periods = d.day.groupby(cv.folds)
    assert list(periods.groups) == [0, 1, 2, 3]
    assert (periods.max().to_numpy()[:-1] < periods.min().to_numpy()[1:]).all()
    assert cv.predictions.isna().equals(cv.folds == 0)
    assert r.cross_validate(r.lm("y ~ 1", d), k=3, time=d.day.astype(str)).folds.equals(cv.folds)


def test_repeats_share_folds_among_fits_and_average_them():
    small, large = r.lm("mpg ~ wt", cars), r.lm("mpg ~ wt + hp", cars)
    r.set_seed(1)
    both = r.cross_validate([small, large], repeats=2)
    r.set_seed(1)
    alone = [r.cross_validate(large), r.cross_validate(large)]
    assert list(both.metrics.index) == ["small", "large"]
    assert both.predictions["large", 2].tolist() == alone[1].predictions.tolist()
    assert both.folds[1].tolist() != both.folds[2].tolist()
    assert both.metrics.RMSE["large"] == approx(np.mean([cv.metrics.RMSE.item() for cv in alone]))


def test_a_level_missing_from_training_gives_nan_and_one_warning():
    with pytest.warns(r.DataWarning, match=r"2 of the 32 .* factor\(carb\) = '6', '8'") as caught:
        cv = r.cross_validate({"a": r.lm("mpg ~ factor(carb)", cars), "b": r.lm("mpg ~ wt", cars)}, k=32)
    assert len(caught) == 1
    assert cv.predictions.a.isna().equals(cars.carb > 4)
    assert (cv.metrics.n.tolist(), cv.metrics.omitted) == ([30, 30], 2)


@pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
def test_the_rest_of_a_fold_with_a_new_level_is_predicted():
    d = sample_frame()
    d.loc[7, "g"] = "rare"
    for fit in (r.glm("won ~ g", r.binomial, d), r.naive_bayes("won ~ g", d), r.glmnet("y ~ g", data=d, lambda_=0.1)):
        r.set_seed(1)
        with pytest.warns(r.DataWarning, match="g = 'rare'"):
            assert r.cross_validate(fit).predictions.isna().tolist() == (d.index == 7).tolist()


@pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
def test_a_class_missing_from_training_has_no_chance():
    cv = r.cross_validate(r.multinom("Species ~ Sepal.Width", iris, trace=False), group="Species")
    assert cv.metrics.accuracy.item() == 0
    assert (cv.predictions.setosa[iris.Species == "setosa"] == 0).all()


def test_a_warning_of_every_refit_is_given_once():
    with pytest.warns(r.SeparationWarning):
        fit = r.glm("I(wt > 3) ~ wt", r.binomial, cars)
    r.set_seed(1)
    with pytest.warns(r.SeparationWarning, match="in 10 of the refits") as caught:
        r.cross_validate(fit)
    assert [each.filename for each in caught] == [__file__]


def test_fits_on_different_rows_use_those_they_share():
    air = r.data("airquality")
    for d in (air, air.set_axis([0] * len(air))):
        with pytest.warns(r.ComparisonWarning, match="111"):
            cv = r.cross_validate([r.lm("Ozone ~ Temp", d), r.lm("Ozone ~ Solar.R", d)], time="Month")
        alone = r.cross_validate(r.lm("Ozone ~ Temp", d.dropna()), time="Month")
        assert cv.metrics.RMSE.iloc[0] == approx(alone.metrics.RMSE.item())


def test_rows_are_matched_by_label():
    r.set_seed(1)
    cv = r.cross_validate({1: r.lm("mpg ~ wt", cars), 2: r.lm("mpg ~ wt", cars.sort_values("hp"))})
    assert cv.predictions[1].to_numpy() == approx(cv.predictions[2].to_numpy())


@pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
def test_plot_marks_the_best_degree():
    cv = r.cross_validate({degree: r.lm(f"mpg ~ poly(hp, {degree})", cars) for degree in (1, 2, 3)}, k=32)
    lines = {line.get_gid(): line for line in cv.plot().axes[0].lines}
    assert lines["scores"].get_ydata() == approx(cv.metrics.RMSE.to_numpy())
    assert lines["best"].get_xdata() == [2]
    one = r.cross_validate(r.glm("vs ~ wt", r.binomial, cars), group="carb %% 2")
    assert one.plot("Brier").axes[0].lines[0].get_ydata() == approx(one.fold_metrics.Brier.to_numpy())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"k": 1}, "at least 2"),
        ({"k": 33}, "the most is k=32"),
        ({"k": 5, "group": "cyl"}, "3 groups"),
        ({"group": "cyl", "time": "hp"}, "not both"),
        ({"time": "hp", "repeats": 2}, "not random"),
        ({"time": ["Jan", "Feb"] * 16}, "not a date"),
        ({"time": [1] * 32}, "nothing to hold out"),
        ({"group": [1, np.nan] * 16}, "missing on 16"),
        ({"fit": []}, "at least one"),
        ({"fit": "mpg ~ wt"}, "give it a fit"),
        ({"fit": [r.lm("mpg ~ wt", cars), r.lm("log(mpg) ~ wt", cars)]}, r"compare\(\)"),
        ({"fit": r.lm("mpg ~ factor(cyl)", cars), "group": "cyl"}, "no held-out row"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(r.PyregError, match=words):
        r.cross_validate(**{"fit": r.lm("mpg ~ wt", cars)} | arguments)
