import numpy as np
import pytest
from pytest import approx

import pyreg as r
from tests.validation.test_cross_validation import MAKERS, sample_frame

cars = r.data("mtcars")


def words_of(report):
    return " ".join(str(report).split())


def test_numbers_are_those_of_the_fits_and_names_those_of_the_caller():
    small, large = r.lm("mpg ~ wt", cars), r.lm("mpg ~ wt + hp", cars)
    table, summary = r.compare(small, large), large.summary()
    r.set_seed(1)
    held_out = r.cross_validate(large).metrics.iloc[0]
    wanted = [32, summary.r_squared, summary.adj_r_squared, summary.sigma, large.AIC(), large.BIC()]
    assert table.statistics["large"].tolist() == approx([*wanted, held_out.RMSE, held_out.MAE])
    assert table.std_errors["large"].tolist() == approx(summary.coefficients["Std. Error"].tolist())
    assert table.coefficients["small"].tolist() == approx([*small.coef, np.nan], nan_ok=True)
    assert table.best == dict.fromkeys(["AIC", "BIC", "CV_RMSE", "CV_MAE"], "large")
    assert list(r.compare(small, large, k=0).best) == ["AIC", "BIC"]


def test_the_table_repeats_and_the_random_stream_is_untouched():
    fits = r.lm("mpg ~ wt", cars), r.cv_glmnet("mpg ~ wt + hp", data=cars, nfolds=3)
    r.set_seed(7)
    wanted = r.runif(4)
    r.set_seed(7)
    before, first, after, second = r.runif(2), str(r.compare(*fits, k=3)), r.runif(2), str(r.compare(*fits, k=3))
    assert [*before, *after] == list(wanted)
    assert first == second


def test_the_base_and_spelling_of_a_log_do_not_matter():
    d = cars.assign(logged=np.log(cars.mpg))
    fits = {left: r.lm(f"{left} ~ wt", d) for left in ("log10(mpg)", "log(mpg)", "logged", "mpg")}
    rows = r.compare(fits).statistics.loc[["AIC", "BIC", "CV_RMSE", "CV_MAE"]]
    assert rows["log10(mpg)"].tolist() == approx(rows["log(mpg)"].tolist())
    assert rows["logged"].tolist() == approx(rows["log(mpg)"].tolist())


@pytest.mark.parametrize(("left", "inverse"), [("y", lambda z: z), ("log(y)", np.exp), ("sqrt(y)", np.square)])
def test_the_true_scale_wins(left, inverse):
    d = sample_frame(1500)
    d["y"] = inverse(3 + 0.6 * d.x + 0.15 * d.e)
    table = r.compare({name: r.lm(f"{name} ~ x", d) for name in ("log(y)", "sqrt(y)", "y")}, k=3)
    assert set(table.best.values()) == {left}
    assert "smearing" in words_of(table)


def test_smearing_a_square_root_averages_over_the_residuals():
    table = r.compare({"root": r.lm("sqrt(mpg) ~ wt", cars), "plain": r.lm("mpg ~ wt", cars)}, group="am")
    errors = []
    for am in (0, 1):
        fit, held = r.lm("sqrt(mpg) ~ wt", cars[cars.am != am]), cars[cars.am == am]
        predicted = fit.coef.iloc[0] + fit.coef.iloc[1] * held.wt.to_numpy()
        errors += list((np.add.outer(predicted, fit.resid.to_numpy()) ** 2).mean(axis=1) - held.mpg)
    assert table.statistics.loc["CV_MAE", "root"] == approx(np.abs(errors).mean())


@pytest.mark.parametrize(
    ("other", "ranked", "words"),
    [
        (lambda: r.glm("carb ~ wt", r.poisson, cars.iloc[1:]), [], "different rows (32, 31)"),
        (lambda: r.glm("gear ~ wt", r.poisson, cars), [], "different responses (carb, gear)"),
        (lambda: r.glm("carb ~ wt", r.poisson, cars.assign(carb=cars.gear)), [], "different values of carb"),
        (lambda: r.glm("carb ~ hp", r.quasipoisson, cars), ["CV_RMSE", "CV_MAE"], "no likelihood"),
        (lambda: r.lm("carb ~ hp", cars), ["CV_RMSE", "CV_MAE"], "densities"),
        (lambda: r.glm("carb ~ hp", r.poisson, cars, weights="gear"), ["CV_RMSE", "CV_MAE"], "weight the rows"),
        (lambda: r.glmnet("carb ~ hp + wt", data=cars), [], "There is no CV"),
    ],
)
def test_what_is_not_comparable_is_not_ranked(other, ranked, words):
    table = r.compare(r.glm("carb ~ wt", r.poisson, cars), other(), k=3)
    assert list(table.best) == ranked
    assert words in words_of(table)


def test_every_model_has_a_column():
    d = sample_frame()
    table = r.compare({name: make(d) for name, make in MAKERS.items()}, k=2)
    assert (table.statistics.loc["n"] == len(d)).all()
    assert table.statistics.loc[["CV_RMSE", "CV_log_loss"]].count().tolist() == [1] * len(MAKERS)
    assert table.coefficients["kNN"].isna().all()


def test_exports_keep_names_as_text():
    table = r.compare({"<b>&_1": r.lm("mpg ~ wt", cars), "other": r.lm("mpg ~ hp", cars)})
    for text, name in [
        (table.to_html(), "&lt;b&gt;&amp;_1"),
        (table.to_markdown(), r"\_1"),
        (table.to_latex(), r"\&\_1"),
    ]:
        assert name in text
        assert "<b>" not in text
        assert "(0.5591)" in text
