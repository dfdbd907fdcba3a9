import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pyreg import (
    ArgumentError,
    ConvergenceWarning,
    DataError,
    DataWarning,
    SeparationWarning,
    UnsupportedError,
    binomial,
    cv_glmnet,
    data,
    glmnet,
    set_seed,
)

MEANS = {"gaussian": lambda eta: eta, "binomial": expit, "poisson": np.exp}


def simulate(rng, n, p, family="gaussian", shared=1.0):
    z = (rng.standard_normal((n, p)) + shared * rng.standard_normal((n, 1))) / np.hypot(1, shared)
    eta = z[:, 0] - z[:, 1] + z[:, 2] / 2
    y = {"gaussian": rng.normal(eta), "binomial": rng.random(n) < expit(eta), "poisson": rng.poisson(np.exp(eta / 2))}
    return z * rng.uniform(0.5, 5, p) + rng.uniform(-3, 3, p), y[family].astype(float)


def worst_violation(fit, x, y, weights, offset, alpha, factor, standardize, intercept, lower, upper):
    """The largest breach of the optimality conditions along the path, in standardised units."""
    w = weights / weights.sum()
    sd = np.sqrt(w @ (x - w @ x) ** 2)
    unit, factor, rest = sd if standardize else np.ones_like(sd), factor / factor.mean(), y - offset
    y_scale = np.sqrt(w @ (rest - intercept * (w @ rest)) ** 2) if fit.family == "gaussian" else 1.0
    beta, lambdas = fit.beta.to_numpy().T[1:], fit.lambda_[1:, None]
    residuals = w * (y - MEANS[fit.family](fit.a0.to_numpy()[1:, None] + beta @ x.T + offset))
    slope = residuals @ x - lambdas * (1 - alpha) * factor * unit**2 * beta / y_scale
    lasso = lambdas * alpha * factor * unit
    gain_up = np.where(beta < upper - 1e-12, slope - np.where(beta >= 0, lasso, -lasso), 0)
    gain_down = np.where(beta > lower + 1e-12, -slope - np.where(beta <= 0, lasso, -lasso), 0)
    assert ((beta >= lower - 1e-12) & (beta <= upper + 1e-12)).all()
    return max((np.maximum(gain_up, gain_down) / sd).max(), intercept * np.abs(residuals.sum(axis=1)).max())


@pytest.mark.parametrize("family", MEANS)
@pytest.mark.parametrize("shape", [(150, 8), (60, 50), (40, 150), (25, 400)], ids=str)
@pytest.mark.parametrize("seed", range(8))
def test_solutions_are_optimal(family, shape, seed):
    rng = np.random.default_rng([seed, *shape])
    n, p = shape
    x, y = simulate(rng, n, p, family, shared=rng.choice([0, 1, 5]))
    if rng.random() < 0.3:
        x[:, 4], x[:, 5] = x[:, 0], x[:, 1] + x[:, 2]
    alpha, standardize, intercept = [1, 1, 0.5, 0.03, 0][seed % 5], rng.random() < 0.7, rng.random() < 0.8
    weights, offset = rng.uniform(0.1, 2, n) ** rng.integers(2), rng.normal(0, 0.3, n) * rng.integers(2)
    factor = np.append(rng.uniform(0.5, 2, p - 1), rng.integers(2))
    lower, upper = [(-np.inf, np.inf), (-np.inf, np.inf), (0, np.inf), (-0.1, 0.2)][rng.integers(4)]
    options = {"standardize": standardize, "intercept": intercept, "lower_limits": lower, "upper_limits": upper}
    fit = glmnet(x, y, family, weights, offset, alpha, 40, penalty_factor=factor, thresh=1e-16, maxit=10**7, **options)
    assert worst_violation(fit, x, y, weights, offset, alpha, factor, standardize, intercept, lower, upper) < 1e-6


@pytest.mark.parametrize(
    ("family", "shape"),
    [
        ("gaussian", (50, 500)),
        *((family, shape) for family in ("binomial", "poisson") for shape in [(3000, 30), (50, 300)]),
    ],
    ids=str,
)
def test_newtons_default_is_close_to_the_exact_solution(family, shape):
    x, y = simulate(np.random.default_rng(1), *shape, family, shared=3)
    default, tight = glmnet(x, y, family), glmnet(x, y, family, thresh=1e-20)
    np.testing.assert_allclose(default.coef(), tight.coef(), atol=1e-5)
    np.testing.assert_allclose(default.dev_ratio, tight.dev_ratio, atol=1e-9)


@pytest.mark.parametrize("family", MEANS)
@pytest.mark.parametrize("shape", [(200, 6), (40, 80)], ids=str)
def test_large_offsets_cost_no_digits(family, shape):
    x, y = (np.round(each * 1024) / 1024 for each in simulate(np.random.default_rng(2), *shape, family))
    folds = np.arange(len(y)) % 4
    near = cv_glmnet(x, y, family=family, foldid=folds)
    far = cv_glmnet(x + 2.0**30, y + 2.0**30 * (family == "gaussian"), family=family, foldid=folds)
    np.testing.assert_allclose(far.glmnet_fit.beta, near.glmnet_fit.beta, atol=1e-10)
    np.testing.assert_allclose(far.cvm, near.cvm, rtol=1e-6)


