"""Whole plots: those that lie on their side, those that are laid out together, and those of ggplot2's extensions."""

from pyreg.language.syntax import Call, Constant, Name, Node, call, walk
from pyreg.porting.translating import operators  # noqa: F401  (its rules come first)
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import RULES, Context, arguments, is_call, label, plain, rule, texts
from pyreg.porting.translating.kinds import INVISIBLE, Kind, Py, Unportable, new_frame

_OF_OPERATORS = {sign: RULES[sign] for sign in "+/|"}
_BARS = ("geom_bar", "geom_histogram", "geom_density")
_BY_CATEGORY = ("geom_col", "geom_bar", "geom_boxplot", "geom_violin")
_RANGES = ("geom_pointrange", "geom_linerange", "geom_errorbar", "geom_crossbar")
_PAIRS = [(f"x{end}", f"y{end}") for end in ("", "min", "max", "end", "intercept", "lab", "lim")]
_PAIRS += [("geom_vline", "geom_hline"), ("hjust", "vjust"), ("nudge_x", "nudge_y")]
_PAIRS += [(f"scale_x_{how}", f"scale_y_{how}") for how in ("continuous", "discrete", "log10", "sqrt", "reverse")]
_OPPOSITE = {a: b for pair in _PAIRS for a, b in (pair, pair[::-1]) if "just" not in a}


@rule(*_OF_OPERATORS)
def _combined(context: Context, node: Call) -> Py:
    if len(plots := _laid_out(context, node) or ()) > 1:
        return _one_by_one(context, call("grid.arrange", *plots))
    if node.function == "+" and len(node.args) > 1 and _lies_sideways(context, node):
        parts = [_turned(arg) for arg in node.args if not is_call(arg, "coord_flip")]
        node = call("+", *parts, *([call("coord_flip")] if len(parts) == len(node.args) else []))
    return _OF_OPERATORS[node.function](context, node)


def _laid_out(context: Context, node: Node) -> list[Node] | None:
    """The plots of one of patchwork's layouts."""
    node = plain(node)
    if isinstance(node, Name):
        kind = context.variables.get(node.id)
        return [node] if kind and kind.shape == "ggplot" and kind.returns else None
    if not isinstance(node, Call) or node.function not in _OF_OPERATORS:
        return [] if is_call(node, "plot_layout", "plot_annotation") else None
    plots = list[Node]()
    for arg in node.args:
        if (found := _laid_out(context, arg)) is None:
            return None
        plots += found
    return plots


def _with_names(node: Call) -> Call:
    """An `aes`, with x and y named."""
    free = [name for name in "xy" if name not in node.names]
    return Call(node.function, node.args, tuple(name or (free.pop(0) if free else None) for name in node.names))


def _mapping(node: Node) -> dict[str | None, Node]:
    found = [_with_names(part) for part in walk(node) if isinstance(part, Call) and part.function == "aes"]
    return {name: arg for each in found for name, arg in zip(each.names, each.args, strict=True)}


def _lies_sideways(context: Context, node: Call) -> bool:
    """ggplot2 sees this from the aesthetics. plotnine draws only upright, and needs `coord_flip`."""
    start, *layers = node.args
    piped = start.args[-1] if isinstance(start, Call) and start.function in ("%>%", "|>") and start.args else start
    if not is_call(piped, "ggplot") or any(
        is_call(each, "geom_smooth", "geom_abline", "geom_errorbarh") for each in layers
    ):
        return False
    for layer in layers:
        mapped = _mapping(piped) | _mapping(layer)
        if is_call(layer, *_RANGES) and "xmin" in mapped and "ymin" not in mapped:
            return True
        if is_call(layer, *_BARS) and "y" in mapped and "x" not in mapped:
            return True
        if is_call(layer, "geom_boxplot") and "x" in mapped and "y" not in mapped:
            return True
        if is_call(layer, *_BY_CATEGORY) and {"x", "y"} <= mapped.keys() and start.args:  # type: ignore[union-attr]
            source = start.args[0]  # type: ignore[union-attr]
            frame = new_frame() if is_call(source, "aes") else context.value(source).kind
            if _is_category(mapped["y"], frame) and not _is_category(mapped["x"], frame):
                return True
    return False


