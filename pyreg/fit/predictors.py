"""A fitted linear predictor as functions of a block, and the statistics summed from them."""

from dataclasses import dataclass
from functools import partial
from math import nan

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.design.sources import FrameSource
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.families import Totals
from pyreg.numerics.irls import Estimate, Iterate, total_weight
from pyreg.numerics.least_squares import Solution
from pyreg.numerics.links import Link


class Predictor:
    """The fitted model as functions of a block. It holds no rows, so it is cheap to send wherever the blocks are."""

    def __init__(self, coefficients: Floats, centre: float = 0.0) -> None:
        self.coefficients, self.centre = coefficients, centre

    def eta(self, block: Block) -> Floats:
        """The linear predictor, with the offset."""
        eta = block.times(self.coefficients)
        eta += self.centre if block.offset is None else self.centre + block.offset
        return eta

    def mean(self, block: Block) -> Floats:
        return self.eta(block)

    def response_residuals(self, block: Block) -> Floats:
        y = block.y if block.offset is None else block.y - block.offset
        return (y - self.centre) - block.times(self.coefficients)

    def working_residuals(self, block: Block) -> Floats:
        return self.response_residuals(block)

    def working_weights(self, block: Block) -> Floats | None:
        """The weights under which the fit's `solution` was found; None for ones."""
        return block.weights

    def pearson_residuals(self, block: Block) -> Floats:
        residuals = self.response_residuals(block)
        return residuals if block.weights is None else residuals * np.sqrt(block.weights)

    def deviance_residuals(self, block: Block) -> Floats:
        return self.pearson_residuals(block)

    def scores(self, block: Block) -> Floats:
        """Each row's estimating function is its row of X times this."""
        with np.errstate(all="ignore"):  # The mean of a row without weight may overflow.
            residuals, weights = self.working_residuals(block), self.working_weights(block)
            return residuals if weights is None else np.where(weights == 0, 0.0, residuals * weights)


def prior_weights(block: Block) -> Floats:
    return np.ones(block.rows) if block.weights is None else block.weights


class GlmPredictor(Predictor):
    def __init__(self, estimate: Estimate) -> None:
        super().__init__(estimate.coefficients)
        self.final, self.previous, self.family = estimate.final, estimate.previous, estimate.final.family

    def mean(self, block: Block) -> Floats:
        return self.final.mean(block)[0]

    def response_residuals(self, block: Block) -> Floats:
        return block.y - self.mean(block)

    def working_residuals(self, block: Block) -> Floats:
        mu, slope = self.final.mean(block)
        with np.errstate(invalid="ignore"):  # The mean of a row without weight may overflow.
            return (block.y - mu) / slope

    def working_weights(self, block: Block) -> Floats:
        return self.previous.working(block)[1]

    def pearson_residuals(self, block: Block) -> Floats:
        mu = self.mean(block)
        variance = self.family.variance_function.function(mu)
        return (block.y - mu) * np.sqrt((1 if block.weights is None else block.weights) / variance)

    def deviance_residuals(self, block: Block) -> Floats:
        mu = self.mean(block)
        return np.copysign(np.sqrt(np.maximum(self.family.dev_resids(block.y, mu, block.weights), 0)), block.y - mu)


def pearson_dispersion(source: Source, predictor: GlmPredictor, df: int) -> float:
    return source.total(partial(_pearson_sum, predictor)) / df if df else nan


def _pearson_sum(predictor: GlmPredictor, block: Block) -> float:
    weights = predictor.working_weights(block)
    return float(np.where(weights == 0, 0.0, predictor.working_residuals(block)) ** 2 @ weights)


def log_likelihood(source: FrameSource, estimate: Estimate) -> float:
    """NaN for a quasi family."""
    family = estimate.final.family
    if family.log_likelihood is None:
        return nan
    if family.binary and source.outcome.weights is None:
        return -estimate.deviance / 2
    weight = source.rows if source.outcome.weights is None else source.select(np.arange(0)).total(total_weight)
    totals = Totals(estimate.deviance, weighted_rows(source), weight)
    return source.total(partial(_block_likelihood, estimate.final, totals))


def _block_likelihood(final: Iterate, totals: Totals, block: Block) -> float:
    assert final.family.log_likelihood is not None
    with np.errstate(all="ignore"):
        return final.family.log_likelihood(block, final.counted_mean(block), totals)


def count_weighted(block: Block) -> int:
    return block.rows if block.weights is None else int(np.count_nonzero(block.weights))


def weighted_rows(source: FrameSource) -> int:
    """The rows whose weight is not zero."""
    return source.rows if source.outcome.weights is None else source.select(np.arange(0)).total(count_weighted)


@dataclass(frozen=True)
class Spread:
    """How uncertain predictions are: `quantile` standard errors make half an interval.

    `noise` is a new observation's variance at weight one, or zero for an interval on the mean.
    """

    dispersion: float
    quantile: float | None = None
    noise: float = 0.0


def with_spread(
    predictor: Predictor, solution: Solution, link: Link | None, spread: Spread, count: int, block: Block
) -> Floats:
    if spread.noise and block.weights is not None and (block.weights < 0).any():
        raise ArgumentError("the weights of the rows to predict cannot be negative")
    with np.errstate(all="ignore"):
        eta, variance = predictor.eta(block), solution.variances(block) * spread.dispersion
        columns, error = [eta], np.sqrt(variance)
        if spread.quantile is not None:
            noise = spread.noise if block.weights is None or not spread.noise else spread.noise / block.weights
            half = spread.quantile * (np.sqrt(variance + noise) if spread.noise else error)
            columns += [eta - half, eta + half]
        if link is not None:
            error *= np.abs(link.inverse(eta)[1])
            columns = [link.inverse(column)[0] for column in columns]
            if spread.quantile is not None:
                columns[1:] = np.minimum(*columns[1:]), np.maximum(*columns[1:])
    return np.array([*columns, error][:count]).T
