"""What the first course's tests refuse, and their limits of size."""

import numpy as np
import pytest

import pyreg as r

SCOPE = vars(r) | {"np": np, "mt": r.data("mtcars"), "inf": np.inf}


@pytest.mark.parametrize(
    ("line", "error", "words"),
    [
        ("fisher_test([[1, 2, 3], [4, 5, 6]], alternative='less')", r.ArgumentError, "2-by-2"),
        ("fisher_test([[1.5, 2], [4, 5]])", r.DataError, "whole numbers"),
        ("fisher_test([[-1, 2], [4, 5]])", r.DataError, "negative"),
        ("fisher_test([[1, 2, 3]])", r.DataError, "2 levels or more"),
        ("fisher_test(np.full((2, 2), 1e9))", r.LimitError, "too large"),
        ("fisher_test(np.arange(100).reshape(10, 10) * 50)", r.LimitError, "too large"),
        ("fisher_test(np.arange(20_000), np.arange(20_000))", r.LimitError, "20000 by 20000"),
        ("mantelhaen_test([[1, 2], [3, 4]])", r.DataError, "3-way"),
        ("mantelhaen_test(np.dstack([np.ones((2, 2)), np.zeros((2, 2))]))", r.DataError, "at least 2"),
        ("mantelhaen_test(np.ones((3, 2, 2)), exact=True)", r.ArgumentError, "2-by-2"),
        ("mantelhaen_test(np.ones((150, 150, 2)))", r.LimitError, "degrees of freedom"),
        ("mantelhaen_test(np.full((2, 2, 3), 1e6), exact=True)", r.LimitError, "too large"),
        ("kruskal_test([1, 1, 1, 1], [1, 1, 2, 2])", r.DataError, "equal"),
        ("kruskal_test([1, 2, 3], [1, 1, 1])", r.DataError, "at least 2 groups"),
        ("kruskal_test('mpg ~ cyl + am', data=mt)", r.FormulaError, "y ~ group"),
        ("wilcox_test([1, 2, 3], paired=True)", r.ArgumentError, "both x and y"),
        ("wilcox_test([1, 1], [1, 1])", r.DataError, "tied"),
        ("wilcox_test([1, 2], [np.nan])", r.DataError, "no values"),
        ("wilcox_test([1, 2, inf], [3, 4, 5], conf_int=True)", r.DataError, "infinite"),
        ("wilcox_test('mpg ~ cyl', data=mt)", r.DataError, "exactly 2 groups"),
        ("wilcox_test(np.arange(1, 20_000), exact=True)", r.LimitError, "exact=False"),
        ("wilcox_test(np.arange(2000), np.arange(2000) + 0.5, exact=True)", r.LimitError, "exact=False"),
        ("binom_test(2.5, 10)", r.DataError, "whole number"),
        ("binom_test(11, 10)", r.DataError, "successes"),
        ("binom_test(2, 10, p=2)", r.ArgumentError, "from 0 to 1"),
        ("prop_test(3, 10, p=1)", r.ArgumentError, "between 0 and 1"),
        ("prop_test(0, 0)", r.DataError, "some trials"),
        ("prop_test([1, 2, 3], [9, 9, 9], alternative='less')", r.ArgumentError, "alternative="),
        ("prop_test(3, 10, conf_level=95)", r.ArgumentError, "conf_level"),
        ("var_test([1, 2, 3])", r.ArgumentError, "two samples"),
        ("var_test([1], [1, 2])", r.DataError, "at least 2 values"),
        ("bartlett_test([1, 1, 2, 2], [1, 1, 2, 2])", r.DataError, "constant"),
        ("dispersiontest(glm('am ~ wt', binomial, mt))", r.FitError, "Poisson"),
    ],
)
def test_refusal_names_its_cause(line, error, words):
    with pytest.raises(error, match=words):
        eval(line, SCOPE)
