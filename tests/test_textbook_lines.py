import numpy as np
import pytest

import pyreg
from pyreg import PyregError, data, naiveBayes, sort


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("boot(d, lambda d, i: coef(lm('mpg ~ wt', d, subset='i')), 5)", r'subset="i \+ 1"'),
        ("knn('am ~ wt', d, d)", r"kNN\(\) takes a formula"),
        ("knn(d, d[['wt']], d['am'])", "11 columns and test has 1"),
        ("knn(d[['wt', 'hp']], d[['hp', 'wt']], d['am'])", "another order"),
        ("knn(d, d, d['am'][:5])", "32 rows but cl has 5"),
        ("knn(d, d.where(d > 0), d['am'])", "test has missing"),
        ("knn(d, d, d['am'], k=33)", "at most the 32"),
        ("apply(d, 0, mean)", "1 for rows"),
        ("range_(['a'])", "needs numbers"),
    ],
)
def test_a_line_that_would_mislead_is_refused(code, words):
    with pytest.raises(PyregError, match=words):
        eval(code, vars(pyreg) | {"d": data("mtcars")})


def test_text_sorts_as_in_r():
    assert sort(["b", "Z", None, "a"]).tolist() == ["a", "b", "Z"]


def test_an_e1071_model_can_be_refitted():
    fit = naiveBayes("Species ~ .", data("iris"))
    assert list(fit.update(". ~ . - Sepal.Width", laplace=1).tables) == ["Sepal.Length", "Petal.Length", "Petal.Width"]
    assert fit.refit_rows(np.arange(0, 150, 2)).apriori.tolist() == [25, 25, 25]
