"""A Dask frame must give the same rows on every pass, though in any order."""

import dask.dataframe as dd
import numpy as np
import pytest

from pyreg import DataError, lm, residuals, summary, update


def changing(whole, change):
    return dd.from_pandas(whole[:900], npartitions=3).map_partitions(change, meta=whole[:0])


@pytest.mark.parametrize("column", [None, "x", "g", "h", "event"])
def test_other_rows_on_each_pass_are_refused(whole, column):
    rng = np.random.default_rng(0)

    def change(part):
        order = rng.permutation(len(part))
        return part.iloc[order[:200]] if column is None else part.assign(**{column: part[column].array[order]})

    with pytest.raises(DataError, match=r"other rows.*persist"):
        lm("y ~ x + g + h + event", changing(whole, change))


def test_the_same_rows_in_another_order_fit(whole):
    rng = np.random.default_rng(0)
    fit = lm("y ~ x + z + g", changing(whole, lambda part: part.iloc[rng.permutation(len(part))]))
    np.testing.assert_allclose(fit.coef, lm("y ~ x + z + g", whole[:900]).coef)


def test_a_change_after_the_fit_is_refused(whole):
    shift = np.zeros(1)
    fit = lm("y ~ x", changing(whole, lambda part: part.assign(x=part["x"] + shift[0])))
    shift[0] = 1
    for use in (summary, lambda fit: residuals(fit).compute(), lambda fit: update(fit, "~ . + z")):
        with pytest.raises(DataError, match="other rows"):
            str(use(fit))
