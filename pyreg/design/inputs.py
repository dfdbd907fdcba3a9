"""Everything that a model is made from, gathered at the call so that it can be fitted again later."""

import copy
import sys
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, fields, replace
from types import ModuleType
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from pyreg.base.arguments import did_you_mean, match_option
from pyreg.base.arrays import Integers
from pyreg.base.caller import scope_of, user_scope
from pyreg.base.errors import ArgumentError, DataError, needs_memory
from pyreg.base.labels import own_labels, same_labels
from pyreg.design.loans import trusting
from pyreg.design.row_order import ROW_EXTRACTORS, labelled_parts, picked_column
from pyreg.design.tables import Table, as_table, row_count, row_labels, series_labels, snapshot, take_rows
from pyreg.language.builtin import BUILTINS, plain_name
from pyreg.language.deparse import deparse
from pyreg.language.environment import Environment, UnknownVariable
from pyreg.language.evaluate import evaluate
from pyreg.language.parse import parse
from pyreg.language.syntax import Call, Constant, Name, Node, function_names, variable_names, walk
from pyreg.language.terms import ORDINARY, Formula, Grammar, Terms, expand_terms, read_formula
from pyreg.values.convert import is_dask, to_value
from pyreg.values.kinds import Logical, Value

NA_ACTIONS = ("na.omit", "na.exclude", "na.fail")
_EXTRACTORS = ("coef", "predict", "summary", "sigma", "nobs", *ROW_EXTRACTORS)
_COMPUTING = ("pyreg.distributions", "pyreg.rbase.vectors", "pyreg.rbase.matrices")
_WITH_EFFECTS = ("cat", "set_seed")
# R code, or a value with one entry for each row of the data.
RowArgument = Node | Value | None


