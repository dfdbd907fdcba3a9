"""What each kind of model offers to be explained: its linear predictors, their intervals, and what cannot be read."""

from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.fit.capabilities import HasCuts, HasEstimates, HasLinearPredictor, HasLogits, HasParts, HasProfile
from pyreg.fit.estimates import wald_quantile
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasFamily
from pyreg.fit.structures.absorbed import HasAbsorbedEffects
from pyreg.fit.structures.sides import HasSides
from pyreg.fit.structures.smooths import HasSmooths
from pyreg.guidance.check.errors import overdispersion
from pyreg.guidance.check.findings import PROBLEM, FitRows
from pyreg.guidance.explain.equation import Equation, column_factors
from pyreg.guidance.explain.groups import group_notes
from pyreg.guidance.explain.scales import Meaning, odds_scale, offset_nodes, response_scale, with_offsets
from pyreg.guidance.explain.sentences import Coefficients, Reader, Reading, interval_words, plain_numbers
from pyreg.guidance.explain.sides import read_sides
from pyreg.guidance.explain.smooths import with_smooths
from pyreg.guidance.explain.steps import Variables
from pyreg.guidance.prose import listed
from pyreg.guidance.variables import quietly
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Constant, Name, Node, call, rewritten, variable_names
from pyreg.numerics.least_squares import Solution, unshift
from pyreg.report.numbers import signif

Unread = dict[int, tuple[str, str]]
Told = tuple[list[Equation], list[str], list[Reading]]

# Profiling refits the model dozens of times for each coefficient; this bounds rows times columns squared.
_MOST_PROFILED = 3e6
_WALD = "The intervals are Wald intervals; confint(fit) profiles the likelihood, and may differ."


def read_model(model: Model, level: float) -> Told:
    fit = need(model, HasEstimates, "explain")
    fit.frame.inputs.need_memory("explain()")
    if isinstance(fit, HasParts):
        return _by_part(fit, level)
    if isinstance(fit, HasSmooths):
        return with_smooths(fit, *_linear(fit, level), level)
    if isinstance(fit, HasLinearPredictor):
        return _linear(fit, level)
    if isinstance(fit, HasSides):
        return read_sides(fit, level)
    if isinstance(fit, HasLogits):
        return _multinomial(fit, level)
    return _ordinal(fit, level) if isinstance(fit, HasCuts) else _parameters(fit, level)


def _linear(fit: HasLinearPredictor, level: float) -> Told:
    scale, unread = response_scale(fit, fit.terms.variables[str(fit.terms.response)], fit.predicts), _doubts(fit)
    limits, notes = _limits(fit, level)
    notes += _overdispersion(fit)
    estimates = Coefficients(scale, fit.estimates, limits, fit.covariance(), unread=unread)
    return (
        [_equation(fit, scale, fit.estimates)],
        [*scale.notes, *notes, *group_notes(fit)],
        _readings(fit, estimates, level),
    )


def _overdispersion(fit: HasEstimates) -> list[str]:
    """A warning for intervals that take the variance of counts to be known, where `check` would say that it is not."""
    if not isinstance(fit, HasFamily) or fit.family.family not in ("poisson", "binomial"):
        return []
    if fit.covariance_note or fit.separated_terms or not fit.df_residual or not fit.rank:
        return []
    found = overdispersion(FitRows(fit, "fit"))
    if found.verdict != PROBLEM:
        return []
    return [
        f"The intervals below are too narrow, as the data are overdispersed. {found.evidence} {found.advice} "
        f"Try {found.try_next}."
    ]


def _by_part(fit: HasParts, level: float) -> Told:
    equations, notes, readings = [], [], []
    for name, own in fit.fits.items():
        told = read_model(own, level)
        equations += told[0]
        notes += told[1]
        readings += [reading._replace(term=f"{name}:{reading.term}") for reading in told[2]]
    return equations, notes, readings


