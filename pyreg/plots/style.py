"""The look that all plots share, and a figure's life from making to showing. matplotlib's settings are left alone.

A plot is `ax = new_axes(ax)` (or `new_panels`), some drawing, `set_labels(ax, ...)` and `return finish(ax)`.
"""

from __future__ import annotations

import math
import sys
import textwrap
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pyreg.base import hooks
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError
from pyreg.base.type_names import type_name
from pyreg.plots.colours import colour
from pyreg.plots.device import Device, current
from pyreg.plots.panel import dress, font_of, worn

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from pyreg.plots.page import Page

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
POINT, ACCENT = PALETTE[:2]
INK, GUIDE, FILL = "#222222", "#808080", "#BFDCEC"
MARKERS = ("o", "^", "s", "D", "v", "P", "X")
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # for any text that holds a user's words

THIN_ABOVE = 10_000
_CELLS = 360


def new_axes(ax: Axes | None = None, size: tuple[float, float] = (6.4, 4.6)) -> Axes:
    """The caller's axes, or the one panel of a new figure of `size` inches."""
    return new_panels(1, ax, size=size)[0]


def new_panels(
    count: int, ax: Any = None, *, columns: int | None = None, size: tuple[float, float] | None = None
) -> list[Axes]:
    """The caller's `count` panels, or the next cells of `par(mfrow=)`, or a new figure's, of `size` inches each."""
    if ax is not None:
        return _given_panels(ax, count)
    device = current()
    if device.is_divided():
        return [_next_panel(device) for _ in range(count)]
    columns = columns or (count if count <= 3 else math.ceil(math.sqrt(count)))
    rows = math.ceil(count / columns)
    grid = Device(settings=device.settings)
    grid.divide(np.arange(1, rows * columns + 1).reshape(rows, columns))
    page = new_figure(_page_size(rows, columns, size))
    return [_add_panel(page, grid, number) for number in range(1, count + 1)]


def _page_size(rows: int, columns: int, size: tuple[float, float] | None = None) -> tuple[float, float]:
    width, height = size or ((6.4, 4.6) if rows * columns == 1 else (4.6, 3.7) if columns <= 2 else (3.7, 3.2))
    return width * columns, height * rows


def _next_panel(device: Device) -> Axes:
    has_page = device.page is not None and (device.kind != "screen" or _is_open(device.page))
    is_over = device.settings.pop("new", False) and has_page
    if not is_over:
        if not has_page or device.used >= device.cells.max():
            new_figure(_page_size(*device.cells.shape))
            device.used = 0
        device.used += 1
    ax = _add_panel(device.page, device, min(device.used, int(device.cells.max())))
    ax.patch.set_visible(not is_over)
    return ax


def _add_panel(page: Page, device: Device, number: int) -> Axes:
    rows, columns = (slice(at.min(), at.max() + 1) for at in np.nonzero(device.cells == number))
    across, down = (np.append(0, sizes.cumsum()) / sizes.sum() for sizes in (device.widths, device.heights))
    own = across[columns.start], across[columns.stop], 1 - down[rows.stop], 1 - down[rows.start]
    left, right, bottom, top = device.settings.get("fig", own)
    spec = page.add_gridspec(*device.cells.shape)[rows, columns]
    margins = device.margins("mar", "mai"), device.margins("oma", "omi")
    return style_axes(page.add_panel(spec, (left, bottom, right, top), *margins))


def _given_panels(ax: Any, count: int) -> list[Axes]:
    from matplotlib.axes import Axes

    panels = list(np.ravel(np.asarray(ax, dtype=object)))
    if not all(isinstance(panel, Axes) for panel in panels):
        raise ArgumentError(f"ax= should be matplotlib Axes, as from plt.subplots(), not {type_name(ax)}")
    if len(panels) != count:
        raise ArgumentError(f"this plot has {count} panel(s) but ax= holds {len(panels)}; give one Axes for each")
    return panels


