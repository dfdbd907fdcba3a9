"""dplyr's verbs that pick and order rows, and that work on each group's."""

import re

from pyreg.language.syntax import Call, Constant, Name, Node, call
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, arguments, is_call, label, literal, rule
from pyreg.porting.translating.kinds import Kind, Py, Unportable, listed, new_frame
from pyreg.porting.translating.tidyverse.chains import (
    ALIGNED,
    among,
    each_group,
    flag,
    key_list,
    one_group,
    options_apart,
    passed_on,
    piped_to,
    unnamed,
    verb,
)
from pyreg.porting.translating.tidyverse.computing import with_keys
from pyreg.porting.translating.tidyverse.lambdas import as_function, free_uses
from pyreg.porting.translating.tidyverse.selection import frame_name, is_negated, names_picked, selector
from pyreg.porting.translating.tidyverse.verbs import select


@verb("filter", "filter_out", renumbers=True)
def _filter(context: Context, frame: Py, node: Call) -> Py:
    if not (tests := unnamed(node)):
        return frame
    whole = call("&", *tests) if len(tests) > 1 else tests[0]
    with context.setting(missing_is_false=True):
        name, test = among(
            context, frame.kind, whole if node.function == "filter" else call("!", call("if surely", whole))
        )
    is_aligned = test.kind.shape == "column" and (test.kind.rows is not None or test.kind.cls == ALIGNED)
    text = test.text if is_aligned else f"{context.helper('flags_for')}({name}, {test})"
    return frame.then(f".loc[lambda {name}: {text}]", frame.kind)


@verb("arrange", renumbers=True)
def _arrange(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, ".by_group")
    given = [*map(Name, frame.kind.groups if flag(options, ".by_group") else ()), *unnamed(node)]
    if any(is_call(arg, "across", "pick") for arg in given):
        raise Unportable("across is not ported in arrange")
    falls = [is_call(arg, "desc") or (is_call(arg, "-") and is_negated(arg)) for arg in given]
    keys = [arg.args[0] if down and arg.args else arg for arg, down in zip(given, falls, strict=True)]  # type: ignore[union-attr]
    keyed, names = with_keys(context, Py(frame.text, frame.kind.but(groups=(), rowwise=False)), call("arrange", *keys))
    spare = [name for name, key in zip(names, keys, strict=True) if not isinstance(key, Name)]
    order = "" if not any(falls) else f", ascending={False if all(falls) else [not down for down in falls]}"
    dropped = f".drop(columns={key_list(spare)})" if spare else ""
    return keyed.then(f'.sort_values({key_list(names)}{order}, kind="stable"){dropped}', frame.kind)


_SLICES = ("slice", "slice_head", "slice_tail", "slice_max", "slice_min", "slice_sample", "sample_n", "sample_frac")


@verb(*_SLICES, renumbers=True)
def _slice(context: Context, frame: Py, node: Call) -> Py:
    if frame.kind.rowwise:
        raise Unportable(f"{node.function} is not ported after rowwise")
    if frame.kind.groups:
        name = frame_name(context, node)
        part = _slice_rows(context, Py(name, one_group(frame.kind)), node)
        return each_group(context, frame, f"lambda {name}: {part}", frame.kind)
    return _slice_rows(context, frame, node)


def _slice_rows(context: Context, frame: Py, node: Call) -> Py:
    if node.function in ("slice_max", "slice_min"):
        given = arguments(node, "order_by", "n", "prop", "with_ties")
        name, key = among(context, frame.kind, given["order_by"])
        del given["order_by"]
        options = [f"lambda {name}: {key}", f"largest={node.function == 'slice_max'}", *passed_on(context, given)]
        return piped_to(context, frame, "slice_by", options, frame.kind)
    if node.function in ("slice_head", "slice_tail") and "prop" not in node.names:
        count = context.value(arguments(node, "n").get("n", Constant(1.0)))
        return frame.then(f".{node.function.removeprefix('slice_')}({count})", frame.kind)
    name, rows = among(context, frame.kind, _places(node))
    if not re.search(rf"\b{name}\b", rows.text):
        return piped_to(context, frame, "sliced", [rows.text], frame.kind)
    return frame.then(f".pipe(lambda {name}: {context.helper('sliced')}({name}, {rows}))", frame.kind)


def _places(node: Call) -> Node:
    """R's code for the rows that the verb takes."""
    count, one = call("n"), Constant(1.0)
    if node.function == "slice":
        return call("c", *node.args) if len(unnamed(node)) != 1 else node.args[0]
    if node.function in ("slice_head", "slice_tail"):
        size = call("floor", call("*", arguments(node, "prop")["prop"], count))
        return call(node.function.removeprefix("slice_"), call("seq_len", count), size)
    if node.function == "slice_sample":
        given = arguments(node, "n", "prop", "replace")
        size = call("floor", call("*", given["prop"], count)) if "prop" in given else given.get("n", one)  # type: ignore[assignment]
        size = size if flag(given, "replace") or "prop" in given else call("min", size, count)
    else:
        given = arguments(node, "size", "replace")
        size = given["size"] if node.function == "sample_n" else call("round", call("*", given.get("size", one), count))  # type: ignore[assignment]
    return call("sample", count, size, *([given["replace"]] if "replace" in given else []))


