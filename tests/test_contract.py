"""Every model through every verb: a pair gives a sound result, or says why it does not apply."""

import pickle
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyreg as r
from pyreg.fit.capabilities import HasCurve, HasEstimates, HasLikelihood, HasParts, HasScores, HasSubmodels
from pyreg.fit.model import FormulaModel, Model
from pyreg.fit.regression import HasDeviance, HasInfluence
from tests.manual_tools import MANUAL

pytestmark = pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")

ROWS = 90
HOSTILE = "<b>&z_%"
Z = f"`{HOSTILE}`"


def sample():
    rng = np.random.default_rng(1)
    x, z, idle = rng.uniform(1, 3, ROWS), rng.normal(size=ROWS), rng.normal(size=ROWS)
    y = 2 * x + z + rng.normal(size=ROWS) / 2
    return pd.DataFrame(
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


D = sample()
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


# What each verb needs; the others apply to every model.
NEEDS = {
    **dict.fromkeys(["vcov", "confint", "coeftest", "explain"], has(HasEstimates)),
    **dict.fromkeys(["summary", "fitted", "update"], has(FormulaModel)),
    **dict.fromkeys(["logLik", "AIC"], has(HasLikelihood)),
    **dict.fromkeys(["step", "drop1", "add1"], has(HasSubmodels)),
    **dict.fromkeys(["metrics", "cross_validate", "compare", "drift"], single(Model)),
    **{name: lambda fit, name=name: has(HasEstimates)(fit) or own(fit, name) for name in ("coef", "tidy")},
    **{name: lambda fit, name=name: single(HasEstimates)(fit) or own(fit, name) for name in ("glance", "augment")},
    "residuals": lambda fit: has(FormulaModel)(fit) and (fit.classes is None or own(fit, "residuals_of")),
    "anova": has(HasInfluence, HasParts),
    "nested": lambda fit: has(HasLikelihood)(fit) or own(fit, "anova"),
    "Anova": lambda fit: isinstance(fit, HasEstimates) and bool(fit.design.coded),
    "plot": lambda fit: has(HasInfluence)(fit) or own(fit, "plot"),
    "check": has(HasDeviance),
    "vcovHC": has(HasScores),
    "emmeans": has(HasCurve),
}


def verb(test):
    VERBS[test.__name__.removeprefix("_")] = test
    return test


def numbers(values):
    return np.asarray(values, dtype=float)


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
    whole, some = r.predict(fit, D), r.predict(fit, D.iloc[10:20])
    assert some.index.tolist() == list(range(10, 20))
    if fit.classes is None or name == "glm":
        assert_allclose(some, whole.iloc[10:20])
        assert np.corrcoef(numbers(whole).reshape(ROWS, -1)[:, 0], D["y"])[0, 1] > 0.6
    else:
        assert some.tolist() == whole.iloc[10:20].tolist()
        assert (whole.astype(str) == fit.observed().astype(str)).mean() > 0.5


@verb
def _coef(fit, name):
    values = r.coef(fit)
    slope = values["x"] if name == "multinom" else values.loc["a" if name == "nls" else "x"]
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
    table = r.coeftest(fit).dropna()
    assert_allclose(table["Std. Error"], np.sqrt(np.diag(r.vcov(fit).loc[table.index, table.index])))


@verb
def _vcovHC(fit, name):
    robust = r.vcovHC(fit, "HC0")
    ratios = np.diag(robust) / np.diag(r.vcov(fit).loc[robust.index, robust.index])
    assert ((ratios > 0.4) & (ratios < 2.5)).all()
    assert_allclose(r.vcovCL(fit, np.arange(ROWS), "HC0", cadjust=False), robust, atol=1e-12)
    assert_allclose(r.NeweyWest(fit, 0, prewhite=False), robust, atol=1e-9)


@verb
def _Anova(fit, name):
    table = r.Anova(fit)
    assert (table.table if name == "responses" else table).loc[Z].iloc[-1] < 0.01


@verb
def _emmeans(fit, name):
    varied = HOSTILE if name == "weighted" else "x"  # There x cannot move without twice x.
    table = r.emmeans(fit, varied, at={varied: [1.5, 2.5]}, by="grade" if name == "multinom" else None).summary()
    assert (table["SE"] > 0).all()
    assert table[table.estimate_name].iloc[-1] > table[table.estimate_name].iloc[-2]


@verb
def _completion(fit, name):
    assert len([member for member in dir(fit) if not member.startswith("_")]) <= 50


@verb
def _residuals(fit, name):
    residuals = r.residuals(fit, "response")
    observed = {"responses": D[["y", "count"]], "multinom": pd.get_dummies(D["grade"])}.get(name)
    observed = D[fit.terms.response] if observed is None else observed
    assert_allclose(numbers(residuals) + numbers(r.fitted(fit)), numbers(observed), atol=1e-9)


@verb
def _fitted(fit, name):
    fitted = r.fitted(fit)
    kind = {"glm": "response", "glm_nb": "response", "multinom": "probs", "polr": "probs"}.get(name)
    kind = kind or (fit.classes and "prob")
    assert_allclose(fitted, r.predict(fit, D, type=kind) if kind else r.predict(fit, D))


@verb
def _logLik(fit, name):
    assert r.logLik(fit).df >= 3
    assert r.logLik(refit(fit, name)) < r.logLik(fit) < 0


@verb
def _AIC(fit, name):
    assert r.AIC(fit) == pytest.approx(-2 * r.logLik(fit) + 2 * r.logLik(fit).df)
    assert r.BIC(fit) > r.AIC(fit)


@verb
def _anova(fit, name):
    assert r.anova(fit).loc[Z, "Df"] == 1


@verb
def _nested(fit, name):
    table = r.anova(fit if name in ("glmnet", "cv_glmnet") else refit(fit, name), fit)
    (chances,) = [table[column] for column in table if column.startswith("Pr(")]
    assert len(table) == 2
    assert np.isnan(chances.iloc[1]) if name == "rlm" else chances.iloc[1] < 0.01


@verb
def _update(fit, name):
    if name == "kNN":
        changed, direct = r.update(fit, k=9), r.kNN(fit.formula, D, k=9)
    else:
        changed, direct = r.update(fit, data=D.head(70)), MODELS[name](D.head(70))
    pd.testing.assert_frame_equal(pd.DataFrame(r.predict(changed, D)), pd.DataFrame(r.predict(direct, D)), rtol=1e-4)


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
    assert np.isfinite(table["sumsq" if name == "aov" else "estimate"]).sum() >= 3


@verb
def _glance(fit, name):
    assert r.glance(fit)["nobs"].tolist() == [ROWS]


@verb
def _augment(fit, name):
    table = r.augment(fit)
    assert table[".fitted"].notna().sum() == ROWS
    assert_allclose(table["x"], D["x"])


@verb
def _metrics(fit, name):
    own = r.metrics(fit)
    assert_allclose(own.select_dtypes("number"), r.metrics(fit, D).select_dtypes("number"))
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
    assert {"linearity", "collinearity"} <= set(r.check(fit).table.index)


@verb
def _drift(fit, name):
    assert r.check(fit, D).problems == []
    assert "ranges" in r.check(fit, D.assign(x=D["x"] + 5)).problems


@verb
def _pickle(fit, name):
    twin = pickle.loads(pickle.dumps(fit))
    assert str(twin) == str(fit)
    assert r.predict(twin, D).equals(r.predict(fit, D))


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
    assert ("take one of its parts" if name == "responses" else name) in message.replace("cv.glmnet", "cv_glmnet")
    assert f"a {type(fit).__name__}" not in message
    pd.testing.assert_frame_equal(D, sample())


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
