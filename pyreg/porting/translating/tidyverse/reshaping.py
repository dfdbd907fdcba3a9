"""Joins, binding and pivots."""

from pyreg.language.syntax import Call, Name, call
from pyreg.porting.translating.context import (
    Context,
    arguments,
    is_call,
    label,
    texts,
)
from pyreg.porting.translating.kinds import UNKNOWN, Py, listed, new_frame, quote
from pyreg.porting.translating.tidyverse.chains import options_apart, unnamed, verb
from pyreg.porting.translating.tidyverse.selection import columns_picked, names_picked


@verb("left_join", "inner_join", "right_join", "full_join", "semi_join", "anti_join", renumbers=True)
def _join(context: Context, frame: Py, node: Call) -> Py:
    given = arguments(node, "y", "by")
    by, keys = given.get("by"), ""
    if isinstance(by, Call) and by.function in ("c", "join_by") and any(by.names):
        pairs = (
            f"{quote(name or label(arg))}: {quote(label(arg))}" for name, arg in zip(by.names, by.args, strict=True)
        )
        keys = f", by={{{', '.join(pairs)}}}"
    elif by:
        keys = f", by={listed(texts(by) or map(label, by.args if is_call(by, 'join_by') else [None]))}"  # type: ignore[union-attr]
    how = quote(node.function.removesuffix("_join"))
    kind = frame.kind.but(columns=dict.fromkeys(frame.kind.columns, UNKNOWN), all_columns=False)
    return frame.then(f".pipe({context.helper('joined')}, {context.value(given['y'])}, {how}{keys})", kind)


@verb("bind_rows", renumbers=True)
def _bind_rows(context: Context, frame: Py, node: Call) -> Py:
    others = ", ".join(context.value(arg).text for arg in unnamed(node))
    return Py(f"pd.concat({f'[{frame}, {others}]' if others else frame})", new_frame(tibble=frame.kind.tibble))


@verb("pivot_longer", "gather", renumbers=True)
def _longer(context: Context, frame: Py, node: Call) -> Py:
    is_old = node.function == "gather"
    node, options = options_apart(node, *(("key", "value") if is_old else ("cols", "names_to", "values_to")))
    picked = list(unnamed(node)) + ([options["cols"]] if "cols" in options else [])
    labels = []
    for option, default in (
        (("key", "key"), ("value", "value")) if is_old else (("names_to", "name"), ("values_to", "value"))
    ):
        labels.append(label(options.get(option) or (picked.pop(0) if is_old and picked else Name(default))))
    columns = columns_picked(context, picked or [call("everything")], Py("d", frame.kind))
    columns = columns if names_picked(picked, frame.kind) else f"lambda d: {columns}"
    given = ", ".join([context.helper("lengthened"), columns, *map(quote, labels), *["by_column=True"] * is_old])
    return frame.then(f".pipe({given})", new_frame(tibble=frame.kind.tibble or not is_old))


@verb("pivot_wider", "spread", renumbers=True)
def _wider(context: Context, frame: Py, node: Call) -> Py:
    is_old = node.function == "spread"
    given = arguments(node, *(options := ("key", "value") if is_old else ("names_from", "values_from")))
    labels = ", ".join(quote(label(given[option])) for option in options)
    groups = tuple(name for name in frame.kind.groups if name not in map(label, given.values()))
    kind = new_frame(tibble=frame.kind.tibble or not is_old, groups=groups)
    return frame.then(f".pipe({context.helper('widened')}, {labels}{', sort=True' * is_old})", kind)
