"""A fit's predictions averaged over rows, as they are or with some variables changed, with delta-method errors."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import did_you_mean, match_option, quoted
from pyreg.base.arrays import Floats, Integers
from pyreg.base.errors import ArgumentError, DataError, withheld_warnings
from pyreg.design.frame import OFFSET, Frame
from pyreg.design.inputs import is_code
from pyreg.fit.capabilities import HasCurve, HasLinearPredictor
from pyreg.fit.estimates import covariance_root, delta_method
from pyreg.fit.grid import grid, is_discrete, predictors
from pyreg.fit.predictors import Predictor
from pyreg.fit.structures.groups import HasRandomEffects
from pyreg.fit.variables import variables_on_rows
from pyreg.inference.sandwich.chosen import refuse_aliased
from pyreg.language.syntax import Name, variable_names
from pyreg.numerics.blocks import Block
from pyreg.values.convert import as_factor, as_numbers, foreign_as_pandas, to_python, to_value
from pyreg.values.kinds import Factor, Text

_LINK_STEP = 1e-5


class Averager:
    """The rows to average over. Each average is an array of groups by outcomes by (the value, then its slopes).

    The slopes are along uncorrelated directions of unit variance, so averages add and subtract as they are.
    """

    def __init__(self, fit: HasCurve, newdata: Any, by: list[str], wts: Any, type: str | None) -> None:
        fit.frame.inputs.need_memory("averaging over the rows")
        refuse_aliased(fit, "some effects cannot be told apart, so drop those terms")
        self.fit, self.is_own, self.fitted = fit, newdata is None, predictors(fit)
        self.outcomes = fit.classes if fit.classes is not None and not isinstance(fit, HasLinearPredictor) else None
        kinds = (
            ("probs", "response") if self.outcomes else ("response", "link")[: 1 + isinstance(fit, HasLinearPredictor)]
        )
        self.type = match_option("type", "link" if type == "lp" else type or kinds[0], kinds)
        if self.type != "link" and isinstance(fit, HasLinearPredictor) and fit.link is not None:
            self.need_level()
        self.newdata = None if newdata is None else self._as_frame(newdata)
        self.columns = {name: self.column(name) for name in self.fitted}
        self.is_mixed = isinstance(fit, HasRandomEffects)
        if isinstance(fit, HasRandomEffects):
            names = [name for name in fit.random_variables if self.newdata is None or name in self.newdata]
            self.columns |= {name: self.column(name) for name in names}
        keys = {name: self.column(name) for name in by}
        weights = self._weights(wts)
        for values in [*keys.values(), *(() if self.is_own else self.columns.values())]:
            weights = weights * values.notna().to_numpy()
        self.rows: Any = slice(None) if weights.all() else np.flatnonzero(weights)
        if not len(weights := weights[self.rows]):
            raise DataError("there is no complete row to average over")
        self.columns = {name: values.iloc[self.rows] for name, values in self.columns.items()}
        self.codes, self.groups = _grouping({name: key.iloc[self.rows] for name, key in keys.items()}, len(weights))
        self.shares = weights / np.bincount(self.codes, weights)[self.codes]
        has_array_offset = self.is_own and OFFSET in fit.frame.values and not is_code(fit.frame.inputs.offset)
        self.recipe = replace(fit.recipe, ranges={}, obstacle=None if has_array_offset else fit.recipe.obstacle)
        self.offset = as_numbers(fit.frame.values[OFFSET], "offset")[self.rows] if has_array_offset else None

    def need_level(self) -> None:
        """Refuse what depends on the level of the linear predictor, if the coefficients do not settle that."""
        if what := self.fit.unknown_level:
            advice = 'avg_slopes() and avg_comparisons() give differences with type="link"'
            raise self.fit.lacks(f"{what}, which this average needs; {advice}")

    def _as_frame(self, newdata: Any) -> pd.DataFrame:
        if isinstance(newdata, str):
            match_option("newdata", newdata, ("mean",))
            return grid(self.fit, {}, self.fitted)[0]
        newdata = foreign_as_pandas(newdata)
        if isinstance(newdata, Mapping):
            return pd.DataFrame(newdata, index=None if any(map(np.ndim, newdata.values())) else [1])
        if not isinstance(newdata, pd.DataFrame):
            raise ArgumentError('newdata= should be a frame, a dict or "mean"')
        return newdata

    def column(self, name: str) -> pd.Series:
        """Any variable of the data, on all the rows."""
        if self.newdata is not None:
            if name not in self.newdata:
                raise DataError(f"newdata has no column {name!r}{did_you_mean(name, list(map(str, self.newdata)))}")
            return self.newdata[name]
        if name in self.fitted:
            return self.fitted[name]
        if (value := self.fit.frame.raw_value(name)) is None:
            table = self.fit.frame.inputs.table
            raise DataError(f"{name!r} is not in the data{did_you_mean(name, table.names if table else [])}")
        return to_python(value, self.fit.frame.labels)

    def _weights(self, wts: Any) -> Floats:
        count = self.fit.frame.rows if self.newdata is None else len(self.newdata)
        prior = self.fit.weights_or_ones() if self.is_own else np.ones(count)
        if wts is None or wts is False:
            return np.sign(prior)
        if wts is True:
            if not self.is_own:
                raise ArgumentError("wts=True takes the fit's weights, which newdata lacks; name one of its columns")
            return prior
        given = to_value(self.column(wts) if isinstance(wts, str) else wts, "wts")
        if self.is_own and not isinstance(wts, str):
            given = variables_on_rows(self.fit.frame, wts, "wts")[0]
        weights = as_numbers(given, "wts")
        if len(weights) != count or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ArgumentError(f"wts= should be {count} numbers, none negative or missing")
        return weights * np.sign(prior)

    def predictor(self, name: Any) -> pd.Series:
        """A predictor on the fitted rows."""
        if not isinstance(name, str) or name not in self.fitted:
            near = did_you_mean(str(name), self.fitted) or f"; it has {quoted(self.fitted)}"
            raise ArgumentError(f"{name!r} is not a predictor of the model{near}")
        return self.fitted[name]

    def levels(self, name: str) -> list[Any] | None:
        """The values of a factor, a logical or a 0/1 variable; None for a measurement."""
        values = self.predictor(name)
        if values.dtype.kind in "mM" or isinstance(values.dtype, pd.PeriodDtype):
            raise ArgumentError(f"{name!r} is a time, which has no unit step; choose variables=, or make it a number")
        if not is_discrete(self.fit, values):
            numbers = values.to_numpy()
            return [0.0, 1.0] if ((numbers == 0) | (numbers == 1)).all() else None
        return list(_sorted_codes(values)[1])

    def frame(self, changes: Mapping[str, Any]) -> Frame:
        """The rows, with each changed variable at one value or at one for each row."""
        if not changes and not self.is_mixed and self.is_own and isinstance(self.rows, slice):
            return self.fit.frame
        columns, count = {name: values.array for name, values in self.columns.items()}, len(self.codes)
        for name, value in changes.items():
            if isinstance(value, np.ndarray):
                columns[name] = value
            else:
                kind = self.fitted[name].dtype
                columns[name] = pd.Series([value], dtype=kind).array.take(np.zeros(count, int))
        with withheld_warnings():
            table = pd.DataFrame(columns, index=pd.RangeIndex(count), copy=False)
            frame = self.recipe.frame_for(table)
            # As in R, each row keeps its groups' effects, which count as known.
            if isinstance(self.fit, HasRandomEffects):
                frame.offset = self.fit.random_part(table) + (0 if frame.offset is None else frame.offset)
        if self.offset is not None:
            frame.offset = self.offset + (0 if frame.offset is None else frame.offset)
        if frame.incomplete is not None:
            raise DataError(f"changing {quoted(changes) or 'the rows'} leaves some rows without a level to predict at")
        return frame

    @cached_property
    def is_linear(self) -> bool:
        """Whether predictions are the inverse link of the model matrix times the parameters, and nothing else."""
        kind = type(self.fit)
        names = ("predictor_on", "predicted_at")
        is_plain = all(getattr(kind, name, None) is getattr(HasLinearPredictor, name) for name in names)
        return is_plain and len(self.fit.parameters) == self.fit.source.width

    @cached_property
    def root(self) -> Floats:
        return covariance_root(self.fit.parameter_covariance())

    def mean(self, changes: Mapping[str, Any], factors: Any = 1.0, logged: bool = False) -> Floats:
        """The average of the predictions, or of their logs, times each row's factor."""
        frame, shares = self.frame(changes), self.shares * factors
        with np.errstate(all="ignore"):
            if not self.is_linear:
                function = partial(self._means_at, frame, shares, logged)
                values, slopes = delta_method(function, self.fit.parameters, self.fit.parameter_covariance())
                return np.concatenate([values[..., None], slopes], axis=-1)
            source = self.fit.source.on(frame)
            means, slopes = self._unlinked(self._eta(source))
            means, slopes = (np.log(np.abs(means)), slopes / means) if logged else (means, slopes)
            return self._summed(source, shares * means, shares * slopes)

    def plain_slope(self, name: str) -> Floats | None:
        """The average slope of a variable that is a term by itself and in no other, for which one pass serves all."""
        terms, uses = self.fit.terms, self.uses(name)
        if (
            not self.is_linear
            or self.is_mixed
            or terms.specials
            or uses != [name]
            or terms.variables[name] != Name(name)
        ):
            return None
        if [term for term in terms.terms if name in term] != [(name,)] or is_code(self.fit.frame.inputs.offset):
            return None
        (j,) = self.fit.design.spans[terms.labels.index(name)]
        effect = self._mean_gain * self.fit.parameters[j]
        effect[..., 1:] += self._mean_gain[..., :1] * self.root[j]
        return effect

    def uses(self, name: str) -> list[str]:
        """The variables of the formula's right side that are computed from `name`."""
        terms = self.fit.terms
        labels = (*terms.predictors(), *terms.all_offsets())
        return [label for label in labels if name in variable_names(terms.variables[label])]

    @cached_property
    def _mean_gain(self) -> Floats:
        """The average slope of the prediction in the linear predictor."""
        source = self.fit.source.on(self.frame({}))
        eta = self._eta(source)
        step = _LINK_STEP * (np.abs(eta).mean() or 1.0)
        bend = (self._unlinked(eta + step)[1] - self._unlinked(eta - step)[1]) / (2 * step)
        return self._summed(source, self.shares * self._unlinked(eta)[1], self.shares * bend)

    def _eta(self, source: Any) -> Floats:
        parameters = self.fit.parameters
        return source.collect(Predictor(parameters, float(source.shift @ parameters)).eta)

    def _unlinked(self, eta: Floats) -> tuple[Floats, Floats]:
        link = getattr(self.fit, "link", None)
        means, slopes = (eta, 1.0) if link is None or self.type == "link" else link.inverse(eta)
        return means, np.broadcast_to(slopes, eta.shape)

    def _summed(self, source: Any, values: Floats, slopes: Floats) -> Floats:
        """Each group's sum of `values`, whose rows have these `slopes` in the linear predictor."""
        count = len(self.groups)
        gradient = source.with_outcome(y=slopes, offset=self.codes.astype(float)).total(partial(_group_sums, count))
        gradient = gradient + np.outer(np.bincount(self.codes, slopes), source.shift)
        return np.column_stack([np.bincount(self.codes, values), gradient @ self.root])[:, None]

    def _means_at(self, frame: Frame, shares: Floats, logged: bool, parameters: Floats) -> Floats:
        fit: Any = self.fit
        values = (fit.predictor_on if self.type == "link" else fit.predicted_at)(frame, parameters)
        values = values.reshape(len(shares), -1)
        if self.outcomes is None and values.shape[1] > 1 + (fit.classes is not None):
            raise fit.lacks("one prediction for each row to average")
        values = values if self.outcomes else values[:, -1:]
        values = np.log(np.abs(values)) if logged else values
        return np.column_stack([np.bincount(self.codes, shares * column) for column in values.T])


