"""step, beyond the traces recorded from R."""

import numpy as np
import pandas as pd
import pytest

from pyreg import FitError, anova, data, extractAIC, glm, lm, poisson, predict, quasipoisson, step, update

pytestmark = pytest.mark.filterwarnings("error")


def random_frame(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(80, 4)), columns=["a", "b", "c", "d e"])
    frame["g"] = rng.choice(list("pqr"), 80)
    return frame.assign(y=rng.poisson(np.exp(1 + 0.3 * frame.a * frame.b + 0.2 * frame.c + 0.3 * (frame.g == "q"))))


def fit_with(model, formula, frame):
    return lm(formula, frame) if model is lm else glm(formula, poisson, frame)


@pytest.mark.parametrize("model", [lm, glm])
@pytest.mark.parametrize("seed", range(4))
def test_a_silent_search_takes_the_path_of_a_traced_one(model, seed, capsys):
    start = fit_with(model, "y ~ .", random_frame(seed))
    silent = step(start, "~ .^2", trace=0)
    assert capsys.readouterr().out == ""
    pd.testing.assert_frame_equal(silent.anova, start.step("~ .^2").anova)
    assert silent.anova["AIC"].iloc[-1] == pytest.approx(extractAIC(silent)[1])


@pytest.mark.parametrize("model", [lm, glm])
def test_no_single_change_improves_on_the_result(model):
    best = step(fit_with(model, "y ~ .", random_frame(5)), direction="both", trace=0)
    for term in ("a", "b", "c", "`d e`", "g"):
        sign = "-" if term in best.terms.labels else "+"
        assert extractAIC(update(best, f"~ . {sign} {term}"))[1] > extractAIC(best)[1]


def test_the_result_is_an_ordinary_fit_and_the_start_is_untouched():
    swiss = data("swiss")
    start = lm("Fertility ~ .", swiss)
    before, best = str(start), step(start, trace=0)
    direct = lm(best.formula, swiss)
    assert (str(best.summary()), str(anova(best))) == (str(direct.summary()), str(anova(direct)))
    pd.testing.assert_series_equal(predict(best, swiss.drop(columns="Examination")), direct.fitted)
    assert str(start) == before


def test_contrasts_of_a_dropped_factor_are_forgotten():
    birthwt = data("birthwt")
    best = step(lm("bwt ~ lwt + factor(ftv)", birthwt, contrasts={"factor(ftv)": "contr.sum"}), trace=0)
    assert update(best, "~ . + age").coef.index.tolist() == ["(Intercept)", "lwt", "age"]


def test_a_scope_may_name_the_callers_variables():
    cars = data("cars")
    hint = cars.dist.to_numpy() + np.arange(50) % 3
    assert "hint" in step(lm("dist ~ 1", cars), "~ speed + hint", trace=0).terms.labels
    assert len(hint) == 50


def test_a_start_without_a_finite_aic_is_refused():
    with pytest.raises(FitError, match="quasi"):
        step(glm("y ~ .", quasipoisson, random_frame(0)))
    with pytest.raises(FitError, match="smaller"):
        step(lm("mpg ~ .", data("mtcars").head(6)))
