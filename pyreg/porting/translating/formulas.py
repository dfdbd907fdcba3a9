"""R code that stays R code, in quotes: formulas, and `subset=` and its like."""

import re

from pyreg.base.errors import PyregError
from pyreg.language.deparse import deparse
from pyreg.language.parse import parse
from pyreg.language.syntax import Call, Name, Node, walk
from pyreg.porting.runtime.names import identifier
from pyreg.porting.translating.context import Context, rule
from pyreg.porting.translating.kinds import Kind, Py, Unportable, quote

_SPACE = re.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`)|(?:\s|#[^\n]*+)++""")


def quoted_code(context: Context, node: Node, data: Kind | None = None) -> Py:
    """As written, on one line. `data` is the frame in which its names are first looked for."""
    start, end = context.script.span(node) or (0, 0)
    text = context.script.text[start:end]
    owners = {part.args[0] for part in walk(node) if isinstance(part, Call) and part.function in ("$", "[", "[[")}
    names = [part for part in walk(node) if isinstance(part, Name) and part.id]
    for name in sorted(names, key=lambda name: context.script.span(name) or (0, 0), reverse=True):
        if data is None or name in owners:
            context.unmasked(name.id)  # loads a data set
        may_be_column = data is not None and (name.id in data.columns or not data.all_columns)
        span = context.script.span(name)
        if name.id not in context.variables or may_be_column or not span or not text:
            continue
        # pyreg itself finds `x_1` for `x.1`, which keeps R's labels.
        if (new := context.survey.name(name.id)) != identifier(name.id) or "." not in name.id:
            text = text[: span[0] - start] + (new if new[0] != "_" else f"`{new}`") + text[span[1] - start :]
    text = _SPACE.sub(lambda found: found[1] or " ", text)
    try:
        parse(text := text or deparse(node))
    except (PyregError, IndexError):
        raise Unportable("pyreg does not read this formula or condition") from None
    return Py(quote(text), Kind("formula"))


@rule("~")
def _formula(context: Context, node: Call) -> Py:
    return quoted_code(context, node)
