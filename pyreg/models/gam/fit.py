"""Generalised additive models, as mgcv fits them."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from math import inf, nan, sqrt
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, check_probability, checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ConvergenceWarning, SeparationWarning, warn
from pyreg.base.labels import label_index
from pyreg.design.coding import build_design
from pyreg.design.frame import Frame
from pyreg.fit.call import CallLine
from pyreg.fit.capabilities import HasLikelihood, HasScores, Mode
from pyreg.fit.estimates import Estimates, LogLik, one_row, tidy_frame
from pyreg.fit.model import FormulaModel, Model
from pyreg.fit.predictors import prior_weights
from pyreg.fit.structures.smooth_design import SmoothDesign
from pyreg.fit.structures.smooths import HasSmooths, SmoothTerm
from pyreg.language.terms import Formula, Grammar
from pyreg.models.fit import Fit
from pyreg.models.gam.plot import plot_smooths
from pyreg.models.gam.rows import Means, predict_gam
from pyreg.models.gam.smooths import smooth_design
from pyreg.models.gam.solver import fit_gam, is_linear
from pyreg.models.gam.summary import GamAnova, GamSummary, compare_gams, gam_parts, penalty_roots
from pyreg.models.glm.fit import GlmFit
from pyreg.models.glm.inputs import as_family, binary_classes, glm_source, warn_of_response
from pyreg.numerics.families import Totals, gaussian
from pyreg.numerics.irls import Control, null_deviance
from pyreg.numerics.least_squares import Solution, Triangle, least_squares, unshift
from pyreg.numerics.threads import one_blas_thread
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix
from pyreg.values.convert import as_numbers, to_value

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@checked
def gam(
    formula: str | Formula,
    family: Any = gaussian,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: Any = None,
    offset: Any = None,
    method: str = "GCV.Cp",
    *,
    scale: float = 0,
    select: bool = False,
    knots: Mapping[str, Any] | None = None,
    sp: Any = None,
    gamma: float = 1,
) -> "GamFit":
    """Fit a generalised additive model, whose smooths are as wiggly as `method` finds best: "GCV.Cp", "REML" or "ML".

    `s(x)` and `s(x, z)` take `k`, `fx`, `by`, `sp`, `m` and `bs` ("tp", "cr", "cc" or "re"); `te()` and `ti()` join
    variables of different units. `select=True` lets a smooth shrink to nothing, and `gamma` above 1 smooths more.
    A positive `scale` is taken as known, and a negative one is estimated. A model has at most 2,000 coefficients.

    >>> fit = gam("accel ~ s(times)", data=data("mcycle"), method="REML")
    >>> summary(fit).edf.round(2).tolist()
    [8.62]
    """
    if hasattr(family, "columns"):
        raise ArgumentError("gam's second argument is the family; name the frame, as in gam('y ~ s(x)', data=d)")
    return GamFit.called(gam, locals())


class GamFit(Fit, HasSmooths, HasLikelihood, HasScores):
    """The result of `gam`. Its covariance is the Bayesian one, given the smoothing parameters.

    >>> round(gam("mpg ~ s(hp)", data=data("mtcars")).gcv_ubre, 2)
    10.86
    """

    plumbing = """smoothing means known_scale degrees weighted_root own_covariance classes term_degrees
        likelihood_df dispersion step extractAIC"""
    grammar = Grammar(specials=("s", "te", "ti", "lo"))
    streams = True
    residual_type = "working"
    design: SmoothDesign
    df_residual: Any

    def __init__(self, frame: Frame, call: CallLine, family: Any, **options: Any) -> None:
        family = as_family(family)
        super().__init__(frame, call, family=family, **options)
        method, scale = match_option("method", options["method"], ("GCV.Cp", "REML", "ML")), options["scale"]
        gamma = check_positive("gamma", options["gamma"])
        if not isinstance(scale, int | float) or not np.isfinite(scale):
            raise ArgumentError(f"scale={scale!r} should be a finite number")
        if scale and method != "GCV.Cp" and family.dispersion:
            raise ArgumentError(f"{method} takes the scale of the {family.family} family as 1; use a quasi family")
        self.known_scale = float(scale) if scale > 0 else None if scale else family.dispersion
        self.method = method if method != "GCV.Cp" else "UBRE" if self.known_scale else "GCV"
        self.parametric = build_design(frame)
        with one_blas_thread(), np.errstate(all="ignore"):
            self.design = smooth_design(frame, self.parametric, options["knots"], options["select"])
            self.source, facts = glm_source(frame, self.design, family)
            warn_of_response(frame, family, facts)
            self.classes = binary_classes(frame.sample.response, facts) if family.is_binomial else None
            self.family = family if self.classes is None else family.for_binary_response()
            sp = self._given_sp(options["sp"])
            self.smoothing = found = fit_gam(self.source, self.family, self.method, sp, self.known_scale, gamma)
        self.link, self.family_name = family.link_function, family.family
        self.means, self.degrees = Means(found.coefficients, self.family), found.degrees()
        self.estimates, aliased = unshift(found.coefficients, self.source.shift), found.space.aliased
        self.estimates[aliased[aliased < len(self.parametric.names)]] = nan
        self.deviance, self.gcv_ubre = found.search.best.fit.deviance, float(found.search.best.score.value)
        self.df_residual, self.converged = found.rows - float(self.degrees[0].sum()), found.search.converged
        self.wald_df = inf if self.known_scale else self.df_residual
        if not self.converged:
            warn("the search for smoothing parameters did not converge; try a lower k", ConvergenceWarning)
        if family.is_binomial and self.source.total(self.means.count_certain):
            warn(
                "some fitted probabilities are 0 or 1: the terms separate the outcomes there, so the estimates and "
                'their errors mean little; lower k, or try method="REML"',
                SeparationWarning,
            )

    def _given_sp(self, given: Any) -> Floats:
        own = np.array([value for smooth in self.design.smooths for value in smooth.sp], dtype=float)
        if given is None:
            return own
        values = as_numbers(to_value(given, "sp"), "sp")
        if len(values) != len(own) or not np.isfinite(values).all():
            raise ArgumentError(f"sp= should be {len(own)} finite numbers, one for each penalty; negative to estimate")
        return np.where(own < 0, values, own)

    @property
    def sp(self) -> pd.Series:
        """The smoothing parameters that were estimated."""
        return self.full_sp.iloc[self.smoothing.search.chosen]

    @property
    def full_sp(self) -> pd.Series:
        """All the smoothing parameters, given or estimated."""
        counts = {smooth.label: len(smooth.penalties) for smooth in self.design.smooths}
        names = [label + str(j + 1) * (count > 1) for label, count in counts.items() for j in range(count)]
        return PrintedSeries(self.smoothing.search.best.sp, index=label_index(names), copy=True)

    def term_degrees(self, which: int = 0) -> Floats:
        """Each smooth's effective degrees of freedom; with 1, those that its test uses."""
        by_column = np.bincount(self.smoothing.space.owners, self.degrees[which], len(self.estimates))
        return np.array([by_column[span].sum() for span in self.design.smooth_spans])

    def smooth_terms(self) -> list[SmoothTerm]:
        return [
            SmoothTerm(smooth.label, smooth.variables, edf, smooth.is_random, smooth.by, span, smooth.basis.at)
            for smooth, span, edf in zip(
                self.design.smooths, self.design.smooth_spans, self.term_degrees().tolist(), strict=True
            )
        ]

    def modes(self) -> dict[str, Mode]:
        return {"response": Mode(self.predicted_at, df=self.df_residual)}

    def nobs(self) -> int:
        return self.smoothing.rows

    def weights_or_ones(self) -> Floats:
        return self.source.select(np.arange(0)).collect(prior_weights)

    @cached_property
    def scale(self) -> float:
        """The dispersion: known, or Pearson's estimate with Fletcher's correction."""
        if self.known_scale or self.df_residual <= 0:
            return self.known_scale or nan
        if is_linear(self.family):
            return self.deviance / self.df_residual
        squares, skew = self.source.total(self.means.pearson_sums)
        return squares / self.df_residual / (1 + max(skew / self.nobs(), -0.9))

    sig2 = dispersion = property(lambda self: self.scale)

    def sigma(self) -> float:
        return sqrt(self.scale)

    def own_covariance(self, working: Floats) -> Floats:
        """A covariance of the working coordinates as one of the coefficients."""
        transform = unshift(self.smoothing.space.transform, self.source.shift) + 0 * self.estimates[:, None]
        return transform @ working @ transform.T

    def covariance(self) -> Floats:
        return self.own_covariance(self.smoothing.inverse * self.scale)

    @checked
    def vcov(self, complete: bool = True, *, freq: bool = False, unconditional: bool = False) -> pd.DataFrame:
        """`freq` gives the frequentist covariance; `unconditional` allows for the choice of smoothness by (RE)ML."""
        table, found = super().vcov(complete), self.smoothing
        if not (freq or unconditional):
            return table
        self.need_own_covariance("a frequentist or unconditional covariance")
        if unconditional and (freq or self.method not in ("REML", "ML")):
            raise ArgumentError('unconditional=True needs a fit with method="REML" or "ML", and freq=False')
        working = self.scale * (found.inverse @ found.gram @ found.inverse if freq else found.inverse)
        matrix = self.own_covariance(working + found.allowance(self.scale) if unconditional else working)
        kept = np.flatnonzero(complete | ~np.isnan(self.estimates))
        return RMatrix(matrix[np.ix_(kept, kept)], table.index, table.columns)

    @cached_property
    def weighted_root(self) -> Floats:
        """A matrix with the weighted cross-products of the model matrix."""
        root = least_squares(self.source, self.means.working_problem, 1e-7, needs_rss=False)[0].root[:, :-1]
        return root + root[:, :1] * self.source.shift

    def column_solution(self) -> Solution:
        root = self.weighted_root
        rows = [root - root[:, :1] * self.source.shift]
        for span, part, _ in penalty_roots(self):
            rows.append(np.pad(part, ((0, 0), (span.start, root.shape[1] - span.stop))))
        return Triangle(np.pad(np.vstack(rows), ((0, 0), (0, 1))), self.source.shift, True).solve(1e-7)

    @cached_property
    def likelihood_df(self) -> float:
        """The degrees of freedom, with an allowance for the choice of smoothness by (RE)ML."""
        found, (plain, most) = self.smoothing, (float(each.sum()) for each in self.degrees)
        if self.method not in ("REML", "ML") or not len(found.search.chosen):
            return plain
        return min(most, plain + float((found.allowance(self.scale) * found.gram).sum()) / self.scale)

    @cached_property
    def _log_likelihood(self) -> float:
        if self.family.log_likelihood is None:
            return nan
        weight = self.source.select(np.arange(0)).total(self.means.response_sums)[0]
        spread = self.smoothing.search.best.scale if self.method in ("REML", "ML") else self.scale
        deviance = self.deviance if self.family.family == "gaussian" else spread * weight
        return self.source.total(partial(self.means.log_likelihood, Totals(deviance, self.nobs(), weight)))

    def logLik(self) -> LogLik:
        return LogLik(self._log_likelihood, self.likelihood_df + self.family.counts_dispersion, self.nobs())

    @property
    def aic(self) -> float:
        return -2 * self._log_likelihood + 2 * (self.nobs() - self.df_residual + self.family.counts_dispersion)

    @property
    def has_density(self) -> bool:
        return self.family.family in ("gaussian", "Gamma", "inverse.gaussian")

    @cached_property
    def null_deviance(self) -> float:
        source = self.source.select(np.arange(int(self.design.intercept)))
        return null_deviance(source, self.family, self.design.intercept, source.outcome.offset is not None, Control())

    @cached_property
    def _r_squared(self) -> float:
        rows, sums = self.nobs(), self.source.select(np.arange(0)).total(self.means.response_sums)
        centre = sums[1] / sums[0] if self.design.intercept else 0.0
        total, squares = self.source.total(partial(self.means.spreads, centre))
        left, around = squares - total * total / rows
        return float(1 - left * (rows - 1) / (around * self.df_residual)) if around * self.df_residual > 0 else nan

    @property
    def linear_predictors(self) -> pd.Series:
        return self.source.per_row(self.means.eta)

    def fitted_of(self, pad: bool = True) -> pd.Series:
        return self.source.per_row(self.means.mean, pad=pad)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> pd.Series:
        kind = match_option("type", type or "deviance", ("deviance", "pearson", "working", "response"))
        return self.source.per_row(getattr(self.means, f"{kind}_residuals"), pad=pad)

    def observed(self, newdata: Any = None) -> pd.Series:
        is_counts = self.family.is_binomial and self.classes is None and hasattr(self.frame.sample.response, "names")
        return (GlmFit.observed if is_counts else FormulaModel.observed)(self, newdata)  # type: ignore[arg-type]

    def class_codes(self, frame: Frame) -> Integers:
        many = len(getattr(self.frame.sample.response, "levels", ())) > 2
        return (GlmFit.class_codes if many else FormulaModel.class_codes)(self, frame)  # type: ignore[arg-type]

    def estfun(self) -> Floats:
        scores = self.source.collect(self.means.scores) / self.scale
        return self.source.matrix()[:, ~np.isnan(self.estimates)] * scores[:, None]

    @checked
    def predict(
        self,
        newdata: Any = None,
        type: str = "link",
        se_fit: bool = False,
        terms: str | Sequence[str] | None = None,
        exclude: str | Sequence[str] | None = None,
        *,
        unconditional: bool = False,
        interval: str = "none",
        level: float = 0.95,
    ) -> Any:
        """Predictions of the "link" or "response", each of the "terms", or the model matrix ("lpmatrix").

        Terms that are not among `terms`, or are in `exclude`, count as zero.
        """
        kind = match_option("type", type, ("link", "response", "terms", "lpmatrix"))
        bounded = match_option("interval", interval, ("none", "confidence")) != "none"
        if (level != 0.95 and not bounded) or (bounded and (se_fit or kind in ("terms", "lpmatrix"))):
            raise ArgumentError('level= goes with interval="confidence", and that with the link or response alone')
        bound = check_probability("level", level) if bounded else None
        return predict_gam(self, self.source_on(newdata), kind, se_fit, terms, exclude, unconditional, bound)

    @checked
    def summary(self, *, digits: int | None = None, signif_stars: bool | None = None) -> GamSummary:
        """Tests of the parametric coefficients and of the smooths."""
        return GamSummary(self, digits, signif_stars)

    def anova(self, *others: Model, test: str | bool | None = None, dispersion: float | None = None) -> Any:
        """Wald tests of each term given the others; or an approximate comparison of nested fits."""
        if others:
            return compare_gams([self, *others], test, dispersion)
        if test is not None or dispersion is not None:
            raise ArgumentError("test= and dispersion= are for comparing several fits")
        return GamAnova(self, None, None)

    def plot(self, **options: Any) -> "Figure":
        """Each smooth with a band of two standard errors. It takes `select`, `residuals`, `rug`, `se`, `shift`,
        `trans`, `scale`, `all_terms`, `seWithMean`, `unconditional`, `shade`, `pages` and `ax`."""
        return plot_smooths(self, **options)

    def shown_estimates(self) -> Estimates:
        return self.wald_estimates().at(np.arange(len(self.parametric.names)))

    @checked
    def tidy(
        self, parametric: bool = False, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False
    ) -> pd.DataFrame:
        """A row for each smooth; or, with `parametric`, for each other coefficient."""
        if parametric or not self.design.smooths:
            return tidy_frame(self.shown_estimates().wald_columns(conf_int, conf_level, exponentiate))
        if conf_int or exponentiate or conf_level != 0.95:
            raise ArgumentError("a smooth has no one estimate to bound or exponentiate; add parametric=True")
        table = self.summary().s_table
        columns = zip(("edf", "ref.df", "statistic", "p.value"), table.to_numpy().T, strict=True)
        return tidy_frame({"term": table.index.tolist(), **dict(columns)})

    def glance(self) -> pd.DataFrame:
        """The fit in one row, with broom's columns."""
        row = {"df": self.nobs() - self.df_residual, **self.likelihood_measures(), "deviance": self.deviance}
        row |= {"df.residual": self.df_residual, "nobs": self.nobs(), "adj.r.squared": self._r_squared}
        return one_row(row | {"npar": len(self.estimates)})

    @property
    def kind(self) -> str:
        return "gam" if self.family_name == "gaussian" else f"gam {self.family_name}"

    def measures(self) -> dict[str, float]:
        found: dict[str, float] = super().measures() if self.family.log_likelihood else {"n": self.nobs()}
        if is_linear(self.family):
            found |= {"R2": 1 - self.deviance / self.null_deviance, "adj_R2": self._r_squared, "RSE": self.sigma()}
        return found

    def parts(self) -> list[Part]:
        return gam_parts(self)
