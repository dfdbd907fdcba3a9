import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pyreg as r
from tests.validation.test_cross_validation import MAKERS, sample_frame

cars = r.data("mtcars")


def curves_of(ax):
    return [line for line in ax.lines if line.get_gid() == "effect"]


def test_a_grid_is_predict_at_typical_values():
    fit = r.lm("mpg ~ log(hp) + wt + factor(cyl) + am", cars)
    table = r.predict_grid(fit, hp=[100, 200], interval="pred", level=0.9)
    rows = r.data_frame(hp=[100, 200], wt=cars.wt.mean(), cyl=8, am=0)
    assert table[["fit", "lwr", "upr"]].to_numpy() == approx(fit.predict(rows, interval="pred", level=0.9).to_numpy())
    assert table.held == approx({"wt": cars.wt.mean(), "cyl": 8, "am": 0})
    assert "wt = 3.217, cyl = 8, am = 0" in str(table)


def test_a_glm_is_on_the_response_scale_and_names_its_event():
    fit = r.glm("churn ~ day_mins + intl_plan", r.binomial, r.data("churn_mlc"))
    table = r.predict_grid(fit, day_mins=[100, 300], intl_plan=["yes", "no"])
    assert table.fit.tolist() == approx(fit.predict(table, type="response").tolist())
    assert ((table.lwr > 0) & (table.lwr < table.fit) & (table.upr < 1)).all()
    assert 'churn = "no"' in str(table)


@pytest.mark.usefixtures("exact")
def test_two_class_multinom_has_the_limits_of_glm():
    wanted = r.predict_grid(r.glm("am ~ wt", r.binomial, cars), wt=[2, 3]).to_numpy()
    assert r.predict_grid(r.multinom("am ~ wt", cars, trace=False), wt=[2, 3]).to_numpy() == approx(wanted, rel=1e-4)


def test_a_straight_nls_has_the_limits_of_lm():
    curve = r.nls("mpg ~ a + b * wt + c * hp", cars, start={"a": 1, "b": 1, "c": 1})
    wanted = r.predict_grid(r.lm("mpg ~ wt + hp", cars), wt=[2, 3]).to_numpy()
    assert r.predict_grid(curve, wt=[2, 3]).to_numpy() == approx(wanted, rel=1e-5)


def test_awkward_names():
    d = cars.rename(columns={"wt": "fit", "hp": "level", "qsec": "Solar.R"})
    model = r.lm("mpg ~ fit + level + Solar.R", d)
    table = r.predict_grid(model, {"level": [100, 150]}, fit=3, Solar_R=18, level=0.9)
    assert list(table.columns) == ["level", "fit_", "Solar.R", "fit", "lwr", "upr"]
    assert table.fit.tolist() == approx(model.predict({"level": [100, 150], "fit": 3, "Solar.R": 18}).tolist())
    with pytest.raises(r.ArgumentError, match="for the predictor, write"):
        r.predict_grid(model, level=[100, 150])


def test_dates_may_vary_or_be_held():
    d = cars.assign(day=pd.date_range("2024-01-01", periods=32))
    fit = r.lm("mpg ~ day + wt", d)
    assert r.predict_grid(fit, wt=cars.wt.mean()).fit.item() == approx(cars.mpg.mean())
    assert r.predict_grid(fit, wt=3).held == {"day": "2024-01-16"}
    assert "Feb" in [tick.get_text() for tick in r.plot_effects(fit, "day").axes[0].get_xticklabels()]
    table = r.predict_grid(fit, day=d.day[:2])
    assert table.fit.tolist() == approx(fit.predict(d[:2].assign(wt=cars.wt.mean())).tolist())


@pytest.mark.parametrize("name", [name for name in MAKERS if name != "glmnet"])
def test_every_model_is_drawn_as_its_grid(name):
    fit = MAKERS[name](sample_frame())
    lines = curves_of(r.plot_effects(fit, "x").axes[0])
    table = r.predict_grid(fit, x=lines[0].get_xdata())
    assert np.column_stack([line.get_ydata() for line in lines]).ravel() == approx(table.fit.to_numpy())


def test_panels_share_a_scale_and_by_gives_a_curve_for_each_level():
    fit = r.lm("mpg ~ wt * factor(am) + factor(cyl) + offset(qsec)", cars)
    along, levels = r.plot_effects(fit, by="am").axes
    assert (along.get_xlabel(), levels.get_xlabel(), along.get_ylim()) == ("wt", "cyl", levels.get_ylim())
    assert curves_of(levels)[1].get_ydata() == approx(r.predict_grid(fit, cyl=[4, 6, 8], am=1).fit.to_numpy())
    assert len(along.collections) == 2


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda fit: r.predict_grid(fit, wtt=1), "did you mean 'wt'"),
        (lambda fit: r.predict_grid(fit, [1, 2]), "name the predictor"),
        (lambda fit: r.predict_grid(fit, wt=[]), "one or more"),
        (lambda fit: r.predict_grid(fit, wt="heavy"), "numeric"),
        (lambda fit: r.predict_grid(fit, cyl=5), "new level"),
        (lambda fit: r.predict_grid(fit, {"wt": 2}, wt=3), "twice"),
        (lambda fit: r.predict_grid(r.glm("am ~ wt", r.binomial, cars), interval="prediction"), "needs lm"),
        (lambda fit: r.plot_effects(fit, "wt", by="wt"), "no predictor"),
        (lambda fit: r.plot_effects(r.glmnet(cars[["wt", "hp"]], cars.mpg)), "from a formula"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(r.PyregError, match=words):
        call(r.lm("mpg ~ wt + factor(cyl)", cars))
