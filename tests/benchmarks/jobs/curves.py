"""lm with several responses, nls and loess."""

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame


def growth(rows):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 10, rows)
    return {"d": pd.DataFrame({"x": x, "y": 20 / (1 + np.exp((4 - x) / 1.5)) + rng.standard_normal(rows)})}


JOBS = [
    Job(
        "lm, two responses",
        'answer = coef(lm("cbind(y, x1) ~ .", d))',
        lambda rows: {"d": regression_frame(rows, 20)},
        {100: 1, 100_000: 2},
    ),
    Job(
        "nls",
        'answer = coef(nls("y ~ a/(1 + exp((m - x)/s))", d, start={"a": 15, "m": 5, "s": 1}))',
        growth,
        {100: 1, 100_000: 2},
    ),
    Job("loess", 'answer = fitted(loess("y ~ x", d))', growth, {100: 1}),
    # R's default, the exact trace, takes time that grows with the square of the rows.
    Job(
        "loess, approximate trace",
        'answer = fitted(loess("y ~ x", d, control=loess_control(trace_hat="approximate")))',
        growth,
        {100_000: 1},
    ),
]
