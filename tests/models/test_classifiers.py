import pickle

import numpy as np
import pandas as pd
import pytest

from pyreg import ArgumentError, DataError, data, kNN, kNN_plot, minmax, naive_bayes, set_seed, zscore
from pyreg.models.knn import neighbours

pytestmark = pytest.mark.filterwarnings("ignore::pyreg.ExtrapolationWarning")
MODELS = [lambda d: naive_bayes("Species ~ .", d), lambda d: kNN("Species ~ .", d, k=5, scaler="zscore")]


@pytest.mark.parametrize("by_tree", [False, True])
@pytest.mark.parametrize("kind", ["smooth", "tied", "offset", "outlier"])
def test_votes_are_those_of_all_distances(kind, by_tree, monkeypatch):
    monkeypatch.setattr(neighbours, "_tree_is_faster", lambda *_: by_tree)
    monkeypatch.setattr(neighbours, "_BLOCK_CELLS", 100)
    rng = np.random.default_rng(1)
    points, classes = rng.integers(0, 4 if kind == "tied" else 30, (500, 3)).astype(float), rng.integers(0, 3, 400)
    points += {"smooth": rng.random((500, 3)), "offset": 1e9}.get(kind, 0)
    points[0, 0] += 1e12 * (kind == "outlier")
    distances = ((points[400:, None] - points[:400]) ** 2).sum(axis=2)
    voters = distances <= np.sort(distances)[:, [6]]
    found = neighbours.neighbour_votes(points[:400], classes, 3, points[400:], 7)
    assert np.array_equal(found, voters @ np.eye(3, dtype=int)[classes])


@pytest.mark.parametrize("make", MODELS)
def test_refit_learns_from_its_own_rows_alone(make):
    iris = data("iris")
    fit, train, test = make(iris), np.arange(0, 150, 2), np.arange(1, 150, 2)
    refit, held_out = pickle.loads(pickle.dumps(fit)).refit_rows(train), fit.rows_at(test)
    assert np.array_equal(refit.expected(held_out), make(iris.iloc[train]).expected(iris.iloc[test]))
    assert refit.expected(held_out).sum(axis=1) == pytest.approx(1)
    assert refit.observed(held_out).tolist() == iris["Species"].iloc[test].tolist()


@pytest.mark.parametrize("make", MODELS)
def test_class_without_rows_is_never_predicted(make):
    iris = data("iris")
    shares = make(iris.iloc[:100]).expected(iris)
    assert shares[:, 2].max() == 0
    assert shares.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("make", MODELS)
def test_new_rows_keep_their_labels_and_need_every_column(make):
    iris = data("iris")
    fit = make(iris)
    assert fit.predict(iris.loc[[140, 3]]).to_dict() == {140: "virginica", 3: "setosa"}
    assert fit.predict(iris.iloc[:0]).empty
    with pytest.raises(DataError, match=r"no column 'Sepal\.Width'"):
        fit.predict(iris.drop(columns="Sepal.Width"))


def test_naive_bayes_transforms_new_rows():
    iris = data("iris")
    fit = naive_bayes("Species ~ log(Petal.Width)", iris)
    assert np.array_equal(fit.expected(iris), fit.expected())


def test_a_density_too_small_for_a_double_still_loses():
    train = pd.DataFrame({"y": list("aaabbb"), "x": [-0.01, 0, 0.01, 5, 6, 7]})
    assert naive_bayes("y ~ x", train).predict({"x": [1.0, -1.0]}).tolist() == ["b", "b"]


def test_a_density_of_zero_never_wins():
    train = pd.DataFrame({"y": list("aaabbb"), "x": [0, 0, 0, 1, 2, 3]})
    with pytest.warns(match="extrapolates"):
        chances = naive_bayes("y ~ x", train, usepoisson=True).predict({"x": [20]}, type="prob")
    assert chances["a"].item() <= chances["b"].item()


def test_knn_probabilities_are_each_class_share_of_the_votes():
    train = pd.DataFrame({"x": [0, 1, 2, 3, 9], "y": list("aabcd")})
    assert kNN("y ~ x", train, {"x": [0.4]}, k=4, type="prob").to_numpy().tolist() == [[0.5, 0.25, 0.25, 0]]


def test_constant_column_is_ignored_when_scaled():
    train = pd.DataFrame({"y": ["a", "b"], "x": [0, 1], "z": 5})
    assert kNN("y ~ .", train, {"x": [0.1, 0.9], "z": [5, 900]}, scaler="minmax").tolist() == ["a", "b"]


def test_scalers_leave_the_data_and_their_gaps_alone():
    frame = pd.DataFrame({"x": [1, np.nan, 3], "g": ["a", "b", "c"]}, index=[7, 8, 9])
    before, scaled = frame.copy(), zscore(frame)
    scaled.loc[7, "g"] = "z"
    pd.testing.assert_frame_equal(frame, before)
    assert scaled["x"].isna().to_dict() == {7: False, 8: True, 9: False}


def test_tuning_plot_shows_its_scores():
    set_seed(1)
    scores, figure = kNN_plot("Species ~ .", data("iris"), k_max=3, report=True)
    assert figure.axes[0].lines[0].get_xydata().tolist() == [list(pair) for pair in scores.items()]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda d: kNN("Month ~ Ozone", d, d), DataError, "'Ozone' has missing values in train.*row 5"),
        (lambda d: kNN("Month ~ Ozone", d.dropna(), d), DataError, "missing values in test"),
        (lambda d: kNN("Month ~ Wind", d, d, k=500), ArgumentError, "at most the 153"),
        (lambda d: kNN("Month ~ Wind", d, d, scaler="range"), ArgumentError, "'minmax', 'zscore'"),
        (lambda d: kNN("Month ~ log(Day - 1)", d, d), DataError, "infinite"),
        (lambda d: kNN("Month ~ 1", d, d), ArgumentError, "at least one predictor"),
        (lambda d: naive_bayes("Month ~ Wind", d.iloc[:32]), DataError, "class '6', 'Wind' has fewer"),
        (lambda d: naive_bayes("Month ~ Wind", d.iloc[:30]), DataError, "two or more"),
        (lambda d: naive_bayes("Month ~ Wind", d, prior=[0.5, 0.5]), ArgumentError, "one probability for each"),
        (lambda d: naive_bayes(d), ArgumentError, "formula and then its data"),
        (lambda d: minmax([2, 2]), DataError, "range is 0"),
        (lambda d: zscore(d, col="wind"), ArgumentError, "did you mean 'Wind'"),
    ],
)
def test_bad_input_is_explained(call, error, words):
    with pytest.raises(error, match=words):
        call(data("airquality"))
