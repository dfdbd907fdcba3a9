"""Survival models against their definitions, at their edges, and on bad input."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pyreg as r

LUNG = r.data("lung")
PLAIN = "Surv(time, status) ~ age + sex"


def sample(rows=40, strata=2):
    rng = np.random.default_rng(3)
    start = rng.integers(0, 4, rows)
    columns = {"start": start, "stop": start + rng.integers(1, 6, rows), "event": rng.random(rows) < 0.7}
    others = {"x": rng.normal(size=rows), "z": rng.integers(0, 3, rows), "w": rng.integers(1, 4, rows)}
    return pd.DataFrame(columns | others | {"g": np.arange(rows) % strata})


def partial_likelihood(d, beta, ties):
    risk, total = np.exp(d[["x", "z"]].to_numpy() @ beta), 0.0
    for g, time in set(zip(d.g[d.event], d.stop[d.event], strict=True)):
        at_risk = risk[(d.g == g) & (d.start < time) & (d.stop >= time)]
        dying = risk[(d.g == g) & (d.stop == time) & d.event]
        total += np.log(dying).sum()
        if ties == "exact":
            total -= np.log(sum(map(np.prod, combinations(at_risk, len(dying)))))
        else:
            gone = np.arange(len(dying)) / len(dying) * (ties == "efron")
            total -= np.log(at_risk.sum() - gone * dying.sum()).sum()
    return total


def slopes(function, at):
    return np.array([(function(at + step) - function(at - step)) / 2e-5 for step in 1e-5 * np.eye(len(at))])


@pytest.mark.parametrize("strata", [2, 9])
@pytest.mark.parametrize("ties", ["efron", "breslow", "exact"])
def test_cox_maximises_its_likelihood(ties, strata):
    d = sample(strata=strata)
    fit = r.coxph("Surv(start, stop, event) ~ x + z + strata(g)", d, ties=ties)
    assert_allclose(r.logLik(fit), partial_likelihood(d, fit.estimates, ties))
    assert_allclose(slopes(lambda beta: partial_likelihood(d, beta, ties), fit.estimates), 0, atol=1e-5)


def test_copies_of_rows_are_weights_at_a_size_that_takes_the_other_paths():
    d = sample(3000)
    formula, copies = "Surv(start, stop, event) ~ x + z + I(x^2) + strata(g)", d.loc[d.index.repeat(d.w)]
    weighted, repeated = r.coxph(formula, d, "w", ties="breslow"), r.coxph(formula, copies[::-1], ties="breslow")
    assert_allclose(r.vcov(weighted), r.vcov(repeated))
    assert_allclose(r.concordance(weighted).concordance, r.concordance(repeated).concordance)
    assert_allclose(weighted.estfun().sum(axis=0), 0, atol=1e-6)


def test_concordance_counts_every_pair():
    d = sample()
    fit = r.coxph("Surv(start, stop, event) ~ z + strata(g)", d)
    a, b = (d.assign(eta=fit.estimates[0] * d.z).take(k.ravel()).reset_index() for k in np.indices((40, 40)))
    outlives = (b.stop > a.stop) | ((b.stop == a.stop) & ~b.event)
    gaps = (a.eta - b.eta)[a.event & (a.g == b.g) & (b.start < a.stop) & outlives]
    assert fit.concordance.tolist()[:3] == [(gaps > 0).sum(), (gaps < 0).sum(), (gaps == 0).sum()]


def test_survreg_maximises_the_likelihood_of_intervals():
    d = sample().assign(start=lambda d: d.start.where(d.event, d.stop), stop=lambda d: d.stop.where(d.event))
    fit = r.survreg("Surv(start, stop, type = 'interval2') ~ x", d, "w")

    def rows(p):
        times = stats.weibull_min(np.exp(-p[2]), scale=np.exp(p[0] + p[1] * d.x))
        return np.log(times.cdf(d.stop.fillna(np.inf)) - times.cdf(d.start))

    assert_allclose(r.logLik(fit), d.w @ rows(fit.parameters))
    assert_allclose(slopes(rows, fit.parameters) @ d.w, 0, atol=1e-5)
    assert_allclose(r.residuals(fit, "matrix")["ds"], slopes(rows, fit.parameters)[2], atol=1e-6)


def test_tobit_with_nothing_censored_is_least_squares():
    cars = r.data("mtcars")
    fit, plain = r.tobit("mpg ~ wt", data=cars), r.lm("mpg ~ wt", cars)
    assert_allclose([*r.coef(fit), r.logLik(fit)], [*r.coef(plain), r.logLik(plain)])


def test_the_error_of_a_risk_is_the_delta_methods():
    lp, risk = (r.predict(r.coxph(PLAIN, LUNG), LUNG.head(), type=kind, se_fit=True) for kind in ("lp", "risk"))
    assert_allclose(risk.se_fit, lp.se_fit * risk.fit)


def test_new_rows_expect_what_the_fitted_rows_do():
    fit = r.coxph("Surv(time, status) ~ sex + offset(age / 30)", LUNG, ties="breslow")
    censored = LUNG[LUNG.status == 1]  # Their status alone would not show that 2 is the event.
    assert_allclose(r.predict(fit, censored, type="expected"), -r.residuals(fit)[censored.index])


@pytest.mark.parametrize("model", [r.coxph, r.survreg])
def test_shifts_aliases_missing_values_and_pickles(model):
    fit = model(PLAIN, LUNG)
    odd = model("Surv(time, status) ~ I(age + 1e7) + sex + I(2 * sex) + I(0 * age + 0.1)", LUNG)
    assert_allclose(r.coef(odd).iloc[-4:], [*r.coef(fit).iloc[-2:], np.nan, np.nan], rtol=1e-6)
    assert str(r.summary(pickle.loads(pickle.dumps(fit)))) == str(r.summary(fit))
    padded = model("Surv(time, status) ~ wt.loss", LUNG, na_action="na.exclude")
    assert r.residuals(padded).isna().equals(LUNG["wt.loss"].isna()) and len(r.predict(padded)) == len(LUNG)
    with pytest.warns(r.SeparationWarning, match="may be infinite"):
        model("Surv(time, status) ~ I(status == 1 & age > 70)", LUNG)


@pytest.mark.parametrize("model", [r.coxph, r.survreg])
def test_clusters_and_robust_agree(model):
    rats = r.data("rats")
    own, plain = (model("Surv(time, status) ~ rx", rats, cluster=name) for name in ("litter", None))
    wrapped = r.robust(plain, vcov=r.vcovCL(plain, "~ litter", cadjust=False))
    assert_allclose(r.confint(own), r.confint(wrapped))
    assert_allclose(*(r.predict(fit, rats.head(), se_fit=True).se_fit for fit in (own, wrapped)))
    assert len(r.glance(wrapped)) == 1 and r.update(own, ". ~ . + sex").is_robust


def test_a_surv_made_outside_the_formula():
    y = r.Surv(LUNG.time, LUNG.status)  # noqa: F841
    assert_allclose(r.coef(r.coxph("y ~ age + sex", LUNG)), r.coef(r.coxph(PLAIN, LUNG)))


def test_curves_of_one_row_and_of_no_events():
    assert r.survfit("Surv(time, status) ~ 1", LUNG.head(1)).surv.tolist() == [0]
    flat = r.survfit("Surv(time, status > 2) ~ sex", LUNG)
    assert (flat.surv == 1).all() and r.summary(flat).table["median"].isna().all() and "sex=2" in str(r.summary(flat))


def test_plots():
    curves = r.survfit("Surv(time, status) ~ sex", LUNG)
    (panel,) = r.plot(curves, conf_int=True, mark_time=True).axes
    assert [band.get_gid() for band in panel.collections] == ["band", "band"]
    assert_allclose(panel.lines[0].get_ydata()[1:], curves.surv[: curves.strata.iloc[0]])
    r.lines(r.survfit(r.coxph(PLAIN, LUNG)), col="red")
    assert [line.get_gid() for line in panel.lines].count("curve") == 3
    assert len(r.plot(r.cox_zph(r.coxph(PLAIN, LUNG))).axes) == 2


def test_compare_and_explain():
    small, large = r.coxph("Surv(time, status) ~ age", LUNG), r.coxph(PLAIN, LUNG)
    assert r.compare(small, large).best["AIC"] == "large"
    assert "AIC" not in r.compare(small, r.update(small, ". ~ . + strata(sex)")).best
    assert "AIC" not in r.compare(large, r.survreg(PLAIN, LUNG)).best
    assert "hazard ratio 0.599" in " ".join(str(r.explain(large)).split())


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: r.coxph("Surv(time, status > 2) ~ age", LUNG), "no events"),
        (lambda: r.survreg("Surv(time, status > 2) ~ age", LUNG), "every row is censored"),
        (lambda: r.survdiff("Surv(time, status > 2) ~ sex", LUNG), "no events"),
        (lambda: r.survdiff("Surv(time, status) ~ 1", LUNG), "two or more groups"),
        (lambda: r.coxph("time ~ age", LUNG), "needs a response such as Surv"),
        (lambda: r.coxph("Surv(time, ph.ecog) ~ age", LUNG), "has 0, 1, 2, 3"),
        (lambda: r.coxph("Surv(time, factor(status)) ~ age", LUNG), "which value is the event"),
        (lambda: r.coxph(PLAIN, LUNG, weights="sex - 1"), "above zero"),
        (lambda: r.coxph(PLAIN, LUNG, subset="age > 99"), "no rows"),
        (lambda: r.coxph(PLAIN, LUNG, init=[1]), "2 finite numbers"),
        (lambda: r.coxph(PLAIN, LUNG, control={"toler": 1}), "iter_max"),
        (lambda: r.coxph("Surv(stop, event) ~ x + z", sample(60_000, 1), ties="exact"), "too many tied"),
        (lambda: r.survreg("Surv(time - 5, status) ~ age", LUNG), "above zero"),
        (lambda: r.survreg("Surv(start, stop, event) ~ x", sample()), "coxph"),
        (lambda: r.tobit("time ~ age", LUNG), "as data="),
        (lambda: r.clogit("age ~ sex + strata(inst)", LUNG), "0 and 1"),
        (lambda: r.survfit(r.survreg(PLAIN, LUNG)), "proportional hazards"),
        (lambda: r.summary(r.survfit("Surv(time, status) ~ 1", LUNG), times=5000), "extend"),
        (lambda: r.cross_validate(r.coxph(PLAIN, LUNG)), "concordance"),
        (lambda: r.anova(r.coxph(PLAIN, LUNG, robust=True)), "waldtest"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(r.PyregError, match=cause):
        call()


def test_the_response_of_a_model_frame_is_still_a_response():
    fit = r.coxph("Surv(time, status) ~ age", r.data("lung"))
    frame = r.model_frame(fit)
    assert r.model_matrix("Surv(time, status) ~ age", frame).shape == (228, 2)
    np.testing.assert_allclose(r.coef(r.coxph("y ~ age", frame.set_axis(["y", "age"], axis=1))), r.coef(fit))


def test_only_observed_curves_have_residuals_and_they_need_times():
    lung = r.data("lung")
    with pytest.raises(r.PyregError, match="times="):
        r.residuals(r.survfit("Surv(time, status) ~ 1", lung))
    with pytest.raises(r.PyregError, match="Cox"):
        r.residuals(r.survfit(r.coxph("Surv(time, status) ~ age", lung)), times=100)
