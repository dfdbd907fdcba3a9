"""Names for the array types that the layers pass to each other."""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
Integers = NDArray[Any]
Booleans = NDArray[Any]
