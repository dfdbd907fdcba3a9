"""dplyr's verbs on one frame."""

import re

from pyreg.language.deparse import deparse
from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node, call, rewritten, walk
from pyreg.porting.translating.context import (
    Context,
    arguments,
    is_call,
    label,
    literal,
    plain,
)
from pyreg.porting.translating.kinds import UNKNOWN, Kind, Py, Unportable, listed, new_frame, quote
from pyreg.porting.translating.special import keywords
from pyreg.porting.translating.survey import names_in
from pyreg.porting.translating.tidyverse.chains import (
    BY_GROUP,
    GROUPED,
    ROW_BY_ROW,
    among,
    key_list,
    options_apart,
    reducer,
    unnamed,
    verb,
)
from pyreg.porting.translating.tidyverse.selection import columns_picked, flattened, is_negated, names_picked
from pyreg.porting.translating.tidyverse.shorthand import with_across


@verb("filter", renumbers=True)
def _filter(context: Context, frame: Py, node: Call) -> Py:
    if not (tests := unnamed(node)):
        return frame
    with context.setting(missing_is_false=True):
        name, test = among(context, frame.kind, call("&", *tests) if len(tests) > 1 else tests[0])
    return frame.then(f".loc[lambda {name}: {test}]", frame.kind)


@verb("mutate", "transmute")
def _mutate(context: Context, frame: Py, node: Call) -> Py:
    node, kind, entries = with_across(options_apart(node)[0], frame.kind), frame.kind, dict[str, Py]()
    for place, (column, arg) in enumerate(zip(node.names, node.args, strict=True)):
        if arg == EMPTY:
            continue
        column = column or deparse(arg)
        if column in entries or arg == Constant(None):
            if node.function != "mutate":
                raise Unportable("transmute is ported only with new values, each under its own name")
            frame = frame.then(f".assign({keywords(entries)})", kind) if entries else frame
            if arg == Constant(None):
                frame, place = _select(context, frame, call("select", call("-", Name(column)))), place + 1
            rest = Call("mutate", node.args[place:], node.names[place:])
            return _mutate(context, frame, rest) if rest.args else frame
        name, value = among(context, kind, arg)
        is_aligned = (
            all(
                is_call(p, *ROW_BY_ROW, *BY_GROUP, "~", "factor", "as.factor", "n", "lag", "lead", "row_number")
                for p in walk(arg)
                if isinstance(p, Call)
            )
            and not names_in(arg) & context.variables.keys()
        )
        text = (
            value.text
            if is_aligned or value.kind.shape in ("scalar", "array")
            else f"{context.helper('by_position')}({value})"
        )
        entries[column] = Py(f"lambda {name}: {text}") if literal(arg) is None else value
        kind = kind.with_column(column, value.kind)
    result = frame.then(f".assign({keywords(entries)})", kind)
    return result if node.function == "mutate" else _select(context, result, call("select", *map(Name, entries)))


@verb("select")
def _select(context: Context, frame: Py, node: Call) -> Py:
    kind, parts = frame.kind, flattened(node.args)
    if parts and all(map(is_negated, parts)) and (dropped := names_picked([p.args[0] for p in parts], kind)):  # type: ignore[union-attr]
        left = {name: each for name, each in kind.columns.items() if name not in dropped}
        return frame.then(f".drop(columns={key_list(dropped)})", kind.but(columns=left))
    if (names := names_picked(parts, kind)) is None:
        unnamed(node)
        picked = columns_picked(context, [*map(Name, kind.groups), *parts], Py("d", kind))
        return frame.then(f".loc[:, lambda d: {picked}]", kind.but(columns={}, all_columns=False))
    names = [*(name for name in kind.groups if name not in names), *names]
    result = frame.then(
        f"[{listed(names)}]", kind.but(columns={n: kind.columns.get(n, UNKNOWN) for n in names}, all_columns=True)
    )
    renamed = [(name, arg) for name, arg in zip(node.names, node.args, strict=True) if name]
    return (
        _rename(context, result, Call("rename", *map(tuple, list(zip(*renamed, strict=True))[::-1])))
        if renamed
        else result
    )


@verb("rename")
def _rename(context: Context, frame: Py, node: Call) -> Py:
    new = {label(arg): name or label(None) for name, arg in zip(node.names, node.args, strict=True)}
    columns = {new.get(name, name): kind for name, kind in frame.kind.columns.items()}
    kind = frame.kind.but(columns=columns, groups=tuple(new.get(name, name) for name in frame.kind.groups))
    return frame.then(f".rename(columns={{{', '.join(f'{quote(a)}: {quote(b)}' for a, b in new.items())}}})", kind)


