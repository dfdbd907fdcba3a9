"""What a mixed model estimated: fixed effects, each group's random effects, and their covariances."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_positive, checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.labels import label_index
from pyreg.fit.model import need
from pyreg.fit.structures.absorbed import HasAbsorbedEffects
from pyreg.fit.structures.groups import HasRandomEffects
from pyreg.models.mixed.plots import caterpillars
from pyreg.report.base import Report
from pyreg.report.fits import LeftAligned
from pyreg.report.markup import Part
from pyreg.report.numbers import format_numbers, round_all
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits
from pyreg.report.tables import RFrame, RMatrix


def _mixed(fit: Any, verb: str) -> Any:
    return need(fit, HasRandomEffects, verb)


@checked
def fixef(object: Any, effect: str | None = None, type: str | None = None) -> Any:
    """The fixed effects of a mixed model, or those that `plm`, `feols` or `fepois` absorbed.

    >>> fixef(lmer("weight ~ Time + (1 | Chick)", data("ChickWeight"))).round(2).tolist()
    [27.85, 8.73]
    """
    options = {name: value for name, value in (("effect", effect), ("type", type)) if value is not None}
    if isinstance(object, HasAbsorbedEffects):
        return object.fixef(**options)
    is_saved = getattr(object, "is_saved", False) and any(p.is_random for p in object.rule.predictors.values())
    fit = object if is_saved else _mixed(object, "fixef")
    if options:
        raise fit.lacks("effect= or type= for fixef(), which are for plm()")
    return PrintedSeries(fit.parameters, index=label_index(fit.parameter_names), copy=True)


@checked
def ranef(object: Any, condVar: bool = True) -> Any:
    """Each group's predicted effects, by grouping factor. `as_data_frame` lists them with their conditional
    standard deviations, and `plot` draws them.

    >>> ranef(lmer("weight ~ Time + (Time | Chick)", data("ChickWeight")))["Chick"].shape
    (50, 2)
    """
    return _mixed(object, "ranef").random_effects(condVar)


# nlme's longer names.
fixed_effects, random_effects = fixef, ranef


@checked
def VarCorr(x: Any) -> Any:
    """The covariance of each term's random effects, printed as standard deviations and correlations.

    `print_(x, comp="Variance")` shows the variances, and `as_data_frame` lists both. For `lme` it is nlme's table,
    which as in R holds text.

    >>> VarCorr(lmer("weight ~ Time + (1 | Chick)", data("ChickWeight")))
     Groups   Name        Std.Dev.
     Chick    (Intercept) 26.793
     Residual             28.274
    """
    return _mixed(x, "VarCorr").variance_components()


@checked
def isSingular(x: Any, tol: float = 1e-4) -> bool:
    """Whether a variance is zero, or some random effects are perfectly correlated.

    >>> isSingular(lmer("weight ~ Time + (1 | Chick)", data("ChickWeight")))
    False
    """
    return bool(_mixed(x, "isSingular").singular_terms(check_positive("tol", tol)))


@checked
def ngrps(object: Any) -> pd.Series:
    """The number of levels of each grouping factor.

    >>> ngrps(lmer("weight ~ Time + (1 | Chick)", data("ChickWeight"))).tolist()
    [50]
    """
    return PrintedSeries(_mixed(object, "ngrps").group_counts)


@checked
def REMLcrit(object: Any) -> float:
    """Minus twice the restricted log likelihood.

    >>> round(REMLcrit(lmer("weight ~ Time + (1 | Chick)", data("ChickWeight"))), 1)
    5619.4
    """
    if not (fit := _mixed(object, "REMLcrit")).reml:
        raise fit.lacks("a REML criterion, as it was fitted by maximum likelihood")
    return float(fit.point.value)


class FixedCovariance(RMatrix):
    """In lme4 this is an object of the Matrix package, which prints its class."""

    def lines(self) -> list[str]:
        return ['{} x {} Matrix of class "dpoMatrix"'.format(*self.shape), *super().lines()]

    def parts(self) -> Sequence[Part]:
        return [self.cells()]


class _Tables(Report, dict[str, Any]):
    """Tables by name, which are also fields, as R's `$` makes them."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no {name!r} among {list(self)}")
        return self[name]

    def _listed(self) -> list[Part]:
        headed = ((name if name.replace(".", "_").isidentifier() else f"`{name}`", x) for name, x in self.items())
        return [part for name, table in headed for part in (f"${name}", table.cells(), "")]


class GroupCoefficients(_Tables):
    """For each grouping factor, each level's coefficients."""

    def parts(self) -> Sequence[Part]:
        return [*self._listed(), 'attr(,"class")\n[1] "coef.mer"']


class GroupEffects(_Tables):
    """For each grouping factor, each level's effects. `condsd` has their conditional standard deviations alike."""

    condsd: dict[str, pd.DataFrame] | None = None

    def parts(self) -> Sequence[Part]:
        names = " ".join(f'"{name}"' for name in self)
        return self._listed() + [f"with conditional variances for {names} "] * (self.condsd is not None)

    def as_data_frame(self) -> pd.DataFrame:
        """A row for each effect of each level."""
        parts = [
            pd.DataFrame(
                {"grpvar": name, "term": term, "grp": table.index, "condval": table.iloc[:, j].to_numpy()}
                | ({} if self.condsd is None else {"condsd": self.condsd[name].iloc[:, j].to_numpy()})
            )
            for name, table in self.items()
            for j, term in enumerate(table.columns)
        ]
        long = pd.concat(parts)
        # The levels are in the order of their first effect, which sorts a caterpillar plot.
        ranked = (table.index[np.argsort(table.iloc[:, 0].to_numpy(), kind="stable")] for table in self.values())
        long["grp"] = pd.Categorical(long["grp"], list(dict.fromkeys(level for own in ranked for level in own)))
        long["term"] = pd.Categorical(long["term"], long["term"].unique())
        return _numbered(long)

    def plot(self, **options: Any) -> Any:
        """A caterpillar plot of each effect: the levels in order, with 95% intervals."""
        return caterpillars(self, self.condsd, **options)


