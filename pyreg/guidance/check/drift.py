"""How new rows differ from those that a model was fitted to."""

from dataclasses import replace
from functools import partial
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaln, chdtrc, ndtr, stdtr

from pyreg.base.arrays import Booleans, Floats
from pyreg.base.errors import DataError, UnsupportedError
from pyreg.design.recipe import Recipe
from pyreg.fit.model import Model
from pyreg.guidance.check.findings import ALPHA, NOTE, OK, PROBLEM, UNTESTED, Finding, judge, python_text
from pyreg.guidance.prose import counted, listed, number, p_text, percent
from pyreg.guidance.variables import columns_of, quietly
from pyreg.language.deparse import name_text
from pyreg.language.syntax import Name
from pyreg.plots.panels.checks import draw_bars, draw_two_samples
from pyreg.values.convert import as_factor, is_missing, length
from pyreg.values.kinds import Factor, Logical, Matrix, Text, Value

_MARGIN, _LEAST_OUTSIDE, _LEAST_SHIFT, _LEAST_ERROR_RATIO, _LEAST_LOSS = 0.05, 0.02, 0.25, 1.2, 0.1


class Change(NamedTuple):
    name: str
    size: float
    p_value: float
    words: str


class Drift:
    """Compares `newdata` with the rows of `fit`; the names are what the user calls the two."""

    def __init__(self, fit: Model, newdata: Any, fit_name: str, data_name: str) -> None:
        frame, design = fit.frame, fit.design
        self.fit, self.frame, self.design, self.fit_name, self.data_name = fit, frame, design, fit_name, data_name
        self.inputs = Recipe.of(frame, design).inputs_for(newdata)
        self.inputs.need_memory("check()")
        env = self.inputs.environment(frame.learned)
        with quietly():
            self.values = {label: self.inputs.evaluate(frame.terms.variables[label], env) for label in design.variables}
        assert self.inputs.table is not None
        self.table = self.inputs.table
        self.rows = self.table.rows or max(map(length, self.values.values()), default=0)
        if not self.rows:
            raise DataError("newdata has no rows to compare with those of the fit")
        self.factors = {label: _as_levels(self.values[label]) for label in design.levels}
        numeric = [frame.terms.variables[label] for label in self.values if label not in self.factors]
        self.numbers: dict[str, tuple[Floats, Floats]] = {}
        for name in dict.fromkeys(name for node in numeric for name in columns_of(frame, node)):
            if name in self.table:
                self.numbers |= _paired(name, frame.raw_value(name), self.inputs.evaluate(Name(name), env))
        self.unseen = {label: self._unseen(label) for label in self.factors}
        self.gaps = {label: np.broadcast_to(is_missing(value), self.rows) for label, value in self.values.items()}

    def findings(self) -> list[Finding]:
        return [self.new_levels(), self.ranges(), self.shifted_means(), self.missing_values(), self.error()]

    def _unseen(self, label: str) -> Booleans:
        factor, known = self.factors[label], set(self.design.levels[label])
        return np.broadcast_to(
            np.array([level not in known for level in factor.levels] + [False])[factor.codes], self.rows
        )

    def _look_at(self, function: str, name: str) -> str:
        """A line that shows one column of the new rows, or all of them if `name` is no column."""
        return (
            f"{function}({self.data_name}[{python_text(name)}])" if name in self.table else f"summary({self.data_name})"
        )

    def _column(self, label: str) -> str:
        return next(iter(columns_of(self.frame, self.frame.terms.variables[label])), "")

    def new_levels(self) -> Finding:
        topic = "new levels"
        if not self.factors:
            return Finding(topic, UNTESTED, "The model has no factor.")
        found = {label: rows for label, rows in self.unseen.items() if rows.any()}
        remedy = self._look_at("table", self._column(next(iter(found or self.factors))))
        if not found:
            return Finding(topic, OK, "The fit knows every level in the new rows.", try_next=remedy, size=0.0)
        sentences = []
        for label, rows in found.items():
            factor = self.factors[label]
            levels = [f'"{factor.levels[code]}"' for code in np.unique(np.broadcast_to(factor.codes, self.rows)[rows])]
            sentences.append(f"{label} has {listed(levels)} on {counted(int(rows.sum()), 'row')}")
        share = float(np.any(list(found.values()), axis=0).mean())
        advice = "predict() refuses them. Map them to known levels, or fit again on rows that include them."
        return Finding(topic, PROBLEM, f"The fit never saw some levels: {'; '.join(sentences)}.", advice, remedy, share)

    def ranges(self) -> Finding:
        changes = [_beyond_range(name, *pair) for name, pair in self.numbers.items()]
        if not changes:
            return Finding("ranges", UNTESTED, "The model has no numeric predictor.")
        changes = _ranked(changes, _LEAST_OUTSIDE)
        worst, outside = changes[0], [change.words for change in changes if change.size]
        verdict = PROBLEM if judge(worst.p_value, worst.size, _LEAST_OUTSIDE) == PROBLEM else NOTE if outside else OK
        evidence = f"Some values lie well outside the fitted range: {'; '.join(outside[:4])}."
        advice = "Predictions there rest on the model's shape, with no data to support it." * bool(outside)
        evidence = evidence if outside else "Every numeric predictor stays within, or close to, its fitted range."
        panel = partial(draw_two_samples, *self.numbers[worst.name], worst.name)
        remedy = self._look_at("summary", worst.name)
        return Finding("ranges", verdict, evidence, advice, remedy, worst.size, worst.p_value, panel)

    def shifted_means(self) -> Finding:
        topic = "shifted means"
        found = [_mean_shift(name, *pair) for name, pair in self.numbers.items()] + list(map(self._mix, self.factors))
        changes = _ranked([change for change in found if change], _LEAST_SHIFT)
        if not changes:
            return Finding(topic, UNTESTED, "There are too few new rows, or no predictors.")
        worst = changes[0]
        verdict = judge(worst.p_value, worst.size, _LEAST_SHIFT)
        alike = [change for change in changes if judge(change.p_value, change.size, _LEAST_SHIFT) == verdict]
        shown = "; ".join(f"{change.words} ({p_text(change.p_value)})" for change in alike[: 1 if verdict == OK else 4])
        evidence = (
            f"{'No shift of consequence. The clearest' if verdict == OK else 'The predictors have moved'}: {shown}."
        )
        advice = "The new rows come from a different mix. That alone need not make predictions worse." * (verdict != OK)
        top = sorted(changes, key=lambda change: -change.size)[:10]
        names, sizes = [change.name for change in top], [change.size for change in top]
        panel = partial(draw_bars, names, sizes, "Shift, in standard deviations", _LEAST_SHIFT)
        remedy = self._look_at("summary", self._column(worst.name) if worst.name in self.factors else worst.name)
        return Finding(topic, verdict, evidence, advice, remedy, worst.size, worst.p_value, panel)

    def _mix(self, label: str) -> Change | None:
        """The level whose share moved most, with the chi-squared test of all the known levels."""
        levels, factor = self.design.levels[label], self.factors[label]
        seen = dict(
            zip(factor.levels, np.bincount(factor.codes + 1, minlength=len(factor.levels) + 1)[1:], strict=True)
        )
        old = np.bincount(_as_levels(self.frame.values[label]).codes, minlength=len(levels))
        counts = np.array([old, [seen.get(level, 0) for level in levels]], dtype=float)
        totals = counts.sum(axis=1, keepdims=True)
        if totals[1] < 5:
            return None
        expected = totals * counts.sum(axis=0) / totals.sum()
        p_value = chdtrc(len(levels) - 1, ((counts - expected) ** 2 / expected).sum())
        shares = counts / totals
        # Cohen's h, the standardised difference of two proportions.
        sizes = 2 * np.abs(np.diff(np.arcsin(np.sqrt(shares)), axis=0))[0]
        most = int(np.abs(shares[1] - shares[0]).round(12).argmax())
        words = f'{label} = "{levels[most]}" went from {percent(shares[0, most])} to {percent(shares[1, most])} of rows'
        return Change(label, float(sizes[most]), float(p_value), words)

    def missing_values(self) -> Finding:
        topic, remedy = "missing values", f"summary({self.data_name})"
        gaps = {label: int(rows.sum()) for label, rows in self.gaps.items() if rows.any()}
        if not gaps:
            return Finding(topic, OK, "Every new row has all its predictors.", try_next=remedy, size=0.0)
        share = float(np.any(list(self.gaps.values()), axis=0).mean())
        evidence = (
            f"{percent(share)} of the new rows lack a predictor: "
            f"{listed((f'{count:,} lack {label}' for label, count in gaps.items()), 4)}."
        )
        verdict = PROBLEM if share >= _LEAST_LOSS else NOTE
        return Finding(topic, verdict, evidence, "They get no prediction.", remedy, share)

    def error(self) -> Finding:
        topic, fit = "prediction error", self.fit
        needed = columns_of(self.frame, self.frame.terms.variables[str(self.frame.terms.response)])
        if lacking := [name for name in needed if name not in self.table]:
            return Finding(topic, UNTESTED, f"The new rows have no {listed(map(name_text, lacking))} to compare with.")
        usable = np.flatnonzero(
            ~np.any([np.zeros(self.rows, bool), *self.unseen.values(), *self.gaps.values()], axis=0)
        )
        inputs = replace(self.inputs, scope={**self.frame.inputs.scope, **self.inputs.scope}, table=self.table)
        with quietly():
            try:
                old = _losses(fit, None)
            except UnsupportedError:
                return Finding(topic, UNTESTED, "The model gives no single prediction for each row.")
            new = _losses(fit, replace(inputs, table=self.table.take(usable, self.rows))) if len(usable) else old[:0]
        if len(new) < 5 or not old.mean() > 0:
            return Finding(topic, UNTESTED, "It takes five new rows with a response, and some error in the fit.")
        # A fit is tuned to its own rows, so even rows just like them are predicted a little worse.
        rank = min(getattr(fit, "rank", 0), len(old) - 1)
        expected = old.mean() * (len(old) + rank) / (len(old) - rank)
        ratio, variation = sqrt(new.mean() / expected), max(_relative_variance(old), 2 * (fit.classes is None))
        error = sqrt(variation / (len(old) - rank) + max(variation, _relative_variance(new)) / len(new))
        p_value = float(ndtr(-2 * np.log(max(ratio, 1e-300)) / error))
        verdict = judge(p_value, ratio - 1, _LEAST_ERROR_RATIO - 1)
        what = self.frame.terms.response if fit.classes is None else "the predicted probabilities"
        evidence = (
            f"The root mean squared error of {what} is {number(sqrt(new.mean()))} on {counted(len(new), 'new row')}, "
            f"against {number(sqrt(old.mean()))} on the fitted rows ({p_text(p_value)})."
        )
        advice = "The model predicts the new rows worse than overfitting alone explains." * (verdict != OK)
        panel = partial(draw_two_samples, np.sqrt(old), np.sqrt(new), "Size of error")
        size = sqrt(new.mean() / old.mean())
        remedy = f"update({self.fit_name}, data={self.data_name})"
        return Finding(topic, verdict, evidence, advice, remedy, size, p_value, panel)


