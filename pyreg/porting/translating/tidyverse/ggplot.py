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
)
from pyreg.porting.translating.formulas import quoted_code
from pyreg.porting.translating.kinds import UNKNOWN, Kind, Py, Unportable, listed, new_frame, quote
from pyreg.porting.translating.tidyverse.lambdas import as_function

_SCALES = "continuous discrete manual brewer distiller gradient gradient2 gradientn grey hue identity"
_FAMILIES = {
    "geom_": "abline area bar bin2d boxplot col count crossbar density density_2d dotplot errorbar errorbarh freqpoly "
    "histogram hline jitter label line linerange path point pointrange polygon qq qq_line quantile raster rect ribbon "
    "rug segment smooth step text tile violin vline",
    "stat_": "bin density ecdf ellipse function qq qq_line smooth summary",
    "theme_": "bw classic dark gray grey light linedraw minimal void",
    **dict.fromkeys(["scale_x_", "scale_y_"], "continuous discrete log10 sqrt reverse date"),
    **{f"scale_{what}_": _SCALES for what in ("color", "colour", "fill")},
    **{f"scale_{what}_": "manual discrete identity" for what in ("shape", "linetype", "size", "alpha")},
    "scale_": "size size_area size_continuous alpha alpha_continuous",
    "coord_": "cartesian equal fixed flip",
    "element_": "blank line rect text",
    "position_": "dodge fill jitter jitterdodge nudge stack",
    "facet_": "grid wrap",
    "": "ggplot labs xlab ylab ggtitle xlim ylim theme annotate guides guide_legend guide_colorbar expand_limits lims",
}
_RESPELLED = {"colour": "color", "linewidth": "size", "fun": "fun_y", "lty": "linetype", "col": "color", "lwd": "size"}
_RESPELLED |= {"pch": "shape", "cex": "size", "outlier.colour": "outlier_color", "transform": "trans", "fun.y": "fun_y"}
_RESPELLED |= {"fun.min": "fun_ymin", "fun.max": "fun_ymax", "fontface": "fontweight", "face": "weight"}
_SHAPES = (*"so^+xDvX*DPXsXs", *"so^DooosD^v")  # R's numbers, from 0
_LINES = ("None", "solid", "dashed", "dotted", "dashdot", "dashed", "dashdot")
_LINE_NAMES = {"blank": "None", "dotdash": "dashdot", "longdash": "dashed", "twodash": "dashdot"}
_SIDES = {"hjust": ("ha", "left", "center", "right"), "vjust": ("va", "bottom", "center", "top")}
# plotnine goes by its own.
_LOOKS = {"check_overlap", "n.breaks", "max.overlaps", "override.aes", "parse", "plot.title.position", "segment.color"}
_MEASURES = ("unit", "margin", "rel", "expansion", "pretty_breaks", "breaks_pretty")
_STAND_INS = {"geom_function": "stat_function", "geom_hex": "geom_bin2d", "geom_bin_2d": "geom_bin2d"}
_STAND_INS |= {"geom_text_repel": "geom_text", "geom_label_repel": "geom_label", "geom_density2d": "geom_density_2d"}
_STAND_INS |= {"guide_colourbar": "guide_colorbar", "theme_cowplot": "theme_classic", "theme_pubr": "theme_classic"}


@rule(*_STAND_INS, *(prefix + name for prefix, names in _FAMILIES.items() for name in names.split()))
def _layer(context: Context, node: Call) -> Py:
    function = _STAND_INS.get(node.function, node.function.replace("colour", "color"))
    given, named = list[str](), list[str]()
    if function.endswith("_smooth"):
        node, named = _with_method(context, node)
    for name, arg in zip(node.names, node.args, strict=True):
        if arg == EMPTY or name in _LOOKS or (name and is_call(arg, *_MEASURES)):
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
    method = label(named.get("method", Name("loess"))).rpartition("::")[2]
    formula = '"y ~ s(x)"' if method == "gam" and "formula" not in named else formula
    is_plain = formula.replace(" ", "") == '"y~x"' and "method.args" not in named and method != "rlm"
    taken, written = {"formula"}, []
    if not is_plain:
        more = named.get("method.args", call("list"))
        if not isinstance(more, Call) or not all(more.names):
            raise Unportable("method.args is ported only as a list with names")
        options = [*zip(more.names, more.args, strict=True), *[("span", named.get("span"))] * ("span" in named)]
        parts = [context.variable(method).text, formula]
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
    if key in ("weight", "fontweight") and "italic" in str(value):
        return 'fontstyle="italic"' if key == "fontweight" else 'style="italic"'
    if key == "fun_data" and isinstance(arg, Name):
        return f"{key}={quote(arg.id)}"
    if function == "stat_function" and key == "fun":
        return f"fun={as_function(context, arg)}"
    if key == "data" and _is_chain(arg):
        return f"data={as_function(context, call('~', arg))}"
    if key == "labels" and (labeller := _labeller(context, arg)):
        return f"labels={labeller}"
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


