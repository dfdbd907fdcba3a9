"""Learning a formula's transforms (poly, scale, knots, cut, levels) from every partition."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError, UnsupportedError
from pyreg.design.inputs import Inputs
from pyreg.design.partitions.quantiles import exact_quantiles
from pyreg.design.partitions.table import Partitions
from pyreg.design.tables import PandasTable, PartitionedTable
from pyreg.language.deparse import deparse
from pyreg.language.environment import Environment, MemorySample, Sample
from pyreg.language.evaluate import evaluate_argument, is_rowwise
from pyreg.language.syntax import Call, Node, function_names, variable_names
from pyreg.values.convert import as_numbers
from pyreg.values.kinds import Matrix, Value

T = TypeVar("T")
_HEAD_ROWS = 100


def learn_from_partitions(inputs: Inputs, table: PartitionedTable, nodes: list[Node]) -> dict[str, Any]:
    """Evaluate `nodes` on a few rows, while each learner that they meet makes its own passes over all of them."""
    names = list(dict.fromkeys(name for node in nodes for name in variable_names(node)))
    head = table.only(names).first(_HEAD_ROWS)
    if not len(head):
        raise DataError("the data have no rows")
    in_calls = {name for node in nodes if isinstance(node, Call) for name in variable_names(node)}
    head = _with_all_categories(head, table, in_calls)
    local = replace(inputs, table=PandasTable(head))
    env = _PartitionedEnvironment(local, table)
    for node in nodes:
        inputs.evaluate(node, env)
        check_rowwise(node, inputs, table)
    return env.learned


def check_rowwise(node: Node, inputs: Inputs, table: PartitionedTable) -> None:
    if not is_rowwise(node, table.keys) or set(function_names(node)) & set(inputs.functions):
        raise UnsupportedError(
            f"on a Dask frame each row of {deparse(node)} must follow from that row's columns by R's own functions; "
            "compute it as a column first"
        )


def _with_all_categories(head: pd.DataFrame, table: PartitionedTable, names: set[str]) -> pd.DataFrame:
    """Parquet gives each partition only the categories that its own file has."""
    keys = [key for key, dtype in head.dtypes.items() if str(key) in names and isinstance(dtype, pd.CategoricalDtype)]
    unknown = [key for key in keys if not table.source[key].cat.known]
    if unknown:
        found = table.only(map(str, unknown)).map(lambda part: {key: list(part[key].cat.categories) for key in unknown})
        head = head.copy()
        for key in unknown:
            head[key] = head[key].cat.set_categories(list(dict.fromkeys(level for one in found for level in one[key])))
    return head


class _PartitionedEnvironment(Environment):
    def __init__(self, local: Inputs, table: PartitionedTable) -> None:
        super().__init__(local.lookup, functions=local.functions)
        self.local, self.table = local, table

    def sample(self, nodes: tuple[Node, ...], values: tuple[Value, ...]) -> Sample:
        names = [name for node in nodes for name in variable_names(node) if name in self.table]
        if not names:
            return MemorySample(values)
        return _PartitionedSample(self.table.only(names), partial(_arguments, self.local, dict(self.learned), nodes))

    def __getstate__(self) -> dict[str, Any]:
        # A learner's closure holds its environment, and goes to the workers without the table.
        return self.__dict__ | {"table": None}


def _arguments(local: Inputs, learned: dict[str, Any], nodes: tuple[Node, ...], partition: pd.DataFrame) -> list[Any]:
    env = replace(local, table=PandasTable(partition)).environment(learned)
    return [evaluate_argument(node, env) for node in nodes]


class _PartitionedSample:
    def __init__(self, partitions: Partitions, arguments: Callable[[pd.DataFrame], list[Any]]) -> None:
        self.partitions, self.arguments = partitions, arguments

    def map(self, function: Callable[..., T]) -> list[T]:
        results = self.partitions.map(partial(_apply, function, self.arguments))
        return [result for listed in results for result in listed]

    def quantiles(self, probs: Floats) -> Floats:
        return np.array(exact_quantiles(lambda report: self.map(partial(_report_on_first, report)), list(probs)))


def _apply(function: Callable[..., T], arguments: Callable[[pd.DataFrame], list[Any]], rows: pd.DataFrame) -> list[T]:
    with np.errstate(all="ignore"):
        return [function(*arguments(rows))] if len(rows) else []


def _report_on_first(report: Callable[[Floats], T], first: Value, *others: Value) -> T:
    return report(first.values.ravel() if isinstance(first, Matrix) else as_numbers(first, "a quantile's data"))
