"""The functions that are used inside dplyr's verbs."""

import re

from pyreg.base.errors import PyregError
from pyreg.language.parse import parse
from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node, call
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import (
    Context,
    arguments,
    literal,
    rule,
)
from pyreg.porting.translating.kinds import COUNT, ONE_ROW, Kind, Py, Unportable, quote
from pyreg.porting.translating.tidyverse.chains import (
    GROUPED,
    by_group,
    frame_in_scope,
    grouping,
    key_list,
    options_apart,
    passed_on,
    reducer,
    unnamed,
)
from pyreg.porting.translating.tidyverse.doubles import doubled


@rule("by group")
def _within_groups(context: Context, node: Call) -> Py:
    frame, inner = frame_in_scope(context), node.args[0]
    if not isinstance(inner, Call) or any(isinstance(arg, Name) and literal(arg) is None for arg in inner.args[1:]):
        raise Unportable("a function of several columns within groups is not ported")
    values = context.value(by_group(inner.args[0], frame.kind) or inner.args[0])
    if inner.function == "cumsum":
        return values.then(f"{grouping(frame)}.cumsum(skipna=False)", Kind("column", "number", frame.kind.rows))
    return values.then(
        f"{grouping(frame)}.transform({reducer(context, inner)})", Kind("column", "number", frame.kind.rows)
    )


@rule("n", "row_number")
def _size(context: Context, node: Call) -> Py:
    if node.args and node.function == "row_number":
        return call_of(context, node)
    frame, _ = frame_in_scope(context), arguments(node)
    if frame.kind.cls == ONE_ROW:
        return Py("1", COUNT)
    if not frame.kind.groups:
        return (
            Py(f"len({frame})", COUNT)
            if node.function == "n"
            else Py(f"seq_len(len({frame}))", Kind("array", "number"))
        )
    grouped = f"{frame}.groupby({key_list(frame.kind.groups)}, {GROUPED})"
    text = (
        f'{grouped}[{quote(frame.kind.groups[0])}].transform("size")'
        if node.function == "n"
        else f"{grouped}.cumcount().add(1)"
    )
    return Py(text, Kind("column", "number", frame.kind.rows, complete=True))


@rule("lag", "lead")
def _shifted(context: Context, node: Call) -> Py:
    if not context.mask and "dplyr" not in context.packages:
        return call_of(context, node)
    return call_of(context, Call(f"{node.function}_values", node.args, node.names))


@rule("cumsum")
def _running_total(context: Context, node: Call) -> Py:
    """pandas leaves integers as they are, which a tibble shows."""
    if context.mask and len(node.args) == 1 and (values := context.value(node.args[0])).kind.shape == "column":
        return values.then(".cumsum(skipna=False)", Kind("column", "number", values.kind.rows))
    return call_of(context, node)


@rule("n_distinct")
def _distinct_count(context: Context, node: Call) -> Py:
    given = arguments(node, "x", "na.rm")
    values = given["x"]
    if literal(given.get("na.rm", Constant(False))) is not False:
        values = call("[", values, call("!", call("&", given["na.rm"], call("is.na", values))))
    return context.value(call("length", call("unique", values)))


@rule("if surely")
def _surely(context: Context, node: Call) -> Py:
    """A condition in which NA counts as false."""
    with context.setting(missing_is_false=True):
        test = context.value(arguments(node, "test")["test"])
    return test if test.kind.complete else context.as_r(test).then(".isin(True)")


@rule("case_when")
def _cases(context: Context, node: Call) -> Py:
    result: Node = dict(zip(node.names, node.args, strict=True)).get(".default", Name("NA"))
    result = Constant(float("nan")) if result == Name("NA") else result
    for name, case in reversed(list(zip(node.names, node.args, strict=True))):
        if case == EMPTY:
            continue
        if name is None and isinstance(case, Call) and case.function == "~" and len(case.args) == 2:
            test, value = case.args
            result = value if literal(test) is True else call("ifelse", call("if surely", test), value, result)
        elif name != ".default":
            raise Unportable("case_when takes conditions written as test ~ value")
    return context.value(result)


@rule("case_match")
def _matches(context: Context, node: Call) -> Py:
    cases = [
        call("~", call("%in%", node.args[0], arg.args[0]), arg.args[-1])
        if isinstance(arg, Call) and arg.function == "~" and len(arg.args) == 2
        else arg
        for arg in node.args[1:]
    ]
    return context.value(Call("case_when", tuple(cases), node.names[1:]))


@rule("if_else")
def _if_else(context: Context, node: Call) -> Py:
    given = arguments(node, "condition", "true", "false", "missing")
    choice = call("ifelse", given["condition"], given["true"], given["false"])
    if "missing" in given:
        choice = call("ifelse", call("is.na", given["condition"]), given["missing"], choice)
    return context.value(choice)


@rule("recode", "recode_factor")
def _recode(context: Context, node: Call) -> Py:
    node, options = options_apart(node, ".default", ".missing")
    if len(node.args) < 2 or not all(node.names[1:]):
        raise Unportable(f"{node.function} is ported only as dplyr's, with old = new")
    new = context.value(Call("list", tuple(map(doubled, node.args[1:])), node.names[1:]))
    given = [context.value(node.args[0]).text, new.text, *passed_on(context, options)]
    return Py(f"{context.helper(node.function)}({', '.join(given)})")


@rule("between")
def _between(context: Context, node: Call) -> Py:
    given = arguments(node, "x", "left", "right")
    return context.value(call("&", call(">=", given["x"], given["left"]), call("<=", given["x"], given["right"])))


@rule("first", "last")
def _end(context: Context, node: Call) -> Py:
    values = arguments(node, "x")["x"]
    return context.value(call("[[", values, Constant(1.0) if node.function == "first" else call("length", values)))


_SYNONYMS = {"str_to_lower": "tolower", "str_to_upper": "toupper", "str_trim": "trimws", "fct_drop": "droplevels"}
_SYNONYMS |= {"as_factor": "factor_in_order"}


@rule(*_SYNONYMS)
def _synonym(context: Context, node: Call) -> Py:
    return context.value(Call(_SYNONYMS[node.function], node.args, node.names))


@rule("str_c")
def _joined_text(context: Context, node: Call) -> Py:
    return context.value(Call("paste" if "sep" in node.names else "paste0", node.args, node.names))


@rule("glue", "str_glue")
def _glued(context: Context, node: Call) -> Py:
    if not all(isinstance(literal(arg), str) for arg in unnamed(node)):
        raise Unportable(f"{node.function} is ported only with text that is written out")
    pieces = re.split(r"\{([^{}]+)\}", "".join(map(literal, node.args)))
    if any(mark in piece for piece in pieces[::2] for mark in "{}\n"):
        raise Unportable(f"{node.function} is ported only with one line, and no braces within braces")
    try:
        parts = [parse(piece) if place % 2 else Constant(piece) for place, piece in enumerate(pieces) if piece]
    except PyregError:
        raise Unportable(f"the code inside {node.function} cannot be read") from None
    text = context.value(call("paste0", *parts))
    return Py(text.text, text.kind.but(cls="glue"))
