"""python -m pyreg."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import pyreg
from pyreg import Gamma, data, glm, lm, summary
from pyreg.__main__ import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pyreg", *arguments])
        main()
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def test_the_module_prints_the_summary(tmp_path):
    command = [sys.executable, "-m", "pyreg", "revenue ~ spend + display", "marketing"]
    settings = os.environ | {"PYTHONPATH": str(Path(pyreg.__file__).parents[1])}
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=settings, check=True)
    marketing = data("marketing")
    assert (done.stdout, done.stderr) == (f"{summary(lm('revenue ~ spend + display', marketing))}\n", "")


def test_a_family_with_a_link(run):
    cars = data("cars")
    fit = glm("dist ~ speed", Gamma(link="log"), cars)
    assert run("dist ~ speed", "cars", "--family", 'Gamma(link = "log")').out == f"{summary(fit)}\n"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", {}),
        ("my cats.CSV", {"sep": ";", "decimal": ","}),
        ("a.tsv", {"sep": "\t"}),
        ("a.txt", {"sep": " "}),
        ("a.csv.gz", {}),
    ],
)
def test_files(run, name, options):
    data("cats").to_csv(name, index=False, **options)
    assert run("Hwt ~ .", name).out == run("Hwt ~ .", "cats").out.replace("data = cats", f"data = {name}")


def test_warnings_are_plain_lines_on_standard_error(run):
    printed = run("am ~ mpg + wt + gear", "mtcars", "--family", "binomial")
    assert printed.err.startswith("warning: separation") and printed.err.count("\n") == 1
    assert "separation" not in printed.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["dist ~ sped", "cars"], "did you mean 'speed'"),
        (["dist ~ speed", "carz"], "'carz'"),
        (["dist ~ speed", "absent.csv"], "absent.csv"),
        (["dist ~ speed", "./"], "folder|directory"),
        (["dist ~ speed", "cars", "--family", "poison"], "'poisson'"),
        (["cars", "dist ~ speed"], "formula comes first"),
    ],
)
def test_errors_exit_with_their_cause(run, arguments, cause):
    with pytest.raises(SystemExit, match=f"^error: .*({cause})"):
        run(*arguments)