@pytest.mark.parametrize("family", MEANS)
def test_folds_equal_separate_fits_despite_an_outlier_and_a_rare_dummy(family):
    x, y = simulate(np.random.default_rng(3), 90, 5, family)
    x[:, 3], x[0, 4], folds = np.arange(90) == 1, 1e9, np.arange(90) % 3
    cv = cv_glmnet(x, y, family=family, foldid=folds, keep=True, thresh=1e-16)
    for k in range(3):
        alone = glmnet(x[folds != k], y[folds != k], family, thresh=1e-16).predict(x[folds == k], s=cv.lambda_)
        np.testing.assert_allclose(cv.fit_preval[folds == k], alone, rtol=1e-5, atol=1e-5)
    np.testing.assert_allclose(cv_glmnet(x, y, family=family, foldid=folds, thresh=1e-16).cvm, cv.cvm, rtol=1e-7)


@pytest.mark.parametrize(
    ("family", "shape"), [("gaussian", (4000, 30)), ("gaussian", (60, 500)), ("binomial", (6000, 9))]
)
def test_results_do_not_depend_on_threads(family, shape, monkeypatch):
    x, y = simulate(np.random.default_rng(4), *shape, family)
    results = []
    for threads in "13":
        monkeypatch.setenv("PYREG_THREADS", threads)
        set_seed(1)
        cv = cv_glmnet(x, y, family=family, nfolds=4)
        results.append(np.append(cv.cvm, cv.coef()))
    np.testing.assert_array_equal(*results)


def test_no_penalty_gives_least_squares():
    x, y = simulate(np.random.default_rng(5), 100, 6, shared=30)
    wanted = np.linalg.lstsq(np.column_stack([np.ones(100), x]), y)[0]
    np.testing.assert_allclose(
        glmnet(x, y, thresh=1e-28, maxit=10**7).coef(s=0, exact=True).iloc[:, 0], wanted, rtol=1e-8
    )


def test_formula_codes_new_rows_as_at_the_fit():
    iris = data("iris")
    fit = glmnet("Sepal.Length ~ poly(Petal.Length, 2) + Species + offset(Sepal.Width)", iris, lambda_=0.01)
    assert list(fit.coef().index[-2:]) == ["Speciesversicolor", "Speciesvirginica"]
    some = iris.loc[[140, 3]].assign(Species=["virginica", "setosa"])
    pd.testing.assert_series_equal(fit.predict(newdata=some), fit.predict(iris).loc[[140, 3]])
    assert fit.predict(some.assign(Species=[None, "setosa"])).isna().tolist() == [True, False]


def test_formula_drops_incomplete_rows_and_their_folds():
    air = data("airquality")
    whole = cv_glmnet("Ozone ~ .", data=air, foldid=air["Month"])
    complete = air.dropna()
    np.testing.assert_allclose(
        whole.cvm, cv_glmnet(complete.iloc[:, 1:], complete["Ozone"], foldid=complete["Month"]).cvm
    )


def test_new_columns_are_matched_by_name_and_classes_keep_theirs():
    cars = data("mtcars")
    fit = glmnet(cars[["wt", "hp"]], np.where(cars["am"], "manual", "auto"), binomial)
    pd.testing.assert_series_equal(fit.predict(cars, s=0.1), fit.predict(cars[["hp", "wt"]], s=0.1))
    assert fit.predict(cars, s=0.1, type="class")["Honda Civic"] == "manual"
    assert fit.predict(s=0.2, type="nonzero") == {"s=0.2": ["wt"]}
    with pytest.warns(DataWarning, match="by position"):
        fit.predict(cars[["wt", "disp"]])


def test_fit_survives_pickling_and_changes_to_the_data():
    x, y = simulate(np.random.default_rng(6), 50, 4)
    kept = x.copy()
    cv = cv_glmnet(x, y, foldid=np.arange(50) % 5)
    np.testing.assert_array_equal(x, kept)
    before = cv.coef(s=0.05, exact=True)
    x[:], y[:] = 0, 0
    twin = pickle.loads(pickle.dumps(cv))
    pd.testing.assert_frame_equal(twin.coef(s=0.05, exact=True), before)
    assert str(twin) == str(cv)
    assert str(cv).splitlines()[1].startswith("Call:  cv.glmnet(x = x, y = y, foldid = ")


def test_running_out_of_passes_warns_and_keeps_what_converged():
    x, y = simulate(np.random.default_rng(7), 100, 10)
    with pytest.warns(ConvergenceWarning, match="maxit=30"):
        short = glmnet(x, y, maxit=30)
    np.testing.assert_allclose(short.coef(), glmnet(x, y).coef().iloc[:, : len(short.lambda_)])


