import numpy as np
import pytest

from pyreg import ArgumentError, DataError, DataWarning, accuracy, conf_mat, conf_mat_plot, mae, mse, rmse


def test_ice_cream_errors():
    sales, fitted = [52, 67, 79, 82, 94, 108, 113, 125], 5 * np.arange(22, 37, 2) - 55
    assert (mae(fitted, sales), round(rmse(fitted, sales), 2)) == (2.25, 2.55)


def test_predictions_are_left_unchanged():
    pred = np.array([1.0, -2.0])
    assert mse(pred, [0, 0]) == 2.5
    assert pred.tolist() == [1, -2]


def test_numeric_classes_are_classes():
    assert accuracy([0, 1, 1], [0, 1, 0]) == pytest.approx(2 / 3)
    assert np.diag(conf_mat([3, 4, 5], [3, 4, 5])).tolist() == [1, 1, 1]


def test_class_that_is_only_predicted_counts_as_a_miss():
    assert accuracy(["a", "b", "c", "c"], ["a", "b", "b", "a"]) == 0.5


def test_doubtful_input_warns():
    with pytest.warns(DataWarning, match="probability of 'no'"):
        conf_mat([0.2, 0.8], ["no", "yes"])
    with pytest.warns(DataWarning, match='type="response"'):
        conf_mat([-2.0, 0.8], ["no", "yes"], reference="yes")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: mse([1, 2], [1]), DataError, "same rows"),
        (lambda: mse([], []), DataError, "empty"),
        (lambda: mse(["a"], [1]), DataError, "pred should be numbers"),
        (lambda: mae([1, 2], [1, 2], weight=[1, -1]), ArgumentError, "weight="),
        (lambda: conf_mat([True, False], ["no", "yes"]), DataError, "use the same"),
        (lambda: conf_mat([0.2, 0.6], ["no", "yes"], reference="Yes"), ArgumentError, "'no', 'yes'"),
        (lambda: conf_mat([0.2, 0.6, 0.1], ["a", "b", "c"]), DataError, "two classes"),
        (lambda: accuracy([0.2, 0.6], ["no", "yes"]), ArgumentError, "cutoff="),
        (lambda: conf_mat_plot(["a", "b", "c"], ["a", "b", "c"]), DataError, "two classes"),
    ],
)
def test_bad_input_is_explained(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_fourfold_areas_keep_the_odds_ratio():
    actual, pred = np.repeat(["y", "y", "n", "n"], [6, 2, 3, 9]), np.repeat(["y", "n", "y", "n"], [6, 2, 3, 9])
    a, b, c, d = (wedge.r**2 for wedge in conf_mat_plot(pred, actual, reference="y").axes[0].patches[:4])
    assert a * d / (b * c) == pytest.approx(6 * 9 / (2 * 3))
