"""Times one job in pyreg, in R and in Python peers, on the same data, and checks that their answers agree."""

import contextlib
import functools
import gc
import io
import json
import linecache
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from tests.conformance.runner import script_in_r

SECONDS_PER_CONTESTANT = 0.3


@dataclass
class Job:
    """`code` and `setup` are pyreg lines, spelt in R as conformance cases are (`# R: code` overrides a line).

    `data(rows)` gives the named frames, matrices and vectors that they use. If `code` assigns `answer`, its numbers
    must agree among contestants to `tolerance`. `peers` maps a name to Python code, or to untimed setup and code;
    `r_peers` maps a name to R code.
    `targets` maps each number of rows to the wanted ratio over the fastest other contestant.
    """

    name: str
    code: str
    data: Callable[[int], dict]
    targets: dict[int, float]
    setup: str = ""
    peers: dict[str, str | tuple[str, str]] = field(default_factory=dict)
    r_peers: dict[str, str] = field(default_factory=dict)
    tolerance: float = 1e-6


@dataclass
class Timing:
    seconds: float
    answer: np.ndarray | None


def time_python(setup, code, data, budget):
    """The fastest run within the time budget, after a first run that loads and compiles."""
    scope = dict(data)
    # As in a script or a notebook, the code has a source, from which a fit reads its Call line.
    linecache.cache["job"] = (len(code), None, code.splitlines(keepends=True), "job")
    timed = compile(code, "job", "exec")
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        exec(setup, scope)
        gc.collect()
        runs = []
        while not runs or (budget and sum(runs[1:]) < 6 and (len(runs) < 4 or sum(runs[1:]) < budget)):
            started = time.perf_counter()
            exec(timed, scope)
            runs.append(time.perf_counter() - started)
    answer = np.asarray(scope["answer"], dtype=float).ravel(order="F") if "answer" in scope else None
    return Timing(min(runs), answer)


@functools.cache
def _r_session():
    """One R for all jobs, as loading its packages takes longer than most of them."""
    command = [os.environ.get("RSCRIPT", "Rscript"), Path(__file__).with_name("timer.R")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def time_r(setup, codes, data, budget):
    with tempfile.TemporaryDirectory() as folder:
        objects = {name: _export(value, Path(folder)) for name, value in data.items()}
        request = json.dumps({"objects": objects, "setup": setup, "codes": codes, "budget": budget, "folder": folder})
        session = _r_session()
        print(request, file=session.stdin, flush=True)
        if not session.stdout.readline():
            raise RuntimeError("R stopped; its message is above")
        results = json.loads(Path(folder, "out.json").read_text())
    return {
        name: Timing(found["seconds"], np.array(found["answer"], dtype=float) if found["answer"] else None)
        for name, found in results.items()
    }


def _export(value, folder):
    """Write a value as raw doubles, which R reads back exactly and quickly."""
    if isinstance(value, pd.DataFrame):
        return {"columns": {name: _export(column, folder) for name, column in value.items()}}
    if isinstance(value, str | int | float):
        return {"literal": value}
    path = folder / f"{len(list(folder.iterdir()))}.bin"
    described = {"path": str(path), "shape": list(np.shape(value))}
    if np.ndim(value) == 1 and not pd.api.types.is_numeric_dtype(pd.Series(value).dtype):
        coded = pd.Categorical(value)
        described |= {"levels": list(map(str, coded.categories)), "text": pd.Series(value).dtype != "category"}
        value = np.where(coded.codes < 0, np.nan, coded.codes + 1.0)
    described["logical"] = np.asarray(value).dtype == bool
    np.asarray(value, dtype=float).ravel(order="F").tofile(path)
    return described


def run(job, rows, budget=SECONDS_PER_CONTESTANT):
    """Each contestant's timing, pyreg's first. A Python peer that is not installed is left out."""
    data = job.data(rows)
    timings = {"pyreg": time_python("from pyreg import *\n" + job.setup, job.code, data, budget)}
    timings |= time_r(script_in_r(job.setup), {"R": script_in_r(job.code)} | job.r_peers, data, budget)
    for name, code in job.peers.items():
        with contextlib.suppress(ImportError):
            timings[name] = time_python(*(("", code) if isinstance(code, str) else code), data, budget)
    return timings


def disagreements(job, timings):
    ours = timings["pyreg"].answer
    if ours is None:
        return []
    scale = job.tolerance * np.nanmax(np.abs(ours))
    return [
        name
        for name, timing in timings.items()
        if timing.answer is not None
        and not (timing.answer.shape == ours.shape and np.allclose(timing.answer, ours, 0, scale, equal_nan=True))
    ]
