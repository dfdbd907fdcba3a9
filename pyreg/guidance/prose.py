"""Reports that are sentences rather than R's tables, and how numbers and lists read in a sentence."""

import html
import textwrap
from collections.abc import Iterable, Sequence
from math import floor, isfinite, log10
from typing import NamedTuple

from pyreg.report.base import Report
from pyreg.report.layout import visible
from pyreg.report.markup import Part

_WIDTH = 80
# Text keeps the page's own colour, and tints are translucent, so both suit a light theme and a dark one.
_STYLE = (
    "<style>"
    ".pyreg-prose{max-width:52em;line-height:1.45;overflow-wrap:anywhere}"
    ".pyreg-prose p,.pyreg-prose dl{margin:.6em 0}"
    ".pyreg-prose code{padding:0;background:none;color:inherit;white-space:pre-wrap}"
    ".pyreg-prose dl>div{margin:.35em 0;padding:.25em .7em;border-left:3px solid #8886}"
    ".pyreg-prose dl>.problem{border-color:#d55e00;background:#d55e0020}"
    ".pyreg-prose dl>.note{border-color:#e69f00}"
    ".pyreg-prose dl>.ok{border-color:#009e73}"
    ".pyreg-prose dt,.pyreg-prose dd{float:none;width:auto;margin:0;padding:0}"
    ".pyreg-prose dt{font-weight:bold}"
    "</style>"
)


class Paragraph(NamedTuple):
    """A paragraph. It may have a `title` above it, a line of `code` below it, and a `tone` that tints it in HTML."""

    text: str
    title: str = ""
    code: str = ""
    tone: str = ""


class ProseReport(Report):
    """A report made of paragraphs, which wrap to the terminal or the page."""

    def entries(self) -> list[Paragraph]:
        raise NotImplementedError

    def lines(self) -> list[str]:
        lines: list[str] = []
        for text, title, code, _ in self.entries():
            indent = "  " * bool(title)
            lines += [visible(title)] if 0 < len(title) <= _WIDTH else _wrap(visible(title), "")
            lines += _wrap(visible(text), indent)
            lines += [f"  {line}" for line in code.split("\n") if line] + [""]
        return lines[:-1]

    def parts(self) -> Sequence[Part]:
        return [as_text(self.entries())]

    def to_html(self) -> str:
        opening = '<div class="pyreg-prose tex2jax_ignore mathjax_ignore">'
        body = "\n".join(map(_html, self.entries())).replace("</dl>\n<dl>", "\n")
        return "\n".join([opening, _STYLE, body, "</div>"])


def as_text(entries: Iterable[Paragraph]) -> str:
    """Paragraphs with no wrapping, for formats that wrap them themselves."""
    return "\n\n".join(map(_unwrapped, entries))


def _wrap(text: str, indent: str) -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _unwrapped(entry: Paragraph) -> str:
    pieces = (entry.title, entry.text, " ".join(line.strip() for line in entry.code.split("\n")))
    return "\n".join(visible(piece) for piece in pieces if piece)


def _html(entry: Paragraph) -> str:
    text, title, code, tone = map(html.escape, entry)
    body = "<br>".join(filter(None, [text, code and f"<code>{code}</code>"]))
    return f'<dl><div class="{tone}"><dt>{title}</dt><dd>{body}</dd></div></dl>' if title else f"<p>{body}</p>"


def number(x: float, digits: int = 3) -> str:
    """`x` to about `digits` digits, with its whole part in full and its thousands marked."""
    if not isfinite(x) or not 1e-5 <= abs(x) < 1e12:
        return f"{x + 0:.{digits}g}"
    text = f"{x:,.{max(digits - 1 - floor(log10(abs(x))), 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float, digits: int = 2) -> str:
    """A share as a percentage, which rounding never turns into 100%."""
    while number(100 * share, digits) == "100" and abs(share - 1) > 1e-6:
        digits += 1
    return f"{number(100 * share, digits)}%"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {number(p, 2)}" if p < 0.1 else "within chance"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Iterable[object], most: int = 6) -> str:
    """`a, b and c`; past `most` items, the rest are counted."""
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)
