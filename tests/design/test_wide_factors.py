"""A factor of thousands of levels is fitted in a few square matrices, or refused before any is made."""

import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pyreg import LimitError, cv_glmnet, glm, glmnet, hatvalues, lm, summary, vcov, vcovHC
from pyreg.design.coding import MOST_SQUARE_COLUMNS


def levels(count, rows):
    values = np.random.default_rng(0).normal(size=(rows, 2))
    return pd.DataFrame(values, columns=["x", "y"]).assign(g=pd.Categorical(np.arange(rows) % count))


@pytest.mark.parametrize(
    ("model", "count", "rows"),
    [
        (lm, 9000, 30_000),
        (lambda formula, d: glm(formula, data=d), MOST_SQUARE_COLUMNS + 1, 30_000),
        (glmnet, 5000, 50_000),
        (lambda formula, d: cv_glmnet(formula, d, family="poisson"), 5000, 20_000),
        (lambda formula, d: cv_glmnet(formula, dd.from_pandas(d, 2)), 5000, 20_000),
    ],
)
def test_refusal_names_the_factor(model, count, rows):
    with pytest.raises(LimitError, match=f"'g' has {count:,} levels"):
        model("y ~ x + g", levels(count, rows))


def test_only_a_well_conditioned_fit_may_be_the_widest(monkeypatch):
    monkeypatch.setattr("pyreg.numerics.least_squares._MOST_QR_COLUMNS", 40)
    d = levels(50, 1000)
    assert lm("y ~ x + g", d).rank == 51
    with pytest.raises(LimitError, match="collinear"):
        lm("y ~ I(x + 1e6) * g", d)


def test_a_sparse_matrix_is_not_spelt_out():
    with pytest.raises(LimitError, match="sparse"):
        glmnet(sparse.eye(100_000, 5000, format="csr"), np.arange(100_000))


def test_the_widest_fit_would_stay_within_4_gb():
    d = levels(600, 3000)
    tracemalloc.start()
    try:
        fit = lm("y ~ x + g", d)
        str(summary(fit)), vcov(fit), hatvalues(fit), vcovHC(fit)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak * (MOST_SQUARE_COLUMNS / 600) ** 2 < 3.5e9