@dataclass(frozen=True, slots=True)
class Inputs:
    """`scope` and `functions` hold copies of what the R code uses from the caller.

    Rows are also dropped where one of `required` is missing, so that models can be compared on the same rows.
    `given_labels` are those of a Series given as subset, weights or offset; None once rows were taken by position.
    """

    formula: Formula
    table: Table | None = None
    subset: RowArgument = None
    weights: RowArgument = None
    offset: RowArgument = None
    na_action: str = "na.omit"
    contrasts: Mapping[str, Any] = field(default_factory=dict)
    scope: Mapping[str, Any] = field(default_factory=dict)
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    required: tuple[Node, ...] = ()
    given_labels: Mapping[str, pd.Index | None] | None = field(default_factory=dict)
    grammar: Grammar = ORDINARY
    evaluated: Mapping[str, Value] = field(default_factory=dict)  # by their text: the terms that a model frame holds

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds only the variables in use."""
        nodes = [*self.code(), *self.required]
        names = {name for node in nodes for name in variable_names(node)}
        table = self.table if self.table is None else self.table.holding(self.table.keys if "." in names else names)
        scope = {name: _part_in_use(name, value, nodes) for name, value in self.scope.items() if name in names}
        lean = replace(self, table=table, scope=scope)
        return Inputs, tuple(getattr(lean, each.name) for each in fields(self))

    def __copy__(self) -> "Inputs":
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "Inputs":
        return Inputs(*(copy.deepcopy(getattr(self, each.name), memo) for each in fields(self)))

    def terms(self) -> Terms:
        return expand_terms(self.formula, None if self.table is None else self.table.names, self.grammar)

    def need_memory(self, needer: str = "this") -> None:
        if self.table is not None and self.table.partitioned:
            needs_memory(needer)

    def code(self) -> list[Node]:
        return [self.formula.as_node(), *filter(is_code, (self.subset, self.weights, self.offset))]

    def checked_once(self) -> AbstractContextManager[None]:
        """For a fit: the columns on loan are checked now, and not on each of its passes."""
        return trusting(self.table.loans) if self.table is not None and self.table.shared else nullcontext()

    def lookup(self, name: str) -> Any:
        return self.table.column(name) if self.table is not None and name in self.table else self.scope[name]

    def environment(self, learned: dict[str, Any] | None = None) -> Environment:
        """For a fit; or, given what a fit `learned`, for new rows."""
        return Environment(self.lookup, learned, learned is not None, self.functions)

    def evaluate(self, node: Node, env: Environment) -> Value:
        if self.evaluated and (label := deparse(node)) in self.evaluated:
            return self.evaluated[label]
        try:
            value = evaluate(node, env)
        except UnknownVariable as error:
            raise DataError(self._unknown(error.name)) from None
        if self.scope or (self.table is not None and self.table.rows is None):
            self._check_order((repr(text), labels) for text, labels in labelled_parts(node, self._as_given))
        return value

    def _as_given(self, name: str) -> Any:
        """A variable, if it may have labels of its own. Of the data's columns, only those of a dict can."""
        if self.table is None or name not in self.table:
            return self.scope.get(name)
        return self.table.column(name) if self.table.rows is None and not self.table.partitioned else None

    def _check_order(self, labelled: Iterable[tuple[str, pd.Index | None]]) -> None:
        """Compare labels with the data's, or else with those of the formula's first variable of that length."""
        for name, own in labelled if self.given_labels is not None else ():
            labels = None if self.table is None else self.table.index
            if own is not None and (labels is None or len(labels) != len(own)):
                parts = labelled_parts(self.formula.as_node(), self._as_given)
                labels = next((labels for _, labels in parts if len(labels) == len(own)), None)
            same_labels(own, labels, name)

    def _given(self, arguments: Mapping[str, Any]) -> "Inputs":
        """With the labels of the `arguments` that have a value for each row noted and checked."""
        new = {name: own_labels(arguments[name]) for name in ("subset", "weights", "offset") if name in arguments}
        if not self.given_labels and all(labels is None for labels in new.values()):
            return self
        given = {**(self.given_labels or {}), **new}
        inputs = replace(self, given_labels=given)
        inputs._check_order((f"{name}=", labels) for name, labels in given.items())
        return inputs

    def _unknown(self, name: str) -> str:
        if self.table is None:
            near = did_you_mean(name, (key for key, value in user_scope().items() if _is_variable(value)))
            return f"there is no variable {name!r}{near or '; if it is a column of a frame, pass that frame as data='}"
        near = did_you_mean(name, self.table.names)
        if near and not near.split("'")[1].replace(".", "_").isidentifier():
            near += " Such a name goes in backticks."
        return f"{name!r} is not in the data{near}"

    def changed(self, **changes: Any) -> "Inputs":
        """With some of a model function's arguments (`formula`, `data`, `subset`, ...) given anew."""
        read = {_FIELDS.get(name, name): _READERS[name](value, name) for name, value in changes.items()}
        return replace(self, required=(), **read).capturing()._given(changes)

    def releasing(self, code: Iterable[str], rows: int) -> "Inputs":
        """Without its copies of the caller's variables that this new R code names, so that they are read anew.

        What the formula reads for each of the data's `rows` rows stays: that is the fit's data.
        """
        named = (name for text in code for name in variable_names(parse(text)))
        stale = {name for name, value in find_names(named, user_scope(), {}) if _is_variable(value)}
        stale -= {name for name in variable_names(self.formula.as_node()) if row_count(self.scope.get(name)) == rows}
        return replace(self, scope={name: value for name, value in self.scope.items() if name not in stale})

    def capturing(self, *more: Node) -> "Inputs":
        """With a copy of each variable and function of the caller's that the R code needs and does not have yet."""
        nodes = [*self.code(), *more]
        known = self.table if self.table is not None else ()
        names = [name for node in nodes for name in variable_names(node) if name not in known and name != "."]
        called = [name for node in nodes for name in function_names(node)]
        if not names and not called and self.formula.environment is None:
            return self
        caller, formula = user_scope(), self.formula
        if formula.environment is not None:
            own = (*variable_names(formula.as_node()), *function_names(formula.as_node()))
            caller = ChainMap(dict(find_names(own, scope_of(formula.environment), {})), caller)  # type: ignore[arg-type]
            formula = Formula(formula.lhs, formula.rhs)
        scope = {name: snapshot(value) for name, value in find_names(names, caller, self.scope) if _is_variable(value)}
        functions = formula_functions(called, caller, self.functions)
        return replace(self, formula=formula, scope={**self.scope, **scope}, functions={**self.functions, **functions})

    def take(self, positions: Integers, rows: int) -> "Inputs":
        """Only those of the data's `rows` rows, as if the others had never been there."""
        if self.table is None:
            table = Table({}, [], len(positions), self.labels(rows)[positions])
        else:
            table = self.table.take(positions, rows)
        weights, offset = (x if is_code(x) else take_rows(x, positions, rows) for x in (self.weights, self.offset))
        scope = {name: take_rows(value, positions, rows) for name, value in self.scope.items()}
        return replace(self, table=table, subset=None, weights=weights, offset=offset, scope=scope, given_labels=None)

    def labels(self, rows: int) -> pd.Index:
        """The labels of the data's rows, or of a Series that stands in for data."""
        if self.table is not None:
            return row_labels(self.table.index, rows)
        return row_labels(series_labels(value for value in self.scope.values() if row_count(value) == rows), rows)


