"""pscl's printed forms."""

from math import exp
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import ArgumentError
from pyreg.fit.estimates import Estimates
from pyreg.fit.summary import Summary
from pyreg.report.coefficients import LEGEND, coefficient_cells
from pyreg.report.fits import QUARTILE_NAMES, coefficient_vector, list_lines, named_numbers
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, round_to
from pyreg.report.settings import SETTINGS, shown_digits
from pyreg.report.tables import RMatrix

_FAILED = "model did not converge"


def _call(fit: Any) -> str:
    return f"\nCall:\n{fit.call.text(int(0.85 * SETTINGS.width))}\n"


def _heading(fit: Any, name: str) -> str:
    dist, link = fit.dists[name], fit.sides[name].link.name
    if name == "count":
        return f"Count model coefficients ({'truncated ' * fit.is_hurdle}{dist} with log link):"
    title = "Zero hurdle" if fit.is_hurdle else "Zero-inflation"
    return f"{title} model coefficients ({'censored ' * (dist != 'binomial')}{dist} with {link} link):"


def _theta_text(fit: Any, name: str, digits: int) -> str:
    return format_number(round_to(exp(fit._log_thetas[name]), digits))


def fit_parts(fit: Any) -> list[Part]:
    parts: list[Part] = [_call(fit)]
    if not fit.converged:
        return [*parts, _FAILED]
    for name, side in fit.sides.items():
        parts += [_heading(fit, name), coefficient_vector(side.design.names, fit.estimates[side.span].tolist())]
        parts += [f"Theta = {_theta_text(fit, name, shown_digits(3))} ", ""] if name in fit._log_thetas else [""]
    return parts


class PartTables(dict[str, Any]):
    """An R list of two tables or vectors: `.count` and `.zero`, or `["count"]` and `["zero"]`."""

    count = property(lambda self: self["count"])
    zero = property(lambda self: self["zero"])

    def __missing__(self, name: str) -> Any:
        raise ArgumentError(f"the coefficients are in two parts, 'count' and 'zero'; take {name!r} from one of those")

    def __repr__(self) -> str:
        return "\n".join(list_lines(self))


class ZeroCountSummary(Summary):
    """`coefficients` has a table for each part, with a row for log(theta) where that was estimated."""

    _fit: Any

    def __init__(self, fit: Any, digits: int | None, signif_stars: bool | None) -> None:
        super().__init__(fit, fit.wald_estimates(), False, digits, signif_stars)
        self.theta, self.loglik, self._tests = fit.theta, fit.loglik, {}
        for name, side in fit.sides.items():
            names, values, errors = side.design.names, *self._table[side.span, :2].T
            if name in fit._log_thetas:
                error = np.sqrt(fit._covariance.diagonal()[fit._places[name]])
                names, values, errors = (
                    [*names, "Log(theta)"],
                    np.r_[values, fit._log_thetas[name]],
                    np.r_[errors, error],
                )
            self._tests[name] = names, Estimates(names, values, errors).tests()[1]

    @property
    def coefficients(self) -> Any:
        return PartTables({part: RMatrix(table, names, self._columns) for part, (names, table) in self._tests.items()})

    coef = coefficients

    @property
    def residuals(self) -> pd.Series:
        return self._fit.residuals_of(pad=False)

    def parts(self) -> list[Part]:
        fit, digits = self._fit, self._digits
        parts: list[Part] = [_call(fit)]
        if not fit.converged:
            return [*parts, _FAILED]
        quartiles = np.quantile(self.residuals.to_numpy(), [0, 0.25, 0.5, 0.75, 1]).tolist()
        parts.append(f"Pearson residuals:\n{named_numbers(QUARTILE_NAMES, quartiles, digits)}")
        stars = SETTINGS.show_signif_stars if self._stars is None else self._stars
        for name, (names, table) in self._tests.items():
            cells = coefficient_cells(names, self._columns, table.tolist(), digits=digits, stars=stars, legend=False)
            parts += ["\n" * (name == "count" or not fit.is_hurdle) + _heading(fit, name), cells]
        if stars and any((table[:, 3] < 0.1).any() for _, table in self._tests.values()):
            parts.append(f"---\n{LEGEND} ")
        thetas = [f"{name} = {_theta_text(fit, name, digits)}" for name in fit._log_thetas]
        shapes = [f"Theta: {', '.join(thetas)}" if fit.is_hurdle else f"Theta{thetas[0][5:]} "] if thetas else []
        steps = f"Number of iterations in {fit.method} optimization: {fit.iterations} "
        likelihood = f"Log-likelihood: {fit.loglik:{digits + 1}.{digits}g} on {fit.logLik().df} Df"
        return [*parts, "\n".join(["", *shapes, steps, likelihood])]
