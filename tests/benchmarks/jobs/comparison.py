"""Comparing models, intervals, hypotheses and marginal means."""

from functools import partial

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame

LINEAR = 'fit = lm("y ~ .", d)\nsmall = lm("y ~ x1 + x2 + g1", d)'
LOGIT = 'fit = glm("y ~ .", binomial, d)\nsmall = glm("y ~ x1 + x2 + g1", binomial, d)'
GROUPS = 'fit = aov("y ~ g1 * g2", d)'


def sample(response, rows):
    return {"d": regression_frame(rows, 6, response, factors=(4, 3))}


def job(name, code, setup=LINEAR, tolerance=1e-6):
    data = partial(sample, "binomial" if setup is LOGIT else "gaussian")
    return Job(name, code, data, {100: 1, 200_000: 2}, setup, tolerance=tolerance)


JOBS = [
    job("anova of lm", 'answer = anova(fit)["Sum Sq"]'),
    job("anova of nested lm", 'answer = anova(small, fit)["RSS"]'),
    job("anova of glm", 'answer = anova(fit)["Resid. Dev"]', LOGIT),
    job("anova of nested glm", 'answer = anova(small, fit)["Resid. Dev"]', LOGIT),
    job("confint of lm", "answer = confint(fit)"),
    job("confint of glm", "answer = confint(small)", LOGIT),
    job("confint_default", "answer = confint_default(fit)", LOGIT),
    job("drop1 of lm", 'answer = drop1(fit, test="F")["AIC"]'),
    job("drop1 of glm", 'answer = drop1(fit, test="Chisq")["AIC"]', LOGIT),
    job("add1 of lm", 'answer = add1(small, "~ . + x3 + x4 + g2", test="F")["AIC"]'),
    job("add1 of glm", 'answer = add1(small, "~ . + x3 + x4 + g2", test="Chisq")["AIC"]', LOGIT),
    job("stepAIC", "answer = coef(stepAIC(fit, trace=0))"),
    job("Anova of lm", 'answer = Anova(fit)["Sum Sq"]'),
    job("Anova of glm", 'answer = Anova(fit)["LR Chisq"]', LOGIT, 1e-4),
    job("aov", 'table = summary(aov("y ~ g1 * g2", d))', ""),
    job("model_tables", 'tables = model_tables(fit, "means")', GROUPS),
    job("TukeyHSD", 'answer = TukeyHSD(fit).g1["lwr"]', GROUPS, 1e-4),
    job("linearHypothesis", 'answer = linearHypothesis(fit, ["x1 = x2", "x3 = 0"])["RSS"]'),
    job("waldtest", 'answer = waldtest(small, fit)["F"]'),
    job("lrtest", 'answer = lrtest(small, fit)["LogLik"]'),
    job(
        "emmeans",
        'answer = emmeans(fit, "g1").pairs()["SE"]  # R: answer <- summary(pairs(emmeans::emmeans(fit, "g1")))$SE',
    ),
]
