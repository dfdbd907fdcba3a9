import pytest

import pyreg

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")

ON_EITHER = [
    *["summary", "str_", "head", "tail", "dim", "nrow", "rownames", "table", "prop_table", "addmargins", "subset"],
    *["na_omit", "complete_cases", "data_frame", "cbind", "rbind", "expand_grid", "colMeans", "rowSums", "which_max"],
    *["minmax", "zscore", "sort", "range_", "jitter", "plot", "hist", "boxplot", "qqnorm", "lowess"],
]
CALLS = [f"{function}({x})" for function in ON_EITHER for x in ("t", "t['mpg']")] + [
    "cor(t)",
    "pairs(t)",
    "cor(t['mpg'], t['wt'])",
    "tapply(t['mpg'], t['am'], mean)",
    "apply(t, 2, mean)",
    "all_equal(t['mpg'], t['wt'])",
    "subset(t, 'mpg > 20')",
    "boot(t, lambda d, i: 1, 2)",
    "knn(t, t, t['am'])",
]


@pytest.mark.parametrize("code", CALLS)
def test_helpers_refuse_a_dask_object_without_computing_it(code):
    def no_computing(*args, **options):
        raise AssertionError("computed")

    scope = vars(pyreg) | {"t": dd.from_pandas(pyreg.data("mtcars").reset_index(drop=True), npartitions=2)}
    with dask.config.set(scheduler=no_computing), pytest.raises(pyreg.UnsupportedError, match="memory"):
        eval(code, scope)
