"""Reading formulas: pasted text, messages, departures from R, and size."""

import pickle

import pytest

from pyreg.base.errors import ArgumentError, DataWarning, FormulaError, LimitError
from pyreg.language.parse import parse
from pyreg.language.syntax import function_names, variable_names
from pyreg.language.terms import as_formula, expand_terms, reformulate, update_formula


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ("y ∼ x − 1", "y ~ x - 1"),
        ("y\u00a0~\u200b I(xˆ2) – z", "y ~ I(x^2) - z"),
        ("y ~ relevel(g, ref = “a–b”) + I(g == ‘c’)", 'y ~ relevel(g, ref = "a–b") + I(g == "c")'),
        ("y ~ a +  # first\n   b\r\n + c\n", "y ~ a + b + c"),
        ("y ~ I(x**2) + bs(x, knots=[1, 2])", "y ~ I(x^2) + bs(x, knots = c(1, 2))"),
        ("आय ~ größe + 年龄 + class + .x", "आय ~ größe + 年龄 + class + .x"),
    ],
)
def test_pasted_text(pasted, plain):
    assert as_formula(pasted) == as_formula(plain)
    assert str(as_formula(pasted)) == plain


def test_a_syntax_error_points_at_the_character():
    with pytest.raises(FormulaError) as caught:
        as_formula("y ~ log(x)) + z")
    assert str(caught.value) == "unexpected ')' at character 11:\n  y ~ log(x)) + z\n            ^"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ Sale Price", "backticks"),
        ("y ~ 1stFloor", "backticks"),
        ("y = x", "write =="),
        ("y ~ I(a and b)", "write &"),
        ("y ~ I(0 < x < 1)", "join two comparisons"),
        ("y ~ log(x", "'\\)' is missing"),
        ("y ~ I(g == 'a)", "never closed"),
        ("y + x", "needs a '~'"),
        ("y ~ x ~ z", "only one '~'"),
        ("y ~ x + x^2", r"write I\(x\^2\)"),
        ("y ~ log(x)**2", r"write I\(log\(x\)\^2\)"),
        ("y ~ 1/x", r"write I\(1/x\)"),
        ("y ~ x/100", r"inside I\(\)"),
        ("y ~ (a + b)^k", "order of interactions"),
        ("y ~ x - offset(z)", "still add the offset"),
        ("y ~ x + (1 | g)", "random effect"),
        ("y ~ 'my x'", "write `my x`"),
        ("y ~ .", "needs data="),
    ],
)
def test_mistakes_name_their_mend(text, message):
    with pytest.raises(FormulaError, match=message):
        expand_terms(as_formula(text), None)


def test_the_response_is_dropped_from_the_right():
    with pytest.warns(DataWarning, match="also on the right"):
        assert expand_terms(as_formula("y ~ y + x + y:x"), None).labels == ("x", "y:x")


@pytest.mark.parametrize("text", ["y ~ .^9", "y ~ .^1e9", "y ~ .*.*.*.*.", "y ~ " + "*".join("abcdefghijklmnopqrstu")])
def test_too_many_terms(text):
    with pytest.raises(LimitError, match="50,000 terms"):
        expand_terms(as_formula(text), [f"x{number}" for number in range(40)])


def test_a_sum_of_5000_variables():
    names = [f"x{number}" for number in range(5000)]
    formula = as_formula("y ~ " + " + ".join(names))
    terms = expand_terms(formula, None)
    assert list(terms.labels) == names
    assert formula == pickle.loads(pickle.dumps(formula)) == as_formula(str(formula)) == reformulate(names, "y")
    assert formula == expand_terms(as_formula("y ~ ."), ["y", *names]).formula()
    assert formula == terms.with_terms(terms.terms, terms.variables)
    assert str(update_formula(formula, ". ~ . - " + " - ".join(names[1:]))) == "y ~ x0"


def test_update_keeps_the_parentheses_of_a_comparison():
    updated = update_formula("y ~ (a > 1) + b", ". ~ . + c")
    assert expand_terms(as_formula(str(updated)), None).labels == ("a > 1", "b", "c")


def test_names_in_an_expression():
    node = parse("log(d$y) ~ poly(x, k)[, 1] + f(x) %in% `a b`")
    assert variable_names(node) == ["d", "x", "k", "a b"]
    assert function_names(node) == ["log", "poly", "f"]


def test_reformulate():
    assert str(reformulate(["a b", "x:z"], "log(y)", intercept=False)) == "log(y) ~ `a b` + x:z - 1"
    assert str(reformulate("x")) == "~x"
    with pytest.raises(ArgumentError):
        reformulate([1, 2])


def test_formulaic_formulas():
    from formulaic import Formula

    assert str(as_formula(Formula("np.log(y) ~ a * `b c` + {x**2}"))) == "np.log(y) ~ a + `b c` + I(x^2) + a:`b c`"
    assert str(as_formula(Formula("0 + C(g)"))) == "~factor(g) - 1"
