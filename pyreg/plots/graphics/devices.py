"""`par` and `layout`, and the files that plots are written to."""

from __future__ import annotations

import atexit
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pyreg.base.arguments import check_count, check_flag, check_positive, checked, match_option
from pyreg.base.errors import ArgumentError, LimitError
from pyreg.plots.colours import colour
from pyreg.plots.device import DEVICES, Device, current
from pyreg.plots.options import as_list, check_names, stroke, symbol
from pyreg.plots.panel import Dress, dress, font_of
from pyreg.plots.style import latest_axes
from pyreg.report.series import PrintedSeries

_MOST_CELLS = 200
_MOST_PIXELS = 100_000_000
_LETTERING = {"cex": 1, "col": "black", "font": 1}
_DEFAULTS: dict[str, Any] = {
    **{f"{name}_{part}": value for name, value in _LETTERING.items() for part in ("main", "lab", "sub", "axis")},
    **_LETTERING,
    "mar": [5.1, 4.1, 4.1, 2.1],
    "mai": [1.02, 0.82, 0.82, 0.42],
    "oma": [0, 0, 0, 0],
    "omi": [0, 0, 0, 0],
    "fig": [0, 1, 0, 1],
    "new": False,
    "pty": "m",
    "bg": "white",
    "ask": False,
    "xpd": False,
    "ann": True,
    "pch": 1,
    "lty": "solid",
    "lwd": 1,
    "las": 0,
    "bty": "o",
    "family": "",
    "mgp": [3, 1, 0],
    "tcl": -0.5,
    "xaxt": "s",
    "yaxt": "s",
    "xaxs": "r",
    "yaxs": "r",
}
_RIVALS = {"mar": "mai", "mai": "mar", "oma": "omi", "omi": "oma"}


class ParSettings(dict[str, Any]):
    """Values of `par`. Those that were never set are `unset`, and giving them back returns to pyreg's own look."""

    unset: Mapping[str, Any] = {}


def par(*given: Any, no_readonly: Any = False, **settings: Any) -> Any:
    """Set graphical parameters for later plots, and return their old values, which `par(old)` puts back.

    `mfrow=[rows, columns]` makes plots fill a grid row by row, and `mfcol` column by column. `mar` and `oma` are the
    least margins. `par("usr")` reads one value, here the latest plot's limits, and `par()` reads all.

    >>> old = par(mfrow=[1, 2])
    >>> plot(data("cars")) is hist(data("cars").dist)
    True
    >>> old = par(old)
    """
    check_flag("no_readonly", no_readonly)
    asked: list[str] = []
    unset: list[str] = []
    for each in given:
        if isinstance(each, Mapping):
            settings = {**each, **settings}
            unset += [name for name, value in getattr(each, "unset", {}).items() if settings.get(name) is value]
        else:
            asked += map(str, as_list(each))
    names = [*_DEFAULTS, "mfrow", "mfcol"]
    check_names("par", settings, object, names)
    check_names("par", dict.fromkeys(asked), object, [*names, "usr"])
    device = current()
    old = ParSettings({name: _read(device, name) for name in [*asked, *settings] or names[:-1]})
    old.unset = {name: value for name, value in old.items() if name in _DEFAULTS and name not in device.settings}
    changed = replace(device, settings=dict(device.settings))  # so that a refused call changes nothing
    for name in sorted(settings, key=lambda name: not name.startswith("mf")):
        if name in unset:
            changed.settings.pop(name, None)
        else:
            _set(changed, name, settings[name])
    DEVICES[-1] = changed
    return old[asked[0]] if len(asked) == 1 and not settings else old


def _read(device: Device, name: str) -> Any:
    if name == "usr":
        ax = latest_axes(None, "par")
        return np.concatenate(
            [axis.get_transform().transform(axis.get_view_interval()) for axis in (ax.xaxis, ax.yaxis)]
        )
    value = list(device.cells.shape) if name.startswith("mf") else device.settings.get(name, _DEFAULTS[name])
    return list(value) if isinstance(value, list) else value


