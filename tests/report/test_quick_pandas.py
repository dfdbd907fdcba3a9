"""The printed subclasses skip pandas' constructors. What they make must be what pandas would have made."""

import operator
import pickle

import numpy as np
import pandas as pd
import pytest

from pyreg import coef, data, data_frame, lm
from pyreg.base import hooks
from pyreg.base.labels import label_index
from pyreg.report.series import PrintedSeries, RColumn
from pyreg.report.tables import RFrame, RMatrix


@pytest.fixture(params=[True, False], ids=["private", "public"], autouse=True)
def either_way(request, monkeypatch):
    monkeypatch.setattr(hooks, "_DIRECT", request.param and hooks._DIRECT)


@pytest.mark.parametrize("dtype", [float, np.int64, bool, np.float32, object])
@pytest.mark.parametrize("copy", [True, False])
def test_constructors_agree_with_pandas(dtype, copy):
    values, rows, columns = np.arange(6).reshape(3, 2).astype(dtype), label_index("abc"), label_index("xy")
    matrix, vector = RMatrix(values, rows, columns, copy=copy), PrintedSeries(values[:, 1], rows, copy=copy)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(matrix)), RMatrix(pd.DataFrame(values, rows, columns)))
    pd.testing.assert_series_equal(vector, PrintedSeries(pd.Series(values[:, 1], rows)))
    assert np.shares_memory(matrix.to_numpy(), values) == np.shares_memory(vector.to_numpy(), values) == (not copy)
    with pytest.raises(ValueError, match="ength"):
        PrintedSeries(values[0], rows, copy=copy)


@pytest.mark.parametrize("op", [operator.add, operator.sub, operator.mul, operator.truediv])
@pytest.mark.parametrize("other", [0, 2.5, np.array([0.0, np.nan, 3.0]), np.array([2.0]), np.arange(3)])
def test_arithmetic_agrees_with_pandas(op, other):
    plain = pd.Series([0.0, -1.0, np.inf], list("abc"), name="x")
    plain.attrs["unit"] = "kg"
    ours = RColumn(plain).__finalize__(plain)
    for found, wanted in ((op(ours, other), op(plain, other)), (op(other, ours), op(other, plain))):
        pd.testing.assert_series_equal(found, wanted, check_series_type=False)
        assert type(found) is RColumn and found.attrs == wanted.attrs


def test_a_new_frame_is_an_ordinary_one_with_its_own_labels():
    x = np.arange(3.0)
    first, second = data_frame(x=x, k=[1, 2, 3]), data_frame(x=x, k=[1, 2, 3])
    pd.testing.assert_frame_equal(first, RFrame({"x": x, "k": [1, 2, 3]}, pd.RangeIndex(1, 4)))
    first.columns.name = "changed"
    first.loc[1, "x"] = 9
    first["z"] = first.x + 1
    assert first.z.tolist() == [10, 2, 3] and first.z.name == "z"
    assert x[0] == 0 and second.columns.name is None and second.x[1] == 0


@pytest.mark.skipif(pd.__version__ < "3", reason="a column is a view before copy-on-write")
def test_writing_to_a_column_leaves_its_frame_alone():
    cars = data("cars")
    speed = cars["speed"]
    speed.iloc[0] = 99
    assert cars.iloc[0, 0] == 4


def test_results_share_nothing_with_the_fit():
    fit = lm("dist ~ speed", data("cars"))
    first = coef(fit)
    first.iloc[0], first.index.name = 0, "changed"
    assert coef(fit).iloc[0] < -17 and coef(fit).index.name is None


def test_a_missing_column_label_is_listed_as_pandas_lists_it():
    labels = pd.Index(["a", None])
    assert list(map(str, hooks.label_list(labels))) == list(map(str, labels.tolist()))
