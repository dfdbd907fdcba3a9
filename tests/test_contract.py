"""Every model through every verb: a pair gives a sound result, or says why it does not apply."""

import pickle
import re
import tempfile
import warnings
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyreg as r
from pyreg.fit.capabilities import HasCurve, HasEstimates, HasLikelihood, HasParts, HasScores, HasSubmodels
from pyreg.fit.model import FormulaModel, Model
from pyreg.fit.regression import HasDeviance, HasInfluence
from pyreg.fit.structures.absorbed import HasAbsorbedEffects
from pyreg.fit.structures.groups import HasCorrelatedRows, HasRandomEffects
from pyreg.fit.structures.smooths import HasSmooths
from pyreg.language.syntax import variable_names
from pyreg.models.aov.strata import StrataFit
from tests.manual_tools import MANUAL

pytestmark = pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")

ROWS = 90
HOSTILE = "<b>&z_%"
Z = f"`{HOSTILE}`"


def sample():
    rng = np.random.default_rng(1)
    x, z, idle = rng.uniform(1, 3, ROWS), rng.normal(size=ROWS), rng.normal(size=ROWS)
    y = 2 * x + z + rng.normal(size=ROWS) / 2
    frame = pd.DataFrame(
        {
            "x": x,
            "twice": 2 * x,
            HOSTILE: z,
            "idle": idle,
            "w": rng.uniform(1, 2, ROWS),
            "g": rng.choice(list("abc"), ROWS),
            "y": y,
            "event": (y + rng.normal(size=ROWS) > 4).astype(int),
            "count": rng.negative_binomial(4, 4 / (4 + np.exp(y / 2))),
            "grade": pd.cut(y + rng.normal(size=ROWS), [-np.inf, 3, 5, np.inf], labels=["low", "mid", "high"]),
        }
    )
    unit = np.arange(ROWS) // 6
    return frame.assign(
        unit=unit,
        period=np.arange(ROWS) % 6,
        near=x + rng.normal(size=ROWS) / 4,
        nested=y + np.sin(unit) / 2,
        time=np.exp(y / 2),
        dead=(rng.uniform(size=ROWS) < 0.8).astype(int),
        wait=rng.exponential(np.exp(-y / 2)),
        floored=np.maximum(y, 3),
        visits=frame["count"] * (rng.uniform(size=ROWS) < 0.85),
    )


