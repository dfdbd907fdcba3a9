"""The values that R expressions compute. Numbers are plain float64 vectors, with NaN for NA.

Arrays are never written to once they are in a value, so values may share memory with each other and with the data.
"""

from dataclasses import dataclass
from typing import Any

from pyreg.base.arrays import Floats, Integers


@dataclass(slots=True)
class Logical:
    """Three-valued truth: int8 codes 0 (FALSE), 1 (TRUE) and -1 (NA)."""

    codes: Integers


@dataclass(slots=True)
class Text:
    """Strings, as codes (-1 for NA) into distinct `levels` that are sorted as R sorts them."""

    codes: Integers
    levels: tuple[str, ...]


@dataclass(slots=True)
class Factor:
    """Codes (-1 for NA) into `levels`. `contrasts` is R's attribute: a name such as "contr.sum", or a Matrix."""

    codes: Integers
    levels: tuple[str, ...]
    ordered: bool = False
    contrasts: Any = None


@dataclass(slots=True)
class Matrix:
    """Rows by columns of float64, best in Fortran order. `names` are R's column names, if it has any."""

    values: Floats
    names: tuple[str, ...] | None = None


Value = Floats | Logical | Text | Factor | Matrix
