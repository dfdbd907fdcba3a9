import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pyreg as pr
from pyreg import check, glm, lm
from tests.benchmarks.check_rates import DRIFTS, FAULTS, MODELS, draw_data, fit_model, rate

CASES = [(fault, model) for fault, models in FAULTS.items() for model in models]
CARS = pr.data("mtcars")


def sample(model="lm", rows=400, fault=None):
    return draw_data(np.random.default_rng(3), model, rows, fault)


def run(line, **names):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pr.PyregWarning)
        return eval(line, {name: getattr(pr, name) for name in pr.__all__} | names)


@pytest.mark.parametrize("model", [*MODELS, "drift"])
def test_sound_models_seldom_raise_an_alarm(model):
    assert rate(model, 200, None, 50, seed=11) <= 0.1


@pytest.mark.parametrize(("fault", "model"), [*CASES, *((fault, "drift") for fault in DRIFTS)])
def test_planted_faults_are_found(fault, model):
    assert rate(model, 300, fault, 10, seed=11) >= 0.9


@pytest.mark.parametrize(("fault", "model"), CASES)
def test_the_line_to_try_runs_and_mends_what_a_refit_can(fault, model):
    fit = fit_model(model, sample(model, fault=fault))
    result = run(check(fit).table.try_next[fault], fit=fit)
    assert result is not None
    if fault not in ("constant variance", "normality", "independence"):
        assert fault not in check(result).problems


@pytest.mark.parametrize(
    "call",
    [
        'lm("mpg ~ 1", d)',
        'lm("mpg ~ 0", d)',
        'lm("mpg ~ 0 + factor(cyl) + wt + hp", d)',
        'lm("mpg ~ 0 + wt + hp", d)',
        'lm("mpg ~ factor(carb) * am", d)',
        'lm("mpg ~ poly(disp, 2) + scale(hp) * factor(am)", d, weights="carb - 1")',
        'lm("d$mpg ~ d$wt + d$hp")',
        'lm("mpg ~ hp + log(wt - 2)", d, subset="cyl > 4", na_action="na.exclude")',
        'lm("mpg ~ wt + hp", d.head(4))',
        'lm("mpg ~ wt + hp", d.head(3))',
        'lm("I(2 * wt) ~ hp + I(wt + 0)", d)',
        'glm("cbind(carb, 8 - carb) ~ wt + hp", binomial("probit"), d)',
        'glm("mpg ~ wt + hp", Gamma, d)',
        'glm("hp ~ wt + offset(log(disp))", poisson, d)',
        'glm("am ~ wt + factor(gear)", binomial, d)',
        'glm_nb("hp ~ wt + qsec", d)',
    ],
)
def test_awkward_fits_get_a_report_whose_lines_all_run(call):
    fit = run(call, d=CARS)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        report = check(fit)
    assert len(report.table) == 10 and "nan" not in str(report).replace("nant", "")
    for line in filter(None, report.table.try_next):
        assert run(line, fit=fit, d=CARS) is not None


def test_the_evidence_agrees_with_the_usual_functions():
    fit = lm("mpg ~ wt + hp + disp", CARS)
    table, residuals = check(fit).table, fit.resid.to_numpy()
    assert table["size"]["collinearity"] == approx(pr.vif(fit).max())
    assert table["size"]["influential rows"] ** 2 / 4 == approx(pr.cooks_distance(fit).max())
    assert table["size"]["independence"] == approx(residuals[1:] @ residuals[:-1] / fit.deviance)
    assert table.p_value["normality"] == approx(pr.shapiro_test(pr.rstandard(fit)).p_value)
    counts = glm("carb ~ wt", "poisson", CARS)
    dispersion = counts.update(family="quasipoisson").dispersion
    assert check(counts).table["size"]["overdispersion"] == approx(dispersion, rel=1e-4)


def test_the_linearity_test_is_the_f_test_of_a_natural_spline():
    a, b, c, d = np.quantile(CARS.hp, [0.05, 0.35, 0.65, 0.95], method="nearest")
    line = lm("mpg ~ hp", CARS, weights="wt")
    curve = line.update(f"mpg ~ ns(hp, knots = c({b}, {c}), Boundary.knots = c({a}, {d}))")
    assert check(line).table.p_value["linearity"] == approx(line.anova(curve)["Pr(>F)"].iloc[1])


def test_slight_departures_pass_however_significant():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100_000)
    y = x + 0.03 * x * x + rng.standard_t(20, len(x)) * np.exp(0.04 * x)
    table = check(lm("y ~ x", pd.DataFrame({"x": x, "y": y}))).table.loc[
        ["linearity", "constant variance", "normality"]
    ]
    assert (table.p_value < 1e-6).all() and (table.verdict == "ok").all()