D, UNTOUCHED = sample(), sample()
GUIDE = {"__name__": __name__}
exec(re.search(r"```python\n(.*?)```", (MANUAL / "adding-a-model.md").read_text(), re.S)[1], GUIDE)
StudentFit = GUIDE["StudentFit"]  # where pickle will look for it
MODELS = {
    "lm": lambda d: r.lm(f"y ~ x + {Z}", d),
    "weighted": lambda d: r.lm(f"y ~ x + twice + {Z}", d, weights="w"),
    "aov": lambda d: r.aov(f"y ~ g + x + {Z}", d),
    "step": lambda d: r.step(r.lm(f"y ~ x + {Z} + idle", d), trace=0, k=8),
    "responses": lambda d: r.lm(f"cbind(y, count) ~ x + {Z}", d),
    "glm": lambda d: r.glm(f"event ~ x + {Z}", r.binomial, d),
    "glm_nb": lambda d: r.glm_nb(f"count ~ x + {Z}", d),
    "rlm": lambda d: r.rlm(f"y ~ x + {Z}", d),
    "multinom": lambda d: r.multinom(f"grade ~ x + {Z}", d, trace=False),
    "polr": lambda d: r.polr(f"grade ~ x + {Z}", d),
    "nls": lambda d: r.nls(f"y ~ a * x^p + b * {Z}", d, {"a": 1, "p": 1, "b": 1}),
    "loess": lambda d: r.loess(f"y ~ x + {Z}", d),
    "naive_bayes": lambda d: r.naive_bayes(f"grade ~ x + {Z}", d),
    "kNN": lambda d: r.kNN(f"factor(event) ~ x + {Z}", d, k=5),
    "glmnet": lambda d: r.glmnet(f"y ~ x + {Z} + idle", d, lambda_=0.05),
    "cv_glmnet": lambda d: r.cv_glmnet(f"y ~ x + {Z} + idle", d, foldid=np.arange(len(d)) % 5 + 1),
    "rq": lambda d: r.rq(f"y ~ x + {Z}", data=d),
    "lda": lambda d: r.lda(f"grade ~ x + {Z}", d),
    "qda": lambda d: r.qda(f"grade ~ x + {Z}", d),
    "lmer": lambda d: r.lmer(f"nested ~ x + {Z} + (1 | unit)", d, REML=False),
    "glmer": lambda d: r.glmer(f"count ~ x + {Z} + (1 | unit)", d, r.poisson),
    "lme": lambda d: r.lme(f"nested ~ x + {Z}", d, "~ 1 | unit", method="ML"),
    "gls": lambda d: r.gls(f"nested ~ x + {Z}", d, r.corAR1(form="~ period | unit"), method="ML"),
    "aov_strata": lambda d: r.aov(f"nested ~ x + {Z} + Error(factor(unit))", d),
    "gam": lambda d: r.gam(f"y ~ x + {Z} + s(idle, k = 4)", data=d),
    "coxph": lambda d: r.coxph(f"Surv(wait, dead) ~ x + {Z}", d),
    "clogit": lambda d: r.clogit(f"event ~ x + {Z} + strata(unit)", d, method="efron"),
    "survreg": lambda d: r.survreg(f"Surv(time, dead) ~ x + {Z}", d),
    "tobit": lambda d: r.tobit(f"floored ~ x + {Z}", left=3, data=d),
    "ivreg": lambda d: r.ivreg(f"y ~ x + {Z} | near + {Z}", data=d),
    "plm": lambda d: r.plm(f"nested ~ x + {Z}", d, index=["unit", "period"]),
    "feols": lambda d: r.feols(f"nested ~ x + {Z} | unit", d),
    "fepois": lambda d: r.fepois(f"count ~ x + {Z} | unit", d),
    "zeroinfl": lambda d: r.zeroinfl(f"visits ~ x + {Z} | 1", d),
    "hurdle": lambda d: r.hurdle(f"visits ~ x + {Z} | 1", d),
    "pcr": lambda d: r.pcr(f"y ~ x + {Z}", data=d),
    "plsr": lambda d: r.plsr(f"y ~ x + {Z}", data=d),
    "lm_ridge": lambda d: r.lm_ridge(f"y ~ x + {Z}", d, lambda_=1),
    "lqs": lambda d: (r.set_seed(1), r.lqs(f"y ~ x + {Z}", d, nsamp=100))[1],
    "tlm": lambda d: GUIDE["tlm"](f"y ~ x + {Z}", d),
}
VERBS = {}


def has(*capabilities):
    return lambda fit: isinstance(fit, capabilities)


def single(capability):
    return lambda fit: isinstance(fit, capability) and not isinstance(fit, HasParts)


def own(fit, method):
    """Whether the model has its own form of a verb."""
    return any(method in vars(kind) for kind in type(fit).__mro__ if kind not in (r.Fit, FormulaModel))


def predicts(fit):
    """An analysis of variance in strata has only its tables."""
    return not isinstance(fit, StrataFit)


def is_scored(fit):
    return single(Model)(fit) and predicts(fit) and not getattr(fit, "is_censored", False)


def is_cox(fit):
    return fit.likelihood_kind != "full"


def has_level(fit):
    return has(HasCurve)(fit) and not fit.unknown_level


