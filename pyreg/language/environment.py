"""Where an expression finds its variables, and keeps what it learns from the data."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError
from pyreg.language.syntax import Node
from pyreg.numerics.ranks import sorted_quantiles
from pyreg.values.convert import MAX_LENGTH, as_numbers
from pyreg.values.kinds import Matrix, Value

T = TypeVar("T")


class UnknownVariable(DataError):
    """No variable has this `name`."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name

    def __str__(self) -> str:
        return f"{self.name!r} is not in the data"


class Sample(Protocol):
    """All the rows of some arguments, however they are partitioned."""

    def map(self, function: Callable[..., T]) -> list[T]:
        """`function(*arguments)` for each partition."""

    def quantiles(self, probs: Floats) -> Floats:
        """R's default quantiles of the first argument, without its missing values; NaN if none is left."""


class MemorySample:
    """A sample of one partition."""

    def __init__(self, values: tuple[Value, ...]) -> None:
        self.values = values

    def map(self, function: Callable[..., T]) -> list[T]:
        return [function(*self.values)]

    def quantiles(self, probs: Floats) -> Floats:
        first = self.values[0]
        numbers = first.values.ravel() if isinstance(first, Matrix) else as_numbers(first, "a quantile's data")
        numbers = np.sort(numbers[~np.isnan(numbers)])
        return np.array(sorted_quantiles(numbers, probs.tolist())) if len(numbers) else np.full(len(probs), np.nan)


class Environment:
    """`lookup` gives a variable or raises KeyError; `functions` are the caller's own.

    A fit fills `learned`. With `frozen`, as for new data, what is in there is used in place of learning again.
    """

    def __init__(
        self,
        lookup: Callable[[str], object],
        learned: dict[str, Any] | None = None,
        frozen: bool = False,
        functions: Mapping[str, Callable[..., Any]] | None = None,
    ) -> None:
        self.lookup, self.frozen = lookup, frozen
        self.learned = {} if learned is None else learned
        self.functions = {} if functions is None else functions
        self.longest = MAX_LENGTH  # an expression may make vectors this long; longer data raise it
        self.positional = False  # inside an index, seq or rep, where length(x) is about the rows at hand

    def sample(self, nodes: tuple[Node, ...], values: tuple[Value, ...]) -> Sample:
        """The sample of the arguments `nodes`, which are `values` on the rows at hand.

        To learn from partitions, override this to run `evaluate_argument` on each, frozen on what is learned so far.
        """
        return MemorySample(values)

    def learn(self, key: str, learner: Callable[[Sample], T], nodes: tuple[Node, ...], values: tuple[Value, ...]) -> T:
        """What `learner` finds in the sample, or found at the fit."""
        if not self.frozen:
            self.learned[key] = learner(self.sample(nodes, values))
        return self.learned[key] if key in self.learned else learner(MemorySample(values))
