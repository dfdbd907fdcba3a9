"""Marginal trends: the slope of one predictor at each level of others."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pyreg.base.arguments import check_positive, checked, did_you_mean, quoted
from pyreg.base.errors import ArgumentError, withheld_warnings
from pyreg.fit.capabilities import HasCurve
from pyreg.fit.grid import is_discrete, predictors
from pyreg.fit.model import Model, need
from pyreg.inference.marginal.estimates import MeansAndContrasts
from pyreg.inference.marginal.means import Names, emmeans, read_specs, reference_values
from pyreg.language.terms import Formula


@checked
def emtrends(
    object: Model,
    specs: Names | Formula,
    var: str,
    delta_var: float | None = None,
    *,
    by: Names | None = None,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    weights: str = "equal",
    adjust: str | None = None,
    infer: Any = None,
    vcov: Any = None,
    mode: str | None = None,
) -> Any:
    """The slope of `var` at each level of `specs`, on the scale of the linear predictor; the rest is as in `emmeans`.

    It is the change over a step of `delta_var`, by default a thousandth of the range of `var`.

    >>> emtrends(lm("mpg ~ wt * factor(am)", data("mtcars")), "am", var="wt")["wt.trend"].round(2).tolist()
    [-3.79, -9.08]
    """
    fit = need(object, HasCurve, "emtrends")
    numeric = {name: values for name, values in predictors(fit).items() if not is_discrete(fit, values)}
    if not isinstance(var, str) or var not in numeric:
        near = did_you_mean(str(var), numeric) or f"; it has {quoted(numeric) or 'none'}"
        raise ArgumentError(f"var={var!r} is not a numeric predictor of the model{near}")
    values, at = numeric[var], dict(at or {})
    step = check_positive("delta_var", 0.001 * (values.max() - values.min()) if delta_var is None else delta_var)
    method, shown, groups = read_specs(specs)
    is_held = var not in at and var not in shown and var not in groups and weights != "equal"
    points = [float(values.mean())] if is_held else reference_values(fit, values, at.get(var))
    options: dict[str, Any] = {"level": level, "weights": weights, "vcov": vcov, "mode": mode}
    with withheld_warnings():  # of the interaction with `var`, which is the very thing shown
        low, high = (
            emmeans(fit, shown, groups if by is None else by, at=at | {var: [x + move for x in points]}, **options)
            for move in (0, step)
        )
    trends = replace(
        low,
        functions=(high.functions - low.functions) / step,
        offsets=(high.offsets - low.offsets) / step,
        name=f"{var}.trend",
        scale=None,
    )
    if method is None:
        return trends.with_defaults(infer=infer, adjust=adjust)
    return TrendsAndContrasts(trends.with_defaults(infer=infer), trends.contrast(method, adjust=adjust, infer=infer))


class TrendsAndContrasts(MeansAndContrasts):
    """The result of `emtrends(fit, "pairwise ~ a", var="x")`."""

    heading = "$emtrends"

    @property
    def emtrends(self) -> Any:
        return self.emmeans
