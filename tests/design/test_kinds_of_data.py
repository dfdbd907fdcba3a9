"""Every kind of data gives the fit of plain floats and text, under the right labels."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from formulaic import Formula

from pyreg import DataError, glm, lm, model_frame, model_matrix, poisson, predict, residuals, step, update

pytestmark = pytest.mark.filterwarnings("error")
FORMULA = "y ~ x + I(x^2) + I(x * x * x) + g + flag"


@pytest.fixture
def plain():
    rng = np.random.default_rng(1)
    columns = {"y": rng.poisson(9, 40) * 1.0, "x": rng.integers(20, 120, 40) * 1.0}
    return pd.DataFrame(columns | {"g": rng.choice(["b", "C", "a"], 40).astype(object), "flag": rng.random(40) < 0.5})


def assert_same_fit(fit, reference):
    pd.testing.assert_series_equal(fit.coef, reference.coef, rtol=1e-8, atol=0)
    np.testing.assert_allclose(fit.fitted, reference.fitted, rtol=1e-8)


NULLABLE = [
    *(("x", dtype) for dtype in ("Int8", "UInt16", "Int64", "Float32", "Float64", "float32", object, "Sparse[float]")),
    *(("x", dtype) for dtype in ("int8[pyarrow]", "double[pyarrow]")),
    *(("g", dtype) for dtype in (object, "string[python]", "string[pyarrow]", pd.ArrowDtype(pa.large_string()))),
    ("g", pd.CategoricalDtype(["a", "b", "unused", "C"])),
    *(("flag", dtype) for dtype in ("boolean", "bool[pyarrow]", object)),
    ("y", "Int32"),
]


@pytest.mark.parametrize(
    ("column", "dtype"), [*NULLABLE, ("x", "int8"), ("x", "uint8"), ("x", "float16"), ("y", "uint8")], ids=str
)
def test_dtypes(plain, column, dtype):
    frame = plain.astype({column: dtype})
    before, fit = frame.copy(), glm(FORMULA, poisson, frame)
    assert_same_fit(fit, glm(FORMULA, poisson, plain))
    pd.testing.assert_series_equal(predict(fit, frame), fit.linear_predictors)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(("column", "dtype"), NULLABLE, ids=str)
def test_missing_values_of_each_dtype(plain, column, dtype):
    frame = plain.assign(**{column: plain[column].astype(object).where(plain.index != 3, None).astype(dtype)})
    fit = lm(FORMULA, frame)
    assert_same_fit(fit, lm(FORMULA, plain.drop(3)))
    assert predict(fit, frame).isna().tolist() == [i == 3 and column != "y" for i in range(40)]


@pytest.mark.parametrize(
    ("convert", "units_per_day"),
    [
        (lambda days: [datetime.date(1970, 1, 1) + datetime.timedelta(day) for day in days], 1),
        (lambda days: pd.to_datetime(days, unit="D"), 1),
        (lambda days: pd.to_datetime(days, unit="D").astype("date32[pyarrow]"), 1),
        (lambda days: pd.to_datetime(days + 0.5, unit="D", utc=True), 86400),
    ],
    ids=["date", "midnight", "arrow", "noon"],
)
def test_dates_count_days_and_times_count_seconds(plain, convert, units_per_day):
    frame = plain.assign(x=convert(plain.x))
    fit = lm("y ~ x", frame)
    assert fit.coef["x"] * units_per_day == pytest.approx(lm("y ~ x", plain).coef["x"])
    pd.testing.assert_series_equal(predict(fit, frame.head(2)), fit.fitted.head(2))


def test_a_new_time_at_midnight_is_in_the_units_of_the_fit(plain):
    frame = plain.assign(x=pd.date_range("2020-01-01", periods=40, freq="6h"))
    fit = lm("y ~ x", frame)
    assert predict(fit, frame.iloc[[4]]).item() == pytest.approx(fit.fitted[4])


def test_a_new_time_at_noon_is_in_the_units_of_the_fit(plain):
    fit = lm("y ~ x", plain.assign(x=pd.date_range("2020-01-01", periods=40)))
    assert predict(fit, {"x": pd.to_datetime(["2020-01-01 12:00"])}).item() == pytest.approx(fit.fitted[:2].mean())


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7] * 40),
        pd.Index(np.random.default_rng(2).permutation(40)),
        pd.MultiIndex.from_product([list("abcd"), range(10)], names=["site", "visit"]),
        pd.date_range("2020-01-01", periods=40),
        pd.Index(["a", None] * 20),
    ],
    ids=["duplicated", "shuffled", "multi-level", "dates", "missing"],
)
def test_rows_keep_their_labels_and_arrays_match_by_position(plain, index):
    plain.loc[3, "x"] = np.nan
    y = plain.y.to_numpy()
    arguments = {"weights": y + 1, "subset": y > 0, "na_action": "na.exclude"}
    frame = plain.set_axis(index)
    fit, reference = lm(FORMULA, frame, **arguments), lm(FORMULA, plain, **arguments)
    assert_same_fit(fit, reference)
    for result in (fit.residuals, fit.weights, fit.model, model_matrix(fit)):
        assert result.index.equals(index.delete(3))
    for result in (residuals(fit), predict(fit), predict(fit, frame, interval="confidence")):
        assert result.index.equals(index)
    np.testing.assert_allclose(residuals(fit, "partial"), residuals(reference, "partial"))
    assert "Residuals" in str(lm("y ~ x", frame.head(5)).summary())


def test_columns_that_are_not_named_by_text(plain):
    fit = lm("`0` ~ .", plain.set_axis(range(4), axis=1))
    assert fit.coef.index.tolist() == ["(Intercept)", "`1`", "`2`b", "`2`C", "`3`TRUE"]
    assert predict(fit, {1: 50, 2: "a", 3: False}).item() == pytest.approx(fit.coef.iloc[:2] @ [1, 50])


def test_a_duplicate_column_is_refused_only_if_it_is_used(plain):
    frame = pd.concat([plain, plain[["g"]]], axis=1)
    assert_same_fit(lm("y ~ x", frame), lm("y ~ x", plain))
    for formula in ("y ~ g", "y ~ ."):
        with pytest.raises(DataError, match="2 columns named 'g'"):
            lm(formula, frame)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.to_dict("list"),
        lambda frame: {name: column.to_numpy() for name, column in frame.items()},
        lambda frame: frame.to_records(index=False),
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).cast({"x": pl.Int8}),
        lambda frame: pl.from_pandas(frame).cast({"g": pl.Categorical}),
        pa.Table.from_pandas,
        lambda frame: pa.concat_tables([pa.table(frame.iloc[:9]), pa.table(frame.iloc[9:])]),
    ],
    ids=["lists", "arrays", "records", "polars", "polars int8", "polars categorical", "arrow", "arrow chunks"],
)
def test_other_tables(plain, convert):
    plain.loc[3, "x"] = plain.loc[5, "g"] = None
    table, reference = convert(plain), lm(FORMULA, plain)
    fit = lm(FORMULA, table)
    assert_same_fit(fit, reference)
    assert fit.fitted.index.equals(reference.fitted.index + 1)
    np.testing.assert_allclose(predict(fit, table), predict(reference, plain))
    assert_same_fit(update(fit, "~ ."), reference)
    assert_same_fit(step(lm("y ~ .", table), trace=0, k=0), lm("y ~ .", plain))


def test_a_polars_enum_is_a_factor_with_its_levels(plain):
    table = pl.from_pandas(plain).cast({"g": pl.Enum(["b", "a", "C"])})
    assert_same_fit(lm(FORMULA, table), lm(FORMULA, plain.astype({"g": pd.CategoricalDtype(["b", "a", "C"])})))


def test_variables_of_a_function_and_of_a_comprehension(plain):
    y, x = plain.y.to_numpy(), plain.x.tolist()
    fits = [lm("y ~ poly(x, degree)") for degree in (1, 2)]
    by_degree = {degree: lm("y ~ poly(x, degree)") for degree in (1, 2)}
    assert [fit.rank for fit in fits] == [fit.rank for fit in by_degree.values()] == [2, 3]
    np.testing.assert_allclose(fits[0].fitted, np.polyval(np.polyfit(x, y, 1), x))
    assert predict(fits[1], {"x": x[0]}).item() == pytest.approx(fits[1].fitted[1])


def test_variables_of_a_generator_expression(plain):
    y, x = plain.y.to_numpy(), plain.x.to_numpy()
    assert tuple(lm("y ~ poly(x, degree)").rank for degree in (1, 2)) == (2, 3)
    assert len(x) == len(y)


def test_a_matrix_in_scope(plain):
    y, X = plain.y, np.column_stack([plain.x, plain.flag])
    fit = lm("y ~ X")
    assert fit.coef.index.tolist() == ["(Intercept)", "X1", "X2"]
    assert fit.fitted.index.equals(y.index)
    np.testing.assert_allclose(fit.coef, lm("y ~ x + flag", plain).coef)
    np.testing.assert_allclose(lm("y ~ X[, 1] + X[, 2]").coef, fit.coef)
    np.testing.assert_allclose(predict(fit, {"X": X[:3]}), fit.fitted.iloc[:3])


def test_the_data_come_before_the_caller_and_the_callers_functions_work(plain):
    x = np.zeros(40)

    def halve(values):
        return values / 2 + x

    assert lm("y ~ halve(x)", plain).coef.iloc[1] == pytest.approx(2 * lm("y ~ x", plain).coef["x"])


@pytest.mark.parametrize("text", ["y ~ x * g", "y ~ 0 + g + x", "y ~ np.log(x) + I(x**2)"])
def test_a_formulaic_formula(plain, text):
    np.testing.assert_allclose(lm(Formula(text), plain).coef, lm(text, plain).coef)


def test_parts_of_a_frame_get_the_same_model_matrix(plain):
    frame = plain.astype({"g": "category"})
    part = frame[frame.g != "a"]
    pd.testing.assert_frame_equal(model_matrix("~ g", part), model_matrix("~ g", frame).loc[part.index])
    assert len(model_frame("~ g", part).g.cat.categories) == 3
