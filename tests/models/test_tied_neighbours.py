"""Merging equal rows and searching by tree must not change a vote."""

import numpy as np
import pytest

from pyreg.models.knn import neighbours


@pytest.mark.parametrize("k", [1, 4, 30])
@pytest.mark.parametrize(("columns", "scale"), [(1, 0.1), (2, 0.1), (2, 3), (2, 1e4), (6, 0.05)])
def test_votes_are_those_of_meeting_each_row_in_turn(k, columns, scale):
    rng = np.random.default_rng(k)
    train, test = ((rng.normal(size=(n, columns)) * scale).round(1) for n in (6000, 800))
    classes = rng.integers(3, size=6000)
    votes, scan = neighbours.neighbour_votes(train, classes, 3, test, k), neighbours._Scan(train, k, uses_trees=False)
    for row in range(0, 800, 16):
        assert votes[row].tolist() == np.bincount(classes[scan.voters(test[row])], minlength=3).tolist()


def test_equal_rows_are_measured_once():
    x, classes = np.arange(200_000)[:, None] % 2.0, np.arange(200_000) % 4
    assert neighbours.neighbour_votes(x, classes, 4, x, 5)[-1].tolist() == [0, 50_000, 0, 50_000]
