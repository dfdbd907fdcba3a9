"""The functions that make tibbles."""

from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node, call
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, arguments, label, literal, rule
from pyreg.porting.translating.kinds import UNKNOWN, Kind, Py, Unportable, listed, new_frame, quote
from pyreg.porting.translating.survey import names_in
from pyreg.porting.translating.tidyverse.chains import options_apart, passed_on
from pyreg.porting.translating.tidyverse.computing import code_text, table_of
from pyreg.porting.translating.tidyverse.doubles import doubled, is_tidy


def entries_of(context: Context, node: Call) -> list[tuple[str | None, Node]]:
    pairs = zip(node.names, node.args, strict=True)
    return [(name or code_text(context, arg), arg) for name, arg in pairs if arg != EMPTY]


@rule("tibble", "data_frame")
def _tibble(context: Context, node: Call) -> Py:
    uses = (place for place, arg in enumerate(node.args) if names_in(arg) & set(node.names[:place]))
    cut = next(uses, len(node.args))  # later columns may use earlier ones
    first = Call("tibble", node.args[:cut], node.names[:cut])
    if node.args[cut:]:
        return context.value(Call("mutate", (first, *node.args[cut:]), (None, *node.names[cut:])))
    return table_of(context, entries_of(context, first))


@rule("crossing", "expand_grid")
def _grid(context: Context, node: Call) -> Py:
    return table_of(context, entries_of(context, node), "crossing" if node.function == "crossing" else "grid_of")


@rule("as_tibble", "as.tibble", "tbl_df")
def _as_tibble(context: Context, node: Call) -> Py:
    given = arguments(node, "x", "rownames")
    frame = context.value(given["x"])
    kind = (frame.kind if frame.kind.shape == "frame" else new_frame()).but(groups=(), rowwise=False)
    labels = ""
    if "rownames" in given:
        labels = f", rownames={quote(column := label(given['rownames']))}"
        kind = kind.but(columns={column: Kind(type="text", complete=True), **kind.columns})
    return Py(f"{context.helper('as_tibble')}({frame}{labels})", kind.but(rows=object(), tibble=True))


@rule("tribble")
def _tribble(context: Context, node: Call) -> Py:
    count = next((k for k, arg in enumerate(node.args) if not _is_heading(arg)), len(node.args))
    heads = [label(arg.args[0]) for arg in node.args[:count]]  # type: ignore[union-attr]
    cells = [arg for arg in node.args[count:] if arg != EMPTY]
    if not heads or len(cells) % count:
        raise Unportable("the cells do not fill the rows")
    columns = [cells[place::count] for place in range(count)]
    is_list = [
        any(literal(cell) is None and context.value(cell).kind.shape != "scalar" for cell in each) for each in columns
    ]
    made = [call("list" if many else "c", *each) for many, each in zip(is_list, columns, strict=True)]
    return table_of(context, list(zip(heads, made, strict=True)))


def _is_heading(node: Node) -> bool:
    return (
        isinstance(node, Call) and node.function == "~" and len(node.args) == 1 and not isinstance(node.args[0], Call)
    )


@rule("enframe", "column_to_rownames")
def _converted(context: Context, node: Call) -> Py:
    made = call_of(context, Call(node.function, (*map(doubled, node.args[:1]), *node.args[1:]), node.names))
    return Py(made.text, new_frame(tibble=node.function == "enframe"))


@rule("bind_rows", "list_rbind")
def _bind_rows(context: Context, node: Call) -> Py:
    node, options = options_apart(node, ".id", "names_to")
    labelled = node.args and all(node.names)
    parts = [context.value(Call("list", node.args, node.names))] if labelled else [*map(context.value, node.args)]
    given = [*map(str, parts), *(f"id={context.value(arg)}" for arg in options.values())]
    first = parts[0].kind if parts else UNKNOWN
    text = f"{context.helper('bind_rows')}({', '.join(given)})"
    if node.function == "list_rbind" and options:
        text = f"{text[:-1]}, numbered=True)"
    return _bound(context, text, first)


@rule("bind_cols", "list_cbind")
def _bind_cols(context: Context, node: Call) -> Py:
    parts = [
        context.value(Call("list", (doubled(arg),), (name,)) if name else doubled(arg))
        for name, arg in zip(node.names, node.args, strict=True)
    ]
    first = new_frame(tibble=True) if not parts or node.names[0] else parts[0].kind
    return _bound(context, f"{context.helper('bind_cols')}({', '.join(map(str, parts))})", first)


def _bound(context: Context, text: str, first: Kind) -> Py:
    """The result has the groups of its first part."""
    text = f"{context.helper('as_tibble')}({text}, {listed(first.groups)})" if first.groups else text
    return Py(text, new_frame(tibble=first.tibble, groups=first.groups))


@rule("add_row")
def _add_row(context: Context, node: Call) -> Py:
    if not node.args or {".before", ".after"} & {*node.names}:
        raise Unportable("add_row is ported only at the end")
    return context.value(call("bind_rows", node.args[0], Call("tibble", node.args[1:], node.names[1:])))


@rule("add_column")
def _add_column(context: Context, node: Call) -> Py:
    rest, places = options_apart(Call("tibble", node.args[1:], node.names[1:]), ".before", ".after")
    bound = call("bind_cols", *node.args[:1], rest)
    new = [Name(label(Constant(name))) for name in rest.names]
    moved = Call("relocate", (bound, *new, *places.values()), (None, *[None] * len(new), *places))
    return context.value(moved if places else bound)


@rule("data.frame", "expand.grid")
def _base_frame(context: Context, node: Call) -> Py:
    """Its columns may come to be a tibble's."""
    return call_of(
        context, Call(node.function, tuple(map(doubled, node.args)), node.names) if is_tidy(context) else node
    )


@rule("tidy", "glance", "augment")
def _broom(context: Context, node: Call) -> Py:
    if getattr(context.variables.get(node.function), "shape", "") == "function":
        return call_of(context, node)
    given = call_of(context, node).text.removeprefix(node.function)
    return Py(context.helper(f"{node.function}_tibble") + given, new_frame(tibble=True))


@rule("read_csv", "read_tsv")
def _readr(context: Context, node: Call) -> Py:
    given = arguments(node, "file", "na", "skip", "show_col_types")
    options = ["na_strings=" + (context.value(given["na"]).text if "na" in given else '["", "NA"]')]
    options += passed_on(context, {name: arg for name, arg in given.items() if name == "skip"})
    reader = "read_csv" if node.function == "read_csv" else "read_delim"
    frame = f"{reader}({context.value(given['file'])}, check_names=False, {', '.join(options)})"
    return Py(f"{context.helper('with_doubles')}({frame})", new_frame(tibble=True))
