import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from pyreg import (
    DataWarning,
    PyregError,
    abline,
    avPlots,
    binomial,
    coefplot,
    confint,
    cooks_distance,
    crPlots,
    data,
    glm,
    influencePlot,
    lm,
    lowess,
    plot,
    plot_fit,
    predict,
    qqPlot,
    residualPlots,
    summary,
    termplot,
)
from tests.plots.drawn import artists, band, dots, named, smooth_at, straight, text_faults

MTCARS, IRIS = data("mtcars"), data("iris")
FIT = lm("mpg ~ wt + hp", MTCARS)


def curves(figure):
    return [line.get_data() for line in artists(figure, "curve")]


def test_the_default_is_rs_four_panels_in_a_square():
    figure = plot(FIT)
    titles = ["Residuals vs Fitted", "Q-Q Residuals", "Scale-Location", "Residuals vs Leverage"]
    assert [ax.get_title() for ax in figure.axes] == titles
    assert figure.axes[0].get_gridspec().get_geometry() == (2, 2)
    assert text_faults(figure) == []


def test_cook_contours_have_their_level():
    for line, level in zip(artists(plot(FIT, 5), "contour"), [0.5, 0.5, 1, 1], strict=True):
        hat, standardized = line.get_data()
        np.testing.assert_allclose(standardized**2 * hat / (1 - hat) / 3, level)


def test_constant_leverage_shows_the_factor_levels():
    breaks = data("warpbreaks")
    figure = plot(lm("breaks ~ wool + tension", breaks), 5)
    assert figure.axes[0].get_title() == "Constant Leverage:\nResiduals vs Factor Levels"
    np.testing.assert_array_equal(dots(figure)[:, 0], breaks.wool.cat.codes * 3 + breaks.tension.cat.codes)


def test_rows_of_leverage_one_are_reported():
    with pytest.warns(DataWarning, match="leverage one.*Ferrari Dino, Maserati Bora"):
        assert len(dots(plot(lm("mpg ~ factor(carb)", MTCARS), 5))) == 30


def test_options_of_the_diagnostics():
    figure, axes = plt.subplots(1, 2)
    options = {"id_n": 1, "labels_id": MTCARS.hp, "add_smooth": False, "caption": ["a", "b"], "col": MTCARS.am + 1}
    assert plot(FIT, [1, 2], ax=axes, **options) is figure
    assert (named(figure), artists(figure, "smooth"), axes[1].get_title()) == (["65"], [], "b")
    manual = next(line for line in artists(figure, "points", 1) if len(line.get_xdata()) == 13)
    assert manual.get_ydata().max() == dots(figure, 1)[:, 1].max()


def test_many_rows_keep_their_extremes_and_the_exact_smooth():
    fit = lm("price ~ carat + depth + x + y + z", data("diamonds"))
    figure, smooth = plot(fit, range(1, 7)), lowess(fit.fitted, fit.residuals)
    assert len(dots(figure)) < 20_000
    np.testing.assert_allclose(np.abs(dots(figure)[:, 1]).max(), fit.residuals.abs().max())
    np.testing.assert_allclose(smooth_at(figure, smooth.x), smooth.y, atol=1e-6)
    assert named(figure, 4) == sorted(map(str, cooks_distance(fit).nlargest(3).index))
    assert text_faults(figure) == []


def test_abline_takes_a_fit():
    fit = lm("mpg ~ wt", MTCARS)
    plot("mpg ~ wt", MTCARS)
    np.testing.assert_allclose(straight(abline(fit)), fit.coef)
    np.testing.assert_allclose(straight(abline(lm("mpg ~ 0 + wt", MTCARS))), [0, 5.291624], atol=1e-6)
    with pytest.warns(DataWarning, match="first two of 3"):
        abline(FIT)


def test_plot_fit_draws_predictions_on_the_scale_of_the_data():
    fit = lm("log(mpg) ~ log(hp) + wt", MTCARS)
    figure = plot_fit(fit, interval="both", level=0.9, residuals=True)
    ((x, y),) = curves(figure)
    np.testing.assert_allclose(dots(figure), MTCARS[["hp", "mpg"]])
    for kind in ("confidence", "prediction"):
        wanted = np.exp(predict(fit, {"hp": x, "wt": MTCARS.wt.mean()}, interval=kind, level=0.9))
        np.testing.assert_allclose([y, *band(figure, kind)[1:]], wanted.T)
    np.testing.assert_allclose(artists(figure, "residuals")[0].get_ydata()[::3], np.exp(fit.fitted))
    assert (figure.axes[0].get_title(), figure.axes[0].get_ylabel()) == ("At wt = 3.217", "mpg")


def test_plot_fit_of_a_glm_shows_probabilities():
    fit = glm("factor(vs) ~ wt + drat", binomial, MTCARS)
    figure = plot_fit(fit, x="drat", at={"wt": 3})
    ((x, y),) = curves(figure)
    wanted = predict(fit, {"drat": x, "wt": 3}, type="response", interval="confidence")
    np.testing.assert_allclose([y, *band(figure, "confidence")[1:]], wanted.T)
    np.testing.assert_array_equal(dots(figure)[:, 1], MTCARS.vs)


