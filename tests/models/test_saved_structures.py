"""Saved fits with smooths, groups, two parts, censoring or components. Their files in `saved/` are never rewritten.

`python -m tests.models.test_saved_structures` writes a file for each of `FITS` that has none yet.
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


def sample(rows=120):
    """From R's stream, which does not change with NumPy's version."""
    r.set_seed(2)
    x, z, u, e = (np.asarray(r.rnorm(rows)) for _ in range(4))
    firm, year = np.arange(rows) // 10, np.arange(rows) % 10
    y = x + z / 2 + np.sin(3 * firm) + np.cos(firm) * x / 2 + e
    counts = np.floor(np.exp(y / 2 + 1)) * (u + z > -0.7)
    columns = {"x": x, "z": z, "near": x + u, "y": y, "firm": firm, "year": year, "count": counts}
    columns |= {"g": np.array(list("abc"))[np.arange(rows) % 3], "size": 2 + np.cos(np.arange(rows))}
    return pd.DataFrame(columns | {"time": np.exp(y / 2), "dead": 1 * (u < 0.7), "event": 1 * (y + u > 0)})


D = sample()
NEW = D.iloc[[3, 47, 80, 118]].assign(x=[0.3, -1, np.nan, 1.2])
PANEL = {"data": D, "index": ["firm", "year"]}
SURV = "Surv(time, dead) ~ x + z"
FITS = {
    "lmer": lambda: r.lmer("y ~ x + poly(z, 2) + (x | firm) + (1 | g:year)", D),
    "glmer": lambda: r.glmer("event ~ x + (1 | firm)", D, r.binomial),
    "lme": lambda: r.lme("y ~ x + g", D, "~ 1 | firm"),
    "gls": lambda: r.gls("y ~ x + g", D, r.corAR1(form="~ year | firm")),
    "gam": lambda: r.gam(
        "y ~ g + s(x, k = 4, by = factor(g)) + s(z, bs = 'cc', k = 5) + s(factor(firm), bs = 're')", data=D
    ),
    "gam_surfaces": lambda: r.gam("count ~ s(x, z, k = 8) + te(near, size, k = 3) + offset(log(size))", r.poisson, D),
    "coxph": lambda: r.coxph(f"{SURV} + I(2 * z) + g + offset(log(size))", D),
    "coxph_strata": lambda: r.coxph(f"{SURV} + strata(g, year > 4) + cluster(firm)", D),
    "clogit": lambda: r.clogit("event ~ x + strata(firm)", D),
    "survreg": lambda: r.survreg(f"{SURV} + I(2 * z)", D),
    "survreg_strata": lambda: r.survreg(f"{SURV} + strata(g)", D, dist="loglogistic"),
    "tobit": lambda: r.tobit("count ~ x + z", data=D),
    "ivreg": lambda: r.ivreg("y ~ x + g | near + g", data=D),
    "plm": lambda: r.plm("y ~ x + z", effect="twoways", **PANEL),
    "plm_random": lambda: r.plm("y ~ x + z", model="random", **PANEL),
    "feols": lambda: r.feols("y ~ z | firm + g^year | x ~ near", D, cluster="~ firm"),
    "fepois": lambda: r.fepois("count ~ x + I(2 * x) | firm", D, offset="~ log(size)"),
    "zeroinfl": lambda: r.zeroinfl("count ~ x + offset(log(size)) | z", D, dist="negbin"),
    "hurdle": lambda: r.hurdle("count ~ x + g | z", D),
    "pcr": lambda: r.pcr("y ~ x + z + g", data=D, scale=True),
    "plsr": lambda: r.plsr("y ~ x + z + near", 2, data=D, validation="LOO"),
    "lm_ridge": lambda: r.lm_ridge("y ~ x + near + g", D, lambda_=[0, 1, 10]),
    "lqs": lambda: r.lqs("y ~ x", D.head(40)),
    "lda": lambda: r.lda("g ~ x + z + size", D),
}
ERRORS, LIMITS = {"se_fit": True}, {"interval": "confidence", "level": 0.9}
MIXED = [{"type": "response"}, {"re_form": "NA"}, {"re_form": "~0", "type": "response"}]
COX = [ERRORS | {"type": kind, "reference": x} for kind in ("lp", "risk") for x in ("strata", "sample", "zero")]
TIMES = [ERRORS | {"type": kind} for kind in ("response", "lp", "quantile", "uquantile")]
TIMES += [ERRORS | {"type": "quantile", "p": 0.5}]
COUNTS = [LIMITS, {"type": "count"}, {"type": "zero"}, {"type": "prob"}, {"type": "prob", "at": [3, 0]}]
SMOOTH = [each | {"type": kind} for each in (ERRORS, LIMITS) for kind in ("link", "response")]
OPTIONS = {
    **dict.fromkeys(["lmer", "glmer", "lme"], MIXED),
    **dict.fromkeys(["gls", "ivreg", "plm_random"], (LIMITS,)),
    **dict.fromkeys(["gam", "gam_surfaces"], SMOOTH),
    **dict.fromkeys(["coxph", "coxph_strata", "clogit"], COX),
    **dict.fromkeys(["survreg", "survreg_strata", "tobit"], TIMES),
    **dict.fromkeys(["zeroinfl", "hurdle"], COUNTS),
    **dict.fromkeys(["pcr", "plsr"], ({"ncomp": 1}, {"ncomp": [2, 1]})),
    "fepois": [{"type": "link"}],
}


@pytest.fixture
def again(tmp_path):
    def round_trip(fit):
        r.write_fit(fit, tmp_path / "a.fit")
        return r.read_fit(tmp_path / "a.fit")

    return round_trip


def same(ours, theirs, rtol=1e-7):
    fields = [name for name in ("fit", "se_fit", "posterior", "x") if name in getattr(theirs, "__dict__", ())]
    for a, b in [(getattr(ours, name), getattr(theirs, name)) for name in fields] or [(ours, theirs)]:
        assert np.shape(a) == np.shape(b)
        np.testing.assert_allclose(np.asarray(a, float), np.asarray(b, float), rtol=rtol, atol=rtol / 100)


@pytest.mark.parametrize("name", FITS)
def test_a_new_file_and_the_committed_one_predict_as_the_fit_does(name, again):
    fit = FITS[name]()
    fresh, old = again(fit), r.read_fit(FOLDER / f"{name}.fit")
    assert str(fresh) == str(fit)
    assert str(r.summary(fresh)) == str(r.summary(fit))
    assert r.summary(fresh).to_html() == r.summary(fit).to_html()
    for options in [{}, *OPTIONS.get(name, ())]:
        wanted = r.predict(fit, NEW, **options)
        same(r.predict(fresh, NEW, **options), wanted)
        # The committed fit was found on another machine, where the optimiser may have stopped elsewhere.
        same(r.predict(old, NEW, **options), wanted, 1e-4)
    if hasattr(fit, "vcov"):
        same(r.vcov(fresh, complete=False), r.vcov(fit, complete=False))
        same(r.coeftest(fresh).iloc[:, :3], r.coeftest(fit).iloc[:, :3])
    if hasattr(fit, "vcov") and name not in ("lmer", "glmer", "lme"):
        same(r.confint(fresh), r.confint(fit))
    if name not in ("lmer", "glmer"):
        same(r.coef(fresh), r.coef(fit))
    if hasattr(fit, "logLik"):
        same([r.AIC(fresh), r.BIC(fresh)], [r.AIC(fit), r.BIC(fit)])


@pytest.mark.parametrize("link", ["probit", "cloglog", "cauchit"])
@pytest.mark.parametrize("model", [r.zeroinfl, r.hurdle])
def test_every_link_of_a_zero_part(model, link, again):
    fit = model("count ~ x | z", D, dist="geometric", link=link, offset="log(size)")
    saved = again(fit)
    for options in COUNTS:
        same(r.predict(saved, NEW, **options), r.predict(fit, NEW, **options))


@pytest.mark.parametrize("zero_dist", ["poisson", "geometric", "negbin"])
def test_a_hurdle_that_is_a_count(zero_dist, again):
    fit = r.hurdle("count ~ x | z", D, dist="negbin", zero_dist=zero_dist)
    saved = again(fit)
    for options in COUNTS[1:]:
        same(r.predict(saved, NEW, **options), r.predict(fit, NEW, **options))


@pytest.mark.parametrize("dist", ["exponential", "lognormal", "t"])
def test_the_quantiles_of_each_distribution(dist, again):
    fit, options = r.survreg(SURV, D, dist=dist), {"type": "quantile", "p": [0.2, 0.5], "se_fit": True}
    same(r.predict(again(fit), NEW.head(1), **options), r.predict(fit, NEW.head(1), **options))


def test_groups_that_the_fit_has_not_seen(again):
    new = NEW.assign(firm=[0, 99, 1, np.nan])
    fit = FITS["lmer"]()
    saved = again(fit)
    with pytest.raises(r.DataError, match="new levels '99'"):
        r.predict(saved, new)
    same(r.predict(saved, new, allow_new_levels=True), r.predict(fit, new, allow_new_levels=True))
    same(r.predict(saved, NEW[["x", "z"]], re_form="NA"), r.predict(fit, NEW[["x", "z"]], re_form="NA"))
    same(r.fixef(saved), r.fixef(fit))
    assert r.predict(saved, NEW.head(0)).empty
    fit = FITS["fepois"]()
    saved = again(fit)
    with pytest.warns(r.DataWarning, match="no effect of 'firm' for 2"):
        same(r.predict(saved, new), r.predict(fit, new))
    with pytest.raises(r.DataError, match="new levels"):
        r.predict(r.read_fit(FOLDER / "coxph_strata.fit"), NEW.assign(g="d"))


def test_instruments_are_not_asked_of_new_rows():
    assert len(r.predict(r.read_fit(FOLDER / "ivreg.fit"), NEW[["x", "g"]])) == 4


@pytest.mark.parametrize(("formula", "model"), [("y ~ x", "fd"), ("y ~ lag(x)", "within")])
def test_a_panel_model_that_cannot_predict_keeps_its_summary(formula, model, again):
    fit = r.plm(formula, model=model, **PANEL)
    saved = again(fit)
    assert str(r.summary(saved)) == str(r.summary(fit))
    with pytest.raises(r.UnsupportedError, match="did not predict"):
        r.predict(saved, NEW)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("coxph", {"type": "survival"}),
        ("gam", {"exclude": "g"}),
        ("lmer", {"re_form": "~ (x | firm)"}),
        ("lmer", {"interval": "confidence"}),
        ("feols", {"se_fit": True}),
        ("survreg", {"p": 0.5}),
        ("hurdle", {"type": "zero", "interval": "confidence"}),
    ],
)
def test_what_was_not_saved_is_refused(name, options):
    with pytest.raises(r.UnsupportedError):
        r.predict(r.read_fit(FOLDER / f"{name}.fit"), NEW, **options)


@pytest.mark.parametrize(
    ("name", "old", "new"), [("gam", '"width": 3', '"width": 4'), ("lme", '"keys": [', '"keys": ["extra", ')]
)
def test_parts_that_do_not_match_are_damage(name, old, new, tmp_path):
    with zipfile.ZipFile(FOLDER / f"{name}.fit") as source, zipfile.ZipFile(tmp_path / "a.fit", "w") as target:
        text = source.read("fit.json").decode()
        assert old in text
        assert "Fit" not in json.dumps(json.loads(text)["rule"])
        for member in source.namelist():
            target.writestr(member, text.replace(old, new) if member == "fit.json" else source.read(member))
    with pytest.raises(r.DataError, match="damaged"):
        r.read_fit(tmp_path / "a.fit")


if __name__ == "__main__":
    for name, fit in FITS.items():
        if not (FOLDER / f"{name}.fit").exists():
            r.write_fit(fit(), FOLDER / f"{name}.fit")
