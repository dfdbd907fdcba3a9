"""Threads change neither results nor the user's BLAS settings."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pyreg import binomial, glm, lm
from tests.benchmarks.samples import regression_frame

DATA = regression_frame(110_000, 4, "binomial", factors=(20,))


def fit_both(_=None):
    fits = lm("y ~ .", DATA), glm("y ~ .", binomial, DATA)
    return np.concatenate([np.append(fit.coef, fit.vcov()) for fit in fits])


@pytest.fixture(scope="module")
def expected():
    return fit_both()


@pytest.mark.parametrize("threads", [1, 3])
def test_results_are_identical_on_any_number_of_threads(threads, expected, monkeypatch):
    monkeypatch.setenv("PYREG_THREADS", str(threads))
    with threadpool_limits(threads):
        np.testing.assert_array_equal(fit_both(), expected)


def test_overlapping_fits_agree_and_restore_blas(expected):
    with threadpool_limits(2), ThreadPoolExecutor(3) as pool:
        before = threadpool_info()
        for found in pool.map(fit_both, range(3)):
            np.testing.assert_array_equal(found, expected)
        assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_fits_too(expected):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(fit_both).get(60), expected)