def gather(formula: Any, data: Any = None, grammar: Grammar = ORDINARY, **arguments: Any) -> Inputs:
    """Read a model function's arguments; `arguments` are any of subset, weights, offset, na_action and contrasts."""
    if not isinstance(formula, str | Formula) and isinstance(data, str | Formula):
        raise ArgumentError("the formula comes first and the data second, as in lm('y ~ x', d)")
    if is_dask(data):
        # A Dask series cannot be matched by position, so it joins the frame as a column.
        lazy = {name: value for name, value in arguments.items() if is_dask(value)}
        data = data.assign(**{f"({name})": value for name, value in lazy.items()}) if lazy else data
        arguments |= {name: Name(f"({name})") for name in lazy}
    read = {name: _READERS[name](value, name) for name, value in arguments.items() if value is not None}
    return (
        Inputs(read_formula(formula), None if data is None else as_table(data), grammar=grammar, **read)
        .capturing()
        ._given(arguments)
    )


def is_code(argument: RowArgument) -> TypeGuard[Node]:
    return isinstance(argument, Name | Call | Constant)


def row_argument(value: Any, name: str) -> RowArgument:
    if value is None or is_code(value):
        return value
    return parse(value) if isinstance(value, str) else to_value(snapshot(value), name)


def _subset(value: Any, name: str) -> RowArgument:
    subset = row_argument(value, name)
    if subset is not None and not is_code(subset) and not isinstance(subset, Logical):
        raise ArgumentError(
            "subset= takes a boolean mask or R code. Bare numbers could count from 0 or from 1; for positions that "
            'count from 1, as sample() gives, put the variable\'s name in quotes: subset="train"'
        )
    return subset


def _na_action(value: Any, name: str) -> str:
    text = getattr(value, "__name__", "na.omit" if value is None else value)
    return match_option(name, text.replace("_", ".") if isinstance(text, str) else text, NA_ACTIONS)


def _contrasts(value: Any, name: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise ArgumentError('contrasts= should be a dict from factors to codings, such as {"wool": "contr.sum"}')
    return snapshot(dict(value or {}))


_FIELDS = {"data": "table"}
_READERS: dict[str, Callable[[Any, str], Any]] = {
    "formula": lambda value, name: read_formula(value),
    "data": lambda value, name: None if value is None else as_table(value),
    "subset": _subset,
    "weights": row_argument,
    "offset": row_argument,
    "na_action": _na_action,
    "contrasts": _contrasts,
}
INPUT_ARGUMENTS = frozenset(_READERS)


def find_names(names: Iterable[str], caller: Mapping[str, Any], held: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    """R's `my.x` is also looked for as Python's `my_x`, and a variable `len` as `len_`, which `attach` makes."""
    for name in dict.fromkeys(names):
        key = name if name in caller else name.replace(".", "_")
        if (
            key + "_" in caller
            and _is_variable(caller[key + "_"])
            and not (key in caller and _is_variable(caller[key]))
        ):
            key += "_"
        if name not in held and key in caller and not key.startswith("__"):
            yield name, caller[key]


def formula_functions(names: Iterable[str], caller: Mapping[str, Any], held: Mapping[str, Any]) -> dict[str, Any]:
    """The functions that R code may call under these names: the caller's, else pyreg's that the language lacks."""
    found = {}
    for name in names:
        key = name if name in caller else name.replace(".", "_")
        function = caller[key] if key in caller and not key.startswith("__") else None
        if not callable(function) and plain_name(name) not in BUILTINS:
            function = vars(sys.modules["pyreg"]).get(name.replace(".", "_"))
        if name not in held and _is_own_function(function):
            found[name] = function
    return found


def _part_in_use(name: str, value: Any, nodes: list[Node]) -> Any:
    """Of a frame or dict that the code reads only as in `d$x`, those columns."""
    if not isinstance(value, pd.DataFrame | dict):
        return value
    parts = [part for node in nodes for part in walk(node)]
    picked = [found[1] for found in map(picked_column, parts) if found and found[0] == name]
    if len(picked) < parts.count(Name(name)):
        return value
    keys = [key for key in value if str(key) in picked]
    return value[keys] if isinstance(value, pd.DataFrame) else {key: value[key] for key in keys}


def _is_variable(value: Any) -> bool:
    return not callable(value) and not isinstance(value, ModuleType)


def _is_own_function(value: Any) -> bool:
    """Builtins and classes are out of reach. Of pyreg's functions, those that compute on vectors or read a fit run."""
    if not callable(value) or isinstance(value, type):
        return False
    home = (getattr(value, "__module__", None) or "").partition(".")[0]
    if home == "pyreg":
        name = getattr(value, "__name__", "")
        computes = value.__module__.startswith(_COMPUTING) and name not in _WITH_EFFECTS
        return name in _EXTRACTORS or (computes and plain_name(name) not in BUILTINS)
    return isinstance(value, np.ufunc) or home not in ("builtins", "io", "_io", "os", "posix", "nt")
