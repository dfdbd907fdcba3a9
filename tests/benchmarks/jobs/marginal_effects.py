"""Average marginal effects."""

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

FORMULA = "y ~ x1 + x2 + x3 + x4 + x5 + x6 + g1 + g2"
PEER = f"""
import marginaleffects, statsmodels.formula.api as smf
fit = smf.logit("{FORMULA}", d).fit(disp=0)
"""

JOBS = [
    Job(
        "avg_slopes of a logit",
        'answer = avg_slopes(fit)["estimate"]  # R: answer <- marginaleffects::avg_slopes(fit)$estimate',
        lambda rows: {"d": regression_frame(rows, 6, "binomial", factors=(4, 3))},
        {100: 2, 100_000: 10},
        f'fit = glm("{FORMULA}", binomial, d)',
        peers={"marginaleffects": (PEER, "effects = marginaleffects.avg_slopes(fit)")},
        tolerance=1e-5,
    )
]
