"""Write random formatting cases, for the conformance runner to record from R and compare.

usage: python -m tests.report.random_cases COUNT SEED > FILE.cases

tests/conformance/cases/formatting.cases is COUNT 14, SEED 1. Use thousands after a change to pyreg/report.
"""

import json
import math
import random
import sys

PREAMBLE = r"""# Written by tests/report/random_cases.py. Lines end in a bar, so that trailing spaces count.
from math import inf, nan  # R:
from pyreg.report.coefficients import *  # R:
from pyreg.report.layout import *  # R:
from pyreg.report.numbers import *  # R:
from pandas import DataFrame  # R:
show = lambda lines: print("|\n".join(lines) + "|")  # R: show <- function(x) writeLines(paste0(x, "|"))
exact = lambda x: [f"{x + 0.0:.17g}"]  # R: exact <- function(x) sprintf("%.17g", x + 0)
pass  # R: shown <- function(x) show(capture.output(x))"""
ANOVA_COLUMNS = (
    "Df,Sum Sq,Mean Sq,F value,F,Res.Df,RSS,Sum of Sq,AIC,Cp,Chisq,LR Chisq,Deviance,Resid. Df,Resid. Dev,LRT,Rao,"
    "#Df,LogLik,scaled dev.,F values,t value,Df diff,Mean,Sum,Deviance Resid.,npar,Chi Df,Rao score,z test"
)
WORDS = ["a", "wt", "(Intercept)", "factor(cyl)6", "größe", "体重", "e\u0301", "a b", "a\\b", "x\ty", 'q"', "long" * 5]


def spell(x, r):
    """A literal in Python or in R. R reads some decimals a bit off, so it gets those in hexadecimal."""
    if isinstance(x, list):
        return ("c({})" if r else "[{}]").format(",".join(spell(item, r) for item in x))
    if isinstance(x, str):
        return json.dumps(x, ensure_ascii=False)
    if not r:
        return repr(x)
    if x is None or isinstance(x, bool):
        return {None: "NA", True: "TRUE", False: "FALSE"}[x]
    if isinstance(x, float) and not math.isfinite(x):
        return "NA_real_" if x != x else "Inf" if x > 0 else "-Inf"
    return x.hex() if isinstance(x, float) else f"{x}L"


def statement(python, r, /, **values):
    spellings = [{name: spell(x, in_r) for name, x in values.items()} for in_r in (False, True)]
    return f"{python.format(**spellings[0])}  # R: {r.format(**spellings[1])}"


class Draws(random.Random):
    def numbers(self, count, special=0.08):
        centre = self.choice([0, 0, 0, 2, -2, self.randint(-8, 16), self.choice([-300, -101, -99, 99, 101, 290, 0, 0])])
        spread, style = self.choice([0, 1, 2, 6]), self.randrange(5)
        return [self.number(centre + self.randint(-spread, spread), style, special) for _ in range(count)]

    def number(self, power, style, special):
        if self.random() < special:
            return self.choice([0.0, -0.0, math.nan, math.nan, math.nan, math.inf, -math.inf])
        tail = "".join(self.choices("0123456789", k=self.randint(0, 6)))
        tail = [tail, tail + "5", "9" * self.randint(1, 8) + tail, str(self.getrandbits(60))][min(style, 3)]
        return float(f"{self.choice(['', '', '-'])}{self.choice('1123456789999')}.{tail}e{power}")

    def pvalues(self, count):
        edges = [0.0, 1.0, 0.05, 0.1, 0.001, 0.01, 1e-4, 9.9996e-5, math.nan]
        power = self.choice([1, 3, 10, 40])
        return [self.choice(edges) if self.random() < 0.15 else self.random() ** power for _ in range(count)]

    def names(self, count):
        return [self.choice(WORDS if self.random() < 0.4 else WORDS[:4]) + "x" * i for i in range(count)]


def numbers(d):
    x, digits, nsmall = d.numbers(d.randint(1, 5)), d.choice([1, 2, 3, 4, 5, 7, 7, 10]), d.choice([0, 0, 0, 2])
    return statement(
        "show(format_numbers({x},{d},{n}))", "show(format({x},digits={d},nsmall={n}))", x=x, d=digits, n=nsmall
    )


def text(d):
    return statement("show([number_text({x})])", "show(as.character({x}))", x=d.numbers(1)[0])


def significant(d):
    python, r = "show([format_significant({x},{d})])", "show(trimws(formatC({x},digits={d})))"
    return statement(python, r, x=d.numbers(1)[0], d=d.randint(1, 8))


def pvalues(d):
    x = d.pvalues(d.randint(1, 4))
    return statement("show(format_pvalues({x},{d}))", "show(format.pval({x},{d}))", x=x, d=d.randint(1, 7))


def rounding(d):
    python, r = d.choice([("round_to", "round"), ("signif", "signif")])
    x, digits = d.numbers(1, special=0)[0], d.randint(-2, 9)
    return statement(f"show(exact({python}({{x}},{{d}})))", f"show(exact({r}({{x}},{{d}})))", x=x, d=digits)


def zapping(d):
    python, r = "show(format_numbers(zap_small({x},{d}),10))", "show(format(zapsmall({x},{d}),digits=10))"
    return statement(python, r, x=d.numbers(3), d=d.randint(2, 7))


