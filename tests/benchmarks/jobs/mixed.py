"""Mixed models, from a frame and a formula to standard errors. Groups are of unequal sizes."""

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Job

FIVE = "x1 + x2 + x3 + x4 + x5"


def grouped(sizes, slope=False, binary=False):
    """`sizes` has each factor's mean number of rows in a group."""

    def data(rows):
        rng = np.random.default_rng(17)
        frame = pd.DataFrame(rng.standard_normal((rows, 5)), columns=FIVE.split(" + "))
        eta = frame.to_numpy() @ np.linspace(0.5, 0.1, 5)
        for name, count in zip("gh", [rows // size for size in sizes], strict=False):
            codes = rng.choice(count, rows, p=rng.dirichlet(np.full(count, 4.0)))
            frame[name] = pd.Categorical([f"{name}{code}" for code in codes])
            eta += rng.normal(0, 0.8, count)[codes] + slope * rng.normal(0, 0.5, count)[codes] * frame["x1"].to_numpy()
        y = (eta + rng.logistic(size=rows) > 0).astype(float) if binary else eta + rng.standard_normal(rows)
        return {"d": frame.assign(y=y)}

    return data


def job(name, formula, data, targets, binary=False):
    ours = f'glmer("{formula}", d, binomial)' if binary else f'lmer("{formula}", d)'
    theirs = f'mixedlm.glmer("{formula}", d, family=mixedlm.families.Binomial())' if binary else f"mixedlm.{ours}"
    other = "family = binomial" if binary else "REML = TRUE"
    peers = {"mixedlm": ("import mixedlm, numpy", f"answer = numpy.sqrt(numpy.diag({theirs}.vcov()))")}
    if max(targets) < 1000:  # It holds Z as a dense matrix, which is 48 GB in the largest job.
        in_polars = "import hea.models, polars; p = polars.DataFrame({k: d[k].tolist() for k in d})"
        peers["hea"] = in_polars, f'answer = hea.models.gmm("{formula}", p).se_bhat.row(0)'
    if "(x1 | g)" in formula:  # It takes one grouping factor, and normal errors.
        model = f'mixedlm_rs.mixedlm("{formula.partition(" + (")[0]}", d, groups=d["g"], re_formula="~x1")'
        peers["mixedlm-rs"] = "import mixedlm_rs", f"answer = {model}.fit().bse_fe"
    template = f"answer <- sqrt(diag(vcov(glmmTMB::glmmTMB({formula}, d, {other}))$cond))"
    return Job(
        name,
        f'answer = summary({ours}).coefficients["Std. Error"]',
        data,
        targets,
        setup="pass  # R: library(lme4)",
        peers=peers,
        # glmmTMB takes over a minute on the largest job.
        r_peers={"glmmTMB": template} if max(targets) < 100_000 else {},
        # The others stop short of the optimum, and differ on whether the variances count as known.
        tolerance=2e-2,
    )


JOBS = [
    job("lmer, small", "y ~ x1 + (x1 | g)", grouped([10], slope=True), {180: 2}),
    job("lmer, slopes", f"y ~ {FIVE} + (x1 | g)", grouped([30], slope=True), {300_000: 5}),
    job("lmer, crossed", "y ~ x1 + (1 | g) + (1 | h)", grouped([25, 75]), {75_000: 3}),
    job("glmer", f"y ~ {FIVE} + (1 | g)", grouped([50], binary=True), {50_000: 5}, binary=True),
]
