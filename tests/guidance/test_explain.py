"""Each kind of sentence, with its number recomputed by `predict` at the places that the sentence names."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pyreg as pr
from pyreg import explain, glm, lm, predict

pytestmark = pytest.mark.filterwarnings("ignore::pyreg.ExtrapolationWarning")


def sample(rows=240):
    rng = np.random.default_rng(5)
    d = pd.DataFrame({"x": rng.uniform(1, 12, rows), "z": rng.uniform(1, 4, rows), "t": rng.uniform(1, 9, rows)})
    d["f"] = pd.Categorical(rng.choice(list("bac"), rows), list("bac"))
    d["g"], d["dummy"] = rng.choice(["u", "v"], rows), rng.integers(2, size=rows)
    d["o"] = pd.Categorical(rng.choice(["lo", "mid", "hi"], rows), ["lo", "mid", "hi"], ordered=True)
    signal = 0.1 * d.x + 0.3 * d.z + 0.4 * (d.f == "a") - 1.5
    d["y"], d["n"] = np.exp(signal + 2 + rng.normal(0, 0.3, rows)), rng.poisson(d.t * np.exp(signal))
    d["event"] = pd.Categorical(np.where(rng.random(rows) < np.exp(signal - 1.6), "no", "yes"), ["yes", "no"])
    d["grade"] = pd.cut(signal + rng.logistic(size=rows), [-99, -0.5, 0.8, 99], labels=["C", "B", "A"])
    return d.assign(narrow=d.z / 10, wide=d.x * 100)


D = sample()
ELSEWHERE = {"x": 3.0, "z": 2.0, "t": 5.0, "f": "c", "g": "v", "o": "mid", "dummy": 1, "narrow": 0.2, "wide": 300.0}
QUARTILES = np.quantile(D.x, [0.25, 0.75], method="nearest")


def place(**values):
    return pd.DataFrame([ELSEWHERE | values])


def mean_at(fit, **values):
    return predict(fit, place(**values), type="response").iloc[0]


def change(at, name, low, high, **where):
    return at(**{name: high}, **where) - at(**{name: low}, **where)


def odds(p):
    return p / (1 - p)


def reading(fit, term, *words):
    """The row of the table, once its sentence is seen to hold the words and to show its number."""
    row = explain(fit).table.loc[term]
    for word in words:
        assert word.lower() in row.sentence.lower(), row.sentence
    if not np.isnan(row.value):
        shown = [float(text.replace(",", "")) for text in re.findall(r"\d[\d,]*\.?\d*(?:e-\d+)?", row.sentence)]
        assert any(number == approx(abs(row.value), rel=0.006) for number in shown), row.sentence
    return row


@pytest.mark.parametrize(
    ("rhs", "term", "name", "low", "high", "where", "words"),
    [
        ("x + z", "x", "x", 4, 5, {}, "a 1-unit higher x is associated with"),
        ("narrow", "narrow", "narrow", 0.2, 0.3, {}, "a 0.1-unit higher narrow"),
        ("dummy + x", "dummy", "dummy", 0, 1, {}, "dummy = 1 rather than 0"),
        ("f + x", "fa", "f", "b", "a", {}, 'f = "a" rather than "b"'),
        ("relevel(f, 'c')", 'relevel(f, "c")a', "f", "c", "a", {}, 'f = "a" rather than "c"'),
        ("C(f, contr.SAS)", "C(f, contr.SAS)b", "f", "c", "b", {}, 'f = "b" rather than "c"'),
        ("I(x > 5)", "I(x > 5)TRUE", "x", 2, 7, {}, "I(x > 5) = TRUE rather than FALSE"),
        ("log(x)", "log(x)", "x", 4, 4.04, {}, "a 1% higher x"),
        ("log(x, 3)", "log(x, 3)", "x", 4, 4.04, {}, "a 1% higher x"),
        ("log2(x)", "log2(x)", "x", 3, 6, {}, "twice as high"),
        ("log10(x)", "log10(x)", "x", 1.1, 11, {}, "ten times as high"),
        ("log1p(x)", "log1p(x)", "x", 4, 4.05, {}, "a 1% higher (1 + x)"),
        ("log(x + 6)", "log(x + 6)", "x", 4, 4.1, {}, "a 1% higher (x + 6)"),
        ("sqrt(x)", "sqrt(x)", "x", 4, 9, {}, "a 1-unit higher sqrt(x)"),
        ("I(x^2)", "I(x^2)", "x", 2, 5**0.5, {}, "a 1-unit higher I(x^2)"),
        ("scale(x)", "scale(x)", "x", 2, 2 + D.x.std(), {}, "one standard deviation"),
        ("scale(x, scale = FALSE)", "scale(x, scale = FALSE)", "x", 2, 3, {}, "a 1-unit higher x"),
        ("I(5 - x/4)", "I(5 - x/4)", "x", 6, 2, {}, "a 4-unit lower x"),
        ("x * z", "x", "x", 4, 5, {"z": 0}, "where z = 0"),
        ("x * log(z)", "x", "x", 4, 5, {"z": 1}, "where z = 1"),
        ("x * log1p(z)", "x", "x", 4, 5, {"z": 0}, "where z = 0"),
        ("x * scale(z)", "x", "x", 4, 5, {"z": D.z.mean()}, "where z is at its mean"),
        ("x * I(z - 3)", "x", "x", 4, 5, {"z": 3}, "where z = 3"),
        ("x * ns(z, 3)", "x", "x", 4, 5, {"z": D.z.min()}, f"where z = {D.z.min():.5g}"),
        ("x * (z + I(z^2))", "x", "x", 4, 5, {"z": 0}, "where z = 0,"),
        ("x * f", "x", "x", 4, 5, {"f": "b"}, 'where f = "b"'),
        ("x * f", "fa", "f", "b", "a", {"x": 0}, "where x = 0"),
        ("f * g", "gv", "g", "u", "v", {"f": "b"}, 'where f = "b"'),
        ("f / x", "fa:x", "x", 4, 5, {"f": "a"}, 'where f = "a", a 1-unit higher x'),
        ("f / g", "fa:gv", "g", "u", "v", {"f": "a"}, 'where f = "a", g = "v" rather than "u"'),
        ("x:f + x:g", "x:fa", "x", 4, 5, {"f": "a", "g": "u"}, 'where f = "a" and g = "u"'),
        ("x * f * g", "x", "x", 4, 5, {"f": "b", "g": "u"}, 'where f = "b" and g = "u"'),
        ("0 + x + z", "x", "x", 4, 5, {}, "with the other predictors fixed"),
        ("x + offset(z)", "x", "x", 4, 5, {}, "at a given offset"),
        ("x + I(x^2) + z", "x, all together", "x", *QUARTILES, {}, "nearest the quartiles"),
        ("x + I(x > 5)", "x, all together", "x", *QUARTILES, {}, "nearest the quartiles"),
        ("poly(x, 3) * g", "x, all together", "x", *QUARTILES, {"g": "u"}, 'where g = "u"'),
        ("bs(x, df = 5)", "x, all together", "x", *QUARTILES, {}, "nearest the quartiles"),
        ("o + x", "o, all together", "o", "lo", "hi", {}, 'o = "hi" rather than "lo"'),
    ],
)
def test_a_difference_is_that_of_two_predictions(rhs, term, name, low, high, where, words):
    fit = lm(f"y ~ {rhs}", D)
    row = reading(fit, term, words)
    assert row.kind == "difference"
    assert row.value == approx(change(lambda **at: mean_at(fit, **at), name, low, high, **where))
    assert f" {'higher' if row.value > 0 else 'lower'} mean y" in row.sentence


@pytest.mark.parametrize(
    ("rhs", "term", "where", "words"),
    [
        ("x + f", "(Intercept)", {"x": 0, "f": "b"}, "outside the data (x runs from"),
        ("log(x) + scale(z)", "(Intercept)", {"x": 1, "z": D.z.mean()}, "where x = 1 and z is at its mean"),
        ("0 + f + g", "fa", {"f": "a", "g": "u"}, 'where f = "a" and g = "u"'),
        ("0 + f:g", "fa:gv", {"f": "a", "g": "v"}, 'where f = "a" and g = "v"'),
        ("g + offset(z)", "(Intercept)", {"g": "u", "z": 0}, "the offset is 0"),
    ],
)
def test_a_baseline_is_a_prediction_with_its_interval(rhs, term, where, words):
    fit = lm(f"y ~ {rhs}", D)
    row = reading(fit, term, words)
    assert [row.value, row.lower, row.upper] == approx(predict(fit, place(**where), interval="conf").iloc[0].tolist())


def test_a_baseline_within_the_data_has_no_warning():
    assert "outside" not in reading(lm("y ~ scale(x) + f", D), "(Intercept)").sentence


def test_orthogonal_polynomials_average_over_the_rows():
    fit = lm("y ~ poly(x, 2) + g", D)
    row = reading(fit, "(Intercept)", "averaging over the fitted rows' x")
    assert row.value == approx(predict(fit, D.assign(g="u")).mean())


def test_sum_helmert_and_ordered_contrasts():
    fit = lm("y ~ f * x", D, contrasts={"f": "contr.sum"})
    means = np.array([[mean_at(fit, f=level, x=x) for level in "bac"] for x in (0, 1)])
    assert reading(fit, "(Intercept)", "averaging over the levels of f").value == approx(means[0].mean())
    assert reading(fit, "x", "averaging over the levels of f").value == approx((means[1] - means[0]).mean())
    row = reading(fit, "f2", 'f = "a" rather than the unweighted average')
    assert row.value == approx(means[0, 1] - means[0].mean())
    fit = lm("y ~ f", D, contrasts={"f": "contr.helmert"})
    b, a, c = (mean_at(fit, f=level) for level in "bac")
    assert reading(fit, "f1", 'f = "a" rather than "b"').value == approx(a - b)
    assert reading(fit, "f2", 'rather than the average of "b" and "a"').value == approx(c - (a + b) / 2)
    assert np.isnan(reading(lm("y ~ o", D), "o.Q", "as trends").value)


@pytest.mark.parametrize(
    ("rhs", "term", "first", "second", "where"),
    [
        ("x * z", "x:z", ("x", 4, 5), ("z", 2, 3), {}),
        ("f * log(x)", "fa:log(x)", ("x", 4, 4.04), ("f", "b", "a"), {}),
        ("f * g", "fc:gv", ("f", "b", "c"), ("g", "u", "v"), {}),
        ("x * z * g", "x:z", ("x", 4, 5), ("z", 2, 3), {"g": "u"}),
    ],
)
def test_an_interaction_is_a_difference_of_differences(rhs, term, first, second, where):
    def twice(at):
        return change(lambda **values: change(at, *first, **values), *second, **where)

    fit = lm(f"y ~ {rhs}", D)
    assert reading(fit, term, "that goes with").value == approx(twice(lambda **at: mean_at(fit, **at)))
    fit = glm(f"event ~ {rhs}", "binomial", D)
    ratio = np.exp(twice(lambda **at: np.log(odds(mean_at(fit, **at)))))
    assert reading(fit, term, "is multiplied by").value == approx(ratio)


def test_a_three_way_interaction():
    fit = lm("y ~ x * z * g", D)

    def two_way(**where):
        return change(lambda **at: change(lambda **a: mean_at(fit, **a), "x", 4, 5, **at), "z", 2, 3, **where)

    assert reading(fit, "x:z:gv", "the interaction of").value == approx(change(two_way, "g", "u", "v"))


@pytest.mark.parametrize(
    ("left", "base", "of"),
    [("log(y)", np.e, "y"), ("log10(y)", 10, "y"), ("log(y, base = 2)", 2, "y"), ("log1p(y)", np.e, "(1 + y)")],
)
def test_a_logged_response_gives_ratios(left, base, of):
    fit = lm(f"{left} ~ x + log(z)", D)
    row = reading(fit, "x", f"higher geometric mean {of}")
    assert row.value == approx(base ** mean_at(fit, x=5) / base ** mean_at(fit, x=4))
    assert f"{100 * (row.value - 1):.3g}% higher" in row.sentence
    assert reading(fit, "log(z)", "a 1% higher z").value == approx(base ** (mean_at(fit, z=2.02) - mean_at(fit, z=2)))
    assert reading(fit, "(Intercept)").value == approx(base ** mean_at(fit, x=0, z=1))


def test_other_responses_stay_on_their_own_scale():
    fit = lm("sqrt(y) ~ x", D)
    assert reading(fit, "x", "mean sqrt(y)").value == approx(mean_at(fit, x=5) - mean_at(fit, x=4))


def test_odds_ratios_name_the_event_and_match_confint():
    fit = glm("event ~ wide + f", "binomial", D)
    assert 'predicts the probability of event = "no", not of "yes"' in str(explain(fit))
    row = reading(fit, "fa", 'odds of event = "no"', "odds ratio")
    assert row.value == approx(odds(mean_at(fit, f="a")) / odds(mean_at(fit, f="b")))
    assert [row.lower, row.upper] == approx(np.exp(fit.confint().loc["fa"]).tolist())
    row = reading(fit, "wide", "a 100-unit higher wide")
    assert row.value == approx(odds(mean_at(fit, wide=400)) / odds(mean_at(fit, wide=300)))
    assert reading(fit, "(Intercept)", "probability of").value == approx(mean_at(fit, wide=0, f="b"))


@pytest.mark.parametrize(
    ("fitter", "kind"),
    [
        (lambda: glm("n ~ g", "poisson", D), "rate ratio"),
        (lambda: pr.glm_nb("n ~ g", D), "rate ratio"),
        (lambda: glm("y ~ g", pr.Gamma("log"), D), "ratio"),
        (lambda: glm("event ~ g", pr.binomial("log"), D), "risk ratio"),
    ],
)
def test_log_links_give_ratios_of_means(fitter, kind):
    fit = fitter()
    row = reading(fit, "gv", f"({kind} ")
    assert (row.kind, row.value) == (kind, approx(mean_at(fit, g="v") / mean_at(fit, g="u")))


def test_an_exposure_gives_rates():
    for fit in (glm("n ~ x + offset(log(t))", "poisson", D), glm("n ~ x", "poisson", D, offset="log(t)")):
        assert reading(fit, "(Intercept)", "mean n per unit of t").value == approx(mean_at(fit, x=0, t=5) / 5)
        assert reading(fit, "x", "per unit of t").value == approx(mean_at(fit, x=5, t=2) / 2 / mean_at(fit, x=4, t=1))
        assert explain(fit).equation.endswith("+ log(t)")


@pytest.mark.parametrize(
    ("left", "family"), [("event", pr.binomial("probit")), ("event", pr.binomial("cloglog")), ("y", pr.Gamma())]
)
def test_other_links_stay_on_their_own_scale(left, family):
    fit = glm(f"{left} ~ x", family, D)
    row = reading(fit, "x")
    assert row.kind == "difference" and "odds" not in row.sentence and "ratio" not in row.sentence
    assert row.value == approx(predict(fit, place(x=5)).iloc[0] - predict(fit, place(x=4)).iloc[0])
    start = reading(fit, "(Intercept)")
    assert start.lower < start.value == approx(mean_at(fit, x=0)) and start.value < start.upper


def test_robust_fits_speak_of_typical_values():
    fit = pr.rlm("y ~ x", D)
    assert reading(fit, "x", "typical y").value == approx(mean_at(fit, x=5) - mean_at(fit, x=4))


def test_each_of_several_responses_has_its_own_scale():
    fit = lm("cbind(n, log(y)) ~ x", D)
    first, second = (predict(fit, place(x=5)) - predict(fit, place(x=4))).iloc[0]
    table = explain(fit).table
    assert table.value.iloc[[1, 3]].tolist() == approx([first, np.exp(second)])
    assert len(explain(fit).equations) == 2


def test_nonlinear_parameters_fill_in_the_formula():
    fit = pr.nls("y ~ a * exp(-b * x)", D, start={"a": 3, "b": -0.1})
    assert reading(fit, "a", "the parameter a").value == approx(predict(fit, place(x=0)).iloc[0])
    right = explain(fit).equation.removeprefix("y = ")
    assert eval(right, {"exp": np.exp, "x": 3}) == approx(predict(fit, place()).iloc[0], rel=1e-3)


def chances(fit, **values):
    return predict(fit, place(**values), type="probs")


def test_multinomial_odds_are_against_the_first_category():
    fit = pr.multinom("grade ~ x + g", D, trace=False)
    low, high, start = chances(fit, x=4), chances(fit, x=5), chances(fit, x=0, g="u")
    row = reading(fit, "A:x", 'odds of grade = "A" against "C"')
    assert row.value == approx(high["A"] / high["C"] / (low["A"] / low["C"]))
    assert reading(fit, "B:(Intercept)").value == approx(start["B"] / start["C"])


def test_proportional_odds():
    fit = pr.polr("grade ~ x + g", D)
    low, high = (1 - chances(fit, x=x).cumsum().iloc[:2] for x in (4, 5))
    assert (odds(high) / odds(low)).tolist() == approx([reading(fit, "x", "above any given level").value] * 2)


@pytest.mark.parametrize("method", ["logistic", "probit", "loglog", "cloglog", "cauchit"])
def test_cuts_are_cumulative_probabilities(method):
    fit = pr.polr("grade ~ x + g", D, method=method)
    assert reading(fit, "B|A", 'grade <= "B"').value == approx(1 - chances(fit, x=0, g="u")["A"])
    assert ("odds" in reading(fit, "x").sentence) == (method == "logistic")


@pytest.mark.parametrize(
    ("rhs", "term"),
    [
        ("x + I(x^2)", "x"),
        ("poly(x, 2)", "poly(x, 2)1"),
        ("ns(x, 3) * g", "ns(x, 3)2:gv"),
        ("x + z + I(x * z)", "z"),
    ],
)
def test_parts_of_a_curve_get_no_number(rhs, term):
    assert np.isnan(reading(lm(f"y ~ {rhs}", D), term, "means nothing alone").value)


def test_aliased_columns_and_their_partners_get_no_number():
    table = explain(lm("y ~ x + z + t + both", D.assign(both=D.x + D.z))).table
    assert table.kind.tolist() == ["baseline", "entangled", "entangled", "difference", "aliased"]
    assert table.sentence["both"] == "Not estimated: this column is an exact combination of x and z."


def test_separated_terms_get_no_number():
    with pytest.warns(pr.SeparationWarning):
        fit = glm("n ~ x + f", "poisson", D.assign(n=D.n * (D.f != "a")))
    assert explain(fit).table.kind.tolist() == ["separated", "rate ratio", "separated", "separated"]


def test_the_equation_computes_the_predictions():
    fit = lm("y ~ x * g + log(z) + offset(t)", D)
    right = " ".join(explain(fit).equation.split()).removeprefix("y = ").replace("[g = v]", "1")
    assert eval(right, {"log": np.log}, dict(ELSEWHERE)) == approx(mean_at(fit), rel=2e-3)


def test_intervals_follow_the_level():
    fit = lm("y ~ x", D)
    row = explain(fit, level=0.8).table.loc["x"]
    assert [row.lower, row.upper] == approx(fit.confint(level=0.8).loc["x"].tolist()) and "80% CI" in row.sentence


def test_names_stay_text_in_every_format():
    told = explain(lm("y ~ `<b>a_$%`", D.rename(columns={"x": "<b>a_$%"})))
    assert "<b>" not in told.to_html() and "&lt;b&gt;" in told.to_html()
    assert r"\text{a}\_\$\%" in told.latex and told.latex in told.to_latex() and told.latex in told.to_markdown()
    assert str(pickle.loads(pickle.dumps(told))) == str(told)


def test_what_has_no_reading_is_refused():
    with pytest.raises(pr.UnsupportedError, match="does not have coefficients"):
        explain(pr.naive_bayes("event ~ x", D))
    with pytest.raises(pr.UnsupportedError, match="DataFrame"):
        explain(D)
    with pytest.raises(pr.ArgumentError, match="level"):
        explain(lm("y ~ x", D), 95)
