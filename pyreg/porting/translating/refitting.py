"""R refits a model to what its data's variable holds now; a fit in pyreg keeps the rows that it was given."""

from pyreg.language.syntax import Call, Name, Node
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, rule
from pyreg.porting.translating.kinds import Py


def _changed_data(context: Context, fit: Node) -> Name | None:
    kind = context.variables.get(fit.id) if isinstance(fit, Name) else None
    if kind is None or kind.data is None or context.changes[kind.data[0]] == kind.data[1]:
        return None
    return Name(kind.data[0])


@rule("update", "step", "stepAIC", "add1", "addterm")
def _refit(context: Context, node: Call) -> Py:
    data = _changed_data(context, node.args[0]) if node.args and "data" not in node.names else None
    if data and node.function == "update":
        node = Call("update", (*node.args, data), (*node.names, "data"))
    elif data:
        node = Call(node.function, (Call("update", (node.args[0], data), (None, "data")), *node.args[1:]), node.names)
    return call_of(context, node)
