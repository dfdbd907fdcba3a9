"""gam and smooth_spline."""

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Job

FORMULA = "y ~ " + " + ".join(f"s(x{j}, bs = 'cr')" for j in range(4))
RUST = "import mgcv_rust", "mgcv_rust.Gam(method='REML').fit(d.drop(columns='y'), d.y).get_vcov()"


def curves(rows):
    """Gu and Wahba's three curves, and a variable with no effect."""
    rng = np.random.default_rng(1)
    x = rng.uniform(size=(4, rows))
    bumps = 0.2 * x[2] ** 11 * (10 * (1 - x[2])) ** 6 + 10 * (10 * x[2]) ** 3 * (1 - x[2]) ** 10
    y = 2 * np.sin(np.pi * x[0]) + np.exp(2 * x[1]) + bumps + 2 * rng.standard_normal(rows)
    return {"d": pd.DataFrame({f"x{j}": x[j] for j in range(4)} | {"y": y})}


def job(name, formula, arguments, targets, in_r="gam", **more):
    ours = f'gam("{formula}", data=d, method="REML"{arguments})'
    theirs = f'mgcv::{in_r}({formula}, data=d, method="{"REML" if in_r == "gam" else "fREML"}"{arguments})'
    return Job(
        name, f"answer = deviance({ours})  # R: answer <- deviance({theirs})", curves, targets, tolerance=1e-3, **more
    )


JOBS = [
    job("gam, four cr smooths", FORMULA, "", {400: 1}, peers={"mgcv-rust": RUST}),
    # mgcv's gam takes about a minute at this size, so bam stands in for it.
    job(
        "gam against bam",
        FORMULA,
        "",
        {500_000: 5},
        "bam",
        r_peers={"discrete bam": f"answer <- deviance(mgcv::bam({FORMULA}, data=d, discrete=TRUE))"},
    ),
    job("gam, thin plate", "y ~ s(x0) + s(x1) + s(x2)", "", {100: 1, 100_000: 2}),
    job("gam, binomial", FORMULA.replace("y ~", "I(y > 8) ~"), ", family=binomial", {100: 1, 100_000: 2}),
    Job("smooth_spline", "answer = smooth_spline(d.x2, d.y).df", curves, {100: 1, 100_000: 2}, tolerance=1e-3),
]
