"""How often `check` raises a false alarm, and how often it finds a planted fault.

Run as `python -m tests.benchmarks.check_rates`. Every sample has a design of its own: two to five correlated
predictors of assorted shapes and units, a factor, and random coefficients.
"""

import argparse
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from pyreg import PyregWarning, check, glm, lm

MODELS = ("lm", "logit", "poisson")
# Rows, and how many samples of that size: sound ones, then for each fault.
SIZES = {50: (500, 120), 200: (400, 80), 1000: (300, 50), 10_000: (100, 15), 100_000: (30, 4)}
FAULTS = {
    "linearity": MODELS,
    "constant variance": ("lm",),
    "normality": ("lm",),
    "independence": MODELS,
    "overdispersion": ("poisson",),
    "influential rows": MODELS,
    "collinearity": MODELS,
    "separation": ("logit", "poisson"),
    "missing values": MODELS,
    "leakage": MODELS,
}
DRIFTS = ("new levels", "ranges", "shifted means", "prediction error")
# Each takes standard normal values to values with about the same mean and variance.
SHAPES = (
    lambda z: z,
    lambda z: (ndtr(z) - 0.5) * 12**0.5,
    lambda z: (np.exp(0.4 * z) - 1.083) / 0.451,
    lambda z: np.round(1.5 * z) / 1.5,
)


@dataclass
class Sample:
    """Standardised predictors `x`, the factor `g`, and the true linear predictor."""

    x: np.ndarray
    g: np.ndarray
    eta: np.ndarray


def draw_design(rng, model, rows):
    count, shared = rng.integers(2, 4 if rows < 100 else 6), rng.uniform(0, 0.5)
    z = shared**0.5 * rng.normal(size=(rows, 1)) + (1 - shared) ** 0.5 * rng.normal(size=(rows, count))
    shapes = [rng.integers(2), *rng.integers(len(SHAPES), size=count - 1)]
    x = np.column_stack([SHAPES[shape](column) for shape, column in zip(shapes, z.T, strict=True)])
    g = rng.integers(rng.integers(2, 4), size=rows)
    signal = x @ rng.normal(size=count) + rng.normal(size=3)[g]
    strength, centre = {
        "lm": ((0.3, 2.5), (-5, 5)),
        "logit": ((0.3, 1.2), (-0.7, 0.7)),
        "poisson": ((0.1, 0.5), (0.7, 2.5)),
    }[model]
    return Sample(x, g, (signal - signal.mean()) / signal.std() * rng.uniform(*strength) + rng.uniform(*centre))


def draw_response(rng, model, eta, fault, x):
    rows = len(eta)
    noise = rng.normal(size=rows)
    if fault == "independence":  # each row's error has correlation 0.8 with the last; for events, 0.95
        from scipy.signal import lfilter

        memory = 0.95 if model == "logit" else 0.8
        noise = lfilter([(1 - memory**2) ** 0.5], [1, -memory], noise, zi=[memory * rng.normal()])[0]
    if model == "lm":
        if fault == "constant variance":  # the spread grows 2.7-fold for each standard deviation of x1
            noise *= np.exp(x[:, 0])
        if fault == "normality":  # log-normal errors
            noise = np.exp(noise) / 2.16
        return eta + noise
    if model == "logit":
        return 1.0 * (ndtr(noise) < expit(eta))
    if fault == "overdispersion":  # three times the Poisson variance
        return 1.0 * rng.negative_binomial(np.exp(eta) / 2, 1 / 3)
    if fault == "independence":
        from scipy.stats import poisson

        return poisson.ppf(ndtr(noise), np.exp(eta))
    return 1.0 * rng.poisson(np.exp(eta))


def draw_data(rng, model, rows, fault=None):
    sample = draw_design(rng, model, rows)
    x, g, eta = sample.x, sample.g.copy(), sample.eta
    if fault == "linearity":  # a parabola in x1, with this standard deviation on the scale of the link
        bend = x[:, 0] ** 2
        eta = eta - (bend - bend.mean()) / bend.std() * {"lm": 1.0, "logit": 3.0, "poisson": 0.6}[model]
    if fault == "influential rows" and model == "logit":
        eta = eta - x[:, 0] * np.polyfit(x[:, 0], eta, 1)[0] + 1.5 * x[:, 0]
    y = draw_response(rng, model, eta, fault, x)
    if fault == "influential rows":  # a slip in one row: x1 far out, and a response that goes against the trend
        x[0, 0] = max(8, rows**0.5)
        y[0] = {"lm": eta.mean() + 6 * x[0, 0], "logit": 0, "poisson": np.round(10 * y.max())}[model]
    if fault == "collinearity":  # correlation 0.99
        x = np.column_stack([x, x[:, 0] + 0.14 * rng.normal(size=rows)])
    if fault == "separation":  # a level with a tenth of the rows and no events
        g[::10], y[::10] = 3, 0
    if fault == "leakage":  # the response again, with a twentieth of its spread as noise
        x = np.column_stack([x, y + y.std() / 20 * rng.normal(size=rows)])
    if fault == "missing values":  # a quarter of x1
        x[rng.permutation(rows)[: rows // 4], 0] = np.nan
    units, origins = 10.0 ** rng.integers(-2, 4, size=x.shape[1]), rng.uniform(-5, 20, size=x.shape[1])
    columns = {f"x{j + 1}": column for j, column in enumerate(((x + origins) * units).T)}
    return pd.DataFrame(columns | {"g": pd.Categorical.from_codes(g, list("abcd")), "y": y})


def fit_model(model, frame):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PyregWarning)
        return lm("y ~ .", frame) if model == "lm" else glm("y ~ .", model.replace("logit", "binomial"), frame)


def drift_problems(rng, rows, fault):
    frame = draw_data(rng, "lm", 2 * rows)
    fit, new = fit_model("lm", frame[:rows]), frame[rows:].copy()
    if fault == "new levels":
        new.loc[new.index[::20], "g"] = "d"
    if fault == "ranges":  # a fifth of the rows, ten standard deviations up
        new.loc[new.index[::5], "x1"] += 10 * new.x1.std()
    if fault == "shifted means":  # by 1.2 standard deviations
        new["x1"] += 1.2 * new.x1.std()
    if fault == "prediction error":  # the errors grow 2.2-fold
        new["y"] += 2 * rng.normal(size=rows)
    return check(fit, new).problems


def rate(model, rows, fault, samples, seed):
    """The share of reports that name the `fault`; without one, the share with any problem."""
    rng, found = np.random.default_rng([seed, rows, *f"{model} {fault}".encode()]), 0
    for _ in range(samples):
        if model == "drift":
            problems = drift_problems(rng, rows, fault)
        else:
            problems = check(fit_model(model, draw_data(rng, model, rows, fault))).problems
        found += fault in problems if fault else bool(problems)
    return found / samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=314)
    seed = parser.parse_args().seed
    cases = [(None, model) for model in (*MODELS, "drift")]
    cases += [(fault, model) for fault, models in FAULTS.items() for model in models]
    cases += [(fault, "drift") for fault in DRIFTS]
    print("| Planted fault | Model | " + " | ".join(f"{rows:,}" for rows in SIZES) + " |")
    print("|---|---|" + "--:|" * len(SIZES))
    for fault, model in cases:
        rates = [rate(model, rows, fault, samples[bool(fault)], seed) for rows, samples in SIZES.items()]
        print(f"| {fault or 'none'} | {model} | " + " | ".join(f"{share:.0%}" for share in rates) + " |", flush=True)


if __name__ == "__main__":
    main()
