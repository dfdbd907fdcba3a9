"""dplyr's and tidyr's verbs as chains of pandas' methods. Groups are known as the script is read, and not stored."""

import re
from collections.abc import Callable

from pyreg.language.syntax import EMPTY, Call, Name, Node, call
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import (
    Context,
    Mask,
    literal,
    rule,
)
from pyreg.porting.translating.exports import function_named
from pyreg.porting.translating.kinds import ATOM, Kind, Py, Unportable, listed, new_frame, quote
from pyreg.porting.translating.survey import names_in
from pyreg.porting.translating.tidyverse.selection import names_picked

Verb = Callable[[Context, Py, Call], Py]
_FINISH = re.compile(r"""\.pipe\((renumbered|as_tibble)(, \[("[^"]*"(, )?)*\])?\)$""")
GROUPED = "observed=True, dropna=False"
_OPERATORS = {"(", "+", "-", "*", "/", "^", "%%", "<", ">", "<=", ">=", "==", "!=", "&", "|", "!", "%in%"}
ROW_BY_ROW = _OPERATORS | {"c", "ifelse", "if_else", "case_when", "is.na", "log", "exp", "sqrt", "abs", "round"}
BY_GROUP = {"mean", "sd", "var", "median", "sum", "min", "max", "cumsum", "rank", "length", "n_distinct"}


def verb(*functions: str, renumbers: bool = False) -> Callable[[Verb], Verb]:
    """A rule for a function whose first argument is a frame. Rows are numbered once, at the end of the chain."""

    def register(translate: Verb) -> Verb:
        def from_call(context: Context, node: Call) -> Py:
            if not node.args:
                raise Unportable(f"{node.function} has no data")
            frame = context.value(node.args[0])
            if frame.kind.shape not in ("frame", "") and context.function(node.function):
                return call_of(context, node)
            text, was_pending = _FINISH.subn("", frame.at(ATOM))
            frame = Py(text, frame.kind if frame.kind.shape == "frame" else new_frame())
            rest, options = options_apart(Call(node.function, node.args[1:], node.names[1:]), ".by")
            if options:
                result = _by(context, translate, frame, rest, options[".by"])
            else:
                result = translate(context, frame, rest)
            kind = result.kind
            if kind.shape != "frame" or not (renumbers or was_pending or kind.tibble != frame.kind.tibble):
                return result
            finish = context.helper("as_tibble" if kind.tibble else "renumbered")
            groups = f", {listed(kind.groups)}" * bool(kind.groups)
            return result.then(f".pipe({finish}{groups})", kind.but(rows=object()))

        rule(*functions)(from_call)
        return translate

    return register


def _by(context: Context, translate: Verb, frame: Py, node: Call, by: Node) -> Py:
    """`.by` groups for one verb, and leaves the groups in the order in which they come."""
    keys = names_picked([by], frame.kind)
    if not keys or node.function not in ("summarise", "summarize", "mutate", "filter"):
        raise Unportable(f"{node.function}(.by=) is not ported")
    result = translate(context, Py(frame.text, frame.kind.but(groups=tuple(keys))), node)
    added = result.text.removeprefix(frame.text).replace(GROUPED, f"{GROUPED}, sort=False")
    return Py(frame.text + added, result.kind.but(groups=()))


def key_list(names: tuple[str, ...] | list[str]) -> str:
    return quote(names[0]) if len(names) == 1 else listed(names)


def among(context: Context, kind: Kind, node: Node, grouped: bool = True) -> tuple[str, Py]:
    """The name of a lambda's frame, and `node` among its columns."""
    name = next(
        each
        for each in ("d", "rows", "rows_")
        if each == "rows_" or each not in names_in(node) & context.variables.keys()
    )
    try:
        node = by_group(node, kind.groups) if grouped and kind.groups else node
    except Unportable:
        value = among(context, kind.but(groups=()), node)[1]
        text = f"{context.helper('within_groups')}({name}, {listed(kind.groups)}, lambda {name}: {value})"
        return name, Py(text, Kind("column", value.kind.type))
    with context.setting(mask=Mask(Py(name, kind.but(rows=object())))):
        return name, context.value(node)


def by_group(node: Node, groups: tuple[str, ...]) -> Node:
    if not isinstance(node, Call) or node.function == "$":
        return node
    if node.function in ("n", "row_number", "lag", "lead"):
        return node
    if node.function in BY_GROUP and node.args and all(literal(arg) is not None for arg in node.args[1:]):
        return call("by group", node)
    if node.function not in ROW_BY_ROW | {"~"}:
        raise Unportable(f"{node.function}() within groups is not ported")
    return Call(node.function, tuple(by_group(arg, groups) for arg in node.args), node.names)


def frame_in_scope(context: Context) -> Py:
    if not context.mask or context.mask.bare:
        raise Unportable("this is ported only inside dplyr's verbs")
    return context.mask.frame


def grouping(frame: Py) -> str:
    return f".groupby([{', '.join(f'{frame}[{quote(name)}]' for name in frame.kind.groups)}], {GROUPED})"


def reducer(context: Context, node: Call) -> str:
    """`node`, as a function of its first argument."""
    if len(node.args) == 1 and (name := function_named(node.function)):
        return name
    with context.setting(mask=None):
        return context.value(
            Call("function", (EMPTY, Call(node.function, (Name("x"), *node.args[1:]), node.names)), ("x", None))
        ).text


def unnamed(node: Call) -> tuple[Node, ...]:
    if name := next(filter(None, node.names), None):
        raise Unportable(f"{node.function}({name}=) is not ported")
    return node.args


def options_apart(node: Call, *options: str) -> tuple[Call, dict[str, Node]]:
    """The call without these options, and those that it has."""
    pairs = list(zip(node.names, node.args, strict=True))
    rest = [(name, arg) for name, arg in pairs if name not in options]
    if odd := [
        name
        for name, _ in rest
        if name and name[0] == "." and name[1:] in ("by", "keep", "before", "after", "add", "drop")
    ]:
        raise Unportable(f"{node.function}({odd[0]}=) is not ported")
    return Call(node.function, tuple(a for _, a in rest), tuple(n for n, _ in rest)), {
        n: a for n, a in pairs if n in options
    }
