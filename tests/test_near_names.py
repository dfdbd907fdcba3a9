"""A keyword or field that does not exist gets an error that suggests the near one."""

import pytest

import pyreg as r


def test_a_keyword():
    with pytest.raises(r.UnsupportedError, match="did you mean 'weights'"):
        r.lm("dist ~ speed", r.data("cars"), weight="speed")


def test_a_field_is_still_an_attribute_error():
    fit = r.lm("dist ~ speed", r.data("cars"))
    assert not hasattr(fit, "residual")
    with pytest.raises(r.PyregError, match="did you mean 'r_squared'"):
        _ = r.summary(fit).rsquared


@pytest.mark.parametrize("parm", [0, 3, 1.5, True, [1, -2]])
def test_a_position_that_is_no_coefficient(parm):
    with pytest.raises(r.ArgumentError, match="positions"):
        r.confint(r.lm("dist ~ speed", r.data("cars")), parm)
