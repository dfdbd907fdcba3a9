"""A function's parameters, and the variables that its body sees."""

from inspect import Parameter, Signature
from typing import Any

from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node, call, walk
from pyreg.porting.translating.context import Context, Mask, literal
from pyreg.porting.translating.kinds import UNKNOWN, Kind, Unportable
from pyreg.porting.translating.survey import assigned_in, root_of


def parameters_of(context: Context, node: Call) -> tuple[str, Signature, list[Node]]:
    """Python's parameter list, and statements for the defaults that R works out at each call."""
    written, parameters, defaults = list[str](), list[Parameter](), list[Node]()
    mode: Any = Parameter.POSITIONAL_OR_KEYWORD
    if len(set(node.names)) < len(node.names) or not node.args or node.names[-1] or not all(node.names[:-1]):
        raise Unportable("a function's parameters should have different names")
    for name, default in zip(node.names[:-1], node.args[:-1], strict=True):
        if name == "...":
            written.append("*args")
            parameters.append(Parameter("args", Parameter.VAR_POSITIONAL))
            mode = Parameter.KEYWORD_ONLY
            continue
        text = context.survey.name(str(name))
        parameters.append(Parameter(text, mode))
        if call("missing", Name(str(name))) in walk(node.args[-1]):
            if default != EMPTY:
                raise Unportable("missing() of a parameter that has a default is not ported")
            text += "=None"
        elif default != EMPTY and (isinstance(default, Constant) or literal(default) is not None):
            text += f"={context.value(default)}"
        elif default != EMPTY or any("=" in earlier for earlier in written):
            text += "=None"
            if default != EMPTY:
                defaults.append(call("if", call("is.null", Name(str(name))), call("<-", Name(str(name)), default)))
        written.append(text)
    if "..." in node.names:
        written.append("**kwargs")
        parameters.append(Parameter("kwargs", Parameter.VAR_KEYWORD))
    return ", ".join(written), Signature(parameters), defaults


def state_inside(context: Context, node: Call) -> dict[str, object]:
    """The state in a function's body. A variable outside that is assigned twice may be anything by the call."""
    own = {name for name in node.names if name}
    counts = context.survey.assignments
    outside = {
        name: kind if counts[name] <= 1 or kind.shape == "function" else Kind(kind.shape * (kind.shape == "frame"))
        for name, kind in context.variables.items()
    }
    return {
        "variables": outside | dict.fromkeys(own, UNKNOWN),
        "locals": [*context.locals, own | set(assigned_in(node.args[-1]))],
        "defaults": dict(zip(node.names, node.args, strict=True)),
        "in_loop": False,
        "returned": [],
        "mask": context.mask and Mask(context.mask.frame, columns_first=False),
    }


def read_first(body: Node, own: set[str]) -> set[str]:
    """The local variables that are read before they are assigned, and so are at first the outer ones."""
    found, assigned = set[str](), set[str | None]()

    def visit(node: Node) -> None:
        if isinstance(node, Name) and node.id in own - assigned:
            found.add(node.id)
        elif isinstance(node, Call) and node.function in ("<-", "for") and len(node.args) > 1:
            for part in (node.args[1], *node.args[:1] * isinstance(node.args[0], Call)):
                visit(part)
            assigned.add(root_of(node.args[0]))
            for part in node.args[2:]:
                visit(part)
        elif isinstance(node, Call) and node.function not in ("function", "~"):
            for part in node.args[: 1 if node.function == "$" else None]:
                visit(part)

    visit(body)
    return found
