"""Base R's functions that Python has as syntax, or that take their arguments unevaluated."""

from keyword import iskeyword
from typing import Any

from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node, call, walk
from pyreg.porting.translating import kinds
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, Mask, arguments, is_call, label, literal, plain, rule
from pyreg.porting.translating.formulas import quoted_code
from pyreg.porting.translating.kinds import INVISIBLE, UNKNOWN, Kind, Py, Unportable, quote
from pyreg.porting.translating.operators import condition

_CORRELATION = {"correlation", "corr", "cor"}

_SYNONYMS = {
    "seq.int": "seq",
    "sample.int": "sample",
    "rep.int": "rep",
    "as.double": "as.numeric",
    "NROW": "nrow",
    "NCOL": "ncol",
    "vapply": "sapply",
    "integer": "numeric",
    "proportions": "prop.table",
    "cbind.data.frame": "data.frame",
    "summary.aov": "summary",
    "predict.lm": "predict",
    "predict.glm": "predict",
    "as.ordered": "ordered",
    "summary.glm": "summary",
    "anova.glm": "anova",
    "plot.lm": "plot",
    "plot.gam": "plot",
    "as.data.frame.table": "as.data.frame",
    "is.double": "is.numeric",
    "read_rds": "readRDS",
    "grey.colors": "gray.colors",
    "storage.mode": "typeof",
    "sort.list": "order",
}


@rule(*_SYNONYMS)
def _synonym(context: Context, node: Call) -> Py:
    if context.function(node.function):
        return call_of(context, node)
    if node.function in ("vapply", "summary.aov") and len(node.args) > 1 + 2 * (node.function == "vapply"):
        raise Unportable(f"pyreg has no {node.function}()")
    args = node.args[:2] if node.function == "vapply" else node.args
    return context.value(Call(_SYNONYMS[node.function], args, node.names[: len(args)]))


@rule("I", "suppressWarnings", "suppressMessages", "suppressPackageStartupMessages", "identity", "invisible", "force")
def _transparent(context: Context, node: Call) -> Py:
    inner = context.value(arguments(node, "x").get("x", Constant(None)))
    return Py(inner.text, INVISIBLE, inner.binds) if node.function == "invisible" else inner


@rule("list")
def _list(context: Context, node: Call) -> Py:
    values = [context.value(arg) for arg in node.args if arg != EMPTY]
    if not any(node.names):
        return Py(f"[{', '.join(map(str, values))}]", Kind("list"))
    if not all(node.names) or len(set(node.names)) != len(values):
        raise Unportable("a list's items should all have their own names, or none")
    named = {str(name): value for name, value in zip(node.names, values, strict=True)}
    entries = ", ".join(f"{quote(name)}: {value}" for name, value in named.items())
    return Py(f"{{{entries}}}", Kind("list", columns={name: v.kind for name, v in named.items()}, all_columns=True))


@rule("c")
def _combine(context: Context, node: Call) -> Py:
    kept = [(name, arg) for name, arg in zip(node.names, node.args, strict=True) if arg != Constant(None)]
    node = Call("c", tuple(arg for _, arg in kept), tuple(name for name, _ in kept))
    if len(node.args) == 1 and not node.names[0] and literal(node.args[0]) is not None:
        return context.value(node.args[0])
    return call_of(context, node) if node.args else Py("None")


@rule("vector")
def _vector(context: Context, node: Call) -> Py:
    given = arguments(node, "mode", "length")
    mode, length = label(given.get("mode", Constant("logical"))), given.get("length", Constant(0.0))
    if mode == "list":
        return Py(f"[None] * {context.value(length).at(kinds.SIGN)}", Kind("list"), kinds.PRODUCT)
    return context.value(call(mode.replace("double", "numeric"), length))


@rule("as.character", "length")
def _of_a_formula(context: Context, node: Call) -> Py:
    """R has a formula as the call of `~` on its sides."""
    first = node.args[0] if len(node.args) == 1 else EMPTY
    if is_call(first, "~", "formula") or (
        isinstance(first, Name) and context.variables.get(first.id, UNKNOWN).shape == "formula"
    ):
        node = call(node.function, call("formula_parts", first))
    return call_of(context, node)


