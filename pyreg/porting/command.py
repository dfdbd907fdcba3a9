"""Port an R script, R Markdown, Quarto or a console transcript to a Python script or notebook."""

import argparse
import sys
from pathlib import Path

from pyreg.base.errors import ArgumentError
from pyreg.porting.porter import Porter
from pyreg.porting.reading.documents import MAX_CHARACTERS


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m pyreg port", description=__doc__)
    parser.add_argument("source", nargs="?", default="-", help="a .R, .Rmd or .qmd file; by default, standard input")
    parser.add_argument("-o", "--output", help="a .py or .ipynb file; by default, standard output")
    args = parser.parse_args(arguments)
    ported = Porter().port(_read(args.source), Path(args.source).suffix.lower() in (".rmd", ".qmd"))
    if args.output in (None, "-"):
        sys.stdout.buffer.write(ported.code.encode())
        sys.stdout.flush()
    else:
        ported.save(args.output)
    print(ported.report, file=sys.stderr)


def _read(source: str) -> str:
    most = 4 * MAX_CHARACTERS + 4  # enough bytes to be over the limit, however they decode
    try:
        with open(sys.stdin.fileno() if source == "-" else source, "rb", closefd=source != "-") as file:
            raw = file.read(most)
    except OSError as error:
        raise ArgumentError(f"cannot read {source}: {error.strerror}") from None
    try:
        return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")
