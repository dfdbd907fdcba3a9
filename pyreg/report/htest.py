"""The result of a hypothesis test: R's class "htest"."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pyreg.report.arrays import RVector
from pyreg.report.base import Report
from pyreg.report.layout import Cells, vector_lines, wrap_text
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, format_pvalues
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RFrame

Named: TypeAlias = Mapping[str, float] | pd.Series
_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


class HTest(Report):
    """A test's statistic, p-value, interval and estimates. Named numbers go in as dicts and come out as Series.

    Any further keyword becomes a field too, such as a t-test's `stderr`.
    """

    def __init__(
        self,
        *,
        method: str,
        data_name: str,
        statistic: Named | None = None,
        parameter: Named | None = None,
        p_value: float | None = None,
        estimate: Named | None = None,
        null_value: Named | None = None,
        conf_int: Iterable[float] | None = None,
        conf_level: float | None = None,
        alternative: str | None = None,
        **extras: Any,
    ) -> None:
        self.method, self.data_name, self.alternative = method, data_name, alternative
        self.p_value = None if p_value is None else float(p_value)
        self.conf_int = None if conf_int is None else np.array(list(conf_int), dtype=float).view(RVector)
        self.conf_level = conf_level
        # Building a Series costs more than most tests do, so it waits until one is asked for.
        self._statistic, self._parameter = _numbers(statistic), _numbers(parameter)
        self._estimate, self._null_value = _numbers(estimate), _numbers(null_value)
        vars(self).update(extras)

    @property
    def statistic(self) -> pd.Series | None:
        """The test statistic, under its name."""
        return _series(self._statistic)

    @property
    def parameter(self) -> pd.Series | None:
        """The degrees of freedom, or other parameters of the statistic's distribution."""
        return _series(self._parameter)

    @property
    def estimate(self) -> pd.Series | None:
        """The sample estimates."""
        return _series(self._estimate)

    @property
    def null_value(self) -> pd.Series | None:
        """The value under the null hypothesis."""
        return _series(self._null_value)

    def lines(self) -> list[str]:
        lines = ["", *["\t" + line for line in wrap_text(self.method)], "", *self._findings()]
        if self._estimate:
            lines += ["sample estimates:", *_named_lines(self._estimate)]
        return [*lines, ""]

    def parts(self) -> Sequence[Part]:
        parts: list[Part] = [self.method.strip(), "", *self._findings()]
        if self._estimate:
            cells = [[cell] for cell in format_numbers(self._estimate.values())]
            parts += ["sample estimates:", Cells([""], list(self._estimate), cells)]
        return parts

    def tidy(self) -> pd.DataFrame:
        """The test as one row, with broom's column names."""
        estimates = list(self._estimate.values())
        row: dict[str, Any] = {}
        if len(estimates) == 1:
            row["estimate"] = estimates[0]
        elif estimates:
            if self.method.endswith("Two Sample t-test"):
                row["estimate"] = estimates[0] - estimates[1]
            row |= {f"estimate{i + 1}": estimate for i, estimate in enumerate(estimates)}
        if len(self._parameter) > 1:
            row |= {name.replace("denom", "den").replace(" ", "."): value for name, value in self._parameter.items()}
        row |= {"statistic": next(iter(self._statistic.values()), None), "p.value": self.p_value}
        if len(self._parameter) == 1:
            [row["parameter"]] = self._parameter.values()
        if self.conf_int is not None:
            row["conf.low"], row["conf.high"] = self.conf_int
        row |= {"method": self.method.strip(), "alternative": self.alternative}
        return RFrame({name: [value] for name, value in row.items() if value is not None}, index=[1])

    def _findings(self) -> list[str]:
        results = _equations(self._statistic, "NaN") + _equations(self._parameter, "NA")
        if self.p_value is not None:
            [text] = format_pvalues([self.p_value], max(1, shown_digits() - 3))
            results.append(f"p-value {text}" if text.startswith("<") else f"p-value = {text}")
        lines = [f"data:  {self.data_name}", *wrap_text(", ".join(results)), *self._hypothesis()]
        if self.conf_int is not None:
            level = "" if self.conf_level is None else format_number(100 * self.conf_level, 7)
            ends = format_numbers(self.conf_int.tolist(), na="NaN")
            lines += [f"{level} percent confidence interval:", " " + " ".join(ends)]
        return lines

    def _hypothesis(self) -> list[str]:
        if self.alternative is None:
            return []
        if len(self._null_value) == 1:
            [(name, value)] = self._null_value.items()
            return [f"alternative hypothesis: true {name} is {_RELATIONS[self.alternative]} {format_number(value)}"]
        values = ["null values:", *_named_lines(self._null_value)] if self._null_value else []
        return [f"alternative hypothesis: {self.alternative}", *values]


def _numbers(named: Named | None) -> dict[str, float]:
    # Counts stay integers, which R never writes in scientific notation.
    return {} if named is None else {str(name): x if type(x) is int else float(x) for name, x in named.items()}


def _series(numbers: dict[str, float]) -> pd.Series | None:
    return PrintedSeries(numbers, dtype=float) if numbers else None


def _equations(numbers: dict[str, float], na: str) -> list[str]:
    values = numbers.values()
    texts = (
        map(str, values)
        if all(type(x) is int for x in values)
        else format_numbers(values, max(1, shown_digits() - 2), na=na)
    )
    return [f"{name} = {text}" for name, text in zip(numbers, texts, strict=True)]


def _named_lines(numbers: dict[str, float]) -> list[str]:
    return vector_lines(numbers, format_numbers(numbers.values()))
