"""Saving a fit: find its rule, keep what that needs, and prove that the stored form predicts as the fit does."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf, log
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import PyregError, UnsupportedError, withheld_warnings
from pyreg.design.recipe import Recipe
from pyreg.design.tables import Table, take_rows
from pyreg.fit.capabilities import HasCuts, HasEstimates, HasLinearPredictor, HasLogits, HasParts, HasProfile
from pyreg.fit.model import Model, described, need
from pyreg.fit.regression import HasInfluence
from pyreg.fit.response import LogOdds, Standardised, in_original_units, predict_original, response_transform
from pyreg.fit.rules import Linear, Rule, link_name
from pyreg.fit.structures.absorbed import HasAbsorbedEffects
from pyreg.fit.structures.classification import Classification
from pyreg.fit.structures.groups import HasRandomEffects
from pyreg.language.builtin import BUILTINS, plain_name
from pyreg.language.deparse import deparse
from pyreg.language.formulaic.stateful import TRANSFORMS
from pyreg.language.objects import is_homemade
from pyreg.language.parse import parse
from pyreg.language.syntax import Name, chain, function_names, variable_names
from pyreg.language.terms import Formula, expand_terms
from pyreg.models.saved import predicting
from pyreg.models.saved.archive import as_path, pack, unpack, write_whole
from pyreg.models.saved.fit import SUMMARY_NUMBERS, SavedFit
from pyreg.models.saved.rows import group_labels
from pyreg.models.saved.rule_schema import store_rule
from pyreg.models.saved.schema import Document, store_recipe, store_report, store_table

_TESTED_ROWS = 200
# The names that R's predict methods give to the scales that a rule can reach.
_TYPES = ("response", "link", "lp", "linear", "risk", "class", "prob", "probs", "original")


@checked
def write_fit(fit: Model, path: Any) -> None:
    """Save a model with coefficients for `read_fit`: a small zip of JSON and arrays, with no pickle and no rows.

    The file is written whole or not at all, and only if it predicts some of the fit's own rows as the fit does.
    A formula that calls a function of your own is refused; put its result in a column instead.

    >>> import os, tempfile
    >>> fit = glm("am ~ wt", binomial, data("mtcars"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_fit(fit, os.path.join(folder, "cars.fit"))
    ...     print(str(summary(read_fit(os.path.join(folder, "cars.fit")))) == str(summary(fit)))
    True
    """
    path = as_path(path)
    with withheld_warnings(), np.errstate(all="ignore"):
        document = fit.document if isinstance(fit, SavedFit) else _document(need(fit, Model, "write_fit"))
    write_whole(path, pack(document))


def _attempt(function: Callable[[], Any]) -> Any:
    """None for what this model does not offer."""
    try:
        return function()
    except (PyregError, TypeError, AttributeError, NotImplementedError):
        return None


def _document(fit: Any) -> Document:
    rule = (fit.stored_rule() if hasattr(fit, "stored_rule") else None) or _rule_of(fit)
    recipe, summary = _recipe_of(fit, rule), _attempt(lambda: fit.summary())
    summary = fit if summary is None else summary
    arguments = {name: x for name, x in fit.call.arguments.items() if x is not None}
    document = {
        "function": fit.call.function,
        "arguments": {name: x if isinstance(x, str) else deparse(x.as_node()) for name, x in arguments.items()},
        "family": fit.family_name,
        "classes": fit.classes,
        "from_matrix": fit.frame is None,
        "censored": getattr(fit, "is_censored", False),
        "recipe": store_recipe(recipe),
        "rule": store_rule(rule),
        "coefficients": store_table(_field(fit, "coef_of" if hasattr(fit, "coef_of") else "coef")),
        "estimates": _attempt(partial(_estimates, fit)) if isinstance(fit, HasEstimates) else None,
        "covariance_note": getattr(fit, "covariance_note", None),
        "numbers": _numbers(fit, ("nobs", "df_residual", "sigma", "deviance")),
        "measures": _attempt(fit.measures) or {},
        "printed": store_report(fit),
        "summary": store_report(summary)
        | {"numbers": _numbers(summary, SUMMARY_NUMBERS)}
        | {"coefficients": _attempt(lambda: store_table(summary.coefficients))},
        "parts": {name: _document(part) for name, part in fit.fits.items()} if isinstance(fit, HasParts) else {},
        "predict": {"default": None, "types": {}, "errors": [], "interval_columns": ["fit", "lwr", "upr"]}
        | {"noise": fit.dispersion if isinstance(fit, HasInfluence) else None},
    }
    if (likelihood := _field(fit, "logLik")) is not None:
        document["numbers"]["logLik"] = [float(likelihood), likelihood.df, likelihood.nobs]
        if isinstance(fit, HasAbsorbedEffects):
            document["numbers"]["AIC_df"] = round(_field(fit, "AIC") / 2 + likelihood)
    if rule.form != "none":
        saved = SavedFit(unpack(io.BytesIO(pack(document)), "the fit"))
        document["predict"] = _proven(fit, saved, _some_rows(fit, rule))
    return document


def _field(thing: Any, name: str) -> Any:
    found = _attempt(lambda: getattr(thing, name))
    return _attempt(found) if callable(found) and not isinstance(found, pd.Series | pd.DataFrame) else found


def _numbers(thing: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if isinstance(value := _field(thing, name), Real)}


def _estimates(fit: HasEstimates) -> Document:
    profiled = isinstance(fit, HasProfile | HasRandomEffects) and getattr(fit, "covariance_note", None) is None
    limits = None if profiled or isinstance(fit, HasParts) else _attempt(fit.confint)
    places, intervals = {name: j for j, name in enumerate(fit.coefficient_names)}, {}
    if isinstance(limits, pd.DataFrame) and places.keys() >= set(limits.index):
        shown = np.array([places[name] for name in limits.index], int)
        normal = fit.wald_estimates().at(shown)._replace(df=inf).intervals(None, 0.95)
        intervals = {"shown": shown, "normal_intervals": _agree(limits, normal)}
    return intervals | {
        "names": list(fit.coefficient_names),
        "values": fit.estimates,
        "parameter_names": list(fit.parameter_names),
        "parameters": fit.parameters,
        "covariance": fit.parameter_covariance(),
        "df": fit.wald_df,
        "coefficient_df": fit.wald_estimates().df,
        "test": fit.wald_test,
        "tests_all": fit.tests_all_parameters,
        "profiled": profiled,
    }


def _rule_of(fit: Any) -> Rule:
    """The rule that a model's capabilities imply."""
    if isinstance(fit, HasLinearPredictor):
        link = link_name(fit.link)
        return Rule({"eta": _linear(fit)}, link=link, expressions=_attempt(partial(_original, fit)) or {})
    if isinstance(fit, HasParts):
        columns = np.column_stack([part.estimates for part in fit.fits.values()])
        return Rule({"eta": Linear(fit.design, columns)}, columns=list(fit.fits))
    if isinstance(fit, HasLogits):
        return Rule({"eta": Linear(fit.design, fit.estimates.reshape(len(fit.classes) - 1, -1).T)}, "logits")
    if isinstance(fit, HasCuts):
        slopes = Linear(fit.design, np.append(0.0, fit.estimates))
        return Rule({"eta": slopes}, "cuts", fit.method, parameters={"cuts": fit.zeta.to_numpy()})
    raise fit.lacks("coefficients in a form that write_fit() can store")


def _linear(fit: HasLinearPredictor) -> Linear:
    if isinstance(fit, HasInfluence):  # In its shifted columns, large offsets cost no digits.
        predictor = getattr(fit.predict, "__self__", fit)  # A model may leave its predictions to an lm.
        root = predictor.prediction_solution().whitener() * np.sqrt(predictor.dispersion)
        return Linear(fit.design, fit.predictor.coefficients, fit.predictor.centre, None, fit.source.shift, root)
    kept = np.flatnonzero(~np.isnan(fit.estimates))
    covariance, whole = _attempt(lambda: fit.covariance()[np.ix_(kept, kept)]), None
    if covariance is not None and np.isfinite(covariance).all() and (covariance.diagonal() > 0).all():
        scales, whole = np.sqrt(covariance.diagonal()), np.zeros((len(fit.estimates), len(kept)))
        sizes, directions = np.linalg.eigh(covariance / np.outer(scales, scales))
        whole[kept] = scales[:, None] * directions * np.sqrt(sizes.clip(0))
    if len(fit.estimates) != len(fit.design.names):
        raise fit.lacks("coefficients in a form that write_fit() can store")
    return Linear(fit.design, fit.estimates, root=whole)


def _original(fit: HasLinearPredictor) -> dict[str, str]:
    """The smeared mean of a log or a square root, for which one or two numbers stand for all the residuals."""
    transform = response_transform(fit.frame)
    if transform is None or isinstance(transform, LogOdds):
        return {}
    below, middle, above = in_original_units(fit, replace(transform, shift=0.0), np.array([-1.0, 0, 1]))
    if transform.base is not None:
        text = f"exp(eta * {log(transform.base):.17g}) * {middle:.17g}"
    elif isinstance(transform, Standardised):
        text = f"eta * {above:.17g}"
    else:  # A quantile is not smeared, and is held at zero from below.
        text = f"eta^2 + eta * {(above - below) / 2:.17g} + {middle:.17g}" if below else "pmax(eta, 0)^2"
    return {"original": f"{text} - {transform.shift:.17g}"}


def _recipe_of(fit: Any, rule: Rule) -> Recipe:
    """Only what predictions need: an instrument, say, is not asked of new data."""
    designs = [predictor.design for predictor in rule.predictors.values()] or [fit.design]
    if fit.frame is None:
        names = list(designs[0].variables)
        terms = expand_terms(Formula(None, chain("+", map(Name, names))), None)
        terms = replace(terms, variables={name: Name(name) for name in names}, terms=tuple((name,) for name in names))
        return Recipe(terms, designs[0].variables, {}, {}, names, [], {}, {}, None, None)
    recipe, groups = Recipe.of(rule.frame or fit.frame, *designs), group_labels(rule.predictors.values())
    if recipe.obstacle:
        raise UnsupportedError(f"this fit cannot predict new rows, so it cannot be saved: {recipe.obstacle}")
    nodes = [recipe.terms.variables[label] for label in (*recipe.variables, *groups, *recipe.terms.all_offsets())]
    nodes += [*filter(None, [recipe.offset]), *map(parse, rule.expressions.values())]
    written = [*nodes, recipe.terms.written.as_node()]
    for name in (name for node in written for name in function_names(node) if name in recipe.functions):
        if is_homemade(recipe.functions[name]) or not (plain_name(name) in BUILTINS or name in TRANSFORMS):
            raise UnsupportedError(
                f"the formula calls your function {name}(), and a saved fit holds no code; "
                "put its result in a column of the data, and fit again"
            )
    used = {name for node in nodes for name in variable_names(node)}
    named = {name for node in written for name in variable_names(node)}
    constants = {name: x for name, x in fit.frame.inputs.scope.items() if name in named and name not in recipe.columns}
    return replace(
        recipe,
        columns=[name for name in recipe.columns if name in used],
        ranges={name: ends for name, ends in recipe.ranges.items() if name in used},
        constants={
            name: x for name, x in constants.items() if name not in {*recipe.response_columns, *rule.parameters}
        },
    )


def _some_rows(fit: Any, rule: Rule) -> Any:
    if rule.rows is not None:
        return rule.rows
    frame: Any = rule.frame or fit.frame
    if frame.partitioned:
        return frame.inputs.table.source.head(_TESTED_ROWS, npartitions=-1)
    rows = np.linspace(0, frame.rows - 1, min(frame.rows, _TESTED_ROWS)).astype(int)
    rows = rows if frame.positions is None else frame.positions[rows]
    names = Recipe.of(frame).columns
    columns = {name: take_rows(frame.inputs.lookup(name), rows, frame.data_rows) for name in names}
    return Table(columns, names, len(rows), pd.RangeIndex(len(rows)))


def _agree(theirs: Any, ours: Any) -> bool:
    if isinstance(theirs, Classification) and isinstance(ours, Classification):
        return _agree(theirs.posterior, ours.posterior) and _agree(theirs.x, ours.x)
    if any(x is None or isinstance(x, Classification) for x in (theirs, ours)) or np.shape(theirs) != np.shape(ours):
        return False
    theirs, ours = np.asarray(theirs), np.asarray(ours)
    if theirs.dtype.kind != "f" or ours.dtype.kind != "f":
        return theirs.dtype.kind == ours.dtype.kind and bool((theirs.astype(str) == ours.astype(str)).all())
    slack = 1e-9 * np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    return bool(np.allclose(ours, theirs, rtol=1e-7, atol=slack, equal_nan=True))


def _proven(fit: Any, saved: SavedFit, rows: Any) -> Document:
    """Those of the fit's types of prediction, and of its intervals, that the stored form gives too."""
    rule, offered = predicting.tuned(saved.rule, None), dict(saved.offered)
    frame = _attempt(partial(saved.frame_on, rows))
    scales = {"link": ["response", "link"], "discriminant": ["discriminant"]}.get(rule.form, [])
    scales += [*(["class", "prob", "event"] if saved.classes else []), *rule.expressions]
    ours = {scale: _attempt(partial(saved.on_scale, rule, frame, scale)) for scale in scales}

    def theirs(**options: Any) -> Any:
        if options.get("type") == "original":
            return None if isinstance(fit, HasParts) else _attempt(partial(predict_original, fit, rows))
        return _attempt(partial(fit.predict, rows, **options))

    def scale_of(values: Any, first: str) -> str | None:
        return next((scale for scale in (first, *scales) if _agree(values, ours.get(scale))), None)

    default = scale_of(theirs(), "response")
    types = {name: scale for name in (*_TYPES, *rule.expressions) if (scale := scale_of(theirs(type=name), name))}
    expected = _attempt(partial(fit.expected, rows))
    if not (default or types) or not (expected is None or _agree(expected, _attempt(partial(saved.expected, rows)))):
        raise UnsupportedError(
            f"{described(fit)} cannot be saved: the stored form would not predict as it does, on its own rows"
        )
    offered |= {"default": default, "types": types, "errors": []}
    if default == "response":
        offered["types"].setdefault("response", default)
    scale = str(default) if default in ("link", "response", "lp") else ""
    for interval in ("confidence", "prediction") if scale else ():
        if _agree(found := theirs(interval=interval), _attempt(partial(saved.on_scale, rule, frame, scale, interval))):
            offered |= {"errors": [*offered["errors"], interval], "interval_columns": list(found.columns)}

    def has_errors(scale: str, **options: Any) -> bool:
        found = getattr(theirs(se_fit=True, **options), "se_fit", None)
        stored = found is not None and _attempt(partial(saved.on_scale, rule, frame, scale, se_fit=True))
        return _agree(found, getattr(stored, "se_fit", None))

    offered["scales"] = [scale]
    if scale and has_errors(scale):
        offered["errors"].append("se_fit")
        offered["scales"] += [
            own for name, own in types.items() if own in rule.expressions and has_errors(own, type=name)
        ]
    return offered
