"""fixest's formulas, "y ~ x | effects | endogenous ~ instruments", and its `i()`."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyreg.base.arguments import quoted
from pyreg.base.errors import DataError, FormulaError, UnsupportedError
from pyreg.design.coding import Design, Variable, build_design
from pyreg.design.frame import Frame
from pyreg.design.inputs import Inputs
from pyreg.fit.structures.absorbed import grouping_terms
from pyreg.language.deparse import deparse
from pyreg.language.parse import parse
from pyreg.language.syntax import Call, Constant, Name, Node, call, chain, function_names, rewritten
from pyreg.language.terms import Formula, Terms, expand_terms, read_formula, update_formula
from pyreg.values.convert import strings_of

_LACKING = {"l", "d", "f", "lag", "lead", "diff", "sw", "sw0", "csw", "csw0", "mvsw", "sunab"}


def _is_call(node: Node, function: str) -> bool:
    return isinstance(node, Call) and node.function == function


def _operands(node: Any, operator: str) -> list[Any]:
    if not _is_call(node, operator):
        return [node]
    return [part for arg in node.args for part in _operands(arg, operator)]


def read_fixest(fml: Any) -> Formula:
    """R reads a second "~" as the outer one; here it becomes the last part of the right side."""
    node: Any = parse(fml) if isinstance(fml, str) else None
    if not (_is_call(node, "~") and len(node.args) == 2 and _is_call(node.args[0], "~")):
        return read_formula(fml)
    *left, right = node.args[0].args
    *sides, endogenous = _operands(right, "|")
    if not sides or not left or _is_call(left[0], "~") or _is_call(node.args[1], "|"):
        raise FormulaError('instruments come last, as in "y ~ x | effects | endogenous ~ instruments"')
    return Formula(left[0], chain("|", [*sides, call("(", call("~", endogenous, node.args[1]))]))


def groupings_in(node: Node) -> list[dict[str, Node]]:
    """The variables of each term of "a + b^c", where ^ combines."""
    terms = [_operands(term, "^") for term in _operands(node, "+") if not isinstance(term, Constant)]
    for part in (part for term in terms for part in term):
        if isinstance(part, Call) and part.function in ("[", "[[", ":", "*", "-"):
            raise UnsupportedError(f"{deparse(part)} is not a grouping; write a^b to combine, and i(g, x) for slopes")
    return list({tuple(map(deparse, term)): {deparse(part): part for part in term} for term in terms}.values())


def _with_powers(node: Node) -> Node:
    """Here x^2 is a square."""
    if isinstance(node, Call) and node.function == "^" and not _is_call(node.args[0], "("):
        return call("I", node)
    if isinstance(node, Call) and node.function in ("+", "-", "*", ":", "("):
        return replace(node, args=tuple(map(_with_powers, node.args)))
    return node


def _i_arguments(node: Call) -> dict[str, Node]:
    given = {name: arg for name, arg in zip(node.names, node.args, strict=True) if name}
    free = [name for name in ("factor_var", "var", "ref") if name not in given]
    unnamed = [arg for name, arg in zip(node.names, node.args, strict=True) if not name]
    given |= dict(zip(free, unnamed, strict=False))
    if len(given) < len(node.args) or "factor_var" not in given or given.keys() - {"factor_var", "var", "ref"}:
        raise UnsupportedError(f"in {deparse(node)}: i() takes a factor, a numeric variable and ref=")
    if isinstance(given.get("var"), Constant) and "ref" not in given:
        given["ref"] = given.pop("var")
    return given


def _expanded(lhs: Node | None, side: Node, inputs: Inputs) -> Terms:
    """A call of i() keeps its label, but stands for its factor, in a term with its numeric variable."""
    terms = expand_terms(Formula(lhs, _with_powers(side)), None if inputs.table is None else inputs.table.names)
    variables, partners = dict(terms.variables), {}
    for label, node in terms.variables.items():
        if isinstance(node, Call) and node.function == "i":
            given = _i_arguments(node)
            variables[label] = call("factor", given["factor_var"])
            if "var" in given:
                partners[label] = deparse(given["var"])
                variables[partners[label]] = given["var"]
    crossed = tuple((*term, *(partners[label] for label in term if label in partners)) for term in terms.terms)
    return replace(terms, variables=variables, terms=crossed)


def fixest_terms(inputs: Inputs) -> Terms:
    """The first further part has the effects; two more, if there are instruments, the endogenous and those."""
    formula = inputs.formula
    called = {name.rpartition(":")[2] for name in function_names(formula.as_node())}
    if lacking := (called & _LACKING) - (inputs.functions.keys() - {"lag", "lead", "diff"}):
        raise UnsupportedError(f"{quoted(sorted(lacking))} cannot be used here; make columns, or see plm() for lags")
    if _is_call(formula.lhs or Name(""), "c"):
        raise UnsupportedError("fit one response at a time")
    first, *rest = _operands(formula.rhs, "|")
    last = rest[-1].args[0] if rest and _is_call(rest[-1], "(") else rest[-1] if rest else first
    stages = [_expanded(None, side, inputs) for side in last.args] if _is_call(last, "~") else []
    rest = rest[: len(rest) - bool(stages)]
    if len(rest) > 1 or len(stages) == 1:
        raise FormulaError('the parts are "y ~ x | effects | endogenous ~ instruments"; join effects with +')
    terms, effects = _expanded(formula.lhs, first, inputs), rest[0] if rest else Constant(0.0)
    parts = (grouping_terms(groupings_in(effects), effects), *stages)
    variables = {label: node for part in (terms, *parts) for label, node in part.variables.items()}
    if stages:
        terms = replace(terms, terms=stages[0].terms + terms.terms, labels=stages[0].labels + terms.labels)
    return replace(terms, variables=variables, parts=parts, written=formula)


def fixest_design(frame: Frame, part: Terms, intercept: bool) -> Design:
    """The columns of a part. Where effects or another part have the intercept, factors still get contrasts."""
    has_constant = part.intercept or bool(frame.terms.parts[0].terms)
    design = build_design(frame, replace(part, intercept=has_constant))
    variables, coded, renamed = dict(design.variables), list(design.coded), {}
    for label, variable in design.variables.items():
        node = parse(label) if label.startswith("i(") else None
        if isinstance(node, Call) and node.function == "i" and variable.levels:
            given, levels = _i_arguments(node), variable.levels
            if "var" in given and variables[deparse(given["var"])].levels:
                raise UnsupportedError(f"in {label}: the second variable of i() should be numeric")
            dropped: Any = levels[: has_constant and "var" not in given]
            if "ref" in given:
                dropped = strings_of(frame.inputs.evaluate(given["ref"], frame.inputs.environment()))
                if unknown := [level for level in dropped if level not in levels]:
                    raise DataError(f"in {label}: ref= {quoted(unknown)} is not among {quoted(levels)}")
            kept = [j for j, level in enumerate(levels) if level not in dropped]
            variables[label] = Variable(tuple(levels[j] for j in kept), levels, np.eye(len(levels))[:, kept])
            coded = [tuple((name, contrasts or name == label) for name, contrasts in term) for term in coded]
            renamed[label] = deparse(given["factor_var"]) + "::"
    design = Design(variables, coded, intercept, frame.rows)
    for label, prefix in renamed.items():
        design.names = [name.replace(label, prefix) for name in design.names]
    return design


def updated(old: Formula, new: Any) -> Formula:
    """A dot is the old part in that place, and parts that are left out stay."""
    after = read_fixest(new)
    (first, *olds), (head, *news) = _operands(old.rhs, "|"), _operands(after.rhs, "|")
    main = update_formula(Formula(old.lhs, _with_powers(first)), Formula(after.lhs, _with_powers(head)))
    for k, (before, side) in enumerate(zip(olds, news, strict=False)):
        news[k] = rewritten(side, lambda node, before=before: before if node == Name(".") else node)  # type: ignore[misc]
    return Formula(main.lhs, chain("|", [main.rhs, *news, *olds[len(news) :]]))
