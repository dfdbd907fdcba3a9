"""Print the summary of a linear model, or with --family of a generalised one. To port R code: port --help."""

import argparse
import os
import sys
import warnings

import pyreg
from pyreg.io.files import read_any

_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz", ".rds", ".rda", ".rdata", ".xls", ".xlsx")


def main() -> None:
    try:
        if sys.argv[1:2] == ["port"]:
            from pyreg.porting.command import run

            run(sys.argv[2:])
        else:
            _fit()
    except pyreg.PyregError as error:
        sys.exit(f"error: {error}")


def _fit() -> None:
    parser = argparse.ArgumentParser(prog="python -m pyreg", description=__doc__)
    parser.add_argument("formula", help='an R formula, such as "revenue ~ spend + display"')
    parser.add_argument("data", help="the name of a data set, such as marketing, or a CSV, text or R data file")
    parser.add_argument("--family", help='such as binomial, poisson or "Gamma(link=log)"')
    args = parser.parse_args()
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
    print(_summary(args.formula, args.data, args.family))


def _summary(formula: str, source: str, family: str | None) -> str:
    if "~" in source and "~" not in formula:
        raise pyreg.ArgumentError(f'the formula comes first, as in: python -m pyreg "{source}" {formula}')
    is_file = os.path.isfile(source) or os.sep in source or source.lower().endswith(_FILE_SUFFIXES)
    frame = read_any(source) if is_file else pyreg.data(source)
    fit = pyreg.lm(formula, frame) if family is None else pyreg.glm(formula, family, frame)
    fit.call = fit.call.changed({"data": source, "family": family})
    return str(fit.summary())


if __name__ == "__main__":
    main()
