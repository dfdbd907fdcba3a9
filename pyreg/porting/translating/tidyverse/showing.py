"""How the tidyverse prints: `glimpse`, a tibble's options, and kableExtra's styles."""

from pyreg.language.syntax import Call
from pyreg.porting.translating.calls import call_of
from pyreg.porting.translating.context import Context, arguments, rule
from pyreg.porting.translating.housekeeping import TIBBLE_OPTIONS
from pyreg.porting.translating.kinds import INVISIBLE, Py, Unportable

_STYLES = ("kable_styling", "kable_classic", "kable_classic_2", "kable_minimal", "kable_paper", "kable_material")
_STYLES += ("row_spec", "column_spec", "scroll_box", "add_header_above", "pack_rows", "footnote", "collapse_rows")  # type: ignore[assignment]


@rule("glimpse", "print tibble")
def _shown(context: Context, node: Call) -> Py:
    given = arguments(node, "x", *(("width",) if node.function == "glimpse" else ("n", "width")))
    options = "".join(f", {name}={context.value(arg)}" for name, arg in given.items() if name != "x")
    return Py(f"{context.helper(node.function.replace(' ', '_'))}({context.value(given['x'])}{options})", INVISIBLE)


def without_tibble_options(context: Context, node: Call, rest: Call) -> Py:
    """`options` with the `rest`, after a line for those of `node` that tell how tibbles print."""
    pairs = zip(node.names, node.args, strict=True)
    given = [f"{TIBBLE_OPTIONS[name]}={context.value(arg)}" for name, arg in pairs if name in TIBBLE_OPTIONS]
    if given:
        line = f"{context.helper('tibble_options')}({', '.join(given)})"
        if not rest.args:
            return Py(line, INVISIBLE)
        context.before.append(line)
    return call_of(context, rest)


@rule("kbl")
def _kbl(context: Context, node: Call) -> Py:
    return context.value(Call("kable", node.args, node.names))


@rule(*_STYLES)
def _styled(context: Context, node: Call) -> Py:
    if not node.args:
        raise Unportable(f"{node.function} has no table")
    table = context.value(node.args[0])
    context.before.append(f"# The table is shown without kableExtra's {node.function}()")
    return table
