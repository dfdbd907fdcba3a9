"""Running R code among the columns of a frame."""

import keyword
import sys
from collections import ChainMap
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, did_you_mean
from pyreg.base.caller import user_frame, user_scope
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.base.labels import same_order
from pyreg.design.frame import subset_rows
from pyreg.design.inputs import find_names, formula_functions
from pyreg.language.builtin import BUILTINS, Site, plain_name
from pyreg.language.deparse import deparse
from pyreg.language.environment import Environment, UnknownVariable
from pyreg.language.evaluate import evaluate
from pyreg.language.objects import SIZES, call_python, is_homemade, python_argument
from pyreg.language.parse import parse
from pyreg.language.syntax import Call, Constant, Name, Node, function_names, variable_names
from pyreg.language.terms import read_formula
from pyreg.rbase.columns import as_column, as_frame, flattened
from pyreg.rbase.results import as_result
from pyreg.report.arrays import printed
from pyreg.report.series import RColumn
from pyreg.report.tables import RFrame
from pyreg.values.convert import length, to_python
from pyreg.values.kinds import Matrix

Columns = list[tuple[Any, Any]]
_ATTACHED: list[tuple[Any, dict[str, Any], dict[str, Any]]] = []  # the frame, where its columns went, and which


@printed
def with_(data: Any, expr: str) -> Any:
    """The value of R code that sees the columns of `data`, then your variables and functions, then pyreg's.

    >>> round(with_(data("cars"), "cov(speed, dist) / var(speed)"), 4)
    3.9324
    """
    if not isinstance(expr, str):
        raise ArgumentError('expr should be R code in quotes, as in with_(d, "mean(x)")')
    return _Scope(data).value(parse(expr))


@printed
def transform(_data: Any, /, **columns: Any) -> pd.DataFrame:
    """A copy of the frame with columns added or replaced. Text is R code, which sees only the old columns.

    A column set to None is dropped.

    >>> transform(data("cars"), ratio="dist / speed").loc[1].tolist()
    [4.0, 2.0, 0.5]
    """
    frame = as_frame(_data, "transform")
    scope, result = _Scope(frame), frame.copy()
    for name, code in columns.items():
        _assign(result, name, scope.value(parse(code)) if isinstance(code, str) else code)
    return result


@printed
def within(data: Any, /, **columns: Any) -> pd.DataFrame:
    """As `transform`, but each column sees those before it. As in R, the new ones are added last first.

    >>> names(within(data("cars"), kmh="speed * 1.609", square="kmh^2"))
    ['speed', 'dist', 'square', 'kmh']
    """
    result = frame = as_frame(data, "within").copy()
    for name, code in columns.items():
        result = transform(result, **{name: code})
    new = [name for name in reversed(result.columns) if name not in frame.columns]
    return result[[name for name in frame.columns if name in result.columns] + new]


@checked
def attach(what: Any) -> None:
    """Make a copy of each column a global variable, until `detach`. As in R, your own variables keep their values.

    A dot becomes an underscore, and the name of a function or keyword gains one: `len_`. Formulas use R's spelling.

    >>> attach(data("cars"))
    >>> mean(speed)
    15.4
    >>> detach()
    """
    home, placed = user_frame()[0].f_globals, {}
    for label, column in what.items() if isinstance(what, Mapping) else as_frame(what, "attach").items():
        name = str(label).replace(".", "_")
        column = what[label] if isinstance(what, RFrame) else column  # the rows' labels are not its names
        if keyword.iskeyword(name) or hasattr(sys.modules["builtins"], name) or callable(home.get(name)):
            name += "_"
        if name in home and not any(name in own and own[name] is home[name] for _, _, own in _ATTACHED):
            warn(f"the column {label!r} is masked by your own {name!r}", DataWarning)
        else:
            home[name] = placed[name] = column.copy() if hasattr(column, "copy") else column
    _ATTACHED.append((what, home, placed))


@checked
def detach(name: Any = None) -> None:
    """Take away the variables that `attach` made for this frame, or for the last one.

    >>> attach(data("cars"))
    >>> detach()
    >>> "speed" in globals()
    False
    """
    name = user_scope().get(name, name) if isinstance(name, str) else name
    places = [place for place, (frame, _, _) in enumerate(_ATTACHED) if name is None or frame is name]
    if not places:
        raise ArgumentError("that is not attached; detach() with no argument takes away the last frame")
    _, home, placed = _ATTACHED.pop(places[-1])
    for key, column in placed.items():
        if home.get(key) is column:
            del home[key]
            home.update((key, own[key]) for _, where, own in _ATTACHED if where is home and key in own)


