"""The tests, summaries and draws of a first course."""

from tests.benchmarks.harness import Job
from tests.benchmarks.jobs.frames import mixed_frame

SIZES = {100: 1, 100_000: 2, 1_000_000: 2}
_LINES = {
    "ks_test": 'answer = ks_test(d["y"], "pnorm").statistic',
    "fligner_test": 'answer = fligner_test("y ~ g1", d).statistic',
    "oneway_test": 'answer = oneway_test("y ~ g1", d).statistic',
    "Box_test": 'answer = Box_test(d["y"], lag=10).statistic',
    "acf": 'answer = acf(d["y"], plot=False).acf',
    "describe": 'answer = describe(d["y"])["skew"]  # R: answer <- psych::describe(d$y)$skew',
    "rbeta": "set_seed(1)\nanswer = rbeta(nrow(d), 2, 3)",
    "rgamma": "set_seed(1)\nanswer = rgamma(nrow(d), 2)",
    "rnbinom": "set_seed(1)\nanswer = rnbinom(nrow(d), 3, 0.4)",
    "createFolds": 'set_seed(1)\nf = createFolds(d["y"])  # R: f <- caret::createFolds(d$y)',
}
JOBS = [
    *(Job(name, line, mixed_frame, SIZES) for name, line in _LINES.items()),
    Job("vcovHAC", "answer = vcovHAC(f)", mixed_frame, {100: 1, 10_000: 2}, setup='f = lm("y ~ g1", d)'),
]
