"""lm and a logit on Parquet through Dask: python -m tests.benchmarks.larger_than_memory FOLDER [MILLIONS]

Writes MILLIONS (50) files of a million rows to FOLDER, about 90 MB each, unless they are there. Each measurement runs
in a process of its own. The race with biglm and dask-glm is on the first two files.
"""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import time_r
from tests.benchmarks.samples import regression_frame

NUMERIC = [f"x{j + 1}" for j in range(10)]
TERMS = " + ".join([*NUMERIC, "g1"])
RACED_FILES = 2


def write_files(folder, count):
    base = regression_frame(1_000_000, 10, factors=(50,))
    for i in range(count):
        if not (path := folder / f"{i:03}.parquet").exists():
            rng = np.random.default_rng(i)
            part = base.assign(**{name: base[name] + rng.normal(0, 0.1, len(base)) for name in [*NUMERIC, "y"]})
            part.assign(event=(base["y"] + rng.logistic(size=len(base)) > 3).astype(float)).to_parquet(path)


def dask_glm_fit(t, response):
    import dask
    import dask.array as da
    from dask_glm import algorithms, families

    parts = dask.compute(*t.to_delayed())
    dummies = [pd.get_dummies(part.assign(one=1.0)[["one", *NUMERIC, "g1"]], drop_first=True) for part in parts]
    x = da.concatenate([da.from_array(part.to_numpy(float), chunks=(250_000, -1)) for part in dummies]).persist()
    y = da.from_array(np.concatenate([part[response] for part in parts]), chunks=x.chunks[:1]).persist()
    return algorithms.newton(x, y, family=families.Normal if response == "y" else families.Logistic, tol=1e-6)


def measure(job, paths):
    import dask
    import dask.dataframe as dd

    import pyreg

    # Dask loads much on first use, which is no part of any job.
    dd.read_parquet(paths[0])[["y"]].compute()
    t = dd.read_parquet(paths)
    jobs = {
        "read": lambda: dask.compute(*map(dask.delayed(len), t[["y", *NUMERIC, "g1"]].to_delayed())),
        "lm": lambda: pyreg.lm(f"y ~ {TERMS}", t).summary().coefficients["Estimate"],
        "lm, printed": lambda: str(pyreg.lm(f"y ~ {TERMS}", t).summary()),
        "logit": lambda: pyreg.glm(f"event ~ {TERMS}", "binomial", t).summary().coefficients["Estimate"],
        "dask-glm lm": lambda: dask_glm_fit(t, "y"),
        "dask-glm logit": lambda: dask_glm_fit(t, "event"),
    }
    if job == "read":
        jobs[job]()  # Both this and the pass are timed on their second reading.
    if job == "one pass":
        source = pyreg.lm(f"y ~ {TERMS}", t).source
        jobs[job] = lambda: source.total(lambda block: block.gram(block.y))
    started = time.perf_counter()
    answer = jobs[job]()
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(json.dumps([seconds, peak, np.asarray(answer).tolist() if "lm" in job or "logit" in job else None]))


def in_new_process(job, paths):
    code = f"from tests.benchmarks.larger_than_memory import measure; measure({job!r}, {paths!r})"
    return json.loads(subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE).stdout)


def race(paths):
    chunks = "starts <- seq(1, nrow(d), 1e5); chunk <- function(i) d[i:min(i + 99999, nrow(d)), ]"
    codes = {
        "lm": f"{chunks}; fit <- biglm::biglm(y ~ {TERMS}, chunk(1))\n"
        "for (i in starts[-1]) fit <- update(fit, chunk(i))\nanswer <- coef(fit)",
        "logit": f"answer <- coef(biglm::bigglm(event ~ {TERMS}, d, binomial(), chunksize = 1e5, maxit = 25))",
    }
    in_r = time_r("", codes, {"d": pd.concat(map(pd.read_parquet, paths))}, 0)
    for job, timing in in_r.items():
        (ours, _, answer), (theirs, _, other) = (in_new_process(name, paths) for name in (job, f"dask-glm {job}"))
        np.testing.assert_allclose([timing.answer, other], [answer, answer], atol=1e-4)
        ratio = min(theirs, timing.seconds) / ours
        print(f"| {job} | {ours:.2f} | {timing.seconds:.1f} | {theirs:.1f} | {ratio:.1f}x |", flush=True)


def main():
    folder, count = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 50
    os.makedirs(folder, exist_ok=True)
    write_files(folder, count)
    paths = [str(folder / f"{i:03}.parquet") for i in range(count)]
    print(f"| Job | {count // 10}M rows, s | {count}M rows, s | Peak memory, GB |\n|---|--:|--:|--:|")
    for job in ("read", "one pass", "lm", "lm, printed", "logit"):
        tenth, (seconds, peak, _) = in_new_process(job, paths[: count // 10])[0], in_new_process(job, paths)
        print(f"| {job} | {tenth:.2f} | {seconds:.1f} | {peak:.2f} |", flush=True)
    print(f"\n| {RACED_FILES}M rows | pyreg, s | biglm, s | dask-glm, s | Ratio |\n|---|--:|--:|--:|--:|")
    race(paths[:RACED_FILES])


if __name__ == "__main__":
    main()