def vectors(d):
    count = d.randint(1, 9)
    python, r = "show(vector_lines({n},format_numbers({x}),{g}))", "shown(print(setNames({x},{n}),print.gap={g}))"
    if d.random() < 0.3:
        python, r, count = (
            "show(vector_lines(None,format_numbers({x}),{g}))",
            "shown(print({x},print.gap={g}))",
            count * 2,
        )
    return statement(python, r, x=d.numbers(count), n=d.names(count), g=d.randint(1, 2))


def matrices(d):
    rows, columns = d.randint(1, 2), d.randint(1, 9)
    return statement(
        "show(numeric_matrix_lines({r},{c},{x},{d},gap={g}))",
        "shown(print(matrix({x},ncol=length({c}),byrow=TRUE,dimnames=list({r},{c})),digits={d},print.gap={g}))",
        x=[d.numbers(columns) for _ in range(rows)],
        r=d.names(rows),
        c=d.names(columns),
        d=d.randint(3, 7),
        g=d.randint(1, 2),
    )


def text_matrices(d):
    rows, columns = d.randint(1, 2), d.randint(1, 12)
    values = {"x": [d.names(rows) for _ in range(columns)], "r": d.names(rows), "c": d.names(columns)}
    values |= {
        "s": d.random() < 0.5,
        "g": d.randint(1, 2),
        "a": d.choice(["", *WORDS[:6]]),
        "b": d.choice(["", *WORDS[:6]]),
    }
    titles, names = d.choice(
        [("", "list({r},{c})"), (",row_title={a},column_title={b}", "setNames(list({r},{c}),c({a},{b}))")]
    )
    return statement(
        "show(matrix_lines({r},{c},{x},right={s},gap={g}" + titles + "))",
        "shown(print(matrix({x},length({r}),dimnames=" + names + "),quote=FALSE,right={s},print.gap={g}))",
        **values,
    )


def frames(d):
    count = d.randint(1, 3)
    return statement(
        "show(frame_lines(DataFrame(dict(x={x},name={s},n={n},flag={f}),index={r}),{d},{k}))",
        "shown(print(data.frame(x={x},name={s},n={n},flag={f},row.names={r}),digits={d},row.names={k}))",
        x=d.numbers(count),
        s=[*d.names(count - 1), d.choice([None, "z"]) if count > 1 else "z"],
        n=[d.choice([1, -20, 100000]) for _ in range(count)],
        f=[d.random() < 0.5 for _ in range(count)],
        r=d.names(count),
        d=d.randint(3, 7),
        k=d.random() < 0.7,
    )


def prose(d):
    words = d.choices(["a", "word", "end.", "why?", "(so.)", "体重", "x" * 30], k=d.randint(0, 25))
    x = "".join(word + d.choice([" "] * 9 + ["  ", "  ", "\n", "\n\n"]) for word in words)
    python, r = "show(wrap_text({x},{w},{i},{e}))", "show(strwrap({x},{w},{i},{e}))"
    return statement(python, r, x=x, w=d.randint(20, 80), i=d.randint(0, 3), e=d.randint(0, 4))


def coefficients(d):
    count = d.randint(1, 3)
    estimates, statistics, p = d.numbers(2 * count), d.numbers(count), d.pvalues(count)
    rows = [[estimates[i], abs(estimates[count + i]), statistics[i], p[i]] for i in range(count)]
    names = ["Estimate", "Std. Error", "t value", "Pr(>|t|)"]
    if not (tested := d.random() < 0.8):
        names, rows = names[:3], [row[:3] for row in rows]
    return statement(
        "show(coefficient_lines({r},{c},{x},digits={d},has_pvalue={p},stars={s},na={a}))",
        "shown(printCoefmat(matrix({x},ncol=length({c}),byrow=TRUE,dimnames=list({r},{c})),{d},{s},na.print={a}))",
        x=rows,
        r=d.names(count),
        c=names,
        d=d.randint(3, 7),
        p=tested,
        s=d.random() < 0.8,
        a=d.choice(["NA", "NA", ""]),
    )


def anovas(d):
    count, names = d.randint(1, 3), d.sample(ANOVA_COLUMNS.split(","), d.randint(1, 4))
    columns = [d.numbers(count) for _ in names]
    if d.random() < 0.6:
        names, columns = [*names, d.choice(["Pr(>F)", "P(>|Chi|)", "p"])], [*columns, d.pvalues(count)]
    return statement(
        "show(anova_lines({r},dict(zip({c},{x})),{d}))",
        "shown(print(structure(data.frame(matrix({x},length({r})),row.names={r}),names={c},"
        'class=c("anova","data.frame")),digits={d}))',
        x=columns,
        r=d.names(count),
        c=names,
        d=d.choice([5, 5, 4, 7]),
    )


KINDS = [numbers, text, significant, pvalues, rounding, zapping, vectors, matrices, text_matrices, frames, prose]
KINDS += [coefficients, anovas]

if __name__ == "__main__":
    count, seed = map(int, sys.argv[1:])
    draws = Draws(seed)
    print(PREAMBLE)
    for kind in KINDS:
        print(f"## {kind.__name__}", *[kind(draws) for _ in range(count)], sep="\n")
