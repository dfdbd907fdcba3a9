"""Race pyreg against R and its peers: python -m tests.benchmarks [GROUP ...] [-k WORD] [--smoke]

A group is a file in tests/benchmarks/jobs. R is $RSCRIPT, else Rscript on PATH.
"""

import argparse
import importlib
import pkgutil
import sys

from tests.benchmarks import harness, jobs


def milliseconds(timing):
    return f"{timing.seconds * 1e3:,.{2 if timing.seconds < 0.01 else 1 if timing.seconds < 0.1 else 0}f}"


def main():
    groups = [module.name for module in pkgutil.iter_modules(jobs.__path__)]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", default=groups, help=", ".join(groups))
    parser.add_argument("-k", default="", metavar="WORD", help="only jobs with WORD in their name")
    parser.add_argument("--smoke", action="store_true", help="run each job once on few rows, to see that it works")
    args = parser.parse_args()
    print("| Job | Rows | pyreg, ms | Others, ms | Ratio | Target |\n|---|--:|--:|---|--:|--:|")
    wrong = 0
    for group in args.groups:
        for job in importlib.import_module(f"{jobs.__name__}.{group}").JOBS:
            targets = {min(*job.targets, 2000): 0} if args.smoke else job.targets
            for rows, target in targets.items() if args.k in job.name else ():
                timings = harness.run(job, rows, 0 if args.smoke else harness.SECONDS_PER_CONTESTANT)
                differing = harness.disagreements(job, timings)
                ours = timings.pop("pyreg")
                others = sorted(timings.items(), key=lambda item: item[1].seconds)
                ratio = others[0][1].seconds / ours.seconds
                listed = "; ".join(f"{name} {milliseconds(timing)}" for name, timing in others)
                verdict = f"{target:g}x" + (", missed" if ratio < target else "")
                verdict += f", answer differs from {', '.join(differing)}" if differing else ""
                print(
                    f"| {job.name} | {rows:,} | {milliseconds(ours)} | {listed} | {ratio:.1f}x | {verdict} |",
                    flush=True,
                )
                wrong += bool(differing)
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main())
