"""What a function gives, where that depends on what it was given, which no annotation tells."""

from typing import Any

from pyreg.porting.translating.kinds import COUNT, INVISIBLE, NUMBER, TEXT, UNKNOWN, VECTORS, Kind, Py, new_frame

_REDUCING = {"mean", "sd", "median", "sum_", "prod", "max_", "min_", "IQR", "weighted_mean", "det"}
_ELEMENTWISE = {"exp", "log", "sqrt", "abs_", "round_", "signif", "floor", "ceiling", "log10", "log2", "sin", "cos"}
_ELEMENTWISE |= {"sign"} | {
    kind + law for kind in "dpq" for law in ("norm", "t", "f", "chisq", "logis", "binom", "pois")
}
_PER_ROW = {"fitted", "fitted_values", "resid", "residuals", "rstudent", "rstandard", "hatvalues", "cooks_distance"}
_DRAWS = {"rnorm", "runif", "rbinom", "rpois", "rexp", "rt", "rchisq", "rgamma", "seq", "numeric"}
_FRAMES = {"data_frame", "expand_grid", "read_csv", "read_csv2", "read_table", "read_delim", "read_dta", "merge"}
_FRAMES |= {"as_data_frame", "aggregate", "model_frame", "transform", "within", "augment"}
_SINGLE_RESPONSE = {"LinearFit", "GlmFit", "AovFit", "RobustFit", "NegativeBinomialFit", "NlsFit"}


def result_of(function: str, declared: Kind, values: dict[Any, Py]) -> Kind:
    given = [value.kind for value in values.values()]
    first = given[0] if given else UNKNOWN
    is_vector = first.shape in (*VECTORS, "scalar")
    is_one_vector = values.keys() <= {"object", "newdata", "type"} and not str(values.get("type")).startswith('"t')
    is_fit = first.shape == "object" and first.rows is not None
    if function in _REDUCING or (
        function in ("var", "cov", "cor") and all(k.shape in (*VECTORS, "scalar") for k in given)
    ):
        return NUMBER.but(complete=first.complete) if first.type != "text" else TEXT
    if function in ("nrow", "ncol", "length", "nobs"):
        return COUNT
    if (
        function in _ELEMENTWISE
        and (is_vector or first.shape == "matrix")
        and all(k.shape == "scalar" for k in given[1:])
    ):
        return Kind(
            first.shape,
            "number",
            first.rows,
            first.complete and function not in ("log", "sqrt", "log10", "log2") and function[0] != "q",
        )
    if function == "seq" and given and given[0].shape != "scalar":
        return Kind("array", "number", complete=True)
    if function in _DRAWS:
        return Kind("array", "number", object(), complete=True)
    if function in ("seq_len", "seq_along"):
        return Kind("array", "number", complete=True, positive=True)
    if (
        function == "c"
        and given
        and all(k.shape in ("scalar", "array") for k in given)
        and all(isinstance(key, int) for key in values)
    ):
        types = {kind.type for kind in given}
        return Kind("array", types.pop() if len(types) == 1 else "", None, all(kind.complete for kind in given))
    if (
        function == "c"
        and given
        and all(isinstance(key, str) for key in values)
        and all(k.shape == "scalar" and k.type == "number" for k in given)
    ):
        return Kind("named", "number")
    if function in ("rep", "sample") and first.shape in ("scalar", "array"):
        return Kind("array", first.type, None, first.complete)
    if (
        function in ("factor", "as_factor", "relevel", "cut", "ordered", "as_numeric", "is_na")
        and first.shape == "column"
    ):
        type = {"as_numeric": "number", "is_na": "logical"}.get(function, "factor")
        return Kind(
            "column",
            type,
            first.rows,
            function == "is_na" or (first.complete and len(given) == 1 and first.type != "text"),
        )
    if function in ("head", "tail", "na_omit", "subset", "unique") and first.shape == "frame":
        if "select" in values:
            return new_frame()
        complete = {name: kind.but(complete=True) for name, kind in first.columns.items()}
        return first.but(rows=object(), columns=complete if function == "na_omit" else first.columns)
    if function == "data_frame":
        named = {key: value.kind for key, value in values.items() if isinstance(key, str) and key != "row_names"}
        columns = {key: Kind(type=k.type * (k.type != "text"), complete=k.complete) for key, k in named.items()}
        is_closed = len(named) == len(values) and all(k.shape in (*VECTORS, "scalar") for k in given)
        return new_frame(columns=columns, all_columns=is_closed)
    if function in _FRAMES or (function in ("cbind", "rbind") and any(kind.shape == "frame" for kind in given)):
        return new_frame()
    if function in ("matrix", "as_matrix", "model_matrix", "vcov", "crossprod", "cbind", "rbind"):
        is_sure = function not in ("cbind", "rbind") or all(kind.shape for kind in given)
        return Kind("matrix", "number" * (function in ("model_matrix", "vcov", "crossprod"))) if is_sure else UNKNOWN
    if function in ("update", "step", "stepAIC") and first.shape == "object":
        return first.but(rows=first.rows and object())
    if is_fit and (
        (function in _PER_ROW and len(given) == 1)
        or (function == "predict" and is_one_vector and "newdata" not in values)
    ):
        return Kind("named", "number", first.rows)
    if is_fit and function in ("coef", "coefficients"):
        return Kind("named", "number", ("coef", first.rows))
    if function == "predict" and is_fit and is_one_vector:
        return Kind("named", "number", values["newdata"].kind.rows if "newdata" in values else None)
    if function in ("options", "par", "attach", "detach", "set_seed"):
        return INVISIBLE
    if function == "emmip" and "plotit" not in values:
        return INVISIBLE
    if function in ("emmeans", "emtrends"):
        return Kind("object")
    if function == "anova" and is_fit:
        return Kind(type="anova")
    if function in ("which_max", "which_min"):
        return Kind(type="number")
    if getattr(declared.cls, "__name__", "") in _SINGLE_RESPONSE and not any(
        "cbind" in v.text for v in values.values()
    ):
        return declared.but(rows=object())
    return declared
