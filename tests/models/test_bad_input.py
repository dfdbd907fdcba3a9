"""A beginner's mistakes get a pyreg error that names the cause, and odd data get an answer; no NumPy warning leaks."""

import re

import numpy as np
import pandas as pd
import pytest

import pyreg
from pyreg import DataWarning, PyregError, data, lm

pytestmark = pytest.mark.filterwarnings("error", "ignore::pyreg.PyregWarning")

# On each line, code and then a piece of its error's message.
MISTAKES = """
lm(d, "dist ~ speed")  # formula comes first
lm(d.dist, d.speed)  # formula should be text
lm("dist ~ speed", "cars")  # data('cars')
lm("dist ~ speed", data)  # you have no frame called
lm("dist ~ speed", d.to_numpy())  # data frame or a dict
lm("dist ~ speed")  # data=
lm("dist", d)  # needs a '~'
lm("~ speed", d)  # needs a response
lm("dist = speed", d)  # character 6
lm("dist ~ speed +", d)  # unexpected end
lm("dist ~ Speed", d)  # did you mean 'speed'?
lm("dist ~ top.speed", d.rename(columns={"speed": "top speed"}))  # backticks
lm("dist ~ lg(speed)", d)  # 'lg'
lm("dist ~ 2 * speed", d)  # I(2 * speed)
lm("dist ~ log(speed - 4)", d)  # 'log(speed - 4)' has infinite values
lm("dist ~ speed", d.assign(dist=np.inf))  # 'dist' has infinite values
lm("dist ~ poly(speed, 30)", d)  # distinct values
lm("Hwt ~ log(Sex)", cats)  # 'Sex' should be numbers
lm("dist ~ z", d.assign(z=np.nan))  # every value of 'z' is missing
lm("dist ~ z", d.assign(z=None))  # every value of 'z' is missing
lm("dist ~ z", d.assign(z=1j))  # real numbers
lm("dist ~ z", d.assign(z=[[1, 2]] * 50))  # list in a cell
lm("dist ~ z", d.assign(z="a"))  # 'z' has only one level
lm("dist ~ speed", d.iloc[:0])  # no rows
lm("y ~ x", {"y": [1, 2, 3], "x": [1, 2]})  # 'x' has 2 values
lm("dist ~ speed", d, weights=[1, 2])  # weights= has 2 values
lm("dist ~ speed", d, weights="-speed")  # cannot be negative
lm("dist ~ speed", d, weights=np.zeros(50))  # every weight is zero
lm("dist ~ speed", d, weights=["a"] * 50)  # should be numbers
lm("dist ~ speed", d, offset=np.ones((50, 2)))  # 2 columns
lm("dist ~ speed", d, subset=[1, 2])  # subset="train"
lm("dist ~ speed", d, subset=[True, False])  # subset= has 2 values
lm("dist ~ speed", d, subset="speed = 4")  # write ==
lm("dist ~ speed", d, subset="speed > 4 and speed < 9")  # write &
lm("dist ~ speed", d, subset="speed > 400")  # keeps no rows
lm("dist ~ speed", d, na_action="drop")  # 'na.omit'
lm("Ozone ~ Wind", data("airquality"), na_action=na_fail)  # 'Ozone' has missing values
na_fail(data("airquality"))  # 42 of the rows
lm("Hwt ~ Sex", cats, contrasts="contr.sum")  # should be a dict
lm("Hwt ~ Sex", cats, contrasts={"sex": "contr.sum"})  # did you mean 'Sex'?
lm("Hwt ~ Sex", cats, contrasts={"Sex": np.eye(3)})  # 2 levels
lm("Hwt ~ Bwt", cats, contrasts={"Bwt": "contr.sum"})  # not a factor
glm("dist ~ speed", d)  # second argument is the family
glm("dist ~ speed", d, poisson)  # second argument is the family
glm("dist ~ speed", "poison", d)  # did you mean 'poisson'?
glm("dist ~ speed", binomial, d)  # cbind(successes, failures)
glm("cbind(dist, 20 - dist) ~ speed", binomial, d)  # negative
glm("-dist ~ speed", poisson, d)  # zero or more
glm("dist - 2 ~ speed", Gamma, d)  # positive response
glm("dist - 2 ~ speed", gaussian("log"), d)  # start=
glm("Sex ~ Bwt", data=cats)  # family=binomial
glm("dist ~ speed", poisson, d, start=[1])  # 2 finite numbers
glm("dist ~ speed", poisson, d, control={"maxiter": 3})  # 'maxit'
predict(d, fit)  # a DataFrame does not have
predict(fit, data=d)  # did you mean 'newdata'?
predict(fit, speed=10)  # it takes 'newdata'
predict(fit, {})  # no column 'speed'
predict(fit, d.iloc[0])  # not a Series
predict(fit, [10, 12])  # dict of columns
predict(fit, {"speed": "10"})  # numeric in the fit but is text
predict(fit, {"speed": True})  # numeric in the fit but is logical
predict(by_sex, {"Sex": "m", "Bwt": 2})  # new level 'm'
predict(by_sex, {"Sex": ["M", "F"], "Bwt": [2, 3, 3]})  # 'Sex' has 2 values
predict(by_sex, type="terms", terms=0)  # 'Sex', 'Bwt'
predict(by_sex, type="terms", terms="sex")  # did you mean 'Sex'?
predict(fit, d, "confidence")  # interval=
predict(glm("Sex ~ Bwt", binomial, cats), level=0.9)  # interval=
predict(fit, d, interval="conf", level=95)  # such as 0.95
predict(fit, d, interval="pred", weights="-speed")  # negative
predict(fit, d, se_fit=True)["lwr"]  # .se_fit
predict(glm("Sex ~ Bwt", binomial, cats), type="prob")  # 'response'
summary(fit, digits=0)  # at least 1
summary(fit, digits=30)  # at most
summary(fit, corr=True)  # 'correlation'
residuals(fit, "student")  # 'pearson'
weights(fit, "case")  # 'prior'
extractAIC(fit, k="BIC")  # k='BIC'
coef(d)  # does not have a method
update(fit, d)  # formula should be text
update(fit, dta=d)  # did you mean 'data'?
update(fit, "~ . + time")  # 'time' is not in the data
step("dist ~ speed")  # give it a fit
step(fit, direction="up")  # 'backward'
step(fit, scope=["speed"])  # scope=
step(fit, scope="~ time")  # 'time' is not in the data
step(fit, k="BIC")  # k='BIC'
model_matrix("~ z", d.assign(z=np.nan))  # every value of 'z' is missing
pairs(d, colour="red")  # 'colour'
"""

