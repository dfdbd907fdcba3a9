import numpy as np
import pytest

from pyreg import ArgumentError, DataError, axis, boxplot, cbind, hist, matlines, plot, sqrt, title


def shown_labels(figure):
    figure.canvas.draw()
    return [label.get_text() for label in figure.axes[0].get_xticklabels()]


@pytest.mark.parametrize("draw", [plot, hist, boxplot])
def test_xaxt_hides_the_ticks_until_axis_draws_them(draw):
    figure = draw([3, 5, 4], xaxt="n")
    limits = figure.axes[0].get_xlim()
    assert shown_labels(figure) == []
    axis(1, at=[1, 2, 30], labels=["$a$", "b", "c"])
    assert shown_labels(figure)[:2] == ["$a$", "b"]
    assert figure.axes[0].get_xlim() == limits


def test_matlines_draws_a_line_for_each_column():
    plot([1, 2], [1, 2], type="n")
    first, second = matlines([1, 2], cbind(a=[3, 4], b=[5, 6]), col="blue").axes[0].lines
    assert (first.get_ydata().tolist(), second.get_ydata().tolist()) == ([3, 4], [5, 6])
    assert (first.get_color(), second.get_color(), second.get_linestyle()) == ("blue", "blue", "--")


def test_an_outer_title_heads_the_figure():
    plot([1, 2], main="inner")
    figure = title("outer", xlab="x", outer=True)
    assert (figure.get_suptitle(), figure.axes[0].get_title(), figure.axes[0].get_xlabel()) == ("outer", "inner", "x")


def test_unnamed_vectors_are_labelled_as_they_were_written():
    dose = [1, 4, 9]
    ax = plot(dose, sqrt(dose)).axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("dose", "sqrt(dose)")


@pytest.mark.parametrize("pch", ["+", "|"])
def test_thin_symbols_leave_ink(pch):
    figure = plot(range(500), range(500), pch=pch, col="red", cex=0.5)
    figure.set_dpi(50)
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba()).astype(int)
    assert (pixels[..., 0] - pixels[..., 1] > 50).sum() > 100


def test_bad_additions_are_explained():
    plot([1, 2])
    with pytest.raises(ArgumentError, match="one for each"):
        axis(1, at=[1, 2], labels=["a"])
    with pytest.raises(ArgumentError, match="side=5"):
        axis(5)
    with pytest.raises(DataError, match="same rows"):
        matlines([1, 2, 3], cbind(a=[3, 4]))
