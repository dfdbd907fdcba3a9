"""Any text gives a result or a pyreg error, and what parses is written back to the same tree."""

import contextlib
import pickle
import random
import warnings

import pytest

from pyreg.base.errors import LimitError, PyregError, PyregWarning
from pyreg.language.builtin import BUILTINS
from pyreg.language.deparse import deparse, deparse_lines
from pyreg.language.evaluate import is_rowwise
from pyreg.language.objects import LABELS, SIZES
from pyreg.language.parse import parse
from pyreg.language.terms import as_formula, expand_terms, update_formula
from pyreg.values.convert import is_missing, length, to_python
from tests.language.support import FRAME, evaluated

LEAVES = [*FRAME, *FRAME, "d", "0", "1", "2", "3", "-1", "0.5", "1e12", "1e308", "NA", "Inf", "NULL", "TRUE", "FALSE"]
LEAVES += ["'b'", "''", "'2020-02-01'", "1:3", "c()", "x[0]", "s[0]", "f[0]", "cbind(x, z)", "NA_character_", "sum"]
OPERATORS = ["+", "-", "*", "/", "^", ":", "%in%", "%%", "%/%", "%*%", "==", "<", "&", "|", "&&"]
FUNCTIONS = [name for name in (*BUILTINS, *SIZES, *LABELS) if name[0].isalpha()]
PIECES = [
    *LEAVES,
    *OPERATORS,
    *"()[],~.=!$ \n\"'`\\#%{}“”−\u00a0é²ˆ\0\u0301_",
    "[[",
    "::",
    "log(",
    "I(",
    "0x",
    "L",
    "if",
]


def random_call(rng, depth):
    name = rng.choice(FUNCTIONS)
    args = [random_expression(rng, depth - 1) for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 2, 3]))]
    if name in BUILTINS and rng.random() < 0.4:
        code = BUILTINS[name].function.__code__
        parameter = rng.choice(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        args.append(f"{parameter} = {rng.choice(LEAVES)}")
    return f"{name}({', '.join(args)})"


def random_expression(rng, depth):
    if depth <= 0 or rng.random() < 0.15:
        return rng.choice(LEAVES)
    if rng.random() < 0.65:
        return random_call(rng, depth)
    shape = rng.choice(
        [f"({{}} {rng.choice(OPERATORS)} {{}})"] * 6 + ["-{}", "!{}", "{}[{}]", "{}[{}, {}]", "{}[[{}]]"]
    )
    return shape.format(*(random_expression(rng, depth - 1) for _ in range(3)))


def check_expression(text):
    """Whether `text` has a value. Any exception or warning that is not pyreg's is raised."""
    with warnings.catch_warnings(), contextlib.suppress(PyregError):
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", PyregWarning)
        is_rowwise(parse(text))
        learned = {}
        value = evaluated(text, keep=learned)
        assert len(is_missing(value)) == length(value) == len(to_python(value))
        for rows in (FRAME.tail(1), FRAME.head(0)):
            with contextlib.suppress(PyregError):
                evaluated(text, rows, pickle.loads(pickle.dumps(learned)))
        return True
    return False


def check_text(text):
    """Whether `text` parses."""
    try:
        node = parse(text)
    except PyregError:
        return False
    assert parse(deparse(node)) == node == parse("\n".join(deparse_lines(node, 20)))
    check_expression(text)
    with warnings.catch_warnings(action="ignore", category=PyregWarning), contextlib.suppress(PyregError):
        repr(expand_terms(as_formula("x ~ " + text), list(FRAME)).formula())
        repr(update_formula("x ~ z + k", ". ~ " + text))
    return True


def test_random_calls_give_a_value_or_a_pyreg_error():
    rng = random.Random(1)
    assert sum(check_expression(random_expression(rng, rng.choice([1, 1, 2, 3]))) for _ in range(2500)) > 500


def test_random_text_round_trips_or_gives_a_pyreg_error():
    rng = random.Random(2)
    assert sum(check_text("".join(rng.choices(PIECES, k=rng.randint(0, 7)))) for _ in range(6000)) > 500
    assert sum(check_text(random_expression(rng, 4)) for _ in range(300)) > 250


@pytest.mark.parametrize(
    "text",
    [
        "1:1e12",
        "rep(1, 1e12)",
        "rep(x, each = 1e12)",
        "rep(1, length.out = 1e12)",
        "seq(0, 1, by = 1e-12)",
        "seq_len(1e12)",
        "gl(1e6, 1e6)",
        "matrix(0, 1e6, 1e6)",
        "poly(x, 1e9)",
        "poly(x, 1e9, raw = TRUE)",
        "bs(x, df = 1e9)",
        "ns(x, 1e9)",
        "cut(x, 1e9)",
        "contr.sum(1e6)",
        "interaction(1:2000, 1:2000)",
        "(" * 5000 + "x" + ")" * 5000,
        "-" * 5000 + "x",
        "x" + "[1]" * 5000,
        "x" + "+x-x" * 5000,
    ],
    ids=lambda text: text[:30],
)
def test_huge_results_and_deep_nesting_are_refused(text):
    with pytest.raises(LimitError):
        evaluated(text)


def test_the_deepest_nesting_allowed_works():
    text = "abs(" * 60 + "x" + ")" * 60
    node = parse(text)
    assert pickle.loads(pickle.dumps(node)) == node and deparse(node) == text and is_rowwise(node)
    assert evaluated(text).tolist() == FRAME["x"].tolist()
