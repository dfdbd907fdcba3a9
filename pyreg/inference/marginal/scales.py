"""The scale that marginal means are computed on, a link or a transformed response, and the way back from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import UnsupportedError
from pyreg.fit.capabilities import HasLinearPredictor
from pyreg.fit.response import KNOWN, Transform, response_transform
from pyreg.language.syntax import Call

_BASES = {"log": np.e, "log2": 2, "log10": 10}

# Takes values back to the response's scale, and gives the slope there.
Inverse = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class MeansScale:
    """`label` names back-transformed estimates. `inverse` is None for differences that have no way back."""

    name: str
    inverse: Inverse | None
    label: str
    undone: bool

    def of_differences(self, sum_to_zero: bool) -> "MeansScale":
        """Differences of logs are logs of ratios."""
        if sum_to_zero and self.name in _BASES:
            return replace(self, inverse=Transform(self.name, _BASES[self.name]).inverse, label="ratio")
        if sum_to_zero and self.name == "logit":
            return MeansScale("log odds ratio", Transform("log", _BASES["log"]).inverse, "odds.ratio", self.undone)
        return replace(self, inverse=None)


def scale_of(fit: HasLinearPredictor, undone: bool) -> MeansScale | None:
    """None if the means are of the response as it is."""
    response = fit.formula.lhs
    transform = response_transform(fit.frame)
    if fit.link is not None and fit.link.name != "identity":
        if transform and undone:
            raise UnsupportedError(f"cannot undo both the {fit.link.name} link and {fit.terms.response}")
        family = fit.family_name or ""
        label = "prob" if "binomial" in family else "rate" if "poisson" in family else "response"
        return MeansScale(fit.link.name, fit.link.inverse, label, undone)
    if transform:
        return MeansScale(transform.name, transform.inverse, "response", undone)
    if undone and isinstance(response, Call) and response.function not in ("$", "cbind"):
        raise UnsupportedError(f'type="response" cannot undo {fit.terms.response}; it knows {KNOWN}')
    return None
