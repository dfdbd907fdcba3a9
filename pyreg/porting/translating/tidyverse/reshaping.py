"""Joins, pivots, nesting, and the splitting and uniting of columns."""

from pyreg.language.syntax import Call, Name, Node, call
from pyreg.porting.translating.context import Context, arguments, is_call, label, texts
from pyreg.porting.translating.kinds import UNKNOWN, Kind, Py, Unportable, listed, new_frame, quote
from pyreg.porting.translating.tidyverse.chains import UNSORTED, options_apart, passed_on, piped_to, unnamed, verb
from pyreg.porting.translating.tidyverse.doubles import doubled
from pyreg.porting.translating.tidyverse.selection import is_negated, names_picked, selector


@verb("left_join", "inner_join", "right_join", "full_join", "semi_join", "anti_join", renumbers=True)
def _join(context: Context, frame: Py, node: Call) -> Py:
    given = arguments(node, "y", "by", "suffix", "relationship")
    parts = [context.value(given["y"]).text, quote(node.function.removesuffix("_join"))]
    parts += [f"by={_keys(context, given['by'])}"] if "by" in given else []
    parts += [f"suffix={context.value(given['suffix'])}"] if "suffix" in given else []
    grown = frame.kind.but(columns=dict.fromkeys(frame.kind.columns, UNKNOWN), all_columns=False)
    return piped_to(
        context, frame, "joined", parts, frame.kind if node.function in ("semi_join", "anti_join") else grown
    )


def _keys(context: Context, by: Node) -> str:
    if not isinstance(by, Call) or not (is_call(by, "join_by") or any(by.names)):
        return listed(names) if (names := texts(by)) else context.value(by).text
    pairs = {}
    for name, arg in zip(by.names, by.args, strict=True):
        ours, theirs = map(label, arg.args if isinstance(arg, Call) and arg.function == "==" else (arg, arg))
        pairs[name or ours] = theirs
    if all(ours == theirs for ours, theirs in pairs.items()):
        return listed(pairs)
    return f"{{{', '.join(f'{quote(ours)}: {quote(theirs)}' for ours, theirs in pairs.items())}}}"


def _reshaped(kind: Kind, gone: list[str] | None, is_tibble: bool) -> Kind:
    groups = tuple(name for name in kind.groups if name not in (gone or ()))
    return new_frame(tibble=kind.tibble or is_tibble, groups=groups)


@verb("pivot_longer", renumbers=True)
def _longer(context: Context, frame: Py, node: Call) -> Py:
    given = arguments(
        node, "cols", "names_to", "values_to", "names_prefix", "names_sep", "names_pattern", "values_drop_na"
    )
    picked = [given["cols"]]
    names = context.value(given.pop("names_to")).text if "names_to" in given else '"name"'
    values = context.value(given.pop("values_to")).text if "values_to" in given else '"value"'
    del given["cols"]
    parts = [selector(context, picked, frame.kind), names, values, *passed_on(context, given)]
    return piped_to(context, frame, "lengthened", parts, _reshaped(frame.kind, names_picked(picked, frame.kind), True))


@verb("gather", renumbers=True)
def _gather(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, "key", "value", "na.rm", "factor_key")
    picked = list(unnamed(node))
    labels = [label(options.pop(name, None) or (picked.pop(0) if picked else Name(name))) for name in ("key", "value")]
    options = {name.replace("na.rm", "values_drop_na"): arg for name, arg in options.items()}
    picked = picked or [call("everything")]
    parts = [selector(context, picked, frame.kind), *map(quote, labels), "by_column=True", *passed_on(context, options)]
    return piped_to(context, frame, "lengthened", parts, _reshaped(frame.kind, names_picked(picked, frame.kind), False))


