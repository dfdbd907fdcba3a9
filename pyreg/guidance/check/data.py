"""Faults in what a model was given: redundant or revealing predictors, separation, and rows that were lost."""

from functools import partial
from math import inf, sqrt

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.design.frame import evaluate_frame
from pyreg.guidance.check.findings import NOTE, OK, PROBLEM, UNTESTED, Finding, FitRows, ranks, sample_of
from pyreg.guidance.prose import counted, listed, number, percent
from pyreg.guidance.variables import Cluster, columns_of, quietly
from pyreg.inference.influence.collinearity import term_inflation
from pyreg.language.builtin import clock_key
from pyreg.language.syntax import Name
from pyreg.plots.panels.checks import draw_bars
from pyreg.values.convert import is_missing

_NOTED_INFLATION, _LEAST_INFLATION = 5.0, 10.0
_FEWEST_RANKED = 20
_NOTED_LOSS, _LEAST_LOSS = 0.02, 0.1
_NOTED_SHARE, _LEAST_SHARE, _LEAST_SHARE_ALONE, _LEAST_BINARY_SHARE = 0.95, 0.98, 0.999, 0.9


def collinearity(rows: FitRows) -> Finding:
    topic, fit = "collinearity", rows.fit
    if fit.rank < len(fit.estimates):
        aliased = fit.solution.aliased
        evidence = (
            f"{listed(fit.coefficient_names[j] for j in aliased)} could not be estimated, being empty or an exact "
            "combination of other columns."
        )
        spans = fit.term_columns().items()
        whole = [label for label, span in spans if np.isin(span, aliased).all()]
        remedy = rows.update(f". ~ . - {' - '.join(whole)}") if whole else f"alias({rows.name})"
        advice = "The fitted values stand, but coefficients that share the relation cannot be told apart."
        return Finding(topic, PROBLEM, evidence, advice, remedy, inf)
    inflation = _inflation_by_predictor(rows)
    if len(inflation) < 2:
        return Finding(topic, UNTESTED, "It takes two or more predictors, each with a term of its own.")
    ranked = sorted(inflation, key=lambda cluster: -inflation[cluster])
    names, sizes = [listed(cluster.labels) for cluster in ranked], [inflation[cluster] for cluster in ranked]
    verdict = PROBLEM if sizes[0] >= _LEAST_INFLATION else NOTE if sizes[0] >= _NOTED_INFLATION else OK
    evidence, advice = f"The largest variance inflation is {number(sizes[0])}, for {names[0]}.", ""
    remedy = f"summary({rows.name}, correlation=True)"
    if verdict != OK:
        high = [f"{number(v)} for {name}" for name, v in zip(names, sizes, strict=True) if v >= _NOTED_INFLATION]
        evidence = f"The variance inflation is {listed(high, 4)}."
        advice = (
            f"The other predictors nearly determine {names[0]}, which makes its standard error "
            f"{number(sqrt(sizes[0]), 2)} times as large. Predictions for similar rows do not suffer."
        )
        remedy = _without(rows, ranked[0].labels)
    panel = partial(draw_bars, names[:10], sizes[:10], "Variance inflation", _LEAST_INFLATION)
    return Finding(topic, verdict, evidence, advice, remedy, sizes[0], panel=panel)


