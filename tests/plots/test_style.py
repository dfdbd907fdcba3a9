import io
import subprocess
import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pytest

from pyreg import ArgumentError, abline, hist
from pyreg.plots import style
from pyreg.plots.graphics.scatter import plot_data
from pyreg.plots.labels import label_points, largest
from tests.plots.drawn import dots, named, text_faults

NOTEBOOK = """
import os
os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
from IPython.core.interactiveshell import InteractiveShell
shell, shown = InteractiveShell.instance(), []
shell.enable_gui = lambda gui=None: None
shell.display_pub.publish = lambda data, **_: shown.append("image/png" in data)
shell.displayhook.write_format_data = lambda data, _: shown.append("image/png" in data)
shell.displayhook.write_output_prompt = lambda: None
for cell in [
    "from pyreg import *; import sys; assert 'matplotlib' not in sys.modules",
    "hist([1, 2, 4])",
    "figure = hist([1, 2, 4])",
    "hist([1, 2, 4])\\nabline(v=2)",
    "abline(v=3)",
    "import matplotlib.pyplot as plt\\nhist([1, 2, 4], ax=plt.subplots()[1])",
    "plt.rcParams['figure.max_open_warning'] = 2\\nfor _ in range(3): hist([1, 2, 4])",
]:
    shown.clear()
    shell.run_cell(cell).raise_error()
    print(sum(shown), end=" ")
"""


def test_a_notebook_shows_each_figure_once(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True)
    assert done.stdout.split() == ["0", "1", "1", "1", "1", "1", "3"], done.stderr


@pytest.mark.parametrize("at_prompt", [True, False])
def test_a_window_opens_only_at_a_prompt(monkeypatch, at_prompt):
    ax, shown = style.new_axes(), []
    monkeypatch.setattr(ax.figure.canvas, "required_interactive_framework", "tk")
    monkeypatch.setattr(ax.figure.canvas.manager, "show", lambda: shown.append(True))
    if at_prompt:
        monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    style.finish(ax)
    assert len(shown) == at_prompt


def test_many_plots_give_no_warning_and_spare_the_users_figures():
    own = plt.figure()
    with warnings.catch_warnings(action="error"):
        first = hist([1, 2, 4])
        for _ in range(100):
            style.new_figure((1, 1))
    assert plt.fignum_exists(own.number) and len(plt.get_fignums()) == 20
    first.savefig(picture := io.BytesIO())
    assert picture.getvalue().startswith(b"\x89PNG")


def test_settings_are_untouched_and_dollars_stay_text():
    before = dict(plt.rcParams)
    figure = plot_data(["$\\a$", "$^$"], [1, 2], main="$ to ^$", xlab="$\\nope$", ylab="d$a_ - d$b")
    assert text_faults(figure) == []
    assert dict(plt.rcParams) == before


def test_thinning_keeps_the_outliers_and_leaves_no_holes():
    x, y = np.random.default_rng(1).normal(size=(2, 300_000))
    x[7], y[9] = 9, -8
    drawn = dots(plot_data(x, y))
    assert len(drawn) < 40_000
    assert {(9, y[7]), (x[9], -8), (x.min(), y[x.argmin()]), (x[y.argmax()], y.max())} <= set(map(tuple, drawn))
    for row in np.argsort(-np.hypot(x, y))[:200]:
        assert (np.abs(drawn - (x[row], y[row])) / (np.ptp(x), np.ptp(y))).max(axis=1).min() <= 1 / 360


def test_thinning_heeds_the_limits():
    x, y = np.random.default_rng(1).uniform(size=(2, 50_000))
    x[0] = 1e6
    assert len(dots(plot_data(x, y, xlim=[0, 1]))) > 30_000


def test_names_of_coinciding_points_do_not_overlap():
    ax = style.new_axes()
    style.scatter(ax, np.array([0.0, 1]), np.array([0.0, 1]))
    label_points(ax, np.ones(5), np.ones(5), [f"a long name {k}" for k in range(5)])
    assert len(named(ax.figure)) == 5 and text_faults(ax.figure) == []


def test_largest_skips_missing_scores_and_keeps_ties_in_order():
    assert largest(np.array([1, np.nan, 3, 3, 2]), 3).tolist() == [2, 3, 4]
    assert largest(np.array([np.nan, 1]), 3).tolist() == [1]


def test_additions_go_to_the_latest_plot_or_the_given_axes(monkeypatch):
    _, (left, right) = plt.subplots(1, 2)
    hist([1, 2], ax=left)
    hist([1, 2], ax=right)
    abline(h=1, ax=left)
    abline(v=[1, 2])
    assert (len(left.lines), len(right.lines)) == (3, 0)
    monkeypatch.setattr(style.current(), "latest", None)
    with pytest.raises(ArgumentError, match="none has been drawn"):
        abline(h=0)


def test_stamped_ticks_draw_as_matplotlibs_own():
    def pixels(asks_for_ticks):
        figure = hist([1, 2, 4, 4, 9])
        (ax,) = figure.axes
        if asks_for_ticks:
            ax.get_xticklabels(), ax.get_yticklabels()
        figure.canvas.draw()
        assert bool(ax.xaxis.stamped_marks()) != asks_for_ticks
        return np.array(figure.canvas.buffer_rgba())

    assert np.array_equal(pixels(False), pixels(True))
