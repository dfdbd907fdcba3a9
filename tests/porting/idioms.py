"""Each line of idioms.R is a small script. `python -m tests.porting.idioms` records what R prints for it."""

import json
import os
import subprocess
from pathlib import Path

SCRIPTS = Path(__file__).with_suffix(".R")
RECORDED = Path(__file__).with_suffix(".json")
_RUN = """
suppressMessages(library(dplyr))
for (line in readLines(commandArgs(TRUE))) {
  source(exprs = parse(text = line), local = new.env(), print.eval = TRUE, echo = FALSE)
  cat("\\f")
}"""

if __name__ == "__main__":
    done = subprocess.run([os.environ["RSCRIPT"], "-e", _RUN, SCRIPTS], capture_output=True, text=True, check=True)
    answers = dict(zip(SCRIPTS.read_text().splitlines(), done.stdout.split("\f")[:-1], strict=True))
    RECORDED.write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n", "utf-8")