def _numbered(table: pd.DataFrame) -> RFrame:
    return RFrame(table.set_axis(pd.RangeIndex(1, len(table) + 1)))


def _by_group(fit: Any, by_term: Sequence[Floats]) -> dict[str, RFrame]:
    tables = {}
    for group in fit.random.shown_groups:
        own = [(term, x) for term, x in zip(fit.random.terms, by_term, strict=True) if term.group is group]
        names = label_index(name for term, _ in own for name in term.design.names)
        tables[group.name] = RFrame(np.vstack([x for _, x in own]).T, index=label_index(group.levels), columns=names)
    return tables


def group_effects(fit: Any, with_variances: bool) -> GroupEffects:
    found = GroupEffects(_by_group(fit, fit.term_effects))
    if with_variances:
        stacks = fit.point.state.elimination.variances()
        variances = [
            np.einsum("ia,abm,ib->im", term.transform, stacks[term.factor][term.span, term.span], term.transform)
            for term in fit.random.terms
        ]
        found.condsd = dict(_by_group(fit, [fit.sigma() * np.sqrt(np.abs(x)) for x in variances]))
    return found


def group_coefficients(fit: Any) -> GroupCoefficients:
    tables, fixed = _by_group(fit, fit.term_effects), dict(zip(fit.parameter_names, fit.parameters, strict=True))
    fixed = {name: 0.0 for table in tables.values() for name in table.columns if name not in fixed} | fixed
    return GroupCoefficients(
        (
            group,
            RFrame(own.T.groupby(level=0).sum().T.reindex(columns=list(fixed), fill_value=0.0) + list(fixed.values())),
        )
        for group, own in tables.items()
    )


def spreads(covariance: Floats) -> tuple[Floats, Floats]:
    """The standard deviations and correlations."""
    sizes = np.sqrt(covariance.diagonal())
    with np.errstate(all="ignore"):
        return sizes, np.clip(covariance / np.outer(sizes, sizes), -1, 1)


class VarianceComponents(_Tables):
    """Each term's covariance matrix. `sc` is the errors' standard deviation, if the family has one."""

    sc: float | None = None

    @classmethod
    def of(cls, fit: Any) -> "VarianceComponents":
        found, seen = cls(), list[str]()
        for term, covariance in zip(fit.random.terms, fit.term_covariances(), strict=True):
            name, names = term.group.name, label_index(term.design.names)
            key = f"{name}.{seen.count(name)}" if name in seen else name
            found[key] = RMatrix(covariance * fit.sigma() ** 2, index=names, columns=names)
            seen.append(name)
        found.sc = fit.sigma() if fit.family is None else None
        return found

    def cells(self, digits: int | None = None, comp: Sequence[str] = ("Std.Dev.",)) -> LeftAligned:
        digits = shown_digits(2, digits)
        rows: list[list[str]] = []
        sizes: list[float] = []
        for group, table in self.items():
            deviations, correlations = spreads(table.to_numpy())
            lower = correlations[np.tril_indices(len(table), -1)].tolist()
            texts = iter(format_numbers(round_all(lower, max(2, digits - 2)), digits, nsmall=2, na="NaN"))
            rows += [[group * (i == 0), name, *(next(texts) for _ in range(i))] for i, name in enumerate(table.index)]
            sizes += deviations.tolist()
        if self.sc is not None:
            rows, sizes = [*rows, ["Residual", ""]], [*sizes, self.sc]
        width = max(map(len, rows))
        groups, names, *others = zip(*(row + [""] * (width + (width > 2) - len(row)) for row in rows), strict=True)
        both = {"Variance": np.square(sizes).tolist(), "Std.Dev.": sizes}
        numbers = {name: values for name, values in both.items() if name in comp}
        headings = ["Groups", "Name", *numbers, *["Corr", *[""] * len(others)][: len(others)]]
        shown = (format_numbers(values, digits) for values in numbers.values())
        return LeftAligned([""] * len(rows), headings, [groups, names, *shown, *others])

    def parts(self) -> Sequence[Part]:
        return [self.cells()]

    def lines_with(self, comp: str | Sequence[str] = "Std.Dev.") -> list[str]:
        """For `print_`: `comp` is "Variance", "Std.Dev." or both."""
        chosen = [match_option("comp", name, ("Variance", "Std.Dev.")) for name in np.atleast_1d(comp).tolist()]
        return self.cells(comp=chosen).lines()

    def as_data_frame(self, order: str = "cov.last") -> pd.DataFrame:
        """A row for each variance, then for each covariance, of each term; or in the `order` of its "lower.tri"."""
        rows: list[tuple[Any, ...]] = []
        variances_first = match_option("order", order, ("cov.last", "lower.tri")) == "cov.last"
        for group, table in self.items():
            values, names = table.to_numpy(), table.index
            sizes, correlations = spreads(values)
            pairs = zip(*np.triu_indices(len(names)), strict=True)
            for i, j in sorted(pairs, key=lambda pair: variances_first and pair[0] != pair[1]):
                other, spread = (None, sizes[i]) if i == j else (names[j], correlations[i, j])
                rows.append((group, names[i], other, values[i, j], spread))
        rows += [] if self.sc is None else [("Residual", None, None, self.sc**2, self.sc)]
        return _numbered(pd.DataFrame(rows, columns=["grp", "var1", "var2", "vcov", "sdcor"]))
