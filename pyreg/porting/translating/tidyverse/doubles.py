"""A tibble says whether a column is <int> or <dbl>, so R's whole doubles that go into one are written as floats."""

from pyreg.language.syntax import Call, Constant, Missing, Name, Node, call
from pyreg.porting.translating.context import Context, Double, is_call, literal, plain

_PACKAGES = {"dplyr", "tibble", "tidyr", "broom", "modelr", "purrr"}
_OF_FIRST = {"(", "rep", "sample", "rev", "sort", "sum", "cumsum", "abs", "min", "max"}
_OF_ANY = {"c", "+", "-", "*", "^", "%%", "%/%", "pmin", "pmax", "coalesce"}


def doubled(node: Node) -> Node:
    """With a constant that decides the type of the value marked as a double."""
    if isinstance(node, Constant):
        return Constant(Double(node.value)) if type(node.value) is float else node
    if not isinstance(node, Call) or _is_float(node):
        return node
    function, places = node.function.rpartition("::")[2], range(len(node.args))
    if function == "c" and {type(literal(arg)) for arg in node.args} == {Missing, bool}:  # NumPy has no logical NA
        return call("as.logical", node)
    if function in ("ifelse", "if_else"):
        return _changed(node, places[1:])
    if function in ("case_when", "case_match"):
        return _changed(node, places)
    if function == "~":
        return _changed(node, places[-1:])
    if function == "seq" and (len(node.args) > 2 or "by" in node.names):
        return _changed(node, _step(node))
    if function in _OF_ANY:
        return next((new for place in places if (new := _changed(node, [place])) is not node), node)
    return _changed(node, places[:1]) if function in _OF_FIRST else node


def _step(node: Call) -> list[int]:
    return [node.names.index("by")] if "by" in node.names else [] if any(node.names[2:]) else [2]


def _is_float(node: Node) -> bool:
    """Whether Python has a float here anyway."""
    node = plain(node)
    if isinstance(node, Call) and node.function in _OF_ANY:
        return any(map(_is_float, node.args))
    if isinstance(node, Constant):
        return isinstance(node.value, Double) or (type(node.value) is float and not node.value.is_integer())
    return is_call(node, "/", "mean", "sd", "var", "log", "exp", "sqrt", "rnorm", "runif", "predict")


def _changed(node: Call, places: range | list[int]) -> Call:
    args = tuple(doubled(arg) if place in places else arg for place, arg in enumerate(node.args))
    return (
        node
        if all(new is old for new, old in zip(args, node.args, strict=True))
        else Call(node.function, args, node.names)
    )


def is_tidy(context: Context) -> bool:
    return bool(_PACKAGES & {*context.packages} or {"tibble", "as_tibble", "group_by"} & context.survey.called)


def as_assigned(context: Context, target: Node, source: Node) -> Node:
    """The value of an assignment, `doubled` if the script may make it a tibble's column."""
    is_listed = isinstance(target, Name) and target.id in context.survey.in_frames and isinstance(source, Call)
    return doubled(source) if is_tidy(context) and (is_listed or is_call(target, "$")) else source
