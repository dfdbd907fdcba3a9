"""Check pyreg against what real R printed and computed for the same lines.

usage: python -m tests.conformance.runner [-v] [-k WORD] [FILE.cases ...]    compare (needs pyreg, not R)
       python -m tests.conformance.runner --record [FILE.cases ...]          write FILE.expected from R

With no file, all of tests/conformance/cases is taken. R is $RSCRIPT, else Rscript on PATH.

A .cases file is pyreg code cut into cases by `## name` lines; the lines above the first case run
before each. All that a case prints must equal R's text. `value(x)` must equal R's numbers and labels.
Where the naming rules do not give a statement's R spelling, end it with `# R: code`; `# R:` alone skips it in R.
"""

import argparse
import ast
import contextlib
import difflib
import io
import json
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

CASES = Path(__file__).with_name("cases")
UNDERSCORED_IN_R = {"naive_bayes", "ref_grid"}
HOLDS_R_CODE = {"subset", "weights", "offset"}
OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.USub: "-",
    ast.Gt: ">",
    ast.Lt: "<",
    ast.Eq: "==",
}


def read_cases(path):
    preamble, *parts = re.split(r"^## (.+)\n", path.read_text(encoding="utf-8"), flags=re.M)
    return {name: preamble + code for name, code in zip(parts[::2], parts[1::2], strict=True)}


def r_name(name):
    return name if name in UNDERSCORED_IN_R else name.rstrip("_").replace("_", ".")


def to_r(node, as_code=False):
    """Spell a line of pyreg code in R, by the naming rules of interface.md read backwards."""
    match node:
        case ast.Expr(inner):
            return f"invisible({to_r(inner)})"
        case ast.Assign([ast.Subscript(frame, key)], right):
            return f"{to_r(frame)}[[{to_r(key)}]] <- {to_r(right)}"
        case ast.Assign([left], right):
            return f"{to_r(left)} <- {to_r(right)}"
        case ast.Call(ast.Name(name), args, keywords):
            parts = [to_r(a, name == "subset" and i == 1) for i, a in enumerate(args)]
            spell = str if name == "data_frame" else r_name
            parts += [f"{spell(k.arg)} = {to_r(k.value, k.arg in HOLDS_R_CODE)}" for k in keywords]
            return f"{'load.data' if name == 'data' else r_name(name)}({', '.join(parts)})"
        case ast.Attribute(owner, name):
            return f"{to_r(owner)}${r_name(name)}"
        case ast.Subscript(owner, key):
            return f"column({to_r(owner)}, {to_r(key)})"
        case ast.List(items):
            return f"c({', '.join(map(to_r, items))})"
        case ast.Dict(keys, items):
            return "list(" + ", ".join(f"{to_r(k)} = {to_r(v)}" for k, v in zip(keys, items, strict=True)) + ")"
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return f"({to_r(left)} {OPERATORS[type(op)]} {to_r(right)})"
        case ast.UnaryOp(op, operand):
            return f"({OPERATORS[type(op)]}{to_r(operand)})"
        case ast.Name(name):
            return name
        case ast.Constant(str(text)):
            return text if as_code or "~" in text else json.dumps(text, ensure_ascii=False)
        case ast.Constant(constant):
            return {"True": "TRUE", "False": "FALSE", "None": "NA"}.get(repr(constant), repr(constant))
    raise SyntaxError(f"no R spelling for: {ast.unparse(node)}")


def script_in_r(code):
    lines, statements = code.splitlines(), []
    for statement in ast.parse(code).body:
        _, marked, spelling = lines[statement.end_lineno - 1].partition("# R:")
        statements.append(spelling.strip() if marked else to_r(statement))
    return "\n".join(filter(None, statements))


def ask_r(scripts, answers_path):
    command = [os.environ.get("RSCRIPT", "Rscript"), Path(__file__).with_name("record.R"), answers_path]
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    return subprocess.run(command, input=json.dumps(scripts), text=True, env=environment).returncode


def record(path):
    return ask_r({name: script_in_r(code) for name, code in read_cases(path).items()}, path.with_suffix(".expected"))


def comparable(text):
    """Drop what echoes the caller's own source text, and space at line ends."""
    text = re.sub(r"^Call:(?: *\n)?.*\n(?: {4}.*\n)*", "Call:\n", text, flags=re.M)
    text = re.sub(r"^data: .*\n", "data:\n", text, flags=re.M)
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def value_fault(ours, theirs, tolerance):
    import numpy as np
    import pandas as pd

    wanted = np.array([None if number == "NA" else number for number in theirs["numbers"]], dtype=float)
    got = np.asarray(ours, dtype=float).ravel(order="F")
    if got.shape != wanted.shape:
        return f"{got.size} numbers, R has {wanted.size}"
    typical = np.median(np.abs(wanted[np.isfinite(wanted)])) if np.isfinite(wanted).any() else 0
    close = np.isclose(got, wanted, rtol=tolerance, atol=tolerance * typical * 1e-2 + 1e-13, equal_nan=True)
    if not close.all():
        first = close.argmin()
        return f"{(~close).sum()} of {got.size} differ; at {first}: {got[first]!r}, R has {wanted[first]!r}"
    if not isinstance(ours, pd.Series | pd.DataFrame):
        return "unlabelled, R has labels" if got.size > 1 and theirs["rows"] else None
    for side, labels in (("rows", ours.index), ("columns", getattr(ours, "columns", None))):
        if theirs[side] and labels is not None and list(map(str, labels)) != theirs[side]:
            return f"{side} {list(labels)[:12]}, R has {theirs[side][:12]}"
    return None


def faults(code, expected):
    values, printed = [], io.StringIO()
    scope = {"value": lambda x, tol=1e-6: values.append((x, tol))}
    try:
        with contextlib.redirect_stdout(printed), warnings.catch_warnings(action="ignore"):
            exec("from pyreg import *\n" + code, scope)
        found = [
            f"value {i + 1}: {fault}"
            for i, ((ours, tol), theirs) in enumerate(zip(values, expected["values"], strict=True))
            if (fault := value_fault(ours, theirs, tol))
        ]
    except Exception as error:
        return [f"{type(error).__name__}: {error}"]
    texts = comparable("\n".join(expected["text"]) + "\n"), comparable(printed.getvalue())
    diff = list(difflib.unified_diff(*texts, "R", "pyreg", lineterm="", n=1))
    return found + (["text differs\n" + "\n".join(diff)] if diff else [])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(CASES.glob("*.cases")))
    parser.add_argument("--record", action="store_true")
    parser.add_argument("-k", default="", metavar="WORD", help="only cases with WORD in their name")
    parser.add_argument("-v", action="store_true", help="show each difference in full")
    args = parser.parse_args()
    if args.record:
        return max(map(record, args.files))
    passed = failed = 0
    for path in args.files:
        expected = json.loads(path.with_suffix(".expected").read_text(encoding="utf-8"))
        for name, code in read_cases(path).items():
            if args.k in name:
                found = faults(code, expected[name])
                passed, failed = passed + (not found), failed + bool(found)
                for fault in found:
                    print(f"{path.stem} / {name}: {fault if args.v else fault.splitlines()[0][:200]}")
    print(f"{passed} passed, {failed} failed")
    return failed > 0 or passed == 0


if __name__ == "__main__":
    sys.exit(main())