@verb("pivot_wider", renumbers=True)
def _wider(context: Context, frame: Py, node: Call) -> Py:
    given = arguments(
        node,
        "id_cols",
        "names_from",
        "values_from",
        "names_prefix",
        "names_sep",
        "names_sort",
        "names_glue",
        "values_fill",
    )
    sources = [given.pop("names_from", Name("name")), given.pop("values_from", Name("value"))]
    parts = [quote(each.id) if isinstance(each, Name) else selector(context, [each], frame.kind) for each in sources]
    parts += [f"id_cols={selector(context, [given.pop('id_cols')], frame.kind)}"] if "id_cols" in given else []
    kind = _reshaped(frame.kind, names_picked(sources, frame.kind), True)
    return piped_to(context, frame, "widened", parts + passed_on(context, given), kind)


@verb("spread", renumbers=True)
def _spread(context: Context, frame: Py, node: Call) -> Py:
    given = arguments(node, "key", "value", "fill")
    labels = [label(given["key"]), label(given["value"])]
    fill = passed_on(context, {"values_fill": doubled(given["fill"])} if "fill" in given else {})
    return piped_to(
        context, frame, "widened", [*map(quote, labels), "sort=True", *fill], _reshaped(frame.kind, labels, False)
    )


@verb("complete", renumbers=True)
def _complete(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, "fill")
    if frame.kind.groups:
        raise Unportable("complete is not ported on groups")
    parts = [listed(map(label, unnamed(node))), *passed_on(context, options)]
    return piped_to(context, frame, "complete", parts, _reshaped(frame.kind, None, True))


@verb("tabyl")
def _tabyl(context: Context, frame: Py, node: Call) -> Py:
    if len(unnamed(node)) not in (1, 2):
        raise Unportable("tabyl is ported only with a frame and one or two of its columns")
    return piped_to(context, frame, "tabyl", [listed(map(label, node.args))], UNKNOWN)


@verb("separate")
def _separate(context: Context, frame: Py, node: Call) -> Py:
    given = arguments(node, "col", "into", "sep", "remove", "convert", "extra", "fill")
    parts = [quote(label(given["col"])), *passed_on(context, {k: arg for k, arg in given.items() if k != "col"})]
    return piped_to(context, frame, "separate", parts, _reshaped(frame.kind, None, False))


@verb("unite")
def _unite(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, "col", "sep", "remove")
    picked = list(unnamed(node))
    column = label(options.pop("col", None) or (picked.pop(0) if picked else None))
    parts = [quote(column), selector(context, picked or [call("everything")], frame.kind), *passed_on(context, options)]
    return piped_to(context, frame, "unite", parts, _reshaped(frame.kind, None, False))


@verb("nest", "nest_by", "group_nest", renumbers=True)
def _nest(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, ".key")
    kind, name = frame.kind, label(options.get(".key", Name("data")))
    keys: list[str] | None = list(kind.groups)
    if node.function != "nest":
        keys = [*kind.groups, *map(label, unnamed(node))]
    elif len(node.args) > 1 and any(node.names):
        raise Unportable("nest is ported only into one column")
    elif node.args:
        name, inner = node.names[0] or name, node.args[0] if len(node.args) == 1 else call("c", *node.args)
        outer = inner.args[0] if isinstance(inner, Call) and is_negated(inner) else call("-", inner)
        keys = names_picked([outer], kind)
    parts = [selector(context, [outer], kind) if keys is None else listed(keys)]
    parts += [quote(name)] if name != "data" else []
    parts += ["sort=True"] if node.function == "group_nest" else []
    columns = {key: kind.columns.get(key, UNKNOWN) for key in [*(keys or ()), name]}
    groups = {"nest": kind.groups if kind.cls != UNSORTED else (), "nest_by": tuple(keys or ())}.get(node.function, ())
    made = new_frame(
        columns=columns, all_columns=keys is not None, groups=groups, tibble=True, rowwise=node.function == "nest_by"
    )
    return piped_to(context, frame, "nest_by" if node.function == "nest_by" else "nest", parts, made)


@verb("unnest", renumbers=True)
def _unnest(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, "cols", "names_sep", ".drop")
    picked = [*unnamed(node), *([options.pop("cols")] if "cols" in options else [])]
    options.pop(".drop", None)  # tidyr now passes over it
    parts = [selector(context, picked, frame.kind)] if picked else []
    return piped_to(context, frame, "unnest", parts + passed_on(context, options), _reshaped(frame.kind, None, True))
