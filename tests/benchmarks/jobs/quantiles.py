"""Regression quantiles and discriminants."""

from tests.benchmarks.harness import Job
from tests.benchmarks.jobs.classifiers import classified
from tests.benchmarks.samples import regression_frame


def errors_in_r(method):
    return f'answer <- coef(summary(rq(y ~ ., data = d, method = "{method}"), se = "nid"))[, 2]'


def quantile_job(method, targets):
    return Job(
        "rq",
        f'answer = summary(rq("y ~ .", data=d), se="nid").coefficients["Std. Error"]  # R: {errors_in_r(method)}',
        lambda rows: {"d": regression_frame(rows, 10)},
        targets,
        setup="pass  # R: library(quantreg)",
        r_peers={"pfn": errors_in_r("pfn")},
        tolerance=1e-3,
    )


JOBS = [
    quantile_job("br", {100: 1}),
    # R's default, the simplex, is far slower at this size than its interior point.
    quantile_job("fn", {200_000: 2}),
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
