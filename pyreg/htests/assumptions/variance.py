"""Tests of constant variance: Breusch and Pagan's in two forms, and Levene's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.call_site import argument_texts
from pyreg.base.errors import ArgumentError, DataError, FitError
from pyreg.base.labels import same_order
from pyreg.design.frame import Frame, build_frame
from pyreg.design.inputs import gather
from pyreg.fit.estimates import one_row
from pyreg.fit.model import FormulaModel, need
from pyreg.fit.regression import HasSumsOfSquares
from pyreg.fit.variables import one_sided
from pyreg.htests.assumptions.auxiliary import (
    LeastSquares,
    as_least_squares,
    is_formula,
    model_text,
    other_columns,
    refuse_perfect_fit,
    refuse_unused_data,
    tested_fit,
    with_added_columns,
)
from pyreg.htests.samples.groups import cell_codes
from pyreg.htests.samples.inputs import check_same_length, dot, observed, sample
from pyreg.inference.requirements import with_residual_df
from pyreg.rbase.vectors.helpers import mean, median
from pyreg.report.base import Report
from pyreg.report.htest import HTest
from pyreg.report.numbers import format_number, format_pvalues
from pyreg.report.settings import shown_digits
from pyreg.report.tables import AnovaTable
from pyreg.values.convert import as_factor, as_numbers, length, to_value
from pyreg.values.kinds import Matrix, Value

_CENTRES: dict[str, Callable[..., Any]] = {"median": median, "mean": mean}


@checked
def bptest(
    formula: Any, varformula: Any = None, studentize: bool = True, data: Any = None, weights: Any = None
) -> HTest:
    """The Breusch-Pagan test of whether a fit's (or formula's) columns, or those of `varformula`, explain its variance.

    `studentize` gives Koenker's form, which does not rely on normal errors. A weighted fit is tested for
    the unequal variance that its weights leave.

    >>> round(bptest(lm("dist ~ speed", data("cars"))).p_value, 4)
    0.073
    """
    if varformula is not None and not is_formula(varformula):
        raise ArgumentError('varformula= should be a formula such as "~ x"; give the data as data=')
    refuse_unused_data(formula, data, varformula)
    fit = tested_fit(formula, "bptest", data, weights=weights)
    model = as_least_squares(fit, "bptest")
    refuse_perfect_fit(model, "bptest")
    own_data = None if is_formula(formula) else data
    columns = fit.source if varformula is None else other_columns(fit, varformula, "varformula", own_data)
    rows, counted = fit.nobs(), model.counted
    excess = model.pearson_residuals() ** 2 / (model.solution.rss / rows) - 1
    auxiliary = LeastSquares.of(columns, excess, None if model.weights is None else np.sign(model.weights))
    df, fitted, excess = auxiliary.solution.rank - 1, auxiliary.fitted()[counted], excess[counted]
    if df < 1:
        raise FitError('bptest() needs an intercept and a variable that the variance may depend on, as in "~ x"')
    explained = dot(fitted, fitted)
    with np.errstate(invalid="ignore"):
        statistic = np.divide(rows * explained, dot(excess, excess)) if studentize else explained / 2
    return HTest(
        method=f"{'studentized ' * bool(studentize)}Breusch-Pagan test",
        data_name=model_text(formula, "bptest"),
        statistic={"BP": statistic},
        parameter={"df": df},
        p_value=chdtrc(df, statistic),
    )


@dataclass(repr=False)
class ScoreTest(Report):
    """The result of `ncvTest`."""

    formula: str
    ChiSquare: float
    Df: int
    p: float

    def lines(self) -> list[str]:
        [p] = format_pvalues([self.p], max(1, shown_digits() - 2))
        result = f"Chisquare = {format_number(self.ChiSquare)}, Df = {self.Df}, p = {p}"
        return ["Non-constant Variance Score Test ", f"Variance formula: {self.formula} ", result]


@checked
def ncvTest(model: Any, var_formula: Any = None, data: Any = None) -> ScoreTest:
    """The score test of whether an lm's error variance changes with its fitted values, or with `var_formula`.

    That formula's variables are in `data`, or else in the fit's.

    >>> ncvTest(lm("dist ~ speed", data("cars"))).lines()[-1]
    'Chisquare = 4.650233, Df = 1, p = 0.031049'
    """
    fit = with_residual_df(need(model, HasSumsOfSquares, "ncvTest"), "ncvTest", 1)
    refuse_perfect_fit(fit, "ncvTest")
    if data is not None and var_formula is None:
        raise ArgumentError('data= is where var_formula= looks; give one, as in "~ x"')
    source = fit.source
    excess = source.collect(fit.predictor.pearson_residuals) ** 2 / (fit.deviance / fit.nobs()) - 1
    counted = np.sign(source.outcome.weights) if fit.nobs() < source.rows else None  # type: ignore[arg-type]
    if var_formula is None:
        text, fitted = "~ fitted.values", source.collect(fit.predictor.eta)
        level = fitted - fitted.mean() if np.ptp(fitted) > 1e-12 * np.abs(fitted).max() else 0 * fitted
        solution = with_added_columns(
            source.select(np.arange(0)), np.array([np.ones(source.rows), level]), excess, counted
        )
    else:
        text = "~ " + " ".join(str(one_sided(var_formula))[1:].split())
        columns = other_columns(fit, var_formula, "var_formula", data)
        if not columns.design.intercept:
            raise ArgumentError("var_formula= needs its intercept")
        solution = LeastSquares.of(columns, excess, counted).solution
    if solution.rank < 2:
        raise FitError(f'the variance formula {text} is constant; give a var_formula= that varies, such as "~ x"')
    statistic = float(solution.effects[1:] @ solution.effects[1:]) / 2
    return ScoreTest(text, statistic, solution.rank - 1, float(chdtrc(solution.rank - 1, statistic)))


class LeveneTable(AnovaTable):
    """The result of `leveneTest`."""

    def tidy(self) -> pd.DataFrame:
        (df, statistic, chance), (df_residual, _, _) = self.to_numpy()
        return one_row({"statistic": statistic, "p.value": chance, "df": df, "df.residual": df_residual})


@checked
def leveneTest(
    y: Any, group: Any = None, center: Any = median, *, data: Any = None, trim: float | None = None
) -> LeveneTable:
    """Levene's test of equal variances: of a formula or fit with crossed factors, or of `y` by `group`.

    `center` is `median` (Brown and Forsythe's test), `mean`, which may take `trim`, or a function of your own.

    >>> leveneTest("weight ~ group", data("PlantGrowth"))["Pr(>F)"].round(4).iloc[0].item()
    0.3412
    """
    spelt = argument_texts("leveneTest", {"y": y, "group": group, "center": center})["center"]
    centre_of = center if callable(center) else _CENTRES[match_option("center", center, list(_CENTRES))]
    if trim is not None:
        if centre_of is not mean:
            raise ArgumentError("trim= goes with center=mean")
        centre_of, spelt = partial(mean, trim=trim), f"{spelt}: {format_number(trim)}"
    values, codes = _grouped_values(y, group, data)
    sizes = np.bincount(codes)
    sizes = sizes[sizes > 0]
    between_df, within_df = len(sizes) - 1, len(values) - len(sizes)
    if between_df < 1 or within_df < 1:
        raise DataError(f"leveneTest() needs 2 groups or more, and more values; got {len(values)} in {len(sizes)}")
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
    means, within = np.array([_spread(part, centre_of) for part in np.split(values[order], sizes.cumsum()[:-1])]).T
    with np.errstate(all="ignore"):
        statistic = sizes @ (means - sizes @ means / len(values)) ** 2 / between_df / (within.sum() / within_df)
    chance = fdtrc(between_df, within_df, statistic)
    columns = {"Df": [between_df, within_df], "F value": [statistic, nan], "Pr(>F)": [chance, nan]}
    return LeveneTable.of(columns, ["group", " "], [f"Levene's Test for Homogeneity of Variance (center = {spelt})"])


def _spread(values: Floats, centre_of: Callable[[Floats], Any]) -> tuple[float, float]:
    """The mean distance from the centre, and the distances' sum of squares about that."""
    distances = np.abs(values - centre_of(values))
    typical = float(distances.sum()) / len(values)
    distances -= typical
    return typical, dot(distances, distances)


def _grouped_values(y: Any, group: Any, data: Any) -> tuple[Floats, Integers]:
    if is_formula(y):
        if group is not None and data is not None:
            raise ArgumentError("with a formula, give the data once: as the second argument or as data=")
        return _crossed_cells(build_frame(gather(y, group if data is None else data)))
    if data is not None or (group is not None) == isinstance(y, FormulaModel):
        raise ArgumentError("leveneTest() takes a formula and data=, a fit alone, or values and their group=")
    if isinstance(y, FormulaModel):
        return _crossed_cells(y.frame)
    same_order([(None, y), ("group", group)])
    values, groups = sample(y, "y"), to_value(group, "group")
    check_same_length(len(values), length(groups), "y", "group")
    codes = as_factor(groups).codes
    kept = (codes >= 0) & (values == values)
    return observed(values[kept], "y"), codes[kept]


def _crossed_cells(frame: Frame) -> tuple[Floats, Integers]:
    terms = frame.terms
    labels = list(dict.fromkeys(label for term in terms.terms for label in term))
    if not labels or len(terms.terms[-1]) < len(labels):
        raise ArgumentError("leveneTest() needs factors that are fully crossed, as in 'y ~ a' or 'y ~ a * b'")
    codes = cell_codes((_as_groups(frame.values[label], label) for label in labels), frame.rows)
    return as_numbers(frame.response, f"the response {terms.response!r}"), codes


def _as_groups(value: Value, label: str) -> Any:
    if isinstance(value, np.ndarray | Matrix):
        raise DataError(f"leveneTest() compares groups, but {label!r} is numeric; write factor({label})")
    return as_factor(value)
