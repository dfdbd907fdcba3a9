"""R's `fit$qr` and `fit$effects`. The fit does not need them, so they are computed on request."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats, Integers
from pyreg.design.sources import matrix_of
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.report.base import Report
from pyreg.report.fits import named_numbers
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix


@dataclass(repr=False, eq=False)
class Householder(Report):
    """LINPACK's compact form: R on and above the diagonal of `qr`, and the reflections below it and in `qraux`."""

    qr: RMatrix
    qraux: Floats
    pivot: Integers
    tol: float
    rank: int

    def parts(self) -> list[Part]:
        parts: list[Part] = ["$qr", self.qr.cells(), ""]
        for name in ("qraux", "pivot", "tol", "rank"):
            parts += [f"${name}", named_numbers(None, np.ravel(getattr(self, name)).tolist()), ""]
        return parts


def decompose(fit: HasSumsOfSquares) -> tuple[Householder, pd.Series]:
    """The decomposition, with aliased columns last and without the rows of no weight, and the effects."""
    from scipy.linalg import qr

    fit.frame.inputs.need_memory("the QR decomposition")
    y, roots, missing = fit.observed(), np.sqrt(fit.weights_or_ones()), np.isnan(fit.estimates)
    order, used = np.argsort(missing, kind="stable"), roots > 0
    response = y.to_numpy() - (0 if fit.offset is None else fit.offset.to_numpy())
    x = (matrix_of(fit.frame, fit.design)[:, order] * roots[:, None])[used]
    effects, names = (response * roots)[used], [fit.coefficient_names[j] for j in order]
    (packed, sizes), _ = qr(x, mode="raw")
    for j, size in enumerate(sizes):
        if j < fit.rank:
            direction = np.append(1, packed[j + 1 :, j])
            effects[j:] -= size * (direction @ effects[j:]) * direction
        packed[j + 1 :, j] *= size
    table = RMatrix(packed, index=y.index[used], columns=names)
    labels = names[: fit.rank] + [""] * (len(effects) - fit.rank)
    return Householder(table, sizes, order + 1, fit.options["tol"], fit.rank), PrintedSeries(effects, index=labels)
