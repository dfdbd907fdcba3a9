"""Helpers around a fit, ridge and resistant regression, and a first course's tests."""

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

SIZES = {100: 2, 100_000: 2}
FORMULA = "y ~ x1 + x2 + x3 + x4"
FIT = f'fit = lm("{FORMULA} + g1", d)'
SCIPY = "from scipy import stats; import pandas as pd"
GROUPS = '*[part for _, part in d.y.groupby(d["{}"], observed=True)]'


def frame(rows):
    return {"d": regression_frame(rows, 4, factors=(5, 2, 2))}


def against_scipy(name, code, peer):
    return Job(name, f"answer = {code}.p_value", frame, SIZES, peers={"scipy": (SCIPY, f"test = stats.{peer}")})


JOBS = [
    Job("lm_ridge", f'answer = lm_ridge("{FORMULA}", d, lambda_=seq(0, 10, 0.1)).GCV', frame, SIZES),
    Job("lqs", f'set_seed(1)\nanswer = coef(lqs("{FORMULA}", d))', frame, {100: 2, 10_000: 2}),
    Job(
        "rlm by MM",
        f'set_seed(1)\nanswer = coef(rlm("{FORMULA}", d, method="MM"))',
        frame,
        {100: 2, 10_000: 2},
        tolerance=1e-4,
    ),
    Job(
        "glht of all pairs",
        'answer = 1 + summary(glht(fit, mcp(g1="Tukey"))).test.pvalues',
        frame,
        SIZES,
        f"pass  # R: suppressMessages(library(multcomp))\n{FIT}",
        tolerance=2e-3,
    ),
    Job("manova", 'table = summary(manova("cbind(y, x1, x2) ~ x3 + g1", d))', frame, SIZES),
    Job("Manova", 'table = Manova(lm("cbind(y, x1, x2) ~ x3 + g1", d))', frame, SIZES),
    Job("studres", "answer = studres(fit)", frame, SIZES, FIT),
    Job("hccm", "answer = hccm(fit)", frame, SIZES, FIT),
    Job("simulate", "draws = simulate(fit, nsim=10, seed=1)", frame, SIZES, FIT),
    Job("dropterm", 'table = dropterm(fit, test="F")', frame, SIZES, FIT),
    against_scipy("kruskal_test", 'kruskal_test("y ~ g1", data=d)', f"kruskal({GROUPS.format('g1')})"),
    against_scipy("bartlett_test", 'bartlett_test("y ~ g1", data=d)', f"bartlett({GROUPS.format('g1')})"),
    against_scipy("wilcox_test", 'wilcox_test("y ~ g2", data=d)', f"mannwhitneyu({GROUPS.format('g2')})"),
    against_scipy("fisher_test", "fisher_test(d.g2, d.g3)", "fisher_exact(pd.crosstab(d.g2, d.g3))"),
]
