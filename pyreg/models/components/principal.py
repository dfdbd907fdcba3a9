"""Principal components, by the singular value decomposition."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.base.labels import label_index
from pyreg.design.coding import build_design
from pyreg.design.frame import Frame, build_frame
from pyreg.design.inputs import gather
from pyreg.design.recipe import Recipe
from pyreg.design.sources import matrix_of
from pyreg.fit.model import Model
from pyreg.language.terms import Formula
from pyreg.models.components.plots import two_components
from pyreg.models.components.solver import is_tall, spreads, triangle
from pyreg.numerics.threads import one_blas_thread
from pyreg.plots.style import ACCENT, finish, new_axes, scatter, set_categories, set_labels
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.markup import Part
from pyreg.report.numbers import round_all
from pyreg.report.rounded import number_cells
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RFrame, RMatrix, RowMatrix
from pyreg.values.convert import as_numbers, to_value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LABELLED = 200


@checked
def prcomp(
    x: Any,
    data: Any = None,
    *,
    center: Any = True,
    scale_: Any = None,
    tol: float | None = None,
    rank_: int | None = None,
    subset: Any = None,
    na_action: Any = None,
    scale: Any = None,
) -> "PrincipalComponents":
    """The principal components of a frame or matrix of numbers, or of a formula such as "~ ." on `data`.

    `center` and `scale_` (or `scale`) are flags, or a number for each column. At most `rank_` components are kept,
    and only those whose standard deviation is above `tol` times the first's.

    >>> prcomp(data("USArrests"), scale=True).sdev
    [1] 1.5748783 0.9948694 0.5971291 0.4164494
    """
    if scale is not None and scale_ is not None:
        raise ArgumentError("scale= and scale_= are one argument; give either")
    frame = None
    if isinstance(x, str | Formula):
        inputs = gather(x, data, subset=subset, na_action=na_action)
        inputs.need_memory("prcomp()")
        frame = build_frame(inputs)
    elif not (data is None and subset is None and na_action is None):
        raise ArgumentError('data=, subset= and na_action= go with a formula, such as "~ ."')
    return PrincipalComponents(x, frame, center, scale_ if scale is None else scale, tol, rank_)


def _numbers(x: Any, argument: str) -> pd.DataFrame:
    if isinstance(x, np.ndarray) and x.ndim in (1, 2):
        x = pd.DataFrame(np.asarray(x), pd.RangeIndex(1, len(x) + 1), copy=False)
        x.columns = [f"[{j + 1},]" for j in range(x.shape[1])]
    elif not isinstance(x, pd.DataFrame):
        try:
            x = pd.DataFrame(x.to_pandas() if hasattr(x, "to_pandas") else x)
        except (TypeError, ValueError):
            raise ArgumentError(f"{argument} should be a frame or a matrix of numbers") from None
    return x


def _values(table: pd.DataFrame) -> Floats:
    if (values := table.to_numpy()).dtype.kind in "fiub":
        return np.array(values, float, order="F")
    if others := [name for name, kind in table.dtypes.items() if kind.kind not in "fiub"]:
        raise DataError(f"principal components need numbers, which {quoted(others)} does not hold; leave that out")
    return np.array(table.to_numpy(float, na_value=np.nan), order="F")


class PrincipalComponents(Report):
    """The result of `prcomp`: `sdev`, `rotation`, `center`, `scale`, and the rows' scores `x`.

    >>> prcomp(data("USArrests"), scale=True).rotation["PC1"].round(2).tolist()
    [-0.54, -0.58, -0.28, -0.54]
    """

    def __init__(
        self, x: Any, frame: Frame | None, center: Any, scale: Any, tol: float | None, rank: int | None
    ) -> None:
        self._frame = frame
        if frame is not None:
            self._design = build_design(frame)
            if frame.terms.response or frame.terms.offsets or self._design.levels:
                raise DataError('the formula of prcomp() has numeric terms and no response, as in "~ a + b"')
        table = _numbers(x, "x") if frame is None else self._table(frame)
        values, self._names, self._index = _values(table), table.columns.tolist(), table.index
        if not values.size:
            raise DataError("x has no rows or no columns")
        if not (is_finite := np.isfinite(means := values.mean(axis=0))).all():
            raise DataError(f"{quoted(table.columns[~is_finite])} has missing or infinite values; use na_omit() first")
        self._centre = self._setting("center", center, lambda: means, 0)
        values -= self._centre
        self._scale = self._setting("scale", scale, lambda: spreads(values, len(values), self._centre, self._names), 1)
        if not (self._scale > 0).all():
            raise ArgumentError("scale= should be positive")
        values /= self._scale
        with one_blas_thread(values.size > 8000):
            _, sizes, turns = np.linalg.svd(triangle(values) if is_tall(values) else values, full_matrices=False)
        count = len(sizes) if rank is None else min(check_count("rank_", rank), len(sizes))
        if tol is not None:
            count = min(count, int((sizes > check_positive("tol", tol, or_zero=True) * sizes[0]).sum()))
        self.sdev = (sizes / np.sqrt(max(len(values) - 1, 1))).view(RVector)
        self._values, self._rotation, self._axes = values, turns[:count].T, [f"PC{k + 1}" for k in range(count)]
        self._is_centred, self._is_scaled = (bool(np.ndim(given) or given) for given in (center, scale))

    @property
    def center(self) -> Any:
        return self._is_centred and PrintedSeries(self._centre, index=self._names, copy=True)

    @property
    def scale(self) -> Any:
        return self._is_scaled and PrintedSeries(self._scale, index=self._names, copy=True)

    def _setting(self, name: str, given: Any, default: Any, neutral: float) -> Floats:
        if given is None or isinstance(given, bool | np.bool_):
            return default() if given else np.full(len(self._names), float(neutral))
        if isinstance(given, pd.Series) and set(given.index) == set(self._names):
            given = given[self._names]
        values = as_numbers(to_value(given, name), name)
        if len(values) != len(self._names) or not np.isfinite(values).all():
            raise ArgumentError(f"{name}= should be True, False or a number for each of the {len(self._names)} columns")
        return values.copy()

    def _table(self, frame: Frame) -> pd.DataFrame:
        first = int(self._design.intercept)
        return frame.label(matrix_of(frame, self._design)[:, first:], self._design.names[first:])

    @property
    def rotation(self) -> pd.DataFrame:
        return RMatrix(self._rotation, self._names, self._axes, copy=True)

    @cached_property
    def x(self) -> pd.DataFrame:
        return self.predict()

    def predict(self, newdata: Any = None) -> pd.DataFrame:
        """The scores of the fitted rows, or of `newdata`."""
        if newdata is None:
            if self._frame is not None:
                return self._frame.label(self._values @ self._rotation, self._axes, pad=True)
            return RowMatrix(self._values @ self._rotation, self._index, label_index(self._axes), copy=False)
        if self._frame is not None:
            table = self._table(Recipe.of(self._frame, self._design).frame_for(newdata))
        elif isinstance(newdata, np.ndarray):
            table = _numbers(np.atleast_2d(newdata), "newdata")
        else:
            table = _numbers(newdata, "newdata")
            if absent := [name for name in self._names if name not in table.columns]:
                raise DataError(f"newdata has no column {quoted(absent)}, which the components need")
            table = table if list(table.columns) == self._names else table[self._names]
        if table.shape[1] != len(self._names):
            raise DataError(f"newdata has {table.shape[1]} columns, but the components have {len(self._names)}")
        return RowMatrix((_values(table) - self._centre) / self._scale @ self._rotation, table.index, self._axes)

    @checked
    def summary(self, digits: int | None = None) -> "Importance":
        """Each component's standard deviation and share of the variance."""
        return Importance(self, None if digits is None else check_count("digits", digits))

    def tidy(self, matrix: str = "scores") -> pd.DataFrame:
        """The "scores", "loadings" or "eigenvalues" in long form; broom's other names for them work too."""
        kinds = dict.fromkeys(("scores", "u", "samples", "x"), "row")
        kinds |= dict.fromkeys(("loadings", "v", "rotation", "variables"), "column")
        kind = kinds.get(match_option("matrix", matrix, [*kinds, "eigenvalues", "d", "pcs"]))
        if kind is None:
            columns = dict(zip(("std.dev", "percent", "cumulative"), self.summary().importance.to_numpy(), strict=True))
            columns = {"PC": np.arange(1, len(self.sdev) + 1), **columns}
        else:
            table, count = self.x if kind == "row" else self.rotation, len(self._axes)
            columns = {kind: table.index.repeat(count), "PC": np.tile(np.arange(1, count + 1), len(table))}
            columns["value"] = table.to_numpy().ravel()
        return RFrame(columns, index=pd.RangeIndex(1, len(columns["PC"]) + 1))

    @checked
    def plot(self, npcs: int | None = None, type: str = "barplot", *, main: Any = None, ax: Any = None) -> "Figure":
        """The scree plot."""
        return screeplot(self, npcs, type, main=main, ax=ax)

    def parts(self) -> list[Part]:
        rows, columns = self._rotation.shape
        heading = (
            f"Standard deviations (1, .., p={len(self.sdev)}):\n{self.sdev}\n\nRotation (n x k) = ({rows} x {columns}):"
        )
        return [heading, number_cells(list(map(str, self._names)), self._axes, self._rotation)]


