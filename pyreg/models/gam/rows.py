"""A fitted gam as functions of a block, and its predictions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pyreg.base.arguments import did_you_mean, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.design.coding import INTERCEPT
from pyreg.design.sources import FrameSource
from pyreg.fit.estimates import wald_quantile
from pyreg.fit.prediction import Prediction
from pyreg.fit.predictors import GlmPredictor, prior_weights
from pyreg.numerics.blocks import Block
from pyreg.numerics.families import Family, Totals
from pyreg.numerics.irls import Iterate
from pyreg.numerics.links import Link


class Means(GlmPredictor):
    """Its working weights are those at the estimates themselves."""

    def __init__(self, coefficients: Floats, family: Family) -> None:
        self.coefficients, self.centre, self.family = coefficients, 0.0, family
        self.final = self.previous = Iterate(family, coefficients)

    def working_problem(self, block: Block) -> tuple[Floats, Floats]:
        return np.zeros(block.rows), self.working_weights(block)

    def pearson_sums(self, block: Block) -> Floats:
        """The sum of squared Pearson residuals, and that of Fletcher's (2012) correction."""
        mu, weights, variance = self.mean(block), prior_weights(block), self.family.variance_function.function
        ratio, step = (block.y - mu) / variance(mu), 1e-5 * np.abs(mu) + 1e-300
        slope = (variance(mu + step) - variance(mu - step)) / (2 * step)
        return np.array([weights * ratio * (block.y - mu), slope * ratio])[:, weights > 0].sum(axis=1)

    def response_sums(self, block: Block) -> Floats:
        weights = prior_weights(block)
        return np.array([weights.sum(), weights @ block.y])

    def spreads(self, centre: float, block: Block) -> Floats:
        """The sums and sums of squares of the weighted residuals, about the fit and about `centre`."""
        gaps = np.array([block.y - self.mean(block), block.y - centre]) * np.sqrt(prior_weights(block))
        return np.array([gaps.sum(axis=1), np.square(gaps).sum(axis=1)])

    def log_likelihood(self, totals: Totals, block: Block) -> float:
        assert self.family.log_likelihood is not None
        with np.errstate(all="ignore"):
            return self.family.log_likelihood(block, self.final.counted_mean(block), totals)

    def count_certain(self, block: Block) -> int:
        return int(((np.abs(self.mean(block) - 0.5) > 0.5 - 1e-9) & (prior_weights(block) > 0)).sum())


def term_spans(fit: Any) -> dict[str, range]:
    """The columns of each parametric term, and then of each smooth."""
    labels = [*fit.terms.labels, *(smooth.label for smooth in fit.design.smooths)]
    return dict(zip(labels, [*fit.design.spans, *fit.design.smooth_spans], strict=True))


def covariance_of(fit: Any, unconditional: bool) -> Floats:
    return np.nan_to_num(fit.vcov(unconditional=True).to_numpy() if unconditional else fit.covariance())


def errors_of(matrix: Floats, covariance: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", matrix @ covariance, matrix).clip(0))


def predict_gam(
    fit: Any, source: FrameSource, kind: str, se_fit: bool, terms: Any, exclude: Any, unconditional: bool, level: Any
) -> Any:
    spans = {INTERCEPT: range(fit.design.intercept)} | term_spans(fit)
    wanted, unwanted = (None if given is None else np.atleast_1d(given).tolist() for given in (terms, exclude))
    for label in [*(wanted or ()), *(unwanted or ())]:
        if label not in spans:
            near = did_you_mean(str(label), spans) or f"; it has {quoted(spans)}"
            raise ArgumentError(f"{label!r} is not a term of the model{near}")
    spans = {
        label: span for label, span in spans.items() if label in (wanted or spans) and label not in (unwanted or ())
    }
    mask = np.zeros(source.width)
    mask[[j for span in spans.values() for j in span]] = 1
    pad, beta, shift = source.frame is fit.frame, np.nan_to_num(fit.estimates) * mask, source.shift
    if kind == "lpmatrix":
        if se_fit:
            raise ArgumentError('type="lpmatrix" has no standard errors')
        return source.per_row(partial(_masked, shift, mask), fit.coefficient_names, pad)
    covariance = covariance_of(fit, unconditional) * np.outer(mask, mask) if se_fit or level or unconditional else None
    if kind == "terms":
        spans.pop(INTERCEPT, None)
        values = source.per_row(partial(_terms, shift, list(spans.values()), beta), spans, pad)
        constant = float(fit.estimates[0]) if fit.design.intercept else 0.0
        if not source.frame.partitioned:
            values.attrs["constant"] = constant
        if not se_fit:
            return values
        errors = source.per_row(partial(_terms, shift, list(spans.values()), covariance), spans, pad)
        return Prediction(values, errors, constant=constant)
    link = fit.link if kind == "response" else None
    if level:
        function = partial(_predicted, shift, beta, link, covariance, wald_quantile(level, fit.wald_df))
        return source.per_row(function, ["fit", "lwr", "upr"], pad)
    if not se_fit:
        return source.per_row(partial(_predicted, shift, beta, link, None, None), pad=pad)
    table = source.per_row(partial(_predicted, shift, beta, link, covariance, None), ["fit", "se.fit"], pad)
    return Prediction(table["fit"].rename(None), table["se.fit"].rename(None))


def _masked(shift: Floats, mask: Floats, block: Block) -> Floats:
    return (block.matrix() + shift) * mask


def _terms(shift: Floats, spans: Sequence[range], given: Any, block: Block) -> Floats:
    """Each term's value, given coefficients; or its standard error, given their covariance."""
    x, values = block.matrix() + shift, np.empty((block.rows, len(spans)))
    for j, span in enumerate(spans):
        values[:, j] = x[:, span] @ given[span] if given.ndim == 1 else errors_of(x[:, span], given[np.ix_(span, span)])
    return values


def _predicted(shift: Floats, beta: Floats, link: Link | None, covariance: Any, quantile: Any, block: Block) -> Floats:
    eta = block.times(beta) + shift @ beta + (0 if block.offset is None else block.offset)
    with np.errstate(all="ignore"):
        values, slopes = (eta, 1.0) if link is None else link.inverse(eta)
        if covariance is None:
            return values
        errors = errors_of(block.matrix() + shift, covariance)
        if quantile is None:
            return np.column_stack([values, errors * np.abs(slopes)])
        ends = [
            end if link is None else link.inverse(end)[0] for end in (eta - quantile * errors, eta + quantile * errors)
        ]
    return np.column_stack([values, np.minimum(*ends), np.maximum(*ends)])
