"""The tidyverse's ways to write a function: `~ f(.x)`, a name with more arguments, or the name of a field."""

from collections.abc import Mapping

from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node, call, walk
from pyreg.porting.translating.context import RULES, Context, is_call, plain
from pyreg.porting.translating.kinds import Py
from pyreg.porting.translating.survey import names_in

HOLDERS = ((".", ".x", "..1"), (".y", "..2"), *((f"..{place}",) for place in range(3, 7)))
Extras = list[tuple[str | None, Node]]


def substituted(node: Node, values: Mapping[str, Node], is_case: bool = False) -> Node:
    """With these values for its free names. A part that does not change is the same object, and keeps its source."""
    if not isinstance(node, Call):
        return values.get(node.id, node) if isinstance(node, Name) else node
    bound: set[str | None] = set(node.names) if node.function == "function" else set()
    if node.function == "~" and not is_case:
        bound = {"."} if len(node.args) == 2 else {name for names in HOLDERS for name in names}
    args = []
    for place, arg in enumerate(node.args):
        hidden = {"."} if place and node.function == "%>%" else bound
        free = {} if place and node.function == "$" else {k: v for k, v in values.items() if k not in hidden}
        args.append(substituted(arg, free, is_call(node, "case_when", "case_match")))
    is_same = all(new is old for new, old in zip(args, node.args, strict=True))
    return node if is_same else Call(node.function, tuple(args), node.names)


def free_uses(node: Node, name: str) -> int:
    marker = Name("\0")
    return sum(part is marker for part in walk(substituted(node, {name: marker})))


def fresh_name(node: Node, *choices: str) -> str:
    """The first of these that `node` does not use."""
    name = next((each for each in choices if each not in names_in(node)), choices[-1])
    while name in names_in(node):
        name += "_"
    return name


def function_of(names: list[str], body: Node) -> Call:
    return Call("function", (*[EMPTY] * len(names), body), (*names, None))


def applied(function: Node, given: list[Node], more: Extras) -> Node:
    """The call of a function that is written in any of these ways."""
    function = plain(function)
    args, names = (*given, *(arg for _, arg in more)), (*[None] * len(given), *(name for name, _ in more))
    if isinstance(function, Name):
        return Call(function.id, args, names)
    if isinstance(function, Constant):
        return call("[[", given[0], function)
    if function.function == "~" and function.args:
        return substituted(
            function.args[-1], {name: x for x, each in zip(given, HOLDERS, strict=False) for name in each}
        )
    if function.function in ("c", "list") and all(isinstance(arg, Constant) for arg in function.args):
        return (
            applied(call("list", *function.args[1:]), [call("[[", given[0], function.args[0])], [])
            if function.args
            else given[0]
        )
    if (
        function.function == "function"
        and len(function.args) == len(args) + 1 == 2
        and not is_call(function.args[-1], "{")
    ):
        return substituted(function.args[-1], {str(function.names[0]): args[0]})
    return Call("()", (function, *args), (None, *names))


def as_function(context: Context, function: Node, count: int = 1, more: Extras | None = None) -> Py:
    """Python's function of `count` arguments."""
    function = plain(function)
    if not more and is_call(function, "function"):
        return _defined(context, function)
    if not more and isinstance(function, Name):
        name = function.id.rpartition("::")[2]
        own = context.variables.get(name)
        if own and (own.shape == "function" or not (name in RULES or context.function(name))):
            return Py(context.survey.name(name), own)
        if name not in RULES and name not in ("cbind", "rbind", "names") and (found := context.function(name)):
            return found
    whole = call("list", function, *(arg for _, arg in more or ()))
    formulas = [part for part in walk(whole) if isinstance(part, Call) and part.function == "~" and len(part.args) == 2]
    in_formulas = {name for part in formulas for name in names_in(part)}
    names = list[str]()
    for place, holders in enumerate(HOLDERS[:count]):
        # R labels a coefficient with the holder, so that keeps its name.
        kept = [name for name in holders if name in in_formulas - {"."} and is_call(function, "~")]
        choices = (("x", "each"), ("y", "other"))[place] if place < 2 else (f"x{place + 1}",)
        names.append(kept[0] if kept else fresh_name(whole, *choices))
    return _defined(context, function_of(names, applied(function, [*map(Name, names)], more or [])))


def _defined(context: Context, function: Node) -> Py:
    """One of several statements is defined before the verb, and so must not need the frame's columns."""
    parts = list(walk(function))
    own = {name for part in parts if is_call(part, "function") for name in part.names}  # type: ignore[union-attr]
    in_formulas = [name for part in parts if is_call(part, "~") for name in walk(part)]
    used = {part.id for part in parts if isinstance(part, Name) and not any(part is each for each in in_formulas)}
    is_long = any(is_call(part, "<-") for part in parts)
    is_apart = context.mask and is_long and not (used - own) & context.mask.frame.kind.columns.keys()
    with context.setting(mask=None if is_apart else context.mask):
        return context.value(function)
