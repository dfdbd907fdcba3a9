"""Least trimmed squares, least quantile of squares and S estimation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_flag, check_positive, checked, match_option, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.design.frame import Frame
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine
from pyreg.fit.linear import factorise, linear_source, numeric_response, predictions
from pyreg.fit.model import FormulaModel
from pyreg.fit.resistant import S_CONSTANT, resistant_fit
from pyreg.fit.rules import Linear, Rule
from pyreg.language.terms import Formula
from pyreg.report.arrays import RVector
from pyreg.report.fits import coefficient_vector
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits


@checked
def lqs(
    formula: str | Formula,
    data: Any = None,
    *,
    method: str = "lts",
    quantile: int | None = None,
    nsamp: int | str = "best",
    psamp: int | None = None,
    adjust: bool = True,
    k0: float = S_CONSTANT,
    subset: Any = None,
    na_action: Any = None,
    contrasts: dict[str, Any] | None = None,
) -> "ResistantFit":
    """Fit the good half of the rows, however wild the rest. `method` is "lts", "lqs", "lms" or "S".

    "lts" minimises the sum of the `quantile` least squared residuals, "lqs" the largest of them, and "lms" their
    median. Subsets of `psamp` rows are tried: all if there are under 5,000 or `nsamp="exact"`, and otherwise up to
    3,000, or `nsamp`, that follow `set_seed` as R's do. `adjust` finds the best intercept for each.
    The coefficients of "S" are the refined ones, which give its residuals.

    >>> coef(lqs("dist ~ speed", data("cars"))).round(2).tolist()
    [-12.69, 3.17]
    """
    return ResistantFit.called(lqs, locals())


def ltsreg(formula: str | Formula, data: Any = None, **options: Any) -> "ResistantFit":
    """Least trimmed squares: `lqs` with `method="lts"`.

    >>> len(ltsreg("dist ~ speed", data("cars")).bestone)
    2
    """
    return _by("lts", formula, data, options)


def lmsreg(formula: str | Formula, data: Any = None, **options: Any) -> "ResistantFit":
    """Least median of squares: `lqs` with `method="lms"`.

    >>> len(lmsreg("dist ~ speed", data("cars")).scale)
    2
    """
    return _by("lms", formula, data, options)


def _by(method: str, formula: str | Formula, data: Any, options: dict[str, Any]) -> "ResistantFit":
    if "method" in options:
        raise ArgumentError(f"{method}reg() has its own method; use lqs(method=)")
    return lqs(formula, data, method=method, **options)


class ResistantFit(FormulaModel):
    """The result of `lqs`, with `crit`, `scale`, `sing` and `bestone`, the best subset's positions from 1."""

    plumbing = "stored_rule"

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        super().__init__(frame, call, **options)
        names, x = self.design.names, matrix_of(frame, self.design)
        y = numeric_response(frame) - (0 if frame.offset is None else frame.offset)
        if not 0 < len(names) < len(y) - 1:
            raise DataError(f"lqs needs coefficients, and 2 more rows than those, but has {len(y)} for {len(names)}")
        if len(aliased := factorise(linear_source(frame, self.design), 1e-7)[1].aliased):
            raise DataError(f"earlier columns determine {quoted(names[j] for j in aliased)}; leave that out")
        adjust = check_flag("adjust", options["adjust"]) and self.design.intercept
        found = resistant_fit(x, y, adjust=adjust, **_search_options(options, *x.shape))
        self.estimates, self.crit = found.coefficients, found.crit
        self.scale, self.bestone = np.array(found.scale).view(RVector), (found.best + 1).view(RVector)
        self.sing = f"{found.singular} singular samples of size {len(found.best)} out of {found.tried}"

    @property
    def coefficients(self) -> pd.Series:
        return PrintedSeries(self.estimates, index=self.design.names, copy=True)

    coef = coefficients

    def expected(self, newdata: Any = None) -> Floats:
        return predictions(self.frame_on(newdata), self.design, self.estimates)

    def stored_rule(self) -> Rule:
        return Rule({"eta": Linear(self.design, self.estimates)})

    def parts(self) -> Sequence[Part]:
        digits = shown_digits(3)
        return [
            f"Call:\n{str(self.call).replace('lqs(', 'lqs.formula(', 1)}\n\nCoefficients:",
            coefficient_vector(self.design.names, self.estimates.tolist(), digits),
            f"\nScale estimates {' '.join(format_numbers(self.scale.tolist(), digits))} \n",
        ]


def _search_options(options: dict[str, Any], n: int, p: int) -> dict[str, Any]:
    method = match_option("method", options["method"], ("lts", "lqs", "lms", "S"))
    quantile, nsamp, psamp, k0 = (options[name] for name in ("quantile", "nsamp", "psamp", "k0"))
    if quantile is not None and method in ("lms", "S"):
        raise ArgumentError('quantile= goes with method="lts" or "lqs"')
    if check_positive("k0", k0) != S_CONSTANT and method != "S":
        raise ArgumentError('k0= goes with method="S"')
    if quantile is None:
        quantile = {"lts": n // 2 + (p + 1) // 2, "lqs": (n + p + 1) // 2}.get(method, (n + 1) // 2)
    if method != "S" and not p < quantile < n:
        raise DataError(f"the quantile, {quantile}, should be above the {p} coefficients and below the {n} rows")
    if psamp is not None and check_count("psamp", psamp, p) > n:
        raise ArgumentError(f"psamp={psamp} is more than the {n} rows")
    is_word = isinstance(nsamp, str)
    nsamp = match_option("nsamp", nsamp, ("best", "exact", "sample")) if is_word else check_count("nsamp", nsamp)
    return {"method": method.replace("lms", "lqs"), "quantile": quantile, "nsamp": nsamp, "psamp": psamp, "k0": k0}
