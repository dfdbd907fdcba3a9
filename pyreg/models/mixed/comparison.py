"""Tests of a mixed model's terms, and of nested fits."""

from collections.abc import Sequence
from dataclasses import replace
from math import nan
from typing import Any, cast

import numpy as np
from scipy.special import chdtrc, fdtrc

from pyreg.base.arguments import check_positive, did_you_mean, match_option
from pyreg.base.arrays import Floats
from pyreg.base.call_site import name_of, written_arguments
from pyreg.base.errors import ArgumentError, DataError, withheld_warnings
from pyreg.design.coding import Design, Variable
from pyreg.design.sources import matrix_of
from pyreg.fit.capabilities import HasLikelihood
from pyreg.fit.comparable import incomparable, why_not_comparable
from pyreg.fit.model import need
from pyreg.fit.structures.groups import HasRandomEffects, why_likelihoods_differ
from pyreg.inference.anova.scope import droppable, scope_terms
from pyreg.models.mixed.summary import formula_text
from pyreg.numerics.least_squares import upper_triangle
from pyreg.report.tables import AnovaTable

_TYPES = {"1": "I", "2": "II", "3": "III"}


def wants_satterthwaite(fit: Any, ddf: str) -> bool:
    wanted = match_option("ddf", ddf, ("lme4", "Satterthwaite")) != "lme4"
    if wanted and fit.family is not None:
        raise fit.lacks("degrees of freedom for its tests, which are z and chi-squared tests")
    return wanted


def term_table(fit: Any, ddf: str | None, kind: Any) -> AnovaTable:
    if wants_satterthwaite(fit, ddf or ("lme4" if kind is None else "Satterthwaite")):
        kind = _TYPES.get(str(kind or 3), kind)
        if kind not in _TYPES.values():
            raise ArgumentError(f"type={kind!r} should be 1, 2 or 3")
        heading = f"Type {kind} Analysis of Variance Table with Satterthwaite's method"
        return _f_tests(fit, _hypotheses(fit, kind), [heading])
    if kind is not None:
        raise ArgumentError('type= goes with ddf="Satterthwaite"')
    rows = {label: row for label, row in sequential_squares(fit).items() if label in fit.terms.labels}
    counts, squares = np.array(list(rows.values())).reshape(-1, 2).T
    means = squares / counts
    columns = {"npar": counts, "Sum Sq": squares, "Mean Sq": means, "F value": means / fit.sigma() ** 2}
    return AnovaTable.of(columns, rows, ["Analysis of Variance Table"])


def sequential_squares(fit: Any) -> dict[str, tuple[int, float]]:
    """Each term's columns and sum of squares after those before it, the intercept first."""
    kept = fit.solution.kept
    # The solver's columns are a triangular mixture of the model's, but for the shift, which is in the intercept.
    state = fit.point.state
    beta = np.linalg.solve(fit.to_estimates[kept], fit.parameters)
    squares = (np.linalg.cholesky(np.linalg.inv(state.covariance)).T @ beta) ** 2
    assign, labels = fit.design.assign[kept], ["(Intercept)", *fit.terms.labels]
    return {labels[j]: (int((assign == j).sum()), float(squares[assign == j].sum())) for j in dict.fromkeys(assign)}


def _hypotheses(fit: Any, kind: str) -> dict[str, Floats]:
    """For each term, the combinations of the estimable coefficients that its test sets to zero."""
    kept, terms = fit.solution.kept, fit.terms.terms
    assign, triangle = fit.design.assign[kept], np.linalg.inv(fit.to_estimates[kept])
    if kind == "III":
        if fit.rank < len(fit.estimates):
            raise DataError("type III tests are not defined where coefficients were dropped; use type=2")
        if any(set(a) < set(b) for a in terms for b in terms):
            return _yates(fit)
    found = {}
    for j, (label, term) in enumerate(zip(fit.terms.labels, terms, strict=True), 1):
        own = np.flatnonzero(assign == j)
        later = [i for i, other in enumerate(terms, 1) if (i > j if kind == "I" else _contains(fit, other, term))]
        after = np.flatnonzero(np.isin(assign, later))
        before = np.setdiff1d(np.arange(len(kept)), [*own, *after])
        order = np.concatenate([before, own, after])
        rows = upper_triangle(triangle[:, order])[len(before) : len(before) + len(own)]
        lead = rows[:, len(before) : len(before) + len(own)]
        rows = rows / lead.diagonal()[:, None] if kind == "I" or later else np.linalg.solve(lead, rows)
        if len(own):
            found[label] = rows[:, np.argsort(order)]
    return found


def _contains(fit: Any, outer: tuple[str, ...], inner: tuple[str, ...]) -> bool:
    """Whether `outer` is `inner` crossed with factors."""
    return set(inner) < set(outer) and all(label in fit.design.levels for label in set(outer) - set(inner))


def _yates(fit: Any) -> dict[str, Floats]:
    """Each term's contrasts with the first level, averaged equally over the levels of other factors."""
    design, frame = fit.design, fit.frame
    variables = dict(design.variables)
    for label, levels in design.levels.items():
        variables[label] = Variable(levels[1:], levels, np.eye(len(levels))[:, 1:] - 1 / len(levels))
    centred = Design(variables, design.coded, design.intercept, frame.rows)
    if centred.names != design.names and len(centred.names) != len(design.names):
        raise DataError("type III tests need a full set of contrasts for each factor; use type=2")
    change = np.linalg.lstsq(matrix_of(frame, centred), matrix_of(frame, design), rcond=None)[0]
    return {label: change[span] for label, span in zip(fit.terms.labels, centred.spans, strict=True)}


