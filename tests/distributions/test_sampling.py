import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pyreg import ArgumentError, DataWarning, partition, rbinom, rexp, rgamma, rnorm, rpois, runif, sample, set_seed
from pyreg.numerics import compiled


def test_compiled_and_interpreted_loops_agree(monkeypatch):
    def draws(steps):
        monkeypatch.setattr(compiled, "INTERPRETED_STEPS", steps)
        set_seed(3)
        return np.concatenate([rbinom(900, [9, 500], 0.3), sample(700), sample(300, 50, True, runif(300)), runif(1)])

    np.testing.assert_array_equal(draws(0), draws(np.inf))


@pytest.mark.parametrize("draw", [runif, rnorm, rexp, lambda n: rpois(n, 12), lambda n: sample(70, n, replace=True)])
def test_one_draw_of_many_equals_many_draws_of_few(draw):
    set_seed(5)
    whole = draw(2000)
    set_seed(5)
    np.testing.assert_allclose(np.concatenate([draw(5) for _ in range(400)]), whole, rtol=1e-15)


def test_numpy_state_is_untouched_and_no_seed_means_entropy():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    set_seed(None)
    first = runif(4)
    set_seed(None)
    assert not np.array_equal(first, runif(4))
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_small_draws_load_no_compiler():
    code = "import sys; from pyreg import *; sample(5000); rpois(999, 20); rexp(999); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_sample_keeps_the_kind_of_its_input_and_leaves_prob_alone():
    series, prob = pd.Series([1.5, 2.5, 3.5], index=list("abc")), np.array([1.0, 5.0, 2.0])
    pd.testing.assert_series_equal(sample(series, prob=prob).sort_index(), series, check_series_type=False)
    assert prob.tolist() == [1, 5, 2]
    assert sorted(sample(range(2, 9, 3))) == [2, 5, 8]
    assert list(sample(pd.Categorical(["b", "a"]), 1).categories) == ["a", "b"]
    assert len(sample([], 0)) == 0


def test_partition_covers_each_row_once_and_says_when_sizes_surprise():
    frame = pd.DataFrame({"a": range(100)}, index=range(200, 300))
    train, test = pickle.loads(pickle.dumps(partition(frame, [0.8, 0.2], set_seed=1)))
    pd.testing.assert_frame_equal(pd.concat([train, test]).sort_index(), frame)
    with pytest.warns(DataWarning, match="60, 8, 32"):
        partition(frame.to_numpy(), [0.6, 0.2, 0.2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: set_seed("a"), "seed="),
        (lambda: runif(-1), "n=-1"),
        (lambda: runif(2, 3, 1), "min"),
        (lambda: rnorm(2, sd=[1, -1]), "sd"),
        (lambda: rnorm(2, mean=np.nan), "mean"),
        (lambda: rbinom(2, 2.5, 0.5), "size"),
        (lambda: rbinom(2, 2, 1.5), "prob"),
        (lambda: rpois(2, "a"), "lambda_"),
        (lambda: rgamma(2, 1, rate=1, scale=2), "not both"),
        (lambda: sample(3, 4), "replace=True"),
        (lambda: sample(3, prob=[1, 1]), "2 values"),
        (lambda: sample(3, prob=[1, 0, 1]), "too few"),
        (lambda: sample(pd.DataFrame({"a": [1]})), "rows"),
        (lambda: partition(np.eye(3), [0.7, 0.6]), "sums to 1.3"),
        (lambda: partition([1, 2]), "data frame"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ArgumentError, match=message):
        call()
