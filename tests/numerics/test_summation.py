"""Sums and means are the exact ones, rounded once."""

from fractions import Fraction

import numpy as np
import pytest

from pyreg.numerics.summation import accurate_sum


@pytest.mark.parametrize("size", [1, 2, 7, 1000, 2**15, 2**15 + 1])
@pytest.mark.parametrize("unit", [1e-310, 1, 1e303])
def test_rounded_once(size, unit):
    x = np.random.default_rng(size).normal(0.1, size=size) * unit
    total = sum(map(Fraction, x.tolist()))
    assert (accurate_sum(x), accurate_sum(x, size)) == (float(total), float(total / size))


def test_what_is_not_finite():
    assert accurate_sum(np.array([1, np.inf])) == np.inf == accurate_sum(np.full(3, 1e308))
    assert accurate_sum(np.full(3, 1e308), 3) == 1e308
    assert np.isnan([accurate_sum(np.array(x), len(x)) for x in ([np.inf, -np.inf], [1, np.nan], [])]).all()
