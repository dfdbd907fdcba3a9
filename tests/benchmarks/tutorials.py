"""Time whole R scripts beside their ports, each in a new process: python -m tests.benchmarks.tutorials FOLDER

FOLDER holds the scripts, and `data`, which serves as PYREG_CACHE. A statement that is not ported, or that fails on
either side, is left out of both. With plots, both sides draw them into one PDF file. R is $RSCRIPT.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pyreg import port
from pyreg.porting.reading.statements import read_statements

DRAWS = re.compile(
    r"\b(\w*[pP]lots?\w*|plot\.\w+|par|layout|pairs|hist|abline|lines|points|text|mtext|legend|title|axis|box|grid|curve|rug"
    r"|segments|arrows|polygon|matlines|qqnorm|qqline|contour|image|persp|boxcox|stripchart|dotchart|geom_\w+|theme\w*"
    r"|pdf|png|dev\.off)\("
)
MARK = "@@statement"
PYTHON_TRIAL = f"""
import re
head, *parts = re.split(r'^cat\\("{MARK}"\\)$', open("trial.py", encoding="utf-8").read(), flags=re.M)
scope, failed = {{}}, []
exec(head, scope)
for place, part in enumerate(parts):
    try:
        exec(part, scope)
    except Exception:
        failed.append(place)
    failed += [place] * ("# NOT PORTED" in part)
open("failed", "w").write(" ".join(map(str, failed)))
"""
R_TRIAL = """local({
  works <- vapply(parse("trial.R"), function(x) !inherits(try(capture.output(eval(x, globalenv()))), "try-error"), NA)
  cat(which(!works) - 1, file = "failed")
})"""


def seconds(command, folder):
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def runnable(statements, folder, rscript):
    """Without those that fail, until none does."""
    while True:
        (folder / "trial.R").write_text("\n".join(statements), "utf-8")
        port("\n".join(f'cat("{MARK}")\n{text}' for text in statements)).save(folder / "trial.py")
        failed = set()
        for command in ([sys.executable, "-c", PYTHON_TRIAL], [rscript, "-e", R_TRIAL]):
            seconds(command, folder)
            failed |= set(map(int, (folder / "failed").read_text().split()))
        if not failed:
            return statements
        statements = [text for place, text in enumerate(statements) if place not in failed]


def race(statements, folder, rscript, repeats):
    text = "\n".join(statements)
    (folder / "script.R").write_text(text, "utf-8")
    port(text).save(folder / "script.py")
    commands = [sys.executable, "script.py"], [rscript, "script.R"]
    return [min(seconds(command, folder) for _ in range(repeats)) for command in commands]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-k", default="", metavar="WORD", help="only scripts with WORD in their name")
    parser.add_argument("--repeats", type=int, default=2, help="the fastest run counts")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave what was timed")
    args = parser.parse_args()
    os.environ.update(PYREG_CACHE=str(args.folder.resolve() / "data"), MPLBACKEND="Agg")
    rscript, totals = os.environ.get("RSCRIPT", "Rscript"), [0.0] * 4
    print("| Script | Statements timed | Without plots: pyreg, s | R, s | With plots: pyreg, s | R, s |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(path for path in args.folder.glob("*.R") if args.k in path.stem):
            script = read_statements(path.read_text("utf-8"))
            given = [script.text[slice(*script.span(node))] for node in script.statements]
            bare, drawn = (Path(args.keep or scratch, path.stem, kind) for kind in ("bare", "drawn"))
            for folder in (bare, drawn):
                folder.mkdir(parents=True, exist_ok=True)
            kept = runnable(given, drawn, rscript)
            if not kept:
                continue
            without = runnable([text for text in kept if not DRAWS.search(text)], bare, rscript)
            times = race(without, bare, rscript, args.repeats)
            times += race(['pdf("plots.pdf")', *kept, "graphics.off()"], drawn, rscript, args.repeats)
            totals = [total + each for total, each in zip(totals, times, strict=True)]
            print(
                f"| {path.stem} | {len(kept)} of {len(given)} | {' | '.join(f'{x:.2f}' for x in times)} |", flush=True
            )
    print(f"| All | | {' | '.join(f'{x:.1f}' for x in totals)} |")


if __name__ == "__main__":
    main()
