"""Mixed models beyond what R's recorded answers show: other paths, edges and refusals."""

import numpy as np
import pandas as pd
import pytest

import pyreg as r
from pyreg.models.mixed.solver import elimination, sums

SLOPES = "Reaction ~ Days + (Days | Subject)"


@pytest.fixture
def sleep():
    return r.data("sleepstudy")


@pytest.fixture(scope="module")
def crossed():
    rng = np.random.default_rng(1)
    g, h, x = rng.integers(0, 40, 400), rng.integers(0, 12, 400), rng.normal(size=400)
    y = x + rng.normal(size=40)[g] + rng.normal(size=40)[g] * x + rng.normal(size=12)[h] * (1 + x)
    return pd.DataFrame({"g": g, "h": h, "x": x, "y": y + rng.normal(size=400), "b": y + rng.logistic(size=400) > 0})


@pytest.mark.parametrize("random", ["(1 | g) + (x | h)", "(x | g) + (1 | h)"])
@pytest.mark.filterwarnings("ignore:boundary")
@pytest.mark.parametrize("pairs", [0, 40])
def test_sparse_paths_agree_with_the_dense(crossed, monkeypatch, random, pairs):
    def fits():
        return r.lmer(f"y ~ x + {random}", crossed), r.glmer(f"b ~ x + {random}", crossed, r.binomial)

    dense = fits()
    for name, value in {"_DENSE_CELLS": 0, "_DENSE_CELLS_PER_ROW": 0, "_PAIRS_PER_ENTRY": pairs}.items():
        monkeypatch.setattr(sums, name, value)
    monkeypatch.setattr(elimination, "_CHUNK_CELLS", 100)
    for one, other in zip(dense, fits(), strict=True):
        assert other.converged
        assert other.logLik() == pytest.approx(one.logLik(), abs=1e-8)
        np.testing.assert_allclose(r.ranef(other).condsd["g"], r.ranef(one).condsd["g"], rtol=1e-5)


def schools(count, seed=2):
    """Pupils in classes in schools, all of unequal sizes and in no order."""
    rng = np.random.default_rng(seed)
    school = rng.integers(count, size=3 * count)
    room = rng.integers(len(school), size=8 * count)
    pupil = rng.integers(len(room), size=30 * count)
    d = pd.DataFrame({"pupil": pupil, "room": room[pupil], "school": school[room[pupil]]})
    x = rng.normal(size=len(d))
    eta = x + sum(rng.normal(size=len(room))[d[name]] for name in d) + x * rng.normal(size=count)[d.school]
    return d.assign(x=x, y=eta + rng.normal(size=len(d)), b=eta + rng.logistic(size=len(d)) > 0)


@pytest.mark.parametrize("random", ["(1 | pupil) + (1 | room) + (x | school)", "(x | room) + (1 | school)"])
@pytest.mark.filterwarnings("ignore:boundary")
def test_nested_blocks_agree_with_the_dense(monkeypatch, random):
    d = schools(15).assign(w=np.arange(450) % 7 > 0)

    def fits():
        formula = f"~ x + {random}"
        return r.lmer("y" + formula, d, weights=d.w * d.x**2), r.glmer("b" + formula, d, r.binomial, weights=d.w * 1.0)

    dense = fits()
    for name, value in {"_DENSE_CELLS": 0, "_DENSE_CELLS_PER_ROW": 0, "_FEW_EFFECTS": 0, "_SPARSE_SHARE": 1}.items():
        monkeypatch.setattr(sums, name, value)
    monkeypatch.setattr(elimination, "_CHUNK_CELLS", 500)
    for one, other in zip(dense, fits(), strict=True):
        assert other.converged and other.point.state.elimination.products.has_blocks
        assert other.logLik() == pytest.approx(one.logLik(), abs=1e-8)
        np.testing.assert_allclose(r.vcov(other), r.vcov(one), rtol=1e-4)
        for group, spreads in r.ranef(one).condsd.items():
            np.testing.assert_allclose(r.ranef(other)[group], r.ranef(one)[group], atol=1e-5)
            np.testing.assert_allclose(r.ranef(other).condsd[group], spreads, atol=1e-5)


def test_only_linked_effects_are_limited():
    d = schools(2500)
    fit = r.lmer("y ~ x + (1 | school/room/pupil)", d)
    assert fit.converged and sorted(r.ngrps(fit))[:2] @ np.ones(2) > 9000
    assert [table.iloc[0, 0] for table in r.VarCorr(fit).values()] == pytest.approx([1, 1, 1], abs=0.15)
    with pytest.raises(r.LimitError, match="linked set of 7,000"):
        r.lmer("y ~ x + (1 | pupil) + (1 | other)", d.assign(other=np.arange(len(d)) % 8000))


