"""ggplot2 as plotnine, which has the same grammar. An aesthetic becomes text: a column's name, or Python."""

import re

from pyreg.language.syntax import EMPTY, Call, Constant, Name, Node, call
from pyreg.porting.runtime.names import identifier
from pyreg.porting.translating.context import (
    RULES,
    Context,
    Mask,
    arguments,
    is_call,
    label,
    literal,
    plain,
    rule,
    texts,
)
from pyreg.porting.translating.formulas import quoted_code
from pyreg.porting.translating.kinds import UNKNOWN, Kind, Py, Unportable, listed, new_frame, quote

_SCALES = "continuous discrete manual brewer gradient gradient2 gradientn grey identity"
_FAMILIES = {
    "geom_": "abline area bar bin2d boxplot col count crossbar density density_2d dotplot errorbar errorbarh freqpoly "
    "histogram hline jitter label line linerange path point pointrange polygon qq qq_line quantile raster rect ribbon "
    "rug segment smooth step text tile violin vline",
    "stat_": "bin density ecdf ellipse function qq qq_line smooth summary",
    "theme_": "bw classic dark gray grey light linedraw minimal void",
    **dict.fromkeys(["scale_x_", "scale_y_"], "continuous discrete log10 sqrt reverse"),
    **{f"scale_{what}_": _SCALES for what in ("color", "colour", "fill")},
    **{f"scale_{what}_": "manual discrete" for what in ("shape", "linetype", "size")},
    "coord_": "cartesian equal fixed flip",
    "element_": "blank line rect text",
    "position_": "dodge fill jitter jitterdodge stack",
    "facet_": "grid wrap",
    "": "ggplot labs xlab ylab ggtitle xlim ylim theme annotate guides guide_legend expand_limits",
}
_RESPELLED = {"colour": "color", "linewidth": "size", "fun": "fun_y", "lty": "linetype", "col": "color", "lwd": "size"}
_RESPELLED |= {"pch": "shape", "cex": "size", "outlier.colour": "outlier_color"}
_SHAPES = (*"so^+xDvX*DPXsXs", *"so^DooosD^v")  # R's numbers, from 0
_LINES = ("None", "solid", "dashed", "dotted", "dashdot", "dashed", "dashdot")
_LINE_NAMES = {"blank": "None", "dotdash": "dashdot", "longdash": "dashed", "twodash": "dashdot"}
_SIDES = {"hjust": ("ha", "left", "center", "right"), "vjust": ("va", "bottom", "center", "top")}
_LOOKS = {"check_overlap", "plot.margin", "legend.key.size", "legend.key.width"}  # plotnine goes by its own


@rule(*(prefix + name for prefix, names in _FAMILIES.items() for name in names.split()))
def _layer(context: Context, node: Call) -> Py:
    function = node.function.replace("colour", "color")
    given, named = list[str](), list[str]()
    if function.endswith("_smooth"):
        node, named = _with_method(context, node)
    for name, arg in zip(node.names, node.args, strict=True):
        if arg == EMPTY or name in _LOOKS:
            continue
        if function.startswith("facet_") and name in (None, "facets"):
            given.append(_facets(context, plain(arg), function))
        elif name is None and function.startswith("scale_"):
            named.append(f"name={_option(context, arg)}")
        elif name is None:
            given.append(_option(context, arg))
        else:
            named.append(_setting(context, function, name, arg))
    if function == "ggplot" and given and is_call(node.args[node.names.index(None)], "aes"):
        named.insert(0, f"mapping={given.pop(0)}")
    if function in ("xlab", "ylab", "ggtitle") and given == ["None"]:
        given = ['""']
    if len({text.partition("=")[0] for text in named}) < len(named):
        raise Unportable("an argument is given twice")
    text = f"{context.imported('plotnine', function)}({', '.join(given + named)})"
    return Py(text, Kind("ggplot", returns=UNKNOWN if function == "ggplot" else None))


