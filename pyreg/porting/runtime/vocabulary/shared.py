"""Functions that the language of formulas already has."""

from typing import Any

from pyreg.rbase.vectors.helpers import run, shaped_like
from pyreg.report.arrays import printed

__all__ = [
    *("addNA", "digamma", "endsWith", "findInterval", "inv_logit", "lfactorial", "startsWith"),
    *("substring", "xor"),
]


def _of_formulas(name: str) -> Any:
    return printed(lambda x, *more, **options: shaped_like(run(name, x, *more, **options), x))


addNA, digamma, endsWith, findInterval, inv_logit, lfactorial, startsWith, substring, xor = map(
    _of_formulas,
    ["addNA", "digamma", "endsWith", "findInterval", "inv.logit", "lfactorial", "startsWith", "substring", "xor"],
)