def _inflation_by_predictor(rows: FitRows) -> dict[Cluster, float]:
    """Fox and Monette's generalised inflation for each column of a predictor, among main effects.

    A predictor's powers count as one, and interactions are left out: their overlap is built in, and harmless.
    """
    fit = rows.fit
    groups: dict[Cluster, list[int]] = {}
    for term, span in zip(fit.design.coded, fit.design.spans, strict=True):
        if len(term) == 1:
            is_full = not term[0][1]
            groups.setdefault(rows.clusters[term[0][0]], []).extend(span[is_full:])
    if len(groups) < 2:
        return {}
    columns, triangle = [column for group in groups.values() for column in group], fit.solution.triangle
    full = [
        span for term, span in zip(fit.design.coded, fit.design.spans, strict=True) if term == ((term[0][0], False),)
    ]
    constant = [triangle[:, :1]] if fit.design.intercept else [triangle[:, s].sum(axis=1, keepdims=True) for s in full]
    root = np.linalg.qr(np.hstack([*constant, triangle[:, columns]])).R[len(constant) :, len(constant) :]
    root /= np.linalg.norm(root, axis=0)
    inverse = np.linalg.inv(root)
    correlation, precision = root.T @ root, inverse @ inverse.T
    places = np.split(np.arange(len(columns)), np.cumsum([len(group) for group in groups.values()])[:-1])
    widenings = [term_inflation(correlation, precision, own.tolist())[2] for own in places]
    return {cluster: float(widening**2) for cluster, widening in zip(groups, widenings, strict=True)}


def _without(rows: FitRows, labels: tuple[str, ...]) -> str:
    terms = rows.fit.terms
    holding = [label for label, term in zip(terms.labels, terms.terms, strict=True) if set(term) & set(labels)]
    return rows.update(f". ~ . - {' - '.join(holding)}")


def separation(rows: FitRows) -> Finding:
    topic, terms = "separation", rows.fit.separated_terms
    if not rows.is_discrete:
        return Finding(topic, UNTESTED, "It arises only with events and counts.")
    if not terms:
        return Finding(topic, OK, "Every estimate is finite.", try_next=f"confint({rows.name})")
    certain = int(((rows.mu < 1e-6) | ((rows.mu > 1 - 1e-6) & (rows.variance_name == "mu(1-mu)"))).sum())
    evidence = f"Values of {listed(terms)} predict the response perfectly on {counted(certain, 'row')}."
    advice = (
        "Some estimates are really infinite, and their standard errors and p-values mean nothing. Merge sparse "
        "levels, drop a term, or use a penalty with glmnet()."
    )
    is_term = terms[-1] in rows.fit.terms.labels
    remedy = rows.update(f". ~ . - {terms[-1]}") if is_term else f"summary({rows.name})"
    return Finding(topic, PROBLEM, evidence, advice, remedy, certain / rows.count)


def missing_values(rows: FitRows) -> Finding:
    topic, frame = "missing values", rows.fit.frame
    if not frame.omitted:
        return Finding(topic, OK, "No row was lost.", try_next=f"nobs({rows.name})", size=0.0)
    with quietly():
        whole = evaluate_frame(frame.inputs, frame.terms, frame.inputs.environment())
    gaps = {label: count for label, value in whole.values.items() if (count := int(is_missing(value).sum()))}
    ranked, share = sorted(gaps, key=lambda label: -gaps[label]), frame.omitted / (frame.rows + frame.omitted)
    evidence = (
        f"{frame.omitted:,} of {frame.rows + frame.omitted:,} rows ({percent(share)}) were dropped for missing values: "
        f"{listed((f'{gaps[label]:,} in {label}' for label in ranked), 4)}."
    )
    verdict = PROBLEM if share >= _LEAST_LOSS else NOTE if share >= _NOTED_LOSS else OK
    advice, worst = "The fit describes the complete rows, which may differ from the rest.", next(iter(ranked), "")
    y = whole.response
    if isinstance(y, np.ndarray) and np.isfinite(y).sum() >= frame.rows + 5:
        lost = np.isfinite(y) & np.any([is_missing(whole.values[label]) for label in gaps], axis=0)
        evidence += (
            f" Where it is known, {frame.terms.response} averages {number(y[lost].mean())} on those rows, against "
            f"{number(y[np.isfinite(y) & ~lost].mean())} on the rest."
        )
    remedy = f'fitted(update({rows.name}, na_action="na.exclude")).isna()'
    if worst in rows.fit.design.levels and [term for term in frame.terms.terms if worst in term] == [(worst,)]:
        advice += f" To keep them, make the missing values of {worst} a level of their own, or impute them."
        remedy = rows.update(f". ~ . - {worst} + addNA({worst})")
    elif worst in rows.clusters:
        advice += (
            f" To keep them, impute {worst} from the other variables, best several times over. To see how much they "
            "matter, fit without it and compare the other coefficients."
        )
        remedy = _without(rows, rows.clusters[worst].labels)
    elif worst == frame.terms.response:
        advice += " Imputing the response adds nothing; ask whether it is missing because of what it would have been."
    return Finding(topic, verdict, evidence, advice * (verdict != OK), remedy, share)


