"""A mixed model fitted again to another response, as in a parametric bootstrap."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import DataError, UnsupportedError
from pyreg.design.frame import build_frame
from pyreg.language.syntax import Name
from pyreg.language.terms import Formula
from pyreg.models.mixed.fit import MixedFit
from pyreg.models.mixed.lme import LmeFit
from pyreg.values.convert import to_value

_RESPONSE = "(newresp)"


@checked
def refit(object: MixedFit, newresp: Any) -> Any:
    """The same `lmer` or `glmer` model for `newresp`, which has a value for each row used, as `simulate` gives.

    >>> fit = lmer("distance ~ age + (1 | Subject)", data("Orthodont"))
    >>> fixef(refit(fit, 2 * data("Orthodont")["distance"])).round(2).tolist()
    [33.52, 1.32]
    """
    if not isinstance(object, MixedFit) or isinstance(object, LmeFit):
        raise UnsupportedError("refit() takes a fit from lmer() or glmer(); for others use update()")
    frame = object.whole
    frame.inputs.need_memory("refit()")
    table = pd.DataFrame(newresp).reset_index(drop=True)
    if len(table) != frame.rows or table.shape[1] not in (1, 2) or table.isna().any(axis=None):
        raise DataError(f"newresp should be one response, with a value for each of the fit's {frame.rows} rows")
    if frame.positions is not None:
        if len(np.unique(frame.positions)) < frame.rows:
            raise UnsupportedError("refit() needs a fit whose subset= repeats no row")
        table = table.set_axis(frame.positions).reindex(range(frame.data_rows))
    response = to_value(table.iloc[:, 0].array if table.shape[1] == 1 else table.to_numpy(float), "newresp")
    formula = Formula(Name(_RESPONSE), frame.terms.with_terms(frame.terms.terms, frame.terms.variables).rhs)
    inputs = replace(frame.inputs, formula=formula, scope={**frame.inputs.scope, _RESPONSE: response})
    return type(object)(build_frame(inputs), object.call.changed({"formula": formula}), **object.options)
