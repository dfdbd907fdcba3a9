"""The psych package's matrices of correlations, each on the rows that its pair has."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pyreg.base.arguments import check_count, checked, match_option
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import DataError
from pyreg.distributions.adjust import METHODS, adjusted
from pyreg.inference.influence.abbreviation import abbreviate
from pyreg.plots.inputs import frame_variables
from pyreg.rbase.matrices.statistics import cor
from pyreg.report.base import Report
from pyreg.report.layout import matrix_lines
from pyreg.report.numbers import format_numbers, round_all
from pyreg.report.tables import RMatrix

_USES = {"pairwise": "pairwise.complete.obs", "complete": "complete.obs"}


class CorrelationTests(Report):
    """The correlations `r`, their rows `n`, `t` values and `se`; `p` is adjusted above the diagonal and raw below."""

    def __init__(self, r: pd.DataFrame, counts: Any, adjust: str, call: str) -> None:
        self.r, self.adjust, self._call = r, adjust, call
        self.n = int(counts.flat[0]) if not np.ptp(counts) else RMatrix(counts, *r.axes)
        with np.errstate(all="ignore"):
            self.se = np.sqrt((1 - r**2) / (counts - 2))
            self.t = r / self.se
        p, above = 2 * special.stdtr(counts - 2, -np.abs(self.t.to_numpy())), np.triu_indices(len(r), 1)
        p[above] = adjusted(p[above], adjust)
        self.p = RMatrix(p, *r.axes)

    def lines(self) -> list[str]:
        return [
            f"Call:{self._call}",
            "Correlation matrix ",
            *self.r.round(2).lines(),
            "Sample Size ",
            *([f"[1] {self.n}"] if isinstance(self.n, int) else self.n.lines()),
            "Probability values (Entries above the diagonal are adjusted for multiple tests.) ",
            *self.p.round(2).lines(),
            "",
            " To see confidence intervals of the correlations, print with the short=FALSE option",
        ]


@checked
def corr_test(x: Any, *, use: str = "pairwise", method: str = "pearson", adjust: str = "holm") -> CorrelationTests:
    """The correlations of a frame's columns, with their t tests. `use` is "pairwise" or "complete".

    >>> corr_test(data("mtcars")[["mpg", "qsec"]]).p.round(4).loc["qsec", "mpg"].item()
    0.0171
    """
    r, counts = _correlations(x, use, method)
    options = (("use", use, "pairwise"), ("method", method, "pearson"), ("adjust", adjust, "holm"))
    call = f"corr.test(x = {argument_texts('corr_test', {'x': x})['x']}"
    call += "".join(f', {name} = "{value}"' for name, value, default in options if value != default) + ")"
    return CorrelationTests(r, counts, match_option("adjust", adjust, METHODS), call)


class _LowerTriangle(RMatrix):
    _metadata = ["digits"]  # noqa: RUF012
    digits = 2

    def lines(self) -> list[str]:
        size = len(self)
        texts = format_numbers(round_all(self.to_numpy().ravel().tolist(), self.digits), nsmall=self.digits)
        columns = [[texts[i * size + j] * (i >= j) for i in range(size)] for j in range(size)]
        return matrix_lines(self.index, abbreviate(list(self.columns), 5), columns, right=False)


@checked
def lowerCor(x: Any, digits: int = 2, use: str = "pairwise", method: str = "pearson") -> pd.DataFrame:
    """The matrix of correlations, which prints its lower triangle to `digits` decimals.

    >>> lowerCor(data("mtcars")[["mpg", "wt"]])
        mpg   wt
    mpg  1.00
    wt  -0.87  1.00
    """
    table = _LowerTriangle(_correlations(x, use, method)[0])
    table.digits = check_count("digits", digits)
    return table


def _correlations(x: Any, use: str, method: str) -> tuple[pd.DataFrame, Any]:
    use, columns = _USES[match_option("use", str(use).partition(".")[0], list(_USES))], frame_variables(x)
    if len(columns) < 2:
        raise DataError("x should have at least 2 columns")
    table = pd.DataFrame({each.label + "*" * (each.levels is not None): each.values for each in columns})
    known = (table.dropna() if use == "complete.obs" else table).notna().to_numpy(float)
    r = np.array(cor(table, use=use, method=method))
    np.fill_diagonal(r, r.diagonal().round())
    return RMatrix(r, table.columns, table.columns), (known.T @ known).astype(int)
