"""The right side of an nls formula: its variables, and a lean function of its parameters."""

import operator
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyreg.base.arguments import quoted
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError, FormulaError
from pyreg.design.coding import Design, Variable
from pyreg.design.frame import Frame, build_frame
from pyreg.design.inputs import Inputs
from pyreg.fit.curve import CurveDesign
from pyreg.language.deparse import deparse
from pyreg.language.environment import Environment
from pyreg.language.evaluate import evaluate
from pyreg.language.parse import parse
from pyreg.language.syntax import Call, Name, Node, rewritten, variable_names, walk
from pyreg.language.terms import Terms
from pyreg.models.nls.starts import spelt_out
from pyreg.values.convert import as_numbers, length
from pyreg.values.kinds import Factor, Matrix

# Each parameter's place in the vector of them all.
Places = Mapping[str, int | slice]
Function = Callable[[Floats], Any]

_BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow}
_UNARY: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["(", "I", "+"], operator.pos),
    "-": operator.neg,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
}


def _is_field(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "$"


def _plain(node: Node) -> Node:
    """`d$x` is one variable of the frame, and a self-starting model stands for its expression."""
    return Name(deparse(node)) if _is_field(node) else spelt_out(node)


def curve_frame(inputs: Inputs, parameters: Collection[str]) -> Frame:
    """The response and each variable of the right side that has a value for every row."""
    lhs, rhs = inputs.formula.lhs, inputs.formula.rhs
    if lhs is None or any(name in parameters for name in variable_names(lhs)):
        raise FormulaError("nls() needs a response on the left of '~', and all the parameters on the right")
    fields = {deparse(part): part for part in walk(rhs) if _is_field(part)}
    names = variable_names(rewritten(rhs, _plain))
    if unused := [name for name in parameters if name not in names]:
        raise ArgumentError(f"start= names {quoted(unused)}, which the right side of the formula does not use")
    env, variables = inputs.environment(), {}
    response = deparse(lhs)
    if not variable_names(lhs):  # a constant, as in 0 ~ y - f(x), is repeated for each row
        known = [fields.get(name, Name(name)) for name in names if name not in parameters]
        longest = max(known, key=lambda node: length(inputs.evaluate(node, env)), default=lhs)
        lhs = parse(f"{response} + 0 * is.na({deparse(longest)})")
    rows = length(inputs.evaluate(lhs, env))
    for name in names:
        node = fields.get(name, Name(name))
        if name in parameters:
            continue
        if inputs.table is None or name not in inputs.table or inputs.table.rows is None:  # a dict may hold constants
            try:
                count = length(inputs.evaluate(node, env))
            except DataError as error:
                advice = f". If it is a parameter, give it a value, as in start={{{name!r}: 1}}"
                raise DataError(f"{str(error).rstrip('.')}{advice}".replace("?.", "?")) from None
            if count != rows:
                continue
        variables[name] = node
    terms = tuple((name,) for name in variables)
    return build_frame(
        inputs, Terms(response, {response: lhs} | variables, terms, (*variables,), False, (), inputs.formula)
    )


def curve_design(frame: Frame) -> Design:
    variables = {}
    for label in frame.terms.labels:
        value = frame.values[label]
        if isinstance(value, Matrix):
            variables[label] = Variable(("",) * value.values.shape[1], is_matrix=True)
        elif isinstance(value, np.ndarray):
            variables[label] = Variable(("",))
        else:
            variables[label] = Variable((), value.levels if isinstance(value, Factor) else ("FALSE", "TRUE"))
    return CurveDesign(variables, "nls")


class Expression:
    """A function of the parameters on the rows of `frame`. Parts without parameters are worked out once.

    Constants come from the fit's `inputs`. Given what the fit `learned`, summaries such as mean(x) keep those values.
    """

    def __init__(self, node: Node, frame: Frame, inputs: Inputs, places: Places, learned: Any = None) -> None:
        self.frame, self.inputs, self.places = frame, inputs, places
        self.parameters = np.empty(0)
        self.env = Environment(self._lookup, learned, learned is not None, inputs.functions)
        self.function = self._compiled(rewritten(node, _plain))

    def __call__(self, parameters: Floats) -> Floats:
        self.parameters = parameters
        values = self.function(parameters)
        return values if values.shape == (self.frame.rows,) else np.full(self.frame.rows, values)

    def _lookup(self, name: str) -> Any:
        if name in self.places:
            return np.atleast_1d(self.parameters[self.places[name]])
        return self.frame.values[name] if name in self.frame.values else self.inputs.lookup(name)

    def _evaluated(self, node: Node) -> Any:
        values = as_numbers(evaluate(node, self.env), repr(deparse(node)[:80]))
        if len(values) not in (1, self.frame.rows):
            raise DataError(f"{deparse(node)} has {len(values)} values, but there are {self.frame.rows} rows")
        return values[0] if len(values) == 1 else values

    def _compiled(self, node: Node) -> Function:
        if isinstance(node, Name) and isinstance(place := self.places.get(node.id), int):
            return operator.itemgetter(place)
        if not any(name in self.places for name in variable_names(node)):
            fixed = self._evaluated(node)
            return lambda parameters: fixed
        if isinstance(node, Call) and not any(node.names) and node.function not in self.inputs.functions:
            if node.function == "[" and (picker := self._picker(*node.args)) is not None:
                return picker
            if len(node.args) == 1 and node.function in _UNARY:
                outer, inner = _UNARY[node.function], self._compiled(node.args[0])
                return inner if outer is operator.pos else lambda parameters: outer(inner(parameters))
            if len(node.args) > 1 and node.function in _BINARY:
                head = node.args[0] if len(node.args) == 2 else replace(node, args=node.args[:-1], names=node.names[1:])
                join, left, right = _BINARY[node.function], self._compiled(head), self._compiled(node.args[-1])
                return lambda parameters: join(left(parameters), right(parameters))
        return lambda parameters: self._evaluated(node)

    def _picker(self, vector: Node, *index: Node) -> Function | None:
        """For `b[group]`, where a factor gives each of its levels a parameter, as in R."""
        place = self.places.get(vector.id) if isinstance(vector, Name) else None
        group = self.frame.values.get(index[0].id) if len(index) == 1 and isinstance(index[0], Name) else None
        if place is None or not isinstance(group, Factor):
            return None
        if not isinstance(place, slice) or place.stop - place.start != len(group.levels):
            raise ArgumentError(f"start= should give {deparse(vector)!r} a value for each of {quoted(group.levels)}")
        return operator.itemgetter(place.start + group.codes.astype(np.intp))
