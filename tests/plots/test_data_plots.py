import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.colors import to_hex

from pyreg import PyregError, abline, boxplot, data, hist, legend, lines, lowess, pairs, pairs_panels, points, qqnorm
from pyreg.plots.colours import colour
from pyreg.plots.graphics.scatter import plot_data
from pyreg.plots.options import symbol
from tests.plots.drawn import artists, bars, box_numbers, dots, smooth_at, straight, text_faults

CARS, IRIS = data("cars"), data("iris")


@pytest.mark.parametrize(
    "given",
    [
        ("dist ~ speed", CARS),
        ("~ speed + dist", None, CARS),
        (CARS.speed, CARS.dist),
        (CARS,),
        (pl.DataFrame(CARS.to_dict("list")),),
    ],
)
def test_every_spelling_draws_the_same_points(given):
    figure = plot_data(*given)
    np.testing.assert_array_equal(dots(figure), CARS)
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("speed", "dist")


def test_one_vector_is_set_against_its_index():
    assert dots(plot_data([5, None, 7])).tolist() == [[1, 5], [3, 7]]


def test_several_predictors_get_a_panel_each():
    figure = plot_data("log(Petal.Width) ~ Sepal.Width + Species", IRIS)
    logs = np.log(IRIS["Petal.Width"])
    np.testing.assert_allclose(dots(figure)[:, 1], logs)
    np.testing.assert_allclose(box_numbers(figure, 1)[2], logs.groupby(IRIS.Species, observed=True).median())


def test_a_factor_gives_counts_or_shares():
    assert bars(plot_data(["b", "a", "b"]))[:, 3].tolist() == [1, 2]
    shares = bars(plot_data(list("aaab"), list("uvvu")))
    np.testing.assert_allclose(shares[:2], [[0, 0.75, 0, 1 / 3], [0.75, 1, 0, 1]])


@pytest.mark.parametrize("col", ["Species", IRIS.Species, IRIS.Species.astype(str)])
def test_a_factor_colours_its_groups_and_gets_a_key(col):
    figure = plot_data("Petal.Length ~ Sepal.Length", IRIS, col=col)
    drawn = {line.get_color(): line.get_ydata().tolist() for line in artists(figure, "points")}
    key = figure.axes[0].get_legend()
    for number, (handle, text) in enumerate(zip(key.legend_handles, key.get_texts(), strict=True), 1):
        assert handle.get_color() == colour(number)
        assert drawn[colour(number)] == IRIS["Petal.Length"][IRIS.Species == text.get_text()].tolist()


def test_colours_and_symbols_are_recycled():
    figure = plot_data([1, 2, 3], [4, 5, 6], col=["red", "blue"], pch=[1, 17])
    drawn = {(line.get_color(), line.get_marker()): line.get_xdata().tolist() for line in artists(figure, "points")}
    assert drawn == {("red", "o"): [1, 3], ("blue", "^"): [2]}


def test_colour_names_are_rs():
    wanted = {"green": "#00ff00", "grey": "#bebebe", "gray40": "#666666", "red3": "#cd0000", "Dark Red": "#8b0000"}
    assert {name: to_hex(colour(name)) for name in wanted} == wanted


def test_every_symbol_draws():
    figure = plot_data(range(28), pch=[*range(26), ".", "$"])
    assert len(dots(figure)) == 28 and text_faults(figure) == []
    assert symbol(1)["markerfacecolor"] == "none" and "markerfacecolor" not in symbol(19)


def test_limits_type_and_line_style():
    figure = plot_data(CARS, type="l", lty="dashed", lwd=2, xlim=(0, 30), ylim=[150, 0])
    (line,) = artists(figure, "line")
    assert (line.get_linestyle(), line.get_linewidth(), artists(figure, "points")) == ("--", 2.8, [])
    assert (*figure.axes[0].get_xlim(), *figure.axes[0].get_ylim()) == pytest.approx((-1.2, 31.2, 156, -6))


def test_abline_keeps_the_limits_and_is_straight_in_log10():
    figure = plot_data(CARS)
    limits = figure.axes[0].get_ylim()
    np.testing.assert_allclose(straight(abline(-500, 40)), [-500, 40])
    assert figure.axes[0].get_ylim() == limits
    plot_data(CARS, log="xy")
    x, y = artists(figure := abline(coef=[-0.3, 1.6]), "line")[0].get_xy2()
    assert np.log10(y) == pytest.approx(-0.3 + 1.6 * np.log10(x)) and text_faults(figure) == []


