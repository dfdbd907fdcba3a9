"""formulaic's contrasts, transforms and formulas, checked against formulaic's own model matrices."""

import formulaic
import numpy as np
import pytest
from formulaic.transforms.contrasts import HelmertContrasts, SumContrasts
from formulaic.utils.stateful_transforms import stateful_transform
from numpy.testing import assert_allclose

import pyreg as r

D = r.data("mtcars").assign(g=lambda d: np.array(list("abcd"))[np.arange(32) % 4], **{"a b": lambda d: d["hp"]})
SAME = [
    "center(wt) + standardize(hp) + scale(qsec)",
    "Q('a b') + np.log(`a b`) + {(wt + 1) ** 2} + I(-wt / 2 % 1)",
    "C(g, contr.sum) + C(cyl)",
    "C(g, contr.helmert) + C(cyl, contr.poly) + C(gear, contr.diff)",
    "C(g, contr.treatment('c')) + C(cyl, levels=[8, 4, 6])",
    "0 + C(g, contr.SAS) + poly(wt, degree=2)",
    "0 + cr(wt, df=4)",
    "0 + cc(wt, df=4)",
    "bs(wt, df=5)",
]


def least_squares(formula):
    y, x = formula.get_model_matrix(D)
    return np.linalg.lstsq(x.to_numpy(float), y.to_numpy(float).ravel())[0], x


@pytest.mark.parametrize("right", SAME)
def test_a_formula_fits_as_formulaic_means_it(right):
    formula = formulaic.Formula(f"mpg ~ {right}")
    coefficients, x = least_squares(formula)
    fit = r.lm(formula, D)
    assert_allclose(r.coef(fit), coefficients, rtol=1e-7)
    assert_allclose(r.predict(fit, D.head(3)), x.head(3).to_numpy(float) @ coefficients)


@pytest.mark.parametrize("term", ["lag(wt)", "I(cyl ^ 2)", "wt.clip(2)", "C(g, contr.helmert(scale=True))", "2:wt"])
def test_what_has_no_equal_is_refused_by_name(term):
    with pytest.raises(r.FormulaError, match=r"formulaic.s .* has no equal"):
        r.lm(formulaic.Formula(f"mpg ~ {term}"), D)


def test_a_fit_exports_its_terms():
    fit = r.lm("log(mpg) ~ I(wt^2) + factor(cyl) * sqrt(`a b`) + C(g, sum) + poly(qsec, 2)", D)
    assert_allclose(least_squares(fit.terms.to_formulaic())[0], r.coef(fit), rtol=1e-7)
    with pytest.raises(r.FormulaError, match=r"ns\(wt, 2\) has no equal"):
        r.lm("mpg ~ ns(wt, 2)", D).terms.to_formulaic()


def test_contrasts_take_its_objects():
    for given, name in ((SumContrasts(), "contr.sum"), (HelmertContrasts, "contr.helmert")):
        assert_allclose(*(r.coef(r.lm("mpg ~ g", D, contrasts={"g": each})) for each in (given, name)))


def test_a_transform_keeps_its_state_and_passes_over_missing_values():
    @stateful_transform
    def above_least(x, _state=None):
        return x - _state.setdefault("least", x.min())

    gappy = D.assign(wt=D["wt"].mask(D["wt"] > 5))
    fit = r.lm("mpg ~ above_least(hp) + center(wt)", gappy)
    assert_allclose(r.coef(fit), r.coef(r.lm("mpg ~ I(hp - 52) + I(wt - mean(wt, na.rm = TRUE))", gappy)))
    assert_allclose(r.predict(fit, D.tail(2)), r.fitted(fit).tail(2))