def new_figure(size: tuple[float, float]) -> Page:
    """An empty page of the current device, of `size` inches unless the device has its own."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from pyreg.plots.page import Page

    device = current()
    if device.kind == "screen":
        page = _new_window(device.size or size, Page)
    else:
        page = Page(figsize=device.size, layout="none")
        FigureCanvasAgg(page)
        device.pages.append(page)
    if "bg" in device.settings:
        page.set_facecolor(colour(device.settings["bg"]))
    device.page, device.used = page, int(device.cells.max())
    return page


def _new_window(size: tuple[float, float], kind: type[Page]) -> Any:
    """A pyplot figure. At pyplot's limit the oldest of pyreg's are closed; they can still be saved."""
    import matplotlib.pyplot as plt

    open_figures = hooks.open_figures()
    limit = plt.rcParams["figure.max_open_warning"]
    surplus = max(len(open_figures) + 1 - limit, 0) if limit >= 1 else 0
    for old in [figure for figure in open_figures if figure.get_gid() == "pyreg"][:surplus]:
        if _in_notebook():
            sys.modules["IPython.display"].display(old)
        plt.close(old)
    figure = plt.figure(figsize=size, layout="none", FigureClass=kind)
    figure.set_gid("pyreg")
    return figure


def style_axes(ax: Axes) -> Axes:
    """Give a new panel the shared look."""
    from pyreg.plots.ticks import RoundTicks

    for side, spine in ax.spines.items():
        spine.set_visible(side in ("left", "bottom"))
        spine.set_color(GUIDE)
    ax.tick_params(color=GUIDE, labelsize=9)
    ax.ticklabel_format(useOffset=False)
    for axis, most in ((ax.xaxis, min(max(int(panel_points(ax)[0] // 38), 4), 8)), (ax.yaxis, 7)):
        axis.set_major_locator(RoundTicks(most, steps=[1, 2, 5, 10]))
    settings = current().settings
    dress(ax, {**settings, "magnified": settings.get("cex")})
    if settings.get("pty") == "s":
        ax.set_box_aspect(1)
    if "bg" in settings:
        ax.set_facecolor("none")
    return ax


def set_labels(ax: Axes, main: object = None, xlab: object = None, ylab: object = None, **lettering: Any) -> None:
    """Set the title and axis labels that are not None, as plain text wrapped to the panel."""
    width, height = panel_points(ax)
    heading, label = (font_of(worn(ax) | lettering, part) | PLAIN for part in ("main", "lab"))
    if main is not None:
        # A Page places the title itself, which spares matplotlib measuring the ticks again.
        place: dict[str, Any] = {"y": 1.0} if hasattr(ax.figure, "add_panel") else {}
        ax.set_title(wrapped(main, width / 0.545 / heading["fontsize"]), **place, **heading)
    if xlab is not None:
        ax.set_xlabel(wrapped(xlab, width / 0.54 / label["fontsize"]), **label)
    if ylab is not None:
        ax.set_ylabel(wrapped(ylab, height / 0.5 / label["fontsize"]), **label)


def set_heading(ax: Axes, text: object, **lettering: Any) -> None:
    """A plain-text title over the whole figure that holds `ax`."""
    figure = figure_of(ax)
    figure.suptitle(wrapped(text, figure.get_figwidth() * 11), **font_of(worn(ax) | lettering, "main"), **PLAIN)


def set_categories(ax: Axes, names: Sequence[object], positions: Any = None, axis: str = "x") -> None:
    """Name the ticks at `positions` (default 0, 1, ...), slanting or skipping names that would collide."""
    places = np.arange(len(names)) if positions is None else np.asarray(positions)
    texts = [shortened(name, 40 if axis == "y" else 24) for name in names]
    room = panel_points(ax)[axis == "y"] / max(len(texts), 1)
    letter = 0.62 * font_of(worn(ax), "axis")["fontsize"]
    crowded = axis == "x" and worn(ax).get("las") not in (2, 3) and max(map(len, texts), default=0) * letter > room
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    if crowded and room < 14:
        slant = {"rotation": 90, "fontsize": 8}
    step = math.ceil(9 / room)
    (ax.xaxis if axis == "x" else ax.yaxis).set_ticks(places[::step], texts[::step], **slant, **PLAIN)


def add_legend(
    ax: Axes,
    handles: Sequence[Any] | None = None,
    labels: Iterable[object] | None = None,
    title: object = None,
    **options: Any,
) -> None:
    """A plain-text legend, by default of the labelled artists and where it hides least; `options` are matplotlib's."""
    if handles is None:
        handles = ax.get_legend_handles_labels()[0]
    texts = [str(label) for label in labels] if labels is not None else [handle.get_label() for handle in handles]
    options = {"loc": "best", "fontsize": 9, "title_fontsize": 9, "framealpha": 0.85, "edgecolor": "none", **options}
    # matplotlib drops a label that starts with an underscore, so the words go in afterwards.
    box = ax.legend(handles, ["."] * len(texts), title=None if title is None else str(title), **options)
    for entry, text in zip(box.get_texts(), texts, strict=True):
        entry.set(text=text, **PLAIN)
    box.get_title().set(**PLAIN)


def wrapped(text: object, width: float, most_lines: int = 3) -> str:
    """`text` in lines of about `width` characters; its own line breaks stay."""
    fill = partial(textwrap.fill, width=max(int(width), 12), max_lines=most_lines, placeholder=" ...")
    return "\n".join(fill(line) for line in str(text).split("\n"))


def shortened(text: object, most: int) -> str:
    """`text` in at most `most` characters, keeping both ends."""
    words, half = str(text), (most - 1) // 2
    return words if len(words) <= most else f"{words[:half]}\u2026{words[-half:]}"


def panel_points(ax: Axes) -> tuple[float, float]:
    """The panel's width and height in printer's points."""
    scale = 72 / figure_of(ax).dpi
    return ax.bbox.width * scale, ax.bbox.height * scale


def group_colour(group: int) -> str:
    """The colour of the group counted from 0."""
    return PALETTE[group % len(PALETTE)]


