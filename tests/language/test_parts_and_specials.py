"""What models with richer formulas need: parts, special terms, environments and recipes."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyreg as r
from pyreg.design.coding import build_design
from pyreg.design.frame import build_frame
from pyreg.design.inputs import gather
from pyreg.design.recipe import Recipe
from pyreg.design.sources import matrix_of
from pyreg.language.terms import Grammar, update_formula

AIR = r.data("airquality")


def test_one_frame_serves_every_part():
    frame = build_frame(gather("Temp ~ Ozone | factor(Month) + Solar.R", AIR, Grammar(parts=2)))
    first, second = build_design(frame), build_design(frame, frame.terms.parts[0])
    assert frame.rows == len(AIR.dropna())
    assert first.names == ["(Intercept)", "Ozone"]
    new = Recipe.of(frame, first, second).frame_for(AIR.dropna().tail(3))
    assert_allclose(matrix_of(new, second), matrix_of(frame, second)[-3:])
    with pytest.raises(r.FormulaError, match="at most 2 parts"):
        gather("Temp ~ Ozone | Wind | Day", AIR, Grammar(parts=2)).terms()


def test_special_terms_are_set_apart():
    grammar = Grammar(specials=("s", "|"))
    frame = build_frame(gather("Temp ~ Day + s(log(Ozone), k = 4, by = Day) + (0 + Wind | Month/Day)", AIR, grammar))
    smooth, bar = frame.terms.specials
    assert frame.terms.labels == ("Day",)
    assert [terms.labels for terms in smooth.arguments] == [("log(Ozone)",), ("Day",)]
    assert [(x.labels, x.intercept) for x in bar.arguments] == [(("Wind",), False), (("Month", "Month:Day"), True)]
    assert frame.rows == AIR["Ozone"].count()
    assert str(frame.terms.with_terms([], {})) == "Temp ~ s(log(Ozone), k = 4, by = Day) + (0 + Wind | Month/Day)"
    with pytest.raises(r.FormulaError, match="one interaction"):
        gather("Temp ~ Day:s(Wind)", AIR, grammar).terms()


@pytest.mark.parametrize(
    ("old", "new", "updated"),
    [
        ("y ~ a + (1 | g)", ". ~ . + b", "y ~ a + b + (1 | g)"),
        ("y ~ a + (1 | g)", ". ~ . - (1 | g)", "y ~ a"),
        ("y ~ a | z", ". ~ . + b", "y ~ a + b | z"),
        ("y ~ a | z", ". ~ . | . + w", "y ~ a | z + w"),
        ("y ~ a | z", ". ~ 1", "y ~ 1"),
    ],
)
def test_update_keeps_parts_and_bars(old, new, updated):
    assert str(update_formula(old, new)) == updated


def test_a_formula_takes_its_environment_through_a_wrapper():
    def make(degree):
        return r.formula("Temp ~ poly(Wind, degree)")

    def wrapper(formula, degree=1):
        return r.lm(formula, AIR)

    fit = wrapper(make(3))
    assert fit.rank == 4
    assert fit.frame.inputs.formula.environment is None
    assert r.lm(r.update(make(2), ". ~ . + Day"), AIR).rank == 4
    assert pickle.loads(pickle.dumps(make(3))) == make(3)


def test_a_recipe_has_no_rows():
    rows = r.data_frame(x=np.arange(50_000.0), g=["a", "b"] * 25_000, y=np.arange(50_000.0) % 7)
    fit = r.lm("y ~ poly(x, 2) + g", rows)
    stored = pickle.dumps(fit.recipe)
    assert len(stored) < 3000
    assert_allclose(matrix_of(pickle.loads(stored).frame_for(rows.head()), fit.design), r.model_matrix(fit).head())
