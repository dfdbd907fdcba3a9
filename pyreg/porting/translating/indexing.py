"""`[`, `[[` and `$`: plain pandas where the kinds are certain, and `R(x)[...]` elsewhere."""

from pyreg.language.syntax import EMPTY, Call, Name, Node
from pyreg.porting.translating.context import Context, is_call, label, literal, plain, rule, texts
from pyreg.porting.translating.exports import completed, fields_of, member_kind
from pyreg.porting.translating.kinds import (
    SUM,
    UNKNOWN,
    VECTORS,
    Kind,
    Py,
    Unportable,
    listed,
    new_frame,
    quote,
)

_PER_ROW = ("residuals", "fitted_values", "fitted", "resid", "linear_predictors")


_ANOVA_COLUMNS = ("Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)", "RSS", "Res.Df", "Sum of Sq", "Deviance", "Pr(>Chi)")


def subscripts(node: Call) -> tuple[list[Node], bool]:
    """The indices, and whether dimensions of length one are dropped."""
    if len(node.args) < 2:
        raise Unportable("there is no index")
    pairs = list(zip(node.names[1:], node.args[1:], strict=True))
    drop = next((literal(arg) for name, arg in pairs if name == "drop"), True)
    if drop is None:
        raise Unportable("drop= is computed")
    return [arg for name, arg in pairs if name not in ("drop", "exact")], bool(drop)


def index_text(context: Context, index: Node, everything: str = ":") -> str:
    if index == EMPTY:
        return everything
    names = texts(index)
    return listed(names) if names and is_call(index, "c") else context.value(index).text


def _position(context: Context, index: Node) -> str | None:
    """From 0, if the index is surely one whole number from 1."""
    if index == EMPTY:
        return None
    number = literal(index)
    if number is not None:
        return str(number - 1) if type(number) is int and number > 0 else None
    if isinstance(index, Call):
        return None
    value = context.value(index)
    return f"{value.at(SUM)} - 1" if value.kind.shape == "scalar" and value.kind.positive else None


def _slice(index: Node) -> str | None:
    index = plain(index)
    if not isinstance(index, Call) or index.function != ":":
        return None
    first, last = map(literal, index.args)
    return f"{first - 1 or ''}:{last}" if type(first) is type(last) is int and 0 < first <= last else None


def _is_mask_for(owner: Kind, mask: Kind) -> bool:
    return mask.type == "logical" and mask.complete and mask.rows is not None and mask.rows == owner.rows


@rule("[")
def _part(context: Context, node: Call) -> Py:
    indices, drop = subscripts(node)
    owner = context.value(node.args[0])
    kind = owner.kind
    if kind.shape == "frame" and len(indices) <= 2:
        rows, columns = indices if len(indices) == 2 else (EMPTY, indices[0])
        drop &= len(indices) == 2 and not kind.tibble
        if found := _of_frame(context, owner, rows, columns, drop):
            return found
    elif (
        len(indices) == 1 and kind.shape in (*VECTORS, "sequence") and (found := _of_vector(context, owner, indices[0]))
    ):
        return found
    values = [None if index == EMPTY else context.value(index) for index in indices]
    inside = ", ".join(
        ":" if value is None else listed(names) if is_call(index, "c") and (names := texts(index)) else value.text
        for index, value in zip(indices, values, strict=True)
    )
    keeps = (drop and not kind.tibble) or (kind.shape == "frame" and len(indices) == 1)
    return context.as_r(owner).then(
        f"{'' if keeps else '.undropped'}[{inside}]", _kind_of_part(kind, indices, values, drop)
    )


def _kind_of_part(kind: Kind, indices: list[Node], values: list[Py | None], drop: bool) -> Kind:
    is_one = [
        bool(value and value.kind.shape == "scalar" and (value.kind.positive or value.kind.type == "text"))
        for value in values
    ]
    if kind.shape == "frame" and len(indices) <= 2:
        if len(indices) == 2 and values[1] is None:
            return kind.but(rows=object(), columns={name: Kind(type=k.type) for name, k in kind.columns.items()})
        if len(indices) == 2 and is_one[1] and drop and not kind.tibble:
            return Kind("column", rows=kind.rows) if values[0] is None else UNKNOWN
        last = literal(indices[-1])
        is_wide = len(texts(indices[-1]) or ()) > 1 or (_slice(indices[-1]) and len(set(indices[-1].args)) > 1)  # type: ignore[union-attr]
        leaves_some = type(last) is int and last < 0 and len(kind.columns) > 2
        if is_wide or leaves_some or not drop:
            return new_frame(tibble=kind.tibble)
        return UNKNOWN
    if len(indices) == 1 and kind.shape in VECTORS:
        one = "one" if kind.shape in ("named", "one") else "scalar"
        return Kind(one if is_one[0] else "named" if kind.shape == "one" else kind.shape, kind.type)
    if kind.shape == "matrix" and len(indices) == 2 and all(is_one) and drop:
        return Kind("scalar", kind.type)
    return Kind(type=kind.type if kind.shape == "matrix" else "")


