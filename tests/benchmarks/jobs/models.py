"""Negative binomial, robust, multinomial and ordinal regression."""

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

SIZES = {100: 1, 100_000: 2}


def with_response(respond, standardised=False):
    """Ten columns and a factor, with a response made from the Gaussian one."""

    def data(rows):
        frame = regression_frame(rows, 10, factors=[4])
        if standardised:  # R's optimisers ask for this, and are slower or stop short without it.
            numbers = frame.select_dtypes("number")
            frame[numbers.columns] = (numbers - numbers.mean()) / numbers.std()
        return {"d": frame.assign(y=respond(frame["y"].to_numpy(), np.random.default_rng(3)))}

    return data


def counts(y, rng):
    return rng.poisson(np.exp(0.5 * y) * rng.gamma(2, 0.5, len(y))).astype(float)


def heavy_tailed(y, rng):
    return y + rng.standard_t(2, len(y))


def quarters(y, rng):
    return pd.qcut(y + 0.5 * rng.standard_normal(len(y)), 4, list("abcd"))


JOBS = [
    Job("glm_nb", 'answer = summary(glm_nb("y ~ .", d)).coefficients["Std. Error"]', with_response(counts), SIZES),
    Job("rlm", 'answer = summary(rlm("y ~ .", d)).coefficients["Std. Error"]', with_response(heavy_tailed), SIZES),
    # R's optimisers stop early, so these agree to fewer digits.
    Job(
        "multinom",
        'answer = summary(multinom("y ~ .", d, trace=False)).standard_errors',
        with_response(quarters, standardised=True),
        SIZES,
        tolerance=1e-3,
    ),
    Job(
        "polr",
        'answer = summary(polr("y ~ .", d, Hess=True)).coefficients["Std. Error"]',
        with_response(quarters, standardised=True),
        SIZES,
        tolerance=1e-3,
    ),
]
