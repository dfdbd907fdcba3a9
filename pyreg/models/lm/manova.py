"""Multivariate analysis of variance: four statistics of the same eigenvalues, with their usual F approximations."""

from collections.abc import Sequence
from math import nan, sqrt
from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.special import fdtrc

from pyreg.base.arguments import match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError
from pyreg.fit.capabilities import HasParts
from pyreg.fit.comparable import check_alike, model_list
from pyreg.report.tables import AnovaTable

TESTS = ("Pillai", "Wilks", "Hotelling-Lawley", "Roy")
_TITLE = "Analysis of Variance Table\n"


def multivariate_anova(fits: Sequence[HasParts], test: Any) -> AnovaTable:
    """One fit's terms in turn, or each of several fits against the one before."""
    test = match_option("test", "Pillai" if test is None else test, TESTS)
    check_alike(fits)
    largest = min(fits, key=lambda fit: fit.df_residual)
    check_full_rank(largest)
    error = residual_products(largest), largest.df_residual
    if len(fits) == 1:
        labels, counts, hypotheses = _sequential_products(largest)
        rows = [multivariate_test(test, *hypothesis, *error) for hypothesis in zip(hypotheses, counts, strict=True)]
        columns = {"Df": [*counts, largest.df_residual]} | _test_columns(test, [*rows, (nan,) * 5])
        return AnovaTable.of(columns, [*labels, "Residuals"], [_TITLE])
    residual_df = np.array([fit.df_residual for fit in fits])
    df, products = np.diff(residual_df), np.array([residual_products(fit) for fit in fits])
    changes = np.diff(products, axis=0) * np.sign(df)[:, None, None]
    rows = [multivariate_test(test, *hypothesis, *error) for hypothesis in zip(changes, np.abs(df), strict=True)]
    spread = np.exp(np.linalg.slogdet(products)[1] / len(largest.fits)) / residual_df
    columns = {"Res.Df": residual_df, "Df": [nan, *df], "Gen.var.": spread} | _test_columns(test, [(nan,) * 5, *rows])
    return AnovaTable.of(columns, range(1, len(fits) + 1), [_TITLE, model_list([fit.formula for fit in fits])])


def residual_products(fit: HasParts) -> Floats:
    """The weighted sums of squares and products of the residuals."""
    residuals = np.array([each.source.collect(each.predictor.pearson_residuals) for each in fit.fits.values()])
    return residuals @ residuals.T


def check_full_rank(fit: HasParts) -> None:
    products, count = residual_products(fit), len(fit.fits)
    sizes = np.sqrt(products.diagonal())
    usable = fit.df_residual >= count and sizes.all()
    if not usable or np.linalg.eigvalsh(products / np.outer(sizes, sizes))[0] < 1e-10:
        raise FitError(
            f"the residuals of the {count} responses are linearly dependent, so there is no multivariate test; "
            "drop a response that follows from the others, or add rows"
        )


def _sequential_products(fit: HasParts) -> tuple[list[str], list[int], list[Floats]]:
    """The label, degrees of freedom, and sums of squares and products of the intercept and of each term."""
    effects = []
    for each in fit.fits.values():
        pivots = each.solution.triangle.diagonal()
        column = each.solution.effects * np.sign(pivots)  # QR and Cholesky may differ in sign.
        column[:1] += each.predictor.centre * np.abs(pivots[:1])
        effects.append(column)
    terms, names = fit.design.assign[each.solution.kept], ["(Intercept)", *fit.terms.labels]
    blocks = {names[term]: np.array(effects)[:, terms == term] for term in np.unique(terms)}
    return list(blocks), [block.shape[1] for block in blocks.values()], [block @ block.T for block in blocks.values()]


def _test_columns(test: str, rows: Sequence[tuple[float, ...]]) -> dict[str, Any]:
    return dict(zip((test, "approx F", "num Df", "den Df", "Pr(>F)"), np.array(rows).T, strict=True))


def multivariate_test(test: str, hypothesis: Floats, q: int, error: Floats, df: int) -> tuple[float, ...]:
    """The statistic for a hypothesis on `q` degrees of freedom, its F value, that F's two df, and the p-value."""
    if not q:
        return (nan,) * 5
    roots = eigh(hypothesis, error, eigvals_only=True)
    p = len(roots)
    least, most = min(p, q), max(p, q)
    below: float
    if test == "Pillai":
        statistic, above, below = (roots / (1 + roots)).sum(), p * q, least * (df - p + least)
        ratio = statistic / (least - statistic)
    elif test == "Wilks":
        power = sqrt((p * p * q * q - 4) / (p * p + q * q - 5)) if p * p + q * q > 5 else 1
        statistic, above, below = 1 / (1 + roots).prod(), p * q, (df - (p - q + 1) / 2) * power - (p * q - 2) / 2
        ratio = statistic ** (-1 / power) - 1
    elif test == "Hotelling-Lawley":
        statistic, above, below = roots.sum(), p * q, least * (df - p - 1) + 2
        ratio = statistic / least
    else:
        statistic, above, below = roots.max(), most, df - most + q
        ratio = statistic
    f = ratio * below / above
    return statistic, f, above, below, fdtrc(above, below, f)