def _of_vector(context: Context, owner: Py, index: Node) -> Py | None:
    kind = owner.kind
    element = Kind("one", kind.type, complete=kind.complete)
    # Past the end R gives NA, and Python an error; only a fit's coefficients and rows are trusted to be there.
    if kind.shape == "named" and kind.rows is not None:
        if isinstance(name := literal(index), str):
            return owner.then(f"[[{quote(name)}]]", element)
        if position := _position(context, index):
            return owner.then(f".iloc[[{position}]]", element)
        if part := _slice(index):
            return owner.then(f".iloc[{part}]", kind.but(rows=None))
    if kind.rows is not None and index != EMPTY and not _has_effects(index):
        with context.setting(used_helper=context.used_helper):
            mask = context.value(index)
        if _is_mask_for(kind, mask.kind):
            return owner.then(f"[{context.value(index)}]", kind.but(rows=None))
    return None


def _has_effects(node: Node) -> bool:
    """Whether it is more than a variable or a comparison of simple things, and so not worth translating twice."""
    return isinstance(node, Call) and (node.function in ("[", "function", "{") or any(map(_has_effects, node.args)))


def _of_frame(context: Context, owner: Py, rows: Node, columns: Node, drop: bool) -> Py | None:
    kind = owner.kind
    if rows != EMPTY:
        if columns != EMPTY or kind.tibble or (drop and len(kind.columns) == 1):
            return None
        if (part := _slice(rows)) and part[0] == ":":
            return owner.then(f".iloc[{part}]", kind.but(rows=object()))
        if not _has_effects(rows):
            with context.setting(used_helper=context.used_helper):
                mask = context.value(rows)
            if _is_mask_for(kind, mask.kind):
                return owner.then(f"[{context.value(rows)}]", kind.but(rows=object()))
        return None
    if names := texts(columns):
        if len(names) == 1 and drop:
            return owner.then(f"[{quote(names[0])}]", kind.column(names[0]))
        chosen = {name: kind.columns.get(name, UNKNOWN) for name in names}
        return owner.then(f"[{listed(names)}]", kind.but(columns=chosen, all_columns=True))
    if (part := _slice(columns)) and len(set(plain(columns).args)) > 1:  # type: ignore[union-attr]
        return owner.then(f".iloc[:, {part}]", Kind("frame", rows=kind.rows, tibble=kind.tibble))
    return None


@rule("[[")
def _element(context: Context, node: Call) -> Py:
    indices, _ = subscripts(node)
    owner, name = context.value(node.args[0]), literal(indices[0]) if indices else None
    kind = owner.kind
    if len(indices) == 1:
        if isinstance(name, str) and kind.shape in ("frame", "object", "list"):
            return field_of(context, owner, name)
        if kind.shape == "named" and isinstance(name, str):
            return owner.then(f"[{quote(name)}]", Kind("scalar", kind.type))
        if kind.shape == "named" and (position := _position(context, indices[0])):
            return owner.then(f".iloc[{position}]", Kind("scalar", kind.type))
    inside = ", ".join(index_text(context, index, "...") for index in indices)
    result = Kind("column", rows=kind.rows) if kind.shape == "frame" and len(indices) == 1 else UNKNOWN
    return context.as_r(owner).then(f".item({inside})", result)


@rule("$")
def _dollar(context: Context, node: Call) -> Py:
    if len(node.args) != 2:
        raise Unportable("`$` takes a name")
    if node.args[0] == Name(".data") and context.mask:
        return field_of(context, context.mask.frame, label(node.args[1]))
    return field_of(context, context.value(node.args[0]), label(node.args[1]))


def field_of(context: Context, owner: Py, name: str) -> Py:
    kind = owner.kind
    if kind.shape == "frame" or (kind.shape == "list" and kind.all_columns):
        begun = [column for column in kind.columns if column.startswith(name)]
        name = begun[0] if kind.all_columns and len(begun) == 1 else name
        if name in kind.columns or not kind.all_columns:
            return owner.then(f"[{quote(name)}]", kind.column(name) if kind.shape == "frame" else kind.columns[name])
    if name in _ANOVA_COLUMNS and kind.type == "anova":
        return owner.then(f"[{quote(name)}]", Kind("column", "number"))
    if kind.shape == "object" and name == "terms" and hasattr(kind.cls, "refit"):
        return Py(f"terms({owner})")
    if kind.shape == "object" and kind.cls and (found := completed(name, {*fields_of(kind.cls), "anova"})):
        result = UNKNOWN if found == "anova" else member_kind(kind.cls, found)  # `step` leaves its path there
        if found in _PER_ROW and kind.rows is not None:
            result = Kind("named", "number", kind.rows)
        elif found in ("coef", "coefficients") and result.shape == "named":
            result = result.but(type="number")
        return owner.then(f".{found}", UNKNOWN if result.shape == "invisible" else result)
    return Py(f"{context.helper('field')}({owner}, {quote(name)})")
