"""Columns read where they lie, to spare a copy, and the fingerprint that tells if their owner has written to them."""

from collections import UserDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from pyreg.base.errors import DataError
from pyreg.numerics.threads import ordered_map

THREADED_ROWS = 200_000
_WIDTH = 512
_LARGEST_SHARP_SUM = 1e7
# Distinct, and in no arithmetic pattern, so that moving a value moves the sum.
_WEIGHTS = np.sqrt(np.arange(2.0, _WIDTH + 2))[np.arange(_WIDTH) * 197 % _WIDTH]
_trusted: ContextVar[Mapping[str, "Loan"] | None] = ContextVar("trusted", default=None)


class Loan:
    """A column of 64-bit numbers in the user's memory. `finite` comes free with the fingerprint."""

    def __init__(self, name: str, array: np.ndarray) -> None:
        self.name, self.array = name, array
        self.fingerprint, self.finite = _fingerprint(array)

    def checked(self) -> np.ndarray:
        if not self.is_trusted and _fingerprint(self.array)[0] != self.fingerprint:
            raise DataError(
                f"the column {self.name!r} has changed since the fit, which shares the memory of a large frame; "
                "fit again, and pass data.copy() if you will write to its arrays"
            )
        return self.array

    @property
    def is_trusted(self) -> bool:
        return (_trusted.get() or {}).get(self.name) is self

    def __reduce__(self) -> tuple[Any, ...]:
        return Loan, (self.name, self.checked())


def check_loans(loans: Iterable[Loan]) -> None:
    doubted = [loan for loan in loans if not loan.is_trusted]
    if doubted:
        list((ordered_map if len(doubted[0].array) > THREADED_ROWS else map)(Loan.checked, doubted))


@contextmanager
def trusting(loans: Mapping[str, Loan]) -> Iterator[None]:
    """Check `loans` once, for work that reads them many times before the user's code runs again."""
    check_loans(loans.values())
    token = _trusted.set(loans)
    try:
        yield
    finally:
        _trusted.reset(token)


class LentValues(UserDict[str, Any]):
    """A frame's values, of which those in `loans` are checked whenever they are read. `data` has them unchecked."""

    def __init__(self, values: Mapping[str, Any], loans: Mapping[str, Loan] | None = None) -> None:
        self.data, self.loans = dict(values), loans or {}

    def __getitem__(self, label: str) -> Any:
        if label in self.loans:
            self.loans[label].checked()
        return self.data[label]

    def __reduce__(self) -> tuple[Any, ...]:
        check_loans(self.loans.values())
        return dict, (self.data,)


def _fingerprint(array: np.ndarray) -> tuple[bytes, bool]:
    """Sums weighted by position, and whether all is finite. An edit shows unless it is lost in a sum's rounding."""
    with np.errstate(all="ignore"):
        sums = _weighted_sums(array)
        if np.abs(sums).max() < _LARGEST_SHARP_SUM:
            return sums.tobytes(), True
        # A gap, a time stamp or a missing-value code would hide an edit near it, which the sum of the bits does not.
        if not (finite := bool(np.isfinite(sums).all())):
            sums = _weighted_sums(np.where(np.isfinite(array), array, np.pi))
        return sums.tobytes() + array.view(np.uint64).sum().tobytes(), finite


def _weighted_sums(array: np.ndarray) -> np.ndarray:
    """For each run of rows. BLAS is not asked, as its sums may vary with threads and alignment."""
    whole = len(array) - len(array) % _WIDTH
    sums = np.einsum("ij,j->i", array[:whole].reshape(-1, _WIDTH), _WEIGHTS)
    return np.append(sums, np.einsum("j,j", array[whole:], _WEIGHTS[: len(array) - whole]))