@rule("structure")
def _structure(context: Context, node: Call) -> Py:
    given = arguments(node, ".Data", "names", ".Names")
    return context.value(call("setNames", given[".Data"], given.get("names") or given[".Names"]))


@rule("if")
def _choice(context: Context, node: Call) -> Py:
    if len(node.args) < 2:
        raise Unportable("`if` needs a condition and a value")
    test, yes = condition(context, node.args[0]), context.value(node.args[1])
    no = context.value(node.args[2]) if len(node.args) > 2 else Py("None")
    return Py(
        f"{yes.at(kinds.OR)} if {test.at(kinds.OR)} else {no.at(kinds.CHOICE)}", yes.kind.common(no.kind), kinds.CHOICE
    )


@rule("with")
def _with(context: Context, node: Call) -> Py:
    given = arguments(node, "data", "expr")
    frame = context.value(given["data"])
    is_result = frame.kind.shape == "object" and frame.kind.cls
    if not is_result and (not frame.text.isidentifier() or frame.kind.shape not in ("frame", "list")):
        return Py(f"with_({frame}, {quoted_code(context, plain(given['expr']), UNKNOWN)})")
    with context.setting(mask=Mask(frame)):
        return context.value(given["expr"])


@rule("within")
def _within(context: Context, node: Call) -> Py:
    given = arguments(node, "data", "expr")
    frame, body = context.value(given["data"]), given["expr"]
    steps = body.args if isinstance(body, Call) and body.function == "{" else (body,)
    changes = [step.args for step in steps if isinstance(step, Call) and step.function == "<-"]
    if len({label(target) for target, _ in changes}) != len(steps):
        raise Unportable("within is ported only if it assigns each column once")
    entries = {
        label(target): quoted_code(context, value, frame.kind.but(all_columns=False)) for target, value in changes
    }
    return Py(f"within({frame}, {keywords(entries)})", kinds.new_frame())


def keywords(entries: dict[str, Py]) -> str:
    return ", ".join(
        f"{key}={value}" if key.isidentifier() and not iskeyword(key) else f"**{{{quote(key)}: {value}}}"
        for key, value in entries.items()
    )


@rule("replicate")
def _replicate(context: Context, node: Call) -> Py:
    given = arguments(node, "n", "expr", "simplify")
    rest: tuple[Node, ...] = (given["simplify"],) if "simplify" in given else ()
    return call_of(context, call("replicate", given["n"], call("function", given["expr"]), *rest))


@rule("curve")
def _curve(context: Context, node: Call) -> Py:
    if not node.args or not isinstance(node.args[0], Call):
        return call_of(context, node)
    function = Call("function", (EMPTY, node.args[0]), ("x", None))
    return call_of(context, Call("curve", (function, *node.args[1:]), node.names))


@rule("load")
def _load(context: Context, node: Call) -> Py:
    context.variables = {
        name: kind if kind.shape == "function" else UNKNOWN for name, kind in context.variables.items()
    }
    return Py(f"globals().update({call_of(context, node)})", INVISIBLE)


@rule("class", "deparse")
def _of_any_value(context: Context, node: Call) -> Py:
    """A port holds a formula as text, which these must not take for R's."""
    args = tuple(
        call("as.formula", arg)
        if is_call(arg, "~") or (isinstance(arg, Name) and context.value(arg).kind.shape == "formula")
        else arg
        for arg in node.args
    )
    return call_of(context, Call(node.function.replace("class", "class_of"), args, node.names))


@rule("lines", "points")
def _added(context: Context, node: Call) -> Py:
    first = node.args[0] if node.args else None
    if (
        isinstance(first, Call)
        and first.function == "~"
        and len(first.args) == 2
        and not {"data", "subset"} & {*node.names}
        and all(node.names[1:])
    ):
        node = Call(node.function, (*first.args[::-1], *node.args[1:]), (None, None, *node.names[1:]))
    return call_of(context, node)


@rule("attach")
def _attach(context: Context, node: Call) -> Py:
    what = arguments(node, "what", "warn.conflicts")["what"]
    frame = context.value(what)
    context.attached.append((frame.text, frame.kind))
    return Py(f"attach({frame})", INVISIBLE)


