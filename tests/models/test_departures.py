"""Each row of the table of departures from R. Numbers said to be R's were printed by R 4.5.3."""

import numpy as np
import pandas as pd
import pytest

from pyreg import (
    AIC,
    BIC,
    ComparisonWarning,
    ConvergenceWarning,
    DataError,
    DataWarning,
    ExtrapolationWarning,
    FormulaError,
    Gamma,
    SeparationWarning,
    binomial,
    data,
    glm,
    lm,
    poisson,
    predict,
    quasibinomial,
    step,
    summary,
    update,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def mtcars():
    return data("mtcars")


def warned_once(category, pattern, action):
    """The result of a one-line lambda that must give just this warning, at the line that holds it."""
    with pytest.warns(category, match=pattern) as caught:
        result = action()
    assert [(each.filename, each.lineno) for each in caught] == [(__file__, action.__code__.co_firstlineno)]
    return result


def test_newdata_does_not_borrow_a_missing_column_from_the_caller(mtcars):
    hp = np.array([100.0])
    with pytest.raises(DataError, match="no column 'hp'"):
        predict(lm("mpg ~ wt + hp", mtcars), {"wt": hp / 30})


@pytest.mark.parametrize(
    "term",
    [
        "I(wt - mean(wt))",
        "I(scale(wt)^2)",
        "cut(wt, 3)",
        "I(wt / max(wt))",
        "I(wt > median(wt))",
        "log(poly(wt, 2) + 1)",
        "cut(wt, quantile(wt), include.lowest = TRUE)",
        "as.numeric(factor(cyl))",
        "I((wt - min(wt)) / sd(wt))",
        "relevel(factor(cyl), '8')",
    ],
)
def test_predict_uses_what_the_fit_learned(mtcars, term):
    fit = lm(f"mpg ~ {term}", mtcars)
    pd.testing.assert_series_equal(predict(fit, mtcars.iloc[[0, 2]]), fit.fitted.iloc[[0, 2]])


def test_columns_taken_with_a_dollar_cannot_predict(mtcars):
    with pytest.raises(DataError, match="data=mtcars"):
        predict(lm("mtcars$mpg ~ mtcars$wt"), mtcars)
    with pytest.raises(DataError, match="write them bare"):
        predict(lm("mtcars$mpg ~ mtcars$wt", mtcars), mtcars.iloc[::-1])


def test_an_array_offset_cannot_predict(mtcars):
    with pytest.raises(DataError, match=r"offset\(column\)"):
        predict(lm("mpg ~ wt", mtcars, offset=mtcars.hp.to_numpy()), mtcars)


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("mpg ~ wt + wt^2", r"I\(wt\^2\)"),
        ("mpg ~ wt**2", r"I\(wt\^2\)"),
        ("mpg ~ wt - offset(hp)", "still add the offset"),
        ("mpg ~ wt + (1 | cyl)", "random effect"),
    ],
)
def test_formulas_that_do_not_mean_what_they_seem_to(mtcars, formula, advice):
    with pytest.raises(FormulaError, match=advice):
        lm(formula, mtcars)


@pytest.mark.parametrize("response", ["Sex", "as.character(Sex)"])
def test_lm_refuses_a_factor_or_text_response(response):
    with pytest.raises(DataError, match="glm"):
        lm(f"{response} ~ Bwt", data("cats"))


@pytest.mark.parametrize("cell", ["?", "1,5", "$3"])
def test_spoilt_numbers_are_shown_and_factor_overrides(mtcars, cell):
    mtcars["hp"] = [cell, *map(str, mtcars.hp.iloc[1:])]
    with pytest.raises(DataError, match="'hp' looks like numbers") as caught:
        lm("mpg ~ hp", mtcars)
    assert repr(cell) in str(caught.value)
    assert lm("mpg ~ factor(hp)", mtcars).rank == mtcars.hp.nunique()