def test_by_a_variable_outside_the_model_shows_simpsons_paradox():
    figure = plot_fit(lm("Sepal.Width ~ Sepal.Length", IRIS), by="Species")
    parts = [part for _, part in IRIS.groupby("Species", observed=True)] + [IRIS]
    for (x, y), part in zip(curves(figure), parts, strict=True):
        np.testing.assert_allclose(np.polyfit(x, y, 1), np.polyfit(part["Sepal.Length"], part["Sepal.Width"], 1))
        assert (x[0], x[-1]) == (part["Sepal.Length"].min(), part["Sepal.Length"].max())


def test_by_a_variable_of_the_model_uses_the_model():
    fit = lm("mpg ~ factor(cyl) + wt", MTCARS)
    for (x, y), cyl in zip(curves(plot_fit(fit, by="cyl")), [4, 6, 8], strict=True):
        np.testing.assert_allclose(y, predict(fit, {"wt": x, "cyl": cyl}))


def test_a_factor_on_the_axis_keeps_its_order():
    breaks = data("warpbreaks")
    figure = plot_fit(lm("breaks ~ tension", breaks))
    np.testing.assert_allclose(curves(figure)[0][1], breaks.groupby("tension", observed=True).breaks.mean())
    assert [tick.get_text() for tick in figure.axes[0].get_xticklabels()] == ["L", "M", "H"]


def test_several_fits_share_a_plot():
    fits = [lm(formula, MTCARS) for formula in ("mpg ~ 1", "mpg ~ poly(hp, 2)")]
    (_, level), (x, y) = curves(plot_fit(*fits))
    np.testing.assert_allclose(level, MTCARS.mpg.mean())
    np.testing.assert_allclose(y, predict(fits[1], {"hp": x}))


@pytest.mark.parametrize("fit", [lm("mpg ~ wt + I(2 * wt) + hp", MTCARS), glm("vs ~ wt + hp", binomial, MTCARS)])
def test_added_variable_points_have_the_coefficient_as_slope(fit):
    figure = avPlots(fit)
    for panel, name in enumerate(["wt", "hp"]):
        x, y = dots(figure, panel).T
        np.testing.assert_allclose([x @ y / (x @ x), straight(figure, panel)[1]], fit.coef[name], rtol=1e-4)
    assert len(figure.axes) == 2 and text_faults(figure) == []


def test_bubble_areas_follow_cooks_distance():
    (bubbles,) = artists(influencePlot(FIT).figure, "bubbles")
    cook = cooks_distance(FIT).sort_values(ascending=False)
    np.testing.assert_allclose(bubbles.get_sizes() / bubbles.get_sizes()[0], cook / cook.max())


def test_influence_names_stay_apart_beside_rows_of_leverage_one():
    assert text_faults(influencePlot(lm("mpg ~ wt + factor(carb)", MTCARS)).figure) == []


def test_coefplot_draws_the_intervals():
    figure = coefplot(FIT, lm("mpg ~ qsec + wt", MTCARS), level=0.9)
    ends = [segment[:, 0] for segment in artists(figure, "intervals")[0].get_segments()[:2]]
    np.testing.assert_allclose(ends, confint(FIT, level=0.9).iloc[1:])
    assert [tick.get_text() for tick in figure.axes[0].get_yticklabels()] == ["wt", "hp", "qsec"]


def test_curvature_test_is_that_of_the_weighted_refit_and_blank_for_an_indicator(capsys):
    residualPlots(lm("mpg ~ wt + am", MTCARS, weights="carb - 1"))
    larger = summary(lm("mpg ~ wt + am + I(wt^2)", MTCARS, weights="carb - 1")).coefficients
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert rows[1][:2] == ["wt", f"{larger['t value'].iloc[-1]:.4f}"] and rows[2] == ["am"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot(FIT, which=7), "1 to 6"),
        (lambda: plot(FIT, idn=2), "did you mean 'id_n'"),
        (lambda: plot(FIT, ax=plt.subplots()[1]), "4 panel"),
        (lambda: plot(lm("y ~ x", pd.DataFrame({"x": [1, 2], "y": [1, 3]}))), "residual degrees of freedom"),
        (lambda: plot_fit(FIT, x="wtt"), "did you mean 'wt'"),
        (lambda: plot_fit(FIT, "wt"), "x='wt'"),
        (lambda: plot_fit(FIT, by="disp"), "too many"),
        (lambda: plot_fit(FIT, lm("qsec ~ wt", MTCARS)), "different responses"),
        (lambda: plot_fit(glm("am ~ wt", binomial, MTCARS), interval="pred"), "not have a prediction band"),
        (lambda: termplot(FIT, terms="disp"), "not a term"),
        (lambda: crPlots(lm("mpg ~ wt * hp", MTCARS)), "interactions"),
        (lambda: avPlots(lm("mpg ~ 1", MTCARS)), "no terms"),
        (lambda: qqPlot(glm("am ~ wt", binomial, MTCARS)), "which=2"),
        (lambda: qqPlot(lm("k ~ wt", MTCARS.assign(k=1))), "exact"),
        (lambda: coefplot(MTCARS), "give it a fit"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(PyregError, match=message):
        call()
