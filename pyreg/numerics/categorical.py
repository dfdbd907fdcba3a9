"""The likelihoods of the multinomial logit and the cumulative link model (Agresti 2002, chapter 7).

Each turns a vector of parameters into a deviance with its derivatives, and into `Probabilities` for any rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf, pi, sqrt

import numpy as np
from scipy import special

from pyreg.base.arrays import Floats, Integers
from pyreg.numerics.blocks import Block, Source
from pyreg.numerics.families import weighted_sum
from pyreg.numerics.links import LINKS
from pyreg.numerics.newton import Basis, Measures, Optimum

# A block's probabilities, as rows by classes.
Probabilities = Callable[[Block], Floats]

_REAL_MOVE = 0.01
# Stands for infinity, and has a finite square.
_FAR = 1e100


class Likelihood:
    """A model for `classes` categories on the columns of a source."""

    def __init__(self, source: Source, classes: int) -> None:
        self.source, self.classes, self.basis = source, classes, Basis(source)

    def __call__(self, parameters: Floats, curved: bool = True) -> Measures:
        """Unless `curved`, the information is left empty."""
        raise NotImplementedError

    def start(self) -> Floats:
        raise NotImplementedError

    def coefficients(self, parameters: Floats) -> Floats:
        """For the source's shifted columns, with a column for each linear predictor."""
        raise NotImplementedError

    def probabilities(self, parameters: Floats) -> Probabilities:
        raise NotImplementedError

    def row_scores(self, parameters: Floats, block: Block) -> Floats:
        """Each row's derivatives of its log likelihood, before weighting."""
        raise NotImplementedError

    def runaway_columns(self, optimum: Optimum) -> Integers | None:
        """Under separation the next step still moves some rows far, for no gain. These columns carry that step."""
        step = self.coefficients(optimum.step)
        move = self.source.total(partial(_largest_move, step), max)
        if move < _REAL_MOVE or move * move < 20 * optimum.drop:
            return None
        sizes = np.sqrt(self.source.total(lambda block: block.gram(np.zeros(block.rows))).diagonal()[:-1])
        shares = np.abs(step).max(axis=1) * sizes
        return np.flatnonzero(shares > 0.02 * shares.max())


def _largest_move(step: Floats, block: Block) -> float:
    moves = np.abs(block.times(step))
    return float((moves if block.weights is None else moves[block.weights > 0]).max(initial=0))


class Multinomial(Likelihood):
    """The blocks' `y` holds each row's shares of the classes. The parameters go class by class, from the second."""

    def __call__(self, parameters: Floats, curved: bool = True) -> Measures:
        return self.basis.total(partial(_multinomial_measures, self._by_class(parameters), curved))

    def start(self) -> Floats:
        return np.zeros(self.basis.rank * (self.classes - 1))

    def coefficients(self, parameters: Floats) -> Floats:
        return self.basis.matrix @ self._by_class(parameters)

    def probabilities(self, parameters: Floats) -> Probabilities:
        return partial(_multinomial_probabilities, self.coefficients(parameters))

    def row_scores(self, parameters: Floats, block: Block) -> Floats:
        errors, columns = (block.y - self.probabilities(parameters)(block))[:, 1:], block.times(self.basis.matrix)
        return (errors[:, :, None] * columns[:, None, :]).reshape(block.rows, -1)

    def _by_class(self, parameters: Floats) -> Floats:
        return parameters.reshape(self.classes - 1, self.basis.rank).T


def _softmax(coefficients: Floats, block: Block) -> tuple[Floats, Floats]:
    """The probabilities and their logarithms, as classes by rows."""
    logs = np.zeros((coefficients.shape[1] + 1, block.rows))
    logs[1:] = block.times(coefficients).T
    if block.offset is not None:
        logs[1:] += block.offset
    logs -= logs.max(axis=0)
    probabilities = np.exp(logs)
    total = probabilities.sum(axis=0)
    probabilities /= total
    logs -= np.log(total)
    return probabilities, logs


def _multinomial_probabilities(coefficients: Floats, block: Block) -> Floats:
    return _softmax(coefficients, block)[0].T


