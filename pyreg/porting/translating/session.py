"""Functions that ask about R's session or change it, and that catch errors."""

import re

from pyreg.language.syntax import EMPTY, Call, Constant, Name, call, walk
from pyreg.porting.translating import kinds
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, arguments, is_call, label, literal, rule
from pyreg.porting.translating.kinds import INVISIBLE, Py, Unportable, quote
from pyreg.porting.translating.survey import assigned_in


@rule("noquote")
def _unquoted(context: Context, node: Call) -> Py:
    if context.depth:
        raise Unportable("noquote is ported only where it prints")
    return Py(f"print_({context.value(arguments(node, 'obj')['obj'])}, quote=False)", INVISIBLE)


@rule("interactive", "is_latex_output", "is_html_output")
def _never(context: Context, node: Call) -> Py:
    return context.value(Constant(False))


@rule("exists", "get")
def _by_name(context: Context, node: Call) -> Py:
    name = literal(arguments(node, "x")["x"])
    if node.function == "get" and not context.mask:
        return context.variable(name) if isinstance(name, str) else call_of(context, node)
    if not isinstance(name, str) or context.locals or context.mask:
        raise Unportable("the variable's name is computed; keep the values in a dict")
    if name in context.survey.assignments:
        return Py(f"{quote(context.survey.name(name))} in globals()", kinds.FLAG.but(complete=True), kinds.COMPARE)
    raise Unportable(f"whether {name} exists cannot be told")


@rule("assign")
def _assign_by_name(context: Context, node: Call) -> Py:
    if context.locals or context.mask:
        raise Unportable("the variable's name is computed; keep the values in a dict")
    written, name = call_of(context, node), node.args[0] if node.args else EMPTY
    start = literal(name.args[0]) if isinstance(name, Call) and is_call(name, "paste", "paste0") and name.args else None
    for known in context.variables:
        if not isinstance(start, str) or known.startswith(start):
            context.variables[known] = kinds.UNKNOWN
    return written


@rule("match.arg")
def _match_arg(context: Context, node: Call) -> Py:
    given = arguments(node, "arg", "choices")
    choices = given.get("choices") or context.defaults.get(label(given["arg"]), EMPTY)
    return call_of(context, call("match.arg", given["arg"], choices))


@rule("try")
def _try(context: Context, node: Call) -> Py:
    failure = Call("function", (EMPTY, Name("failure")), ("failure", None))
    return context.value(Call("tryCatch", (arguments(node, "expr", "silent")["expr"], failure), (None, "error")))


@rule("RNGversion", "RNGkind")
def _sampler(context: Context, node: Call) -> Py:
    if node.function == "RNGkind":
        if node.names != ("sample.kind",):
            raise Unportable("RNGkind is ported only with sample.kind=")
        kind = node.args[0]
    else:
        version = re.match(r"(\d+)\.(\d+)", label(arguments(node, "vstr")["vstr"]))
        if not version or (release := (int(version[1]), int(version[2]))) < (1, 7):
            raise Unportable("the generator of that version is not ported")
        kind = Constant("Rounding" if release < (3, 6) else "Rejection")
    return Py(f"{context.helper('set_sample_kind')}({context.value(kind)})", INVISIBLE)


@rule("missing")
def _missing(context: Context, node: Call) -> Py:
    return context.value(call("is.null", arguments(node, "x")["x"]))


@rule("tryCatch")
def _try_catch(context: Context, node: Call) -> Py:
    given = arguments(node, "expr", "error", "warning")
    if any(assigned_in(given["expr"])) or any(is_call(part, "return", "next", "break") for part in walk(given["expr"])):
        raise Unportable("tryCatch is ported only round a value; use try and except")
    work = call("function", given.pop("expr"))
    return call_of(context, Call("caught", (work, *given.values()), (None, *given)))
