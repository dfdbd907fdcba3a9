"""The tables that `aov` prints."""

from collections.abc import Sequence

from pyreg.base.arrays import Floats
from pyreg.report.coefficients import anova_cells
from pyreg.report.fits import omitted_lines
from pyreg.report.layout import Cells, label_texts, pad
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers, zap_small
from pyreg.report.settings import shown_digits
from pyreg.report.tables import AnovaTable


def omitted_note(count: int) -> list[str]:
    return [line.strip(" ()") for line in omitted_lines(count)]


class AovSummary(AnovaTable):
    """R's `summary.aov`: the table with fewer digits and no heading."""

    _metadata = ["digits", "omitted", "margin"]  # noqa: RUF012
    digits: int | None = None
    omitted, margin = 0, len("(Intercept)")

    def cells(self) -> Cells:
        values = self.to_numpy()
        if values.dtype.kind != "f":
            return super().cells()
        # R leaves room for the intercept's row, which it does not show.
        rows = [pad(label, self.margin, right=False) for label in label_texts(self.index)]
        return anova_cells(
            rows, dict(zip(label_texts(self.columns), values.T.tolist(), strict=True)), shown_digits(3, self.digits)
        )

    def lines(self) -> list[str]:
        return self.cells().lines() + omitted_note(self.omitted)

    def parts(self) -> Sequence[Part]:
        return [self.cells(), *omitted_note(self.omitted)]


def terms_cells(labels: Sequence[str], df: Floats, squares: Floats) -> Cells:
    texts = zip(format_numbers(zap_small(squares.tolist(), shown_digits())), format_numbers(df.tolist()), strict=True)
    return Cells(["Sum of Squares", "Deg. of Freedom"], labels, list(texts))
