"""Advice on real fits, and the small courtesies of data and notebooks."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pyreg as r

CARS, CHICKS = r.data("mtcars"), r.data("ChickWeight")


def test_repeated_measures_and_yes_or_no():
    fit = r.lm("weight ~ Time + Diet", CHICKS)
    for report in r.check(fit), r.check(fit, group="~ Chick"):
        assert 'cluster="~ Chick"' in report.table.loc["independence", "try_next"]
    assert "glm(" in r.check(r.lm("am ~ wt", CARS)).table.loc["normality", "advice"]


def test_a_hand_made_square_and_a_labelled_row():
    assert "collinearity" not in r.check(r.lm("mpg ~ wt + wt2 + qsec", CARS.assign(wt2=CARS.wt**2 / 10))).problems
    fit = r.lm("prestige ~ income + education", r.data("Duncan"))
    line = r.check(fit).table.loc["influential rows", "try_next"]
    assert set(r.fitted(fit).index) - set(r.fitted(eval(line, vars(r) | {"fit": fit})).index) == {"minister"}


def test_sums_of_coefficients():
    fit = r.lm("mpg ~ wt + pmax(wt - 3, 0)", CARS)
    assert r.explain(fit).table.value.iloc[1:3].tolist() == approx(np.cumsum(fit.estimates[1:]))
    fit = r.lm("mpg ~ wt * hp", CARS)
    assert r.explain(fit).table.value["wt, at typical values"] == approx(fit.estimates[1] + 123 * fit.estimates[3])
    means = CARS.groupby("cyl").mpg.mean()
    assert r.explain(r.lm("mpg ~ ordered(cyl)", CARS)).table.value['cyl = "6"'] == approx(means[6] - means[4])


def test_years_overdispersion_and_wide_factors():
    years = pd.DataFrame({"y": np.arange(40) * 2.0 + np.arange(40) % 2}, pd.period_range("1950", periods=40, freq="Y"))
    assert r.explain(r.lm("y ~ year", years.rename_axis("year"))).table.value["year"] == approx(2, abs=0.01)
    assert "overdispersed" in str(r.explain(r.glm("breaks ~ wool", r.poisson, r.data("warpbreaks"))))
    assert len(str(r.explain(r.lm("weight ~ Time + factor(Chick, ordered = FALSE)", CHICKS))).split("\n")) < 40


def test_an_interaction_is_drawn():
    legend = r.plot_effects(r.lm("weight ~ Time * Diet", CHICKS), "Time")
    legends = [*legend.legends, legend.axes[0].get_legend()]
    assert [text.get_text() for text in next(filter(None, legends)).get_texts()] == ["1", "2", "3", "4"]


def test_records_and_index_levels():
    fit = r.lm("mpg ~ wt", CARS.set_index("wt"))
    assert r.predict(fit, [{"wt": 3}]).tolist() == approx([21.25], abs=0.01)
    assert r.coef(r.lm("mpg ~ .", CARS[["mpg", "wt", "hp"]].set_index("wt"))).index.tolist() == ["(Intercept)", "hp"]


def test_a_notebook_shows_the_users_line_and_the_message():
    with pytest.raises(r.PyregError) as caught:
        r.lm("y ~ x", r.df)
    line, message = caught.value._render_traceback_()
    assert "r.df" in line
    assert "no frame called `df`" in message