def _set(device: Device, name: str, value: Any) -> None:
    if name in ("mfrow", "mfcol"):
        rows, columns = (check_count(name, count) for count in _several(name, value, 2))
        _check_cells(rows * columns)
        device.divide(np.arange(1, rows * columns + 1).reshape(rows, columns, order="C" if name == "mfrow" else "F"))
        return
    if name in (*_RIVALS, "fig"):
        value = [check_positive(name, each, or_zero=True) for each in _several(name, value, 4)]
        device.settings.pop(_RIVALS.get(name, ""), None)
    if name == "fig":
        if not (value[0] < value[1] <= 1 and value[2] < value[3] <= 1):
            raise ArgumentError(f"fig={value!r} should be the left, right, bottom and top, as shares of the page")
        page = device.page
        device.divide(np.ones((1, 1), dtype=int))
        device.page = page
    elif name in ("new", "ask", "xpd"):
        value = (name == "xpd" and (value is None or value != value)) or check_flag(name, value)
    elif name == "pty":
        value = match_option(name, value, ["m", "s"])
    elif name == "cex":
        value = check_positive(name, value)
    elif name == "bg":
        colour(value)
    elif name == "pch":
        symbol(value)
    elif name in ("col", "lty", "lwd"):
        stroke({name: value})
    elif name in Dress.__annotations__:
        _try_on({name: value})
    device.settings[name] = value


def _try_on(look: Mapping[str, Any]) -> None:
    """Refuse a bad value now, not at the next plot."""
    from matplotlib.figure import Figure

    dress(Figure().add_subplot(), look)
    for part in ("main", "lab", "sub"):
        font_of(look, part)


def _several(name: str, value: Any, count: int) -> list[Any]:
    if len(as_list(value)) != count:
        raise ArgumentError(f"{name}={value!r} should be {count} numbers")
    return as_list(value)


def _check_cells(count: int) -> None:
    if count > _MOST_CELLS:
        raise LimitError(f"a page holds at most {_MOST_CELLS} plots, not {count:,}")


@checked
def layout(mat: Any, widths: Any = None, heights: Any = None) -> int:
    """Cut the page as the matrix `mat` shows: plot 1 covers the cells that hold 1, and so on; 0 stays empty.

    `widths` and `heights` are the relative sizes of its columns and rows. Returns the number of plots.

    >>> layout([[1, 1], [2, 3]], heights=[2, 1])
    3
    >>> layout(1)
    1
    """
    table = np.asarray(mat)
    _check_cells(table.size)
    cells = np.array([check_count("mat", each, least=0) for each in table.ravel().tolist()], dtype=int)
    if table.ndim > 2 or not cells.any() or len(set(cells) - {0}) != cells.max():
        raise ArgumentError("mat= should be a matrix that holds each of the numbers 1, 2, ... up to its largest")
    grid: Any = cells.reshape(table.shape if table.ndim == 2 else (-1, 1))
    sizes = [
        np.array(
            [check_positive(name, size) for size in (as_list(1 if given is None else given) + [1] * count)[:count]]
        )
        for name, given, count in (("widths", widths, grid.shape[1]), ("heights", heights, grid.shape[0]))
    ]
    current().divide(grid, sizes[0], sizes[1])
    return int(cells.max())


@checked
def pdf(
    file: Any = "Rplots.pdf", width: float = 7, height: float = 7, *, pointsize: float = 12, bg: Any = None
) -> None:
    """Send later plots to a PDF file, a page for each, which `dev_off()` writes. Sizes are in inches.

    With `file=None` the plots are thrown away.

    >>> pdf(None)
    >>> figure = plot(data("cars"))
    >>> closed = dev_off()
    """
    _open("pdf", file, width, height, 72, pointsize, bg)


@checked
def svg(
    filename: Any = "Rplot%03d.svg", width: float = 7, height: float = 7, pointsize: float = 12, *, bg: Any = None
) -> None:
    """Send later plots to an SVG file, which `dev_off()` writes. Sizes are in inches; pages are as for `png`.

    >>> svg(None, width=5, height=4)
    >>> closed = dev_off()
    """
    _open("svg", filename, width, height, 72, pointsize, bg)


@checked
def png(
    filename: Any = "Rplot%03d.png",
    width: float = 480,
    height: float = 480,
    units: str = "px",
    pointsize: float = 12,
    bg: Any = None,
    res: float | None = None,
) -> None:
    """Send later plots to a PNG file, which `dev_off()` writes; `units` are "px", "in", "cm" or "mm".

    A `%d` in the name gives each page its own file; without one, the file holds the last page, as in R.

    >>> import os, tempfile
    >>> path = os.path.join(tempfile.mkdtemp(), "cars.png")
    >>> png(path, width=600, height=400)
    >>> figure = plot(data("cars"))
    >>> closed = dev_off()
    >>> os.path.exists(path)
    True
    """
    _open_bitmap("png", filename, width, height, units, pointsize, bg, res)


