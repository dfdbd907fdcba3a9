"""Sums of coefficients that say more than any one: a broken line's slopes, and an effect at typical values."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.design.coding import VECTOR
from pyreg.guidance.explain.steps import Origin, Step, Variables
from pyreg.guidance.variables import Cluster


class Combination(NamedTuple):
    """These `weights` on these `columns` give the `step`, at the `origins`."""

    columns: list[int]
    weights: Floats
    step: Step
    origins: list[Origin]


def segments(variables: Variables, cluster: Cluster) -> dict[int, tuple[str, Combination]]:
    """For x with hinges such as pmax(x - 10, 0): for each column, what it is, and the slope from there on."""
    design, x = variables.design, variables.raw(cluster)
    own = [j for j, atoms in enumerate(design.columns) if any(atom[0] in cluster.labels for atom in atoms)]
    if x is None or len(own) < 2 or any(len(design.columns[j]) > 1 or design.columns[j][0][1] != VECTOR for j in own):
        return {}
    knots = {}
    for j in own:
        values = variables.atom_values(design.columns[j][0], slice(None))
        knots[j] = -np.inf if np.array_equal(values, x) else float(x.max() - values[x.argmax()])
        if knots[j] > -np.inf and not np.allclose(values, np.maximum(x - knots[j], 0), 0, 1e-9 * np.ptp(x)):
            return {}
    order, name, found = sorted(own, key=knots.__getitem__), cluster.columns[0], {}
    if knots[order[0]] > -np.inf:
        return {}
    ends = [variables.value_text(name, knots[j], 6) for j in order[1:]]
    for k, (j, low, high) in enumerate(zip(order, [None, *ends], [*ends, None], strict=True)):
        span = f"between {low} and {high}" if low and high else f"above {low}" if low else f"below {high}"
        opening = f"This is the change in slope at {name} = {low}. " if low else ""
        step = variables.unit_step(name, x)
        found[j] = opening, Combination(order[: k + 1], np.ones(k + 1), step, [Origin(f"{name} is {span}")])
    return found


def at_typical(variables: Variables, column: int, zeros: Sequence[str]) -> Combination | None:
    """A main effect with each number that it interacts with at its median, if zero lies outside that one's data."""
    design, atoms = variables.design, variables.design.columns[column]
    step = variables.step(atoms[0]) if len(atoms) == 1 else None
    holding = [term for term in design.coded if atoms and atoms[0][0] in dict(term)]
    if step is None or not all(contrasts for term in holding for _, contrasts in term):
        return None
    rows: dict[str, int] = {}
    origins = []
    for cluster in dict.fromkeys(variables.clusters[label] for label in zeros):
        labels, x = tuple(label for label in zeros if label in cluster.labels), variables.raw(cluster)
        origin = variables.origin(labels)
        if origin.outside and x is not None and not any(map(variables.is_factor, labels)):
            median, name = np.quantile(x, 0.5, method="nearest"), cluster.columns[0]
            rows |= dict.fromkeys(labels, int((x == median).argmax()))
            origin = Origin(f"{name} = {variables.value_text(name, median, 5)} (a middle value)")
        origins.append(origin)
    if not rows or any(origin.outside for origin in origins):
        return None
    weights = {
        j: prod(variables.atom_values(atom, [rows[atom[0]]])[0] for atom in others if atom != atoms[0])
        for j, others in enumerate(design.columns)
        if atoms[0] in others and all(atom == atoms[0] or atom[0] in rows for atom in others)
    }
    return Combination(list(weights), np.array(list(weights.values()), float), step, origins)
