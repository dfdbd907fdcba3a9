"""One sentence for each column of a linear predictor.

A column is a product. Its numbers and contrasts are compared; its full dummies say within which level. The
coefficient is that comparison wherever the other terms that hold the same compared variables are zero.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import floor, isfinite, log10, nan, prod
from typing import NamedTuple

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.design.coding import MATRIX_COLUMN, Atom, CodedTerm
from pyreg.guidance.explain.combinations import Combination, at_typical, segments
from pyreg.guidance.explain.scales import Meaning
from pyreg.guidance.explain.steps import Origin, Step, Variables
from pyreg.guidance.prose import listed, number, percent
from pyreg.guidance.variables import Cluster
from pyreg.language.deparse import name_text

_MOST_PLACES = 6
# A factor with more columns than this is summed up in one paragraph.
WIDE = 20
_DEGREES = {".L": "linear", ".Q": "quadratic", ".C": "cubic"}


class Reading(NamedTuple):
    """A row of the table. `value` and its limits are the numbers in the sentence, which are of this `kind`."""

    term: str
    estimate: float
    kind: str
    value: float
    lower: float
    upper: float
    sentence: str


@dataclass
class Coefficients:
    """One linear predictor, a value for each column. `unread` has the sentences of columns that have no reading."""

    scale: Meaning
    values: Floats
    limits: Floats
    covariance: Floats
    prefix: str = ""
    unread: Mapping[int, tuple[str, str]] = field(default_factory=dict)


def interval_words(level: float, lower: str, upper: str) -> str:
    return f"{percent(level, 6)} CI {lower} to {upper}"


def plain_numbers(values: Floats, null: float = 0.0) -> list[str]:
    """An estimate and its limits to the same decimals: enough to tell them from each other and from `null`."""
    if not (np.isfinite(values).all() and 1e-4 < np.abs(values).max() < 1e12):
        return [number(value) for value in values]
    if (values > 0).all() and values[2] > 30 * values[1] and values[0] < 0.7 * values[2] and null:
        return [number(value) for value in values]
    half = abs(values[2] - values[1]) / 2
    needs = [(abs(values[0]), 3), (half, 1), (max(abs(values[0] - null), half), 2)]
    decimals = min(max(0, *(digits - 1 - floor(log10(size)) for size, digits in needs if size > 0)), 9)
    return [f"{value:,.{decimals}f}" if abs(value) >= 10.0**-decimals else number(value, 1) for value in values]


class Reader:
    """Reads one linear predictor. `quantile` standard errors make half of a Wald interval at `level`."""

    def __init__(self, variables: Variables, estimates: Coefficients, level: float, quantile: float) -> None:
        self.variables, self.design, self.estimates = variables, variables.design, estimates
        self.scale, self.level, self.quantile = estimates.scale, level, quantile
        self.terms: list[CodedTerm] = [*([()] if self.design.intercept else []), *self.design.coded]
        self.spans = [*([range(1)] if self.design.intercept else []), *self.design.spans]
        self.cluster_count = len(set(variables.clusters.values()))
        self.terms_with: dict[str, list[CodedTerm]] = {}
        for term in self.terms:
            for label, _ in term:
                self.terms_with.setdefault(label, []).append(term)

    def readings(self, with_intercept: bool = True) -> Iterator[Reading]:
        """A reading of each column and, after the last column of a curve or trend, one of them all together."""
        curves = {columns[-1]: (cluster, columns) for cluster, columns in self._curves().items()}
        slopes = {j: x for cluster, _ in curves.values() for j, x in segments(self.variables, cluster).items()}
        for term, span in zip(self.terms, self.spans, strict=True):
            compared = [label for label, contrasts in term if contrasts]
            zeros = self._zeros(compared, [term])
            for column in span if term or with_intercept else ():
                reading = self._read(column, compared, zeros)
                if column in slopes and (slope := self._combined(reading.term, slopes[column][1])):
                    reading = slope._replace(estimate=reading.estimate, sentence=slopes[column][0] + slope.sentence)
                yield reading
                typical = at_typical(self.variables, column, zeros) if zeros and 0 < len(span) <= WIDE else None
                if typical and (found := self._combined(f"{reading.term}, at typical values", typical)):
                    yield found
                if column in curves:
                    yield from self._together(*curves[column])

    def _combined(self, name: str, combination: Combination) -> Reading | None:
        columns, weights, step, origins = combination
        estimate = float(weights @ self.estimates.values[columns])
        if not isfinite(estimate) or not weights.any() or any(j in self.estimates.unread for j in columns):
            return None
        half = self.quantile * np.sqrt(weights @ self.estimates.covariance[np.ix_(columns, columns)] @ weights)
        others = self.cluster_count > 1 + sum(" is " not in o.place or "its mean" in o.place for o in origins)
        return Reading(name, nan, *self._comparison(estimate + np.array([0, -half, half]), [step], origins, others))

    def _zeros(self, compared: Sequence[str], own: Sequence[CodedTerm]) -> list[str] | None:
        """The variables that must be zero for no other term to take part in a comparison; None if that cannot be."""
        inside, zeros = {label for term in own for label, _ in term}, []
        for term in self.terms_with[compared[0]] if compared else self.terms:
            if term not in own and set(compared) <= {label for label, _ in term}:
                vanishing = [label for label, contrasts in term if contrasts and label not in inside]
                if not vanishing:
                    return None
                zeros += vanishing
        return list(dict.fromkeys(zeros))

    def _origins(self, zeros: Sequence[str]) -> list[Origin]:
        by_cluster: dict[Cluster, tuple[str, ...]] = {}
        for label in zeros:
            cluster = self.variables.clusters[label]
            by_cluster[cluster] = (*by_cluster.get(cluster, ()), label)
        return [self.variables.origin(labels) for labels in by_cluster.values()]

    def _read(self, column: int, compared: list[str], zeros: list[str] | None) -> Reading:
        atoms, estimate = self.design.columns[column], float(self.estimates.values[column])
        name = self.estimates.prefix + self.design.names[column]
        moved = sorted((atom for atom in atoms if atom[0] in compared), key=lambda a: self.variables.is_factor(a[0]))
        steps = [self.variables.step(atom) for atom in moved]
        unread = self.estimates.unread.get(column)
        if unread is None and None in steps:
            unread = "part", self._part_sentence(moved[steps.index(None)], len(atoms) > 1)
        if unread is None and zeros is None:
            unread = "part", "This coefficient overlaps with other terms of the model, and means nothing alone."
        if unread is not None:
            return Reading(name, estimate, unread[0], nan, nan, nan, unread[1])
        assert zeros is not None
        within = [Origin(self.variables.at_level(label, code)) for label, _, code in atoms if label not in compared]
        origins = within + self._origins(zeros)
        numbers = np.array([estimate, *self.estimates.limits[column]])
        if not steps:
            return Reading(name, estimate, *self._baseline(numbers, origins))
        is_one_of_many = any(
            kind == MATRIX_COLUMN and self.design.variables[label].width(True) > 1 for label, kind, _ in moved
        )
        others = is_one_of_many or self.cluster_count > len(steps) + len(origins)
        return Reading(name, estimate, *self._comparison(numbers, list(filter(None, steps)), origins, others))

    def _baseline(self, numbers: Floats, origins: list[Origin]) -> tuple[str, float, float, float, str]:
        values = np.array(self.scale.inverse(numbers), dtype=float)
        values[1:] = np.sort(values[1:]) if np.isfinite(values).all() else values[1:]
        if not values[1] <= values[0] <= values[2] and np.isfinite(values).all():
            values[1:] = nan  # the interval spans a pole of the link
        shown = plain_numbers(values, float(self.scale.level.startswith("probability")))
        where = _where([*origins, Origin(self.scale.provided or "")], self.scale.inverse is not np.asarray)
        sentence = f"{where}the estimated {self.scale.level} is {shown[0]} ({self._interval(values, shown)})."
        if outside := [origin.outside for origin in origins if origin.outside]:
            sentence += f" That point is outside the data ({listed(outside, 2)}), so it only anchors the equation."
        return "baseline", values[0], values[1], values[2], sentence[0].upper() + sentence[1:]

    def _comparison(
        self, numbers: Floats, steps: list[Step], origins: list[Origin], others: bool
    ) -> tuple[str, float, float, float, str]:
        scale = self.scale
        values = scale.effect(numbers * prod(step.size for step in steps))
        words = [step.words for step in steps]
        claim = self._association(words[0], values) if len(steps) == 1 else self._interaction(words, values)
        sentence = _where(origins, bool(scale.ratio)) + claim + ", with the other predictors fixed" * others + "."
        if outside := [origin.outside for origin in origins if origin.outside]:
            sentence += f" That point is outside the data ({listed(outside, 2)}), so do not read this on its own."
        elif values[1] <= (null := int(bool(scale.ratio))) <= values[2]:
            sentence += f" The interval includes {null}, so even the direction is uncertain."
        kind = scale.ratio or "difference"
        if len(steps) > 1:
            kind = f"ratio of {kind}s" if scale.ratio else "difference of differences"
        # A variable's name keeps its case, so a sentence never starts with one.
        opening = "Having " if not origins and len(steps) == 1 and not sentence.startswith("a ") else ""
        sentence = opening + sentence
        return kind, values[0], values[1], values[2], sentence[0].upper() + sentence[1:]

    def _association(self, step: str, values: Floats) -> str:
        if self.scale.ratio is None:
            size, interval = self._shift(values)
            return f"{step} is associated with {size} {self.scale.subject} ({interval})"
        shown, ratio = plain_numbers(values, 1.0), values[0]
        size = f"{shown[0]} times the" if ratio >= 2 else f"{percent(abs(ratio - 1), 3)} {_direction(ratio - 1)}"
        detail = f"{self.scale.ratio} {shown[0]}, {self._interval(values, shown)}"
        return f"{step} is associated with {size} {self.scale.subject} ({detail})"

    def _interaction(self, steps: list[str], values: Floats) -> str:
        scale = self.scale
        measure = f"ratio of the {scale.subject}" if scale.ratio else f"difference in {scale.subject}"
        what = f"the {measure} that goes with {steps[0]}"
        if len(steps) > 2:
            what = f"the interaction of {listed(f'({step})' for step in steps[:-1])} in {scale.subject}"
        if scale.ratio is None:
            size, interval = self._shift(values)
            return f"{what} is {size} ({interval}) for {steps[-1]}"
        shown = plain_numbers(values, 1.0)
        return f"{what} is multiplied by {shown[0]} ({self._interval(values, shown)}) for {steps[-1]}"

    def _shift(self, values: Floats) -> tuple[str, str]:
        """A difference and its interval, with the signs in words."""
        sizes = [text.lstrip("-") for text in plain_numbers(values)]
        shown = [f"{size} {_direction(value)}" for size, value in zip(sizes, values, strict=True)]
        if values[1] * values[2] > 0:
            shown[1:] = sizes[1:] if values[1] > 0 else sizes[:0:-1]
        return shown[0], self._interval(values, shown)

    def _interval(self, values: Floats, shown: Sequence[str]) -> str:
        if np.isnan(values[1:]).any():
            return "no interval can be given"
        return interval_words(self.level, shown[1], shown[2])

    def _part_sentence(self, atom: Atom, in_interaction: bool) -> str:
        label, _, index = atom
        variables, cluster = self.variables, self.variables.clusters[label]
        if len(cluster.labels) > 1:
            others = listed((other for other in cluster.labels if other != label), 3)
            return f"This coefficient means nothing alone: {label} and {others} do not vary independently."
        if variables.is_trend(label):
            degree = _DEGREES.get(self.design.variables[label].suffixes[index], f"degree-{index + 1}")
            trend = f"the {degree} trend across the ordered levels of {variables.name(label)}"
            if not in_interaction:
                return f"These code the ordered levels of {variables.name(label)} as trends, and describe no one level."
            return f"This is an interaction with {trend}; it does not describe any one level."
        if variables.is_factor(label):
            return f"This is a weighted contrast of the levels of {variables.name(label)}, with no plain reading."
        source = listed(map(name_text, cluster.columns))
        return f"This coefficient means nothing alone: it is one of several that together describe {source}."

    def _curves(self) -> dict[Cluster, list[int]]:
        """The columns made from one cluster alone, for the clusters whose columns have no separate readings."""
        found: dict[Cluster, list[int]] = {}
        for term, span in zip(self.terms, self.spans, strict=True):
            owners = {self.variables.clusters[label] for label, _ in term}
            if len(owners) == 1 and span and all(contrasts for _, contrasts in term):
                found.setdefault(owners.pop(), []).extend(span)
        return {
            cluster: columns
            for cluster, columns in found.items()
            if len(columns) > 1 and self.variables.step(self.design.columns[columns[0]][0]) is None
        }

    def _together(self, cluster: Cluster, columns: list[int]) -> Iterator[Reading]:
        """The curve between the quartiles, or a factor's last level against its first."""
        own = [term for term, span in zip(self.terms, self.spans, strict=True) if span and span[0] in columns]
        needs = [self._zeros([label], own) for label in cluster.labels]
        if None in needs:
            return
        zeros = list(dict.fromkeys(label for need in needs for label in need or ()))
        if set(zeros) & set(cluster.labels):
            return
        pairs = list(self._middle_levels(cluster))
        if ends := self._ends(cluster):
            pairs.append((f"{ends[0]}, all together", *ends[1:]))
        for name, words, rows in pairs:
            cells = [prod(self.variables.atom_values(atom, rows) for atom in self.design.columns[j]) for j in columns]
            change = Combination(columns, np.array(cells) @ [-1.0, 1.0], Step(words), self._origins(zeros))
            if reading := self._combined(self.estimates.prefix + name, change):
                yield reading

    def _middle_levels(self, cluster: Cluster) -> Iterator[tuple[str, str, list[int]]]:
        """Each level of an ordered factor against the first, but the last, which `_ends` gives."""
        variables, label = self.variables, cluster.labels[0]
        if cluster.labels == (label,) and variables.is_trend(label):
            rows = np.unique(variables.frame.values[label].codes, return_index=True)[1].tolist()  # type: ignore[union-attr]
            for code, row in enumerate(rows[1:-1] if len(rows) <= WIDE else (), 1):
                name = variables.at_level(label, code)
                yield name, f"{name} rather than {variables.level(label, 0)}", [rows[0], row]

    def _ends(self, cluster: Cluster) -> tuple[str, str, list[int]] | None:
        """What is compared, in a word and in full, and a row of the data at each end."""
        variables, label = self.variables, cluster.labels[0]
        if cluster.labels == (label,) and variables.is_factor(label):
            codes = variables.frame.values[label].codes  # type: ignore[union-attr]
            words = f"{variables.at_level(label, codes.max())} rather than {variables.level(label, codes.min())}"
            return (
                variables.name(label),
                f"{words} (the last level and the first)",
                [int(codes.argmin()), int(codes.argmax())],
            )
        x = variables.raw(cluster)
        if x is None:
            return None
        (low, high), which = np.quantile(x, [0.25, 0.75], method="nearest"), "values nearest the quartiles"
        if low == high:
            low, high, which = x.min(), x.max(), "extremes"
        name = name_text(cluster.columns[0])
        words = f"{name} = {number(high, 6)} rather than {number(low, 6)} (its {which})"
        return name, words, [int((x == low).argmax()), int((x == high).argmax())]


def _direction(change: float) -> str:
    return "lower" if change < 0 else "higher"


def _where(origins: Sequence[Origin], transformed: bool) -> str:
    """The opening of a sentence that holds only at these places."""
    places = [origin.place for origin in origins if origin.place]
    averages = [origin.average for origin in origins if origin.average]
    zeros = [place for place in places if place.endswith(" = 0")]
    if len(zeros) > _MOST_PLACES and len(zeros) == len(set(zeros)):
        places = [place for place in places if place not in zeros]
        places.append(f"{listed((place[:-4] for place in zeros), 3)} are all 0")
    clauses = [f"where {listed(places, len(places))}, "] if places else []
    if averages:
        clauses.append(f"averaging {'on the scale of the equation ' * transformed}over {listed(averages)}, ")
    return "and ".join(clauses)
