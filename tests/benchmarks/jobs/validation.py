"""Cross-validation, metrics and comparison, against the loops that one writes in R."""

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame


def r_loop(fit, folds="sample(rep(1:10, length.out = nrow(d)))", back="predict(m, d[out, ], type = 'response')"):
    """R code that leaves held-out predictions in `p`; `fit` is fitted to `train`."""
    body = f"out <- folds == j; train <- d[!out, ]; m <- {fit}; p[out] <- {back}"
    return f"set.seed(1); folds <- {folds}; p <- numeric(nrow(d)); for (j in unique(folds)) {{ {body} }}"


def cross_validation(name, fit, columns, targets, response="gaussian", leave_one_out=False):
    """Both sides start from the data, so pyreg's time includes the fit on all rows."""
    ours, theirs = fit.format("d"), fit.format("train").replace('"', "").replace("trace=0", "trace = 0")
    loop = r_loop(theirs, "seq_len(nrow(d))") if leave_one_out else r_loop(theirs)
    score = "Brier" if response == "binomial" else "MSE"
    return Job(
        name,
        f"set_seed(1)  # R: {loop}\n"
        f"answer = cross_validate({ours}{', k=len(d)' * leave_one_out}).metrics.{score}"
        "  # R: answer <- mean((p - d$y)^2)",
        lambda rows: {"d": regression_frame(rows, columns, response)},
        targets,
    )


SMEARED = "exp(predict(m, d[out, ])) * mean(exp(resid(m)))"

JOBS = [
    cross_validation("cross_validate, lm", 'lm("y ~ .", {})', 10, {200: 2, 200_000: 2}),
    cross_validation("cross_validate, leave one out", 'lm("y ~ .", {})', 3, {50: 2, 500: 2}, leave_one_out=True),
    cross_validation("cross_validate, logistic", 'glm("y ~ .", binomial, {})', 10, {200: 2, 50_000: 2}, "binomial"),
    cross_validation("cross_validate, step", 'step(lm("y ~ .", {}), trace=0)', 10, {200: 2, 10_000: 2}),
    Job(
        "metrics by subgroup",
        'answer = metrics(fit, d, by="g1").RMSE'
        "  # R: e <- predict(fit, d) - d$y; b <- d$y - mean(fit$model$y); answer <- sapply(split(seq_along(e), d$g1),"
        " function(i) c(sqrt(mean(e[i]^2)), mean(abs(e[i])), mean(e[i]), 1 - mean(e[i]^2) / var(d$y[i]),"
        " mean(abs(b[i])), sqrt(mean(b[i]^2))))[1, ]",
        lambda rows: {"d": regression_frame(rows, 10, factors=(8,))},
        {200: 1, 500_000: 2},
        setup='fit = lm("y ~ .", d)',
    ),
    Job(
        "compare y with log(y)",
        'answer = compare(plain, logged).statistics.loc["CV_RMSE"]'
        "  # R: lapply(list(plain, logged), function(m) list(summary(m), AIC(m), BIC(m)));"
        f" {r_loop('lm(y ~ ., train)')}; first <- p; {r_loop('lm(log(y) ~ ., train)', back=SMEARED)};"
        " answer <- sqrt(c(mean((first - d$y)^2), mean((p - d$y)^2)))",
        lambda rows: {"d": regression_frame(rows, 10).eval("y = 1.5 ** y")},
        {200: 2, 100_000: 2},
        setup='plain = lm("y ~ .", d)\nlogged = lm("log(y) ~ .", d)',
    ),
]
