"""Splitting a frame's rows at random, as the liver package does."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pyreg.base.arguments import checked, quoted
from pyreg.base.errors import ArgumentError, DataWarning, warn
from pyreg.base.type_names import type_name
from pyreg.distributions.random import sampling
from pyreg.distributions.random.indices import sample_positions
from pyreg.distributions.random.sampling import checked_parameter
from pyreg.rbase.columns import refuse_lazy


class Partition:
    """The parts of a split, as `.part1`, `.part2`, ...; they unpack too: `train, test = partition(d)`."""

    def __init__(self, parts: Sequence[Any]) -> None:
        vars(self).update({f"part{number}": part for number, part in enumerate(parts, start=1)})

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the split has no {name!r}; its parts are {quoted(vars(self))}")

    def __getitem__(self, key: str | int) -> Any:
        return getattr(self, key) if isinstance(key, str) else list(self)[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(vars(self).values())

    def __len__(self) -> int:
        return len(vars(self))

    def __repr__(self) -> str:
        return "\n".join(f"${name}\n{part!r}\n" for name, part in vars(self).items())


@checked
def partition(data: Any, ratio: Any = (0.7, 0.3), set_seed: int | None = None) -> Partition:
    """Split the rows at random, as the liver package does. Rows keep their labels.

    The last part holds the rows that are left, in their original order. As in liver, each ratio after the first is
    a share of the rows that are still left, not of all rows; a warning gives the sizes when that matters.

    >>> splits = partition(data("mtcars"), ratio=[0.75, 0.25], set_seed=42)
    >>> len(splits.part1), len(splits.part2)
    (24, 8)
    """
    shares = checked_parameter("ratio", ratio, (lambda v: (v > 0) & (v < 1), "between 0 and 1, such as [0.8, 0.2]"))
    if shares.sum() > 1 + 1e-12:
        raise ArgumentError(f"ratio sums to {shares.sum():g}, but should sum to at most 1")
    refuse_lazy(data)
    if len(getattr(data, "shape", ())) not in (1, 2):
        raise ArgumentError(f"data should be a data frame or a matrix, not {type_name(data)}")
    if set_seed is not None:
        sampling.set_seed(set_seed)
    left, groups = np.arange(data.shape[0]), []
    for share in shares[:-1] if shares.sum() > 1 - 1e-12 else shares:
        picked = sample_positions(len(left), round(float(share) * len(left)))
        groups.append(left[picked])
        left = np.delete(left, picked)
    groups.append(left)
    if len(groups) > 2:
        sizes = ", ".join(str(len(rows)) for rows in groups)
        warn(f"the parts have {sizes} rows: as in liver, each ratio is a share of the rows still left", DataWarning)
    return Partition([data.iloc[rows] if hasattr(data, "iloc") else data[rows] for rows in groups])
