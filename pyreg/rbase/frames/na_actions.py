"""The other two values of `na_action=`, beside `na_omit`."""

from typing import Any

from pyreg.base.errors import DataError
from pyreg.rbase.frames.subsets import complete_cases, na_omit
from pyreg.report.arrays import printed


@printed
def na_exclude(object: Any) -> Any:
    """`na_omit`, except that as `na_action=` it makes residuals and predictions keep a NaN for each row left out.

    >>> len(residuals(lm("Ozone ~ Wind", data("airquality"), na_action=na_exclude)))
    153
    """
    return na_omit(object)


@printed
def na_fail(object: Any) -> Any:
    """The frame or vector itself, or an error if it has a missing value; it also serves as `na_action=`.

    >>> dim(na_fail(data("cars")))
    (50, 2)
    """
    if incomplete := int((~complete_cases(object)).sum()):
        raise DataError(f"na_fail found missing values in {incomplete} of the rows; na_omit() drops those")
    return object
