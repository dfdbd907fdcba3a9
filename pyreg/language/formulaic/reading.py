"""A `formulaic.Formula` in R's language. Its factors are Python, so each is translated, or refused by name."""

import ast
import re
from typing import Any, NoReturn

from pyreg.base.errors import FormulaError
from pyreg.language.syntax import POSTFIX, Call, Constant, Name, Node, call, chain, precedence

OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^", ast.Mod: "%%"}
OPERATORS |= {ast.FloorDiv: "%/%", ast.BitAnd: "&", ast.BitOr: "|", ast.USub: "-", ast.UAdd: "+", ast.Invert: "!"}
OPERATORS |= {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
# Each function whose meaning is known, with the arguments that may follow its first: in order, then by name only.
_FUNCTIONS = {"I": "", "abs": "", "log": "", "log2": "", "log10": "", "exp": "", "poly": "degree raw"}
_FUNCTIONS |= {"scale": "center scale", "bs": "df knots degree"}
_UNSUPPORTED = ("lag", "hashed", "cs", "exp2", "exp10")
_CODINGS = {"Treatment": "treatment", "Sum": "sum", "Helmert": "helmert", "Poly": "poly", "Diff": "diff"}
_ONE = Constant(1.0)


def sides_of(formula: Any) -> tuple[Node | None, Node]:
    responses = _side(formula.lhs) if hasattr(formula, "lhs") else []
    terms = _side(getattr(formula, "rhs", formula))
    rhs = chain("+", [term for term in terms if term != _ONE] or [_ONE])
    lhs = call("cbind", *responses) if len(responses) > 1 else next(iter(responses), None)
    return lhs, rhs if _ONE in terms else chain("-", [rhs, _ONE])


def _side(terms: Any) -> list[Node]:
    from formulaic.formula import SimpleFormula

    if not isinstance(terms, SimpleFormula):
        raise FormulaError("a formulaic formula of several parts cannot be fitted; write one 'y ~ x'")
    return [_ONE if str(term) == "1" else chain(":", map(_variable, term.factors)) for term in terms]


def _variable(factor: Any) -> Node:
    if factor.eval_method.value == "lookup":
        return Name(factor.expr)
    tree = ast.parse(re.sub(r"`([^`]*)`", lambda name: f"Q({name[1]!r})", factor.expr), mode="eval").body
    node = _refuse(tree) if isinstance(tree, ast.Constant) else _node(tree)
    return node if precedence(node) == POSTFIX else call("I", node)


def _refuse(tree: ast.AST) -> NoReturn:
    raise FormulaError(f"formulaic's {ast.unparse(tree)} has no equal in pyreg's formulas; compute it as a column")


def _node(tree: ast.AST) -> Node:
    match tree:
        case ast.Name(name):
            return Name(name)
        case ast.Constant(value):
            return Constant(float(value) if type(value) is int else value)
        case ast.List(items) | ast.Tuple(items):
            return call("c", *map(_node, items))
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in OPERATORS:
            return call(OPERATORS[type(sign)], _operand(left), _operand(right))
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            return call(OPERATORS[type(sign)], _operand(operand))
        case ast.Call(ast.Name("Q"), [ast.Constant(str(name))], []):
            return Name(name)
        case ast.Call(ast.Name("C")):
            return _categorical(tree)
        case ast.Call(ast.Name() | ast.Attribute(ast.Name("np" | "numpy"))):
            return _call(tree)
    _refuse(tree)


def _operand(tree: ast.AST) -> Node:
    node = _node(tree)
    return node if precedence(node) == POSTFIX else call("(", node)


def _call(tree: ast.Call) -> Node:
    name, keywords = ast.unparse(tree.func), [keyword.arg for keyword in tree.keywords]
    names: list[str | None] = [None] * len(tree.args)
    if name in _FUNCTIONS:
        later = _FUNCTIONS[name].split()
        if len(tree.args) > len(later) + 1 or not set(keywords) <= set(later):
            _refuse(tree)
        names[1:] = later[: len(tree.args) - 1]
    elif name in _UNSUPPORTED or None in keywords:
        _refuse(tree)
    return Call(name, tuple(map(_node, [*tree.args, *(each.value for each in tree.keywords)])), (*names, *keywords))


def _categorical(tree: ast.Call) -> Node:
    given = dict(zip(("data", "contrasts"), tree.args, strict=False)) | {str(k.arg): k.value for k in tree.keywords}
    if len(tree.args) not in (1, 2) or not given.keys() <= {"data", "contrasts", "levels"}:
        _refuse(tree)
    parts = [_node(given[name]) for name in ("data", "levels") if name in given]
    factor, coding = Call("factor", tuple(parts), (None, "levels")[: len(parts)]), given.get("contrasts")
    if coding is None:
        return factor
    options = [*coding.args, *(each.value for each in coding.keywords)] if isinstance(coding, ast.Call) else []
    name = ast.unparse(coding.func if isinstance(coding, ast.Call) else coding).removeprefix("contr.")
    name = _CODINGS.get(name, name)
    if name == "treatment" and len(options) == 1 and isinstance(options[0], ast.Constant):
        return Call("C", (factor, Name("contr.treatment"), Constant(str(options[0].value))), (None, None, "base"))
    if options or name not in (*_CODINGS.values(), "SAS"):
        _refuse(coding)
    return call("C", factor, Name("contr.sdif" if name == "diff" else f"contr.{name}"))