@pytest.mark.parametrize("spelling", ["{:05d}", "site {}", "{0}-{0}9", "2020-01-{:02d}"])
def test_codes_are_not_mistaken_for_spoilt_numbers(mtcars, spelling):
    mtcars["code"] = [spelling.format(i // 2 + 1) for i in range(32)]
    assert lm("mpg ~ code", mtcars).rank == 16


# R reports convergence at coefficients near 1e14 on these; the answers are R's from start = c(0, 0).
@pytest.mark.parametrize(
    ("x", "trials", "events", "coefficients", "deviance"),
    [
        (
            [-1.3, 0.9, 0.6, -0.8, 2.1, 5.6],
            [50, 1, 50, 100, 100, 50],
            [4, 0, 33, 0, 84, 0],
            [-0.8186653506, 0.1502609705],
            263.0089757375,
        ),
        (
            [0.6, -2.7, -1, 0.6, -1.1, -16.7],
            [2, 2, 100, 1, 50, 1],
            [2, 0, 1, 0, 0, 0],
            [-1.395147905, 3.520810472],
            4.425598019,
        ),
    ],
)
def test_a_diverging_fit_is_refitted(x, trials, events, coefficients, deviance):
    fit = glm("cbind(events, trials - events) ~ x", binomial)
    assert fit.converged
    assert [*fit.coef, fit.deviance] == pytest.approx([*coefficients, deviance], rel=1e-6)


def test_a_fit_that_cannot_converge_warns(mtcars):
    fit = warned_once(ConvergenceWarning, "did not converge", lambda: glm("am ~ wt", binomial, mtcars, maxit=2))
    assert not fit.converged


def test_step_compares_models_on_the_same_complete_rows():
    air = data("airquality")
    start, scope = lm("Ozone ~ 1", air), "~ Solar.R + Wind + Temp"
    best = warned_once(ComparisonWarning, "111 rows", lambda: step(start, scope, trace=0))
    pd.testing.assert_frame_equal(best.anova, step(lm("Ozone ~ 1", air.dropna()), scope, trace=0).anova)


def test_update_and_step_ignore_later_changes_to_the_frame(mtcars):
    fit = lm("mpg ~ wt + drat", mtcars)
    mtcars["mpg"] *= 2
    assert update(fit).coef.tolist() == fit.coef.tolist()
    assert step(fit, trace=0).coef["wt"] == pytest.approx(-5.344472)
    assert update(fit, data=mtcars).coef.tolist() == pytest.approx((2 * fit.coef).tolist())


def test_separation_names_the_terms(mtcars):
    fit = warned_once(SeparationWarning, "'gear'", lambda: glm("am ~ mpg + wt + gear", binomial, mtcars))
    assert fit.coef.tolist() == pytest.approx([137.76370, -6.54780, -113.94587, 87.12499], rel=1e-4)


def test_a_poisson_level_of_zeros_names_its_term():
    sprays = data("InsectSprays").assign(order=np.arange(72) % 5)
    sprays.loc[sprays.spray == "C", "count"] = 0
    warned_once(SeparationWarning, "of 'spray' pick", lambda: glm("count ~ order + spray", poisson, sprays))


def test_a_binomial_response_of_three_levels_is_the_first_against_the_rest():
    iris = data("iris")
    fit = warned_once(DataWarning, "setosa", lambda: glm("Species ~ Sepal.Width", binomial, iris))
    assert fit.coef.tolist() == glm("Species != 'setosa' ~ Sepal.Width", binomial, iris).coef.tolist()


def test_extrapolation_names_every_variable_in_one_warning(mtcars):
    fit, new = lm("mpg ~ log(wt) + hp", mtcars), {"wt": [3, 9], "hp": [1, 100]}
    values = warned_once(ExtrapolationWarning, "wt = 9 .* 1.513 to 5.424; hp = 1 ", lambda: predict(fit, new))
    assert values[2] == pytest.approx(fit.coef @ [1, np.log(9), 100])


def test_extrapolation_starts_at_a_twentieth_of_the_range():
    fit = lm("dist ~ speed", data("cars"))
    assert predict(fit, {"speed": [2.96, 26.04, None]}).count() == 2
    warned_once(ExtrapolationWarning, "4 to 25", lambda: fit.predict({"speed": 26.06}, interval="confidence"))


def test_a_forward_search_without_a_scope_shows_one(mtcars):
    start = lm("mpg ~ 1", mtcars)
    best = warned_once(ComparisonWarning, "scope=", lambda: step(start, direction="forward", trace=0))
    assert str(best.formula) == "mpg ~ 1"


@pytest.mark.parametrize("criterion", [AIC, BIC])
@pytest.mark.parametrize("change", [{"formula": "log(.) ~ ."}, {"subset": "-1"}])
def test_criteria_of_other_responses_or_rows_warn(mtcars, criterion, change):
    fit = lm("mpg ~ wt", mtcars)
    other = update(fit, **change)
    table = warned_once(ComparisonWarning, "response|rows", lambda: criterion(fit, other))
    assert table.iloc[:, 1].tolist() == [criterion(fit), criterion(other)]


@pytest.mark.parametrize(
    ("formula", "family", "name"),
    [
        ("am ~ wt + hp", binomial, "mtcars"),
        ("vs ~ qsec", binomial("cloglog"), "mtcars"),
        ("Species == 'virginica' ~ .", binomial, "iris"),
        ("Species == 'virginica' ~ Petal.Width", binomial("probit"), "iris"),
        ("class ~ . - ID", binomial, "biopsy"),
        ("cbind(Menarche, Total - Menarche) ~ poly(Age, 3)", quasibinomial, "menarche"),
        ("cbind(ncases, ncontrols) ~ agegp + tobgp + alcgp", binomial, "esoph"),
        ("count ~ spray", poisson, "InsectSprays"),
        ("Days ~ .^2", poisson, "quine"),
        ("brain ~ log(body)", Gamma("log"), "mammals"),
    ],
)
def test_ordinary_fits_raise_no_alarm(formula, family, name):
    frame = data(name).dropna()
    fit = glm(formula, family, frame)
    assert fit.converged and not fit.separated_terms
    assert "Fisher Scoring" in str(summary(fit))
    pd.testing.assert_series_equal(predict(fit, frame, type="response"), fit.fitted)


def test_comparable_models_raise_no_alarm():
    air = data("airquality")
    fit = lm("Ozone ~ Wind + Temp + Day", air)
    assert len(AIC(fit, step(fit, trace=0), glm("Ozone ~ Wind", Gamma, air))) == 3
