"""dplyr's verbs that compute: `mutate`, `summarise`, `count` and `group_by`."""

from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Constant, Name, Node, call, walk
from pyreg.porting.translating.context import Context, Mask, is_call, label, literal, plain
from pyreg.porting.translating.kinds import UNKNOWN, Kind, Py, Unportable, new_frame, quote
from pyreg.porting.translating.special import keywords
from pyreg.porting.translating.survey import names_in
from pyreg.porting.translating.tidyverse.across import across, written_out
from pyreg.porting.translating.tidyverse.chains import (
    ALIGNED,
    BY_GROUP,
    DRAWS,
    GROUPED,
    ROW_BY_ROW,
    among,
    as_column,
    each_group,
    flag,
    key_list,
    one_group,
    options_apart,
    order_text,
    piped_to,
    reducer,
    verb,
    without_options,
)
from pyreg.porting.translating.tidyverse.doubles import doubled
from pyreg.porting.translating.tidyverse.lambdas import substituted
from pyreg.porting.translating.tidyverse.selection import frame_name, names_picked
from pyreg.porting.translating.tidyverse.verbs import relocate, select

_KEEP_LABELS = (*ROW_BY_ROW, *BY_GROUP, "~", "factor", "as.factor", "n", "lag", "lead", "row_number")


def code_text(context: Context, node: Node) -> str:
    """The name of a column that was given none."""
    if isinstance(node, Name):
        return node.id
    try:
        return deparse(node)
    except (KeyError, IndexError):
        return " ".join(context.source(node).split())


@verb("mutate", "transmute")
def mutate(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, ".keep", ".before", ".after")
    keep = label(options.pop(".keep", Constant("all")))
    result, made = _assigned(context, frame, list(zip(without_options(node).names, node.args, strict=True)))
    scaled = [quote(name) for name, arg in zip(node.names, node.args, strict=True) if name and is_call(arg, "scale")]
    if scaled and frame.kind.tibble:
        result = piped_to(context, result, "headed_as_matrix", scaled, result.kind)
    if node.function == "mutate" and keep == "all" and not options:
        return result
    if made is None:
        raise Unportable("which columns to keep or move cannot be told from the script")
    old, used = frame.kind.columns, {name for arg in node.args for name in names_in(arg)}
    if options:
        new = [Name(name) for name in made if name not in old and (frame.kind.all_columns or name not in used)]
        result = relocate(context, result, Call("relocate", (*new, *options.values()), (*[None] * len(new), *options)))
    if node.function == "transmute":
        return select(context, result, call("select", *map(Name, made)))
    if keep == "all":
        return result
    if not result.kind.all_columns and (keep != "none" or used & {*made}):
        raise Unportable(f'.keep = "{keep}" is ported only if the columns can be told from the script')
    stays = {"none": (), "used": used, "unused": old.keys() - used}.get(keep, ())
    kept = [name for name in result.kind.columns if name in (*made, *stays, *frame.kind.groups)]
    return select(context, result, call("select", *map(Name, kept)))


def _assigned(context: Context, frame: Py, pending: list[tuple[str | None, Node]]) -> tuple[Py, list[str] | None]:
    """The frame with the new columns, and their names if those can be told."""
    entries, kind = dict[str, Py](), frame.kind
    made: list[str] | None = []

    def finish() -> Py:
        done = frame.then(f".assign({keywords(entries)})", kind) if entries else Py(frame.text, kind, frame.binds)
        entries.clear()
        return done

    while pending:
        column, arg = pending.pop(0)
        if not column and isinstance(arg, Call) and is_call(arg, "across") and (values := written_out(arg, kind)):
            pending[:0] = values
            continue
        if arg == Constant(None):
            frame = select(context, finish(), call("select", call("-", Name(str(column)))))
            kind, made = frame.kind, made and [name for name in made if name != column]
            continue
        name, value = among(context, kind, doubled(arg))
        if not column and value.kind.shape == "frame":
            keeps_names = isinstance(arg, Call) and is_call(arg, "across") and _replaces(arg)
            frame, made = finish(), None
            kind = kind.but(columns=dict.fromkeys(kind.columns, UNKNOWN), all_columns=kind.all_columns and keeps_names)
            frame = piped_to(context, frame, "with_columns", [f"lambda {name}: {value}"], kind)
            continue
        column = column or code_text(context, arg)
        frame = finish() if column in entries else frame
        entries[column] = (
            value if literal(arg) is not None else Py(f"lambda {name}: {_placed(context, doubled(arg), value)}")
        )
        kind, made = kind.with_column(column, value.kind), None if made is None else [*made, column]
    return finish(), made and list(dict.fromkeys(made))


