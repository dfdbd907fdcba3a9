"""Ridge, lasso and elastic net paths, and their cross-validation."""

import numpy as np

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

LASSO_CV = """
from sklearn.linear_model import LassoCV
from sklearn.model_selection import PredefinedSplit
ratio = 1e-4 if x.shape[0] > x.shape[1] else 1e-2
LassoCV(eps=ratio, cv=PredefinedSplit(folds), n_jobs=-1).fit((x - x.mean(0)) / x.std(0), y)
"""


def problem(columns, family):
    def data(rows):
        frame = regression_frame(rows, columns, family)
        return {"y": frame.pop("y").to_numpy(), "x": frame.to_numpy(), "folds": np.arange(rows) % 10 + 1.0}

    return data


def cross_validated(name, columns, targets, family="gaussian", alpha=1, peers=None):
    # glmnet stops at a loose threshold by default, so its errors agree with exact ones to only a few digits.
    code = f'answer = min(cv_glmnet(x, y, family="{family}", alpha={alpha}, foldid=folds).cvm)'
    return Job(name, code, problem(columns, family), targets, peers=peers or {}, tolerance=5e-3)


JOBS = [
    cross_validated("cv_glmnet lasso, 200 columns", 200, {20_000: 20}, peers={"scikit-learn": LASSO_CV}),
    cross_validated("cv_glmnet lasso, 5,000 columns", 5000, {200: 5}),
    cross_validated("cv_glmnet logistic, 100 columns", 100, {10_000: 8}, "binomial"),
    cross_validated("cv_glmnet lasso, 13 columns", 13, {500: 2}),
    cross_validated("cv_glmnet poisson, 20 columns", 20, {500: 1, 20_000: 1}, "poisson"),
    cross_validated("cv_glmnet ridge, 1,000 columns", 1000, {100: 1}, alpha=0),
    cross_validated("cv_glmnet elastic net, 1,000 columns", 1000, {100: 1}, alpha=0.5),
    Job("glmnet", "answer = max(glmnet(x, y).lambda_)", problem(20, "gaussian"), {100: 1, 1_000_000: 2}),
]
