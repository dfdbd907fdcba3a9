"""What threads and forked processes share, and what they do not."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import pyreg as r
from pyreg.base.errors import warn, withheld_warnings
from pyreg.numerics.threads import ordered_map


def test_warnings_are_withheld_from_one_thread_and_its_pool_alone(monkeypatch):
    monkeypatch.setenv("PYREG_THREADS", "2")
    with withheld_warnings() as heard, ThreadPoolExecutor(1) as other:
        list(ordered_map(lambda text: warn(text, r.DataWarning), "ab"))
        with pytest.warns(r.DataWarning, match="elsewhere"):
            other.submit(warn, "elsewhere", r.DataWarning).result()
    assert sorted(map(str, heard)) == ["a", "b"]


def test_compare_and_cross_validate_leave_the_filters_alone():
    filters, seen = warnings.filters, []

    def watched(x):
        seen.append(warnings.filters is filters)
        return x

    fits = [r.lm(formula, r.data("cars")) for formula in ("dist ~ watched(speed)", "dist ~ 1")]
    r.set_seed(1)
    r.compare(*fits), r.cross_validate(fits[0], k=3)
    assert len(seen) > 6 and all(seen)


FORKS = """
import multiprocessing, numpy as np, pyreg as r
d = dict(zip("yx", np.random.default_rng(0).random((2, 250_000))))
slope = r.lm("y ~ x", d).coef.iloc[1]
def work(_):
    assert r.lm("y ~ x", d).coef.iloc[1] == slope
    return r.runif(1)[0]
for seed in (None, 1):
    r.set_seed(seed)
    r.runif(1)
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        print(len({*pool.map(work, range(2), 1), r.runif(1)[0]}))
"""


@pytest.mark.skipif(not hasattr(os, "fork") or sys.platform == "darwin", reason="needs a safe fork")
def test_forked_workers_fit_on_threads_and_repeat_only_a_seeded_stream():
    env = os.environ | {"PYREG_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", FORKS], capture_output=True, text=True, timeout=120, env=env)
    assert done.stdout.split() == ["3", "1"], done.stderr
