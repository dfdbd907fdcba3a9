"""A fitted glm as functions of a block, and the statistics summed from them."""

from functools import partial
from math import nan

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.design.sources import FrameSource
from pyreg.fit.regression import Predictor
from pyreg.fit.submodels.linear import weighted_rows
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.families import Totals
from pyreg.numerics.irls import Estimate, Iterate, total_weight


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
