"""ggplot2 as plotnine, which has the same grammar. An aesthetic becomes text: a column's name, or Python."""

import re

from pyreg.language.syntax import EMPTY, Call, Name, Node
from pyreg.porting.translating.context import RULES, Context, Mask, is_call, label, literal, plain, rule
from pyreg.porting.translating.exports import identifier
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


@rule(*(prefix + name for prefix, names in _FAMILIES.items() for name in names.split()))
def _layer(context: Context, node: Call) -> Py:
    function = node.function.replace("colour", "color")
    given, named = [], []
    for name, arg in zip(node.names, node.args, strict=True):
        if arg == EMPTY:
            continue
        if function.startswith("facet_") and name in (None, "facets"):
            given.append(_facets(context, plain(arg), function))
        elif name is None and function.startswith("scale_"):
            named.append(f"name={_option(context, arg)}")
        elif name is None:
            given.append(_option(context, arg))
        else:
            key = identifier(name if function == "stat_function" else _RESPELLED.get(name, name))
            named.append(f"{key}={_option(context, arg)}")
    if function == "ggplot" and given and is_call(node.args[node.names.index(None)], "aes"):
        named.insert(0, f"mapping={given.pop(0)}")
    if len({text.partition("=")[0] for text in named}) < len(named):
        raise Unportable("an argument is given twice")
    text = f"{context.imported('plotnine', function)}({', '.join(given + named)})"
    return Py(text, Kind("ggplot", returns=UNKNOWN if function == "ggplot" else None))


def _option(context: Context, arg: Node) -> str:
    if isinstance(arg, Name) and arg.id in ("lm", "glm", "loess"):
        return quote(arg.id)
    if isinstance(arg, Call) and arg.function == "c" and arg.args:
        if all(arg.names):
            return context.value(Call("list", arg.args, arg.names)).text
        if all(literal(each) is not None for each in arg.args):
            return context.value(Call("list", arg.args, (None,) * len(arg.args))).text
    return context.value(arg).text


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
