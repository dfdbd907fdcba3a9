"""Influence measures gathered together, and the test for outliers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf, sqrt
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtri

from pyreg.base.arguments import checked
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, FitError
from pyreg.fit.estimates import Estimates, wald_quantile
from pyreg.fit.model import Model
from pyreg.fit.regression import HasInfluence
from pyreg.inference.influence.abbreviation import abbreviate
from pyreg.inference.influence.measures import Deletion, change_transform, dfbeta, hatvalues, measure_rows, rstudent
from pyreg.inference.requirements import need_influence
from pyreg.numerics.blocks import Block
from pyreg.rbase.naming import make_names
from pyreg.report.base import Report
from pyreg.report.fits import list_lines
from pyreg.report.layout import Cells, frame_lines, label_texts, matrix_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import UNDEFINED, format_number, format_numbers, round_all, signif
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import PrintedFrame, RowMatrix


class Influence(Report):
    """`hat`, `coefficients` (as `dfbeta`), `sigma` without each row, and `wt_res`, or `dev_res` and `pear_res`."""

    def __init__(self, fit: HasInfluence, do_coef: bool, residuals: dict[str, Callable[..., Floats]]) -> None:
        self._fields: dict[str, Callable[[], Any]] = {"hat": partial(hatvalues, fit)}
        if do_coef:
            self._fields["coefficients"] = partial(dfbeta, fit)
        self._fields["sigma"] = partial(measure_rows, fit, Deletion.sigma, excluded=fit.root_mean_deviance())
        self._fields |= {name: partial(measure_rows, fit, measure) for name, measure in residuals.items()}

    def __getattr__(self, name: str) -> Any:
        """A field is a pass over the rows, so it is made only when asked for."""
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"the influence measures have no field {name!r}")
        vars(self)[name] = value = self._fields[name]()
        return value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name.replace(".", "_"))

    def lines(self) -> list[str]:
        return list_lines({name.replace("_", "."): self[name] for name in self._fields})


@checked
def lm_influence(model: Model, do_coef: bool = True) -> Influence:
    """Leverages `hat`, changes in the `coefficients`, `sigma` without each row, and weighted residuals `wt_res`.

    >>> lm_influence(lm("mpg ~ wt", data("mtcars"))).sigma.idxmin()
    'Fiat 128'
    """
    return Influence(need_influence(model, "lm_influence"), do_coef, {"wt_res": Deletion.residuals})


@checked
def influence(model: Model, do_coef: bool = True) -> Influence:
    """As `lm_influence`, except that a glm has the residuals `dev_res` and `pear_res`.

    >>> influence(glm("am ~ wt", binomial, data("mtcars"))).pear_res.idxmin()
    'Toyota Corona'
    """
    fit = need_influence(model, "influence")
    if fit.family is None:
        return lm_influence(fit, do_coef)
    return Influence(fit, do_coef, {"dev_res": Deletion.residuals, "pear_res": Deletion.pearson})


class InfluenceMeasures(Report):
    """`infmat` has the measures, and `is_inf` says which of them pass R's cutoffs."""

    def __init__(self, fit: HasInfluence) -> None:
        fit.frame.inputs.need_memory()
        names = abbreviate(["1_" if name == "(Intercept)" else name for name in fit.parameter_names])
        columns = [*(f"dfb.{name}" for name in names), "dffit", "cov.r", "cook.d", "hat"]
        measure = partial(_all_measures, transform=change_transform(fit, scaled=True))
        self.call = fit.call
        self.infmat = measure_rows(fit, measure, columns, excluded=[0.0] * fit.rank + [np.nan, 1, np.nan, 0])
        values, rank = self.infmat.to_numpy(), fit.rank
        rows = np.count_nonzero(values[:, -1])
        if rows <= rank:
            raise FitError(f"only {rows} rows have any leverage, too few to judge {rank} coefficients")
        df = rows - rank
        cutoffs = [*[1] * rank, 3 * sqrt(rank / df), 3 * rank / df, fdtri(rank, df, 0.5), 3 * rank / rows]
        self._flags = (values > cutoffs) | (values < np.negative(cutoffs))
        self._flags[:, -3] = np.abs(1 - values[:, -3]) > cutoffs[-3]

    @property
    def is_inf(self) -> pd.DataFrame:
        return RowMatrix(self._flags, index=self.infmat.index, columns=self.infmat.columns, copy=True)

    def summary(self) -> "InfluentialRows":
        """The rows that pass any cutoff."""
        rows = self._flags.any(axis=1)
        table = InfluentialRows(self.infmat[rows])
        table.heading, table.marks = self._heading("Potentially influential observations"), self._flags[rows]
        return table

    def lines(self) -> list[str]:
        table = _with_undefined(self.infmat)
        table.columns = pd.Index(make_names(table.columns.tolist()))
        table["inf"] = np.where(self._flags.any(axis=1), "*", " ")
        return [*self._heading("Influence measures"), "", *frame_lines(table, 3)]

    def _heading(self, title: str) -> list[str]:
        call = " ".join(str(self.call).split("\n"))
        return [f"{title} of", f"\t {call} :"]


