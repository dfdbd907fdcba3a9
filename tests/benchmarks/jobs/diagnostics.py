"""Influence, collinearity, robust errors, tests of assumptions, and tidy tables."""

import numpy as np

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

BOTH_SIZES = {100: 1, 200_000: 2}
LINEAR = 'fit = lm("y ~ . - size - firm", d)'
LOGISTIC = 'fit = glm("I(y > 3) ~ . - size - firm", binomial, d)'


def frame(rows):
    d = regression_frame(rows, 8, factors=(4,))
    return {"d": d.assign(size=np.exp(d["y"] / 3), firm=np.arange(rows) // 10)}


def job(name, code, setup=LINEAR):
    return Job(name, code, frame, BOTH_SIZES, setup=setup, tolerance=1e-5)


PLAIN_CALLS = "hatvalues rstandard rstudent cooks_distance dfbeta dfbetas dffits covratio vif vcovHC sandwich NeweyWest"
JOBS = [
    *(job(name, f"answer = {name}(fit)") for name in PLAIN_CALLS.split()),
    *(job(f"{name} glm", f"answer = {name}(fit)", LOGISTIC) for name in ("hatvalues", "cooks_distance", "vcovHC")),
    *(job(name, f"answer = {name}(fit).coefficients") for name in ("influence", "lm_influence")),
    *(job(name, f"answer = {name}(fit).statistic") for name in ("bptest", "dwtest", "bgtest", "resettest")),
    job("influence_measures", "answer = influence_measures(fit).infmat"),
    job("outlierTest", "answer = outlierTest(fit).rstudent"),
    job("alias", "answer = alias(fit).Complete", 'fit = lm("y ~ x1 + x2 + g1 + I(x1 - 2 * x2)", d)'),
    job("vcovCL", 'answer = vcovCL(fit, cluster="~ firm")'),
    job("coeftest", "answer = coeftest(fit, vcov=vcovHC)"),
    job("coefci", "answer = coefci(fit)"),
    job("ncvTest", "answer = ncvTest(fit).ChiSquare"),
    job("durbinWatsonTest", "answer = durbinWatsonTest(fit, reps=50).dw"),
    job("leveneTest", 'answer = leveneTest("y ~ g1", d)["Df"]'),
    job("boxcox", "answer = boxcox(fit, plotit=False).y", 'fit = lm("size ~ . - y - firm", d)'),
    job("sumary", "print(sumary(fit))  # R: faraway::sumary(fit)"),
    job("tidy", 'answer = tidy(fit, conf_int=True)["conf.low"]'),
    job("glance", 'answer = glance(fit)["AIC"]'),
    job("augment", 'answer = augment(fit)[".cooksd"]'),
]