# What each verb needs; the others apply to every model.
NEEDS = {
    **dict.fromkeys(["vcov", "confint", "coeftest", "explain"], has(HasEstimates)),
    **dict.fromkeys(["summary", "update"], has(FormulaModel)),
    **dict.fromkeys(["predict", "as_estimator"], predicts),
    **dict.fromkeys(["supplied", "stargazer"], single(HasEstimates)),
    "fitted": lambda fit: has(FormulaModel)(fit) and predicts(fit),
    "robust": has(HasScores),
    "avg_predictions": has_level,
    "avg_slopes": lambda fit: has_level(fit) or (has(HasAbsorbedEffects)(fit) and fit.link is None),
    "plot_effects": lambda fit: single(Model)(fit) and predicts(fit),
    "write_fit": lambda fit: has(HasEstimates)(fit) or own(fit, "stored_rule"),
    "drop1": has(HasSubmodels, HasRandomEffects),
    **dict.fromkeys(["logLik", "AIC"], has(HasLikelihood)),
    **dict.fromkeys(["step", "add1"], has(HasSubmodels)),
    **dict.fromkeys(["compare", "drift"], single(Model)),
    **dict.fromkeys(["metrics", "cross_validate"], is_scored),
    **{name: lambda fit, name=name: has(HasEstimates)(fit) or own(fit, name) for name in ("coef", "tidy")},
    "glance": lambda fit: single(HasEstimates)(fit) or own(fit, "glance"),
    "augment": lambda fit: (single(HasEstimates)(fit) and is_scored(fit)) or own(fit, "augment"),
    "residuals": lambda fit: NEEDS["fitted"](fit) and (fit.classes is None or own(fit, "residuals_of")),
    "anova": lambda fit: has(HasInfluence, HasParts, HasCorrelatedRows, HasSmooths)(fit) or hasattr(fit, "is_censored"),
    "nested": lambda fit: has(HasLikelihood)(fit) or own(fit, "anova"),
    "Anova": lambda fit: isinstance(fit, HasEstimates) and bool(fit.design.coded),
    "plot": lambda fit: has(HasInfluence)(fit) or (own(fit, "plot") and not is_cox(fit)),
    "check": has(HasDeviance, HasRandomEffects),
    "vcovHC": has(HasScores),
    "emmeans": lambda fit: has(HasCurve)(fit) and not (has(HasAbsorbedEffects)(fit) and fit.groupings),
}


def verb(test):
    VERBS[test.__name__.removeprefix("_")] = test
    return test


def numbers(values):
    return np.asarray(values, dtype=float)


def prediction(fit, rows):
    """A discriminant's classes; any other model's default."""
    found = r.predict(fit, rows)
    return getattr(found, "class_", found)


def refit(fit, name):
    """The model without its last term."""
    return r.nls("y ~ a * x^p", D, {"a": 1, "p": 1}) if name == "nls" else r.update(fit, f". ~ . - {Z}")


@verb
def _print(fit, name):
    assert str(fit) == repr(fit)
    assert len(str(fit).splitlines()) > 1
    assert " object at 0x" not in str(fit)


@verb
def _summary(fit, name):
    assert len(str(r.summary(fit)).splitlines()) > 1
    assert "<b>" not in r.as_html(r.summary(fit))


@verb
def _predict(fit, name):
    whole, some = prediction(fit, D), prediction(fit, D.iloc[10:20])
    assert some.index.tolist() == list(range(10, 20))
    if fit.classes is None or name == "glm":
        assert_allclose(some, whole.iloc[10:20])
        assert np.corrcoef(numbers(whole).reshape(ROWS, -1)[:, -1 if name == "pcr" else 0], D["y"])[0, 1] > 0.6
    else:
        assert some.tolist() == whole.iloc[10:20].tolist()
        assert (whole.astype(str) == fit.observed().astype(str)).mean() > 0.5


@verb
def _coef(fit, name):
    values = r.coef(fit)
    values = values["unit"] if name in ("lmer", "glmer") else values
    label = {"nls": "a", "zeroinfl": "count_x", "hurdle": "count_x"}.get(name, "x")
    slope = values[label] if name == "multinom" or has(HasRandomEffects)(fit) else values.loc[label]
    slope = slope.iloc[:1].abs() if name == "lda" else slope  # A discriminant's sign is arbitrary.
    assert (numbers(slope) > 0).all()


@verb
def _vcov(fit, name):
    covariance = r.vcov(fit).dropna(how="all").dropna(axis=1)
    assert covariance.index.tolist() == covariance.columns.tolist()
    assert_allclose(covariance, covariance.T, atol=1e-12)
    assert np.linalg.eigvalsh(covariance).min() > 0


@verb
def _confint(fit, name):
    wide, narrow = (numbers(r.confint(fit, level=level).dropna()).reshape(-1, 2) for level in (0.95, 0.5))
    assert len(wide) >= 2
    assert (np.diff([wide[:, 0], narrow[:, 0], narrow[:, 1], wide[:, 1]], axis=0) > 0).all()


@verb
def _coeftest(fit, name):
    assert "test of coefficients" in str(r.coeftest(fit))
    table = r.coeftest(fit).dropna()
    assert_allclose(table["Std. Error"], np.sqrt(np.diag(r.vcov(fit).loc[table.index, table.index])))


