"""The netlib loess code, which comes with scikit-misc where that has a wheel."""

from typing import Any

from pyreg.base.errors import UnsupportedError


def netlib_loess() -> Any:
    try:
        from skmisc.loess import loess
    except ImportError:
        raise UnsupportedError(
            "loess() needs scikit-misc, which has no wheel for some platforms; install it with "
            "`pip install scikit-misc` (that takes a C compiler), or smooth with lowess() or lm('y ~ ns(x, 4)')"
        ) from None
    return loess