def _group_sums(count: int, block: Block) -> Floats:
    """The block's `y` weights its rows, and its `offset` holds their groups."""
    if count == 1:
        return block.transposed_times(block.y)[None]
    from scipy.sparse import csr_array

    places = np.asarray(block.offset).astype(int), np.arange(block.rows)
    return csr_array((block.y, places), shape=(count, block.rows)) @ block.matrix()


def _sorted_codes(values: pd.Series) -> tuple[Integers, list[Any]]:
    """Each row's place among the values that occur, in R's order."""
    value = to_value(values, str(values.name))
    if isinstance(value, Text | Factor) and not isinstance(values.dtype, pd.CategoricalDtype):
        factor = as_factor(value)
        values = pd.Series(pd.Categorical.from_codes(factor.codes, list(factor.levels)))
    codes, levels = pd.factorize(values, sort=True)
    return codes, levels.tolist()


def _grouping(keys: Mapping[str, pd.Series], count: int) -> tuple[Integers, pd.DataFrame]:
    """Each row's group, and the groups that occur, with the first key varying slowest."""
    codes = np.zeros(count, int)
    if not keys:
        return codes, pd.DataFrame(index=range(1))
    for values in keys.values():
        own, levels = _sorted_codes(values)
        _, firsts, codes = np.unique(codes * len(levels) + own, return_index=True, return_inverse=True)
    return codes, pd.DataFrame({name: values.iloc[firsts].array for name, values in keys.items()})
