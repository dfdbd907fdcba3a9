"""What R's records cannot show: definitions by brute force, many blocks, departures from R, and refusals."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyreg as r
from pyreg.design import sources
from pyreg.inference.influence.abbreviation import abbreviate
from pyreg.inference.sandwich.chosen import chosen_covariance


@pytest.fixture
def d():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"x": rng.normal(50, 3, 240), "z": rng.normal(size=240), "w": rng.uniform(0.5, 3, 240)})
    frame["g"] = [f"g{i % 30}" for i in range(240)]
    frame["firm"] = rng.integers(0, 12, 240)
    frame["y"] = 20 + 0.2 * frame.x + frame.z + rng.normal(size=240)
    frame["count"] = rng.poisson(np.exp(1 + 0.3 * frame.z))
    return frame


def test_measures_equal_refits_without_the_row(d):
    fit, without = r.lm("y ~ x + z", d, weights="w"), r.lm("y ~ x + z", d.drop(7), weights="w")
    assert_allclose(r.dfbeta(fit).loc[7], fit.coef - without.coef)
    assert_allclose(r.influence(fit).sigma[7], without.sigma())
    assert_allclose(r.covratio(fit)[7], np.linalg.det(without.vcov()) / np.linalg.det(fit.vcov()))


RESULTS = {
    "hat": r.hatvalues,
    "dfbetas": r.dfbetas,
    "HC5": lambda fit: r.vcovHC(fit, "HC5"),
    "clusters": lambda fit: r.vcovCL(fit, "~ firm"),
    "HC2 clusters": lambda fit: r.vcovCL(fit, "~ firm", "HC2"),
    "NeweyWest": r.NeweyWest,
    "bptest": lambda fit: r.bptest(fit).statistic,
    "dwtest": lambda fit: r.dwtest(fit).p_value,
    "bgtest": lambda fit: r.bgtest(fit, 2, order_by="~ z").statistic,
    "resettest": lambda fit: r.resettest(fit).statistic,
    "ncvTest": lambda fit: r.ncvTest(fit).ChiSquare,
    "boxcox": lambda fit: r.boxcox(fit, plotit=False).y,
    "augment": lambda fit: r.augment(fit)[".cooksd"],
}


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x + z + g"])
@pytest.mark.parametrize("name", RESULTS)
def test_many_blocks_agree_with_one(d, formula, name, monkeypatch):
    whole = RESULTS[name](r.lm(formula, d))
    monkeypatch.setattr(sources, "_MOST_BLOCK_ROWS", 50)
    monkeypatch.setattr(sources, "_SAMPLED_ROWS", 20)
    fit = r.lm(formula, d)
    fit.source.block_rows, fit.source._only_block = 50, None
    assert_allclose(RESULTS[name](fit), whole, rtol=1e-6, atol=1e-10)


def test_core_diagnostics_send_only_small_picklable_functions(d, monkeypatch):
    big = pd.concat([d] * 20)
    fits, original = [r.lm("y ~ x + z", big), r.glm("count ~ x + z", r.poisson, big)], sources.FrameSource.map

    def shipped(source, function):
        sent = pickle.dumps(function)
        assert len(sent) < 10_000
        return original(source, pickle.loads(sent))

    monkeypatch.setattr(sources.FrameSource, "map", shipped)
    monkeypatch.delattr(sources.FrameSource, "matrix")
    for fit in fits:
        for function in (r.hatvalues, r.rstandard, r.rstudent, r.cooks_distance, r.vif, r.vcovHC, r.tidy, r.glance):
            assert len(function(fit))


def test_rows_of_weight_zero_count_as_absent(d):
    d["w"] = d.w * (d.firm > 0)
    fit, cut = r.lm("y ~ x + z", d, weights="w"), r.lm("y ~ x + z", d[d.firm > 0], weights="w")
    for kind in ("const", "HC0", "HC1", "HC3", "HC4"):
        assert_allclose(r.vcovHC(fit, kind), r.vcovHC(cut, kind))
    for kind in ("HC1", "HC2"):
        assert_allclose(r.vcovCL(fit, "~ firm", kind), r.vcovCL(cut, "~ firm", kind))
    assert_allclose(r.ncvTest(fit).ChiSquare, r.ncvTest(cut).ChiSquare)


def test_excluded_and_weightless_rows_keep_their_labels(d):
    d.loc[2, "w"], d.loc[5, "x"] = 0, np.nan
    fit, cut = r.lm("y ~ x", d, weights="w", na_action="na.exclude"), r.lm("y ~ x", d.drop([2, 5]), weights="w")
    found = r.cooks_distance(fit)
    assert 2 not in found.index and np.isnan(found[5]) and r.hatvalues(fit)[5] == 0
    pd.testing.assert_series_equal(found.dropna(), r.cooks_distance(cut))
    table = r.augment(fit, data=d, se_fit=True)
    assert len(table) == len(d) and np.isnan(table.loc[5, ".fitted"]) and table.loc[5, ".hat"] == 0
    assert_allclose(table[".cooksd"].drop([2, 5]), r.cooks_distance(cut))
    assert_allclose(table[".resid"], d.y - table[".fitted"])
    assert len(r.augment(fit)) == len(r.augment(r.lm("y ~ x", d), data=d)) == len(d) - 1


def test_robust_errors_survive_a_cubic_in_years(d):
    d["year"] = 1950 + np.arange(len(d)) % 70
    raw, centred = (r.lm(f"y ~ {x} + I({x}^2) + I({x}^3)", d) for x in ("year", "I(year - 1985)"))
    for covariance in (r.vcovHC, lambda fit: r.NeweyWest(fit, lag=3), lambda fit: r.vcovCL(fit, "~ firm")):
        assert_allclose(covariance(raw).iloc[-1, -1], covariance(centred).iloc[-1, -1], rtol=1e-7)


def test_chosen_covariance_matches_labels_and_pads_the_aliased(d):
    fit = r.lm("y ~ x + I(2 * x) + z", d)
    robust = r.vcovHC(fit)
    wanted = robust.reindex(index=fit.coef.index, columns=fit.coef.index).to_numpy()
    for given in (r.vcovHC, robust, robust.to_numpy(), robust.iloc[::-1, ::-1], wanted):
        assert_allclose(chosen_covariance(fit, given), wanted)


def test_results_share_no_memory_with_the_fit_or_data(d):
    fit, before = r.lm("y ~ x + z", d), d.copy()
    for table in (r.tidy(fit), r.augment(fit), r.augment(fit, data=d), r.augment(fit, newdata=d), r.coeftest(fit)):
        table.iloc[:, 1] = 0.0
    pd.testing.assert_frame_equal(d, before)
    assert_allclose(fit.coef, r.lm("y ~ x + z", d).coef)
    assert_allclose(fit.model["x"], d.x)


def test_other_models_are_served_through_the_fit_protocol(d):
    d["band"] = pd.qcut(d.y, 3, labels=["low", "mid", "high"])
    ordinal = r.polr("band ~ x + z", d)
    assert r.augment(ordinal)[".fitted"].tolist() == list(r.predict(ordinal))
    assert r.vif(ordinal).index.tolist() == ["x", "z"]
    assert_allclose(r.coeftest(ordinal)["Std. Error"], r.tidy(ordinal)["std.error"])


def test_abbreviations_stay_distinct():
    assert abbreviate(["Speciesversicolor", "Speciesvirginica", "wt"]) == ["Spcsvrs", "Spcsvrg", "wt"]


def test_boxcox_marks_the_interval(d):
    profile = r.boxcox(r.lm("Volume ~ Girth + Height", r.data("trees")))
    [ax] = profile.figure.axes
    _, best, low, high = (line.get_xdata()[0] for line in ax.lines if line.get_gid() == "guide")
    assert low < best == profile.x[profile.y.argmax()] < high
    assert_allclose(np.interp([low, high], profile.x, profile.y), profile.y.max() - r.qchisq(0.95, 1) / 2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d: r.vcovHC(r.lm("y ~ x + I(z == max(z))", d)), "leverage one"),
        (lambda d: r.vif(r.lm("y ~ 0 + x + z", d)), "no intercept"),
        (lambda d: r.dwtest("y ~ x", data=d, exact=True), "normal approximation"),
    ],
)
def test_doubtful_results_warn(d, call, words):
    with pytest.warns(r.PyregWarning, match=words) as caught:
        call(d)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d, fit: r.hatvalues(d), "a DataFrame does not have"),
        (lambda d, fit: r.tidy([1]), "a list does not have"),
        (lambda d, fit: r.rstudent(r.lm("y ~ x", d[:2])), "residual degrees of freedom"),
        (lambda d, fit: r.coeftest(r.lm("y ~ x", d[:2])), "residual degrees of freedom"),
        (lambda d, fit: r.vif(fit), "at least 2"),
        (lambda d, fit: r.vif(r.lm("y ~ x + I(2 * x)", d)), "aliased"),
        (lambda d, fit: r.vcovCL(fit, [1, 2]), "2 values"),
        (lambda d, fit: r.vcovCL(fit, "~ frm"), "did you mean 'firm'"),
        (lambda d, fit: r.vcovCL(fit, d.firm * 0), "at least 2 clusters"),
        (lambda d, fit: r.vcovCL(fit, d.firm.where(d.firm > 0)), "missing values"),
        (lambda d, fit: r.vcovCL(r.lm("y ~ x + g", d), "~ g", "HC2"), "its own dummy"),
        (lambda d, fit: r.coeftest(fit, "HC1"), "square matrix"),
        (lambda d, fit: r.coeftest(fit, type="HC1"), "must then be a function"),
        (lambda d, fit: r.coeftest(fit, r.vcovHC(r.lm("y ~ z", d))), "another fit"),
        (lambda d, fit: r.coefci(fit, 0), "positions from 1"),
        (lambda d, fit: r.dwtest(r.glm("count ~ z", r.poisson, d)), "residuals in the poisson family"),
        (lambda d, fit: r.bptest(r.glm("y ~ x", r.Gamma, d)), "least-squares residuals"),
        (lambda d, fit: r.bgtest(r.rlm("y ~ x", d)), "rlm.. does not have least-squares"),
        (lambda d, fit: r.resettest(r.glm("y ~ x", r.gaussian("log"), d)), "log link"),
        (lambda d, fit: r.durbinWatsonTest(r.glm("count ~ z", r.poisson, d)), "least-squares residuals"),
        (lambda d, fit: r.boxcox(r.glm("y ~ x", r.Gamma, d)), "least-squares residuals"),
        (lambda d, fit: r.boxcox(r.lm("y ~ x + offset(z)", d)), "offset"),
        (lambda d, fit: r.bptest(fit, data=d), "goes with a formula"),
        (lambda d, fit: r.bptest("y ~ x", d), "as data="),
        (lambda d, fit: r.bptest(r.lm("y ~ 1", d)), "needs an intercept and a variable"),
        (lambda d, fit: r.bptest(r.lm("I(2 * x) ~ x", d)), "exactly"),
        (lambda d, fit: r.bgtest(fit, order=500), "no degrees of freedom"),
        (lambda d, fit: r.resettest(r.lm("y ~ g", d)), "add nothing"),
        (lambda d, fit: r.ncvTest(r.glm("count ~ z", r.poisson, d)), "glm.. does not have sums"),
        (lambda d, fit: r.ncvTest(r.lm("y ~ 1", d)), "constant"),
        (lambda d, fit: r.leveneTest("y ~ firm", d), r"factor\(firm\)"),
        (lambda d, fit: r.leveneTest("y ~ g + factor(firm)", d), "crossed"),
        (lambda d, fit: r.boxcox("z ~ x", data=d), "positive response"),
        (lambda d, fit: r.augment(fit, data=d[:5]), "newdata="),
        (lambda d, fit: r.augment(fit, type_residuals="pearson"), "glm"),
    ],
)
def test_refusals_say_why(d, call, words):
    with pytest.raises(r.PyregError, match=words):
        call(d, r.lm("y ~ x", d))


def test_a_partitioned_fit_is_served_or_refused(d):
    dask = pytest.importorskip("dask.dataframe")
    whole, parted = r.lm("y ~ x + z", d), r.lm("y ~ x + z", dask.from_pandas(d, 3))
    assert_allclose(r.vcovHC(parted), r.vcovHC(whole))
    assert_allclose(r.cooks_distance(parted).compute(), r.cooks_distance(whole))
    for function in (r.augment, r.outlierTest, r.influence_measures, lambda fit: r.vcovCL(fit, "~ firm")):
        with pytest.raises(r.UnsupportedError, match="in memory"):
            function(parted)
