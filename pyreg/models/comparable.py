"""What the analyses of variance of nls, loess and several responses share."""

from collections.abc import Iterable, Sequence

from pyreg.base.errors import DataError, UnsupportedError
from pyreg.models.model import FormulaModel


def check_alike(fits: Sequence[FormulaModel]) -> None:
    """Raise unless the fits are of one kind, to one response on the same rows."""
    first = fits[0]
    for fit in fits[1:]:
        if type(fit) is not type(first):
            raise UnsupportedError(f"anova() compares this fit from {first.call.function}() only with others like it")
        if fit.terms.response != first.terms.response:
            responses = f"{first.terms.response}, {fit.terms.response}"
            raise DataError(f"these models have different responses ({responses}), so they cannot be compared")
        if fit.frame.rows != first.frame.rows or not fit.frame.has_rows_of(first.frame):
            raise DataError(
                "these models were fitted to different rows, so they cannot be compared; if values are missing, "
                "fit them all to the complete rows, as na_omit() gives them"
            )


def model_lines(formulas: Iterable[object]) -> str:
    return "\n".join(f"Model {number}: {formula}" for number, formula in enumerate(formulas, 1))