@pytest.mark.parametrize(
    ("random", "link", "nodes"),
    [("(x | g) + (x | h)", "cloglog", 1), ("(1 | g)", "probit", 7), ("(1 | h)", "logit", 1)],
)
@pytest.mark.filterwarnings("ignore:boundary")
def test_the_gradient_is_the_deviances(crossed, random, link, nodes):
    fit = r.glmer(f"b ~ x + {random}", crossed, r.binomial(link), nAGQ=nodes)
    where, f = fit.point.where + 0.2, fit.objective
    slopes = [(f(where + step).value - f(where - step).value) / 2e-4 for step in 1e-4 * np.eye(len(where))]
    np.testing.assert_allclose(f(where).gradient, slopes, rtol=1e-4, atol=1e-4)


def test_rows_of_no_weight_and_missing_rows_do_not_count(sleep):
    wanted = r.lmer(SLOPES, sleep.iloc[5:])
    sleep["w"] = np.arange(180) >= 5
    assert r.lmer(SLOPES, sleep, weights="w + 0").logLik() == pytest.approx(wanted.logLik())
    sleep.loc[:5, "Subject"] = np.nan
    fit = r.lmer(SLOPES, sleep, na_action="na.exclude")
    np.testing.assert_allclose(r.fitted(fit), [*[np.nan] * 5, *r.fitted(wanted)])


def test_units_and_row_order_do_not_matter(sleep):
    moved = sleep.assign(Days=sleep["Days"] * 1e3 + 1e9, Reaction=sleep["Reaction"] + 1e8).iloc[::-1]
    assert r.lmer(SLOPES, moved, False).logLik() == pytest.approx(r.lmer(SLOPES, sleep, False).logLik(), abs=1e-6)


def test_dask_gives_the_same_fit():
    dd, frame = pytest.importorskip("dask.dataframe"), r.data("Pastes")
    fits = [r.lmer("strength ~ (1 | batch/cask)", d) for d in (frame, dd.from_pandas(frame, 4))]
    assert fits[1].logLik() == pytest.approx(fits[0].logLik())


def test_doubts_are_named(sleep):
    with pytest.warns(r.DataWarning, match=r"singular.*\(1 \| Batch\)"):
        r.lmer("Yield ~ (1 | Batch)", r.data("Dyestuff2"))
    with pytest.warns(r.ConvergenceWarning):
        assert not r.lmer(SLOPES, sleep, control=r.lmerControl(optCtrl={"maxfun": 1})).converged
    with pytest.warns(r.DataWarning, match="rank deficient"):
        fit = r.lmer("Reaction ~ Days + I(2 * Days) + (1 | Subject)", sleep)
    assert "dropping 1 column" in str(r.summary(fit, ddf="Satterthwaite"))


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda d: r.lmer(SLOPES, d, subset="Subject == '308'"), "'Subject' has only one level"),
        (lambda d: r.lmer("Reaction ~ (1 | Subject:Days)", d), "'Subject:Days' has a level for every row"),
        (lambda d: r.lmer("Reaction ~ Days", d), "no random effects"),
        (lambda d: r.lmer("as.numeric(Subject) ~ Days + (1 | Subject)", d), "hardly varies within"),
        (lambda d: r.lm(SLOPES, d), "lmer"),
        (lambda d: r.glmer(SLOPES, d, r.Gamma), "binomial"),
        (lambda d: r.predict(r.lmer(SLOPES, d), {"Days": [1], "Subject": ["x"]}), "allow_new_levels"),
        (lambda d: r.anova(r.lmer(SLOPES, d), r.lmer("Reaction ~ (Days | Subject)", d), refit=False), "by REML"),
    ],
)
def test_refusals(sleep, act, message):
    with pytest.raises(r.PyregError, match=message):
        act(sleep)


def test_general_verbs(sleep):
    fit = r.lmer(SLOPES, sleep)
    assert "AIC" not in r.compare(fit, r.update(fit, "~ . - Days")).best
    r.set_seed(1)
    low, high = fit.confint("Days", method="boot", nsim=40).iloc[0]
    assert 6 < low < 9 < 12 < high < 15
    assert r.drop1(fit, ddf="Satterthwaite")["DenDF"].iloc[0] == pytest.approx(17, abs=1e-4)
    assert [ax.get_xlabel() for ax in r.plot(r.ranef(fit)).axes] == ["(Intercept)", "Days"]


def test_guidance(sleep):
    assert "intraclass correlation of 0.59" in " ".join(
        r.explain(r.lmer("Reaction ~ Days + (1 | Subject)", sleep)).notes
    )
    assert "odds" in str(r.explain(r.glmer("y ~ week + (1 | ID)", r.data("bacteria"), r.binomial)))
    assert r.check(r.glmer("y ~ trt + (1 | subject)", r.data("epil"), r.poisson)).problems == ["overdispersion"]
    assert "constant variance" in r.check(r.lmer("weight ~ Time + (Time | Chick)", r.data("ChickWeight"))).problems
    assert r.confint(r.lmer(SLOPES, sleep), method="Wald").iloc[:4].isna().all(axis=None)
