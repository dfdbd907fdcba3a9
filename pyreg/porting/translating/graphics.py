"""Calls that draw, where they differ from pyreg's in name or in what R prints."""

from pyreg.language.syntax import Call, Constant
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, literal, rule, texts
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


@rule("dev.off", "par")
def _of_the_device(context: Context, node: Call) -> Py:
    """R prints the device that is left, and a parameter that is asked for by name."""
    found = call_of(context, node)
    return (
        Py(found.text)
        if node.function == "dev.off" or (node.args and all(map(texts, node.args)) and not any(node.names))
        else found
    )


@rule("plot")
def _plot(context: Context, node: Call) -> Py:
    """`plot(NULL, xlim =, ylim =)` sets up empty axes."""
    if node.args[:1] == (Constant(None),):
        node = Call("plot", (Constant(float("nan")), *node.args[1:]), node.names)
    return call_of(context, node)


@rule("acf", "pacf")
def _correlogram(context: Context, node: Call) -> Py:
    """R prints the values only if it does not draw them."""
    found, is_drawn = (
        call_of(context, node),
        literal(dict(zip(node.names, node.args, strict=True)).get("plot")) is not False,
    )
    context.draws |= is_drawn
    return Py(found.text, found.kind.but(shape="invisible")) if is_drawn else found
