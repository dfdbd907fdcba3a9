"""A fitted model in words: its equation, and a sentence for each coefficient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_probability, checked
from pyreg.fit.model import Model
from pyreg.guidance.explain.equation import Equation, aligned
from pyreg.guidance.explain.predictors import read_model
from pyreg.guidance.explain.sentences import WIDE, Reading
from pyreg.guidance.prose import Paragraph, ProseReport, as_text, number
from pyreg.report.markup import latex_text, markdown_text
from pyreg.report.tables import RFrame

_CAUTION = (
    "These are associations in the fitted rows. They do not show that changing a predictor would change the "
    "response, and they hold only as far as the model does."
)


@checked
def explain(fit: Model, level: float = 0.95) -> "Explanation":
    """The fitted equation, and a sentence on what each coefficient means, with its interval at `level`.

    The result prints itself. `.table` has the numbers and sentences, `.equation` the equation as text, and `.latex`
    the equation for mathematics mode.

    >>> told = explain(lm("mpg ~ wt", data("mtcars")))
    >>> print(told.equation)
    mpg = 37.29 - 5.344 * wt
    >>> told.table.loc["wt", "sentence"]
    'A 1-unit higher wt is associated with 5.34 lower mean mpg (95% CI 4.20 to 6.49).'
    """
    with np.errstate(all="ignore"):  # a ratio may overflow, and then reads as inf
        return Explanation(*read_model(fit, check_probability("level", level)), _wide_terms(fit))


def _wide_terms(fit: Model) -> dict[str, str]:
    """The term of each column that is one of a factor's very many."""
    design = fit.design
    spans = zip(fit.frame.terms.labels, design.coded, design.spans, strict=True) if design.coded else ()
    wide = [(label, span) for label, term, span in spans if len(span) > WIDE and dict(term).keys() & design.levels]
    return {design.names[j]: label for label, span in wide for j in span}


@dataclass(repr=False, frozen=True)
class Explanation(ProseReport):
    """What `explain` returns."""

    equations: Sequence[Equation]
    notes: Sequence[str]
    readings: Sequence[Reading]
    folded: Mapping[str, str]

    @property
    def equation(self) -> str:
        """The fitted equation as text; `[f = a]` is 1 on the rows of that level and 0 elsewhere."""
        return "\n".join(equation.text() for equation in self.equations)

    @property
    def latex(self) -> str:
        """The fitted equation as LaTeX, to go between `$$` and `$$`."""
        return aligned(self.equations)

    @property
    def table(self) -> pd.DataFrame:
        """For each coefficient: its `estimate`, its `sentence`, and that sentence's `value`, `lower` and `upper`."""
        return RFrame(list(self.readings), columns=list(Reading._fields)).set_index("term")

    def entries(self) -> list[Paragraph]:
        return [Paragraph("Fitted equation:", code="\n".join(e.text() for e in self._shown())), *self._sentences()]

    def _shown(self) -> list[Equation]:
        """The equations with one term for all the levels of a wide factor."""
        shown = []
        for equation in self.equations:
            keys = [tuple(name.split(" = ")[0] for name in names) for _, names in equation.terms]
            terms: list[tuple[float | None, Sequence[str]]] = []
            for key, run in groupby(zip(keys, equation.terms, strict=True), lambda pair: pair[0]):
                own = [term for _, term in run]
                names = " * ".join(name.removeprefix("[") for name in key)
                terms += [(None, [f"({len(own):,} terms in {names})"])] if self.folded and len(own) > WIDE else own
            shown.append(replace(equation, terms=terms))
        return shown

    def _fold_of(self, reading: Reading) -> str | None:
        return self.folded.get(reading.term) or self.folded.get(reading.term.partition(":")[2])

    def _folded_readings(self) -> list[Reading]:
        readings = []
        for label, run in groupby(self.readings, self._fold_of):
            own = list(run)
            if label is not None:
                known = sorted((r for r in own if r.value == r.value), key=lambda reading: reading.value)
                sentence = f"There are {len(own):,} coefficients, and .table has a sentence for each."
                if known:
                    low, high = (f"{number(r.value)} ({r.term})" for r in (known[0], known[-1]))
                    sentence += f" Each gives a {known[0].kind}; they run from {low} to {high}."
                own = [own[0]._replace(term=label, sentence=sentence)]
            readings += own
        return readings

    def _sentences(self) -> list[Paragraph]:
        """Neighbours that share a sentence, as the columns of a spline do, share a paragraph."""
        entries = [Paragraph(note) for note in self.notes]
        for reading in self._folded_readings():
            if entries and entries[-1].text == reading.sentence:
                entries[-1] = Paragraph(reading.sentence, f"{entries[-1].title}, {reading.term}")
            else:
                entries.append(Paragraph(reading.sentence, reading.term))
        return [*entries, Paragraph(_CAUTION)]

    def to_latex(self) -> str:
        """The equation, which needs amsmath, and then the sentences."""
        return f"\\[\n{aligned(self._shown())}\n\\]\n\n{latex_text([as_text(self._sentences())])}"

    def to_markdown(self) -> str:
        """The equation as a block of mathematics, and then the sentences."""
        return f"$$\n{aligned(self._shown())}\n$$\n\n{markdown_text([as_text(self._sentences())])}"