# On each line, code and then a piece of what it prints.
ODDITIES = """
summary(lm("dist ~ speed", d.head(1)), correlation=True)  # ALL 1 residuals are 0
summary(lm("mpg ~ .", data("mtcars").head(4)))  # 7 not defined
summary(lm("dist ~ speed", d.assign(dist=3)))  # on 48 degrees of freedom
summary(lm("dist ~ speed", d.assign(speed=3)))  # 1 not defined
summary(lm("dist ~ 0 + speed", d.assign(speed=0)))  # 49.98 on 50
summary(lm("I(dist * 1e150) ~ I(speed * 1e150)", d))  # F-statistic: 89.57
summary(lm("I(dist * 1e-150) ~ I(speed * 1e-150)", d))  # F-statistic: 89.57
summary(lm("I(dist * 1e200) ~ speed", d))  # 3.932e+200
summary(fit, digits=16)  # 3.93240875912
summary(glm("z ~ speed", binomial, d.assign(z=1)))  # AIC: 4
summary(glm("z ~ speed", poisson, d.assign(z=3)))  # AIC: 153.59
summary(glm("dist ~ speed", Gamma, d.head(1)))  # on 0  degrees
glm("dist / 7 ~ speed", poisson, d)  # AIC: Inf
predict(fit, d.iloc[:0], interval="prediction").shape  # (0, 3)
predict(by_sex, cats.iloc[:0], type="terms").shape  # (0, 2)
predict(fit, {"speed": []}).shape  # (0,)
predict(fit, {"speed": [np.inf, 1e308]}, interval="prediction").fit.tolist()  # [inf, inf]
predict(fit, {"speed": [np.inf, 1e308]}).tolist()  # [inf, inf]
predict(lm("dist ~ speed", d.iloc[1:3]), {"speed": 5}, interval="prediction").lwr.tolist()  # nan
"""


def table(text):
    return [line.split("  # ") for line in text.strip().splitlines()]


@pytest.fixture(scope="module")
def names():
    d, cats = data("cars"), data("cats")
    fits = {"fit": lm("dist ~ speed", d), "by_sex": lm("Hwt ~ Sex + Bwt", cats)}
    return {name: getattr(pyreg, name) for name in pyreg.__all__} | {"np": np, "pd": pd, "d": d, "cats": cats, **fits}


@pytest.mark.parametrize(("code", "cause"), table(MISTAKES))
def test_a_mistake_names_its_cause(names, code, cause):
    with pytest.raises(PyregError, match=re.escape(cause)) as caught:
        eval(code, names)
    assert isinstance(caught.value, ValueError | TypeError)


@pytest.mark.parametrize(("code", "shown"), table(ODDITIES))
def test_odd_data_get_an_answer(names, code, shown):
    assert shown in str(eval(code, names))


def test_a_product_that_overflows_is_refused():
    with pytest.raises(PyregError, match=r"infinite|too large"):
        lm("dist ~ I(speed * 1e200):I(dist * 1e200)", data("cars"))


def test_an_unknown_keyword_is_named():
    with pytest.raises(TypeError, match="'weight'"):
        lm("dist ~ speed", data("cars"), weight="speed")


def test_nans_made_by_a_transform_give_one_warning():
    with pytest.warns(DataWarning, match="NaNs produced for 2 of 50") as caught:
        assert lm("dist ~ log(speed - 5)", data("cars")).nobs() == 48
    assert len(caught) == 1
