"""Type II and type III multivariate tests, as in car."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats
from pyreg.fit.capabilities import HasParts
from pyreg.fit.model import Model, need
from pyreg.inference.anova.marginal import Anova
from pyreg.models.lm.manova import TESTS, check_full_rank, multivariate_test, residual_products
from pyreg.report.base import Report
from pyreg.report.coefficients import anova_cells
from pyreg.report.markup import Part
from pyreg.report.tables import AnovaTable, RMatrix

_COLUMNS = ("Df", "test stat", "approx F", "num Df", "den Df", "Pr(>F)")


@checked
def Manova(mod: Model, type: int | str = "II", test_statistic: str | None = None, *, test: str | None = None) -> Any:
    """`Anova` of several responses. `test_statistic` is "Pillai", "Wilks", "Hotelling-Lawley" or "Roy".

    >>> Manova(lm("cbind(mpg, hp) ~ wt + qsec", data("mtcars"))).table["approx F"].round(1).tolist()
    [61.5, 26.9]
    """
    return Anova(need(mod, HasParts, "Manova"), type, test_statistic, test=test)


class MultivariateTests(Report):
    """Its `table`, and the sums of squares and products `SSP` of each term and `SSPE`. `summary` has all four tests."""

    def __init__(self, fit: HasParts, kind: str, hypotheses: Mapping[str, Any], test: str | None) -> None:
        self._fit, self.type, self.test = fit, kind, match_option("test_statistic", test or TESTS[0], TESTS)
        check_full_rank(fit)
        names, estimates = list(fit.fits), fit.estimates.reshape(len(fit.fits), -1).T
        unscaled = fit[names[0]].unscaled_covariance()

        def products(columns: Sequence[int]) -> Floats:
            at = np.array(columns, dtype=int)
            return estimates[at].T @ np.linalg.solve(unscaled[np.ix_(at, at)], estimates[at])

        self.df = {term: len(each.columns) for term, each in hypotheses.items()}
        self.SSPE = RMatrix(residual_products(fit), index=names, columns=names)
        self.SSP = {
            term: RMatrix(products(each.both) - products(each.ignored), index=names, columns=names)
            for term, each in hypotheses.items()
        }

    def _columns(self, pairs: Sequence[tuple[str, str]]) -> dict[str, Any]:
        errors, df = self.SSPE.to_numpy(), self._fit.df_residual
        rows = [
            (self.df[term], *multivariate_test(test, self.SSP[term].to_numpy(), self.df[term], errors, df))
            for term, test in pairs
        ]
        return dict(zip(_COLUMNS, np.array(rows).T.tolist(), strict=True))

    @property
    def table(self) -> pd.DataFrame:
        heading = f"\nType {self.type} MANOVA Tests: {self.test} test statistic"
        return AnovaTable.of(self._columns([(term, self.test) for term in self.df]), self.df, [heading])

    def parts(self) -> Sequence[Part]:
        return AnovaTable.parts(self.table)

    def summary(self) -> Report:
        parts: list[Part] = [f"\nType {self.type} MANOVA Tests:\n\nSum of squares and products for error:"]
        parts.append(self.SSPE.cells())
        for term, products in self.SSP.items():
            parts += [f"\n{'-' * 42}\n \nTerm: {term} \n\nSum of squares and products for the hypothesis:"]
            tests = anova_cells(TESTS, self._columns([(term, test) for test in TESTS]), 7)
            parts += [products.cells(), f"\nMultivariate Tests: {term}", tests]
        return _AllTests(parts)


class _AllTests(Report):
    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts

    def parts(self) -> Sequence[Part]:
        return self._parts
