import numpy as np
import pytest

import pyreg as r
from pyreg.base.errors import DataWarning, PyregError
from pyreg.models.components import solver

MODELS = pytest.mark.parametrize("model", [r.pcr, r.plsr])


@MODELS
def test_all_components_give_least_squares(model):
    d = r.data("longley")
    fit = model("Employed ~ .", data=d)
    np.testing.assert_allclose(r.coef(fit, intercept=True), r.coef(r.lm("Employed ~ .", d)), rtol=1e-8)
    scores = r.scores(fit).to_numpy()
    np.testing.assert_allclose(np.corrcoef(scores.T), np.eye(6), atol=1e-9)
    np.testing.assert_allclose(scores[:, :3].T @ r.residuals(fit)["3 comps"], 0, atol=1e-7)


@MODELS
@pytest.mark.parametrize("rows", [8, 11, 18, 32])
@pytest.mark.parametrize("validation", ["CV", "LOO"])
def test_validation_is_refitting(model, rows, validation, monkeypatch):
    monkeypatch.setattr(solver, "_STACKED_CELLS", 400)
    d, folds = r.data("mtcars").head(rows), {"segments": 4} if validation == "CV" else {}
    r.set_seed(1)
    held = model("mpg ~ .", 3, data=d, validation=validation, **folds).validation
    for segment in held.segments[:4]:
        out = d.iloc[np.asarray(segment) - 1]
        again = model("mpg ~ .", 3, data=d.drop(out.index))
        np.testing.assert_allclose(held.pred.loc[out.index], r.predict(again, out.iloc[:, 1:].to_numpy()), rtol=1e-8)


@MODELS
def test_aliased_and_rare_columns(model):
    d = r.data("mtcars")
    with pytest.warns(DataWarning, match="only 2 components"):
        fit = model("mpg ~ wt + hp + I(wt + hp)", data=d, scale=True, validation="LOO")
    assert r.RMSEP(fit).iloc[0, 3] == pytest.approx(r.RMSEP(fit).iloc[0, 2])
    assert np.isfinite(r.RMSEP(model("mpg ~ wt + factor(carb)", data=d, scale=True, validation="LOO"))).all(axis=None)


def test_verbs_and_plots():
    d = r.data("mtcars")
    fit = r.plsr("mpg ~ .", 2, data=d, scale=True, validation="LOO")
    assert len(r.tidy(fit)) == 11
    assert r.glance(fit)["r.squared"].item() == r.R2(fit, "train").iloc[0, 2]
    assert "plsr" in str(r.compare(fit, r.lm("mpg ~ wt", d)))
    assert "RMSE" in str(r.cross_validate(fit, 3))
    assert r.update(fit, ncomp=3).ncomp == 3
    assert r.predict(fit, d, ncomp=1).shape == (32,)
    np.testing.assert_allclose(r.validationplot(fit, "MSEP").axes[0].lines[0].get_ydata(), r.MSEP(fit).iloc[0])
    for kind, label in {
        "pred": "predicted",
        "val": "RMSEP",
        "coef": "regression",
        "sco": "Comp 2",
        "load": "loading",
    }.items():
        assert r.plot(fit, kind).axes[0].get_ylabel().startswith(label)
    for verb in (r.explain, r.robust, r.avg_slopes, r.confint, r.AIC):
        with pytest.raises(PyregError, match="does not have"):
            verb(fit)


def test_prcomp_rebuilds_its_data_and_leaves_them_alone():
    x = np.asfortranarray(r.data("USArrests").to_numpy(float))
    before, found = x.copy(), r.prcomp(x, scale=True)
    np.testing.assert_array_equal(x, before)
    rebuilt = found.x.to_numpy() @ found.rotation.to_numpy().T * found.scale.to_numpy() + found.center.to_numpy()
    np.testing.assert_allclose(rebuilt, x)
    np.testing.assert_allclose(r.predict(found, x[:2]), found.x[:2])
    assert [len(r.tidy(found, kind)) for kind in ("scores", "rotation", "pcs")] == [200, 16, 4]
    figure = r.biplot(r.prcomp(r.data("USArrests").rename(index={"Ohio": "$^$"})))
    figure.canvas.draw()
    assert "$^$" in [text.get_text() for text in figure.axes[0].texts]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda d: r.pcr("mpg ~ .", d), "data="),
        (lambda d: r.pcr("mpg ~ wt", 2, data=d), "more than the 1"),
        (lambda d: r.pcr("mpg ~ wt", data=d.head(1)), "too few rows"),
        (lambda d: r.pcr("mpg ~ wt + I(0 * hp + 0.1)", data=d, scale=True), "constant"),
        (lambda d: r.plsr("cbind(mpg, hp) ~ wt", data=d), "takes one"),
        (lambda d: r.plsr("mpg ~ wt", data=d, segments=3), "validation"),
        (lambda d: r.plsr("mpg ~ wt", data=d, validation="CV", segments=[[1], [2]]), "each row"),
        (lambda d: r.RMSEP(r.plsr("mpg ~ wt", data=d), "CV"), "cross-validated"),
        (lambda d: r.RMSEP(r.lm("mpg ~ wt", d)), "components"),
        (lambda d: r.predict(r.plsr("mpg ~ wt", data=d), ncomp=2), "from 1 to 1"),
        (lambda d: r.prcomp(r.data("iris")), "Species"),
        (lambda d: r.prcomp(r.data("airquality")), "Ozone"),
        (lambda d: r.prcomp(d.head(0)), "no rows"),
        (lambda d: r.predict(r.prcomp(d), d[["wt"]]), "mpg"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(PyregError, match=cause):
        call(r.data("mtcars"))
