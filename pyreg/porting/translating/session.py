"""Functions that ask about R's session or change it, and that catch errors."""

import re

from pyreg.language.syntax import Call, Constant, call, walk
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
    if not isinstance(name, str) or context.locals or context.mask:
        raise Unportable("the variable's name is computed; keep the values in a dict")
    if node.function == "get":
        return context.variable(name)
    if name in context.survey.assignments:
        return Py(f"{quote(context.survey.name(name))} in globals()", kinds.FLAG.but(complete=True), kinds.COMPARE)
    raise Unportable(f"whether {name} exists cannot be told")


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
    given = arguments(node, "expr", "error")
    if any(assigned_in(given["expr"])) or any(is_call(part, "return", "next", "break") for part in walk(given["expr"])):
        raise Unportable("tryCatch is ported only round a value; use try and except")
    return call_of(context, call("caught", call("function", given["expr"]), given["error"]))
