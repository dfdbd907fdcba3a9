"""Which coefficients a comparison shows, and under what labels."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyreg.base.arguments import check_count, did_you_mean
from pyreg.base.errors import ArgumentError
from pyreg.fit.model import Model
from pyreg.guidance.tables.terms import matching


class Shown(NamedTuple):
    """One coefficient, or all those of a term that is folded into one row."""

    label: str
    names: list[str]
    is_folded: bool


def shown_terms(
    fits: Sequence[Model], estimates: Sequence[Mapping[str, Any]], rename: Any, omit: Any, fold: int | None
) -> list[Shown]:
    names = list(dict.fromkeys(name for own in estimates for name in own))
    omitted = matching(names, omit, "omit")
    folded = {} if fold is None else _wide_factors(fits, check_count("fold", fold, 0))
    rows: dict[tuple[bool, str], list[str]] = {}
    for name in names:
        if name not in omitted:
            rows.setdefault((name in folded, folded.get(name, name)), []).append(name)
    rename = {} if rename is None else rename
    if not isinstance(rename, Mapping):
        raise ArgumentError('rename= maps coefficients to labels, as in {"wt": "Weight"}')
    known = [*names, *folded.values()]
    for name in rename:
        if name not in known:
            raise ArgumentError(f"rename= has {name!r}, which is not a coefficient{did_you_mean(str(name), known)}")
    shown = [Shown(str(rename.get(label, label)), own, is_folded) for (is_folded, label), own in rows.items()]
    return sorted(shown, key=lambda row: row.is_folded)


def _wide_factors(fits: Sequence[Model], most: int) -> dict[str, str]:
    """The term of each coefficient that belongs to a term of factors with more than `most` columns."""
    found: dict[str, str] = {}
    for design, terms in ((fit.design, fit.frame.terms) for fit in fits if fit.design is not None and fit.design.coded):
        for label, term, span in zip(terms.labels, terms.terms, design.spans, strict=False):
            if len(span) > most and any(variable in design.levels for variable in term):
                found |= dict.fromkeys(design.names[span.start : span.stop], label)
    return found
