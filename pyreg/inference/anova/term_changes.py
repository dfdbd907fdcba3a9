"""The effect of dropping or adding each of some terms, one at a time."""

from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np

from pyreg.base.arguments import check_positive, checked, did_you_mean, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, ComparisonWarning, warn
from pyreg.fit.capabilities import HasEstimates, HasSubmodels
from pyreg.fit.model import Model, need
from pyreg.fit.structures.groups import HasRandomEffects
from pyreg.fit.submodels.generalised import GlmSubmodels
from pyreg.fit.submodels.linear import LinearSubmodels
from pyreg.fit.submodels.scores import Columns, Score, Submodels, without
from pyreg.inference.anova.scope import Term, TermPool, addable, droppable, scope_terms, widened_frame
from pyreg.inference.anova.sequential import score_for_adding, warn_of_f_test
from pyreg.inference.anova.tests import chisq_pvalues, f_test, formula_text, warn_if_saturated
from pyreg.language.terms import Terms
from pyreg.numerics.threads import one_blas_thread
from pyreg.report.numbers import format_number
from pyreg.report.tables import AnovaTable, PrintedFrame, RFrame


@checked
def drop1(
    object: Model, scope: Any = None, scale: float = 0, *, test: str = "none", k: float = 2, ddf: str | None = None
) -> PrintedFrame:
    """The fit without each term of `scope`, a formula or labels; by default, those that no other term contains.

    `test` is "F" or "Chisq", or for a glm also "LRT" or "Rao". `scale` is a known error variance, and `k` the
    penalty of the AIC. For a mixed model, `ddf="Satterthwaite"` gives F tests.

    >>> drop1(lm("mpg ~ wt + hp", data("mtcars")), test="F")["F value"].round(2).tolist()
    [nan, 37.56, 12.38]
    """
    if isinstance(object, HasRandomEffects) or ddf is not None:
        if scale:
            raise object.lacks("a scale to fix")
        return need(object, HasRandomEffects, "drop1").drop1(scope, test=test, k=k, ddf=ddf or "lme4")
    fit = need(object, HasSubmodels, "drop1")
    terms = droppable(fit.terms.terms) if scope is None else _terms_to_drop(fit, scope)
    spans = dict(zip(fit.terms.terms, fit.design.spans, strict=True))
    changes = _Changes(fit, fit.submodels(fit.frame, fit.design), range(len(fit.design.names)), scale, k, test)
    return changes.table({":".join(term): spans[term] for term in terms}, adding=False)


@checked
def add1(object: Model, scope: Any, scale: float = 0, test: str = "none", *, k: float = 2) -> PrintedFrame:
    """The fit with each term of `scope`: labels, or a formula or fit, of whose terms those with their margins count.

    If the new terms have missing values, every model is fitted to the complete rows. See `drop1` for the rest.

    >>> add1(lm("mpg ~ wt", data("mtcars")), "~ . + hp + qsec")["AIC"].round(2).tolist()
    [73.22, 63.84, 63.91]
    """
    fit = need(object, HasSubmodels, "add1")
    labels = _as_labels(scope)
    upper = scope_terms(fit, scope if labels is None else " + ".join(["~ .", *labels]))
    present = set(map(frozenset, fit.terms.terms))
    terms = addable(fit.terms.terms, upper.terms) if labels is None else _in_order_given(fit, labels)
    terms = [term for term in terms if frozenset(term) not in present]
    if not terms:
        raise ArgumentError('the scope has no term to add; give the candidates, as in add1(fit, "~ . + a + b")')
    frame = widened_frame(fit, _only(upper, terms))
    if frame.rows < fit.frame.rows:
        warn(
            f"the new terms have missing values, so every model is fitted to {frame.rows} of the fit's "
            f"{fit.frame.rows} rows",
            ComparisonWarning,
        )
        fit = fit.refit(fit.formula, frame)
    pool = TermPool(fit, frame)
    columns, spans = pool.columns(fit.terms.terms, terms)
    changes = _Changes(fit, pool.submodels, columns, scale, k, test)
    return changes.table({":".join(term): spans[term] for term in terms}, adding=True)


def _as_labels(scope: Any) -> list[str] | None:
    """None if the scope is a formula or a fit."""
    if isinstance(scope, str):
        return None if "~" in scope else [scope]
    if np.ndim(scope) != 1:
        return None
    if not all(isinstance(label, str) for label in scope):
        raise ArgumentError('scope= should be a formula or the labels of terms, as in ["wt", "wt:hp"]')
    return list(scope)


def _in_order_given(fit: HasEstimates, labels: list[str]) -> list[Term]:
    return list(dict.fromkeys(term for label in labels for term in scope_terms(fit, f"~ {label}").terms))


def _only(upper: Terms, terms: list[Term]) -> Terms:
    labels = tuple(":".join(term) for term in terms)
    return Terms(upper.response, upper.variables, tuple(terms), labels, upper.intercept, upper.offsets, upper.written)


