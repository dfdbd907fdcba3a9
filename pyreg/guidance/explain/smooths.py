"""A smooth in words. It is described as a whole, as its coefficients mean nothing one by one."""

from dataclasses import replace
from math import nan

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.fit.estimates import wald_quantile
from pyreg.fit.structures.smooths import HasSmooths, SmoothTerm
from pyreg.guidance.explain.equation import Equation
from pyreg.guidance.explain.scales import Meaning, response_scale
from pyreg.guidance.explain.sentences import Reading, interval_words, plain_numbers
from pyreg.guidance.prose import listed, number
from pyreg.language.syntax import variable_names


def with_smooths(
    fit: HasSmooths, equations: list[Equation], notes: list[str], readings: list[Reading], level: float
) -> tuple[list[Equation], list[str], list[Reading]]:
    """Add the smooths to what was told of the parametric terms."""
    smooths, terms = fit.smooth_terms(), fit.terms
    scale = response_scale(fit, terms.variables[str(terms.response)], fit.predicts)

    def sources(labels: tuple[str | None, ...]) -> set[str]:
        return {name for label in labels if label for name in variable_names(terms.variables[label])}

    told = {
        name: (term, span)
        for term, span in zip(terms.terms, fit.design.spans, strict=True)
        for name in map(fit.design.names.__getitem__, span)
    }
    revised = []
    for reading in readings:
        own = sources(told[reading.term][0]) if reading.term in told else set()
        sharing = [each.label for each in smooths if not each.is_random and own & sources((*each.variables, each.by))]
        if sharing and reading.value == reading.value:
            sentence = f"This is only part of the association: {listed(sharing)} must be added to it."
            reading = Reading(reading.term, reading.estimate, "part", nan, nan, nan, sentence)
        elif reading.kind == "baseline" and smooths:
            reading = reading._replace(sentence=f"{reading.sentence} This takes every smooth at zero.")
        revised.append(reading)
    for smooth in smooths:
        others = [
            each
            for each in smooths
            if each is not smooth and (each.by, each.variables) != (smooth.by, smooth.variables)
        ]
        rest = sources(tuple(label for each in others for label in (*each.variables, each.by))) | sources(
            sum(terms.terms, ())
        )
        revised.append(_described(fit, smooth, scale, level, not rest & sources(smooth.variables)))
    curves = [(None, [smooth.label]) for smooth in smooths]
    return [replace(equation, terms=[*equation.terms, *curves]) for equation in equations], notes, revised


def _described(fit: HasSmooths, smooth: SmoothTerm, scale: Meaning, level: float, is_alone: bool) -> Reading:
    names, size = listed(smooth.variables), f"{number(smooth.edf)} effective degrees of freedom"
    x, values = fit.frame.values[smooth.variables[0]], np.full(3, nan)
    if smooth.is_random:
        sentence = f"Random effects of {names}, shrunk towards zero ({size})."
    elif len(smooth.variables) > 1 or not isinstance(x, np.ndarray):
        sentence = f"A smooth function of {names} ({size}); plot(fit) draws it."
    else:
        beta = fit.estimates[smooth.columns]
        shape = _shape(smooth.basis([np.linspace(x.min(), x.max(), 100)]) @ beta) if smooth.edf > 0.05 else "is flat"
        sentence = f"A curve in {names} ({size}; a straight line has 1). On the scale of the equation it {shape}."
        low, high = np.quantile(x, [0.25, 0.75])
        if smooth.by is not None:
            is_factor = smooth.by in fit.design.levels
            sentence += f" It holds within this level of {smooth.by}." if is_factor else f" It multiplies {smooth.by}."
        elif not is_alone:
            sentence += f" Other terms depend on {names} too, so it is only part of the association."
        elif low < high:
            change = [-1.0, 1.0] @ smooth.basis([np.array([low, high])])
            spread = np.sqrt(change @ fit.covariance()[np.ix_(smooth.columns, smooth.columns)] @ change)
            values = scale.effect(change @ beta + np.array([0, -1, 1]) * wald_quantile(level, fit.wald_df) * spread)
            shown = plain_numbers(values, float(bool(scale.ratio)))
            sentence += (
                f" From {names} = {number(low, 4)} to {number(high, 4)} (its quartiles), with the other predictors "
                f"fixed, it gives a {'ratio' if scale.ratio else 'change'} of {shown[0]} in the {scale.subject} "
                f"({interval_words(level, *shown[1:])})."
            )
    return Reading(smooth.label, nan, "smooth", values[0], values[1], values[2], sentence)


def _shape(heights: Floats) -> str:
    """Stretches that cover under a tenth of the curve's range are passed over."""
    turns = np.flatnonzero(np.diff(np.sign(np.diff(heights)))) + 1
    moves = np.diff(heights[[0, *turns, -1]])
    words = ["rises" if move > 0 else "falls" for move in moves if abs(move) > np.ptp(heights) / 10]
    words = [word for j, word in enumerate(words) if not j or word != words[j - 1]]
    return "rises and falls several times" if len(words) > 3 else ", then ".join(words) or "is flat"
