"""Predictions by a stored rule."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from pyreg.base.arguments import check_flag, check_probability, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, LimitError, UnsupportedError
from pyreg.design.frame import Frame
from pyreg.fit.rules import Linear, Rule, Tuning
from pyreg.language.environment import Environment
from pyreg.language.parse import parse
from pyreg.language.syntax import variable_names
from pyreg.numerics.categorical import LATENTS
from pyreg.numerics.links import Link, as_link, power
from pyreg.values.convert import as_numbers, to_value

_MOST_CELLS = 100_000_000


def link_of(rule: Rule) -> Link:
    return as_link(rule.link) if isinstance(rule.link, str) else power(rule.link)


def linear_predictor(rule: Rule, frame: Frame) -> Floats:
    return np.sum([predictor.values(frame) for predictor in rule.predictors.values()], axis=0)


def response(rule: Rule, frame: Frame) -> Floats:
    """The mean; or, for the forms with classes, a column of probabilities for each."""
    if rule.form == "expression":
        return evaluated(rule, "response", frame)
    if rule.form == "discriminant":
        return np.asarray(softmax(rule.predictors["eta"].values(frame), axis=1))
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


def evaluated(rule: Rule, name: str, frame: Frame) -> Floats:
    """One of the expressions; a column for each value of its argument, if it has one."""
    node, known = parse(rule.expressions[name]), {**frame.values, **rule.parameters}
    known |= {key: p.values(frame) for key, p in needed(rule, name).items()}

    def column(given: Mapping[str, Floats]) -> Floats:
        scope = known | dict(given)
        env = Environment(lambda key: scope[key] if key in scope else frame.inputs.lookup(key), {**rule.learned}, True)
        return np.full(frame.rows, as_numbers(frame.inputs.evaluate(node, env), name))

    if name in rule.across:
        argument, points = rule.across[name]
        if not len(points) or max(frame.rows, 1000) * len(points) > _MOST_CELLS:
            raise LimitError(f"so many columns of predictions are too large for memory; choose some with {argument}=")
        values = np.column_stack([column({argument: point}) for point in points[:, None]])
    else:
        values = column({})
    if frame.incomplete is not None:
        values[frame.incomplete] = np.nan
    return values


def needed(rule: Rule, scale: str) -> dict[str, Linear]:
    """The predictors that a scale reads. An argument that picks one stands for it."""
    if scale not in rule.expressions:
        return dict(rule.predictors)
    named = {**rule.predictors, **{argument: rule.predictors[names[0]] for argument, names in rule.picks.items()}}
    return {key: named[key] for key in variable_names(parse(rule.expressions[scale])) if key in named}


def at_parameters(rule: Rule, values: Floats) -> Rule:
    """The rule as it would be if these were the fit's parameters. With no `places`, they are its own in order."""
    ends = np.cumsum([len(own) for own in rule.parameters.values()], dtype=int)
    places = rule.places or dict(zip(rule.parameters, np.split(np.arange(len(values)), ends[:-1]), strict=True))

    def moved(name: str, own: Floats) -> Floats:
        at = places[name].reshape(own.shape) if name in places else None
        return own if at is None else np.where(at < 0, own, values[at])

    predictors = {name: replace(p, coefficients=moved(name, p.coefficients)) for name, p in rule.predictors.items()}
    return replace(rule, predictors=predictors, parameters={k: moved(k, x) for k, x in rule.parameters.items()})


def with_options(rule: Rule, scale: str, options: Mapping[str, Any]) -> Rule:
    """The rule under the arguments of predict that belong to one kind of model."""
    given = {name: value for name, value in options.items() if value is not None}
    rule = tuned(rule, given.pop(rule.tuning.argument, None) if rule.tuning else None)
    for argument in rule.picks.keys() & given.keys():
        chosen = match_option(argument, given.pop(argument), rule.picks[argument])
        rule = replace(rule, picks={**rule.picks, argument: [chosen]})
    if scale in rule.across and (argument := rule.across[scale][0]) in given:
        rule = replace(rule, across={scale: (argument, _points(argument, given.pop(argument)))})
    if any(p.is_random for p in rule.predictors.values()):
        if check_flag("allow_new_levels", given.pop("allow_new_levels", False)):
            rule = allowing_new_levels(rule)
        if "re_form" in given:
            if str(given.pop("re_form")).replace(" ", "") not in ("NA", "<NA>", "nan", "False", "~0"):
                raise UnsupportedError('a saved fit predicts with all its random effects, or with re_form="NA" none')
            rule = replace(rule, predictors={name: p for name, p in rule.predictors.items() if not p.is_random})
    if given:
        raise UnsupportedError(f"a saved fit's predict() has no argument {quoted(sorted(given))} for this type")
    return rule


def allowing_new_levels(rule: Rule) -> Rule:
    typical = {
        name: replace(p, groups=replace(p.groups, unseen="typical"))
        for name, p in rule.predictors.items()
        if p.is_random and p.groups
    }
    return replace(rule, predictors={**rule.predictors, **typical})


def _points(argument: str, given: Any) -> Floats:
    """Shares for `p`, and otherwise counts."""
    points = as_numbers(to_value(given, argument), argument)
    if argument == "p" and len(points):
        return np.array([check_probability(argument, share) for share in points.tolist()])
    if not len(points) or not (np.isfinite(points) & (points == np.abs(points.round()))).all():
        raise ArgumentError(f"{argument}= should be {'shares' if argument == 'p' else 'whole numbers'}, none negative")
    return points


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
