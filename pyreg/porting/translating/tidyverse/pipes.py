"""`%>%` and `|>`."""

from pyreg.language.syntax import DOT, Call, Constant, Name, Node, call
from pyreg.porting.translating.context import Context, is_call, plain, rule
from pyreg.porting.translating.kinds import Py, Unportable
from pyreg.porting.translating.tidyverse.lambdas import free_uses, fresh_name, function_of, substituted


def _as_call(source: Node, step: Node, holder: Name) -> Node:
    """`x %>% f(y)` as `f(x, y)`."""
    step = plain(step) if is_call(step, "(") else step
    if isinstance(step, Name):
        return call(step.id, source)
    if not isinstance(step, Call):
        raise Unportable("this step of a pipe is not a call")
    if step.function == "function":
        return call("()", step, source)
    if step.function == "{":
        return step
    if holder in step.args:
        return Call(step.function, tuple(source if arg == holder else arg for arg in step.args), step.names)
    if step.function in ("$", "[", "[[") and holder != DOT and free_uses(step, holder.id):
        return substituted(step, {holder.id: source})
    at = 1 if step.function == "()" else 0
    return Call(step.function, (*step.args[:at], source, *step.args[at:]), (*step.names[:at], None, *step.names[at:]))


@rule("%>%", "|>")
def _pipe(context: Context, node: Call) -> Py:
    if len(node.args) != 2:
        raise Unportable(f"`{node.function}` takes two operands")
    source, step = node.args
    if node.function == "|>":
        return context.value(_as_call(source, step, Name("_")))
    if step in (Name("table"), call("table")) and context.value(source).kind.shape != "frame":
        step = Call("table", (Constant("."),), ("dnn",))  # which R heads with the dot
    if step in (Name("as.numeric"), call("as.numeric")) and context.value(source).kind.shape == "frame":
        source = call("unname", call("unlist", source))
    whole = _as_call(DOT, step, DOT)
    if is_call(step, "do") or (free_uses(whole, ".") == 1 and not is_call(step, "{")):  # `do` has its own dot
        return context.value(_as_call(source, step, DOT))
    name = fresh_name(node, "piped")
    if isinstance(whole, Call) and whole.function == "{" and len(whole.args) > 1:
        return context.value(call("()", function_of([name], substituted(whole, {".": Name(name)})), source))
    value = context.value(source)
    with context.setting(dot=value if value.text.isidentifier() else Py(name, value.kind)):
        result = context.value(whole)
    if value.text.isidentifier():
        return result
    if value.kind.shape == "frame":
        return value.then(f".pipe(lambda {name}: {result})", result.kind)
    return Py(f"(lambda {name}: {result})({value})", result.kind)
