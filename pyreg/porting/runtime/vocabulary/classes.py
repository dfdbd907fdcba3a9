"""What R says that a value is: its class, type, names and attributes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyreg.base.errors import UnsupportedError
from pyreg.base.type_names import type_name
from pyreg.fit.call import CallLine
from pyreg.language.deparse import deparse as deparse_node
from pyreg.language.parse import parse
from pyreg.language.syntax import variable_names
from pyreg.language.terms import Formula, read_formula
from pyreg.porting.runtime import cells as held
from pyreg.porting.runtime.cells import cells_of, is_frame, is_scalar
from pyreg.porting.runtime.parts import field
from pyreg.rbase.frames.shape import dim, names
from pyreg.rbase.matrices.making import dimnames
from pyreg.rbase.vectors.arranging import class_
from pyreg.rbase.vectors.factors import levels
from pyreg.rbase.vectors.position import Position
from pyreg.report.htest import HTest

__all__ = [
    *("all_vars", "attr", "class_of", "identical", "inherits", "isTRUE", "is_character", "is_data_frame", "is_factor"),
    *("is_logical", "is_matrix", "is_null", "is_numeric", "is_ordered", "names_of", "typeof"),
    *("attributes", "deparse", "formula_parts", "isFALSE", "is_function", "is_list", "is_vector", "mode"),
]

_CLASSES = {
    "LinearFit": "lm",
    "LinearSummary": "summary.lm",
    "MultiResponseFit": "mlm lm",
    "GlmFit": "glm lm",
    "GlmSummary": "summary.glm",
    "AovFit": "aov lm",
    "AovSummary": "summary.aov listof",
    "AnovaTable": "anova data.frame",
    "NegativeBinomialFit": "negbin glm lm",
    "RobustFit": "rlm lm",
    "GamFit": "gam glm lm",
    "MultinomialFit": "multinom nnet",
    "OrdinalFit": "polr",
    "NlsFit": "nls",
    "LoessFit": "loess",
    "LinearDiscriminant": "lda",
    "QuadraticDiscriminant": "qda",
    "PrincipalComponents": "prcomp",
    "PanelFit": "plm panelmodel",
    "HurdleFit": "hurdle",
    "InflatedFit": "zeroinfl",
    "CoxFit": "coxph",
    "SurvregFit": "survreg",
    "SurvivalCurves": "survfit",
    "LogRankTest": "survdiff",
    "ClassStatistics": "confusionMatrix",
    "Boot": "boot",
    "Roc": "roc",
    "HTest": "htest",
    "Formula": "formula",
    "Tibble": "tbl_df tbl data.frame",
}
# R's fields in R's order. A name with a mark is there only if the fit has weights (*), dropped rows (?) or factors (+).
_LM = "df.residual na.action? contrasts+ xlevels call terms model"
_FIELDS = {
    "lm": f"coefficients residuals effects rank fitted.values assign qr {_LM}",
    "weighted lm": f"coefficients residuals fitted.values effects weights rank assign qr {_LM}",
    "summary.lm": "call terms weights* residuals coefficients aliased sigma df r.squared adj.r.squared fstatistic "
    "cov.unscaled na.action?",
    "glm": "coefficients residuals fitted.values effects R rank qr family linear.predictors deviance aic null.deviance "
    "iter weights prior.weights df.residual df.null y converged boundary model na.action? call formula terms data "
    "offset control method contrasts xlevels",
    "summary.glm": "call terms family deviance aic contrasts df.residual null.deviance df.null iter na.action? "
    "deviance.resid coefficients aliased dispersion df cov.unscaled cov.scaled",
}


_OF_TESTS = "statistic parameter p.value conf.int estimate null.value stderr alternative method data.name".split()  # noqa: SIM905


def class_of(x: Any) -> Any:
    """R's `class`, which for a fit names the function that made it."""
    if isinstance(x, Exception):
        return "try-error"
    if type_name(x) == "SurvivalCurves" and "~" not in str(x.call):  # those that a Cox model predicts
        return ["survfitcox", "survfit"]
    if found := _CLASSES.get(type_name(x), "").split():
        return found if len(found) > 1 else found[0]
    return class_(x)


def inherits(x: Any, what: Any) -> bool:
    return bool({*cells_of(class_of(x)).data} & {*cells_of(what).data})


def names_of(x: Any) -> Any:
    """R's `names`: None if there are none, and for a fit, R's spelling of its fields."""
    if is_frame(x) or isinstance(x, Mapping):
        return names(x)
    if isinstance(x, Position):
        return None if x.name is None else str(x.name)
    if is_scalar(x) or isinstance(x, pd.Series | np.ndarray | list | pd.Categorical):
        labels = None if held.is_list(x) else cells_of(x).names
        return None if labels is None else [str(label) for label in labels]
    cls = _CLASSES.get(type_name(x), "").partition(" ")[0].replace("aov", "lm")
    if isinstance(x, HTest):
        return [name for name in _OF_TESTS if getattr(x, name.replace(".", "_"), None) is not None]
    if cls not in _FIELDS:
        return [str(name).rstrip("_").replace("_", ".") for name in names(x)]
    fit = x._fit if cls.startswith("summary") else x
    has = {"*": fit.weights is not None, "?": "deleted due to" in str(fit.summary()), "+": bool(fit.xlevels)}
    known = _FIELDS["weighted lm" if cls == "lm" and has["*"] else cls].split()
    return [name.rstrip("*?+") for name in known if has.get(name[-1], True)]


