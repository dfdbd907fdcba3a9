"""From the smooths as written, and their variables' distinct values, to the columns of the model matrix."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from math import prod
from typing import Any, NamedTuple

import numpy as np

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, FormulaError, LimitError
from pyreg.design.coding import Design, Variable
from pyreg.design.frame import Frame
from pyreg.design.sources import FrameSource, Outcome, open_source
from pyreg.distributions.random.indices import sample_positions
from pyreg.distributions.random.stream import STREAM
from pyreg.fit.structures.bases import Basis, Levels, Tensor, chunks
from pyreg.fit.structures.smooth_design import Smooth, SmoothDesign, numbers_of
from pyreg.models.gam.bases import cubic_spline, summing_to_zero, thin_plate
from pyreg.models.gam.terms import MOST_COEFFICIENTS, Request, read_request
from pyreg.numerics.threads import ordered_map
from pyreg.values.convert import as_numbers, to_value
from pyreg.values.kinds import Factor, Logical, Matrix

_MOST_KNOTS = 2000


class _Points(NamedTuple):
    """The distinct rows of some variables, in order, and how often each occurs."""

    rows: Floats
    counts: Floats

    @classmethod
    def of(cls, rows: Floats, counts: Floats | None = None) -> "_Points":
        if counts is None and rows.shape[1] == 1:
            rows = np.sort(rows, axis=0)
        else:
            order = np.lexsort(rows.T[::-1])
            rows, counts = rows[order], None if counts is None else counts[order]
        edges = np.flatnonzero(np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1), [True]]))
        starts = edges[:-1]
        return cls(rows[starts], edges[1:] - starts if counts is None else np.add.reduceat(counts, starts))

    def measure(self, basis: Basis, width: int, power: int = 1) -> tuple[Floats, float]:
        """The sums of the basis's columns (to a power) over all rows, and the greatest absolute sum of a row."""

        def part(rows: slice) -> tuple[Floats, float]:
            values = basis.at(list(self.rows[rows].T))
            sums = self.counts[rows] @ (values if power == 1 else values**power)
            return sums, (np.abs(values, out=values) @ np.ones(width)).max()

        sums, norms = zip(*ordered_map(part, list(chunks(len(self.rows), width))), strict=True)
        return reduce(np.add, sums), max(norms)


def _points_in(labels: Sequence[str], source: FrameSource) -> _Points:
    values = source.frame.values_for_pass(())
    return _Points.of(np.column_stack([numbers_of(values[label]) for label in labels]).astype(float, copy=False))


def _no_outcome(frame: Frame) -> Outcome:
    return Outcome()


def smooth_design(frame: Frame, parametric: Design, knots: Any, select: bool) -> SmoothDesign:
    requests = [read_request(special, frame) for special in frame.terms.specials]
    knots, variables, smooths = _read_knots(knots, requests), {}, []
    source = open_source(frame, parametric, _no_outcome, np.zeros(len(parametric.names)))
    width, values = len(parametric.names), frame.sample.values_for_pass(())
    for request in requests:
        for label in (*request.variables, *filter(None, [request.by])):
            variables[label] = _variable(label, values[label], request)
        counts = [len(variables[label].levels or ()) for label in request.variables]
        by = values[request.by] if request.by else None
        copies: Sequence[tuple[str, int | None]] = [(f":{request.by}" * bool(request.by), None)]
        if isinstance(by, Factor):
            copies = [(f":{request.by}{level}", code) for code, level in enumerate(by.levels)][by.ordered :]
        is_random = request.bases == ("re",)
        width += len(copies) * prod([count or 1 for count in counts] if is_random else request.sizes)
        if width > MOST_COEFFICIENTS:
            raise LimitError(f"with {request.label} the model has {width:,} coefficients, over {MOST_COEFFICIENTS:,}")
        points, *others = source.map_parts(partial(_points_in, request.variables))
        if others:
            points = _Points.of(*map(np.concatenate, zip(points, *others, strict=True)))
        is_centred = not is_random and request.function != "ti" and (by is None or isinstance(by, Factor))
        parts = _finished(request, points, *_raw_basis(request, points, counts, knots), is_centred, select)
        for suffix, level in copies:
            smooths.append(Smooth(request.label + suffix, request.variables, *parts, is_random, request.by, level))
    labels = [smooth.label for smooth in smooths]
    for label in labels:
        if labels.count(label) > 1:
            raise FormulaError(f"the formula has two smooths called {label}; keep one")
    return SmoothDesign(parametric, smooths, variables)


def _variable(label: str, value: Any, request: Request) -> Variable:
    if isinstance(value, Factor | Logical):
        if label != request.by and request.bases != ("re",):
            raise DataError(f'{request.label} needs numbers, and {label!r} is not; see by= and bs = "re" for factors')
        levels = ("FALSE", "TRUE") if isinstance(value, Logical) else value.levels
        return Variable(levels[1:], levels)
    if isinstance(value, Matrix) and value.values.shape[1] > 1:
        raise DataError(f"{request.label} takes single columns, and {label!r} is a matrix")
    return Variable(("",))


