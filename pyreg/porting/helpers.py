"""All that a port imports beside pyreg's own names; see the manual's page on porting."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np

from pyreg.base.errors import DataError, UnsupportedError
from pyreg.io.datasets import data
from pyreg.porting.runtime import tidyverse
from pyreg.porting.runtime.arithmetic import ARITHMETIC, COMPARISONS, combined, contained, product
from pyreg.porting.runtime.cells import cells_of, is_frame, is_list
from pyreg.porting.runtime.columns import by_position as by_position
from pyreg.porting.runtime.columns import list_column as list_column
from pyreg.porting.runtime.layers import r_colour as r_colour
from pyreg.porting.runtime.layers import smoother as smoother
from pyreg.porting.runtime.parts import element, part
from pyreg.porting.runtime.parts import field as field
from pyreg.porting.runtime.replacement import replaced as replaced
from pyreg.porting.runtime.tibbles import as_tibble as as_tibble
from pyreg.porting.runtime.tibbles import glimpse as glimpse
from pyreg.porting.runtime.tibbles import headed_as_matrix as headed_as_matrix
from pyreg.porting.runtime.tibbles import print_tibble as print_tibble
from pyreg.porting.runtime.tibbles import renumbered as renumbered
from pyreg.porting.runtime.tibbles import tibble_options as tibble_options
from pyreg.porting.runtime.verbs import each_group as each_group
from pyreg.porting.runtime.verbs import joined as joined
from pyreg.porting.runtime.verbs import sliced as sliced
from pyreg.porting.runtime.verbs import within_groups as within_groups
from pyreg.porting.runtime.vocabulary import FUNCTIONS

globals().update(tidyverse.FUNCTIONS | FUNCTIONS)


class R:
    """The next index or operator applied to `value` has R's meaning. Its result is ordinary NumPy or pandas.

    >>> R([10, 20, 30])[-1]
    [1] 20 30
    >>> R([1, 2, 3, 4]) * [1, 10]
    [1]  1 20  3 40
    """

    __array_ufunc__ = None

    def __init__(self, value: Any, drop: bool = True) -> None:
        self.value, self.drop = value, drop

    @property
    def undropped(self) -> "R":
        """For an index with `drop = FALSE`."""
        return R(self.value, drop=False)

    def __getitem__(self, key: Any) -> Any:
        return part(self.value, key if type(key) is tuple else (key,), self.drop)

    def item(self, *indices: Any) -> Any:
        """`[[`."""
        return element(self.value, indices)

    def isin(self, values: Any) -> Any:
        """`%in%`."""
        return contained(self.value, values)

    def __iter__(self) -> Iterator[Any]:
        """What `for` visits: a frame's columns, a list's items, a matrix's cells."""
        if is_frame(self.value) or isinstance(self.value, Mapping):
            return (item for _, item in self.value.items())
        return iter(self.value if is_list(self.value) else cells_of(self.value).array())

    def __matmul__(self, other: Any) -> Any:
        return product(self.value, other)

    def __neg__(self) -> Any:
        return combined("mul", self.value, -1)

    def __pos__(self) -> Any:
        return combined("mul", self.value, 1)

    def __invert__(self) -> Any:
        return combined("eq", self.value, False)

    def __bool__(self) -> bool:
        cells = cells_of(self.value)
        if len(cells) != 1 or cells.type in ("character", "factor") or np.isnan(cells.data[0]):
            raise DataError(f"a condition should be one TRUE or FALSE, not {self.value!r:.60}")
        return bool(cells.data[0])


def _operator(name: str) -> Callable[[R, Any], Any]:
    return lambda self, other: combined(name, self.value, other)


for _name in (*ARITHMETIC, *COMPARISONS, "and", "or"):
    setattr(R, f"__{_name}__", _operator(_name))


class NotPorted:
    """Stands for the result of a statement that was not ported. Any use of it raises."""

    def __init__(self, what: str) -> None:
        self._what = what

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise UnsupportedError(f"this needs {self._what}, which was not ported")

    __dir__ = _refuse
    __getattr__ = __getitem__ = __setitem__ = __repr__ = __bool__ = __len__ = __iter__ = __float__ = _refuse


for _name in (*ARITHMETIC, *(f"r{name}" for name in ARITHMETIC), *COMPARISONS, "neg", "invert", "and", "or"):
    setattr(NotPorted, f"__{_name}__", NotPorted._refuse)


def find_data(name: str, *packages: str) -> Any:
    """The data set from the first of these packages that has it."""
    for package in packages[:-1]:
        try:
            return data(name, package)
        except DataError:
            continue
    return data(name, packages[-1])