def attributes(x: Any) -> Any:
    found = {"names": None if np.ndim(x) == 2 and not is_frame(x) else names_of(x)}
    if is_frame(x):
        found |= {"row.names": list(x.index), "class": class_of(x)}
    elif is_factor(x):
        found |= {"levels": levels(x), "class": class_of(x)}
    elif is_matrix(x):
        found |= {"dim": dim(x), "dimnames": dimnames(x) if any(dimnames(x)) else None}
    elif not (_is_atomic(x) or held.is_list(x)):
        found["class"] = class_of(x)
    found |= getattr(x, "__dict__", {}).get("r_attributes", {})
    return {name: value for name, value in found.items() if value is not None} or None


def attr(x: Any, which: str) -> Any:
    getters = {"names": names_of, "dim": dim, "class": class_of, "levels": levels}
    if which in getters:
        return getters[which](x)
    for kept in (getattr(x, "__dict__", {}).get("r_attributes", ()), getattr(x, "attrs", ())):
        if which in kept:
            return kept[which]  # type: ignore[call-overload]
    if is_frame(x) or isinstance(x, Mapping):
        raise UnsupportedError(f"this {type_name(x)} does not keep R's attribute {which!r}")
    return field(x, which.replace(":", "_"))


def mode(x: Any) -> str:
    return {"integer": "numeric", "double": "numeric", "closure": "function"}.get(typeof(x), typeof(x))


def deparse(expr: Any) -> str:
    if not isinstance(expr, Formula | CallLine):
        raise UnsupportedError("deparse is ported only for a formula or a fit's call")
    return " ".join(str(expr).split())


def typeof(x: Any) -> str:
    if x is None or callable(x):
        return "NULL" if x is None else "closure"
    return cells_of(x).type.replace("factor", "integer") if _is_atomic(x) else "list"


def identical(x: Any, y: Any) -> bool:
    """A port does not tell 1 from 1L, so neither does this."""
    if x is y or not (_is_atomic(x) and _is_atomic(y)):
        if is_frame(x) and is_frame(y):
            return bool(x.index.equals(y.index)) and identical(dict(x.items()), dict(y.items()))
        if isinstance(x, Mapping) and isinstance(y, Mapping):
            return list(x) == list(y) and all(identical(x[key], y[key]) for key in x)
        return x is y or (held.is_list(x) and held.is_list(y) and len(x) == len(y) and all(map(identical, x, y)))

    def traits(value: Any) -> Any:
        cells = cells_of(value)
        labels = [None if side is None else list(map(str, side)) for side in (cells.names, *cells.sides)]
        data = [None if x != x else x for x in cells.data.tolist()]
        return cells.type.replace("integer", "double"), cells.shape, labels, cells.levels, data

    return bool(traits(x) == traits(y))


def _is_atomic(x: Any) -> bool:
    kinds = pd.Series | pd.DataFrame | pd.api.extensions.ExtensionArray | np.ndarray | list | tuple
    return x is not None and (is_scalar(x) or isinstance(x, kinds)) and not (is_frame(x) or held.is_list(x))


def _is_of(x: Any, *types: str) -> bool:
    return _is_atomic(x) and cells_of(x).type in types


def is_numeric(x: Any) -> bool:
    return _is_of(x, "integer", "double")


def is_character(x: Any) -> bool:
    return _is_of(x, "character")


def is_logical(x: Any) -> bool:
    return _is_of(x, "logical")


def is_factor(x: Any) -> bool:
    return _is_of(x, "factor")


def is_ordered(x: Any) -> bool:
    return is_factor(x) and bool(cells_of(x).levels.ordered)


def is_matrix(x: Any) -> bool:
    return _is_atomic(x) and np.ndim(x) == 2


def is_data_frame(x: Any) -> bool:
    return is_frame(x)


def is_null(x: Any) -> bool:
    return x is None


def isTRUE(x: Any) -> bool:
    return is_logical(x) and cells_of(x).data.tolist() == [1]


def all_vars(expr: Any) -> list[str]:
    return variable_names(parse(expr) if isinstance(expr, str) else expr.as_node())


def isFALSE(x: Any) -> bool:
    return is_logical(x) and cells_of(x).data.tolist() == [0]


def is_function(x: Any) -> bool:
    return callable(x) and not is_scalar(x)


def is_list(x: Any) -> bool:
    return typeof(x) == "list"


def is_vector(x: Any) -> bool:
    return held.is_list(x) or (_is_atomic(x) and not is_factor(x) and np.ndim(x) < 2)


def formula_parts(x: Any) -> list[str]:
    formula = read_formula(x)
    return ["~", *(deparse_node(side) for side in (formula.lhs, formula.rhs) if side is not None)]
