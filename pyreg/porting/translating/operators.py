"""Operators. Python's own serve where they surely mean what R's do; elsewhere the left operand goes into `R()`."""

from pyreg.language.syntax import Call, Node, call
from pyreg.porting.translating import kinds
from pyreg.porting.translating.context import Context, is_call, literal, rule, texts
from pyreg.porting.translating.kinds import FLAG, UNKNOWN, VECTORS, Kind, Py, Unportable, listed

_ARITHMETIC = {
    **{sign: (sign, kinds.SUM) for sign in "+-"},
    **{sign: (sign, kinds.PRODUCT) for sign in "*/"},
    "%%": ("%", kinds.PRODUCT),
    "%/%": ("//", kinds.PRODUCT),
    "^": ("**", kinds.POWER),
}


def _joined(left: Py, sign: str, right: Py, binds: int, kind: Kind) -> Py:
    if sign == "**":
        first, second = left.at(kinds.ATOM), right.at(kinds.SIGN)
        is_simple = all(text.replace(".", "_").replace("_", "").isalnum() for text in (first, second))
        return Py(f"{first}**{second}" if is_simple else f"{first} ** {second}", kind, binds)
    return Py(f"{left.at(binds + (binds == kinds.COMPARE))} {sign} {right.at(binds + 1)}", kind, binds)


def _line_up(a: Kind, b: Kind) -> bool:
    """Whether pandas would pair the elements as R does."""
    return "scalar" in (a.shape, b.shape) or (
        a.rows is not None and a.rows == b.rows and {a.shape, b.shape} <= {*VECTORS}
    )


def _result(a: Kind, b: Kind, type: str, complete: bool) -> Kind:
    if "scalar" in (a.shape, b.shape):
        other = b if a.shape == "scalar" else a
        shape, rows = other.shape if other.shape in ("scalar", "matrix", *VECTORS) else "", other.rows
    else:
        shapes = {a.shape, b.shape}
        shape = next((s for s in ("named", "column") if s in shapes), a.shape if len(shapes) == 1 else "")
        shape = shape if shapes <= {*VECTORS} and (len(shapes) == 1 or _line_up(a, b)) else ""
        rows = a.rows if a.rows == b.rows else None
    return Kind(shape, type, rows, complete and a.complete and b.complete)


@rule("(")
def _parenthesised(context: Context, node: Call) -> Py:
    if len(node.args) != 1:
        raise Unportable("`(` takes one argument")
    inner = context.value(node.args[0])
    return Py(inner.text, UNKNOWN, inner.binds) if inner.kind.shape == "invisible" else inner


@rule(*_ARITHMETIC)
def _arithmetic(context: Context, node: Call) -> Py:
    if not node.args:
        raise Unportable(f"`{node.function}` has no operands")
    left = context.vector(node.args[0])
    if len(node.args) == 1:
        if node.function not in "+-":
            raise Unportable(f"`{node.function}` takes two operands")
        is_safe = left.kind.type == "number" or left.kind.shape == "scalar" or is_call(node.args[0], "c", ":", "which")
        operand = left if is_safe else context.as_r(left)
        return Py(node.function + operand.at(kinds.SIGN), left.kind.but(type="number", positive=False), kinds.SIGN)
    sign, binds = _ARITHMETIC[node.function]
    for arg in node.args[1:]:
        right = context.vector(arg)
        a, b = left.kind, right.kind
        if "ggplot" in (a.shape, b.shape):
            if a.shape == b.shape and a.returns and b.returns:
                raise Unportable("patchwork's layouts are not ported")
            left = _joined(left, sign, right, binds, a if a.shape == "ggplot" else b)
            continue
        kind = _result(a, b, "number", sign in "+-*")
        number = literal(arg)
        is_safe = _line_up(a, b) and "number" in (a.type, b.type) and not (number == 0 and sign in ("/", "//", "%"))
        if sign == "**" and not (isinstance(number, int) and 0 <= number <= 3):
            # NumPy's integers overflow and refuse negative powers, and Python's negative numbers have complex roots.
            if left.text.isdigit():
                left = Py(left.text + ".0" * (b.shape != "scalar"), a)
            elif isinstance(number, int):
                right = Py(f"{number}.0" if a.shape != "scalar" else right.text, b, right.binds)
            else:
                is_safe &= isinstance(number, float) and a.shape in VECTORS
        is_safe |= bool(context.mask and context.mask.bare)
        positive = sign in "+*" and a.positive and b.positive
        left = _joined(left if is_safe else context.as_r(left), sign, right, binds, kind.but(positive=positive))
    return left


