"""Regression on principal or partial least squares components (Mevik and Wehrens, 2007)."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import check_count, check_flag, checked, match_option
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, DataWarning, warn
from pyreg.design.frame import Frame, build_frame
from pyreg.design.sources import matrix_of
from pyreg.fit.call import CallLine
from pyreg.fit.estimates import one_row, tidy_frame
from pyreg.fit.linear import numeric_response
from pyreg.fit.model import FormulaModel, Model
from pyreg.fit.rules import Linear, Rule, Tuning
from pyreg.models.components import solver
from pyreg.models.components.plots import plot_components
from pyreg.models.components.segments import SegmentErrors, choose_segments
from pyreg.models.components.summary import ComponentsSummary
from pyreg.models.components.tables import Loadings, by_count, count_labels
from pyreg.numerics.threads import one_blas_thread
from pyreg.report.arrays import RVector
from pyreg.report.markup import Part
from pyreg.report.series import PrintedSeries
from pyreg.report.tables import RMatrix, RowMatrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ALGORITHMS = {
    "kernelpls": "kernel",
    "widekernelpls": "wide kernel",
    "simpls": "simpls",
    "oscorespls": "orthogonal scores",
    "svdpc": "singular value decomposition",
}


class ComponentsFit(FormulaModel):
    """The result of `pcr` or `plsr`, with `ncomp`, `scores`, `loadings`, `projection` and `validation`.

    >>> pcr("mpg ~ wt + hp + disp", data=data("mtcars")).ncomp
    3
    """

    plumbing = "squared_errors counts_of stored_rule"

    def __init__(self, frame: Frame, call: CallLine, **options: Any) -> None:
        super().__init__(frame, call, **options)
        self.method = match_option("method", options["method"], list(_ALGORITHMS))
        validation = match_option("validation", options["validation"], ("none", "CV", "LOO"))
        if frame.terms.offsets or not frame.terms.terms:
            raise ArgumentError(f"{call.function}() needs at least one predictor, and takes no offset")
        self._y, self._names, rows = numeric_response(frame), self._column_names(), frame.rows
        self._segments, kind = choose_segments(rows, validation, options["segments"], options["segment_type"])
        self.ncomp = self._count(options["ncomp"])
        data = np.empty((rows, len(self._names) + 1), order="F")
        data[:, :-1], data[:, -1] = self._matrix(frame), self._y
        means = data.mean(axis=0)
        data -= means
        self._centre, self.Ymeans = means[:-1], float(means[-1])
        is_scaled, is_principal = check_flag("scale", options["scale"]), self.method == "svdpc"
        with one_blas_thread(data.size > 8000):
            factor = solver.triangle(data) if solver.is_tall(data[:, :-1]) else data
            self._scale = (
                solver.spreads(factor[:, :-1], rows, self._centre, self._names)
                if is_scaled
                else np.ones(len(means) - 1)
            )
            x = factor[: len(self._names) if factor is not data else None, :-1] / self._scale
            fitter = solver.principal if is_principal else solver.partial_least_squares
            found = fitter(x[None], factor[None, : len(x), -1], self.ncomp)
            self._slopes, self._found = found.coefficients()[0], solver.Components(*(each[0] for each in found))
            self.Xtotvar, self._total = float((x * x).sum()), float(factor[:, -1] @ factor[:, -1])
            misses = factor[:, -1:] - factor[:, :-1] @ (self._slopes / self._scale).T
            self._squares = np.append(self._total, (misses**2).sum(axis=0))
            self.validation = None
            if self._segments:
                errors, overall = solver.cross_validated(data, self._segments, self.ncomp, is_scaled, is_principal)
                self.validation = self._held_out(kind, errors, overall)
        if (real := np.count_nonzero(self._found.squares)) < self.ncomp:
            warn(f"the predictors have only {real} components to give, so the later ones add nothing", DataWarning)

    def _column_names(self) -> list[str]:
        """Those of one matrix go without its name."""
        names, variables = self.design.names[int(self.design.intercept) :], self.design.variables
        label, variable = next(iter(variables.items()))
        is_named = len(variables) == 1 and variable.is_matrix and getattr(self.frame.values[label], "names", None)
        return [name.removeprefix(label) for name in names] if is_named else names

    def _count(self, asked: Any) -> int:
        rows, most = self.frame.rows, min(self.frame.rows - 1, len(self._names))
        if isinstance(asked, pd.DataFrame | dict):
            raise ArgumentError("as in R, the second argument is ncomp; give the frame as data=")
        if asked is not None and check_count("ncomp", asked) > most:
            raise ArgumentError(f"ncomp={asked} is more than the {most} components that these rows and columns have")
        count = min(int(asked or most), rows - max(map(len, self._segments), default=0) - 1)
        if count < 1:
            raise DataError(f"too few rows ({rows}) to fit a component{' in every fold' * bool(self._segments)}")
        if asked is not None and count < asked:
            warn(f"ncomp is reduced to {count}, the most that every fold of the validation can fit", DataWarning)
        return count

    def _held_out(self, kind: str, errors: Floats, overall: Floats) -> SegmentErrors:
        labels, rows = count_labels(range(1, self.ncomp + 1)), self.frame.rows
        return SegmentErrors(
            [(each + 1).view(RVector) for each in self._segments],
            kind,
            self.frame.label(self._y[:, None] - errors, labels),
            PrintedSeries(np.einsum("ij,ij->j", errors, errors), index=labels),
            self._total * (rows / (rows - 1)) ** 2,
            PrintedSeries(overall, index=labels),
        )

    def _matrix(self, frame: Frame) -> Floats:
        x = matrix_of(frame, self.design)[:, int(self.design.intercept) :]
        return x if frame.incomplete is None else np.where(frame.incomplete[:, None], np.nan, x)

    def _standardised(self, newdata: Any) -> tuple[Floats, Any]:
        """The rows, and what labels them. As in R, a matrix is taken to be the model matrix."""
        is_matrix = isinstance(newdata, pd.DataFrame) and list(newdata.columns) == self._names
        if isinstance(newdata, np.ndarray) or (is_matrix and not set(self.recipe.columns) <= set(self._names)):
            table = pd.DataFrame(newdata) if is_matrix else pd.DataFrame(np.atleast_2d(newdata)).rename(lambda i: i + 1)
            if table.shape[1] != len(self._names) or not all(kind.kind in "fiub" for kind in table.dtypes):
                raise DataError(f"a matrix as newdata needs {len(self._names)} columns of numbers, as the fit has")
            x, label = table.to_numpy(float), lambda values, names: RowMatrix(values, table.index, names)
        else:
            frame = self.frame_on(newdata)
            x, label = self._matrix(frame), lambda values, names: frame.label(values, names, newdata is None)
        return (x - self._centre) / self._scale, label

    def counts_of(self, ncomp: Any, least: int = 1) -> Integers:
        """The numbers of components that `ncomp=` asks for; by default, all."""
        if ncomp is None:
            return np.arange(1, self.ncomp + 1)
        counts = [check_count("ncomp", each, least) for each in np.ravel(ncomp).tolist()]
        if not counts or max(counts) > self.ncomp:
            raise ArgumentError(f"ncomp= should be from {least} to {self.ncomp}, the number of components fitted")
        return np.array(counts)

    def expected(self, newdata: Any = None) -> Floats:
        return self._standardised(newdata)[0] @ self._slopes[-1] + self.Ymeans

    def predict(self, newdata: Any = None, ncomp: Any = None, type: str = "response") -> Any:
        """The "response" from `ncomp` components: a Series, or for several numbers a column each. Or the "scores"."""
        (x, label), counts = self._standardised(newdata), self.counts_of(ncomp)
        if match_option("type", type, ("response", "scores")) == "scores":
            return label(x @ self._projection[counts - 1].T, [f"Comp {count}" for count in counts])
        table = label(x @ self._slopes[counts - 1].T + self.Ymeans, count_labels(counts))
        return by_count(table, self.terms.response)

    def stored_rule(self) -> Rule:
        first, counts = int(self.design.intercept), self.counts_of(None)
        slopes = np.pad((self._slopes / self._scale).T, ((first, 0), (0, 0)))
        eta = Linear(self.design, slopes, self.Ymeans - self._centre @ slopes[first:])
        return Rule({"eta": eta}, columns=count_labels(counts), tuning=Tuning("ncomp", counts, expected=counts[-1]))

    def fitted_of(self, pad: bool = True) -> Any:
        return by_count(pd.DataFrame(self.predict(None if pad else self.frame)), self.terms.response)

    def residuals_of(self, type: str | None = None, pad: bool = True) -> Any:
        match_option("type", type or "response", ("response",))
        errors = self._y[:, None] - self.Ymeans - self._standardised(None)[0] @ self._slopes.T
        return by_count(self.frame.label(errors, count_labels(self.counts_of(None)), pad), self.terms.response)

    @checked
    def coef(self, ncomp: Any = None, *, intercept: bool = False) -> Any:
        """The coefficients from `ncomp` components. With `scale`, they are per standard deviation, as in R."""
        counts = self.counts_of(self.ncomp if ncomp is None else ncomp)
        values, names = self._slopes[counts - 1].T, self._names
        if intercept:
            values, names = (
                np.vstack([self.Ymeans - self._centre / self._scale @ values, values]),
                ["(Intercept)", *names],
            )
        return by_count(pd.DataFrame(values, names, count_labels(counts), copy=True), self.terms.response)

    coefficients = property(lambda self: self.coef(self.counts_of(None)))

    @cached_property
    def _lengths(self) -> Floats:
        """SIMPLS gives its scores unit length."""
        squares = self._found.squares[:, None]
        return np.sqrt(np.where((squares > 0) & (self.method == "simpls"), squares, 1))

    @property
    def _projection(self) -> Floats:
        return self._found.projection / self._lengths

    def _by_component(self, kind: Any, values: Floats, names: list[str] | None = None) -> Any:
        return kind(values.T, names or self._names, [f"Comp {k + 1}" for k in range(self.ncomp)], copy=True)

    @property
    def scores(self) -> pd.DataFrame:
        return self.predict(self.frame, type="scores")

    @property
    def projection(self) -> pd.DataFrame:
        return self._by_component(RMatrix, self._projection)

    @property
    def loadings(self) -> pd.DataFrame:
        return self._by_component(Loadings, self._found.loadings * self._lengths)

    @property
    def loading_weights(self) -> pd.DataFrame:
        if self.method in ("svdpc", "simpls"):
            raise self.lacks(f"loading weights with method={self.method!r}; see its projection")
        return self._by_component(Loadings, self._found.weights)

    @property
    def Yloadings(self) -> pd.DataFrame:
        return self._by_component(Loadings, self._found.slopes[:, None] * self._lengths, [str(self.terms.response)])

    @property
    def Xvar(self) -> pd.Series:
        values = (self._found.loadings**2).sum(axis=1) * self._found.squares
        return PrintedSeries(values, index=[f"Comp {k + 1}" for k in range(self.ncomp)])

    @property
    def Xmeans(self) -> pd.Series:
        return PrintedSeries(self._centre / self._scale, index=self._names)

    @property
    def scale(self) -> pd.Series | None:
        return PrintedSeries(self._scale, index=self._names, copy=True) if self.options["scale"] else None

    def squared_errors(self, estimate: str, newdata: Any = None) -> tuple[Floats, float]:
        """The mean squared error of each number of components from none, and that of the responses about their mean."""
        rows, held = self.frame.rows, self.validation
        if estimate == "train":
            return self._squares / rows, self._total / rows
        if estimate == "test":
            if newdata is None:
                raise ArgumentError('estimate="test" needs newdata=')
            frame = self.frame_on(newdata, with_response=True)
            y, fits = numeric_response(frame), self._standardised(frame)[0] @ self._slopes.T
            errors = (y - self.Ymeans)[:, None] - np.pad(fits, ((0, 0), (1, 0)))
            if not (complete := ~np.isnan(errors).any(axis=1)).any():
                raise DataError("newdata has no complete rows")
            squares = (np.column_stack([errors, y - y[complete].mean()])[complete] ** 2).mean(axis=0)
            return squares[:-1], float(squares[-1])
        if held is None:
            raise self.lacks('cross-validated errors; fit it with validation="CV" or "LOO"')
        errors = np.append(held.PRESS0, held.PRESS) / rows
        if estimate == "adjCV":  # The folds' fits have fewer rows, and so larger errors, than the whole.
            errors[1:] += self._squares[1:] / rows - held.adj.to_numpy()
        return errors, self._total / rows

    def refit_rows(self, positions: Integers) -> Model:
        plain = {"validation": "none", "segments": None, "segment_type": None}
        return type(self)(build_frame(self.rows_at(positions)), self.call, **self.options | plain)

    def nobs(self) -> int:
        return self.frame.rows

    def measures(self) -> dict[str, float]:
        return {"n": self.frame.rows, "R2": 1 - self._squares[-1] / self._total}

    @checked
    def tidy(self, ncomp: int | None = None) -> pd.DataFrame:
        """The coefficients from `ncomp` components, which have no standard errors."""
        values = self.coef(None if ncomp is None else check_count("ncomp", ncomp), intercept=True)
        return tidy_frame({"term": list(values.index), "estimate": values.to_numpy()})

    def glance(self) -> pd.DataFrame:
        """The measures of the fit with all its components."""
        kinds = {"rmse": "train"} | ({"rmse.cv": "CV"} if self.validation else {})
        errors = {name: np.sqrt(self.squared_errors(kind)[0][-1]) for name, kind in kinds.items()}
        return one_row({"ncomp": self.ncomp, "r.squared": self.measures()["R2"], **errors, "nobs": self.frame.rows})

    @checked
    def summary(self, what: str = "all", digits: int = 4) -> ComponentsSummary:
        """The cross-validated errors, and the shares of variance explained; or only "validation" or "training"."""
        return ComponentsSummary(self, match_option("what", what, ("all", "validation", "training")), digits)

    def plot(self, plottype: str = "prediction", **options: Any) -> "Figure":
        """The "prediction" or "coefficients" of `ncomp` components; "scores" or "loadings" of `comps`; "validation"."""
        return plot_components(self, plottype, **options)

    def parts(self) -> list[Part]:
        kind = "Principal component" if self.method == "svdpc" else "Partial least squares"
        title = f"{kind} regression, fitted with the {_ALGORITHMS[self.method]} algorithm."
        held = self.validation.parts() if self.validation else []
        return [title, *held, "Call:\n" + str(self.call).replace("\n", "")]