def scatter(ax: Axes, x: Floats, y: Floats, color: Any = None, *, crowd: int | None = None, **marks: Any) -> None:
    """Draw the finite points, smaller and fainter the more there are; `marks` are Line2D properties.

    Of very many, one point stands for all in its pixel-sized cell, so no outlier is lost; without a `color`, fuller
    cells are darker. `crowd` is the number of points in the whole panel, if these are one group of several.
    """
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    finite = np.isfinite(x) & np.isfinite(y)
    if not finite.all():
        x, y = x[finite], y[finite]
    crowd = crowd or len(x)
    look: dict[str, Any] = {"linestyle": "none", "marker": "o", "markeredgewidth": 0}
    look["color"] = POINT if color is None else color
    look |= {"markersize": marker_size(crowd), "alpha": np.interp(math.log10(crowd + 1), [2, 4], [0.8, 0.45])} | marks
    look |= {"gid": "points", "rasterized": crowd > THIN_ABOVE}
    if len(x) <= THIN_ABOVE:
        ax.plot(x, y, **look)
        return
    kept, counts = thin(_on_screen(ax, x, "x"), _on_screen(ax, y, "y"))
    if color is not None:
        ax.plot(x[kept], y[kept], **look)
        return
    shades = ("#5BA3D0", "#3A8CC2", "#1B72B0", "#0B5794", "#083D73", "#06264D")
    depth = (np.log(counts) / np.log(max(counts.max(), 32) + 1) * len(shades)).astype(int)
    for level in np.unique(depth):
        rows = kept[depth == level]
        look.update(color=shades[level], alpha=1.0)
        ax.plot(x[rows], y[rows], **look)
        look.pop("label", None)


def marker_size(count: int) -> float:
    """The diameter in points that suits a panel of `count` points."""
    return float(np.interp(math.log10(count + 1), [1.7, 3, 4.3], [5.5, 3.6, 2.4]))


def _on_screen(ax: Axes, values: Floats, axis: str) -> Floats:
    """Values on the axis's scale; those beyond fixed limits gather at the edge, leaving the cells to the rest."""
    scale = (ax.xaxis if axis == "x" else ax.yaxis).get_transform()
    if not getattr(ax, f"get_autoscale{axis}_on")():
        values = np.clip(values, *sorted(getattr(ax, f"get_{axis}lim")()))
    return values if scale.is_affine else scale.transform(values)


def thin(x: Floats, y: Floats) -> tuple[Integers, Integers]:
    """One row from each occupied cell of a fine grid, and the rows at its four extremes; and each one's cell count."""
    cell = _cell_of(x) * (_CELLS + 1) + _cell_of(y)
    counts = np.bincount(cell)
    chosen = np.zeros(len(counts), dtype=np.intp)
    chosen[cell] = np.arange(len(cell))
    kept = np.union1d(chosen[counts > 0], [x.argmin(), x.argmax(), y.argmin(), y.argmax()])
    return kept, counts[cell[kept]]


def _cell_of(values: Floats) -> Integers:
    low, high = values.min(), values.max()
    return ((values - low) * (_CELLS / (high - low) if high > low else 0.0)).astype(np.intp)


def guide_line(ax: Axes, *, h: float | None = None, v: float | None = None, linestyle: Any = ":") -> None:
    """A quiet horizontal or vertical reference line."""
    for draw, place in ((ax.axhline, h), (ax.axvline, v)):
        if place is not None:
            draw(place, color=GUIDE, linestyle=linestyle, linewidth=1, zorder=1.5, gid="guide")


def figure_of(ax: Axes) -> Figure:
    """The whole figure, also when the panel sits in a subfigure."""
    return ax.figure.figure


def latest_axes(ax: Axes | None, adding: str) -> Axes:
    """Where `adding` (such as "abline") draws: the caller's axes, else the panel that pyreg drew last."""
    if ax is not None:
        return new_axes(ax)
    if current().latest is None:
        raise ArgumentError(f"{adding}() adds to a plot, but none has been drawn; call plot() first, or give ax=")
    return current().latest


def finish(ax: Axes) -> Figure:
    """Make `ax` the latest panel and return its figure, which a notebook shows once and a REPL without blocking."""
    figure = figure_of(ax)
    current().latest = ax
    if _in_notebook():
        vars(figure)["_repr_mimebundle_"] = partial(_close_when_displayed, figure)
    elif _at_prompt() and figure.canvas.required_interactive_framework and _is_open(figure):
        figure.show()
        figure.canvas.draw_idle()
    return figure


def _close_when_displayed(figure: Figure, **_formats: object) -> None:
    """A notebook shows a cell's value and then every open figure; closing on the first spares the second."""
    sys.modules["matplotlib.pyplot"].close(figure)


def _is_open(figure: Figure) -> bool:
    manager = figure.canvas.manager
    return manager is not None and sys.modules["matplotlib.pyplot"].fignum_exists(manager.num)


def _in_notebook() -> bool:
    return "matplotlib_inline.backend_inline" in sys.modules and "inline" in sys.modules["matplotlib"].get_backend()


def _at_prompt() -> bool:
    return hasattr(sys, "ps1") or bool(sys.flags.interactive)
