"""Linear mixed models with nlme's spelling, printing and degrees of freedom."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import DataError, FitError, FormulaError
from pyreg.design.frame import Frame
from pyreg.design.inputs import gather
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine, record_call
from pyreg.fit.capabilities import HasEstimates, Mode
from pyreg.fit.estimates import Estimates, LogLik
from pyreg.fit.structures.groups import VaryingDf
from pyreg.inference.influence.abbreviation import abbreviate
from pyreg.inference.nlme.intervals import COLUMNS, normal_limits
from pyreg.inference.nlme.tables import NlmeSummary, heading, likelihood_line, model_tests, term_tests
from pyreg.language.deparse import deparse
from pyreg.language.syntax import Call, Name, Node, call, chain
from pyreg.language.terms import Formula, read_formula, update_formula
from pyreg.models.mixed.effects import spreads
from pyreg.models.mixed.groups import BARS
from pyreg.models.mixed.lmer import LmerFit
from pyreg.report.fits import LeftAligned, named_numbers
from pyreg.report.layout import Cells, vector_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers, round_all
from pyreg.report.tables import RFrame, RMatrix


@checked
def lme(
    fixed: str | Formula,
    data: Any = None,
    random: Any = None,
    *,
    subset: Any = None,
    method: str = "REML",
    na_action: Any = None,
) -> "LmeFit":
    """A linear mixed model as nlme writes it: `random="~ x | g"`, or `"~ 1 | a/b"` for nested groups.

    `random={"a": "~ x", "b": "~ 1"}` gives each level its own effects, from the outermost in.
    The estimates are those of `lmer`; the tests have nlme's degrees of freedom.

    >>> fixef(lme("distance ~ age", data("Orthodont"), random="~ 1 | Subject")).round(2).tolist()
    [16.76, 0.66]
    """
    given = {"fixed": fixed, "data": data, "random": random, "subset": subset, "method": method, "na_action": na_action}
    inputs = gather(_joined(fixed, _bars(random)), data, subset=subset, na_action=na_action, grammar=BARS)
    written = record_call("lme", given | {"fixed": read_formula(fixed)}, {"method": "REML"})
    return LmeFit.build(inputs, written.changed({"random": _shown(random)}), method=method)


def _joined(fixed: Any, bars: Sequence[Node]) -> Formula:
    formula = read_formula(fixed)
    return Formula(formula.lhs, chain("+", [formula.rhs, *(call("(", bar) for bar in bars)]), formula.environment)


def _is_bar(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "|"


def _bars(random: Any) -> Sequence[Node]:
    """The terms of `random=` as lmer has them, from the innermost out."""
    if isinstance(random, Mapping):
        sides, groups = [read_formula(side).rhs for side in random.values()], [Name(str(name)) for name in random]
        if sides and not any(map(_is_bar, sides)):
            return [call("|", side, chain(":", groups[k::-1])) for k, side in enumerate(sides)][::-1]
    elif random is not None and _is_bar(bar := read_formula(random).rhs):
        return [bar]
    raise FormulaError('random= should name the effects and their groups, as in "~ 1 | Subject" or {"Subject": "~ 1"}')


def _shown(random: Any) -> Any:
    if not isinstance(random, Mapping):
        return read_formula(random)
    sides = tuple(read_formula(side).as_node() for side in random.values())
    return deparse(Call("list", sides, tuple(map(str, random))))


class NlmeVariances(RMatrix):
    """nlme's table of variances: text, beneath a title if there is one level of grouping."""

    _metadata = ["heading"]  # noqa: RUF012
    heading: Sequence[str] = ()

    def cells(self) -> Cells:
        return LeftAligned(list(self.index), list(self.columns), self.to_numpy().T.tolist())

    def lines(self) -> list[str]:
        return [*self.heading, *self.cells().lines()]

    def parts(self) -> Sequence[Part]:
        return [*self.heading, self.cells()]


def _correlation_columns(names: Sequence[str], correlations: Floats) -> list[list[str]]:
    """The lower triangle, with the columns' short names in the first row."""
    k, short = len(names), abbreviate(names, 6)
    texts = iter(format_numbers(round_all(correlations[np.triu_indices(k, 1)].tolist(), 3)))
    return [[short[j], *(next(texts) if j < i else "" for i in range(1, k))] for j in range(k - 1)]


