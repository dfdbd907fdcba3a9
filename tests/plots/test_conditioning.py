"""coplot, and the panel functions that it shares with pairs."""

import pytest

import pyreg as r

CARS = r.data("mtcars")


def test_each_panel_gets_its_rows_and_their_colours():
    seen = []
    r.coplot("mpg ~ wt | factor(am) * factor(vs)", CARS, col=CARS.gear, panel=lambda *xy, col: seen.append((*xy, col)))
    for (x, y, col), (_, rows) in zip(seen, CARS.groupby(["vs", "am"]), strict=True):
        assert [list(x), list(y), list(col)] == [list(rows.wt), list(rows.mpg), list(rows.gear)]


def test_a_panel_function_draws_on_its_own_half():
    figure = r.pairs(CARS[["mpg", "wt"]], lower_panel=r.panel_smooth, upper_panel=None, gap=0)
    assert not figure.axes[1].has_data()
    assert figure.axes[2].lines[-1].get_ydata()[0] == pytest.approx(r.lowess(CARS.mpg, CARS.wt).y[0])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("mpg ~ wt", {}, "such as"),
        ("mpg ~ wt + hp | am", {}, "such as"),
        ("mpg ~ wt | hp", {"rows": 1, "columns": 2}, "do not suit 6 panels"),
        ("mpg ~ wt | factor(hp) * factor(disp)", {}, "too many"),
        ("mpg ~ wt | hp", {"overlap": 1}, "below 1"),
        ("mpg ~ wt | hp", {"panel": "smooth"}, "should be a function"),
    ],
)
def test_bad_input(formula, options, message):
    with pytest.raises(r.PyregError, match=message):
        r.coplot(formula, CARS, **options)
