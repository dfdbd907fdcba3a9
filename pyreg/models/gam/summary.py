"""How a gam prints, and its summary and anova tables."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from pyreg.base.arguments import check_positive, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import FitError, UnsupportedError
from pyreg.base.labels import label_index
from pyreg.fit.comparable import incomparable, model_list, why_not_comparable
from pyreg.fit.model import described
from pyreg.fit.regression import HasDeviance
from pyreg.fit.structures.smooths import HasSmooths
from pyreg.inference.anova.tests import changes, chisq_pvalues, f_pvalues, f_test, formula_text
from pyreg.inference.sandwich.chosen import wald_for_zero
from pyreg.models.gam.significance import variance_component, wald_smooth
from pyreg.report.base import Report
from pyreg.report.coefficients import coefficient_cells
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, round_all, round_to
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import AnovaTable, RMatrix


def _heading(fit: Any) -> str:
    return f"{fit.family}\nFormula:\n{formula_text(fit)}"


def _rank_text(fit: Any) -> str:
    rank, width = len(fit.smoothing.gram), len(fit.estimates)
    return f"{rank}/{width}" if rank < width else ""


def gam_parts(fit: Any) -> list[Part]:
    total, rank = fit.nobs() - fit.df_residual, _rank_text(fit)
    if fit.design.smooths:
        texts = format_numbers(round_all(fit.term_degrees().tolist(), 4), 3)
        rows = "".join(f"{text} " + "\n" * (j % 7 == 0) for j, text in enumerate(texts, 1))
        degrees = f"\nEstimated degrees of freedom:\n{rows} total = {format_number(round_to(total, 2))} "
    else:
        degrees = f"Total model degrees of freedom {format_number(total)} "
    return [
        _heading(fit),
        degrees,
        f"\n{fit.method} score: {format_number(fit.gcv_ubre)}     {rank and 'rank: ' + rank}",
    ]


def penalty_roots(fit: Any) -> list[tuple[range, Floats, bool]]:
    """Each smooth's columns, a square root of its whole penalty, and whether it is a random effect."""
    sp, roots = iter(fit.smoothing.search.best.sp), []
    for smooth, span in zip(fit.design.smooths, fit.design.smooth_spans, strict=True):
        sizes, vectors = np.linalg.eigh(sum((next(sp) * part for part in smooth.penalties), np.zeros((len(span),) * 2)))
        sizes[: smooth.unpenalised] = 0
        roots.append((span, (vectors * np.sqrt(sizes.clip(0))).T, smooth.is_random))
    return roots


def _smooth_tests(fit: Any) -> Floats:
    """A row of statistic, rank and p-value for each smooth."""
    beta, covariance, rows = np.nan_to_num(fit.estimates), np.nan_to_num(fit.covariance()), []
    if fit.covariance_note:  # A sandwich leaves out the bias of smoothing, for which these tests must allow.
        inverse = fit.smoothing.inverse
        covariance += fit.scale * np.nan_to_num(fit.own_covariance(inverse - inverse @ fit.smoothing.gram @ inverse))
    for smooth, span, rank in zip(fit.design.smooths, fit.design.smooth_spans, fit.term_degrees(1), strict=True):
        root = fit.weighted_root
        if smooth.unpenalised or fit.covariance_note:
            rows.append(wald_smooth(beta[span], covariance[np.ix_(span, span)], root[:, span], rank, fit.wald_df))
        else:
            unscaled = covariance / fit.scale
            rows.append(variance_component(beta, unscaled, root, penalty_roots(fit), span, fit.scale, fit.wald_df))
    return np.array(rows).reshape(-1, 3)