class LmeFit(LmerFit):
    """The result of `lme`."""

    streams = False
    called_fields = ("sigma",)
    plumbing = "summary_parts variance_limits called_fields"

    def __init__(self, frame: Frame, call: CallLine, method: str = "REML", REML: bool | None = None) -> None:
        groups = [deparse(special.node.args[1]) for special in frame.terms.specials]
        if not all(inner.endswith(f":{outer}") for inner, outer in pairwise(groups)):
            raise FormulaError("lme() takes its random effects from random=; for several terms use lmer()")
        super().__init__(frame, call, match_option("method", method, ("REML", "ML")) == "REML" and REML is None)
        self.options = {"method": "REML" if self.reml else "ML"}
        if self.rank < len(self.estimates):
            raise DataError("the fixed effects are collinear; leave some out")

    def update(self, formula: Any = None, *, random: Any = None, **changes: Any) -> Any:
        """Fit again with other fixed effects, `random=` or other arguments."""
        fixed = self._fixed if formula is None else update_formula(self._fixed, formula)
        bars = [special.node for special in self.whole.terms.specials] if random is None else _bars(random)
        fit = super().update(_joined(fixed, bars), **changes)
        shown = {"fixed": fixed} | ({} if random is None else {"random": _shown(random)})
        fit.call = self.call.changed({name: fit.call.arguments[name] for name in changes} | shown)
        return fit

    @property
    def _fixed(self) -> Any:
        return self.terms.with_terms(self.terms.terms, self.terms.variables)

    def logLik(self) -> LogLik:
        likelihood = super().logLik()
        return LogLik(likelihood, likelihood.df, self.nobs() - self.rank * self.reml)

    @cached_property
    def _df(self) -> Floats:
        """A term is tested at the outermost level within whose groups it is constant (Pinheiro and Bates, 2000)."""
        x, groups = matrix_of(self.frame, self.design), self.random.shown_groups[::-1]
        level = np.zeros(x.shape[1], dtype=int)
        for group in groups:
            codes = self.known_codes[group.name]
            varies = (x != x[np.unique(codes, return_index=True)[1]][codes]).any(axis=0)
            level += np.isin(self.design.assign, self.design.assign[varies])
        counts = [1, *(len(group.levels) for group in groups), self.nobs()]
        df = np.diff(counts) - np.bincount(level[int(self.design.intercept) :], minlength=len(groups) + 1)
        df += not self.design.intercept  # nlme gives it back at every level
        level[: self.design.intercept] = len(groups)
        return df[level].astype(float)

    def degrees_of_freedom(self, functions: Floats) -> Floats:
        used = np.abs(functions) > 1e-4
        df = self._df.copy()
        df[: self.design.intercept] = len(self.random.shown_groups[-1].levels) - 1
        return np.where(used, df, df.max()).min(axis=1)

    def modes(self) -> dict[str, Mode]:
        return {
            "response": Mode(self.predicted_at, df=VaryingDf.by("containment", self.degrees_of_freedom, self._df.max()))
        }

    def wald_estimates(self) -> Estimates:
        """By ML, nlme enlarges the standard errors as if the variance had been divided by n - p."""
        estimates, rows = HasEstimates.wald_estimates(self), self.nobs()
        scale = 1 if self.reml else np.sqrt(rows / (rows - self.rank))
        return estimates._replace(standard_errors=estimates.standard_errors * scale, df=self._df)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> pd.Series:
        kind = match_option("type", type or "response", ("response", "pearson", "normalized"))
        return super().residuals_of(None, pad) / (1 if kind == "response" else self.sigma())

    @checked
    def vcov(self, complete: bool = False) -> pd.DataFrame:
        """The covariance of the fixed effects."""
        return RMatrix(super().vcov(complete))

    def variance_components(self) -> NlmeVariances:
        found = [spreads(covariance * self.sigma() ** 2) for covariance in self.term_covariances()[::-1]]
        sizes = np.concatenate([*(own for own, _ in found), [self.sigma()]])
        numbers = zip(format_numbers((sizes**2).tolist()), format_numbers(sizes.tolist()), strict=True)
        rows: list[list[str]] = []
        for term, (_, correlations) in zip(self.random.terms[::-1], found, strict=True):
            rows.append([f"{term.group.labels[0]} =", f"pdLogChol({deparse(term.terms.written.rhs)})"])
            lower = _correlation_columns(term.design.names, correlations)
            rows += [[name, *next(numbers), *(x[i] for x in lower)] for i, name in enumerate(term.design.names)]
        rows.append(["Residual", *next(numbers)])
        heading = [" ".join(rows.pop(0)) + " "] if len(found) == 1 else []
        width = max(map(len, rows))
        names = ["Variance", "StdDev", "Corr", *[""] * width][: width - 1]
        table = NlmeVariances([row[1:] + [""] * (width - len(row)) for row in rows], [row[0] for row in rows], names)
        table.heading = heading
        return table

    def random_effects(self, with_variances: bool) -> Any:
        """With one level of grouping, its table alone."""
        found = super().random_effects(False)
        return next(iter(found.values())) if len(found) == 1 else found

    @property
    def coef(self) -> Any:
        """The coefficients of each innermost group, with the effects of the groups that hold it."""
        (inner, *outer), tables = self.random.shown_groups, super().random_effects(False)
        table = super().coef[inner.name]
        rows = np.unique(self.known_codes[inner.name], return_index=True)[1]
        for group in outer:
            table[tables[group.name].columns] += tables[group.name].to_numpy()[self.known_codes[group.name][rows]]
        table.index = pd.Index(["/".join(level.split(":")[::-1]) if outer else level for level in inner.levels])
        return table.iloc[np.lexsort([self.known_codes[group.name][rows] for group in (inner, *outer)])].pipe(RFrame)

    def summary(self) -> NlmeSummary:
        """nlme's summary; `tTable` has the tests."""
        return NlmeSummary(self, with_df=True)

    def anova(self, *others: Any) -> pd.DataFrame:
        """Sequential F tests, or likelihood ratio tests of several fits."""
        if others:
            return model_tests([self, *others])
        table = term_tests(self, self._df)
        if not self.reml:
            table["F-value"] *= 1 - self.rank / self.nobs()
            table["p-value"] = fdtrc(table["numDF"], table["denDF"], table["F-value"])
        return table

    def variance_limits(self, level: float) -> tuple[dict[str, Any], Floats]:
        """For `intervals`: the tables of the random effects, and the limits of sigma."""
        count = self.random.roots.count

        def unbounded(where: Floats) -> Floats:
            found = []
            for sizes, correlations in map(spreads, self.term_covariances(where)[::-1]):
                found += [np.log(sizes) + where[count] / 2, np.arctanh(correlations[np.triu_indices(len(sizes), 1)])]
            return np.concatenate([*found, [where[count] / 2]])

        if self.singular_terms(1e-4):
            raise FitError('the fit is singular, so its variances have no intervals; use which="fixed"')
        best = np.append(self.point.where[:count], 2 * np.log(self.sigma()))
        rows, tables = iter(normal_limits(lambda where: self.objective(where).value, best, unbounded, level)), {}
        for term in self.random.terms[::-1]:
            own = {f"sd({name})": np.exp(next(rows)) for name in term.design.names}
            own |= {f"cor({a},{b})": np.tanh(next(rows)) for a, b in combinations(term.design.names, 2)}
            tables[term.group.labels[0]] = RMatrix(list(own.values()), index=list(own), columns=COLUMNS)
        return {"reStruct": tables}, np.exp(next(rows))

    def _nested_names(self) -> list[str]:
        return [" %in% ".join(group.labels) for group in self.random.shown_groups[::-1]]

    def _random_parts(self) -> list[Part]:
        parts: list[Part] = ["", "Random effects:"]
        levels = list(zip(self._nested_names(), self.random.terms[::-1], self.term_covariances()[::-1], strict=True))
        for name, term, covariance in levels:
            (sizes, correlations), names, k = (
                spreads(covariance * self.sigma() ** 2),
                term.design.names,
                len(covariance),
            )
            if name == levels[-1][0]:
                sizes, names = np.append(sizes, self.sigma()), [*names, "Residual"]
            parts.append(f" Formula: ~{deparse(term.terms.written.rhs)} | {name}")
            if k == 1:
                parts += [Cells(["StdDev:"], names, [format_numbers([x]) for x in sizes.tolist()]), ""]
                continue
            lower = [column + [""] * (len(names) - k) for column in _correlation_columns(names[:k], correlations)]
            table = LeftAligned(names, ["StdDev", "Corr", *[""] * (k - 2)], [format_numbers(sizes.tolist()), *lower])
            parts += [" Structure: General positive-definite, Log-Cholesky parametrization", table, ""]
        return parts

    def _counts(self) -> str:
        counts = [str(count) for count in self.group_counts.values()][::-1]
        groups = counts[0] if len(counts) == 1 else "\n" + "\n".join(vector_lines(self._nested_names(), counts))
        return f"Number of Observations: {self.nobs()}\nNumber of Groups: {groups}" + "\nModel failed to converge" * (
            not self.converged
        )

    def parts(self) -> Sequence[Part]:
        head = [
            heading(self, "Linear mixed-effects model", {}),
            likelihood_line(self),
            f"  Fixed: {self.call.arguments['fixed']} ",
        ]
        return [
            *head,
            named_numbers(self.parameter_names, self.parameters.tolist()),
            *self._random_parts(),
            self._counts(),
        ]

    def summary_parts(self, criteria: Part, table: Part, correlations: list[Part], spread: str) -> list[Part]:
        head = [heading(self, "Linear mixed-effects model", {}), criteria, *self._random_parts()]
        tail = ["\nStandardized Within-Group Residuals:", spread, "", self._counts()]
        return [*head, f"Fixed effects:  {self.call.arguments['fixed']} ", table, *correlations, *tail]
