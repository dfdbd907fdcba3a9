"""Regression quantiles and discriminants."""

from tests.benchmarks.harness import Job
from tests.benchmarks.jobs.classifiers import classified
from tests.benchmarks.samples import regression_frame

ERRORS = 'coef(summary(rq(y ~ ., data = d, method = "pfn"), se = "nid"))[, 2]'

JOBS = [
    Job(
        "rq",
        'answer = summary(rq("y ~ .", data=d), se="nid").coefficients["Std. Error"]',
        lambda rows: {"d": regression_frame(rows, 10)},
        {100: 1, 200_000: 2},
        setup="pass  # R: library(quantreg)",
        r_peers={"pfn": f"answer <- {ERRORS}"},
        tolerance=1e-3,
    ),
    *(
        Job(
            name,
            f'answer = predict({name}("y ~ .", d)).posterior',
            lambda rows: {"d": classified(rows)},
            {100: 1, 100_000: 2},
        )
        for name in ("lda", "qda")
    ),
]
