"""A model's variables as a reader sees them: which are logs, and which are made from the same columns of the data."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import withheld_warnings
from pyreg.design.frame import Frame
from pyreg.fit.response import transform_of, unwrapped
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Name, Node

_COMPARED_ROWS = 64


class Logarithm(NamedTuple):
    """The log to `base` of the quantity `of`, which is `name` if it is a bare variable."""

    of: str
    base: float
    name: str | None


def as_logarithm(node: Node) -> Logarithm | None:
    transform, node = transform_of(node), unwrapped(node)
    if transform is None or transform.base is None or not isinstance(node, Call):
        return None
    inner = unwrapped(node.args[0])
    if transform.name.startswith("log1p"):
        return Logarithm(f"(1 + {deparse(inner)})", transform.base, None)
    if isinstance(inner, Name):
        return Logarithm(deparse(inner), transform.base, inner.id)
    return Logarithm(f"({deparse(inner)})", transform.base, None)


def columns_of(frame: Frame, node: Node) -> list[str]:
    """The columns of the data that `node` is computed from; `d$x` and `m[, 1]` count as columns of their own."""
    if isinstance(node, Name):
        table, known = frame.inputs.table, node.id in frame.inputs.scope
        is_column = (table is not None and node.id in table) or (known and frame.raw_value(node.id) is not None)
        return [node.id] if is_column else []
    if not isinstance(node, Call):
        return []
    if node.function in ("$", "[", "[["):
        return [deparse(node)]
    return list(dict.fromkeys(name for argument in node.args for name in columns_of(frame, argument)))


class Cluster(NamedTuple):
    """Variables of the formula that cannot change apart, such as x and I(x^2), and the columns they come from."""

    labels: tuple[str, ...]
    columns: tuple[str, ...]


def clusters(frame: Frame) -> dict[str, Cluster]:
    """The cluster of each variable that is in a term."""
    labels = list(dict.fromkeys(label for term in frame.terms.terms for label in term))
    owner: dict[str, Cluster] = {}
    found: dict[str, Cluster] = {}
    sources = _hand_made_powers(frame, labels)
    for label in labels:
        own = columns_of(frame, frame.terms.variables[sources.get(label, label)])
        met = list(dict.fromkeys(owner[name] for name in own if name in owner))
        columns = dict.fromkeys([*(name for other in met for name in other.columns), *own])
        cluster = Cluster((*(member for other in met for member in other.labels), label), tuple(columns))
        owner |= dict.fromkeys(cluster.columns, cluster)
        found |= dict.fromkeys(cluster.labels, cluster)
    return found


def _hand_made_powers(frame: Frame, labels: list[str]) -> dict[str, str]:
    """Columns of the data that are another predictor's square or cube, at any scale, each with that predictor."""
    bare = {label: frame.values[label] for label in labels if isinstance(frame.terms.variables[label], Name)}
    numbers = {label: x for label, x in bare.items() if isinstance(x, np.ndarray)}
    rows = np.linspace(0, frame.rows - 1, min(frame.rows, _COMPARED_ROWS)).astype(int)
    shapes, found = {_shape(x[rows]): label for label, x in numbers.items()}, {}
    for label, x in numbers.items():
        if len(numbers) > 1 and label not in found and len(np.unique(x[rows])) > 3:
            for centre, power in product((0.0, x.mean()), (2, 3)):
                other = shapes.get(_shape((x[rows] - centre) ** power), label)
                if other != label and np.corrcoef((x - centre) ** power, numbers[other])[0, 1] > 1 - 1e-10:
                    found[other] = label
    return found


def _shape(values: Floats) -> bytes:
    with np.errstate(all="ignore"):
        return bytes((np.round((values - values.min()) / np.ptp(values), 5) + 0.0).tobytes())


@contextmanager
def quietly() -> Iterator[None]:
    """For trial evaluations, and for repeating those whose warnings the fit has already given."""
    with withheld_warnings(), np.errstate(all="ignore"):
        yield
