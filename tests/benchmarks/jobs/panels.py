"""Instruments, panels and absorbed effects, from a frame to standard errors."""

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Job

X = "x1 + x2 + x3 + x4 + x5"


def columns(rows, random):
    d = pd.DataFrame({name: random.normal(size=rows) for name in ("x1", "x2", "x3", "x4", "z1", "z2")})
    d["x5"] = d.z1 + d.z2 + random.normal(size=rows)
    d["y"] = d.x1 - d.x2 + d.x5 / 2 + random.normal(size=rows)
    return d


def panel(rows):
    random = np.random.default_rng(1)
    d = columns(rows, random).assign(id=np.arange(rows) // 10, t=np.arange(rows) % 10)
    d["y"] += 2 * random.normal(size=rows // 10)[d.id]
    d["n"] = random.poisson(np.exp(1 + d.x1 / 3 + d.id % 3 / 3))
    return {"d": d}


def crossed(rows):
    random = np.random.default_rng(1)
    d = columns(rows, random).assign(id=random.integers(rows // 20, size=rows), t=random.integers(1000, size=rows))
    d["y"] += d.id % 7 + d.t % 3
    return {"d": d}


def job(name, package, call, data=panel, targets=None):
    code = f"fit = {call}\nanswer = sqrt(diag(vcov(fit)))" if package == "fixest" else f"answer = coef(summary({call}))"
    setup = f"pass  # R: suppressMessages(library({package}))"
    return Job(name, code, data, targets or {100: 1, 100_000: 2}, setup, tolerance=1e-5)


JOBS = [
    job("ivreg", "AER", f'ivreg("y ~ {X} | x1 + x2 + x3 + x4 + z1 + z2", data=d)'),
    *(
        job(f"plm {model}", "plm", f'plm("y ~ {X}", d, model="{model}", index=["id", "t"])')
        for model in ("within", "random", "fd")
    ),
    job("feols", "fixest", f'feols("y ~ {X} | id + t", d, cluster="~ id")'),
    job("feols, crossed effects", "fixest", f'feols("y ~ {X} | id + t", d, cluster="~ id")', crossed, {2_000_000: 2}),
    job("fepois", "fixest", f'fepois("n ~ {X} | id + t", d, cluster="~ id")'),
]
