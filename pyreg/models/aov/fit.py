"""Linear models that present themselves as an analysis of variance: R's `aov`."""

from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.fit.call import record_call
from pyreg.fit.estimates import one_row
from pyreg.inference.anova.sequential import sequential_squares, variance_table
from pyreg.inference.broom.terms import tidy_anova
from pyreg.language.syntax import Call, walk
from pyreg.language.terms import read_formula
from pyreg.models.aov.splits import split_table
from pyreg.models.aov.strata import StrataFit
from pyreg.models.aov.tables import AovSummary, omitted_note, terms_cells
from pyreg.models.lm.fit import LinearFit
from pyreg.models.lm.summary import LinearSummary
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number
from pyreg.report.settings import check_digits

_BALANCED_WITHIN = 1.5e-8


@checked
def aov(
    formula: Any,
    data: Any = None,
    *,
    contrasts: dict[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    na_action: Any = None,
    offset: Any = None,
) -> "AovFit":
    """Fit as `lm` does, or take a fit from `lm`. Its summary is the table of sums of squares; see also `TukeyHSD`.

    >>> summary(aov("weight ~ group", data("PlantGrowth")))["F value"].round(3).tolist()
    [4.846, nan]
    """
    arguments = {"contrasts": contrasts, "subset": subset, "weights": weights, "na_action": na_action, "offset": offset}
    if isinstance(formula, LinearFit):
        if any(value is not None for value in arguments.values()):
            raise ArgumentError("aov() takes a fit as it is; update() it first, or give a formula")
        call = record_call("aov", {"formula": formula, "data": data, **arguments})
        inputs = formula.frame.inputs
        return AovFit.build(inputs if data is None else inputs.changed(data=data), call)
    if any(isinstance(node, Call) and node.function == "Error" for node in walk(read_formula(formula).rhs)):
        return StrataFit.called(aov, locals())  # type: ignore[return-value]
    return AovFit.called(aov, locals())


@checked
def summary_lm(object: Any, correlation: bool = False) -> LinearSummary:
    """The summary of coefficients, for a fit from `aov` as for one from `lm`.

    >>> round(summary_lm(aov("weight ~ group", data("PlantGrowth"))).r_squared, 4)
    0.2641
    """
    if not isinstance(object, LinearFit):
        raise UnsupportedError(f"summary_lm() takes a fit from lm() or aov(), not a {type_name(object)}")
    return LinearFit.summary(object, correlation)


def need_aov(fit: Any, function: str) -> "AovFit":
    if not isinstance(fit, AovFit):
        raise UnsupportedError(f"{function}() takes a fit from aov(); for one from lm(), write {function}(aov(fit))")
    return fit


class AovFit(LinearFit):
    """The result of `aov`.

    >>> isinstance(aov("weight ~ group", data("PlantGrowth")), AovFit)
    True
    """

    cluster_type = "HC0"

    def tidy(self) -> pd.DataFrame:
        """A row for each term, with broom's columns."""
        return tidy_anova(self.summary())

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        last = {"deviance": self.deviance, "nobs": self.nobs(), "r.squared": self.r_squared()[0]}
        return one_row(self.likelihood_measures() | last)

    @property
    def coef(self) -> Any:
        """As in R, without the aliased."""
        return self.coefficients.dropna()

    @checked
    def summary(self, *, split: Any = None, expand_split: bool = True, digits: int | None = None) -> "AovSummary":
        """The sequential table of sums of squares.

        `split={"dose": {"linear": 1, "rest": [2, 3]}}` adds rows for a term's contrasts, and with `expand_split` for
        their parts of its interactions.
        """
        table = variance_table(self)
        if split is not None:
            table = split_table(self, table, split, expand_split)
        summary = AovSummary(table if self.df_residual else table.iloc[:-1, :3])
        summary.digits, summary.omitted = check_digits(digits), self.frame.omitted
        return summary

    def parts(self) -> list[Part]:
        labels, df, squares = sequential_squares(self)
        if self.df_residual:
            labels, df, squares = (
                [*labels, "Residuals"],
                np.append(df, self.df_residual),
                np.append(squares, self.deviance),
            )
        notes = [f"Residual standard error: {format_number(self.sigma())}"] if self.df_residual else []
        if self.rank > self.design.intercept:
            if aliased := len(self.estimates) - self.rank:
                notes.append(f"{aliased} out of {len(self.estimates)} effects not estimable")
            notes.append(f"Estimated effects {'are balanced' if self._is_balanced() else 'may be unbalanced'}")
        table = terms_cells(labels, df, squares)
        return [f"Call:\n   {self.call}\n\nTerms:", table, "\n".join(["", *notes, *omitted_note(self.frame.omitted)])]

    def _is_balanced(self) -> bool:
        """Whether the unshifted columns are orthogonal."""
        triangle = self.solution.triangle
        sizes = np.abs(triangle + triangle[:, :1] * self.source.shift[self.solution.kept])
        return bool(np.triu(sizes, 1).sum() <= _BALANCED_WITHIN * sizes.trace())
