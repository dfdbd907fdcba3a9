"""Base R between the model calls."""

from tests.benchmarks.harness import Job
from tests.benchmarks.jobs.frames import mixed_frame

JOBS = [
    Job("xtabs", 'answer = xtabs("y ~ g1 + g2", d)', mixed_frame, {100: 1, 1_000_000: 2}),
    Job("aggregate", 'answer = aggregate("y ~ g1 + g2", d, mean)["y"]', mixed_frame, {100: 1, 1_000_000: 2}),
    Job("density", 'answer = density(d["y"]).y', mixed_frame, {100: 1, 1_000_000: 2}),
]