@rule("<", ">", "<=", ">=", "==", "!=")
def _comparison(context: Context, node: Call) -> Py:
    lenient = context.missing_is_false
    with context.setting(missing_is_false=False):
        left, right = map(context.vector, _two(node))
    a, b = left.kind, right.kind
    if node.function in ("==", "!="):  # pandas does not compare a number with a factor's label
        agree = (a.type == b.type != "factor" and a.type != "") or (
            (b.shape, b.type) == ("scalar", "text") and a.type != "number"
        )
    else:
        agree = "number" in (a.type, b.type) and {a.type, b.type} <= {"number", ""}
    # A missing scalar would stop R's `if`, so a script that ran has none there.
    is_complete = (a.complete and b.complete) or lenient or (a.shape == b.shape == "scalar" and context.in_condition)
    is_safe = (_line_up(a, b) and agree and is_complete) or bool(context.mask and context.mask.bare)
    kind = _result(a, b, "logical", True)
    kind = kind.but(complete=True) if is_safe else kind
    return _joined(left if is_safe else context.as_r(left), node.function, right, kinds.COMPARE, kind)


def _two(node: Call) -> tuple[Node, ...]:
    if len(node.args) != 2:
        raise Unportable(f"`{node.function}` takes two operands")
    return node.args


@rule("&", "|")
def _elementwise_logic(context: Context, node: Call) -> Py:
    left, *others = map(context.vector, node.args if len(node.args) > 2 else _two(node))
    for right in others:
        a, b = left.kind, right.kind
        is_safe = _line_up(a, b) and a.type == b.type == "logical" and a.complete and b.complete
        binds = kinds.BOTH if node.function == "&" else kinds.EITHER
        kind = _result(a, b, "logical", True)
        left = _joined(left if is_safe else context.as_r(left), node.function, right, binds, kind)
    return left


def condition(context: Context, node: Node) -> Py:
    """A single truth value."""
    with context.setting(in_condition=True):
        test = context.value(node)
    return test if test.kind.shape == "scalar" else context.as_r(test)


@rule("&&", "||")
def _logic(context: Context, node: Call) -> Py:
    left, right = (condition(context, arg) for arg in _two(node))
    word, binds = ("and", kinds.AND) if node.function == "&&" else ("or", kinds.OR)
    both = _joined(left, word, right, binds, FLAG)
    is_flag = all(side.kind.shape == "scalar" and side.kind.type == "logical" for side in (left, right))
    return both if is_flag or context.in_condition else Py(f"bool({both})", FLAG)


@rule("!")
def _negation(context: Context, node: Call) -> Py:
    if len(node.args) != 1:
        raise Unportable("`!` takes one operand")
    operand = context.vector(node.args[0])
    kind = operand.kind
    if kind.shape == "scalar" and (kind.complete or context.in_condition):
        return Py(f"not {operand.at(kinds.NOT)}", kind.but(type="logical", positive=False), kinds.NOT)
    is_safe = kind.type == "logical" and kind.complete and kind.shape in VECTORS
    negated = "~" + (operand if is_safe else context.as_r(operand)).at(kinds.SIGN)
    return Py(negated, kind.but(type="logical", positive=False), kinds.SIGN)


@rule("%*%")
def _product(context: Context, node: Call) -> Py:
    left, right = map(context.vector, _two(node))
    return _joined(context.as_r(left), "@", right, kinds.PRODUCT, Kind("matrix", "number"))


@rule("%o%")
def _outer(context: Context, node: Call) -> Py:
    return context.value(call("outer", *node.args))


@rule("%in%", "is.element")
def _membership(context: Context, node: Call) -> Py:
    left, right = map(context.vector, _two(node))
    shape = left.kind.shape if left.kind.shape in ("scalar", "column", "array") else ""
    kind = Kind(shape, "logical", left.kind.rows, complete=True)
    if shape == "column" and left.kind.type != "number" and (choices := texts(node.args[1])):
        return left.then(f".isin({listed(choices)})", kind)
    return context.as_r(left).then(f".isin({right})", kind)


@rule(":")
def _range(context: Context, node: Call) -> Py:
    first, last = (single(context, context.value(arg)) for arg in _two(node))
    if "factor" in (first.kind.type, last.kind.type):
        raise Unportable("`:` between factors is not ported; use interaction")
    positive = first.kind.positive and (last.kind.positive or literal(node.args[1]) is None)
    return Py(
        f"seq({first}, {last})",
        Kind("array", "number", f"{first}:{last}" * first.text.isdigit() * last.text.isdigit() or None, True, positive),
    )


def single(context: Context, value: Py) -> Py:
    """Without the name that a single number may have."""
    return value.then(".item()", value.kind.but(shape="scalar")) if value.kind.shape == "one" else value


@rule("%$%")
def _exposition(context: Context, node: Call) -> Py:
    return context.value(call("with", *node.args))