def _replaces(node: Call) -> bool:
    """Whether an `across` leaves the columns' names as they are."""
    return ".names" not in node.names and not any(is_call(arg, "list", "c") for arg in node.args[1:])


def _placed(context: Context, arg: Node, value: Py) -> str:
    """The value, such that `assign` matches it to the rows by position."""
    if value.kind.cls == ALIGNED:
        return value.text
    value = as_column(context, arg, value)
    is_aligned = all(is_call(part, *_KEEP_LABELS) for part in walk(arg) if isinstance(part, Call))
    if (is_aligned and not names_in(arg) & context.variables.keys()) or value.kind.shape in ("scalar", "array"):
        return value.text
    return f"{context.helper('by_position')}({value})"


def with_keys(context: Context, frame: Py, node: Call) -> tuple[Py, list[str]]:
    """The frame with a column for each key that is computed or renamed, and the names of all the keys."""
    names, new = list[str](), list[tuple[str | None, Node]]()
    node = without_options(options_apart(node)[0])
    for name, arg in zip(node.names, node.args, strict=True):
        if isinstance(arg, Call) and is_call(arg, "across", "pick"):
            picked = names_picked(arg.args, frame.kind) if len(arg.args) == 1 or is_call(arg, "pick") else None
            if picked is None:
                raise Unportable(f"across is ported in {node.function} only with columns that the script tells")
            names += picked
        else:
            names.append(name or code_text(context, arg))
            new += [(names[-1], arg)] if name or not isinstance(arg, Name) else []
    return _assigned(context, frame, new)[0], names


@verb("group_by", "ungroup", "rowwise", renumbers=True)
def _group_by(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, ".add", "add")
    old, is_rowwise = frame.kind.groups, node.function == "rowwise"
    frame, names = with_keys(context, Py(frame.text, frame.kind.but(groups=(), rowwise=False)), node)
    if node.function == "ungroup":
        return Py(frame.text, frame.kind.but(groups=tuple(name for name in old if names and name not in names)))
    adds = is_rowwise or flag(options, ".add") or flag(options, "add")
    groups = tuple(dict.fromkeys([*old, *names] if adds else names))
    return Py(frame.text, frame.kind.but(groups=groups, tibble=True, rowwise=is_rowwise))


def _entries(context: Context, node: Call, kind: Kind) -> list[tuple[str | None, Node]]:
    """A summary's values in terms of the frame's columns alone. An `across` that is left to run has no name."""
    entries: list[tuple[str | None, Node]] = []
    pending = list(zip(node.names, node.args, strict=True))
    while pending:
        name, arg = pending.pop(0)
        if not name and isinstance(arg, Call) and is_call(arg, "across"):
            values = written_out(arg, kind.but(all_columns=False) if entries else kind)
            entries, pending = (entries, [*values, *pending]) if values else ([*entries, (None, arg)], pending)
            continue
        if any(not earlier for earlier, _ in entries) and names_in(arg) - context.variables.keys():
            raise Unportable("a summary is not ported after an across whose columns it may use")
        earlier = {key: value for key, value in entries if key}
        if any(is_call(part, *DRAWS) for key in names_in(arg) & earlier.keys() for part in walk(earlier[key])):
            raise Unportable("a summary that uses an earlier, random one is not ported")
        entries.append((name or code_text(context, arg), plain(substituted(arg, earlier))))
    return entries


def _aggregate(context: Context, arg: Node, key: str) -> Py | None:
    """What `agg` takes for a function of one column."""
    if arg == call("n"):
        return Py(f'({quote(key)}, "size")')
    if not isinstance(arg, Call) or not is_call(arg, *BY_GROUP - {"cumsum", "rank"}) or not arg.args:
        return None
    column, *options = arg.args
    if isinstance(column, Name) and column.id not in context.variables and None not in map(literal, options):
        return Py(f"({quote(column.id)}, {reducer(context, arg)})")
    return None