def leakage(rows: FitRows) -> Finding:
    topic, frame = "leakage", rows.fit.frame
    advice = "If it is computed from the response, or known only afterwards, it will not be there to predict with."
    response = set(columns_of(frame, frame.terms.variables[str(frame.terms.response)]))
    for label in rows.clusters:
        if response and response <= set(columns_of(frame, frame.terms.variables[label])):
            evidence = f"The predictor {label} is computed from the response."
            return Finding(topic, PROBLEM, evidence, "No new row will have it.", _without(rows, (label,)), 1.0)
    shares = _shares_alone(rows)
    if not shares:
        return Finding(topic, UNTESTED, "There is no predictor but time, or too little variation in the response.")
    label = max(shares, key=lambda label: shares[label])
    share, is_alone = shares[label], len(set(rows.clusters.values())) == 1
    # One predictor that fits closely is often a law of nature; among several, it is more often a slip.
    limit = _LEAST_BINARY_SHARE if rows.is_binary else _LEAST_SHARE_ALONE if is_alone else _LEAST_SHARE
    verdict = PROBLEM if share >= limit else NOTE if share >= (0.8 if rows.is_binary else _NOTED_SHARE) else OK
    evidence = f"On its own, {label} explains {percent(share)} of the variation in the response."
    if verdict == OK:
        evidence = f"No predictor gives the response away. The best on its own, {label}, explains {percent(share)}."
    remedy = _without(rows, rows.clusters[label].labels)
    return Finding(topic, verdict, evidence, advice * (verdict != OK), remedy, share)


def _shares_alone(rows: FitRows) -> dict[str, float]:
    """The share of the response's variance that each predictor accounts for by itself."""
    y = sample_of(rows.y)
    if rows.count < 10 or not y.var() > 0:
        return {}
    if rows.is_binary and min(y.sum(), len(y) - y.sum()) < 200:
        y = rows.y
    take = sample_of if len(y) < rows.count else np.asarray
    ranked = ranks(y)
    shares: dict[str, float] = {}
    for axis in rows.numeric_axes:
        x = take(axis.values)
        # A date cannot have been computed from the response; and a few rows often rank alike by honest means.
        if np.ptp(x) > 0 and axis.label and clock_key(Name(axis.name)) not in rows.fit.frame.learned:
            by_rank = _r2(ranks(x), ranked) if rows.count >= _FEWEST_RANKED else 0.0
            share = _best_split(x, y) if rows.is_binary else max(_r2(x, y), by_rank)
            shares[axis.label] = max(share, shares.get(axis.label, 0.0))
    for label in rows.fit.design.levels:
        codes = take(rows.codes(label))
        counts = np.bincount(codes)
        if (left := len(y) - np.count_nonzero(counts)) >= 5:
            residuals = y - (np.bincount(codes, y) / np.maximum(counts, 1))[codes]
            shares[label] = max(1 - float(residuals @ residuals) / left / float(y.var(ddof=1)), 0.0)
    return shares


def _r2(x: Floats, y: Floats) -> float:
    return float(np.corrcoef(x, y)[0, 1] ** 2)


def _best_split(x: Floats, y: Floats) -> float:
    """The share of the variance of y that the best threshold on x accounts for."""
    order = np.argsort(x)
    below, sums = np.arange(1, len(y)), np.cumsum(y[order] - y.mean())[:-1]
    between = sums**2 * len(y) / (below * (len(y) - below))
    return min(float(between[np.diff(x[order]) > 0].max() / (len(y) * y.var())), 1.0)
