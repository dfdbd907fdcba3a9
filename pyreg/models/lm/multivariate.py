"""Linear models with several responses: one ordinary fit for each, and what their errors share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.design.frame import Frame
from pyreg.design.inputs import Inputs
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasParts
from pyreg.fit.estimates import Estimates, tidy_frame
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.language import syntax
from pyreg.language.deparse import deparse
from pyreg.language.terms import Formula
from pyreg.models.fit import Fit
from pyreg.models.lm.manova import multivariate_anova, residual_products
from pyreg.models.lm.marginal import MultivariateTests
from pyreg.report.base import Report
from pyreg.report.layout import Cells, matrix_lines, numeric_matrix_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import AnovaTable, RowMatrix
from pyreg.values.kinds import Matrix


class ByResponse(Report, Mapping[str, Any]):
    """A summary or a table for each response, found by its name, with or without R's "Response "."""

    def __init__(self, items: dict[str, Any]) -> None:
        self._items = items

    def __getitem__(self, name: str) -> Any:
        return self._items[name if name in self._items else str(name).removeprefix("Response ")]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    @property
    def coef(self) -> "ByResponse":
        return ByResponse({name: summary.coefficients for name, summary in self.items()})

    coefficients = coef

    def parts(self) -> list[Part]:
        parts: list[Part] = []
        for name, item in self.items():
            if isinstance(item, pd.DataFrame):
                shown = ["\n".join(numeric_matrix_lines(item.index, item.columns, item.to_numpy()))]
            else:
                shown = item.parts()
            parts += [f"Response {name} :", *shown, ""]
        return parts


class MultiResponseFit(Fit, HasParts):
    """The result of `lm` on `cbind(y1, y2) ~ x`. `fits` has each response's own fit, which takes every verb.

    `estimates` and `covariance` run through the responses in turn.
    """

    plumbing = "joint_tests"

    def __init__(
        self,
        frame: Frame,
        call: CallLine,
        single: type[HasSumsOfSquares],
        tol: float = 1e-7,
        x: bool = False,
        y: bool = False,
        singular_ok: bool = True,
    ) -> None:
        super().__init__(frame, call, single=single, tol=tol, singular_ok=singular_ok)
        frame.inputs.need_memory("lm() of several responses")
        response = frame.response
        assert isinstance(response, Matrix)
        self._headings = response.names
        self.fits: dict[str, Any] = {}
        for j, (name, node) in enumerate(_columns(frame, response)):
            shown = call.changed({"formula": Formula(syntax.Name(name), frame.inputs.formula.rhs)})
            key = f"{name}.{j + 1}" if name in self.fits else name
            self.fits[key] = single(
                _with_response(frame, node, response.values[:, j]), shown, tol=tol, singular_ok=singular_ok
            )
        first = self._first = next(iter(self.fits.values()))
        self.design, self.rank, self.df_residual = first.design, first.rank, first.df_residual
        self.wald_df = self.df_residual
        self.estimates = np.concatenate([fit.estimates for fit in self.fits.values()])
        prefixes = self._headings or [""] * len(self.fits)
        self.coefficient_names = [f"{prefix}:{name}" for prefix in prefixes for name in self.design.names]

    @classmethod
    def build(cls, inputs: Inputs, call: CallLine, **options: Any) -> Self:
        """An update may leave one response."""
        return options.pop("single").build(inputs, call, **options)

    @property
    def _labels(self) -> list[str]:
        return list(self._headings or self.fits)

    @property
    def coefficients(self) -> pd.DataFrame:
        columns = self.estimates.reshape(len(self.fits), -1).T
        return RowMatrix(columns, index=self.design.names, columns=self._labels, copy=True)

    @property
    def deviance(self) -> pd.Series:
        return PrintedSeries([fit.deviance for fit in self.fits.values()], index=self._labels)

    def sigma(self) -> pd.Series:
        return PrintedSeries([fit.sigma() for fit in self.fits.values()], index=self._labels)

    def covariance(self) -> Floats:
        return np.kron(residual_products(self) / (self.df_residual or np.nan), self._first.unscaled_covariance())

    def _side_by_side(self, columns: Sequence[pd.Series]) -> pd.DataFrame:
        values = np.array([column.to_numpy() for column in columns]).T
        return RowMatrix(values, index=columns[0].index, columns=self._labels, copy=False)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> pd.DataFrame:
        columns = [fit.residuals_of(type, pad) for fit in self.fits.values()]
        if columns[0].ndim > 1:
            raise self.lacks("partial residuals")
        return self._side_by_side(columns)

    def fitted_of(self, pad: bool = True) -> pd.DataFrame:
        return self._side_by_side([fit.fitted_of(pad) for fit in self.fits.values()])

    @checked
    def predict(self, newdata: Any = None, se_fit: bool = False, *, interval: str = "none") -> pd.DataFrame:
        """A column of predictions for each response. Errors and intervals come from one response's own fit."""
        if se_fit or interval != "none":
            raise self.lacks("standard errors or intervals for predictions")
        return self.frame.label(self.expected(), self._labels, pad=True) if newdata is None else self._on(newdata)

    def _on(self, newdata: Any) -> pd.DataFrame:
        source = self._first.source_on(newdata)
        return self._side_by_side([source.per_row(fit.predictor.mean) for fit in self.fits.values()])

    def expected(self, newdata: Any = None) -> Floats:
        return self._on(newdata).to_numpy(copy=True)

    def observed(self, newdata: Any = None) -> pd.Series:
        raise self.lacks("one response to score")

    @checked
    def summary(
        self, correlation: bool = False, *, digits: int | None = None, signif_stars: bool | None = None
    ) -> ByResponse:
        """Each response's summary."""
        options: dict[str, Any] = {"digits": digits, "signif_stars": signif_stars}
        return ByResponse({name: fit.summary(correlation, **options) for name, fit in self.fits.items()})

    def anova(self, *others: Any, test: Any = None) -> AnovaTable:
        """`test` is "Pillai" (the default), "Wilks", "Hotelling-Lawley" or "Roy"."""
        return multivariate_anova([self, *others], test)

    def joint_tests(self, kind: str, hypotheses: Mapping[str, Any], test: str | None) -> MultivariateTests:
        return MultivariateTests(self, kind, hypotheses, test)

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """One row for each response and coefficient."""
        errors = np.concatenate([fit.standard_errors(fit.dispersion) for fit in self.fits.values()])
        estimates = Estimates(self.design.names * len(self.fits), self.estimates, errors, self.df_residual)
        responses = [name for name in self.fits for _ in self.design.names]
        return tidy_frame({"response": responses} | estimates.wald_columns(conf_int, conf_level))

    def parts(self) -> list[Part]:
        heading, count = f"\nCall:\n{self.call}\n", len(self.design.names)
        if not count:
            return [heading, "No coefficients", ""]
        texts = format_numbers(self.estimates.tolist(), shown_digits(3))
        columns = [texts[start : start + count] for start in range(0, len(texts), count)]
        names = self._headings or [f"[,{j + 1}]" for j in range(len(columns))]
        return [heading, "Coefficients:", _CoefficientColumns(self.design.names, names, columns), ""]


