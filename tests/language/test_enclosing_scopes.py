"""R code in an inner function sees the enclosing function's variables, or raises; it never takes a global for one."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pyreg import PyregError, coef, data, lm, nls, nobs, predict, subset, update

mtcars = data("mtcars")
cutoff, only_global = 150, 200
FORMULA = "mpg ~ I(hp > cutoff)"


def above(fit):
    return int(fit.model.iloc[:, 1].sum())


def count(limit):
    return int((mtcars.hp > limit).sum())


def test_inner_functions_see_the_enclosing_variable():
    def counts(cutoff):
        def nested():
            return (lambda: lm(FORMULA, mtcars))()

        class Local:
            cutoff = 0

            def fit(self):
                return lm(FORMULA, mtcars)

        fits = [nested(), Local().fit(), *(lm(FORMULA, mtcars) for _ in "a"), *[lm(FORMULA, mtcars) for _ in "a"]]
        return set(map(above, [*fits, *map(lambda _: lm(FORMULA, mtcars), "a")]))  # noqa: C417

    assert [counts(100), counts(250)] == [{count(100)}, {count(250)}]


def test_every_kind_of_r_code_sees_it():
    cutoff = 100  # noqa: F841
    plain = lm("mpg ~ wt", mtcars)
    at_three = predict(lm("mpg ~ 0 + wt + offset(wt * 0 + 100)", mtcars), {"wt": [3]}).iloc[0]

    def inner():
        assert len(subset(mtcars, "hp > cutoff")) == count(100)
        assert list(subset(mtcars, select="cutoff / 50")) == ["cyl"]
        assert nobs(lm("mpg ~ wt", mtcars, subset="hp > cutoff")) == count(100)
        assert nobs(lm("mpg ~ wt", mtcars, weights="as.numeric(hp > cutoff)")) == count(100)
        assert nobs(update(plain, subset="hp > cutoff")) == count(100)
        assert predict(lm("mpg ~ 0 + wt + offset(wt * 0 + cutoff)", mtcars), {"wt": [3]}).iloc[0] == at_three
        assert coef(nls("mpg ~ a * cutoff", mtcars, start={"a": 1}))["a"] == pytest.approx(mtcars.mpg.mean() / 100)

    inner()


def closure(cutoff, formula=FORMULA):
    return lambda: lm(formula, mtcars)


def generator(cutoff):
    return (lm(FORMULA, mtcars) for _ in "a")


def passed_back(cutoff, earlier=None):
    return earlier() if earlier else lambda: lm(FORMULA, mtcars)


def in_a_thread(cutoff):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: lm(FORMULA, mtcars)).result()


def deleted():
    scope = {"lm": lm, "mtcars": mtcars, "cutoff": 150}
    exec("def make(cutoff): return lambda: lm('mpg ~ I(hp > cutoff)', mtcars)\nrun = make(100)\ndel make", scope)
    return scope["run"]()


@pytest.mark.parametrize(
    "run",
    [closure(1), lambda: next(generator(1)), lambda: passed_back(2, passed_back(1)), lambda: in_a_thread(1), deleted],
)
def test_a_variable_that_is_gone_raises(run):
    with pytest.raises(PyregError, match="'cutoff' is out of reach"):
        run()


def test_a_closure_still_sees_columns_and_true_globals():
    assert above(closure(100, "mpg ~ I(hp > only_global)")()) == count(200)


def test_a_caller_that_does_not_enclose_is_not_seen():
    cutoff = 100  # noqa: F841
    assert above(at_top_level()) == count(150)


def at_top_level():
    return lm(FORMULA, mtcars)
