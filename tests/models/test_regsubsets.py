from itertools import combinations

import numpy as np
import pytest

from pyreg import ArgumentError, DataError, DataWarning, LimitError, data, regsubsets
from pyreg.models.regsubsets import tree as subsets_tree


def best_by_trying_all(x, y, nbest, nvmax):
    found = []
    for size in range(1, nvmax + 1):
        designs = [np.column_stack([np.ones(len(y)), x[:, list(c)]]) for c in combinations(range(x.shape[1]), size)]
        fits = [(design, np.linalg.lstsq(design, y, rcond=1e-9)) for design in designs]
        found += sorted(((y - design @ fit[0]) ** 2).sum() for design, fit in fits if fit[2] > size)[:nbest]
    return found


@pytest.mark.filterwarnings("ignore::pyreg.DataWarning")
@pytest.mark.parametrize("seed", range(9))
def test_branch_and_bound_misses_nothing(seed, monkeypatch):
    monkeypatch.setattr(subsets_tree, "_FIRST_STEPS", 100)
    monkeypatch.setattr(subsets_tree, "_LATER_STEPS", 100)
    rng = np.random.default_rng(seed)
    rows, nbest, nvmax = (9, 40)[seed % 2], 1 + seed % 3, 3 + seed % 4
    x = rng.normal(size=(rows, 10)) + rng.normal(size=(rows, 1)) + 1000
    if seed % 3 == 0:
        x[:, 9] = x[:, 0] - x[:, 1]
    y = x @ (rng.normal(size=10) * (rng.random(10) < 0.4)) + rng.normal(size=rows)
    found = regsubsets(x, y, nbest=nbest, nvmax=nvmax).summary().rss
    wanted = best_by_trying_all(x, y, nbest, nvmax)
    assert found.to_numpy()[: len(wanted)] == pytest.approx(wanted, rel=1e-6)


def test_predictions_use_the_transforms_of_the_search():
    cars = data("mtcars")
    best = regsubsets("mpg ~ poly(hp, 3) + factor(cyl) + wt", cars)
    assert ((cars["mpg"] - best.predict(id=3)) ** 2).sum() == pytest.approx(best.summary().rss[3])
    assert best.predict(cars.iloc[:4], 3).to_dict() == pytest.approx(best.predict(id=3).iloc[:4].to_dict())


def test_coefficients_are_right_beside_a_dependent_column():
    with pytest.warns(DataWarning, match=r"determine 'I\(2 \* cyl\)'"):
        best = regsubsets("mpg ~ cyl + I(2 * cyl) + hp + wt", data("mtcars"))
    assert best.coef(2).to_dict() == pytest.approx({"(Intercept)": 39.686261, "cyl": -1.507795, "wt": -3.190972})


def test_forced_columns_are_flagged_on_their_own_rows():
    lines = regsubsets("mpg ~ cyl + hp + wt", data("mtcars"), force_in="wt", force_out="cyl").lines()
    rows = [line.split() for line in lines[-5:-2]]
    assert rows == [["wt", "TRUE", "FALSE"], ["hp", "FALSE", "FALSE"], ["cyl", "FALSE", "TRUE"]]


def test_formula_without_intercept_keeps_every_column():
    assert regsubsets("mpg ~ cyl + wt - 1", data("mtcars")).coef(2).index.tolist() == ["cyl", "wt"]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"force_in": "wtt"}, ArgumentError, "did you mean 'wt'"),
        ({"force_in": 0}, ArgumentError, "position from 1"),
        ({"force_in": 1, "force_out": 1}, ArgumentError, "both in and out"),
        ({"force_in": [1, 2], "nvmax": 2}, ArgumentError, "nothing to search"),
        ({"method": "seqrep"}, ArgumentError, "'exhaustive'"),
        ({"weights": np.zeros(32)}, DataError, "weights are zero"),
    ],
)
def test_bad_input_is_explained(options, error, words):
    with pytest.raises(error, match=words):
        regsubsets("mpg ~ .", data("mtcars"), **options)


def test_large_search_must_be_asked_for():
    x = np.random.default_rng(1).normal(size=(80, 51))
    with pytest.raises(LimitError, match="really_big"):
        regsubsets(x, x[:, 0] + x[:, 1] ** 2)
    assert regsubsets(x, x[:, 0] + x[:, 1] ** 2 / 9, nvmax=1, really_big=True).coef(1).index[1] == "a"


def test_plot_puts_the_best_model_on_top():
    best = regsubsets("mpg ~ .", data("mtcars"))
    cells = best.plot(scale="adjr2").axes[0].collections[0].get_array()
    assert (~cells.mask[-1]).tolist() == best.summary().which.loc[best.summary().adjr2.idxmax()].tolist()
