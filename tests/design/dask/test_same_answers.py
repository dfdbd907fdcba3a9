"""A Dask frame gives what the pandas frame gives."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from hypothesis import given
from hypothesis import strategies as st

import pyreg
from pyreg import DataError, UnsupportedError, cv_glmnet, glm, lm, plot, predict, rstandard, set_seed, summary
from pyreg.design.partitions import quantiles
from pyreg.models.glmnet import partitions as glmnet_partitioned

pytestmark = pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")

PRINTED = [
    "summary(lm('y ~ x + g + h + z', t))",
    "summary(lm('y ~ poly(x, 3) + ns(z, 4) + factor(k) + scale(w) + cut(x, 3)', t, weights='w', subset='x > 1'))",
    "summary(lm('y ~ I(x - mean(x)) + relevel(h, ref = \"k3\") + bs(z, df = 5)', t, offset='z'))",
    "summary(lm('y ~ x + I(x^2) + I(x^3) + I(x^4) + I(x^5) + I(2 * x)', t))",
    "str(summary(lm('y ~ x', t, weights=t['w'], subset=t['x'] > 3))).partition('Weighted')[2]",
    "summary(glm('event ~ x + g + h', binomial, t))",
    "summary(glm('count ~ x + g', poisson, t, offset='z'))",
    "summary(glm('cbind(count, k) ~ x', binomial(link='probit'), t))",
    "step(lm('y ~ x + g + w', t), '~ . + k + z', trace=0).anova",
    "step(glm('event ~ x + g + w', binomial, t), trace=0).anova",
    "anova(lm('y ~ x + g', t))",
    "anova(lm('y ~ x', t), lm('y ~ x + g', t))",
    "anova(glm('event ~ x + g', binomial, t))",
    "drop1(lm('y ~ x + g', t), test='F')",
    "drop1(glm('event ~ x + g', binomial, t), test='Chisq')",
]
COMPUTED = [
    "confint(glm('event ~ x', binomial, t))",
    "vif(lm('y ~ x + g + z', t))",
    "vcovHC(lm('y ~ x + z + h', t))",
    "vcovHC(glm('count ~ x', poisson, t), type='HC0')",
    "metrics(lm('y ~ x + z', t))",
    "metrics(lm('y ~ x + z', t), by='g')",
    "metrics(lm('y ~ x + g', whole), t, by='k')",
    "metrics(lm('y ~ x + g', t), whole)",
    "metrics(glm('event ~ x', binomial, t)).drop(columns='AUC')",
    "predict(lm('y ~ x + g', t), whole[:3], interval='prediction')",
    "coef(glmnet('y ~ x + g + z', data=t, weights='w'), s=0.01, exact=True)",
    "cv_glmnet('y ~ x + h + z', data=t, weights='w', offset='k').tidy()",
    "cv_glmnet('y ~ x + g', data=t, foldid='k').tidy()",
]
LAZY = [
    "fitted(lm('y ~ x + z', t))",
    "residuals(lm('y ~ x + z', t, na_action='na.exclude'))",
    "residuals(glm('event ~ x', binomial, t))",
    "cooks_distance(lm('y ~ x + g', t))",
    "predict(lm('y ~ poly(x, 2) + g + z', t), t, interval='prediction')",
    "predict(glm('event ~ x + g', binomial, whole), t, type='response')",
    "predict(cv_glmnet('y ~ x + g', data=t), t)",
]


def run(code, table, whole):
    set_seed(1)
    return eval(code, vars(pyreg) | {"t": table, "whole": whole})


@pytest.mark.parametrize("code", PRINTED)
def test_same_text(code, whole, ragged):
    assert str(run(code, ragged, whole)) == str(run(code, whole, whole))


@pytest.mark.parametrize("code", COMPUTED + LAZY)
def test_same_numbers(code, whole, ragged):
    ours = run(code, ragged, whole)
    assert isinstance(ours, dd.Series | dd.DataFrame) == (code in LAZY)
    ours = ours.compute() if code in LAZY else ours
    pd.testing.assert_frame_equal(pd.DataFrame(ours), pd.DataFrame(run(code, whole, whole)), rtol=1e-6, atol=1e-12)


def test_auc_is_within_its_stated_error(whole, ragged):
    areas = [pyreg.metrics(glm("event ~ x", "binomial", table))["AUC"].item() for table in (whole, ragged)]
    assert areas[1] == pytest.approx(areas[0], abs=1e-4)


@pytest.mark.parametrize("partitions", [1, 7, 40])
def test_parquet_however_partitioned(partitions, whole, tmp_path):
    for i, rows in enumerate(np.array_split(np.arange(len(whole)), partitions)):
        part = whole.iloc[rows]
        part.assign(g=part["g"].astype("category")).to_parquet(tmp_path / f"{i:02}.parquet")
    t = dd.read_parquet(tmp_path)
    code = "summary(lm('y ~ x * g + h + I(as.numeric(g) * z)', t))"
    assert str(run(code, t, whole)) == str(run(code, t.compute(), whole))


def test_only_the_columns_in_use_are_read(whole):
    asked = set()

    def read(start, columns=None):
        asked.update(columns or whole.columns)
        return whole[start : start + 6000][columns or whole.columns]

    summary(lm("y ~ log(z) + g", dd.from_map(read, [0, 6000], meta=whole[:0]), weights="w")).lines()
    assert asked == {"y", "z", "g", "w"}


class Passes(Callback):
    count = 0

    def _start(self, graph):
        self.count += 1


@pytest.mark.parametrize(
    ("code", "passes"),
    [("lm('y ~ x + g', t)", 2), ("str(summary(lm('y ~ x + g', t)))", 4), ("step(lm('y ~ x + g + w', t), trace=0)", 4)],
)
def test_number_of_passes(code, passes, whole):
    t = dd.from_pandas(whole, npartitions=2)
    with Passes() as seen:
        run(code, t, whole)
    peeks = 1 + ("step" in code)
    assert seen.count == passes + peeks


@given(st.lists(st.lists(st.sampled_from([-1.0, 0, 0, 2.5, np.nan]) | st.floats(-9, 9), max_size=80), min_size=1))
def test_quantiles_are_exact(parts):
    values, probabilities = np.concatenate([[0.0], *parts]), [0, 0.1, 0.25, 0.5, 0.75, 1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quantiles, "_POINTS", 8)
        found = quantiles.exact_quantiles(lambda f: [f(np.array(part)) for part in [[0.0], *parts]], probabilities)
    np.testing.assert_allclose(found, np.nanquantile(values, probabilities), rtol=1e-14, atol=1e-14)


def test_hashed_folds_do_not_depend_on_partitions(whole, ragged, monkeypatch):
    monkeypatch.setattr(glmnet_partitioned, "MOST_ROWS_IN_R_FOLDS", 10)
    curves = []
    for table in (ragged, dd.from_pandas(whole, npartitions=3)):
        set_seed(3)
        curves.append(cv_glmnet("y ~ x + g", data=table).cvsd)
    np.testing.assert_allclose(*curves, rtol=1e-6)


def test_plot_says_it_is_a_sample_and_names_the_extremes(whole, monkeypatch):
    monkeypatch.setattr("pyreg.inference.fit_plots.rows._SAMPLED_ROWS", 500)
    figure = plot(lm("y ~ x + g", dd.from_pandas(whole, npartitions=3)), which=2)
    assert "A sample of 501 of 12,000 rows, plus the extreme rows" in figure.get_suptitle().replace("\n", " ")
    extremes = rstandard(lm("y ~ x + g", whole)).abs().nlargest(3).index
    assert {text.get_text() for text in figure.axes[0].texts} == set(map(str, extremes))


def test_predictions_join_their_frame_and_fits_pickle(whole):
    t = dd.from_pandas(whole, npartitions=3)
    fit = pickle.loads(pickle.dumps(lm("y ~ x", t)))
    np.testing.assert_allclose(t.assign(guess=predict(fit, t)).compute()["guess"], lm("y ~ x", whole).fitted)


@pytest.mark.parametrize(
    "code",
    [
        "lm('y ~ cumsum(x)', t)",
        "lm('y ~ x', t, subset='-1')",
        "lm('y ~ x', t, weights=whole['w'])",
        "model_matrix(lm('y ~ x', t))",
        "cross_validate(lm('y ~ x', t))",
        "check(lm('y ~ x', t))",
        "dwtest(lm('y ~ x', t))",
        "shapiro_test(residuals(lm('y ~ x', t)))",
        "rlm('y ~ x', t)",
        "multinom('g ~ x', t)",
        "loess('y ~ x', t)",
        "naive_bayes('g ~ x', t)",
        "cv_glmnet('event ~ x', data=t, family='binomial')",
        "summary(t)",
        "str_(t)",
        "cor(t['x'], t['y'])",
        "table(t['g'])",
        "plot('y ~ x', data=t)",
        "hist(t['x'])",
        "subset(t, 'x > 1')",
        "partition(t)",
    ],
)
def test_what_needs_all_rows_says_so(code, whole, ragged):
    with pytest.raises(UnsupportedError, match=r"Dask|memory"):
        run(code, ragged, whole)


def test_bad_data_in_a_late_partition_is_named(whole):
    spoilt = whole.assign(x=whole["x"].mask(whole.index == 11_000, np.inf))
    with pytest.raises(DataError, match=r"'x' has infinite values.*row 11000"):
        lm("y ~ x", dd.from_pandas(spoilt, npartitions=4))


def test_a_parquet_path_says_how_to_get_dask():
    with pytest.raises(UnsupportedError, match=r"pyreg\[dask\]"):
        lm("y ~ x", "big.parquet")
