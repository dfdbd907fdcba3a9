"""Reading back what a figure holds. drawn.R does the same for R's plots."""

import itertools

import numpy as np


def artists(figure, gid, panel=0):
    return [artist for artist in figure.axes[panel].get_children() if artist.get_gid() == gid]


def dots(figure, panel=0):
    """The x and y of the points."""
    return np.concatenate([line.get_xydata() for line in artists(figure, "points", panel)])


def sorted_dots(figure, panel=0):
    return np.sort(dots(figure, panel), axis=0)


def smooth_at(figure, x, panel=0):
    return np.interp(x, *artists(figure, "smooth", panel)[0].get_data())


def straight(figure, panel=0):
    """The intercept and slope of the last sloping line."""
    line = artists(figure, "line", panel)[-1]
    (x0, y0), (x1, y1) = line.get_xy1(), line.get_xy2()
    return np.array([y0 - x0 * (y1 - y0) / (x1 - x0), (y1 - y0) / (x1 - x0)])


def named(figure, panel=0):
    """The names written beside points, in alphabetical order."""
    return sorted(text.get_text() for text in artists(figure, "label", panel))


def bars(figure, panel=0):
    """The left, right, bottom and top of each bar."""
    corners = np.array([path.vertices[:4] for each in artists(figure, "bars", panel) for path in each.get_paths()])
    return np.column_stack([corners[:, 0, 0], corners[:, 2, 0], corners[:, 0, 1], corners[:, 2, 1]])


def box_numbers(figure, panel=0):
    """Whiskers, hinges and median: five rows, and a column for each box."""
    lowest, highest, median = (
        [segment[0, 1] for segment in each.get_segments()]
        for each in artists(figure, "whiskers", panel) + artists(figure, "medians", panel)
    )
    return np.array([lowest, *bars(figure, panel)[:, 2:3].T, median, *bars(figure, panel)[:, 3:].T, highest])


def text_faults(figure):
    """Titles, axis labels, tick labels and point names that leave the figure or cover each other."""
    from matplotlib.text import Text

    figure.canvas.draw()
    texts = list(figure.texts)
    for ax in figure.axes:
        texts += [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
        for axis, place in ((ax.xaxis, 0), (ax.yaxis, 1)):
            low, high = sorted(axis.get_view_interval())
            texts += [tick for tick in axis.get_ticklabels(which="both") if low <= tick.get_position()[place] <= high]
    boxes = [(text, Text.get_window_extent(text).padded(-1)) for text in texts if text.get_text()]
    faults = [text.get_text() for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4]
    upright = [(text, box) for text, box in boxes if text.get_rotation() % 90 == 0]
    pairs = itertools.combinations(upright, 2)
    return faults + [(a.get_text(), b.get_text()) for (a, one), (b, other) in pairs if one.overlaps(other)]


def spikes(figure, panel=0):
    """The x and height of each vertical line."""
    return artists(figure, "spikes", panel)[0].get_xydata()[1::3]


def band(figure, gid, panel=0, number=0):
    """The x of a band, and its lower and upper edge."""
    corners = artists(figure, gid, panel)[number].get_paths()[0].vertices
    x = np.unique(corners[:, 0])
    return x, *np.transpose([np.sort(corners[corners[:, 0] == each, 1])[[0, -1]] for each in x])
