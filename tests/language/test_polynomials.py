"""Orthogonal polynomials of high degree, against exact arithmetic, and splines where R gives none."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pyreg import PyregError, contr_poly, data, fitted, lm, ns, poly, predict


def exact(points, degree):
    x = np.array([Fraction(point) for point in points])
    previous, current, columns = 0 * x, 0 * x + 1, []
    for _ in range(degree):
        squares = current @ current
        following = (x - (x * current) @ current / squares) * current - squares / (previous @ previous or 1) * previous
        previous, current = current, following
        column = (current / abs(current).max()).astype(float)
        columns.append(column / np.linalg.norm(column))
    return np.array(columns).T


@pytest.mark.parametrize("levels", [2, 3, 20, 21, 30, 95])
def test_polynomial_contrasts(levels):
    assert_allclose(contr_poly(levels), exact(range(levels), levels - 1), atol=1e-13)


def test_polynomial_contrasts_at_uneven_scores():
    scores = [2**power for power in range(14)]
    assert_allclose(contr_poly(14, scores), exact(scores, 13), atol=1e-11)


@pytest.mark.parametrize(("points", "degree"), [(range(51), 50), ([*range(30), 1000], 12), (2 ** np.arange(16), 12)])
def test_poly_of_high_degree(points, degree):
    points = list(map(int, points))
    assert_allclose(poly(points, degree), exact(points, degree), atol=1e-10)
    d = {"x": points, "y": np.sin(points)}
    fit = lm(f"y ~ poly(x, {degree})", d)
    assert_allclose(predict(fit, {"x": points[-2:]}), fitted(fit).iloc[-2:], atol=1e-9)


def test_a_knot_on_the_boundary_changes_no_prediction():
    new, cars = {"speed": [0, 4, 25, 30]}, data("cars")
    with pytest.warns(Warning):
        tied, plain = (predict(lm(f"dist ~ bs(speed, knots = {k})", cars), new) for k in ("c(4, 15, 25, 40)", "15"))
    assert_allclose(tied, plain)


@pytest.mark.parametrize("knot", [9, 12])
def test_ns_refuses_a_knot_from_the_upper_boundary_on(knot):
    with pytest.raises(PyregError, match="upper boundary"):
        ns(range(10), knots=[4, knot])
