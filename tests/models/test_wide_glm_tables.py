"""A wide glm's candidates descend a few at a time."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import pyreg as r
from pyreg.numerics import nearby_glms


def test_drop1_takes_memory_quadratic_in_the_columns(monkeypatch):
    monkeypatch.setattr(nearby_glms, "_CURVATURE_CELLS", 0)
    rng, width = np.random.default_rng(0), 150
    d = pd.DataFrame(rng.normal(size=(1000, width))).add_prefix("x").assign(y=rng.poisson(3, 1000))
    fit = r.glm("y ~ .", r.poisson, d)
    tracemalloc.start()
    table = r.drop1(fit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * width**3 / 3
    for name in ("x0", "x7", "x8", "x149"):
        assert table.loc[name, "Deviance"] == pytest.approx(r.glm(f"y ~ . - {name}", r.poisson, d).deviance, 1e-10)