@verb("arrange", renumbers=True)
def _arrange(context: Context, frame: Py, node: Call) -> Py:
    falls = [is_call(arg, "desc") or (is_call(arg, "-") and is_negated(arg)) for arg in unnamed(node)]
    keys = [arg.args[0] if down and arg.args else arg for arg, down in zip(node.args, falls, strict=True)]  # type: ignore[union-attr]
    keyed, names = _with_keys(context, Py(frame.text, frame.kind.but(groups=())), call("arrange", *keys))
    spare = [name for name, key in zip(names, keys, strict=True) if isinstance(key, Call)]
    order = "" if not any(falls) else f", ascending={False if all(falls) else [not down for down in falls]}"
    dropped = f".drop(columns={key_list(spare)})" if spare else ""
    return keyed.then(f'.sort_values({key_list(names)}{order}, kind="stable"){dropped}', frame.kind)


def _with_keys(context: Context, frame: Py, node: Call) -> tuple[Py, list[str]]:
    """The frame with a column for each key that is computed or renamed, and the names of all the keys."""
    node = options_apart(node)[0]
    if any(is_call(arg, "across", "pick") for arg in node.args):
        raise Unportable(f"across is not ported in {node.function}")
    pairs = list(zip(node.names, node.args, strict=True))
    names = [name or (deparse(arg) if isinstance(arg, Call) else label(arg)) for name, arg in pairs]
    new = {key: arg for key, (name, arg) in zip(names, pairs, strict=True) if name or isinstance(arg, Call)}
    return _mutate(context, frame, Call("mutate", tuple(new.values()), tuple(new))) if new else frame, names


@verb("group_by", "ungroup", renumbers=True)
def _group_by(context: Context, frame: Py, node: Call) -> Py:
    if node.function == "ungroup":
        arguments(node)
        return Py(frame.text, frame.kind.but(groups=()))
    frame, names = _with_keys(context, Py(frame.text, frame.kind.but(groups=())), node)
    return Py(frame.text, frame.kind.but(groups=tuple(names), tibble=True))


def _with_values(node: Node, values: dict[str, Node]) -> Node:
    return rewritten(node, lambda part: values.get(part.id, part) if isinstance(part, Name) else part)