@verb
def _vcovHC(fit, name):
    robust = r.vcovHC(fit, "HC0")
    ratios = np.diag(robust) / np.diag(r.vcov(fit).loc[robust.index, robust.index])
    assert ((ratios > 0.4) & (ratios < 2.5)).all()
    if name == "plm":  # Its own sandwich is clustered.
        assert_allclose(r.vcovCL(fit, D["unit"], "HC0", cadjust=False), robust)
        return
    assert_allclose(r.vcovCL(fit, np.arange(ROWS), "HC0", cadjust=False), robust, atol=1e-12)
    assert_allclose(r.NeweyWest(fit, 0, prewhite=False), robust, atol=1e-9)


@verb
def _Anova(fit, name):
    table = r.Anova(fit)
    assert (table.table if name == "responses" else table).loc[Z].iloc[-1] < (0.05 if name == "clogit" else 0.01)


@verb
def _emmeans(fit, name):
    varied = HOSTILE if name == "weighted" else "x"  # There x cannot move without twice x.
    table = r.emmeans(fit, varied, at={varied: [1.5, 2.5]}, by="grade" if name == "multinom" else None).summary()
    assert (table["SE"] > 0).all()
    assert table[table.estimate_name].iloc[-1] > table[table.estimate_name].iloc[-2]


@verb
def _robust(fit, name):
    sturdy = r.robust(fit, "HC0")
    wanted = r.vcovHC(fit, "HC0")
    table = r.coeftest(sturdy).dropna()
    assert_allclose(table["Std. Error"], np.sqrt(np.diag(wanted.loc[table.index, table.index])))
    assert "Standard errors are" in str(r.summary(sturdy))


def quadrupled(fit):
    """A covariance under which every error must double."""
    return r.robust(fit, vcov=4 * r.vcov(fit))


@verb
def _supplied(fit, name):
    assert_allclose(r.coeftest(quadrupled(fit))["Std. Error"], 2 * r.coeftest(fit)["Std. Error"])


def without_aliased(fit, name, average):
    if name != "weighted":
        return fit
    with pytest.raises(r.FitError, match="aliased"):
        average(fit)
    return r.update(fit, ". ~ . - twice")


@verb
def _avg_slopes(fit, name):
    fit = without_aliased(fit, name, r.avg_slopes)
    slopes = r.avg_slopes(fit, variables="x").iloc[-1]
    up, down = (fit.expected(D.assign(x=D["x"] + step)).reshape(ROWS, -1)[:, -1].mean() for step in (1e-4, -1e-4))
    assert slopes["estimate"] == pytest.approx((up - down) / 2e-4, rel=1e-5)
    assert 2 < slopes["statistic"] < 60
    doubled = r.avg_slopes(quadrupled(fit), variables="x")["std.error"].iloc[-1]
    assert doubled == pytest.approx(2 * slopes["std.error"], rel=1e-4)


@verb
def _avg_predictions(fit, name):
    fit = without_aliased(fit, name, r.avg_predictions)
    last = r.avg_predictions(fit, by="g").iloc[-1]
    assert last["estimate"] == pytest.approx(fit.expected(D).reshape(ROWS, -1)[D["g"] == "c", -1].mean())
    assert 0 < last["std.error"] < last["estimate"] / 2


@verb
def _stargazer(fit, name):
    text = str(r.stargazer(fit, type="text"))
    assert f"({fit.shown_estimates().standard_errors[1]:.3f})" in text
    assert "<b>" not in str(r.stargazer(fit, type="html"))


@verb
def _plot_effects(fit, name):
    figure = r.plot_effects(fit, "x")
    assert np.isfinite(figure.axes[0].lines[0].get_ydata()).all()
    plt.close(figure)


@verb
def _as_estimator(fit, name):
    pytest.importorskip("sklearn")

    def model(formula, data):
        return MODELS[name](data)

    formula = fit.frame.terms.written
    estimator, left = r.as_estimator(model, formula, classifier=fit.classes is not None), variable_names(formula.lhs)
    if len(left) > 1:
        with pytest.raises(r.ArgumentError, match="one variable on its left"):
            estimator.fit(D)
    elif fit.classes:
        assert_allclose(estimator.fit(D).predict_proba(D), fit.expected(D)[:, np.argsort(fit.classes)], atol=1e-9)
    else:
        assert_allclose(estimator.fit(D).predict(D), fit.expected(D))