def _multinomial_measures(coefficients: Floats, curved: bool, block: Block) -> Measures:
    (probabilities, logs), shares, (width, count) = _softmax(coefficients, block), block.y.T, coefficients.shape
    deviance = -2 * weighted_sum(np.einsum("ki,ki->i", shares, logs), block.weights)
    weighted, errors = probabilities, shares - probabilities
    if block.weights is not None:
        weighted, errors = probabilities * block.weights, errors * block.weights
    score = np.concatenate([block.transposed_times(error) for error in errors[1:]])
    if not curved:
        return deviance, score, np.empty(0)
    information = np.empty((count, width, count, width))
    for j in range(count):
        information[j, :, j] = _gram(block, weighted[j + 1] * (1 - probabilities[j + 1]))
        for k in range(j):
            information[j, :, k] = information[k, :, j] = -_gram(block, weighted[j + 1] * probabilities[k + 1])
    return deviance, score, information.reshape(len(score), len(score))


def _gram(block: Block, weights: Floats) -> Floats:
    return block.gram(weights, weights)[:-1, :-1]


# A latent distribution at some points: the probabilities below and above, the density, and the density's slope.
Curves = tuple[Floats, Floats, Floats, Floats]


def _logistic(z: Floats) -> Curves:
    odds = np.exp(np.clip(z, -700, 700))
    above = 1 / (1 + odds)
    below = odds * above
    density = below * above
    return below, above, density, density * (above - below)


def _normal(z: Floats) -> Curves:
    density = np.exp(-0.5 * z * z) / sqrt(2 * pi)
    return special.ndtr(z), special.ndtr(-z), density, -z * density


def _least_extreme(z: Floats) -> Curves:
    hazard = np.exp(np.minimum(z, 700))
    above = np.exp(-hazard)
    density = hazard * above
    return -np.expm1(-hazard), above, density, density * (1 - hazard)


def _greatest_extreme(z: Floats) -> Curves:
    above, below, density, slope = _least_extreme(-z)
    return below, above, density, -slope


def _cauchy(z: Floats) -> Curves:
    density = 1 / (pi * (1 + z * z))
    return np.arctan2(1, -z) / pi, np.arctan2(1, z) / pi, density, -2 * pi * z * density * density


def _loglog(chance: Floats) -> Floats:
    return -np.log(-np.log(chance))


@dataclass(frozen=True, slots=True)
class Latent:
    curves: Callable[[Floats], Curves]
    quantile: Callable[[Floats], Floats]


LATENTS = {
    "logistic": Latent(_logistic, LINKS["logit"].function),
    "probit": Latent(_normal, LINKS["probit"].function),
    "loglog": Latent(_greatest_extreme, _loglog),
    "cloglog": Latent(_least_extreme, LINKS["cloglog"].function),
    "cauchit": Latent(_cauchy, LINKS["cauchit"].function),
}


class Cumulative(Likelihood):
    """The blocks' `y` holds class codes. The parameters are the slopes, then the cuts that replace the intercept."""

    def __init__(self, source: Source, classes: int, latent: Latent) -> None:
        super().__init__(source, classes)
        self.latent, self.slopes = latent, self.basis.rank - 1

    def __call__(self, parameters: Floats, curved: bool = True) -> Measures:
        cuts = parameters[self.slopes :]
        if not (cuts[1:] > cuts[:-1]).all():
            return inf, np.zeros(len(parameters)), np.zeros((len(parameters), len(parameters)))
        coefficients = np.concatenate([[0], parameters[: self.slopes]])
        return self.basis.total(partial(_cumulative_measures, self.latent, coefficients, _with_ends(cuts), curved))

    def start(self) -> Floats:
        """The cuts that are best with no slopes, moved by the mean offset."""
        totals, offset = self.source.total(partial(_class_totals, self.classes))
        cuts = self.latent.quantile(np.cumsum(totals)[:-1] / totals.sum()) + offset / totals.sum()
        return np.concatenate([np.zeros(self.slopes), cuts])

    def coefficients(self, parameters: Floats) -> Floats:
        return self.basis.matrix[:, 1:] @ parameters[: self.slopes, None]

    def probabilities(self, parameters: Floats) -> Probabilities:
        edges = _with_ends(parameters[self.slopes :])
        return partial(_cumulative_probabilities, self.latent, self.coefficients(parameters)[:, 0], edges)

    def row_scores(self, parameters: Floats, block: Block) -> Floats:
        edges, codes = _with_ends(parameters[self.slopes :]), block.y
        bounds = np.array([edges[codes], edges[codes + 1]]) - _predictor(self.coefficients(parameters)[:, 0], block)
        below, above, density, _ = self.latent.curves(bounds)
        low, high = (density / np.maximum(_between(below, above)[0], 1e-300))[:, :, None]
        cuts = np.arange(self.classes - 1)
        by_cut = high * (codes[:, None] == cuts) - low * (codes[:, None] == cuts + 1)
        return np.hstack([block.times(self.basis.matrix[:, 1:]) * (low - high), by_cut])


