"""The helpers keep to the right rows, levels and contrasts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyreg
from pyreg import PyregError, coef, data, glm, levels, lm, nobs, which_max, which_min
from pyreg.values.convert import with_contrasts

VALUES = [3.0, 9.0, 1.0, 5.0]


@pytest.mark.parametrize(
    "labels",
    [
        *(range(4), range(1, 5), [4, 3, 2, 1], [2, 5, 7, 9], list("abcd"), [1, 1, 2, 2], [2.0, 0.5, 3.0, 1.0]),
        *(pd.date_range("2020", periods=4), pd.MultiIndex.from_product([[1, 2], [1, 2]]), 2**60 + np.arange(4)),
    ],
)
def test_a_position_picks_its_element_on_any_labels(labels):
    x = pd.Series(VALUES, labels)
    frame, best = x.to_frame("x"), which_max(x)
    picked = [x[best], x.loc[best], x[which_max(VALUES)], frame.loc[best, "x"], frame.loc[best], x[which_min(x)]]
    assert [np.asarray(value).item() for value in picked] == [9, 9, 9, 9, 9, 1]
    x[best] = 0
    assert x.tolist() == [3, 0, 1, 5]


def test_a_position_is_still_a_number():
    cars = data("mtcars")
    worst = which_min(cars.mpg)
    assert nobs(lm("mpg ~ wt", cars, subset="-worst")) == 31
    assert cars.assign(k=worst).k.iloc[0] == pyreg.data_frame(k=worst).k.iloc[0] == 15
    assert cars[which_max(pyreg.colMeans(cars))].name == "disp"
    assert pickle.loads(pickle.dumps(worst)) == 15


def test_a_position_among_other_rows_is_refused():
    air = data("airquality")
    with pytest.raises(PyregError, match="idxmax"):
        air.loc[which_max(air.Ozone.dropna())]


@pytest.mark.parametrize(
    "code",
    [
        *("cbind(x, y)", "cbind(d, y=y)", "data_frame(x=x, y=y)", "data_frame({'x': x, 'y': y})", "table(x, y)"),
        *("table({'x': x, 'y': y})", "tapply(x, y, mean)", "tapply(x, [x, y], mean)", "tapply(x, {'y': y}, mean)"),
        *("cor(x, y)", "cov(d, y)", "var(x, y)", "ifelse(x > 20, y, 0)", "interaction(x, y)", "poly(x, y, degree=1)"),
        *("complete_cases(d, y)", "subset(d, y > 3)", "subset(x, y > 3)", "rbind(x, y)"),
    ],
)
def test_the_same_labels_in_another_order_are_refused(code):
    d = data("mtcars")
    scope = vars(pyreg) | {"d": d, "x": d.mpg}
    eval(code, scope | {"y": d.wt})
    with pytest.raises(PyregError, match="another order"):
        eval(code, scope | {"y": d.wt.sort_values()})


def test_what_sort_reordered_is_matched_by_position():
    d = data("mtcars")
    assert pyreg.cbind(a=pyreg.sort(d.mpg), b=d.wt).to_numpy().T.tolist() == [sorted(d.mpg), list(d.wt)]


@pytest.mark.parametrize("kind", ["Categorical", "Enum"])
@pytest.mark.parametrize("copies", [1, 10])
def test_polars_factors_keep_their_levels(kind, copies):
    pl = pytest.importorskip("polars")
    cars = pd.concat([data("mtcars")] * copies)
    dtype, wanted = (pl.Enum(["yes", "no"]), ["yes", "no"]) if kind == "Enum" else (pl.Categorical, ["no", "yes"])
    d = pl.DataFrame({"wt": cars.wt.to_numpy(), "o": pl.Series(np.where(cars.am, "yes", "no"), dtype=dtype)})
    direct = coef(glm("o ~ wt", "binomial", d))
    for helper in (pyreg.na_omit, pyreg.subset, pyreg.cbind, pyreg.rbind, pyreg.data_frame, pyreg.droplevels):
        frame = helper(d)
        assert levels(frame["o"]) == wanted and not frame["o"].cat.ordered
        assert_allclose(coef(glm("o ~ wt", "binomial", frame)), direct)
    assert list(pyreg.table(d["o"]).index) == list(pyreg.tapply(d["wt"], d["o"], pyreg.mean).index) == wanted
    assert levels(pyreg.na_omit(d["o"])) == levels(pyreg.data_frame(o=d["o"]).o) == wanted


@pytest.fixture
def coded():
    d = data("warpbreaks")
    return d.assign(tension=with_contrasts(d.tension.array, "contr.sum"))


@pytest.mark.parametrize(
    "code",
    ["d[d.breaks > 15]", "d.iloc[3:]", "d.sort_values('breaks')", "d.copy()", "pickle.loads(pickle.dumps(d))"],
)
def test_contrasts_outlast_pandas(code, coded):
    assert list(coef(lm("breaks ~ tension", eval(code, {"d": coded, "pickle": pickle}))).index)[1] == "tension1"


def test_contrasts_reach_a_dask_fit(coded):
    lazy = pytest.importorskip("dask.dataframe").from_pandas(coded, npartitions=3)
    assert_allclose(coef(lm("breaks ~ tension", lazy)), coef(lm("breaks ~ tension", coded)))


def test_contrasts_go_when_the_levels_change(coded):
    turned = coded.assign(tension=coded.tension.cat.reorder_categories(coded.tension.cat.categories[::-1]))
    assert list(coef(lm("breaks ~ tension", turned)).index)[1:] == ["tensionM", "tensionL"]
