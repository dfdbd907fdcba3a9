"""A Series that has the rows' labels in another order is refused."""

import numpy as np
import pandas as pd
import pytest

import pyreg as r
from pyreg import DataError
from pyreg.base.labels import same_labels


@pytest.mark.parametrize(
    ("own", "rows"),
    [([2, 1, 3], [1, 2, 3]), ([1, 2, 3], [3, 1]), ([3, 1], [1, 2, 3]), ("bac", "abc"), ([0, 1, 0, 1], [0, 0, 1, 1])],
)
def test_the_same_labels_in_another_order_are_refused(own, rows):
    with pytest.raises(DataError, match=r"^cluster .*\.reindex.*\.to_numpy"):
        same_labels(pd.Index(list(own)), pd.Index(list(rows)), "cluster")


@pytest.mark.parametrize(
    ("own", "rows"),
    [
        ([3, 1, 2], [3, 1, 2]),
        ([3, 1, 2], [3, 2]),
        ([0, 1, 2], [2, 1, 3]),
        ([0, 1, 2], "cab"),
        ([0, 1, 2], [2, 2, 0]),
        ([2, 2, 0], [2, 2, 0]),
        ([0, 1], [(1, 0), (0, 1)]),
        ([1, "a"], ["b", 1]),
        ([], [2, 1]),
    ],
)
def test_other_labels_pass(own, rows):
    assert same_labels(pd.Index(list(own)), pd.Index(list(rows)), "cluster") is None


CARS = r.data("mtcars")
SORTED = CARS.sort_values("hp")


@pytest.mark.parametrize(
    "code",
    [
        "r.lm('mpg ~ wt', SORTED, weights=CARS.gear)",
        "r.lm('mpg ~ wt', SORTED, subset=CARS.am == 1)",
        "r.glm('carb ~ wt', r.poisson, SORTED, offset=CARS.drat)",
        "r.lm('mpg ~ wt', SORTED, weights='1 / z')",
        "r.lm('mpg ~ wt', SORTED, subset='z > 17')",
        "r.lm('mpg ~ log(z)', SORTED)",
        "r.lm('mpg ~ CARS$wt', SORTED)",
        "r.lm('mpg ~ CARS[, \"wt\"]', SORTED)",
        "r.lm('SORTED$mpg ~ CARS[[\"wt\"]]')",
        "r.lm('mpg ~ matrix', SORTED)",
        "r.lm('y ~ z')",
        "r.lm('y ~ 1', weights=z)",
        "r.lm('y ~ z', {'y': y, 'z': z})",
        "r.lm('mpg ~ wt', SORTED, weights='1 / fitted(fit)^2')",
        "r.lm('mpg ~ fit$residuals', SORTED)",
        "r.nls('mpg ~ a + b / z', SORTED, start={'a': 1, 'b': 1})",
        "r.update(fit, weights=y)",
        "r.update(r.update(fit, weights=z), data=SORTED)",
        "r.add1(fit, '~ . + y')",
        "r.predict(fit, {'wt': CARS.wt, 'hp': SORTED.hp})",
        "r.vcovCL(fit, cluster='~ y')",
        "r.mae(y, z)",
        "r.sample(y, prob=z)",
    ],
)
def test_wherever_rows_meet(code):
    names = {"y": SORTED.mpg, "z": CARS.qsec, "matrix": CARS[["wt", "hp"]], "fit": r.lm("mpg ~ wt + hp", CARS)}
    with pytest.raises(DataError, match="in another order"):
        eval(code, globals() | names | {"fitted": r.fitted})


def test_both_mends_work():
    by_label = r.lm("mpg ~ wt", SORTED, weights=CARS.gear.loc[SORTED.index])
    np.testing.assert_allclose(by_label.coef, r.lm("mpg ~ wt", CARS, weights="gear").coef)
    assert r.lm("mpg ~ wt", SORTED, weights=CARS.gear.to_numpy()).weights.tolist() == CARS.gear.tolist()


def test_summaries_and_lookups_have_no_order():
    z = CARS.qsec  # noqa: F841
    for term in ("I(qsec - mean(z))", "z[rownames(SORTED)]", "I(qsec * qsec %in% z)"):
        assert r.lm(f"mpg ~ {term}", SORTED).coef.iloc[1] == pytest.approx(r.lm("mpg ~ qsec", CARS).coef.iloc[1])


def test_what_sample_reordered_is_matched_by_position():
    r.set_seed(1)
    y, wt = r.sample(CARS.mpg) * 2, CARS.wt
    wanted = r.lm("mpg ~ wt", CARS.assign(mpg=y.to_numpy())).coef
    for fit in (r.lm("y ~ wt", CARS), r.lm("y ~ wt", weights=wt * 0 + 1), r.lm("y ~ wt", {"y": y, "wt": wt})):
        np.testing.assert_allclose(fit.coef, wanted)
        assert fit.resid.index.equals(CARS.index)
