"""What rdata's parser lacks for ordinary workspaces. It extends private classes, so rdata's version is pinned."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RData, RObject, RObjectType
from rdata.parser._ascii import ParserASCII
from rdata.parser._binary import ParserBinary
from rdata.parser._parser import BYTECODE_SPECIAL_SET, Parser, parse_r_object_info
from rdata.parser._xdr import ParserXDR

from pyreg.report.numbers import number_text

# Types that rdata does not know, as those that are laid out alike: base R's namespace, the unbound value, an attached
# package and, in byte code, a pairlist with attributes.
_LAID_OUT_AS = {250: 253, 252: 253, 248: 249, 239: 240}
_PAIRS = (RObjectType.LIST.value, RObjectType.LANG.value)
_BYTE_CODE = {kind.value for kind in BYTECODE_SPECIAL_SET}
_TEXT = RObjectType.CHAR.value
_text_info = cache(parse_r_object_info)


def parse_serialized(contents: bytes) -> RData:
    """The parse tree of what R's serialize wrote."""
    mark, _, body = contents.partition(b"\n")
    reader = {b"X": ParserXDR, b"A": ParserASCII, b"B": ParserBinary}.get(mark.rstrip(b"\r"))
    if reader is None:
        raise ValueError("R did not write it")
    compact = {b"compact_intseq": _integers, b"deferred_string": _deferred_text, b"wrap_list": _wrapped}
    parser = type("Reader", (_Extensions, reader), {})(
        memoryview(body), expand_altrep=True, altrep_constructor_dict={**DEFAULT_ALTREP_MAP, **compact}
    )
    parsed = parser.parse_all()
    parser.check_complete()
    return parsed


class _Extensions(Parser):
    ahead: int | None = None

    def parse_int(self) -> int:
        ahead, self.ahead = self.ahead, None
        return super().parse_int() if ahead is None else ahead

    def parse_R_object(self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None) -> Any:
        references = [] if reference_list is None else reference_list
        if info_int in _BYTE_CODE:
            if info_int == RObjectType.BCREPDEF.value:
                return self._shared_code(references, bytecode_rep_list)
            return super().parse_R_object(references, bytecode_rep_list, _LAID_OUT_AS.get(info_int, info_int))
        # A loop along a pairlist, where rdata recurses once for each of a workspace's objects.
        cells = []
        while (flags := self.parse_int()) & 255 in _PAIRS:
            info = parse_r_object_info(flags)
            attributes = self.parse_R_object(references) if info.attributes else None
            tag = self.parse_R_object(references) if info.tag else None
            cells.append(RObject(info, self.parse_R_object(references), attributes, tag))
        if flags & 4095 == _TEXT:  # one for each cell of a text column, so it is spared rdata's general reading
            length = self.parse_int()
            node = RObject(_text_info(flags), self.parse_string(length) if length >= 0 else None, None)
        elif flags & 255 in (RObjectType.RAW.value, RObjectType.WEAKREF.value):
            node = self._opaque(flags, references)
        else:
            self.ahead = _LAID_OUT_AS.get(flags, flags)
            node = super().parse_R_object(references)
        for cell in reversed(cells):
            cell.value, node = (cell.value, node), cell
        return node

    def _shared_code(self, references: list[RObject], shared: list[Any]) -> RObject:
        position, kind = self.parse_int(), self.parse_int()
        shared[position] = self.parse_R_object(references, shared, kind)
        return shared[position]

    def _opaque(self, flags: int, references: list[RObject]) -> RObject:
        """Pass over raw bytes or a weak reference."""
        node = RObject(parse_r_object_info(flags), None, None)
        if node.info.type is RObjectType.WEAKREF:
            references.append(node)
        elif isinstance(self, ParserASCII):
            for _ in range(self.parse_int()):
                self._readline()
        else:
            self.parse_string(self.parse_int())
        node.attributes = self.parse_R_object(references) if node.info.attributes else None
        return node


def _integers(state: RObject) -> tuple[Any, Any]:
    count, start, step = map(int, state.value)
    return parse_r_object_info(RObjectType.INT.value), (start + step * np.arange(count)).astype(np.int32)


def _wrapped(state: RObject) -> tuple[Any, Any]:
    return parse_r_object_info(state.value[0].info.type.value), state.value[0].value


def _deferred_text(state: RObject) -> tuple[Any, Any]:
    """The text of numbers that R had not yet spelt when it saved `as.character(x)`."""
    numbers, scipen = state.value[0].value, int(state.value[1].value[0])
    info = replace(parse_r_object_info(RObjectType.CHAR.value), gp=CharFlags.ASCII)
    # A double's NA is a NaN that carries 1954; other NaNs are spelt out.
    missing = np.ma.getmaskarray(numbers)
    if numbers.dtype.kind == "f":
        missing = pd.isna(numbers) & (numbers.view(np.uint64) & 0xFFFFFFFF == 1954)
    texts = (None if gone else _spelt(x, scipen).encode() for x, gone in zip(numbers.tolist(), missing, strict=True))
    return parse_r_object_info(RObjectType.STR.value), [RObject(info, text, None) for text in texts]


def _spelt(number: float, scipen: int) -> str:
    if isinstance(number, int):
        return str(number)
    if not np.isfinite(number):
        return "NaN" if np.isnan(number) else number_text(number)
    if not scipen:
        return number_text(number)
    fixed = np.format_float_positional(number, 15, fractional=False, trim="-")
    scientific = np.format_float_scientific(float(fixed), trim="-")
    return scientific if len(fixed) > len(scientific) + scipen else fixed
