"""Confidence intervals for a mixed model's standard deviations, correlations and fixed effects."""

from collections.abc import Callable
from functools import lru_cache
from math import nan
from typing import Any

import numpy as np
from scipy.special import chdtri, ndtri

from pyreg.base.arguments import check_count, check_probability, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ConvergenceWarning, FitError, PyregError, warn, withheld_warnings
from pyreg.base.labels import label_index
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.estimates import Parm, chosen_positions
from pyreg.models.mixed.effects import spreads
from pyreg.models.mixed.simulation import drawn
from pyreg.report.numbers import format_number
from pyreg.report.tables import RMatrix


def _names(fit: Any, signames: bool) -> tuple[list[str], list[bool]]:
    """Those of the variance parameters, and which are correlations."""
    names = []
    for term in fit.random.terms:
        columns, group = term.design.names, term.group.name
        names += [f"sd_{column}|{group}" for column in columns]
        names += [
            f"cor_{columns[j]}.{columns[i]}|{group}" for i, j in zip(*np.triu_indices(len(columns), 1), strict=True)
        ]
    shown = [f".sig{i + 1:02}" for i in range(len(names))] if signames else names
    return shown + [".sigma" if signames else "sigma"] * (fit.family is None), [x.startswith("cor_") for x in names]


def _values(fit: Any, where: Floats) -> Floats:
    """What the intervals are for, at a `full_point`'s parameters."""
    count, has_scale = fit.random.roots.count, fit.family is None
    sigma, parts = np.exp(where[count] / 2) if has_scale else 1.0, []
    for sizes, correlations in map(spreads, fit.term_covariances(where)):
        parts += [sizes * sigma, correlations[np.triu_indices(len(sizes), 1)]]
    beta = fit.to_estimates[fit.solution.kept] @ (where[count + has_scale :] - fit.point.state.beta)
    return np.concatenate([*parts, [sigma] * has_scale, fit.parameters + beta])


def mixed_intervals(fit: Any, parm: Parm, level: float, method: str, draws: int, signames: bool) -> RMatrix:
    method, level = match_option("method", method, ("profile", "Wald", "boot")), check_probability("level", level)
    own, correlated = _names(fit, signames)
    names = own + fit.parameter_names
    if isinstance(parm, str):
        parm = {"theta_": own, "beta_": fit.parameter_names}.get(parm, parm)
    chosen = chosen_positions(names, parm)
    if method == "Wald":
        fixed = HasEstimates.wald_estimates(fit).at(fit.solution.kept).limits(level)
        limits = np.vstack([np.full((len(own), 2), nan), fixed])[chosen]
    elif method == "boot":
        limits = _bootstrap(fit, check_count("nsim", draws, 2), level)[chosen]
    else:
        with withheld_warnings():
            region = _Region(fit.as_ml(), level)
        kinds = ["cor" if flag else "sd" for flag in correlated] + ["free"] * (len(names) - len(correlated))
        limits = np.array([[region.limit(j, side, kinds[j]) for side in (-1, 1)] for j in chosen]).reshape(-1, 2)
        if np.isnan(limits).any():
            warn('some limits of the profile were not found; try method="boot"', ConvergenceWarning)
    labels = [f"{format_number(50 * (1 + side * level))} %" for side in (-1, 1)]
    return RMatrix(limits, index=label_index(names[j] for j in chosen), columns=label_index(labels))


class _Region:
    """The parameters that a likelihood ratio test accepts. A profile's limits are the extremes over this region."""

    def __init__(self, fit: Any, level: float) -> None:
        if not fit.converged:
            raise FitError("the fit did not converge, so its likelihood cannot be profiled")
        best = fit.full_point()
        self._fit, self._best, self._ceiling = fit, best.where, best.value + chdtri(1, 1 - level)
        self._units = np.sqrt(2 / (np.abs(best.curvature.diagonal()) + 1 / (1 + best.where**2)))
        self._at = lru_cache(1)(lambda u: fit.objective(self._best + self._units * np.array(u)))

    def _room(self, u: Floats) -> float:
        return float(np.nan_to_num(self._ceiling - self._at(tuple(u)).value, nan=-1e6))

    def _room_slope(self, u: Floats) -> Floats:
        gradient = self._at(tuple(u)).gradient
        return -u if gradient is None else -gradient * self._units

    def limit(self, j: int, side: int, kind: str) -> float:
        """The search can stall where the profile has a kink, so it has several starts."""
        tries = (self._search(j, side, kind, nudge) for nudge in (0.1, -0.3, 0.02, 0.6))
        return next((limit for limit in tries if not np.isnan(limit)), nan)

    def _search(self, j: int, side: int, kind: str, nudge: float) -> float:
        from scipy.optimize import minimize

        def value(u: Floats) -> float:
            """A standard deviation as its square, which is smooth at zero."""
            return float(_values(self._fit, self._best + self._units * u)[j] ** (2 if kind == "sd" else 1))

        # A little off the optimum, where a zero variance has no slope.
        start = nudge * np.cos(np.arange(len(self._best)))
        slope = _slope(value, start)
        size = float(np.linalg.norm(slope)) + 1e-300
        with np.errstate(all="ignore"):
            found = minimize(
                lambda u: -side * value(u) / size,
                start + side * slope / size,
                jac=lambda u: -side * _slope(value, u) / size,
                method="SLSQP",
                constraints={"type": "ineq", "fun": self._room, "jac": self._room_slope},
                options={"ftol": 1e-11, "maxiter": 200},
            )
            limit, room = value(found.x), self._room(found.x)
        if room > -1e-5 and kind == "sd" and side < 0 and limit < 1e-7 * size:
            return 0.0
        if room > -1e-5 and kind == "cor" and limit * side > 1 - 1e-6:
            return float(side)
        if not abs(room) < 1e-5 or found.status == 9:
            return nan
        return limit**0.5 if kind == "sd" else limit


def _slope(function: Callable[[Floats], float], u: Floats) -> Floats:
    return np.array([function(u + step) - function(u - step) for step in 1e-5 * np.eye(len(u))]) / 2e-5


def _bootstrap(fit: Any, count: int, level: float) -> Floats:
    """Percentiles of refits to simulated responses, interpolated on the normal scale (Davison and Hinkley, 1997)."""
    rows = []
    with withheld_warnings():
        for y in drawn(fit, count):
            try:
                twin = fit.with_response(y)
            except PyregError:
                continue
            if twin.converged and twin.rank == fit.rank:
                rows.append(_values(twin, twin.full_point().where))
    if len(rows) < 2:
        raise FitError("the model could not be fitted to the simulated responses")
    if len(rows) < count:
        warn(f"{count - len(rows)} of {count} bootstrap fits failed, and were left out", ConvergenceWarning)
    limits = []
    for column in np.array(rows).T:
        values = np.sort(column[np.isfinite(column)])
        scores = ndtri(np.arange(1, len(values) + 1) / (len(values) + 1))
        limits.append(
            np.interp(ndtri([(1 - level) / 2, (1 + level) / 2]), scores, values) if len(values) else [nan] * 2
        )
    return np.array(limits)
