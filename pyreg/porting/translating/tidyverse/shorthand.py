"""What the tidyverse and modelr have as short for something else, written out."""

from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node, call, rewritten
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, arguments, is_call, label, literal, plain, rule
from pyreg.porting.translating.kinds import NUMBER, Kind, Py, Unportable
from pyreg.porting.translating.tidyverse.selection import names_picked


def with_across(node: Call, frame: Kind) -> Call:
    """A verb's arguments, with each `across` as the named values that it stands for."""
    pairs: list[tuple[str | None, Node]] = []
    for name, arg in zip(node.names, node.args, strict=True):
        pairs += _across(arg, frame) if isinstance(arg, Call) and is_call(arg, "across") and not name else [(name, arg)]
    return Call(node.function, tuple(arg for _, arg in pairs), tuple(name for name, _ in pairs))


def _across(node: Call, frame: Kind) -> list[tuple[str | None, Node]]:
    given = arguments(node, ".cols", ".fns", ".names", rest=True)
    columns, functions = names_picked([given.pop(".cols", call("everything"))], frame), plain(given[".fns"])
    if columns is None:
        raise Unportable("across is ported only if its columns can be told from the script")
    several = isinstance(functions, Call) and functions.function in ("list", "c")
    each = list(zip(functions.names, functions.args, strict=True)) if several else [(None, functions)]  # type: ignore[union-attr]
    pattern = label(given.pop(".names", Constant("{.col}_{.fn}" if several else "{.col}")))
    del given[".fns"]
    return [
        (pattern.replace("{.col}", column).replace("{.fn}", name or str(place)), _applied(function, column, given))
        for column in columns
        if column not in frame.groups
        for place, (name, function) in enumerate(each, 1)
    ]


def _applied(function: Node, column: str, more: dict[str, Node]) -> Node:
    if isinstance(function, Name):
        return Call(function.id, (Name(column), *more.values()), (None, *more))
    if more or not isinstance(function, Call) or (function.function, len(function.args)) not in _ONE_ARGUMENT:
        raise Unportable("across is ported only with functions of one argument")
    holders = (".", ".x") if function.function == "~" else function.names[:1]
    return rewritten(
        function.args[-1], lambda part: Name(column) if isinstance(part, Name) and part.id in holders else part
    )


_ONE_ARGUMENT = (("~", 1), ("function", 2))


@rule(*(f"{verb}_{scope}" for verb in ("mutate", "summarise", "summarize") for scope in ("if", "at", "all")))
def _scoped(context: Context, node: Call) -> Py:
    verb, _, scope = node.function.partition("_")
    start = 1 if scope == "all" else 2
    if len(node.args) <= start or is_call(node.args[start], "list", "c", "funs"):
        raise Unportable(f"{node.function} is ported only with one function")
    picked = call("everything") if scope == "all" else call("where", node.args[1]) if scope == "if" else node.args[1]
    picked = call("c", *picked.args) if isinstance(picked, Call) and picked.function == "vars" else picked
    across = Call("across", (picked, *node.args[start:]), (None, None, *node.names[start + 1 :]))
    return context.value(call(verb, node.args[0], across))


@rule("select_if")
def _select_if(context: Context, node: Call) -> Py:
    given = arguments(node, ".tbl", ".predicate")
    return context.value(call("select", given[".tbl"], call("where", given[".predicate"])))


@rule("relocate")
def _relocate(context: Context, node: Call) -> Py:
    if any(node.names):
        raise Unportable("relocate is ported only to the front")
    return context.value(call("select", *node.args, call("everything")))


@rule("top_n")
def _top(context: Context, node: Call) -> Py:
    given = arguments(node, "x", "n", "wt")
    if type(count := literal(given["n"])) is not int:
        raise Unportable("top_n is ported only with a number")
    ranked = call("-", given["wt"]) if count > 0 else given["wt"]
    ranks = Call("rank", (ranked, Constant("min")), (None, "ties.method"))
    is_kept = call("&", call("<=", ranks, Constant(float(abs(count)))), call("!", call("is.na", given["wt"])))
    return context.value(call("filter", given["x"], is_kept))


@rule("sample_n", "slice_sample")
def _sampled(context: Context, node: Call) -> Py:
    given = arguments(node, "tbl", "size" if node.function == "sample_n" else "n", "replace")
    size = given.get("size") or given.get("n", Constant(1.0))
    more = [given["replace"]] if "replace" in given else []
    if node.function == "slice_sample" and not more:
        size = call("min", size, call("n"))
    return context.value(call("slice", given["tbl"], call("sample", call("n"), size, *more)))


@rule("tribble")
def _tribble(context: Context, node: Call) -> Py:
    heads = [label(arg.args[0]) for arg in node.args if isinstance(arg, Call) and arg.function == "~"]
    cells = [arg for arg in node.args[len(heads) :] if arg != EMPTY]
    if not heads or len(cells) % len(heads):
        raise Unportable("the cells do not fill the rows")
    columns = tuple(call("c", *cells[place :: len(heads)]) for place in range(len(heads)))
    return context.value(call("as_tibble", Call("data.frame", (*columns, Constant(False)), (*heads, "check.names"))))


@rule("between")
def _between(context: Context, node: Call) -> Py:
    given = arguments(node, "x", "left", "right")
    return context.value(call("&", call(">=", given["x"], given["left"]), call("<=", given["x"], given["right"])))


@rule("first", "last")
def _end(context: Context, node: Call) -> Py:
    values = arguments(node, "x")["x"]
    return context.value(call("[[", values, Constant(1.0) if node.function == "first" else call("length", values)))


@rule("bind_cols")
def _side_by_side(context: Context, node: Call) -> Py:
    bound = Call("data.frame", (*node.args, Constant(False)), (*node.names, "check.names"))
    is_tibble = node.args and (context.value(node.args[0]).kind.tibble or node.names[0])
    return context.value(call("as_tibble", bound) if is_tibble else bound)


@rule("map_df", "map_dfr")
def _stacked(context: Context, node: Call) -> Py:
    given = arguments(node, ".x", ".f")
    frames = call("unname", call("map", given[".x"], given[".f"]))
    return context.value(call("as_tibble", call("do.call", Name("rbind"), frames)))


@rule("mse", "rmse", "mae")
def _model_error(context: Context, node: Call) -> Py:
    """modelr's take a model and data."""
    if len(node.args) != 2 or not {"modelr", "tidymodels"} & {*context.packages}:
        return call_of(context, node)
    first, second = map(context.value, node.args)
    if any(node.names) or not (first.kind.shape == "object" or second.kind.shape == "frame"):
        return call_of(context, node)
    return Py(f"metrics({first}, {second}).{node.function.upper()}.item()", NUMBER)
