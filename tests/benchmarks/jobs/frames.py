"""Reading, summarising and tabulating frames."""

from tests.benchmarks.harness import Job
from tests.benchmarks.samples import regression_frame


def mixed_frame(rows):
    return {"d": regression_frame(rows, 8, factors=(5, 12))}


JOBS = [
    Job(
        "read_csv",
        "answer = colMeans(subset(read_csv(file), select=['x1', 'y']))",
        mixed_frame,
        {100: 1, 200_000: 2},
        setup="import tempfile  # R:\n"
        "scratch = tempfile.TemporaryDirectory()  # R:\n"
        "file = scratch.name + '/d.csv'  # R: file <- tempfile()\n"
        "d.to_csv(file, index=False)  # R: write.csv(d, file, row.names = FALSE)",
    ),
    Job("summary of a frame", "print(summary(d))", mixed_frame, {100: 2, 1_000_000: 2}),
    Job("table", 'answer = table(d["g1"], d["g2"])', mixed_frame, {100: 1, 1_000_000: 2}),
    Job("tapply", 'answer = tapply(d["y"], d["g2"], mean)', mixed_frame, {100: 1, 1_000_000: 2}),
    Job("cor", "answer = cor(d)", lambda rows: {"d": regression_frame(rows, 20)}, {100: 1, 1_000_000: 2}),
]