def _paired(name: str, old: Value | None, new: Value) -> dict[str, tuple[Floats, Floats]]:
    """The finite old and new values of a numeric column of the data, or of each column of a matrix."""
    pairs = {}
    if isinstance(old, Matrix) and isinstance(new, Matrix):
        pairs = {f"{name}[, {j + 1}]": pair for j, pair in enumerate(zip(old.values.T, new.values.T, strict=False))}
    elif isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        pairs = {name: (old, new)}
    elif isinstance(old, np.ndarray) and not is_missing(new).all():
        raise DataError(f"{name!r} was numeric in the fit but is not in newdata")
    return {key: (a[np.isfinite(a)], b[np.isfinite(b)]) for key, (a, b) in pairs.items() if np.isfinite(b).any()}


def _as_levels(value: Value) -> Factor | Text:
    if isinstance(value, Logical):
        return Factor(value.codes, ("FALSE", "TRUE"))
    return value if isinstance(value, Factor | Text) else as_factor(value)


def _ranked(changes: list[Change], limit: float) -> list[Change]:
    """The worst first, with p-values multiplied by their number."""
    adjusted = [change._replace(p_value=min(change.p_value * len(changes), 1.0)) for change in changes]
    return sorted(
        adjusted, key=lambda c: (c.p_value >= ALPHA or c.size < limit, c.p_value >= ALPHA and c.p_value, -c.size)
    )