class _CoefficientColumns(Cells):
    def lines(self) -> list[str]:
        return matrix_lines(self.row_names, self.column_names, self.columns, right=False, gap=2)


def _columns(frame: Frame, response: Matrix) -> list[tuple[str, syntax.Node]]:
    """The name that R's summary gives each column of the response, and an expression for that column."""
    whole, count = frame.terms.variables[str(frame.terms.response)], response.values.shape[1]
    if isinstance(whole, syntax.Call) and whole.function == "cbind" and len(whole.args) == count:
        nodes, names = list(whole.args), response.names or list(map(deparse, whole.args))
    else:
        nodes = [syntax.call("[", whole, syntax.EMPTY, syntax.Constant(j + 1.0)) for j in range(count)]
        names = response.names or [""] * count
    return [(name or f"Y{j + 1}", node) for j, (name, node) in enumerate(zip(names, nodes, strict=True))]


def _with_response(frame: Frame, node: syntax.Node, column: Floats) -> Frame:
    terms, label = frame.terms, deparse(node)
    formula = Formula(node, terms.written.rhs)
    variables = {label: node} | {name: part for name, part in terms.variables.items() if name != terms.response}
    values = {name: value for name, value in frame.values.items() if name != terms.response}
    # The other responses stay required, so that a refit drops the same incomplete rows.
    required = (*frame.inputs.required, terms.variables[str(terms.response)])
    return replace(
        frame,
        inputs=replace(frame.inputs, formula=formula, required=required),
        terms=replace(terms, response=label, variables=variables, written=formula),
        values={label: np.ascontiguousarray(column)} | values,
    )
