"""Without numba, scikit-misc or other libraries' private hooks, the numbers are the same."""

import subprocess
import sys

import pandas as pd

from pyreg.base import hooks

SCRIPT = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))
from pyreg import *
cars = data("mtcars")
print(coef(glmnet("mpg ~ .", data=cars), s=0.5).round(6))
print(coef(glmnet("am ~ wt + hp", cars, family="binomial"), s=0.1).round(6))
print(summary(regsubsets("mpg ~ .", cars)))
set_seed(1)
print(rpois(70_000, 3).sum(), rchisq(70_000, 2).sum().round(6))
try:
    loess("mpg ~ wt", cars)
except UnsupportedError as error:
    print(error, file=sys.stderr)
"""


def test_loops_run_as_plain_python_and_only_loess_is_refused():
    full, bare = (
        subprocess.run([sys.executable, "-c", SCRIPT, *absent], capture_output=True, text=True, check=True)
        for absent in ([], ["numba", "skmisc"])
    )
    assert bare.stdout == full.stdout
    assert bare.stderr.startswith("loess() needs scikit-misc")


def test_a_hook_that_is_gone_or_changed_gives_way_to_the_public_call():
    for private in (lambda column: column.no_such_hook, lambda column: column.to_numpy()[::-1]):
        assert hooks._probed(private, pd.Series.to_numpy, pd.Series([1, 2])) is pd.Series.to_numpy


def test_the_public_calls_give_what_the_hooks_give():
    columns = {
        "x": [1.5],
        "f": pd.Categorical(["a"]),
        "t": pd.to_datetime(["2020-01-01"]),
        "n": pd.array([1]),
        "s": ["a"],
    }
    for _, column in pd.DataFrame(columns).items():
        assert type(hooks._public_array(column)) is type(hooks.bare_array(column))
