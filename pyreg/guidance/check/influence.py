"""Rows that move the coefficients too much."""

from contextlib import suppress
from functools import partial
from math import nan

import numpy as np
from scipy.special import expit, ndtr, stdtr

from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import FitError
from pyreg.fit.predictors import GlmPredictor
from pyreg.fit.regression import HasFamily
from pyreg.guidance.check.findings import NOTE, OK, PROBLEM, UNTESTED, Finding, FitRows, python_text
from pyreg.guidance.prose import listed, number
from pyreg.numerics.irls import Control, Iterate, fit_glm
from pyreg.plots.labels import largest
from pyreg.plots.panels.checks import draw_distances


def influential_rows(rows: FitRows) -> Finding:
    topic, fit, hat = "influential rows", rows.fit, rows.hat
    if fit.df_residual < 3:
        return Finding(topic, UNTESTED, "There are too few rows to judge.")
    # The most that leaving a row out moves any combination of the coefficients, in its standard errors.
    pull = np.abs(rows.standardised) * np.sqrt(hat / np.where(hat < 1, 1 - hat, 1))
    cook = pull**2 * (rows.noise / fit.dispersion) / fit.rank
    surprise = _surprise(rows)
    if rows.is_binary and isinstance(fit, HasFamily) and hat.max() > max(5 * hat.mean(), 0.05):
        farthest = int(hat.argmax())
        with suppress(FitError):
            pull[farthest], surprise[farthest] = _refit_without(fit, rows, farthest)
    # A sound row far out in the predictors also pulls hard, so a problem needs a surprising response, or a huge pull.
    strong = ((pull >= 1.5) & (surprise * rows.count < 0.05)) | (pull**2 >= max(2 * fit.rank, 16))
    flagged = largest(np.where(strong, pull, nan), 5)
    top, remote = int(pull.argmax()), np.flatnonzero((hat == 1) | (hat > max(0.5, 10 * hat.mean())))
    is_notable = pull[top] ** 2 >= 0.5 * fit.rank
    verdict = PROBLEM if len(flagged) else NOTE if is_notable or len(remote) else OK
    widened = ", once those allow for the overdispersion" * bool(rows.noise > 1.2 * fit.dispersion)
    evidence = (
        f"Row {rows.labels[top]} pulls hardest: leaving it out would move an estimate by up to about "
        f"{number(pull[top], 2)} standard errors{widened} (Cook's distance {number(cook[top], 2)})."
    )
    if len(others := flagged[flagged != top]):
        evidence += f" A strong pull also comes from {_named(rows, others)}."
    if len(remote):
        evidence += f" Part of the fit rests on {_named(rows, remote)} almost alone (leverage over 0.5)."
    advice = "Look for an error in the data. If there is none, report the fit both with and without." * (verdict != OK)
    remedy = f"{'hatvalues' if len(remote) else 'cooks_distance'}({rows.name}).nlargest(5)"
    if (len(flagged) or is_notable) and fit.frame.inputs.subset is None:
        remedy = f"update({rows.name}, subset={_all_but(rows, [top, *others])})"
    panel = partial(draw_distances, cook, rows.labels)
    return Finding(topic, verdict, evidence, advice, remedy, float(pull[top]), panel=panel)


def _all_but(rows: FitRows, places: list[int]) -> str:
    """A `subset=` that names the rows by the labels that the evidence uses, unless several rows share one."""
    frame, labels = rows.fit.frame, rows.labels[places].tolist()
    positions = (np.arange(frame.rows) if frame.positions is None else frame.positions)[rows.used][places] + 1
    if labels == positions.tolist() or not frame.inputs.labels(frame.data_rows).is_unique:
        return f'"-c({", ".join(map(str, positions))})"'
    whole = f'update({rows.name}, na_action="na.exclude")' if frame.omitted else rows.name
    index = f"fitted({whole}).index" + ".map(str)" * any(type(label) not in (str, int) for label in labels)
    texts = (str(label) if type(label) is int else python_text(str(label)) for label in labels)
    return f"~{index}.isin([{', '.join(texts)}])"


def _named(rows: FitRows, places: Integers) -> str:
    return f"row{'s' * (len(places) > 1)} {listed(rows.labels[places], 4)}"


def _surprise(rows: FitRows) -> Floats:
    """The chance of a residual as large as each row's, judged by a fit without that row."""
    chance, suspects = np.ones(rows.count), largest(np.abs(rows.standardised) / np.sqrt(1.001 - rows.hat), 50)
    z, hat, df = rows.standardised[suspects], rows.hat[suspects], rows.fit.df_residual
    if rows.is_binary:
        mu, y = rows.mu[suspects], rows.y[suspects]
        without = np.log(mu / (1 - mu)) - (y - mu) / (mu * (1 - mu)) * hat / np.maximum(1 - hat, 1e-12)
        chance[suspects] = expit(np.where(y == 1, without, -without))
    elif rows.variance_name == "constant":
        chance[suspects] = 2 * stdtr(df - 1, -np.abs(z) * np.sqrt((df - 1) / np.maximum(df - z * z, 1e-12)))
    else:
        assert rows.family is not None
        deviances = rows.family.dev_resids(rows.y[suspects], rows.mu[suspects], rows.prior[suspects])
        rest = (rows.pearson_dispersion * df - rows.pearson[suspects] ** 2) / (df - 1)
        noise = np.maximum(rest, 1.0 if rows.family.dispersion else 1e-12)
        chance[suspects] = 2 * ndtr(-np.sqrt(np.maximum(deviances, 0) / noise + hat * z * z))
    return chance


def _refit_without(fit: HasFamily, rows: FitRows, place: int) -> tuple[float, float]:
    """A row's pull and surprise by an exact refit: a wrong yes or no drags the fit along, hiding from one step."""
    weights = np.zeros(fit.source.rows)
    weights[rows.used] = np.where(np.arange(rows.count) == place, 0, rows.prior)
    estimate = fit_glm(fit.source.with_outcome(weights=weights), Iterate(fit.family), Control())
    mu = fit.source.collect(GlmPredictor(estimate).mean)[rows.used][place]
    # In the refit's standard errors, which grow without bound if the other rows are separated.
    moved = estimate.solution.triangle @ (estimate.coefficients - fit.estimate.coefficients)[estimate.solution.kept]
    return float(np.linalg.norm(moved)), float(mu if rows.y[place] else 1 - mu)
