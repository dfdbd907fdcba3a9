"""A gam satisfies its own equations, from any source of rows, and refuses what it cannot fit."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyreg as r
from pyreg.models.gam.significance import mixture_tail


def sample(rows=300):
    rng = np.random.default_rng(1)
    x, z, g = rng.uniform(size=rows), rng.uniform(size=rows), rng.choice(list("abc"), rows)
    eta = np.sin(5 * x) + (2 * z - 1) ** 2 + 0.3 * (g == "b")
    columns = {"y": eta + rng.normal(0, 0.4, rows), "n": rng.poisson(np.exp(eta)), "a": rng.gamma(4, np.exp(eta) / 4)}
    return pd.DataFrame(columns | {"x": x, "z": z, "g": g, "w": rng.uniform(0.5, 2, rows)})


D = sample()
RIGHT = "g + s(x) + s(z, bs = 'cr')"
FAMILIES = [("y", r.gaussian()), ("n", r.poisson()), ("a", r.Gamma("log")), ("I(n > 1)", r.binomial("probit"))]


@pytest.mark.parametrize("method", ["GCV.Cp", "REML", "ML"])
@pytest.mark.parametrize(("response", "family"), FAMILIES)
def test_the_score_balances_the_penalty_at_the_least_criterion(response, family, method):
    fit = r.gam(f"{response} ~ {RIGHT}", family, D, method=method)
    pull, beta = np.zeros(len(fit.estimates)), fit.estimates
    for smooth, span, sp in zip(fit.design.smooths, fit.design.smooth_spans, fit.sp, strict=True):
        pull[span] = sp * smooth.penalties[0] @ beta[span]
    assert fit.estfun().sum(axis=0) * fit.scale == pytest.approx(pull, abs=1e-5)
    for change in ([1.05, 1], [0.95, 1], [1, 1.05], [1, 0.95]):
        assert r.update(fit, sp=fit.sp * change).gcv_ubre > fit.gcv_ubre - 1e-9


def test_a_fixed_cubic_spline_is_a_natural_spline():
    fit = r.gam("y ~ s(x, bs = 'cr', k = 5, fx = TRUE)", data=D)
    assert fit.fitted_values.to_numpy() == pytest.approx(r.lm("y ~ ns(x, 4)", D).fitted_values.to_numpy())


def test_many_blocks_and_partitions_give_the_same_fit():
    dask = pytest.importorskip("dask.dataframe")
    d, formula = sample(40_000), f"y ~ {RIGHT} + s(w, by = g, bs = 'cc', k = 4)"
    whole = r.gam(formula, data=d, weights="w", method="REML")
    parted = r.gam(formula, data=dask.from_pandas(d.iloc[::-1], 3, sort=False), weights="w", method="REML")
    assert r.glance(parted).to_numpy() == pytest.approx(r.glance(whole).to_numpy(), rel=1e-6)
    assert parted.predict(d.head()).to_numpy() == pytest.approx(whole.fitted_values.head().to_numpy(), rel=1e-6)


@pytest.mark.parametrize(("response", "family"), FAMILIES[:3])
def test_rows_without_weight_do_not_count(response, family):
    formula, knots = f"{response} ~ s(x, bs = 'cr', k = 6)", {"x": np.linspace(0, 1, 6)}
    zeroed = r.gam(formula, family, D, weights="1 * (z > 0.3)", knots=knots)
    dropped = r.gam(formula, family, D, subset="z > 0.3", knots=knots)
    assert r.glance(zeroed).iloc[0, :7].to_numpy() == pytest.approx(r.glance(dropped).iloc[0, :7].to_numpy(), rel=1e-5)


def test_predictions_add_up_and_keep_gaps():
    fit = r.gam(f"n ~ {RIGHT} + offset(log(w))", r.poisson, D)
    new = D.head(4).assign(x=[0.1, np.nan, 0.5, 0.9])
    link, terms = r.predict(fit, new), r.predict(fit, new, type="terms")
    assert link.isna().tolist() == [False, True, False, False]
    total = terms.sum(axis=1, skipna=False) + terms.attrs["constant"] + np.log(new.w)
    assert total.to_numpy() == pytest.approx(link.to_numpy(), nan_ok=True)
    without = r.predict(fit, new, exclude="s(z)") + terms["s(z)"]
    assert without.to_numpy() == pytest.approx(link.to_numpy(), nan_ok=True)
    assert r.predict(fit, type="lpmatrix").to_numpy() @ fit.estimates + np.log(D.w).to_numpy() == pytest.approx(
        fit.linear_predictors.to_numpy()
    )


def test_marginal_means_and_slopes_take_in_the_smooths():
    fit = r.gam("y ~ g + z + s(x, by = g) + s(w, by = z, k = 4)", data=D)
    grid = pd.DataFrame({"g": list("abc"), "x": 0.3, "z": D.z.mean(), "w": D.w.mean()})
    means = r.summary(r.emmeans(fit, "g", at={"x": 0.3}))
    assert means["emmean"].to_numpy() == pytest.approx(fit.predict(grid).to_numpy())
    slopes = r.avg_slopes(fit).set_index("term")["estimate"]
    for name in "xz":
        change = fit.predict(D.assign(**{name: D[name] + 1e-6})) - fit.predict(D)
        assert slopes[name] == pytest.approx(change.mean() / 1e-6, rel=1e-3)


def test_aliased_columns_are_na_and_a_line_stays_a_line():
    fit = r.gam("y ~ z + I(2 * z) + s(x)", data=D)
    assert np.isnan(fit.estimates).nonzero()[0].tolist() == [2]
    assert "Rank: 11/12" in str(fit.summary())
    assert r.gam("I(3 * x) ~ s(x)", data=D).summary().edf.iloc[0] == pytest.approx(1, abs=1e-3)


def test_the_band_is_two_standard_errors():
    fit = r.gam("y ~ s(x) + te(z, w, k = 3) + s(g, bs = 're')", data=D)
    panel = r.plot(fit, select=1, shade=False, residuals=True).axes[0]
    x, upper = [line for line in panel.lines if line.get_gid() == "band"][1].get_data()
    found = fit.predict({"x": x, "z": 0.5, "w": 1.0, "g": "a"}, type="terms", terms="s(x)", se_fit=True)
    assert upper == pytest.approx((found.fit + 2 * found.se_fit).to_numpy()[:, 0])
    assert len(r.plot(fit).axes) == 3
    assert r.gam_check(fit, k_rep=5).table["k-index"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize("statistic", [0.01, 3, 40, 200])
def test_small_tails_keep_their_digits(statistic):
    assert mixture_tail(statistic, np.ones(3), np.inf) == pytest.approx(stats.chi2.sf(statistic, 3), rel=1e-6, abs=0)
    assert mixture_tail(statistic, np.ones(3), 20) == pytest.approx(stats.f.sf(statistic / 3, 3, 20), rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ("s(x, 4)", "package gam"),
        ("s(x, df = 4)", "package gam"),
        ("lo(x)", "package gam"),
        ("s(round(3 * x))", "4 distinct values"),
        ("s(g)", "needs numbers"),
        ("s(x, bs = 'ad')", "should be one of"),
        ("s(x, z, bs = 'cr')", "use te"),
        ("s(x, id = 1)", "cannot take id"),
        ("s(x, k = 2)", "k= in"),
        ("s(x, k = NA)", "k= in"),
        ("te(x, z, k = 100)", "limit"),
        ("s(x) + s(x, k = 5)", "two smooths"),
        ("s(x):g", "interaction"),
    ],
)
def test_bad_smooths_are_refused(right, words):
    with pytest.raises(r.PyregError, match=words):
        r.gam(f"y ~ {right}", data=D)