def table_of(context: Context, entries: list[tuple[str | None, Node]], helper: str = "tibble") -> Py:
    """The helper's call with these values. Those with no name give their own columns."""
    parts, named, columns = list[str](), dict[str, Py](), dict[str, Kind]()
    earlier = dict[str, Py]()
    is_known = True
    for name, arg in entries:
        if not name and isinstance(arg, Call) and is_call(arg, "across") and earlier and context.mask:
            value = across(context, arg, f"{{**{context.mask.frame}, {_dict_text(earlier)[1:]}")
        else:
            value = as_column(context, arg, context.value(doubled(arg)))
        if not name or (value.kind.shape == "frame" and name == code_text(context, arg)):
            parts += [*([_dict_text(named)] if named else []), value.text]
            named, is_known = {}, False
        else:
            named[name] = earlier[name] = value
            columns[name] = Kind(type=value.kind.type)
            is_known &= bool(value.kind.shape) or "(" not in name
    given = ", ".join(filter(None, [*parts, keywords(named)]))
    text = given if len(entries) == 1 == len(parts) and helper == "tibble" and not entries[0][0] else None
    return Py(
        text or f"{context.helper(helper)}({given})", new_frame(columns=columns, all_columns=is_known, tibble=True)
    )


def _dict_text(values: dict[str, Py]) -> str:
    return f"{{{', '.join(f'{quote(name)}: {value}' for name, value in values.items())}}}"


@verb("summarise", "summarize", "reframe", renumbers=True)
def summarise(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, ".groups")
    old, groups, entries = frame.kind, frame.kind.groups, _entries(context, without_options(node), frame.kind)
    choice = (
        "drop" if node.function == "reframe" else literal(options.get(".groups")) or ("keep" if old.rowwise else "")
    )
    if options and literal(options[".groups"]) not in ("drop", "keep", "drop_last"):
        raise Unportable('.groups is ported only as "drop", "keep" or "drop_last"')
    name = frame_name(context, *node.args)
    with context.setting(mask=Mask(Py(name, one_group(old).but(rows=object())))):
        row = table_of(context, entries)
    columns = {**{key: old.columns.get(key, UNKNOWN) for key in groups}, **row.kind.columns}
    kind = row.kind.but(
        columns=columns, groups={"drop": (), "keep": groups}.get(choice, groups[:-1]), tibble=old.tibble
    )
    made = row.text if old.tibble else f"{context.helper('like_frame')}({name}, {row})"
    if not groups and not old.rowwise:
        return frame.then(f".pipe(lambda {name}: {made})", kind)
    simple = {
        column: found for column, arg in entries if column and groups and (found := _aggregate(context, arg, groups[0]))
    }
    if len(simple) == len(entries) and not old.rowwise:
        grouped = f".groupby({key_list(groups)}, {GROUPED}{order_text(old)})"
        return frame.then(f"{grouped}.agg({keywords(simple)}).reset_index()", kind)
    return each_group(context, frame, f"lambda {name}: {made}", kind)


@verb("count", "tally", "add_count", "add_tally", renumbers=True)
def _count(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, "sort", "name", "wt", ".drop")
    frame, keys = with_keys(context, frame, node)
    old, names = frame.kind, list(dict.fromkeys([*frame.kind.groups, *keys]))
    column = label(options.get("name", Name("nn" if "n" in names else "n")))
    size = Call("sum", (options["wt"], Constant(True)), (None, "na.rm")) if "wt" in options else call("n")
    grouped = Py(frame.text, old.but(groups=tuple(names), rowwise=False))
    if node.function.startswith("add"):
        result = mutate(context, grouped, Call("mutate", (size,), (column,)))
        result = result if old.tibble else result.then(".reset_index(drop=True)", result.kind)
    elif "wt" in options or not names:
        result = summarise(context, grouped, Call("summarise", (size,), (column,)))
    else:
        columns = {name: old.columns.get(name, UNKNOWN) for name in names} | {
            column: Kind(type="number", complete=True)
        }
        how = GROUPED if flag(options, ".drop", True) else GROUPED.replace("True", "False")
        text = f".groupby({key_list(names)}, {how}).size().reset_index(name={quote(column)})"
        result = frame.then(text, old.but(columns=columns, all_columns=True))
    kind = result.kind.but(groups=old.groups[: -1 if node.function == "tally" else None])
    order = f'.sort_values({quote(column)}, ascending=False, kind="stable")' if flag(options, "sort") else ""
    return result.then(order, kind)
