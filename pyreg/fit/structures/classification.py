"""What a discriminant predicts."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyreg.base.errors import ArgumentError
from pyreg.report.base import Report
from pyreg.report.fits import list_lines
from pyreg.report.layout import WIDTH, vector_lines
from pyreg.report.settings import SETTINGS


@dataclass(repr=False)
class Classification(Report):
    """The likeliest `class_` of each row, each class's `posterior`, and from `lda` the discriminant scores `x`."""

    class_: pd.Series
    posterior: pd.DataFrame
    x: pd.DataFrame | None = None

    def __getitem__(self, name: str) -> Any:
        if name not in ("class", "posterior", "x"):
            raise ArgumentError(f"a prediction has the parts 'class', 'posterior' and 'x', not {name!r}")
        return self.class_ if name == "class" else getattr(self, name)

    def lines(self) -> list[str]:
        texts = [name if isinstance(name, str) else "<NA>" for name in self.class_]
        width = max(map(len, texts), default=0)
        classes = vector_lines(None, [text.ljust(width) for text in texts]) if texts else ["factor(0)"]
        levels = f"Levels: {' '.join(self.posterior.columns)}"
        tables = {"posterior": self.posterior} | ({} if self.x is None else {"x": self.x})
        return [
            "$class",
            *classes,
            levels if len(levels) <= SETTINGS.width else levels[: WIDTH - 4] + " ...",
            "",
        ] + list_lines(tables)
