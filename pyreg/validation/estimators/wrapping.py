"""`as_estimator`, which loads scikit-learn only when it is called."""

import inspect
import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from pyreg.base.arguments import checked
from pyreg.base.errors import ArgumentError, UnsupportedError
from pyreg.language.syntax import function_names
from pyreg.language.terms import read_formula


@checked
def as_estimator(model: Callable[..., Any], formula: Any, *, classifier: bool | None = None, **options: Any) -> Any:
    """A model function and its formula as a scikit-learn regressor, or as a classifier if it predicts classes.

    `fit(X, y)` puts `y` in the column that the formula's left side names; an array's columns are x0, x1 and so on.
    `formula` and the function's `options` are parameters that a search can vary. The pyreg fit is then `fit_`.

    >>> from importlib.util import find_spec
    >>> cars = data("mtcars")
    >>> not find_spec("sklearn") or as_estimator(lm, "mpg ~ wt").fit(cars, cars.mpg).score(cars, cars.mpg) > 0.75
    True
    """
    if not callable(model):
        raise ArgumentError('give the model function itself, as in as_estimator(lm, "y ~ x")')
    if find_spec("sklearn") is None:
        raise UnsupportedError("as_estimator() needs scikit-learn; run: pip install scikit-learn")
    from pyreg.validation.estimators.adapters import FormulaClassifier, FormulaRegressor

    left = read_formula(formula).lhs
    if left is None:
        raise ArgumentError("the formula needs a response on the left of '~', as in 'y ~ x'")
    if classifier is None:
        classifier = "cbind" not in function_names(left) and _predicts_classes(model, options.get("family"))
    return (FormulaClassifier if classifier else FormulaRegressor)(model, formula).set_params(**options)


def _predicts_classes(model: Callable[..., Any], family: Any) -> bool:
    """scikit-learn must know before the fit: so by the family, or by a result that always has `classes`.

    Those with several kinds of result are known by an argument: kNN's `train`, and a discriminant's `grouping`.
    """
    if family is not None:
        return getattr(family, "family", getattr(family, "__name__", family)) in ("binomial", "quasibinomial")
    result = inspect.signature(model).return_annotation
    if isinstance(result, str):
        result = getattr(sys.modules.get(model.__module__), result, None)
    promised = (inspect.get_annotations(kind).get("classes") for kind in getattr(result, "__mro__", ()))
    return "tuple[str, ...]" in map(str, promised) or bool(
        {"train", "grouping"} & set(inspect.signature(model).parameters)
    )
