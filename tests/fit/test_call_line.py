"""The Call line shows the caller's names wherever the call is typed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import pyreg
from pyreg import binomial, contr_sum, data, glm, glm_control, inverse_gaussian, lm, na_exclude, step, update

SESSION = """\
from pyreg import *
cars = data("cars")
print(lm("dist ~ speed", cars).call)
print(glm("dist ~ speed", poisson, cars, weights=cars["speed"]).call)
print(update(glm("dist ~ 1", Gamma(link="log"), data=cars), subset="speed > 5").call)
"""
CALLS = [
    "lm(formula = dist ~ speed, data = cars)",
    "glm(formula = dist ~ speed, family = poisson, data = cars, weights = cars$speed)",
    'glm(formula = dist ~ 1, family = Gamma(link = "log"), data = cars, \n    subset = speed > 5)',
]


@pytest.mark.parametrize(
    "arguments",
    [
        ["session.py"],
        ["-c", SESSION],
        ["-i"],
        ["-m", "IPython", "--simple-prompt", "--quick", "--HistoryManager.enabled=False"],
    ],
    ids=["script", "command", "repl", "ipython"],
)
def test_ways_to_run_python(tmp_path, arguments):
    (tmp_path / "session.py").write_text(SESSION)
    settings = os.environ | {
        "PYTHONPATH": str(Path(pyreg.__file__).parents[1]),
        "IPYTHONDIR": str(tmp_path),
        "HOME": str(tmp_path),
    }
    run = subprocess.run(
        [sys.executable, *arguments], input=SESSION, capture_output=True, text=True, cwd=tmp_path, env=settings
    )
    assert [call for call in CALLS if call not in run.stdout] == [], run.stdout + run.stderr


def one_line(fit):
    return " ".join(str(fit.call).split())


def test_arguments_take_rs_order_and_spelling():
    d, text = data("cats"), "Hwt~Sex"
    fit = pyreg.glm(
        text,
        contrasts={"Sex": contr_sum},
        control=glm_control(maxit=50),
        na_action=na_exclude,
        data=d,
        family=inverse_gaussian,
    )
    assert one_line(fit) == (
        "glm(formula = Hwt ~ Sex, family = inverse.gaussian, data = d, na.action = na.exclude, "
        "control = glm.control(maxit = 50), contrasts = list(Sex = contr.sum))"
    )


def test_python_that_is_not_r_is_shown_as_written():
    größe = data("cars")
    fit = lm("dist ~ speed", größe.iloc[:20], weights=[1 / v for v in größe.speed[:20]])
    assert (
        one_line(fit)
        == "lm(formula = dist ~ speed, data = größe.iloc[:20], weights = [1 / v for v in größe.speed[:20]])"
    )


def test_each_call_on_a_line_has_its_own_names():
    first = second = data("cars")
    fits = lm("dist ~ 1", first), step(update(lm("dist ~ 1", first), data=second), trace=0)
    assert [one_line(fit) for fit in fits] == [f"lm(formula = dist ~ 1, data = {name})" for name in ("first", "second")]


def test_unpacked_arguments_are_named_by_their_variables():
    cats = data("cats")
    arguments = {"family": binomial, "data": cats}
    assert one_line(glm("Sex ~ Bwt", **arguments)) == "glm(formula = Sex ~ Bwt, family = binomial, data = cats)"


@pytest.mark.parametrize(
    ("code", "shown"), [("d.speed", "d$speed"), ("d['top speed']", "d$`top speed`"), ("1 / d.speed", "<Series>")]
)
def test_without_source_only_an_unchanged_column_is_named(code, shown):
    d = data("cars").assign(**{"top speed": 30})
    fit = eval(f"lm('dist ~ speed', d, weights={code})", {"lm": lm, "d": d})
    assert one_line(fit) == f"lm(formula = dist ~ speed, data = d, weights = {shown})"
