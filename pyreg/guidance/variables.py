"""A model's variables as a reader sees them: which are logs, and which are made from the same columns of the data."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from pyreg.base.errors import withheld_warnings
from pyreg.design.frame import Frame
from pyreg.fit.response import transform_of, unwrapped
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Name, Node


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
    for label in labels:
        own = columns_of(frame, frame.terms.variables[label])
        met = list(dict.fromkeys(owner[name] for name in own if name in owner))
        columns = dict.fromkeys([*(name for other in met for name in other.columns), *own])
        cluster = Cluster((*(member for other in met for member in other.labels), label), tuple(columns))
        owner |= dict.fromkeys(cluster.columns, cluster)
        found |= dict.fromkeys(cluster.labels, cluster)
    return found


@contextmanager
def quietly() -> Iterator[None]:
    """For trial evaluations, and for repeating those whose warnings the fit has already given."""
    with withheld_warnings(), np.errstate(all="ignore"):
        yield
