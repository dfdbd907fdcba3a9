"""A finding of `check`, and the fit's rows as every finding sees them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats, Integers
from pyreg.fit.regression import HasInfluence
from pyreg.guidance.variables import clusters
from pyreg.inference.influence.measures import leverage
from pyreg.language.deparse import name_text
from pyreg.language.syntax import Name
from pyreg.numerics.blocks import Block
from pyreg.numerics.ranks import mean_ranks
from pyreg.values.kinds import Matrix

OK, NOTE, PROBLEM, UNTESTED = "ok", "note", "problem", "not tested"
# Each topic's chance of a false alarm is held below this, so that those of a whole report stay under one in ten.
ALPHA = 0.015
_SAMPLED_ROWS = 4000


@dataclass(frozen=True, slots=True)
class Finding:
    """`size` measures the departure, as `evidence` says. `panel` draws its picture on an Axes."""

    topic: str
    verdict: str
    evidence: str
    advice: str = ""
    try_next: str = ""
    size: float = nan
    p_value: float = nan
    panel: Callable[[Any], None] | None = None


def judge(p_value: float, size: float, limit: float) -> str:
    """A problem is both large and unlikely by chance. A note is large and suggestive, or clear and half as large."""
    if p_value < ALPHA:
        return PROBLEM if size >= limit else NOTE if size >= limit / 2 else OK
    return NOTE if p_value < 0.05 and size >= limit else OK


def python_text(text: str) -> str:
    """A Python literal, in double quotes where they serve."""
    return f'"{text}"' if text.isprintable() and '"' not in text and "\\" not in text else repr(text)


def sample_of(values: Any) -> Any:
    """Evenly spaced rows, enough to place a quantile or judge a rank correlation."""
    count = len(values)
    return values if count <= _SAMPLED_ROWS else values[np.linspace(0, count - 1, _SAMPLED_ROWS).astype(int)]


def ranks(values: Floats) -> Floats:
    """Mean ranks less a half, so that over their number they lie evenly between 0 and 1."""
    return mean_ranks(values)[0] - 0.5


class Axis(NamedTuple):
    """Something to set the residuals against. `label` is its variable in the formula, or None for the fitted values."""

    name: str
    values: Floats
    label: str | None


class FitRows:
    """Arrays over the rows that have weight. `name` is what the user calls the fit."""

    def __init__(self, fit: HasInfluence, name: str) -> None:
        self.fit, self.name, self.family = fit, name, fit.family
        table = np.concatenate(list(fit.source.map(self._measure)), axis=1)
        self.used: Integers | slice = slice(None) if fit.nobs() == fit.source.rows else np.flatnonzero(table[0] > 0)
        self.prior, self.y, self.eta, self.mu, self.weights, self.pearson, self.hat = table[:, self.used]
        self.count = len(self.y)
        self.variance_name = "constant" if fit.family is None else fit.family.variance_function.name
        self.is_binary = fit.family is not None and fit.family.is_binomial and bool(np.isin(self.y, (0, 1)).all())
        self.is_plain_binary = self.is_binary and bool((self.prior == 1).all())
        self.is_discrete = self.variance_name in ("mu", "mu(1-mu)", "mu + mu^2/theta")
        self.pearson_dispersion = float(self.pearson @ self.pearson) / max(fit.df_residual, 1)
        self.clusters = clusters(fit.frame)

    def _measure(self, block: Block) -> Floats:
        predictor, ones = self.fit.predictor, np.ones(block.rows)
        weights = predictor.working_weights(block)
        return np.array(
            [
                ones if block.weights is None else block.weights,
                block.y,
                predictor.eta(block),
                predictor.mean(block),
                ones if weights is None else weights,
                predictor.pearson_residuals(block),
                leverage(predictor, self.fit.solution, block),
            ]
        )

    @cached_property
    def noise(self) -> float:
        """The variance of a Pearson residual. Overdispersion is allowed for, lest it pass for every other fault."""
        if self.is_plain_binary:
            return 1.0
        is_fixed = self.family is not None and self.family.dispersion is not None
        return max(self.pearson_dispersion, 1.0) if is_fixed else self.pearson_dispersion

    @cached_property
    def standardised(self) -> Floats:
        """Pearson residuals of unit variance; zero where the fit must pass through the row."""
        free = self.hat < 1
        return self.pearson * free / np.sqrt(self.noise * np.where(free, 1 - self.hat, 1))

    @cached_property
    def labels(self) -> pd.Index:
        return self.fit.frame.labels[self.used]

    @cached_property
    def fitted_axis(self) -> Axis:
        is_mean = self.family is None or self.family.link == "identity"
        return Axis("the fitted values" if is_mean else "the linear predictor", self.eta, None)

    @cached_property
    def numeric_axes(self) -> list[Axis]:
        """One for each numeric predictor: its first plain variable, or else the column of the data behind its basis."""
        frame, axes = self.fit.frame, []
        for cluster in dict.fromkeys(self.clusters.values()):
            numeric = [label for label in cluster.labels if label not in self.fit.design.levels]
            numeric.sort(key=lambda label: label not in cluster.columns)
            for label in numeric[: 1 if len(cluster.columns) == 1 else None]:
                name, value = label, frame.values[label]
                if isinstance(value, Matrix) and value.values.shape[1] == 1:
                    value = value.values[:, 0]
                elif isinstance(value, Matrix) and isinstance(frame.terms.variables[label], Name):
                    axes += [Axis(f"{label}[, {j + 1}]", x[self.used], label) for j, x in enumerate(value.values.T)]
                elif isinstance(value, Matrix) and len(cluster.columns) == 1:
                    name, value = name_text(cluster.columns[0]), frame.raw_value(cluster.columns[0])  # type: ignore[assignment]
                if isinstance(value, np.ndarray):
                    axes.append(Axis(name, value[self.used], label))
        return axes

    def codes(self, label: str) -> Integers:
        return self.fit.frame.values[label].codes[self.used]  # type: ignore[union-attr]

    def update(self, formula: str) -> str:
        return f"update({self.name}, {python_text(formula)})"