@rule("detach")
def _detach(context: Context, node: Call) -> Py:
    what = arguments(node, "name").get("name")
    name = context.survey.name(label(what)) if what else None
    places = [place for place, (text, _) in enumerate(context.attached) if name in (None, text)]
    if not places:
        raise Unportable("that is not attached")
    is_last = places[-1] == len(context.attached) - 1
    del context.attached[places[-1]]
    return Py("detach()" if is_last else f"detach({name})", INVISIBLE)


@rule("message", "writeLines", "warning")
def _message(context: Context, node: Call) -> Py:
    if any(node.names) or (node.function == "writeLines" and len(node.args) != 1):
        raise Unportable(f"{node.function} is ported only with text alone")
    if node.function == "writeLines":
        return context.value(
            call("cat", Call("paste0", (*node.args, Constant("\n"), Constant("")), (None, None, "collapse")))
        )
    return Py(f"print({context.value(call('paste0', *node.args))}, file=sys.stderr)", INVISIBLE)


@rule("switch")
def _switch(context: Context, node: Call) -> Py:
    subject, names, cases = node.args[0] if node.args else EMPTY, node.names[1:], node.args[1:]
    if any(not is_call(part, "$", "[", "[[") for part in walk(subject) if isinstance(part, Call)) or not cases:
        raise Unportable("switch is ported only on a variable, or a part of one")
    if any(names) and not all(names[:-1]):
        raise Unportable("switch takes one default, at its end")
    keys: list[Any] = [*names] if any(names) else [float(place) for place in range(1, len(cases) + 1)]
    result: Node = Constant(None) if keys[-1] else cases[-1]
    following = result
    for key, case in reversed([pair for pair in zip(keys, cases, strict=True) if pair[0]]):
        following = following if case == EMPTY else case
        result = call("if", call("==", subject, Constant(key)), following, result)
    return context.value(result)


@rule("table")
def _table(context: Context, node: Call) -> Py:
    pairs = [
        ("useNA", Constant("ifany")) if (name, arg) == ("exclude", Constant(None)) else (name, arg)
        for name, arg in zip(node.names, node.args, strict=True)
    ]
    return call_of(context, Call("table", tuple(arg for _, arg in pairs), tuple(name for name, _ in pairs)))


@rule("effects", "variable.names", "case.names")
def _of_a_fit(context: Context, node: Call) -> Py:
    fit = arguments(node, "object")["object"]
    if node.function == "effects":
        return context.value(call("$", fit, Name("effects")))
    return context.value(call("names", call("coef" if node.function == "variable.names" else "residuals", fit)))


@rule("system", "system2", "shell", "pipe", "file.remove", "unlink")
def _shell(context: Context, node: Call) -> Py:
    raise Unportable("a shell command, or the deletion of a file, is never ported")


@rule("print")
def _print(context: Context, node: Call) -> Py:
    if len(node.args) == 1:
        value = context.value(node.args[0])
        return value.then(".show()", INVISIBLE) if value.kind.shape == "ggplot" else Py(f"print_({value})", INVISIBLE)
    given = arguments(node, "x", rest=True) if sum(not name for name in node.names) == 1 else {}
    if given.keys() - {"width"} == {"x", "n"} or (
        given.keys() == {"x", "width"} and context.value(given["x"]).kind.tibble
    ):
        return context.value(Call("print tibble", node.args, node.names))
    if isinstance(shown := given.get("x"), Call) and shown.function == "summary" and given.keys() & _CORRELATION:
        asked = given.pop((given.keys() & _CORRELATION).pop())
        given["x"] = Call("summary", (*shown.args, asked), (*shown.names, "correlation"))
        return _print(context, Call("print", (given.pop("x"), *given.values()), (None, *given)))
    if "signif.stars" in given:
        stars = given.pop("signif.stars")
        rest = Call("print", (given.pop("x"), *given.values()), (None, *given))
        return Py(f"{context.helper('starred')}({context.value(stars)}, lambda: {context.value(rest)})", INVISIBLE)
    return call_of(context, node)
