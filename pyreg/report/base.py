"""The base of everything that prints itself, and the exports that serve them all."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pyreg.base.arguments import checked
from pyreg.base.errors import UnsupportedError
from pyreg.base.fields import SuggestsFields
from pyreg.report.layout import Cells as Cells
from pyreg.report.markup import Part, html_text, latex_text, markdown_text


class Report(SuggestsFields):
    """Something that prints as R prints it. A subclass gives `parts`, or `lines` if it has no tables to show."""

    __slots__ = ()
    # Methods are looked up on the class, since a frame's column may have the name of one.

    def lines(self) -> list[str]:
        """R's text, line by line."""
        return [line for part in self.parts() for line in (part.split("\n") if isinstance(part, str) else part.lines())]

    def parts(self) -> Sequence[Part]:
        """Text and tables, in order, for notebooks and exports."""
        if type(self).lines is Report.lines:
            raise NotImplementedError(f"{type(self).__name__} should define parts() or lines()")
        return [str(self)]

    def to_markdown(self) -> str:
        """The report as Markdown."""
        return markdown_text(type(self).parts(self))

    def to_html(self) -> str:
        """The report as an HTML fragment."""
        return html_text(type(self).parts(self))

    def to_latex(self) -> str:
        """The report as LaTeX."""
        return latex_text(type(self).parts(self))

    def __repr__(self) -> str:
        return "\n".join(type(self).lines(self))

    def _repr_html_(self) -> str:
        return self.to_html()


@checked
def as_markdown(x: Any) -> str:
    """A fit, summary, test, table, DataFrame or Series as Markdown, with R's digits.

    >>> print(as_markdown(data("women").head(2)))
    |    |   height |   weight |
    |:---|---------:|---------:|
    | 1  |       58 |      115 |
    | 2  |       59 |      117 |
    """
    return markdown_text(_parts_of(x))


@checked
def as_html(x: Any) -> str:
    """A fit, summary, test, table, DataFrame or Series as an HTML fragment, with R's digits.

    >>> "<table>" in as_html(data("women"))
    True
    """
    return html_text(_parts_of(x))


@checked
def as_latex(x: Any) -> str:
    r"""A fit, summary, test, table, DataFrame or Series as LaTeX, with R's digits.

    >>> print(as_latex(data("women").head(1)))
    \begin{tabular}{lrr}
    \hline
        &   height &   weight \\
    \hline
     1  &       58 &      115 \\
    \hline
    \end{tabular}
    """
    return latex_text(_parts_of(x))


def _parts_of(x: Any) -> Sequence[Part]:
    if isinstance(x, Report):
        return type(x).parts(x)
    if isinstance(x, pd.Series):
        return [x.to_frame("x" if x.name is None else x.name)]
    if isinstance(x, pd.DataFrame | Cells):
        return [x]
    raise UnsupportedError(f"cannot export a {type(x).__name__}; give a fit, summary, test, DataFrame or Series")