def _with_method(context: Context, node: Call) -> tuple[Call, list[str]]:
    """plotnine reads neither R's formulas nor its families, so pyreg fits the curve where one is given."""
    named = {name: arg for name, arg in zip(node.names, node.args, strict=True) if name}
    formula = context.value(named["formula"]).text if "formula" in named else '"y ~ x"'
    is_plain = formula.replace(" ", "") == '"y~x"' and "method.args" not in named
    taken, written = {"formula"}, []
    if not is_plain:
        more = named.get("method.args", call("list"))
        if not isinstance(more, Call) or not all(more.names):
            raise Unportable("method.args is ported only as a list with names")
        options = [*zip(more.names, more.args, strict=True), *[("span", named.get("span"))] * ("span" in named)]
        parts = [context.variable(label(named.get("method", Name("loess")))).text, formula]
        parts += [f"{identifier(str(name))}={context.value(arg)}" for name, arg in options if arg]
        taken, written = {*taken, "method", "method.args"}, [f"method={context.helper('smoother')}({', '.join(parts)})"]
    kept = [(name, arg) for name, arg in zip(node.names, node.args, strict=True) if name not in taken]
    return Call(node.function, tuple(arg for _, arg in kept), tuple(name for name, _ in kept)), written


def _setting(context: Context, function: str, name: str, arg: Node) -> str:
    key, value = identifier(name if function == "stat_function" else _RESPELLED.get(name, name)), literal(arg)
    if function in ("geom_text", "geom_label", "annotate") and key in _SIDES and isinstance(value, int | float):
        return f"{_SIDES[key][0]}={quote(_SIDES[key][1 + (value > 0.25) + (value >= 0.75)])}"
    if function == "facet_grid" and key in ("rows", "cols"):
        return f"{key}={_facets(context, arg, function)}"
    if key == "outlier_shape" and context.value(arg).text == "np.nan":
        return 'outlier_shape=""'
    if function == "labs" and arg == Constant(None):
        return f'{key}=""'
    if function == "guides" and value in ("none", False):
        return f"{key}=False"
    aesthetic = function.split("_")[1] if function.startswith("scale_") and key == "values" else key
    return f"{key}={_option(context, arg, aesthetic)}"


def _option(context: Context, arg: Node, aesthetic: str = "") -> str:
    value = literal(arg)
    if isinstance(arg, Name) and arg.id in ("lm", "glm", "loess", "label_both") and arg.id not in context.variables:
        return quote(arg.id)
    if aesthetic in ("shape", "linetype") and type(value) is int:
        known = _SHAPES if aesthetic == "shape" else _LINES
        return quote(known[value % len(known)])
    if aesthetic == "linetype" and value in _LINE_NAMES:
        return quote(_LINE_NAMES[value])
    if aesthetic.endswith(("color", "fill", "low", "high")) and re.fullmatch(r"[a-z]+\d+", str(value)):
        return f"{context.helper('r_colour')}({quote(value)})"
    if isinstance(arg, Call) and is_call(arg, "expression", "bquote") and len(arg.args) == 1:
        return quote(context.source(arg.args[0]))
    if isinstance(arg, Name) and (written := _FORMATS.get(arg.id.removeprefix("scales::"))) and aesthetic == "labels":
        return f"lambda ticks: [{written} for tick in ticks]"
    if isinstance(arg, Call) and arg.function == "c" and arg.args:
        if all(arg.names):
            entries = zip(arg.names, arg.args, strict=True)
            return (
                f"{{{', '.join(f'{quote(str(name))}: {_option(context, each, aesthetic)}' for name, each in entries)}}}"
            )
        if all(literal(each) is not None for each in arg.args):
            items = ", ".join(_option(context, each, aesthetic) for each in arg.args)
            return f"({items})" if aesthetic.startswith("legend_") else f"[{items}]"
    found = context.value(arg)
    if found.kind.shape == "object" and found.kind.rows is not None:  # ggplot2 plots a fit's rows
        return f"augment({found}).rename(columns={{'.std.resid': '.stdresid'}})"
    return found.text


_FORMATS = {"percent": 'f"{tick:.0%}"', "comma": 'f"{tick:,.0f}"', "dollar": 'f"${tick:,.0f}"'}


