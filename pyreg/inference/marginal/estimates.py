"""Marginal means or contrasts among them, with their intervals and tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, checked, did_you_mean, match_option, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, ComparisonWarning, LimitError, warn
from pyreg.fit.structures.groups import VaryingDf
from pyreg.inference.marginal.contrasts import (
    ADJUSTMENTS,
    MOST_CELLS,
    adjusted_pvalues,
    cell_names,
    contrast_family,
    critical_ratio,
    family_size,
    interaction_family,
    level_text,
)
from pyreg.inference.marginal.picture import plot_means
from pyreg.inference.marginal.scales import MeansScale
from pyreg.inference.marginal.table import MarginalTable
from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, round_to

Infer = bool | Sequence[bool] | None
_ESTIMABLE_WITHIN = 1e-6


@dataclass(frozen=True, repr=False, eq=False)
class MarginalMeans(Report):
    """Linear `functions` of a fit's coefficients, a row for each row of `labels`, with the defaults of their summary.

    A function is estimable if it is orthogonal to the columns of `unidentified`.
    """

    labels: pd.DataFrame
    by: tuple[str, ...]
    functions: Floats
    offsets: Floats
    coefficients: Floats
    covariance: Floats
    unidentified: Floats
    df: float
    scale: MeansScale | None
    averaged: tuple[str, ...]
    level: float
    name: str = "emmean"
    infer: tuple[bool, bool] = (True, False)
    adjust: str = "none"
    is_pairwise: bool = False
    shows_df: bool = True
    # The name of a scale from which there is no way back.
    scale_note: str | None = None
    covariance_note: str | None = None
    # For a reference grid: the fit, and the arguments that `emmeans` inherits.
    origin: tuple[Any, dict[str, Any]] | None = None
    # Its variable for the columns of a response that has several.
    across: str | None = None

    def with_defaults(
        self, infer: Infer = None, level: float | None = None, adjust: str | None = None, type: str | None = None
    ) -> "MarginalMeans":
        """The same estimates, with other defaults for `summary`."""
        changes: dict[str, Any] = {}
        if infer is not None:
            if np.shape(infer) not in ((), (1,), (2,)):
                raise ArgumentError("infer= says whether to show intervals and tests, as in [True, False]")
            changes["infer"] = tuple(map(bool, np.broadcast_to(infer, 2)))
        if level is not None:
            changes["level"] = check_probability("level", level)
        if adjust is not None:
            changes["adjust"] = match_option("adjust", "tukey" if adjust == "Tukey" else adjust, ADJUSTMENTS)
            if changes["adjust"] == "tukey" and not self.is_pairwise:
                warn("Tukey's adjustment suits only a set of pairwise comparisons; using Sidak's", ComparisonWarning)
                changes["adjust"] = "sidak"
        if type is not None:
            undone = match_option("type", type, ("link", "response")) == "response"
            changes["scale"] = self.scale and replace(self.scale, undone=undone)
        return replace(self, **changes)

    def summary(
        self,
        infer: Infer = None,
        level: float | None = None,
        adjust: str | None = None,
        *,
        type: str | None = None,
        null: float = 0,
    ) -> MarginalTable:
        """The numbers as a frame. `infer` asks for intervals and for tests, against `null` on the link's scale."""
        if not isinstance(null, int | float):
            raise ArgumentError(f"null={null!r} should be one number")
        return self.with_defaults(infer, level, adjust, type)._table(null)

    def confint(self, parm: None = None, level: float | None = None, **options: Any) -> MarginalTable:
        """The summary with intervals alone."""
        if parm is not None:
            raise ArgumentError("marginal means take no parm=; choose levels with emmeans(..., at=)")
        return self.summary((True, False), level, **options)

    def test(self, null: float = 0, **options: Any) -> MarginalTable:
        """The summary with tests alone."""
        return self.summary((False, True), null=null, **options)

    @checked
    def pairs(self, reverse: bool = False, **options: Any) -> "MarginalMeans":
        """All differences within each `by` group, Tukey-adjusted; the options are those of `contrast`."""
        return self.contrast("revpairwise" if reverse else "pairwise", **options)

    def contrast(
        self,
        method: Any = "eff",
        interaction: Any = False,
        *,
        by: str | Sequence[str] | None = None,
        adjust: str | None = None,
        infer: Infer = None,
        level: float | None = None,
        type: str | None = None,
        ref: str | None = None,
    ) -> "MarginalMeans":
        """Contrasts within each group; `by=[]` makes one group. `ref` names the control for "trt.vs.ctrl"."""
        means = self if by is None else self._grouped([by] if isinstance(by, str) else by)
        groups = means._groups()
        compared = means.labels.drop(columns=list(means.by)).iloc[groups[0]]
        if interaction is False:
            family = contrast_family(method, cell_names(compared) or ["overall"], ref)
            titles = {"contrast1" if "contrast" in means.by else "contrast": family.names}
        else:
            family, titles = interaction_family(method if interaction is True else interaction, compared, ref)
        if adjust is None and family.adjust is None:
            raise ArgumentError(
                f"R adjusts {method!r} contrasts by Dunnett's or the multivariate t distribution, which pyreg lacks; "
                'choose another with adjust=, such as "sidak" or "holm"'
            )
        if (count := len(family.names) * len(groups)) * means.functions.shape[1] > MOST_CELLS:
            raise LimitError(f"{count:,} contrasts are too many for a model of this size; choose levels with at=")
        labels = means.labels[list(means.by)].iloc[np.repeat(groups[:, 0], len(family.names))].reset_index(drop=True)
        for place, (title, names) in enumerate(titles.items()):
            labels.insert(place, title, names * len(groups))
        contrasts = replace(
            means,
            labels=labels,
            functions=(family.matrix @ means.functions[groups]).reshape(len(labels), -1),
            offsets=(means.offsets[groups] @ family.matrix.T).ravel(),
            scale=means.scale and means.scale.of_differences(np.allclose(family.matrix.sum(axis=1), 0)),
            name="estimate",
            infer=(False, True),
            is_pairwise=family.is_pairwise,
            origin=None,
        )
        return contrasts.with_defaults(infer, level, adjust or family.adjust, type)

    def regrid(self) -> "MarginalMeans":
        """The estimates moved to the response's scale by the delta method."""
        if self.scale is None:
            return self
        if self.scale.inverse is None:
            raise ArgumentError("these contrasts cannot be back-transformed; regrid() the means, then contrast them")
        linear = self.functions @ self.coefficients
        values, slopes = self.scale.inverse(linear + self.offsets)
        functions, offsets = self.functions * slopes[:, None], values - slopes * linear
        return replace(self, functions=functions, offsets=offsets, scale=None, name=self.scale.label, origin=None)

    def plot(self, *, level: float | None = None, type: str | None = None, ax: Any = None, **look: Any) -> Any:
        """The estimates with their intervals, in a colour for each `by` group."""
        return plot_means(self.confint(level=level, type=type), level or self.level, ax, look)

    def predict(self, type: str | None = None) -> Floats:
        """The estimates alone."""
        table = self.summary(False, type=type)
        return np.array(table[table.estimate_name], dtype=float).view(RVector)

    def as_data_frame(self) -> pd.DataFrame:
        """The table of `summary`."""
        return self.summary()

    def __getitem__(self, column: str) -> pd.Series:
        return self.summary()[column]

    def to_frame(self) -> pd.DataFrame:
        """The summary as a plain frame."""
        return pd.DataFrame(self.summary())

    def parts(self) -> Sequence[Part]:
        return self.summary().parts() if self.origin is None else ["\n".join(self._grid_lines())]

    def _grid_lines(self) -> list[str]:
        lines = ["'emmGrid' object with variables:"]
        for name, column in self.labels.items():
            values = [1] if name == "1" else column.drop_duplicates().tolist()
            if len(values) > 9:
                texts = [*map(level_text, values[:9]), "...", level_text(values[-1])]
            else:
                texts = format_numbers(values, 5) if type(values[0]) in (int, float) else list(map(level_text, values))
            lines.append(f"    {name} = {'multivariate response levels: ' * (name == self.across)}{', '.join(texts)}")
        return lines + ([f'Transformation: "{self.scale.name}" '] if self.scale else [])

    def _grouped(self, by: Sequence[str]) -> "MarginalMeans":
        for name in by:
            if name not in self.labels:
                near = did_you_mean(str(name), self.labels) or f"; they are by {quoted(self.labels)}"
                raise ArgumentError(f"{name!r} is not a variable of these estimates{near}")
        return replace(self, by=tuple(by))

    def _groups(self) -> Integers:
        """A row of positions for each group, the first `by` variable varying fastest."""
        keys = np.zeros(len(self.labels), dtype=int)
        for name in self.by[::-1]:
            codes, levels = pd.factorize(self.labels[name])
            keys = keys * len(levels) + codes
        return np.argsort(keys, kind="stable").reshape(keys.max() + 1, -1)

    def _values(self) -> tuple[Floats, Floats]:
        """Estimates and standard errors on the link's scale, NaN where the data cannot give them."""
        functions = self.functions
        sizes = np.abs(functions) @ np.abs(self.unidentified)
        limits = _ESTIMABLE_WITHIN * sizes + 1e-10 * np.abs(self.unidentified).max(axis=0, initial=0)
        missing = np.where((np.abs(functions @ self.unidentified) > limits).any(axis=1), nan, 0)
        variances = np.einsum("ij,ij->i", functions @ self.covariance, functions)
        return functions @ self.coefficients + self.offsets + missing, np.sqrt(np.maximum(variances, 0)) + missing

    def _table(self, null: float) -> MarginalTable:
        (estimates, errors), groups, scale = self._values(), self._groups(), self.scale
        counts = np.count_nonzero(~np.isnan(estimates[groups]), axis=1).tolist()
        df = self.df.of(self.functions) if isinstance(self.df, VaryingDf) else np.full(len(estimates), self.df)
        inverse = scale.inverse if scale and scale.undone else None
        name = scale.label if scale and inverse else self.name
        with np.errstate(all="ignore"):
            shown, slopes = inverse(estimates) if inverse else (estimates, 1)
            columns = {
                name: shown,
                "SE": errors * np.abs(slopes),
                "df": (df if self.shows_df else nan) + 0 * estimates,
            }
            if self.infer[0]:
                columns |= self._limits(estimates, errors, groups, counts, inverse, df)
            if self.infer[1]:
                nulls = np.full(len(estimates), float(null))
                nulls = inverse(nulls)[0] if inverse else nulls
                columns |= {"null": nulls} if nulls.any() else {}
                ratios, pvalues = (estimates - null) / errors, np.empty(len(estimates))
                pvalues[groups] = [
                    adjusted_pvalues(
                        ratios[group], df[group] if isinstance(self.df, VaryingDf) else self.df, self.adjust
                    )
                    for group in groups
                ]
                columns |= {"z.ratio" if self.df == inf else "t.ratio": ratios, "p.value": pvalues}
        labels = {str(label): self.labels[label].tolist() for label in self.labels}
        if name in ("ratio", "odds.ratio"):
            for title in labels.keys() - set(self.by):
                labels[title] = [text.replace(" - ", " / ") for text in labels[title]]
        if clash := labels.keys() & columns.keys():
            raise ArgumentError(f"the predictor {quoted(clash)} has the name of a column of the results; rename it")
        table = MarginalTable(labels | columns, index=pd.RangeIndex(1, len(estimates) + 1))
        table.by, table.estimate_name, table.notes = self.by, name, self._notes(counts, inverse is not None)
        return table

    @property
    def _interval_adjust(self) -> str:
        """Stepwise adjustments give no intervals."""
        return self.adjust if self.adjust in ("tukey", "sidak", "none") else "bonferroni"

    def _limits(
        self, estimates: Floats, errors: Floats, groups: Integers, counts: list[int], inverse: Any, df: Floats
    ) -> dict[str, Floats]:
        critical = cache(lambda df, count: critical_ratio(self.level, df, self._interval_adjust, count))
        half = np.empty(len(estimates))
        half[groups] = errors[groups] * [
            [critical(each, count) for each in row] for row, count in zip(df[groups].tolist(), counts, strict=True)
        ]
        limits = [estimates - half, estimates + half]
        if inverse:
            limits = list(np.sort([inverse(limit)[0] for limit in limits], axis=0))
        return dict(
            zip(("asymp.LCL", "asymp.UCL") if self.df == inf else ("lower.CL", "upper.CL"), limits, strict=True)
        )

    def _notes(self, counts: list[int], is_undone: bool) -> list[str]:
        scale, notes = self.scale, []
        if self.averaged:
            notes.append(f"Results are averaged over the levels of: {', '.join(self.averaged)}")
        if isinstance(self.df, VaryingDf):
            notes.append(f"Degrees-of-freedom method: {self.df.method}")
        if scale and not scale.inverse:
            notes.append(
                f"Note: contrasts are still on the {scale.name} scale. Consider using\n"
                "      regrid() if you want contrasts of back-transformed estimates."
            )
        elif name := (scale.name if scale and not is_undone else self.scale_note):
            notes.append(f"Results are given on the {name} (not the response) scale.")
        if self.infer[0]:
            notes.append(f"Confidence level used: {format_number(self.level)}")
            notes += _adjustment_note("Conf-level", self._interval_adjust, counts, "estimates")
            notes += [f"Intervals are back-transformed from the {scale.name} scale"] if scale and is_undone else []
        if self.infer[1]:
            notes += _adjustment_note("P value", self.adjust, counts, "tests")
            notes += [f"Tests are performed on the {scale.name} scale"] if scale and is_undone else []
        return [note + " " for note in [*notes, self.covariance_note] if note]


