"""What R's recordings cannot show: new rows, partitions, Python's habits, and the caller's functions."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from pyreg.base.errors import DataError, DataWarning, FormulaError
from pyreg.language.environment import Environment, MemorySample, UnknownVariable
from pyreg.language.evaluate import evaluate, evaluate_argument, is_rowwise
from pyreg.language.functions.vectors import concatenate
from pyreg.language.parse import parse
from pyreg.values.convert import as_numbers, strings_of, take
from pyreg.values.kinds import Factor, Matrix, Text
from tests.language.support import FRAME, evaluated

TIMED = FRAME.assign(
    when=FRAME["t"] + pd.to_timedelta([0, 0, 0, 6, 0, 12, 0, 0], unit="h"),
    zoned=FRAME["t"].dt.tz_localize("America/New_York"),
)
LEARNERS = [
    "(x - mean(x))/sd(x)",
    "z - median(z, na.rm = TRUE) + IQR(x) - mean(x, 0.2)",
    "(x - min(x))/diff(range(x)) * weighted.mean(x, k)",
    "scale(z)^2",
    "scale(cbind(x, k))",
    "poly(scale(x), 3)",
    "poly(x, k, degree = 2)",
    "bs(z, df = 5)",
    "ns(x, 3, Boundary.knots = c(1, 8))",
    "ns(x, knots = quantile(x, 1:2/3))[, 1:2]",
    "cut(x, 3)",
    "as.numeric(cut(x, quantile(x), include.lowest = TRUE))",
    "as.numeric(factor(k))",
    "as.numeric(factor(s, levels = unique(s)))",
    "as.numeric(droplevels(f))",
    "as.numeric(interaction(s, k, drop = TRUE))",
    "factor(k, labels = c('a', 'b', 'c'))",
    "factor(s, exclude = NULL)",
    "relevel(s, 'c')",
    "C(k, sum)",
    "o > 'l'",
    "as.numeric(factor(t))",
    "when",
    "when > '2020-02-01'",
    "when - t",
    "zoned",
]


def assert_same(ours, wanted):
    assert type(ours) is type(wanted)
    if isinstance(ours, Factor | Text):
        assert strings_of(ours) == strings_of(wanted) and ours.levels == wanted.levels
    else:
        numbers = [value.values if isinstance(value, Matrix) else as_numbers(value, "") for value in (ours, wanted)]
        np.testing.assert_allclose(*numbers, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("text", [*LEARNERS, "x/length(x)", "as.numeric(reorder(f, x))"])
def test_one_new_row_gets_the_value_of_the_fit(text):
    learned = {}
    fitted = evaluated(text, TIMED, keep=learned)
    learned = pickle.loads(pickle.dumps(learned))
    for row in range(len(TIMED)):
        # As a user would type it: factors arrive as text.
        new = TIMED.iloc[[row]].astype({"f": object, "o": object})
        assert_same(evaluated(text, new, learned), take(fitted, [row]))


class Partitioned(Environment):
    """Evaluates on the first partition and learns from all."""

    def __init__(self, parts):
        super().__init__(parts[0].__getitem__)
        self.parts = parts

    def sample(self, nodes, values):
        frozen = [Environment(part.__getitem__, self.learned, frozen=True) for part in self.parts]
        parts = [[evaluate_argument(node, env) for node in nodes] for env in frozen]
        return SimpleNamespace(
            map=lambda function: [function(*part) for part in parts],
            quantiles=lambda probs: MemorySample((concatenate([part[0] for part in parts]),)).quantiles(probs),
        )


@pytest.mark.parametrize("text", LEARNERS)
def test_partitions_learn_what_the_whole_does(text):
    assert is_rowwise(parse(text))
    env = Partitioned([TIMED.iloc[:1], TIMED.iloc[1:1], TIMED.iloc[1:5], TIMED.iloc[5:]])
    evaluate(parse(text), env)
    assert_same(evaluated(text, TIMED, env.learned), evaluated(text, TIMED))


@pytest.mark.parametrize(
    "text", ["x[-1]", "log(cumsum(x))", "rank(x)", "mine(x)", "1:8", "factor(rep(1:2, 4))", "c(NA, x)", "x %in% k"]
)
def test_what_needs_whole_columns(text):
    assert not is_rowwise(parse(text))


def test_names_that_are_not_columns_are_constants():
    assert is_rowwise(parse("cut(x, c(low, high))"), columns=["x"])
    assert not is_rowwise(parse("cut(x, c(low, high))"))


def test_lengths_that_count_rows_follow_the_new_rows():
    learned = {}
    evaluated("x[length(x)] + 1:length(x)", keep=learned)
    assert evaluated("x[length(x)] + 1:length(x)", FRAME.head(2), learned).tolist() == [3, 4]


def test_a_new_level_has_no_number():
    learned = {}
    evaluated("as.numeric(factor(k))", keep=learned)
    with pytest.raises(DataError, match="the fit saw no '7'"):
        evaluated("as.numeric(factor(k))", FRAME.assign(k=7), learned)


def test_dates_may_be_text_in_new_rows():
    learned = {}
    fitted = evaluated("t", keep=learned)
    assert evaluated("t", FRAME.assign(t="2020-01-30"), learned)[0] == fitted[0]


def test_zoned_times_read_as_their_own_clock():
    frame = pd.DataFrame({"t": pd.to_datetime(["2020-01-01 23:30", "2020-07-02 01:00"]).tz_localize("Asia/Tokyo")})
    assert strings_of(evaluated("format(t, '%d %H')", frame)) == ["01 23", "02 01"]
    assert strings_of(evaluated("as.character(as.Date(t))", frame)) == ["2020-01-01", "2020-07-02"]
    assert evaluated("t > '2020-01-01 23:00'", frame).codes.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("np.log(x) + np.power(x, 2) * np.pi", "log(x) + x^2 * pi"),
        ("np.where(z > 0, np.maximum(x, 3), math.ceil(x))", "ifelse(z > 0, pmax(x, 3), ceiling(x))"),
        ("np.square(np.cbrt(x))", "x^(2/3)"),
        ("np.std(x)", "sd(x) * sqrt(7/8)"),
        ("poly(x, 2, raw=True)", "poly(x, 2, raw = TRUE)"),
        ("as_factor(mean(z, na_rm=True) > x)", "as.factor(mean(z, na.rm = T) > x)"),
        ("C(k)", "factor(k)"),
    ],
)
def test_python_habits(python, r):
    assert_same(evaluated(python), evaluated(r))


def test_the_callers_functions_get_copies_and_may_hide_rs():
    def shift(x, by=0):
        x.iloc[0] = 100
        return x + len(range(by))

    assert evaluated("shift(x, by = 2)", functions={"shift": shift})[:2].tolist() == [102, 4]
    assert FRAME["x"].iloc[0] == 1.5
    assert evaluated("logit(x)", functions={"logit": lambda x: -x})[0] == -1.5
    assert_same(evaluated("var(x)", functions={"var": np.var}), evaluated("sd(x)^2"))
    with pytest.raises(DataError, match=r"broken\(x\) failed with KeyError"):
        evaluated("broken(x)", functions={"broken": lambda x: {}[1]})


@pytest.mark.parametrize("text", ["eval('1')", "__import__('os')", "np.load('a')", "x.sum()", "print(x)"])
def test_python_builtins_and_methods_are_out_of_reach(text):
    with pytest.raises(FormulaError, match="no function"):
        evaluated(text)


@pytest.mark.parametrize("text", ["r$`_hidden`", "r$`__class__`", "r$method", "x$values", "d$values"])
def test_only_public_data_fields_are_in_reach(text):
    record = SimpleNamespace(_hidden=[1], method=len, shown=[2])
    assert evaluated("r$shown", r=record) == 2
    with pytest.raises(DataError, match="has no"):
        evaluated(text, r=record)


def test_an_unknown_variable_is_named_and_columns_hide_constants():
    with pytest.raises(UnknownVariable) as caught:
        evaluated("log(nope)")
    assert pickle.loads(pickle.dumps(caught.value)).name == "nope"
    assert evaluated("T + log(log)", T=2, log=1) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [("log(z)", "NaNs produced for 2 of 8"), ("as.numeric(s)", "such as 'a'"), ("scale(0 * x)", "do not vary")],
)
def test_making_missing_values_warns(text, message):
    with pytest.warns(DataWarning, match=message):
        evaluated(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("log(s)", "'s' should be numbers, but is text"),
        ("f > 'm'", "no order"),
        ("o > 'q'", "'q' is not a level"),
        ("x + 1:3", "lengths differ: 8, 3"),
        ("x[9]", "past the end"),
        ("poly(z, 2)", "missing or infinite values"),
        ("poly(k, 3)", "distinct values"),
        ("relevel(f, 'M')", "did you mean 'm'"),
        ("cut(x, c(1, 1))", "different numbers"),
        ("log(x, bass = 2)", "no argument 'bass'; did you mean 'base'"),
        ("sqrt(x, 2)", "too many arguments"),
        ("sqr(x)", "did you mean 'sqrt'"),
        ("C(s, Treatment('b'))", "relevel"),
    ],
)
def test_mistakes_name_their_cause(text, message):
    with pytest.raises((DataError, FormulaError), match=message):
        evaluated(text)
