"""Finding the labelled vectors that R code matches by position, so that their order can be checked."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from pyreg.base.labels import own_labels
from pyreg.language.builtin import BUILTINS, plain_name
from pyreg.language.deparse import deparse
from pyreg.language.objects import LABELS, SIZES, field
from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node

ROW_EXTRACTORS = ("residuals", "fitted", "weights", "hatvalues", "cooks_distance", "rstandard", "rstudent", "dffits")


def labelled_parts(node: Node, find: Callable[[str], Any]) -> Iterator[tuple[str, pd.Index]]:
    """The text and labels of each part that gives `node` a value for each row. Summaries and lookups give none."""
    pending = [node]
    while pending:
        node = pending.pop()
        if (labels := _labels_of(node, find)) is not None:
            yield deparse(node), labels
        elif isinstance(node, Call):
            pending.extend(_row_arguments(node)[::-1])


def picked_column(node: Node) -> tuple[str, str] | None:
    """The frame and the column in `d$x`, `d[["x"]]` or `d[, "x"]`."""
    if isinstance(node, Call) and node.function in ("$", "[[", "[") and isinstance(node.args[0], Name):
        key = node.args[-1]
        if node.function == "$" and isinstance(key, Name):
            return node.args[0].id, key.id
        if isinstance(key, Constant) and isinstance(key.value, str) and set(node.args[1:-1]) <= {EMPTY}:
            return node.args[0].id, key.value
    return None


def _labels_of(node: Node, find: Callable[[str], Any]) -> pd.Index | None:
    if not isinstance(node, Call):
        return own_labels(find(node.id)) if isinstance(node, Name) else None
    if picked := picked_column(node):
        owner = find(picked[0])
        if isinstance(owner, pd.DataFrame):
            return own_labels(owner)
        has_fields = isinstance(owner, Mapping) or (owner is not None and node.function == "$")
        return own_labels(field(owner, picked[1], picked[0])) if has_fields else None
    if node.args and isinstance(node.args[0], Name):
        name = node.function.replace(".", "_")
        if name in ROW_EXTRACTORS or (name == "predict" and len(node.args) == 1):
            frame = getattr(find(node.args[0].id), "__dict__", {}).get("frame")
            return None if frame is None or frame.partitioned else frame.labels
    return None


def _row_arguments(node: Call) -> tuple[Node, ...]:
    name = plain_name(node.function)
    if name in ("$", "[[", "%in%", "is.element", "match"):
        return node.args[:1]
    if name == "[":
        return node.args[:1] if node.args[1:2] == (EMPTY,) else node.args[1:2]
    is_summary = name in (*SIZES, *LABELS, "sort") or (name in BUILTINS and BUILTINS[name].kind == "summary")
    return () if is_summary else node.args
