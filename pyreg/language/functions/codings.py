"""`C()` and the `contr.*` functions inside a formula."""

from dataclasses import replace

from pyreg.base.errors import FormulaError
from pyreg.language import contrasts
from pyreg.language.builtin import Site, builtin
from pyreg.language.deparse import deparse
from pyreg.language.functions.factors import level_number, to_factor
from pyreg.language.syntax import Call, Constant, Name, Node
from pyreg.report.settings import SETTINGS
from pyreg.values.convert import length
from pyreg.values.kinds import Matrix, Text, Value


def quote_coding(node: Call) -> list[Node]:
    """The arguments of `C()`, where a bare `sum` or `contr.sum` is the name of a coding and not a variable."""
    if any(isinstance(arg, Call) and arg.function == "Treatment" for arg in node.args):
        raise FormulaError(f"in {deparse(node)}: to choose the baseline, write C(x, base = 'b') or relevel(x, 'b')")
    return [
        Constant(arg.id) if place and isinstance(arg, Name) and contrasts.coding_name(arg.id) else arg
        for place, arg in enumerate(node.args)
    ]


@builtin("C")
def _with_contrasts(
    site: Site, object: Value, contr: Value | None = None, how_many: Value | None = None, *, base: Value | None = None
) -> Value:
    factor = to_factor(site, object)
    if site.env.frozen:
        return factor  # the design keeps the coding of the fit
    n = len(factor.levels)
    if contr is None or isinstance(contr, Text):
        given = site.string(contr, "contr", SETTINGS.contrasts[bool(factor.ordered)])
        name = contrasts.checked_name(given)
        if base is None and how_many is None:
            return replace(factor, contrasts=name)
        first = None if base is None else level_number(site, factor, base, "base") + 1
        matrix = contrasts.named_coding(name, factor.levels, first)
    elif base is not None:
        site.fail("base goes with treatment contrasts, not with a matrix")
    else:
        matrix = contr if isinstance(contr, Matrix) else Matrix(site.numbers(contr)[:, None])
    return replace(factor, contrasts=contrasts.resized(matrix, n, site.count(how_many, "how.many", n - 1, least=1)))


@builtin(*contrasts.CODINGS)
def _coding(site: Site, n: Value, base: Value | None = None) -> Value:
    counted = length(n) == 1 and not isinstance(n, Text)
    levels = contrasts.level_names(site.count(n, "n") if counted else site.strings(n, "n"))
    return contrasts.named_coding(site.name, levels, None if base is None else site.count(base, "base"))