@verb
def _write_fit(fit, name):
    with tempfile.TemporaryDirectory() as folder:
        r.write_fit(fit, f"{folder}/a.fit")
        saved = r.read_fit(f"{folder}/a.fit")
    assert str(saved) == str(fit)
    ours, theirs = (prediction(each, D) for each in (saved, fit))
    assert ours.index.equals(theirs.index)
    if isinstance(getattr(theirs, "dtype", None), pd.CategoricalDtype):
        assert ours.tolist() == theirs.tolist()
    else:
        assert_allclose(ours, theirs, atol=1e-9)


@verb
def _completion(fit, name):
    assert len([member for member in dir(fit) if not member.startswith("_")]) <= 50


@verb
def _residuals(fit, name):
    if is_cox(fit):
        assert r.residuals(fit).sum() == pytest.approx(0, abs=1e-9)
        return
    residuals = r.residuals(fit, "response")
    observed = {"responses": D[["y", "count"]], "multinom": pd.get_dummies(D["grade"]), "survreg": D["time"]}
    observed |= dict.fromkeys(["pcr", "plsr"], D[["y", "y"]])
    observed = (observed | {"plm": D["nested"] - D.groupby("unit")["nested"].transform("mean")}).get(name)
    observed = D[fit.terms.response] if observed is None else observed
    assert_allclose(numbers(residuals) + numbers(r.fitted(fit)), numbers(observed), atol=1e-9)


@verb
def _fitted(fit, name):
    fitted = r.fitted(fit)
    if name in ("lda", "qda", "clogit", "plm"):
        wanted = {
            "clogit": lambda: r.predict(fit, D, reference="sample"),
            "plm": lambda: (whole := r.predict(fit, D)) - whole.groupby(D["unit"]).transform("mean"),
        }
        assert_allclose(fitted, wanted.get(name, lambda: r.predict(fit, D).posterior)())
        return
    kind = {"glm": "response", "glm_nb": "response", "glmer": "response", "multinom": "probs", "polr": "probs"}.get(
        name
    )
    kind = kind or (fit.classes and "prob")
    assert_allclose(fitted, r.predict(fit, D, type=kind) if kind else r.predict(fit, D))


@verb
def _logLik(fit, name):
    assert r.logLik(fit).df >= 3 - is_cox(fit)
    assert r.logLik(refit(fit, name)) < r.logLik(fit) < 0


@verb
def _AIC(fit, name):
    counted = r.logLik(fit).df - (name == "feols")  # fixest leaves out the variance.
    assert r.AIC(fit) == pytest.approx(-2 * r.logLik(fit) + 2 * counted)
    assert r.BIC(fit) > r.AIC(fit)


@verb
def _anova(fit, name):
    table = r.anova(fit).pTerms_table if name == "gam" else r.anova(fit)
    assert table.loc[Z, [column for column in table if column in ("Df", "df", "npar", "numDF")]].tolist() == [1]


@verb
def _nested(fit, name):
    table = r.anova(fit if name in ("glmnet", "cv_glmnet") else refit(fit, name), fit)
    (chances,) = [table[column] for column in table if column.startswith(("Pr(", "p-value"))]
    assert len(table) == 2 - (name == "rq")
    assert np.isnan(chances.iloc[-1]) if name == "rlm" else chances.iloc[-1] < (0.05 if name == "clogit" else 0.01)


@verb
def _update(fit, name):
    if name == "kNN":
        changed, direct = r.update(fit, k=9), r.kNN(fit.formula, D, k=9)
    else:
        r.set_seed(1)
        changed, direct = r.update(fit, data=D.head(70)), MODELS[name](D.head(70))
    if not predicts(fit):
        assert str(r.summary(changed)) == str(r.summary(direct))
        return
    rows = D.head(70) if "unit" in str(fit.formula) else D
    pd.testing.assert_frame_equal(*(pd.DataFrame(prediction(each, rows)) for each in (changed, direct)), rtol=1e-4)