def _parameters(fit: HasEstimates, level: float) -> Told:
    """A parameter means whatever its place in the formula makes it mean, so only its value is told."""
    limits, notes = _limits(fit, level)
    values, readings = dict(zip(fit.coefficient_names, fit.estimates.tolist(), strict=True)), []
    for (name, value), (lower, upper) in zip(values.items(), limits.tolist(), strict=True):
        shown = plain_numbers(np.array([value, lower, upper]))
        interval = interval_words(level, *shown[1:]) if lower == lower else "no interval can be given"
        sentence = f"The parameter {name} is estimated at {shown[0]} ({interval})."
        readings.append(Reading(name, value, "parameter", value, lower, upper, sentence))

    def filled_in(node: Node) -> Node:
        if not isinstance(node, Name) or node.id not in values:
            return node
        size = Constant(signif(abs(values[node.id]), 4))
        return size if values[node.id] >= 0 else call("(", call("-", size))

    formula = fit.formula
    if not values.keys() & set(variable_names(formula.rhs)):
        return [], notes, readings
    left = "0" if formula.lhs is None else deparse(formula.lhs)
    note = (
        f"The model is {deparse(formula.as_node())}. Its parameters need not be slopes: read each by its place there."
    )
    return [Equation(left, [(None, [deparse(rewritten(formula.rhs, filled_in))])])], [note, *notes], readings


def _multinomial(fit: HasLogits, level: float) -> Told:
    """Each category against the first is a logistic regression among the rows in those two."""
    label, (first, *others), width = fit.terms.response, fit.classes, len(fit.design.names)
    if fit.frame.offset is not None:
        raise fit.lacks("a reading of its coefficients when there is an offset")
    limits, covariance, unread = fit.wald_estimates().limits(level), fit.covariance(), _doubts(fit)
    equations, readings = [], []
    for place, other in enumerate(others):
        own, event = slice(place * width, (place + 1) * width), f'{label} = "{other}"'
        scale = odds_scale(event, f'log(P({event}) / P({label} = "{first}"))')
        if len(others) > 1:
            scale = replace(scale, subject=f'odds of {event} against "{first}"', inverse=np.exp)
            scale = replace(scale, level=f'ratio of the probability of {event} to that of "{first}"')
        prefix = "" if fit.coefficient_names == fit.design.names else f"{other}:"
        estimates = Coefficients(scale, fit.estimates[own], limits[own], covariance[own, own], prefix, unread)
        equations.append(_equation(fit, scale, estimates.values))
        readings += _readings(fit, estimates, level)
    note = f'Each category of {label} is compared with "{first}", which is the first level.'
    caution = " A category's odds against it can rise while its own probability falls." * (len(others) > 1)
    return equations, [note + caution], readings


def _ordinal(fit: HasCuts, level: float) -> Told:
    """The slopes push towards higher categories, so they enter the equation of P(y <= k) with a minus."""
    label, link = fit.terms.response, fit.method.replace("logistic", "logit")
    scale = odds_scale(f"{label} lying above any given level", f"{link}(P({label} <= k))")
    note = f"The order is {' < '.join(fit.classes)}. The model takes each coefficient to be the same at every cut k."
    if link != "logit":
        scale = Meaning(scale.left, f"latent score for {label}", "")
        note += f" The latent score is on the {link} scale, and a higher one means a higher category."
    limits, notes = _limits(fit, level)
    values, covariance = np.append(0, fit.estimates), np.pad(fit.covariance(), (1, 0))
    estimates = Coefficients(scale, values, np.pad(limits, ((1, 0), (0, 0))), covariance, unread=_doubts(fit))
    estimates.scale = with_offsets(scale, fit.frame)
    slopes = [(-1.0 if value is None else -value, names) for value, names in _equation(fit, scale, values).terms[1:]]
    readings = _readings(fit, estimates, level, with_intercept=False)
    halves = wald_quantile(level, np.inf) * np.sqrt(fit.parameter_covariance().diagonal()[-len(fit.zeta) :])
    for category, (name, cut), half in zip(fit.classes, fit.zeta.items(), halves, strict=False):
        chance = f'probability of {label} <= "{category}"'
        below = replace(estimates.scale, level=chance, inverse=lambda cuts: fit.latent.curves(cuts)[0])
        cut_at = replace(estimates, scale=below, values=np.array([cut]), limits=np.array([[cut - half, cut + half]]))
        readings.append(next(_reader(fit, cut_at, level).readings())._replace(term=str(name)))
    return [Equation(scale.left, [(None, ["cut[k]"]), *slopes])], [note, *notes], readings


