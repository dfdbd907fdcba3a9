import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import pyreg
from pyreg import (
    DataWarning,
    PyregError,
    cbind,
    cor,
    data,
    data_frame,
    head,
    na_omit,
    prop_table,
    rbind,
    str_,
    subset,
    table,
    tapply,
)
from pyreg.rbase.frames.summaries import summarise_data


def test_data_frame_takes_any_vector_by_position():
    frame = data_frame(
        data=range(2), self=pd.Series([5, 6], index=[9, 8]), x=pd.Categorical(["b"]), t=["a", np.nan], n=[None, 1]
    )
    assert frame.index.tolist() == [1, 2]
    assert frame.loc[1].tolist()[:4] == [0, 5, "b", "a"]
    assert frame.isna().sum().tolist() == [0, 0, 0, 1, 1]
    assert frame["x"].dtype == "category"


@pytest.mark.parametrize("build", [data_frame, cbind, rbind, head, na_omit, subset])
def test_results_share_nothing_with_their_input(build):
    source = data("cars")
    result = build(source)
    result.iloc[0, 0] = -1
    source.iloc[1, 0] = -2
    assert source.iloc[0, 0] == 4
    assert result.iloc[1, 0] == 4


def test_summaries_hold_their_numbers():
    result = summarise_data(data("airquality"))
    assert result["Ozone"]["NA's"] == 37
    assert result["Wind"]["Mean"] == pytest.approx(data("airquality")["Wind"].mean(), rel=1e-11)
    assert summarise_data([3, 1, 2]).tolist() == [1, 1.5, 2, 2, 2.5, 3]


def test_summary_leaves_the_data_unsorted():
    values = np.array([3.0, 1.0, 2.0])
    summarise_data(values)
    assert values.tolist() == [3, 1, 2]


def test_other_frames_read_as_pandas_does(capsys):
    import polars as pl
    import pyarrow as pa

    columns = {"x": [1.5, None, 3.0], "n": [1, 2, 3], "t": ["a", "b", None], "b": [True, None, False]}
    plain = data_frame(**columns)
    frames = [plain, plain.convert_dtypes(), plain.convert_dtypes(dtype_backend="pyarrow"), plain.astype(object)]
    shown = set()
    for frame in [*frames, pl.DataFrame(columns), pa.table(columns)]:
        str_(frame)
        shown.add(capsys.readouterr().out + str(summarise_data(frame)))
    assert len(shown) == 1


def test_tables_are_labelled_pandas():
    cars = data("mtcars")
    counts = table(cars["cyl"], cars["am"])
    assert counts.loc["8", "0"] == 12
    assert np.diag(counts).tolist() == [3, 3]
    assert table(cars["am"])["1"] == 13
    assert str(counts.sum()).split() == ["0", "1", "19", "13"]


def test_printed_results_survive_copying_and_escape_html():
    labels = ["<b>", "a", "a"]
    results = [table(labels), table(labels, labels), tapply([1, 2, 3], labels, sum), prop_table(table(labels))]
    for result in [*results, summarise_data(pd.Categorical(labels)), summarise_data({"<b>": [1, 2]})]:
        assert str(pickle.loads(pickle.dumps(result))) == str(copy.deepcopy(result)) == str(result)
        assert "&lt;b&gt;" in result._repr_html_()


def test_a_constant_has_no_correlation():
    with pytest.warns(DataWarning, match="constant"):
        assert np.isnan(cor([0.1, 0.1, 0.1], [1, 2, 3]))


def test_subset_sees_local_variables():
    train, least = [1, 2, 3], 24  # noqa: F841
    assert subset(data("cars"), "-train").index[0] == 4
    assert subset(data("cars"), "speed > least", select=["dist"]).to_dict() == {"dist": {50: 85}}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("data_frame(a=[1, 2], b=[1, 2, 3])", "'a' has 2 values but 'b' has 3"),
        ("data_frame(a=mean)", "should be a vector"),
        ("rbind(cars, data('women'))", "only some have 'height'"),
        ("cor(data('iris'))", "leave out or convert 'Species'"),
        ("cor([1, 2], [1, 2, 3])", "2 rows but y has 3"),
        ("cor(data('airquality'), use='all.obs')", "missing values"),
        ("table([1], [1, 2])", "different lengths"),
        ("table(data('mtcars'))", "group the values with cut"),
        ("tapply([1], [1], 'mean')", "without quotes"),
        ("prop_table(table([1], [1]), 0)", "1 for rows"),
        ("subset(cars, select=['sped'])", "did you mean 'speed'"),
        ("subset(cars, select='c(sped)')", "did you mean 'speed'"),
        ("subset(cars, select=[1])", "count from 0 or 1"),
        ("nrow([1, 2])", "len"),
        ("head(cars, 1.5)", "whole number"),
        ("which_min([None])", "number"),
        ("expand_grid(a=range(10**5), b=range(10**5))", "rows"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(PyregError, match=message):
        eval(call, {**vars(pyreg), "cars": data("cars")})


def test_a_position_from_one_cannot_silently_index_an_array():
    position = pyreg.which_max([5, 7, 2])
    assert position == 2
    assert pyreg.data_frame(x=[5, 7, 2])["x"][position] == 7
    with pytest.raises(IndexError):
        np.array([5, 7, 2])[position]


def test_a_table_is_titled_only_by_a_variable_that_was_typed():
    doses = [1, 1, 2]
    held = {"doses": doses}
    assert pyreg.table(doses).index.name == "doses"
    assert pyreg.table(held["doses"]).index.name is None
