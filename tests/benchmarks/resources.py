"""Memory, growth with the rows, and start-up: python -m tests.benchmarks.resources"""

import subprocess
import sys
import time
import tracemalloc

import pyreg
from tests.benchmarks.samples import regression_frame

FITS = {
    "lm, 20 columns": (1_000_000, 20, "gaussian", ()),
    "lm, wide factors": (500_000, 5, "gaussian", (50, 150)),
    "logit, 20 columns": (1_000_000, 20, "binomial", ()),
    "Poisson, wide factors": (200_000, 5, "poisson", (50, 150)),
}
FIRST_SUMMARY = "from pyreg import *; print(summary(lm('revenue ~ spend + display', data('marketing'))))"
BARE_IMPORTS = "import pandas, scipy.linalg, scipy.special"


def fit(frame, family):
    fitted = pyreg.lm("y ~ .", frame) if family == "gaussian" else pyreg.glm("y ~ .", family, frame)
    return str(fitted.summary())


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def peak_bytes(frame, family):
    tracemalloc.start()
    fit(frame, family)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def launch(code):
    subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL)


def main():
    print("| Fit and summary text | Rows | Peak memory over the columns' size | Time at ten times the rows |")
    print("|---|--:|--:|--:|")
    for name, (rows, columns, family, factors) in FITS.items():
        small, large = (regression_frame(n, columns, family, factors) for n in (rows, 10 * rows))
        usual, tenfold = (min(seconds(fit, frame, family) for _ in range(5)) for frame in (small, large))
        memory = peak_bytes(small, family) / small.memory_usage().sum()
        print(f"| {name} | {rows:,} | {memory:.2f}x | {tenfold / usual:.1f}x |", flush=True)
    pairs = [(seconds(launch, FIRST_SUMMARY), seconds(launch, BARE_IMPORTS)) for _ in range(9)]
    ours, bare = map(min, zip(*pairs, strict=True))
    print(f"\nStart-up to a first summary: {ours:.2f} s, {ours / bare:.2f}x the {bare:.2f} s of `{BARE_IMPORTS}`.")


if __name__ == "__main__":
    main()
