"""Which terms may be added to or dropped from a model, and their columns, for step, drop1 and add1."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pyreg.design.coding import CodedTerm, Design, build_design, code_terms
from pyreg.design.frame import Frame, build_frame
from pyreg.fit.capabilities import HasEstimates, HasSubmodels
from pyreg.fit.submodels.scores import Columns, Submodels
from pyreg.language.terms import Terms, expand_terms, update_formula

Term = tuple[str, ...]


def scope_terms(fit: HasEstimates, scope: Any) -> Terms:
    """The terms of a scope given as a formula, in which `.` is the model's own side, or as another fit."""
    return expand_terms(update_formula(fit.formula, getattr(scope, "formula", scope)), None, fit.frame.inputs.grammar)


def droppable(terms: Sequence[Term], lower: Iterable[Term] = ()) -> list[Term]:
    """The terms that are not in `lower`, and are not a margin of another such term."""
    free = _not_among(terms, lower)
    higher = [set(term) for term in free if len(term) > 1]
    return [term for term in free if not any(len(other) > len(term) and other.issuperset(term) for other in higher)]


def addable(terms: Iterable[Term], upper: Sequence[Term]) -> list[Term]:
    """The terms of `upper` that are not in the model, and have no margin that is missing too."""
    absent = _not_among(upper, terms)
    by_first: dict[str, list[Term]] = {}
    for term in absent:
        by_first.setdefault(term[0], []).append(term)

    def lacks_margin(term: Term) -> bool:
        others = (other for label in term for other in by_first.get(label, ()))
        return any(len(other) < len(term) and set(term).issuperset(other) for other in others)

    return [term for term in absent if len(term) == 1 or not lacks_margin(term)]


def _not_among(terms: Iterable[Term], others: Iterable[Term]) -> list[Term]:
    taken = set(map(frozenset, others))
    return [term for term in terms if frozenset(term) not in taken]


def widened_frame(fit: HasEstimates, upper: Terms) -> Frame:
    """The fit's frame with the terms of `upper` too, on the rows where all of them are complete."""
    terms, extra = fit.terms, _not_among(upper.terms, fit.terms.terms)
    if not extra:
        return fit.frame
    variables = upper.variables | terms.variables
    formula = terms.with_terms([*terms.terms, *extra], variables)
    required = (*fit.frame.inputs.required, *terms.variables.values()) if fit.frame.omitted else ()
    return build_frame(replace(fit.frame.inputs, formula=formula, required=required).capturing())


class TermPool:
    """One design that holds every term of a frame, so that each model of a search is a subset of its columns.

    How a factor is coded can depend on the other terms. When a model needs a coding that the pool lacks, it grows.
    """

    def __init__(self, fit: HasSubmodels, frame: Frame, scale: float = 0, refitted: bool = False) -> None:
        self.frame, self.scale = frame, scale
        self._submodels_of = fit.refitted_submodels if refitted else fit.submodels
        self._adopt(fit.design if frame is fit.frame else build_design(frame))

    def _adopt(self, design: Design) -> None:
        self.design = design
        self.spans = {frozenset(term): span for term, span in zip(design.coded, design.spans, strict=True)}
        self.submodels: Submodels = self._submodels_of(self.frame, design)
        if self.scale:
            self.submodels.fix_scale(self.scale)

    def columns(self, terms: Sequence[Term], adds: Sequence[Term] = ()) -> tuple[list[int], dict[Term, Columns]]:
        """The columns of the model with `terms`, and those of each of its terms and of each of `adds`."""
        design = self.design
        coded = dict(zip(terms, code_terms(terms, design.intercept, design.variables), strict=True))
        if adds:
            together = sorted([*terms, *adds], key=len)
            coded = dict(zip(together, code_terms(together, design.intercept, design.variables), strict=True)) | coded
        lacking: list[CodedTerm] = [term for term in coded.values() if frozenset(term) not in self.spans]
        if lacking:
            self._adopt(Design(design.variables, [*design.coded, *lacking], design.intercept, self.frame.rows))
        spans: dict[Term, Columns] = {term: self.spans[frozenset(parts)] for term, parts in coded.items()}
        return [0] * design.intercept + [column for term in terms for column in spans[term]], spans
