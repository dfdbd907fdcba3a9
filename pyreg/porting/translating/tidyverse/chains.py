"""dplyr's and tidyr's verbs as chains of pandas' methods. Groups are known as the script is read, and not stored."""

import re
from collections.abc import Callable

from pyreg.language.syntax import EMPTY, Call, Name, Node, call, walk
from pyreg.porting.runtime.names import identifier
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import (
    Context,
    Mask,
    is_call,
    literal,
    plain,
    rule,
)
from pyreg.porting.translating.exports import function_named
from pyreg.porting.translating.kinds import ATOM, ONE_ROW, Kind, Py, Unportable, listed, new_frame, quote
from pyreg.porting.translating.survey import names_in
from pyreg.porting.translating.tidyverse.selection import frame_name, names_picked

Verb = Callable[[Context, Py, Call], Py]
_FINISH = re.compile(r"""\.pipe\((renumbered|as_tibble)(, \[("[^"]*"(, )?)*\])?(, rowwise=True)?\)$""")
GROUPED = "observed=True, dropna=False"
_OPERATORS = {"(", "+", "-", "*", "/", "^", "%%", "<", ">", "<=", ">=", "==", "!=", "&", "|", "!", "%in%"}
ROW_BY_ROW = _OPERATORS | {"c", "ifelse", "if_else", "case_when", "is.na", "log", "exp", "sqrt", "abs", "round"}
UNSORTED, ALIGNED = "unsorted groups", "aligned"  # a kind's `cls`
DRAWS = ("sample", "sample_n", "slice_sample", "rnorm", "runif", "rbinom", "rpois", "rexp", "rt", "boot")
BY_GROUP = {"mean", "sd", "var", "median", "sum", "min", "max", "cumsum", "rank", "length", "n_distinct"}


def verb(*functions: str, renumbers: bool = False) -> Callable[[Verb], Verb]:
    """A rule for a function whose first argument is a frame. Rows are numbered once, at the end of the chain."""

    def register(translate: Verb) -> Verb:
        def from_call(context: Context, node: Call) -> Py:
            node = _data_first(node)
            if any(_is_embraced(part) for arg in node.args[1:] for part in walk(arg)):
                raise Unportable(
                    "a column that is passed with {{ }} is not ported; pass its name, and use .data[[name]]"
                )
            frame = context.value(node.args[0])
            if frame.kind.shape not in ("frame", "") and context.function(node.function):
                return call_of(context, node)
            text, was_pending = _FINISH.subn("", frame.at(ATOM))
            frame = Py(text, frame.kind if frame.kind.shape == "frame" else new_frame())
            by = "by" if node.function.startswith("slice_") else ".by"
            rest, options = options_apart(Call(node.function, node.args[1:], node.names[1:]), by)
            result = _by(context, translate, frame, rest, options[by]) if options else translate(context, frame, rest)
            kind = result.kind
            if kind.shape != "frame" or not (renumbers or was_pending or kind.tibble != frame.kind.tibble):
                return result
            finish = context.helper("as_tibble" if kind.tibble else "renumbered")
            groups = f", {listed(kind.groups)}" if kind.groups else ""
            return result.then(f".pipe({finish}{groups}{rowwise_text(kind)})", kind.but(rows=object()))

        rule(*functions)(from_call)
        return translate

    return register


