import numpy as np
import pytest

from pyreg import ArgumentError, DataError, boot, boot_ci, data, set_seed
from pyreg.validation.bootstrap import resamples as bootstrap


def centre(x, index):
    return x[index].mean()


def test_resamples_do_not_depend_on_how_many_are_drawn_at_once(monkeypatch):
    set_seed(1)
    whole = boot(np.arange(300.0), centre, 20).t
    monkeypatch.setattr(bootstrap, "_DRAWS_AT_ONCE", 50)
    set_seed(1)
    assert np.array_equal(boot(np.arange(300.0), centre, 20).t, whole)


def test_names_and_further_arguments_reach_the_result():
    set_seed(1)
    result = boot(data("cars"), lambda d, i, q: d.iloc[i].quantile(q), 5, q=1.0)
    assert result.t0.to_dict() == {"speed": 25, "dist": 120}
    assert result.tidy()["term"].tolist() == ["speed", "dist"]


def test_labels_used_as_positions_get_a_hint():
    with pytest.raises(KeyError) as caught:
        boot(data("cars"), lambda d, i: d.loc[i, "speed"].mean(), 5)
    assert "iloc" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: boot([], centre, 5), DataError, "at least one row"),
        (lambda: boot([1, 2], "mean", 5), ArgumentError, "should be a function"),
        (lambda: boot([1, 2], lambda x, i: None, 5), ArgumentError, "should return"),
        (lambda: boot(range(9), lambda x, i: np.unique(x[i]), 5), DataError, "same values each time"),
        (lambda: boot([1, 2], centre, 5, strata=[1]), DataError, "strata="),
        (lambda: boot_ci(boot([1, 1], centre, 5)), DataError, "same in every resample"),
        (lambda: boot_ci(boot(range(9), centre, 99), index=0), ArgumentError, "at least 1"),
        (lambda: boot_ci(boot(range(9), centre, 99), type="stud"), ArgumentError, "variance"),
        (lambda: boot_ci(boot(range(200), centre, 99), type="bca"), ArgumentError, "more replicates"),
    ],
)
def test_bad_input_is_explained(call, error, words):
    set_seed(1)
    with pytest.raises(error, match=words):
        call()


def test_plot_shows_every_replicate():
    set_seed(1)
    result = boot(range(9), centre, 50)
    assert np.array_equal(result.plot().axes[1].lines[0].get_ydata(), np.sort(result.t[:, 0]))
