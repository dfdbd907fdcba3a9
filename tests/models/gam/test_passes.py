"""A gam of another family than the gaussian gives one fit, however its rows are split and stored."""

import numpy as np
import pandas as pd
import pytest

import pyreg as r
from pyreg.design import sources
from pyreg.models.gam import reweighted


@pytest.mark.parametrize(("link", "method"), [("log", "REML"), ("sqrt", "GCV.Cp")])
def test_blocks_computed_afresh_agree_with_one_that_is_kept(monkeypatch, link, method):
    rng = np.random.default_rng(1)
    d = pd.DataFrame({"x": rng.random(400), "z": rng.random(400), "w": rng.integers(3, size=400)})
    d["y"] = rng.poisson(np.exp(2 + np.sin(6 * d.x) / 2 + d.z**3))
    d.loc[:120, "w"] = 0  # a whole block without weight

    def fit():
        return r.gam("y ~ s(x) + s(z) + offset(z / 9)", r.poisson(link), d, weights=d.w, method=method)

    kept = fit()
    monkeypatch.setattr(sources, "_MOST_BLOCK_ROWS", 100)
    monkeypatch.setattr(reweighted, "_KEPT_CELLS", 0)
    afresh = fit()
    assert afresh.converged and afresh.source.block_rows == 100
    np.testing.assert_allclose(r.fitted(afresh), r.fitted(kept), rtol=1e-7)
    np.testing.assert_allclose(afresh.sp, kept.sp, rtol=1e-5)