def _read_knots(knots: Any, requests: Sequence[Request]) -> dict[str, Floats]:
    if knots is None:
        return {}
    cubic = {x for r in requests for x, basis in zip(r.variables, r.bases, strict=False) if basis in ("cr", "cc")}
    if not isinstance(knots, Mapping) or not knots.keys() <= cubic:
        raise ArgumentError(f'knots= should be a dict for variables with bs "cr" or "cc": {quoted(cubic) or "none"}')
    return {name: np.sort(as_numbers(to_value(given, "knots"), "knots")) for name, given in knots.items()}


def _raw_basis(
    request: Request, points: _Points, counts: list[int], knots: dict[str, Floats]
) -> tuple[Basis, list[Floats], int]:
    """The basis before its constraint, its penalties, and the dimension that they leave alone."""
    if request.bases == ("re",):
        # R's interactions vary the first variable fastest.
        shape = [count or 1 for count in counts]
        order = np.arange(prod(shape)).reshape(shape).ravel("F")
        mixture = np.eye(len(order))[:, order] if len(shape) > 1 else None
        return Tensor(tuple(map(Levels, counts)), mixture), [np.eye(len(order))], 0
    if request.function == "s":
        basis, penalty, free = _margin(request, 0, points, knots)
        return basis, [penalty], free
    margins, penalties, unpenalised = [], [], 1
    for j, kind in enumerate(request.bases):
        own = _Points.of(points.rows[:, j : j + 1], points.counts)
        basis, penalty, free = _margin(request, j, own, knots)
        if request.function == "ti":
            mixture, free = summing_to_zero(own.measure(basis, len(penalty))[0]), free - 1
            basis, penalty = basis.times(mixture), mixture.T @ penalty @ mixture
        if kind == "tp":  # Coefficients that are values of the curve make the penalties comparable.
            mixture = np.linalg.inv(basis.at([np.linspace(own.rows[0, 0], own.rows[-1, 0], len(penalty))]))
            basis, penalty = basis.times(mixture), mixture.T @ penalty @ mixture
        margins.append(basis)
        penalties.append(penalty)
        unpenalised *= free
    eyes = [np.eye(len(penalty)) for penalty in penalties]
    spread = [reduce(np.kron, [*eyes[:j], penalty, *eyes[j + 1 :]]) for j, penalty in enumerate(penalties)]
    return Tensor(tuple(margins)), spread, unpenalised


def _margin(request: Request, j: int, points: _Points, given: dict[str, Floats]) -> tuple[Basis, Floats, int]:
    kind, size, rows, name = request.bases[j], request.sizes[j], points.rows, request.variables[j]
    if len(rows) < size:
        mend = f"give k = {len(rows)} or less" if len(rows) > 3 else "make it a factor or a plain term"
        what = quoted(request.variables if request.function == "s" else [name])
        raise DataError(f"{request.label} has k = {size}, but there are {len(rows)} distinct values of {what}; {mend}")
    if kind == "tp":
        total, count = points.counts.sum(), max(_MOST_KNOTS, size)
        centre = points.counts @ rows / total
        if len(rows) > count:
            with STREAM.borrowed(1):
                chosen = sample_positions(len(rows), count)
            if rows.shape[1] > 1:  # mgcv draws from the rows in the order of their text.
                chosen = np.argsort(["*".join(f"{x:.15g}" for x in row) for row in (rows - centre).tolist()])[chosen]
            rows = rows[np.sort(chosen)]
        basis, penalty = thin_plate(rows, centre, request.order, size)
        scales = np.sqrt(total / points.measure(basis, size, 2)[0])
        return basis.times(np.diag(scales)), penalty * np.outer(scales, scales), int((~penalty.any(axis=0)).sum())
    x, knots = rows[:, 0], given.get(name)
    if kind == "cc" and knots is not None and len(knots) == 2:
        x, knots = np.union1d(x, knots), None
    if knots is None:
        places = np.arange(size) * (len(x) - 1) / (size - 1)
        below = np.minimum(places.astype(int), len(x) - 2)
        knots = x[below] + (places - below) * (x[below + 1] - x[below])
    elif len(knots) != size or not (np.diff(knots) > 0).all() or not np.isfinite(knots).all():
        raise ArgumentError(f"knots= for {name!r} should be k = {size} distinct numbers, or the two ends of a cycle")
    return *cubic_spline(knots, kind == "cc"), 1 if kind == "cc" else 2


def _finished(
    request: Request, points: _Points, basis: Basis, penalties: list[Floats], free: int, centred: bool, select: bool
) -> tuple[Basis, int, tuple[Floats, ...], int, tuple[float, ...]]:
    """The basis under its constraint. Penalties are scaled to its size, so that smoothing parameters are mgcv's."""
    width = len(penalties[0])
    sums, norm = points.measure(basis, width)
    penalties = [penalty * (norm**2 / np.abs(penalty).sum(axis=0).max()) for penalty in penalties]
    if centred:
        mixture, width, free = summing_to_zero(sums), width - 1, free - 1
        basis, penalties = basis.times(mixture), [mixture.T @ penalty @ mixture for penalty in penalties]
    if request.fixed:
        return basis, width, (), width, ()
    sp = request.sp or (-1.0,) * len(penalties)
    if select and free:
        null = np.linalg.eigh(sum(penalties))[1][:, :free]
        penalties, sp, free = [*penalties, null @ null.T], (*sp, -1.0), 0
    return basis, width, tuple(penalties), free, sp
