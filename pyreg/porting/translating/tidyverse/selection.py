"""dplyr's ways of naming columns."""

import re
from collections.abc import Iterable

from pyreg.language.syntax import EMPTY, Call, Name, Node
from pyreg.porting.translating.context import Context, is_call, label, literal, plain, texts
from pyreg.porting.translating.kinds import Kind, Py, Unportable, listed, quote
from pyreg.porting.translating.survey import names_in
from pyreg.porting.translating.tidyverse.lambdas import as_function

_TESTS = {
    "starts_with": "{}.lower().startswith({})",
    "ends_with": "{}.lower().endswith({})",
    "contains": "{1} in {0}.lower()",
}
_TYPES = {"is.numeric": "number", "is.factor": "factor", "is.character": "text", "is.logical": "logical"}


def flattened(nodes: Iterable[Node]) -> list[Node]:
    """Without `c`, unless what it holds has a sign."""
    parts = [node for node in map(plain, nodes) if node != EMPTY]
    found: list[Node] = []
    for node in parts:
        is_open = isinstance(node, Call) and node.function == "c" and not (found and any(map(is_negated, node.args)))
        found += flattened(node.args) if is_open else [node]  # type: ignore[union-attr]
    return found


def is_negated(node: Node) -> bool:
    return isinstance(node, Call) and node.function in ("-", "!") and len(node.args) == 1


def names_picked(nodes: Iterable[Node], frame: Kind) -> list[str] | None:
    """The columns' names, if they can be told before the script runs."""
    parts = flattened(nodes)
    picked = list(frame.columns) if parts and is_negated(parts[0]) else []
    for node in parts:
        if is_negated(node):
            dropped = names_picked(node.args, frame)  # type: ignore[union-attr]
            if dropped is None or not frame.all_columns:
                return None
            more = [name for name in frame.columns if is_call(node, "!") and name not in dropped]
            picked = picked + more if more and node is not parts[0] else [x for x in picked if x not in dropped]
        elif (names := _known(node, frame)) is None:
            return None
        else:
            picked += names
    return list(dict.fromkeys(picked))


def _known(node: Node, frame: Kind) -> list[str] | None:
    known = list(frame.columns)
    if not isinstance(node, Call) and not isinstance(literal(node), int | float):
        return None if frame.all_columns and label(node) not in known else [label(node)]
    if isinstance(node, Call) and is_call(node, "all_of", "one_of") and len(node.args) == 1:
        return texts(node.args[0])
    if not frame.all_columns:
        return None
    if not isinstance(node, Call):
        return known[number - 1 : number] or None if type(number := literal(node)) is int and number > 0 else None
    if is_call(node, "everything"):
        return known
    if node.function == ":" and len(node.args) == 2:
        ends = [literal(end) if type(literal(end)) is int else getattr(end, "id", literal(end)) for end in node.args]
        first, last = (
            end - 1 if isinstance(end, int) else known.index(end) if end in known else -1 for end in ends[:2]
        )
        return known[first : last + 1] if 0 <= first <= last < len(known) else None
    return _matching(node, frame) if len(node.args) == 1 else None


def _matching(node: Call, frame: Kind) -> list[str] | None:
    if node.function in _TESTS and isinstance(text := literal(node.args[0]), str):
        test = {"starts_with": str.startswith, "ends_with": str.endswith}.get(node.function, str.__contains__)
        return [name for name in frame.columns if test(name.lower(), text.lower())]
    wanted = _TYPES.get(getattr(node.args[0], "id", "")) if node.function == "where" else None
    if wanted and all(kind.type for kind in frame.columns.values()):
        return [name for name, kind in frame.columns.items() if kind.type == wanted]
    return None


def frame_name(context: Context, *nodes: Node) -> str:
    """A name for a lambda's frame that hides no variable of these."""
    used = {name for node in nodes for name in names_in(node)} & context.variables.keys()
    return next((name for name in ("d", "rows") if name not in used), "rows_")


def selector(context: Context, nodes: Iterable[Node], frame: Kind) -> str:
    """Python for the list of the columns' names, or for a function of the frame that gives it."""
    parts = flattened(nodes)
    names = None if _has_variable(context, parts, frame) else names_picked(parts, frame)
    is_spelt = all(not isinstance(part, Call) for part in parts)
    if names is not None and (is_spelt or len(names) <= 8):
        return listed(names)
    name = frame_name(context, *parts)
    return f"lambda {name}: {columns_picked(context, parts, Py(name, frame.but(all_columns=False)))}"