def _doubts(fit: HasEstimates) -> Unread:
    return _separated(fit) | (_aliased(fit, fit.column_solution()) if np.isnan(fit.estimates).any() else {})


def _reader(fit: HasEstimates, estimates: Coefficients, level: float) -> Reader:
    variables = Variables(fit.frame, fit.design, estimates.scale.ratio is not None)
    return Reader(variables, estimates, level, wald_quantile(level, fit.wald_df))


def _readings(fit: HasEstimates, estimates: Coefficients, level: float, with_intercept: bool = True) -> list[Reading]:
    return list(_reader(fit, estimates, level).readings(with_intercept))


def _equation(fit: HasEstimates, scale: Meaning, values: Floats) -> Equation:
    terms: list[tuple[float | None, list[str]]] = [
        (value, column_factors(fit.design, atoms))
        for value, atoms in zip(values.tolist(), fit.design.columns, strict=True)
        if value == value and all(label in fit.design.variables for label, _, _ in atoms)
    ]
    offsets = ["offset" if node is None else deparse(node) for node in offset_nodes(fit.frame)]
    if isinstance(fit, HasAbsorbedEffects):
        offsets += [f"effect of {grouping.name}" for grouping in fit.groupings]
    return Equation(scale.left, terms + [(None, [offset]) for offset in offsets])


def _limits(fit: HasEstimates, level: float) -> tuple[Floats, list[str]]:
    """The limits that `confint` gives, unless it would have to profile a large or separated fit."""
    if fit.covariance_note:
        return fit.wald_estimates().limits(level), [fit.covariance_note]
    if not isinstance(fit, HasProfile):
        return fit.wald_estimates().limits(level), []
    if fit.frame.rows * fit.rank**2 <= _MOST_PROFILED and not fit.separated_terms:
        with suppress(FitError), quietly():
            limits = pd.DataFrame(fit.confint(level=level))
            if len(limits) < len(fit.estimates):
                limits = limits.reindex(fit.coefficient_names)
            if not limits[~np.isnan(fit.estimates)].isna().any(axis=None):
                return limits.to_numpy(dtype=float), []
    return fit.wald_estimates().limits(level), [_WALD]


def _separated(fit: HasEstimates) -> Unread:
    terms = fit.separated_terms
    if not terms:
        return {}
    sentence = (
        f"No reading: values of {listed(terms)} predict the response perfectly on some rows (separation), so this "
        "estimate may really be infinite, and its standard error cannot be trusted."
    )
    spans = [span for label, span in zip(fit.terms.labels, fit.design.spans, strict=True) if label in terms]
    columns = [*range(fit.design.intercept), *(column for span in spans for column in span)]
    # With every row predicted perfectly, none is left to estimate the other coefficients from.
    everything = range(len(fit.design.names)) if getattr(fit, "deviance", inf) < 1e-4 else ()
    return dict.fromkeys([*columns, *everything], ("separated", sentence))


def _aliased(fit: HasEstimates, solution: Solution) -> Unread:
    """The columns that were dropped, and those whose coefficients took on their share."""
    names = fit.design.names
    if solution.rank == len(names):
        return {}
    sizes = np.zeros(len(names))
    sizes[solution.kept] = np.linalg.norm(solution.triangle, axis=0)
    shares = np.abs(unshift(solution.null_directions(), fit.source.shift)) * sizes[:, None]
    involved = shares > 1e-6 * shares.max(axis=0)
    unread = {}
    for column, partners in zip(solution.aliased.tolist(), involved.T, strict=True):
        others = listed(names[j] for j in np.flatnonzero(partners))
        cause = f"is an exact combination of {others}" if others else "is zero on every row"
        if isinstance(fit, HasAbsorbedEffects) and fit.groupings:
            cause = f"is determined by {others + ' and ' if others else ''}the fixed effects"
        unread[column] = "aliased", f"Not estimated: this column {cause}."
    for column in np.flatnonzero(involved.any(axis=1)).tolist():
        dropped = listed(names[j] for j in solution.aliased[involved[column]])
        sentence = f"No reading: the data cannot tell this apart from {dropped}, whose share it also carries."
        unread[column] = "entangled", sentence
    return unread