def _f_tests(fit: Any, hypotheses: dict[str, Floats], heading: list[str]) -> AnovaTable:
    rows, covariance = [], fit.parameter_covariance()
    for functions in hypotheses.values():
        values, count = functions @ fit.parameters, len(functions)
        ratio = values @ np.linalg.solve(functions @ covariance @ functions.T, values) / count
        df = fit.satterthwaite.joint(functions @ np.eye(len(fit.estimates))[fit.solution.kept])
        mean = ratio * fit.sigma() ** 2
        rows.append([mean * count, mean, count, df, ratio, fdtrc(count, df, ratio)])
    names = ["Sum Sq", "Mean Sq", "NumDF", "DenDF", "F value", "Pr(>F)"]
    return AnovaTable.of(dict(zip(names, np.reshape(rows, (-1, 6)).T, strict=True)), hypotheses, heading)


def fit_names(fits: Sequence[Any]) -> list[str]:
    """As the user wrote them."""
    places = tuple(map(str, range(len(fits))))
    written = written_arguments("anova", places) or {}
    names = [written[i] for i in places] if written.keys() >= set(places) else list(map(name_of, fits))
    return names if len(set(names)) == len(names) else [f"MODEL{i + 1}" for i in range(len(fits))]


def ratio_tests(fits: Sequence[Any], refit: bool) -> AnovaTable:
    names, fits = fit_names(fits), [need(fit, HasLikelihood, "anova") for fit in fits]
    if reason := why_not_comparable(fits):
        raise incomparable(reason)
    if len({fit.has_density for fit in fits}) > 1:
        raise ArgumentError("the likelihood of a measurement cannot be compared with that of a count")
    if refit:
        with withheld_warnings():
            fits = [cast(Any, fit).as_ml() if isinstance(fit, HasRandomEffects) else fit for fit in fits]
        if not all(fit.converged for fit in fits):
            raise DataError("a fit did not converge, so its likelihood cannot be tested")
    if reason := why_likelihoods_differ(fits):
        raise ArgumentError(f"these models {reason}, so their likelihoods cannot be compared")
    order = sorted(range(len(fits)), key=lambda i: fits[i].logLik().df)
    names, fits = [names[i] for i in order], [fits[i] for i in order]
    counts, values = np.array([[fit.logLik().df, fit.logLik()] for fit in fits]).T
    ratios, df = np.maximum(2 * np.diff(values, prepend=nan), 0), np.diff(counts, prepend=nan)
    columns = {"npar": counts, "AIC": [HasLikelihood.AIC(fit) for fit in fits], "BIC": [fit.BIC() for fit in fits]}
    columns |= {"logLik": values, "-2*log(L)": -2 * values, "Chisq": ratios, "Df": df}
    columns["Pr(>Chisq)"] = np.where(df > 0, chdtrc(np.maximum(df, 1), ratios), nan)
    given = fits[0].call.arguments
    heading = [f"{name.title()}: {given[name]}" for name in ("data", "subset") if given.get(name) is not None]
    listed = [f"{name}: {formula_text(fit)}" for name, fit in zip(names, fits, strict=True)]
    return AnovaTable.of(columns, names, [*heading, "Models:", *listed])


def deletions(fit: Any, scope: Any, test: str, k: float, ddf: str) -> AnovaTable:
    tested, terms = match_option("test", test, ("none", "Chisq", "LRT")) != "none", fit.terms
    if scope is None:
        labels = [":".join(term) for term in droppable(terms.terms)]
    elif isinstance(scope, list | tuple) or (isinstance(scope, str) and "~" not in scope):
        labels = np.atleast_1d(scope).tolist()
    else:
        labels = list(scope_terms(fit, scope).labels)
    for label in labels:
        if label not in terms.labels:
            raise ArgumentError(f"{label!r} is not a fixed term of the model{did_you_mean(label, terms.labels)}")
    model = f"\nModel:\n{formula_text(fit)}"
    if wants_satterthwaite(fit, ddf):
        if tested or k != 2:
            raise ArgumentError('ddf="Satterthwaite" gives F tests, which take no test= or k=')
        assign = fit.design.assign[fit.solution.kept]
        rows = {label: np.eye(fit.rank)[assign == terms.labels.index(label) + 1] for label in labels}
        return _f_tests(fit, rows, ["Single term deletions using Satterthwaite's method:", model])
    whole, options = replace(terms, specials=fit.whole.terms.specials), {"REML": False} if fit.reml else {}
    with withheld_warnings():
        rest = ([term for term in terms.terms if ":".join(term) != label] for label in labels)
        fits = [fit.as_ml(), *(fit.refit(whole.with_terms(kept, terms.variables), **options) for kept in rest)]
    counts, values = np.array([[x.logLik().df, -2 * x.logLik() if x.converged else nan] for x in fits]).T
    df, ratios = np.append(nan, counts[0] - counts[1:]), np.append(nan, np.maximum(values[1:] - values[0], 0))
    columns = {"npar": df, "AIC": values + check_positive("k", k, or_zero=True) * counts}
    if tested:
        columns |= {"LRT": ratios, "Pr(Chi)": np.where(df > 0, chdtrc(np.maximum(df, 1), ratios), nan)}
    return AnovaTable.of(columns, ["<none>", *labels], ["Single term deletions", model])
