"""Calls that draw, where they differ from pyreg's in name or in what R prints."""

from pyreg.language.syntax import Call
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, rule
from pyreg.porting.translating.kinds import UNKNOWN, Py


@rule("pairs")
def _pairs(context: Context, node: Call) -> Py:
    """Of marginal means it gives their differences, and of data a plot."""
    draws, found = context.draws, call_of(context, node)
    first = context.value(node.args[0]).kind if node.args else UNKNOWN
    if first.shape in ("frame", "matrix", "formula"):
        return found
    context.draws = draws or first.shape != "object"
    return Py(found.text)


@rule("dev.off")
def _close(context: Context, node: Call) -> Py:
    return Py(call_of(context, node).text)
