"""Tests that choose among pooling, fixed effects and random effects."""

from math import sqrt
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr

from pyreg.base.arguments import checked, match_option
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.fit.comparable import incomparable, why_not_comparable
from pyreg.fit.model import described
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.models.plm.components import ErrorComponents
from pyreg.models.plm.fit import EFFECTS, PanelFit
from pyreg.report.htest import HTest


def _panel_fit(x: Any, verb: str, *models: str) -> PanelFit:
    if not isinstance(x, PanelFit) or (models and x.estimator not in models):
        wanted = f' with model="{models[0]}"' if models else ""
        given = f'one with model="{x.estimator}"' if isinstance(x, PanelFit) else described(x)
        raise ArgumentError(f"{verb}() needs a fit from plm(){wanted}, not {given}")
    return x


@checked
def ercomp(object: Any) -> ErrorComponents:
    """The variances of a random-effects fit from `plm`.

    >>> fit = plm("weight ~ as.numeric(Time)", data("ChickWeight"), model="random", index="Chick")
    >>> ercomp(fit).sigma2.round().tolist()[0]
    800.0
    """
    return _panel_fit(object, "ercomp", "random").components


@checked
def phtest(x: Any, x2: Any) -> HTest:
    """Hausman's test that two fits from `plm` agree. A small p-value speaks for fixed effects over random ones.

    >>> fixed = plm("weight ~ Time", data("ChickWeight"), index="Chick")
    >>> phtest(fixed, update(fixed, model="random")).parameter.tolist()
    [1.0]
    """
    fits = _panel_fit(x, "phtest"), _panel_fit(x2, "phtest")
    if reason := why_not_comparable(fits):
        raise incomparable(reason)
    if x.estimator == x2.estimator and x.effect == x2.effect:
        raise ArgumentError('phtest() compares two estimators, such as model="within" and model="random"')
    for fit in fits:
        fit.need_own_covariance("Hausman's test")
    names = [name for name in x.parameter_names if name in x2.parameter_names and name != "(Intercept)"]
    if not names:
        raise DataError("the two fits have no slope in common")
    gap = (x.coefficients[names] - x2.coefficients[names]).to_numpy()
    spread = (x.vcov().loc[names, names] - x2.vcov().loc[names, names]).to_numpy()
    try:
        signed = float(gap @ np.linalg.solve(spread, gap))
    except np.linalg.LinAlgError:
        raise DataError("the two fits are equally precise, so Hausman's statistic is undefined") from None
    if signed < 0 and x.estimator == "within":
        warn("Hausman's statistic is negative, so the test is unreliable here; its size is shown", DataWarning)
    return HTest(
        method="Hausman Test",
        data_name=str(x.formula),
        statistic={"chisq": abs(signed)},
        parameter={"df": len(names)},
        p_value=chdtrc(len(names), abs(signed)),
        alternative="one model is inconsistent",
    )


@checked
def pFtest(x: Any, z: Any) -> HTest:
    """The F test of the effects of a within fit `x`, against a pooled fit `z` from `plm` or `lm`.

    >>> fixed = plm("weight ~ Time", data("ChickWeight"), index="Chick")
    >>> pFtest(fixed, update(fixed, model="pooling")).parameter.tolist()
    [49.0, 527.0]
    """
    fit = _panel_fit(x, "pFtest", "within")
    other = z if isinstance(z, HasSumsOfSquares) else _panel_fit(z, "pFtest", "pooling", "within")
    if reason := why_not_comparable([fit, other]):
        raise incomparable(reason)
    if fit.is_instrumented or getattr(other, "is_instrumented", False):
        raise fit.lacks("an F test of its effects, which needs least squares without instruments")
    fit.need_own_covariance("an F test of its effects")
    df1, df2 = other.df_residual - fit.df_residual, fit.df_residual
    if df1 < 1:
        raise ArgumentError("the first fit should have effects that the second lacks")
    statistic = (other.deviance - fit.deviance) / df1 / fit.sigma() ** 2
    return HTest(
        method=f"F test for {fit.effect} effects",
        data_name=str(fit.formula),
        statistic={"F": statistic},
        parameter={"df1": df1, "df2": df2},
        p_value=fdtrc(df1, df2, max(statistic, 0)),
        alternative="significant effects",
    )


@checked
def plmtest(x: Any, effect: str = "individual", type: str = "honda") -> HTest:
    """A Lagrange multiplier test of effects in the pooled model's residuals: "honda", "bp" or "kw" (King and Wu).

    >>> pooled = plm("weight ~ Time", data("ChickWeight"), model="pooling", index="Chick")
    >>> plmtest(pooled, type="bp").p_value < 0.001
    True
    """
    fit = _panel_fit(x, "plmtest")
    effect, kind = match_option("effect", effect, EFFECTS), match_option("type", type, ("honda", "bp", "kw"))
    if fit.is_weighted:
        raise fit.lacks("a test of effects, as it has weights")
    errors = (fit if fit.estimator == "pooling" else fit.update(model="pooling")).errors
    scores, pairs = [], []
    for name, grouping in zip(EFFECTS, (fit.panel.individuals, fit.panel.times), strict=False):
        if effect in (name, "twoways"):
            pairs.append(float(grouping.sizes @ grouping.sizes) - len(errors))
            if not pairs[-1]:
                raise DataError(f"each {grouping.name!r} has one row, so its effects cannot be tested")
            excess = np.sum(np.bincount(grouping.codes, errors) ** 2) / (errors @ errors) - 1
            scores.append(len(errors) * excess / sqrt(2 * pairs[-1]))
    shares = np.array(pairs) if kind == "kw" else np.ones(len(pairs))
    statistic = float(np.square(scores).sum() if kind == "bp" else np.sqrt(shares / shares.sum()) @ scores)
    title = {"individual": "", "time": "time effects ", "twoways": "two-ways effects "}[effect]
    author = {"honda": "Honda", "bp": "Breusch-Pagan", "kw": "King and Wu"}[kind]
    return HTest(
        method=f"Lagrange Multiplier Test - {title}({author})",
        data_name=str(fit.formula),
        statistic={"chisq" if kind == "bp" else "normal": statistic},
        parameter={"df": len(scores)} if kind == "bp" else None,
        p_value=chdtrc(len(scores), statistic) if kind == "bp" else ndtr(-statistic),
        alternative="significant effects",
    )
