"""The functions that are used inside dplyr's verbs, and those that make tibbles."""

from pyreg.language.syntax import Call, Constant, Name, Node, call
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import (
    RULES,
    Context,
    arguments,
    literal,
    rule,
)
from pyreg.porting.translating.kinds import ATOM, COUNT, UNKNOWN, Kind, Py, Unportable, new_frame, quote
from pyreg.porting.translating.survey import names_in
from pyreg.porting.translating.tidyverse.chains import GROUPED, by_group, frame_in_scope, grouping, key_list, reducer


@rule("by group")
def _within_groups(context: Context, node: Call) -> Py:
    frame, inner = frame_in_scope(context), node.args[0]
    if not isinstance(inner, Call) or any(isinstance(arg, Name) and literal(arg) is None for arg in inner.args[1:]):
        raise Unportable("a function of several columns within groups is not ported")
    values = context.value(by_group(inner.args[0], frame.kind.groups))
    return values.then(
        f"{grouping(frame)}.transform({reducer(context, inner)})", Kind("column", "number", frame.kind.rows)
    )


@rule("n", "row_number")
def _size(context: Context, node: Call) -> Py:
    frame, _ = frame_in_scope(context), arguments(node)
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
    if not context.mask:
        return call_of(context, node)
    given, frame = arguments(node, "x", "n"), frame_in_scope(context)
    values, steps = context.value(given["x"]), context.value(given.get("n", Constant(1.0)))
    shift = f".shift({'-' * (node.function == 'lead')}{steps.at(ATOM)})"
    return values.then(grouping(frame) * bool(frame.kind.groups) + shift, values.kind.but(complete=False))


@rule("n_distinct")
def _distinct_count(context: Context, node: Call) -> Py:
    return context.value(call("length", call("unique", arguments(node, "x")["x"])))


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
        if name is None and isinstance(case, Call) and case.function == "~" and len(case.args) == 2:
            test, value = case.args
            result = value if literal(test) is True else call("ifelse", call("if surely", test), value, result)
        elif name != ".default":
            raise Unportable("case_when takes conditions written as test ~ value")
    return context.value(result)


@rule("tibble", "as_tibble", "as.tibble")
def _tibble(context: Context, node: Call) -> Py:
    if node.function != "tibble":
        frame = context.value(arguments(node, "x")["x"])
    else:
        uses = (place for place, arg in enumerate(node.args) if names_in(arg) & set(node.names[:place]))
        cut = next(uses, len(node.args))  # later columns may use earlier ones
        first = Call("data.frame", node.args[:cut], node.names[:cut])
        frame = context.value(
            Call("mutate", (first, *node.args[cut:]), (None, *node.names[cut:])) if node.args[cut:] else first
        )
    kind = frame.kind if frame.kind.shape == "frame" else new_frame()
    return Py(f"{context.helper('as_tibble')}({frame})", kind.but(rows=object(), tibble=True))


@rule("tidy", "glance", "augment")
def _broom(context: Context, node: Call) -> Py:
    table = RULES[""](context, node)
    first = context.value(node.args[0]).kind if node.args and node.function == "glance" else UNKNOWN
    if getattr(first.cls, "__name__", "") == "LinearFit":
        table = table.then('.astype({"df": float})')  # as broom has it
    return Py(f"{context.helper('as_tibble')}({table})", new_frame(tibble=True))
