"""Seeded small R programs of indexing, assignment and arithmetic. Run this module to record what R prints for them."""

import json
import os
import random
import subprocess
import tempfile
from pathlib import Path

RECORDED = Path(__file__).with_name("random_programs.json")
_RECORDER = """
programs <- jsonlite::fromJSON(commandArgs(TRUE)[1])
run <- function(text) tryCatch(
  paste(capture.output(source(textConnection(text), local = new.env(), print.eval = TRUE)), collapse = "\n"),
  error = function(e) NA_character_, warning = function(w) NA_character_)
cat(jsonlite::toJSON(vapply(programs, run, "", USE.NAMES = FALSE)))
"""


def program(seed):
    pick = random.Random(seed).choice

    def numbers(count):
        return f"c({', '.join(pick(['1', '2', '3', '-4', '0.5', '7', '10', '0', 'NA']) for _ in range(count))})"

    def index():
        return pick(
            ["2", "-1", "1:2", "4:3", "c(1, 3)", "-c(1, 4)", "-(1:2)", "c(TRUE, FALSE)", "x > 1", "!is.na(y)", "k"]
        )

    def vector(depth):
        if not depth:
            return pick(
                ["x", "y", "v", "d$a", "d$b", "1:4", "m[, 2]", "m[1, ]", "d[, 1]", "k", "2", numbers(2), "d[[2]]"]
            )
        a, b = vector(depth - 1), vector(pick(range(depth)))
        whole = pick(["x", "y", "v", "d$a", "m"])
        return pick(
            [
                *(f"{a} {sign} {b}" for sign in ("+", "-", "*", "/")),
                *(f"({a} {sign} {b})" for sign in ("+", ">", "==", "!=", "&", "|", "%in%")),
                *(f"-({a})^2", f"({a}) %% 3", f"({a}) %/% 2", f"(!{a} > 1)", f"sum({a})", f"{whole}[5]", "x[0]"),
                *[f"{whole}[{index()}]"] * 6,
            ]
        )

    def change():
        return pick(
            [
                *(f"{name}[{index()}] <- {pick(['9', '0.25', 'NA', 'c(5, 6)'])}" for name in ("x", "v", "d$b", "m")),
                *(f"y <- {vector(1)}", f"d$a <- {vector(1)}", "y[6] <- 1", "v['e'] <- 8", "y <- x; x[1] <- 99"),
                *(
                    f"m[{index()}, {index()}] <- 0",
                    f"d[{index()}, 'b'] <- -1",
                    "e <- d; e$a <- 0",
                    f"d <- d[{index()}, ]",
                ),
                "for (i in 1:3) x[i + 1] <- x[i] * 2",
            ]
        )

    start = [f"x <- {numbers(4)}", f"y <- {numbers(4)}", "v <- c(a = 1, b = 2, c = 3, d = 4)", "k <- 3"]
    start += ["m <- matrix(1:16, 4)", f"d <- data.frame(a = {numbers(4)}, b = 4:1)"]
    shown = pick(["d", "m", f"d[{index()}, ]", f"m[{index()}, {index()}]", "d[, -2]", "m * x", "v", "m %*% x"])
    return "\n".join([*start, change(), change(), vector(1), vector(2), shown])


def record(count=250):
    programs = [program(seed) for seed in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.json").write_text(json.dumps(programs))
        Path(folder, "record.R").write_text(_RECORDER)
        printed = subprocess.check_output([os.environ["RSCRIPT"], "record.R", "in.json"], cwd=folder)
    # Those on which R stops or warns are left out.
    pairs = {seed: text for seed, text in enumerate(json.loads(printed)) if text is not None}
    RECORDED.write_text(json.dumps(pairs, indent=0) + "\n")


if __name__ == "__main__":
    record()
