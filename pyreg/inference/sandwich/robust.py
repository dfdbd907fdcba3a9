"""A fit with another covariance in place of its own, which every verb then uses or refuses."""

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple, NoReturn, TypeVar, cast

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, FitError
from pyreg.fit.capabilities import HasCurve, HasEstimates, HasLinearPredictor, HasOwnSandwich, HasParts, HasScores
from pyreg.fit.estimates import Estimates, Parm, covariance_root, tidy_frame
from pyreg.fit.model import Model, need
from pyreg.fit.regression import HasDeviance, HasInfluence
from pyreg.fit.structures.smooths import HasSmooths
from pyreg.fit.summary import RegressionSummary, Summary
from pyreg.fit.variables import one_sided, variables_on_rows
from pyreg.inference.sandwich.chosen import chosen_covariance, chosen_parameter_covariance
from pyreg.inference.sandwich.clusters import CLUSTER_TYPES, vcovCL
from pyreg.inference.sandwich.white import TYPES, vcovHC
from pyreg.language.syntax import variable_names
from pyreg.language.terms import Formula
from pyreg.numerics.blocks import Block
from pyreg.report.layout import Cells
from pyreg.report.markup import Part
from pyreg.report.tables import RMatrix

M = TypeVar("M", bound=Model)


@checked
def robust(fit: M, type: str | None = None, cluster: Any = None, vcov: Any = None) -> M:
    """The fit with a sandwich covariance, which its summary, intervals, predictions, tables and Wald tests then use.

    `type` is one of `vcovHC`'s: by default "HC3", or "HC0" for a model without leverages. With `cluster`, such as
    "~ firm", it is one of `vcovCL`'s, with that default. Or `vcov` is a matrix, or a function such as `NeweyWest`.
    What cannot use the covariance, such as `anova` or a prediction interval, is refused.

    >>> fit = robust(lm("mpg ~ wt", data("mtcars")))
    >>> summary(fit).coefficients["Std. Error"].round(3).tolist()
    [2.427, 0.738]
    """
    plain = need(fit._plain if isinstance(fit, WithCovariance) else fit, HasEstimates, "robust")
    if isinstance(plain, HasParts):
        raise plain.lacks("one covariance to replace")
    if vcov is not None:
        if type is not None or cluster is not None:
            raise ArgumentError("vcov= is the whole covariance, so it takes no type= or cluster=")
        if isinstance(vcov, str):
            raise ArgumentError('vcov= is a matrix or a function; write type="HC1" or cluster="~ firm"')
        name = getattr(vcov, "__name__", "") if callable(vcov) else ""
        matrix = vcov(plain) if callable(vcov) else vcov
        note = f"Standard errors are from {f'{name}()' if name.isidentifier() else 'a supplied covariance'}."
    elif cluster is not None:
        kind = match_option("type", type or need(plain, HasScores, "robust").cluster_type, CLUSTER_TYPES)
        matrix, note = vcovCL(plain, cluster, kind), _cluster_note(plain, cluster, kind)
    else:
        kind = match_option("type", type or ("HC3" if isinstance(plain, HasInfluence) else "HC0"), TYPES)
        matrix = vcovHC(need(plain, HasScores, "robust"), kind)
        words = plain.sandwich_words if isinstance(plain, HasOwnSandwich) else HasOwnSandwich.sandwich_words
        note = f"Standard errors are {'classical' if kind == 'const' else words} ({kind})."
    whole, parameters = chosen_covariance(plain, matrix).copy(), chosen_parameter_covariance(plain, matrix).copy()
    if not np.isfinite(parameters).all() or (parameters.diagonal() < 0).any():
        raise FitError('that covariance has missing or negative variances; try type="HC1", or vcovCL with fix=True')
    scales = np.sqrt(parameters.diagonal())
    if (np.abs(parameters - parameters.T) > 1e-6 * np.outer(scales, scales)).any():
        raise ArgumentError("vcov= should be symmetric")
    again = partial(robust, type=type, cluster=cluster, vcov=vcov) if vcov is None or callable(vcov) else None
    return cast(M, _joined(plain, _Choice(whole, parameters, note, again)))


def _cluster_note(fit: HasEstimates, cluster: Any, kind: str) -> str:
    counted = fit.weights_or_ones() > 0
    values: list[Any] = variables_on_rows(fit.frame, cluster, "cluster")
    counts = " and ".join(str(len(pd.unique(getattr(value, "codes", value)[counted]))) for value in values)
    names = variable_names(one_sided(cluster).rhs) if isinstance(cluster, str | Formula) else []
    return f"Standard errors are clustered{' by ' * bool(names)}{' and '.join(names)} ({counts} clusters, {kind})."


class _Choice(NamedTuple):
    """The covariance of the coefficients and of the parameters. `again` makes the same choice for another fit."""

    whole: Floats
    parameters: Floats
    note: str
    again: Callable[[Any], Any] | None


@cache
def _class_for(plain: type) -> type:
    return type(plain.__name__, (WithCovariance, plain), {"__module__": __name__, "_plain_class": plain})


def _joined(plain: HasEstimates, choice: _Choice) -> Any:
    fit: Any = object.__new__(_class_for(cast(type, type(plain))))
    vars(fit).update(vars(plain), _plain=plain, _choice=choice, covariance_note=choice.note)
    return fit


class _Root(NamedTuple):
    """Stands in for a least-squares solution where the variances of predictions are found."""

    root: Floats

    def whitener(self) -> Floats:
        return self.root

    def variances(self, block: Block) -> Floats:
        return block.squared_norms(self.root, False)