def _terms_to_drop(fit: HasEstimates, scope: Any) -> list[Term]:
    labels, own = _as_labels(scope), {frozenset(term): term for term in fit.terms.terms}
    terms = scope_terms(fit, scope).terms if labels is None else _in_order_given(fit, labels)
    for term in terms:
        if frozenset(term) not in own:
            label = ":".join(term)
            raise ArgumentError(f"{label!r} is not a term of the model{did_you_mean(label, fit.terms.labels)}")
    return [own[frozenset(term)] for term in terms]


class _Changes:
    """The table of single changes to the model with `columns`. Its arrays start with the row `<none>`."""

    def __init__(
        self, fit: HasSubmodels, submodels: Submodels, columns: Columns, scale: float, k: float, test: str
    ) -> None:
        self.fit: Any = fit  # Its submodels show what else it has.
        self.submodels, self.columns = submodels, columns
        self.scale, self.k = check_positive("scale", scale, or_zero=True), check_positive("k", k, or_zero=True)
        self.is_glm, self.is_linear = isinstance(submodels, GlmSubmodels), isinstance(submodels, LinearSubmodels)
        tests = ["none", "Chisq", *["F"] * (self.is_glm or self.is_linear), *["LRT", "Rao"] * self.is_glm]
        self.test = match_option("test", test, tests)
        if self.scale and not self.is_glm:
            submodels.fix_scale(self.scale)

    def table(self, spans: dict[str, Columns], adding: bool) -> PrintedFrame:
        changed = list(spans.values())
        with one_blas_thread():
            drops, adds = ([], changed) if adding else (changed, [])
            base, others = self.submodels.around_for_tests(self.columns, drops, adds)
            scores = [base, *(self._rescaled(base, others) if self.is_glm else others)]
            if self.is_glm:
                shift = -2 * self.fit.logLik() + 2 * self.fit.family.counts_dispersion - base.misfit
                scores = [
                    score._replace(misfit=score.misfit + (shift if np.isfinite(shift) else 0)) for score in scores
                ]
            if self.submodels.has_plain_table and self.test == "none":
                names = ["+" * adding + label for label in spans]
                return RFrame(self.submodels.plain_columns(scores, self.k), index=["<none>", *names])
            table: dict[str, Any] = self.submodels.change_columns(scores[0], scores, self.k)
            if self.is_glm and np.isnan(base.misfit):
                del table["AIC"]
            if self.test != "none":
                table |= self._tests(scores, np.array(table["Df"]), changed, adding)
        heading = [f"Single term {'additions' if adding else 'deletions'}", "\nModel:", formula_text(self.fit)]
        heading += [f"\nscale:  {format_number(self.scale)} \n"] if self.scale else []
        return AnovaTable.of(table, ["<none>", *spans], heading)

    @property
    def dispersion(self) -> float:
        return float(self.scale or self.fit.dispersion)

    def _rise(self, deviance: float, base: float) -> float:
        submodels: Any = self.submodels
        if self.scale:
            return (deviance - base) / self.scale
        return float(submodels.scaled_rise(deviance, base, self.dispersion))

    def _rescaled(self, base: Score, others: Sequence[Score]) -> list[Score]:
        return [score._replace(misfit=base.misfit + self._rise(score.deviance, base.deviance)) for score in others]

    def _tests(self, scores: list[Score], df: Floats, changed: list[Columns], adding: bool) -> dict[str, Floats]:
        fit, sign, base = self.fit, -1 if adding else 1, scores[0]
        if self.test == "F" or self.is_linear:
            warn_if_saturated(fit)
        if self.test == "F":
            if self.is_glm and fit.family.dispersion:
                warn_of_f_test(fit)
            deviances = np.array([score.deviance for score in scores])
            residual_df = fit.df_residual - df * adding
            with np.errstate(all="ignore"):
                scale = (deviances if adding else base.deviance) / residual_df
            statistics, pvalues = f_test(np.maximum(sign * (deviances - base.deviance), 0), df, scale, residual_df)
            return {"F value": statistics, "Pr(>F)": pvalues}
        if self.test == "Rao":
            name = "Rao score" if self.dispersion == 1 else "scaled Rao sc."
            statistics = np.array([nan, *self._rao_scores(changed, adding)]) / self.dispersion
        else:
            name = "scaled dev." if self.is_glm and self.dispersion != 1 else "LRT"
            rises = [self._rise(s.deviance, base.deviance) if self.is_glm else s.misfit - base.misfit for s in scores]
            statistics = np.maximum(sign * np.array([nan, *rises[1:]]), 0)
        p_values = {"Pr(>Chi)": chisq_pvalues(statistics, df)}
        return p_values if self.is_linear else {name: statistics} | p_values

    def _rao_scores(self, changed: list[Columns], adding: bool) -> list[float]:
        submodels: Any = self.submodels
        intercept = self.fit.design.intercept
        if adding:
            estimate = submodels.estimate(self.columns)[1]
            return [score_for_adding(submodels, estimate, span, intercept, self.columns) for span in changed]
        rests = [without(self.columns, span) for span in changed]
        return [
            score_for_adding(submodels, submodels.estimate(rest)[1], span, intercept, rest)
            for rest, span in zip(rests, changed, strict=True)
        ]