@rule("arrow")
def _arrow(context: Context, node: Call) -> Py:
    ends = arguments(node, "ends", "length", "type", "angle")
    kept = [f"{name}={context.value(arg)}" for name, arg in ends.items() if name != "length"]
    return Py(f"{context.imported('plotnine', 'arrow')}({', '.join(['length=0.1', *kept])})")


@rule(*(f"scale_{what}_viridis_{end}" for what in ("color", "colour", "fill") for end in "cd"))
def _viridis(context: Context, node: Call) -> Py:
    what, is_discrete = node.function.split("_")[1].replace("colour", "color"), node.function.endswith("d")
    arguments(node)
    return Py(f"{context.imported('plotnine', f'scale_{what}_cmap' + '_d' * is_discrete)}()", Kind("ggplot"))


@rule("qplot")
def _quick(context: Context, node: Call) -> Py:
    given = arguments(node, "x", "y", rest=True)
    geom = given.pop("geom", Constant("point" if "y" in given else "histogram"))
    start = [given.pop("data")] if "data" in given else []
    titles = {new: given.pop(old) for old, new in {"xlab": "x", "ylab": "y", "main": "title"}.items() if old in given}
    mapped = {name: arg for name, arg in given.items() if name in ("x", "y", "col", "color", "colour", "fill", "shape")}
    if not start or not texts(geom) or given.keys() - mapped.keys() - {"bins", "binwidth"}:
        raise Unportable("qplot is ported only with data=, geom=, titles and the usual aesthetics")
    options = {name: arg for name, arg in given.items() if name not in mapped}
    layers = [Call(f"geom_{name}", (*options.values(),), (*options,)) for name in texts(geom) or ()]
    layers += [Call("labs", (*titles.values(),), (*titles,))] * bool(titles)
    return context.value(call("+", call("ggplot", *start, Call("aes", (*mapped.values(),), (*mapped,))), *layers))


@rule("grid.arrange", "plot_grid", "ggarrange")
def _one_by_one(context: Context, node: Call) -> Py:
    plots = [context.value(arg) for name, arg in zip(node.names, node.args, strict=True) if not name]
    if not plots or any(plot.kind.shape != "ggplot" for plot in plots):
        raise Unportable(f"{node.function} is ported only with ggplot2's plots")
    context.before += [plot.then(".show()").text for plot in plots[:-1]]
    return plots[-1]


def _facets(context: Context, arg: Node, function: str) -> str:
    if isinstance(arg, Call) and arg.function == "vars":
        return listed(map(label, arg.args))
    if not isinstance(arg, Call) or arg.function != "~":
        return context.value(arg).text
    text = quoted_code(context, arg, new_frame()).text
    return re.sub(r'^"\.? ?~ ?', '"' if function == "facet_wrap" else '". ~ ', text)


@rule("aes")
def _aesthetics(context: Context, node: Call) -> Py:
    written = []
    free = [name for name in "xy" if name not in node.names]
    for name, arg in zip(node.names, node.args, strict=True):
        if name is None and not free:
            raise Unportable("aes takes only x and y without names")
        key = identifier(_RESPELLED.get(name, name) if name else free.pop(0))
        written.append(f"{key}={_mapped(context, plain(arg))}")
    return Py(f"{context.imported('plotnine', 'aes')}({', '.join(written)})")


def _mapped(context: Context, arg: Node) -> str:
    if isinstance(arg, Name) and (computed := re.fullmatch(r"\.\.(\w+)\.\.", arg.id)):
        arg = Call("after_stat", (Name(computed[1]),), (None,))
    if isinstance(arg, Call) and arg.function in ("after_stat", "stat") and len(arg.args) == 1:
        return f"{context.imported('plotnine', 'after_stat')}({quote(label(arg.args[0]))})"
    if isinstance(arg, Name):
        # plotnine evaluates what is no column's name, so a name must not be able to pass for code.
        if not re.fullmatch(r"[\w. ]+", arg.id):
            raise Unportable(f"plotnine would take the name {arg.id} for code")
        return quote(arg.id)
    with context.setting(mask=Mask(Py("", new_frame()), bare=True)):
        value = RULES[""](context, arg) if is_call(arg, "factor") else context.value(arg)  # type: ignore[arg-type]
    return value.text if isinstance(literal(arg), int | float) else quote(value.text)
