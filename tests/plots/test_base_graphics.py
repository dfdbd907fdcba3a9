import numpy as np
import pytest
from matplotlib.image import imread

import pyreg as r
from tests.plots.drawn import artists, dots, named, text_faults

CARS = r.data("mtcars")
FIT = r.lm("mpg ~ wt", CARS)


@pytest.fixture(autouse=True)
def fresh_device():
    yield
    r.graphics_off()


def test_panels_fill_the_grid_by_column_and_then_a_new_page():
    old = r.par(mfcol=[2, 2])
    page = r.hist(CARS.mpg)
    assert r.plot(FIT, which=[1, 2, 3]) is page
    assert [ax.get_subplotspec().num1 for ax in page.axes] == [0, 2, 1, 3]
    assert not text_faults(page)
    assert r.hist(CARS.mpg) is not page
    r.par(old)
    assert r.hist(CARS.mpg) is not r.hist(CARS.mpg)


def test_each_page_gets_a_file_of_the_size_asked(tmp_path):
    r.png(tmp_path / "p%d.png", 300, 200)
    r.hist(CARS.mpg), r.hist(CARS.wt), r.dev_off()
    assert [imread(path).shape[:2] for path in tmp_path.iterdir()] == [(200, 300)] * 2


def test_subset_keeps_colours_with_their_rows():
    figure = r.plot("mpg ~ wt", CARS, subset="cyl == 4", col=np.where(CARS.cyl == 4, "red", "blue"))
    assert len(dots(figure)) == 11
    assert [each.get_color() for each in artists(figure, "points")] == ["red"]


def test_rows_are_numbered_without_labels():
    assert named(r.plot(FIT, which=1, labels_id=None)) == ["17", "18", "20"]


def test_labels_fit_after_zooming_and_additions():
    figure = r.plot("factor(am) ~ disp", CARS)
    assert not text_faults(figure)
    figure.axes[0].set_ylim(-200000, 200000)
    r.mtext("far out", side=3, line=3)
    assert not text_faults(figure)