class Importance(Report):
    """`importance` has a column for each component."""

    def __init__(self, components: PrincipalComponents, digits: int | None) -> None:
        self.sdev, self.rotation, self._digits = components.sdev, components.rotation, digits
        with np.errstate(invalid="ignore"):
            shares = np.asarray(self.sdev**2 / (self.sdev**2).sum())
        rows = [self.sdev.tolist(), round_all(shares.tolist(), 5), round_all(shares.cumsum().tolist(), 5)]
        names = ["Standard deviation", "Proportion of Variance", "Cumulative Proportion"]
        self.importance = RMatrix(np.array(rows), names, [f"PC{k + 1}" for k in range(len(shares))])

    def parts(self) -> list[Part]:
        count, table = self.rotation.shape[1], self.importance
        which = f"first k={count} (out of {len(self.sdev)}) " * (count < len(self.sdev))
        values, digits = table.to_numpy()[:, :count], shown_digits(3, self._digits)
        return [
            f"Importance of {which}components:",
            number_cells(list(table.index), list(self.rotation), values, digits),
        ]


def _principal(thing: Any, verb: str) -> PrincipalComponents:
    if not isinstance(thing, PrincipalComponents):
        raise Model.lacks(thing, f"principal components, which {verb}() needs; give it the result of prcomp()")
    return thing


