"""Start-up loads little, and the names that load later behave as if they had not waited."""

import os
import subprocess
import sys
from pathlib import Path

import pyreg

FIRST_SUMMARY = """
import sys, pandas, scipy.linalg, scipy.special
before = set(sys.modules)
from pyreg import *
str(summary(lm("mpg ~ wt", data("mtcars"))))
new = set(sys.modules) - before
libraries = {name.partition(".")[0] for name in new} - set(sys.stdlib_module_names)
assert libraries <= {"pyreg", "pyarrow", "pandas", "numpy"}, libraries
models = {name.split(".")[2] for name in new if name.startswith("pyreg.models.")}
assert models <= {"fit", "lm", "glm"}, models
"""
STAND_INS = """
import copy, inspect, pickle, pydoc, sys
from pyreg import *
import pyreg
cars = data("mtcars")
assert not {"pyreg.models.rlm.fit", "pyreg.models.polr.fit", "pyreg.models.nls.fit"} & set(sys.modules)
held = rlm, RobustFit
fit = rlm("mpg ~ wt", cars)
assert 'rlm(formula = mpg ~ wt, data = cars)' in str(fit)
assert type(fit) is RobustFit is pyreg.RobustFit and rlm is pyreg.rlm
assert held[0] is not rlm and held == (rlm, RobustFit) and {rlm: 1}[held[0]]
assert isinstance(fit, held[1] | None) and not isinstance(cars, held[1])
assert issubclass(RobustFit, held[1]) and issubclass(held[1], Fit)
assert inspect.signature(held[0]) == inspect.signature(rlm) and held[0].__doc__ == rlm.__doc__
assert pydoc.render_doc(held[0]) == pydoc.render_doc(rlm)
assert RobustFit.__doc__.splitlines()[0] in pydoc.render_doc(held[1])
assert pickle.loads(pickle.dumps(held)) == held == copy.deepcopy(held)
class Mine(OrdinalFit): pass
assert Mine.__bases__ == (pyreg.OrdinalFit,)
from pyreg import NlsFit as named
assert isinstance(named, type)
assert all(name in vars(pyreg) for name in pyreg.__all__)
assert pickle.loads(pickle.dumps(pyreg)) is pyreg
"""
FIRST_LASSO = """
from pyreg import *
cars = data("mtcars")
print(coef(glmnet("mpg ~ .", cars), s=0.5).round(6))
print(coef(glmnet("carb ~ wt + hp", cars, family="poisson"), s=0.1).round(6))
"""
FIRST_LARGE_LASSO = """
import numpy as np
from pyreg import glmnet
x = np.random.default_rng(1).normal(size=(300, 150))
glmnet(x, x[:, 0] + x[:, 1] > 0, family="binomial", nlambda=5)
"""


def run(code, **settings):
    settings = os.environ | {"PYTHONPATH": str(Path(pyreg.__file__).parents[1])} | settings
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=settings)
    assert done.returncode == 0, done.stderr
    return done


def test_a_first_summary_loads_no_other_library_or_model():
    run(FIRST_SUMMARY)


def test_names_from_a_star_import_act_as_the_real_ones():
    run(STAND_INS)


def test_only_a_large_first_lasso_waits_for_the_compiler_and_says_so(tmp_path, capsys):
    small = run(FIRST_LASSO, NUMBA_CACHE_DIR=str(tmp_path))
    exec(FIRST_LASSO, {})
    assert (small.stdout, small.stderr) == (capsys.readouterr().out, "")
    assert not list(tmp_path.rglob("*.nbi"))
    first, second = (run(FIRST_LARGE_LASSO, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert (first.stderr.count("is compiling"), second.stderr) == (1, "")
