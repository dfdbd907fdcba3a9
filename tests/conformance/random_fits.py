"""Compare random formulas on random frames with live R.

usage: python -m tests.conformance.random_fits [COUNT] [--seed N] [-v] [--sample FILE.cases]

Each fit's call, coefficients, summary text and predictions must agree, or both must refuse it. Disagreements are
counted by kind. `--sample` writes the fits on which R gave an answer and pyreg had no doubt, as cases to record.
"""

import argparse
import collections
import contextlib
import io
import json
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import pyreg
from tests.conformance.runner import ask_r, faults, script_in_r

NUMERIC = [
    *["x", "z", "n"] * 4,
    *("log(z)", "sqrt(n)", "I(x^2)", "I(x * z)", "I(2 * x)", "exp(z/10)", "abs(x)", "scale(z)", "pmax(x, 0)"),
    *("poly(n, 2)", "poly(x, 2, raw = TRUE)", "ns(n, 2)", "bs(z, degree = 2)", "ifelse(b, x, 1)", "as.numeric(f)"),
]
FACTORS = [
    *["f", "g", "o", "b"] * 3,
    "factor(k)",
    "I(x > 0)",
    "cut(z, c(0, 2, 5, Inf))",
    "C(f, sum)",
    "interaction(b, g)",
]
FAMILIES = {
    "lm": ["y", "y", "y", "log(p)", "I(y * 1000)", "y/1000", "count"],
    "gaussian": ["y"],
    'gaussian(link="log")': ["p"],
    "binomial": ["event", "answer", "cbind(count, k)", "I(y > 1)"],
    'binomial(link="probit")': ["event", "cbind(count, k)"],
    'binomial(link="cloglog")': ["event", "cbind(count, k)"],
    'binomial(link="cauchit")': ["cbind(count, k)"],
    "poisson": ["count"],
    'poisson(link="sqrt")': ["I(count + 1)"],
    "quasipoisson": ["count", "p"],
    "quasibinomial": ["cbind(count, k)", "p/(1 + p)"],
    "Gamma": ["p"],
    'Gamma(link="log")': ["p"],
    'Gamma(link="identity")': ["p"],
    "inverse_gaussian()": ["p"],
    'inverse_gaussian(link="log")': ["p"],
    'quasi(link="log", variance="mu^2")': ["p"],
    'quasi(link="sqrt", variance="mu")': ["p"],
}
R_REFUSED = "R refused"


def random_frame(rng, with_gaps):
    rows = int(rng.choice([12, 25, 40, 60, 90]))
    x, noise = rng.normal(0, 1, rows), rng.normal(0, 1, rows)
    columns = {
        "x": (x * rng.choice([1, 1, 30, 0.01])).round(5),
        "z": rng.gamma(3, 1.2, rows).round(3) + 0.125,
        "n": rng.integers(1, 200, rows),
        "k": rng.integers(1, 4, rows),
        "f": rng.choice(["lo", "mid", "Hi", "top 1"], rows, p=[0.4, 0.3, 0.2, 0.1]),
        "g": rng.choice(["u", "V"], rows),
        "o": rng.choice(["a", "b", "c"], rows),
        "b": rng.random(rows) < 0.5,
        "w": rng.choice([1, 2, 3, 5], rows) * (rng.random(rows) > rng.choice([0, 0, 0.1])),
        "y": (1 + x + noise).round(9),
        "p": np.exp(1 + 0.2 * x + 0.25 * noise).round(9),
        "count": rng.poisson(np.exp(1.2 + 0.3 * x)),
        "event": (0.5 * x + rng.logistic(size=rows) > 0).astype(int),
        "answer": rng.choice(["no", "yes"], rows),
    }
    lists = {name: column.tolist() for name, column in columns.items()}
    for name in rng.choice(["x", "f", "b", "y", "g", "w"], 2) if with_gaps else ():
        for row in rng.integers(0, rows, 2):
            lists[name][row] = None
    return lists


def random_terms(rng, depth):
    if depth == 0 or rng.random() < 0.25:
        return str(rng.choice(NUMERIC if rng.random() < 0.5 else FACTORS))
    left, right = random_terms(rng, depth - 1), random_terms(rng, depth - 1)
    shape = rng.choice(["{} + {}"] * 8 + ["({}) * {}", "{}:{}", "({})/{}", "({} + {})^2", "{} %in% {}", "{} - {}"])
    return left if left == right else shape.format(left, right)


