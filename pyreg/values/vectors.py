"""Reading the predictions and outcomes that the scoring functions compare."""

from collections.abc import Sequence
from typing import Any

from pyreg.base.arguments import quoted
from pyreg.base.errors import ArgumentError, DataError
from pyreg.base.labels import same_order
from pyreg.values.convert import as_factor, as_numbers, length, strings_of, to_value
from pyreg.values.kinds import Factor, Matrix, Value


def as_vector(name: str, x: Any) -> Value:
    """One column of numbers, logicals, text or a factor."""
    if x is None:
        raise ArgumentError(f"{name}= is missing")
    value = to_value(x, name)
    if isinstance(value, Matrix) and value.values.shape[1] != 1:
        example = f", such as [{value.names[-1]!r}]" if value.names else ""
        raise DataError(f"{name} has {value.values.shape[1]} columns; choose one{example}")
    return as_numbers(value, name) if isinstance(value, Matrix) else value


def as_classes(name: str, x: Any) -> Factor:
    """R's `as.factor`: a factor keeps its unused levels."""
    value = as_vector(name, x)
    return value if isinstance(value, Factor) else as_factor(value)


def matched_vectors(**vectors: Any) -> tuple[Value, Value]:
    """Two vectors of one length, which are matched by position."""
    (first, x), (second, y) = vectors.items()
    left, right = as_vector(first, x), as_vector(second, y)
    if length(left) != length(right):
        raise DataError(
            f"{first} has {length(left)} values but {second} has {length(right)}; "
            "they should describe the same rows, and a fit leaves out rows with missing values"
        )
    if not length(left):
        raise DataError(f"{first} and {second} are empty")
    same_order([(None, x), (second, y)])
    return left, right


def level_code(name: str, level: Any, classes: Factor) -> int:
    """The code of the level that an argument names, be it as text, a number or a logical."""
    texts = strings_of(to_value(level, name))
    if len(texts) != 1 or texts[0] not in classes.levels:
        raise ArgumentError(f"{name}={level!r} should be one of the classes {quoted(classes.levels)}")
    return classes.levels.index(texts[0])


def announce_reference(levels: Sequence[str]) -> None:
    """Say, as liver does, that the first level is the reference."""
    case = f', case = "{levels[1]}"' if len(levels) == 2 else ""
    print(f'Setting levels: reference = "{levels[0]}"{case}  ')
