"""R's random stream."""

import numpy as np

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

DRAWS = {
    "runif": "runif(x)",
    "rnorm": "rnorm(x)",
    "rexp": "rexp(x)",
    "rbinom": "rbinom(x, 1, x)",
    "rpois": "rpois(x, 20)",
    "sample": "sample(x)",
    "sample with replacement": "sample(x, replace=True)",
    "sample with probabilities": "sample(x, replace=True, prob=x)",
}


def shares(rows):
    return {"x": np.random.default_rng(1).random(rows)}


JOBS = [
    *(Job(name, f"set_seed(1)\nanswer = {draw}", shares, {1000: 1, 1_000_000: 1}) for name, draw in DRAWS.items()),
    Job(
        "partition",
        "set_seed(1)\nanswer = partition(d, [0.8, 0.2]).part2.y",
        lambda rows: {"d": regression_frame(rows, 10)},
        {1000: 1, 1_000_000: 1},
    ),
]
