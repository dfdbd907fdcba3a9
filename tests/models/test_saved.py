"""Saved fits. The files in `saved/` were written in format 1, and are never written again: every version opens them.

`python -m tests.models.test_saved` writes a file for each of `FITS` that has none yet.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyreg as r

pytestmark = pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
FOLDER = Path(__file__).parent / "saved"
CARS = r.data("mtcars")
NEW = pd.DataFrame({"wt": [2.5, 3.5, np.nan], "hp": [100, 180, 120], "cyl": [4, 8, 6], "qsec": [18, 17, 19]})
FITS = {
    "lm": lambda: r.lm("log(mpg) ~ poly(hp, 2) + ns(wt, 2) + factor(cyl) + scale(qsec)", CARS),
    "aov": lambda: r.aov("mpg ~ ordered(cyl) * cut(wt, c(1, 3.3, 6))", CARS),
    "responses": lambda: r.lm("cbind(mpg, disp) ~ wt + I(hp - mean(hp))", CARS),
    "robust": lambda: r.robust(r.lm("mpg ~ wt + bs(hp, 4)", CARS), cluster="~ carb"),
    "glm": lambda: r.glm("factor(am) ~ wt", r.binomial, CARS),
    "glm_nb": lambda: r.glm_nb("disp %/% 1 ~ wt + offset(log(hp))", CARS),
    "rlm": lambda: r.rlm("mpg ~ wt + hp", CARS),
    "polr": lambda: r.polr("ordered(gear) ~ wt", CARS),
    "multinom": lambda: r.multinom("gear ~ wt", CARS, trace=False),
    "nls": lambda: r.nls("mpg ~ a + b / (wt - mean(wt) + 4)", CARS, {"a": 1, "b": 10}),
    "glmnet": lambda: r.glmnet("mpg ~ wt + hp + factor(cyl)", data=CARS, nlambda=5, thresh=1e-24),
    "cv_glmnet": lambda: r.cv_glmnet("am ~ wt + hp", data=CARS, family="binomial", foldid=np.arange(32) % 4 + 1),
    "rq": lambda: r.rq("mpg ~ wt + hp", data=CARS),
    "quantiles": lambda: r.rq("mpg ~ wt", [0.25, 0.75], CARS),
}


@pytest.fixture
def again(tmp_path):
    def round_trip(fit):
        r.write_fit(fit, tmp_path / "a.fit")
        return r.read_fit(tmp_path / "a.fit")

    return round_trip


def same(ours, theirs):
    if isinstance(getattr(theirs, "dtype", None), pd.CategoricalDtype):
        return np.testing.assert_array_equal(list(map(str, ours)), list(map(str, theirs)))
    return np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=1e-7)


@pytest.mark.parametrize("name", FITS)
@pytest.mark.usefixtures("exact")
def test_a_new_file_and_the_committed_one_predict_as_the_fit_does(name, again):
    fit = FITS[name]()
    fresh, old = again(fit), r.read_fit(FOLDER / f"{name}.fit")
    assert str(fresh) == str(fit)
    assert fresh.to_html() == fit.to_html()
    if hasattr(fit, "summary"):
        assert str(r.summary(fresh)) == str(r.summary(fit))
        assert r.summary(fresh).to_latex() == r.summary(fit).to_latex()
    for saved in fresh, old:
        same(r.coef(saved), r.coef(fit))
        same(r.predict(saved, NEW), r.predict(fit, NEW))
        assert str(r.summary(saved)).strip()
        for kind in saved.offered["types"] if name not in ("responses", "rq", "quantiles") else ():
            same(r.predict(saved, NEW, type=kind), r.predict(fit, NEW, type=kind))


@pytest.mark.parametrize("name", ["lm", "robust", "glm", "glm_nb", "rlm", "nls", "rq"])
def test_intervals_and_wald_tests(name):
    fit, saved = FITS[name](), r.read_fit(FOLDER / f"{name}.fit")
    options = {"interval": "confidence", "level": 0.9} | ({"type": "response"} if "glm" in name else {})
    same(r.predict(saved, NEW, **options), r.predict(fit, NEW, **options))
    same(r.vcov(saved), r.vcov(fit))
    same(r.coeftest(saved), r.coeftest(fit))


def test_what_else_it_can_do(again):
    fit = FITS["lm"]()
    saved = again(again(fit))
    for options in ({"interval": "prediction"}, {"type": "original"}, {"type": "original", "interval": "prediction"}):
        same(r.predict(saved, NEW, **options), r.predict(fit, NEW, **options))
    same(r.predict(saved, NEW, se_fit=True).se_fit, r.predict(fit, NEW, se_fit=True).se_fit)
    for verb in (r.confint, r.AIC, r.BIC, r.nobs, r.sigma, r.deviance):
        same(verb(saved), verb(fit))
    assert r.summary(saved).r_squared == r.summary(fit).r_squared
    same(again(FITS["responses"]())["disp"].predict(NEW), FITS["responses"]()["disp"].predict(NEW))
    with pytest.warns(r.ExtrapolationWarning):
        r.predict(saved, NEW.assign(wt=30))
    with pytest.raises(r.DataError, match="new level"):
        r.predict(saved, NEW.assign(cyl=5))


def test_a_path_from_a_matrix(again):
    x = CARS[["wt", "hp"]]
    fit = r.cv_glmnet(x, CARS.mpg, foldid=np.arange(32) % 4 + 1)
    for s in ("lambda.min", 0.3, [100, 0.5, 0]):
        same(again(fit).predict(x.to_numpy(), s=s), fit.predict(x, s=s))


@pytest.mark.parametrize(
    "right",
    [
        "wt + I(2 * wt) + hp",
        "1",
        "0 + kind",
        "poly(wt, hp, degree = 2)",
        "poly(wt, k) + I(hp > limits[2]) + I(kind %in% kinds)",
        "cr(wt, df = 3) + center(hp)",
        "C(factor(cyl), sum) + relevel(factor(gear), '4') + interaction(am, vs)",
        "reorder(kind, wt) + cut(hp, 3) + I(qsec > median(qsec)) + np.log(wt)",
        "day + I(far + wt)",
        "I(moment - min(moment))",
    ],
)
def test_learned_state_and_constants(right, again):
    k, limits, kinds = 2, np.array([1, 150]), ["a"]  # noqa: F841
    days = pd.date_range("2020-01-01", periods=32)
    moments = pd.date_range("2020-01-01", periods=32, freq="7h", tz="Europe/Paris")
    cars = CARS.assign(kind=list("abcd") * 8, day=days, moment=moments, far=1e6)
    fit = r.lm(f"mpg ~ {right}", cars)
    new = cars.iloc[[7]]
    same(r.predict(again(fit), new, interval="prediction"), r.predict(fit, new, interval="prediction"))


@pytest.mark.parametrize(
    "verb",
    [r.residuals, r.fitted, r.anova, r.plot, r.step, r.update, r.predict, r.check, r.explain, r.hatvalues, r.vcovHC],
)
def test_a_verb_that_needs_rows_says_so(verb):
    with pytest.raises(r.PyregError, match="no rows"):
        verb(r.read_fit(FOLDER / "lm.fit"))


def test_intervals_that_the_fit_would_not_give_are_refused():
    with pytest.raises(r.UnsupportedError, match="confint_default"):
        r.confint(r.read_fit(FOLDER / "glm.fit"))
    with pytest.raises(r.UnsupportedError, match="prediction intervals"):
        r.predict(r.read_fit(FOLDER / "robust.fit"), NEW, interval="prediction")


def test_size_does_not_grow_with_the_rows(tmp_path):
    x = np.random.default_rng(1).normal(size=(2, 50_000))
    r.write_fit(r.lm("y ~ ns(x, 3)", {"x": x[0], "y": x[1]}), tmp_path / "a.fit")
    assert (tmp_path / "a.fit").stat().st_size < 5000


def test_refusals_leave_the_old_file(tmp_path):
    def twice(x):
        return 2 * x

    path = tmp_path / "a.fit"
    path.write_text("old")
    bent = r.lm("mpg ~ wt", CARS)
    bent.expected = lambda newdata=None: np.zeros(32)
    for fit, cause in [
        (r.lm("mpg ~ twice(wt)", CARS), r"your function twice\(\)"),
        (r.lm("mpg ~ wt", CARS, offset=CARS.hp), "offset"),
        (r.naive_bayes("factor(am) ~ wt", CARS), "coefficients"),
        (bent, "would not predict as it does"),
    ]:
        with pytest.raises(r.UnsupportedError, match=cause):
            r.write_fit(fit, path)
    with pytest.raises(r.DataError, match="cannot write"):
        r.write_fit(FITS["glm"](), tmp_path / "nowhere" / "a.fit")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_damaged_newer_and_oversized_files(tmp_path):
    path, whole = tmp_path / "a.fit", (FOLDER / "lm.fit").read_bytes()
    with zipfile.ZipFile(FOLDER / "lm.fit") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["fit.json"])

    def refused(changes, cause):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, contents in (members | changes).items():
                archive.writestr(name, contents)
        with pytest.raises(r.PyregError, match=cause):
            r.read_fit(path)

    refused({"fit.json": json.dumps(document | {"version": 99})}, "format 99")
    refused({"fit.json": json.dumps(document | {"rule": 3})}, "damaged")
    refused({"arrays/0.npy": members["arrays/0.npy"][:-8]}, "damaged")
    refused({"fit.json": b" " * (2**26 + 1)}, "limit")
    for contents in (b"", b"mpg,wt", whole[:-30], whole[:200] + bytes(9) + whole[209:]):
        path.write_bytes(contents)
        with pytest.raises(r.DataError, match="damaged"):
            r.read_fit(path)


if __name__ == "__main__":
    for name, make in FITS.items():
        if not (FOLDER / f"{name}.fit").exists():
            r.write_fit(make(), FOLDER / f"{name}.fit")
