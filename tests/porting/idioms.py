"""Each line of a file *idioms.R is a small script. `python -m tests.porting.idioms` records what R prints for it.

With names, as in `python -m tests.porting.idioms tidy_idioms`, it records only those files.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

FILES = sorted(Path(__file__).parent.glob("*idioms.R"))
_PACKAGES = {"tidy_idioms": "library(tidyverse); library(broom); library(modelr)"}
_RUN = """
for (line in readLines(commandArgs(TRUE))) {
  source(exprs = parse(text = line), local = new.env(), print.eval = TRUE, echo = FALSE)
  cat("\\f")
}"""


def recorded():
    """Each script, with what R printed."""
    return [pair for path in FILES for pair in json.loads(path.with_suffix(".json").read_text("utf-8")).items()]


def record(path):
    code = f"suppressMessages({{{_PACKAGES.get(path.stem, 'library(dplyr)')}}}){_RUN}"
    done = subprocess.run([os.environ["RSCRIPT"], "-e", code, path], capture_output=True, text=True, check=True)
    answers = dict(zip(path.read_text().splitlines(), done.stdout.split("\f")[:-1], strict=True))
    path.with_suffix(".json").write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    for path in FILES:
        if path.stem in sys.argv[1:] or not sys.argv[1:]:
            record(path)
