"""Checking the options that glmnet and cv_glmnet share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_positive, check_probability, did_you_mean, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError
from pyreg.models.glmnet.solver.path import PathSettings

_LINKS = {"gaussian": "identity", "binomial": "logit", "poisson": "log"}
_CONTROLS = {"thresh": 1e-7, "maxit": 100_000, "dfmax": None}
_OF_OWN_PATH = {"nlambda": 100, "lambda_min_ratio": None, "dfmax": None}


def read_family(family: Any) -> str:
    """A family's name, given that or the family itself."""
    family = family() if getattr(family, "__name__", None) in _LINKS else family
    name = match_option("family", getattr(family, "family", getattr(family, "__name__", family)), tuple(_LINKS))
    if getattr(family, "link", _LINKS[name]) != _LINKS[name]:
        raise ArgumentError(f"glmnet fits the {name} family with the {_LINKS[name]} link only")
    return name


def read_lambdas(name: str, values: Any) -> Floats:
    """One or more penalties, in the order given."""
    try:
        lambdas = np.array(values, dtype=float).ravel()
    except (TypeError, ValueError):
        raise ArgumentError(f"{name}={values!r} should be one or more numbers") from None
    if not len(lambdas) or not (np.isfinite(lambdas) & (lambdas >= 0)).all():
        raise ArgumentError(f"{name} should be one or more finite numbers, none of them negative")
    return lambdas


@dataclass(frozen=True)
class Options:
    """Checked settings and the columns that they were given for. A refit on fewer rows may lack some of those."""

    given: PathSettings
    names: list[str]

    @classmethod
    def of(cls, arguments: Mapping[str, Any], names: list[str]) -> "Options":
        """Read the arguments of glmnet or cv_glmnet."""
        return cls(_read_settings(arguments, names), names)

    def settings(self, names: list[str]) -> PathSettings:
        """The settings for these columns. One that the first fit lacked is treated as the others typically are."""
        if names == self.names:
            return self.given
        places = {name: j for j, name in enumerate(self.names)}
        chosen = [places.get(name, -1) for name in names]
        factor, lower, upper = (
            np.append(values, np.sort(values)[len(values) // 2])[chosen]
            for values in (self.given.penalty_factor, self.given.lower, self.given.upper)
        )
        return replace(self.given, penalty_factor=factor, lower=lower, upper=upper)


def _read_settings(options: Mapping[str, Any], names: Sequence[str]) -> PathSettings:
    control = options["control"] or {}
    if not isinstance(control, Mapping) or not set(control) <= set(_CONTROLS):
        raise ArgumentError(f"control= should be a dict with any of {quoted(_CONTROLS)}")
    for name, value in control.items():
        if options[name] not in (_CONTROLS[name], value):
            raise ArgumentError(f"{name} is given both on its own and in control=; give it once")
    options = {**options, **control}
    for name, default in _OF_OWN_PATH.items() if options["lambda_"] is not None else ():
        if options[name] != default and not (name == "nlambda" and options[name] == np.size(options["lambda_"])):
            raise ArgumentError(f"{name}= shapes the path that glmnet chooses, so it cannot go with lambda_=; drop one")
    alpha, ratio, lambdas, dfmax = (options[key] for key in ("alpha", "lambda_min_ratio", "lambda_", "dfmax"))
    if not isinstance(alpha, Real) or not 0 <= float(alpha) <= 1:
        raise ArgumentError(f"alpha={alpha!r} should be between 0 (ridge) and 1 (lasso)")
    for flag in ("standardize", "intercept"):
        if not isinstance(options[flag], Real | np.bool_) or options[flag] not in (0, 1):
            raise ArgumentError(f"{flag}={options[flag]!r} should be True or False")
    factor, lower, upper = (
        _per_column(key, options[key], default, names)
        for key, default in (("penalty_factor", 1.0), ("lower_limits", -np.inf), ("upper_limits", np.inf))
    )
    if (factor < 0).any() or not factor[np.isfinite(factor)].any():
        raise ArgumentError("penalty_factor cannot be negative, and should be positive and finite for some column")
    if (lower > 0).any() or (upper < 0).any():
        raise ArgumentError("the limits should allow zero: lower_limits at most 0, and upper_limits at least 0")
    return PathSettings(
        family=read_family(options["family"]),
        alpha=float(alpha),
        nlambda=check_count("nlambda", options["nlambda"]),
        lambda_min_ratio=None if ratio is None else check_probability("lambda_min_ratio", ratio),
        lambdas=None if lambdas is None else -np.sort(-read_lambdas("lambda_", lambdas)),
        standardize=bool(options["standardize"]),
        intercept=bool(options["intercept"]),
        thresh=check_positive("thresh", options["thresh"]),
        maxit=min(check_count("maxit", options["maxit"]), 2**62),
        dfmax=len(names) if dfmax is None else check_count("dfmax", dfmax, least=0),
        penalty_factor=factor,
        lower=lower,
        upper=upper,
    )


def _per_column(option: str, given: Any, default: float, names: Sequence[str]) -> Floats:
    """From one number, one for each column, or a dict or Series by column name."""
    if isinstance(given, pd.Series) and given.index.is_unique and given.index.isin(names).all():
        given = given.to_dict()
    if isinstance(given, Mapping):
        for name in set(given).difference(names):
            raise ArgumentError(f"{option} names {name!r}, which is not a column{did_you_mean(str(name), names)}")
        given = [given.get(name, default) for name in names]
    try:
        values = np.array(default if given is None else given, dtype=float).ravel()
    except (TypeError, ValueError):
        raise ArgumentError(f"{option} should hold numbers") from None
    if len(values) not in (1, len(names)) or np.isnan(values).any():
        raise ArgumentError(
            f"{option} should have one number, or one for each of the {len(names)} columns: {quoted(names)}"
        )
    return values if len(values) > 1 else np.full(len(names), values[0])