@verb
def _step(fit, name):
    best = r.step(fit, trace=0)
    assert Z in best.terms.labels
    assert r.AIC(best) <= r.AIC(fit) + 1e-6


@verb
def _drop1(fit, name):
    criteria = r.drop1(fit)["AIC"]
    rise = r.AIC(refit(fit, name)) - r.AIC(fit)
    # With theta held fixed, the smaller model fits worse than when it has its own.
    shown = criteria[Z] - criteria["<none>"]
    assert shown > rise if name == "glm_nb" else shown == pytest.approx(rise, abs=1e-4)


@verb
def _add1(fit, name):
    before, after = r.add1(fit, "~ . + idle")["AIC"]
    rise = r.AIC(r.update(fit, ". ~ . + idle")) - r.AIC(fit)
    assert after - before == pytest.approx(rise, abs=0.1 if name == "glm_nb" else 1e-4)


@verb
def _plot(fit, name):
    figure = r.plot(fit)
    assert figure.axes[0].has_data()
    plt.close(figure)


@verb
def _tidy(fit, name):
    table = r.tidy(fit)
    assert isinstance(table, pd.DataFrame)
    least = 1 if name == "gam" else 2 + fit.design.intercept
    assert np.isfinite(table[{"aov": "sumsq", "gam": "edf"}.get(name, "estimate")]).sum() >= least


@verb
def _glance(fit, name):
    if name == "rq":  # As in broom, it has no nobs.
        assert r.glance(fit)["df.residual"].tolist() == [ROWS - 3]
        return
    assert r.glance(fit)["nobs"].tolist() == [fit.nevent if is_cox(fit) else ROWS]


@verb
def _augment(fit, name):
    table = r.augment(fit)
    assert table[".fitted"].notna().sum() == ROWS
    assert_allclose(table["x"], D["x"])


@verb
def _metrics(fit, name):
    own = r.metrics(fit)
    assert_allclose(own.select_dtypes("number"), r.metrics(fit, D).select_dtypes("number"), atol=1e-7)
    if fit.classes is None:
        assert own["RMSE"].item() == pytest.approx(np.sqrt(np.mean((fit.observed() - fit.expected()) ** 2)))


@verb
def _cross_validate(fit, name):
    texts = []
    for _ in range(2):
        r.set_seed(1)
        texts.append(str(r.cross_validate(fit, k=3)))
    assert texts[0] == texts[1]
    assert ("RMSE" if fit.classes is None else "ccuracy") in texts[0]


@verb
def _compare(fit, name):
    first, second = fit, MODELS[name](D)
    text = str(r.compare(first, second))
    assert "first" in text
    assert "second" in text


@verb
def _explain(fit, name):
    explanation = r.explain(fit)
    assert HOSTILE in str(explanation)
    assert "<b>" not in explanation.to_html()


@verb
def _check(fit, name):
    wanted = {"random effects"} if has(HasRandomEffects)(fit) else {"linearity", "collinearity"}
    assert wanted <= set(r.check(fit).table.index)


@verb
def _drift(fit, name):
    assert r.check(fit, D).problems == []
    assert "ranges" in r.check(fit, D.assign(x=D["x"] + 5)).problems


@verb
def _pickle(fit, name):
    twin = pickle.loads(pickle.dumps(fit))
    assert str(twin) == str(fit)
    assert not predicts(fit) or prediction(twin, D).equals(prediction(fit, D))


@verb
def _html(fit, name):
    assert fit._repr_html_() == r.as_html(fit)
    assert "<b>" not in r.as_html(fit)
    assert "&lt;b&gt;&amp;z" in r.as_html(fit) or HOSTILE not in str(fit)


@verb
def _markdown(fit, name):
    text = r.as_markdown(fit)
    assert text.strip()
    assert not any("<b>" in prose for prose in text.split("```")[::2])


@verb
def _latex(fit, name):
    text = r.as_latex(fit)
    assert text.count(r"\begin{") == text.count(r"\end{") > 0
    assert not any(HOSTILE in part.partition(r"\begin{verbatim}")[0] for part in text.split(r"\end{verbatim}"))


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param](D), request.param


