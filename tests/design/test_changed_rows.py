"""After a write to the memory beneath a frame, a fit gives its first answer or raises."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pyreg as r
from pyreg.design import loans, tables


@pytest.fixture
def frame(monkeypatch):
    """A few rows that are treated as many."""
    monkeypatch.setattr(tables, "_COPIED_CELLS", 0)
    monkeypatch.setattr(tables, "_FEWEST_LENT_ROWS", 0)
    rng = np.random.default_rng(0)
    d = pd.DataFrame(rng.random((90, 4)) + 1, columns=["y", "x", "z", "w"])
    return d.assign(g=pd.Categorical(rng.choice(list("abc"), 90)), k=rng.integers(0, 9, 90), on=rng.random(90) < 0.5)


MODELS = [
    "lm('y ~ x + g + k + on', d, weights='w')",
    "lm('y ~ I(x) + offset(z)', d, weights=d.w)",
    "lm('y ~ x', d, subset='z > 1.2')",
    "lm('cbind(y, z) ~ x', d)",
    "lm('d$y ~ d$x')",
    "lm('y ~ x', dict(d))",
    "glm('on ~ x + z', r.binomial, d)",
    "rlm('y ~ x', d)",
    "polr('g ~ x', d, weights='k')",
    "multinom('g ~ x', d)",
    "loess('y ~ x', d)",
    "nls('y ~ a + x^b', d, start={'a': 1, 'b': 0.1})",
    "naive_bayes('g ~ x + z', d)",
    "naive_bayes(d[['x', 'z']], d.g)",
    "glmnet('y ~ x + z', d, nlambda=3)",
]
USES = [
    "r.residuals(fit)",
    "r.predict(fit)",
    "fit.observed()",
    "fit.model",
    "r.update(fit)",
    "r.confint(fit)",
    "r.vcovHC(fit)",
    "r.drop1(fit)",
    "r.cross_validate(fit, k=2)",
    "copy.deepcopy(fit).expected()",
    "pickle.loads(pickle.dumps(fit)).expected()",
]


def outcome(use, fit):
    r.set_seed(1)
    try:
        return str(eval(use, {"r": r, "copy": copy, "pickle": pickle, "fit": fit}))
    except (r.PyregError, AttributeError) as error:  # not every model has every verb
        return str(error)


@pytest.mark.filterwarnings("ignore::pyreg.PyregWarning")
@pytest.mark.parametrize("model", MODELS)
def test_no_use_follows_a_write(frame, model):
    fit, reference = (eval(f"r.{model}", {"r": r, "d": d}) for d in (frame, frame.copy()))
    for name in frame:
        frame[name].array[:40] = frame[name].array[40:80].copy()
    for use in USES:
        found = outcome(use, fit)
        assert "has changed since the fit" in found or found == outcome(use, reference), use


@pytest.mark.parametrize("rows", [20_000, 65_537, 200_001])
@pytest.mark.parametrize("gaps", [False, True])
def test_a_swap_or_a_small_edit_is_noticed(rows, gaps):
    x = np.arange(rows) % 7 * 2.0
    x[5] = np.nan if gaps else 1
    loan = loans.Loan("x", x)
    assert loan.finite is not gaps
    for places in ([0, 1], [0, 512], [1, rows - 1], [4, 5]):
        if x[places[0]] != x[places[1]]:
            x[places] = x[places[::-1]]
            with pytest.raises(r.DataError, match="'x' has changed"):
                loan.checked()
            x[places] = x[places[::-1]]
    assert loan.checked() is x
    x[-1] += 1e-9
    with pytest.raises(r.DataError, match="'x' has changed"):
        loan.checked()


def test_a_huge_value_hides_no_edit():
    x = np.array([1e30, 1.0, 2.0])
    loan = loans.Loan("x", x)
    x[1] = 1.5
    with pytest.raises(r.DataError, match="'x' has changed"):
        loan.checked()


def test_a_large_frame_is_not_copied_and_its_fit_raises():
    arrays = dict(zip("yxz", np.random.default_rng(0).random((3, 250_000)), strict=True))
    fit = r.lm("y ~ x + z", pd.DataFrame(arrays, copy=False))
    assert np.shares_memory(fit.frame.values["x"], arrays["x"])
    arrays["x"][7] = 0
    for use in (r.residuals, r.update, r.hatvalues, r.model_matrix):
        with pytest.raises(r.DataError, match=r"'x' has changed.*copy\(\)"):
            use(fit)


@pytest.mark.parametrize("copied_cells", [0, 200_000])
def test_writes_beneath_polars(monkeypatch, copied_cells):
    monkeypatch.setattr(tables, "_COPIED_CELLS", copied_cells)
    rng = np.random.default_rng(0)
    arrays = {"y": rng.random(50), "k": rng.integers(0, 9, 50), "t": rng.integers(0, 10**9, 50).astype("M8[ms]")}
    fit = r.lm("y ~ k + t", pl.DataFrame(arrays))
    before = [outcome(use, fit) for use in ("r.update(fit)", "r.cross_validate(r.update(fit, '~ . + ns(k, 2) - k'))")]
    for array in arrays.values():
        array[:9] = array[9:18]
    assert before == [
        outcome(use, fit) for use in ("r.update(fit)", "r.cross_validate(r.update(fit, '~ . + ns(k, 2) - k'))")
    ]
