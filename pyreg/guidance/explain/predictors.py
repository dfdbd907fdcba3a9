"""What each kind of model offers to be explained: its linear predictors, their intervals, and what cannot be read."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError, UnsupportedError
from pyreg.fit.capabilities import Fit
from pyreg.fit.categorical import CategoricalFit
from pyreg.fit.curve import refuse_partitions
from pyreg.fit.model import FormulaModel, Model
from pyreg.fit.prediction import wald_quantile
from pyreg.fit.regression import Regression
from pyreg.fit.requirements import described
from pyreg.guidance.explain.equation import Equation, column_factors
from pyreg.guidance.explain.scales import Scale, odds_scale, offset_nodes, response_scale, with_offsets
from pyreg.guidance.explain.sentences import Estimates, Reader, Reading, interval_words, plain_numbers
from pyreg.guidance.explain.steps import Variables
from pyreg.guidance.prose import listed
from pyreg.guidance.variables import quietly
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Constant, Name, Node, call
from pyreg.models.lm.multivariate import MultiResponseFit
from pyreg.models.multinom.fit import MultinomialFit
from pyreg.models.nls.expression import rewritten
from pyreg.models.nls.fit import NlsFit
from pyreg.models.polr.fit import OrdinalFit
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import Solution, least_squares, unshift
from pyreg.numerics.links import LINKS
from pyreg.report.numbers import signif

Unread = dict[int, tuple[str, str]]
Told = tuple[list[Equation], list[str], list[Reading]]

# Profiling refits the model dozens of times for each coefficient; this bounds rows times columns squared.
_MOST_PROFILED = 3e6
_WALD = "The intervals are Wald intervals; confint(fit) profiles the likelihood, and may differ."


def read_model(fit: Any, level: float) -> Told:
    if isinstance(fit, FormulaModel):
        refuse_partitions(fit.frame.inputs, "explain")
    if isinstance(fit, Regression):
        return _regression(fit, level)
    if isinstance(fit, MultinomialFit):
        return _multinomial(fit, level)
    if isinstance(fit, OrdinalFit):
        return _ordinal(fit, level)
    if isinstance(fit, MultiResponseFit):
        return _by_response(fit, level)
    if isinstance(fit, NlsFit):
        return _nonlinear(fit, level)
    if isinstance(fit, Model):
        raise UnsupportedError(
            f"{described(fit)} has no coefficients with intervals to read one at a time; "
            "predict() shows what it says about any rows"
        )
    raise UnsupportedError(f"explain() takes a fitted model, such as lm() returns, not a {type(fit).__name__}")


def _regression(fit: Regression, level: float) -> Told:
    is_robust = fit.call.function == "rlm"
    scale = response_scale(fit, fit.terms.variables[str(fit.terms.response)], "typical" if is_robust else "mean")
    unread = _separated(fit) | _aliased(fit, fit.solution)
    limits, notes = _limits(fit, level)
    estimates = Estimates(scale, fit.estimates, limits, fit.covariance(), unread=unread)
    return [_equation(fit, scale, fit.estimates)], [*scale.notes, *notes], _readings(fit, estimates, level)


def _by_response(fit: MultiResponseFit, level: float) -> Told:
    equations, notes, readings = [], [], []
    for name, own in fit.fits.items():
        told = _regression(own, level)
        equations += told[0]
        notes += told[1]
        readings += [reading._replace(term=f"{name}:{reading.term}") for reading in told[2]]
    return equations, notes, readings


def _nonlinear(fit: NlsFit, level: float) -> Told:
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
    left = "0" if formula.lhs is None else deparse(formula.lhs)
    note = (
        f"The model is {deparse(formula.as_node())}. Its parameters need not be slopes: read each by its place there."
    )
    return [Equation(left, [(None, [deparse(rewritten(formula.rhs, filled_in))])])], [note, *notes], readings


def _multinomial(fit: MultinomialFit, level: float) -> Told:
    """Each category against the first is a logistic regression among the rows in those two."""
    label, (first, *others), width = fit.terms.response, fit.classes, len(fit.design.names)
    if fit.frame.offset is not None:
        raise fit.lacks("a reading of its coefficients when there is an offset")
    limits, covariance, unread = _wald_limits(fit, level), fit.covariance(), _doubts(fit)
    equations, readings = [], []
    for place, other in enumerate(others):
        own, event = slice(place * width, (place + 1) * width), f'{label} = "{other}"'
        scale = odds_scale(event, f'log(P({event}) / P({label} = "{first}"))')
        if len(others) > 1:
            scale = replace(scale, subject=f'odds of {event} against "{first}"', inverse=np.exp)
            scale = replace(scale, level=f'ratio of the probability of {event} to that of "{first}"')
        prefix = "" if fit.is_binomial else f"{other}:"
        estimates = Estimates(scale, fit.estimates[own], limits[own], covariance[own, own], prefix, unread)
        equations.append(_equation(fit, scale, estimates.values))
        readings += _readings(fit, estimates, level)
    note = f'Each category of {label} is compared with "{first}", which is the first level.'
    caution = " A category's odds against it can rise while its own probability falls." * (len(others) > 1)
    return equations, [note + caution], readings


def _ordinal(fit: OrdinalFit, level: float) -> Told:
    """The slopes push towards higher categories, so they enter the equation of P(y <= k) with a minus."""
    label, link = fit.terms.response, fit.method.replace("logistic", "logit")
    scale = odds_scale(f"{label} lying above any given level", f"{link}(P({label} <= k))")
    note = f"The order is {' < '.join(fit.classes)}. The model takes each coefficient to be the same at every cut k."
    if link != "logit":
        scale = Scale(scale.left, f"latent score for {label}", "")
        note += f" The latent score is on the {link} scale, and a higher one means a higher category."
    limits, notes = _limits(fit, level)
    values, covariance = np.append(0, fit.estimates), np.pad(fit.covariance(), (1, 0))
    estimates = Estimates(scale, values, np.pad(limits, ((1, 0), (0, 0))), covariance, unread=_doubts(fit))
    estimates.scale = with_offsets(scale, fit.frame)
    slopes = [(-1.0 if value is None else -value, names) for value, names in _equation(fit, scale, values).terms[1:]]
    readings = _readings(fit, estimates, level, with_intercept=False)
    halves = wald_quantile(level, np.inf) * np.sqrt(fit.full_covariance().diagonal()[-len(fit.zeta) :])
    for category, (name, cut), half in zip(fit.classes, fit.zeta.items(), halves, strict=False):
        chance = f'probability of {label} <= "{category}"'
        below = replace(estimates.scale, level=chance, inverse=partial(_latent_chance, fit.method))
        cut_at = replace(estimates, scale=below, values=np.array([cut]), limits=np.array([[cut - half, cut + half]]))
        readings.append(next(_reader(fit, cut_at, level).readings())._replace(term=str(name)))
    return [Equation(scale.left, [(None, ["cut[k]"]), *slopes])], [note, *notes], readings


def _latent_chance(method: str, cuts: Floats) -> Floats:
    if method == "loglog":
        return np.exp(-np.exp(-cuts))
    return LINKS[method.replace("logistic", "logit")].inverse(cuts)[0]


def _doubts(fit: CategoricalFit) -> Unread:
    if fit.likelihood.basis.rank == fit.source.width:
        return _separated(fit)
    return _separated(fit) | _aliased(fit, least_squares(fit.source, _without_response, 1e-7, needs_rss=False)[1])


def _without_response(block: Block) -> tuple[Floats, Floats | None]:
    return np.zeros(block.rows), block.weights


def _reader(fit: Any, estimates: Estimates, level: float) -> Reader:
    variables = Variables(fit.frame, fit.design, estimates.scale.ratio is not None)
    return Reader(variables, estimates, level, wald_quantile(level, fit.wald_df))


def _readings(fit: Any, estimates: Estimates, level: float, with_intercept: bool = True) -> list[Reading]:
    return list(_reader(fit, estimates, level).readings(with_intercept))


def _equation(fit: Any, scale: Scale, values: Floats) -> Equation:
    terms: list[tuple[float | None, list[str]]] = [
        (value, column_factors(fit.design, atoms))
        for value, atoms in zip(values.tolist(), fit.design.columns, strict=True)
        if value == value
    ]
    offsets = ["offset" if node is None else deparse(node) for node in offset_nodes(fit.frame)]
    return Equation(scale.left, terms + [(None, [offset]) for offset in offsets])


def _limits(fit: Fit, level: float) -> tuple[Floats, list[str]]:
    """The limits that `confint` gives, unless it would have to profile a large or separated fit."""
    if fit.call.function in ("lm", "rlm"):
        return _wald_limits(fit, level), []
    if fit.frame.rows * fit.rank**2 <= _MOST_PROFILED and not getattr(fit, "separated_terms", None):
        with suppress(FitError), quietly():
            limits = pd.DataFrame(fit.confint(level=level))
            if len(limits) < len(fit.estimates):
                limits = limits.reindex(fit.coefficient_names)
            if not limits[~np.isnan(fit.estimates)].isna().any(axis=None):
                return limits.to_numpy(dtype=float), []
    return _wald_limits(fit, level), [_WALD]


def _wald_limits(fit: Fit, level: float) -> Floats:
    half = wald_quantile(level, fit.wald_df) * np.sqrt(fit.covariance().diagonal())
    return fit.estimates[:, None] + half[:, None] * [-1, 1]


def _separated(fit: Fit) -> Unread:
    terms = getattr(fit, "separated_terms", [])
    if not terms:
        return {}
    sentence = (
        f"No reading: values of {listed(terms)} predict the response perfectly on some rows (separation), so this "
        "estimate may really be infinite, and its standard error cannot be trusted."
    )
    spans = [span for label, span in zip(fit.terms.labels, fit.design.spans, strict=True) if label in terms]
    columns = [*range(fit.design.intercept), *(column for span in spans for column in span)]
    # With every row predicted perfectly, none is left to estimate the other coefficients from.
    everything = range(len(fit.design.names)) if fit.deviance < 1e-4 else ()
    return dict.fromkeys([*columns, *everything], ("separated", sentence))


def _aliased(fit: Any, solution: Solution) -> Unread:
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
        unread[column] = "aliased", f"Not estimated: this column {cause}."
    for column in np.flatnonzero(involved.any(axis=1)).tolist():
        dropped = listed(names[j] for j in solution.aliased[involved[column]])
        sentence = f"No reading: the data cannot tell this apart from {dropped}, whose share it also carries."
        unread[column] = "entangled", sentence
    return unread
