"""Refusals of singular fits, and of contrasts that are none."""

import pytest

import pyreg as r

CARS = r.data("mtcars")


@pytest.mark.parametrize(("model", "response"), [(r.lm, "mpg"), (r.glm, "mpg"), (r.lm, "cbind(mpg, hp)")])
def test_an_aliased_column_is_refused_on_request(model, response):
    strict = model(f"{response} ~ wt", data=CARS, singular_ok=False)
    with pytest.raises(r.DataError, match=r"singular fit: 'I\(2 \* wt\)'"):
        r.update(strict, ". ~ . + I(2 * wt)")
    assert r.coef(r.update(strict, ". ~ . + I(2 * wt)", singular_ok=True)).isna().to_numpy().any()


@pytest.mark.parametrize(
    ("groups", "coef", "message"),
    [
        ([], None, "two or more"),
        (["am == 0", "am == 2"], None, "True for some"),
        (["am == 0", "wt"], None, "True or False"),
        (["am == 0", "am == 1"], [1, 1], "sum to zero"),
        (["am == 0", "am == 1"], [1, 1, -2], "3 numbers for 2"),
    ],
)
def test_bad_contrasts(groups, coef, message):
    with pytest.raises(r.PyregError, match=message):
        r.se_contrast(r.aov("mpg ~ factor(am)", CARS), groups, coef, CARS)
