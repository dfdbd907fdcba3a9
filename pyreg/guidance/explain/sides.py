"""The readings of a model with several linear predictors."""

from dataclasses import replace

import numpy as np

from pyreg.fit.estimates import wald_quantile
from pyreg.fit.structures.sides import HasSides, Side
from pyreg.guidance.explain.equation import Equation, column_factors
from pyreg.guidance.explain.scales import Meaning, odds_scale, offset_nodes, with_offsets
from pyreg.guidance.explain.sentences import Coefficients, Reader, Reading
from pyreg.guidance.explain.steps import Variables
from pyreg.language.deparse import deparse

_NOTE = "Each coefficient is read within its own part. For a predictor's effect on the overall mean, use avg_slopes()."
_ALIASED = "aliased", "No reading: some columns of this part are exact combinations of others; leave those out."
_RUNAWAY = "separated", "No reading: the estimates of this part run off to infinity; try a simpler formula."


def read_sides(fit: HasSides, level: float) -> tuple[list[Equation], list[str], list[Reading]]:
    limits, covariance = fit.wald_estimates().limits(level), fit.covariance()
    equations: list[Equation] = []
    readings: list[Reading] = []
    for name, side in fit.sides.items():
        values, span, scale = fit.estimates[side.span], side.span, with_offsets(_scale(side), side.frame)
        doubt = _RUNAWAY if name in fit.runaway_sides else _ALIASED if np.isnan(values).any() else None
        unread = {} if doubt is None else dict.fromkeys(range(len(values)), doubt)
        estimates = Coefficients(scale, values, limits[span], covariance[span, span], f"{name}_", unread)
        variables = Variables(side.frame, side.design, scale.ratio is not None)
        readings += Reader(variables, estimates, level, wald_quantile(level, fit.wald_df)).readings()
        columns = zip(values.tolist(), side.design.columns, strict=True)
        terms = [(value, column_factors(side.design, atoms)) for value, atoms in columns if value == value]
        offsets = [(None, ["offset" if node is None else deparse(node)]) for node in offset_nodes(side.frame)]
        equations.append(Equation(scale.left, [*terms, *offsets]))
    return equations, [_NOTE, *filter(None, [fit.covariance_note])], readings


def _scale(side: Side) -> Meaning:
    subject, link = side.subject, side.link
    if not side.is_chance:
        return Meaning(f"log(mean {subject})", f"mean {subject}", f"mean {subject}", np.exp, "rate ratio")
    odds = odds_scale(subject, f"{link.name}(P({subject}))")
    if link.name == "log":
        return replace(odds, subject=odds.level, inverse=np.exp, ratio="risk ratio")
    return odds if link.name == "logit" else Meaning(odds.left, odds.left, odds.level, lambda eta: link.inverse(eta)[0])
