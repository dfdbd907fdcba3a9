"""Print the summary of a linear model, or with --family of a generalised one."""

import argparse
import os
import sys
import warnings

import pyreg
from pyreg.frames.files import read_any


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pyreg", description=__doc__)
    parser.add_argument("formula", help='an R formula, such as "revenue ~ spend + display"')
    parser.add_argument("data", help="the name of a data set, such as marketing, or a CSV, text or R data file")
    parser.add_argument("--family", help='such as binomial, poisson or "Gamma(link=log)"')
    args = parser.parse_args()
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        is_file = os.path.isfile(args.data) or os.sep in args.data or args.data.lower().endswith(_FILE_SUFFIXES)
        frame = read_any(args.data) if is_file else pyreg.data(args.data)
        fit = pyreg.lm(args.formula, frame) if args.family is None else pyreg.glm(args.formula, args.family, frame)
        fit.call = fit.call.changed({"data": args.data, "family": args.family})
        print(fit.summary())
    except pyreg.PyregError as error:
        sys.exit(f"error: {error}")


_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz", ".rds", ".rda", ".rdata", ".xls", ".xlsx")

if __name__ == "__main__":
    main()
