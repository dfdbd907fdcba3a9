"""Whether models can be compared, and the list of them that heads such a table."""

from collections.abc import Iterable, Sequence
from typing import Any

from pyreg.base.errors import ArgumentError, DataError


def why_not_comparable(fits: Sequence[Any]) -> str | None:
    """How the fits differ in response or rows, to follow "these models"; None if they do not."""
    responses = dict.fromkeys(fit.terms.response for fit in fits)
    if len(responses) > 1:
        return f"have different responses ({', '.join(map(str, responses))})"
    counts = [fit.frame.rows for fit in fits]
    if len(set(counts)) > 1:
        return f"were fitted to different numbers of rows ({', '.join(map(str, counts))})"
    if any(not fit.frame.has_rows_of(fits[0].frame) for fit in fits[1:]):
        return "were fitted to different rows"
    return None


def incomparable(reason: str | None) -> DataError:
    return DataError(
        f"these models {reason}, so they cannot be compared; they need one response on the same rows. If values are "
        "missing, fit them all to the complete rows, as na_omit() gives them"
    )


def check_alike(fits: Sequence[Any]) -> None:
    """Raise unless the fits are of one kind, to one response on the same rows."""
    if any(type(fit) is not type(fits[0]) for fit in fits):
        raise ArgumentError(f"anova() compares this fit from {fits[0].call.function}() only with others of its kind")
    if reason := why_not_comparable(fits):
        raise incomparable(reason)


def model_list(formulas: Iterable[object]) -> str:
    """The lines "Model 1: ..." above a table that compares models."""
    listed = list(formulas)
    width = len(str(len(listed)))
    return "\n".join(f"Model {number:{width}}: {formula}" for number, formula in enumerate(listed, 1))
