"""ROC curves, confusion matrices, naive Bayes, nearest neighbours and best subsets."""

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame


def classified(rows, columns=12, factors=(2, 4)):
    frame = regression_frame(rows, columns, "binomial", factors)
    frame["y"] = pd.Categorical.from_codes(frame["y"].astype(int), ["no", "yes"])
    return frame


def split(rows, columns):
    frame = classified(rows, columns, ())
    return {"train": frame.iloc[rows // 5 :], "test": frame.iloc[: rows // 5]}


def scored(rows):
    rng = np.random.default_rng(1)
    y = (rng.random(rows) < 0.3).astype(float)
    p, q = 1 / (1 + np.exp(-y - rng.standard_normal((2, rows))))
    return {"y": y, "p": p, "q": q}


NEIGHBOURS = 'answer = kNN("y ~ .", train, test, k=7, scaler="minmax", type="prob")'

JOBS = [
    Job("roc and ci_auc", "answer = ci_auc(roc(y, p, quiet=True))", scored, {200: 2, 1_000_000: 2}),
    Job(
        "roc_test",
        "answer = roc_test(roc(y, p, quiet=True), roc(y, q, quiet=True)).statistic",
        scored,
        {200: 2, 1_000_000: 2},
    ),
    Job("conf_mat", "answer = conf_mat(p, y, reference=1)", scored, {200: 2, 1_000_000: 2}),
    Job(
        "naive_bayes",
        'answer = predict(naive_bayes("y ~ .", d), d, type="prob")',
        lambda rows: {"d": classified(rows)},
        {200: 2, 200_000: 2},
    ),
    Job("kNN, 12 columns", NEIGHBOURS, lambda rows: split(rows, 12), {250: 2, 5000: 2, 30_000: 2}),
    Job("kNN, 3 columns", NEIGHBOURS, lambda rows: split(rows, 3), {250: 2, 30_000: 2}),
    Job(
        "regsubsets, 13 columns",
        'answer = summary(regsubsets("y ~ .", d, nvmax=13)).bic',
        lambda rows: {"d": regression_frame(rows, 13)},
        {500: 2, 200_000: 2},
    ),
    Job(
        "regsubsets, 30 columns",
        'answer = summary(regsubsets("y ~ .", d, nvmax=30)).bic',
        lambda rows: {"d": regression_frame(rows, 30)},
        {500: 2},
    ),
    Job(
        "regsubsets, forward",
        'answer = summary(regsubsets("y ~ .", d, nvmax=30, method="forward")).bic',
        lambda rows: {"d": regression_frame(rows, 30)},
        {500: 2, 100_000: 2},
    ),
]
