"""`across` and the scoped verbs: written out for each column if the script tells which, and otherwise left to run."""

from pyreg.language.syntax import Call, Constant, Name, Node, call, walk
from pyreg.porting.runtime.tidyverse.building import column_name
from pyreg.porting.translating.context import Context, is_call, label, plain, rule
from pyreg.porting.translating.kinds import Kind, Py, Unportable, new_frame, quote
from pyreg.porting.translating.survey import names_in
from pyreg.porting.translating.tidyverse.chains import frame_in_scope, options_apart
from pyreg.porting.translating.tidyverse.doubles import doubled
from pyreg.porting.translating.tidyverse.lambdas import Extras, applied, as_function
from pyreg.porting.translating.tidyverse.selection import names_picked, selector

_MOST_WRITTEN = 4


def _parts(node: Call) -> tuple[Node, dict[str, Node], str, Extras]:
    """The columns; the functions by name, with "" for one that stands alone; the pattern of names; more arguments."""
    rest, given = options_apart(node, ".cols", ".fns", ".names", "by function")
    more: Extras = list(zip(rest.names, rest.args, strict=True))
    for name in (".cols", ".fns"):
        if name not in given and (place := next((k for k, pair in enumerate(more) if not pair[0]), None)) is not None:
            given[name] = more.pop(place)[1]
    functions = plain(given.get(".fns", Name("identity")))
    named = {"": functions}
    if isinstance(functions, Call) and functions.function in ("list", "c"):
        named = {name or str(k): f for k, (name, f) in enumerate(zip(functions.names, functions.args, strict=True), 1)}
    return given.get(".cols", call("everything")), named, label(given[".names"]) if ".names" in given else "", more


def written_out(node: Call, frame: Kind) -> list[tuple[str, Node]] | None:
    """The named values that `across` stands for, unless it is better left to run."""
    picked, functions, pattern, more = _parts(node)
    columns = names_picked([picked], frame)
    used = {name for each in (*functions.values(), *(arg for _, arg in more)) for name in names_in(each)}
    if columns is None or "by function" in node.names or used & {*columns}:
        return None
    columns = [name for name in columns if name not in frame.groups]
    has_block = any(is_call(part, "{") for each in functions.values() for part in walk(each))
    if len(columns) * len(functions) > _MOST_WRITTEN or has_block:
        return None
    pattern = pattern or ("{.col}" if "" in functions else "{.col}_{.fn}")
    return [
        (column_name(pattern, column, name or "1"), applied(function, [Name(column)], more))
        for column in columns
        for name, function in functions.items()
    ]


def across(context: Context, node: Call, source: str) -> Py:
    """The call of the helper, on the columns in `source`."""
    picked, functions, pattern, more = _parts(node)
    frame = frame_in_scope(context).kind
    if frame.keys:
        picked = call("c", picked, call("-", call("c", *map(Name, frame.keys))))
    made = {name: as_function(context, doubled(function), 1, more) for name, function in functions.items()}
    given = [source, selector(context, [picked], frame if source.isidentifier() else new_frame())]
    given.append(made[""].text if "" in made else f"{{{', '.join(f'{quote(k)}: {f}' for k, f in made.items())}}}")
    given += [quote(pattern)] if pattern else []
    given += ["by_function=True"] if "by function" in node.names else []
    return Py(f"{context.helper('across')}({', '.join(given)})", new_frame(tibble=True))


@rule("across", "pick", "if_any", "if_all", "c_across")
def _across(context: Context, node: Call) -> Py:
    if node.function in ("pick", "c_across"):
        same = call("across", call("c", *node.args), call("~", Name(".x")))
        return context.value(same if node.function == "pick" else call("unname", call("unlist", same)))
    table = across(context, node, frame_in_scope(context).text)
    return (
        table
        if node.function == "across"
        else Py(f"{context.helper(node.function)}({table})", Kind("column", "logical"))
    )


def _named_functions(node: Node) -> Node:
    """`funs(mean, sd(.))` as a list. One function with no name stands alone."""
    if not isinstance(node, Call) or node.function not in ("funs", "list", "c"):
        return node
    functions = [call("~", f) if node.function == "funs" and isinstance(f, Call) else f for f in node.args]
    if node.names == (None,):
        return functions[0]
    names = []
    for place, (name, function) in enumerate(zip(node.names, functions, strict=True), 1):
        body = function.args[-1] if isinstance(function, Call) and function.function == "~" else None
        own = body.function if isinstance(body, Call) else label(function) if node.function == "funs" else None
        names.append(name or own or f"fn{place}")
    return Call("list", tuple(functions), tuple(names))


_SCOPED = ("mutate", "transmute", "summarise", "summarize", "select", "rename", "group_by")


@rule(*(f"{verb}_{scope}" for verb in _SCOPED for scope in ("if", "at", "all")))
def _scoped(context: Context, node: Call) -> Py:
    verb, _, scope = node.function.rpartition("_")
    start = 1 if scope == "all" else 2
    if len(node.args) < start or any(name not in (None, ".tbl", ".vars", ".predicate") for name in node.names[:start]):
        raise Unportable(f"{node.function} is ported only with its columns before its functions")
    picked = call("everything") if scope == "all" else call("where", node.args[1]) if scope == "if" else node.args[1]
    if isinstance(picked, Call) and picked.function == "vars":
        picked = call("c", *picked.args)
    elif isinstance(picked, Name):
        picked = call("all_of", picked)
    if len(node.args) == start:
        if verb not in ("select", "group_by"):
            raise Unportable(f"{node.function} has no function")
        return context.value(call(verb, node.args[0], picked if verb == "select" else call("across", picked)))
    functions = _named_functions(node.args[start])
    if verb in ("rename", "select"):
        frame = node.args[0] if verb == "rename" else call("select", node.args[0], picked)
        picked = picked if verb == "rename" else call("everything")
        return context.value(
            Call(
                "rename_with",
                (frame, functions, picked, *node.args[start + 1 :]),
                (None, None, None, *node.names[start + 1 :]),
            )
        )
    args, names = (picked, functions, *node.args[start + 1 :]), (None, None, *node.names[start + 1 :])
    if is_call(functions, "list"):
        args, names = (*args, Constant(True)), (*names, "by function")
    return context.value(call(verb, node.args[0], Call("across", args, names)))
