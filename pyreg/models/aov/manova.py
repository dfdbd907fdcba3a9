"""Several responses that present themselves as an analysis of variance: R's `manova`."""

from typing import Any, Self

import numpy as np

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError, DataError, UnsupportedError
from pyreg.design.frame import Frame
from pyreg.design.inputs import Inputs
from pyreg.fit.call import CallLine, record_call
from pyreg.fit.model import described
from pyreg.inference.anova.sequential import sequential_squares
from pyreg.language.terms import Formula
from pyreg.models.aov.fit import AovFit
from pyreg.models.lm.fit import LinearFit
from pyreg.models.lm.multivariate import ByResponse, MultiResponseFit
from pyreg.report.coefficients import anova_cells
from pyreg.report.fits import omitted_lines
from pyreg.report.layout import Cells
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, zap_small
from pyreg.report.tables import AnovaTable
from pyreg.values.kinds import Matrix


@checked
def manova(
    formula: str | Formula | MultiResponseFit,
    data: Any = None,
    *,
    contrasts: dict[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    na_action: Any = None,
) -> "ManovaFit":
    """Fit `cbind(y1, y2) ~ x` as `lm` does, or take such a fit. Its summary tests the terms in turn.

    >>> summary(manova("cbind(mpg, hp) ~ wt", data("mtcars")), test="Wilks")["Wilks"].round(3).tolist()
    [0.247, nan]
    """
    if not isinstance(formula, MultiResponseFit):
        return ManovaFit.called(manova, locals())
    if any(value is not None for value in (data, contrasts, subset, weights, na_action)):
        raise ArgumentError("manova() takes a fit as it is; update() it first, or give a formula")
    return ManovaFit(formula.frame, record_call("manova", {"formula": formula}))


class ManovaFit(MultiResponseFit):
    """The result of `manova`."""

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        response = frame.sample.response
        if not isinstance(response, Matrix) or response.values.shape[1] < 2:
            raise DataError("manova() needs several responses, as in cbind(y1, y2) ~ x; for one, use aov()")
        super().__init__(frame, call, single=AovFit)

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Self:
        return super(MultiResponseFit, cls).build(inputs, call)

    @checked
    def summary(self, test: str = "Pillai", intercept: bool = False) -> AnovaTable:
        """`test` is "Pillai", "Wilks", "Hotelling-Lawley" or "Roy"."""
        table = self.anova(test=test)
        return ManovaSummary(table if intercept else table.drop("(Intercept)", errors="ignore"))

    def parts(self) -> list[Part]:
        fits = list(self.fits.values())
        labels, df, _ = sequential_squares(fits[0])
        squares = np.array([[*sequential_squares(fit)[2], fit.deviance] for fit in fits])
        counts, shown = [*df.tolist(), self.df_residual], len(labels) + bool(self.df_residual)
        texts = np.reshape(format_numbers(zap_small(squares.ravel().tolist())), squares.shape)
        columns = [[*texts[:, j].tolist(), f"{counts[j]:.0f}"] for j in range(shown)]
        table = Cells([*self.fits, "Deg. of Freedom"], [*labels, "Residuals"][:shown], columns)
        errors = [f"Residual standard errors: {' '.join(map(format_number, self.sigma()))}"] * bool(self.df_residual)
        notes = fits[0].parts()[-1].split("\n")[1 + len(errors) :]
        return [f"Call:\n   {self.call}\n\nTerms:", table, "\n".join(["", *errors, *notes])]


class ManovaSummary(AnovaTable):
    """R's `summary.manova`; `stats` is the table itself."""

    @property
    def stats(self) -> Any:
        return self.copy()


@checked
def summary_aov(object: Any) -> Any:
    """The table of sums of squares of a fit from `lm` or `aov`; for several responses, one for each.

    >>> list(summary_aov(manova("cbind(mpg, hp) ~ wt", data("mtcars"))))
    ['mpg', 'hp']
    """
    if isinstance(object, MultiResponseFit):
        return _ResponseTables({name: summary_aov(fit) for name, fit in object.fits.items()})
    if not isinstance(object, LinearFit):
        raise UnsupportedError(f"summary_aov() takes a fit from lm(), aov() or manova(), not {described(object)}")
    return AovFit.summary(object)  # type: ignore[arg-type]


class _ResponseTables(ByResponse):
    def parts(self) -> list[Part]:
        parts: list[Part] = []
        for name, table in self.items():
            rows = [label.ljust(len("(Intercept)")) for label in table.index]
            parts += [f" Response {name} :", anova_cells(rows, table.to_dict("list")), ""]
        return parts + [line.strip(" ()") for line in omitted_lines(table.omitted)]