def _all_measures(deletion: Deletion, block: Block, hat: Floats, transform: Floats) -> Floats:
    others = [measure(block, hat) for measure in (deletion.dffits, deletion.covratio, deletion.cooks)]
    return np.vstack([deletion.changes(block, hat, transform, scaled=True).T, *others, hat]).T


def _with_undefined(infmat: pd.DataFrame) -> pd.DataFrame:
    """What is missing on a row that was fitted is R's NaN; on an excluded row, which has no leverage, it is NA."""
    values = infmat.to_numpy(copy=True)
    values[np.isnan(values) & (values[:, -1:] > 0)] = UNDEFINED
    return RowMatrix(values, index=infmat.index, columns=infmat.columns, copy=False)


class InfluentialRows(PrintedFrame):
    """The summary of `influence_measures`, which prints `_*` after each measure that passes its cutoff."""

    _metadata = ["heading", "marks"]  # noqa: RUF012
    heading: list[str]
    marks: Any

    def lines(self) -> list[str]:
        if self.shape != self.marks.shape:  # the user has changed the table
            return super().lines()
        if not len(self):
            return [*self.heading, "NONE", "numeric(0)"]
        texts = format_numbers(round_all(_with_undefined(self).to_numpy().T.ravel().tolist(), 2))
        cells = [text + ("_*" if mark else "") for text, mark in zip(texts, self.marks.T.ravel(), strict=True)]
        by_column = [cells[start : start + len(self)] for start in range(0, len(cells), len(self))]
        return [*self.heading, "", *matrix_lines(label_texts(self.index), self.columns, by_column, right=False)]


@checked
def influence_measures(model: Model) -> InfluenceMeasures:
    """`dfbetas`, `dffits`, `covratio`, Cook's distance and leverage in one table; `summary` keeps the notable rows.

    >>> summary(influence_measures(lm("dist ~ speed", data("cars")))).index.tolist()
    [1, 2, 23, 49, 50]
    """
    return InfluenceMeasures(need_influence(model, "influence_measures", 2))


@dataclass(repr=False)
class Outliers(Report):
    """The result of `outlierTest`. `bonf_p` is NaN above 1; `signif` is whether any row passed the `cutoff`."""

    _labels: pd.Index
    _values: Floats
    signif: bool
    cutoff: float

    @property
    def rstudent(self) -> pd.Series:
        return PrintedSeries(self._values[0], index=self._labels, copy=True)

    @property
    def p(self) -> pd.Series:
        return PrintedSeries(self._values[1], index=self._labels, copy=True)

    @property
    def bonf_p(self) -> pd.Series:
        return PrintedSeries(self._values[2], index=self._labels, copy=True)

    def parts(self) -> list[Part]:
        residuals, *p_values = self._values.tolist()
        columns = [residuals, *([signif(p, 5) for p in column] for column in p_values)]
        names = ["rstudent", "unadjusted p-value", "Bonferroni p"]
        table = Cells(label_texts(self._labels), names, list(map(format_numbers, columns)))
        none = f"No Studentized residuals with Bonferroni p < {format_number(self.cutoff)}"
        return [table] if self.signif else [none, "Largest |rstudent|:", table]


@checked
def outlierTest(
    model: Model, cutoff: float = 0.05, n_max: float = 10, order: bool = True, labels: Any = None
) -> Outliers:
    """The rows, up to `n_max`, whose studentised residuals have a Bonferroni p-value within `cutoff`; else the worst.

    They come largest first unless `order` is False. `labels` names the rows of `rstudent(model)`.

    >>> outlierTest(lm("Ozone ~ Wind + Temp", data("airquality")))
        rstudent unadjusted p-value Bonferroni p
    117 5.203032         8.9544e-07   0.00010387
    """
    fit = need_influence(model, "outlierTest", 2)
    for name, value in (("cutoff", cutoff), ("n_max", n_max)):
        if not isinstance(value, Real) or not value > 0:
            raise ArgumentError(f"{name}={value!r} should be a positive number")
    fit.frame.inputs.need_memory()
    studentised = rstudent(fit)
    index, values = studentised.index if labels is None else pd.Index(np.ravel(labels)), studentised.to_numpy()
    if len(index) != len(values):
        raise DataError(f"labels= has {len(index)} values, but there are {len(values)} residuals")
    sizes, df = np.abs(values), fit.df_residual - 1 if fit.family is None else inf
    count = np.count_nonzero(sizes >= 0)
    if not count:
        raise FitError("the model fits the data exactly, so it has no studentised residuals")
    rows = np.flatnonzero(sizes >= _critical_size(min(cutoff / count, 1), df))
    significant = bool(len(rows))
    if not significant:
        rows = np.array([np.nanargmax(sizes)])
    elif order:
        rows = rows[np.argsort(-sizes[rows], kind="stable")]
    rows = rows[: int(min(n_max, len(rows)))]
    p_values = Estimates([], values[rows], np.ones(len(rows)), df).tests()[1][:, 3]
    adjusted = np.where(count * p_values > 1, np.nan, count * p_values)
    return Outliers(index[rows], np.array([values[rows], p_values, adjusted]), significant, cutoff)


def _critical_size(chance: float, df: float) -> float:
    return wald_quantile(1 - chance, df) if chance < 1 else 0.0