@verb("summarise", "summarize", renumbers=True)
def _summarise(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(with_across(node, frame.kind), ".groups")
    groups, whole = frame.kind.groups, frame.kind.but(groups=())
    entries = {
        name or " ".join(context.source(arg).split()): plain(arg)
        for name, arg in zip(node.names, node.args, strict=True)
    }
    kept = {"drop": (), "keep": groups}.get(literal(options.get(".groups")), groups[:-1])
    kind = new_frame(
        columns=dict.fromkeys([*groups, *entries], UNKNOWN), all_columns=True, groups=kept, tibble=frame.kind.tibble
    )
    simple: dict[str, Py] = {}
    for place, (column, arg) in enumerate(entries.items()):
        earlier = {name: entries[name] for name in list(entries)[:place]}
        entries[column] = arg = _with_values(arg, earlier)
        if groups and arg == call("n"):
            simple[column] = Py(f'({quote(groups[0])}, "size")')
        elif (
            isinstance(arg, Call)
            and is_call(arg, *BY_GROUP)
            and arg.args
            and isinstance(arg.args[0], Name)
            and all(literal(a) is not None for a in arg.args[1:])
        ):
            simple[column] = Py(f"({quote(arg.args[0].id)}, {reducer(context, arg)})")
    grouped = f".groupby({key_list(groups)}, {GROUPED})" if groups else ""
    if groups and len(simple) == len(entries):
        return frame.then(f"{grouped}.agg({keywords(simple)}).reset_index()", kind)
    name, row = among(
        context, whole, Call("data.frame", (*entries.values(), Constant(False)), (*entries, "check.names"))
    )
    text = row.text.replace(", check_names=False)", ")") if all(map(str.isidentifier, entries)) else row.text
    if not groups:
        return frame.then(f".pipe(lambda {name}: {text})", kind)
    return frame.then(f"{grouped}.apply(lambda {name}: {text}, include_groups=False).droplevel(-1).reset_index()", kind)


@verb("count", "tally", renumbers=True)
def _count(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, "sort", "name")
    if "wt" in node.names:
        raise Unportable(f"{node.function}(wt=) is not ported")
    frame, keys = _with_keys(context, frame, node)
    names = list(dict.fromkeys([*frame.kind.groups, *keys]))
    column = label(options.get("name", Name("n")))
    groups = frame.kind.groups[: -1 if node.function == "tally" else None]
    kind = frame.kind.but(columns=dict.fromkeys([*names, column], UNKNOWN), all_columns=True, groups=groups)
    if not names:
        return frame.then(f".pipe(lambda d: data_frame({keywords({column: Py('len(d)')})}))", kind)
    result = frame.then(f".groupby({key_list(names)}, {GROUPED}).size().reset_index(name={quote(column)})", kind)
    return (
        _arrange(context, result, call("arrange", call("desc", Name(column))))
        if literal(options.get("sort"))
        else result
    )


@verb("slice", "slice_head", "slice_tail", "slice_max", "slice_min", renumbers=True)
def _slice(context: Context, frame: Py, node: Call) -> Py:
    if frame.kind.groups:
        name = "rows" if "d" in names_in(node) else "d"
        part = _slice_rows(context, Py(name, frame.kind.but(groups=())), node)
        return _each_group(context, frame, f"lambda {name}: {part}", frame.kind)
    return _slice_rows(context, frame, node)


def _each_group(context: Context, frame: Py, function: str, kind: Kind) -> Py:
    return frame.then(f".pipe({context.helper('each_group')}, {listed(frame.kind.groups)}, {function})", kind)


@verb("group_modify", "do", renumbers=True)
def _modify(context: Context, frame: Py, node: Call) -> Py:
    given = arguments(node, ".f")[".f"]
    if not frame.kind.groups or (node.function == "group_modify" and not is_call(given, "~")):
        raise Unportable(f"{node.function} is ported only on groups, with ~ or an expression")
    function = context.value(call("as function", given if is_call(given, "~") else call("~", given))).text
    if node.function == "group_modify":  # which hides the keys
        function = f"lambda group: ({function})(group.drop(columns={key_list(frame.kind.groups)}))"
    return _each_group(context, frame, function, new_frame(groups=frame.kind.groups, tibble=True))


def _slice_rows(context: Context, frame: Py, node: Call) -> Py:
    if node.function == "slice":
        rows = among(context, frame.kind, call("c", *node.args) if len(unnamed(node)) != 1 else node.args[0])
        if not re.search(rf"\b{rows[0]}\b", rows[1].text):
            return frame.then(f".pipe({context.helper('sliced')}, {rows[1]})", frame.kind)
        return frame.then(f".pipe(lambda {rows[0]}: {context.helper('sliced')}({rows[0]}, {rows[1]}))", frame.kind)
    given = arguments(node, *["order_by"] * (node.function in ("slice_max", "slice_min")), "n")
    count = context.value(given.get("n", Constant(1.0)))
    if "order_by" not in given:
        return frame.then(f".{node.function[6:]}({count})", frame.kind)
    method = "nlargest" if node.function == "slice_max" else "nsmallest"
    return frame.then(f'.{method}({count}, {quote(label(given["order_by"]))}, keep="all")', frame.kind)


@verb("add_predictions", "add_residuals")
def _add_predictions(context: Context, frame: Py, node: Call) -> Py:
    given = arguments(node, "model", "var")
    model, column = (
        context.value(given["model"]),
        label(given.get("var", Name("resid" if "resid" in node.function else "pred"))),
    )
    name = "rows" if "d" in names_in(given["model"]) else "d"
    observed = f"{model}.observed({name}) - " * (node.function == "add_residuals")
    entry = {column: Py(f"lambda {name}: {observed}predict({model}, {name})")}
    return frame.then(f".assign({keywords(entry)})", frame.kind.with_column(column, UNKNOWN))


@verb("rownames_to_column", renumbers=True)
def _row_names(context: Context, frame: Py, node: Call) -> Py:
    column = label(arguments(node, "var").get("var", Name("rowname")))
    kind = frame.kind.but(columns={column: UNKNOWN, **frame.kind.columns})
    return frame.then(f".rename(index=str).reset_index(names={quote(column)})", kind)


@verb("pull")
def _pull(context: Context, frame: Py, node: Call) -> Py:
    if not node.args:
        return frame.then(".iloc[:, -1]", Kind("column"))
    name = label(arguments(node, "var")["var"])
    return frame.then(f"[{quote(name)}]", frame.kind.column(name).but(rows=None))


@verb("distinct", "drop_na", renumbers=True)
def _fewer_rows(context: Context, frame: Py, node: Call) -> Py:
    if node.function == "drop_na":
        return frame.then(f".dropna({f'subset={listed(map(label, unnamed(node)))}' * bool(node.args)})", frame.kind)
    frame = _select(context, frame, call("select", *unnamed(node))) if node.args else frame
    return frame.then(".drop_duplicates()", frame.kind)
