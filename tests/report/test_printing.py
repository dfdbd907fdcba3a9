"""Results that print as R's stay ordinary arrays, Series and DataFrames. Their text is checked in r_printing.cases."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from pyreg import (
    ArgumentError,
    c,
    coef,
    confint,
    data,
    data_frame,
    factor,
    getOption,
    head,
    lm,
    options,
    predict,
    print_,
    residuals,
    tail,
)
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RFrame, RMatrix


def test_results_survive_pickling_and_copying():
    cars = data("cars")
    fit = lm("dist ~ speed", cars)
    for result in (coef(fit), confint(fit), cars, cars.speed, c(1, 2), factor(["a", "b"])):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(copy.deepcopy(result)) == repr(result)


def test_an_unnamed_vector_is_an_array():
    x = c(3, 1, 2)
    assert (x[0], type(x.sum()), type(np.max(x)), type(x @ x)) == (3, np.float64, np.float64, np.float64)
    assert str(round(np.sqrt(x[1:]), 2)) == "[1] 1.00 1.41"


def test_labels_that_mean_something_are_shown():
    d = data("mtcars")
    assert str(d.mpg.nsmallest(1)).split() == ["Cadillac", "Fleetwood", "10.4"]
    assert str(d.groupby("am").mpg.max()).split() == ["0", "1", "24.4", "33.9"]
    assert str(d.mpg[d.mpg > 33]) == "[1] 33.9"


def test_rows_that_count_from_zero_keep_their_labels():
    fit = lm("y ~ x", pd.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]}))
    assert str(residuals(fit)).split()[:3] == ["0", "1", "2"]
    assert str(head(predict(fit, interval="confidence"))).splitlines()[1].startswith("0 ")


def test_the_tail_of_a_matrix_keeps_its_row_numbers():
    assert str(tail(RMatrix(np.arange(10)), 2)) == "      [,1]\n [9,]    8\n[10,]    9"


def test_columns_named_as_methods_are_columns():
    d = data_frame(cells=[1, 2], lines=[3, 4], parts=[5, 6])
    assert (d.cells.sum(), d.lines.sum(), d.parts.sum()) == (3, 7, 11)
    assert str(d).split()[:3] == ["cells", "lines", "parts"]
    assert "<table>" in d._repr_html_()


@pytest.mark.parametrize("kind", [PrintedSeries, RFrame, RMatrix])
def test_a_very_long_result_is_cut_short(kind):
    lines = str(kind(np.zeros(1_000_000))).splitlines()
    assert len(lines) < 1003
    assert "omitted 999000" in lines[-1]


def test_head_leaves_the_users_frame_alone():
    d = pd.DataFrame({"x": [1.0, 2.0]})
    top = head(d)
    top.iloc[0, 0] = 9
    assert (type(d), d.x[0], type(top)) == (pd.DataFrame, 1, RFrame)


def test_options_come_back_after_an_error(capsys):
    with pytest.raises(ZeroDivisionError), options(digits=3):
        print_(2 / 3)
        print_(1 / 0)
    assert (capsys.readouterr().out, getOption("digits")) == ("[1] 0.667\n", 7)


def test_a_fit_keeps_the_contrasts_it_was_made_with():
    d = data("iris")
    with options(contrasts=["contr.sum", "contr.poly"]):
        fit = lm("Sepal.Length ~ Species", d)
    np.testing.assert_allclose(predict(fit, d), predict(lm("Sepal.Length ~ Species", d)))


@pytest.mark.parametrize("bad", [{"digit": 3}, {"digits": 23}, {"width": 5}, {"contrasts": "contr.sum"}])
def test_a_bad_option_changes_nothing(bad):
    with pytest.raises(ArgumentError, match=next(iter(bad))):
        options(scipen=5, **bad)
    assert getOption("scipen") == 0
