"""Two small plots saved as PNG at their own size. The targets are 160 ms and 50 ms, where R takes 32 and 7.6."""

from tests.benchmarks.harness import Job

SETUP = (
    'import io  # R:\nmtcars = data("mtcars")  # R:\nfit = lm("mpg ~ wt + hp", mtcars)\nline = lm("mpg ~ wt", mtcars)'
)
PANELS = "plot(fit).savefig(io.BytesIO())  # R: png(tempfile()); par(mfrow = c(2, 2)); plot(fit); dev.off()"
SCATTER = """plot("mpg ~ wt", mtcars)  # R: png(tempfile()); plot(mpg ~ wt, mtcars)
abline(line).savefig(io.BytesIO())  # R: abline(line); dev.off()"""

JOBS = [
    Job("plot(fit) of mtcars as PNG", PANELS, lambda rows: {}, {32: 0.2}, setup=SETUP),
    Job("scatter and line as PNG", SCATTER, lambda rows: {}, {32: 0.15}, setup=SETUP),
]
