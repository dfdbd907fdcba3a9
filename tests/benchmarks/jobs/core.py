"""lm, glm and step."""

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

JOBS = [
    Job(
        "lm",
        'answer = summary(lm("y ~ .", d)).coefficients["Std. Error"]',
        lambda rows: {"d": regression_frame(rows, 20)},
        {100: 1, 1_000_000: 5},
    ),
]
