"""What a textbook's simulation repeats ten thousand times: one turn of each loop, on mtcars."""

from tests.benchmarks.harness import Job

SETUP = """d = data("mtcars")  # R: d <- mtcars
set_seed(1)
x = runif(32)
z = rnorm(32)
fit = lm("mpg ~ wt + hp", d)
new = data_frame(wt=3, hp=120)
"""
# Enough draws that their loops are compiled, as they soon are in a simulation.
DRAWN = "s = rt(1e5, 5) + rpois(1e5, 4) + rchisq(1e5, 5) + rbinom(1e5, 1, 0.5) + rexp(1e5)"
# Each job's code and its target over R.
TURNS = {
    "draw errors, make y, coef of lm": (
        'e = rnorm(32, 0, 3)\nd["y"] = 37 - 5 * d.wt + e\nb = coef(lm("y ~ wt", d))',
        1,
    ),
    "draw y, coef of a logit's summary": (
        'd["y"] = rbinom(32, 1, 0.5)\nb = coef(summary(glm("y ~ wt", binomial, d)))',
        1.5,
    ),
    "a new data_frame and its lm": ('s = data_frame(x=x, y=1 + 2 * x + rnorm(32))\nm = lm("y ~ x", s)', 1.5),
    "a resampled lm": (
        'i = sample(32, replace=True)\nb = coef(lm("mpg ~ wt", d.iloc[i - 1]))  # R: b <- coef(lm(mpg ~ wt, d[i, ]))',
        1.5,
    ),
    "lm of bare vectors": ('y = 1 + 2 * x + rnorm(32)\nb = coef(lm("y ~ x"))', 1.5),
    "a raw cubic with vcov": ('answer = vcov(lm("mpg ~ poly(wt, 3, raw = TRUE)", d))', 2),
    "a cubic in I() with vcov": ('answer = vcov(lm("mpg ~ wt + I(wt^2) + I(wt^3)", d))', 2),
    "a two-way anova, printed": ('print(anova(lm("mpg ~ factor(cyl) * factor(am)", d)))', 4),
    "predict of one row with an interval": ('answer = predict(fit, new, interval="prediction")', 2.5),
    "predict of a new data_frame": ("answer = predict(fit, data_frame(wt=3, hp=120))", 1),
    "R-squared of a summary": ("answer = summary(fit).r_squared", 1),
    "coef of a summary": ("answer = coef(summary(fit))", 1),
    "confint": ("answer = confint(fit)", 1),
    "fitted and residuals of a new lm": ('m = lm("mpg ~ wt", d)\nanswer = fitted(m) + residuals(m)', 1),
    "t_test": ("answer = t_test(d.mpg, d.qsec).p_value", 1),
    "cor": ("answer = cor(d.mpg, d.wt)", 0.5),
    "mean and sd": ("answer = mean(z) / sd(z)", 0.5),
    "quantile": ("q = quantile(z, [0.025, 0.975])", 1),
    "sample of 32": ("s = sample(z, replace=True)", 0.5),
    "32 normal draws, 50 times": (
        "for k in range(50): s = rnorm(32, 0, 3)  # R: for (k in 1:50) s <- rnorm(32, 0, 3)",
        0.25,
    ),
    "1,000 t draws": ("s = rt(1000, 5)", 1),
    "1,000 Poisson draws": ("s = rpois(1000, 4)", 0.7),
    "1,000 chi-squared draws": ("s = rchisq(1000, 5)", 0.7),
    "1,000 binomial draws": ("s = rbinom(1000, 10, 0.3)", 0.7),
    "1,000 exponential draws": ("s = rexp(1000, 2)", 0.7),
    "a two-way table": ("counts = table(d.cyl, d.am)", 0.5),
    "replicate of 100 means": (
        "s = replicate(100, lambda: mean(rnorm(30)))  # R: s <- replicate(100, mean(rnorm(30)))",
        0.5,
    ),
    "boot of lm, 20 times": (
        'b = boot(d, lambda d, i: coef(lm("mpg ~ wt", d.iloc[i])), 20)'
        "  # R: b <- boot::boot(d, function(d, i) coef(lm(mpg ~ wt, d[i, ])), 20)",
        1.5,
    ),
}

JOBS = [Job(name, code, lambda rows: {}, {32: target}, SETUP + DRAWN) for name, (code, target) in TURNS.items()]
