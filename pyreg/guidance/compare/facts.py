"""What each kind of model can say of itself; what it lacks is left out."""

from typing import Any

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import UnsupportedError
from pyreg.fit.capabilities import Fit
from pyreg.fit.model import Model
from pyreg.fit.regression import Regression
from pyreg.fit.requirements import function_of
from pyreg.models.glmnet.fit import PenalisedModel
from pyreg.models.lm.fit import LinearFit
from pyreg.models.loess.fit import LoessFit
from pyreg.models.rlm.fit import RobustFit
from pyreg.validation.rows import frame_of

_DENSITIES = ("gaussian", "Gamma", "inverse.gaussian")


def family_of(fit: Model) -> str | None:
    family = getattr(fit, "family", None)
    return getattr(family, "family", family)


def kind_of(fit: Model) -> str:
    """Such as "lm" or "glm poisson"."""
    family, function = family_of(fit), function_of(fit)
    return f"glm {family}" if function == "glm" else function


def estimates_of(fit: Any) -> dict[str, tuple[float, float]]:
    """Each coefficient and its standard error, which a penalised fit does not have."""
    if isinstance(fit, Fit):
        errors = np.sqrt(fit.covariance().diagonal())
        return dict(zip(fit.coefficient_names, zip(fit.estimates.tolist(), errors.tolist(), strict=True), strict=True))
    if isinstance(fit, PenalisedModel) and (table := fit.coef()).shape[1] == 1:  # type: ignore[attr-defined]
        return {name: (value, np.nan) for name, value in zip(table.index, table.to_numpy()[:, 0].tolist(), strict=True)}
    return {}


def statistics_of(fit: Any, rows: int) -> dict[str, float]:
    """The measures of fit, on the model's own scale."""
    found: dict[str, float] = {"n": fit.nobs() if isinstance(fit, Fit) else rows}
    if type(fit) is LinearFit:
        summary = fit.summary()
        found |= {"R2": summary.r_squared, "adj_R2": summary.adj_r_squared}
    if isinstance(fit, RobustFit | LoessFit):
        return found | {"RSE": fit.s}
    if hasattr(fit, "sigma") and family_of(fit) in (None, "gaussian"):
        found["RSE"] = fit.sigma()
    if isinstance(fit, Fit) and not str(family_of(fit)).startswith("quasi"):
        try:
            found |= {"AIC": Fit.AIC(fit), "BIC": Fit.BIC(fit)}
        except UnsupportedError:
            return found
    return found


def has_density(fit: Model) -> bool:
    """Whether the likelihood is a density of a measurement, and not the probability of a count or a class."""
    return family_of(fit) in _DENSITIES or (family_of(fit) is None and fit.classes is None)


def weights_of(fit: Model, rows: int) -> Floats:
    """The prior weights, which for a binomial response include its trials."""
    frame = frame_of(fit)
    weights = fit.source.outcome.weights if isinstance(fit, Regression) else None if frame is None else frame.weights
    return np.ones(rows) if weights is None else weights
