"""On stackloss, rows tie along the path of Air.Flow, and R's lower limit by ranks (0.51278) is not the exact one."""

import numpy as np
import pytest
from scipy import optimize, stats

import pyreg as r

TABLE = r.data("stackloss").to_numpy(float)
X, Y = np.column_stack([np.ones(21), TABLE[:, :3]]), TABLE[:, 3]
OTHERS = X[:, [0, 2, 3]]


def profile(slope):
    """The least loss with Air.Flow held at `slope`, and its rank score statistic."""
    dual = optimize.linprog(slope * X[:, 1] - Y, A_eq=OTHERS.T, b_eq=np.zeros(3), bounds=(-0.5, 0.5))
    own = X[:, 1] - OTHERS @ np.linalg.lstsq(OTHERS, X[:, 1])[0]
    return -dual.fun, dual.x @ own / (0.5 * np.linalg.norm(own))


def test_the_limit_lies_between_the_bends_of_the_profile():
    inner, outer, cutoff = 19 / 36, 32 / 63, stats.t.ppf(0.95, 17)
    before, low, still, high = (profile(bend + side)[1] for bend in (inner, outer) for side in (1e-4, -1e-4))
    assert before < low - 0.1 < cutoff < high
    assert low == pytest.approx(still)
    limit = r.summary(r.rq("stack.loss ~ .", data=r.data("stackloss"))).coefficients.loc["Air.Flow", "lower bd"]
    assert limit == pytest.approx(np.interp(cutoff, [low, high], [inner, outer]))


def test_the_vertex_that_r_interpolates_from_is_not_optimal():
    plane = np.linalg.solve(X[[4, 12, 15, 17]], Y[[4, 12, 15, 17]])
    assert plane[1] == pytest.approx(0.51428571)
    assert np.abs(Y - X @ plane).sum() / 2 > profile(plane[1])[0] + 0.1
