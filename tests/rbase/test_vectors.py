"""The Python-side helpers keep labels and types. Their numbers are checked against R in the conformance cases."""

import numpy as np
import pandas as pd
import pytest

from pyreg.base.errors import ArgumentError, DataError
from pyreg.language.contrasts import coding_matrix, contr_sum
from pyreg.rbase.vectors.factors import as_numeric, cut, droplevels, factor, levels, ordered, relevel
from pyreg.rbase.vectors.helpers import c, ifelse, is_na, log, mean, poly, rep, scale, sd, seq

FRAME = pd.DataFrame({"g": [8.0, 4.0, 8.0], "x": [1.0, 2.0, 6.0]}, index=["b", "a", "b"])


@pytest.mark.parametrize(
    "function", [factor, ordered, log, scale, is_na, as_numeric, lambda x: cut(x, 2), lambda x: ifelse(x > 4, "a", 0)]
)
def test_a_series_keeps_its_index_and_name(function):
    result = function(FRAME["g"])
    assert result.index.equals(FRAME.index) and result.name == "g"


def test_factors_can_be_assigned_whatever_the_index():
    frame = FRAME.assign(g=relevel(factor(FRAME["g"]), "8"), h=factor([1, 2, 2]), k=rep(["u", "v"], [1, 2]))
    assert frame["g"].tolist() == ["8", "4", "8"] and levels(frame["g"]) == ["8", "4"]
    assert frame["h"].tolist() == ["1", "2", "2"] and frame["k"].tolist() == ["u", "v", "v"]
    assert levels(droplevels(frame.head(1))["g"]) == ["8"] and levels(frame["g"]) == ["8", "4"]


def test_results_do_not_share_memory_with_the_data():
    assert not np.shares_memory(as_numeric(FRAME["x"]).to_numpy(), FRAME["x"].to_numpy())


def test_scalars_stay_scalars():
    assert (log(1), ifelse(True, "a", "b"), is_na(None), is_na(2)) == (0.0, "a", True, False)
    assert levels(factor(4.0)) == ["4"]


def test_frames_keep_their_labels():
    scaled = scale(FRAME)
    assert list(scaled.columns) == ["g", "x"] and scaled.index.equals(FRAME.index)
    assert scaled.attrs["scaled:scale"] == pytest.approx([sd(FRAME["g"]), sd(FRAME["x"])])
    assert poly(FRAME["x"], 2).index.equals(FRAME.index)


def test_dates_stay_dates():
    dates = pd.Series(pd.to_datetime(["2020-01-01", "2020-01-03"]))
    assert mean(dates) == pd.Timestamp("2020-01-02")
    assert list(c(dates, pd.Timestamp("2021-01-01")))[1:] == [dates[1], pd.Timestamp("2021-01-01")]


def test_bad_arguments():
    with pytest.raises(ArgumentError, match="one column"):
        mean(FRAME)
    with pytest.raises(DataError, match="should be numbers"):
        mean(["a"])
    with pytest.raises(DataError, match="leads away"):
        seq(1, 5, by=-1)


@pytest.mark.parametrize(
    "contrast", ["contr.sum", "contr_sum", "sum", contr_sum, contr_sum(3), contr_sum(3).to_numpy()]
)
def test_a_coding_in_any_form(contrast):
    matrix, suffixes = coding_matrix(contrast, ("a", "b", "c"))
    assert matrix.tolist() == [[1, 0], [0, 1], [-1, -1]] and suffixes == ("1", "2")


@pytest.mark.parametrize("contrast", ["contr.nope", np.eye(2), [1, 1, 1], [1, None, 0]])
def test_bad_codings(contrast):
    with pytest.raises((ArgumentError, DataError)):
        coding_matrix(contrast, ("a", "b", "c"))
