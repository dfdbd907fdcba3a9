"""dplyr's verbs that pick, move and rename columns."""

from pyreg.language.syntax import Call, Constant, Name, call
from pyreg.porting.runtime.tidyverse.building import moved
from pyreg.porting.translating.context import Context, arguments, label, literal
from pyreg.porting.translating.kinds import UNKNOWN, Kind, Py, Unportable, listed, new_frame, quote
from pyreg.porting.translating.tidyverse.chains import key_list, options_apart, piped_to, unnamed, verb
from pyreg.porting.translating.tidyverse.lambdas import as_function
from pyreg.porting.translating.tidyverse.selection import flattened, is_negated, names_picked, selector


def _unknown(kind: Kind) -> Kind:
    return kind.but(columns={}, all_columns=False)


@verb("select")
def select(context: Context, frame: Py, node: Call) -> Py:
    kind, parts = frame.kind, flattened(node.args)
    if parts and all(map(is_negated, parts)) and (dropped := names_picked([p.args[0] for p in parts], kind)):  # type: ignore[union-attr]
        left = {name: each for name, each in kind.columns.items() if name not in dropped}
        if not {*dropped} & {*kind.groups}:
            return frame.then(f".drop(columns={key_list(dropped)})", kind.but(columns=left))
    text, names = selector(context, parts, kind), names_picked(parts, kind)
    if names is None or (text != listed(names) and not kind.all_columns):
        if kind.groups:  # which stay, at the front if they were not picked
            head, _, picked = text.partition(": ")
            text = f"{head}: [key for key in {listed(kind.groups)} if key not in {picked}] + {picked}"
        result = frame.then(f".loc[:, {text}]", _unknown(kind))
    else:
        names = [*(name for name in kind.groups if name not in names), *names]
        columns = {name: kind.columns.get(name, UNKNOWN) for name in names}
        result = frame.then(f"[{listed(names)}]", kind.but(columns=columns, all_columns=True))
    renamed = {name: arg for name, arg in zip(node.names, node.args, strict=True) if name}
    if any(isinstance(literal(arg), int) for arg in renamed.values()):
        raise Unportable("select is not ported with a new name for a numbered column")
    return _rename(context, result, Call("rename", (*renamed.values(),), (*renamed,))) if renamed else result


@verb("rename")
def _rename(context: Context, frame: Py, node: Call) -> Py:
    node = options_apart(node)[0]
    new = {}
    for name, arg in zip(node.names, node.args, strict=True):
        old = names_picked([arg], frame.kind) if isinstance(literal(arg), int) else [label(arg)]
        if not name or not old:
            raise Unportable("rename is ported only as new = old, with columns that the script names")
        new[old[0]] = name
    columns = {new.get(name, name): kind for name, kind in frame.kind.columns.items()}
    kind = frame.kind.but(columns=columns, groups=tuple(new.get(name, name) for name in frame.kind.groups))
    return frame.then(f".rename(columns={{{', '.join(f'{quote(a)}: {quote(b)}' for a, b in new.items())}}})", kind)


@verb("rename_with")
def _rename_with(context: Context, frame: Py, node: Call) -> Py:
    given = arguments(node, ".fn", ".cols", rest=True)
    if frame.kind.groups or ".fn" not in given:
        raise Unportable("rename_with is ported only with a function, and not on groups")
    function, picked = (
        given.pop(".fn"),
        [selector(context, [given.pop(".cols")], frame.kind)] if ".cols" in given else [],
    )
    function_text = as_function(context, function, 1, list(given.items())).text
    return piped_to(context, frame, "rename_with", [function_text, *picked], _unknown(frame.kind))


@verb("relocate")
def relocate(context: Context, frame: Py, node: Call) -> Py:
    node, places = options_apart(node, ".before", ".after")
    kind, given = frame.kind, [selector(context, unnamed(node), frame.kind)]
    given += [f"{name[1:]}={selector(context, [arg], kind)}" for name, arg in places.items()]
    picked = names_picked(node.args, kind)
    sides = [names_picked([places[name]], kind) if name in places else [] for name in (".before", ".after")]
    if not kind.all_columns or picked is None or None in sides:
        return piped_to(context, frame, "relocate", given, kind.but(all_columns=False))
    columns = {name: kind.columns[name] for name in moved(list(kind.columns), picked, *sides)}
    return piped_to(context, frame, "relocate", given, kind.but(columns=columns))


@verb("rownames_to_column", "rowid_to_column", renumbers=True)
def _row_names(context: Context, frame: Py, node: Call) -> Py:
    column = label(arguments(node, "var").get("var", Name("rowid" if "rowid" in node.function else "rowname")))
    kind = frame.kind.but(columns={column: UNKNOWN, **frame.kind.columns})
    labels = (
        ".reset_index(drop=True).rename(index=lambda i: i + 1)" if "rowid" in node.function else ".rename(index=str)"
    )
    return frame.then(f"{labels}.reset_index(names={quote(column)})", kind)


@verb("remove_rownames", renumbers=True)
def _without_row_names(context: Context, frame: Py, node: Call) -> Py:
    return frame.then(".reset_index(drop=True)", frame.kind)


@verb("pull")
def _pull(context: Context, frame: Py, node: Call) -> Py:
    given = arguments(node, "var", "name")
    picked = given.get("var", Constant(-1.0))
    if "name" in given:
        return Py(f"{context.helper('deframe')}({select(context, frame, call('select', given['name'], picked))})")
    if type(place := literal(picked)) is int and place:
        return (
            context.as_r(frame).then(f".item({place})", Kind("column"))
            if place > 0
            else frame.then(f".pipe(lambda d: d[d.columns[{place}]])", Kind("column"))
        )
    name = label(picked)
    if name in context.variables and name not in frame.kind.columns and context.variables[name].type == "text":
        return frame.then(f"[{context.variable(name)}]", Kind("column"))
    return frame.then(f"[{quote(name)}]", frame.kind.column(name).but(rows=None))


@verb("clean_names")
def _clean_names(context: Context, frame: Py, node: Call) -> Py:
    arguments(node)
    return piped_to(context, frame, "clean_names", [], new_frame(tibble=frame.kind.tibble))


@verb("group_vars")
def _group_vars(context: Context, frame: Py, node: Call) -> Py:
    if not frame.kind.groups:
        raise Unportable("group_vars is ported only on groups that the script makes")
    return Py(listed(frame.kind.groups), Kind("sequence", "text"))
