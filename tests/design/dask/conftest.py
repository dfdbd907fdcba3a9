import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def whole():
    rng, rows = np.random.default_rng(0), 12_000
    d = pd.DataFrame({"x": rng.normal(5, 2, rows), "z": rng.random(rows), "w": rng.integers(0, 4, rows)})
    d["g"] = [*rng.choice(list("bcd"), rows - 40), *["a"] * 40]  # the first level occurs only at the end
    d["h"] = pd.Categorical(rng.choice([f"k{i}" for i in range(20)], rows))
    d["k"] = rng.integers(1, 4, rows)
    d["y"] = d["x"] + rng.normal(size=rows)
    d["event"] = d["y"] > 5 + rng.normal(size=rows)
    d["count"] = rng.poisson(2, rows)
    d["unused"] = 1.0
    d.loc[rng.integers(0, rows, 50), "z"] = np.nan
    return d


@pytest.fixture(scope="session")
def ragged(whole):
    """Empty partitions, a tiny one, and a level that only the last has."""
    parts = whole[:0], whole[:5000], whole[5000:5003], whole[:0], whole[5003:]
    return dd.from_delayed([dask.delayed(part, traverse=False) for part in parts], meta=whole[:0])