def _is_category(node: Node, frame: Kind) -> bool:
    if isinstance(node, Call):
        return is_call(node, "factor", "as.factor", "reorder", "as_factor") or node.function.startswith(("fct_", "cut"))
    return isinstance(node, Name) and (frame.column(node.id).type in ("text", "factor") or node.id == "term")


def _turned(node: Node) -> Node:
    """With x for y and y for x."""
    if not isinstance(node, Call):
        return node
    if node.function in ("%>%", "|>"):
        return Call(node.function, (*node.args[:-1], _turned(node.args[-1])), node.names)
    node = _with_names(node) if node.function == "aes" else node
    names = tuple(name and _OPPOSITE.get(name, name) for name in node.names)
    if node.function == "geom_jitter":
        names = tuple(name and {"width": "height", "height": "width"}.get(name, name) for name in names)
    args = tuple(_turned(arg) if is_call(arg, "aes") else arg for arg in node.args)
    return Call(_OPPOSITE.get(node.function, node.function), args, names)


@rule("grid.arrange", "plot_grid", "ggarrange", "wrap_plots")
def _one_by_one(context: Context, node: Call) -> Py:
    plots = [context.value(arg) for name, arg in zip(node.names, node.args, strict=True) if not name]
    if not plots or any(plot.kind.shape != "ggplot" for plot in plots):
        raise Unportable(f"{node.function} is ported only with ggplot2's plots")
    context.before += [plot.then(".show()").text for plot in plots[:-1]]
    return plots[-1]


@rule("qplot")
def _quick(context: Context, node: Call) -> Py:
    given = arguments(node, "x", "y", rest=True)
    geom = given.pop("geom", Constant("point" if "y" in given else "histogram"))
    titles = {new: given.pop(old) for old, new in {"xlab": "x", "ylab": "y", "main": "title"}.items() if old in given}
    mapped = {name: arg for name, arg in given.items() if name in ("x", "y", "col", "color", "colour", "fill", "shape")}
    options = {name: arg for name, arg in given.items() if name not in (*mapped, "data")}
    if not texts(geom) or options.keys() - {"bins", "binwidth"}:
        raise Unportable("qplot is ported only with data=, geom=, titles and the usual aesthetics")
    if "data" not in given:
        given["data"] = Call("tibble", (*mapped.values(),), (*mapped,))
        titles = {name: Constant(context.source(arg)) for name, arg in mapped.items()} | titles
        mapped = {name: Name(name) for name in mapped}
    layers = [Call(f"geom_{name}", (*options.values(),), (*options,)) for name in texts(geom) or ()]
    layers += [Call("labs", (*titles.values(),), (*titles,))] if titles else []
    return context.value(
        call("+", call("ggplot", given["data"], Call("aes", (*mapped.values(),), (*mapped,))), *layers)
    )


@rule("ggpairs", "ggscatmat")
def _pairs(context: Context, node: Call) -> Py:
    given = arguments(node, "data", "mapping", "columns", "title", "progress", "upper", "lower", "diag", "axisLabels")
    frame = given["data"]
    options = {"main": given["title"]} if "title" in given else {}
    if colours := [
        arg for name, arg in _mapping(given.get("mapping", frame)).items() if name in ("col", "color", "colour")
    ]:
        options["by"] = call("$", frame, Name(label(colours[0])))
    frame = call("[", frame, given["columns"]) if "columns" in given else frame
    return call_of(context, Call("pairs_panels", (frame, *options.values()), (None, *options)))


@rule("geom_ref_line")
def _reference_line(context: Context, node: Call) -> Py:
    given = arguments(node, "h", "v", "size", "colour")
    geom, name, place = (
        ("geom_hline", "yintercept", given["h"]) if "h" in given else ("geom_vline", "xintercept", given["v"])
    )
    looks = (given.get("size", Constant(2.0)), given.get("colour", Constant("white")))
    return context.value(Call(geom, (place, *looks), (name, "size", "colour")))


@rule("ggsave")
def _saved(context: Context, node: Call) -> Py:
    given = arguments(node, "filename", "plot", "width", "height", "units", "dpi")
    plot, path = context.value(given["plot"]), context.value(given["filename"])
    options = "".join(
        f", {name}={context.value(arg)}" for name, arg in given.items() if name not in ("filename", "plot")
    )
    return plot.then(f".save({path}{options}, verbose=False)", INVISIBLE)