@pytest.mark.parametrize("action", VERBS)
def test_every_verb(model, action):
    fit, name = model
    if NEEDS.get(action, has(Model))(fit):
        VERBS[action](fit, name)
        return
    with pytest.raises(r.UnsupportedError) as refusal:
        VERBS[action](fit, name)
    # The message names the model as the user knows it, and not by its class.
    message = str(refusal.value)
    known = {"responses": "take one of its parts", "aov_strata": "aov"}.get(name, name)
    assert known in message.replace(".", "_")
    assert f"a {type(fit).__name__}" not in message
    assert D.equals(UNTOUCHED)


def test_the_table_names_only_verbs():
    assert set(NEEDS) <= set(VERBS)


def test_several_responses_point_to_one():
    with pytest.raises(r.UnsupportedError, match=r"vcovHC\(\) needs; take one of its parts, as in fit\['y'\]"):
        r.vcovHC(MODELS["responses"](D))


def test_drift_from_a_whole_path_leaves_the_error_untested():
    table = r.check(r.glmnet("y ~ x + idle", D), D).table
    assert table.loc[["ranges", "prediction error"], "verdict"].tolist() == ["ok", "not tested"]


def test_multinom_tests_terms_on_their_own_degrees_of_freedom():
    fit = MODELS["multinom"](D)
    assert r.drop1(fit)["Df"].tolist() == [6, 4, 4]
    assert_allclose(r.drop1(fit, test="Chisq")["Pr(>Chi)"].iloc[1:], r.Anova(fit)["Pr(>Chisq)"])


@pytest.mark.parametrize("family", ["binomial", "poisson", "quasipoisson"])
def test_shared_passes_give_the_deviances_of_full_fits(family):
    terms = ["x", Z, "idle", "g"]
    response = "event" if family == "binomial" else "count"
    fit = r.glm(f"{response} ~ {' + '.join(terms)}", family, D)
    assert_allclose(r.drop1(fit)["Deviance"].iloc[1:], [fit.update(f". ~ . - {t}").deviance for t in terms], 1e-10)
    leading = [fit.update(". ~ " + " + ".join(terms[:count])).deviance for count in range(1, 5)]
    assert_allclose(r.anova(fit)["Resid. Dev"].iloc[1:], leading, 1e-10)


def test_reml_likelihoods_are_compared_only_with_the_same_fixed_effects():
    large, small, sloped = (r.lmer(f"nested ~ {right} | unit)", D) for right in ("x + idle + (1", "x + (1", "x + (x"))
    for criterion in r.AIC, r.BIC:
        with pytest.warns(r.ComparisonWarning, match="REML with different fixed effects"):
            criterion(large, small)
    with pytest.warns(r.ComparisonWarning, match="by REML and by ML"):
        r.AIC(small, r.lm("nested ~ x", D))
    with pytest.raises(r.ArgumentError, match="fit them by ML"):
        r.lrtest(large, small)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert r.AIC(small, sloped)["df"].tolist() == r.lrtest(small, sloped)["#Df"].tolist() == [4, 6]


def test_a_partial_likelihood_is_not_compared_with_a_full_one():
    with pytest.warns(r.ComparisonWarning, match="different kinds"):
        r.AIC(r.coxph("Surv(time, dead) ~ x", D), r.survreg("Surv(time, dead) ~ x", D))


@pytest.mark.parametrize("name", ["coxph", "fepois"])
def test_with_no_known_level_only_differences_of_the_link_are_averaged(name):
    fit = MODELS[name](D)
    slope = r.avg_slopes(fit, variables="x", type="link").iloc[0]
    assert_allclose(numbers(slope[["estimate", "std.error"]]), r.coeftest(fit).loc["x"].iloc[:2], 1e-6)
    for average in (
        partial(r.avg_slopes, slope="eydx"),
        partial(r.avg_comparisons, comparison="ratio"),
        r.avg_predictions,
    ):
        with pytest.raises(r.UnsupportedError, match="this average needs"):
            average(fit, type="link")


def test_sandwiches_of_unpenalised_and_absorbing_fits_are_those_of_lm():
    assert_allclose(r.vcov(r.robust(r.gam("y ~ x", data=D))), r.vcovHC(r.lm("y ~ x", D), "HC0"))
    whole = r.vcovHC(r.lm("y ~ x + factor(unit)", D), "HC1").loc["x", "x"]
    assert_allclose(r.vcov(r.robust(r.feols("y ~ x | unit", D), "HC1")), whole)
