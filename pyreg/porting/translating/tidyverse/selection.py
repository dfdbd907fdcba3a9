"""dplyr's ways of naming columns."""

from collections.abc import Iterable

from pyreg.language.syntax import Call, Node
from pyreg.porting.translating.context import Context, is_call, label, literal, plain
from pyreg.porting.translating.kinds import Kind, Py, Unportable, listed, quote

_TESTS = {
    "starts_with": "{}.lower().startswith({})",
    "ends_with": "{}.lower().endswith({})",
    "contains": "{1} in {0}.lower()",
}
_TYPES = {"is.numeric": "number", "is.factor": "factor", "is.character": "text", "is.logical": "logical"}


def flattened(nodes: Iterable[Node]) -> list[Node]:
    return [
        part
        for n in map(plain, nodes)
        for part in (flattened(n.args) if isinstance(n, Call) and n.function == "c" else [n])
    ]


def is_negated(node: Node) -> bool:
    return isinstance(node, Call) and node.function in ("-", "!") and len(node.args) == 1


def names_picked(nodes: Iterable[Node], frame: Kind) -> list[str] | None:
    """The columns' names, if they can be told before the script runs."""
    known, parts = list(frame.columns), flattened(nodes)
    picked = list(known) if parts and is_negated(parts[0]) else []
    for node in parts:
        if is_negated(node):
            dropped = names_picked(node.args, frame)  # type: ignore[union-attr]
            if dropped is None or not frame.all_columns:
                return None
            picked = [name for name in picked if name not in dropped]
        elif not isinstance(node, Call) and not isinstance(literal(node), int | float):
            picked.append(label(node))
        elif frame.all_columns and is_call(node, "everything"):
            picked += known
        elif frame.all_columns and isinstance(node, Call) and (matching := _matching(node, frame)) is not None:
            picked += matching
        elif frame.all_columns and isinstance(node, Call) and node.function == ":":
            ends = [literal(end) if type(literal(end)) is int else label(end) for end in node.args]
            first, last = (
                end - 1 if isinstance(end, int) else known.index(end) if end in known else -1 for end in ends
            )
            if not 0 <= first <= last < len(known):
                return None
            picked += known[first : last + 1]
        else:
            return None
    return list(dict.fromkeys(picked))


def _matching(node: Call, frame: Kind) -> list[str] | None:
    if len(node.args) != 1:
        return None
    if node.function in _TESTS and isinstance(text := literal(node.args[0]), str):
        test = {"starts_with": str.startswith, "ends_with": str.endswith}.get(node.function, str.__contains__)
        return [name for name in frame.columns if test(name.lower(), text.lower())]
    wanted = _TYPES.get(getattr(node.args[0], "id", "")) if node.function == "where" else None
    if wanted and all(kind.type for kind in frame.columns.values()):
        return [name for name, kind in frame.columns.items() if kind.type == wanted]
    return None


def columns_picked(context: Context, nodes: Iterable[Node], frame: Py) -> str:
    """Python for the list of their names."""
    parts = flattened(nodes)
    if (names := names_picked(parts, frame.kind)) is not None:
        return listed(names)
    if all(map(is_negated, parts)):
        dropped = columns_picked(context, [node.args[0] for node in parts], frame)  # type: ignore[union-attr]
        return f"[name for name in {frame} if name not in {dropped}]"
    lists = [_one(context, node, frame) for node in parts]
    return lists[0] if len(lists) == 1 else f"list(dict.fromkeys({' + '.join(lists)}))"


def _one(context: Context, node: Node, frame: Py) -> str:
    if type(number := literal(node)) is int and number > 0:
        return f"[{frame}.columns[{number - 1}]]"
    if not isinstance(node, Call):
        return listed([label(node)])
    if node.function == "everything":
        return f"list({frame})"
    if node.function == ":":
        first, last = map(literal, node.args)
        if type(first) is type(last) is int and 0 < first <= last:
            return f"list({frame}.columns[{first - 1}:{last}])"
        return f"list({frame}.loc[:, {quote(label(node.args[0]))}:{quote(label(node.args[1]))}])"
    if len(node.args) == 1:
        if node.function in _TESTS and isinstance(text := literal(node.args[0]), str):
            return f"[name for name in {frame} if {_TESTS[node.function].format('name', quote(text.lower()))}]"
        if node.function == "where":
            return f"[name for name in {frame} if {context.value(node.args[0]).then(f'({frame}[name])')}]"
        if node.function == "all_of":
            return f"list(c({context.value(node.args[0])}))"
    raise Unportable(f"columns picked with {node.function}() are not ported")