class NotedIntervals(RMatrix):
    """Intervals, with a note of the covariance that they come from."""

    _metadata = ["note"]  # noqa: RUF012
    note = ""

    def cells(self) -> Cells:
        cells = super().cells()
        return Cells(cells.row_names, cells.column_names, cells.columns, [self.note])


class WithCovariance:
    """Goes before a model's own class. It answers each verb that involves the covariance, whatever that class does."""

    _plain: Any
    _plain_class: Any
    _choice: _Choice
    _was_read = False
    plumbing = "anova step tidy bread profile_limits submodels refitted_submodels standard_errors prediction_solution"

    def __new__(cls, *args: Any, **options: Any) -> Any:
        """A fit to other rows or terms starts with its own covariance."""
        return cls._plain_class(*args, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return _joined, (self._plain, self._choice)

    def covariance(self) -> Floats:
        self._was_read = True
        return self._choice.whole.copy()

    def parameter_covariance(self) -> Floats:
        self._was_read = True
        return self._choice.parameters.copy()

    def standard_errors(self, dispersion: float | None = None) -> Floats:
        return np.sqrt(self._choice.whole.diagonal())

    def wald_estimates(self) -> Estimates:
        plain = self._plain
        return Estimates(plain.coefficient_names, plain.estimates, self.standard_errors(), plain.wald_df)

    def shown_estimates(self) -> Estimates:
        if isinstance(self, HasSmooths):
            return self.wald_estimates().at(np.arange(len(self.parametric.names)))
        return self.wald_estimates()

    def prediction_solution(self) -> _Root:
        root = covariance_root(np.nan_to_num(self.covariance()))
        root[:1] += self._plain.source.shift @ root
        return _Root(root / np.sqrt(self._plain.dispersion))

    vcov = HasEstimates.vcov

    def bread(self) -> Floats:
        return self._plain.bread()

    def confint(self, parm: Parm = None, level: float = 0.95) -> NotedIntervals:
        """Wald intervals."""
        table = NotedIntervals(self.wald_estimates().intervals(parm, level))
        table.note = self._choice.note
        return table

    def profile_limits(self, j: int, level: float) -> Floats:
        return self.wald_estimates().limits(level)[j]

    @checked
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        return tidy_frame(self.wald_estimates().wald_columns(conf_int, conf_level, exponentiate))

    @checked
    def summary(self: Any, *, correlation: bool = False, digits: int = 4, signif_stars: bool = True) -> Summary:
        """A Wald test of each coefficient; for lm and glm, in their usual layout."""
        if isinstance(self, HasSmooths) and not correlation:
            return super().summary(digits=digits, signif_stars=signif_stars)  # type: ignore[misc]
        if isinstance(self, HasDeviance) and isinstance(self._plain.summary(), RegressionSummary):  # type: ignore[attr-defined]
            return super().summary(correlation=correlation, digits=digits, signif_stars=signif_stars)  # type: ignore[misc]
        return Summary(self, self.wald_estimates(), correlation, digits, signif_stars)

    def parts(self: Any) -> list[Part]:
        return [*HasEstimates.parts(self), self._choice.note, ""]

    def predict(self, *args: Any, **options: Any) -> Any:
        """The model's own predictions, with standard errors and confidence intervals from this covariance."""
        try:
            given = inspect.signature(self._plain.predict).bind(*args, **options).arguments | options
        except TypeError:
            given = {}
        interval = str(given.get("interval") or "none")
        if "none".startswith(interval) and not (given.get("se_fit") or given.get("se")):
            return self._plain.predict(*args, **options)
        if "prediction".startswith(interval):
            self._refuse("prediction intervals, which assume one variance for all rows")
        if given.get("dispersion") is not None:
            self._refuse("a dispersion to fix")
        watched = _joined(self._plain, self._choice)
        predicted = super(WithCovariance, watched).predict(*args, **options)  # type: ignore[misc]
        if not watched._was_read:
            self._refuse("errors of predictions that use it", "; avg_predictions() and emmeans() do")
        return predicted

    def limits_on(self: Any, newdata: Any, interval: str, level: float) -> tuple[Floats, Floats] | None:
        if interval != "confidence":
            return None
        for kind in (HasInfluence, HasLinearPredictor, HasCurve):
            if isinstance(self, kind):
                return kind.limits_on(self, newdata, interval, level)
        return None

    def anova(self, *args: Any, **options: Any) -> NoReturn:
        self._refuse("tests of sums of squares or likelihoods", "; use waldtest() or Anova(), or the plain fit")

    step = submodels = refitted_submodels = anova

    def update(self, *args: Any, **changes: Any) -> Any:
        """Fit again, and find the same kind of covariance for the new fit."""
        if self._choice.again is None:
            self._refuse("a way to find it for another fit", "; give vcov= as a function")
        return self._choice.again(self._plain.update(*args, **changes))

    def refit(self, *args: Any, **options: Any) -> Any:
        fit = self._plain.refit(*args, **options)
        is_smaller = set(fit.coefficient_names) <= set(self._plain.coefficient_names)
        if self._choice.again is None and not is_smaller:
            self._refuse("a way to find it for another fit", "; give vcov= as a function")
        return fit if self._choice.again is None else self._choice.again(fit)

    def refit_rows(self, positions: Integers) -> Any:
        return self._plain.refit_rows(positions)

    def _refuse(self, what: str, advice: str = "") -> NoReturn:
        raise self._plain.lacks(f"{what}, once robust() has replaced its covariance{advice}")
