"""Assignment, to a variable or to a part of one."""

from pyreg.language.syntax import Call, Constant, Name, Node, call
from pyreg.porting.translating.context import RULES, Context, label, literal, rule
from pyreg.porting.translating.indexing import index_text, subscripts
from pyreg.porting.translating.kinds import ATOM, SERIES, UNKNOWN, Kind, Py, Unportable, new_frame, quote

_SETTERS = {
    "names": "set_names",
    "colnames": "set_colnames",
    "rownames": "set_rownames",
    "row.names": "set_rownames",
    "levels": "set_levels",
    "contrasts": "set_contrasts",
}


def assignment(context: Context, target: Node, value: Py) -> str:
    """The line that makes `target` hold `value`."""
    if not isinstance(target, Call):
        name = label(target)
        context.changes[name] += 1
        is_outer = name in context.survey.outer  # any call may change it
        context.variables[name] = UNKNOWN if is_outer or value.kind.shape == "invisible" else value.kind
        return f"{context.survey.name(name)} = {value}"
    if not target.args:
        raise Unportable("there is nothing to assign to")
    owner = _owner(context, target.args[0])
    if line := _new_column(context, target, owner, value):
        return line
    changed = _changed(context, target, owner, value)
    if isinstance(inner := target.args[0], Call) and target.function == "[" and _column_name(inner):
        frame = context.value(inner.args[0]).kind
        if frame.shape == "frame":  # a column keeps its rows
            changed = Py(changed.text, Kind("column", changed.kind.type, frame.rows))
    return assignment(context, target.args[0], changed)


def _owner(context: Context, node: Node) -> Py:
    """A column that is assigned in part need not exist yet."""
    if isinstance(node, Call) and (column := _column_name(node)):
        frame = context.value(node.args[0])
        if frame.kind.shape == "frame" and column not in frame.kind.columns:
            return frame.then(f".get({quote(column)})")
    return context.value(node)


def _column_name(target: Call) -> str | None:
    if len(target.args) != 2 or target.function not in ("$", "[["):
        return None
    name = label(target.args[1]) if target.function == "$" else literal(target.args[1])
    return name if isinstance(name, str) else None


def _new_column(context: Context, target: Call, frame: Py, value: Py) -> str | None:
    """`d["x"] = ...`, if that lines up the rows as R does, and changes no other variable."""
    variable, column, kind = target.args[0], _column_name(target), value.kind
    if not isinstance(variable, Name) or frame.kind.shape != "frame" or column is None:
        return None
    if kind.shape in SERIES and kind.rows is not None:
        text = value.text if kind.rows == frame.kind.rows else value.at(ATOM) + ".values"
    elif kind.shape == "scalar" or (kind.shape == "array" and type(kind.rows) in (object, tuple)):
        text = value.text
    else:
        return None
    if variable.id in context.survey.shared or context.locals or not context.survey.whole:
        context.before.append(f"{frame} = {frame}.copy()")
    context.variables[variable.id] = frame.kind.with_column(column, kind)
    context.changes[variable.id] += 1
    return f"{frame}[{quote(column)}] = {text}"


def _changed(context: Context, target: Call, owner: Py, value: Py) -> Py:
    kind, column = owner.kind, _column_name(target)
    if target.function in _SETTERS:
        more = [context.value(arg).text for arg in target.args[1:]]
        setter = context.function(
            "set_colnames" if (target.function, kind.shape) == ("names", "frame") else _SETTERS[target.function]
        )
        if kind.shape == "frame":
            kind = (
                kind.but(rows=object())
                if "row" in target.function
                else Kind("frame", rows=kind.rows, tibble=kind.tibble)
            )
        elif not (kind.shape == "matrix" or (kind.shape == "column" and target.function in ("levels", "contrasts"))):
            kind = UNKNOWN
        return Py(f"{setter}({', '.join([owner.text, value.text, *more])})", kind.but(complete=False))
    if target.function == "diag":
        return Py(f"{context.helper('set_diag')}({owner}, {value})", Kind("matrix"))
    if target.function == "dim" and value.text != "None":
        return Py(f"array({owner}, {value})")
    if target.function == "is.na" and len(target.args) == 1:
        return Py(f"{context.helper('replaced')}({owner}, {value}, value=np.nan)")
    if target.function == "dimnames":
        return Py(f"array({owner}, dim({owner}), dimnames={value})", Kind(kind.shape if kind.shape == "matrix" else ""))
    if target.function not in ("$", "[", "[["):
        raise Unportable(f"assignment to {target.function}() is not ported")
    indices = [Constant(column)] if column else subscripts(target)[0]
    inside = ", ".join(index_text(context, index, "...") for index in indices)
    item = ", item=True" * (target.function != "[" and kind.shape != "frame")
    if kind.shape == "frame" and column and value.text != "None":
        kind = kind.with_column(column, value.kind)
    elif kind.shape == "frame":
        kind = new_frame(columns=dict.fromkeys(kind.columns.keys() - {column}, UNKNOWN), tibble=kind.tibble)
    else:
        is_text = any(isinstance(literal(index), str) for index in indices) or "text" in (kind.type, value.kind.type)
        keeps = kind.shape in ("matrix", "list", "named") or (
            kind.shape in ("array", "column") and not is_text and not item
        )
        kind = Kind(kind.shape * keeps, kind.type * (kind.type == value.kind.type))
        kind = (
            UNKNOWN
            if kind.shape == "array"
            and any(not isinstance(i, Constant) and not _is_numeric(context, i) for i in indices)
            else kind
        )
    return Py(f"{context.helper('replaced')}({owner}, {inside}, value={value}{item})", kind)


def _is_numeric(context: Context, index: Node) -> bool:
    return isinstance(index, Name) and context.variables.get(index.id, UNKNOWN).type in ("number", "logical")


@rule("<-")
def _inside_an_expression(context: Context, node: Call) -> Py:
    if len(node.args) != 2 or not isinstance(node.args[0], Name) or context.mask:
        raise Unportable("this assignment inside an expression is not ported")
    value = context.value(node.args[1])
    return Py(f"({assignment(context, node.args[0], value).replace(' = ', ' := ', 1)})", value.kind)


@rule("replace")
def _replace(context: Context, node: Call) -> Py:
    if len(node.args) != 3 or any(node.names):
        return RULES[""](context, node)
    return _changed(context, call("[", *node.args[:2]), context.value(node.args[0]), context.value(node.args[2]))
