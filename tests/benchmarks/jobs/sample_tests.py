"""The classical tests, and the studentized range."""

import numpy as np

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

BOTH_SIZES = {100: 1, 200_000: 2}


def frame(rows):
    return {"d": regression_frame(rows, 2, factors=(2, 6))}


def pvalue_job(name, call, targets=BOTH_SIZES):
    return Job(name, f"answer = {call}.p_value", frame, targets, setup=COLUMNS, tolerance=1e-5)


COLUMNS = 'x = d["x1"]\ny = d["y"]\ng1 = d["g1"]\ng2 = d["g2"]'
JOBS = [
    pvalue_job("t_test", "t_test(x, y)"),
    pvalue_job("t_test paired", "t_test(x, y, paired=True)"),
    pvalue_job("t_test formula", 't_test("y ~ g1", data=d)'),
    pvalue_job("pairwise_t_test", "pairwise_t_test(y, g2)"),
    pvalue_job("cor_test", "cor_test(x, y)"),
    pvalue_job("cor_test spearman", 'cor_test(x, y, method="spearman")'),
    # R's Kendall test is quadratic in the rows, and its Shapiro-Wilk test stops at 5,000.
    pvalue_job("cor_test kendall", 'cor_test(x, y, method="kendall")', {100: 1, 5_000: 2}),
    pvalue_job("shapiro_test", "shapiro_test(y)", {100: 1, 5_000: 2}),
    pvalue_job("chisq_test", "chisq_test(g1, g2)"),
    Job("ptukey", "answer = ptukey(q, 15, 200)", lambda rows: {"q": np.linspace(1, 7, rows)}, {100: 1, 5_000: 2}),
]