@rule("top_n")
def _top(context: Context, node: Call) -> Py:
    given = arguments(node, "x", "n", "wt")
    if type(count := literal(given["n"])) is not int:
        raise Unportable("top_n is ported only with a number")
    ranks = call("min_rank", call("desc", given["wt"]) if count > 0 else given["wt"])
    return context.value(call("filter", given["x"], call("<=", ranks, Constant(float(abs(count))))))


@verb("group_modify", "do", renumbers=True)
def _modify(context: Context, frame: Py, node: Call) -> Py:
    groups = frame.kind.groups
    if node.function == "do" and node.args and all(node.names):
        made = [
            f"{name}=[{as_function(context, call('~', arg)).then('(rows)')}]"
            for name, arg in zip(node.names, node.args, strict=True)
        ]
        function = f"lambda rows: {context.helper('tibble')}({', '.join(made)})"
        return each_group(context, frame, function, new_frame(tibble=True, rowwise=True))
    given = arguments(node, ".f")[".f"]
    if node.function == "do":
        function = as_function(context, call("~", given)).text
    elif is_call(given, "~") and not free_uses(given.args[-1], ".y"):  # type: ignore[union-attr]
        function = f"{as_function(context, given)}, hide_keys=True"
    else:
        raise Unportable("group_modify is ported only with a ~ that does not use .y")
    return each_group(context, frame, function, new_frame(groups=groups, tibble=frame.kind.tibble))


@verb("group_split", "group_map", "group_keys")
def _groups(context: Context, frame: Py, node: Call) -> Py:
    if node.function == "group_keys":
        arguments(node)
        keys = select(context, frame, call("select"))
        text = f".drop_duplicates().sort_values({key_list(frame.kind.groups)}).pipe({context.helper('as_tibble')})"
        return keys.then(text, keys.kind.but(groups=()))
    if node.function == "group_split":
        keys_text = listed([*frame.kind.groups, *map(label, unnamed(node))])
        return Py(f"{context.helper('group_split')}({frame}, {keys_text})", Kind("list"))
    given = arguments(node, ".f")[".f"]
    if not is_call(given, "~") or free_uses(given.args[-1], ".y"):  # type: ignore[union-attr]
        raise Unportable("group_map is ported only with a ~ that does not use .y")
    parts = f"{context.helper('group_split')}({frame}, {listed(frame.kind.groups)}, keep=False)"
    return Py(f"{context.helper('map_')}({parts}, {as_function(context, given)})", Kind("list"))


@verb("distinct", renumbers=True)
def _distinct(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, ".keep_all")
    frame, names = with_keys(context, frame, node)
    if names and flag(options, ".keep_all"):
        return frame.then(f".drop_duplicates({key_list([*dict.fromkeys([*frame.kind.groups, *names])])})", frame.kind)
    frame = select(context, frame, call("select", *map(Name, names))) if names else frame
    return frame.then(".drop_duplicates()", frame.kind)


@verb("drop_na", renumbers=True)
def _drop_na(context: Context, frame: Py, node: Call) -> Py:
    if not node.args:
        return frame.then(".dropna()", frame.kind)
    picked = selector(context, unnamed(node), frame.kind)
    if picked.startswith("["):
        return frame.then(f".dropna(subset={picked})", frame.kind)
    return frame.then(f".pipe(lambda whole: whole.dropna(subset=({picked})(whole)))", frame.kind)


@verb("fill")
def _fill(context: Context, frame: Py, node: Call) -> Py:
    node, options = options_apart(node, ".direction")
    ways = {"down": ["ffill"], "up": ["bfill"], "downup": ["ffill", "bfill"], "updown": ["bfill", "ffill"]}
    names, methods = names_picked(unnamed(node), frame.kind), ways.get(label(options.get(".direction", Name("down"))))
    if not names or not methods:
        raise Unportable("fill is ported only with columns that the script names")
    grouped = f".groupby({key_list(frame.kind.groups)}, dropna=False)" if frame.kind.groups else ""
    for method in methods:
        frame = piped_to(
            context, frame, "with_columns", [f"lambda d: d{grouped}[{listed(names)}].{method}()"], frame.kind
        )
    return frame


@rule("setdiff", "intersect")
def _common_rows(context: Context, node: Call) -> Py:
    if len(node.args) != 2 or "dplyr" not in context.packages or context.value(node.args[0]).kind.shape != "frame":
        return call_of(context, node)
    return context.value(call("distinct", call("anti_join" if node.function == "setdiff" else "semi_join", *node.args)))