def formula_columns(formula: Any, data: Any, subset: Any = None, sum_on_left: bool = False) -> tuple[Columns, Columns]:
    """The named columns on each side of `y ~ a + b` or `cbind(x, y) ~ .`, with their types and missing values."""
    read, scope = read_formula(formula), _Scope({} if data is None else data)
    used = {*variable_names(read.as_node())}

    def columns(node: Node | None, joints: tuple[str, ...]) -> Columns:
        if node is None or (isinstance(node, Constant) and node.value == 1):
            return []
        if node == Name("."):
            return [(name, as_column(column, name)) for name, column in scope.columns.items() if name not in used]
        if isinstance(node, Call) and node.function in joints:
            parts = [(name, columns(arg, joints)) for name, arg in zip(node.names, node.args, strict=True)]
            return [(name or own, column) for name, found in parts for own, column in found]
        if isinstance(node, Call) and node.function in ("-", "|") and "+" in joints:
            raise ArgumentError(f"{deparse(node)} should list variables with +")
        return flattened(node.id if isinstance(node, Name) else deparse(node), scope.value(node))

    left = columns(read.lhs, ("+",) if sum_on_left else ("cbind",))
    right = list(dict(columns(read.rhs, ("+", "*", ":"))).items())
    if len(counts := {len(column) for _, column in left + right}) > 1:
        raise DataError(f"the variables have different lengths: {sorted(counts)}")
    if subset is None or not counts:
        return left, right
    rows = subset_rows(pd.DataFrame(index=range(*counts)) if data is None else as_frame(data, "subset"), subset)
    return [(name, x[rows]) for name, x in left], [(name, x[rows]) for name, x in right]


class _Scope:
    """The columns, then the caller's names, then pyreg's."""

    def __init__(self, data: Any) -> None:
        data = data if isinstance(data, Mapping) else as_frame(data, "with_")
        self.columns = {str(name): column for name, column in data.items()}
        self.index = getattr(data, "index", None)
        self.names: Any = ChainMap(user_scope(), vars(sys.modules["pyreg"]))  # type: ignore[arg-type]

    def find(self, name: str) -> Any:
        return self.columns[name] if name in self.columns else dict(find_names([name], self.names, {}))[name]

    def function(self, node: Node) -> Callable[..., Any] | None:
        """The Python function that a call runs, unless the formula language does the job."""
        if not isinstance(node, Call):
            return None
        name = node.function.rpartition(":")[2].replace(".", "_")
        found = (self.names.get(key) for key in (name, name + "_"))
        function = next((f for f in found if callable(f) and (is_homemade(f) or _is_ours(f))), None)
        if function is None or is_homemade(function) or plain_name(node.function) not in (*BUILTINS, *SIZES):
            return function
        # The language's values have no names, so what makes or receives them is left to Python.
        is_labelled = name == "quantile" or (name in ("c", "cbind") and any(node.names))
        return function if is_labelled or any(map(self.function, node.args[:1])) else None

    def value(self, node: Node) -> Any:
        if isinstance(node, Name):
            try:
                return self.find(node.id)
            except KeyError:
                if _is_ours(function := self.names.get(node.id + "_")):  # as in FUN = max
                    return function
        elif isinstance(node, Constant) and node.value is None:
            return None
        elif isinstance(node, Call) and node.function == "~":
            return deparse(node)
        elif isinstance(node, Call) and node.function == "list":
            items = [self.value(arg) for arg in node.args]
            return dict(zip(node.names, items, strict=True)) if all(node.names) else items
        elif isinstance(node, Call) and (function := self.function(node)):
            return self._called(function, node)
        return self._evaluated(node)

    def _evaluated(self, node: Node) -> Any:
        env = Environment(self.find, functions=formula_functions(list(function_names(node)), self.names, {}))
        same_order(
            (name, self.find(name)) for name in variable_names(node) if name in self.columns or name in self.names
        )
        try:
            value = evaluate(node, env)
        except UnknownVariable as error:
            raise DataError(f"{error}{did_you_mean(error.name, self.columns)}") from None
        clock = Site("(", Call("(", (node,), (None,)), env, [value]).clock(value)
        result = clock.to_pandas(value) if clock and isinstance(value, np.ndarray) else to_python(value)
        uses_columns = any(name in self.columns for name in variable_names(node))
        if isinstance(value, Matrix):
            return as_result(result)
        if length(value) == 1 and not isinstance(result, pd.Categorical):
            return result.tolist()[0] if uses_columns or result.dtype != float else python_argument(result, True)
        is_column = uses_columns and self.index is not None and len(self.index) == len(result)
        return RColumn(result, index=self.index) if is_column else as_result(result)

    def _called(self, function: Callable[..., Any], node: Call) -> Any:
        arguments = [
            (name + "_" * keyword.iskeyword(name) if name else None, self.value(arg))
            for name, arg in zip(node.names, node.args, strict=True)
        ]
        # The call is made from a frame whose variables are the columns, so formulas and titles find their names.
        variables = {name: value for scope in self.names.maps[0].maps[::-1] for name, value in scope.items()}
        relay = eval("lambda _f: lambda *_a, **_k: _f(*_a, **_k)", {**variables, **self.columns})
        return call_python(relay(function), arguments, deparse(node), may_be_none=True)


def _is_ours(function: Any) -> bool:
    return (getattr(function, "__module__", None) or "").startswith("pyreg.")


def _assign(frame: pd.DataFrame, name: str, value: Any) -> None:
    if value is None:
        if name in frame.columns:
            del frame[name]
        return
    same_order([("the frame", frame), (name, value)])
    for label, column in flattened(name, value):
        if len(column) != len(frame) and (not len(column) or len(frame) % len(column)) and len(column) != 1:
            raise DataError(f"{label!r} has {len(column)} values, but the frame has {len(frame)} rows")
        frame[label] = column.take(np.arange(len(frame)) % max(len(column), 1))
