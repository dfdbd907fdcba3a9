"""Every container and dtype becomes the value that R would hold."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pyreg.base.errors import DataError
from pyreg.values.collation import sort_texts
from pyreg.values.convert import as_factor, select_rows, strings_of, to_python, to_value
from pyreg.values.kinds import Factor, Logical, Matrix, Text

NUMBER_DTYPES = ["float32", "Float64", "Int8", "UInt64", "int64[pyarrow]", "double[pyarrow]", "Sparse[float]", object]
DAYS = [datetime.date(1970, 1, 4), None, datetime.date(1970, 1, 2)]


@pytest.mark.parametrize(
    "given",
    [
        *(pd.Series([3, None, 1], dtype=dtype) for dtype in NUMBER_DTYPES),
        [Decimal(3), pd.NA, True],
        (3, None, 1.0),
        np.ma.array([3, 2, 1], mask=[0, 1, 0]),
        pl.Series([3, None, 1]),
        pa.array([3, None, 1]),
        pa.chunked_array([[3], [None, 1]]),
        pd.Series([Decimal(3), None, Decimal(1)], dtype=pd.ArrowDtype(pa.decimal128(5, 2))),
        DAYS,
        pl.Series(DAYS),
        pd.Series(pd.to_datetime(DAYS)),
        pd.Series(DAYS, dtype="date32[pyarrow]"),
        pd.Series(pd.to_datetime(DAYS)).astype("timestamp[s][pyarrow]"),
        pd.Series(pd.to_datetime(DAYS).to_period("D")),
        np.array(DAYS, dtype="datetime64[D]"),
        pd.Series(pd.to_timedelta([3, None, 1], unit="D")),
        pd.Series(pd.to_timedelta([3, None, 1], unit="s")).astype("duration[s][pyarrow]"),
        pd.Series(pd.to_datetime([3, None, 1], unit="s", utc=True).tz_convert("Asia/Tokyo")),
    ],
)
def test_numbers_and_times(given):
    value = to_value(given, "x")
    assert value.dtype == float
    np.testing.assert_array_equal(value, [3, np.nan, 1])


@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize(
    "make",
    [
        list,
        pl.Series,
        pa.array,
        *(lambda x, t=t: pd.Series(x, dtype=t) for t in (object, "string[python]", "string[pyarrow]")),
        lambda x: pd.Series(x, dtype=pd.ArrowDtype(pa.large_string())),
    ],
)
def test_text(make, copies):
    value = to_value(make(["B", None, "a"] * copies), "x")
    assert isinstance(value, Text) and value.levels == ("a", "B")
    assert value.codes.tolist() == [1, -1, 0] * copies


@pytest.mark.parametrize("dtype", [object, "boolean", "bool[pyarrow]"])
def test_logicals(dtype):
    value = to_value(pd.Series([True, None, False], dtype=dtype), "x")
    assert isinstance(value, Logical) and value.codes.tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    ("given", "levels"),
    [
        (pd.Categorical([4.0, 0.5]), ("0.5", "4")),
        (pd.Categorical([True, False]), ("FALSE", "TRUE")),
        (pd.Categorical([1, "1"]), ("1",)),
        (pd.Categorical(pd.to_datetime(DAYS)), ("1970-01-02", "1970-01-04")),
        (pd.cut([1], [0, 2]), ("(0, 2]",)),
        (pl.Series(["a"], dtype=pl.Enum(["z", "a"])), ("z", "a")),
        (pd.Series(pd.arrays.ArrowExtensionArray(pa.array(["z", "a"]).dictionary_encode())), ("z", "a")),
    ],
)
def test_categories_become_text_levels(given, levels):
    value = to_value(given, "x")
    assert isinstance(value, Factor) and value.levels == levels


def test_mixed_cells_are_text():
    assert strings_of(to_value([1.0, "?", None, True], "x")) == ["1", "?", None, "TRUE"]


def test_small_integers_do_not_overflow_and_floats_are_not_copied():
    assert to_value(np.array([100], np.int8), "x") ** 2 == 10000
    column = pd.Series([1.0, 2.0])
    assert np.shares_memory(to_value(column, "x"), column.to_numpy())
    assert not np.shares_memory(to_python(to_value(column, "x")), column.to_numpy())


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_are_matrices(make):
    value = to_value(make({"a": [1, 2], "b": [True, False]}), "x")
    assert isinstance(value, Matrix) and value.names == ("a", "b") and value.values.tolist() == [[1, 1], [2, 0]]


@pytest.mark.parametrize(
    "given",
    [{1, 2}, {"a": 1}, len, [1j], np.array([1j]), np.zeros((2, 2, 2)), [[1], [1, 2]], pd.Series([[1], [2]]), [10**400]],
)
def test_what_is_no_vector_is_named(given):
    with pytest.raises(DataError, match="'odd'"):
        to_value(given, "odd")


@pytest.mark.parametrize("copies", [1, 100])
def test_numbers_with_one_text_share_a_level(copies):
    factor = as_factor(np.array([0.1 + 0.2, 0.3, np.nan, -0.0, 0.0, 10] * copies))
    assert factor.levels == ("0", "0.3", "10") and factor.codes[:6].tolist() == [1, 1, -1, 0, 0, 2]


@pytest.mark.parametrize(
    ("index", "rows"),
    [([True, None, True], [0, 2]), ([3, 0, 1, 1, None], [2, 0, 0]), ([-1, -9, 0], [1, 2]), (["c", "a"], [2, 0])],
)
def test_select_rows(index, rows):
    assert select_rows(to_value(index, "i"), 3, ["a", "b", "c"]).tolist() == rows


@pytest.mark.parametrize("index", [[True, False], [4], [1, -1], ["z"]])
def test_bad_indices(index):
    with pytest.raises(DataError):
        select_rows(to_value(index, "i"), 3, ["a", "b", "c"])


def test_ascii_sorts_alike_beside_other_text():
    rng = np.random.default_rng(1)
    texts = ["".join(rng.choice(list("aAbB zZ_-.,19<$"), rng.integers(5))) for _ in range(500)]
    assert sort_texts([*texts, "中"])[:-1] == sort_texts(texts)
