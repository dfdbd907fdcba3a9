"""Limits of a profile likelihood by search, where it is too far from a parabola to interpolate, as under separation.

The search moves only from points inside the interval, and only as far as keeps the deviance moderate: further out,
probabilities round to their bounds and Newton's method has nothing to go by.
"""

from contextlib import suppress
from dataclasses import dataclass
from math import inf, isfinite, nan, sqrt

from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.numerics.newton import Objective, newton_within

_MOST_MOVES, _MOST_OVERSHOOT = 400, 25
# An interpolated limit stands if the root of the rise in deviance there is this near its quantile.
NEAR_ENOUGH = 0.02
BETTER_FIT = "a better fit turned up, so the model had not converged; refit with a larger maxit="


@dataclass(frozen=True, slots=True)
class ProfileSearch:
    """`objective` is scaled by the dispersion and least at `best`. The coefficient is `combination` @ parameters."""

    objective: Objective
    best: Floats
    combination: Floats

    def limit(self, error: float, quantile: float, guess: float) -> float:
        """The limit on the side that the sign of `error` picks: `guess` if that is right, and NaN if there is none."""
        least, estimate = self.objective(self.best)[0], self.combination @ self.best
        target, far = least + quantile**2, 100 * abs(error) + 10 * abs(estimate)
        inside, heading, stride = self.best, self.combination, error
        for _ in range(_MOST_MOVES):
            if abs(self.combination @ inside - estimate) > far:
                return nan
            deviance, origin = self._moved(inside, heading, stride)
            if deviance == inf and abs(stride) < 1e-9 * abs(error):
                return nan  # The family's range ends first.
            found = (
                newton_within(self.objective, origin, self.combination) if deviance < target + _MOST_OVERSHOOT else None
            )
            if found is None or (found.deviance >= target and not found.converged):
                stride /= 4
            elif found.deviance < least - 1e-3:
                raise FitError(BETTER_FIT)
            elif found.deviance < target:
                inside, heading, stride = found.parameters, found.parameters - inside, 2 * stride
            else:
                return self._between(inside, found.parameters, least, quantile, guess)
        raise FitError("the other parameters do not converge as it moves; confint_default() gives Wald intervals")

    def _moved(self, point: Floats, heading: Floats, stride: float) -> tuple[float, Floats]:
        """The best of a few ways to move the coefficient: onwards, alone, or with all the others in proportion."""
        best = inf, point
        for direction in (heading, self.combination, point):
            if along := self.combination @ direction:
                moved = point + direction * (stride / along)
                if isfinite(deviance := self.objective(moved)[0]) and deviance < best[0]:
                    best = deviance, moved
        return best

    def _between(self, inside: Floats, outside: Floats, least: float, quantile: float, guess: float) -> float:
        from scipy.optimize import brentq

        low, high = (float(self.combination @ point) for point in (inside, outside))

        def excess(value: float) -> float:
            origin = inside + (outside - inside) * ((value - low) / (high - low))
            return sqrt(max(newton_within(self.objective, origin, self.combination).deviance - least, 0)) - quantile

        with suppress(FitError):
            if abs(guess - low) < 2 * abs(high - low) and abs(excess(guess)) < NEAR_ENOUGH:
                return guess
        return high if excess(high) <= 0 else brentq(excess, low, high, xtol=1e-9 * abs(high - low))
