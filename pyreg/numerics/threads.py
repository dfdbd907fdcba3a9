"""Running blocks of work on all cores, with results that do not depend on how many there are.

BLAS is held to one thread meanwhile: its own threads would fight ours, and would change the order of its sums.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from pyreg.base import hooks

T = TypeVar("T")
U = TypeVar("U")


class _BlasLimit:
    """BLAS settings belong to the process, so overlapping fits share one limit and the last to leave lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.originals: list[int] = []

    def hold(self) -> None:
        with self.lock:
            if self.holders == 0:
                self.originals = [library.get_num_threads() for library in _blas_libraries()]
                _set_blas_threads([1] * len(self.originals))
            self.holders += 1

    def release(self) -> None:
        with self.lock:
            self.holders -= 1
            if self.holders == 0:
                _set_blas_threads(self.originals)


_limit = _BlasLimit()
_this_thread = threading.local()


@cache
def _blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_blas_threads(counts: list[int]) -> None:
    for library, count in zip(_blas_libraries(), counts, strict=True):
        hooks.set_threads(library, count)  # The fit that lifts the limit may run in another thread than set it.


def _start_afresh() -> None:
    """A forked child has none of the threads that held the limit or its lock."""
    global _limit
    if _limit.holders:
        _set_blas_threads(_limit.originals)
    _limit = _BlasLimit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


def one_blas_thread(needed: bool = True) -> AbstractContextManager[None]:
    """Hold BLAS to one thread, then put the user's setting back. Tiny jobs, which BLAS never threads, pass False."""
    return _limited() if needed else nullcontext()


@contextmanager
def _limited() -> Iterator[None]:
    limit = _limit
    limit.hold()
    try:
        yield
    finally:
        limit.release()


@contextmanager
def serially() -> Iterator[None]:
    """For work that another scheduler has already spread over the cores: no pool of ours, and one BLAS thread."""
    outer, _this_thread.in_pool = getattr(_this_thread, "in_pool", False), True
    try:
        with one_blas_thread():
            yield
    finally:
        _this_thread.in_pool = outer


def thread_count() -> int:
    """The cores that this process may use, or fewer if the variable PYREG_THREADS says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = os.environ.get("PYREG_THREADS", "")
    return max(1, int(wanted)) if wanted.isdigit() else min(cores, 8)


def ordered_map(function: Callable[[T], U], items: Sequence[T]) -> Iterator[U]:
    """Yield `function(item)` in order, computed on a pool that runs only a few items ahead of the consumer."""
    if len(items) <= 1:
        yield from map(function, items)
        return
    threads = 1 if getattr(_this_thread, "in_pool", False) else min(thread_count(), len(items))
    with one_blas_thread():
        if threads == 1:
            yield from map(function, items)
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_this_thread, "in_pool", True))
        pending: deque[Future[U]] = deque()
        try:
            for item in items:
                # With the context go np.errstate and withheld warnings.
                pending.append(pool.submit(copy_context().run, function, item))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