@checked
def screeplot(x: Any, npcs: int | None = None, type: str = "barplot", *, main: Any = None, ax: Any = None) -> "Figure":
    """The variances of the first 10 or `npcs` principal components, as a "barplot" or as "lines".

    >>> len(screeplot(prcomp(data("USArrests"), scale=True)).axes[0].patches)
    4
    """
    variances = np.asarray(_principal(x, "screeplot").sdev)[: 10 if npcs is None else check_count("npcs", npcs)] ** 2
    kind, ax = match_option("type", type, ("barplot", "lines")), new_axes(ax)
    if kind == "lines":
        ax.plot(variances, color=ACCENT, marker="o")
    else:
        ax.bar(range(len(variances)), variances, color=ACCENT)
    set_categories(ax, range(1, len(variances) + 1))
    set_labels(ax, main, "Component", "Variances")
    return finish(ax)


@checked
def biplot(
    x: Any, choices: Any = (1, 2), scale: float = 1, *, cex: float = 1, main: Any = None, ax: Any = None
) -> "Figure":
    """The rows and, as arrows read on the top and right axes, the variables, on two principal components.

    With `scale=0` they are the scores and the loadings themselves. `cex` scales the text.

    >>> biplot(prcomp(data("USArrests"), scale=True), scale=0).axes[0].get_xlabel()
    'PC1'
    """
    chosen = two_components("choices", choices, _principal(x, "biplot").rotation.shape[1])
    if check_positive("scale", scale, or_zero=True) > 1:
        raise ArgumentError(f"scale={scale!r} should be from 0 to 1")
    table = x.x.dropna()
    lengths = (np.asarray(x.sdev)[chosen] * np.sqrt(len(table))) ** scale
    points, arrows = table.to_numpy()[:, chosen] / lengths, x.rotation.to_numpy()[:, chosen] * lengths
    reach, ax = np.abs(points).max(), new_axes(ax, (6.0, 6.0))
    ratio, text = np.abs(arrows).max() / reach, {"ha": "center", "va": "center", "parse_math": False}
    text["fontsize"] = 8 * check_positive("cex", cex)
    if len(points) > _MOST_LABELLED:
        scatter(ax, points[:, 0], points[:, 1], "0.5")
    else:
        for name, point in zip(table.index, points, strict=True):
            ax.text(*point, str(name), color="0.25", **text)
    for name, tip in zip(x.rotation.index, arrows / ratio, strict=True):
        ax.annotate("", 0.8 * tip, (0, 0), arrowprops={"arrowstyle": "->", "color": ACCENT})
        ax.text(*tip, str(name), color=ACCENT, **text)
    ax.set(xlim=(-1.15 * reach, 1.15 * reach), ylim=(-1.15 * reach, 1.15 * reach), aspect="equal")
    both = (lambda value: value * ratio, lambda value: value / ratio)
    for other in (ax.secondary_xaxis("top", functions=both), ax.secondary_yaxis("right", functions=both)):
        other.tick_params(colors=ACCENT)
    set_labels(ax, main, *(f"PC{k + 1}" for k in chosen))
    return finish(ax)
