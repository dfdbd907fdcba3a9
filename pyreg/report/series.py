"""Series that print as R's vectors, and go on doing so through whatever is computed from them."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, Self

import pandas as pd

from pyreg.base.hooks import QuickSeries
from pyreg.report.base import Report
from pyreg.report.layout import Cells, column_texts, label_texts, vector_lines
from pyreg.report.markup import Part
from pyreg.report.values import series_lines

_BINARY = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
ELEMENTWISE = (
    *(f"__{side}{name}__" for name in _BINARY for side in ("", "r")),
    *(f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "abs", "invert", "array_ufunc")),
    *("round", "abs", "astype", "copy"),
)
_WIDEST_TABLE = 30


class PrintedSeries(Report, QuickSeries):
    """A Series shown as a named R vector."""

    def texts(self) -> list[str]:
        """The values, formatted."""
        return column_texts(self)

    def lines(self) -> list[str]:
        if type(self).texts is PrintedSeries.texts:
            return series_lines(self, named=True) + attribute_lines(self)
        return vector_lines(label_texts(self.index), self.texts())

    def parts(self) -> Sequence[Part]:
        return [Cells([""], label_texts(self.index), [[text] for text in self.texts()])]

    def _repr_html_(self) -> Any:
        # A notebook shows the text instead, which wraps.
        return self.to_html() if 0 < len(self) <= _WIDEST_TABLE else None

    def to_markdown(self, *args: Any, **options: Any) -> Any:
        """The vector as Markdown, with R's digits; given any argument, pandas' method of this name."""
        return pd.Series(self).to_markdown(*args, **options) if args or options else super().to_markdown()

    def to_latex(self, *args: Any, **options: Any) -> Any:
        """The vector as LaTeX, with R's digits; given any argument, pandas' method of this name."""
        return pd.Series(self).to_latex(*args, **options) if args or options else super().to_latex()

    @property
    def _constructor(self) -> type[pd.Series]:
        return PrintedSeries

    def __deepcopy__(self, memo: Any = None) -> Self:
        return type(self)(self.copy()).__finalize__(self)


def keeps_class(methods: Iterable[str]) -> Callable[[Any], Any]:
    """A class decorator that passes what these methods of pandas return through the class's `_like`."""

    def kept(method: Any) -> Any:
        @wraps(method)
        def call(self: Any, *args: Any, **options: Any) -> Any:
            return self._like(method(self, *args, **options), args)

        return call

    def decorate(cls: Any) -> Any:
        for name in methods:
            setattr(cls, name, kept(getattr(cls, name)))
        return cls

    return decorate


@keeps_class([*ELEMENTWISE, "__getitem__", "head", "tail", "take", "dropna", "fillna", "cumsum"])
class RColumn(PrintedSeries):
    """A frame's column, or any Series whose labels align it but are not R's names: it prints after `[1]`.

    What gives the labels a meaning, such as `value_counts` or `sort_values`, shows them.
    """

    def lines(self) -> list[str]:
        return series_lines(self, named=False) + attribute_lines(self)

    def parts(self) -> Sequence[Part]:
        return [self.to_frame("x" if self.name is None else self.name)]

    def _repr_html_(self) -> Any:
        return None

    def _like(self, result: Any, operands: Sequence[Any]) -> Any:
        # As in R, arithmetic with a named vector has names. A mask lends none.
        named = any(type(x) is PrintedSeries and x.dtype.kind != "b" for x in operands)
        return result if named else without_names(result)


def without_names(fresh: Any) -> Any:
    """A Series that pandas has just made, as an `RColumn`. Anything else is left as it is."""
    if type(fresh) is PrintedSeries:
        fresh.__class__ = RColumn
    return fresh


def attribute_lines(x: Any) -> list[str]:
    """What R prints below a value for the attributes that `with_attributes` gave it."""
    attributes = vars(x).get("r_attributes")
    return attributes.lines() if attributes else []
