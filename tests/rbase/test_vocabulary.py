"""What R's recorded answers cannot show: files, refusals, and where pandas' labels meet R's positions."""

import pickle

import numpy as np
import pandas as pd
import pytest

import pyreg as r

CARS = r.data("mtcars")


@pytest.mark.parametrize("name", ["iris", "mtcars", "airquality", "esoph"])
def test_a_saved_frame_reads_back(name, tmp_path):
    r.saveRDS(frame := r.data(name), tmp_path / "x.rds")
    pd.testing.assert_frame_equal(r.readRDS(tmp_path / "x.rds"), frame)


def test_a_saved_list_reads_back(tmp_path):
    r.saveRDS({"v": r.c(a=1, b=None), "m": r.data("state.x77"), "t": r.data("Titanic")}, tmp_path / "x.rds")
    back = r.readRDS(tmp_path / "x.rds")
    assert back["v"].isna().to_dict() == {"a": False, "b": True}
    assert back["m"].loc["Ohio", "Frost"] == 124
    assert back["t"].to_dict() == r.data("Titanic").to_dict()


def test_stata_labels_become_unordered_factors(tmp_path):
    frame = pd.DataFrame({"g": [2, 1, np.nan], "part": [1, 2, 9], "x": np.float32([0.5, 1, 2])})
    labels = {"g": {1: "low", 2: "high", 3: "unused"}, "part": {9: "refused"}}
    frame.to_stata(tmp_path / "x.dta", write_index=False, value_labels=labels)
    with pytest.warns(r.DataWarning, match="'part' has labels for only some"):
        read = r.read_dta(tmp_path / "x.dta")
    assert r.levels(read["g"]) == ["low", "high", "unused"] and not read["g"].cat.ordered
    assert read["g"].cat.codes.tolist() == [1, 0, -1]
    assert read["part"].tolist() == [1, 2, 9] and read["x"].dtype == float


def test_a_product_without_names_meets_a_column_by_position():
    d = r.data("cars")
    fitted = r.as_matrix(d[["speed"]]) @ [2]
    np.testing.assert_array_equal(d["dist"] - fitted, d["dist"].to_numpy() - 2 * d["speed"].to_numpy())
    assert (fitted - d["dist"]).index.equals(d.index)


def test_a_fits_matrices_multiply():
    fit = r.lm("mpg ~ wt", CARS)
    np.testing.assert_allclose(r.model_matrix(fit) @ r.coef(fit), r.fitted(fit))
    assert [0, 1] @ r.vcov(fit) @ [0, 1] == pytest.approx(r.vcov(fit).iloc[1, 1])


def test_summaries_in_a_formula_keep_the_fits_value():
    fit = r.lm("mpg ~ I(wt / max_(wt))", CARS)
    np.testing.assert_allclose(r.predict(fit, CARS.head(2)), r.fitted(fit).head(2))


def test_periods_keep_the_fits_levels():
    d = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=12, freq="MS"), "y": np.arange(12.0)})
    np.testing.assert_allclose(r.predict(r.lm("y ~ cut(day, 'quarter')", d), d.tail(1)), [10])


def test_attach_spares_the_users_variables():
    scope = {"r": r, "speed": 1}
    with pytest.warns(r.DataWarning, match="masked"):
        exec("r.attach(r.data('cars')); total = dist.sum(); r.detach()", scope)
    assert (scope["speed"], scope["total"], "dist" in scope) == (1, 2149, False)


def test_inputs_are_left_alone():
    d = r.data("warpbreaks")
    r.transform(d, breaks="-breaks"), r.within(d, wool=None), r.set_colnames(d, list("abc")), r.round_(d, -1)
    r.set_levels(d["wool"], ["x", "y"]), r.set_contrasts(d["wool"], "contr.sum")
    pd.testing.assert_frame_equal(d, r.data("warpbreaks"))


@pytest.mark.parametrize("rows", [199, 200])
def test_both_ways_of_counting_agree(rows):
    x = np.resize([-0.0, 2, -3, 99999, 0], rows)
    assert r.table(x).to_dict() == r.table(r.factor(x)).to_dict()


def test_tables_survive_pickling_and_reordering():
    table = r.data("UCBAdmissions")
    assert str(pickle.loads(pickle.dumps(table))) == str(table)
    assert r.margin_table(table.sort_values(), "Dept").to_dict() == r.margin_table(table, "Dept").to_dict()


def test_a_density_is_drawn():
    found = r.density(CARS["mpg"])
    figure = r.plot(found)
    r.lines(r.density(CARS["mpg"], adjust=2))
    assert len(figure.axes[0].lines) == 2
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_ydata(), found.y)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("solve(matrix([1, 2, 2, 4], 2))", "singular"),
        ("chol(matrix([1, 2, 2, 1], 2))", "not positive definite"),
        ("eigen(matrix([0, 1, -1, 0], 2))", "complex"),
        ("matrix([1, 2, 3], 2, 2)", "evenly"),
        ("matrix(0, 10**6, 10**6)", "limit"),
        ("diag(2) @ diag(3)", "as many columns"),
        ("cov(d) @ colMeans(d)[::-1]", "different orders"),
        ("which([1, 2])", "true and false"),
        ("sprintf('%d', 1.5)", "whole number"),
        ("replicate(3, 1.0)", "lambda"),
        ("with_(d, 'mean(mpgg)')", "did you mean 'mpg'"),
        ("merge(d, d, by='mpgg')", "did you mean 'mpg'"),
        ("aggregate('mpg ~ am', d.head(0), mean)", "no complete rows"),
        ("density([1, None, 2])", "na_rm"),
        ("set_levels(factor(d.cyl), ['a'])", "3 levels"),
        ("margin_table(data('Titanic'), 5)", "from 1 to 4"),
        ("saveRDS(lm('mpg ~ wt', d), 'unwritten.rds')", "pickle"),
        ("lm('mpg ~ write_csv(wt)', d)", "no function"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(r.PyregError, match=message):
        eval(code, {**vars(r), "d": CARS})


@pytest.mark.parametrize("rows", [1000, 1001])
def test_both_precisions_of_covariance_agree(rows):
    x = np.random.default_rng(1).normal(1e6, 1, (rows, 10))
    np.testing.assert_allclose(r.cov(x), np.cov(x.T), atol=1e-9)
    np.testing.assert_allclose(r.cor(x), np.corrcoef(x.T), atol=1e-9)
