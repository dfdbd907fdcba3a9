"""What is too large is refused before any work, with its cause."""

import numpy as np
import pandas as pd
import pytest

from pyreg import LimitError, lm


def noise(rows, columns):
    values = np.random.default_rng(0).normal(size=(rows, columns + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(columns))])


def test_a_sum_of_5000_variables():
    frame = noise(12, 5000)
    fit = lm("y ~ " + " + ".join(frame.columns[1:]), frame)
    assert (len(fit.coef), fit.rank) == (5001, 12)
    assert "x4999" in str(fit.call)
    np.testing.assert_allclose(fit.fitted, frame.y, atol=1e-9)


def test_an_id_column_is_named():
    frame = noise(30_000, 1).assign(customer=[f"id{i}" for i in range(30_000)])
    with pytest.raises(LimitError, match="'customer' has 30,000 levels"):
        lm("y ~ .", frame)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [("y ~ .^9", "terms"), ("y ~ " + "log(" * 999 + "x1" + ")" * 999, "nested")],
    ids=["terms", "depth"],
)
def test_too_large_a_formula(formula, cause):
    with pytest.raises(LimitError, match=cause):
        lm(formula, noise(5, 40))
