"""Several fits side by side, ranked only where that is fair."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import isfinite, isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_probability, checked
from pyreg.base.call_site import written_arguments
from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.distributions.random.stream import STREAM
from pyreg.fit.call import function_of
from pyreg.fit.capabilities import HasLikelihood
from pyreg.fit.model import Model, need
from pyreg.fit.structures.groups import why_likelihoods_differ
from pyreg.guidance.compare.rows import shown_terms
from pyreg.guidance.compare.scales import Response, common_response, restore
from pyreg.guidance.compare.table import LABELS, CoefficientLook, Comparison
from pyreg.guidance.prose import listed
from pyreg.guidance.tables.terms import covariance_notes, entries_of, star_cutoffs
from pyreg.guidance.variables import quietly
from pyreg.validation.cross_validation.folds import plan_folds, shared_rows
from pyreg.validation.cross_validation.refits import HeldOut, Troubles, hold_out
from pyreg.validation.cross_validation.run import named_fits
from pyreg.validation.metrics.sums import all_scores, outcomes_of
from pyreg.validation.rows import response_of

_SEED = 1
_RANKED = {"AIC": 1, "BIC": 1, "CV_RMSE": 1, "CV_MAE": 1, "CV_log_loss": 1, "CV_AUC": -1, "CV_accuracy": -1}


@checked
def compare(
    *fits: Any,
    k: int | None = None,
    group: Any = None,
    time: Any = None,
    stars: Any = False,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    digits: int | None = None,
    rename: Mapping[str, str] | None = None,
    omit: str | Sequence[str] | None = None,
    fold: int | None = 12,
    caption: str | None = None,
    label: str | None = None,
) -> Comparison:
    """Coefficients, measures of fit and cross-validated errors of several fits, or of a list, dict or Series.

    The folds are those of `cross_validate` after `set_seed(1)`, with its `k`, `group` and `time`; `k=0` skips them.
    The table is the same at every call, and your own random stream is left alone.

    Where fits model y and its log or square root, predictions go back to y by smearing, and AIC and BIC gain the
    Jacobian. Fits of different rows or responses are shown but not ranked, and a note says why. The result has
    `.coefficients`, `.std_errors`, `.statistics`, `.best`, `.to_markdown()`, `.to_html()`, `.to_latex()`,
    `.to_docx(path)` and `.save(path)`.

    For a paper: `stars` is True or the p-values that earn them; `conf_int` shows Wald intervals in place of standard
    errors; `exponentiate` gives odds or rate ratios; `digits` counts decimals; `rename` maps coefficients or folded
    terms to labels; `omit` has regular expressions for rows to leave out. A factor with more than `fold` coefficients
    takes one row. A `caption` or a `label` makes the LaTeX a float.

    >>> cars = data("mtcars")
    >>> plain, logged = lm("mpg ~ wt + hp", cars), lm("log(mpg) ~ wt + hp", cars)
    >>> table = compare(plain, logged)
    >>> table.statistics.loc["AIC"].round(1).to_dict(), table.best["CV_RMSE"]
    ({'plain': 156.7, 'logged': 144.5}, 'logged')
    """
    skips_folds = k == 0 and not isinstance(k, bool)
    if skips_folds and (group is not None or time is not None):
        raise ArgumentError("k=0 skips cross-validation, so group= and time= cannot apply")
    level, named = check_probability("conf_level", conf_level), _named(fits)
    if level != 0.95 and not conf_int:
        raise ArgumentError("conf_level= is that of an interval; add conf_int=True")
    if digits is not None and check_count("digits", digits, 0) > 15:
        raise ArgumentError(f"digits={digits} should be at most 15")
    cutoffs = [] if stars is False else star_cutoffs((0.05, 0.01, 0.001) if stars is True else stars, "stars")
    with quietly():
        estimates = [entries_of(fit.shown_estimates(), level) for fit in named.values()]
        rows = shown_terms(list(named.values()), estimates, rename, omit, fold)
        look = CoefficientLook(rows, cutoffs, level if conf_int else None, exponentiate, digits, caption, label)
        study = _Study(named)
        study.weigh_likelihoods()
        if not skips_folds:
            study.cross_validate(k, group, time)
        models = study.fits
        about = {"model": [fit.kind for fit in models], "response": list(map(response_of, models))}
    return Comparison(
        study.names,
        about,
        estimates,
        study.statistics,
        study.winners(),
        covariance_notes(study.names, models) + study.notes,
        look,
    )


def _named(fits: tuple[Any, ...]) -> dict[Any, Model]:
    if len(fits) == 1 and isinstance(fits[0], pd.Series):
        if not fits[0].index.is_unique:
            raise ArgumentError("the Series of fits should have a different label for each")
        return named_fits("compare", dict(fits[0].items()))
    if len(fits) == 1 and isinstance(fits[0], Mapping | list | tuple):
        return named_fits("compare", fits[0])
    named = named_fits("compare", fits)
    written = list((written_arguments("compare", tuple(map(str, range(len(fits))))) or {}).values())[: len(fits)]
    if len(set(written)) < len(fits):
        return named
    names = [
        text if "(" not in text and len(text) <= 24 else f"{function_of(fit)} {place}"
        for place, (text, fit) in enumerate(zip(written, fits, strict=True), 1)
    ]
    return dict(zip(names, fits, strict=True))


class _Study:
    """`response` is None unless all the fits model the same thing on the same rows."""

    def __init__(self, fits: Mapping[Any, Model]) -> None:
        self.names, self.fits = list(fits), list(fits.values())
        observed = [fit.response_key() for fit in self.fits]
        self.outcomes, self.labels = list(map(outcomes_of, observed)), [y.index for y in observed]
        self.rows = shared_rows(self.fits, self.labels)
        self.statistics = [{"n": len(y)} | fit.measures() for fit, y in zip(self.fits, observed, strict=True)]
        self.notes: list[str] = []
        self.unranked: set[str] = set()
        self.response: Response | None = None
        counts = list(map(len, observed))
        if len(self.rows[0]) < max(counts):
            sizes = f" ({', '.join(map(str, counts))})" if len(set(counts)) > 1 else ""
            self._refuse(f"were fitted to different rows{sizes}; refit them on the same ones, as from na_omit()")
            return
        self.response = common_response(self.fits, self.outcomes, self.rows)
        if self.response is None:
            self._refuse(self._how_responses_differ())
        elif any(self.response.scales):
            self.notes.append(
                f"All are compared on the scale of {self.response.name}: predictions are transformed back with Duan's "
                "smearing, and AIC and BIC include the Jacobian of the transform. Coefficients, R-squared and RSE "
                "stay on each model's own scale and cannot be compared across scales."
            )

    def _refuse(self, reason: str) -> None:
        self.unranked.update(_RANKED)
        self.notes.append(f"Nothing is ranked, because the models {reason}.")

    def _how_responses_differ(self) -> str:
        responses = dict.fromkeys(map(response_of, self.fits))
        if len(responses) > 1:
            return f"have different responses ({', '.join(responses)})"
        if len({fit.classes is None for fit in self.fits}) > 1:
            return "predict different things: some classes, some numbers"
        return f"were fitted to different values of {listed(responses)}"

    def weigh_likelihoods(self) -> None:
        """Put AIC and BIC on the common scale, or say why they cannot be ranked."""
        if quasi := [name for name, fit in zip(self.names, self.fits, strict=True) if "quasi" in str(fit.family_name)]:
            self.notes.append(f"A quasi family has no likelihood, so there is no AIC or BIC for {listed(quasi)}.")
        having = [j for j, own in enumerate(self.statistics) if "AIC" in own]
        if self.response is None or not having:
            return
        weights = {j: self.fits[j].weights_or_ones()[self.rows[j]] for j in having}
        for j in having:
            if (scale := self.response.scales[j]) is not None:
                jacobian = float(scale.log_slope(self.response.values[weights[j] > 0]).sum())
                for name in ("AIC", "BIC"):
                    self.statistics[j][name] -= 2 * jacobian if isfinite(jacobian) else nan
        if reason := self._why_likelihoods_differ(having, list(weights.values())):
            self.unranked.update(("AIC", "BIC"))
            self.notes.append(f"AIC and BIC are not ranked, because {reason}.")

    def _why_likelihoods_differ(self, having: Sequence[int], weights: Sequence[Any]) -> str | None:
        fits = [need(self.fits[j], HasLikelihood, "compare") for j in having]
        if reason := why_likelihoods_differ(fits):
            return f"these models {reason}"
        if len({fit.has_density for fit in fits}) > 1:
            return "some likelihoods are probabilities of counts and others are densities"
        if not all(isfinite(self.statistics[j]["AIC"]) for j in having):
            return "a likelihood is not finite on this scale"
        # A gaussian model's weights only describe its variances; any other's multiply the likelihood.
        if all(fit.has_density and fit.family_name in (None, "gaussian") for fit in fits):
            weights = [each > 0 for each in weights]
        if not all(np.array_equal(weights[0], each) for each in weights[1:]):
            return "the models weight the rows differently"
        return None

    def cross_validate(self, k: Any, group: Any, time: Any) -> None:
        everyone = range(len(self.fits))
        if self.response is None:
            for j in everyone:
                self._cross_validate([j], {j: np.arange(len(self.outcomes[j]))}, k, group, time)
            self.notes.append("CV: each model is cross-validated on its own rows and scale.")
            return
        folds = self._cross_validate(everyone, dict(enumerate(self.rows)), k, group, time)
        how = ", forward in time" if time is not None else ", by group" if group is not None else ""
        self.notes.append(f"CV: {folds}-fold cross-validation{how}, on the same folds for all.")
        if any(fit.is_weighted for fit in self.fits):
            self.notes.append("Its rows count equally, whatever their weights.")

    def _cross_validate(self, chosen: Sequence[int], rows: Mapping[int, Any], k: Any, group: Any, time: Any) -> int:
        first, results = chosen[0], {}
        with STREAM.borrowed(_SEED):
            (folds,) = plan_folds(self.fits[first], self.labels[first], rows[first], k, group, time, 1)
            for j in chosen:
                if (result := self._hold_out(j, rows[j], folds)) is not None:
                    results[j] = result
        scored = np.logical_and.reduce([folds.ids > 0, *(result.scorable for result in results.values())])
        for j, result in results.items():
            scores = all_scores(
                result.observed, result.expected, result.baseline, scored - 1, centre=0.0, folds=folds.ids
            )
            self.statistics[j] |= {f"CV_{name}": scores[name].item() for name in scores if f"CV_{name}" in _RANKED}
        return folds.count

    def _hold_out(self, j: int, rows: Any, folds: Any) -> HeldOut | None:
        name, troubles = self.names[j], Troubles()
        scale = None if self.response is None else self.response.scales[j]
        try:
            result = hold_out(
                self.fits[j], self.outcomes[j], rows, folds, troubles, partial(restore, scale) if scale else None
            )
        except UnsupportedError as error:
            self.notes.append(f"There is no CV for {name}: {error}.")
            return None
        if self.response is not None and scale is not None:
            result.observed = self.response.values
        predicted, wanted = np.count_nonzero(result.scorable), np.count_nonzero(folds.ids)
        if not predicted:
            self.notes.append(f"There is no CV for {name}: {troubles.causes()}.")
        elif predicted < wanted:
            self.notes.append(
                f"CV leaves out {wanted - predicted} row(s) that {name} cannot predict: {troubles.causes()}."
            )
        if troubles.warned:
            self.notes.append(f"Refits of {name} warned: {next(iter(troubles.first_warnings.values()))}.")
        return result if predicted else None

    def winners(self) -> dict[str, list[Any]]:
        """For each measure that two or more fits can be ranked by, the best of them; several if they tie."""
        found = {}
        for measure in LABELS:
            if measure not in _RANKED or measure in self.unranked:
                continue
            values = (_RANKED[measure] * own.get(measure, nan) for own in self.statistics)
            losses = {name: loss for name, loss in zip(self.names, values, strict=True) if not isnan(loss)}
            if len(losses) > 1 and isfinite(least := min(losses.values())):
                found[measure] = [name for name, loss in losses.items() if loss <= least + 1e-9 * abs(least)]
        return found