def _adjustment_note(what: str, adjust: str, counts: list[int], things: str) -> list[str]:
    if adjust == "none" or max(counts) < 2:
        return []
    if len(set(counts)) > 1:
        family = "varying family sizes" if adjust == "tukey" else f"varying numbers of {things}"
    elif adjust == "tukey":
        family = f"comparing a family of {format_number(round_to(family_size(counts[0]), 2))} estimates"
    else:
        family = f"{counts[0]} {things}"
    return [f"{what} adjustment: {adjust} method for {family}"]


@dataclass(frozen=True, repr=False)
class MeansAndContrasts(Report):
    """The result of `emmeans(fit, "pairwise ~ a")`."""

    emmeans: Any
    contrasts: Any
    heading = "$emmeans"

    def summary(self, *args: Any, **options: Any) -> "MeansAndContrasts":
        """The summary of each."""
        return type(self)(*(part.summary(*args, **options) for part in (self.emmeans, self.contrasts)))

    def confint(self, *args: Any, **options: Any) -> "MeansAndContrasts":
        """The intervals of each."""
        return type(self)(*(part.confint(*args, **options) for part in (self.emmeans, self.contrasts)))

    def pairs(self, *args: Any, **options: Any) -> Any:
        """Differences between the means."""
        return self.emmeans.pairs(*args, **options)

    def contrast(self, *args: Any, **options: Any) -> Any:
        """Contrasts among the means."""
        return self.emmeans.contrast(*args, **options)

    def plot(self, **options: Any) -> Any:
        """The means with their intervals."""
        return self.emmeans.plot(**options)

    def parts(self) -> list[Part]:
        return [self.heading, *self.emmeans.parts(), "", "$contrasts", *self.contrasts.parts(), ""]
