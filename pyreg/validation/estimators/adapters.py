"""The estimators themselves. This module imports scikit-learn, so only `as_estimator` and unpickling load it."""

import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from pyreg.base.arguments import did_you_mean
from pyreg.base.arrays import Floats
from pyreg.base.errors import ArgumentError, DataError
from pyreg.design.tables import as_table
from pyreg.fit.response import unwrapped
from pyreg.language.syntax import Name, variable_names
from pyreg.language.terms import read_formula


class FormulaEstimator(BaseEstimator):
    """Its parameters are `model`, `formula`, and any argument of the model function."""

    def __init__(self, model: Callable[..., Any], formula: Any, **options: Any) -> None:
        self.model, self.formula, self.options = model, formula, options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"model": self.model, "formula": self.formula, **self.options}

    def set_params(self, **params: Any) -> Self:
        model, formula = params.pop("model", self.model), params.pop("formula", self.formula)
        known = inspect.signature(model).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
        for name in params:
            if name == "data":
                raise ArgumentError("an estimator gets its data from fit(X, y), and takes no data=")
            if name not in known and not takes_any:
                raise ArgumentError(f"{model.__name__}() has no argument {name!r}{did_you_mean(name, known)}")
        self.model, self.formula, self.options = model, formula, self.options | params
        return self

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """With no `y`, the response is a column of `X`."""
        rows, left = _as_frame(X), read_formula(self.formula).lhs
        names = [] if left is None else variable_names(left)
        if len(names) != 1:
            raise ArgumentError("an estimator's formula needs one variable on its left side, which stands for y")
        if y is None and names[0] not in rows:
            raise DataError(f"give y, or a column {names[0]!r} in X")
        y = rows[names[0]] if y is None else y
        y = y.array if isinstance(y, pd.Series) else y if isinstance(y, pd.Categorical) else np.asarray(y).squeeze()
        if y.shape != (len(rows),):
            raise DataError(f"y should have one value for each of the {len(rows)} rows of X, but has shape {y.shape}")
        if sample_weight is not None and self.options.get("weights") is not None:
            raise ArgumentError("give sample_weight= or the option weights=, not both")
        options = self.options if sample_weight is None else self.options | {"weights": np.asarray(sample_weight)}
        self.n_features_in_, self._is_plain = rows.shape[1], left is not None and isinstance(unwrapped(left), Name)
        data = rows.copy(deep=False)
        data[names[0]] = self._response(y)
        argument = "train" if "train" in inspect.signature(self.model).parameters else "data"
        self.fit_ = self.model(self.formula, **{argument: data}, **options)
        self._check_kind()
        return self

    def _response(self, y: Any) -> Any:
        return y

    def _check_kind(self) -> None:
        raise NotImplementedError


class FormulaRegressor(RegressorMixin, FormulaEstimator):
    """Predicts the mean of y, in y's own units even where the formula transforms it."""

    def _check_kind(self) -> None:
        if self.fit_.classes not in (None, ("0", "1")):
            raise ArgumentError("this model predicts classes; write as_estimator(..., classifier=True)")

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        if not self._is_plain:
            return np.asarray(self.fit_.predict(_as_frame(X), type="original"))
        values = np.asarray(self.fit_.expected(_as_frame(X)))
        return values if self.fit_.classes is None else values[:, 1]


class FormulaClassifier(ClassifierMixin, FormulaEstimator):
    """`classes_` are sorted, as scikit-learn expects; the model itself keeps a categorical's own order."""

    def _response(self, y: Any) -> Any:
        labels = pd.Categorical(y).remove_unused_categories()
        self.classes_ = np.sort(np.asarray(labels.categories))
        self._names = list(map(str, self.classes_))
        return labels.rename_categories(list(map(str, np.asarray(labels.categories))))

    def _check_kind(self) -> None:
        if sorted(self.fit_.classes or ()) != sorted(self._names):
            raise DataError(
                f"the model does not give a probability for each of y's {len(self._names)} values; "
                "for more classes use multinom, and for proportions as_estimator(..., classifier=False)"
            )

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(self.fit_.expected(_as_frame(X)))[:, list(map(self.fit_.classes.index, self._names))]

    def predict(self, X: Any) -> Any:
        probabilities = self.predict_proba(X)
        if gaps := int(np.isnan(probabilities).any(axis=1).sum()):
            raise DataError(f"{gaps} rows of X have missing values, and so no class; impute or drop them first")
        return self.classes_[probabilities.argmax(axis=1)]


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    X = X.toarray() if hasattr(X, "toarray") else X
    if isinstance(X, np.ndarray | list) and np.ndim(X) == 2:
        return pd.DataFrame(X).infer_objects().add_prefix("x")
    return as_table(X, "X", keep=False).to_pandas()
