"""Predictions of a linear predictor, with standard errors, intervals and each term's share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pyreg.base.arguments import did_you_mean, quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ExtrapolationWarning, warn
from pyreg.design.sources import FrameSource
from pyreg.fit.predictors import Spread, with_spread
from pyreg.fit.regression import HasInfluence, shares_of_terms
from pyreg.numerics.blocks import Block
from pyreg.numerics.least_squares import upper_triangle
from pyreg.numerics.links import Link
from pyreg.report.base import Report
from pyreg.report.fits import list_lines, named_numbers
from pyreg.report.tables import RowMatrix


class TermShares(RowMatrix):
    """The matrix of `predict(type="terms")`, which prints `attrs["constant"]` below it."""

    def lines(self) -> list[str]:
        return super().lines() + _constant_lines(self.attrs.get("constant"))


def _constant_lines(constant: float | None) -> list[str]:
    return [] if constant is None else ['attr(,"constant")', named_numbers(None, [constant])]


@dataclass(repr=False)
class Prediction(Report):
    """What `predict` returns with `se_fit=True`. For `type="terms"`, `constant` is what the terms are added to."""

    fit: Any
    se_fit: Any = None
    df: float | None = None
    residual_scale: float | None = None
    constant: float | None = None
    # R's arithmetic loses the labels of the standard errors in some cases, and then prints them bare.
    prints_bare_errors: bool = False

    def lines(self) -> list[str]:
        lines = list_lines({"fit": self.fit})
        lines[-1:-1] = _constant_lines(self.constant)
        rest = {"se.fit": self.se_fit, "df": self.df, "residual.scale": self.residual_scale}
        if self.prints_bare_errors:
            lines += ["$se.fit", named_numbers(None, rest.pop("se.fit").tolist()), ""]
        return lines + list_lines({name: item for name, item in rest.items() if item is not None})

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str) or not hasattr(self, name.replace(".", "_")):
            raise ArgumentError(f"with se_fit=True, predict gives .fit and .se_fit, and has no part {name!r}")
        return getattr(self, name.replace(".", "_"))


def predict_rows(fit: HasInfluence, source: FrameSource, link: Link | None, spread: Spread | None, se_fit: bool) -> Any:
    """Predictions for the rows of `source`, through the inverse of `link` if one is given."""
    if source is not fit.source and fit.rank < source.width:
        _warn_if_not_estimable(fit, source)
    pad = source.frame is fit.frame
    if spread is None:
        with np.errstate(all="ignore"):
            return source.per_row(fit.predictor.eta if link is None else fit.predictor.mean, pad=pad)
    columns = ["fit", "se.fit"] if spread.quantile is None else ["fit", "lwr", "upr", "se.fit"][: 3 + se_fit]
    function = partial(with_spread, fit.predictor, fit.prediction_solution(), link, spread, len(columns))
    table = source.per_row(function, columns, pad)
    if not se_fit:
        return table
    values = table["fit"].rename(None) if spread.quantile is None else table[columns[:3]]
    errors, scale = table["se.fit"].rename(None), float(np.sqrt(spread.dispersion))
    return Prediction(values, errors, residual_scale=scale, prints_bare_errors=_loses_labels(fit, source, link))


def _loses_labels(fit: HasInfluence, source: FrameSource, link: Link | None) -> bool:
    if source.frame.partitioned or (link is not None and link.name != "identity"):
        return False
    if source.frame is fit.frame:
        return fit.family is None and fit.source.outcome.weights is None
    return source.rows == 1 or fit.rank == 1


def _warn_if_not_estimable(fit: HasInfluence, source: FrameSource) -> None:
    solution = fit.solution
    directions, sizes = solution.null_directions(), np.linalg.norm(solution.triangle, axis=0)
    typical = np.abs(directions[solution.kept]).T @ (sizes / np.sqrt(fit.source.rows))
    doubtful = source.total(partial(_count_doubtful, directions, 1e-6 * typical + 1e-12))
    if doubtful:
        warn(
            f"prediction from a rank-deficient fit: {doubtful} of the new rows break the relation that made some "
            "coefficients NA, so their predictions depend on which columns were dropped",
            ExtrapolationWarning,
        )


def _count_doubtful(directions: Floats, limits: Floats, block: Block) -> int:
    return int((np.abs(block.times(directions)) > limits).any(axis=1).sum())


def term_contributions(
    fit: HasInfluence, source: FrameSource, terms: str | Sequence[str] | None, dispersion: float | None = None
) -> Prediction:
    """Each term's share of the linear predictor, about its mean on the fitted rows if there is an intercept."""
    labels: Any = None if terms is None else np.atleast_1d(terms).tolist()
    for label in labels or ():
        if not isinstance(label, str):
            raise ArgumentError(f"terms= takes the terms' names, which are {quoted(fit.terms.labels)}")
        if label not in fit.terms.labels:
            raise ArgumentError(f"{label!r} is not a term of the model{did_you_mean(label, fit.terms.labels)}")
    spans, predictor = fit.term_columns(labels), fit.predictor
    by_term, means = fit.term_shares(labels)
    pad = source.frame is fit.frame
    shares = Prediction(source.per_row(partial(shares_of_terms, by_term, means), spans, pad))
    shares.constant = float(means @ predictor.coefficients + predictor.centre)
    if not source.frame.partitioned:
        shares.fit = TermShares(shares.fit)
        shares.fit.attrs["constant"] = shares.constant
    if dispersion is not None:
        root = fit.prediction_solution().whitener() * np.sqrt(dispersion)
        roots = [(span, upper_triangle(root[span].T).T if fit.rank else root[span]) for span in spans.values()]
        shares.se_fit = source.densified().per_row(partial(_term_errors, roots, means), spans, pad)
        shares.df = fit.df_residual if fit.family is None else None
        shares.residual_scale = float(np.sqrt(dispersion))
    return shares


def _term_errors(roots: list[tuple[range, Floats]], means: Floats, block: Block) -> Floats:
    centred, errors = block.matrix() - means, np.empty((block.rows, len(roots)))
    for j, (span, root) in enumerate(roots):
        part = centred[:, span.start : span.stop] @ root
        errors[:, j] = np.sqrt(np.einsum("ij,ij->i", part, part))
    return errors
