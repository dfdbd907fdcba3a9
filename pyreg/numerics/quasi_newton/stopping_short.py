"""When a fit reports the point at which R's BFGS stops, in place of the exact maximum.

Books print R's digits, so a small fit repeats R's search. Its answer is taken only if the search converged and, for
practical purposes, agrees with the exact one.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from math import inf

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.numerics.blocks import Source
from pyreg.numerics.families import Family
from pyreg.numerics.irls import Control, Iterate, irls
from pyreg.numerics.least_squares import unshift
from pyreg.numerics.newton import Stopping
from pyreg.numerics.quasi_newton.minimising import RELTOL, bfgs, differenced_hessian

# Rows times parameters.
MOST_CELLS = 250_000
# Both are shares of an exact standard error: for an estimate, and for its standard error.
_ESTIMATE_GAP, _ERROR_GAP = 0.05, 0.01
_is_wanted = ContextVar("is_wanted", default=True)

# A deviance, and the gradient of the log likelihood.
Slope = Callable[[Floats], tuple[float, Floats]]


@dataclass(frozen=True, slots=True)
class Answer:
    """`path` has an iteration's number and minus the log likelihood, for each line that R's trace could show."""

    parameters: Floats
    covariance: Floats
    deviance: float
    iterations: int
    path: Sequence[tuple[int, float]] = ()


@contextmanager
def exact_only() -> Iterator[None]:
    """For refits whose digits nobody reads."""
    token = _is_wanted.set(False)
    try:
        yield
    finally:
        _is_wanted.reset(token)


def is_worth_searching(rows: int, parameters: int) -> bool:
    return rows * parameters <= MOST_CELLS and _is_wanted.get()


def sound_answer(attempt: Callable[[], Answer], exact: Floats, covariance: Floats) -> Answer | None:
    """What `attempt` finds, if that is as good as the `exact` estimates and their `covariance`."""
    with suppress(FitError, np.linalg.LinAlgError), np.errstate(all="ignore"):
        answer, errors = attempt(), np.sqrt(covariance.diagonal())
        is_near = np.abs(answer.parameters - exact) <= _ESTIMATE_GAP * errors
        is_as_precise = np.abs(np.sqrt(answer.covariance.diagonal()) - errors) <= _ERROR_GAP * errors
        if is_near.all() and is_as_precise.all():
            return answer
    return None


def search(
    slope: Slope,
    start: Floats,
    stopping: Stopping,
    invert: Callable[[Floats], Floats],
    information: Callable[[Floats], Floats] | None = None,
    abstol: float = -inf,
) -> Answer:
    """BFGS on minus the log likelihood. Without an exact `information`, it is found by differences."""
    # The gradient is wanted where the value was last taken, and one pass gives both.
    at = lru_cache(1)(lambda key: slope(np.frombuffer(key)))

    def gradient(place: Floats) -> Floats:
        return -at(place.tobytes())[1]

    found = bfgs(lambda place: at(place.tobytes())[0] / 2, gradient, start, stopping.maxit, stopping.reltol, abstol)
    if found.code:
        raise FitError("BFGS did not converge")
    hessian = information(found.place) if information else differenced_hessian(gradient, found.place)
    return Answer(found.place, invert(hessian), 2 * found.value, found.gradients, found.path)


def generalised_inverse(hessian: Floats) -> Floats:
    """As MASS's `ginv`, which drops the flattest directions and so can spoil R's standard errors."""
    return np.linalg.pinv(hessian, RELTOL, hermitian=True)


def glm_start(source: Source, family: Family) -> Floats:
    """The coefficients of R's glm, from which its searches set out."""
    return unshift(irls(source, Iterate(family), Control()).coefficients, source.shift)
