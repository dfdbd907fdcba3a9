import pickle

import numpy as np
import pytest

import pyreg as r


def bowl(p):
    return ((p - 1) ** 2).sum()


def test_the_result_is_a_mapping_with_fields():
    best = r.optim([0, 0], bowl, method="BF")
    assert list(best) == ["par", "value", "counts", "convergence", "message"]
    assert best["par"] is best.par
    assert str(pickle.loads(pickle.dumps(best))) == str(best)


@pytest.mark.parametrize("method", ["Nelder-Mead", "BFGS"])
def test_a_search_backs_away_from_nan(method):
    best = r.optim([0.1, 3], lambda p: (20 * p - np.log(p)).sum(), lambda p: 20 - 1 / p, method=method)
    np.testing.assert_allclose(best.par, 0.05, rtol=1e-2)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"method": "L-BFGS-B"}, "has the methods"),
        ({"lower": [0, 0]}, "without bounds"),
        ({"control": {"trace": 1}}, "any of"),
        ({"control": {"fnscale": 0}}, "fnscale"),
        ({"control": {"parscale": [1]}}, "2 finite"),
        ({"control": {"reltol": np.nan}}, "reltol"),
        ({"control": {"maxit": 0}}, "maxit"),
        ({"par": ["a"]}, "numbers"),
        ({"par": [np.nan, 1]}, "finite"),
        ({"fn": "bowl"}, "function"),
        ({"fn": lambda p: p}, "1 number"),
        ({"fn": lambda p: None}, "numbers"),
        ({"fn": lambda p: np.inf}, "starting values"),
        ({"fn": lambda p: np.sqrt(p).sum(), "method": "BFGS"}, "gradient is not finite"),
        ({"gr": lambda p: 1, "method": "BFGS"}, "2 numbers"),
    ],
)
def test_mistakes_are_named(changes, words):
    with pytest.raises(r.PyregError, match=words):
        r.optim(**{"par": [0, 0], "fn": bowl} | changes)
