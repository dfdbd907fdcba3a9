"""Seeded data for the benchmarks: correlated columns with unequal means and scales."""

import numpy as np
import pandas as pd


def correlated(rows, columns, seed=1):
    """A matrix whose neighbouring columns correlate at 0.5, and a unit-variance signal in its first third."""
    rng = np.random.default_rng(seed)
    x = np.asfortranarray(rng.standard_normal((columns, rows)).T)
    for j in range(1, columns):
        x[:, j] = 0.5 * x[:, j - 1] + 0.75**0.5 * x[:, j]
    active = min(max(2, columns // 3), columns, 20)
    signal = x[:, :active] @ rng.choice([-1.0, -0.5, 0.5, 1.0], active)
    return x * rng.uniform(0.5, 20, columns) + rng.uniform(-50, 50, columns), signal / signal.std()


def regression_frame(rows, columns, response="gaussian", factors=(), seed=1):
    """Columns x1, x2, ..., factors g1, g2, ... with the given numbers of levels, and a response y."""
    rng = np.random.default_rng(seed + 1)
    x, signal = correlated(rows, columns, seed)
    frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(columns)])
    for i, levels in enumerate(factors):
        codes = rng.permutation(np.arange(rows) % levels)
        frame[f"g{i + 1}"] = pd.Categorical.from_codes(codes, [f"L{level:03}" for level in range(levels)])
        signal = signal + rng.normal(0, 0.3, levels)[codes]
    frame["y"] = {
        "gaussian": lambda: 3 + signal + rng.standard_normal(rows),
        "binomial": lambda: (rng.random(rows) < 1 / (1 + np.exp(0.5 - signal))).astype(float),
        "poisson": lambda: rng.poisson(np.exp(0.5 + 0.4 * signal)).astype(float),
    }[response]()
    return frame
