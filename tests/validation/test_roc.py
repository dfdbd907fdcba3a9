import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyreg import (
    ArgumentError,
    DataError,
    DataWarning,
    UnsupportedError,
    auc,
    ci_auc,
    coords,
    data,
    ggroc,
    roc,
    roc_test,
)

scores = st.lists(st.integers(0, 6), min_size=2, max_size=25)


@given(scores, scores)
def test_area_is_the_share_of_pairs_in_order_and_the_area_of_the_curve(controls, cases):
    curve = roc(controls=controls, cases=cases, direction="<", quiet=True)
    pairs = (np.sign(np.subtract.outer(cases, controls)) + 1) / 2
    assert curve.auc == pytest.approx(pairs.mean())
    assert np.trapezoid(curve.sensitivities, curve.specificities) == pytest.approx(pairs.mean())
    assert auc(curve, partial_auc=[0, 0.3]) + auc(curve, partial_auc=[0.3, 1]) == pytest.approx(pairs.mean())


def test_neighbouring_doubles_are_separated():
    curve = roc([0, 1], [1.0, np.nextafter(1.0, 2)], quiet=True)
    assert coords(curve, "best")[["specificity", "sensitivity"]].to_numpy().tolist() == [[1, 1]]


def test_area_is_a_float_that_prints_as_r_and_survives_pickling():
    area = auc([0, 0, 1, 1], [1, 3, 2, 4], quiet=True)
    assert (area + 0, f"{area:.1f}", round(area, 1)) == (0.75, "0.8", 0.8)
    assert (str(area), f"{area}") == ("Area under the curve: 0.75", "0.75")
    assert repr(pickle.loads(pickle.dumps(ci_auc(area)))) == repr(ci_auc(area))
    assert repr(pickle.loads(pickle.dumps(area))) == repr(area)


def test_text_names_the_callers_columns_and_notes_go_to_stderr(capsys):
    cars = data("mtcars")
    curve = roc(cars["am"], cars["wt"])
    assert "Data: cars$wt in 19 controls (cars$am 0) > 13 cases (cars$am 1)." in curve.lines()
    assert capsys.readouterr() == ("", "Setting levels: control = 0, case = 1\nSetting direction: controls > cases\n")


def test_curve_ignores_later_changes_to_the_data():
    values = np.array([1.0, 3, 2, 4])
    curve = roc([0, 0, 1, 1], values, quiet=True)
    values[:] = 0
    assert (curve.auc, curve.predictor.sum()) == (0.75, 10)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: roc([0, 1], [1, 2, 3]), DataError, "2 values but predictor has 3"),
        (lambda: roc([1, 1], [1, 2]), DataError, "two classes"),
        (lambda: roc([0, 1], [1, None]), DataError, "no case"),
        (lambda: roc([0, 1], [1, np.inf]), DataError, "infinite"),
        (lambda: roc([0, 1], pd.Categorical(["a", "b"])), DataError, "is a factor"),
        (lambda: roc([0, 1], pd.DataFrame({"no": [1, 0], "yes": [0, 1]})), DataError, r"such as \['yes'\]"),
        (lambda: roc([0, 1], [1, 2], levels=[0, 2]), ArgumentError, "one of the classes"),
        (lambda: roc([0, 1]), ArgumentError, "predictor= is missing"),
        (lambda: auc([0, 1]), UnsupportedError, "takes a curve"),
        (lambda: auc(roc([0, 1], [1, 2]), direction=">"), ArgumentError, "cannot apply"),
        (lambda: ci_auc([0, 0, 1], [1, 3, 2]), DataError, "at least two"),
        (lambda: roc_test(roc([0, 1], [1, 2]), roc([1, 0], [1, 2]), paired=True), DataError, "same response"),
        (lambda: coords(roc([0, 1], [1, 2]), 90, "spec"), ArgumentError, "from 0 to 1"),
    ],
)
def test_bad_input_is_explained(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_swapped_arguments_warn():
    with pytest.warns(DataWarning, match="comes before the predictor"):
        roc([0.1, 0.5, 0.9], [0, 1, 1])


def test_several_curves_share_a_plot():
    curves = roc("am ~ mpg + wt", data("mtcars"))
    [panel] = ggroc({"$a$": curves["mpg"], "_b": curves["wt"]}).axes
    assert [text.get_text() for text in panel.get_legend().get_texts()] == ["$a$ (AUC 0.830)", "_b (AUC 0.933)"]
    first = curves["mpg"].plot(print_auc=True)
    assert curves["wt"].plot(add=True) is first
    drawn = [line for line in first.axes[0].lines if line.get_gid() == "roc"]
    assert np.array_equal(drawn[1].get_ydata(), curves["wt"].sensitivities)
    assert drawn[0].get_color() != drawn[1].get_color()
