"""A formula's text is read once, and yet each fit in a loop is its own."""

import numpy as np
import pytest

from pyreg import DataWarning, coef, data, lm, rnorm, runif, set_seed


def test_a_dot_follows_the_columns():
    cars = data("mtcars")
    for columns in (["wt"], ["hp", "qsec"], ["wt"]):
        assert list(coef(lm("mpg ~ .", cars[["mpg", *columns]])).index) == ["(Intercept)", *columns]


def test_a_warning_comes_every_time():
    for _ in range(2):
        with pytest.warns(DataWarning, match="also on the right"):
            lm("dist ~ dist + speed", data("cars"))


def test_variables_are_read_anew():
    cars = data("cars")
    for k in (1, 2, 3):
        assert len(coef(lm("dist ~ poly(speed, k)", cars))) == k + 1


@pytest.mark.parametrize("size", [17, 32, 128, 129])
def test_short_runs_of_normals_follow_the_stream(size):
    set_seed(1)
    runs = [(rnorm(size), runif(1)) for _ in range(40)]
    set_seed(1)
    for normals, uniform in runs:
        np.testing.assert_allclose(normals, [rnorm(1)[0] for _ in range(size)], rtol=1e-14)
        assert uniform[0] == runif(1)[0]
