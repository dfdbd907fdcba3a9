"""What a diagnostic needs of the model it is given, beyond a capability."""

from typing import TypeVar

from pyreg.base.errors import FitError
from pyreg.fit.capabilities import HasEstimates
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasInfluence

M = TypeVar("M", bound=HasEstimates)


def with_residual_df(fit: M, verb: str, least: int) -> M:
    if fit.df_residual < least:
        raise FitError(
            f"{verb}() needs residual degrees of freedom (at least {least}), but the fit has "
            f"{fit.df_residual}: it has {fit.rank} coefficients for {fit.nobs()} rows; drop terms or add rows"
        )
    return fit


def need_influence(model: Model, verb: str, residual_df: int = 0) -> HasInfluence:
    return with_residual_df(need(model, HasInfluence, verb), verb, residual_df)