def test_powers_and_interactions_are_not_collinearity():
    assert check(lm("mpg ~ qsec * drat + I(qsec^2)", CARS)).table.verdict["collinearity"] == "ok"


def test_rows_sorted_by_the_response_say_nothing_of_independence():
    assert check(lm("y ~ .", sample().sort_values("y"))).table.verdict["independence"] == "not tested"


def test_the_row_left_out_is_the_one_named_even_after_missing_rows():
    frame = sample(fault="influential rows").iloc[::-1].copy()
    frame.loc[[390, 380], "x2"] = np.nan
    model = lm("y ~ .", frame)
    found = check(model).table.loc["influential rows"]
    assert found.evidence.startswith("Row 0 ")
    assert set(model.resid.index) - set(run(found.try_next, model=model).resid.index) == {0}


def test_the_random_streams_are_left_alone():
    fit = fit_model("poisson", sample("poisson"))
    pr.set_seed(1)
    first = np.asarray(pr.runif(1))
    pr.set_seed(1)
    assert str(check(fit)) == str(check(fit)) and np.asarray(pr.runif(1)) == first


@pytest.mark.parametrize(("model", "panels"), [("lm", 6), ("logit", 4), ("poisson", 5)])
def test_one_figure(model, panels):
    import matplotlib.pyplot as plt

    report = check(fit_model(model, sample(model, fault="linearity")), plot=True)
    assert len(plt.get_fignums()) == 1 and len(plt.gcf().axes) == panels
    assert pickle.loads(pickle.dumps(report)).plot().axes[0].get_title() == "Linearity: problem"


def test_names_stay_text():
    fit = lm('mpg ~ `<i>$\\\\a"$` + wt', CARS.rename(columns={"disp": '<i>$\\a"$'}))
    report = check(fit)
    assert "<i>" not in report.to_html() and "&lt;i&gt;" in report.to_html()
    report.plot().canvas.draw()
    assert run(report.table.try_next["leakage"], fit=fit).rank == 2


@pytest.mark.filterwarnings("ignore::pyreg.ExtrapolationWarning")
def test_drift_scores_the_rows_that_can_be_predicted():
    frame = sample()
    fit, fresh = lm("y ~ .", frame[:200]), frame[200:].copy()
    fresh.loc[200:209, "g"], fresh.loc[210:212, "x1"] = "d", np.nan
    report = check(fit, fresh)
    assert report.problems == ["new levels"] and 'g has "d" on 10 rows' in str(report)
    errors = fresh.y[13:] - fit.predict(fresh[13:])
    assert report.table["size"]["prediction error"] == approx(np.sqrt((errors**2).mean() / (fit.resid**2).mean()))
    assert len(report.plot().axes) == 3
    for line in report.table.try_next:
        assert run(line, fit=fit, fresh=fresh) is not None


def test_drift_in_a_factor_and_of_a_classifier():
    frame = sample("logit", 2000)
    fit, fresh = glm("y ~ .", "binomial", frame[:1000]), frame[1000:]
    assert check(fit, fresh).problems == []
    assert check(fit, fresh.assign(g="a")).table.evidence["shifted means"].count('g = "') == 1
    assert check(fit, fresh.assign(y=1 - fresh.y)).problems == ["prediction error"]
    assert check(fit, fresh.drop(columns="y")).table.verdict["prediction error"] == "not tested"


def test_drift_of_a_single_row_far_away():
    assert check(lm("mpg ~ log(wt) + factor(cyl)", CARS), {"wt": 40, "cyl": 5}).problems == ["new levels", "ranges"]


def test_the_columns_of_a_matrix_are_predictors():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(200, 2))
    fit = lm("y ~ X", {"X": X, "y": X[:, 1] ** 2 + rng.normal(size=200)})
    assert run(check(fit).table.try_next["linearity"], fit=fit).coef.iloc[-1] == approx(1, abs=0.2)
    assert "shifted means" in check(fit, {"X": X + 1}).problems


def test_survey_weights_raise_no_alarm():
    frame = sample("logit", 2000)
    assert check(glm("y ~ .", "quasibinomial", frame, weights=np.linspace(200, 900, 2000))).problems == []


def test_bad_input_is_named():
    fit = lm("mpg ~ wt", CARS)
    with pytest.raises(pr.UnsupportedError, match="DataFrame"):
        check(CARS)
    with pytest.raises(pr.DataError, match="no column 'wt'"):
        check(fit, CARS[["hp"]])
    with pytest.raises(pr.DataError, match="no rows"):
        check(fit, CARS[:0])
    with pytest.raises(pr.DataError, match="numeric in the fit"):
        check(fit, CARS.assign(wt="heavy"))
    with pytest.raises(pr.ArgumentError, match="plot="):
        check(fit, plot="yes")
