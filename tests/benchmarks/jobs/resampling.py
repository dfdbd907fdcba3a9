"""cv_glm and the bootstrap."""

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

JOBS = [
    Job(
        "cv_glm, leave one out",
        "answer = cv_glm(d, fit).delta",
        lambda rows: {"d": regression_frame(rows, 3)},
        {50: 2, 500: 2},
        setup='fit = glm("y ~ poly(x1, 2) + x2", data=d)',
    ),
    Job(
        "cv_glm, logistic, 10 folds",
        "set_seed(1)\nanswer = cv_glm(d, fit, K=10).delta",
        lambda rows: {"d": regression_frame(rows, 10, "binomial")},
        {200: 2, 50_000: 2},
        setup='fit = glm("y ~ .", binomial, d)',
    ),
    Job(
        "boot of a median",
        'set_seed(1)\nanswer = boot_ci(boot(x, middle, 999), type="perc").percent',
        lambda rows: {"x": regression_frame(rows, 2)["y"].to_numpy()},
        {100: 2, 10_000: 2},
        setup="import numpy as np  # R:\n"
        "middle = lambda x, i: np.median(x[i])  # R: middle <- function(x, i) median(x[i])",
    ),
    Job(
        "boot of coefficients",
        "set_seed(1)\nanswer = boot(d, slopes, 200).t",
        lambda rows: {"d": regression_frame(rows, 3)},
        {100: 2, 10_000: 2},
        setup='slopes = lambda d, i: coef(lm("y ~ .", d.iloc[i]))'
        "  # R: slopes <- function(d, i) coef(lm(y ~ ., d[i, ]))",
    ),
]
