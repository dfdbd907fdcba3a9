"""lowess, and plots drawn and saved as PNG."""

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame


def frame(rows):
    return {"d": regression_frame(rows, 4)}


def picture(name, drawing, in_r):
    """Both sides draw and write a PNG of the same number of pixels."""
    python = f"figure = {drawing}  # R:\nfigure.set_size_inches(9, 7)  # R:\nfigure.savefig(io.BytesIO())"
    code = f"{python}  # R: png(tempfile(), 900, 700); {in_r}; dev.off()"
    setup = 'import io  # R:\nfit = lm("y ~ .", d)'
    return Job(name, code, frame, {100: 1, 200_000: 2}, setup=setup)


JOBS = [
    Job("lowess", "answer = lowess(d.x1, d.y).y", frame, {100: 1, 100_000: 2}),
    picture("plot of a fit", "plot(fit)", "par(mfrow = c(2, 2)); plot(fit)"),
    picture("plot of data", 'plot("y ~ x1", d)', "plot(y ~ x1, d)"),
    picture("qqnorm", "qqnorm(d.y)", "qqnorm(d$y)"),
    picture("pairs", "pairs(d)", "pairs(d)"),
    picture("termplot", "termplot(fit, se=True)", "par(mfrow = c(2, 2)); termplot(fit, se = TRUE)"),
    picture("avPlots", "avPlots(fit)", "car::avPlots(fit)"),
    picture("influencePlot", "influencePlot(fit).figure", "car::influencePlot(fit)"),
]
