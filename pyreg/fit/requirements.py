"""What a diagnostic needs of the model it is given."""

from typing import Any

from pyreg.base.errors import FitError, UnsupportedError
from pyreg.design.partitions.table import PartitionedTable, needs_memory
from pyreg.fit.call import Call
from pyreg.fit.capabilities import Fit
from pyreg.fit.model import Model
from pyreg.fit.regression import Regression
from pyreg.models.lm.multivariate import MultiResponseFit
from pyreg.report.base import Report


def need_fit(model: Any, function: str) -> Fit:
    """`model`, if it has coefficients and their covariance."""
    if not isinstance(model, Fit):
        raise _unsupported(model, function)
    return model


def need_regression(model: Any, function: str, residual_df: int = 0) -> Regression:
    """`model`, if it is lm, glm or their kin and has at least `residual_df` residual degrees of freedom."""
    if not isinstance(model, Regression):
        raise _unsupported(model, function)
    if model.df_residual < residual_df:
        raise FitError(
            f"{function}() needs residual degrees of freedom (at least {residual_df}), but the fit has "
            f"{model.df_residual}: it has {model.rank} coefficients for {model.nobs()} rows; drop terms or add rows"
        )
    return model


def need_rows(fit: Fit) -> None:
    """Refuse a fit whose rows are not in memory."""
    if isinstance(fit.frame.inputs.table, PartitionedTable):
        needs_memory()


def function_of(fit: Any) -> str:
    """The function that made the fit, as Python spells it."""
    return fit.call.function.removesuffix(".formula").removesuffix(".default").replace(".", "_")


def described(thing: Any) -> str:
    """What a message calls the thing that a function was given."""
    if isinstance(thing, Model):
        return f"a fit from {function_of(thing)}()"
    has_call = isinstance(thing, Report) and isinstance(getattr(thing, "call", None), Call)
    return f"this result of {function_of(thing)}()" if has_call else f"a {type(thing).__name__}"


def _unsupported(thing: Any, function: str) -> UnsupportedError:
    if isinstance(thing, MultiResponseFit):
        return thing.lacks(f"one set of residuals, which {function}() needs")
    return UnsupportedError(f"{function}() takes a fit such as those of lm() and glm(), not {described(thing)}")
