"""broom's `augment`: a model's data, with what the model says of each row."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.arguments import checked, match_option
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.design.tables import as_table
from pyreg.fit.capabilities import HasEstimates, HasParts
from pyreg.fit.model import need
from pyreg.fit.regression import HasFamily, HasInfluence
from pyreg.inference.influence.measures import Deletion, is_padded, padding
from pyreg.language.syntax import variable_names
from pyreg.numerics.blocks import Block
from pyreg.report.tables import RFrame
from pyreg.values.convert import as_numbers

_MEASURES = (".resid", ".hat", ".sigma", ".cooksd", ".std.resid")
_PREDICTIONS = {"fit": ".fitted", "lwr": ".lower", "upr": ".upper"}


@checked
def augment_model(
    x: Any,
    data: Any = None,
    newdata: Any = None,
    se_fit: bool = False,
    interval: str = "none",
    conf_level: float = 0.95,
    *,
    type_predict: str | None = None,
    type_residuals: str | None = None,
) -> pd.DataFrame:
    """`augment` for any fit; lm, glm and their kin also get influence measures."""
    fit = need(x, HasEstimates, "augment")
    if isinstance(fit, HasParts):
        raise fit.lacks("one fitted value for each row")
    is_glm = isinstance(fit, HasFamily)
    if not is_glm and (type_residuals is not None or type_predict not in (None, "response")):
        raise ArgumentError("type_predict= and type_residuals= apply to a glm")
    if newdata is not None and (data is not None or type_residuals is not None):
        raise ArgumentError("data= and type_residuals= are for the fitted rows, so they do not go with newdata=")
    if newdata is None:
        fit.frame.inputs.need_memory("augment()")
    options: dict[str, Any] = {"se_fit": True} if se_fit else {}
    if match_option("interval", interval, ("none", "confidence", "prediction")) != "none":
        options |= {"interval": interval, "level": conf_level}
    if is_glm:
        options["type"] = match_option("type_predict", type_predict or "link", ("link", "response"))
    columns = _predictions(fit, newdata, options)
    if newdata is not None:
        table = as_table(newdata, "newdata").to_pandas()
        if not is_glm and fit.classes is None:
            columns |= _new_residuals(fit, newdata, columns[".fitted"])
        return _joined(table, columns)
    if isinstance(fit, HasInfluence):
        kind = match_option("type_residuals", type_residuals or "deviance", ("deviance", "pearson"))
        columns |= _influence_columns(fit, kind == "pearson")
    elif fit.classes is None:
        columns[".resid"] = fit.observed().to_numpy() - columns[".fitted"]
    fit.frame.check_order(data, "data=")
    return _joined(fit.model, columns) if data is None else _with_data(fit, as_table(data).to_pandas(), columns)


def _predictions(fit: HasEstimates, newdata: Any, options: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(fit, HasInfluence):
        if options:
            raise fit.lacks("errors or intervals for augment()")
        expected = fit.expected(newdata)
        if fit.classes is None:
            return {".fitted": expected}
        codes = np.where(np.isnan(expected).any(axis=1), -1, expected.argmax(axis=1))
        return {".fitted": pd.Categorical.from_codes(codes, list(fit.classes))}
    predicted = fit.predict(newdata, **options)
    values = predicted.fit if "se_fit" in options else predicted
    columns = {_PREDICTIONS[name]: values[name] for name in values} if "interval" in options else {".fitted": values}
    if "se_fit" in options:
        columns[".se.fit"] = predicted.se_fit
    rows = ~padding(fit).to_numpy() if newdata is None and is_padded(fit) else slice(None)
    return {name: column.to_numpy()[rows] for name, column in columns.items()}


def _new_residuals(fit: HasEstimates, newdata: Any, fitted: Floats) -> dict[str, Floats]:
    """Residuals, if `newdata` holds the response."""
    table, response = as_table(newdata, "newdata", keep=False), fit.formula.lhs
    if response is None or not any(name in table for name in variable_names(response)):
        return {}
    inputs = replace(fit.frame.inputs, table=table)
    observed = inputs.evaluate(response, inputs.environment(fit.frame.learned))
    return {".resid": as_numbers(observed, f"the response {fit.terms.response!r} in newdata") - fitted}


def _influence_columns(fit: HasInfluence, pearson: bool) -> dict[str, Floats]:
    table = fit.source.collect(partial(Deletion(fit).apply, partial(_row_measures, pearson=pearson)))
    return dict(zip(_MEASURES, table.T, strict=True))


def _row_measures(deletion: Deletion, block: Block, hat: Floats, pearson: bool) -> Floats:
    predictor = deletion.predictor
    residuals = predictor.pearson_residuals if pearson else predictor.deviance_residuals
    standardised = deletion.standardised_pearson if pearson else deletion.standardised
    columns = np.array(
        [
            (predictor.response_residuals if deletion.is_linear else residuals)(block),
            hat,
            deletion.sigma(block, hat),
            deletion.cooks(block, hat),
            standardised(block, hat),
        ]
    )
    if block.weights is not None:
        columns[1:, block.weights == 0] = [[0], [0], [0], [np.nan]]
    return columns.T


def _with_data(fit: HasEstimates, table: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """`table` has the fitted rows or all the data's, of which those left out go; under na.exclude they stay."""
    frame = fit.frame
    if len(table) == frame.rows:
        return _joined(table, columns)
    if len(table) != frame.data_rows or frame.positions is None:
        raise DataError(f"data= has {len(table)} rows, but the fit has {frame.rows}; for other rows use newdata=")
    if not is_padded(fit):
        return _joined(table.take(frame.positions), columns)
    places = frame.label(np.arange(frame.rows), pad=True).fillna(-1).to_numpy(int)
    fills = {".hat": 0.0, ".sigma": fit.root_mean_deviance()} if isinstance(fit, HasInfluence) else {}
    padded = {
        name: pd.api.extensions.take(column, places, allow_fill=True, fill_value=fills.get(name))
        for name, column in columns.items()
    }
    return _joined(table if frame.chosen is None else table.take(frame.chosen), padded)


def _joined(table: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """The table with the columns added. As in broom, labels that do more than count the rows lead, as `.rownames`."""
    index = table.index
    counts = index.dtype.kind == "i" and any(index.equals(pd.RangeIndex(k, len(index) + k)) for k in (1, 0))
    if stale := [name for name in table.columns.tolist() if name in columns]:
        table = table.drop(columns=stale)
    parts = [table, pd.DataFrame(columns, index=index)]
    if not counts and ".rownames" not in table:
        parts.insert(0, pd.DataFrame({".rownames": index.to_flat_index().array}, index=index))
    return RFrame(pd.concat(parts, axis=1))