def test_separation_warns_only_without_a_penalty():
    x = np.arange(40.0).reshape(20, 2) ** [1, 0.5]
    with pytest.warns(SeparationWarning):
        glmnet(x, x[:, 0] > 19, "binomial", lambda_=0)
    with warnings.catch_warnings(action="error"):
        glmnet(x, x[:, 0] > 19, "binomial")


def test_plots_show_the_numbers():
    set_seed(1)
    cv = cv_glmnet("mpg ~ wt + hp + qsec", data("mtcars"))
    fit = cv.glmnet_fit
    ax = fit.plot(label=True).axes[0]
    curves = [line for line in ax.lines if line.get_gid() == "path"]
    np.testing.assert_allclose([line.get_ydata() for line in curves], fit.beta)
    np.testing.assert_allclose(curves[0].get_xdata(), -np.log(fit.lambda_))
    assert {text.get_text() for text in ax.texts} == {"wt", "hp", "qsec"}
    guides = [line.get_xdata()[0] for line in cv.plot(sign_lambda=1).axes[0].lines if line.get_gid() == "guide"]
    np.testing.assert_allclose(guides, np.log([cv.lambda_min, cv.lambda_1se]))


X, Y = simulate(np.random.default_rng(8), 30, 3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: glmnet(X), ArgumentError, "a matrix and a response"),
        (lambda: glmnet(X * 1e200, Y), DataError, "too large"),
        (lambda: glmnet(X, Y[1:]), DataError, "29 values"),
        (lambda: glmnet(np.where(X > 5, np.nan, X), Y), DataError, "missing or infinite value in column 'V"),
        (lambda: glmnet(data("iris"), np.arange(150)), DataError, "'Species'"),
        (lambda: glmnet(X, np.full(30, 0.1)), DataError, "y is constant"),
        (lambda: glmnet(X.T, np.full(3, 0.1)), DataError, "y is constant"),
        (lambda: glmnet(X * 0 + 0.1, Y), DataError, "constant"),
        (lambda: glmnet(X, Y, "binomial"), DataError, "two classes"),
        (lambda: glmnet(X, Y, "poisson"), DataError, "negative"),
        (lambda: glmnet(X, Y, "cox"), ArgumentError, "family"),
        (lambda: glmnet(X, Y, binomial("probit")), ArgumentError, "logit"),
        (lambda: glmnet(X, Y, weights=-np.ones(30)), DataError, "weights"),
        (lambda: glmnet(X, Y, alpha=2), ArgumentError, "alpha"),
        (lambda: glmnet(X, Y, lambda_=-1), ArgumentError, "lambda_"),
        (lambda: glmnet(X, Y, lower_limits=1), ArgumentError, "allow zero"),
        (lambda: glmnet(X, Y, penalty_factor=[1, 1]), ArgumentError, "3 columns"),
        (lambda: glmnet(X, Y, penalty_factor={"v1": 0}), ArgumentError, "did you mean 'V1'"),
        (lambda: glmnet(X, Y, control={"fdev": 0}), ArgumentError, "control"),
        (lambda: glmnet(X, Y).predict(X[:, :2]), DataError, "2 columns"),
        (lambda: glmnet(X, Y, offset=Y / 2).predict(X), ArgumentError, "newoffset"),
        (lambda: glmnet(X, Y).coef(s="lambda.min"), ArgumentError, "cv_glmnet"),
        (lambda: cv_glmnet(X, Y, nfolds=2), ArgumentError, "nfolds"),
        (lambda: cv_glmnet(X, Y, nfolds=31), ArgumentError, "30 rows"),
        (lambda: cv_glmnet(X, Y, foldid=[1, 2] * 15), ArgumentError, "3 folds"),
        (lambda: cv_glmnet(X, Y, type_measure="auc"), ArgumentError, "binomial"),
        (lambda: cv_glmnet(X, Y, lambda_=1), ArgumentError, "at least two"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.filterwarnings("ignore::pyreg.ExtrapolationWarning")
@pytest.mark.parametrize("from_formula", [True, False])
def test_a_refit_learns_only_from_its_rows(from_formula):
    births = data("birthwt")[["low", "age", "lwt", "smoke", "ht"]]

    def fit_to(rows):
        given = ("low ~ scale(age) + lwt + smoke + ht", rows) if from_formula else (rows.iloc[:, 1:], rows["low"])
        return cv_glmnet(*given, family="binomial", weights=rows["age"], foldid=rows["lwt"] % 4)

    train, test = np.arange(0, 189, 2), np.arange(1, 189, 2)
    whole, alone = fit_to(births), fit_to(births.iloc[train])
    refit = whole.refit_rows(train)
    np.testing.assert_allclose(refit.cvm, alone.cvm)
    for held_out in (whole.rows_at(test), births.iloc[test]):
        np.testing.assert_allclose(refit.expected(held_out)[:, 1], alone.predict(births.iloc[test], type="response"))
        assert refit.observed(held_out).to_dict() == births["low"].iloc[test].astype(str).to_dict()
    with pytest.raises(UnsupportedError, match="cv_glmnet"):
        whole.glmnet_fit.expected()
