"""A progress bar for long work: shown in a terminal or notebook after two seconds, and never in a pipe."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

T = TypeVar("T")
QUIET_SECONDS = 2.0


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`. Work that ends within the quiet time never imports tqdm."""
    total = len(items) if total is None and hasattr(items, "__len__") else total  # type: ignore[arg-type]
    remaining, started = iter(items), time.monotonic()
    for done, item in enumerate(remaining, start=1):
        yield item
        if time.monotonic() - started > QUIET_SECONDS and done != total and _someone_watches():
            from tqdm.auto import tqdm

            yield from tqdm(remaining, desc=description, total=total, initial=done, leave=False)


def watching_dask() -> AbstractContextManager[Any]:
    """The same for the tasks of Dask's local scheduler. A distributed client has its dashboard."""
    if not _someone_watches():
        return nullcontext()
    from tqdm.dask import TqdmCallback

    return TqdmCallback(desc="pass over the data", delay=QUIET_SECONDS, leave=False)


def _someone_watches() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
