"""A pickle holds only the variables in use."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pyreg as r

CARS = r.data("mtcars").assign(owner="SECRET", gears=lambda d: pd.Categorical(d.gear))


def through_pickle(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
@pytest.mark.parametrize(
    "code",
    [
        "fit",
        "r.summary(fit)",
        "r.lm('mpg ~ wt', pl.from_pandas(d))",
        "r.lm('mpg ~ wt', dict(d))",
        "r.lm('d$mpg ~ d[[\"wt\"]]')",
        "r.lm('mpg ~ fitted(fit)', d, subset='am == 1')",
        "r.update(r.lm('mpg ~ wt + nchar(note)', d), '~ wt')",
        "r.lm('cbind(mpg, hp) ~ wt', d)",
        "r.summary(r.glm('am ~ wt', r.binomial, d))",
        "r.glm_nb('hp ~ wt', d)",
        "r.rlm('mpg ~ wt', d)",
        "r.polr('gears ~ wt', d)",
        "r.multinom('gears ~ wt', d)",
        "r.loess('mpg ~ wt', d)",
        "r.nls('mpg ~ a + b / wt', d, start={'a': 1, 'b': 1})",
        "r.naive_bayes('gears ~ wt', d)",
        "r.kNN('gears ~ wt', d, d)",
        "r.cv_glmnet('mpg ~ wt + hp', data=d, nfolds=3)",
        "r.regsubsets('mpg ~ wt + hp', d)",
        "r.step(fit, '~ wt + hp + gears', trace=0)",
        "r.emmeans(fit, 'gears')",
        "r.cross_validate(fit, k=3)",
        "r.compare(fit, r.update(fit, '~ wt'))",
        "r.check(fit)",
        "r.check(fit, d)",
        "r.explain(fit)",
    ],
)
def test_no_unused_variable_is_pickled(code):
    r.set_seed(1)
    names = {"r": r, "pl": pl, "d": CARS, "fit": r.lm("mpg ~ wt + gears", CARS), "note": ["SECRET"] * 32}
    result = eval(code, names | {"fitted": r.fitted})
    assert b"SECRET" not in pickle.dumps(result)
    assert str(through_pickle(result)) == str(result)


def test_the_columns_in_use_are_stored_once():
    d = pd.DataFrame(np.random.default_rng(0).random((50_000, 10))).add_prefix("v")
    assert len(pickle.dumps(r.lm("v0 ~ v1", d))) < 1.1 * d[["v0", "v1"]].to_numpy().nbytes


def test_a_column_left_behind_is_named_with_the_mend():
    fit, hp = r.lm("mpg ~ wt", CARS), np.arange(32.0)  # noqa: F841
    twin, wanted = through_pickle(through_pickle(fit)), r.lm("mpg ~ wt + hp", CARS).coef
    for use in (r.update, r.add1):
        with pytest.raises(r.DataError, match=r"'hp' was left behind.*data="):
            use(twin, "~ . + hp")
    assert r.update(twin, "~ . + hp", data=CARS).coef.equals(wanted)
    assert r.update(copy.deepcopy(fit), "~ . + hp").coef.equals(wanted)


def test_an_unpickled_search_is_cross_validated_as_before():
    fit = r.step(r.lm("mpg ~ 1", CARS), "~ wt + poly(hp, 2) + gears", trace=0)
    found = []
    for each in (fit, through_pickle(fit)):
        r.set_seed(1)
        found.append(str(r.cross_validate({"search": each}, k=3)))
    assert found[0] == found[1]
