"""Every flag takes only true or false, and every count only a whole number."""

import inspect
import pkgutil
from importlib import import_module

import numpy as np
import pytest

import pyreg as r

VERBS = {"summary", "predict", "plot", "tidy", "augment", "vcov", "confint", "anova", "step", "pairs"}


def functions():
    yield from (value for value in map(vars(r).get, r.__all__) if inspect.isfunction(value))
    for module in pkgutil.walk_packages(r.__path__, "pyreg."):
        if not module.name.endswith(("__main__", "descent")):
            for owner in vars(import_module(module.name)).values():
                if inspect.isclass(owner) and owner.__module__ == module.name:
                    yield from (
                        each for name, each in vars(owner).items() if name in VERBS and inspect.isfunction(each)
                    )


def parameters(kind):
    return [
        (function, name)
        for function in functions()
        for name, hint in function.__annotations__.items()
        if name != "return" and getattr(hint, "__name__", str(hint)) in (kind, f"{kind} | None")
    ]


@pytest.mark.parametrize(
    ("kind", "wrong", "words"),
    [("bool", "FALSE", "True or False"), ("bool", 2, "True or False"), ("int", 2.5, "whole"), ("int", "3", "whole")],
)
def test_every_one_is_checked(kind, wrong, words):
    found = parameters(kind)
    assert len(found) > 40
    for function, name in found:
        with pytest.raises(r.ArgumentError, match=f"{name}=.* {words}"):
            function(**{name: wrong})


def test_a_flag_is_checked_by_position_too():
    with pytest.raises(r.ArgumentError, match="na_rm"):
        r.sd([1, 2, None], "TRUE")


@pytest.mark.parametrize("truth", [True, 1, 1.0, np.True_])
def test_what_r_takes_for_true(truth):
    assert r.sd([1, 3, None], na_rm=truth) == pytest.approx(2**0.5)


def test_text_typed_into_a_new_column_stays_out_of_the_call():
    cars = r.data("cars")
    assert "data = cars.assign(owner=...)" in str(r.lm("dist ~ speed", cars.assign(owner="Ann")).call)


def test_dropping_a_position_drops_its_row():
    residuals = r.rstudent(r.lm("Ozone ~ Temp + Wind", r.data("airquality")))
    assert residuals.drop(r.which_max(residuals)).equals(residuals.drop(residuals.idxmax()))