class GamSummary(Report):
    """`p_table` tests the parametric coefficients and `s_table` the smooths; `r_sq` is adjusted."""

    def __init__(self, fit: Any, digits: int | None, stars: bool | None) -> None:
        self._fit = fit
        self._style: dict[str, Any] = {"digits": digits, "stars": stars}
        estimates = fit.wald_estimates().at(np.arange(len(fit.parametric.names)))
        labels = label_index([smooth.label for smooth in fit.design.smooths])
        columns, table = estimates.tests()
        self.p_table = RMatrix(table, label_index(estimates.names), label_index(columns))
        self.p_coeff, self.p_t, self.p_pv = (self.p_table[columns[j]].rename(None) for j in (0, 2, 3))
        with np.errstate(all="ignore"):
            statistics, ranks, chances = _smooth_tests(fit).T
            shown = statistics if fit.known_scale else statistics / ranks
        names = label_index(["edf", "Ref.df", "Chi.sq" if fit.known_scale else "F", "p-value"])
        self.s_table = RMatrix(np.column_stack([fit.term_degrees(), ranks, shown, chances]), labels, names)
        self.edf, self.s_pv = PrintedSeries(fit.term_degrees(), labels), PrintedSeries(chances, labels)
        self.chi_sq = PrintedSeries(statistics, labels)
        self.r_sq, self.dev_expl = fit._r_squared, 1 - fit.deviance / fit.null_deviance if fit.null_deviance else np.nan
        self.scale = self.dispersion = fit.scale
        self.n, self.residual_df, self.sp_criterion = fit.nobs(), fit.df_residual, fit.gcv_ubre

    def _cells(self, table: RMatrix, **options: Any) -> Part:
        return coefficient_cells(table.index, table.columns, table.to_numpy().tolist(), **self._style | options)

    def _smooth_parts(self, **options: Any) -> list[Part]:
        if not len(self.s_table):
            return []
        return ["Approximate significance of smooth terms:", self._cells(self.s_table, **options)]

    def parts(self) -> list[Part]:
        fit, rank = self._fit, _rank_text(self._fit)
        parts: list[Part] = [_heading(fit)]
        if len(self.p_table):
            parts += ["\nParametric coefficients:", self._cells(self.p_table)]
        parts += ["", *self._smooth_parts(estimate_columns=(0,)), "", *([f"Rank: {rank}"] if rank else [])]
        method = "-" * fit.method.endswith("ML") + fit.method
        return [
            *parts,
            f"R-sq.(adj) =  {self.r_sq:5.3g}   Deviance explained = {100 * self.dev_expl:4.3g}%",
            f"{method} = {self.sp_criterion:6.5g}  Scale est. = {self.scale:<8.5g}  n = {self.n}",
            *filter(None, [fit.covariance_note]),
        ]


class GamAnova(GamSummary):
    """`pTerms_table` tests each parametric term as a whole."""

    def __init__(self, fit: Any, digits: int | None, stars: bool | None) -> None:
        super().__init__(fit, digits, stars)
        rows, covariance = [], fit.covariance()
        for span in fit.design.spans:
            kept = [j for j in span if not np.isnan(fit.estimates[j])]
            df, statistic = len(kept), wald_for_zero(fit, covariance, kept) if kept else np.nan
            mean = statistic / max(df, 1)
            rows.append([df, statistic if fit.known_scale else mean, float(f_pvalues(mean, df, fit.wald_df))])
        names = label_index(["df", *self.s_table.columns[2:]])
        self.pTerms_table = RMatrix(np.reshape(rows, (-1, 3)), label_index(fit.terms.labels), names)

    def parts(self) -> list[Part]:
        parts: list[Part] = [_heading(self._fit)]
        if len(self.pTerms_table):
            cells = self._cells(self.pTerms_table, stars=False, estimate_columns=(0,), statistic_columns=(1,))
            parts += ["\nParametric Terms:", cells]
        return [*parts, "", *self._smooth_parts(stars=False), *filter(None, [self._fit.covariance_note])]


def _residual_df(fit: Any) -> float:
    if not isinstance(fit, HasSmooths):
        return float(fit.df_residual)
    own: Any = fit
    return float(own.nobs() - own.degrees[1].sum() - (own.likelihood_df - own.degrees[0].sum()))


def compare_gams(fits: Sequence[Any], test: Any, dispersion: float | None) -> AnovaTable:
    for fit in fits:
        if not isinstance(fit, HasSmooths | HasDeviance):
            raise UnsupportedError(f"anova() compares a gam with gams, lms and glms, not with {described(fit)}")
        fit.need_own_covariance("an analysis of deviance")
    if reason := why_not_comparable(fits):
        raise incomparable(reason)
    if len({("gaussian", "identity") if f.family is None else (f.family.family, f.family.link) for f in fits}) > 1:
        raise FitError("the models have different families or links, so there is no test between them; see AIC()")
    residual_df, deviances = np.array([_residual_df(fit) for fit in fits]), np.array([fit.deviance for fit in fits])
    df, drops, largest = changes(residual_df), changes(deviances), fits[int(residual_df.argmin())]
    columns = {"Resid. Df": residual_df, "Resid. Dev": deviances, "Df": df, "Deviance": drops}
    scale, is_known = (
        largest.dispersion if dispersion is None else check_positive("dispersion", dispersion),
        dispersion is not None or largest.wald_df == inf,
    )
    if test is not False:
        default = "Chisq" if is_known else "F"
        if match_option("test", default if test in (None, True) else test, ("Chisq", "LRT", "F")) == "F":
            tested = f_test(drops, df, scale, inf if is_known else residual_df.min())
            columns |= dict(zip(("F", "Pr(>F)"), tested, strict=True))
        else:
            columns["Pr(>Chi)"] = chisq_pvalues(drops * np.sign(df) / scale, df)
    heading = ["Analysis of Deviance Table\n", model_list(list(map(formula_text, fits)))]
    return AnovaTable.of(columns, range(1, len(fits) + 1), heading)
