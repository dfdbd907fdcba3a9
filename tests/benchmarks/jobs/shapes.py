"""lm, glm and predict on the shapes that real data have."""

import numpy as np

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

SIZES = {100: 1, 200_000: 2}


def mixed(rows):
    rng = np.random.default_rng(5)
    d = regression_frame(rows, 6, factors=(4, 12, 5))
    d["text"] = rng.choice(["north", "south", "East", "west", "centre"], rows)
    d["gappy"] = np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows))
    d["w"], d["year"] = rng.uniform(0.5, 2, rows), rng.uniform(1950, 2020, rows)
    d["amount"] = np.exp(0.2 * d["y"])
    d["event"] = (d["y"] + rng.logistic(size=rows) > 3).astype(float)
    return {"d": d}


def fit_job(name, call, sizes=SIZES, data=mixed, tolerance=1e-6):
    return Job(name, f"answer = summary({call}).coefficients", data, sizes, tolerance=tolerance)


FIT = 'fit = lm("y ~ x1 + x2 + x3 + g1 + g2", d)'
JOBS = [
    fit_job("lm, a text column", 'lm("y ~ x1 + x2 + text", d)'),
    fit_job("lm, missing values", 'lm("y ~ x1 + x2 + x3 + gappy", d)'),
    fit_job("lm, weights and a subset", 'lm("y ~ x1 + x2 + x3", d, weights="w", subset="year > 1960")'),
    fit_job("lm, interactions of factors", 'lm("y ~ g1 * g2 + x1 * g3", d)'),
    fit_job("lm, splines and a polynomial", 'lm("y ~ ns(x1, 4) + bs(x2, df = 6) + poly(x3, 3)", d)'),
    fit_job("lm, a cubic in calendar years", 'lm("y ~ x1 + year + I(year^2) + I(year^3)", d)', tolerance=1e-5),
    fit_job("lm, an aliased column", 'lm("y ~ x1 + x2 + I(x1 + x2) + g1", d)'),
    fit_job("lm, 1,000 columns", 'lm("y ~ .", d)', {5000: 2}, lambda rows: {"d": regression_frame(rows, 1000)}),
    fit_job("probit", 'glm("event ~ x1 + x2 + x3 + g1", binomial(link="probit"), d)'),
    fit_job("Gamma, weighted", 'glm("amount ~ x1 + x2 + text", Gamma(link="log"), d, weights="w")'),
    Job(
        "lm, Polars input",
        'answer = coef(lm("y ~ x1 + x2 + x3 + g1 + text", p))',
        mixed,
        SIZES,
        setup='p = __import__("polars").from_pandas(d)  # R: p <- d',
    ),
    Job("predict, one row", "answer = predict(fit, one)", mixed, {1000: 2}, setup=FIT + "\none = head(d, 1)"),
    Job("predict, intervals", 'answer = predict(fit, d, interval="prediction")', mixed, {100: 1, 1_000_000: 2}, FIT),
    Job("model_matrix", 'answer = model_matrix("~ x1 * g1 + text", d)', mixed, SIZES),
    Job("update", 'answer = coef(update(fit, ". ~ . - x3 + text"))', mixed, SIZES, FIT),
    Job("print a summary", "print(summary(fit))", mixed, SIZES, FIT),
]