def _is_chain(arg: Node) -> bool:
    """Whether it is a function of the plot's data, as `. %>% filter(x > 0)` is."""
    while isinstance(arg, Call) and arg.function == "%>%" and arg.args:
        arg = arg.args[0]
    return arg == Name(".")


def _labeller(context: Context, arg: Node) -> str | None:
    """One of scales' formats, as mizani, which comes with plotnine, has it."""
    given = arg if isinstance(arg, Call) else call(getattr(arg, "id", ""))
    style = re.sub(r"^(scales::)?(label_)?|_format$", "", given.function)
    if style not in ("percent", "comma", "dollar", "number") or (arg is not given and style in context.variables):
        return None
    options = arguments(given, "accuracy", "scale", "prefix", "suffix", "big.mark")
    written = ", ".join(f"{identifier(name)}={context.value(each)}" for name, each in options.items())
    return f"{context.imported('mizani.labels', f'label_{style}')}({written})"


@rule("arrow")
def _arrow(context: Context, node: Call) -> Py:
    ends = arguments(node, "ends", "length", "type", "angle")
    kept = [f"{name}={context.value(arg)}" for name, arg in ends.items() if name != "length"]
    return Py(f"{context.imported('plotnine', 'arrow')}({', '.join(['length=0.1', *kept])})")


@rule(*(f"scale_{what}_viridis_{end}" for what in ("color", "colour", "fill") for end in "cd"))
def _viridis(context: Context, node: Call) -> Py:
    what, ending = node.function.split("_")[1].replace("colour", "color"), "_d" if node.function.endswith("d") else ""
    given = arguments(node, "name", "labels", "option", "direction", "begin", "end", "alpha")
    option = str(literal(given.get("option")) or "D")
    palette = {"A": "magma", "B": "inferno", "C": "plasma", "D": "viridis", "E": "cividis"}.get(option, option)
    written = [quote(palette + ("_r" if literal(given.get("direction")) == -1 else ""))]
    written += [f"{name}={_option(context, given[name])}" for name in ("name", "labels") if name in given]
    return Py(f"{context.imported('plotnine', f'scale_{what}_cmap{ending}')}({', '.join(written)})", Kind("ggplot"))


def _facets(context: Context, arg: Node, function: str) -> str:
    if isinstance(arg, Call) and arg.function == "vars":
        return listed(map(label, arg.args))
    if not isinstance(arg, Call) or arg.function != "~":
        return context.value(arg).text
    text = quoted_code(context, arg, new_frame()).text
    return re.sub(r'^"\.? ?~ ?', '"' if function == "facet_wrap" else '". ~ ', text)


@rule("aes", "aes_string")
def _aesthetics(context: Context, node: Call) -> Py:
    written = []
    free = [name for name in "xy" if name not in node.names]
    for name, arg in zip(node.names, node.args, strict=True):
        if name is None and not free:
            raise Unportable("aes takes only x and y without names")
        key = identifier(_RESPELLED.get(name, name) if name else free.pop(0))
        is_text = node.function == "aes_string"
        written.append(f"{key}={context.value(arg) if is_text else _mapped(context, plain(arg))}")
    return Py(f"{context.imported('plotnine', 'aes')}({', '.join(written)})")


def _mapped(context: Context, arg: Node) -> str:
    if isinstance(arg, Name) and (computed := re.fullmatch(r"\.\.(\w+)\.\.", arg.id)):
        arg = Call("after_stat", (Name(computed[1]),), (None,))
    if isinstance(arg, Call) and arg.function in ("after_stat", "stat") and len(arg.args) == 1:
        return f"{context.imported('plotnine', 'after_stat')}({_mapped(context, arg.args[0])})"
    if isinstance(arg, Call) and arg.function == "[[" and arg.args[:1] == (Name(".data"),):
        return context.value(arg.args[-1]).text
    if isinstance(arg, Name):
        # plotnine evaluates what is no column's name, so a name must not be able to pass for code.
        if not re.fullmatch(r"[\w. ]+", arg.id):
            raise Unportable(f"plotnine would take the name {arg.id} for code")
        return quote(arg.id)
    with context.setting(mask=Mask(Py("", new_frame()), bare=True)):
        value = RULES[""](context, arg) if is_call(arg, "factor") else context.value(arg)  # type: ignore[arg-type]
    return value.text if isinstance(literal(arg), int | float) else quote(value.text)