@checked
def jpeg(
    filename: Any = "Rplot%03d.jpeg",
    width: float = 480,
    height: float = 480,
    units: str = "px",
    pointsize: float = 12,
    *,
    bg: Any = None,
    res: float | None = None,
) -> None:
    """Send later plots to a JPEG file, as `png` does to a PNG file.

    >>> jpeg(None, width=6, height=4, units="in", res=150)
    >>> closed = dev_off()
    """
    _open_bitmap("jpeg", filename, width, height, units, pointsize, bg, res)


def _open_bitmap(kind: str, file: Any, width: Any, height: Any, units: str, pointsize: Any, bg: Any, res: Any) -> None:
    dpi = 72 if res is None else check_positive("res", res)
    per_inch = {"px": dpi, "in": 1, "cm": 2.54, "mm": 25.4}
    units = match_option("units", units, list(per_inch))
    if units != "px" and res is None:
        raise ArgumentError(f"units={units!r} needs res=, the pixels per inch")
    across, up = check_positive("width", width) / per_inch[units], check_positive("height", height) / per_inch[units]
    if across * up * dpi**2 > _MOST_PIXELS:
        raise LimitError(f"a picture has at most {_MOST_PIXELS:,} pixels; lower width=, height= or res=")
    _open(kind, file, across, up, dpi, pointsize, bg)


def _open(kind: str, file: Any, width: Any, height: Any, dpi: float, pointsize: Any, bg: Any) -> None:
    if file is not None and not isinstance(file, str | os.PathLike):
        raise ArgumentError(f"{kind}() needs the name of a file, not {file!r}")
    path = None if file is None else Path(file).expanduser().absolute()
    if path is not None and (path.is_dir() or not path.parent.is_dir()):
        raise ArgumentError(f"cannot write {str(file)!r}: it should name a file in a folder that exists")
    scale = check_positive("pointsize", pointsize) / 12
    size = check_positive("width", width), check_positive("height", height)
    device = Device(kind, path and str(path), size, dpi)  # type: ignore[arg-type]
    if scale != 1:
        _set(device, "cex", scale)
    if bg is not None:
        _set(device, "bg", bg)
    DEVICES.append(device)
    atexit.unregister(graphics_off)
    atexit.register(graphics_off)  # as in R, a file left open is still written


@checked
def dev_new(width: float | None = None, height: float | None = None) -> None:
    """Start afresh on the screen, with no `par` settings; figures are `width` by `height` inches if those are given.

    >>> dev_new(width=4, height=3)
    >>> plot(data("cars")).get_size_inches().tolist()
    [4.0, 3.0]
    >>> closed = dev_off()
    """
    across, up = (7 if each is None else each for each in (width, height))
    size = check_positive("width", across), check_positive("height", up)
    DEVICES.append(Device(size=None if width is None and height is None else size))


@checked
def dev_off() -> PrintedSeries:
    """Write and close the file that plots are going to, and forget its `par` settings. Returns the device now in use.

    >>> graphics_off()
    >>> pdf(None)
    >>> dev_off().index[0]
    'null device'
    """
    device = DEVICES.pop()
    if not DEVICES:
        DEVICES.append(Device())
    if device.path is not None and device.pages:
        try:
            _write(device, Path(device.path))
        except OSError as error:
            raise ArgumentError(f"cannot write {device.path!r}: {error.strerror}") from error
    return PrintedSeries([len(DEVICES)], index=["null device" if len(DEVICES) == 1 else current().kind])


def _write(device: Device, path: Path) -> None:
    if number := re.search(r"%\d*d", path.name):
        for count, page in enumerate(device.pages, 1):
            name = path.name.replace(number[0], number[0] % count, 1)
            page.savefig(path.with_name(name), format=device.kind, dpi=device.dpi)
    elif device.kind == "pdf":
        from matplotlib.backends.backend_pdf import PdfPages

        with PdfPages(path) as book:
            for page in device.pages:
                book.savefig(page, dpi=200)
    else:
        device.pages[-1].savefig(path, format=device.kind, dpi=device.dpi)


@checked
def graphics_off() -> None:
    """Write and close every open file of plots, and forget all `par` settings.

    >>> graphics_off()
    >>> par("mfrow")
    [1, 1]
    """
    for _ in range(len(DEVICES)):
        dev_off()