def random_case(seed):
    rng = np.random.default_rng(seed)
    with_gaps = rng.random() < 0.4
    family = "lm" if rng.random() < 0.4 else str(rng.choice(list(FAMILIES)))
    formula = f"{rng.choice(FAMILIES[family])} ~ {random_terms(rng, 2)}"
    formula += str(rng.choice([""] * 8 + [" - 1", " + offset(z/100)"]))
    options = ['weights="w"', 'subset="n > 30"', 'offset="k/100"', 'na_action="na.exclude"']
    arguments = [repr(formula), *([] if family == "lm" else [family]), "d"]
    arguments += [option for option in options if rng.random() < 0.2]
    lines = [
        f"d = data_frame({', '.join(f'{name}={values}' for name, values in random_frame(rng, with_gaps).items())})",
        'd["f"] = factor(d["f"], levels=["mid", "lo", "unused", "Hi", "top 1"])',
        'd["answer"] = factor(d["answer"])',
        'd["o"] = factor(d["o"], ordered=True)',
        f"fit = {'lm' if family == 'lm' else 'glm'}({', '.join(arguments)})",
        "value(coef(fit))",
        "print(summary(fit))",
        'value(predict(fit, type="response"))',
        'value(predict(fit, head(subset(d, "n > 30"), 4), se_fit=True).se_fit)',
    ]
    if family == "lm":
        lines.append("print(fit.call)")
    # Where margins are missing, R's add1 can lose one of the model's own terms; see the manual's departures.
    has_margins = not any(operator in formula.partition("~")[2] for operator in (":", ")/", "%in%", " - "))
    if has_margins and not with_gaps and "quasi" not in family and rng.random() < 0.4:
        lines.append('print(step(fit, "~ . + x * g + z + o", direction="both").anova)')
    return "\n".join(lines) + "\n"


def doubts(code):
    """The reason, if there is one, why R's answer is rounding noise or a documented departure."""
    scope = {"value": lambda *args: None}
    with warnings.catch_warnings(record=True) as caught, contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("always")
        with contextlib.suppress(pyreg.PyregError):
            exec("from pyreg import *\n" + code, scope)
    fit, kinds = scope.get("fit"), {warning.category for warning in caught}
    if fit is None:
        return None
    if pyreg.SeparationWarning in kinds:
        return "separation"
    if not fit.df_residual or fit.deviance < 1e-12:
        return "exact fit"
    if pyreg.ConvergenceWarning in kinds or getattr(getattr(fit, "estimate", None), "restarted", False):
        return "R's iterations fail"
    if (np.abs(fit.summary().coefficients.iloc[:, 2]) < 1e-7).any():
        return "an estimate is exactly zero"
    if "step(" in code and (fit.source.outcome.weights is not None and not fit.source.outcome.weights.all()):
        return "R's step counts rows of weight zero"
    if "step(" in code and "scale(z)" in code:
        return "z and scale(z) tie in step"
    if "step(" in code and fit.AIC() == np.inf:
        return "step refuses an infinite AIC"
    if "step(" in code and fit.rank < len(fit.coef):
        return "step drops an aliased term, for a change of exactly zero"
    if fit.df_residual <= 5 and (np.abs(fit.residuals) < 1e-10).any():
        return "a printed residual is exactly zero"
    return None


def classify(code, expected):
    if R_REFUSED in expected["text"]:
        try:
            with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
                exec("from pyreg import *\n" + code, {"value": lambda *args: None})
        except pyreg.PyregError:
            return "both refuse", []
        return "only R refuses", expected["text"][-1:]
    found = faults(code, expected)
    return (doubts(code) or "DISAGREE", found) if found else ("agree", [])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("count", nargs="?", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sample", type=Path)
    parser.add_argument("-v", action="store_true", help="show every kind of disagreement, not only the unexplained")
    args = parser.parse_args()
    cases = {f"seed {seed}": random_case(seed) for seed in range(args.seed, args.seed + args.count)}
    refusal = f'error = function(e) cat("\\n{R_REFUSED}\\n", gsub("\\n", " ", conditionMessage(e)), sep = "")'
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answers.json")
        ask_r({name: f"tryCatch({{{script_in_r(code)}}}, {refusal})" for name, code in cases.items()}, path)
        answers = json.loads(path.read_text(encoding="utf-8"))
    kinds, sample = collections.Counter(), []
    for name, code in cases.items():
        kind, found = classify(code, answers[name])
        kinds[kind] += 1
        if kind == "DISAGREE" or (found and args.v):
            print(f"{name}: {kind}: {code.splitlines()[4]}\n" + "\n".join(found)[:1500])
        if args.sample and kind == "agree" and not doubts(code):
            sample.append(f"## {name}\n{code}")
    if args.sample:
        args.sample.write_text("".join(sample), encoding="utf-8")
    print(dict(kinds.most_common()))
    return kinds["DISAGREE"] > 0


if __name__ == "__main__":
    sys.exit(main())
