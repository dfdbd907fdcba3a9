"""The naive Bayes classifier under the name, and with the text, that the e1071 package gives it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.design.frame import Frame
from pyreg.design.from_columns import RESPONSE
from pyreg.fit.call import CallLine, argument_spellings
from pyreg.language.syntax import Name
from pyreg.models.naive_bayes.fit import NaiveBayes, classifier_inputs
from pyreg.models.naive_bayes.tables import Categorical, Conditional, Gaussian
from pyreg.report.markup import Part
from pyreg.report.printed import GroupMatrix, OneWayTable, TwoWayTable
from pyreg.report.series import without_names
from pyreg.report.tables import RMatrix
from pyreg.report.values import table_lines


@checked
def naiveBayes(
    x: Any = None, y: Any = None, laplace: float = 0, subset: Any = None, *, formula: Any = None, data: Any = None
) -> "E1071Bayes":
    """`naive_bayes` as e1071 spells and prints it. Give a formula and its data, or `x` and `y`.

    `predict(fit, newdata, type="raw")` gives the probabilities. Unlike e1071, `laplace` smooths a text column just as
    it does a factor, so that its shares add up to one.

    >>> fit = naiveBayes("Species ~ .", data("iris"))
    >>> predict(fit, data("iris").loc[[51]], type="raw").round(3).to_numpy().tolist()
    [[0.0, 0.802, 0.198]]
    """
    given = {"x": x, "y": y, "laplace": laplace, "subset": subset, "formula": formula, "data": data}
    spelt = argument_spellings("naiveBayes", given, {"laplace": 0})
    inputs = classifier_inputs(x, y, formula, data, subset)
    if inputs.formula.lhs != Name(RESPONSE):
        spelt |= {"x": None, "y": None, "formula": inputs.formula, "data": spelt["y"] or spelt["data"]}
    return E1071Bayes.build(inputs, CallLine("naiveBayes", spelt), laplace=laplace)


class RawProbabilities(RMatrix):
    """The rows keep the data's labels, but print by number, since e1071 drops their names."""

    has_row_names = False

    def lines(self) -> list[str]:
        return table_lines(self.reset_index(drop=True))

    def parts(self) -> list[Part]:
        return [self.cells()]

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return RawProbabilities

    def __getitem__(self, key: Any) -> Any:
        return without_names(super().__getitem__(key))


class E1071Bayes(NaiveBayes):
    """`apriori` counts the classes, and `tables` has a row for each class: a mean and an sd, or the levels' shares."""

    def __init__(self, frame: Frame, call: CallLine, laplace: float) -> None:
        super().__init__(frame, call, None, laplace, False, False)
        self.options = {"laplace": laplace}

    @property
    def apriori(self) -> pd.Series:
        return OneWayTable.of(self.counts.copy(), self._class_labels())

    @property
    def prior(self) -> pd.Series:
        return OneWayTable.of(self._prior.copy(), self._class_labels())

    @property
    def tables(self) -> dict[str, Any]:
        return {conditional.name: self._table(conditional) for conditional in self._conditionals.values()}

    def predict(self, newdata: Any = None, type: str = "class", threshold: float = 0.001, eps: float = 0) -> Any:
        """The likeliest "class", or each class's probability: "raw". `threshold` replaces a density of zero."""
        is_class = match_option("type", type, ("class", "raw")) == "class"
        found = super().predict(newdata, "class" if is_class else "prob", threshold, eps)
        return found if is_class else RawProbabilities(found)

    def parts(self) -> list[Part]:
        call = replace(self.call, function="naiveBayes.default") if self.call.arguments["x"] else self.call
        lines = ["", "Naive Bayes Classifier for Discrete Predictors", "", "Call:", repr(call), ""]
        lines += ["A-priori probabilities:", *self.prior.lines(), "", "Conditional probabilities:"]
        return ["\n".join(lines + [line for table in self.tables.values() for line in (*table.lines(), "")])]

    def _class_labels(self) -> pd.Index:
        return pd.Index(self.classes, name=str(self.call.arguments["y"] or "Y"))

    def _table(self, conditional: Conditional) -> pd.DataFrame:
        if isinstance(conditional, Categorical):
            levels = pd.Index(conditional.levels, name=conditional.name)
            return TwoWayTable(conditional.shares.copy(), index=self._class_labels(), columns=levels)
        assert isinstance(conditional, Gaussian)
        columns = pd.Index(["[,1]", "[,2]"], name=conditional.name)
        return GroupMatrix(np.column_stack([conditional.means, conditional.sds]), self._class_labels(), columns)
