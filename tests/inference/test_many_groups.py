"""Means and comparisons with many predictors or groups."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyreg as r


@pytest.mark.parametrize("weights", ["equal", "proportional", "outer", "cells"])
def test_emmeans_averages_over_seventy_factors(weights):
    rng = np.random.default_rng(0)
    d = pd.DataFrame(rng.choice(["p", "q"], (400, 70), p=[0.3, 0.7])).add_prefix("v")
    fit = r.lm("y ~ .", d.assign(x=rng.normal(size=400), y=rng.normal(size=400)))
    b, means = r.coef(fit), []
    for level in "pq":
        shares = ((d[d.v0 == level] if weights == "cells" else d) == "q").mean()
        shares[:] = 0.5 if weights == "equal" else shares
        shares["v0"] = float(level == "q")
        means.append(b.iloc[0] + b.iloc[1:71].to_numpy() @ shares.to_numpy() + b["x"] * fit.model["x"].mean())
    assert_allclose(r.emmeans(fit, "v0", weights=weights)["emmean"], means)


def test_too_many_comparisons_are_refused_at_once():
    x = np.random.default_rng(0).normal(size=40_000)
    with pytest.raises(r.LimitError, match="20,000 groups"):
        r.pairwise_t_test(x, np.arange(40_000) // 2)
    with pytest.raises(r.LimitError, match="hommel"):
        r.pairwise_t_test(x, np.arange(40_000) % 301, "hommel")
    d = pd.DataFrame({"y": x[:10_000], "a": np.arange(10_000) % 100, "b": np.arange(10_000) // 100})
    means = r.emmeans(r.lm("y ~ factor(a) + factor(b)", d), ["a", "b"])
    for call in (means.contrast, lambda: means.pairs(by="b")):
        with pytest.raises(r.LimitError, match="too many"):
            call()