def _beyond_range(name: str, old: Floats, new: Floats) -> Change:
    low, high = old.min(), old.max()
    below, above = (new < low - _MARGIN * (high - low)).sum(), (new > high + _MARGIN * (high - low)).sum()
    # The chance that, of both samples shuffled together, so many of the most extreme are all new.
    most = max(below, above)
    p_value = 2 * np.exp(betaln(len(new) + 1, len(old)) - betaln(len(new) - most + 1, len(old)))
    if np.maximum(low - new, new - high).max() > high - low and len(old) >= 20 and len(new) < 20:
        p_value = 0.0  # too few rows for ranks to tell, but a whole range away
    words = (
        f"{name} on {counted(int(below + above), 'row')} (from {number(new.min(), 5)} to "
        f"{number(new.max(), 5)}, against {number(low, 5)} to {number(high, 5)})"
    )
    return Change(name, float(below + above) / len(new), float(p_value), words)


def _mean_shift(name: str, old: Floats, new: Floats) -> Change | None:
    if len(new) < 5 or not np.ptp(old) > 0:
        return None
    shift, spread = new.mean() - old.mean(), old.std(ddof=1)
    error = sqrt(spread**2 / len(old) + max(new.var(ddof=1), spread**2) / len(new))
    p_value = 2 * stdtr(min(len(old), len(new)) - 1, -abs(shift) / error)
    digits = 4 if spread > 0.01 * abs(old.mean()) else 6
    words = (
        f"the mean of {name} went from {number(old.mean(), digits)} to {number(new.mean(), digits)}, "
        f"by {number(abs(shift) / spread, 2)} standard deviations"
    )
    return Change(name, float(abs(shift) / spread), float(p_value), words)


def _losses(fit: Model, rows: Any) -> Floats:
    """Each row's squared error; for a classifier, that of its probabilities (the Brier score)."""
    observed, expected = fit.observed(rows), fit.expected(rows)
    if fit.classes is None:
        losses = (observed.to_numpy() - expected) ** 2
    else:
        codes = observed.cat.codes.to_numpy()
        losses = ((np.eye(len(fit.classes))[codes] - expected) ** 2).sum(axis=1)[codes >= 0] / 2
    return losses[np.isfinite(losses)]


def _relative_variance(losses: Floats) -> float:
    return float(losses.var() / max(losses.mean() ** 2, 1e-300))
