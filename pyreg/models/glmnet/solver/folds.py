"""Fitting an elastic net to all rows and to all but each fold, sharing the work that the fits have in common."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.base.progress import progress
from pyreg.models.glmnet.solver.gram import GramSolver, Moments, block_moments, row_blocks, typical_row
from pyreg.models.glmnet.solver.path import Observations, Path, PathSettings, Work, trace_path
from pyreg.numerics.threads import one_blas_thread, ordered_map

_SLICE_SECONDS = 0.25
_SMALL_CELLS = 20_000
_MANY_COLUMNS = 500  # where glmnet stops working from cross-products
_MOST_KEPT_CELLS = 1 << 24
# Paths are followed side by side only while their working copies together stay below this.
_MOST_WORKING_CELLS = 1 << 26
# How far below glmnet's threshold Newton's method goes: the reported fit is printed, a fold's only scored.
_REPORTED, _SCORED = 1e-6, 0.1


@dataclass(frozen=True)
class FoldFit:
    """The path without one fold and, where cross-products give it, that fold's mean squared error at any lambdas."""

    path: Path
    squared_error: Callable[[Floats], Floats] | None = None


def fit_paths(
    sample: Observations, settings: PathSettings, folds: Sequence[Integers] = ()
) -> tuple[Path, list[FoldFit]]:
    """The path for all rows, and for the rows outside each of `folds`, which must partition them."""
    threaded = sample.x.size > _SMALL_CELLS
    with one_blas_thread(threaded):
        by_gram = settings.family == "gaussian" and len(settings.lower) < max(len(sample.y), _MANY_COLUMNS)
        jobs = _gram_jobs(sample, settings, folds, threaded) if by_gram else _row_jobs(sample, settings, folds)
        cells = 3 * min(sample.x.shape) ** 2 + (0 if by_gram else sample.x.size)
        whole, *others = _run(jobs, threaded, cells)
    return whole.path, others


def fit_paths_from(folds: Sequence[Moments], settings: PathSettings) -> tuple[Path, list[FoldFit]]:
    """The same from each fold's moments alone, for a gaussian fit. One fold stands for all the rows."""

    def job(held: Moments | None) -> Work[FoldFit]:
        rest = reduce(Moments.plus, [fold for fold in folds if fold is not held])
        varies = rest.squares_about_mean() > 1e-12 * rest.products.diagonal()
        path = yield from trace_path(GramSolver(rest, varies, settings), settings)
        return FoldFit(path)

    with one_blas_thread():
        jobs = [job(held) for held in (None, *(folds if len(folds) > 1 else ()))]
        whole, *others = _run(jobs, True, 3 * folds[0].products.size)
    return whole.path, others


def _outside(fold: Integers, count: int) -> Integers:
    return np.delete(np.arange(count), fold)


def _row_jobs(sample: Observations, settings: PathSettings, folds: Sequence[Integers]) -> list[Work[FoldFit]]:
    from pyreg.models.glmnet.solver.rows import Columns, RowSolver

    source = Columns(sample)

    def job(fold: Integers) -> Work[FoldFit]:
        solver = RowSolver(source, _outside(fold, len(sample.y)), settings, _SCORED if len(fold) else _REPORTED)
        return FoldFit((yield from trace_path(solver, settings)))

    return [job(fold) for fold in (np.zeros(0, dtype=np.intp), *folds)]


def _gram_jobs(
    sample: Observations, settings: PathSettings, folds: Sequence[Integers], threaded: bool
) -> list[Work[FoldFit]]:
    everything, width = np.arange(len(sample.y)), len(settings.lower) + 1
    shift = typical_row(sample, everything)

    def moments(groups: Sequence[Integers], shift: Floats = shift) -> list[Moments]:
        pieces = [(k, block) for k, rows in enumerate(groups) for block in row_blocks(rows, width)]
        run = ordered_map if threaded and width**2 <= _MOST_KEPT_CELLS // 4 else map
        parts = run(lambda piece: block_moments(sample, piece[1], shift), pieces)
        sums: dict[int, Moments] = {}
        for (k, _), part in zip(progress(pieces, "cross-products"), parts, strict=True):
            sums[k] = sums[k].plus(part) if k in sums else part
        return list(sums.values())

    kept = moments(folds) if len(folds) * width**2 <= _MOST_KEPT_CELLS else []
    total = reduce(Moments.plus, kept or moments([everything]))

    def solver(summed: Moments, rows: Callable[[], Integers]) -> GramSolver:
        """Subtraction loses a column's digits if a fold holds nearly all its spread; then the rows are read again."""
        varies = summed.squares_about_mean() > 1e-5 * total.products.diagonal()
        doubtful = np.flatnonzero(~varies & (total.products.diagonal() > 0))
        if any(np.ptp(_column(sample, j, rows())) > 0 for j in doubtful.tolist()):
            (summed,) = moments([rows()], typical_row(sample, rows()))
            varies = summed.products.diagonal() > 0
        return GramSolver(summed, varies, settings)

    def whole() -> Work[FoldFit]:
        return FoldFit((yield from trace_path(solver(total, lambda: everything), settings)))

    def without(k: int) -> Work[FoldFit]:
        others = partial(_outside, folds[k], total.rows)
        rest = solver(total.plus(kept[k] if kept else moments([folds[k]])[0], -1), others)
        path = yield from trace_path(rest, settings)
        return FoldFit(path, (lambda lambdas: kept[k].mean_squared_error(path, lambdas)) if kept else None)

    return [whole(), *map(without, range(len(folds)))]


def _column(sample: Observations, j: int, rows: Integers) -> Floats:
    """A column of `[x, y - offset]`, in those of `rows` that carry weight."""
    rows = rows[sample.weights[rows] > 0]
    return sample.x[rows, j] if j < sample.x.shape[1] else sample.y[rows] - sample.offset[rows]


def _run(jobs: Sequence[Work[FoldFit]], threaded: bool, cells: int) -> list[FoldFit]:
    """Run jobs of `cells` numbers each in slices of time, between which no thread is busy and Ctrl-C can end them."""
    results: dict[int, FoldFit] = {}
    shares = np.zeros(len(jobs))

    def advance(k: int, deadline: float) -> None:
        try:
            while time.monotonic() < deadline:
                shares[k] = max(shares[k], next(jobs[k]))
        except StopIteration as end:
            results[k], shares[k] = end.value, 1.0

    def percents() -> Iterator[Any]:
        shown = 0
        while waiting := [k for k in range(len(jobs)) if k not in results]:
            deadlines = [
                (k, time.monotonic() + _SLICE_SECONDS) for k in waiting[: max(_MOST_WORKING_CELLS // cells, 1)]
            ]
            list((ordered_map if threaded else map)(lambda pair: advance(*pair), deadlines))
            yield from range(shown, shown := int(100 * shares.mean()))

    list(progress(percents(), "glmnet", total=100))
    return [results[k] for k in range(len(jobs))]
