"""The variances of random effects, and the partial demeaning that follows from them.

For unbalanced panels the quadratic forms are those of Baltagi and Chang (1994), and for Amemiya's method those of
Wansbeek and Kapteyn (1989).
"""

from collections.abc import Sequence

import numpy as np

from pyreg.base.arrays import Floats
from pyreg.base.errors import DataWarning, FitError, UnsupportedError, warn
from pyreg.fit.structures.absorbed import Grouping
from pyreg.fit.structures.absorption import Absorber, clear_absorbed, leftover, regress, squared_lengths
from pyreg.models.plm.instruments import two_stages
from pyreg.numerics.least_squares import Solution
from pyreg.report.base import Report
from pyreg.report.fits import named_numbers
from pyreg.report.layout import Cells, numeric_matrix_lines
from pyreg.report.markup import Part
from pyreg.report.numbers import format_number, format_numbers, round_all, zap_small
from pyreg.report.series import PrintedSeries
from pyreg.report.settings import shown_digits

SIX_NAMES = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]
METHODS = {"swar": "Swamy-Arora", "walhus": "Wallace-Hussain", "amemiya": "Amemiya", "nerlove": "Nerlove"}
_NO_VARIATION = "random effects need variation within groups that the regressors leave unexplained"


def six_numbers(values: Floats) -> list[float]:
    five = np.quantile(values, [0, 0.25, 0.5, 0.75, 1]).tolist()
    return [*five[:3], float(values.mean()), *five[3:]]


def within(columns: Floats, groupings: Sequence[Grouping]) -> list[Floats]:
    """Sweep the groups out of `columns`, in place, and return their effects."""
    before = squared_lengths(columns[:-1])
    effects = Absorber([each.codes for each in groupings], [each.count for each in groupings]).sweep(columns)
    clear_absorbed(columns[:-1], before)
    return effects


def absorbed_count(groupings: Sequence[Grouping]) -> int:
    return sum(each.count - 1 for each in groupings) + bool(groupings)


