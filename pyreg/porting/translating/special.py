"""Base R's functions that Python has as syntax, or that take their arguments unevaluated."""

from keyword import iskeyword

from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node, call
from pyreg.porting.translating import kinds
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, Mask, arguments, label, literal, plain, rule
from pyreg.porting.translating.formulas import quoted_code
from pyreg.porting.translating.kinds import INVISIBLE, UNKNOWN, Kind, Py, Unportable, quote
from pyreg.porting.translating.operators import condition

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


@rule("class")
def _class(context: Context, node: Call) -> Py:
    return call_of(context, Call("class_of", node.args, node.names))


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
    if len(node.args) < 2 or not isinstance(node.args[0], Name) or not all(node.names[1:-1]) or not any(node.names):
        raise Unportable("switch is ported only on a variable that holds text")
    result: Node = Constant(None) if node.names[-1] else node.args[-1]
    following = result
    for name, arg in reversed([pair for pair in zip(node.names, node.args, strict=True) if pair[0]]):
        following = following if arg == EMPTY else arg
        result = call("if", call("==", node.args[0], Constant(name)), following, result)
    return context.value(result)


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
    if "signif.stars" in given:
        stars = given.pop("signif.stars")
        rest = Call("print", (given.pop("x"), *given.values()), (None, *given))
        return Py(f"{context.helper('starred')}({context.value(stars)}, lambda: {context.value(rest)})", INVISIBLE)
    return call_of(context, node)
