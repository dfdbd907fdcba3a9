"""Counts with excess zeros, and components."""

import numpy as np

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

TARGETS = {100: 1, 100_000: 2}


def counts(rows):
    frame, random = regression_frame(rows, 5), np.random.default_rng(1)
    first, second = (frame.drop(columns="y").iloc[:, j] for j in (0, 1))
    means = np.exp(1.5 + 0.3 * (first - first.mean()) / first.std()) * random.gamma(3, 1 / 3, rows)
    is_kept = random.logistic(size=rows) < 0.7 + 0.5 * (second - second.mean()) / second.std()
    return {"d": frame.assign(y=random.poisson(means) * is_kept)}


def columns(rows):
    return {"d": regression_frame(rows, 10)}


JOBS = [
    *(
        Job(
            f"{name} {dist}",
            f'answer = vcov({name}("y ~ .", data=d, dist="{dist}"))',
            counts,
            TARGETS,
            setup="pass  # R: library(pscl)",
            tolerance=1e-2,
        )
        for name in ("zeroinfl", "hurdle")
        for dist in ("poisson", "negbin")
    ),
    *(
        Job(
            f"{name} validation {validation}",
            f'set_seed(1)\nf = {name}("y ~ .", data=d, scale=True, validation="{validation}")\n'
            "answer = RMSEP(f)  # R: answer <- RMSEP(f)$val[, 1, ]",
            columns,
            TARGETS,
            setup="pass  # R: library(pls)",
        )
        for name in ("pcr", "plsr")
        for validation in ("none", "CV")
    ),
    Job("prcomp", "answer = prcomp(d, scale=True).x", columns, TARGETS),
]