def test_lines_points_and_legend_add_to_the_plot():
    figure, smooth = plot_data(CARS, type="n"), lowess(CARS)
    lines(smooth)
    points("dist ~ speed", data=CARS[:3])
    legend("topleft", ["_a", "b"], col=[1, "red"], lty=[1, 2])
    np.testing.assert_array_equal(artists(figure, "line")[0].get_ydata(), smooth.y)
    np.testing.assert_array_equal(dots(figure), CARS[:3])
    key = figure.axes[0].get_legend()
    assert [text.get_text() for text in key.get_texts()] == ["_a", "b"]
    assert [(line.get_color(), line.get_linestyle()) for line in key.legend_handles] == [
        ("#000000", "-"),
        ("red", "--"),
    ]


@pytest.mark.parametrize("step", ["D", "h"])
def test_dates_are_written_as_dates(step):
    figure = plot_data("y ~ t", pd.DataFrame({"t": pd.date_range("2021-02-28", periods=40, freq=step), "y": 1.0}))
    assert any("Mar" in tick.get_text() for tick in figure.axes[0].get_xticklabels())


def test_pairs_sets_each_column_against_each_other():
    figure = pairs(IRIS.iloc[:, :3])
    np.testing.assert_array_equal(dots(figure, 5), IRIS.iloc[:, [2, 1]])
    assert text_faults(figure) == []


def test_pairs_panels_shows_smooths_counts_and_correlations():
    frame = IRIS.iloc[:, [0, 1, 4]]
    figure, smooth = pairs_panels(frame, by="Species"), lowess(frame)
    texts = ["-0.12", "setosa: 0.74", "versicolor: 0.53", "virginica: 0.46"]
    assert [text.get_text() for text in figure.axes[1].texts] == texts
    np.testing.assert_allclose(smooth_at(figure, smooth.x, 2), smooth.y)
    np.testing.assert_array_equal(bars(figure)[:, 3], hist(frame.iloc[:, 0], plot=False).counts)
    np.testing.assert_allclose(straight(pairs_panels(CARS, lm=True), 2), np.polyfit(CARS.speed, CARS.dist, 1)[::-1])


def test_lowess_returns_data_that_it_already_passes_through():
    x, y = [0.21, 1.26, 9.19, 26.11, 62.75], [-2.41, 5.08, -0.79, 1.62, -1.89]
    np.testing.assert_allclose(lowess(x, y).y, y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot_data([1, 2], [1, 2, 3]), "pair up"),
        (lambda: plot_data([np.nan], [1]), "nothing to plot"),
        (lambda: plot_data(CARS, color="red"), "did you mean 'col'"),
        (lambda: plot_data(CARS, col="gren"), "did you mean 'green'"),
        (lambda: plot_data(CARS, pch=40), "0 to 25"),
        (lambda: plot_data(CARS, xlim=5), "two finite numbers"),
        (lambda: plot_data(CARS, col=IRIS.Species), "150 values for 50"),
        (lambda: plot_data(CARS, ax="left"), "matplotlib Axes"),
        (lambda: plot_data("dist ~ sped", CARS), "did you mean 'speed'"),
        (lambda: plot_data(IRIS, xlab="x"), "not 'xlab'"),
        (lambda: hist(IRIS.Species), "'Species' should be numbers"),
        (lambda: hist(CARS.dist, breaks=[0, 50]), "should span"),
        (lambda: qqnorm([]), "no finite values"),
        (lambda: boxplot("~ dist", CARS), "a response and a group"),
        (lambda: pairs(np.ones((2, 30))), "too many"),
        (lambda: lowess([1, 2, None], [1, 2, 3]), "missing or infinite"),
        (lambda: lowess(CARS, f=0), "positive"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(PyregError, match=message):
        call()


def test_colours_stay_with_their_rows_when_values_are_missing():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [None, 5, 6], "z": 0})
    figure = plot_data("y ~ . - z", frame, col=["red", "blue", "black"])
    drawn = {line.get_color(): line.get_xdata().tolist() for line in artists(figure, "points")}
    assert drawn == {"red": [], "blue": [2], "black": [3]} and len(figure.axes) == 1
