"""Fit seeded random mixed designs here and in live lme4; fail if our likelihood is ever lower by more than 1e-6.

usage: python -m tests.conformance.random_mixed [COUNT]
"""

import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from pyreg import lmer

RANDOM_PARTS = (
    "(1 | g)",
    "(x | g)",
    "(x || g)",
    "(1 | g) + (1 | h)",
    "(1 | g/k)",
    "(x | g) + (1 | h)",
    "(x + z | g)",
    "(x | g) + (z | h)",
)
IN_R = """suppressMessages(library(lme4))
for (line in readLines(file("stdin"))) {
  job <- strsplit(line, ";")[[1]]
  d <- read.csv(job[1])
  fit <- suppressMessages(suppressWarnings(lmer(as.formula(job[2]), d, REML = job[3] == "True", weights = w)))
  cat(sprintf("%.10f\\n", logLik(fit)))
}"""


def design(seed):
    """Unequal groups; some variances are zero, so that many fits are singular."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(5, 30)
    g = np.repeat(np.arange(groups), rng.integers(3, 16, groups))
    rows = len(g)
    h, k = rng.integers(0, rng.integers(4, 10), rows), rng.integers(0, 2, rows)
    x, z = rng.normal(rng.choice([0, 3]), 1, rows), rng.normal(size=rows)
    w = rng.uniform(0.5, 2, rows) if seed % 5 == 0 else np.ones(rows)
    y = 1 + x + rng.normal(size=rows) / np.sqrt(w)
    for codes, column in ((g, 1), (g, x), (h, 1), (2 * g + k, 1)):
        y += rng.choice([0, 0.3, 1, 4]) * rng.normal(size=codes.max() + 1)[codes] * column
    frame = pd.DataFrame({"y": y, "x": x, "z": z, "w": w, "g": g, "h": h, "k": k})
    return frame, f"y ~ x + z + {RANDOM_PARTS[seed % len(RANDOM_PARTS)]}", seed % 3 > 0


def main(count):
    jobs, ours, unconverged = [], [], []
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for seed in range(count):
            frame, formula, reml = design(seed)
            frame.to_csv(path := Path(folder, f"{seed}.csv"), index=False)
            jobs.append(f"{path};{formula};{reml}\n")
            fit = lmer(formula, frame, reml, weights="w")
            ours.append(float(fit.logLik()))
            unconverged += [seed] * (not fit.converged)
        Path(folder, "fit.R").write_text(IN_R)
        command = [os.environ.get("RSCRIPT", "Rscript"), Path(folder, "fit.R")]
        theirs = subprocess.run(command, input="".join(jobs), text=True, stdout=subprocess.PIPE, check=True).stdout
    gains = np.array(ours) - np.array(theirs.split(), dtype=float)
    lower = {int(seed): float(gains[seed]) for seed in np.flatnonzero(gains < -1e-6)}
    print(f"{count} designs; higher than lme4 in {(gains > 1e-6).sum()}; lower in {lower}; unconverged {unconverged}")
    return bool(lower or unconverged)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 300))
