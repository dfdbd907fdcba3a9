"""purrr's functions over lists."""

from pyreg.language.syntax import Call, Node, call
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, is_call, plain, rule
from pyreg.porting.translating.kinds import INVISIBLE, Kind, Py, Unportable
from pyreg.porting.translating.tidyverse.chains import options_apart
from pyreg.porting.translating.tidyverse.lambdas import Extras, as_function

_MAPS = ("map", "map2", "imap", "pmap")
_TYPES = {"dbl": "number", "int": "number", "lgl": "logical", "chr": "text"}


def _apart(node: Call, *names: str) -> tuple[list[Node], Extras]:
    """The arguments of these names, and those that are passed on."""
    rest, given = options_apart(node, *names, ".progress")
    more: Extras = list(zip(rest.names, rest.args, strict=True))
    for name in names:
        if name not in given:
            place = next((k for k, pair in enumerate(more) if not pair[0]), None)
            if place is None:
                raise Unportable(f"the argument {name} is missing")
            given[name] = more.pop(place)[1]
    return [given[name] for name in names], more


@rule(*_MAPS, *(f"{name}_{suffix}" for name in _MAPS for suffix in _TYPES))
def _map(context: Context, node: Call) -> Py:
    family, _, suffix = node.function.partition("_")
    (*lists, function), more = _apart(node, *{"map2": (".x", ".y"), "pmap": (".l",)}.get(family, (".x",)), ".f")
    given = [context.value(each).text for each in lists]
    if family != "pmap":
        given.append(as_function(context, function, 1 if family == "map" else 2, more).text)
    elif more or (is_call(plain(function), "~") and not is_call(lists[0], "list")):
        raise Unportable("pmap is ported only with a function and no more arguments, or with ~ on a written list")
    elif is_call(plain(function), "~"):
        given += [as_function(context, function, len(lists[0].args)).text, "by_name=False"]  # type: ignore[union-attr]
    else:
        given.append(context.value(function).text)
    helper = context.helper("map_" if node.function == "map" else node.function)
    return Py(f"{helper}({', '.join(given)})", Kind(type=_TYPES[suffix]) if suffix else Kind("list"))


@rule(*(f"{name}_{suffix}" for name in _MAPS for suffix in ("df", "dfr", "dfc")))
def _bound(context: Context, node: Call) -> Py:
    node, options = options_apart(node, ".id")
    family, _, suffix = node.function.partition("_")
    parts = (Call(family, node.args, node.names), *options.values())
    return context.value(Call("bind_cols" if suffix == "dfc" else "bind_rows", parts, (None, *options)))


@rule("walk", "walk2", "iwalk", "pwalk")
def _walk(context: Context, node: Call) -> Py:
    return Py(context.value(Call(node.function.replace("walk", "map"), node.args, node.names)).text, INVISIBLE)


@rule("keep", "discard", "reduce", "accumulate")
def _with_function(context: Context, node: Call) -> Py:
    is_test = node.function in ("keep", "discard")
    (items, function), more = _apart(node, ".x", ".p" if is_test else ".f")
    if odd := [name for name, _ in more if name and name.startswith(".")]:
        raise Unportable(f"{node.function}({odd[0]}=) is not ported")
    given = f"{context.value(items)}, {as_function(context, function, 1 if is_test else 2, more)}"
    return Py(f"{context.helper(node.function)}({given})")


@rule("pluck", "extract2", "use_series")
def _pluck(context: Context, node: Call) -> Py:
    if not node.args or any(node.names):
        raise Unportable(f"{node.function} is ported only with names and places")
    whole, *steps = node.args
    for step in steps:
        whole = call("$" if node.function == "use_series" else "[[", whole, step)
    return context.value(whole)


@rule("set_names")
def _set_names(context: Context, node: Call) -> Py:
    """With no names given, the values are their own."""
    if len(node.args) == 1:
        text = f"(lambda x: {context.helper('set_names')}(x, as_character(x)))"
        return Py(f"{text}({context.value(node.args[0])})")
    return call_of(context, Call("set_names", node.args, (None,) * len(node.args)))