def _has_variable(context: Context, parts: list[Node], frame: Kind) -> bool:
    """Whether a name among them is a vector of the script's that holds columns' names."""
    return any(
        isinstance(part, Name)
        and part.id not in frame.columns
        and getattr(context.variables.get(part.id), "type", "") == "text"
        for part in parts
    )


def columns_picked(context: Context, nodes: Iterable[Node], frame: Py) -> str:
    """Python for the list of their names."""
    parts = flattened(nodes)
    if not _has_variable(context, parts, frame.kind) and (names := names_picked(parts, frame.kind)) is not None:
        return listed(names)
    count = 0  # of the negated parts at the end
    while count < len(parts) and is_negated(part := parts[-1 - count]) and (is_call(part, "-") or len(parts) == 1):
        count += 1
    if count:
        kept = columns_picked(context, parts[:-count], frame) if count < len(parts) else frame.text
        kept = frame.text if kept == f"list({frame})" else kept
        dropped = columns_picked(context, [node.args[0] for node in parts[-count:]], frame)  # type: ignore[union-attr]
        if re.fullmatch(r"\[name for name in \w+ if .*\]", kept):
            return f"{kept[:-1]} and name not in {dropped}]"
        return f"[name for name in {kept} if name not in {dropped}]"
    if len(parts) == 1:
        return _one(context, parts[0], frame)
    first, last = (columns_picked(context, each, frame) for each in (parts[:-1], parts[-1:]))
    first = first.removeprefix("list(dict.fromkeys(")[:-2] if first.startswith("list(dict.fromkeys(") else first
    return f"list(dict.fromkeys({first} + {last}))"


def _one(context: Context, node: Node, frame: Py) -> str:
    if type(number := literal(node)) is int and number > 0:
        return f"[list({frame})[{number - 1}]]"
    if not isinstance(node, Call):
        is_variable = isinstance(node, Name) and node.id in context.variables and node.id not in frame.kind.columns
        if is_variable and isinstance(node, Name):
            return f"([{quote(node.id)}] if {quote(node.id)} in {frame} else list(c({context.unmasked(node.id)})))"
        return listed([label(node)])
    function = node.function.rpartition("::")[2]
    if not node.args and function in ("everything", "last_col"):
        return f"list({frame})" if function == "everything" else f"list({frame})[-1:]"
    if function == ":" and len(node.args) == 2:
        return _between(node.args[0], node.args[1], frame)
    if function in ("&", "|"):
        lists = [columns_picked(context, [arg], frame) for arg in node.args]
        if function == "|":
            return f"list(dict.fromkeys({' + '.join(lists)}))"
        return f"[name for name in {lists[0]} if {' and '.join(f'name in {each}' for each in lists[1:])}]"
    if len(node.args) != 1:
        raise Unportable(f"columns picked with {node.function}() are not ported")
    if function in _TESTS and isinstance(text := literal(node.args[0]), str):
        return f"[name for name in {frame} if {_TESTS[function].format('name', quote(text.lower()))}]"
    with context.setting(mask=None):
        if function == "where":
            return f"[name for name in {frame} if {as_function(context, node.args[0]).then(f'({frame}[name])')}]"
        value = context.value(node.args[0]) if function in ("matches", "all_of", "any_of", "one_of") else None
    if value is None:
        raise Unportable(f"columns picked with {node.function}() are not ported")
    if function == "matches":
        return f"[name for name in {frame} if {context.helper('grepl')}({value}, name, ignore_case=True)]"
    return f"list(c({value}))" if function == "all_of" else f"[name for name in c({value}) if name in {frame}]"


def _between(first: Node, last: Node, frame: Py) -> str:
    def place(end: Node) -> str:
        """From 1."""
        if is_call(end, "last_col", "ncol"):
            return f"len(list({frame}))"
        return str(literal(end)) if type(literal(end)) is int else f"list({frame}).index({quote(label(end))}) + 1"

    if type(start := literal(first)) is int and start < 1:
        raise Unportable("a range of columns is ported only from 1")
    return f"list({frame})[{start - 1 if type(start) is int else place(first).removesuffix(' + 1')}:{place(last)}]"
