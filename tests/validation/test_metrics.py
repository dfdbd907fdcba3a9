import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pyreg as r
from pyreg.validation.metrics.sums import score_sums, scores_from

cars, iris, air = r.data("mtcars"), r.data("iris"), r.data("airquality")


def test_temperature_example():
    sales = r.data_frame(x=np.arange(22, 37, 2), y=[52, 67, 79, 82, 94, 108, 113, 125])
    fit = r.lm("y ~ x", sales)
    scores = r.metrics(fit).iloc[0]
    assert fit.coef.tolist() == approx([-55, 5])
    assert (scores.n, scores.MAE, round(scores.RMSE, 2), round(scores.R2, 3)) == approx((8, 2.25, 2.55, 0.988))


@pytest.mark.filterwarnings("ignore::pyreg.ExtrapolationWarning")
def test_new_rows_meet_the_training_mean_and_r2_may_be_negative():
    train, test = cars[cars.cyl == 4], cars[cars.cyl == 8]
    fit = r.lm("mpg ~ qsec", train)
    errors, scores = fit.predict(test) - test.mpg, r.metrics(fit, test).iloc[0]
    assert approx(1 - (errors**2).mean() / test.mpg.var(ddof=0)) == scores.R2
    assert scores.R2 < 0
    assert scores.bias == approx(errors.mean())
    assert scores.baseline_MAE == approx((test.mpg - train.mpg.mean()).abs().mean())


@pytest.mark.parametrize("newdata", [None, air])
def test_missing_rows_are_counted_and_groups_follow_the_rest(newdata):
    fit = r.lm("Ozone ~ Solar.R", air)
    wanted = fit.resid.abs().groupby(air.Month).mean()
    for by in ("Month", air.Month, air.Month.to_numpy()):
        scores = r.metrics(fit, newdata, by=by)
        assert scores.MAE.to_dict() == approx(wanted.to_dict())
        assert (scores.n.sum(), scores.omitted) == (111, 42)
    assert "42 rows left out" in " ".join(str(scores).split())


def test_groups_by_several_columns_code_and_dates():
    dated = cars.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(cars.am, "D"))
    fit = r.lm("mpg ~ wt", dated)
    assert r.metrics(fit, by=["am", "cyl"]).n.to_dict() == cars.groupby(["am", "cyl"]).size().to_dict()
    assert r.metrics(fit, by="wt > 3").n.to_dict() == {"FALSE": 12, "TRUE": 20}
    assert r.metrics(fit, dated, by="day").n.to_dict() == {"2024-01-01": 19, "2024-01-02": 13}


def test_a_list_is_names_or_values_and_a_reordered_series_is_refused():
    fit = r.lm("mpg ~ wt", cars)
    assert r.metrics(fit, cars[:2], by=["am", "cyl"]).n.to_dict() == {(1, 6): 2}
    assert r.metrics(fit, cars[:2], by=["a", "b"]).n.to_dict() == {"a": 1, "b": 1}
    with pytest.raises(r.DataError, match="another order"):
        r.metrics(fit, by=cars.am.sort_values())


def test_r2_survives_a_large_mean_and_is_missing_for_a_constant():
    assert r.metrics(r.lm("I(mpg + 1e9) ~ wt", cars)).R2.item() == approx(0.7528328, rel=1e-6)
    assert np.isnan(r.metrics(r.lm("mpg ~ wt", cars), cars.assign(mpg=0.1)).R2.item())


@pytest.mark.parametrize("event", ["no", "yes"])
def test_two_classes(event):
    churn = r.data("churn_mlc")
    fit = r.glm("churn ~ day_mins + intl_plan", r.binomial, churn)
    scores = r.metrics(fit) if event == "no" else r.metrics(fit, event=event)
    chance, actual = fit.fitted if event == "no" else 1 - fit.fitted, churn.churn == event
    called = chance > 0.5
    precision, recall = actual[called].mean(), called[actual].mean()
    wanted = {
        "accuracy": (called == actual).mean(),
        "precision": precision,
        "recall": recall,
        "F1": 2 / (1 / precision + 1 / recall),
        "AUC": float(r.auc(actual, chance, quiet=True)),
        "log_loss": fit.deviance / 2 / len(churn),
        "Brier": ((chance - actual) ** 2).mean(),
        "baseline_accuracy": (churn.churn == "no").mean(),
        "baseline_log_loss": fit.null_deviance / 2 / len(churn),
    }
    assert scores.iloc[0][list(wanted)].to_dict() == approx(wanted)
    assert scores.event == event
    assert f'churn = "{event}"' in str(scores)


def test_three_classes():
    fit = r.multinom("Species ~ Sepal.Length", iris, trace=False)
    scores, chances, actual = r.metrics(fit).iloc[0], fit.fitted, pd.get_dummies(iris.Species)
    table = pd.crosstab(iris.Species, fit.predict()).to_numpy()
    assert scores.precision == approx((table.diagonal() / table.sum(axis=0)).mean())
    assert scores.Brier == approx(((chances.to_numpy() - actual.to_numpy()) ** 2).sum(axis=1).mean())
    assert approx(np.mean([r.auc(actual[c], chances[c], direction="<", quiet=True) for c in chances])) == scores.AUC
    assert r.metrics(fit, event="virginica").recall.item() == approx(table[2, 2] / 50)


def test_neighbours_leave_out_incomplete_rows():
    fit, gappy = r.kNN("Species ~ .", iris, k=3), iris.copy()
    gappy.loc[[1, 60], "Petal.Width"] = np.nan
    assert r.metrics(fit, gappy).omitted == 2
    assert r.metrics(fit, gappy).equals(r.metrics(fit, gappy.dropna()))


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_sums_add_over_shares_of_the_rows(classes):
    rng = np.random.default_rng(1)
    group = rng.integers(-1, 3, 200)
    observed, expected, baseline = rng.normal(size=200), rng.normal(size=200), 0.3
    if classes:
        observed, expected = rng.integers(-1, classes, 200), rng.dirichlet(np.ones(classes), 200)
        baseline = expected[0]
    whole, *parts = (
        score_sums(observed[rows], expected[rows], baseline, group[rows], 3)
        for rows in (slice(None), slice(70), slice(70, 70), slice(70, None))
    )
    added = scores_from({name: sum(part[name] for part in parts) for name in whole})
    pd.testing.assert_frame_equal(pd.DataFrame(added), pd.DataFrame(scores_from(whole)))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"by": "cyll"}, "did you mean 'cyl'"),
        ({"by": [1, 2]}, "2 values"),
        ({"newdata": cars[["wt"]]}, "no column 'mpg'"),
        ({"newdata": cars.assign(wt=np.nan)}, "every row has a missing value"),
        ({"newdata": cars.iloc[:0]}, "no rows"),
        ({"event": 1}, "predicts numbers"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(r.PyregError, match=words):
        r.metrics(r.lm("mpg ~ wt", cars), **arguments)
