"""Statements that set R up: packages, data sets and options."""

from pyreg.language.syntax import Call, Name, Node
from pyreg.porting.runtime.names import identifier
from pyreg.porting.translating.catalogue import BROUGHT, catalogue, home_of
from pyreg.porting.translating.context import Context, is_call, label, plain
from pyreg.porting.translating.exports import exported
from pyreg.porting.translating.kinds import Unportable

_NEEDLESS = {
    *("install.packages", "update.packages", "install_github", "View", "fix", "edit", "help", "?", "help.search"),
    *("example", "vignette", "sessionInfo", "setwd", "getwd", "rm", "gc", "ls", "include_graphics", "x11", "X11"),
    *("windows", "quartz", "q", "quit", "citation", "conflict_prefer", "Sys.setlocale", "theme_set", "flush.console"),
    *("objects", "search", "trellis.device", "trellis.par.set", "theme_update", "Sys.sleep", "identify", "locator"),
    "conflicts_prefer",
}
TIBBLE_OPTIONS = {
    f"{package}.{name}": name
    for package in ("tibble", "pillar", "dplyr")
    for name in ("print_min", "print_max", "sigfig", "width")
}
_QUIETLY = ("suppressMessages", "suppressWarnings", "suppressPackageStartupMessages", "invisible")


def unwrapped(node: Node) -> Node:
    while isinstance(node, Call) and node.function in _QUIETLY and len(node.args) == 1:
        node = plain(node.args[0])
    return node


def is_needless(node: Node) -> bool:
    if isinstance(node, Call) and node.function == "()" and node.args and is_call(node.args[0], "$"):
        owner = node.args[0].args[0]  # type: ignore[union-attr]
        return isinstance(owner, Name) and owner.id.rpartition(":")[2] in ("opts_chunk", "opts_knit", "knit_hooks")
    if isinstance(node, Call) and node.function == "if":  # as in if (!require(x)) install.packages("x")
        return len(node.args) == 2 and is_needless(plain(node.args[1]))
    if isinstance(node, Call) and node.function == "detach" and node.args:
        return is_call(node.args[0], ":") or "package:" in str(getattr(node.args[0], "value", ""))
    if isinstance(node, Call) and node.function == "options" and all(node.names) and node.args:
        return not known_options(node).args and not TIBBLE_OPTIONS.keys() & {*node.names}
    if isinstance(node, Call) and node.function == "<-" and node.args:
        return node.args[1:] == (Name(f"dplyr::{getattr(node.args[0], 'id', '')}"),)  # as in select <- dplyr::select
    return is_call(node, *_NEEDLESS)


def known_options(node: Call) -> Call:
    """Without those, such as the prompt, that pyreg does not have."""
    known = exported()["options"]()
    kept = [
        (n, arg)
        for n, arg in zip(node.names, node.args, strict=True)
        if not n or identifier(n) in known or n in ("na.action", "OutDec")
    ]
    return Call(node.function, tuple(arg for _, arg in kept), tuple(name for name, _ in kept))


def load_packages(context: Context, node: Call) -> None:
    for name, arg in zip(node.names, node.args, strict=True):
        if name in (None, "package"):
            package = label(arg)
            context.packages += [each for each in [*BROUGHT.get(package, ()), package] if each not in context.packages]


def load_data(context: Context, node: Call) -> list[str]:
    given = dict(zip(node.names, node.args, strict=True))
    names = [label(arg) for name, arg in zip(node.names, node.args, strict=True) if not name]
    if not names or given.keys() - {None, "package"}:
        raise Unportable("data() is ported only with the names of data sets")
    lines = []
    for name in names:
        home = label(given["package"]) if "package" in given else home_of(name, context.packages)
        if home in BROUGHT and name not in catalogue().get(home, ()):
            home = home_of(name, BROUGHT[home]) or home
        strangers = [package for package in reversed(context.packages) if package not in catalogue()]
        homes = [home] if home else strangers or [home_of(name, list(catalogue())) or "datasets"]
        lines.append(context.load(name, *homes))
    return lines