def _class_totals(classes: int, block: Block) -> tuple[Floats, float]:
    offset = 0.0 if block.offset is None else weighted_sum(block.offset, block.weights)
    return np.bincount(block.y, block.weights, classes), offset


def _with_ends(cuts: Floats) -> Floats:
    return np.concatenate([[-_FAR], cuts, [_FAR]])


def _predictor(coefficients: Floats, block: Block) -> Floats:
    eta = block.times(coefficients)
    return eta if block.offset is None else eta + block.offset


def _between(below: Floats, above: Floats) -> Floats:
    """The chance between each edge and the next, taken from the tail in which it keeps its digits."""
    return np.where(below[:-1] > 0.5, above[:-1] - above[1:], below[1:] - below[:-1])


def _cumulative_probabilities(latent: Latent, coefficients: Floats, edges: Floats, block: Block) -> Floats:
    return _between(*latent.curves(edges[:, None] - _predictor(coefficients, block))[:2]).T


def _cumulative_measures(latent: Latent, coefficients: Floats, edges: Floats, curved: bool, block: Block) -> Measures:
    codes, weights, classes, slopes = block.y, block.weights, len(edges) - 1, block.width - 1
    with np.errstate(all="ignore"):
        bounds = np.array([edges[:-1], edges[1:]]).take(codes, axis=1) - _predictor(coefficients, block)
        below, above, density, bend = latent.curves(bounds)
        chance = _between(below, above)[0]
        if weights is not None:
            chance[weights == 0] = 1
        deviance = -2 * weighted_sum(np.log(chance), weights)
        # Each row's score and information for the lower and the upper bound of its class.
        (low, high), bend = density / chance, bend / chance
        terms = np.array([-low, high, low * low + bend[0], high * high - bend[1], -low * high])
        low, high, low_low, high_high, low_high = terms if weights is None else terms * weights
        sums = [np.bincount(codes, term, classes) for term in (low, high, low_low, high_high, low_high)]
        score = np.concatenate([-block.transposed_times(low + high)[1:], sums[0][1:] + sums[1][:-1]])
        if not curved:
            return deviance, score, np.empty(0)

        by_low, by_high = low_low + low_high, high_high + low_high
        information = np.zeros((slopes + classes - 1, slopes + classes - 1))
        curvature = by_low + by_high
        information[:slopes, :slopes] = _gram(block, np.maximum(curvature, 0))[1:, 1:]
        if curvature.min() < -1e-10:  # The Cauchy density is not log-concave.
            information[:slopes, :slopes] -= _gram(block, np.maximum(-curvature, 0))[1:, 1:]
        for k in range(classes - 1):
            cross = block.transposed_times(by_high * (codes == k) + by_low * (codes == k + 1))
            information[slopes + k, :slopes] = information[:slopes, slopes + k] = -cross[1:]
        cuts = np.arange(slopes, len(information))
        information[cuts, cuts] = sums[2][1:] + sums[3][:-1]
        information[cuts[1:], cuts[:-1]] = information[cuts[:-1], cuts[1:]] = sums[4][1:-1]
    return deviance, score, information
