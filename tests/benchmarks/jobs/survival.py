"""Censored times, matched sets and censored measurements."""

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import correlated


def follow_up(rows, columns=10):
    """Times in whole days, so that many are tied; about a third are censored."""
    rng, (x, signal) = np.random.default_rng(2), correlated(rows, columns)
    times, ends = rng.exponential(365 * np.exp(-signal / 2)), rng.exponential(730, rows)
    frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(columns)])
    return {"d": frame.assign(time=np.ceil(np.minimum(times, ends)), status=(times <= ends).astype(float))}


def grouped(rows):
    return {"d": follow_up(rows)["d"].assign(g=np.arange(rows) % 3.0)}


def matched(rows):
    """One case in each set of four."""
    x, signal = correlated(rows, 3)
    liking = (signal + np.random.default_rng(2).gumbel(size=rows)).reshape(-1, 4)
    case = (liking == liking.max(axis=1, keepdims=True)).ravel().astype(float)
    return {"d": pd.DataFrame(x, columns=["x1", "x2", "x3"]).assign(case=case, g=np.arange(rows) // 4 * 1.0)}


def floored(rows):
    frame = follow_up(rows)["d"]
    return {"d": frame.drop(columns=["time", "status"]).assign(y=np.log(frame["time"] / 100).clip(0))}


SETUP = "pass  # R: library(survival); tobit <- AER::tobit"
COX = 'coxph("Surv(time, status) ~ .", d)'
LINES = {
    "coxph": (f"answer = vcov({COX})", follow_up),
    "coxph summary": (f"answer = summary({COX}).concordance", follow_up),
    "cox_zph": (f"answer = cox_zph({COX}).table", follow_up),
    "survfit": ('answer = survfit("Surv(time, status) ~ g", d).surv', grouped),
    "survdiff": ('answer = survdiff("Surv(time, status) ~ g", d).chisq', grouped),
    "survreg": ('answer = vcov(survreg("Surv(time, status) ~ .", d))', follow_up),
    "clogit": ('answer = vcov(clogit("case ~ x1 + x2 + x3 + strata(g)", d))', matched),
    "tobit": ('answer = vcov(tobit("y ~ .", data=d))', floored),
}

JOBS = [
    *(Job(name, code, rows, {100: 1, 100_000: 2}, setup=SETUP) for name, (code, rows) in LINES.items()),
    Job(
        "coxph, 20 columns",
        LINES["coxph"][0],
        lambda rows: follow_up(rows, 20),
        {300_000: 4},
        setup=SETUP,
        peers={"survival": ("import survival", f"answer = survival.vcov(survival.{COX})")},
    ),
]
