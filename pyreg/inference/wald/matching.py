"""Coefficients picked by name."""

import re

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.model import Model, need
from pyreg.report.arrays import RVector


@checked
def matchCoefs(model: Model, pattern: str) -> RVector:
    """The names of the coefficients in which a regular expression is found, for `linearHypothesis`.

    >>> matchCoefs(lm("mpg ~ wt * hp", data("mtcars")), "hp").tolist()
    ['hp', 'wt:hp']
    """
    try:
        found = re.compile(pattern).search
    except (re.error, TypeError) as error:
        raise ArgumentError(f"pattern={pattern!r} is not a regular expression: {error}") from None
    return np.array(list(filter(found, need(model, HasEstimates, "matchCoefs").coefficient_names)), object).view(
        RVector
    )
