"""Finding that fits model one response on different scales, and putting them back on its own."""

from collections.abc import Callable, Sequence
from functools import partial
from math import log
from typing import Any, NamedTuple

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.fit.model import Model
from pyreg.language.syntax import variable_names
from pyreg.validation.cross_validation.run import same_outcomes
from pyreg.validation.metrics.sums import outcomes_of
from pyreg.validation.rows import frame_of, response_of


class Scale(NamedTuple):
    """A transform of y; the log of its derivative; and the mean of its inverse at predictions plus each residual."""

    of: Callable[[Floats], Floats]
    log_slope: Callable[[Floats], Floats]
    smeared: Callable[[Floats, Floats], Floats]

    def restore(self, fit: Model, predicted: Floats) -> Floats:
        """Duan's (1983) smearing estimate of the mean of y. The plain inverse would give nearer its median."""
        with np.errstate(over="ignore"):
            return self.smeared(predicted, outcomes_of(fit.observed()) - fit.expected())


def _logarithm(unit: float, shift: float) -> Scale:
    """The log of y + `shift`, to the base whose natural log is `unit`."""
    return Scale(
        lambda y: np.log(y + shift) / unit,
        lambda y: -np.log((y + shift) * unit),
        lambda predicted, residuals: np.exp(predicted * unit) * np.exp(residuals * unit).mean() - shift,
    )


_SQUARE_ROOT = Scale(
    np.sqrt,
    lambda y: -np.log(2 * np.sqrt(y)),
    lambda predicted, residuals: (predicted + residuals.mean()) ** 2 + residuals.var(),
)
_SCALES = (*(_logarithm(unit, shift) for shift in (0, 1) for unit in (1, log(10), log(2))), _SQUARE_ROOT)


class Response(NamedTuple):
    """What all the fits model, and each one's scale for it: None for the response as it is."""

    name: str
    values: Any
    scales: list[Scale | None]


def common_response(fits: Sequence[Model], outcomes: Sequence[Any], rows: Sequence[Integers]) -> Response | None:
    """Values decide and not spellings, so a column of logs counts as `log(y)` does."""
    shared = [y[own] for y, own in zip(outcomes, rows, strict=True)]
    candidates = [(response_of(fit), y) for fit, y in zip(fits, shared, strict=True)]
    frame = frame_of(fits[0])
    if frame is not None and frame.terms.response is not None:
        for name in variable_names(frame.terms.variables[frame.terms.response]):
            if isinstance(raw := frame.raw_value(name), np.ndarray):
                candidates.append((name, raw[rows[0]]))
    for name, values in candidates:
        found = list(map(partial(_scales_from, values), shared))
        if all(found):
            return Response(name, values, [scales[0] for scales in found])
    return None


def _scales_from(values: Any, outcomes: Any) -> list[Scale | None]:
    if same_outcomes(values, outcomes):
        return [None]
    if values.dtype.kind != "f":
        return []
    with np.errstate(all="ignore"):
        return [scale for scale in _SCALES if same_outcomes(outcomes, scale.of(values))]