def _is_embraced(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "{" and len(node.args) == 1 and is_call(node.args[0], "{")


def _data_first(node: Call) -> Call:
    places = [place for name in (".data", "data", None) for place, given in enumerate(node.names) if given == name]
    if node.function in ("nest", "nest_by") and None in node.names:  # whose `data=` names a column
        places = [node.names.index(None)]
    if not node.args:
        raise Unportable(f"{node.function} has no data")
    order = sorted(range(len(node.args)), key=lambda place: [place] != places[:1])
    return Call(node.function, tuple(node.args[k] for k in order), tuple(node.names[k] for k in order))


def _by(context: Context, translate: Verb, frame: Py, node: Call, by: Node) -> Py:
    """`.by` groups for one verb, and leaves the groups in the order in which they come."""
    keys = names_picked([by], frame.kind)
    if not keys:
        raise Unportable(f"{node.function}(.by=) is ported only if its columns can be told from the script")
    grouped = Py(frame.text, frame.kind.but(groups=tuple(keys), cls=UNSORTED))
    result = translate(context, grouped, node)
    return Py(result.text, result.kind.but(groups=(), cls=None, tibble=frame.kind.tibble or node.function == "nest"))


def rowwise_text(kind: Kind) -> str:
    return ", rowwise=True" if kind.rowwise else ""


def order_text(kind: Kind) -> str:
    return ", sort=False" if kind.cls == UNSORTED else ""


def one_group(kind: Kind) -> Kind:
    return kind.but(groups=(), keys=kind.groups, cls=ONE_ROW if kind.rowwise else None, rowwise=False)


def each_group(context: Context, frame: Py, function: str, kind: Kind) -> Py:
    options = order_text(frame.kind) + rowwise_text(frame.kind)
    return frame.then(f".pipe({context.helper('each_group')}, {listed(frame.kind.groups)}, {function}{options})", kind)


def piped_to(context: Context, frame: Py, helper: str, given: list[str], kind: Kind) -> Py:
    return frame.then(f".pipe({', '.join([context.helper(helper), *given])})", kind)


def flag(options: dict[str, Node], name: str, default: bool = False) -> bool:
    """An option that decides what is written, and so must be known now."""
    value = literal(options[name]) if name in options else default
    if not isinstance(value, bool):
        raise Unportable(f"{name}= is ported only as TRUE or FALSE")
    return value


def passed_on(context: Context, options: dict[str, Node]) -> list[str]:
    """As keyword arguments."""
    return [f"{identifier(name.lstrip('.'))}={context.value(arg)}" for name, arg in options.items()]


def key_list(names: tuple[str, ...] | list[str]) -> str:
    return quote(names[0]) if len(names) == 1 else listed(names)


def among(context: Context, kind: Kind, node: Node) -> tuple[str, Py]:
    """The name of a lambda's frame, and `node` among its columns."""
    name = frame_name(context, node)
    whole = None if kind.rowwise else by_group(node, kind) if kind.groups else node
    if whole is None:
        value = among(context, one_group(kind), node)[1]
        given = f"{name}, {listed(kind.groups)}, lambda {name}: {as_column(context, node, value)}{rowwise_text(kind)}"
        shape = "frame" if value.kind.shape == "frame" else "column"
        return name, Py(f"{context.helper('within_groups')}({given})", Kind(shape, value.kind.type, cls=ALIGNED))
    with context.setting(mask=Mask(Py(name, kind.but(rows=object())))):
        return name, context.value(whole)


def as_column(context: Context, node: Node, value: Py) -> Py:
    """R's list stays one, even if it holds single values."""
    is_list = is_call(plain(node), "list", "map", "map2", "pmap", "imap", "lapply")
    return Py(f"{context.helper('list_column')}({value})", Kind("array")) if is_list else value


def by_group(node: Node, kind: Kind) -> Node | None:
    """The same for all the groups at once, if pandas has a way."""
    if not isinstance(node, Call) or node.function == "$" or node in (call("n"), call("row_number")):
        return node
    if re.fullmatch(r"map2?(_[a-z]{3})?", node.function) and kind.all_columns:  # item by item, whatever the groups
        count = 2 if node.function.startswith("map2") else 1
        parts = [part for arg in node.args[count:] for part in walk(arg)]
        is_plain = all(isinstance(arg, Name) and arg.id in kind.columns for arg in node.args[:count])
        is_bound = any(getattr(part, "id", "") in kind.columns or is_call(part, "n", *DRAWS) for part in parts)
        return node if is_plain and not is_bound else None
    if node.function in BY_GROUP and node.args and all(literal(arg) is not None for arg in node.args[1:]):
        is_of_columns = names_in(node.args[0]) and not any(is_call(part, "c", "$") for part in walk(node.args[0]))
        return call("by group", node) if is_of_columns and by_group(node.args[0], kind) is not None else None
    args = [by_group(arg, kind) for arg in node.args] if node.function in ROW_BY_ROW | {"~"} else [None]
    return None if None in args else Call(node.function, tuple(filter(None, args)), node.names)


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


def without_options(node: Call) -> Call:
    """For a verb whose other named arguments make columns."""
    for name in node.names:
        if name in (".by", ".keep", ".before", ".after", ".add", ".drop", ".groups", ".preserve"):
            raise Unportable(f"{node.function}({name}=) is not ported")
    return node


def options_apart(node: Call, *options: str) -> tuple[Call, dict[str, Node]]:
    """The call without these options, and those that it has."""
    pairs = list(zip(node.names, node.args, strict=True))
    rest = [(name, arg) for name, arg in pairs if name not in options and arg != EMPTY]
    return Call(node.function, tuple(a for _, a in rest), tuple(n for n, _ in rest)), {
        n: a for n, a in pairs if n in options
    }
