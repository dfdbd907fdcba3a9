"""Running a function on each partition of a Dask frame."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

import pandas as pd

from pyreg.base import hooks
from pyreg.base.progress import watching_dask
from pyreg.design.partitions.fingerprints import Fingerprint, add_fingerprints, fingerprint, hash_of, rows_changed
from pyreg.numerics.threads import serially

T = TypeVar("T")
_MERGED_AT_ONCE = 8


class Partitions:
    """Each of `map` and `total` is one pass. `function` gets a pandas frame, and must be picklable.

    Every pass adds to the table's `fingerprint`, and raises if it differs from an earlier one.
    """

    def __init__(self, frame: Any, fingerprint: Fingerprint) -> None:
        self.frame, self.fingerprint = frame, fingerprint
        self._parts_seen: list[int] = []

    def _check(self, found: Fingerprint) -> None:
        if any(self.fingerprint.setdefault(key, value) != value for key, value in found.items()):
            rows_changed()

    @cached_property
    def pieces(self) -> list[Any]:
        """Fixed once, as Dask may join small partitions when it optimises."""
        return self.frame.to_delayed()

    @property
    def count(self) -> int:
        return len(self.pieces)

    @property
    def empty(self) -> pd.DataFrame:
        return hooks.empty_like(self.frame)

    def _tasks(self, function: Callable[..., Any], each: Sequence[Any] | None = None) -> list[Any]:
        from dask import delayed

        functions: list[Any] = (
            [function] * self.count if each is None else [partial(_with_last, function, item) for item in each]
        )
        return [
            delayed(partial(_with_fingerprint, own), name=_fresh_name(), traverse=False)(partition)
            for own, partition in zip(functions, self.pieces, strict=True)
        ]

    def map(self, function: Callable[..., T], each: Sequence[Any] | None = None) -> list[T]:
        """With `each`, the function also gets that partition's item of it."""
        results, parts = zip(*_compute(*self._tasks(function, each)), strict=True)
        self._check(add_fingerprints(parts))
        self._parts_seen = [hash_of(part) for part in parts]
        return list(results)

    def total(self, function: Callable[[pd.DataFrame], T | None], merge: Callable[[T, T], T]) -> Any:
        """The results merged on the workers, in a fixed tree; None stands for a partition with no rows."""
        from dask import delayed

        tasks, join = self._tasks(function), delayed(partial(_merge_present, merge), name=_fresh_name(), traverse=False)
        while len(tasks) > 1:
            tasks = [join(*tasks[i : i + _MERGED_AT_ONCE]) for i in range(0, len(tasks), _MERGED_AT_ONCE)]
        result, found = _compute(tasks[0])[0]
        self._check(found)
        return result

    def first(self, rows: int) -> pd.DataFrame:
        """The head of the first partition that has rows."""
        for partition in self.pieces:
            head = _compute(partition.head(rows))[0]
            if len(head):
                return head
        return self.empty

    def lazily(self, function: Callable[[pd.DataFrame], Any], empty: Any) -> Any:
        """A Dask series or frame of the results, which look like `empty`."""
        if len(self._parts_seen) == self.frame.npartitions:  # Otherwise Dask joined some, and may do so differently.
            function = partial(_if_seen, self._parts_seen, function)
        return self.frame.map_partitions(partial(_on_one_thread, function), meta=empty, enforce_metadata=False)


def _fresh_name() -> str:
    from uuid import uuid4

    return f"pyreg-{uuid4().hex}"


def _with_last(function: Callable[..., T], last: Any, partition: pd.DataFrame) -> T:
    return function(partition, last)


def _on_one_thread(function: Callable[[pd.DataFrame], T], partition: pd.DataFrame) -> T:
    with serially():
        return function(partition)


def _with_fingerprint(function: Callable[[pd.DataFrame], T], partition: pd.DataFrame) -> tuple[T, Fingerprint]:
    return _on_one_thread(function, partition), fingerprint(partition)


def _if_seen(seen: list[int], function: Callable[[pd.DataFrame], T], partition: pd.DataFrame) -> T:
    return function(partition) if hash_of(fingerprint(partition)) in seen else rows_changed()


def _merge_present(merge: Callable[[T, T], T], *results: tuple[T | None, Fingerprint]) -> tuple[T | None, Fingerprint]:
    merged = None
    for result, _ in results:
        if result is not None:
            merged = result if merged is None else merge(merged, result)
    return merged, add_fingerprints(found for _, found in results)


def _compute(*tasks: Any) -> tuple[Any, ...]:
    import dask

    with watching_dask():
        return dask.compute(*tasks)
