"""The errors and warnings that pyreg raises."""

import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NoReturn

from pyreg.base.caller import user_frame


class PyregError(Exception):
    """The base of every error that pyreg raises; each subclass is also a ValueError or a TypeError.

    >>> try:
    ...     lm("mpg ~ wtt", data("mtcars"))
    ... except PyregError as error:
    ...     print(error)
    'wtt' is not in the data; did you mean 'wt'?
    """

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback: the user's own lines, and the message."""
        package = __name__.partition(".")[0]
        steps = traceback.walk_tb(self.__traceback__)
        own = [
            step
            for step in steps
            if step[0].f_globals.get("__name__", "").partition(".")[0] not in (package, "IPython")
        ]
        return [*map(str.rstrip, traceback.StackSummary.extract(iter(own)).format()), f"{type(self).__name__}: {self}"]


class FormulaError(PyregError, ValueError):
    """A formula or other R expression cannot be read, or does not mean what it seems to.

    >>> issubclass(FormulaError, ValueError)
    True
    """


class DataError(PyregError, ValueError):
    """The data cannot serve: a column is missing, a level is new, a value is out of range.

    >>> issubclass(DataError, ValueError)
    True
    """


class ArgumentError(PyregError, ValueError):
    """An argument has a value that the function does not take.

    >>> issubclass(ArgumentError, ValueError)
    True
    """


class FitError(PyregError, ValueError):
    """A model could not be fitted, or a fit cannot give what was asked of it.

    >>> issubclass(FitError, ValueError)
    True
    """


class LimitError(PyregError, ValueError):
    """The input is past a stated limit of size or nesting.

    >>> issubclass(LimitError, ValueError)
    True
    """


class UnsupportedError(PyregError, TypeError):
    """A function does not apply to this kind of object.

    >>> issubclass(UnsupportedError, TypeError)
    True
    """


class PyregWarning(UserWarning):
    """The base of every warning that pyreg gives.

    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", PyregWarning)
    ...     fit = lm("mpg ~ log(wt - 2)", data("mtcars"))
    """


class DataWarning(PyregWarning):
    """The data were used in a way that may surprise: rows dropped, levels merged, NaNs made.

    >>> issubclass(DataWarning, PyregWarning)
    True
    """


class ConvergenceWarning(PyregWarning):
    """An iteration stopped short, or its result deserves doubt.

    >>> issubclass(ConvergenceWarning, PyregWarning)
    True
    """


class SeparationWarning(PyregWarning):
    """Some terms predict the response perfectly, so their estimates run off to infinity.

    >>> issubclass(SeparationWarning, PyregWarning)
    True
    """


class ExtrapolationWarning(PyregWarning):
    """A prediction lies beyond what the fitted rows support.

    >>> issubclass(ExtrapolationWarning, PyregWarning)
    True
    """


class ComparisonWarning(PyregWarning):
    """Models were searched or compared in a way that may mislead.

    >>> issubclass(ComparisonWarning, PyregWarning)
    True
    """


_withheld: ContextVar[list[PyregWarning] | None] = ContextVar("withheld", default=None)


@contextmanager
def withheld_warnings() -> Iterator[list[PyregWarning]]:
    """Collect pyreg's warnings instead of giving them; ignore the list to silence them.

    This holds for the calling thread alone, whereas the filters of `warnings` belong to the whole process.
    """
    heard: list[PyregWarning] = []
    token = _withheld.set(heard)
    try:
        yield heard
    finally:
        _withheld.reset(token)


def warn(message: str, category: type[PyregWarning]) -> None:
    """Warn, pointing at the user's line however deep in pyreg the cause lies."""
    if (heard := _withheld.get()) is not None:
        heard.append(category(message))
        return
    _, depth = user_frame()
    warnings.warn(message, category, stacklevel=depth)


def needs_memory(needer: str = "this") -> NoReturn:
    """The one refusal of Dask's frames. Computing one unasked could fill the memory."""
    raise UnsupportedError(
        f"{needer} needs all the rows in memory, but the data are a Dask frame; "
        "use data.compute(), or a sample such as data.sample(frac=0.01).compute()"
    )
