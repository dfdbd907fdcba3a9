"""Finding that fits model one response on different scales, and putting them back on its own."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyreg.base.arrays import Floats, Integers
from pyreg.fit.model import Model
from pyreg.fit.response import Transform, response_transform
from pyreg.language.syntax import variable_names
from pyreg.validation.cross_validation.run import same_outcomes
from pyreg.validation.metrics.sums import outcomes_of
from pyreg.validation.rows import response_of

_SCALES = (*(Transform("log", base, shift) for shift in (0, 1) for base in (np.e, 10, 2)), Transform("sqrt", None))


def restore(scale: Transform, fit: Model, predicted: Floats) -> Floats:
    return scale.smeared(predicted, outcomes_of(fit.observed()) - fit.expected())


class Response(NamedTuple):
    """What all the fits model, and each one's scale for it: None for the response as it is."""

    name: str
    values: Any
    scales: list[Transform | None]


def common_response(fits: Sequence[Model], outcomes: Sequence[Any], rows: Sequence[Integers]) -> Response | None:
    """Values decide and not spellings, so a column of logs counts as `log(y)` does."""
    shared = [y[own] for y, own in zip(outcomes, rows, strict=True)]
    candidates = [(response_of(fit), y) for fit, y in zip(fits, shared, strict=True)]
    frame = fits[0].frame
    if frame is not None and frame.terms.response is not None:
        for name in variable_names(frame.terms.variables[frame.terms.response]):
            if isinstance(raw := frame.raw_value(name), np.ndarray):
                candidates.append((name, raw[rows[0]]))
    for name, values in candidates:
        found = [_scales_from(values, y, response_transform(fit.frame)) for fit, y in zip(fits, shared, strict=True)]
        if all(found):
            return Response(name, values, [scales[0] for scales in found])
    return None


def _scales_from(values: Any, outcomes: Any, own: Transform | None) -> list[Transform | None]:
    if same_outcomes(values, outcomes):
        return [None]
    if values.dtype.kind != "f":
        return []
    with np.errstate(all="ignore"):
        return [scale for scale in (own, *_SCALES) if scale and same_outcomes(outcomes, scale.of(values))]
