"""The coefficients of several fits, lined up by name: what every table of models starts from."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyreg.base.errors import ArgumentError
from pyreg.fit.estimates import Estimates
from pyreg.fit.model import Model
from pyreg.guidance.prose import listed


class Entry(NamedTuple):
    estimate: float
    error: float
    chance: float
    low: float
    high: float


def entries_of(found: Estimates | None, level: float) -> dict[str, Entry]:
    """Each coefficient with its Wald test and limits, which a penalised fit does not have."""
    if found is None:
        return {}
    table = np.column_stack([found.tests()[1][:, [0, 1, 3]], found.limits(level)])
    return {name: Entry(*row) for name, row in zip(found.names, table.tolist(), strict=True)}


def as_texts(given: Any) -> list[str]:
    return [] if given is None else list(map(str, [given] if np.ndim(given) == 0 else given))


def matching(names: Sequence[str], patterns: Any, argument: str) -> set[str]:
    """The names that a pattern spells out or, as a regular expression, is found in."""
    found: set[str] = set()
    for pattern in as_texts(patterns):
        try:
            search = re.compile(pattern).search
        except re.error:
            search = re.compile(re.escape(pattern)).search
        if not (own := {name for name in names if search(name) or name.startswith(pattern)}):
            raise ArgumentError(f"{argument}={pattern!r} matches no coefficient")
        found |= own
    return found


def star_cutoffs(given: Any, argument: str) -> list[float]:
    numbers = np.ravel(given)
    if numbers.dtype.kind != "f" or not ((numbers > 0) & (numbers < 1)).all():
        raise ArgumentError(f"{argument}= should be p-values for one star, two and so on, such as [0.05, 0.01, 0.001]")
    return sorted(numbers.tolist(), reverse=True)


def stars_for(chance: float, cutoffs: Sequence[float]) -> str:
    return "*" * sum(chance < cutoff for cutoff in cutoffs)


def covariance_notes(names: Sequence[Any], fits: Sequence[Model]) -> list[str]:
    """A sentence for each covariance that is not the fit's own."""
    users: dict[str | None, list[str]] = {}
    for name, fit in zip(names, fits, strict=True):
        users.setdefault(fit.covariance_note, []).append(str(name))
    return [
        note if len(users) == 1 else f"For {listed(own)}, {note[0].lower()}{note[1:]}"
        for note, own in users.items()
        if note
    ]