class ErrorComponents(Report):
    """`sigma2` has the variances, and `theta` the share of each mean that is taken out."""

    def __init__(
        self, columns: Floats, groupings: dict[str, Grouping], balanced: bool, method: str, instruments: int
    ) -> None:
        """The first rows of `columns` are the `instruments`, if there are any."""
        self._groupings, self._balanced, self._instruments = list(groupings.values()), balanced, instruments
        self._names = ["idiosyncratic", *groupings]
        if instruments and (method != "swar" or len(groupings) > 1):
            raise UnsupportedError('random effects with instruments need one effect and random_method="swar"')
        methods = {"swar": self._swamy_arora, "walhus": self._wallace_hussain}
        noise, variances = (methods | {"amemiya": self._amemiya, "nerlove": self._nerlove})[method](columns)
        if (variances < 0).any():
            warn("the variance of an effect was estimated as negative, and is taken as zero", DataWarning)
        self._variances = np.array([noise, *variances.clip(0)])
        self._ratios = self._variances[1:] / self._variances[0]
        loads = [each.sizes[each.codes] * ratio for each, ratio in zip(self._groupings, self._ratios, strict=True)]
        self._thetas = [1 - (1 + load) ** -0.5 for load in loads]
        if len(loads) == 2:
            self._thetas.append(sum(self._thetas) - 1 + (1 + sum(loads)) ** -0.5)

    def _within(self, columns: Floats) -> tuple[Solution, float, int]:
        """The within fit, with its sum of squares and degrees of freedom."""
        swept = columns.copy()
        within(swept, self._groupings)
        inner, _, squares = two_stages(swept, self._instruments)
        df = columns.shape[1] - absorbed_count(self._groupings) - inner.rank
        if df < 1 or not squares:
            raise FitError(_NO_VARIATION)
        return inner, squares, df

    def _from_residuals(self, errors: Floats) -> tuple[float, Floats]:
        """In a balanced panel, as if the residuals were the errors."""
        swept = errors[None].copy()
        within(swept, self._groupings)
        df, squares = len(errors) - absorbed_count(self._groupings), float(swept[0] @ swept[0])
        if df < 1 or not squares:
            raise FitError(_NO_VARIATION)
        noise = squares / df
        return noise, np.array([np.mean(g.means(errors[None]) ** 2) - noise / g.sizes[0] for g in self._groupings])

    def _wallace_hussain(self, columns: Floats) -> tuple[float, Floats]:
        """From the residuals of pooled least squares."""
        if not self._balanced:
            raise UnsupportedError('random_method="walhus" needs a balanced panel; use "swar"')
        return self._from_residuals(leftover(columns, regress(columns)))

    def _amemiya(self, columns: Floats) -> tuple[float, Floats]:
        """From the residuals of the within slopes."""
        inner, squares, df = self._within(columns)
        if np.ptp(columns[inner.aliased], axis=1).any():
            raise FitError('random_method="amemiya" needs every regressor to vary within the groups; use "swar"')
        centred, rows = columns - columns.mean(axis=1, keepdims=True), columns.shape[1]
        errors = leftover(centred, inner)
        if self._balanced:
            return self._from_residuals(errors)
        basis, equations, targets = inner.whitener().T @ centred[:-1], [], []
        for each in self._groupings:
            spent = each.count - 1 + float(np.sum(each.means(basis) ** 2 * each.sizes))
            targets.append(each.means(errors[None])[0] ** 2 @ each.sizes - spent * squares / df)
            equations.append([(rows if g is each else each.count) - g.sizes @ g.sizes / rows for g in self._groupings])
        return squares / df, np.linalg.solve(equations, targets)

    def _nerlove(self, columns: Floats) -> tuple[float, Floats]:
        """From the spread of the groups' means of what the within slopes leave."""
        if len(self._groupings) > 1 and not self._balanced:
            raise UnsupportedError('random_method="nerlove" needs a balanced panel for two effects; use "swar"')
        inner, squares, _ = self._within(columns)
        errors = leftover(columns, inner)[None]
        variances = [
            np.cov(each.means(errors), fweights=each.sizes, ddof=0) * each.count / (each.count - 1)
            for each in self._groupings
        ]
        return squares / columns.shape[1], np.array(variances)

    def _swamy_arora(self, columns: Floats) -> tuple[float, Floats]:
        _, squares, df = self._within(columns)
        # Each between sum of squares is set equal to its expectation, which is linear in the variances.
        equations, targets = zip(*(self._between(columns, each, squares / df) for each in self._groupings))  # noqa: B905
        return squares / df, np.linalg.solve(np.array(equations), np.array(targets))

    def _between(self, columns: Floats, grouping: Grouping, noise: float) -> tuple[list[float], float]:
        means, sizes = grouping.means(columns), grouping.sizes.astype(float)
        clear_absorbed(means[:-1], squared_lengths(columns[:-1]))
        fit, _, squares = two_stages(means, self._instruments, sizes)
        if self._instruments:  # As in R, the expectations are those of least squares.
            means = means[self._instruments :]
            fit = regress(means, sizes)
        if grouping.count <= fit.rank:
            raise FitError(
                f"random effects need more levels of {grouping.name!r} ({grouping.count}) than there are "
                'coefficients that vary between them; use model="within", or fewer terms'
            )
        basis, shares = fit.whitener().T @ means[:-1], []
        for other in self._groupings:
            total = columns.shape[1] if other is grouping else grouping.count
            sums = basis * sizes if other is grouping else other.means(basis[:, grouping.codes]) * other.sizes
            shares.append(total - float(np.sum(sums**2)))
        return shares, squares - (grouping.count - fit.rank) * noise

    def transform(self, columns: Floats) -> None:
        """Change `columns`, in place, so that least squares on them is generalised least squares."""
        if len(self._groupings) == 2 and not self._balanced:
            self._whiten(columns)
            return
        means, overall = [each.means(columns) for each in self._groupings], columns.mean(axis=1)
        for j, column in enumerate(columns):
            for grouping, theta, mean in zip(self._groupings, self._thetas, means, strict=False):
                column -= theta * mean[j].take(grouping.codes)
            if len(means) == 2:
                column += self._thetas[2] * overall[j]

    def _whiten(self, columns: Floats) -> None:
        """The larger grouping by its theta; what that leaves of the other has low rank, and so a cheap root."""
        big = int(self._groupings[1].count > self._groupings[0].count)
        first, second, theta = self._groupings[big], self._groupings[1 - big], self._thetas[big]
        if first.count * second.count > 50_000_000 or second.count > 3000:
            raise FitError('the panel is too large and sparse for two-way random effects; use model="within"')
        cross = np.zeros((first.count, second.count))
        cross[first.codes, second.codes] = 1
        kept = 1 - (1 - theta[first.examples]) ** 2
        sizes, directions = np.linalg.eigh(np.diag(second.sizes) - cross.T * (kept / first.sizes) @ cross)
        root = np.sqrt(1 + self._ratios[1 - big] * sizes)
        middle = directions * (self._ratios[1 - big] / (root * (1 + root))) @ directions.T

        def partly(column: Floats) -> Floats:
            return column - theta * first.means(column[None])[0].take(first.codes)

        for column in columns:
            column[:] = partly(column)
            column -= partly((middle @ np.bincount(second.codes, partly(column))).take(second.codes))

    @property
    def sigma2(self) -> PrintedSeries:
        names = [{"idiosyncratic": "idios", "individual": "id"}.get(name, name) for name in self._names]
        return PrintedSeries(self._variances, index=names, copy=True)

    @property
    def theta(self) -> object:
        """One number, or one for each row if the panel is unbalanced; for two effects, a dict of those."""
        thetas = [float(theta[0]) if self._balanced else theta.copy() for theta in self._thetas]
        return thetas[0] if len(thetas) == 1 else dict(zip(("id", "time", "total"), thetas, strict=True))

    def parts(self) -> list[Part]:
        variances, digits = self._variances, shown_digits(3)
        both = format_numbers([*variances, *np.sqrt(variances)], digits)
        shares = format_numbers(round_all((variances / variances.sum()).tolist(), digits - 1), digits)
        table = Cells(self._names, ["var", "std.dev", "share"], [both[: len(shares)], both[len(shares) :], shares])
        names = ["id", "time", "total"]
        if self._balanced:
            texts = [format_number(theta[0], digits) for theta in self._thetas]
            return [table, "theta: " + (" ".join(map("{} ({})".format, texts, names)) if texts[1:] else texts[0])]
        rows = [six_numbers(theta) for theta in self._thetas]
        if len(rows) == 1:
            return [table, "theta:", named_numbers(SIX_NAMES, zap_small(rows[0]), digits)]
        return [table, "theta:", "\n".join(numeric_matrix_lines(names, SIX_NAMES, np.array(rows)))]
