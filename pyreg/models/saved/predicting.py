"""Predictions by a stored rule."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.design.frame import Frame
from pyreg.fit.rules import Rule, Tuning
from pyreg.language.environment import Environment
from pyreg.language.parse import parse
from pyreg.numerics.categorical import LATENTS
from pyreg.numerics.links import Link, as_link, power
from pyreg.values.convert import as_numbers


def link_of(rule: Rule) -> Link:
    return as_link(rule.link) if isinstance(rule.link, str) else power(rule.link)


def linear_predictor(rule: Rule, frame: Frame) -> Floats:
    return np.sum([predictor.values(frame) for predictor in rule.predictors.values()], axis=0)


def response(rule: Rule, frame: Frame) -> Floats:
    """The mean; or, for the forms with classes, a column of probabilities for each."""
    if rule.form == "expression":
        return evaluated(rule, "response", frame, rule.parameters)
    eta = linear_predictor(rule, frame)
    if rule.form == "link":
        return np.where(np.isnan(eta), np.nan, link_of(rule).inverse(eta)[0])
    if rule.form == "logits":
        return np.asarray(softmax(np.column_stack([np.zeros(len(eta)), eta]), axis=1))
    below, above = LATENTS[str(rule.link)].curves(rule.parameters["cuts"] - eta[:, None])[:2]
    zeros, ones = np.zeros((len(eta), 1)), np.ones((len(eta), 1))
    # Each difference is taken in the nearer tail, which keeps the digits of a small probability.
    from_below, from_above = np.diff(np.hstack([zeros, below, ones])), -np.diff(np.hstack([ones, above, zeros]))
    return np.where(np.hstack([zeros, below]) > 0.5, from_above, from_below)


def evaluated(rule: Rule, name: str, frame: Frame, parameters: Mapping[str, Floats]) -> Floats:
    known = {**frame.values, **parameters, **{key: p.values(frame) for key, p in rule.predictors.items()}}
    env = Environment(lambda key: known[key] if key in known else frame.inputs.lookup(key), dict(rule.learned), True)
    values = np.full(frame.rows, as_numbers(frame.inputs.evaluate(parse(rule.expressions[name]), env), name))
    if frame.incomplete is not None:
        values[frame.incomplete] = np.nan
    return values


def tuned(rule: Rule, given: Any) -> Rule:
    """The rule with a column for each of the `given` values of its tuning argument."""
    tuning = rule.tuning
    if tuning is None or (given := tuning.default if given is None else given) is None:
        return rule
    wanted = [tuning.named.get(each, each) if isinstance(each, str) else each for each in np.ravel(given).tolist()]
    if not wanted or not all(isinstance(each, int | float) and each >= 0 for each in wanted):
        names = f", or one of {quoted(tuning.named)}" * bool(tuning.named)
        raise ArgumentError(f"{tuning.argument}= should be numbers that are not negative{names}")
    mixture = _mixture(tuning, np.array(wanted, float))
    predictors = {
        name: replace(p, coefficients=p.coefficients @ mixture, constant=np.full(len(mixture), p.constant) @ mixture)
        for name, p in rule.predictors.items()
    }
    columns = [given] if isinstance(given, str) else [f"{tuning.argument}={each:.7g}" for each in wanted]
    return replace(rule, predictors=predictors, columns=columns)


def _mixture(tuning: Tuning, wanted: Floats) -> Floats:
    if not tuning.between and not np.isin(wanted, tuning.values).all():
        raise ArgumentError(f"{tuning.argument}= should be among {', '.join(f'{x:g}' for x in tuning.values)}")
    order = np.argsort(tuning.values)
    return np.array([np.interp(wanted, tuning.values[order], 1.0 * (order == j)) for j in range(len(order))])
