"""Numbers as text, in the ways of C and of R's tables."""

import re
from typing import Any

import numpy as np

from pyreg.base.arguments import match_option
from pyreg.base.errors import ArgumentError
from pyreg.porting.runtime.cells import Elements, cells_of
from pyreg.report.numbers import format_number, format_pvalues, special_text
from pyreg.report.settings import SETTINGS

__all__ = ["formatC", "format_pval", "prettyNum"]


def _as_texts(cells: Elements, texts: list[str]) -> Any:
    return cells.but(data=np.array(texts, dtype=object), type="character", levels=None).value()


def _marked(text: str, mark: str) -> str:
    return re.sub(r"\d+", lambda whole: f"{int(whole[0]):,}".replace(",", mark), text, count=1) if mark else text


def formatC(
    x: Any, width: int = 0, digits: int | None = None, format: str | None = None, flag: str = "", *, big_mark: str = ""
) -> Any:
    cells = cells_of(x)
    if not set(flag) <= set("0-+ #"):
        raise ArgumentError(f"flag={flag!r} should be made of 0, -, +, # and space")
    if cells.type == "character":
        return _as_texts(cells, [f"%{flag}{int(width)}s" % text for text in cells.data])
    is_whole = cells.type == "integer" and digits is None
    kind = match_option("format", format or ("d" if is_whole else "g"), ("d", "f", "e", "E", "g", "G"))
    precision = "" if digits is None or kind == "d" else f".{int(digits)}"

    def text(number: float) -> str:
        if not np.isfinite(number):
            return special_text(number, "NA")
        pattern = f"%{flag}{'' if big_mark else int(width) or ''}{precision}{kind}"
        return _marked(pattern % (round(number) if kind == "d" else number), big_mark)

    return _as_texts(cells, [f"%{'-' if '-' in flag else ''}{int(width)}s" % text(each) for each in cells.data])


def prettyNum(x: Any, big_mark: str = "") -> Any:
    cells = cells_of(x)
    return _as_texts(cells, [_marked(format_number(number).strip(), big_mark) for number in cells.data])


def format_pval(pv: Any, digits: int | None = None, eps: float = 2.0**-52) -> Any:
    cells, digits = cells_of(pv), max(1, SETTINGS.digits - 2) if digits is None else int(digits)
    return _as_texts(cells.but(names=None), format_pvalues(cells.data.tolist(), digits, eps))
