"""R's own files, as fixtures/make_kinds.R wrote them."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyreg import DataWarning, coef, data, lm, load, readRDS

pytestmark = pytest.mark.filterwarnings("error")

FIXTURES = Path(__file__).with_name("fixtures")


def test_compact_vectors_are_spelt_out():
    found = readRDS(FIXTURES / "compact.rds")
    assert [found[name].tolist() for name in ("down", "two", "through", "large", "sorted", "fixed")] == [
        [3, 2, 1],
        [2, 1],
        [2, 1, 0, -1, -2],
        [3000000002, 3000000001, 3000000000],
        [1, 2, 3],
        ["100000", "0.0001", "0.333333333333333"],
    ]
    assert [text.tolist() for text in found["deferred"]] == [text.tolist() for text in found["spelt"]]
    assert found["deferred"][0][:3].tolist() == ["1", None, "NaN"]
    assert [item.tolist() for item in found["wrapped_list"]] == [[1], ["a"]]


@pytest.mark.parametrize("name", ["mixed.RData", "mixed_ascii.RData"])
def test_what_is_not_data_does_not_lose_the_rest(name):
    with pytest.warns(DataWarning, match="read as None"):
        found = load(FIXTURES / name)
    assert found["d"]["y"].tolist() == [0, 1, 0, 1, 1, 0]
    assert found["fit"]["coefficients"].index.tolist() == ["(Intercept)", "x"]
    assert [found[name] for name in ("bytes", "long", "attached", "compiled")] == [None] * 4
    odd = found["odd"]
    assert odd[["z", "r"]].isna().all(axis=None)
    assert list(map(str, odd["at"])) == ["2020-08-01 10:30:05+02:00", "NaT", "1969-12-31 23:00:00+01:00"]
    assert odd.loc[2, "cube.1":].tolist() == [2, 5, 8, 11]


def test_a_workspace_may_hold_many_objects():
    assert {name: value[0] for name, value in load(FIXTURES / "many.RData").items()} == {
        f"v{i}": i for i in range(1, 1501)
    }


def test_times_and_labels_are_kept():
    found = readRDS(FIXTURES / "labelled.rds")
    assert found["years"].to_dict() == {1990: 5, 1991: 6, 1992: 8}
    assert found["quarters"]["b"].to_dict() == {2000.25: 4, 2000.5: 5, 2000.75: 6}
    assert found["cube"].index.names == ["sex", "size", None]
    assert found["cube"].to_dict()["f", "l", 2] == 11
    assert (found["counts"].index.name, found["counts"].columns.name) == ("u", "v")


def test_a_factor_keeps_its_contrasts():
    found = readRDS(FIXTURES / "contrasts.rds")
    fits = [lm(f"y ~ {name}", found["coded"]) for name in found["coded"].columns[1:]]
    fits.append(lm("pre.1 ~ treatment + gender", data("OBrienKaiser")))
    for fit, wanted in zip(fits, [*found["fits"], found["shipped"]], strict=True):
        assert coef(fit).index.tolist() == wanted.index.tolist()
        np.testing.assert_allclose(coef(fit), wanted, rtol=1e-12, atol=1e-12)


def test_reading_in_threads_leaves_the_warning_filters_alone():
    first, filters = readRDS(FIXTURES / "plots.rds"), list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        for frame in pool.map(readRDS, [FIXTURES / "plots.rds"] * 40):
            pd.testing.assert_frame_equal(frame, first)
    assert warnings.filters == filters
